//! `hide` on an engine that interprets a number as a node id or, if there is no such node, a relationship id.
//!
//! Grafeo also converts an element to its id in a computed expression, and caches a variable's kind by name. So an
//! element is trusted only through the few expressions that preserve its kind.

use crate::check::graph::checker::Checker;
use crate::check::graph::value::{Kind, Value};
use crate::diagnostic::Span;
use crate::dialect::graph::feature;
use crate::syntax::graph::*;

const KIND_PRESERVING_FUNCTIONS: [&str; 5] = ["collect", "collect_list", "nodes", "relationships", "edges"];

impl Checker<'_> {
    pub(in crate::check::graph) fn requires_id_checks(&self) -> bool {
        self.policy.is_some() && self.spec.supports(&feature::ID_AS_ELEMENT)
    }

    /// Rejects the use of `value` as a node or relationship unless a pattern bound it.
    pub(in crate::check::graph) fn reject_untracked_element(&mut self, value: Value, span: &Span) {
        let is_known = value.contains_elements() || matches!(value.kind, Kind::Map | Kind::Null | Kind::Temporal);
        if self.requires_id_checks() && !is_known {
            self.reject_unanalyzable(span, "a value that may not be a node or relationship");
        }
    }

    /// Returns `value`, or an unknown value if `expression` may convert an element to its id.
    pub(in crate::check::graph) fn check_kind_preserved(&mut self, value: Value, expression: &Expr) -> Value {
        if !self.requires_id_checks() || !value.contains_elements() {
            return value;
        }
        let preserves_kind = match &expression.kind {
            ExprKind::Call(call) => {
                KIND_PRESERVING_FUNCTIONS.iter().any(|name| call.name.text.eq_ignore_ascii_case(name))
            }
            ExprKind::Variable(name) => !self.scope.has_changed_kind(&name.text),
            _ => false,
        };
        self.track_or_expose(preserves_kind, value, &expression.span)
    }

    /// Returns `value`, or an unknown value if binding it to a variable may convert an element to its id.
    pub(in crate::check::graph) fn check_binding_kind(&mut self, value: Value, span: &Span) -> Value {
        let is_listed_relationship = value.kind == Kind::Relationship && (value.is_list() || value.is_item);
        self.track_or_expose(!(self.requires_id_checks() && is_listed_relationship), value, span)
    }
}
