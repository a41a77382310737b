//! Adapts the graph lexer to Ladybug's DDL: adds line numbers, and accepts SQL's `-- ` comments.

use crate::dialect::Dialect;
use crate::error::{Error, Result};
use crate::syntax::{TokenKind, graph};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum DdlTokenKind {
    Word,
    /// A name in backticks.
    QuotedName,
    String,
    Punctuation,
}

#[derive(Clone, Copy)]
pub(crate) struct Token<'a> {
    pub kind: DdlTokenKind,
    /// The source text, including any quotes.
    pub text: &'a str,
    pub line: usize,
}

impl Token<'_> {
    /// Whether this is the keyword or punctuation `text`.
    pub(crate) fn is(&self, text: &str) -> bool {
        self.text.eq_ignore_ascii_case(text)
    }

    pub(crate) fn read_name(&self) -> Option<String> {
        match self.kind {
            DdlTokenKind::Word => Some(self.text.to_owned()),
            DdlTokenKind::QuotedName => Some(self.text[1..self.text.len() - 1].replace("``", "`")),
            DdlTokenKind::String | DdlTokenKind::Punctuation => None,
        }
    }

    /// 1 for an opening bracket, -1 for a closing one.
    pub(crate) fn get_depth_change(&self) -> isize {
        match self.text {
            "(" | "[" | "{" => 1,
            ")" | "]" | "}" => -1,
            _ => 0,
        }
    }
}

pub(crate) fn create_ddl_error(line: usize, reason: &str) -> Error {
    Error::config(format!("The schema cannot be read at line {line}: {reason}."))
}

pub(crate) fn tokenize(ddl: &str) -> Result<Vec<Token<'_>>> {
    let mut tokens: Vec<Token> = Vec::new();
    let (mut line, mut previous_start, mut word_end, mut is_unterminated) = (1, 0, None, false);
    graph::for_each_token(Dialect::Ladybug, ddl, &mut |kind, span| {
        line += ddl.as_bytes()[previous_start..span.start].iter().filter(|&&byte| byte == b'\n').count();
        previous_start = span.start;
        let (text, rest) = (&ddl[span.clone()], &ddl[span.start..]);
        if rest.starts_with("-- ") {
            return span.start + rest.find('\n').unwrap_or(rest.len());
        }
        let kind = match (kind, text.as_bytes()) {
            (TokenKind::Word | TokenKind::Number, _) | (_, b"$") => DdlTokenKind::Word,
            (TokenKind::QuotedName, _) => DdlTokenKind::QuotedName,
            (TokenKind::String, _) => DdlTokenKind::String,
            (TokenKind::Ignored, [b'/', b'/', ..] | [b'/', b'*', .., b'*', b'/'] | [b'-', ..] | b"\xEF\xBB\xBF") => {
                return span.end;
            }
            (TokenKind::Ignored, [b'/' | b'\'' | b'"' | b'`', ..]) => {
                is_unterminated = true;
                return span.end;
            }
            _ => DdlTokenKind::Punctuation,
        };
        match tokens.last_mut() {
            // A name may contain `$`.
            Some(last) if kind == DdlTokenKind::Word && word_end == Some(span.start) => {
                last.text = &ddl[span.start - last.text.len()..span.end];
            }
            _ => tokens.push(Token { kind, text, line }),
        }
        word_end = (kind == DdlTokenKind::Word).then_some(span.end);
        span.end
    });
    if is_unterminated { Err(create_ddl_error(line, "a quote or comment is never closed")) } else { Ok(tokens) }
}
