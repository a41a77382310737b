//! Splits text into tokens as the engine does, and refuses it wherever the engine might split it differently.

use super::literal;
use crate::diagnostic::{Diagnostic, DiagnosticCode, Span};
use crate::dialect::graph::feature::{self, Feature};
use crate::dialect::graph::{GraphDialectSpec, quote_with_backticks};
use crate::text::LetterCase;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum LexemeKind {
    Word,
    /// A name in backticks.
    QuotedName,
    String,
    Number,
    Symbol,
    End,
}

#[derive(Clone, Copy)]
pub(super) struct Token<'t> {
    pub kind: LexemeKind,
    /// A symbol, or a word in upper case. Empty for other tokens, so that none matches a keyword.
    pub key: &'t str,
    pub start: usize,
    pub end: usize,
    /// For an opening bracket, the index of the token that closes it, or of the last token.
    pub close_index: usize,
}

pub(super) struct Lexer<'t> {
    pub engine: &'static GraphDialectSpec,
    pub text: &'t str,
    uppercase_text: &'t str,
    pub offset: usize,
    pub tokens: Vec<Token<'t>>,
    pub diagnostics: Vec<Diagnostic>,
    /// Each `\_` and `\*` inside quotes, which are Markdown escapes only if one also occurs outside quotes.
    pub quoted_markdown_escapes: Vec<usize>,
    markdown_escapes: Vec<usize>,
}

/// The tokens of `text`, the last of them `End`. `upper` is `text` in ASCII upper case.
pub(super) fn tokenize_strict<'t>(
    engine: &'static GraphDialectSpec,
    text: &'t str,
    upper: &'t str,
) -> Result<Vec<Token<'t>>, Vec<Diagnostic>> {
    let Lexer {
        mut tokens,
        diagnostics: problems,
        markdown_escapes: markdown,
        quoted_markdown_escapes: quoted_markdown,
        ..
    } = Lexer::read_all(engine, text, upper);
    if let Some(&first) = markdown.first() {
        let error = Diagnostic::error(DiagnosticCode::Syntax, first..first + 2, "the query contains Markdown escapes");
        let escapes = markdown.into_iter().chain(quoted_markdown);
        return Err(vec![
            escapes.fold(error.help("remove the backslashes"), |error, offset| error.edit(offset..offset + 1, "")),
        ]);
    }
    if !problems.is_empty() {
        return Err(problems);
    }
    let last = tokens.len();
    tokens.push(Token { kind: LexemeKind::End, key: "", start: text.len(), end: text.len(), close_index: last });
    let mut open = Vec::new();
    for index in 0..last {
        tokens[index].close_index = last;
        match tokens[index].key {
            "(" | "[" | "{" => open.push(index),
            ")" | "]" | "}" => open.pop().into_iter().for_each(|opener| tokens[opener].close_index = index),
            _ => {}
        }
    }
    Ok(tokens)
}

fn is_word_part(c: char) -> bool {
    // Combining marks and the signs of Indic and South-East Asian scripts are parts of words but not alphabetic.
    c.is_alphanumeric() || matches!(c, '_' | '\u{300}'..='\u{36f}' | '\u{900}'..='\u{eff}')
}

impl<'t> Lexer<'t> {
    pub(super) fn new(engine: &'static GraphDialectSpec, text: &'t str, uppercase_text: &'t str) -> Self {
        let (tokens, diagnostics, markdown_escapes, quoted_markdown_escapes) = Default::default();
        Self { engine, text, uppercase_text, offset: 0, tokens, diagnostics, markdown_escapes, quoted_markdown_escapes }
    }

    pub(crate) fn read_all(engine: &'static GraphDialectSpec, text: &'t str, upper: &'t str) -> Self {
        let mut lexer = Self::new(engine, text, upper);
        lexer.tokens.reserve(text.len() / 3 + 2);
        if let Some(offset) = text.find('\0') {
            lexer.report_error(offset..offset + 1, "a NUL character ends the query early on some engines");
        }
        while lexer.offset < text.len() {
            lexer.read_token();
        }
        lexer
    }

    fn get_byte(&self, offset: usize) -> u8 {
        self.text.as_bytes().get(offset).copied().unwrap_or(0)
    }

    fn report_error(&mut self, span: Span, message: &str) {
        self.diagnostics.push(Diagnostic::error(DiagnosticCode::Syntax, span, message));
    }

