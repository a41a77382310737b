//! Aggregates and window functions in clauses that do not allow them.

use crate::check::sql::checker::{Checker, Clause, Resolution};
use crate::diagnostic::{Diagnostic, DiagnosticCode, Span};
use crate::dialect::sql::FunctionKind;
use crate::syntax::sql::TokenIndex;
use crate::syntax::sql::tree::{Call, Expr};

/// The frame's state before a call's arguments were visited.
pub(crate) struct SavedCallState {
    is_aggregate: bool,
    inside_aggregate: bool,
    inside_window: bool,
    reference_counts: [usize; 2],
}

/// The number of column references to this SELECT, and to the enclosing ones.
fn count_references(checker: &Checker) -> [usize; 2] {
    [checker.frame.reference_count, checker.outer_frames.iter().map(|frame| frame.reference_count).sum()]
}

pub(crate) fn enter_call(
    checker: &mut Checker,
    expr: &Expr,
    call: &Call,
    role: Option<FunctionKind>,
) -> SavedCallState {
    let aggregates = match role {
        Some(FunctionKind::Aggregate | FunctionKind::OrderedSet) => true,
        Some(FunctionKind::AggregateIfUnary) => call.argument_count == 1,
        _ => call.within_group,
    };
    if role.is_some() {
        check_window(checker, expr, call, role, aggregates);
    }
    let is_aggregate = aggregates && !call.over;
    let frame = &checker.frame;
    let references = if is_aggregate { count_references(checker) } else { [0; 2] };
    let saved = SavedCallState {
        is_aggregate,
        inside_aggregate: frame.inside_aggregate,
        inside_window: frame.inside_window,
        reference_counts: references,
    };
    // An allowlisted function may be an aggregate, so its arguments are not reported as ungrouped.
    // MySQL's ANY_VALUE is not an aggregate, but also exempts its argument.
    if is_aggregate || (!call.over && (role.is_none() || checker.tokens.is_any_of(call.name, "any_value"))) {
        checker.resolutions[call.name] = Resolution::Aggregate;
    }
    checker.frame.inside_aggregate |= is_aggregate;
    checker.frame.inside_window |= call.over;
    saved
}

pub(crate) fn leave_call<'a>(checker: &mut Checker<'a>, expr: &'a Expr, call: &Call, saved: SavedCallState) {
    (checker.frame.inside_aggregate, checker.frame.inside_window) = (saved.inside_aggregate, saved.inside_window);
    if !saved.is_aggregate {
        return;
    }
    // An aggregate of only outer columns belongs to the outer query.
    let [local, outer] = count_references(checker);
    if local == saved.reference_counts[0] && outer > saved.reference_counts[1] {
        if checker.outer_frames.last().is_some_and(|frame| matches!(frame.clause, Clause::Where | Clause::On))
            && checker.outer_frames.len() == 2
        {
            let message = format!(
                "`{}` references only outer columns, so it is evaluated in the outer query's filter",
                checker.tokens.get_raw_text(call.name)
            );
            checker.report_diagnostic(
                Diagnostic::error(DiagnosticCode::MisplacedAggregate, checker.get_span(expr), message)
                    .help("aggregate a column of the subquery's own table"),
            );
        }
        return;
    }
    checker.frame.aggregates.push(expr);
    check_aggregate_clause(checker, checker.get_span(expr), checker.tokens.get_raw_text(call.name));
}

pub(crate) fn check_aggregate_alias(checker: &mut Checker, token_index: TokenIndex) {
    // MySQL reads an alias in ORDER BY or HAVING as its computed value.
    if !(checker.engine.uses_mysql_lexer && checker.frame.clause == Clause::Order) {
        check_aggregate_clause(
            checker,
            checker.tokens.get_span(token_index, token_index),
            checker.tokens.get_raw_text(token_index),
        );
    }
}

fn check_aggregate_clause(checker: &mut Checker, span: Span, name: &str) {
    let (location, help) = match checker.frame.clause {
        _ if checker.frame.inside_aggregate => {
            ("another aggregate", "compute the inner one in a subquery, and aggregate its result")
        }
        Clause::Where => ("WHERE", "filter groups in HAVING, or compare with a subquery"),
        Clause::On | Clause::From => ("FROM", "compute it in a subquery"),
        Clause::Group => ("GROUP BY", "group by plain columns only"),
        _ => return,
    };
    let message = format!("`{name}` is an aggregate, and is not allowed in {location}");
    checker.report_diagnostic(Diagnostic::error(DiagnosticCode::MisplacedAggregate, span, message).help(help));
}

