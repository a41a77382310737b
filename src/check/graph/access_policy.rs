//! Enforces `hide` and `scope` in the query itself.
//!
//! The schema does not prove which labels share nodes, or which labels a type joins: it may be sampled or stale. So the
//! traversal records every pattern, `edits` adds predicates for its elements, and `reads` masks hidden properties.

mod edits;
mod reads;
mod scoped;

use std::collections::HashSet;

use super::checker::Checker;
use super::pattern_sites::{ElementSite, MAX_ADDED_BYTES, PathSite, PatternForm, PatternSite};
use super::state::Pattern;
use super::value::{Kind, Value};
use crate::diagnostic::Span;
use crate::dialect::graph::{feature, format_string_literal};
use crate::syntax::graph::*;

impl<'a> Checker<'a> {
    /// Records `paths`, each with its index range in `pattern.elements`.
    pub(super) fn record_pattern(
        &mut self,
        paths: &[(&'a Path<'a>, std::ops::Range<usize>)],
        pattern: &Pattern<'a>,
        filter: Option<&'a Expr<'a>>,
        form: PatternForm,
    ) {
        let Some(mut rewrite_input) = self.rewrite_input.take() else { return };
        let paths = paths.iter().map(|(path, range)| {
            let pattern_elements = &pattern.elements[range.clone()];
            let sites = pattern_elements.iter().zip(range.clone()).map(|(pattern_element, index)| ElementSite {
                kind: pattern_element.value.kind,
                element_pattern: pattern_element.element_pattern,
                relationship: pattern
                    .hops
                    .binary_search_by_key(&index, |hop| hop.element_index)
                    .ok()
                    .map(|hop| pattern.hops[hop].relationship),
                entity: pattern_element.entity,
                hidden_property_mask: pattern_element.value.hidden_property_mask,
                may_have_other_label: self.may_have_other_label(pattern_element.value),
                is_bound: pattern_element.is_bound,
                is_repeated: pattern_element.is_repeated,
            });
            PathSite {
                path,
                elements: sites.collect(),
                hidden_property_mask: pattern_elements
                    .iter()
                    .fold(0, |mask, pattern_element| mask | pattern_element.value.hidden_property_mask),
            }
        });
        rewrite_input.patterns.push(PatternSite { paths: paths.collect(), filter, form });
        self.rewrite_input = Some(rewrite_input);
    }

    /// Records that `path`, which was just read, is the pattern predicate at `span`.
    pub(super) fn record_predicate(&mut self, path: &Path, span: &Span) {
        let mut patterns = self.rewrite_input.iter_mut().flat_map(|rewrite_input| &mut rewrite_input.patterns);
        if let Some(pattern) = patterns.rfind(|pattern| pattern.paths.iter().any(|site| site.path.span == path.span)) {
            pattern.form = PatternForm::Predicate(span.clone());
        }
    }

    /// Whether an element in `value` may have a label or type that the query does not specify.
    fn may_have_other_label(&self, value: Value) -> bool {
        value.kind == Kind::Path
            || value.kind == Kind::Node && self.spec.supports(&feature::SEVERAL_LABELS)
            || value.entity.is_none_or(|entity| !self.entities[entity].is_explicit)
    }

    /// Records a read from the elements in `value` of the property `name`, or of all properties for `None`, so that
    /// their patterns exclude the labels and types that hide it. Returns whether some label does.
    pub(super) fn record_read(&mut self, value: Value, name: Option<&str>) -> bool {
        let Some(policy) = self.policy.filter(|_| value.contains_elements()) else { return false };
        let get_bits = |kind: Kind| {
            policy.get_property_mask(&|owner, member| {
                (value.kind == kind || value.kind == Kind::Path)
                    && name.is_none_or(|name| self.scope.is_same_name(name, member))
                    && policy.is_owner(kind, owner)
            })
        };
        let (node_bits, relationship_bits) = (get_bits(Kind::Node), get_bits(Kind::Relationship));
        let is_uncertain = self.may_have_other_label(value);
        let Some(rewrite_input) = self.rewrite_input.as_mut().filter(|_| is_uncertain) else { return false };
        let entity = value.entity.filter(|_| value.kind != Kind::Path);
        *rewrite_input.exposed.entry(entity).or_default() |= node_bits | relationship_bits;
        node_bits != 0 && self.spec.supports(&feature::SEVERAL_LABELS)
    }

    /// A condition that the element `variable` does not have the label or type `label`.
    fn build_label_exclusion(&self, kind: Kind, variable: &str, label: &str) -> String {
        let function = match kind {
            _ if !self.spec.supports(&feature::SEVERAL_LABELS) => "label",
            Kind::Node => return format!("(NOT {variable}:{})", self.spec.quote_identifier(label)),
            _ => "type",
        };
        format!("({function}({variable}) <> {})", format_string_literal(label))
    }

    /// Records the `*` of `projection`, which expands to the variables at or above index `floor`.
    pub(super) fn record_star(&mut self, projection: &Projection, floor: usize) {
        let (Some(rewrite_input), Some(star)) = (&mut self.rewrite_input, &projection.star) else { return };
        if rewrite_input.added_bytes > MAX_ADDED_BYTES {
            return;
        }
        let items: HashSet<&str> = projection.items.iter().filter_map(Item::name).map(|name| &*name.text).collect();
        let variables = self.scope.list_variables(floor).into_iter().filter(|variable| !items.contains(variable.0));
        let mut names: Vec<String> = variables.map(|variable| variable.0.to_owned()).collect();
        // Cypher sorts the columns of `*` by name.
        if self.context.dialect.language() == crate::dialect::Language::Cypher {
            crate::sort::sort_ascending(&mut names);
        }
        let list = names.iter().map(|name| self.spec.quote_identifier(name)).collect::<Vec<_>>().join(", ");
        rewrite_input.added_bytes += list.len();
        rewrite_input.stars.push(match projection.items.first() {
            Some(first) if list.is_empty() => (star.start..first.value.span.start, " ".into()),
            None if list.is_empty() => (star.clone(), format!(" 1 AS _{} ", star.start)),
            _ => (star.clone(), format!(" {list} ")),
        });
    }

    pub(super) fn record_columns(&mut self, projection: &Projection) {
        if let Some(rewrite_input) = &mut self.rewrite_input {
            let unaliased = projection.items.iter().filter(|item| item.name().is_none());
            rewrite_input.unaliased_columns.extend(unaliased.map(|item| item.value.span.clone()));
        }
    }
}

#[cfg(test)]
mod tests;
