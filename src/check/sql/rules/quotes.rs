//! String literals that are quoted as identifiers, and identifiers that are quoted as string literals.

use crate::check::sql::checker::{Checker, Resolution};
use crate::diagnostic::{Diagnostic, DiagnosticCode};
use crate::dialect::sql::format_string_literal;
use crate::syntax::sql::TokenIndex;
use crate::text::words;

/// Whether `text` is a format, a date or `now`, which are unlikely column names.
pub(crate) fn looks_like_value(text: &str) -> bool {
    text.starts_with(|first: char| first == '%' || first.is_ascii_digit()) || text.eq_ignore_ascii_case("now")
}

/// Treats an unknown "name" as a string literal where a value is expected, and returns whether it did.
pub(crate) fn resolve_identifier_as_string(checker: &mut Checker, token_index: TokenIndex, may_be_text: bool) -> bool {
    let (tokens, engine) = (checker.tokens, checker.engine);
    if !may_be_text || !tokens.get_raw_text(token_index).starts_with('"') {
        return false;
    }
    let (span, value) = (tokens.get_span(token_index, token_index), tokens.get_unquoted_text(token_index));
    // SQLite evaluates it as a string literal. Other engines reject it, and it may be a misspelled column.
    let diagnostic = if engine.supports_quote_fallback {
        Diagnostic::warning(
            DiagnosticCode::QuotedText,
            span.clone(),
            format!(
                "{} is not a column, so it is a string literal, which some SQLite builds reject",
                tokens.get_raw_text(token_index)
            ),
        )
    } else {
        let columns_in_scope = || {
            checker
                .iter_frames()
                .flat_map(|frame| &frame.sources)
                .flat_map(|&source| checker.sources[source].column_names())
        };
        let is_schema_column = || {
            checker
                .visible
                .is_none_or(|visible| visible.schema.tables.iter().any(|table| table.find_column(&value).is_some()))
        };
        let is_compared = tokens.is_any_of(token_index - 1, "= <> != like ilike")
            || tokens.is_any_of(tokens.get_enclosing_brackets(token_index).0.wrapping_sub(1), "in");
        if !is_compared
            || !checker.has_diagnostic_capacity()
            || words::find_nearest(&value, &mut columns_in_scope()).is_some()
            || is_schema_column()
        {
            return false;
        }
        Diagnostic::error(DiagnosticCode::UnknownColumn, span.clone(), format!("there is no column `{value}`"))
    };
    checker.resolutions[token_index] = Resolution::Text;
    checker.report_diagnostic(
        diagnostic.help("put text in single quotes").edit(span, format_string_literal(engine.dialect, &value)),
    );
    true
}

/// In MySQL `"name"` is a string literal, so `SELECT "name"` returns a constant. A column is expected at `token_index`.
pub(crate) fn check_string_used_as_column(checker: &mut Checker, token_index: TokenIndex) {
    let tokens = checker.tokens;
    let name = tokens.get_unquoted_text(token_index);
    if !tokens.get_raw_text(token_index).starts_with('"')
        || checker.find_slots_by_name(&checker.frame.sources, &name).next().is_none()
    {
        return;
    }
    let (span, message) = (
        tokens.get_span(token_index, token_index),
        format!("in MySQL {} is a string literal, not the column", tokens.get_raw_text(token_index)),
    );
    let diagnostic = match tokens.is_any_of(token_index + 1, "as")
        && tokens[token_index].parent == checker.frame.select.and_then(|select| tokens[select.select_token].parent)
    {
        // It may be meant as a label.
        true => {
            Diagnostic { triggers_retry: true, ..Diagnostic::warning(DiagnosticCode::SuspectQuotes, span, message) }
        }
        false => Diagnostic::error(DiagnosticCode::WrongDialect, span.clone(), message)
            .edit(span, checker.engine.format_quoted_identifier(&name)),
    };
    checker.report_diagnostic(diagnostic.help("quote names with backticks"));
}

/// `ORDER BY 'alias'` orders by a constant. Returns whether the string literal is a result column's name.
pub(crate) fn check_string_used_as_alias(checker: &mut Checker, token_index: TokenIndex) -> bool {
    let (span, name) =
        (checker.tokens.get_span(token_index, token_index), checker.tokens.get_unquoted_text(token_index));
    let is_alias = checker.frame.shape.outputs.iter().any(|output| output.aliased && output.name == name);
    if is_alias {
        let message =
            format!("{} is a string literal here, not the result column", checker.tokens.get_raw_text(token_index));
        let quoted = checker.engine.format_quoted_identifier(&name);
        checker.report_diagnostic(
            Diagnostic::error(DiagnosticCode::UnquotedName, span.clone(), message)
                .help(format!("write {quoted}"))
                .edit(span, quoted),
        );
    }
    is_alias
}

#[cfg(test)]
mod tests {
    use crate::check::sql::testing::*;

    #[test]
    fn a_compared_unknown_identifier_becomes_a_string_literal() {
        let query = "SELECT name FROM customers WHERE country IN (\"France\", \"Côte d'Ivoire\")";
        assert!(check_query(Sqlite, query).ok);
        assert_fixed(
            &[Sqlite, Postgres, Duckdb],
            query,
            "SELECT name FROM customers WHERE country IN ('France', 'Côte d''Ivoire')",
        );
        assert_no_diagnostics(&[Sqlite, Postgres, Duckdb], "SELECT 1 FROM customers WHERE country = \"name\"");
        assert_diagnostic(&[Postgres], "SELECT 1 FROM customers WHERE name = \"contry\"", "unknown-column");
    }

    #[test]
    fn reports_misquoted_identifiers_in_other_positions() {
        assert_diagnostic(&[Sqlite], "SELECT \"colour\" FROM customers", "unknown-column");
        assert_diagnostic(&[Sqlite], "SELECT name FROM customers WHERE \"colour\" = 'red'", "unknown-column");
        assert_fixed(&[Mysql], "SELECT \"name\" FROM customers", "SELECT `name` FROM customers");
        assert_fixed(
            &[Mysql],
            "SELECT max(\"id\") FROM customers WHERE \"name\" = \"country\"",
            "SELECT max(`id`) FROM customers WHERE `name` = \"country\"",
        );
        assert_diagnostic(&[Mysql], "SELECT \"name\" AS label FROM customers", "suspect-quotes");
        assert_fixed(
            &[Sqlite],
            "SELECT id AS 'an id' FROM customers ORDER BY 'an id'",
            "SELECT id AS 'an id' FROM customers ORDER BY \"an id\"",
        );
    }
}
