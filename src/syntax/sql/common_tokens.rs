//! Converts the SQL lexer's output to the dialect-independent [`TokenKind`].

use super::lexer::{Lexer, Quoting, is_unterminated};
use super::tokens::Lexeme;
use super::wide_names::WideNames;
use crate::diagnostic::Span;
use crate::dialect::Dialect;
use crate::dialect::sql::SqlDialectSpec;
use crate::syntax::TokenKind;

/// Unlike the guard, this continues after a lexical error.
pub(crate) fn tokenize(dialect: Dialect, modes: &[String], text: &str) -> Vec<(TokenKind, Span)> {
    let (engine, wide_names) = (SqlDialectSpec::for_dialect(dialect), WideNames::ANY);
    let mut lexer = Lexer::new(engine, Quoting::for_server(engine, modes), &wide_names, text);
    let mut tokens: Vec<(TokenKind, Span)> = Vec::new();
    // Whether the last token and an adjacent word form a parameter that the lexer splits: PostgreSQL's `:name`, or `$é`.
    let mut is_after_sigil = false;
    let mut open_brackets = Vec::new();
    let mut end = 0;
    while end < text.len() {
        let start = end;
        let result;
        (result, end) = lexer.read_token_at(start);
        let first_byte = text.as_bytes()[start];
        let is_sigil = match &result {
            Ok(Some(Lexeme::Punctuation(b':'))) => {
                !is_separator_colon(text, start, tokens.last(), open_brackets.last())
            }
            Err(error) => first_byte == b'$' && !is_unterminated(error),
            Ok(_) => false,
        };
        let follows_sigil = std::mem::replace(&mut is_after_sigil, is_sigil);
        let kind = match result {
            Ok(None) if first_byte.is_ascii_whitespace() => continue,
            Ok(None) | Err(_) => TokenKind::Ignored,
            Ok(Some(Lexeme::Word)) => TokenKind::Word,
            Ok(Some(Lexeme::QuotedName)) => TokenKind::QuotedName,
            Ok(Some(Lexeme::String | Lexeme::EncodedString)) => TokenKind::String,
            Ok(Some(Lexeme::Number)) => TokenKind::Number,
            Ok(Some(Lexeme::Parameter)) => TokenKind::Parameter,
            Ok(Some(_)) => TokenKind::Symbol,
        };
        match (kind, first_byte, tokens.last_mut()) {
            (TokenKind::Word, _, Some(sigil)) if follows_sigil => {
                *sigil = (TokenKind::Parameter, sigil.1.start..end);
                continue;
            }
            (TokenKind::Symbol, b'(' | b'[' | b'{', _) => open_brackets.push(first_byte),
            (TokenKind::Symbol, b')' | b']' | b'}', _) => drop(open_brackets.pop()),
            _ => {}
        }
        tokens.push((kind, start..end));
    }
    tokens
}

/// Whether the colon at `offset` belongs to a slice, a key-value pair or a prefix alias.
fn is_separator_colon(text: &str, offset: usize, previous: Option<&(TokenKind, Span)>, bracket: Option<&u8>) -> bool {
    previous.is_some_and(|(kind, span)| {
        let ends_operand = match kind {
            TokenKind::Symbol => matches!(&text[span.clone()], ")" | "]" | "["),
            TokenKind::Word => true,
            _ => return *kind != TokenKind::Ignored,
        };
        ends_operand && (span.end == offset || matches!(bracket, Some(b'[' | b'{')))
    })
}
