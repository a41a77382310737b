//! Adapts the SQL lexer to DDL scripts: adds line numbers and comments, and handles the directives of client tools.

use crate::dialect::Dialect;
use crate::dialect::sql::SqlDialectSpec;
use crate::syntax::sql::{self, Lexeme, is_unterminated};
use crate::text::WordSet;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum DdlTokenKind {
    /// A keyword, an unquoted name or a number.
    Word,
    QuotedName,
    String,
    /// A string in which a backslash escapes.
    EscapedString,
    DollarString,
    Symbol,
    /// The statement terminator set by MySQL's `DELIMITER` command.
    Delimiter,
    /// A quote or comment that runs to the end of the input.
    Unterminated,
}

#[derive(Clone, Copy)]
pub(crate) struct Token<'a> {
    pub kind: DdlTokenKind,
    pub raw: &'a str,
    pub line: usize,
    pub starts_line: bool,
    /// The `--` comment that follows on the same line, with the lines that continue it.
    pub trailing_comment: &'a str,
}

impl<'a> Token<'a> {
    /// Whether this is the keyword or symbol `word`.
    pub(crate) fn is(&self, word: &str) -> bool {
        matches!(self.kind, DdlTokenKind::Word | DdlTokenKind::Symbol) && self.raw.eq_ignore_ascii_case(word)
    }

    /// Whether this is one of the space-separated `words`.
    pub(crate) fn is_any_of(&self, words: &str) -> bool {
        matches!(self.kind, DdlTokenKind::Word | DdlTokenKind::Symbol) && WordSet::list_contains(words, self.raw)
    }

    pub(crate) fn is_string(&self) -> bool {
        matches!(self.kind, DdlTokenKind::String | DdlTokenKind::EscapedString | DdlTokenKind::DollarString)
    }

    pub(crate) fn is_name(&self) -> bool {
        self.kind == DdlTokenKind::QuotedName
            || (self.kind == DdlTokenKind::Word && !self.raw.bytes().all(|byte| byte.is_ascii_digit()))
    }

    /// The text between the quotes, with escapes not decoded.
    pub(crate) fn get_quoted_content(&self) -> &'a str {
        let quote = match self.kind {
            DdlTokenKind::QuotedName | DdlTokenKind::String | DdlTokenKind::EscapedString => 1,
            DdlTokenKind::DollarString => self.raw[1..].find('$').map_or(0, |index| index + 2),
            _ => 0,
        };
        &self.raw[quote..self.raw.len() - quote]
    }

    /// The token without its quotes and escapes.
    pub(crate) fn decode_value(&self) -> String {
        if !matches!(self.kind, DdlTokenKind::QuotedName | DdlTokenKind::String | DdlTokenKind::EscapedString)
            || self.raw.starts_with('[')
        {
            return self.get_quoted_content().to_owned();
        }
        let mut value = String::new();
        let mut chars = self.get_quoted_content().chars();
        while let Some(c) = chars.next() {
            if c == '\\' && self.kind == DdlTokenKind::EscapedString {
                value.extend(chars.next().map(unescape_char));
            } else {
                value.push(c);
                if self.raw.starts_with(c) {
                    chars.next();
                }
            }
        }
        value
    }
}

fn unescape_char(c: char) -> char {
    match c {
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        _ => c,
    }
}

pub(crate) struct DdlTokenReader<'a> {
    lexer: sql::Lexer<'a>,
    engine: &'static SqlDialectSpec,
    text: &'a str,
    offset: usize,
    /// The end offset of the last unquoted token from `lexer`, which is split into words and one-byte symbols.
    unquoted_end: usize,
    line: usize,
    line_start: usize,
    is_first_on_line: bool,
    /// Inside MySQL's `/*!50001 … */`, whose content is code.
    in_version_comment: bool,
    /// Empty unless it differs from `;`.
    pub delimiter: &'a str,
}

