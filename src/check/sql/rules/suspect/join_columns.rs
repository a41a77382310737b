//! Join conditions on columns that the schema's keys do not relate.

use super::super::equalities::Equalities;
use super::{new_retry_warning, new_warning};
use crate::check::sql::checker::{Checker, Slot};
use crate::check::sql::shape::Shape;
use crate::diagnostic::{Diagnostic, DiagnosticCode, Span};
use crate::schema::VisibleSchema;
use crate::syntax::sql::tree::Expr;

/// A table index and a column index in the schema.
type ColumnOrigin = (usize, usize);

/// The column, and those that its foreign keys reference, transitively.
fn trace_foreign_keys(visible: &VisibleSchema, origin: ColumnOrigin) -> Vec<ColumnOrigin> {
    let tables = &visible.schema.tables;
    let (mut origins, mut next) = (vec![origin], 0);
    while let Some(&(table, column)) = origins.get(next).filter(|_| next < 16) {
        for key in &tables[table].foreign_keys {
            let part =
                key.columns.iter().position(|name| name.eq_ignore_ascii_case(&tables[table].columns[column].name));
            origins.extend(part.and_then(|part| {
                let (target, name) = (visible.find_key_target(key)?, key.references.get(part)?);
                Some((target, tables[target].columns.iter().position(|column| column.name.eq_ignore_ascii_case(name))?))
            }));
        }
        next += 1;
    }
    origins
}

/// `Some(is_certain)` if the keys indicate that the two columns are unrelated.
fn classify_mismatch(visible: &VisibleSchema, origins: [ColumnOrigin; 2]) -> Option<bool> {
    let tables = &visible.schema.tables;
    let [one, other] = origins.map(|origin| trace_foreign_keys(visible, origin));
    if one.iter().any(|origin| other.contains(origin)) || origins.iter().any(|&(table, _)| tables[table].view) {
        return None;
    }
    let name = |(table, column): ColumnOrigin| &tables[table].columns[column].name;
    let is_key = |origin: ColumnOrigin| matches!(&tables[origin.0].primary_key[..], [only] if only.eq_ignore_ascii_case(name(origin)));
    let is_linked =
        |from: usize, to: usize| tables[from].foreign_keys.iter().any(|key| visible.find_key_target(key) == Some(to));
    let has_foreign_key = is_linked(origins[0].0, origins[1].0) || is_linked(origins[1].0, origins[0].0);
    let (is_foreign_key, keys) = ([one.len() > 1, other.len() > 1], origins.map(is_key));
    // Schemas often leave a key undeclared, and columns of one name are then the likely pair.
    let has_same_name = name(origins[0]).eq_ignore_ascii_case(name(origins[1]));
    match is_foreign_key.iter().filter(|&&is_foreign_key| is_foreign_key).count() {
        _ if has_same_name && !(keys[0] && keys[1] && has_foreign_key) => None,
        2 => Some(true),
        1 => Some(keys[usize::from(is_foreign_key[0])] || has_foreign_key),
        _ if has_foreign_key && keys.contains(&true) => Some(keys == [true, true]),
        _ => (keys == [true, true] && origins.iter().any(|&(table, _)| !tables[table].foreign_keys.is_empty()))
            .then_some(false),
    }
}

fn new_join_warning(is_certain: bool, span: Span, one: &str, other: &str) -> Diagnostic {
    let message = format!("no key relates `{one}` to `{other}`");
    if is_certain {
        new_retry_warning(DiagnosticCode::SuspectJoin, span, message)
    } else {
        new_warning(DiagnosticCode::SuspectJoin, span, message)
    }
}

