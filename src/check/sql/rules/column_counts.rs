//! Queries that return the wrong number of columns for their context, or lack required aliases.

use crate::check::sql::checker::Checker;
use crate::check::sql::shape::Shape;
use crate::diagnostic::{Diagnostic, DiagnosticCode, Span};
use crate::dialect::sql::Type;
use crate::sort;
use crate::syntax::sql::TokenIndex;
use crate::syntax::sql::tree::{Alias, Expr, Factor, Kind};
use crate::text::LetterCase;

fn report_column_count(checker: &mut Checker, span: Span, subject: &str, actual: usize, expected: usize) {
    let message =
        format!("{subject} returns {actual} column{}; expected {expected}", if actual == 1 { "" } else { "s" });
    checker.report_diagnostic(Diagnostic::error(DiagnosticCode::ColumnCount, span, message));
}

/// Merges the next operand of a set operation into `shape`.
pub(crate) fn merge_set_operand<'a>(
    checker: &mut Checker<'a>,
    shape: &mut Shape<'a>,
    next: Shape<'a>,
    by_name: bool,
    token_index: TokenIndex,
) {
    if !(shape.is_open || next.is_open || by_name) && shape.outputs.len() != next.outputs.len() {
        report_column_count(
            checker,
            checker.tokens.get_span(token_index, token_index),
            "this side of the set operation",
            next.outputs.len(),
            shape.outputs.len(),
        );
    }
    let is_aligned = !(shape.is_open || next.is_open || by_name);
    let compares = checker.tokens.is_any_of(token_index.wrapping_sub(1), "except intersect");
    shape.is_open |= by_name;
    for (index, output) in shape.outputs.iter_mut().enumerate() {
        let other = next.outputs.get(index).filter(|_| is_aligned);
        if other.is_some() && compares {
            super::suspect::join_columns::check_column_pair(
                checker,
                checker.tokens.get_span(token_index, token_index),
                [output.origin, other.and_then(|other| other.origin)],
            );
        }
        output.origin = output.origin.filter(|_| other.is_some_and(|other| other.origin == output.origin));
        output.data_type = match other.map(|other| (other.expr, other.data_type)) {
            Some((Some(expr), kind)) => super::types::unify_branch_type(checker, expr, output.data_type, kind),
            Some((None, kind)) => output.data_type.unify_with(kind),
            None => Type::Unknown,
        };
    }
}

pub(crate) fn check_subquery(checker: &mut Checker, shape: &Shape, expected: usize, expr: &Expr) {
    if !shape.is_open && shape.outputs.len() != expected {
        report_column_count(checker, checker.get_span(expr), "this subquery", shape.outputs.len(), expected);
    }
}

pub(crate) fn check_result_column(checker: &mut Checker, expr: &Expr) {
    if matches!(expr.kind, Kind::Row) && !checker.engine.supports_whole_row_references {
        report_column_count(checker, checker.get_span(expr), "this row value", expr.args.len(), 1);
    }
}

pub(crate) fn check_named_query(checker: &mut Checker, shape: &Shape, alias: &Alias) {
    let (actual, alias_count) = (shape.outputs.len(), alias.columns.len());
    let may_name_fewer =
        checker.engine.uses_postgres_lexer && (alias_count < actual || checker.engine.supports_duckdb_extensions);
    let span = checker.tokens.get_span(alias.name, alias.name);
    if alias_count > 0 && !shape.is_open && alias_count != actual && !may_name_fewer {
        report_column_count(
            checker,
            span,
            &format!("`{}`", checker.tokens.get_unquoted_text(alias.name)),
            actual,
            alias_count,
        );
    } else if alias_count == 0 && checker.engine.requires_derived_table_alias {
        let mut names: Vec<String> = shape.outputs.iter().map(|output| output.name.to_lower_case()).collect();
        sort::sort_ascending(&mut names);
        if let Some(pair) = names.windows(2).find(|pair| pair[0] == pair[1]) {
            let message = format!("this subquery has more than one column `{}`", pair[0]);
            checker.report_diagnostic(
                Diagnostic::error(DiagnosticCode::AmbiguousColumn, span, message).help("give each its own alias"),
            );
        }
    }
}

pub(crate) fn check_derived_table(checker: &mut Checker, shape: &Shape, factor: &Factor) {
    match &factor.alias {
        Some(alias) => check_named_query(checker, shape, alias),
        None if checker.engine.requires_derived_table_alias => {
            let span = checker.tokens.get_span(factor.first_token, checker.tokens[factor.first_token].close);
            let diagnostic = Diagnostic::error(
                DiagnosticCode::WrongDialect,
                span.clone(),
                "MySQL needs an alias for a subquery in FROM",
            );
            checker.report_diagnostic(
                diagnostic.edit(span.end..span.end, format!(" AS derived_{}", checker.sources.len())),
            );
        }
        None => {}
    }
}

#[cfg(test)]
mod tests {
    use crate::check::sql::testing::*;

    #[test]
    fn validates_column_counts_of_set_operands_and_subqueries() {
        assert_diagnostic(ALL_DIALECTS, "SELECT id FROM customers UNION SELECT id, name FROM products", "column-count");
        assert_diagnostic(&[Sqlite, Mysql], "SELECT (id, name) FROM customers", "column-count");
        assert_diagnostic(ALL_DIALECTS, "SELECT 1 FROM customers WHERE id IN (SELECT * FROM products)", "column-count");
        assert_diagnostic(&[Sqlite, Postgres, Mysql], "WITH t(a, b) AS (SELECT 1) SELECT a FROM t", "column-count");
        assert_no_diagnostics(
            ALL_DIALECTS,
            "SELECT 1 FROM customers WHERE (id, name) IN (SELECT id, name FROM products) AND EXISTS (SELECT * FROM orders)",
        );
    }

    #[test]
    fn mysql_needs_names_for_a_derived_table() {
        assert_fixed(
            &[Mysql],
            "SELECT count(*) FROM (SELECT id FROM customers)",
            "SELECT count(*) FROM (SELECT id FROM customers) AS derived_1",
        );
        assert_diagnostic(&[Mysql], "SELECT 1 FROM (SELECT * FROM customers, products) t", "ambiguous-column");
    }
}
