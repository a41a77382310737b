//! The predicates of `scope`, and the reads that they must guard.
//!
//! A graph engine has no optimization barrier, so it may evaluate a query's condition before the scope's. A property
//! read that could fail there is therefore masked to null for an element that is out of scope, or else rejected.

use crate::check::graph::checker::Checker;
use crate::check::graph::scope_conditions::VARIABLE_PLACEHOLDER;
use crate::check::graph::value::{Kind, Value};
use crate::diagnostic::{DiagnosticCode, Span};
use crate::dialect::graph::{feature, format_string_literal};
use crate::syntax::graph::*;

/// These cannot fail on a string.
const INFALLIBLE_FUNCTIONS: [&str; 5] = ["tolower", "toupper", "lower", "upper", "trim"];

impl<'a> Checker<'a> {
    pub(super) fn is_scoped(&self) -> bool {
        self.policy.is_some_and(|policy| policy.hidden.scoped_types.is_some())
    }

    /// The predicates that keep the element `variable` in scope. It has one of `labels`, or any if that is empty.
    /// `is_certain` is false if only the schema implies that.
    pub(super) fn build_scope_predicates(
        &self,
        kind: Kind,
        variable: &str,
        labels: &[&str],
        is_certain: bool,
    ) -> Vec<String> {
        let Some((policy, schema)) = self.policy.zip(self.schema).filter(|_| self.is_scoped()) else {
            return Vec::new();
        };
        let (is_node, has_tables) = (kind == Kind::Node, !self.spec.supports(&feature::SEVERAL_LABELS));
        let labels = if is_certain || has_tables { labels } else { &[] };
        let build_test = |names: &[&str]| {
            let tests = names.iter().map(|name| match (has_tables, is_node) {
                (false, true) => format!("{variable}:{}", self.spec.quote_identifier(name)),
                _ => format!(
                    "{}({variable}) = {}",
                    if has_tables { "label" } else { "type" },
                    format_string_literal(name)
                ),
            });
            format!("({})", if names.is_empty() { "false".into() } else { tests.collect::<Vec<_>>().join(" OR ") })
        };
        // Each distinct condition, with the labels that have it.
        let mut groups: Vec<(&str, Vec<&str>)> = Vec::new();
        for (index, owner) in policy.hidden.scoped_types.iter().flatten().enumerate() {
            // A node can have further labels, and must satisfy the condition of each.
            if owner.is_node == is_node
                && (is_node && !has_tables || labels.is_empty() || labels.contains(&&*owner.name))
            {
                let condition = policy.scope_conditions.get(index).map_or("true", String::as_str);
                match groups.iter_mut().find(|group| group.0 == condition) {
                    Some(group) => group.1.push(&owner.name),
                    None => groups.push((condition, vec![&owner.name])),
                }
            }
        }
        let mut predicates = Vec::new();
        for (condition, names) in groups {
            let condition = condition.replace(VARIABLE_PLACEHOLDER, variable);
            let is_implied = !labels.is_empty() && labels.iter().all(|label| names.contains(label));
            predicates.push(if is_implied {
                condition
            } else {
                format!("({condition} OR NOT {})", build_test(&names))
            });
        }
        // A node with no label, or with one that the schema lacks, is not listed.
        if is_node && !is_certain {
            let visible: Vec<&str> = schema.nodes.iter().map(|node| &*node.label).collect();
            predicates.push(build_test(if labels.is_empty() { &visible } else { labels }));
        }
        // Ladybug evaluates equalities first, so in any other form these would follow the query's own.
        if has_tables && !predicates.is_empty() {
            return vec![format!("(({}) = true)", predicates.join(" AND "))];
        }
        predicates
    }

    /// Sets whether the traversal is inside a condition, and returns the previous state.
    pub(in crate::check::graph) fn set_in_condition(&mut self, is_inside: bool) -> bool {
        self.rewrite_input.as_mut().is_some_and(|input| std::mem::replace(&mut input.is_in_condition, is_inside))
    }

    fn is_in_scoped_condition(&self) -> bool {
        self.is_scoped() && self.rewrite_input.as_ref().is_some_and(|input| input.is_in_condition)
    }

