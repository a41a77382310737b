//! Collects the string literals that a query compares with a stored property, for value resolution.

use super::checker::Checker;
use super::value::{Kind, Value};
use crate::check::{Comparison, ComparisonForm, Elements, Expansion, Subject};
use crate::diagnostic::Span;
use crate::syntax::graph::*;
use crate::text::WordSet;

const TEXT_FUNCTIONS: &str = "tolower toupper lower upper trim ltrim rtrim";

fn is_string(expression: &Expr) -> bool {
    matches!(expression.kind, ExprKind::String(_))
}

/// The operands of an OR, or else `condition`.
fn split_alternatives<'e>(condition: &'e Expr<'e>) -> &'e [Expr<'e>] {
    match &condition.kind {
        ExprKind::Logic(Logic::Or, operands) => operands,
        _ => std::slice::from_ref(condition),
    }
}

impl Checker<'_> {
    /// Records the literals that the predicate at `span` compares with `operand`.
    pub(super) fn record_comparison(&mut self, operator: Operator, operand: &Expr, other: &Expr, span: &Span) {
        let mut form =
            ComparisonForm { group: span.start, expansion: Expansion::Predicate(span.clone()), ..Default::default() };
        let mut literals = std::slice::from_ref(other);
        match (operator, &other.kind) {
            (Operator::Equal, ExprKind::String(_)) => {}
            (Operator::NotEqual, ExprKind::String(_)) => form.is_negated = true,
            (Operator::In, ExprKind::String(_)) if other.span.start < operand.span.start => {
                form.elements = Some(Elements::Array);
            }
            (Operator::In, ExprKind::List(items)) => (literals, form.expansion) = (items, Expansion::List),
            _ => return,
        }
        let mut property = operand;
        while let ExprKind::Call(call) = &property.kind
            && let [argument] = &call.arguments[..]
            && WordSet::list_contains(TEXT_FUNCTIONS, &call.name.text)
        {
            property = argument;
        }
        let ExprKind::Property(owner, name) = &property.kind else { return };
        let Some(index) = owner.as_variable().and_then(|owner| self.scope.find_variable(&owner.text)) else { return };
        form.wrapper = [operand.span.start..property.span.start, property.span.end..operand.span.end]
            .map(|span| self.get_source(&span).to_owned());
        self.record_compared_literals(self.scope.entries[index].value, name, literals, &form);
    }

    /// Records the string literals in `compared`, if exactly one label or type declares the property.
    pub(super) fn record_compared_literals(
        &mut self,
        element: Value,
        name: &Name,
        compared: &[Expr],
        form: &ComparisonForm,
    ) {
        if !element.is_element() || !compared.iter().any(is_string) {
            return;
        }
        let mut owners = self.get_element_types(element);
        if let Some([unique]) = element.entity.map(|entity| &self.entities[entity].labels[..]) {
            owners.retain(|owner| owner.0 == *unique);
        }
        let mut declaring_types =
            owners.iter().filter_map(|owner| Some((owner.0, self.find_property(owner.1, &name.text)?.0)));
        let Some((declaring_type, key)) =
            declaring_types.next().filter(|first| declaring_types.all(|other| other.0 == first.0))
        else {
            return;
        };
        for item in compared {
            let ExprKind::String(value) = &item.kind else { continue };
            let subject =
                if element.kind == Kind::Node { Subject::Label } else { Subject::Relationship }(declaring_type.into());
            self.analysis.comparisons.push(Comparison {
                subject,
                column: key.clone(),
                value: value.as_ref().into(),
                span: item.span.clone(),
                form: form.clone(),
            });
        }
    }

    /// Makes the alternatives of `condition` one group. Its comparisons start at `first_index`.
    pub(super) fn group_alternatives(&mut self, condition: &Expr, first_index: usize, is_conjunct: bool) {
        let (terms, comparisons) = (split_alternatives(condition), &mut self.analysis.comparisons[first_index..]);
        let (mut indexes, mut has_literal) = (Vec::new(), vec![false; terms.len()]);
        for (index, Comparison { span, form, .. }) in comparisons.iter().enumerate() {
            let term_index = terms.partition_point(|term| term.span.end <= span.start);
            if let Some(Expr { kind: ExprKind::Binary(Operator::Equal | Operator::In, ..), span }) =
                terms.get(term_index)
                && (form.group == span.start || form.group == condition.span.start)
            {
                indexes.push(index);
                has_literal[term_index] = true;
            }
        }
        let is_required = is_conjunct && !has_literal.contains(&false);
        for index in indexes {
            (comparisons[index].form.group, comparisons[index].form.is_required) = (condition.span.start, is_required);
        }
    }
}
