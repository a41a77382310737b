//! Extracts the single statement from the input, and accepts only a query or a metadata statement.

use std::ops::Range;

use crate::check::Context;
use crate::diagnostic::{Diagnostic, DiagnosticCode};
use crate::syntax::sql::tree::Path;
use crate::syntax::sql::{Lexeme, TokenIndex, Tokens, find_statement_end, new_unexpected_token_error};

pub(crate) const WRITE_KEYWORDS: &str = "insert update delete merge replace";

/// These only select the error message: any statement that is not known to be read-only is rejected.
const OTHER_STATEMENT_KEYWORDS: &str = "create drop alter truncate rename comment grant revoke begin start commit end rollback \
    abort savepoint release set reset use attach detach analyze analyse vacuum reindex cluster checkpoint force copy \
    call do execute exec prepare deallocate declare fetch move close discard listen unlisten notify lock unlock load \
    install import export refresh reassign security handler flush kill optimize repair check checksum purge shutdown \
    restart change stop xa upsert pragma show";

const QUERY_KEYWORDS: &str = "select with values table from pivot unpivot";
const EXPLAIN_OPTIONS: &str = "query plan analyze analyse verbose extended format = json tree traditional";

pub(crate) enum Statement {
    Query {
        range: Range<TokenIndex>,
        is_meta: bool,
    },
    /// PRAGMA, SHOW or DESCRIBE, and the table that it describes.
    Metadata(Option<Path>),
}

pub(crate) fn create_not_read_only_error(tokens: &Tokens, token_index: TokenIndex, message: String) -> Diagnostic {
    Diagnostic::error(DiagnosticCode::NotReadOnly, tokens.get_span(token_index, token_index), message)
        .help("write a single read-only SELECT")
}

/// Returns the end of the statement, or an error if another follows.
pub(crate) fn find_single_statement_end(tokens: &Tokens) -> Result<TokenIndex, Diagnostic> {
    let end =
        (0..tokens.count()).find(|&token_index| tokens.is_punctuation(token_index, b';')).unwrap_or(tokens.count());
    let Some(next) = (end..tokens.count()).find(|&token_index| !tokens.is_punctuation(token_index, b';')) else {
        return Ok(end);
    };
    if [QUERY_KEYWORDS, WRITE_KEYWORDS, OTHER_STATEMENT_KEYWORDS, "explain"]
        .iter()
        .any(|words| tokens.is_any_of(next, words))
    {
        let rejection =
            create_not_read_only_error(tokens, next, "unexpected second statement; only one is allowed".into());
        return Err(Diagnostic { end: tokens[find_statement_end(tokens)].end, ..rejection });
    }
    Err(new_unexpected_token_error(tokens, next, "nothing after the `;`"))
}

pub(crate) fn classify_statement(context: &Context, tokens: &Tokens) -> Result<Statement, Diagnostic> {
    let engine = tokens.engine;
    if tokens.is_any_of(0, QUERY_KEYWORDS) || tokens.is_punctuation(0, b'(') {
        return Ok(Statement::Query { range: 0..find_single_statement_end(tokens)?, is_meta: false });
    }
    let is_describe = tokens[0].is_reserved
        && tokens.is_any_of(0, "describe desc summarize")
        && !engine.show_keywords.is_empty()
        && !engine.supports_attribute_calls;
    let is_pragma = tokens.is_any_of(0, "pragma") && !engine.read_only_pragmas.0.is_empty();
    let is_show = tokens.is_any_of(0, "show") && tokens.is_any_of(1, engine.show_keywords);
    if !(is_describe || is_pragma || is_show || tokens.is_any_of(0, "explain")) {
        return Err(reject_statement(tokens, 0));
    }
    if context.visible.is_some_and(|visible| visible.restricted) {
        let message = format!("{} is not allowed by the access policy", tokens.get_raw_text(0).to_ascii_uppercase());
        return Err(Diagnostic::error(DiagnosticCode::NotAllowed, tokens.get_span(0, 0), message)
            .help("query only the tables in the schema"));
    }
    let end = find_single_statement_end(tokens)?;
    if is_pragma {
        return classify_pragma(tokens, end);
    }
    if is_show {
        let is_plain = |token_index: &TokenIndex| {
            tokens.is_name(*token_index)
                || tokens[*token_index].lexeme == Lexeme::String
                || tokens.is_punctuation(*token_index, b'.')
        };
        // DuckDB describes anything else that follows SHOW, including a file.
        let is_allowed = |token_index: &TokenIndex| {
            is_plain(token_index) && (engine.uses_mysql_lexer || tokens.is_any_of(*token_index, engine.show_keywords))
        };
        return match (1..end)
            .find(|token_index| !is_allowed(token_index) || tokens.is_any_of(*token_index, "where into user"))
        {
            Some(token_index) => Err(new_unexpected_token_error(tokens, token_index, "")),
            None => Ok(Statement::Metadata(None)),
        };
    }
    let mut start = 1;
    if tokens.is_any_of(0, "explain") {
        let is_option = |token_index: TokenIndex| {
            !tokens.is_any_of(token_index, QUERY_KEYWORDS)
                && matches!(tokens[token_index].lexeme, Lexeme::Word | Lexeme::Number | Lexeme::Punctuation(b','))
        };
        if tokens.is_punctuation(1, b'(') && (2..tokens[1].close).all(is_option) {
            start = tokens.get_next_sibling(1);
        }
        start = (start..end).find(|&token_index| !tokens.is_any_of(token_index, EXPLAIN_OPTIONS)).unwrap_or(end);
    }
    if tokens.is_any_of(start, QUERY_KEYWORDS) || tokens.is_punctuation(start, b'(') {
        return Ok(Statement::Query { range: start..end, is_meta: true });
    }
    let is_part = |token_index: TokenIndex| match token_index % 2 {
        1 => tokens.is_name(token_index) && !tokens[token_index].is_reserved,
        _ => tokens.is_punctuation(token_index, b'.'),
    };
    if is_describe && end % 2 == 0 && (1..end).all(is_part) {
        return Ok(Statement::Metadata(Some(Path { first: 1, len: end / 2 })));
    }
    Err(reject_statement(tokens, start))
}

