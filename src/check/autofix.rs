//! Checks a query, applies its safe fixes and checks again, until none is left.

use serde::Serialize;
use tsify::Tsify;

use super::{Analysis, Context};
use crate::diagnostic::{Diagnostic, DiagnosticCode, Edit, apply_edits};
use crate::limits;

/// One fix can uncover another, as a syntax error hides every name behind it.
const MAX_ROUNDS: usize = 8;

#[derive(Debug, Serialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Verdict {
    /// No diagnostic is an error.
    pub ok: bool,
    /// Proven; false whenever in doubt, and then `ok` is false too.
    pub read_only: bool,
    pub diagnostics: Vec<Diagnostic>,
    /// The query after every safe fix, only where that query is ok.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fixed: Option<String>,
}

#[derive(Debug)]
pub(crate) struct CheckedQuery {
    /// The query after every safe fix, whether or not that was enough.
    pub text: String,
    /// The analysis of `text`.
    pub analysis: Analysis,
    /// The diagnostics whose edits were made, in order.
    pub fixes: Vec<Diagnostic>,
    /// The analysis of the original query, if `text` differs from it.
    pub original: Option<Analysis>,
}

impl CheckedQuery {
    pub(crate) fn into_verdict(self) -> Verdict {
        let fixed = (self.original.is_some() && self.analysis.is_ok()).then_some(self.text);
        let original = self.original.unwrap_or(self.analysis);
        Verdict { ok: original.is_ok(), read_only: original.read_only, diagnostics: original.diagnostics, fixed }
    }
}

impl Context<'_> {
    /// Analyzes `text` once, without applying fixes.
    pub(crate) fn analyze(&self, text: &str) -> Analysis {
        if let Err(error) = limits::check_size("query", text.len(), limits::MAX_QUERY_BYTES) {
            return Analysis {
                diagnostics: vec![Diagnostic::error(DiagnosticCode::TooLarge, 0..0, error.message)],
                ..Analysis::default()
            };
        }
        #[cfg(feature = "sql")]
        if self.dialect.is_sql() {
            return super::sql::analyze(self, text);
        }
        super::graph::analyze_query(self, text)
    }

    /// Returns no diagnostics only if `text` is one statement that changes data, and no file or setting.
    pub(crate) fn validate_write(&self, text: &str) -> Vec<Diagnostic> {
        #[cfg(feature = "sql")]
        if self.dialect.is_sql() {
            return super::sql::validate_write(self, text);
        }
        super::graph::validate_write(self, text)
    }
}

/// Checks and fixes `text` with `analyze`, which is usually [`Context::analyze`].
pub(crate) fn check_and_fix(text: &str, analyze: &dyn Fn(&str) -> Analysis) -> CheckedQuery {
    let mut checked =
        CheckedQuery { text: text.to_owned(), analysis: analyze(text), fixes: Vec::new(), original: None };
    for _ in 0..MAX_ROUNDS {
        let fixes = select_compatible_fixes(&checked.analysis.diagnostics);
        let fixed_text = apply_edits(&checked.text, fixes.iter().flat_map(|fix| &fix.edits).collect());
        if fixed_text == checked.text {
            break;
        }
        let analysis = analyze(&fixed_text);
        if checked.analysis.is_ok() && !analysis.is_ok() {
            break;
        }
        checked.fixes.extend(fixes.into_iter().cloned());
        checked.text = fixed_text;
        let previous = std::mem::replace(&mut checked.analysis, analysis);
        checked.original.get_or_insert(previous);
    }
    checked
}

/// Returns the diagnostics whose edits overlap no earlier one's. The rest are deferred to the next round.
fn select_compatible_fixes(diagnostics: &[Diagnostic]) -> Vec<&Diagnostic> {
    // An insertion occupies the byte that follows it.
    let bytes = |Edit { span, .. }: &Edit| span.start..span.end.max(span.start + 1);
    let end = diagnostics.iter().flat_map(|diagnostic| &diagnostic.edits).map(|edit| bytes(edit).end).max();
    let mut is_edited = vec![false; end.unwrap_or(0)];
    let mut fixes = Vec::new();
    for diagnostic in diagnostics.iter().filter(|diagnostic| !diagnostic.edits.is_empty()) {
        if !diagnostic.edits.iter().any(|edit| is_edited[bytes(edit)].contains(&true)) {
            diagnostic.edits.iter().for_each(|edit| is_edited[bytes(edit)].fill(true));
            fixes.push(diagnostic);
        }
    }
    fixes
}
