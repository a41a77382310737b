//! Comparisons of computed text with a number. SQLite converts neither, and orders every number before any text.

use super::inference::infer_type;
use crate::check::sql::checker::Checker;
use crate::diagnostic::{Diagnostic, DiagnosticCode};
use crate::dialect::sql::{Type, is_float};
use crate::syntax::sql::Lexeme;
use crate::syntax::sql::tree::{Expr, Kind, Operand};

const TEXT_FUNCTIONS: &str = "strftime substr substring replace trim printf date datetime";
/// The `strftime` fields that are digits.
const DIGIT_FIELDS: &str = "YmdHMSjwWuVGUIs";
const MAX_ALIAS_DEPTH: usize = 6;

/// The call or operation behind any aliases, extrema and scalar subqueries, if `expr` has no column's affinity.
fn find_definition<'e>(checker: &Checker<'e>, mut expr: &'e Expr) -> Option<&'e Expr> {
    let mut has_extremum = false;
    for _ in 0..MAX_ALIAS_DEPTH {
        expr = match (&expr.kind, checker.get_slot(expr)) {
            (_, Some(slot)) => checker.sources[slot.source].shape.as_ref()?.outputs.get(slot.column)?.expr?,
            (Kind::Column(_), _) => checker.find_output_reference(expr)?.0?,
            (Kind::Query(query), _) => match query.operands.first()? {
                Operand::Select(select) => &select.items.first()?.expr,
                _ => return None,
            },
            (Kind::Call(call), _) if checker.tokens.is_any_of(call.name, "min max") => {
                has_extremum = true;
                expr.args.first()?
            }
            (Kind::Cast(..), _) if !has_extremum => return None,
            _ => return Some(expr),
        };
    }
    None
}

/// `subject` is compared with each of `others`, in the predicate or CASE `test`.
pub(crate) fn check_comparison<'a>(
    checker: &mut Checker<'a>,
    test: &Expr,
    subject: &'a Expr,
    others: &mut dyn Iterator<Item = &'a Expr>,
) {
    let tokens = checker.tokens;
    let is_computed_number = |expr: &'a Expr| {
        find_definition(checker, expr).is_some_and(|value| match value.kind {
            Kind::Operator(operator) => tokens.is_any_of(operator, "+ - * / %"),
            _ => infer_type(checker, value).is_number(),
        })
    };
    let find_text_call = |expr: &'a Expr| {
        find_definition(checker, expr)
            .filter(|value| value.as_call().is_some_and(|call| tokens.is_any_of(call.name, TEXT_FUNCTIONS)))
    };
    let get_quoted_number = |expr: &Expr| match expr.kind {
        Kind::Literal(token) if tokens[token].lexeme == Lexeme::String => Some(tokens.get_unquoted_text(token))
            .filter(|text| is_float(text) && text.starts_with(|c: char| c.is_ascii_digit())),
        _ => None,
    };
    let mut diagnostic = Diagnostic::warning(DiagnosticCode::SuspectType, checker.get_span(test), "");
    let (mut is_reported, mut is_subject_cast) = (false, false);
    let pairs = others.flat_map(|other| [(subject, other), (other, subject)]);
    for (text, number) in pairs {
        let span = checker.get_span(text);
        let (quoted_number, call) = (get_quoted_number(text), find_text_call(text));
        if quoted_number.is_none() && call.is_none() || !is_computed_number(number) || is_subject_cast {
            continue;
        }
        is_reported = true;
        let is_list = matches!(test.kind, Kind::In(_)) && !std::ptr::eq(text, subject);
        diagnostic = match (quoted_number, call) {
            (Some(digits), _) => diagnostic.edit(span, digits),
            (_, Some(call)) if !is_list && returns_digits(checker, call) => {
                is_subject_cast = std::ptr::eq(text, subject);
                diagnostic.edit(span.start..span.start, "CAST(").edit(span.end..span.end, " AS INTEGER)")
            }
            // A cast gives the comparison a numeric affinity, which converts only text that is a number.
            (_, Some(call))
                if matches!(test.kind, Kind::Compare(_) | Kind::Between(_))
                    && infer_type(checker, call) == Type::Text
                    && !tokens.is_any_of(call.first, "strftime") =>
            {
                let span = checker.get_span(number);
                diagnostic.edit(span.start..span.start, "CAST(").edit(span.end..span.end, " AS NUMERIC)")
            }
            _ => diagnostic,
        };
    }
    if is_reported {
        diagnostic.message = "SQLite compares this text with a number without converting it".into();
        diagnostic.triggers_retry = true;
        checker.report_diagnostic(diagnostic.help("cast the text to a number, or compare it with quoted text"));
    }
}

/// Whether `call` is a `strftime` whose format has only numeric fields.
fn returns_digits(checker: &Checker, call: &Expr) -> bool {
    let format = call.args.first().map_or("", |format| checker.get_text(format).trim_matches('\''));
    let is_field = |pair: &[u8]| matches!(pair, [b'%', field] if DIGIT_FIELDS.as_bytes().contains(field));
    call.as_call().is_some_and(|call| checker.tokens.is_any_of(call.name, "strftime"))
        && format.as_bytes().chunks(2).all(is_field)
}

#[cfg(test)]
mod tests {
    use crate::check::sql::testing::*;

    #[test]
    fn converts_the_text_operand() {
        for (input, expected) in [
            ("strftime('%Y', placed) = 2026", "CAST(strftime('%Y', placed) AS INTEGER) = 2026"),
            ("strftime('%m', placed) IN (1, 2)", "CAST(strftime('%m', placed) AS INTEGER) IN (1, 2)"),
            ("substr(status, 1, 4) > 5", "substr(status, 1, 4) > CAST(5 AS NUMERIC)"),
            ("length(status) > '5'", "length(status) > 5"),
        ] {
            let query = |test| format!("SELECT 1 FROM orders WHERE {test}");
            assert_fixed(&[Sqlite], &query(input), &query(expected));
        }
    }

    #[test]
    fn warns_where_the_text_is_not_digits() {
        assert_diagnostic(&[Sqlite], "SELECT 1 FROM orders WHERE date(placed) > 2025", "suspect-type");
        assert_no_diagnostics(
            &[Sqlite],
            "SELECT 1 FROM orders WHERE strftime('%Y', placed) IN ('2026', total) AND total > '5'",
        );
    }
}
