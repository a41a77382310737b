//! Lexers and parsers: one of each for SQL, and one of each for the graph languages.

pub(crate) mod graph;
#[cfg(feature = "sql")]
pub(crate) mod sql;
mod tokens;

pub(crate) use tokens::{TokenKind, find_parameters, strip_quotes, tokenize, tokenize_with_ignored};
