//! The guard's SQL or graph tokens in one form, for the passes that treat both languages alike.

use crate::diagnostic::Span;
use crate::dialect::Dialect;
pub(crate) use crate::syntax::TokenKind;
use crate::syntax::{strip_quotes, tokenize};
use crate::text::WordSet;

pub(crate) struct Token<'a> {
    pub kind: TokenKind,
    /// A string literal or a quoted name has no quotes here.
    pub text: &'a str,
    pub span: Span,
    /// The index of the enclosing opening bracket. For a closing bracket, that of its counterpart.
    pub parent: Option<usize>,
    /// For an opening bracket, the index of its counterpart; otherwise the token's own index.
    pub close: usize,
}

static END: Token = Token { kind: TokenKind::Symbol, text: "", span: 0..0, parent: None, close: 0 };

impl Token<'_> {
    /// Whether this is one of the space-separated keywords, names or symbols in `words`.
    pub(crate) fn is_any_of(&self, words: &'static str) -> bool {
        self.is_in(WordSet(words))
    }

    pub(crate) fn is_in(&self, words: WordSet) -> bool {
        matches!(self.kind, TokenKind::Word | TokenKind::Symbol) && words.contains(self.text)
    }

    /// Whether this is a string literal with one of the space-separated `values`.
    pub(crate) fn is_string(&self, values: &'static str) -> bool {
        self.kind == TokenKind::String && WordSet(values).contains(self.text)
    }
}

pub(crate) struct TokenList<'a>(pub Vec<Token<'a>>);

impl<'a> TokenList<'a> {
    pub(crate) fn new(dialect: Dialect, query: &'a str) -> Self {
        let mut tokens: Vec<Token> = Vec::new();
        let mut open = Vec::new();
        for (index, (kind, span)) in tokenize(dialect, query).into_iter().enumerate() {
            let mut text = &query[span.clone()];
            if matches!(kind, TokenKind::String | TokenKind::QuotedName) {
                text = strip_quotes(text);
            }
            let token = Token { kind, text, span, parent: open.last().copied(), close: index };
            if matches!((kind, text), (TokenKind::Symbol, "(" | "[" | "{")) {
                open.push(index);
            } else if matches!((kind, text), (TokenKind::Symbol, ")" | "]" | "}"))
                && let Some(opener) = open.pop()
            {
                tokens[opener].close = index;
            }
            tokens.push(token);
        }
        Self(tokens)
    }

    /// An empty token past either end.
    pub(crate) fn get(&self, index: usize) -> &Token<'a> {
        self.0.get(index).unwrap_or(&END)
    }

    pub(crate) fn get_previous(&self, index: usize) -> &Token<'a> {
        self.get(index.wrapping_sub(1))
    }

    /// The token before the bracket that encloses `index`: for an argument, the function's name.
    pub(crate) fn get_callee(&self, index: usize) -> &Token<'a> {
        self.get(index).parent.map_or(&END, |open| self.get_previous(open))
    }

    /// The indexes from `start` to the end of its bracket, without the contents of inner brackets.
    pub(crate) fn iter_siblings(&self, start: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(start), |&index| Some(self.get(index).close.max(index) + 1))
            .take_while(|&index| index < self.0.len() && !self.get(index).is_any_of(") ] } ;"))
    }
}
