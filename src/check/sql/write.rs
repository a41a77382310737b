//! The guard for a write tool: it accepts exactly one statement that modifies rows.
//!
//! The statement is not parsed. Every access to a file, a setting or a routine is a name before a parenthesis, a table
//! name, or INTO, so each token is classified by its neighbors, and any ambiguous token is rejected.

use super::calls::FunctionResolution;
use super::checker::Checker;
use super::statement::{self, WRITE_KEYWORDS};
use super::{tables, tokenize_query};
use crate::check::Context;
use crate::diagnostic::{Diagnostic, DiagnosticCode};
use crate::dialect::sql::{FunctionKind, Type};
use crate::syntax::sql::tree::Path;
use crate::syntax::sql::{Lexeme, ScanResult, TokenIndex, Tokens};

/// Keywords that can precede a parenthesis without forming a call.
const NON_CALL_KEYWORDS: &str = "select from where and or not in on using as values value exists any all some when then else by having distinct \
    set join lateral union except intersect limit offset between like is case cast try_cast over filter group returning \
    conflict materialized insert interval array row";

/// Returns no diagnostics only for one INSERT, UPDATE, DELETE, MERGE or REPLACE that accesses no file or setting.
pub(crate) fn validate_write(context: &Context, text: &str) -> Vec<Diagnostic> {
    let ScanResult { tokens, typos, failure } = tokenize_query(context, text);
    if let Some(error) = failure.or(typos.into_iter().next()).or(statement::find_single_statement_end(&tokens).err()) {
        return vec![error];
    }
    let reject = |token_index: TokenIndex, message: &str| {
        vec![Diagnostic::error(DiagnosticCode::NotAllowed, tokens.get_span(token_index, token_index), message)]
    };
    let follows_cte = |&token_index: &TokenIndex| {
        tokens[token_index].parent.is_none()
            && tokens.is_punctuation(token_index - 1, b')')
            && !tokens.is_any_of(token_index, "as")
            && !tokens.is_punctuation(token_index, b',')
    };
    let verb_index = if tokens.is_any_of(0, "with") { (1..tokens.count()).find(follows_cte).unwrap_or(0) } else { 0 };
    let checker = Checker::new(context, &tokens);
    if checker.restricted {
        return reject(verb_index, "writes are not allowed under `hide` or `scope`");
    }
    if !tokens.is_any_of(verb_index, WRITE_KEYWORDS) {
        return reject(verb_index, "only INSERT, UPDATE, DELETE, MERGE and REPLACE may change data");
    }
    // For each opening parenthesis, whether commas inside it separate tables.
    let mut lists_tables = vec![false; tokens.count() + 1];
    for token_index in 0..tokens.count() {
        let level = tokens[token_index].parent.unwrap_or(tokens.count());
        let previous = token_index.wrapping_sub(1);
        let is_table = (tokens
            .is_any_of(previous, "from join using into update table pivot unpivot describe summarize show")
            && !tokens.is_any_of(previous.wrapping_sub(1), "distinct"))
            || (lists_tables[level] && matches!(tokens[previous].lexeme, Lexeme::Punctuation(b',' | b'(')));
        if tokens[token_index].is_reserved
            && tokens.is_any_of(token_index, "from using select where set values returning")
        {
            lists_tables[level] = tokens.is_any_of(token_index, "from")
                || (tokens.is_any_of(token_index, "using") && !tokens.is_punctuation(token_index + 1, b'('))
                || (lists_tables[level] && tokens.is_any_of(token_index, "using"));
        }
        lists_tables[token_index] = tokens.is_punctuation(token_index, b'(') && is_table;
        if let Some(message) = validate_token(&checker, token_index, verb_index, is_table) {
            return reject(token_index, message);
        }
    }
    Vec::new()
}

fn validate_token(
    checker: &Checker,
    token_index: TokenIndex,
    verb_index: TokenIndex,
    is_table: bool,
) -> Option<&'static str> {
    let (tokens, engine) = (checker.tokens, checker.engine);
    let is_text = matches!(tokens[token_index].lexeme, Lexeme::String | Lexeme::EncodedString);
    let is_unsafe = |token_index: TokenIndex| matches!(checker.resolve_function(token_index, None), Some(FunctionResolution::BuiltIn(function)) if function.role == FunctionKind::Unsafe);
    if tokens.is_any_of(token_index, ":=")
        || (tokens.is_any_of(token_index, "into") && !(verb_index + 1..=verb_index + 3).contains(&token_index))
        || tokens.is_any_of(token_index, "outfile dumpfile")
    {
        return Some("the statement stores a result in a variable, file or new table");
    }
    if is_text
        && engine.uses_postgres_lexer
        && matches!(tokens[token_index + 1].lexeme, Lexeme::String | Lexeme::EncodedString)
    {
        return Some("concatenate string literals with ||");
    }
    if !(tokens.is_name(token_index) || is_text) {
        return None;
    }
    if tokens.is_punctuation(token_index.wrapping_sub(1), b'.') {
        return (engine.supports_attribute_calls && is_unsafe(token_index))
            .then_some("PostgreSQL may parse this name as a function call");
    }
    let path = Path {
        first: token_index,
        len: 1 + (0..).take_while(|part| tokens.is_punctuation(token_index + 2 * part + 1, b'.')).count(),
    };
    let (name, first) = (tokens.get_unquoted_text(path.last()), tokens.get_unquoted_text(token_index));
    let is_call = tokens.is_punctuation(path.last() + 1, b'(');
    let is_system = tables::is_catalog(engine, Some(&first), &name)
        || (path.len > 1 && engine.uses_mysql_lexer && first.eq_ignore_ascii_case("mysql"));
    let is_file = tables::is_file_reference(tokens, path) || (engine.supports_duckdb_extensions && is_text);
    if (is_table && (is_file || (engine.supports_quote_fallback && !is_call && is_unsafe(path.last()))))
        || (is_system && !is_call && (is_table || path.len > 1))
    {
        return Some("the statement accesses a file or a system table");
    }
    if !is_call || is_not_a_call(tokens, path, verb_index) {
        return None;
    }
    match checker.resolve_function(path.last(), path.qualifier()) {
        Some(FunctionResolution::Allowlisted) => None,
        Some(FunctionResolution::BuiltIn(function))
            if is_table
                && engine.supports_duckdb_extensions
                && !matches!(function.role, FunctionKind::Table | FunctionKind::SetReturning)
                && tokens[token_index]
                    .parent
                    .is_none_or(|open| !tokens.is_any_of(open.wrapping_sub(1), "extract substring trim")) =>
        {
            Some("this table function is not allowlisted")
        }
        Some(FunctionResolution::BuiltIn(function)) if function.role != FunctionKind::Unsafe => None,
        _ => Some("this function is not allowlisted"),
    }
}