pub(crate) fn check_join_columns(checker: &mut Checker, equalities: &Equalities) {
    let Some(visible) = checker.visible else { return };
    let classify_slots = |checker: &Checker, [one, other]: [Slot; 2]| {
        classify_mismatch(visible, [checker.get_origin(one)?, checker.get_origin(other)?])
    };
    for pair in &equalities.pairs {
        let [one, other] = pair.slots;
        let (Some(expr), Some(is_certain)) =
            (pair.expr.filter(|_| one.source != other.source), classify_slots(checker, pair.slots))
        else {
            continue;
        };
        // If a valid join condition also exists, this one is a filter.
        let joins_same_sources =
            |slots: [Slot; 2]| slots.iter().all(|slot| [one.source, other.source].contains(&slot.source));
        if equalities
            .pairs
            .iter()
            .any(|sibling| joins_same_sources(sibling.slots) && classify_slots(checker, sibling.slots).is_none())
        {
            continue;
        }
        let route = checker.get_origin(other).and_then(|(table, _)| {
            let get_source_name =
                |slot: Slot| checker.sources[slot.source].name.map(|name| checker.tokens.get_raw_text(name));
            let direct = checker.format_join_condition(
                visible,
                (checker.sources[one.source].table?.0, get_source_name(one)?),
                (table, get_source_name(other)?),
            );
            direct.or_else(|| checker.find_join_path(visible, &[one.source], table))
        });
        let warning = new_join_warning(
            is_certain,
            checker.get_span(expr),
            &checker.format_slot(one),
            &checker.format_slot(other),
        );
        checker.report_diagnostic(Diagnostic {
            help: route.map(|route| format!("the keys join them with {route}")),
            ..warning
        });
    }
}

/// `column IN (subquery)`, or a comparison with one.
pub(crate) fn check_subquery_column(checker: &mut Checker, column: &Expr, shape: &Shape) {
    if let ([only], Some(origin)) =
        (&shape.outputs[..], checker.get_slot(column).and_then(|slot| checker.get_origin(slot)))
    {
        check_column_pair(checker, checker.get_span(column), [Some(origin), only.origin]);
    }
}

/// Two columns that a subquery or a set operation matches.
pub(crate) fn check_column_pair(checker: &mut Checker, span: Span, origins: [Option<ColumnOrigin>; 2]) {
    let (Some(visible), [Some(one), Some(other)]) = (checker.visible, origins) else { return };
    if let Some(is_certain) = classify_mismatch(visible, [one, other]) {
        let name = |(table, column): ColumnOrigin| {
            format!("{}.{}", visible.schema.tables[table].name, visible.schema.tables[table].columns[column].name)
        };
        checker.report_diagnostic(new_join_warning(is_certain, span, &name(one), &name(other)));
    }
}

#[cfg(test)]
mod tests {
    use crate::check::sql::testing::*;

    #[test]
    fn a_join_on_unrelated_columns_suggests_the_foreign_key() {
        let warning = assert_diagnostic(
            ALL_DIALECTS,
            "SELECT 1 FROM orders o JOIN customers c ON o.order_id = c.id",
            "suspect-join",
        );
        assert_eq!(
            (warning.help.unwrap().as_str(), warning.triggers_retry),
            ("the keys join them with `o.customer_id = c.id`", true)
        );
        assert_diagnostic(
            ALL_DIALECTS,
            "SELECT 1 FROM products WHERE id IN (SELECT order_id FROM items)",
            "suspect-join",
        );
        assert_diagnostic(
            ALL_DIALECTS,
            "SELECT id FROM products EXCEPT SELECT customer_id FROM orders",
            "suspect-join",
        );
    }

    #[test]
    fn keys_shared_keys_and_plain_columns_pass() {
        assert_no_diagnostics(ALL_DIALECTS, "SELECT 1 FROM orders a JOIN orders b ON a.customer_id = b.customer_id");
        assert_no_diagnostics(ALL_DIALECTS, "SELECT 1 FROM customers c JOIN products p ON c.name = p.name");
        assert_no_diagnostics(
            ALL_DIALECTS,
            "SELECT 1 FROM orders o JOIN items i ON i.order_id = o.order_id AND i.product_id = o.customer_id",
        );
        assert_no_diagnostics(ALL_DIALECTS, "SELECT id FROM products UNION SELECT customer_id FROM orders");
    }
}
