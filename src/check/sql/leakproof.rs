//! Finds where a query can fail on a row. Such an error can quote the row or reveal that it exists, so a scoped table
//! then needs an optimization barrier. Any construct that is not listed here is assumed to be able to fail.

use super::barrier::FailureStage;
use super::checker::{Checker, Resolution, Slot};
use crate::dialect::Dialect;
use crate::dialect::sql::Type;
use crate::syntax::sql::Lexeme;
use crate::syntax::sql::tree::{Expr, Factor, JoinTree, Kind, Operand, Query, Relation, Select};

/// D1's limit on the length of a LIKE pattern.
const MAX_PATTERN_BYTES: usize = 50;

/// A value whose evaluation cannot fail.
#[derive(Clone, Copy)]
enum Term<'a> {
    /// A value of this declared type, which is empty if unknown.
    Typed(&'a str),
    Integer,
    Number,
    String,
    Boolean,
    Null,
    Parameter,
}

impl<'a> Checker<'a> {
    pub(crate) fn record_failure_stage(&mut self, query: &Query) {
        let stage = match &query.operands[..] {
            [Operand::Select(select)] if self.has_leakproof_inputs(query) && self.has_leakproof_filters(select) => {
                list_outputs(select)
                    .chain(&query.order)
                    .map(|expr| self.classify_output(expr))
                    .max()
                    .unwrap_or_default()
            }
            _ if self.is_leakproof_query(query) => FailureStage::Never,
            _ => FailureStage::Filter,
        };
        self.policy_references.failure_stage = self.policy_references.failure_stage.max(stage);
    }

    fn classify_output(&self, expr: &Expr) -> FailureStage {
        match &expr.kind {
            _ if self.is_leakproof_output(expr) => FailureStage::Never,
            Kind::Query(query) if !self.is_leakproof_query(query) => FailureStage::Filter,
            _ => expr.args.iter().map(|argument| self.classify_output(argument)).fold(FailureStage::Output, Ord::max),
        }
    }

    /// The planner may merge a subquery's select list into a predicate, so every part of it counts.
    fn is_leakproof_query(&self, query: &Query) -> bool {
        self.has_leakproof_inputs(query)
            // A set operation converts its operands to a common type, and its columns have no single origin.
            && (query.operands.len() == 1 || (self.has_infallible_coercion() && !self.policy_references.has_computed_column))
            && query.order.iter().all(|term| self.is_leakproof_output(term))
            && query.operands.iter().all(|operand| match operand {
                Operand::Select(select) => {
                    self.has_leakproof_filters(select) && list_outputs(select).all(|expr| self.is_leakproof_output(expr))
                }
                Operand::Query(inner) => self.is_leakproof_query(inner),
                Operand::Values(_) => false,
            })
    }

    fn has_leakproof_inputs(&self, query: &Query) -> bool {
        query.ctes.iter().all(|cte| self.is_leakproof_query(&cte.query))
            && query.limit.iter().chain(&query.offset).all(|count| matches!(count.kind, Kind::Literal(_)))
    }

    fn has_leakproof_filters(&self, select: &Select) -> bool {
        select.from.iter().all(|tree| self.is_leakproof_join(tree))
            && [&select.filter, &select.having, &select.qualify].into_iter().flatten().all(|it| self.is_leakproof(it))
    }

    fn is_leakproof_join(&self, tree: &JoinTree) -> bool {
        let is_leakproof_factor = |factor: &Factor| match &factor.relation {
            Relation::Table(..) => factor.exprs.is_empty(),
            Relation::Derived { query, .. } => factor.exprs.is_empty() && self.is_leakproof_query(query),
            Relation::Nested(inner) => factor.alias.is_none() && self.is_leakproof_join(inner),
            _ => false,
        };
        is_leakproof_factor(&tree.first)
            && tree.joins.iter().all(|join| {
                is_leakproof_factor(&join.factor) && join.on.as_ref().is_none_or(|on| self.is_leakproof(on))
            })
    }

