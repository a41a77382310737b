//! Why an attempt at a query failed, and what the model may be told of it.

use crate::diagnostic::{Diagnostic, DiagnosticCode};
use crate::error::{Error, ErrorCode};
use crate::text::truncate_text;
use crate::trace::Refinement;

const MAX_FORMATTED_DIAGNOSTICS: usize = 12;

pub(crate) enum AttemptError {
    Repairable(RepairFeedback),
    Fatal(Error),
}

pub(crate) struct RepairFeedback {
    pub kind: Refinement,
    /// Safe to send to the model.
    pub problem: String,
    /// The tables or labels to show in full with the problem.
    pub tables: Vec<String>,
    /// For the caller, if the model gets no further call.
    pub error: Error,
}

impl From<Error> for AttemptError {
    fn from(error: Error) -> Self {
        Self::Fatal(error)
    }
}

impl AttemptError {
    pub(crate) fn new(code: ErrorCode, problem: impl Into<String>) -> Self {
        Self::repairable(Error::new(code, problem))
    }

    /// For an error of the core's own, whose message is safe to send to the model.
    pub(crate) fn repairable(error: Error) -> Self {
        Self::with_problem(error.message.clone(), error)
    }

    pub(crate) fn with_problem(problem: String, error: Error) -> Self {
        Self::Repairable(RepairFeedback { kind: Refinement::Repair, problem, tables: Vec::new(), error })
    }

    pub(crate) fn ends_call(&self) -> bool {
        matches!(self, Self::Fatal(error) if error.is_call_terminated())
    }

    pub(crate) fn into_error(self) -> Error {
        let (Self::Repairable(RepairFeedback { error, .. }) | Self::Fatal(error)) = self;
        error
    }
}

pub(crate) fn format_diagnostics(diagnostics: &[Diagnostic], filter: fn(&Diagnostic) -> bool) -> String {
    let selected = diagnostics.iter().filter(|diagnostic| filter(diagnostic)).take(MAX_FORMATTED_DIAGNOSTICS);
    selected.map(|diagnostic| truncate_text(&diagnostic.to_string(), 1_000)).collect::<Vec<_>>().join("\n")
}

pub(crate) fn create_invalid_query_error(diagnostics: &[Diagnostic]) -> Error {
    let is_too_large = diagnostics.iter().any(|diagnostic| diagnostic.code == DiagnosticCode::TooLarge);
    let code = if is_too_large { ErrorCode::TooLarge } else { ErrorCode::InvalidQuery };
    Error::new(code, format!("The query was refused:\n{}", format_diagnostics(diagnostics, Diagnostic::is_error)))
}