/// Whether the parentheses after `path` contain column names, a type's size, or a clause.
fn is_not_a_call(tokens: &Tokens, path: Path, verb_index: TokenIndex) -> bool {
    let (previous, open) = (path.first.wrapping_sub(1), path.last() + 1);
    let is_syntax = path.len == 1
        && tokens.is_any_of(path.first, NON_CALL_KEYWORDS)
        && (tokens[path.first].is_reserved
            || tokens.ends_operand(previous)
            || tokens.is_any_of(previous, "on as not then")
            || tokens.is_any_of(path.first, "cast try_cast exists array row any all some values"));
    let is_target = tokens.is_any_of(previous, "into")
        || (previous == verb_index && tokens.is_any_of(verb_index, "insert replace"));
    let is_cte = path.first < verb_index && tokens[path.first].parent.is_none();
    let is_type = tokens.is_any_of(previous, "::")
        && tokens[open].close <= open + 4
        && Type::from_name(tokens.get_raw_text(path.first)) != Type::Other;
    // After AS, or right after a subquery, a name is an alias or a type.
    let is_alias = tokens.is_any_of(previous, "as")
        || (tokens.is_punctuation(previous, b')')
            && !tokens.is_any_of(tokens.get_enclosing_brackets(previous).0.wrapping_sub(1), "on"));
    is_syntax || is_target || is_cte || is_type || is_alias
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::check::sql::testing::*;

    fn is_allowed(dialect: crate::dialect::Dialect, text: &str) -> bool {
        validate_write(&Context { dialect, visible: None, allow: &[] }, text).is_empty()
    }

    #[test]
    fn allows_row_modifications() {
        for text in [
            "INSERT INTO main.orders (status, total) VALUES (lower('a.csv'), CAST(1 AS decimal(4, 2))), ('b', 2);",
            "INSERT INTO t (a) SELECT a FROM (VALUES (1)) v (a) ON CONFLICT (a) DO UPDATE SET a = excluded.a",
            "WITH old (id) AS (SELECT 1) DELETE FROM orders WHERE order_id IN (SELECT id FROM old) RETURNING *",
            "UPDATE orders SET status = replace(status, 'a', 'b'), total = (SELECT max(total) FROM orders)",
            "MERGE INTO t USING (SELECT 1 AS a) s ON t.a = s.a WHEN NOT MATCHED THEN INSERT (a) VALUES (s.a)",
        ] {
            assert!(ALL_DIALECTS.iter().all(|&dialect| is_allowed(dialect, text)), "{text}");
        }
    }

    #[test]
    fn rejects_other_statements_and_external_access() {
        for (dialect, text) in [
            (Sqlite, "SELECT 1"),
            (Sqlite, "DROP TABLE orders"),
            (Sqlite, "DELETE FROM orders; ATTACH 'x' AS x"),
            (Sqlite, "INSERT INTO t VALUES (\"writefile\"('a', 'b'))"),
            (Sqlite, "INSERT INTO t SELECT name FROM t, fsdir"),
            (Sqlite, "UPDATE sqlite_master SET sql = ''"),
            (Postgres, "UPDATE pg_settings SET setting = 'x'"),
            (Postgres, "INSERT INTO t VALUES (('a').pg_read_file)"),
            (Postgres, "DELETE FROM t WHERE app.check(1)"),
            (Postgres, "DELETE FROM t WHERE conflict(1)"),
            (Postgres, "INSERT INTO t SELECT DISTINCT ON (1) pg_read_file('x')"),
            (Postgres, "WITH a AS (SELECT 1) SELECT * INTO t FROM a"),
            (Mysql, "UPDATE mysql.user SET x = 1"),
            (Mysql, "INSERT INTO t SELECT 1 INTO OUTFILE 'x'"),
            (Mysql, "DELETE FROM t /*! WHERE sleep(1) */"),
            (Duckdb, "INSERT INTO t FROM u JOIN v ON true, 'x.csv'"),
            (Duckdb, "DELETE FROM t USING (x.csv CROSS JOIN u)"),
            (Duckdb, "INSERT INTO t FROM $$x.csv$$"),
            (Duckdb, "INSERT INTO t FROM histogram('x.csv', a)"),
        ] {
            assert!(!is_allowed(dialect, text), "{text}");
        }
    }
}
