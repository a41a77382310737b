//! Rejects queries that could read hidden data without naming it. The other checks treat a hidden name as unknown.
//!
//! The schema must prove that no pattern element matches hidden data, and `access_policy` enforces that in the query. An
//! element that may have a hidden property has a nonzero `hidden_property_mask`: it may be matched, counted, compared,
//! collected and read by visible property. Any other use is rejected.

mod ids;

use super::checker::Checker;
use super::direction::find_schema_matches;
use super::policy::{AccessPolicy, HIDDEN_ELEMENT_BIT, MERGED_COLUMNS_BIT};
use super::state::{Hop, Pattern, PatternElement};
use super::value::{Kind, Value};
use crate::diagnostic::{DiagnosticCode, Span};
use crate::dialect::graph::feature;
use crate::schema::Properties;
use crate::syntax::graph::*;

impl<'a> Checker<'a> {
    /// The labels or types that the query specifies for `pattern_element`.
    fn get_explicit_labels(&self, pattern_element: &PatternElement) -> &[&'a str] {
        let entity = &self.entities[pattern_element.entity];
        if entity.is_explicit { &entity.labels } else { &[] }
    }

    /// Rejects each element that could match hidden data, and sets the hidden-property masks of the others.
    pub(super) fn check_pattern_access(&mut self, pattern: &mut Pattern<'a>) {
        let (Some(policy), Some(first)) = (self.policy, pattern.elements.first()) else { return };
        // Indexed by entity, so that all occurrences of one variable share their constraints.
        let base = first.entity;
        let mut masks = vec![u64::MAX; self.entities.len() - base];
        for hop in &pattern.hops {
            for (pattern_element, mask) in self.infer_hop_masks(policy, hop, pattern) {
                masks[pattern.elements[pattern_element].entity - base] &= mask;
            }
        }
        for pattern_element in &pattern.elements {
            let (mask, explicit_names) =
                (&mut masks[pattern_element.entity - base], self.get_explicit_labels(pattern_element));
            let is_explicit = self.entities[pattern_element.entity].is_explicit;
            // A label from an earlier clause proves nothing if the engine may treat the name as a new variable.
            let is_ambiguous = pattern_element.previous_value.is_some()
                && pattern_element.element_pattern.label.is_none()
                && !pattern_element.is_bound;
            if is_explicit && !is_ambiguous {
                *mask = if explicit_names.is_empty() {
                    0
                } else {
                    policy.get_element_mask(pattern_element.value.kind, explicit_names)
                };
            } else if pattern_element.is_bound {
                *mask = 0;
            } else if is_explicit {
                *mask = policy.get_element_mask(pattern_element.value.kind, &[]);
            } else {
                *mask &= policy.get_element_mask(pattern_element.value.kind, &[]);
            }
        }
        for pattern_element in &pattern.elements {
            let mask = &mut masks[pattern_element.entity - base];
            if pattern_element.is_bound {
                *mask &= !HIDDEN_ELEMENT_BIT;
            }
            *mask |= pattern_element.value.hidden_property_mask
                | if self.entities[pattern_element.entity].is_explicit { 0 } else { self.get_merged_columns_mask() };
        }
        for hop in pattern
            .hops
            .iter()
            .filter(|hop| hop.relationship.repeat.iter().any(|repeat| repeat.max.is_none_or(|max| max > 1)))
        {
            let pattern_element = &pattern.elements[hop.element_index];
            let schema_matches = find_schema_matches(
                &policy.hidden.graph,
                self.get_explicit_labels(pattern_element),
                [&[], &[]],
                Direction::Right,
            );
            let inner = policy
                .get_candidates_mask(Kind::Node, &mut schema_matches.iter().flat_map(|schema_match| schema_match.1));
            if inner & HIDDEN_ELEMENT_BIT != 0
                && !self.spec.supports(&feature::SEVERAL_LABELS)
                && masks[pattern_element.entity - base] & HIDDEN_ELEMENT_BIT == 0
            {
                let message = "this path could pass through nodes that are not available";
                self.report_error(
                    DiagnosticCode::Hidden,
                    &pattern_element.element_pattern.span,
                    message,
                    "write out each hop, with a label on every node",
                );
            }
            masks[pattern_element.entity - base] |= inner & !HIDDEN_ELEMENT_BIT | self.get_merged_columns_mask();
        }
        for pattern_element in &mut pattern.elements {
            let mask = &mut masks[pattern_element.entity - base];
            if *mask & HIDDEN_ELEMENT_BIT != 0 {
                self.report_hidden_match(pattern_element);
                *mask &= !HIDDEN_ELEMENT_BIT;
            }
            pattern_element.value.hidden_property_mask = *mask;
            pattern_element
                .scope_index
                .into_iter()
                .for_each(|scope_index| self.scope.entries[scope_index].value.hidden_property_mask = *mask);
        }
    }

