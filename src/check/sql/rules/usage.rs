//! An index of a query's expressions, for tracing how a value is used. Most autofixes are exact only in some contexts.

use std::cell::Cell;

use super::inference::{TYPE_PRESERVING_FUNCTIONS, infer_type};
use crate::check::sql::checker::Checker;
use crate::dialect::sql::Type;
use crate::syntax::sql::TokenIndex;
use crate::syntax::sql::tree::{Expr, Factor, JoinTree, Kind, Operand, Query, Relation};

const ARITHMETIC_FUNCTIONS: &str = "sum avg abs subtract multiply";
const STRING_FUNCTIONS: &str = "concat concat_ws group_concat string_agg length substr substring replace instr";
/// Bounds the work for one query. Once it is exhausted, no usage is known and so no autofix applies.
const MAX_STEPS: usize = 500_000;
const MAX_ALIAS_DEPTH: usize = 6;

pub(crate) struct Node<'a> {
    pub expr: &'a Expr,
    parent: Option<usize>,
    /// Whether it is a top-level item of a select list.
    pub is_item: bool,
    /// The name by which other clauses reference that item.
    pub output_name: Option<TokenIndex>,
}

pub(crate) struct ExprIndex<'a> {
    pub nodes: Vec<Node<'a>>,
    pub queries: Vec<&'a Query>,
    /// The node of each call, cast and literal, by its name, type or value token.
    node_by_token: Vec<Option<usize>>,
    remaining_steps: Cell<usize>,
}

/// Every way in which a value is used, followed through arithmetic, aggregates, subqueries and aliases.
#[derive(Default)]
pub(crate) struct Usage {
    pub in_division: bool,
    pub in_arithmetic: bool,
    pub in_sum: bool,
    /// It is converted to text.
    pub in_string: bool,
    /// It is a result column, with no arithmetic applied.
    pub in_output: bool,
    pub compared_with_number: bool,
    pub compared_with_text: bool,
    pub compared_with_unknown: bool,
    /// An expression that contains it is compared with text. SQLite converts that text only for a CAST or a column.
    pub indirectly_compared_with_text: bool,
}

impl Usage {
    pub(crate) fn is_compared(&self) -> bool {
        self.compared_with_number || self.compared_with_text || self.compared_with_unknown
    }
}

impl<'a> ExprIndex<'a> {
    pub(crate) fn new(query: &'a Query, token_count: usize) -> Self {
        let node_by_token = vec![None; token_count + 1];
        let mut index =
            Self { nodes: Vec::new(), queries: Vec::new(), node_by_token, remaining_steps: Cell::new(MAX_STEPS) };
        index.add_query(query, None, &[]);
        index
    }