impl<'a> DdlTokenReader<'a> {
    /// `line` is the number of the line on which `text` begins.
    pub(crate) fn new(dialect: Dialect, text: &'a str, line: usize) -> Self {
        let engine = SqlDialectSpec::for_dialect(dialect);
        Self {
            lexer: sql::Lexer::for_script(engine, text),
            engine,
            text,
            offset: 0,
            unquoted_end: 0,
            line,
            line_start: 0,
            is_first_on_line: true,
            in_version_comment: false,
            delimiter: "",
        }
    }

    /// Consumes the rest of the current line, including its line break.
    pub(crate) fn consume_line(&mut self) -> Option<&'a str> {
        let rest = &self.text[self.offset..];
        let line = &rest[..rest.find('\n').map_or(rest.len(), |index| index + 1)];
        self.offset += line.len();
        if line.ends_with('\n') {
            self.start_line(self.offset);
        }
        (!line.is_empty()).then(|| line.trim())
    }

    fn start_line(&mut self, offset: usize) {
        (self.line, self.line_start, self.is_first_on_line) = (self.line + 1, offset, true);
    }

    fn consume_bytes(&mut self, length: usize) -> &'a str {
        let consumed = &self.text[self.offset..self.offset + length];
        for byte in consumed.bytes() {
            self.offset += 1;
            if byte == b'\n' {
                self.start_line(self.offset);
            }
        }
        consumed
    }

    /// Skips whitespace, `--` lines and version comment markers, which a client reads before the engine does.
    fn skip_client_syntax(&mut self) {
        loop {
            let rest = &self.text[self.offset..];
            let length = match rest.as_bytes() {
                [b' ' | b'\t'..=b'\r', ..] => 1,
                [b'-', b'-', ..] => {
                    // dbmate, goose and sql-migrate keep the down migration in the same file.
                    if self.consume_line().and_then(parse_migration_direction) == Some("down") {
                        while self.consume_line().is_some_and(|line| parse_migration_direction(line) != Some("up")) {}
                    }
                    continue;
                }
                [b'*', b'/', ..] if self.in_version_comment => {
                    self.in_version_comment = false;
                    2
                }
                [b'/', b'*', b'!', version @ ..] if self.engine.uses_mysql_lexer && !version.starts_with(b"999999") => {
                    self.in_version_comment = true;
                    3 + version.iter().take_while(|byte| byte.is_ascii_digit()).count()
                }
                [0x80..=0xFF, ..] => {
                    rest.len() - rest.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}').len()
                }
                _ => 0,
            };
            if length == 0 {
                return;
            }
            self.consume_bytes(length);
        }
    }

    fn is_delimiter_at(&self, offset: usize) -> bool {
        !self.delimiter.is_empty() && self.text.as_bytes()[offset..].starts_with(self.delimiter.as_bytes())
    }

    /// The kind and byte length of the token at `offset`. A comment has no kind.
    fn classify_token(&mut self) -> (Option<DdlTokenKind>, usize) {
        let (start, bytes) = (self.offset, self.text.as_bytes());
        if self.is_delimiter_at(start) {
            return (Some(DdlTokenKind::Delimiter), self.delimiter.len());
        }
        if start >= self.unquoted_end {
            let (result, end) = self.lexer.read_token_at(start);
            let kind = match (result, &bytes[start..end]) {
                (Ok(None), _) => return (None, end - start),
                (Err(error), _) if is_unterminated(&error) => DdlTokenKind::Unterminated,
                (Ok(Some(Lexeme::Word)), _) if self.delimiter.is_empty() => DdlTokenKind::Word,
                (Ok(Some(Lexeme::QuotedName)), _) | (_, [b'"', ..]) => DdlTokenKind::QuotedName,
                (Ok(Some(Lexeme::String)), _) => DdlTokenKind::String,
                (Ok(Some(Lexeme::EncodedString)), [b'$', ..]) => DdlTokenKind::DollarString,
                (_, [b'\'', ..]) => DdlTokenKind::EscapedString,
                (_, [b'E' | b'e', b'\'', ..]) => {
                    self.offset += 1;
                    DdlTokenKind::EscapedString
                }
                // The prefix of `N'…'`, `X'…'` or `B'…'`.
                (_, [_, b'\'', ..]) => return (Some(DdlTokenKind::Word), 1),
                _ => DdlTokenKind::Symbol,
            };
            if kind != DdlTokenKind::Symbol {
                return (Some(kind), end - self.offset);
            }
            self.unquoted_end = end;
        }
        let is_word_part = |&offset: &usize| {
            let byte = bytes[offset];
            let is_name_dollar = byte == b'$' && (offset > start || !self.engine.uses_postgres_lexer);
            (byte.is_ascii_alphanumeric() || byte == b'_' || is_name_dollar || !byte.is_ascii())
                && !self.is_delimiter_at(offset)
        };
        match (start..self.unquoted_end).take_while(is_word_part).count() {
            0 => (Some(DdlTokenKind::Symbol), 1),
            length => (Some(DdlTokenKind::Word), length),
        }
    }

    /// The `--` comment that follows on this line, with the aligned comments below it. It is not consumed.
    fn peek_trailing_comment(&self) -> &'a str {
        let mut start = self.offset;
        while matches!(self.text.as_bytes().get(start), Some(b' ' | b'\t')) {
            start += 1;
        }
        if !matches!(self.text.as_bytes()[start..], [b'-', b'-', ..]) {
            return "";
        }
        let (comment, indent) = (&self.text[start..], start - self.line_start);
        let mut lines = comment.split_inclusive('\n');
        let first_length = lines.next().map_or(0, str::len);
        let is_continuation = |line: &&str| line.trim_start().starts_with("--") && line.find("--") == Some(indent);
        &comment[..first_length + lines.take_while(is_continuation).map(str::len).sum::<usize>()]
    }
}