    /// The masks that the full schema implies for the three elements of `hop`, given their explicit labels.
    fn infer_hop_masks(&self, policy: AccessPolicy<'a>, hop: &Hop<'a>, pattern: &Pattern<'a>) -> Vec<(usize, u64)> {
        let repeat = hop.relationship.repeat.as_ref();
        let get_certain_labels = |pattern_element: usize| {
            let pattern_element = &pattern.elements[pattern_element];
            let is_certain = pattern_element.element_pattern.label.is_some() || pattern_element.is_bound;
            if is_certain { self.get_explicit_labels(pattern_element) } else { &[] }
        };
        let ends =
            [hop.left, hop.right].map(|end| end.filter(|_| repeat.is_none()).map_or(&[][..], get_certain_labels));
        let schema_matches = find_schema_matches(
            &policy.hidden.graph,
            get_certain_labels(hop.element_index),
            ends,
            hop.relationship.direction,
        );
        let mut proven = Vec::new();
        // The schema may be stale, and `access_policy` can test the type only of a relationship that matches once.
        if repeat.is_none() && !pattern.elements[hop.element_index].is_repeated {
            let mut types = schema_matches.iter().map(|schema_match| schema_match.0.name.as_str());
            proven.push((hop.element_index, policy.get_candidates_mask(Kind::Relationship, &mut types)));
        }
        for (side, end) in [hop.left, hop.right].into_iter().enumerate() {
            if let Some(end) = end.filter(|_| repeat.is_none_or(|repeat| repeat.min > 0)) {
                proven.push((
                    end,
                    policy.get_candidates_mask(
                        Kind::Node,
                        &mut schema_matches.iter().map(|schema_match| schema_match.1[side]),
                    ),
                ));
            }
        }
        proven
    }

    fn report_hidden_match(&mut self, pattern_element: &PatternElement) {
        let (element_pattern, entity) = (pattern_element.element_pattern, &self.entities[pattern_element.entity]);
        let is_node = pattern_element.value.kind == Kind::Node;
        // The label would drop the rows of any other label that a sample missed.
        let is_complete = self.policy.is_some_and(|policy| policy.is_complete);
        let inferred = match entity.labels[..] {
            [unique] if is_complete && element_pattern.label.is_none() && !entity.is_explicit => {
                Some(format!(":{}", self.spec.quote_identifier(unique)))
            }
            _ => None,
        };
        let help = if is_node { "add a label" } else { "add a type" };
        self.report_error(
            DiagnosticCode::Hidden,
            &element_pattern.span,
            &format!("this could match {} that is not available", pattern_element.value.describe_type()),
            help,
        );
        let opener =
            self.get_source(&element_pattern.span).find(if is_node { '(' } else { '[' }).filter(|&offset| offset <= 2);
        let offset = element_pattern
            .variable
            .as_ref()
            .map(|name| name.span.end)
            .or(opener.map(|offset| element_pattern.span.start + offset + 1));
        if let Some((label, offset)) = inferred.zip(offset) {
            self.add_edit(offset..offset, &label);
        }
    }

