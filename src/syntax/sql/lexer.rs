//! Splits text where the engine's own lexer does, and reports an error where engines or their versions could differ.
//!
//! sqlparser's tokenizer is not used: one string or comment that ends elsewhere than in the engine defeats the guard.

use super::tokens::{Lexeme, Token};
use super::wide_names::{WideNames, is_non_ascii_space};
use crate::diagnostic::{Diagnostic, DiagnosticCode};
use crate::dialect::sql::{BackslashMode, SqlDialectSpec, to_ascii_punctuation};
use crate::text::WordSet;

pub(super) const UNTERMINATED_QUOTE: &str = "unterminated string literal or quoted name";
const UNTERMINATED_COMMENT: &str = "unterminated comment";
const COMMON_OPERATORS: WordSet = WordSet("= < > <= >= <> != + - * / % || & | << >> ~ ::");

/// The server settings that change where a quoted token ends, or whether it is a name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Quoting {
    pub backslash_escapes: bool,
    pub double_quotes_delimit_names: bool,
}

impl Quoting {
    /// `modes` are the server's settings, where known.
    pub(super) fn for_server(engine: &SqlDialectSpec, modes: &[String]) -> Self {
        let has_mode = |name: &str| modes.iter().any(|mode| mode.eq_ignore_ascii_case(name));
        Self {
            backslash_escapes: engine.backslash_mode == BackslashMode::UsuallyEscapes
                && !has_mode("NO_BACKSLASH_ESCAPES"),
            double_quotes_delimit_names: engine.identifier_quotes.contains(&b'"') || has_mode("ANSI_QUOTES"),
        }
    }
}

pub(crate) struct LexerOutput {
    pub tokens: Vec<Token>,
    /// Recoverable lexical errors, each with its fix.
    pub typos: Vec<Diagnostic>,
    /// The error that made the last token [`Lexeme::Bad`].
    pub error: Option<Diagnostic>,
}

pub(crate) struct Lexer<'a> {
    engine: &'static SqlDialectSpec,
    quoting: Quoting,
    text: &'a str,
    start: usize,
    offset: usize,
    /// The end offset of the last name, after which `.5` is not a number.
    name_end: Option<usize>,
    wide_names: &'a WideNames,
    /// Whether `text` is a DDL script, in which no typo is recovered and no comment is refused.
    is_script: bool,
    typos: Vec<Diagnostic>,
}

/// `None` is whitespace, a comment or a recovered typo.
type TokenResult = Result<Option<Lexeme>, Diagnostic>;

/// The tokens of `text` up to its first lexical error.
pub(crate) fn lex_until_error(
    engine: &'static SqlDialectSpec,
    quoting: Quoting,
    wide_names: &WideNames,
    text: &str,
) -> LexerOutput {
    let mut lexer = Lexer::new(engine, quoting, wide_names, text);
    let (mut tokens, mut failure) = (Vec::with_capacity(text.len() / 4 + 4), None);
    while lexer.offset < text.len() && failure.is_none() {
        match lexer.read_token_at(lexer.offset) {
            (Ok(None), _) => {}
            (Ok(Some(lexeme)), end) => tokens.push(Token::new(lexeme, lexer.start..end)),
            (Err(error), _) => {
                tokens.push(Token::new(Lexeme::Invalid, error.start..error.end));
                failure = Some(error);
            }
        }
    }
    LexerOutput { tokens, typos: lexer.typos, error: failure }
}

/// Whether `error` reports a quote or comment that runs to the end of the text.
pub(crate) fn is_unterminated(error: &Diagnostic) -> bool {
    error.message == UNTERMINATED_QUOTE || error.message == UNTERMINATED_COMMENT
}

impl<'a> Lexer<'a> {
    pub(super) fn new(
        engine: &'static SqlDialectSpec,
        quoting: Quoting,
        wide_names: &'a WideNames,
        text: &'a str,
    ) -> Self {
        Self {
            engine,
            quoting,
            text,
            start: 0,
            offset: 0,
            name_end: None,
            wide_names,
            is_script: false,
            typos: Vec::new(),
        }
    }