    fn is_leakproof_output(&self, expr: &Expr) -> bool {
        match expr.kind {
            Kind::Star(_) => expr.args.is_empty(),
            Kind::Column(_) if matches!(self.get_resolution(expr), Resolution::Output(_)) => true,
            _ => self.classify_term(expr).is_some() || self.is_leakproof(expr),
        }
    }

    /// Whether `predicate` cannot fail, whatever the row.
    pub(crate) fn is_leakproof(&self, predicate: &Expr) -> bool {
        match (&predicate.kind, &predicate.args[..]) {
            (Kind::And | Kind::Or | Kind::Not, terms) => terms.iter().all(|term| self.is_leakproof(term)),
            (Kind::Exists, [Expr { kind: Kind::Query(query), .. }]) => self.is_leakproof_query(query),
            (Kind::Is, [operand]) if self.tokens.is_any_of(predicate.last, "null") => {
                self.classify_term(operand).is_some()
            }
            (Kind::Is, [operand]) => self.is_leakproof(operand),
            (Kind::In(_), [subject, Expr { kind: Kind::Query(query), .. }]) => {
                self.are_comparable(self.classify_term(subject), self.classify_subquery(query))
            }
            (Kind::Compare(_) | Kind::In(_) | Kind::Between(_) | Kind::Is, [subject, others @ ..]) => {
                let subject = self.classify_term(subject);
                subject.is_some() && others.iter().all(|other| self.are_comparable(subject, self.classify_term(other)))
            }
            // PostgreSQL rejects a trailing backslash, and SQLite a long pattern, only once a row reaches it.
            (Kind::Like, [subject, pattern]) => {
                let text = self.get_text(pattern);
                self.tokens.is_any_of(pattern.first - 1, "like ilike")
                    && matches!(self.classify_term(pattern), Some(Term::String))
                    && !text.contains('\\')
                    && text.len() <= MAX_PATTERN_BYTES
                    && matches!(self.classify_term(subject), Some(Term::Typed(name)) if Type::from_name(name) == Type::Text)
            }
            (Kind::Column(_) | Kind::Literal(_), _) => {
                self.are_comparable(self.classify_term(predicate), Some(Term::Boolean))
            }
            _ => false,
        }
    }

