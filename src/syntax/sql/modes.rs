//! Server settings that change where a string ends. A session can change them after the schema was read, so a query
//! passes only if each other setting produces the same tokens, or nothing that the server could execute.

use super::lexer::{Quoting, UNTERMINATED_QUOTE, lex_until_error};
use super::tokens::{Lexeme, Token, Tokens};
use super::wide_names::WideNames;
use crate::diagnostic::{Diagnostic, DiagnosticCode};
use crate::dialect::sql::{BackslashMode, format_string_literal};

pub(crate) fn check_mode_independence(
    tokens: &Tokens,
    expected: Quoting,
    wide_names: &WideNames,
) -> Result<(), Diagnostic> {
    let engine = tokens.engine;
    if engine.backslash_mode == BackslashMode::Plain || !tokens.text.as_bytes().contains(&b'\\') {
        return Ok(());
    }
    for (backslash_escapes, has_ansi_quotes) in [(false, false), (true, false), (true, true)] {
        let alternative = Quoting {
            backslash_escapes,
            double_quotes_delimit_names: has_ansi_quotes || engine.identifier_quotes.contains(&b'"'),
        };
        let lexed = lex_until_error(engine, alternative, wide_names, &tokens.text);
        let differs = |&index: &usize| lexed.tokens.get(index).is_none_or(|token| token.end != tokens[index].end);
        let Some(index) = (0..tokens.count()).find(differs).filter(|_| alternative != expected) else { continue };
        let ends_statement = lexed.tokens.iter().any(|token| token.lexeme == Lexeme::Punctuation(b';'));
        if ends_statement || lexed.error.is_none_or(|failure| failure.message != UNTERMINATED_QUOTE) {
            let message = "the end of this string literal depends on the server's settings";
            let mut diagnostic = Diagnostic::error(DiagnosticCode::NotReadOnly, tokens.get_span(index, index), message)
                .help("write a quote inside a string as '', and put no backslash before one");
            for token in &tokens.list {
                diagnostic = add_quoting_fixes(tokens, token, expected, diagnostic);
            }
            return Err(diagnostic);
        }
    }
    Ok(())
}

/// Adds a fix only where the intent is unambiguous: an apostrophe inside a word, or a single backslash.
fn add_quoting_fixes(tokens: &Tokens, token: &Token, expected: Quoting, mut diagnostic: Diagnostic) -> Diagnostic {
    let raw = &tokens.text[token.start..token.end];
    if !expected.backslash_escapes && raw == "'\\'" {
        return diagnostic.edit(token.start..token.end, format_string_literal(tokens.engine.dialect, "\\"));
    }
    if expected.backslash_escapes && raw.starts_with('\'') {
        for (offset, window) in raw.as_bytes().windows(4).enumerate() {
            if matches!(window, [before, b'\\', b'\'', after] if before.is_ascii_alphanumeric() && after.is_ascii_alphabetic())
            {
                diagnostic = diagnostic.edit(token.start + offset + 1..token.start + offset + 2, "'");
            }
        }
    }
    diagnostic
}
