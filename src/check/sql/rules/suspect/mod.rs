//! Warnings for valid queries that probably return wrong rows. Each reports a logic error, never a style issue.

mod contradiction;
pub(crate) mod expression;
mod fan_out;
pub(crate) mod join_columns;
mod missing_join;
mod single_row_groups;
mod ungrouped;

use super::equalities::Equalities;
use crate::check::sql::checker::Checker;
use crate::diagnostic::{Diagnostic, DiagnosticCode, Span};
use crate::syntax::sql::tree::Select;

/// The rules on joins compare every pair of sources.
const MAX_SOURCES: usize = 16;

pub(crate) fn check_suspect_patterns<'a>(checker: &mut Checker<'a>, select: &'a Select, equalities: &Equalities<'a>) {
    contradiction::check_contradictions(checker, select, equalities);
    single_row_groups::check_single_row_groups(checker, select);
    ungrouped::check_ungrouped_columns(checker, select, equalities);
    if (2..=MAX_SOURCES).contains(&checker.frame.sources.len()) {
        join_columns::check_join_columns(checker, equalities);
        missing_join::check_missing_join(checker, select);
        fan_out::check_fan_out(checker, select, equalities);
    }
}

/// A warning that is attached to the answer.
fn new_warning(code: DiagnosticCode, span: Span, message: String) -> Diagnostic {
    Diagnostic::warning(code, span, message)
}

/// A warning that triggers a model retry.
fn new_retry_warning(code: DiagnosticCode, span: Span, message: String) -> Diagnostic {
    Diagnostic { triggers_retry: true, ..new_warning(code, span, message) }
}
