//! SQL, through sqlparser: text becomes tokens, sqlparser's tree, and then a small tree that can only hold a read.

mod annotate;
mod common_tokens;
mod grammar;
mod lexer;
mod lower;
mod lower_call;
mod lower_expr;
mod lower_from;
mod modes;
mod pivot;
mod skipped_clauses;
mod stream;
mod tokens;
pub(crate) mod tree;
mod wide_names;

use sqlparser::parser::{Parser, ParserError};

pub(super) use common_tokens::tokenize;
pub(crate) use lexer::{Lexer, is_unterminated};
pub(crate) use tokens::{Lexeme, Token, TokenIndex, Tokens};

use crate::diagnostic::{Diagnostic, DiagnosticCode, Span};
use crate::dialect::sql::SqlDialectSpec;
use grammar::Grammar;
use wide_names::WideNames;

/// Nesting levels, weighted by sqlparser's stack usage: a subquery is 4, a call 2.
const MAX_NESTING: usize = 96;
/// Operators and set operations in one chain, which sqlparser drops by recursion.
const MAX_CHAIN_LENGTH: usize = 2000;
/// Levels of the lowered tree, in which a chain of AND, OR or set operations is one.
const MAX_DEPTH: usize = 200;

pub(crate) struct ScanResult {
    pub tokens: Tokens,
    /// Recoverable lexical errors, each with its autofix.
    pub typos: Vec<Diagnostic>,
    /// Set if the input is truncated, nested too deeply, or tokenized differently depending on server settings.
    pub failure: Option<Diagnostic>,
}

/// Tokenizes a query as the engine does. `modes` are the server's settings, where they are known.
pub(crate) fn scan_query(engine: &'static SqlDialectSpec, modes: &[String], text: &str) -> ScanResult {
    scan_with_names(engine, modes, &WideNames::ANY, text)
}

/// As [`scan`], but non-ASCII punctuation is a typo unless it is in an alias or in one of `schema_names`.
pub(crate) fn scan_for_check(
    engine: &'static SqlDialectSpec,
    modes: &[String],
    schema_names: &mut dyn Iterator<Item = &str>,
    text: &str,
) -> ScanResult {
    scan_with_names(engine, modes, &WideNames::from_query(engine, schema_names, text), text)
}

fn scan_with_names(
    engine: &'static SqlDialectSpec,
    modes: &[String],
    wide_names: &WideNames,
    text: &str,
) -> ScanResult {
    let quoting = lexer::Quoting::for_server(engine, modes);
    let lexer::LexerOutput { tokens: list, typos, error: failure } =
        lexer::lex_until_error(engine, quoting, wide_names, text);
    let mut tokens = Tokens { engine, text: text.into(), list, end: Token::new(Lexeme::End, text.len()..text.len()) };
    annotate::mark_words(&mut tokens);
    // An engine written in C may stop reading at a NUL, at any position.
    let nul = text.find('\0').map(|index| {
        Diagnostic::error(DiagnosticCode::Syntax, index..index + 1, "a query cannot contain a NUL character")
    });
    let failure = annotate::pair_brackets(&mut tokens).err().or(nul).or(failure);
    let failure = failure.or_else(|| modes::check_mode_independence(&tokens, quoting, wide_names).err());
    ScanResult { tokens, typos, failure }
}

pub(crate) struct ParsedQuery {
    pub query: Box<tree::Query>,
    pub other_dialect_syntax: Vec<tree::OtherDialectSyntax>,
    /// The first and last tokens of each type that is named.
    pub types: Vec<(TokenIndex, TokenIndex)>,
}

/// Parses all of `range` as one query. Returns `tokens`, because sqlparser's dialect has to own them.
pub(crate) fn parse(tokens: Tokens, range: std::ops::Range<TokenIndex>) -> (Tokens, Result<ParsedQuery, Diagnostic>) {
    let stream = stream::build_token_stream(&tokens, range.clone());
    let grammar = Grammar::new(tokens);
    let tokens = &grammar.tokens;
    let mut parser = Parser::new(&grammar).with_recursion_limit(MAX_NESTING).with_tokens_with_locations(stream);
    let parsed = match parser.parse_query() {
        Ok(_) if grammar::peek_token_index(&parser) < range.end => {
            Err(new_unexpected_token_error(tokens, grammar::peek_token_index(&parser), ""))
        }
        Ok(query) => {
            let mut lowering = lower::Lowering {
                tokens,
                other_dialect_syntax: Vec::new(),
                types: Vec::new(),
                depth: 0,
                nearest_token: range.start,
            };
            lowering.lower_query(&query).map(|query| ParsedQuery {
                query,
                other_dialect_syntax: lowering.other_dialect_syntax,
                types: lowering.types,
            })
        }
        Err(ParserError::ParserError(message)) => {
            let column = message.rsplit_once("Column: ").and_then(|(_, column)| column.parse::<TokenIndex>().ok());
            let index = column.map_or(range.end, |column| column - 1).max(grammar.furthest_index.get()).min(range.end);
            let is_at_reported_token = column.is_none_or(|column| column - 1 == index);
            let expected = message.strip_prefix("Expected: ").and_then(|rest| rest.split_once(", found"));
            Err(new_unexpected_token_error(
                tokens,
                index,
                expected.filter(|_| is_at_reported_token).map_or("", |(expected, _)| expected),
            ))
        }
        Err(_) => Err(new_nesting_error(tokens.get_span(range.start, range.start))),
    };
    drop(parser);
    (grammar.tokens, parsed)
}

/// The last token before any closing semicolons.
pub(crate) fn find_statement_end(tokens: &Tokens) -> TokenIndex {
    (0..tokens.count()).rev().find(|&index| !tokens.is_punctuation(index, b';')).unwrap_or(0)
}

pub(crate) fn new_unexpected_token_error(tokens: &Tokens, index: TokenIndex, expected: &str) -> Diagnostic {
    let token_text: String = tokens.get_raw_text(index).chars().take(40).collect();
    let is_end = matches!(tokens[index].lexeme, Lexeme::End | Lexeme::Punctuation(b';'));
    let message = if is_end { "unexpected end of query".into() } else { format!("unexpected token `{token_text}`") };
    let diagnostic = Diagnostic::error(DiagnosticCode::Syntax, tokens.get_span(index, index), message);
    if expected.is_empty() { diagnostic } else { diagnostic.help(format!("expected {expected}")) }
}

fn new_nesting_error(span: Span) -> Diagnostic {
    Diagnostic::error(DiagnosticCode::TooLarge, span, "the query nests too deeply, or chains too many operators")
        .help("use CTEs instead of nesting, and IN instead of a long chain of OR")
}
