//! The conditions under which a fix keeps the query's result. Where one does not hold, the diagnostic has only `help`.

use super::checker::Checker;
use super::value::{Kind, Value};
use crate::diagnostic::Span;
use crate::dialect::graph::feature;
use crate::sort;
use crate::syntax::graph::*;

impl Checker<'_> {
    /// Checks a list index, or the start index of a slice or substring.
    pub(super) fn check_index_base(&mut self, position: &Expr) {
        self.record_index(position);
        if matches!(position.kind, ExprKind::Integer(0))
            && self.report_if_unsupported(&feature::INDEX_ZERO, &position.span)
        {
            self.add_edit(position.span.clone(), "1");
        }
    }

    pub(super) fn record_index(&mut self, position: &Expr) {
        self.has_nonzero_index |= !matches!(position.kind, ExprKind::Integer(..=0));
    }

    /// Removes the edits of every fix that the traversal found could change the result.
    pub(super) fn remove_inexact_fixes(&mut self) {
        let spans = &mut self.inexact_fixes;
        sort::sort_by_key(spans, |span| (span.start, span.end));
        for diagnostic in &mut self.analysis.diagnostics {
            let preceding = spans[..spans.partition_point(|span| span.start <= diagnostic.start)].last();
            // An index of 0 implies zero-based indexing, so fixing only that one leaves the others off by one.
            let is_position = diagnostic.help.as_deref() == Some(feature::INDEX_ZERO.help);
            if is_position && self.has_nonzero_index || preceding.is_some_and(|span| span.contains(&diagnostic.start)) {
                diagnostic.edits.clear();
            }
        }
    }

    /// The prefix and suffix that make a label test null when `element` is null. Ladybug's `label` returns the
    /// pattern's label even for a null element.
    pub(super) fn build_null_guard(&self, element: &Expr) -> (String, &'static str) {
        let index = element.as_variable().and_then(|name| self.scope.find_variable(&name.text));
        let is_optional =
            index.map_or(self.optional_origins != 0, |index| self.is_optional(self.scope.entries[index].value));
        if is_optional && !self.spec.supports(&feature::LABEL_TEST) {
            (format!("CASE WHEN {} IS NOT NULL THEN ", self.get_source(&element.span)), " END")
        } else {
            Default::default()
        }
    }

    /// Adds a fix to the last diagnostic that replaces the name of `call` with `synonym`.
    pub(super) fn rename_function(&mut self, call: &Call, synonym: &str, span: &Span) {
        if let ("label", [element]) = (synonym, &call.arguments[..]) {
            let (before, after) = self.build_null_guard(element);
            self.add_edit(
                span.start..call.name.span.end,
                &format!("{before}{}label", self.get_source(&(span.start..call.name.span.start))),
            );
            return self.add_edit(span.end..span.end, after);
        }
        self.add_edit(call.name.span.clone(), synonym);
    }

    /// Engines format floats and booleans differently, so the conversion at `span` keeps its fix only if `value` is an
    /// integer or a string.
    pub(super) fn restrict_conversion(&mut self, span: &Span, value: Value) {
        if !(value.is_kind(Kind::Integer) || value.is_kind(Kind::Text)) {
            self.inexact_fixes.push(span.clone());
        }
    }

    /// `+` concatenates only strings or lists: it adds numbers, and its float formatting is engine-specific.
    pub(super) fn restrict_concatenation(&mut self, operands: [Value; 2], operator: &Span) {
        let is_text = operands.iter().any(|value| value.is_kind(Kind::Text))
            && operands.iter().all(|value| value.is_kind(Kind::Text) || value.is_kind(Kind::Unknown));
        if !is_text && !operands.iter().all(|value| value.is_list()) {
            self.inexact_fixes.push(operator.clone());
        }
    }
}
