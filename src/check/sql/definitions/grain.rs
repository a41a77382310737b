//! Proves from unique keys and join equalities that a SELECT does not repeat the rows of one of its sources.

use crate::check::sql::checker::{Checker, Resolution, Slot};
use crate::dialect::sql::FunctionKind;
use crate::syntax::sql::tree::{Expr, Factor, JoinKind, Kind, Relation, Select};

/// The joins of the current SELECT. Sources are indexes into the checker's `sources`.
#[derive(Default)]
pub(super) struct JoinGraph {
    /// The right sides of LEFT JOIN.
    pub nullable_sources: Vec<usize>,
    /// Two equal columns, and the source whose LEFT JOIN has that condition, if one does.
    equalities: Vec<(Slot, Slot, Option<usize>)>,
}

impl JoinGraph {
    /// Returns `None` for any join but inner, left, semi and anti joins of tables and independent subqueries.
    pub(super) fn new(checker: &Checker, select: &Select) -> Option<Self> {
        let find_source = |factor: &Factor| {
            let is_supported = match factor.relation {
                Relation::Table(..) => true,
                Relation::Derived { lateral, .. } => !lateral,
                _ => false,
            };
            let mut sources = checker.frame.sources.iter().copied();
            sources.find(|&source| is_supported && checker.sources[source].start_token == factor.first_token)
        };
        let (tokens, mut graph) = (checker.tokens, Self::default());
        for tree in &select.from {
            find_source(&tree.first)?;
            for join in &tree.joins {
                let source = find_source(&join.factor)?;
                let keywords = (0..join.factor.first_token).rev().take_while(|&index| {
                    tokens.is_any_of(index, "join outer inner left right full semi anti asof positional natural")
                });
                if keywords.clone().any(|index| tokens.is_any_of(index, "right full asof positional")) {
                    return None;
                }
                let left_joined = match join.kind {
                    JoinKind::Filtering => continue,
                    JoinKind::Outer => Some(source),
                    JoinKind::Inner | JoinKind::Cross => None,
                };
                graph.nullable_sources.extend(left_joined);
                join.on.iter().for_each(|condition| graph.add_condition(checker, condition, left_joined));
                let merged = checker.frame.merged_column_pairs.iter().filter(|(_, right)| right.source == source);
                graph.equalities.extend(merged.map(|&(left, right)| (left, right, left_joined)));
            }
        }
        select.filter.iter().for_each(|condition| graph.add_condition(checker, condition, None));
        // A coercion can make several keys equal to one value.
        graph.equalities.retain(|&(left, right, _)| checker.get_slot_type(left) == checker.get_slot_type(right));
        Some(graph)
    }

    fn add_condition(&mut self, checker: &Checker, condition: &Expr, left_joined: Option<usize>) {
        match (&condition.kind, &condition.args[..]) {
            (Kind::And, terms) => terms.iter().for_each(|term| self.add_condition(checker, term, left_joined)),
            (&Kind::Compare(operator), [left, right]) if checker.tokens.is_any_of(operator, "= ==") => {
                let slots = checker.get_slot(left).zip(checker.get_slot(right));
                self.equalities.extend(slots.map(|(left, right)| (left, right, left_joined)));
            }
            _ => {}
        }
    }

    /// Each equality in both directions.
    fn list_implications(&self) -> impl Iterator<Item = (Slot, Slot, Option<usize>)> {
        self.equalities.iter().flat_map(|&(left, right, source)| [(left, right, source), (right, left, source)])
    }

    /// A column of `source` that is NULL exactly in the rows that its LEFT JOIN adds.
    pub(super) fn find_match_column(&self, source: usize) -> Option<Slot> {
        let mut implications = self.list_implications();
        implications.find_map(|(slot, _, left_joined)| {
            (slot.source == source && left_joined.is_none_or(|joined| joined == source)).then_some(slot)
        })
    }

