//! A column that is neither grouped nor aggregated, where the engine returns an arbitrary value.

use super::super::equalities::Equalities;
use super::super::grouping::{
    FunctionalClosure, GroupingKeys, collect_ungrouped_columns, find_ungrouped_outputs, get_grouping_rule,
};
use super::{new_retry_warning, new_warning};
use crate::check::sql::checker::Checker;
use crate::diagnostic::DiagnosticCode;
use crate::dialect::sql::GroupingRule;
use crate::syntax::sql::tree::Select;

pub(crate) fn check_ungrouped_columns<'a>(checker: &mut Checker<'a>, select: &'a Select, equalities: &Equalities) {
    let aggregates = &checker.frame.aggregates;
    if (select.group.is_empty() && aggregates.is_empty())
        || get_grouping_rule(checker) != GroupingRule::Any
        || select.group.len() > 128
    {
        return;
    }
    // SQLite takes the other columns from the row that holds a single min or max.
    let is_min_or_max =
        |index: usize| aggregates[index].as_call().is_some_and(|call| checker.tokens.is_any_of(call.name, "min max"));
    if checker.engine.supports_quote_fallback
        && !aggregates.is_empty()
        && (0..aggregates.len())
            .all(|index| is_min_or_max(index) && checker.get_text(aggregates[index]) == checker.get_text(aggregates[0]))
    {
        return;
    }
    let groups = GroupingKeys::from_select(checker, select);
    let mut ungrouped = find_ungrouped_outputs(checker, &groups, select);
    select.having.iter().for_each(|having| collect_ungrouped_columns(checker, &groups, having, &mut ungrouped));
    if ungrouped.is_empty() {
        return;
    }
    let determined = FunctionalClosure::from_keys(checker, groups.slots.clone(), Vec::new(), equalities);
    // A table may have a key that it does not declare, such as a name.
    let has_constrained_column = |source: usize| {
        groups.slots.iter().chain(equalities.constants.iter().map(|(slot, _)| slot)).any(|slot| slot.source == source)
    };
    let Some(&(slot, expr)) = ungrouped.iter().find(|(slot, _)| !determined.contains_slot(*slot)) else { return };
    let message = format!(
        "`{}` is neither grouped nor aggregated, so its value comes from an arbitrary row in the group",
        checker.format_slot(slot)
    );
    let warning = if has_constrained_column(slot.source) { new_warning } else { new_retry_warning }(
        DiagnosticCode::SuspectUngrouped,
        checker.get_span(expr),
        message,
    );
    checker.report_diagnostic(warning.help("add it to GROUP BY, or put it in an aggregate"));
}

#[cfg(test)]
mod tests {
    use crate::check::sql::testing::*;

    #[test]
    fn a_column_with_several_values_in_a_group_is_suspect() {
        assert_diagnostic(&[Sqlite], "SELECT name, count(*) FROM customers", "suspect-ungrouped");
        assert_diagnostic(&[Sqlite], "SELECT total FROM orders GROUP BY customer_id", "suspect-ungrouped");
        assert_no_diagnostics(&[Sqlite], "SELECT name, max(price) FROM products");
        assert_no_diagnostics(
            &[Sqlite],
            "SELECT c.name, count(*) FROM customers c JOIN orders o ON o.customer_id = c.id GROUP BY o.customer_id",
        );
    }
}
