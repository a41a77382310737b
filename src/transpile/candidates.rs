//! Infers the candidate kinds of each pattern element from its labels and neighbours. Fewer candidates mean simpler
//! SQL.

use super::translator::{TranslationResult, Translator, fail_unsupported, fail_with_code};
use super::value::{Value, ValueType};
use crate::diagnostic::DiagnosticCode;
use crate::syntax::graph::{Direction, Element, ElementPattern, Label, Name, Path, Relationship};

/// The engines join about 60 tables at most.
const MAX_HOPS: usize = 30;
/// SQLite allows at most 500 terms in a compound SELECT.
const MAX_BRANCHES: usize = 400;

/// One candidate relationship kind and direction for a hop.
#[derive(Clone)]
pub(crate) struct Step {
    pub kind: usize,
    /// Whether it runs against the relationship's direction.
    pub reversed: bool,
    /// The kind's types that the pattern allows.
    pub names: Vec<String>,
}

/// A node variable, or one anonymous node.
pub(crate) struct NodeSlot<'q> {
    pub name: Option<&'q Name<'q>>,
    pub kinds: Vec<usize>,
}

pub(crate) struct Hop<'q> {
    pub pattern: &'q Relationship<'q>,
    /// The slots on its left and right.
    pub slots: [usize; 2],
    /// From left to right.
    pub steps: Vec<Step>,
}

pub(crate) struct ResolvedPath<'q> {
    pub path: &'q Path<'q>,
    /// Each with its slot.
    pub nodes: Vec<(&'q ElementPattern<'q>, usize)>,
    /// The index of its first hop in `ResolvedPattern::hops`.
    pub first_hop: usize,
}

/// The paths of one MATCH.
#[derive(Default)]
pub(crate) struct ResolvedPattern<'q> {
    pub slots: Vec<NodeSlot<'q>>,
    pub hops: Vec<Hop<'q>>,
    pub paths: Vec<ResolvedPath<'q>>,
}

pub(crate) fn matches_label(label: &Label, name: &str) -> bool {
    match label {
        Label::Name(expected) => expected.text == name,
        Label::Any | Label::Dynamic(_) => true,
        Label::Not(inner) => !matches_label(inner, name),
        Label::And(parts) => parts.iter().all(|part| matches_label(part, name)),
        Label::Or(parts) => parts.iter().any(|part| matches_label(part, name)),
    }
}

