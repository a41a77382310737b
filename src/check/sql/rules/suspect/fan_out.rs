//! A sum or an average over rows that a one-to-many join repeats.

use super::super::equalities::Equalities;
use super::super::grouping::{FunctionalClosure, GroupingKeys, covers_key};
use super::{new_retry_warning, new_warning};
use crate::check::sql::checker::{Checker, Slot};
use crate::diagnostic::DiagnosticCode;
use crate::dialect::sql::Type;
use crate::schema::Column;
use crate::syntax::sql::tree::{Expr, Kind, Select};
use crate::text::WordSet;
use crate::text::words::{normalize_identifier, split_words};

/// Amounts that apply to each use of a thing.
const UNIT_WORDS: &str = "price fee rate cost fare charge tuition mrr monthly unit per credits points calories weight \
    duration length minutes seconds milliseconds";
/// Amounts that a thing has once.
const TOTAL_WORDS: &str = "total balance budget limit population salary stock revenue count capacity";
const AUDIT_WORDS: &str = "created updated modified deleted archived";

pub(crate) fn check_fan_out<'a>(checker: &mut Checker<'a>, select: &'a Select, equalities: &Equalities) {
    for expr in checker.frame.aggregates.iter().take(16).copied().collect::<Vec<_>>() {
        let Some(call) =
            expr.as_call().filter(|call| !call.distinct && checker.tokens.is_any_of(call.name, "sum avg total"))
        else {
            continue;
        };
        let mut slots = Vec::new();
        let sums_columns = collect_summed_columns(checker, expr, &mut slots);
        let Some(&Slot { source, .. }) =
            slots.first().filter(|first| sums_columns && slots.iter().all(|slot| slot.source == first.source))
        else {
            continue;
        };
        let grouped = GroupingKeys::from_select(checker, select).slots;
        let determined = FunctionalClosure::from_keys(checker, grouped.clone(), vec![source], equalities);
        // The other side of a join on a key, where one aggregated row matches several.
        let repeats = equalities.pairs.iter().flat_map(|pair| [pair.slots, [pair.slots[1], pair.slots[0]]]).find(
            |&[one, many]| {
                let has_key = checker.sources[many.source]
                    .table
                    .is_some_and(|(_, table)| !table.primary_key.is_empty() || !table.foreign_keys.is_empty());
                determined.sources.contains(&one.source)
                    && !determined.sources.contains(&many.source)
                    && has_key
                    && covers_key(checker, &[one], one.source, true)
            },
        );
        let is_average = checker.tokens.is_any_of(call.name, "avg");
        // The average of one row's value is that value, however often it is repeated.
        let is_harmless = is_average && covers_key(checker, &grouped, source, true)
            || repeats.is_some_and(|[_, many]| is_per_reference(checker, &slots, many, equalities));
        let (Some([_, many]), Some((_, aggregated_table)), false) =
            (repeats, checker.sources[source].table, is_harmless)
        else {
            continue;
        };
        let Some((_, other)) = checker.sources[many.source].table else { continue };
        let message = format!(
            "the join repeats a row of `{}` for each of its rows in `{}`, and `{}` counts every repeat",
            aggregated_table.name,
            other.name,
            checker.get_text(expr)
        );
        let warning = if is_average { new_warning } else { new_retry_warning }(
            DiagnosticCode::SuspectFanOut,
            checker.get_span(expr),
            message,
        );
        checker.report_diagnostic(
            warning.help(format!("to count each row of `{}` once, filter with EXISTS or aggregate `{}` in a subquery; if the value applies to each row of `{1}`, keep the query", aggregated_table.name, other.name)),
        );
    }
}

/// Whether the `summed` columns are attributes of a look-up table that apply once to each row that references it by
/// the column `many`, as a plan's price does to each subscription.
fn is_per_reference(checker: &Checker, summed: &[Slot], many: Slot, equalities: &Equalities) -> bool {
    let (Some((_, lookup)), Some((_, table))) =
        (checker.sources[summed[0].source].table, checker.sources[many.source].table)
    else {
        return false;
    };
    // A further one-to-many join would repeat the referencing rows too.
    let determined = FunctionalClosure::from_keys(checker, Vec::new(), vec![many.source], equalities);
    let is_grain = checker.frame.sources.iter().all(|source| determined.sources.contains(source));
    let has_word = |name: &str, list| split_words(name).iter().any(|word| WordSet::list_contains(list, word));
    let are_named = |list| summed.iter().map(move |slot| has_word(&lookup.columns[slot.column].name, list));
    let is_dated = |column: &Column| {
        (Type::from_name(&column.data_type).is_temporal() || has_word(&column.name, "date at on"))
            && !has_word(&column.name, AUDIT_WORDS)
    };
    // A row with references of its own records an event, such as an order, if it has a date or detail rows.
    let is_detail = normalize_identifier(&table.name)
        .starts_with(normalize_identifier(&lookup.name).trim_end_matches('s'))
        || table.primary_key.first() == Some(&table.columns[many.column].name);
    let is_event = !lookup.foreign_keys.is_empty() && (is_detail || lookup.columns.iter().any(is_dated));
    let is_measure = |column: &Column| {
        let is_key = table.primary_key.contains(&column.name)
            || table.foreign_keys.iter().any(|key| key.columns.contains(&column.name));
        Type::from_name(&column.data_type).is_number() && !is_key
    };
    // An association with no number of its own can be measured only by what it references.
    let is_bare_association =
        table.foreign_keys.len() > 1 && lookup.foreign_keys.is_empty() && !table.columns.iter().any(is_measure);
    is_grain
        && !is_event
        && !are_named(TOTAL_WORDS).any(|is_total| is_total)
        && (is_bare_association || are_named(UNIT_WORDS).all(|is_unit| is_unit))
}

/// Collects the summed columns into `slots`. Returns false if `expr` is conditional, as in a count of matching rows.
fn collect_summed_columns(checker: &Checker, expr: &Expr, slots: &mut Vec<Slot>) -> bool {
    slots.extend(checker.get_slot(expr));
    matches!(expr.kind, Kind::Column(_) | Kind::Literal(_) | Kind::Operator(_) | Kind::Cast(..) | Kind::Call(_))
        && expr.args.iter().all(|argument| collect_summed_columns(checker, argument, slots))
}

#[cfg(test)]
mod tests {
    use crate::check::sql::testing::*;

    const FROM: &str = "FROM orders o JOIN items i ON i.order_id = o.order_id";

    #[test]
    fn a_sum_of_the_one_side_is_inflated() {
        assert!(
            assert_diagnostic(ALL_DIALECTS, &format!("SELECT sum(o.total) {FROM}"), "suspect-fan-out").triggers_retry
        );
    }

    #[test]
    fn a_sum_of_the_many_side_or_of_unrepeated_rows_is_not() {
        assert_no_diagnostics(
            ALL_DIALECTS,
            &format!("SELECT sum(i.quantity), sum(i.quantity * o.total), max(o.total) {FROM}"),
        );
        assert_no_diagnostics(ALL_DIALECTS, &format!("SELECT sum(o.total) {FROM} WHERE i.product_id = 1"));
        assert_no_diagnostics(ALL_DIALECTS, &format!("SELECT sum(o.total) {FROM} GROUP BY i.product_id"));
    }
}