    /// A source that may have several rows for one row of `origin`.
    pub(super) fn find_fan_out(&self, checker: &Checker, origin: usize) -> Option<usize> {
        // Given a row of `origin`: the sources with at most one row, those that are not NULL, and the fixed columns.
        let (mut determined, mut matched, mut fixed_slots) = (vec![origin], vec![origin], Vec::new());
        loop {
            let previous_count = determined.len() + matched.len() + fixed_slots.len();
            for (from, to, left_joined) in self.list_implications() {
                let holds = left_joined.is_none_or(|source| matched.contains(&source));
                if holds && !matched.contains(&to.source) {
                    matched.push(to.source);
                }
                let is_fixed = determined.contains(&from.source) || fixed_slots.contains(&from);
                // The condition of a LEFT JOIN restricts only its right side, unless that is known to match.
                if is_fixed && (holds || left_joined == Some(to.source)) && !fixed_slots.contains(&to) {
                    fixed_slots.push(to);
                }
            }
            let mut remaining = None;
            for &source in &checker.frame.sources {
                if determined.contains(&source) || checker.sources[source].is_filter_only {
                    continue;
                }
                let is_fixed =
                    |key: &Vec<usize>| key.iter().all(|&column| fixed_slots.contains(&Slot { source, column }));
                if list_keys(checker, source).iter().any(is_fixed) {
                    determined.push(source);
                } else {
                    remaining = remaining.or(Some(source));
                }
            }
            if remaining.is_none() || previous_count == determined.len() + matched.len() + fixed_slots.len() {
                return remaining;
            }
        }
    }
}

/// The unique keys of `source`, as column indexes.
fn list_keys(checker: &Checker, source: usize) -> Vec<Vec<usize>> {
    let source = &checker.sources[source];
    let Some((_, table)) = source.table else {
        return source.shape.iter().filter_map(|shape| shape.key.clone()).collect();
    };
    let find_column = |name: &String| table.columns.iter().position(|column| column.name == *name);
    let keys = [&table.primary_key].into_iter().chain(&table.unique).filter(|key| !key.is_empty());
    keys.filter_map(|key| key.iter().map(find_column).collect()).collect()
}

/// A unique key of the current SELECT's result, as output indexes.
pub(super) fn infer_key(checker: &Checker, select: &Select) -> Option<Vec<usize>> {
    let (tokens, shape) = (checker.tokens, &checker.frame.shape);
    let is_set_returning = |index| {
        let function = tokens.is_punctuation(index + 1, b'(').then(|| tokens.get_normalized_name(index));
        let function = function.and_then(|name| checker.engine.find_function(&name));
        function.is_some_and(|function| function.role == FunctionKind::SetReturning)
    };
    if shape.is_open || select.items.iter().any(|item| (item.expr.first..item.expr.last).any(is_set_returning)) {
        return None;
    }
    let find_output = |slot: Slot| shape.outputs.iter().position(|output| output.slot == Some(slot));
    if let Some(last_term) = select.group.last() {
        let find_term = |term: &Expr| match checker.resolutions[term.first] {
            Resolution::Output(output) if term.first == term.last => Some(output),
            _ => checker.get_slot(term).and_then(find_output).or_else(|| {
                let is_same = |expr: &Expr| checker.get_text(expr) == checker.get_text(term);
                let is_computed = matches!(term.kind, Kind::Call(_) | Kind::Operator(_) | Kind::Cast(..));
                shape.outputs.iter().position(|output| is_computed && output.expr.is_some_and(is_same))
            }),
        };
        // `WITH ROLLUP` adds rows.
        let terms = (!tokens.is_any_of(last_term.last + 1, "with")).then_some(&select.group)?;
        return terms.iter().map(find_term).collect();
    }
    if !select.group_all && shape.outputs.iter().any(|output| output.has_aggregate) {
        return Some(Vec::new());
    }
    let find_source_key = || {
        let graph = JoinGraph::new(checker, select).filter(|_| !select.group_all)?;
        let mut sources = checker
            .frame
            .sources
            .iter()
            .copied()
            .filter(|&source| !graph.nullable_sources.contains(&source) && !checker.sources[source].is_filter_only);
        sources.find_map(|source| {
            let mut keys = list_keys(checker, source).into_iter();
            let key = keys.find_map(|key| key.into_iter().map(|column| find_output(Slot { source, column })).collect());
            key.filter(|_| graph.find_fan_out(checker, source).is_none())
        })
    };
    let is_distinct = select.distinct && select.distinct_on.is_empty();
    find_source_key().or_else(|| is_distinct.then(|| (0..shape.outputs.len()).collect()))
}
