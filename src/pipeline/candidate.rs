//! A query that a model wrote, after its check and autofixes.

use super::attempt_error::format_diagnostics;
use super::context::CallContext;
use crate::check::CheckedQuery;
use crate::diagnostic::{Diagnostic, DiagnosticCode, to_string_indexes};
use crate::language::Language;
use crate::text::format_count;
use crate::trace::{Refinement, StageData};

pub(crate) struct CandidateQuery {
    pub language: Language,
    pub checked: CheckedQuery,
    pub explanation: String,
    pub model: String,
}

impl CandidateQuery {
    /// The warnings that trigger one review by the model, where the query is valid and has any.
    pub(crate) fn format_retry_warnings(&self) -> Option<String> {
        let analysis = &self.checked.analysis;
        let warnings = format_diagnostics(&analysis.diagnostics, |diagnostic| diagnostic.triggers_retry);
        (analysis.is_ok() && !warnings.is_empty()).then_some(warnings)
    }
}

/// Checks `query`, applies its autofixes, and records both in the trace.
pub(crate) fn validate_and_fix_query(
    context: &CallContext,
    query: &str,
    explanation: String,
    model: String,
) -> CandidateQuery {
    let (language, mut checked) = context.instance.check(query);
    if checked.analysis.is_ok()
        && checked.text.get(..7).is_none_or(|start| !start.eq_ignore_ascii_case("cypher "))
        && let Some(span) = context.instance.find_unbound_parameter(language, &checked.text)
    {
        let message = format!("unbound parameter `{}`", &checked.text[span.clone()]);
        let help = match context.instance.settings.user {
            Some(_) => "replace it with a literal, or with one of the listed parameters",
            None => "replace it with a literal",
        };
        checked
            .analysis
            .diagnostics
            .push(Diagnostic::error(DiagnosticCode::UnboundParameter, span, message).help(help));
    }
    #[cfg(feature = "sql")]
    if language == Language::Sql {
        super::definitions::check_metric_usage(
            &context.instance,
            &context.trace.edit().question,
            &mut checked.analysis,
        );
    }
    let convert_offsets = |text: &str, diagnostics: &[Diagnostic]| {
        let mut diagnostics = diagnostics.to_vec();
        to_string_indexes(text, &mut diagnostics);
        diagnostics
    };
    if let [first_fix, other_fixes @ ..] = &checked.fixes[..] {
        let suffix = if other_fixes.is_empty() { String::new() } else { format!(" (and {} more)", other_fixes.len()) };
        let diagnostics =
            convert_offsets(query, checked.original.as_ref().map_or(&[], |original| &original.diagnostics));
        let data = StageData::Refinement { kind: Refinement::Fix, query: &checked.text, diagnostics: &diagnostics };
        context.trace.record(&format!("Fixed: {}{suffix}", first_fix.message), data);
    }
    let diagnostics = convert_offsets(&checked.text, &checked.analysis.diagnostics);
    let detail = match diagnostics.iter().find(|diagnostic| diagnostic.is_error()) {
        Some(error) => format!("Refused: {}", error.message),
        None if diagnostics.is_empty() => "The query is read-only and valid".to_owned(),
        None => format!("The query is read-only and valid, with {}", format_count(diagnostics.len(), "warning")),
    };
    let data = StageData::Validation { query: &checked.text, ok: checked.analysis.is_ok(), diagnostics: &diagnostics };
    context.trace.record(&detail, data);
    context.trace.edit().query = Some(checked.text.clone());
    CandidateQuery { language, checked, explanation, model }
}