fn check_window(checker: &mut Checker, expr: &Expr, call: &Call, role: Option<FunctionKind>, aggregates: bool) {
    let (frame, engine, tokens) = (&checker.frame, checker.engine, checker.tokens);
    let is_declared = |name: TokenIndex| {
        let windows = frame.select.map_or(&[][..], |select| &select.windows);
        windows.iter().any(|(local, _)| {
            tokens[*local].name_hash == tokens[name].name_hash
                && tokens.get_unquoted_text(*local).eq_ignore_ascii_case(&tokens.get_unquoted_text(name))
        })
    };
    let (problem, help) = match role {
        Some(FunctionKind::Window) if !call.over && !call.within_group => ("needs OVER", "add `OVER (ORDER BY …)`"),
        Some(FunctionKind::OrderedSet) if !call.within_group => {
            ("needs WITHIN GROUP", "add `WITHIN GROUP (ORDER BY …)`")
        }
        _ if call.within_group && call.distinct => {
            ("cannot take DISTINCT with WITHIN GROUP", "remove duplicates in a subquery")
        }
        _ if !call.over => return,
        _ if !aggregates && role != Some(FunctionKind::Window) => ("cannot take OVER", "put OVER after the aggregate"),
        _ if call.within_group && !engine.supports_duckdb_extensions => {
            ("cannot take OVER", "compute it in a subquery with GROUP BY")
        }
        _ if call.distinct && !engine.supports_duckdb_extensions => {
            ("cannot take both DISTINCT and OVER", "compute it in a subquery with GROUP BY")
        }
        _ if !call.window.is_none_or(is_declared) => ("names a window that is not declared", "write `OVER (…)`"),
        _ if frame.inside_aggregate
            || frame.inside_window
            || !matches!(frame.clause, Clause::Select | Clause::Order | Clause::Qualify) =>
        {
            (
                "is a window function, and is not allowed in this position",
                "compute it in a subquery, and use its result outside",
            )
        }
        _ => return,
    };
    let message = format!("`{}` {problem}", tokens.get_raw_text(call.name));
    checker.report_diagnostic(
        Diagnostic::error(DiagnosticCode::MisplacedWindow, checker.get_span(expr), message).help(help),
    );
}

#[cfg(test)]
mod tests {
    use crate::check::sql::testing::*;

    #[test]
    fn rejects_aggregates_before_grouping() {
        assert_diagnostic(ALL_DIALECTS, "SELECT 1 FROM orders WHERE count(*) > 1", "misplaced-aggregate");
        assert_diagnostic(ALL_DIALECTS, "SELECT max(count(*)) FROM orders GROUP BY status", "misplaced-aggregate");
        assert_diagnostic(ALL_DIALECTS, "SELECT count(*) FROM orders GROUP BY 1", "misplaced-aggregate");
        assert_diagnostic(&[Sqlite], "SELECT count(*) AS n FROM orders WHERE n > 1", "misplaced-aggregate");
        assert_no_diagnostics(ALL_DIALECTS, "SELECT status, sum(count(*)) OVER () FROM orders GROUP BY status");
        assert_no_diagnostics(
            ALL_DIALECTS,
            "SELECT 1 FROM orders o GROUP BY status HAVING EXISTS (SELECT 1 FROM products WHERE price > max(o.total))",
        );
        assert_no_diagnostics(&[Sqlite], "SELECT 1 FROM orders WHERE max(total, 1) > 1");
    }

    #[test]
    fn rejects_window_functions_without_a_window_or_in_where() {
        assert_diagnostic(ALL_DIALECTS, "SELECT rank() FROM orders", "misplaced-window");
        assert_diagnostic(
            ALL_DIALECTS,
            "SELECT 1 FROM orders WHERE rank() OVER (ORDER BY total) = 1",
            "misplaced-window",
        );
        assert_diagnostic(ALL_DIALECTS, "SELECT rank() OVER w FROM orders", "misplaced-window");
        assert_no_diagnostics(ALL_DIALECTS, "SELECT rank() OVER w FROM orders WINDOW w AS (ORDER BY total)");
    }
}
