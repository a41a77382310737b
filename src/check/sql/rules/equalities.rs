//! The equalities that a SELECT's joins and WHERE enforce.

use crate::check::sql::checker::{Checker, Resolution, Slot};
use crate::syntax::sql::tree::{Expr, Kind, Select};

/// Bounds the cost of the rules that use equalities. Generated queries have far fewer.
const MAX_EQUALITIES: usize = 128;

pub(crate) struct ColumnEquality<'a> {
    pub slots: [Slot; 2],
    /// Absent for USING and NATURAL.
    pub expr: Option<&'a Expr>,
    /// False for an outer join's ON, which unmatched rows do not satisfy.
    pub holds_for_all_rows: bool,
}

#[derive(Default)]
pub(crate) struct Equalities<'a> {
    pub pairs: Vec<ColumnEquality<'a>>,
    /// Columns that are constrained to a constant, with that constant.
    pub constants: Vec<(Slot, &'a Expr)>,
}

impl<'a> Equalities<'a> {
    pub(crate) fn from_select(checker: &Checker<'a>, select: &'a Select) -> Self {
        let frame = &checker.frame;
        let mut equalities = Self::default();
        equalities.pairs.extend(frame.merged_column_pairs.iter().map(|&(one, other)| ColumnEquality {
            slots: [one, other],
            expr: None,
            holds_for_all_rows: !frame.has_outer_join,
        }));
        let conditions = frame.conditions.iter().map(|(condition, _, is_inner)| (*condition, *is_inner));
        for (condition, always) in conditions.chain(select.filter.iter().map(|filter| (filter, true))) {
            equalities.add_condition(checker, condition, always);
        }
        equalities
    }

    fn add_condition(&mut self, checker: &Checker<'a>, term: &'a Expr, always: bool) {
        let is_local = |slot: &Slot| checker.frame.sources.binary_search(&slot.source).is_ok();
        let is_constant = |expr: &Expr| match checker.get_resolution(expr) {
            Resolution::Column(slot) => !is_local(&slot),
            meaning => meaning == Resolution::Text || matches!(expr.kind, Kind::Literal(_) | Kind::Query(_)),
        };
        match (&term.kind, &term.args[..]) {
            _ if self.pairs.len() + self.constants.len() >= MAX_EQUALITIES => {}
            (Kind::And, terms) => terms.iter().for_each(|term| self.add_condition(checker, term, always)),
            (Kind::Compare(operator), [left, right])
                if matches!(checker.tokens.get_raw_text(*operator), "=" | "==") =>
            {
                match (checker.get_slot(left).filter(is_local), checker.get_slot(right).filter(is_local)) {
                    (Some(one), Some(other)) => self.pairs.push(ColumnEquality {
                        slots: [one, other],
                        expr: Some(term),
                        holds_for_all_rows: always,
                    }),
                    (Some(slot), None) if always && is_constant(right) => self.constants.push((slot, right)),
                    (None, Some(slot)) if always && is_constant(left) => self.constants.push((slot, left)),
                    _ => {}
                }
            }
            _ => {}
        }
    }

    /// Adds to `slots` every column that is equal to one of them, and returns whether any was added.
    pub(crate) fn extend_with_equal_slots(&self, slots: &mut Vec<Slot>, through_outer_joins: bool) -> bool {
        let initial_count = slots.len();
        let mut next = 0;
        while let Some(&slot) = slots.get(next) {
            for pair in self
                .pairs
                .iter()
                .filter(|pair| (pair.holds_for_all_rows || through_outer_joins) && pair.slots.contains(&slot))
            {
                let other = pair.slots[usize::from(pair.slots[0] == slot)];
                if !slots.contains(&other) {
                    slots.push(other);
                }
            }
            next += 1;
        }
        slots.len() > initial_count
    }
}
