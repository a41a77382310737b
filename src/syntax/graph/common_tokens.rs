//! Converts the graph lexer's output to the dialect-independent [`TokenKind`].

use super::lexer::{LexemeKind, Lexer};
use crate::diagnostic::Span;
use crate::dialect::Dialect;
use crate::dialect::graph::GraphDialectSpec;
use crate::syntax::TokenKind;

/// Calls `visit` with each token. It returns the offset at which to resume, which is at least the token's end.
pub(crate) fn for_each_token(dialect: Dialect, text: &str, visit: &mut dyn FnMut(TokenKind, Span) -> usize) {
    let upper = text.to_ascii_uppercase();
    let mut lexer = Lexer::new(GraphDialectSpec::for_dialect(dialect), text, &upper);
    while lexer.offset < text.len() {
        let (start, token_count) = (lexer.offset, lexer.tokens.len());
        lexer.read_token();
        lexer.diagnostics.clear();
        if lexer.tokens.len() == token_count && !text[start..].starts_with(char::is_whitespace) {
            lexer.offset = visit(TokenKind::Ignored, start..lexer.offset);
        }
        let mut resume_offset = 0;
        for token in &lexer.tokens[token_count..] {
            let kind = match token.kind {
                _ if token.start < resume_offset => break,
                LexemeKind::Word => TokenKind::Word,
                LexemeKind::QuotedName => TokenKind::QuotedName,
                LexemeKind::String => TokenKind::String,
                LexemeKind::Number => TokenKind::Number,
                LexemeKind::Symbol | LexemeKind::End => TokenKind::Symbol,
            };
            resume_offset = visit(kind, token.start..token.end);
        }
        lexer.offset = lexer.offset.max(resume_offset);
    }
}

pub(crate) fn tokenize(dialect: Dialect, text: &str) -> Vec<(TokenKind, Span)> {
    let mut tokens: Vec<(TokenKind, Span)> = Vec::new();
    for_each_token(dialect, text, &mut |kind, Span { start, end }| {
        let is_name = matches!(kind, TokenKind::Word | TokenKind::QuotedName | TokenKind::Number);
        match tokens.last_mut() {
            // The parser also accepts whitespace between `$` and the name.
            Some(sigil) if is_name && &text[sigil.1.clone()] == "$" => {
                *sigil = (TokenKind::Parameter, sigil.1.start..end)
            }
            _ => tokens.push((kind, start..end)),
        }
        end
    });
    tokens
}