    pub(crate) fn find_node(&self, token: TokenIndex) -> Option<&Node<'a>> {
        Some(&self.nodes[(*self.node_by_token.get(token)?)?])
    }

    pub(crate) fn get_parent(&self, node: &Node) -> Option<&'a Expr> {
        node.parent.map(|parent| self.nodes[parent].expr)
    }

    pub(crate) fn get_parent_node(&self, node: &Node) -> Option<&Node<'a>> {
        node.parent.map(|parent| &self.nodes[parent])
    }

    /// `None` if the query is too large to trace.
    pub(crate) fn trace_usage(&self, checker: &Checker, node: &Node) -> Option<Usage> {
        let mut usage = Usage::default();
        self.trace_node(checker, node, (true, false), 0, &mut usage)?;
        Some(usage)
    }

    fn consume_steps(&self, count: usize) -> Option<()> {
        let remaining = self.remaining_steps.get().checked_sub(count);
        self.remaining_steps.set(remaining.unwrap_or(0));
        remaining.map(|_| ())
    }

    /// `is_direct`: only aliases lie between the value and `node`. `is_computed`: arithmetic does.
    fn trace_node(
        &self,
        checker: &Checker,
        node: &Node,
        (is_direct, mut is_computed): (bool, bool),
        alias_depth: usize,
        usage: &mut Usage,
    ) -> Option<()> {
        let tokens = checker.tokens;
        usage.in_output |= node.is_item && !is_computed;
        if let Some(name) = node.output_name {
            self.consume_steps(self.nodes.len())?;
            let name = tokens.get_unquoted_text(name);
            for other in self.nodes.iter().filter(|other| !std::ptr::eq(*other, node)) {
                let is_table_column =
                    || checker.get_slot(other.expr).is_some_and(|slot| checker.get_origin(slot).is_some());
                if matches!(other.expr.kind, Kind::Column(path) if tokens.get_unquoted_text(path.last()).eq_ignore_ascii_case(&name))
                    && !is_table_column()
                {
                    (alias_depth < MAX_ALIAS_DEPTH).then_some(())?;
                    self.trace_node(checker, other, (is_direct, is_computed), alias_depth + 1, usage)?;
                }
            }
        }
        let Some(parent) = node.parent.map(|parent| &self.nodes[parent]) else { return Some(()) };
        let args = &parent.expr.args;
        self.consume_steps(args.len() + 1)?;
        let position = args.iter().position(|arg| std::ptr::eq(arg, node.expr)).unwrap_or(0);
        let mut record_comparison = |other: &Expr| match infer_type(checker, other) {
            Type::Unknown | Type::Other => usage.compared_with_unknown = true,
            kind if kind.is_number() || kind == Type::Boolean => usage.compared_with_number = true,
            _ => {
                usage.compared_with_text = true;
                usage.indirectly_compared_with_text |= !is_direct;
            }
        };
        match &parent.expr.kind {
            Kind::Compare(_) | Kind::Between(_) | Kind::In(_) | Kind::Quantified(_) | Kind::Is => {
                let others = if position == 0 { args.get(1..)? } else { &args[..1] };
                others.iter().filter(|other| !tokens.is_any_of(other.first, "null")).for_each(record_comparison);
                return Some(());
            }
            Kind::Case { has_operand: true } if position == 0 => {
                args[1..].as_chunks::<2>().0.iter().for_each(|branch| record_comparison(&branch[0]));
                return Some(());
            }
            Kind::Case { has_operand: true } if position % 2 == 1 && position + 1 < args.len() => {
                record_comparison(&args[0]);
                return Some(());
            }
            Kind::Case { .. } | Kind::Query(_) | Kind::Other => {}
            // Row values are compared element by element, which is not followed.
            Kind::Row => return None,
            Kind::Operator(operator) if tokens.is_any_of(*operator, "/") => {
                (usage.in_division, usage.in_arithmetic) = (true, true);
                return Some(());
            }
            Kind::Operator(operator) if !tokens.is_any_of(*operator, "||") => {
                (usage.in_arithmetic, is_computed) = (true, true)
            }
            Kind::Call(call) if position >= call.argument_count => return Some(()),
            Kind::Call(call) if tokens.is_any_of(call.name, ARITHMETIC_FUNCTIONS) => {
                usage.in_sum |= tokens.is_any_of(call.name, "sum");
                (usage.in_arithmetic, is_computed) = (true, true);
            }
            Kind::Call(call) if tokens.is_any_of(call.name, TYPE_PRESERVING_FUNCTIONS) => {
                if tokens.is_any_of(call.name, "nullif") {
                    args.iter().take(2).filter(|arg| !std::ptr::eq(*arg, node.expr)).for_each(record_comparison);
                }
            }
            kind => {
                usage.in_string |= match kind {
                    Kind::Call(call) => tokens.is_any_of(call.name, STRING_FUNCTIONS),
                    Kind::Cast(..) => infer_type(checker, parent.expr) == Type::Text,
                    _ => matches!(kind, Kind::Operator(_) | Kind::Like),
                };
                return Some(());
            }
        }
        self.trace_node(checker, parent, (false, is_computed), alias_depth, usage)
    }

    fn add_expr(&mut self, expr: &'a Expr, parent: Option<usize>) -> usize {
        let index = self.nodes.len();
        self.nodes.push(Node { expr, parent, is_item: false, output_name: None });
        match &expr.kind {
            Kind::Call(call) => self.node_by_token[call.name] = Some(index),
            Kind::Cast(token, _) | Kind::Literal(token) => self.node_by_token[*token] = Some(index),
            Kind::Query(query) => self.add_query(query, Some(index), &[]),
            _ => {}
        }
        expr.args.iter().for_each(|arg| _ = self.add_expr(arg, Some(index)));
        index
    }

    fn add_roots(&mut self, exprs: &mut dyn Iterator<Item = &'a Expr>) {
        exprs.for_each(|expr| _ = self.add_expr(expr, None));
    }

    /// `parent` is the subquery expression, if it is one. `column_names` override the names of its result columns.
    fn add_query(&mut self, query: &'a Query, parent: Option<usize>, column_names: &[TokenIndex]) {
        self.queries.push(query);
        query.ctes.iter().for_each(|cte| self.add_query(&cte.query, None, &cte.alias.columns));
        let first_items =
            if let Some(Operand::Select(first)) = query.operands.first() { &first.items[..] } else { &[] };
        for (operand_index, operand) in query.operands.iter().enumerate() {
            let select = match operand {
                Operand::Select(select) => select,
                Operand::Query(inner) => {
                    self.add_query(inner, parent, column_names);
                    continue;
                }
                Operand::Values(rows) => {
                    self.add_roots(&mut rows.iter());
                    continue;
                }
            };
            for (position, item) in select.items.iter().enumerate() {
                let first_item = first_items.get(position).unwrap_or(item);
                let inherited_name = match first_item.expr.kind {
                    Kind::Column(path) if operand_index > 0 => Some(path.last()),
                    _ => None,
                };
                let index = self.add_expr(&item.expr, parent);
                self.nodes[index].is_item = parent.is_none();
                self.nodes[index].output_name =
                    column_names.get(position).copied().or(first_item.alias).or(inherited_name);
            }
            select.from.iter().for_each(|joined| self.add_joined(joined));
            let conditions = [&select.filter, &select.having, &select.qualify].into_iter().flatten();
            let windows = select.windows.iter().flat_map(|(_, exprs)| exprs);
            self.add_roots(&mut conditions.chain(&select.group).chain(&select.distinct_on).chain(windows));
        }
        self.add_roots(&mut query.order.iter().chain(&query.limit).chain(&query.offset));
    }

    fn add_joined(&mut self, joined: &'a JoinTree) {
        self.add_factor(&joined.first);
        for join in &joined.joins {
            self.add_factor(&join.factor);
            self.add_roots(&mut join.on.iter());
        }
    }

    fn add_factor(&mut self, factor: &'a Factor) {
        self.add_roots(&mut factor.exprs.iter());
        match &factor.relation {
            Relation::Derived { query, .. } => {
                self.add_query(query, None, factor.alias.as_ref().map_or(&[], |alias| &alias.columns));
            }
            Relation::Function { call, .. } => _ = self.add_expr(call, None),
            Relation::Nested(joined) => self.add_joined(joined),
            Relation::Pivot(inner) => self.add_factor(inner),
            Relation::Table(..) | Relation::JsonTable(_) => {}
        }
    }
}
