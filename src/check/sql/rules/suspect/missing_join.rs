//! A table with no join condition, which produces a Cartesian product.

use super::new_retry_warning;
use crate::check::sql::checker::{Checker, Resolution};
use crate::diagnostic::{Diagnostic, DiagnosticCode};
use crate::syntax::sql::tree::{Expr, Kind, Select};

pub(crate) fn check_missing_join(checker: &mut Checker, select: &Select) {
    let frame = &checker.frame;
    // Each source's group, identified by the index of a representative source.
    let mut groups: Vec<usize> = (0..frame.sources.len()).collect();
    let mut merge_groups = |sources: &[usize]| {
        let mut positions = sources.iter().filter_map(|source| frame.sources.iter().position(|local| local == source));
        let Some(first) = positions.next() else { return };
        for other in positions {
            let (kept, merged) = (groups[first], groups[other]);
            groups.iter_mut().filter(|group| **group == merged && kept != merged).for_each(|group| *group = kept);
        }
    };
    frame.merged_column_pairs.iter().for_each(|(one, other)| merge_groups(&[one.source, other.source]));
    frame
        .cross_joined
        .iter()
        .filter(|&&right| right > 0 && right < frame.sources.len())
        .for_each(|&right| merge_groups(&frame.sources[right - 1..=right]));
    for term in frame.conditions.iter().map(|(on, ..)| *on).chain(&select.filter).flat_map(Expr::conjuncts) {
        let mut sources = Vec::new();
        if !collect_referenced_sources(checker, term, &mut sources) {
            return;
        }
        merge_groups(&sources);
    }
    // Only tables count, as a subquery or a function may be one row, or lateral.
    let mut tables = frame
        .sources
        .iter()
        .zip(&groups)
        .filter_map(|(&source, &group)| Some((source, checker.sources[source].table?.0, group)));
    let Some((first, first_table, group)) = tables.next() else { return };
    let Some((source, table, _)) = tables.find(|&(_, table, other)| other != group && table != first_table) else {
        return;
    };
    let (Some(visible), token_index) = (checker.visible, checker.sources[source].start_token) else { return };
    let message = format!(
        "no condition joins `{}` to `{}`, so the result is a Cartesian product",
        visible.schema.tables[table].name, visible.schema.tables[first_table].name
    );
    let help = checker.find_join_path(visible, &[first], table).map(|route| format!("join them with {route}"));
    checker.report_diagnostic(Diagnostic {
        help,
        ..new_retry_warning(
            DiagnosticCode::SuspectMissingJoin,
            checker.tokens.get_span(token_index, token_index),
            message,
        )
    });
}

/// Collects the sources that `expr` references. Returns false if a column is unresolved.
fn collect_referenced_sources(checker: &Checker, expr: &Expr, sources: &mut Vec<usize>) -> bool {
    match expr.kind {
        Kind::Query(_) => {
            let inside = &checker.resolutions[expr.first..=expr.last];
            sources.extend(inside.iter().filter_map(|meaning| meaning.slot()).map(|slot| slot.source));
        }
        Kind::Column(_) if checker.get_resolution(expr) != Resolution::Text => match checker.get_slot(expr) {
            Some(slot) => sources.push(slot.source),
            None => return false,
        },
        _ => {}
    }
    expr.args.iter().all(|argument| collect_referenced_sources(checker, argument, sources))
}

#[cfg(test)]
mod tests {
    use crate::check::sql::testing::*;

    #[test]
    fn a_table_without_a_condition_gets_a_join_suggestion() {
        let warning = assert_diagnostic(
            ALL_DIALECTS,
            "SELECT 1 FROM customers c, orders WHERE total > 1",
            "suspect-missing-join",
        );
        assert_eq!(warning.help.unwrap(), "join them with `orders.customer_id = c.id`");
    }

    #[test]
    fn any_condition_or_an_explicit_cross_join_is_enough() {
        assert_no_diagnostics(ALL_DIALECTS, "SELECT 1 FROM customers CROSS JOIN orders");
        assert_no_diagnostics(ALL_DIALECTS, "SELECT 1 FROM products p, orders o WHERE p.price < o.total");
        assert_no_diagnostics(ALL_DIALECTS, "SELECT 1 FROM orders, (SELECT max(price) AS top_price FROM products) p");
        assert_no_diagnostics(
            ALL_DIALECTS,
            "SELECT 1 FROM products p, orders o WHERE EXISTS (SELECT 1 FROM items WHERE product_id = p.id AND order_id = o.order_id)",
        );
    }
}