    fn classify_term(&self, expr: &Expr) -> Option<Term<'a>> {
        match (&expr.kind, &expr.args[..]) {
            (Kind::Column(_), _) => self.classify_slot(self.get_slot(expr)?),
            (&Kind::Literal(token), _) => match self.tokens[token].lexeme {
                Lexeme::String => Some(Term::String),
                Lexeme::Number if self.tokens.get_raw_text(token).parse::<i64>().is_ok() => Some(Term::Integer),
                Lexeme::Number => Some(Term::Number),
                Lexeme::Word if self.tokens.is_any_of(token, "null") => Some(Term::Null),
                Lexeme::Word if self.tokens.is_any_of(token, "true false") => Some(Term::Boolean),
                Lexeme::Parameter | Lexeme::Operator | Lexeme::Punctuation(_) => Some(Term::Parameter),
                _ => None,
            },
            (&Kind::Operator(token), [operand]) if self.tokens.get_raw_text(token) == "-" => {
                self.classify_term(operand).filter(|term| matches!(term, Term::Integer | Term::Number))
            }
            (&Kind::Cast(first, last), []) => Some(Term::Typed(self.tokens.get_text_between(first, last))),
            // An aggregate reads only rows that passed every predicate.
            (Kind::Call(call), arguments) if !call.over && self.get_resolution(expr) == Resolution::Aggregate => {
                match arguments {
                    _ if self.tokens.is_any_of(call.name, "count") => {
                        arguments.iter().all(|it| self.is_leakproof_output(it)).then_some(Term::Typed("bigint"))
                    }
                    [argument] if self.tokens.is_any_of(call.name, "min max sum avg") => self.classify_term(argument),
                    _ => None,
                }
            }
            // Any other scalar subquery fails if it returns two rows.
            (Kind::Query(query), _) => match &query.operands[..] {
                [Operand::Select(select)] if select.group.is_empty() && !select.group_all => {
                    let is_own_column = |argument: &Expr| {
                        let is_own = |slot: Slot| self.sources[slot.source].start_token > select.select_token;
                        matches!(argument.kind, Kind::Star(_)) || self.get_slot(argument).is_some_and(is_own)
                    };
                    let item = &select.items.first()?.expr;
                    let is_one_row = item.as_call().is_some() && item.args.iter().all(is_own_column);
                    is_one_row.then(|| self.classify_subquery(query))?
                }
                _ => None,
            },
            _ => None,
        }
    }

    /// The only column of a subquery that cannot fail.
    fn classify_subquery(&self, query: &Query) -> Option<Term<'a>> {
        let [Operand::Select(select)] = &query.operands[..] else { return None };
        let [item] = &select.items[..] else { return None };
        let is_leakproof = self.has_leakproof_inputs(query)
            && self.has_leakproof_filters(select)
            && list_outputs(select).skip(1).chain(&query.order).all(|expr| self.is_leakproof_output(expr));
        // A subquery's literal has a fixed type, unlike a literal operand.
        let term = is_leakproof.then(|| self.classify_term(&item.expr))??;
        Some(if let Term::Typed(_) = term { term } else { Term::Typed("") })
    }

    /// A view's column and a generated column are expressions, which can fail.
    fn classify_slot(&self, slot: Slot) -> Option<Term<'a>> {
        let Some((table, column)) = self.get_origin(slot) else { return Some(Term::Typed("")) };
        let table = &self.visible?.schema.tables[table];
        let column = &table.columns[column];
        let data_type = if column.labels.is_empty() { &column.data_type } else { "enum" };
        (!table.view && column.reads.is_empty() && !column.invisible).then_some(Term::Typed(data_type))
    }

    pub(crate) fn are_slots_comparable(&self, left: Slot, right: Slot) -> bool {
        self.are_comparable(self.classify_slot(left), self.classify_slot(right))
    }

    /// SQLite and MySQL compare values of any two types without an error.
    fn has_infallible_coercion(&self) -> bool {
        matches!(self.engine.dialect, Dialect::Sqlite | Dialect::Mysql)
    }

    /// Whether comparing two terms needs no conversion of a column that can fail.
    fn are_comparable(&self, left: Option<Term>, right: Option<Term>) -> bool {
        let (Some(left), Some(right)) = (left, right) else { return false };
        let (name, other) = match (left, right) {
            _ if self.has_infallible_coercion() => return true,
            (Term::Null, _) | (_, Term::Null) | (Term::Integer, Term::Integer) | (Term::Boolean, Term::Boolean) => {
                return true;
            }
            (Term::Typed(name), other) | (other, Term::Typed(name)) => (name, other),
            _ => return false,
        };
        // PostgreSQL converts a literal or parameter to the column's type before it reads a row. DuckDB may convert
        // the column instead, even between two numeric types.
        let is_postgres = self.engine.dialect == Dialect::Postgres;
        match (Type::from_name(name), other) {
            (Type::Unknown | Type::Json | Type::Array, _) => false,
            (Type::Other, _) if !["uuid", "citext", "enum"].iter().any(|it| name.eq_ignore_ascii_case(it)) => false,
            (Type::Integer | Type::Float, Term::Integer) | (Type::Boolean, Term::Boolean) => true,
            (Type::Text, Term::String) => true,
            (_, Term::Integer | Term::Number | Term::String | Term::Parameter) => is_postgres,
            (family, Term::Typed(other)) => match (family, Type::from_name(other)) {
                (Type::Integer, Type::Integer) | (Type::Text, Type::Text) => true,
                (Type::Date | Type::Timestamp, Type::Date | Type::Timestamp) if is_postgres => true,
                (Type::Integer | Type::Decimal, Type::Integer | Type::Decimal) if is_postgres => true,
                _ => name.eq_ignore_ascii_case(other) && (is_postgres || family != Type::Other || name != "enum"),
            },
            _ => false,
        }
    }
}

fn list_outputs(select: &Select) -> impl Iterator<Item = &Expr> {
    let windows = select.windows.iter().flat_map(|(_, exprs)| exprs);
    select.items.iter().map(|item| &item.expr).chain(&select.group).chain(&select.distinct_on).chain(windows)
}