    /// The hidden properties that any visible node, or relationship, may hold.
    pub(super) fn get_mask_for_kind(&self, kind: Kind) -> u64 {
        self.policy.map_or(0, |policy| {
            policy.get_element_mask(kind, &[]) & !HIDDEN_ELEMENT_BIT | self.get_merged_columns_mask()
        })
    }

    /// The base mask of every element: nonzero if the engine merges the columns of several tables.
    pub(super) fn get_merged_columns_mask(&self) -> u64 {
        if self.policy.is_some() && !self.spec.supports(&feature::SEVERAL_LABELS) { MERGED_COLUMNS_BIT } else { 0 }
    }

    /// Whether reading `name` from `element` could read a hidden property. `is_declared` is true if the element's
    /// labels have a visible property of that name.
    pub(super) fn is_hidden_property(&self, element: Value, name: &str, is_declared: bool) -> bool {
        let named =
            self.policy.map_or(0, |policy| policy.get_property_mask(&|_, member| member.eq_ignore_ascii_case(name)));
        named & if is_declared { element.hidden_property_mask } else { u64::MAX } != 0
    }

    /// Rejects a use that could expose hidden properties of `value`.
    pub(super) fn check_hidden_exposure(&mut self, value: Value, span: &Span) {
        if value.hidden_property_mask != 0 || self.rewrite_input.is_some() {
            self.check_named_hidden_exposure(value, span, self.get_excerpt(span));
        }
    }

    pub(super) fn check_named_hidden_exposure(&mut self, value: Value, span: &Span, name: &str) {
        self.reject_unguarded_read(value, span);
        // A sample does not show that a node lacks the label of a hidden property.
        let is_unproven = self.record_read(value, None) && self.policy.is_some_and(|policy| !policy.is_complete);
        if value.hidden_property_mask == 0 && !is_unproven {
            return;
        }
        let owners =
            if value.is_element() && value.entity.is_some() { self.get_element_types(value) } else { Vec::new() };
        let keys = owners.iter().filter_map(|owner| owner.1).flat_map(Properties::keys);
        let keys = keys.filter(|key| !self.is_hidden_property(value, key, true)).take(4);
        let examples: Vec<String> = keys.map(|key| format!("{name}.{}", self.spec.quote_identifier(key))).collect();
        let help = match &examples[..] {
            [] => "use single properties of its nodes and relationships, such as `[n IN nodes(p) | n.name]`".into(),
            _ => format!("use single properties, such as `{}`", examples.join(", ")),
        };
        self.report_error(DiagnosticCode::Hidden, span, &format!("`{name}` cannot be used as a full value"), &help);
    }

    /// The union of `first` and `second`. A mask is tracked only while the kind is known.
    pub(super) fn merge_values(&mut self, first: Value, second: Value, span: &Span) -> Value {
        let merged = first.merge_with(second);
        if merged.hidden_property_mask != 0 && merged.kind == Kind::Unknown {
            return self.track_or_expose(false, merged, span);
        }
        if merged.kind == Kind::Unknown {
            self.check_hidden_exposure(first, span);
            self.check_hidden_exposure(second, span);
        }
        merged
    }

    /// Under an access policy, rejects the construct `description`, whose reads cannot be determined statically.
    pub(super) fn reject_unanalyzable(&mut self, span: &Span, description: &str) {
        if self.policy.is_some() {
            self.report_error(
                DiagnosticCode::Hidden,
                span,
                &format!("{description} is not available here"),
                "use MATCH with labels, types and properties",
            );
        }
    }

    /// Engines resolve shadowed variables differently, so one that may have hidden properties cannot be shadowed.
    pub(super) fn check_hidden_shadowing(&mut self, name: &Name) {
        if self.policy.is_some()
            && self
                .scope
                .find_variable(&name.text)
                .is_some_and(|index| self.scope.entries[index].value.hidden_property_mask != 0)
        {
            self.report_redeclaration(name);
        }
    }
}

#[cfg(test)]
mod tests;