impl Translator<'_> {
    /// The kind of node at the near (0) or far (1) side of a step.
    pub(crate) fn get_end_kind(&self, step: &Step, side: usize) -> usize {
        self.mapping.kinds[step.kind].ends[side ^ usize::from(step.reversed)].node
    }

    pub(crate) fn resolve_pattern<'q>(&self, paths: &'q [Path<'q>]) -> TranslationResult<ResolvedPattern<'q>> {
        let mut shape = ResolvedPattern::default();
        for path in paths {
            if path.selector.is_some() || path.mode.is_some() {
                return fail_unsupported(&path.span, "a shortest path, or a path mode,");
            }
            let mut chain = ResolvedPath { path, nodes: Vec::new(), first_hop: shape.hops.len() };
            for element in &path.elements {
                match element {
                    Element::Node(node) => chain.nodes.push((node, self.resolve_slot(&mut shape.slots, node)?)),
                    Element::Relationship(pattern) if pattern.search.is_none() => {
                        shape.hops.push(Hop { pattern, slots: [0; 2], steps: self.resolve_steps(pattern)? });
                    }
                    _ => return fail_unsupported(&path.span, "a quantified group"),
                }
                if shape.hops.len() > MAX_HOPS || shape.slots.len() > MAX_HOPS + 1 || shape.paths.len() > MAX_HOPS {
                    return fail_unsupported(&path.span, "a pattern this long");
                }
            }
            if chain.nodes.len() != shape.hops.len() - chain.first_hop + 1 {
                return fail_unsupported(&path.span, "this path");
            }
            for (hop, pair) in shape.hops[chain.first_hop..].iter_mut().zip(chain.nodes.windows(2)) {
                hop.slots = [pair[0].1, pair[1].1];
            }
            shape.paths.push(chain);
        }
        while shape.hops.iter_mut().fold(false, |changed, hop| self.narrow_candidates(hop, &mut shape.slots) | changed)
        {
        }
        let widths =
            shape.slots.iter().map(|slot| slot.kinds.len()).chain(shape.hops.iter().map(|hop| hop.steps.len()));
        match paths.first() {
            Some(path) if widths.max() > Some(MAX_BRANCHES) => {
                fail_unsupported(&path.span, "a pattern with so few labels and types")
            }
            _ => Ok(shape),
        }
    }

    fn resolve_slot<'q>(
        &self,
        slots: &mut Vec<NodeSlot<'q>>,
        node: &'q ElementPattern<'q>,
    ) -> TranslationResult<usize> {
        let (name, all_kinds) = (node.variable.as_ref(), &self.mapping.kinds);
        let existing_index =
            name.and_then(|name| slots.iter().position(|slot| slot.name.is_some_and(|it| it.text == name.text)));
        let index = existing_index.unwrap_or(slots.len());
        if existing_index.is_none() {
            let kinds = match name.and_then(|name| self.find_variable(&name.text)) {
                None => (0..all_kinds.len()).filter(|&kind| all_kinds[kind].ends.is_empty()).collect(),
                Some(Value::Element(bound)) if bound.ty == ValueType::Node => bound.kinds.clone(),
                Some(_) => return fail_unsupported(&node.span, "a pattern on a value that no MATCH bound to a node"),
            };
            slots.push(NodeSlot { name, kinds });
        }
        if let Some(label) = &node.label {
            self.check_label_names(label, true)?;
            slots[index].kinds.retain(|&kind| matches_label(label, &all_kinds[kind].names[0]));
        }
        Ok(index)
    }

    fn resolve_steps(
        &self,
        Relationship { element: filler, direction, .. }: &Relationship,
    ) -> TranslationResult<Vec<Step>> {
        filler.label.iter().try_for_each(|label| self.check_label_names(label, false))?;
        let mut steps = Vec::new();
        for (index, kind) in self.mapping.kinds.iter().enumerate().filter(|(_, kind)| !kind.ends.is_empty()) {
            let is_allowed = |name: &&String| filler.label.as_ref().is_none_or(|label| matches_label(label, name));
            let names: Vec<String> = kind.names.iter().filter(is_allowed).cloned().collect();
            for (reversed, forbidden) in [(false, Direction::Left), (true, Direction::Right)] {
                if *direction != forbidden && !names.is_empty() {
                    steps.push(Step { kind: index, reversed, names: names.clone() });
                }
            }
        }
        Ok(steps)
    }

    fn check_label_names(&self, label: &Label, is_node_label: bool) -> TranslationResult<()> {
        match label {
            Label::Name(name) => {
                let mut kinds = self.mapping.kinds.iter().filter(|kind| kind.ends.is_empty() == is_node_label);
                if kinds.any(|kind| kind.names.iter().any(|known| *known == name.text)) {
                    return Ok(());
                }
                let (code, description) = if is_node_label {
                    (DiagnosticCode::UnknownLabel, "label")
                } else {
                    (DiagnosticCode::UnknownType, "relationship type")
                };
                fail_with_code(code, &name.span, format!("the graph has no {description} `{}`", name.text))
            }
            Label::Any => Ok(()),
            Label::Dynamic(names) => fail_unsupported(&names.span, "a computed label or type"),
            Label::Not(inner) => self.check_label_names(inner, is_node_label),
            Label::And(parts) | Label::Or(parts) => {
                parts.iter().try_for_each(|part| self.check_label_names(part, is_node_label))
            }
        }
    }

    /// Removes the steps and node kinds that cannot be joined across `hop`. Returns whether any was removed.
    fn narrow_candidates(&self, hop: &mut Hop, slots: &mut [NodeSlot]) -> bool {
        let size = |hop: &Hop, slots: &[NodeSlot]| {
            hop.steps.len() + slots[hop.slots[0]].kinds.len() + slots[hop.slots[1]].kinds.len()
        };
        let before = size(hop, slots);
        let repeat = hop.pattern.repeat.as_ref();
        for (near, far) in [(0, 1), (1, 0)] {
            let mut starts = vec![false; self.mapping.kinds.len()];
            slots[hop.slots[near]].kinds.iter().for_each(|&kind| starts[kind] = true);
            let mut reachable =
                if repeat.is_some_and(|repeat| repeat.min == 0) { starts.clone() } else { vec![false; starts.len()] };
            let mut has_changed = true;
            while std::mem::take(&mut has_changed) {
                for step in &hop.steps {
                    let to = self.get_end_kind(step, far);
                    if starts[self.get_end_kind(step, near)] {
                        reachable[to] = true;
                        has_changed |= repeat.is_some() && !std::mem::replace(&mut starts[to], true);
                    }
                }
            }
            hop.steps.retain(|step| starts[self.get_end_kind(step, near)]);
            slots[hop.slots[far]].kinds.retain(|&kind| reachable[kind]);
        }
        size(hop, slots) < before
    }
}
