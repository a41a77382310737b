//! The state of one traversal of a query, and the methods that report diagnostics.

use super::origins::OriginTracker;
use super::pattern_sites::RewriteInput;
use super::policy::AccessPolicy;
use super::scope::Scope;
use super::state::{Entity, ExpressionPosition};
use super::value::Value;
use crate::check::{Analysis, Context};
use crate::diagnostic::{Diagnostic, DiagnosticCode, Span};
use crate::dialect::graph::GraphDialectSpec;
use crate::dialect::graph::feature::Feature;
use crate::schema::Schema;

/// Spelling suggestions are expensive, so they stop after this many diagnostics.
const MAX_SUGGESTIONS: usize = 20;

pub(super) struct Checker<'a> {
    pub context: &'a Context<'a>,
    pub spec: &'static GraphDialectSpec,
    pub text: &'a str,
    /// The visible schema, or `None` if names are not validated.
    pub schema: Option<&'a Schema>,
    pub policy: Option<AccessPolicy<'a>>,
    /// Present where `policy` needs predicates in the query.
    pub rewrite_input: Option<RewriteInput<'a>>,
    /// The origins of the elements that an OPTIONAL MATCH may leave null.
    pub optional_origins: u64,
    /// Whether a list or string index may be positive, and so depends on the index base.
    pub has_nonzero_index: bool,
    /// A diagnostic that starts in one of these spans loses its fix.
    pub inexact_fixes: Vec<Span>,
    pub analysis: Analysis,
    pub scope: Scope<'a>,
    pub entities: Vec<Entity<'a>>,
    pub position: ExpressionPosition,
    pub origins: OriginTracker,
}

impl<'a> Checker<'a> {
    pub(super) fn get_source(&self, span: &Span) -> &'a str {
        &self.text[span.clone()]
    }

    /// The text at `span`, truncated for use in a message.
    pub(super) fn get_excerpt(&self, span: &Span) -> &'a str {
        let text = self.get_source(span);
        text.char_indices().nth(60).map_or(text, |(end, _)| &text[..end])
    }

    pub(super) fn report_diagnostic(&mut self, diagnostic: Diagnostic) {
        self.analysis.diagnostics.push(diagnostic);
    }

    pub(super) fn report_error(&mut self, code: DiagnosticCode, span: &Span, message: &str, help: &str) {
        let error = Diagnostic::error(code, span.clone(), message);
        self.report_diagnostic(if help.is_empty() { error } else { error.help(help) });
    }

    /// Reports a `suspect-` warning. With `triggers_retry`, the model is asked to revise the query.
    pub(super) fn report_warning(
        &mut self,
        code: DiagnosticCode,
        span: &Span,
        message: &str,
        help: &str,
        triggers_retry: bool,
    ) {
        self.report_diagnostic(Diagnostic {
            triggers_retry,
            ..Diagnostic::warning(code, span.clone(), message).help(help)
        });
    }

    /// Reports `feature` if the engine does not support it. Returns whether it reported.
    pub(super) fn report_if_unsupported(&mut self, feature: &Feature, span: &Span) -> bool {
        let is_unsupported = !self.spec.supports(feature);
        if is_unsupported {
            self.report_diagnostic(self.spec.build_unsupported_error(feature, span.clone()));
        }
        is_unsupported
    }

    /// Adds an edit to the fix of the last diagnostic.
    pub(super) fn add_edit(&mut self, span: Span, text: &str) {
        let last = self.analysis.diagnostics.pop();
        self.analysis.diagnostics.extend(last.map(|last| last.edit(span, text)));
    }

    /// If `feature` is unsupported, reports the clause at `span` with a fix that inserts `text` before it.
    pub(super) fn prefix_if_unsupported(&mut self, feature: &Feature, span: &Span, text: &str) {
        if self.report_if_unsupported(feature, span) {
            self.add_edit(span.start..span.start, text);
        }
    }

    /// Adds a fix to the last diagnostic that replaces `outer` with `before`, the text of `inner`, and `after`.
    pub(super) fn add_wrapping_edits(&mut self, outer: &Span, inner: &Span, before: &str, after: &str) {
        self.add_edit(outer.start..inner.start, before);
        self.add_edit(inner.end..outer.end, after);
    }

    /// Whether `value` comes from an OPTIONAL MATCH.
    pub(super) fn is_optional(&self, value: Value) -> bool {
        value.origin & self.optional_origins != 0
    }

    pub(super) fn may_suggest(&self) -> bool {
        self.analysis.diagnostics.len() < MAX_SUGGESTIONS
    }
}

/// Formats `names` as "`a`, `b`, `c`", deduplicated and truncated.
pub(super) fn format_name_list(names: &mut dyn Iterator<Item = &str>) -> String {
    const MAX_NAMES: usize = 20;
    let mut unique_names: Vec<&str> = Vec::new();
    for name in names {
        if unique_names.len() == MAX_NAMES {
            return format!("`{}`…", unique_names.join("`, `"));
        }
        if !unique_names.contains(&name) {
            unique_names.push(name);
        }
    }
    if unique_names.is_empty() { "none".into() } else { format!("`{}`", unique_names.join("`, `")) }
}
