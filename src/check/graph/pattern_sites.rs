//! What the traversal records about each pattern, so that access predicates can be inserted afterwards.

use std::collections::HashMap;

use super::value::Kind;
use crate::diagnostic::{Edit, Span};
use crate::syntax::graph::{Element, ElementPattern, Expr, Path, Relationship};

/// The maximum number of bytes that the rewrite may add to a query.
pub(super) const MAX_ADDED_BYTES: usize = 1 << 20;

/// The syntax around a pattern, which decides where its predicates go.
#[derive(Clone)]
pub(super) enum PatternForm {
    /// MATCH or a pattern comprehension, which takes a WHERE.
    Filterable,
    /// A pattern predicate. The span includes any `exists(…)` around it.
    Predicate(Span),
    /// A list of paths, or `shortestPath(…)`.
    Value,
}

/// A node or relationship of a pattern.
pub(super) struct ElementSite<'a> {
    pub kind: Kind,
    pub element_pattern: &'a ElementPattern<'a>,
    pub relationship: Option<&'a Relationship<'a>>,
    pub entity: usize,
    pub hidden_property_mask: u64,
    /// Whether it could match hidden data if the schema is incomplete.
    pub may_have_other_label: bool,
    /// Whether an earlier pattern matched this element, and so has filtered it.
    pub is_bound: bool,
    pub is_repeated: bool,
}

pub(super) struct PathSite<'a> {
    pub path: &'a Path<'a>,
    pub elements: Vec<ElementSite<'a>>,
    /// The union of its elements' hidden-property masks.
    pub hidden_property_mask: u64,
}

pub(super) struct PatternSite<'a> {
    pub paths: Vec<PathSite<'a>>,
    pub filter: Option<&'a Expr<'a>>,
    pub form: PatternForm,
}

/// The input of the access policy rewrite.
#[derive(Default)]
pub(super) struct RewriteInput<'a> {
    pub patterns: Vec<PatternSite<'a>>,
    /// By entity, the bits of the hidden properties that the query would read if the element had their label or
    /// type. The key `None` applies to every element.
    pub exposed: HashMap<Option<usize>, u64>,
    /// Replaces each property read that some label or type hides.
    pub masked_reads: Vec<Edit>,
    /// Each `*` whose result a generated variable would change, with the text that replaces it.
    pub stars: Vec<(Span, String)>,
    /// The result columns that are named after their own text.
    pub unaliased_columns: Vec<Span>,
    pub added_bytes: usize,
    /// Whether the engine may evaluate the current expression before the predicates of `scope`.
    pub is_in_condition: bool,
    /// By its offset, each operand of a comparison: whether an index can serve it, and the other operand.
    pub compared_operands: HashMap<usize, (bool, Option<&'a Expr<'a>>)>,
}

/// Whether `path` can match nodes that no variable in its clause's WHERE can name.
pub(super) fn has_inner_nodes(path: &Path) -> bool {
    path.elements.iter().any(|element| match element {
        Element::Node(_) => false,
        Element::Relationship(relationship) => {
            relationship.repeat.as_ref().is_some_and(|repeat| repeat.max.is_none_or(|max| max > 1))
        }
        Element::Group(group) => group.repeat.is_some() || has_inner_nodes(&group.path),
    })
}