    pub(crate) fn for_script(engine: &'static SqlDialectSpec, text: &'a str) -> Self {
        static ANY_NAME: WideNames = WideNames::ANY;
        Self { is_script: true, ..Self::new(engine, Quoting::for_server(engine, &[]), &ANY_NAME, text) }
    }

    /// Reads the token at `start` and returns it with its end offset, from which lexing can resume even after an error.
    pub(crate) fn read_token_at(&mut self, start: usize) -> (TokenResult, usize) {
        (self.start, self.offset) = (start, start);
        let result = self.read_token();
        if matches!(result, Ok(Some(Lexeme::Word | Lexeme::QuotedName))) {
            self.name_end = Some(self.offset);
        }
        (result, self.offset)
    }

    fn is_separator(&self, c: char) -> bool {
        if self.is_script { !c.is_ascii() && c.is_whitespace() } else { self.wide_names.is_separator(c) }
    }

    fn peek(&self, lookahead: usize) -> u8 {
        self.text.as_bytes().get(self.offset + lookahead).copied().unwrap_or(0)
    }

    fn get_remaining_text(&self) -> &str {
        &self.text[self.offset..]
    }

    fn skip_while(&mut self, predicate: fn(u8) -> bool) {
        while self.offset < self.text.len() && predicate(self.peek(0)) {
            self.offset += 1;
        }
    }

    fn consume_token(&mut self, length: usize, lexeme: Lexeme) -> TokenResult {
        self.offset += length;
        Ok(Some(lexeme))
    }

    fn create_error(&self, message: &str) -> Diagnostic {
        Diagnostic::error(DiagnosticCode::Syntax, self.start..self.offset, message)
    }

    fn report_typo(&mut self, message: &str, replacement: &str) {
        let typo = self.create_error(message).edit(self.start..self.offset, replacement);
        self.typos.push(typo);
    }

    fn read_token(&mut self) -> TokenResult {
        let SqlDialectSpec { uses_postgres_lexer: is_postgres, uses_mysql_lexer: is_mysql, .. } = *self.engine;
        let (first, second) = (self.peek(0), self.peek(1));
        match first {
            b' ' | b'\t' | b'\n' | b'\r' | b'\x0C' => {
                self.offset += 1;
                Ok(None)
            }
            b'a'..=b'z' | b'A'..=b'Z' | b'_' => self.read_word(),
            b'0'..=b'9' => self.read_number(),
            b'.' if second.is_ascii_digit() && self.name_end != Some(self.start) => self.read_number(),
            b'\'' => self.read_string(self.quoting.backslash_escapes, Lexeme::String),
            b'"' if !self.quoting.double_quotes_delimit_names => {
                self.read_string(self.quoting.backslash_escapes, Lexeme::String)
            }
            b'`' | b'[' if self.is_script && !self.engine.identifier_quotes.contains(&first) => {
                self.consume_token(1, Lexeme::Punctuation(first))
            }
            b'"' | b'`' => self.read_quoted_name(first),
            b'[' if !is_postgres => self.read_quoted_name(b']'),
            b'-' if second == b'-' && (!is_mysql || self.peek(2) <= b' ' || self.peek(2) == 0x7F) => {
                self.skip_line_comment()
            }
            b'#' if is_mysql => self.skip_line_comment(),
            b'/' if second == b'*' => self.skip_block_comment(),
            b'$' if self.is_script && !is_postgres => self.read_word(),
            b'$' => self.read_dollar_token(),
            b'?' if !WordSet(self.engine.extra_operators).contains("?") => {
                self.offset += 1;
                self.skip_while(|byte| byte.is_ascii_digit());
                self.finish_parameter()
            }
            b'@' if is_mysql => {
                self.skip_while(|byte| byte == b'@');
                self.skip_while(|byte| byte.is_ascii_alphanumeric() || b"_.$".contains(&byte));
                Ok(Some(Lexeme::Variable))
            }
            b':' | b'@' if !is_postgres && (second.is_ascii_alphanumeric() || second == b'_') => {
                self.offset += 1;
                self.skip_name();
                self.finish_parameter()
            }
            b':' if second == b':' || second == b'=' => self.consume_token(2, Lexeme::Operator),
            b'(' | b')' | b'[' | b']' | b'{' | b'}' | b',' | b'.' | b';' | b':' => {
                self.consume_token(1, Lexeme::Punctuation(first))
            }
            b'\\' if !self.is_script && b"_*<>[]()+-.!|=%`".contains(&second) => {
                self.offset += 1;
                self.report_typo("this backslash is a Markdown escape, not SQL", "");
                Ok(None)
            }
            0x80.. => self.read_non_ascii(),
            _ => self.read_operator(),
        }
    }