    /// Attaches a fix to the last diagnostic, which replaces its span with `text`.
    fn attach_fix(&mut self, text: &str) {
        let last = self.diagnostics.pop();
        self.diagnostics.extend(last.map(|diagnostic| {
            let span = diagnostic.start..diagnostic.end;
            diagnostic.edit(span, text)
        }));
    }

    /// Reports an error and returns true if the engine does not support `feature`.
    fn report_if_unsupported(&mut self, feature: &Feature, span: Span) -> bool {
        let is_unsupported = !self.engine.supports(feature);
        if is_unsupported {
            self.diagnostics.push(Diagnostic {
                code: DiagnosticCode::Syntax,
                ..self.engine.build_unsupported_error(feature, span)
            });
        }
        is_unsupported
    }

    fn push_token(&mut self, kind: LexemeKind, start: usize) {
        let key = if matches!(kind, LexemeKind::Word | LexemeKind::Symbol) {
            &self.uppercase_text[start..self.offset]
        } else {
            ""
        };
        self.tokens.push(Token { kind, key, start, end: self.offset, close_index: 0 });
    }

    fn read_symbol(&mut self, length: usize) {
        self.offset += length;
        self.push_token(LexemeKind::Symbol, self.offset - length);
    }

    /// Consumes at least one character, even after an error, and appends up to two tokens.
    pub(super) fn read_token(&mut self) {
        let start = self.offset;
        match (self.get_byte(start), self.get_byte(start + 1)) {
            (b' ' | b'\t' | b'\n' | b'\r' | 0, _) => self.offset += 1,
            (b'a'..=b'z' | b'A'..=b'Z' | b'_', _) => self.read_word(),
            (b'0'..=b'9', _) => self.read_number(),
            (b'.', b'0'..=b'9') if !self.is_adjacent_to_value() => self.read_number(),
            (b'\'' | b'"', _) => self.read_string(),
            (b'`', _) => self.read_quoted_name(),
            (b'/', b'/') => {
                if self.report_if_unsupported(&feature::SLASH_COMMENT, start..start + 2) {
                    self.attach_fix("-- ");
                }
                self.skip_line_comment();
            }
            (b'/', b'*') => self.skip_block_comment(),
            (b'-', b'-') => self.read_double_dash(),
            // One token on every engine, so the dash cannot start a comment.
            (b'<', b'-') => (0..2).for_each(|_| self.read_symbol(1)),
            (b'\\', b'_' | b'*' | b'[' | b']' | b'(' | b')' | b'{' | b'}' | b'<' | b'>' | b'-' | b'.' | b'|') => {
                self.markdown_escapes.push(start);
                self.offset += 1;
            }
            (b'<', b'>' | b'=') | (b'>' | b'!' | b'=', b'=') | (b'=', b'~') => self.read_symbol(2),
            (b'.', b'.') | (b':', b':') | (b'|', b'|') => self.read_symbol(2),
            (first, _) if first.is_ascii_punctuation() => self.read_symbol(1),
            _ => self.read_other_character(),
        }
    }

    fn is_adjacent_to_value(&self) -> bool {
        let is_value = |last: &Token| last.kind != LexemeKind::Symbol || matches!(last.key, ")" | "]");
        self.tokens.last().is_some_and(|last| last.end == self.offset && is_value(last))
    }

    fn skip_word(&mut self) {
        while self.get_byte(self.offset).is_ascii_alphanumeric() || self.get_byte(self.offset) == b'_' {
            self.offset += 1;
        }
        if !self.get_byte(self.offset).is_ascii() {
            let rest = &self.text[self.offset..];
            self.offset += rest.find(|c| !is_word_part(c)).unwrap_or(rest.len());
        }
    }

    fn read_word(&mut self) {
        let start = self.offset;
        self.skip_word();
        let word = &self.text[start..self.offset];
        if !word.is_ascii() {
            // Java's upper case turns these into ASCII letters, and so the word into a keyword.
            if word.to_upper_case().is_ascii() || word.to_lower_case().is_ascii() || word.contains('İ') {
                self.report_error(start..self.offset, "this name needs backticks");
                self.attach_fix(&quote_with_backticks(word));
            } else if self.report_if_unsupported(&feature::UNICODE_NAME, start..self.offset) {
                self.attach_fix(&quote_with_backticks(word));
            }
        }
        self.push_token(LexemeKind::Word, start);
    }

