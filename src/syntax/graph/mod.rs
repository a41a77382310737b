//! One parser for the read-only part of Cypher and GQL.
//!
//! It parses the syntax of every engine into one [`tree`], and reports what the target engine does not support, with
//! fixes. The tree has no node for a write, so text that [`parse`] accepts contains no write clause.

mod atom;
mod branches;
mod call;
mod clause;
mod common_tokens;
mod cursor;
mod expression;
mod label;
mod lexer;
mod literal;
mod pattern;
mod predicate;
mod projection;
mod relationship;
#[cfg(test)]
mod tests;
pub(crate) mod tree;
mod write_clause;

pub(crate) use self::common_tokens::{for_each_token, tokenize};
pub(crate) use self::tree::*;
use crate::diagnostic::Diagnostic;
use crate::dialect::Dialect;
use crate::dialect::graph::GraphDialectSpec;

/// The maximum height of an expression tree, which bounds chains such as `a + b + …`. AND and OR are flat.
pub(crate) const MAX_HEIGHT: usize = 200;
/// The maximum number of operands in one AND or OR chain, and of elements in one path.
pub(crate) const MAX_CHAIN: usize = 1000;

#[derive(Debug)]
pub(crate) struct Parsed<'a> {
    /// `None` if the text does not parse, or the engine might tokenize it differently.
    pub statement: Option<Statement<'a>>,
    /// All errors. If `statement` is `Some`, they report syntax that this engine does not support.
    pub diagnostics: Vec<Diagnostic>,
}

pub(crate) fn parse(dialect: Dialect, text: &str) -> Parsed<'_> {
    parse_with_version(dialect, None, text)
}

/// `version` is the Cypher version of a Neo4j query with no prefix. The default is the latest.
pub(crate) fn parse_with_version(dialect: Dialect, version: Option<u32>, text: &str) -> Parsed<'_> {
    parse_with_summary(GraphDialectSpec::for_dialect(dialect).select_version(version), text, &mut None)
}

/// Summarizes a statement that may write. Builds no tree, and returns only errors that stop the parser.
pub(crate) fn parse_write_summary(dialect: Dialect, text: &str) -> Result<WriteSummary<'_>, Vec<Diagnostic>> {
    let mut changes = Some(WriteSummary::default());
    let Parsed { statement, diagnostics } =
        parse_with_summary(GraphDialectSpec::for_dialect(dialect), text, &mut changes);
    statement.and(changes).ok_or(diagnostics)
}

fn parse_with_summary<'a>(
    engine: &'static GraphDialectSpec,
    text: &'a str,
    changes: &mut Option<WriteSummary<'a>>,
) -> Parsed<'a> {
    let upper = text.to_ascii_uppercase();
    let tokens = match lexer::tokenize_strict(engine, text, &upper) {
        Ok(tokens) => tokens,
        Err(diagnostics) => return Parsed { statement: None, diagnostics },
    };
    let mut parser = cursor::Parser::new(engine, text, &tokens);
    parser.write_summary = changes.take();
    let statement = parser.parse_statement();
    *changes = parser.write_summary;
    match statement {
        Ok(statement) => Parsed { statement: Some(statement), diagnostics: parser.diagnostics },
        Err(error) => Parsed { statement: None, diagnostics: vec![*error] },
    }
}

/// The offsets that follow a `:`, `.`, `|`, `{` or `,`, where a label, type or property may start.
pub(crate) fn find_name_offsets(dialect: Dialect, text: &str) -> Vec<usize> {
    let upper = text.to_ascii_uppercase();
    let tokens = lexer::Lexer::read_all(GraphDialectSpec::for_dialect(dialect), text, &upper).tokens;
    let pairs = tokens.windows(2).filter(|pair| matches!(pair[0].key, ":" | "." | "|" | "{" | ","));
    pairs.map(|pair| pair[1].start).collect()
}
