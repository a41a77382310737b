//! Finds the predicates that can be repeated inside a scoped table's optimization barrier, where they can use an index.

use super::barrier::{FailureStage, PushedPredicate};
use super::checker::{Checker, Slot};
use crate::dialect::sql::Type;
use crate::syntax::sql::tree::{Expr, Kind, Select};

/// Bounds the text that one SELECT adds to the rewrite.
const MAX_PUSHED_PREDICATES: usize = 16;
const MAX_PREDICATE_TOKENS: usize = 2048;

impl<'a> Checker<'a> {
    /// Records what the access policy needs from the current frame, which is that of `select`.
    pub(crate) fn record_pushed_predicates(&mut self, select: &'a Select) {
        let frame = &self.frame;
        let has_unchecked_join = frame.merged_column_pairs.iter().any(|&(a, b)| !self.are_slots_comparable(a, b))
            || frame.sources.iter().any(|&source| self.sources[source].is_open());
        if has_unchecked_join {
            self.policy_references.failure_stage = FailureStage::Filter;
        }
        // These joins pair a row according to which other rows exist.
        let has_ordered_join = frame.sources.iter().any(|&source| {
            let start = self.sources[source].start_token;
            (2..=4).any(|distance| self.tokens.is_any_of(start.wrapping_sub(distance), "asof positional"))
        });
        if has_ordered_join {
            return;
        }
        let join_conditions = frame.conditions.iter().filter(|(_, _, is_inner)| *is_inner && !frame.has_outer_join);
        let conditions = select.filter.iter().chain(join_conditions.map(|(condition, ..)| *condition));
        let conjuncts: Vec<&Expr> = conditions.flat_map(Expr::conjuncts).collect();
        let mut equalities: Vec<(Slot, Slot)> = conjuncts.iter().filter_map(|it| self.find_equality(it)).collect();
        equalities.extend(frame.merged_column_pairs.iter().filter(|_| !frame.has_outer_join));
        // Equality is transitive for integers. For text it depends on each column's collation.
        equalities.retain(|&(left, right)| [left, right].iter().all(|&it| self.get_slot_type(it) == Type::Integer));

        let mut pushed = Vec::new();
        let candidates = conjuncts.iter().filter_map(|&predicate| Some((predicate, self.find_subject(predicate)?)));
        for (predicate, subject) in candidates.take(MAX_PUSHED_PREDICATES) {
            let Some(slot) = self.get_slot(subject) else { continue };
            let equal_slots = equalities
                .iter()
                .filter_map(|&(left, right)| (left == slot).then_some(right).or((right == slot).then_some(left)));
            // An engine converts a string or a parameter to the column's own integer type, which may be narrower.
            let has_only_numbers = predicate
                .args
                .iter()
                .all(|operand| std::ptr::eq(operand, subject) || self.get_text(operand).parse::<i64>().is_ok());
            let equal_slots = equal_slots.filter(|&other| {
                self.are_slots_comparable(slot, other)
                    && (has_only_numbers || self.get_declared_type(other) == self.get_declared_type(slot))
            });
            for Slot { source, column } in [slot].into_iter().chain(equal_slots.take(MAX_PUSHED_PREDICATES)) {
                if self.sources[source].table.is_some() && frame.sources.contains(&source) {
                    pushed.push(PushedPredicate {
                        table_token: self.sources[source].start_token,
                        column,
                        tokens: (predicate.first, predicate.last),
                        column_tokens: (subject.first, subject.last),
                    });
                }
            }
        }
        self.policy_references.pushed_predicates.append(&mut pushed);
    }

    fn get_declared_type(&self, slot: Slot) -> Option<&str> {
        let (table, column) = self.get_origin(slot)?;
        Some(&self.visible?.schema.tables[table].columns[column].data_type)
    }

    fn find_equality(&self, predicate: &Expr) -> Option<(Slot, Slot)> {
        match (&predicate.kind, &predicate.args[..]) {
            (&Kind::Compare(operator), [left, right]) if self.tokens.get_raw_text(operator) == "=" => {
                self.get_unmerged_slot(left).zip(self.get_unmerged_slot(right))
            }
            _ => None,
        }
    }

    /// After an outer join with USING, an unqualified name may stand for either side's column.
    fn get_unmerged_slot(&self, expr: &Expr) -> Option<Slot> {
        let may_be_merged = self.frame.has_outer_join && !self.frame.merged_column_pairs.is_empty();
        let is_qualified = matches!(expr.kind, Kind::Column(path) if path.len > 1);
        self.get_slot(expr).filter(|_| is_qualified || !may_be_merged)
    }

    /// The column that `predicate` compares with constants, if filtering its table first keeps the result.
    fn find_subject<'e>(&self, predicate: &'e Expr) -> Option<&'e Expr> {
        let (subject, constants) = match (&predicate.kind, &predicate.args[..]) {
            (&Kind::Compare(operator), _) if self.tokens.get_raw_text(operator) == "<=>" => return None,
            (Kind::Compare(_), [constant, subject]) if is_constant(constant) => {
                (subject, std::slice::from_ref(constant))
            }
            (Kind::Compare(_) | Kind::In(_) | Kind::Between(_) | Kind::Like, [subject, rest @ ..])
                if !rest.is_empty() =>
            {
                (subject, rest)
            }
            // Unlike the forms above, IS accepts the nulls that an outer join adds for a removed row.
            (Kind::Is, [subject, rest @ ..]) if !self.frame.has_outer_join => (subject, rest),
            _ => return None,
        };
        let is_pushable = predicate.last - predicate.first < MAX_PREDICATE_TOKENS
            && self.get_unmerged_slot(subject).is_some()
            && constants.iter().all(is_constant)
            && self.is_leakproof(predicate);
        is_pushable.then_some(subject)
    }
}

fn is_constant(expr: &Expr) -> bool {
    matches!(expr.kind, Kind::Literal(_) | Kind::Operator(_) | Kind::Cast(..)) && expr.args.iter().all(is_constant)
}
