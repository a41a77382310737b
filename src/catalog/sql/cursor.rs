//! A cursor over a DDL statement's tokens.

use super::tokens::{DdlTokenKind, Token};
use crate::dialect::Dialect;
use crate::dialect::sql::SqlDialectSpec;

#[derive(Clone, Default)]
pub(crate) struct QualifiedName {
    pub schema: Option<String>,
    pub name: String,
}

#[derive(Clone, Copy)]
pub(crate) struct Cursor<'a> {
    pub dialect: Dialect,
    pub rest: &'a [Token<'a>],
}

impl<'a> Cursor<'a> {
    pub(crate) fn with_tokens(self, rest: &'a [Token<'a>]) -> Self {
        Self { rest, ..self }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.rest.is_empty()
    }

    pub(crate) fn next_token(&mut self) -> Option<&'a Token<'a>> {
        self.rest.split_off_first()
    }

    /// Whether the next token is one of the space-separated `words`.
    pub(crate) fn is_at(&self, words: &str) -> bool {
        self.is_at_offset(0, words)
    }

    pub(crate) fn is_at_offset(&self, offset: usize, words: &str) -> bool {
        self.rest.get(offset).is_some_and(|token| token.is_any_of(words))
    }

    /// Consumes the next token if it is one of the space-separated `words`.
    pub(crate) fn consume_any(&mut self, words: &str) -> bool {
        self.is_at(words) && self.next_token().is_some()
    }

    /// Consumes all the space-separated `words`, in order, or nothing.
    pub(crate) fn consume_sequence(&mut self, words: &str) -> bool {
        let mut lookahead = *self;
        let is_match = words.split(' ').all(|word| lookahead.next_token().is_some_and(|token| token.is(word)));
        if is_match {
            *self = lookahead;
        }
        is_match
    }

    /// Consumes one token or, at an opening bracket, all tokens through its closing bracket.
    pub(crate) fn skip_balanced(&mut self) {
        let mut depth = 0;
        while let Some(token) = self.next_token() {
            depth += get_depth_change(token);
            if depth <= 0 {
                return;
            }
        }
    }

    /// Consumes everything before the first of `words` that is outside brackets.
    pub(crate) fn consume_until(&mut self, words: &str) -> Self {
        let start = self.rest;
        let mut after_dot = false;
        while !self.is_empty() && (after_dot || !self.is_at(words)) {
            after_dot = self.is_at(".");
            self.skip_balanced();
        }
        self.with_tokens(&start[..start.len() - self.rest.len()])
    }

    /// Consumes a pair of parentheses, and returns a cursor over their content.
    pub(crate) fn consume_parenthesized(&mut self) -> Option<Self> {
        let start = self.rest;
        if !self.is_at("(") {
            return None;
        }
        let mut depth = 0;
        let end = start.iter().position(|token| {
            depth += get_depth_change(token);
            depth == 0
        })?;
        self.rest = &start[end + 1..];
        Some(self.with_tokens(&start[1..end]))
    }

    /// Splits the remaining tokens at the commas outside brackets.
    pub(crate) fn split_at_commas(mut self) -> Vec<Self> {
        let mut items = Vec::new();
        while !self.is_empty() {
            items.push(self.consume_until(","));
            self.next_token();
        }
        items
    }

    /// Consumes a name, normalized as the engine's catalog stores it.
    pub(crate) fn parse_name(&mut self) -> Option<String> {
        let spec = SqlDialectSpec::for_dialect(self.dialect);
        let is_name =
            |token: &&Token| token.is_name() || (token.kind == DdlTokenKind::String && spec.supports_quote_fallback);
        let token = self.rest.first().filter(is_name)?;
        self.next_token();
        let mut name = token.decode_value();
        if spec.folds_identifiers && token.kind == DdlTokenKind::Word {
            name.make_ascii_lowercase();
        }
        name.truncate(name.floor_char_boundary(spec.ddl.max_name_bytes));
        Some(name)
    }

    /// Consumes `a.b.c`, of any length.
    pub(crate) fn parse_dotted_name(&mut self) -> Option<Vec<String>> {
        let mut parts = vec![self.parse_name()?];
        while self.consume_sequence(".") {
            parts.push(self.parse_name()?);
        }
        Some(parts)
    }

    pub(crate) fn parse_qualified_name(&mut self) -> Option<QualifiedName> {
        let mut parts = self.parse_dotted_name()?;
        Some(QualifiedName { name: parts.pop()?, schema: parts.pop() })
    }

    /// Consumes `(a, b DESC)`, and returns the names, unless an item is an expression.
    pub(crate) fn parse_name_list(&mut self) -> Option<Vec<String>> {
        let parse_item_name = |mut item: Self| {
            let name = item.parse_name()?;
            // MySQL's `title(10)` indexes a prefix, and a unique prefix implies a unique value.
            if item.dialect.get_ddl_spec().supports_prefix_indexes {
                item.consume_parenthesized();
            }
            item.rest.first().is_none_or(Token::is_name).then_some(name)
        };
        self.consume_parenthesized()?.split_at_commas().into_iter().map(parse_item_name).collect()
    }

    /// Consumes a string literal.
    pub(crate) fn parse_string(&mut self) -> Option<String> {
        let accepts_double_quotes = self.dialect.get_ddl_spec().supports_double_quoted_strings;
        let is_text = |token: &&Token| token.is_string() || (accepts_double_quotes && token.raw.starts_with('"'));
        let token = self.rest.first().filter(is_text)?;
        self.next_token();
        Some(token.decode_value())
    }
}

/// 1 for an opening bracket, -1 for a closing one.
pub(crate) fn get_depth_change(token: &Token) -> isize {
    match (token.kind, token.raw) {
        (DdlTokenKind::Symbol, "(" | "[" | "{") => 1,
        (DdlTokenKind::Symbol, ")" | "]" | "}") => -1,
        _ => 0,
    }
}