fn reject_statement(tokens: &Tokens, token_index: TokenIndex) -> Diagnostic {
    let word = tokens.get_raw_text(token_index).to_ascii_uppercase();
    if tokens.is_any_of(token_index, WRITE_KEYWORDS) || tokens.is_any_of(token_index, OTHER_STATEMENT_KEYWORDS) {
        return create_not_read_only_error(
            tokens,
            token_index,
            format!("this {word} statement is not known to be read-only"),
        );
    }
    explain_syntax_error(tokens, new_unexpected_token_error(tokens, token_index, "SELECT or WITH"))
}

fn classify_pragma(tokens: &Tokens, end: TokenIndex) -> Result<Statement, Diagnostic> {
    let name = if tokens.is_name(1) && tokens.is_punctuation(2, b'.') { 3 } else { 1 };
    let is_argument = tokens.is_name(name + 2) || matches!(tokens[name + 2].lexeme, Lexeme::String | Lexeme::Number);
    let is_read_only = match end.saturating_sub(name) {
        1 => {
            tokens.is_any_of(name, tokens.engine.read_only_pragmas.0)
                || tokens.is_any_of(name, tokens.engine.nullary_pragmas.0)
        }
        3 if tokens.engine.supports_quote_fallback => {
            tokens.is_any_of(name, tokens.engine.read_only_pragmas.0) && tokens.is_any_of(name + 1, "=") && is_argument
        }
        4 => {
            tokens.is_any_of(name, tokens.engine.read_only_pragmas.0)
                && tokens[name + 1].close == name + 3
                && is_argument
        }
        _ => false,
    };
    match is_read_only {
        true => Ok(Statement::Metadata(None)),
        false => Err(create_not_read_only_error(tokens, name, "this PRAGMA is not known to be read-only".into())),
    }
}

/// Replaces or annotates a syntax error that was caused by a write, a lock or known unsupported syntax.
pub(crate) fn explain_syntax_error(tokens: &Tokens, error: Diagnostic) -> Diagnostic {
    let token_index = tokens.find_by_offset(error.start);
    let previous = token_index.wrapping_sub(1);
    let word = tokens.get_raw_text(token_index).to_ascii_lowercase();
    let is_lock = |token_index: TokenIndex| {
        tokens.is_any_of(token_index, "for") && tokens.is_any_of(token_index + 1, "update share no key")
    };
    let rejection = match word.as_str() {
        _ if error.code != DiagnosticCode::Syntax => return error,
        _ if tokens.is_any_of(token_index, WRITE_KEYWORDS)
            && matches!(tokens[previous].lexeme, Lexeme::Punctuation(b'(' | b')')) =>
        {
            format!("{} changes data", word.to_ascii_uppercase())
        }
        "into" => "INTO stores the result".into(),
        ":=" => "`:=` sets a variable".into(),
        _ if word == "lock" || (0..tokens.count()).any(is_lock) => "the query locks rows".into(),
        "pivot" | "unpivot" if tokens.engine.supports_duckdb_extensions => {
            return error
                .help("list the values, as in `PIVOT t ON c IN ('a', 'b') USING sum(x)`, or aggregate with FILTER");
        }
        "using" | "sample" if tokens.is_any_of(token_index + usize::from(word == "using"), "sample") => {
            return error.help("write `t TABLESAMPLE SYSTEM (10 PERCENT)`, or ORDER BY random() with LIMIT");
        }
        ":" if tokens.engine.supports_duckdb_extensions => {
            return error.help("write an alias after its value, with AS");
        }
        "union" | "except" | "intersect" => {
            return error.help("ORDER BY and LIMIT come after the last SELECT; to limit one side, make it a subquery");
        }
        "qualify" => return error.help("compute the window function in a subquery, and filter it outside"),
        _ => return error,
    };
    create_not_read_only_error(tokens, token_index, rejection)
}