    /// Includes any letters that follow, for the parser to reject: engines differ on where `1AS` splits.
    fn read_number(&mut self) {
        let start = self.offset;
        self.skip_word();
        if self.get_byte(self.offset) == b'.' && self.get_byte(self.offset + 1).is_ascii_digit() {
            self.offset += 1;
            self.skip_word();
        }
        let is_exponent =
            self.uppercase_text[start..self.offset].ends_with('E') && !self.uppercase_text[start..].starts_with("0X");
        if is_exponent
            && matches!(self.get_byte(self.offset), b'+' | b'-')
            && self.get_byte(self.offset + 1).is_ascii_digit()
        {
            self.offset += 1;
            self.skip_word();
        }
        self.push_token(LexemeKind::Number, start);
    }

    fn read_double_dash(&mut self) {
        let (start, after) = (self.offset, self.get_byte(self.offset + 2));
        let is_spaced = after.is_ascii_whitespace();
        let next = || self.text[start + 2..].trim_start_matches([' ', '\t']).chars().next();
        if !self.engine.supports(&feature::DASH_COMMENT) {
            let is_between_spaces = is_spaced && (start == 0 || self.get_byte(start - 1).is_ascii_whitespace());
            if is_between_spaces && next().is_some_and(char::is_alphabetic) {
                self.report_if_unsupported(&feature::DASH_COMMENT, start..start + 2);
                self.attach_fix("//");
                return self.skip_line_comment();
            }
        } else if is_spaced {
            if next() != Some('(') || self.tokens.last().is_none_or(|last| last.key != ")") {
                return self.skip_line_comment();
            }
            self.report_error(start..start + 2, "`-- ` starts a comment, which hides the rest of this pattern");
            self.attach_fix("-[]-");
        } else if self.report_if_unsupported(&feature::BARE_DASHES, start..start + 2) {
            if !matches!(after, b'(' | b'>') {
                self.attach_fix("-- ");
                return self.skip_line_comment();
            }
            self.attach_fix("-[]-");
        }
        (0..2).for_each(|_| self.read_symbol(1));
    }

    fn skip_line_comment(&mut self) {
        let rest = &self.text[self.offset..];
        let comment = rest[..rest.find('\n').unwrap_or(rest.len())].trim_end_matches('\r');
        let line_breaks = ['\r', '\u{b}', '\u{c}', '\u{85}', '\u{2028}', '\u{2029}'];
        if let Some((offset, line_break)) = comment.match_indices(line_breaks).next() {
            self.report_error(
                self.offset + offset..self.offset + offset + line_break.len(),
                "engines differ on whether this ends the comment",
            );
            self.attach_fix("\n");
        }
        self.skip_comment(comment.len());
    }

    fn skip_block_comment(&mut self) {
        let start = self.offset;
        let Some(length) = self.text[start + 2..].find("*/") else {
            self.offset = self.text.len();
            return self.report_error(start..self.offset, "unterminated comment");
        };
        let (content, end) = (&self.text[start + 2..start + 2 + length], start + length + 4);
        if self.text[start + 2..end - 1].contains("/*") {
            self.report_error(start..end, "engines differ on where a comment inside a comment ends");
        } else if content.ends_with('*') && self.report_if_unsupported(&feature::STARRED_COMMENT, end - 2..end) {
            self.attach_fix(" */");
        }
        self.skip_comment(end - start);
    }

    fn skip_comment(&mut self, length: usize) {
        self.reject_unicode_escape(self.offset..self.offset + length);
        self.offset += length;
    }

    /// Neo4j resolves `\u` before it splits the text, so one can end a comment or a quoted name.
    fn reject_unicode_escape(&mut self, span: Span) {
        if self.uppercase_text[span.clone()].contains("\\U") {
            self.report_error(span, "a `\\u` escape is allowed only in a string literal");
        }
    }

    fn read_other_character(&mut self) {
        let start = self.offset;
        let c = self.text[start..].chars().next().unwrap_or(' ');
        if c.is_alphabetic() {
            return self.read_word();
        }
        self.offset += c.len_utf8();
        let span = start..self.offset;
        let replacement = match c {
            '\u{a0}' | '\u{2000}'..='\u{200a}' | '\u{3000}'
                if !self.report_if_unsupported(&feature::UNICODE_SPACE, span.clone()) =>
            {
                return;
            }
            '\u{a0}' | '\u{2000}'..='\u{200a}' | '\u{3000}' => return self.attach_fix(" "),
            '‘' | '“' => return self.read_curly_string(start, if c == '‘' { '’' } else { '”' }),
            '\u{feff}' | '\u{200b}' | '\u{2060}' => Some(""),
            '≠' => Some("<>"),
            '≤' => Some("<="),
            '≥' => Some(">="),
            '→' => Some("->"),
            '←' => Some("<-"),
            _ => c.is_whitespace().then_some(" "),
        };
        self.report_error(span, &format!("unexpected character `{c}` (U+{:04X})", c as u32));
        replacement.into_iter().for_each(|replacement| self.attach_fix(replacement));
    }