    fn skip_name(&mut self) {
        loop {
            self.skip_while(|byte| byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$');
            match self.get_remaining_text().chars().next() {
                Some(c) if self.is_separator(c) => {
                    let length = self.wide_names.match_prefix(&self.text[self.start..]).unwrap_or(0);
                    self.offset = self.offset.max(self.start + length);
                    return;
                }
                Some(c) if !c.is_ascii() => self.offset += c.len_utf8(),
                _ => return,
            }
        }
    }

    fn read_word(&mut self) -> TokenResult {
        let is_postgres = self.engine.uses_postgres_lexer;
        match (self.peek(0).to_ascii_lowercase(), self.peek(1)) {
            (b'e', b'\'') if is_postgres => self.read_prefixed_string(true),
            (b'x' | b'b', b'\'') if !self.engine.supports_quote_fallback || self.peek(0) | 0x20 == b'x' => {
                let string = self.read_prefixed_string(false)?;
                let digits = &self.text[self.start + 2..self.offset - 1];
                let is_hex = digits.bytes().all(|byte| byte.is_ascii_hexdigit());
                if is_hex {
                    Ok(string)
                } else {
                    Err(self.create_error("a hexadecimal or binary literal may contain only digits"))
                }
            }
            (b'n', b'\'') if !self.engine.supports_quote_fallback => {
                self.read_prefixed_string(self.quoting.backslash_escapes)
            }
            (b'u', b'&') if is_postgres && matches!(self.peek(2), b'\'' | b'"') => {
                self.offset += 2;
                Err(self.create_error("Unicode escapes are not supported").help("write the characters themselves"))
            }
            _ => {
                self.skip_name();
                Ok(Some(Lexeme::Word))
            }
        }
    }

    fn read_non_ascii(&mut self) -> TokenResult {
        let first = self.get_remaining_text().chars().next().unwrap_or_default();
        // A leading byte order mark is removed before the query runs.
        if first == '\u{feff}' && self.offset == 0 {
            self.offset += first.len_utf8();
            return Ok(None);
        }
        if !self.is_separator(first) || self.wide_names.match_prefix(self.get_remaining_text()).is_some() {
            return self.read_word();
        }
        if is_non_ascii_space(first) {
            self.offset += first.len_utf8();
            self.report_typo("non-ASCII whitespace", " ");
            return Ok(None);
        }
        let (ascii_quote, closing) = match first {
            '‘' | '’' => ('\'', '’'),
            '“' | '”' => ('"', '”'),
            '＇' => ('\'', first),
            '＂' => ('"', first),
            '｀' => ('`', first),
            _ => return self.replace_punctuation(first),
        };
        self.offset += first.len_utf8();
        let Some(length) = self.get_remaining_text().find(closing) else {
            return Err(self.create_error("SQL has no curly quotes"));
        };
        let replacement = format!(
            "{ascii_quote}{}{ascii_quote}",
            self.get_remaining_text()[..length].replace(ascii_quote, &format!("{ascii_quote}{ascii_quote}"))
        );
        self.offset += length + closing.len_utf8();
        self.report_typo("SQL has no curly quotes", &replacement);
        Ok(None)
    }

    fn replace_punctuation(&mut self, punctuation: char) -> TokenResult {
        self.offset += punctuation.len_utf8();
        let message = format!("`{punctuation}` is not SQL punctuation");
        let Some(ascii) = to_ascii_punctuation(punctuation) else {
            return Err(self.create_error(&message).help("use ASCII punctuation, or quote the name that contains it"));
        };
        let ends_sentence = ascii == "." && self.get_remaining_text().trim_start().is_empty();
        self.report_typo(&message, if ends_sentence { "" } else { &ascii });
        Ok(None)
    }

    fn read_number(&mut self) -> TokenResult {
        let is_mysql = self.engine.uses_mysql_lexer;
        let is_digit: fn(u8) -> bool =
            if is_mysql { |byte| byte.is_ascii_digit() } else { |byte| byte.is_ascii_digit() || byte == b'_' };
        if self.peek(0) == b'0' && b"xXb".contains(&self.peek(1)) && self.peek(2).is_ascii_hexdigit() {
            self.offset += 2;
            self.skip_while(|byte| byte.is_ascii_hexdigit());
        } else {
            self.skip_while(is_digit);
            if self.peek(0) == b'.' {
                self.offset += 1;
                self.skip_while(is_digit);
            }
            let sign = usize::from(matches!(self.peek(1), b'+' | b'-'));
            if self.peek(0) | 0x20 == b'e' && self.peek(1 + sign).is_ascii_digit() {
                self.offset += 1 + sign;
                self.skip_while(is_digit);
            }
        }
        let end = self.offset;
        self.skip_name();
        match self.text[self.start..end].bytes().all(|byte| byte.is_ascii_digit()) {
            _ if self.offset == end => Ok(Some(Lexeme::Number)),
            true if is_mysql => Ok(Some(Lexeme::Word)),
            // Engines differ on where such a number ends. The parser never accepts this token, so a name can be autofixed.
            _ => Err(self
                .create_error("a number is directly followed by a name")
                .help("put a space between them, or quote the name")),
        }
    }

    /// Advances from an opening quote to the byte after `closing`.
    fn skip_quoted(&mut self, closing: u8, has_backslash_escapes: bool) -> Result<(), Diagnostic> {
        self.offset += 1;
        while self.offset < self.text.len() {
            let byte = self.peek(0);
            let is_doubled = byte == closing && closing != b']' && self.peek(1) == closing;
            self.offset += if is_doubled || (has_backslash_escapes && byte == b'\\') { 2 } else { 1 };
            if byte == closing && !is_doubled {
                return Ok(());
            }
        }
        self.offset = self.text.len();
        Err(self.create_error(UNTERMINATED_QUOTE))
    }

    fn read_string(&mut self, has_backslash_escapes: bool, lexeme: Lexeme) -> TokenResult {
        self.skip_quoted(self.peek(0), has_backslash_escapes)?;
        let has_escape = has_backslash_escapes && self.text.as_bytes()[self.start..self.offset].contains(&b'\\');
        Ok(Some(if has_escape { Lexeme::EncodedString } else { lexeme }))
    }

    fn read_prefixed_string(&mut self, has_backslash_escapes: bool) -> TokenResult {
        self.offset += 1;
        self.read_string(has_backslash_escapes, Lexeme::EncodedString)
    }

    fn read_quoted_name(&mut self, closing: u8) -> TokenResult {
        let opening = self.peek(0);
        self.skip_quoted(closing, false)?;
        if opening != b'"' && !self.engine.identifier_quotes.contains(&opening) {
            let name = &self.text[self.start + 1..self.offset - 1];
            let message = format!("{} quotes names with {}", self.engine.display_name(), self.engine.identifier_quote);
            if name.is_empty() || name.contains(['`', '\n']) {
                return Err(self.create_error(&message));
            }
            self.report_typo(&message, &self.engine.format_quoted_identifier(name));
        }
        Ok(Some(Lexeme::QuotedName))
    }

    fn skip_line_comment(&mut self) -> TokenResult {
        match self.engine.uses_postgres_lexer {
            true => self.skip_while(|byte| byte != b'\n' && byte != b'\r'),
            false => self.skip_while(|byte| byte != b'\n'),
        }
        Ok(None)
    }

    fn skip_block_comment(&mut self) -> TokenResult {
        self.offset += 2;
        let is_executable = matches!((self.peek(0), self.peek(1)), (b'!' | b'+', _) | (b'M', b'!'));
        let result = self.skip_comment_body();
        if is_executable && self.engine.uses_mysql_lexer && !self.is_script {
            let message = "MySQL executes the content of this comment";
            return Err(
                Diagnostic::error(DiagnosticCode::NotReadOnly, self.start..self.start + 3, message).help("remove it")
            );
        }
        result
    }

    fn skip_comment_body(&mut self) -> TokenResult {
        let mut depth = 1;
        while depth > 0 {
            match (self.peek(0), self.peek(1)) {
                _ if self.offset >= self.text.len() => return Err(self.create_error(UNTERMINATED_COMMENT)),
                (b'*', b'/') => (depth, self.offset) = (depth - 1, self.offset + 2),
                (b'/', b'*') if self.engine.uses_postgres_lexer => (depth, self.offset) = (depth + 1, self.offset + 2),
                _ => self.offset += 1,
            }
        }
        Ok(None)
    }

    fn read_dollar_token(&mut self) -> TokenResult {
        self.offset += 1;
        let is_numbered = self.peek(0).is_ascii_digit();
        match self.is_script {
            true => self.skip_while(|byte| byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()),
            false => self.skip_while(|byte| byte.is_ascii_alphanumeric() || byte == b'_'),
        }
        if self.peek(0) != b'$' || is_numbered || !self.engine.uses_postgres_lexer {
            let name = &self.text[self.start + 1..self.offset];
            let is_valid_name = !name.is_empty() && (!is_numbered || name.bytes().all(|byte| byte.is_ascii_digit()));
            return if is_valid_name { self.finish_parameter() } else { Err(self.create_error("unexpected `$`")) };
        }
        self.offset += 1;
        let tag = &self.text[self.start..self.offset];
        let Some(length) = self.get_remaining_text().find(tag) else {
            let error = self.create_error(UNTERMINATED_QUOTE);
            self.offset = self.text.len();
            return Err(error);
        };
        self.consume_token(length + tag.len(), Lexeme::EncodedString)
    }

    /// SQLite includes `(…)` and `::` in a parameter's name, and the other engines include `$`.
    fn finish_parameter(&mut self) -> TokenResult {
        let has_invalid_suffix = match self.peek(0) {
            b'(' | b'$' | 0x80.. => true,
            b':' => self.engine.supports_quote_fallback,
            byte => byte.is_ascii_alphabetic() || byte == b'_',
        };
        if has_invalid_suffix {
            Err(self.create_error("unexpected character after the parameter name"))
        } else {
            Ok(Some(Lexeme::Parameter))
        }
    }

    fn read_operator(&mut self) -> TokenResult {
        if matches!(self.peek(0), b'=' | b'<' | b'>' | b'*' | b'+' | b'-' | b'/') && matches!(self.peek(1), b' ' | b')')
        {
            return self.consume_token(1, Lexeme::Operator);
        }
        let has_question_marks = WordSet(self.engine.extra_operators).contains("?");
        let is_operator_byte = |byte: u8| b"+-*/<>=~!@#%^&|".contains(&byte) || (byte == b'?' && has_question_marks);
        let opens_comment =
            |offset: usize| matches!((self.peek(offset), self.peek(offset + 1)), (b'-', b'-') | (b'/', b'*'));
        // No operator is this long, and an unbounded lookahead would be quadratic on `+++…`.
        let max_length = (0..8)
            .take_while(|&offset| is_operator_byte(self.peek(offset)) && (offset == 0 || !opens_comment(offset)))
            .count();
        let candidate = &self.text[self.offset..self.offset + max_length];
        let is_known = |operator: &str| {
            COMMON_OPERATORS.contains(operator) || WordSet(self.engine.extra_operators).contains(operator)
        };
        let length = if !self.engine.uses_postgres_lexer {
            (1..=max_length).rev().find(|&length| is_known(&candidate[..length]))
        } else if candidate.contains(['~', '!', '@', '#', '%', '^', '&', '|', '?']) {
            is_known(candidate).then_some(max_length)
        } else {
            let length = candidate.trim_end_matches(['+', '-']).len().max(1).min(max_length);
            is_known(&candidate[..length]).then_some(length)
        };
        if let Some(length) = length {
            return self.consume_token(length, Lexeme::Operator);
        }
        self.offset += max_length.max(1);
        if candidate == "==" {
            self.report_typo("equality is written `=`", "=");
            return Ok(Some(Lexeme::Operator));
        }
        Err(self.create_error(&format!(
            "{} has no `{}`",
            self.engine.display_name(),
            &self.text[self.start..self.offset]
        )))
    }
}
