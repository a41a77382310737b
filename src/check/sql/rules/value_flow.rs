//! Partitions a query's expressions into sets that carry the same values, through aliases, subqueries, set operations,
//! CASE and functions such as `coalesce` and `max`. All of a set must be in one format.

use std::collections::HashMap;

use super::grouping::is_same_expr;
use super::usage::ExprIndex;
use crate::check::sql::checker::{Checker, Resolution, Slot};
use crate::syntax::sql::tree::{Expr, Kind, Operand, Query, Select, SelectItem};

/// Functions that return one of their arguments.
const SELECTING_FUNCTIONS: &str = "coalesce ifnull nvl greatest least min max any_value first_value last_value";
/// Each GROUP BY or ORDER BY term is compared with each select item.
const MAX_TERMS: usize = 32;

/// The indexes of a visible table and of its column.
pub(super) type ColumnId = (usize, usize);

/// Where an expression gets its value.
#[derive(Clone, PartialEq)]
pub(super) enum Origin {
    /// It is a constant, or is computed.
    Own,
    /// From other expressions of its set.
    Forwarded,
    /// From a stored column, which this text reads.
    Column(ColumnId, String),
    /// From a stored column through a `*`, where no conversion can be inserted.
    Star(ColumnId),
}

pub(super) struct ValueFlow<'a, 'q> {
    checker: &'a Checker<'q>,
    /// The index of each expression's node, by its address.
    node_indexes: HashMap<usize, usize>,
    /// A union-find forest over the nodes.
    parents: Vec<usize>,
    /// The select items that an ORDER BY term must match exactly, so that only the item itself can be converted.
    is_sort_key: Vec<bool>,
    pub origins: Vec<Origin>,
}

impl<'a, 'q> ValueFlow<'a, 'q> {
    pub(super) fn new(checker: &'a Checker<'q>, index: &ExprIndex) -> Self {
        let count = index.nodes.len();
        let addresses = index.nodes.iter().map(|node| std::ptr::from_ref(node.expr).addr());
        let mut flow = Self {
            checker,
            node_indexes: addresses.zip(0..).collect(),
            parents: (0..count).collect(),
            is_sort_key: vec![false; count],
            origins: vec![Origin::Own; count],
        };
        index.queries.iter().for_each(|query| flow.link_clauses(query));
        for (node_index, node) in index.nodes.iter().enumerate() {
            if flow.origins[node_index] == Origin::Own {
                flow.origins[node_index] = flow.link_expr(node.expr);
            }
        }
        flow
    }

    fn get_node_index(&self, expr: &Expr) -> usize {
        self.node_indexes[&std::ptr::from_ref(expr).addr()]
    }

    /// The node that represents the set of `expr`.
    pub(super) fn find_set(&self, expr: &Expr) -> usize {
        let mut index = self.get_node_index(expr);
        while self.parents[index] != index {
            index = self.parents[index];
        }
        index
    }

    fn merge_sets(&mut self, one: &Expr, other: &Expr) {
        let (one, other) = (self.find_set(one), self.find_set(other));
        self.parents[one.max(other)] = one.min(other);
    }

    fn link_clauses(&mut self, query: &Query) {
        let (checker, selects) = (self.checker, list_selects(query));
        let Some((first, others)) = selects.split_first() else { return };
        for select in others {
            for (item, other) in first.items.iter().zip(&select.items) {
                self.merge_sets(&item.expr, &other.expr);
            }
        }
        if query.operands.len() > 1 || first.distinct && first.distinct_on.is_empty() {
            for term in query.order.iter().take(MAX_TERMS) {
                let Some(item) = selects.iter().find_map(|select| find_sorted_item(checker, select, term)) else {
                    continue;
                };
                let (term_index, item_index) = (self.get_node_index(term), self.get_node_index(&item.expr));
                self.merge_sets(term, &item.expr);
                self.is_sort_key[item_index] = true;
                if matches!(term.kind, Kind::Literal(_)) || matches!(term.kind, Kind::Column(path) if path.len == 1) {
                    self.origins[term_index] = Origin::Forwarded;
                }
            }
        }
        for operand in &query.operands {
            let Operand::Select(select) = operand else { continue };
            let computed_groups = select.group.iter().filter(|term| !term.args.is_empty());
            for term in computed_groups.chain(&select.distinct_on).take(MAX_TERMS) {
                let items = select.items.iter().map(|item| &item.expr).filter(|_| !term.args.is_empty());
                for other in items.chain(&query.order).filter(|other| is_same_expr(checker, term, other)) {
                    self.merge_sets(term, other);
                }
            }
        }
    }

