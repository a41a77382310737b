//! One rule per file. The checker calls each during traversal, once its inputs are resolved.

pub(crate) mod aggregates;
pub(crate) mod ambiguity;
mod case_folding;
mod casts;
pub(crate) mod column_counts;
pub(crate) mod column_uses;
mod dates;
mod equalities;
pub(crate) mod equivalents;
mod grouping;
mod inference;
mod not_in;
mod other_dialect_syntax;
pub(crate) mod quotes;
pub(crate) mod suspect;
mod text_numbers;
pub(crate) mod types;
pub(crate) mod typos;
mod usage;
mod value_flow;

use super::checker::Checker;
use crate::diagnostic::Diagnostic;
use crate::syntax::sql::ParsedQuery;
use crate::syntax::sql::tree::{Expr, Kind, Select};
use equalities::Equalities;

/// Runs the rules for a complete SELECT, whose diagnostics begin at index `diagnostics_start`.
pub(crate) fn check_select<'a>(
    checker: &mut Checker<'a>,
    select: &'a Select,
    order: &'a [Expr],
    diagnostics_start: usize,
) {
    let equalities = Equalities::from_select(checker, select);
    ambiguity::report_ambiguous_columns(checker, &equalities);
    // The remaining rules require every name to be resolved.
    let is_unresolved =
        |diagnostic: &Diagnostic| diagnostic.code.is_unknown_name() || diagnostic.code.is_ambiguous_name();
    if !checker.has_diagnostic_capacity() || checker.analysis.diagnostics[diagnostics_start..].iter().any(is_unresolved)
    {
        return;
    }
    grouping::check_grouping(checker, select, order, &equalities);
    suspect::check_suspect_patterns(checker, select, &equalities);
}

/// Runs the rules for a predicate, CASE or call whose operands are resolved.
#[inline(never)]
pub(crate) fn check_resolved_expr<'a>(checker: &mut Checker<'a>, expr: &'a Expr) {
    not_in::check_not_in(checker, expr);
    let [subject, others @ ..] = &expr.args[..] else { return };
    if !checker.engine.date_syntax().stores_dates_as_text {
        return;
    }
    match &expr.kind {
        Kind::Compare(_) | Kind::In(_) | Kind::Between(_) => {
            text_numbers::check_comparison(checker, expr, subject, &mut others.iter());
            case_folding::check_case_folding(checker, expr, subject, others);
        }
        Kind::Case { has_operand: true } => {
            text_numbers::check_comparison(
                checker,
                expr,
                subject,
                &mut others.as_chunks::<2>().0.iter().map(|branch| &branch[0]),
            );
        }
        Kind::Like => case_folding::check_case_folding(checker, expr, subject, others),
        Kind::Call(call) if checker.tokens.is_any_of(call.name, "instr") => {
            case_folding::check_case_folding(checker, expr, subject, others);
        }
        _ => {}
    }
}

/// The rules for other engines' syntax and functions, whose autofixes depend on types and on how a value is used.
pub(crate) fn check_query(checker: &mut Checker, parsed: &ParsedQuery) {
    if parsed.other_dialect_syntax.is_empty() && checker.rejected_calls.is_empty() {
        return;
    }
    let index = usage::ExprIndex::new(&parsed.query, checker.tokens.count());
    other_dialect_syntax::report_unsupported_syntax(checker, &index, &parsed.other_dialect_syntax);
    equivalents::attach_fixes(checker, &index);
}
