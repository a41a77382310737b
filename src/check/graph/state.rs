//! Types that several checks share: the traversal position, and the flattened form of a pattern.

use super::value::Value;
use crate::diagnostic::Span;
use crate::syntax::graph::{ElementPattern, Expr, Path, Relationship};

/// The name and type of each column that a query returns.
pub(super) type Columns<'a> = Vec<(&'a str, Value)>;

/// How the result of a query is consumed.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum QueryRole {
    /// Its rows go to the caller.
    Statement,
    /// `CALL { … }`, which may import with a leading WITH.
    Call { imports_by_with: bool },
    /// COLLECT or VALUE.
    Value,
    /// EXISTS or COUNT, which need no RETURN.
    ExistsOrCount,
}

/// The syntactic position of the current expression.
#[derive(Default)]
pub(super) struct ExpressionPosition {
    pub may_aggregate: bool,
    /// In an item of a WITH or RETURN.
    pub in_item: bool,
    pub in_filter: bool,
    /// Whether an aggregate has occurred in the current item.
    pub has_aggregated: bool,
    /// Each use of a variable outside an aggregate: its scope index, its span, and the span including its property.
    pub uses: Vec<(usize, Span, Span)>,
    /// `Frame::floor` of the query that encloses the current `CALL { … }`.
    pub outer_floor: usize,
}

impl ExpressionPosition {
    pub(crate) fn record_use(&mut self, index: usize, span: &Span) {
        self.uses.push((index, span.clone(), span.clone()));
    }

    pub(super) fn enter_subquery(&mut self) -> (bool, bool, bool) {
        (std::mem::take(&mut self.may_aggregate), std::mem::take(&mut self.in_item), self.has_aggregated)
    }

    pub(super) fn leave_subquery(&mut self, outer: (bool, bool, bool)) {
        (self.may_aggregate, self.in_item, self.has_aggregated) = outer;
    }
}

/// The label or type constraints on a node or relationship.
#[derive(Clone, Default)]
pub(super) struct Entity<'a> {
    /// It has at least one of these labels or types. Empty where it could have any.
    pub labels: Vec<&'a str>,
    /// Whether `labels` are explicit in the query, rather than inferred.
    pub is_explicit: bool,
    /// Whether `labels` are explicit, or inferred from explicit labels.
    pub is_certain: bool,
}

/// One node or relationship as it is written in a pattern.
pub(super) struct PatternElement<'a> {
    pub element_pattern: &'a ElementPattern<'a>,
    pub value: Value,
    pub entity: usize,
    /// The scope index of its variable.
    pub scope_index: Option<usize>,
    /// The variable's value before this pattern, where it had one.
    pub previous_value: Option<Value>,
    /// Whether the engine is guaranteed to bind it to the previous value.
    pub is_bound: bool,
    /// Whether it is inside a quantified group.
    pub is_repeated: bool,
}

/// A relationship and its end nodes, as indexes into `Pattern::elements`.
#[derive(Clone, Copy)]
pub(super) struct Hop<'a> {
    pub relationship: &'a Relationship<'a>,
    pub element_index: usize,
    pub left: Option<usize>,
    pub right: Option<usize>,
}

/// All the paths of one clause.
#[derive(Default)]
pub(super) struct Pattern<'a> {
    pub elements: Vec<PatternElement<'a>>,
    pub hops: Vec<Hop<'a>>,
    /// Each path or group with its range in `elements`, and a group's filter.
    pub paths: Vec<(&'a Path<'a>, std::ops::Range<usize>, Option<&'a Expr<'a>>)>,
    /// The scope length before this pattern.
    pub scope_length: usize,
    pub is_repeatable: bool,
}