    /// Records the operands of `condition` if it is a comparison, which cannot fail on them.
    pub(in crate::check::graph) fn record_compared_operands(&mut self, condition: &'a Expr<'a>, is_top_level: bool) {
        use Operator::*;
        let pairs = match &condition.kind {
            _ if !self.is_in_scoped_condition() => return,
            ExprKind::IsNull(operand) => [(&**operand, None); 2],
            ExprKind::Binary(operator, left, right) if operator.is_comparison() => {
                [(&**left, Some(&**right)), (&**right, Some(&**left))]
            }
            ExprKind::Binary(In | StartsWith | EndsWith | Contains, left, right) => [(&**left, Some(&**right)); 2],
            _ => return,
        };
        for (mut operand, other) in pairs {
            let mut uses_index = is_top_level;
            while let ExprKind::Call(Call { name, arguments, .. }) = &operand.kind
                && let [argument] = &arguments[..]
                && INFALLIBLE_FUNCTIONS.iter().any(|function| name.text.eq_ignore_ascii_case(function))
            {
                (operand, uses_index) = (argument, false);
            }
            if let Some(input) = &mut self.rewrite_input {
                input.compared_operands.insert(operand.span.start, (uses_index, other));
            }
        }
    }

    /// Whether comparing the property `name` of `element` with `other` may cast it, as Ladybug does to a string.
    fn may_cast_property(&self, element: Value, name: &Name, other: &Expr) -> bool {
        let is_string = |value: &Expr| matches!(value.kind, ExprKind::String(_));
        let is_text = |owner: &(&str, Option<&'a crate::schema::Properties>)| {
            self.find_property(owner.1, &name.text).is_some_and(|it| Value::from_type_name(it.1).is_kind(Kind::Text))
        };
        !self.spec.supports(&feature::SEVERAL_LABELS)
            && !is_string(other)
            && !matches!(&other.kind, ExprKind::List(items) if items.iter().all(is_string))
            && self.get_element_types(element).iter().any(is_text)
    }

    /// Rejects `{name: expected}` on `element` if the comparison may cast the property.
    pub(in crate::check::graph) fn check_scoped_map_entry(&mut self, element: Value, name: &Name, expected: &Expr) {
        let is_parameter = matches!(expected.kind, ExprKind::Parameter(_));
        if self.is_scoped() && !is_parameter && self.may_cast_property(element, name, expected) {
            self.report_error(
                DiagnosticCode::Hidden,
                &expected.span,
                "expected a string literal",
                "compare it in WHERE",
            );
        }
    }

    /// The conditions under which the read at `span` of `variable.name` may be evaluated.
    pub(super) fn build_scope_mask(&mut self, element: Value, variable: &str, name: &Name, span: &Span) -> Vec<String> {
        let Some(input) = self.rewrite_input.as_ref().filter(|_| self.is_in_scoped_condition()) else {
            return Vec::new();
        };
        let compared = input.compared_operands.get(&span.start);
        let compared = compared.filter(|(_, other)| other.is_none_or(|it| !self.may_cast_property(element, name, it)));
        match compared {
            Some(&(uses_index, _)) if uses_index || element.kind == Kind::Relationship => Vec::new(),
            // Whether a relationship is in scope depends on its end nodes.
            _ if element.kind == Kind::Relationship || variable.is_empty() => {
                self.reject_unguarded_read(element, span);
                Vec::new()
            }
            _ => {
                let entity = element.entity.map(|entity| &self.entities[entity]);
                let (labels, is_explicit) = entity.map_or((&[][..], false), |it| (&it.labels[..], it.is_explicit));
                self.build_scope_predicates(Kind::Node, variable, labels, is_explicit && !labels.is_empty())
            }
        }
    }

    /// In a condition under `scope`, rejects a read of the elements in `value` that cannot be masked.
    pub(in crate::check::graph) fn reject_unguarded_read(&mut self, value: Value, span: &Span) {
        if value.contains_elements() && self.is_in_scoped_condition() {
            let message = format!("`{}` can only be compared in a condition here", self.get_excerpt(span));
            let help = "compute the value first, as in `WITH a, r.amount * 2 AS total WHERE total > 1`";
            self.report_error(DiagnosticCode::Hidden, span, &message, help);
        }
    }
}
