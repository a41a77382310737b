//! Filters that no row can satisfy.

use super::super::equalities::Equalities;
use super::new_retry_warning;
use crate::check::sql::checker::{Checker, Resolution, Slot};
use crate::diagnostic::DiagnosticCode;
use crate::dialect::sql::Type;
use crate::syntax::sql::Lexeme;
use crate::syntax::sql::tree::{Expr, Kind, Operand, Select};
use crate::text::LetterCase;

/// Terms are compared pairwise.
const MAX_TERMS: usize = 32;

pub(crate) fn check_contradictions(checker: &mut Checker, select: &Select, equalities: &Equalities) {
    let terms = select.filter.as_ref().map_or(&[][..], Expr::conjuncts);
    let terms = &terms[..terms.len().min(MAX_TERMS)];
    let contradiction = find_conflicting_strings(checker, equalities)
        .or_else(|| find_empty_range(checker, terms))
        .or_else(|| terms.iter().find_map(|term| find_self_exclusion(checker, term)));
    if let Some((expr, message, help)) = contradiction {
        checker.report_diagnostic(
            new_retry_warning(DiagnosticCode::SuspectContradiction, checker.get_span(expr), message).help(help),
        );
    }
}

type Contradiction<'e> = Option<(&'e Expr, String, &'static str)>;

const CONTRADICTION_HELP: &str =
    "for either, use OR or IN; for things that have a row of each kind, use INTERSECT or two EXISTS";

fn find_conflicting_strings<'e>(checker: &Checker, equalities: &Equalities<'e>) -> Contradiction<'e> {
    let text = |expr: &Expr| {
        let is_text =
            checker.tokens[expr.first].lexeme == Lexeme::String || checker.get_resolution(expr) == Resolution::Text;
        (is_text && expr.first == expr.last)
            .then(|| checker.tokens.get_unquoted_text(expr.first).trim().to_lower_case())
    };
    let constants = &equalities.constants;
    constants.iter().enumerate().find_map(|(index, &(slot, value))| {
        let differs = |&&(other_slot, other): &&(Slot, &Expr)| {
            other_slot == slot && text(value).zip(text(other)).is_some_and(|(one, other)| one != other)
        };
        let (_, other) = constants[..index].iter().find(differs)?;
        Some((
            value,
            format!(
                "no row has `{}` equal to both {} and {}",
                checker.format_slot(slot),
                checker.get_text(other),
                checker.get_text(value)
            ),
            CONTRADICTION_HELP,
        ))
    })
}

/// The minimum and maximum that `term` allows for its column.
fn get_numeric_range(checker: &Checker, term: &Expr) -> Option<(Slot, f64, f64)> {
    let slot = checker.get_slot(term.args.first()?)?;
    let number = |index: usize| checker.get_text(term.args.get(index)?).parse::<i64>().ok().map(|number| number as f64);
    let (low, high) = match term.kind {
        Kind::Between(operator)
            if checker.tokens.is_any_of(operator, "between") && term.args[1].first == operator + 1 =>
        {
            (number(1)?, number(2)?)
        }
        Kind::Compare(operator) => match (checker.tokens.get_raw_text(operator), number(1)?) {
            ("=" | "==", value) => (value, value),
            // The bounds are integers, so any fractional offset makes a bound exclusive.
            (">", value) => (value + 0.25, f64::MAX),
            (">=", value) => (value, f64::MAX),
            ("<", value) => (f64::MIN, value - 0.25),
            ("<=", value) => (f64::MIN, value),
            _ => return None,
        },
        _ => return None,
    };
    (low == high || checker.get_slot_type(slot) != Type::Text).then_some((slot, low, high))
}

fn find_empty_range<'e>(checker: &Checker, terms: &'e [Expr]) -> Contradiction<'e> {
    let ranges: Vec<_> = terms.iter().filter_map(|term| Some((term, get_numeric_range(checker, term)?))).collect();
    ranges.iter().enumerate().find_map(|(index, &(term, (slot, low, high)))| {
        let (other, _) =
            ranges[..=index].iter().find(|(_, other)| other.0 == slot && low.max(other.1) > high.min(other.2))?;
        let both =
            if other.first == term.first { String::new() } else { format!("both `{}` and ", checker.get_text(other)) };
        Some((term, format!("no row has {both}`{}`", checker.get_text(term)), CONTRADICTION_HELP))
    })
}

/// `x NOT IN (SELECT x FROM t)` or `x > (SELECT max(x) FROM t)`, where `t` is the same table, unfiltered.
fn find_self_exclusion<'e>(checker: &Checker, term: &'e Expr) -> Contradiction<'e> {
    let [column, Expr { kind: Kind::Query(query), .. }] = &term.args[..] else { return None };
    let [Operand::Select(inner)] = &query.operands[..] else { return None };
    let ([item], [from]) = (&inner.items[..], &inner.from[..]) else { return None };
    let is_unfiltered = from.joins.is_empty()
        && inner.filter.is_none()
        && inner.group.is_empty()
        && query.limit.is_none()
        && !query.has_other_row_limit;
    let tokens = checker.tokens;
    let selected = match (&term.kind, item.expr.as_call()) {
        (Kind::In(operator), _) if tokens.is_any_of(*operator, "not") => &item.expr,
        (Kind::Compare(operator), Some(call))
            if tokens.is_any_of(*operator, ">") && tokens.is_any_of(call.name, "max")
                || tokens.is_any_of(*operator, "<") && tokens.is_any_of(call.name, "min") =>
        {
            item.expr.args.first().filter(|_| item.expr.args.len() == 1)?
        }
        _ => return None,
    };
    let (outer, inner) = (checker.get_slot(column)?, checker.get_slot(selected)?);
    let is_same = checker.sources[inner.source].table.is_some()
        && outer.source != inner.source
        && checker.get_origin(outer) == checker.get_origin(inner);
    (is_unfiltered && is_same).then(|| {
        (
            term,
            format!("no row satisfies this, because the subquery reads every `{}`", checker.get_text(column)),
            "filter the subquery, or have it read another table",
        )
    })
}

#[cfg(test)]
mod tests {
    use crate::check::sql::testing::*;

    #[test]
    fn filters_that_exclude_each_other_are_suspect() {
        for filter in [
            "status = 'open' AND status = 'paid'",
            "total < 5 AND total >= 5",
            "total BETWEEN 9 AND 1",
            "order_id NOT IN (SELECT order_id FROM orders)",
            "total > (SELECT max(total) FROM orders)",
        ] {
            assert_diagnostic(ALL_DIALECTS, &format!("SELECT 1 FROM orders WHERE {filter}"), "suspect-contradiction");
        }
        assert_no_diagnostics(
            ALL_DIALECTS,
            "SELECT 1 FROM orders WHERE total > 5 AND total < 6 AND (status = 'a' OR status = 'b')",
        );
        assert_no_diagnostics(
            ALL_DIALECTS,
            "SELECT 1 FROM orders WHERE total > (SELECT max(total) FROM orders WHERE status = 'a')",
        );
    }
}
