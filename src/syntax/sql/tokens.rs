//! A query as tokens. The tree holds only their indexes, so every name and span is read from here.

use std::borrow::Cow;

use sqlparser::keywords::Keyword;

use crate::diagnostic::Span;
use crate::dialect::sql::SqlDialectSpec;
use crate::text::WordSet;

/// An index into [`Tokens`].
pub(crate) type TokenIndex = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Lexeme {
    Word,
    /// A name in quotes.
    QuotedName,
    String,
    /// A string literal with escapes, or a binary literal, whose value is not decoded.
    EncodedString,
    Number,
    Parameter,
    /// MySQL's `@name` and `@@name`.
    Variable,
    Operator,
    /// One of `( ) [ ] { } , . ; :`.
    Punctuation(u8),
    /// The position of a lexical error.
    Invalid,
    End,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Token {
    pub lexeme: Lexeme,
    pub start: usize,
    pub end: usize,
    /// Set only for the keywords that the grammar uses in this engine.
    pub keyword: Keyword,
    pub is_reserved: bool,
    /// A hash that is equal for any two spellings of one name, for fast inequality tests.
    pub name_hash: u32,
    /// The index of the enclosing opening bracket.
    pub parent: Option<TokenIndex>,
    /// For an opening bracket, the index of its closing bracket.
    pub close: TokenIndex,
}

impl Token {
    pub(crate) fn new(lexeme: Lexeme, Span { start, end }: Span) -> Self {
        Self {
            lexeme,
            start,
            end,
            keyword: Keyword::NoKeyword,
            is_reserved: false,
            name_hash: 0,
            parent: None,
            close: 0,
        }
    }
}

/// Owns its text, because sqlparser's dialects cannot borrow.
pub(crate) struct Tokens {
    pub engine: &'static SqlDialectSpec,
    pub text: String,
    pub(super) list: Vec<Token>,
    pub(super) end: Token,
}

impl std::ops::Index<TokenIndex> for Tokens {
    type Output = Token;

    /// Returns [`Lexeme::End`] for an out-of-range `index`, so lookahead needs no bounds check.
    fn index(&self, index: TokenIndex) -> &Token {
        self.list.get(index).unwrap_or(&self.end)
    }
}

impl Tokens {
    pub(crate) fn count(&self) -> usize {
        self.list.len()
    }

    /// The first token that starts at or after a byte offset.
    pub(crate) fn find_by_offset(&self, offset: usize) -> TokenIndex {
        self.list.partition_point(|token| token.start < offset)
    }

    pub(crate) fn get_span(&self, first: TokenIndex, last: TokenIndex) -> Span {
        self[first].start..self[last].end.max(self[first].start)
    }

    /// The query's text from `first` to `last`, inclusive.
    pub(crate) fn get_text_between(&self, first: TokenIndex, last: TokenIndex) -> &str {
        &self.text[self.get_span(first, last)]
    }

    pub(crate) fn get_raw_text(&self, index: TokenIndex) -> &str {
        let token = &self[index];
        &self.text[token.start..token.end]
    }

    /// Whether the token is one of these space-separated words or operators, and unquoted.
    pub(crate) fn is_any_of(&self, index: TokenIndex, words: &str) -> bool {
        matches!(self[index].lexeme, Lexeme::Word | Lexeme::Operator)
            && WordSet::list_contains(words, self.get_raw_text(index))
    }

    pub(crate) fn is_punctuation(&self, index: TokenIndex, punctuation: u8) -> bool {
        self[index].lexeme == Lexeme::Punctuation(punctuation)
    }

    pub(crate) fn is_name(&self, index: TokenIndex) -> bool {
        matches!(self[index].lexeme, Lexeme::Word | Lexeme::QuotedName)
    }

    pub(crate) fn is_quoted(&self, index: TokenIndex) -> bool {
        self[index].lexeme != Lexeme::Word
    }

    /// A name or string literal without its quotes.
    pub(crate) fn get_unquoted_text(&self, index: TokenIndex) -> Cow<'_, str> {
        let raw = self.get_raw_text(index);
        if !matches!(self[index].lexeme, Lexeme::QuotedName | Lexeme::String) {
            return raw.into();
        }
        let (quote, inner) = (&raw[..1], &raw[1..raw.len() - 1]);
        if quote != "[" && inner.as_bytes().contains(&raw.as_bytes()[0]) {
            return inner.replace(&quote.repeat(2), quote).into();
        }
        inner.into()
    }

    /// A name as the engine's catalog stores it.
    pub(crate) fn get_normalized_name(&self, index: TokenIndex) -> Cow<'_, str> {
        let name = self.get_unquoted_text(index);
        let needs_lowercase =
            self.engine.folds_identifiers && !self.is_quoted(index) && name.bytes().any(|b| b.is_ascii_uppercase());
        if needs_lowercase { name.to_ascii_lowercase().into() } else { name }
    }

    /// The index after `index`, or after its closing bracket if it opens one.
    pub(crate) fn get_next_sibling(&self, index: TokenIndex) -> TokenIndex {
        index.max(self[index].close) + 1
    }

    /// The indexes of the brackets that enclose `index`.
    pub(crate) fn get_enclosing_brackets(&self, index: TokenIndex) -> (TokenIndex, TokenIndex) {
        self[index].parent.map_or((index, index), |open| (open, self[open].close))
    }

    /// Whether an operator, rather than an operand, would follow this token.
    pub(crate) fn ends_operand(&self, index: TokenIndex) -> bool {
        match self[index].lexeme {
            Lexeme::Word => {
                !self[index].is_reserved
                    || self.is_any_of(index, "end null true false")
                    || self.is_any_of(index, self.engine.niladic_functions)
            }
            Lexeme::Punctuation(punctuation) => b")]}".contains(&punctuation),
            Lexeme::Operator | Lexeme::Invalid | Lexeme::End => false,
            _ => true,
        }
    }

    /// The last token of the type that starts at `first`. Its arguments may not contain an expression.
    pub(crate) fn find_type_end(&self, first: TokenIndex) -> Option<TokenIndex> {
        if !self.is_name(first) {
            return None;
        }
        // In CAST only a type can precede the closing parenthesis. After `::` an alias or an operator may follow.
        let in_cast = self.is_any_of(first.wrapping_sub(1), "as");
        let mut last = first;
        loop {
            let next = last + 1;
            last = match self[next].lexeme {
                Lexeme::Punctuation(b'.') if self.is_name(next + 1) => next + 1,
                Lexeme::Punctuation(b'(' | b'[') => self.find_type_arguments_end(next)?,
                Lexeme::Word if in_cast || self.is_any_of(next, "precision varying unsigned array") => next,
                Lexeme::Word if self.is_any_of(next, "with without") && self.is_any_of(next + 1, "time") => next + 2,
                Lexeme::Word if self.is_any_of(next, "character") && self.is_any_of(next + 1, "set") => next + 2,
                Lexeme::Word if self.is_any_of(first, "interval") && self.find_interval_unit_end(last) > last => {
                    self.find_interval_unit_end(last)
                }
                _ => return Some(last),
            };
        }
    }

    fn find_type_arguments_end(&self, open: TokenIndex) -> Option<TokenIndex> {
        let close = self[open].close;
        let is_type_argument = |index: TokenIndex| {
            let type_name = self.get_enclosing_brackets(index).0.wrapping_sub(1);
            match self[index].lexeme {
                Lexeme::Word => !self.is_any_of(index, "select from table values"),
                Lexeme::String => self.is_any_of(type_name, "enum"),
                Lexeme::Punctuation(b'(') => self.is_any_of(type_name, "struct row map union"),
                Lexeme::QuotedName | Lexeme::Number | Lexeme::Punctuation(b',' | b')' | b'[' | b']') => true,
                _ => self.is_any_of(index, "-"),
            }
        };
        (open + 1..close).all(is_type_argument).then_some(close)
    }

    /// The last token of the unit, such as `DAY TO SECOND`, that follows an interval's value; else `value_end`.
    pub(crate) fn find_interval_unit_end(&self, value_end: TokenIndex) -> TokenIndex {
        const UNITS: WordSet =
            WordSet("year quarter month week day hour minute second millisecond microsecond decade century");
        let is_unit = |index: TokenIndex| {
            let word = self.get_raw_text(index).split('_').next().unwrap_or_default();
            let singular =
                word.strip_suffix(['s', 'S']).filter(|_| self.engine.supports_duckdb_extensions).unwrap_or(word);
            let is_compound = word.len() < self.get_raw_text(index).len();
            self[index].lexeme == Lexeme::Word && UNITS.contains(singular) && (self[index].is_reserved || !is_compound)
        };
        match is_unit(value_end + 1) {
            true if self.is_any_of(value_end + 2, "to") && is_unit(value_end + 3) => value_end + 3,
            true => value_end + 1,
            false => value_end,
        }
    }
}
