//! Ambiguous column names. An autofix applies where the query's joins make all candidates equal.

use super::equalities::Equalities;
use crate::check::sql::checker::{Checker, Clause, Slot};
use crate::diagnostic::{Diagnostic, DiagnosticCode};
use crate::syntax::sql::tree::Path;

pub(crate) fn report_ambiguous_columns(checker: &mut Checker, equalities: &Equalities) {
    let tokens = checker.tokens;
    for (token_index, clause, slots) in std::mem::take(&mut checker.frame.ambiguous_columns) {
        let span = tokens.get_span(token_index, token_index);
        let diagnostic = Diagnostic::error(
            DiagnosticCode::AmbiguousColumn,
            span.clone(),
            format!("more than one table here has a column `{}`", tokens.get_unquoted_text(token_index)),
        );
        if tokens.is_punctuation(token_index.wrapping_sub(1), b'.') {
            checker.report_diagnostic(diagnostic.help("two tables have this name; give each its own alias"));
            continue;
        }
        let mut equal_slots = vec![slots[0]];
        equalities.extend_with_equal_slots(&mut equal_slots, false);
        // An outer join's ON sees rows that WHERE has not yet made equal.
        let is_fixable = slots.iter().all(|slot| equal_slots.contains(slot))
            && !(clause == Clause::On && checker.frame.has_outer_join);
        let candidates: Vec<String> = slots.iter().take(4).map(|&slot| checker.format_slot(slot)).collect();
        let diagnostic = diagnostic.help(format!("write `{}`", candidates.join("` or `")));
        // Prefer the grouped column, because an engine may require it.
        let groups = checker.frame.select.map_or(&[][..], |select| &select.group);
        let chosen = groups
            .iter()
            .take(16)
            .filter_map(|term| checker.get_slot(term))
            .find(|slot| slots.contains(slot))
            .unwrap_or(slots[0]);
        checker.report_diagnostic(match checker.sources[chosen.source].name.filter(|_| is_fixable) {
            Some(table) => {
                diagnostic.edit(span, format!("{}.{}", tokens.get_raw_text(table), tokens.get_raw_text(token_index)))
            }
            None => diagnostic,
        });
    }
}

/// PostgreSQL lets a subquery repeat a column's name, but not the query around it use that name.
pub(crate) fn check_duplicate_subquery_column(checker: &mut Checker, slot: Slot, path: Path) {
    let source = &checker.sources[slot.source];
    let name = source.column_name(slot.column);
    if checker.engine.folds_identifiers
        && source
            .shape
            .as_ref()
            .and_then(|shape| shape.find_output(name, &|column, other| column > slot.column && other.name == name))
            .is_some()
    {
        let message = format!("the subquery has more than one column `{name}`");
        let diagnostic = Diagnostic::error(
            DiagnosticCode::AmbiguousColumn,
            checker.tokens.get_span(path.first, path.last()),
            message,
        );
        checker.report_diagnostic(diagnostic.help("give each its own alias"));
    }
}

#[cfg(test)]
mod tests {
    use crate::check::sql::testing::*;

    #[test]
    fn a_column_that_an_inner_join_equates_is_qualified() {
        let from = "FROM orders o JOIN items i ON o.order_id = i.order_id";
        assert_fixed(ALL_DIALECTS, &format!("SELECT order_id {from}"), &format!("SELECT o.order_id {from}"));
        assert_fixed(
            ALL_DIALECTS,
            &format!("SELECT order_id {from} GROUP BY i.order_id"),
            &format!("SELECT i.order_id {from} GROUP BY i.order_id"),
        );
        assert_no_diagnostics(ALL_DIALECTS, "SELECT order_id FROM orders JOIN items USING (order_id)");
        assert_no_diagnostics(ALL_DIALECTS, "SELECT order_id FROM orders NATURAL JOIN items");
    }

    #[test]
    fn columns_that_may_differ_are_not_autofixed() {
        let outer = assert_diagnostic(
            ALL_DIALECTS,
            "SELECT order_id FROM orders o LEFT JOIN items i ON o.order_id = i.order_id",
            "ambiguous-column",
        );
        assert_eq!(outer.help.unwrap(), "write `o.order_id` or `i.order_id`");
        assert_diagnostic(
            ALL_DIALECTS,
            "SELECT name FROM customers c JOIN products p ON c.id = p.id",
            "ambiguous-column",
        );
        assert_diagnostic(
            ALL_DIALECTS,
            "SELECT order_id FROM orders o JOIN items i ON o.order_id = i.order_id OR o.total > 1",
            "ambiguous-column",
        );
        assert_diagnostic(&[Postgres], "SELECT id FROM (SELECT * FROM customers, products) both_", "ambiguous-column");
    }
}
