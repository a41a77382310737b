//! One table grouped by its own key, so that each aggregate sees a single row.

use super::super::grouping::{GroupingKeys, covers_key};
use super::new_retry_warning;
use crate::check::sql::checker::Checker;
use crate::diagnostic::DiagnosticCode;
use crate::syntax::sql::tree::{Kind, Select};

pub(crate) fn check_single_row_groups<'a>(checker: &mut Checker<'a>, select: &'a Select) {
    let (&[source], [first, ..], Some(&aggregate)) =
        (&checker.frame.sources[..], &select.group[..], checker.frame.aggregates.first())
    else {
        return;
    };
    let has_totals = select
        .group
        .iter()
        .any(|term| matches!(term.kind, Kind::GroupingSets) || checker.tokens.is_any_of(term.last + 1, "with"));
    if !has_totals && covers_key(checker, &GroupingKeys::from_select(checker, select).slots, source, false) {
        let message = format!(
            "this groups one table by its primary key, so `{}` sees a single row in each group",
            checker.get_text(aggregate)
        );
        checker.report_diagnostic(
            new_retry_warning(DiagnosticCode::SuspectGroupByKey, checker.get_span(first), message)
                .help("group by another column, or join the table whose rows are to be counted"),
        );
    }
}

#[cfg(test)]
mod tests {
    use crate::check::sql::testing::*;

    #[test]
    fn only_the_full_key_of_a_single_table_is_suspect() {
        assert_diagnostic(ALL_DIALECTS, "SELECT id, count(*) FROM customers GROUP BY id", "suspect-group-by-key");
        assert_no_diagnostics(ALL_DIALECTS, "SELECT order_id, count(*) FROM items GROUP BY order_id");
    }
}