impl<'a> Iterator for DdlTokenReader<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        loop {
            self.skip_client_syntax();
            if self.offset == self.text.len() {
                return None;
            }
            let (line, starts_line) = (self.line, self.is_first_on_line);
            let (kind, length) = self.classify_token();
            let raw = self.consume_bytes(length);
            if let Some(kind) = kind {
                self.is_first_on_line = false;
                return Some(Token { kind, raw, line, starts_line, trailing_comment: self.peek_trailing_comment() });
            }
        }
    }
}

fn parse_migration_direction(line: &str) -> Option<&'static str> {
    let comment = line.strip_prefix("--")?.trim_start();
    let rest = ["migrate:", "+goose ", "+migrate "].iter().find_map(|tool| comment.strip_prefix(tool))?;
    let word = rest.split(' ').next()?;
    ["up", "down"].into_iter().find(|direction| word.eq_ignore_ascii_case(direction))
}

/// The tokens of a SQL fragment from an engine's catalog.
pub(crate) fn tokenize_fragment(dialect: Dialect, text: &str) -> Vec<Token<'_>> {
    DdlTokenReader::new(dialect, text, 1).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn join_tokens(lexer: DdlTokenReader) -> String {
        lexer.map(|token| token.raw).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn continues_after_text_that_the_guard_refuses() {
        let postgres = DdlTokenReader::new(Dialect::Postgres, "a <%%> 1x U&'b' $é$;$é$ E'\\'' \\. `", 1);
        assert_eq!(join_tokens(postgres), "a < % % > 1x U & 'b' $é$;$é$ '\\'' \\ . `");
        let mysql = DdlTokenReader::new(Dialect::Mysql, "/*!50001 a=@b*/ /*M! c */ /*+ d */ b'0' # e\n[$f$g", 1);
        assert_eq!(join_tokens(mysql), "a = @ b b '0' [ $f$g");
    }

    #[test]
    fn splits_a_word_at_the_delimiter() {
        let lexer = DdlTokenReader { delimiter: "$$", ..DdlTokenReader::new(Dialect::Mysql, "END$$a$b '$$'$$", 1) };
        assert_eq!(join_tokens(lexer), "END $$ a$b '$$' $$");
    }
}