    fn read_curly_string(&mut self, start: usize, closer: char) {
        let rest = &self.text[self.offset..];
        let length = rest.find(['‘', '“', '\n', closer]).filter(|&offset| rest[offset..].starts_with(closer));
        self.offset += length.map_or(0, |length| length + closer.len_utf8());
        self.report_error(start..self.offset, "a string literal needs straight quotes");
        if let Some(length) = length {
            self.attach_fix(&literal::add_straight_quotes(&rest[..length]));
        }
    }

    fn read_string(&mut self) {
        let (start, quote) = (self.offset, self.get_byte(self.offset));
        self.offset += 1;
        while self.offset < self.text.len() {
            let offset = self.offset;
            if self.get_byte(offset) == b'\\' {
                self.read_escape();
            } else if self.get_byte(offset) != quote {
                self.offset += 1;
            } else if self.get_byte(offset + 1) == quote {
                self.offset += 2;
                if self.report_if_unsupported(&feature::DOUBLED_QUOTE, offset..offset + 2) {
                    self.attach_fix(if quote == b'"' { "\\\"" } else { "\\'" });
                }
            } else {
                self.offset += 1;
                return self.push_token(LexemeKind::String, start);
            }
        }
        self.offset = self.text.len();
        self.report_error(start..self.offset, "unterminated string literal; escape a quote inside it as `\\'`");
    }

    fn read_escape(&mut self) {
        let offset = self.offset;
        self.offset += 2;
        let is_delimiter = |c: char| matches!(c, '\'' | '"' | '\\');
        match self.get_byte(offset + 1) {
            b'u' | b'U' => match literal::parse_unicode_escape(&self.text[offset..]) {
                // Neo4j resolves these before it looks for the closing quote.
                Some((c, length)) if is_delimiter(c) => {
                    self.report_error(
                        offset..offset + length,
                        "write a quote or backslash with a plain backslash before it",
                    );
                    self.attach_fix(&format!("\\{c}"));
                }
                Some((c, length)) => {
                    self.offset = offset + length;
                    if self.report_if_unsupported(&feature::UNICODE_ESCAPE, offset..self.offset) && c != '\0' {
                        self.attach_fix(c.encode_utf8(&mut [0; 4]));
                    }
                }
                None => self.report_error(
                    offset..offset + 2,
                    "`\\u` needs four hexadecimal digits; write a backslash as `\\\\`",
                ),
            },
            b'\\' if literal::parse_unicode_escape(&self.text[offset + 1..]).is_some_and(|(c, _)| is_delimiter(c)) => {
                self.report_error(offset..offset + 2, "engines differ on whether this is a `\\u` escape");
            }
            b'\\' | b'\'' | b'"' | b'b' | b'f' | b'n' | b'r' | b't' => {}
            other => {
                self.quoted_markdown_escapes.extend(matches!(other, b'_' | b'*').then_some(offset));
                if self.report_if_unsupported(&feature::LOOSE_ESCAPE, offset..offset + 1) {
                    self.attach_fix("\\\\");
                }
            }
        }
    }

    fn read_quoted_name(&mut self) {
        let start = self.offset;
        loop {
            let Some(length) = self.text[self.offset + 1..].find('`') else {
                self.offset = self.text.len();
                return self.report_error(start..self.offset, "this name has no closing backtick");
            };
            self.offset += length + 2;
            if self.get_byte(self.offset) != b'`' {
                break;
            }
            self.report_if_unsupported(&feature::DOUBLED_BACKTICK, self.offset - 1..self.offset + 1);
        }
        let name = &self.text[start..self.offset];
        self.quoted_markdown_escapes.extend(name.match_indices("\\_").map(|(offset, _)| start + offset));
        // ISO GQL lets a backslash escape the backtick, and Cypher does not.
        if name.contains("\\`") {
            self.report_error(start..self.offset, "engines differ on whether a backslash escapes a backtick");
        }
        self.reject_unicode_escape(start..self.offset);
        self.push_token(LexemeKind::QuotedName, start);
    }
}