    fn link_expr(&mut self, expr: &Expr) -> Origin {
        let (checker, tokens, args) = (self.checker, self.checker.tokens, &expr.args);
        let inputs: Vec<&Expr> = match &expr.kind {
            Kind::Column(_) | Kind::Literal(_) => return self.link_name(expr),
            Kind::Query(query) => list_selects(query)
                .into_iter()
                .filter_map(|select| if let [item] = &select.items[..] { Some(&item.expr) } else { None })
                .collect(),
            Kind::Case { has_operand } => {
                args.get(usize::from(*has_operand)..).unwrap_or_default().chunks(2).filter_map(<[Expr]>::last).collect()
            }
            Kind::Call(call) => {
                let args = args.iter().take(call.argument_count);
                match () {
                    () if tokens.is_any_of(call.name, SELECTING_FUNCTIONS) => args.collect(),
                    () if tokens.is_any_of(call.name, "lag lead") => args.step_by(2).collect(),
                    () if tokens.is_any_of(call.name, "if iif") => args.skip(1).collect(),
                    // Its second argument is in the stored format, so the call is converted as a whole.
                    () if tokens.is_any_of(call.name, "nullif") => {
                        let column = expr.args.first().and_then(|value| checker.get_origin(checker.get_slot(value)?));
                        return column
                            .map_or(Origin::Own, |column| Origin::Column(column, checker.get_text(expr).into()));
                    }
                    () => Vec::new(),
                }
            }
            _ => Vec::new(),
        };
        inputs.iter().for_each(|input| self.merge_sets(expr, input));
        if inputs.is_empty() { Origin::Own } else { Origin::Forwarded }
    }

    /// Links a column, an alias or an ORDER BY position to its definition.
    fn link_name(&mut self, expr: &Expr) -> Origin {
        let checker = self.checker;
        let (mut definition, mut slot) = match (checker.get_resolution(expr), checker.find_output_reference(expr)) {
            (Resolution::Column(slot), _) => (None, Some(slot)),
            (_, Some(output)) => output,
            _ => return Origin::Own,
        };
        let column = slot.and_then(|slot| checker.get_origin(slot));
        let text = match (definition, slot) {
            (Some(item), _) => checker.get_text(item).to_owned(),
            (None, Some(slot)) if checker.get_slot(expr).is_none() => checker.format_slot(slot),
            _ => checker.get_text(expr).to_owned(),
        };
        loop {
            if let Some(item) = definition
                && (column.is_none() || self.is_sort_key[self.get_node_index(item)])
            {
                self.merge_sets(expr, item);
                return Origin::Forwarded;
            }
            let Some(inner @ Slot { source, column: position }) = slot else { return Origin::Own };
            match (&checker.sources[source].shape, checker.get_origin(inner)) {
                (Some(shape), _) if checker.sources[source].table.is_none() => {
                    (definition, slot) = (shape.outputs[position].expr, shape.outputs[position].slot);
                }
                (_, Some(stored)) if column.is_none() => return Origin::Star(stored),
                _ => return column.map_or(Origin::Own, |column| Origin::Column(column, text)),
            }
        }
    }
}

pub(super) fn list_selects(query: &Query) -> Vec<&Select> {
    let mut selects = Vec::new();
    for operand in &query.operands {
        match operand {
            Operand::Select(select) => selects.push(&**select),
            Operand::Query(inner) => selects.extend(list_selects(inner)),
            Operand::Values(_) => {}
        }
    }
    selects
}

/// The item of `select` that the ORDER BY `term` names by position, by name or by its expression.
fn find_sorted_item<'s>(checker: &Checker, select: &'s Select, term: &Expr) -> Option<&'s SelectItem> {
    let tokens = checker.tokens;
    let mut items = select.items.iter().take_while(|item| !matches!(item.expr.kind, Kind::Star(_)));
    match term.kind {
        Kind::Literal(token) => items.nth(tokens.get_raw_text(token).parse::<usize>().ok()?.checked_sub(1)?),
        Kind::Column(path) if path.len == 1 => {
            items.find(|item| tokens[item.alias.unwrap_or(item.expr.last)].name_hash == tokens[path.first].name_hash)
        }
        _ => items.find(|item| is_same_expr(checker, &item.expr, term)),
    }
}
