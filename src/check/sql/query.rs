//! Traverses queries, CTEs and SELECT clauses in the order in which their names enter scope.

use std::borrow::Cow;
use std::rc::Rc;

use super::checker::{Checker, Clause, CteBinding, Frame, Resolution, Slot, Source};
use super::rules;
use super::shape::{Output, Shape};
use crate::diagnostic::{Diagnostic, DiagnosticCode};
use crate::dialect::sql::{AliasScope, Type};
use crate::syntax::sql::tree::{Expr, Kind, Operand, Path, Query, Select, SelectItem};
use crate::syntax::sql::{Lexeme, TokenIndex};

/// No supported engine returns more. Without a limit, nested `SELECT *, *` doubles the count at each level.
const MAX_COLUMNS: usize = 4096;
/// Subqueries keep their columns until the check ends, so this bounds its memory.
const MAX_EXPANDED_COLUMNS: usize = 250_000;
const MAX_CTES: usize = 1000;

impl<'a> Checker<'a> {
    /// `recursive_cte` is the index and column list of the CTE that `query` defines, if later operands can reference
    /// it.
    pub(crate) fn check_query(&mut self, query: &'a Query, recursive_cte: Option<(usize, &[TokenIndex])>) -> Shape<'a> {
        let outer_ctes = self.ctes.len();
        self.check_ctes(query);
        let mut shape = Shape::default();
        let is_simple = matches!(query.operands[..], [Operand::Select(_)]);
        for (index, operand) in query.operands.iter().enumerate() {
            let (next, token_index) = match operand {
                Operand::Select(select) => {
                    (self.check_select(select, if is_simple { &query.order } else { &[] }), select.select_token)
                }
                Operand::Values(rows) => (self.check_values(rows), query.anchor),
                Operand::Query(inner) => (self.check_query(inner, recursive_cte.filter(|_| index == 0)), inner.anchor),
            };
            if index > 0 {
                rules::column_counts::merge_set_operand(self, &mut shape, next, query.by_name, token_index);
                continue;
            }
            shape = next;
            shape.key.take_if(|_| query.operands.len() > 1);
            if let Some((cte, columns)) = recursive_cte.filter(|_| query.operands.len() > 1) {
                let mut first = self.rename_outputs(shape.clone(), columns);
                first.outputs.iter_mut().for_each(|output| (output.data_type, output.origin) = (Type::Unknown, None));
                (self.ctes[cte].shape, self.ctes[cte].is_being_defined) = (Some(Rc::new(first)), false);
            }
        }
        if !is_simple && !query.order.is_empty() {
            self.check_compound_order(query, &shape);
        }
        for count in query.limit.iter().chain(&query.offset) {
            self.push_frame(Frame::default());
            self.check_expr(count);
            self.pop_frame();
        }
        self.ctes.truncate(outer_ctes);
        shape
    }

    fn check_ctes(&mut self, query: &'a Query) {
        let start = self.ctes.len();
        if start + query.ctes.len() > MAX_CTES {
            return self.report_limit_exceeded("CTEs", MAX_CTES, query.anchor);
        }
        let is_recursive = query.recursive || self.engine.supports_implicit_recursion;
        if is_recursive {
            self.ctes.extend(query.ctes.iter().map(|cte| CteBinding {
                name: cte.alias.name,
                shape: None,
                is_being_defined: false,
            }));
        }
        for (index, cte) in (start..).zip(&query.ctes) {
            if is_recursive {
                self.ctes[index].is_being_defined = true;
            }
            let shape = self.check_query(&cte.query, is_recursive.then_some((index, &cte.alias.columns)));
            rules::column_counts::check_named_query(self, &shape, &cte.alias);
            let shape = Some(Rc::new(self.rename_outputs(shape, &cte.alias.columns)));
            let binding = CteBinding { name: cte.alias.name, shape, is_being_defined: false };
            if is_recursive {
                self.ctes[index] = binding
            } else {
                self.ctes.push(binding)
            }
            if self.restricted {
                self.policy_references.ctes.push((cte.alias.name, cte.alias.name, false));
            }
        }
    }

    pub(crate) fn report_limit_exceeded(&mut self, description: &str, max: usize, token_index: TokenIndex) {
        self.report_not_read_only(Diagnostic::error(
            DiagnosticCode::TooLarge,
            self.tokens.get_span(token_index, token_index),
            format!("the query exceeds the limit of {max} {description}"),
        ));
    }

    /// Counts `count` further expanded columns. Reports `too-large` and returns false past the limit.
    pub(crate) fn reserve_columns(&mut self, count: usize, token: TokenIndex) -> bool {
        self.expanded_column_count += count;
        let is_within_limit = self.expanded_column_count <= MAX_EXPANDED_COLUMNS;
        if !is_within_limit {
            self.report_limit_exceeded("columns in all subqueries together", MAX_EXPANDED_COLUMNS, token);
        }
        is_within_limit
    }

    pub(crate) fn rename_outputs(&self, mut shape: Shape<'a>, names: &[TokenIndex]) -> Shape<'a> {
        shape.outputs.resize_with(shape.outputs.len().max(names.len()), Output::default);
        for (output, &name) in shape.outputs.iter_mut().zip(names) {
            output.name = self.tokens.get_normalized_name(name);
        }
        let mut renamed = Shape::new(shape.outputs, shape.is_open);
        renamed.key = shape.key;
        renamed
    }

    fn check_values(&mut self, rows: &'a [Expr]) -> Shape<'a> {
        self.push_frame(Frame::default());
        rows.iter().for_each(|row| _ = self.check_expr(row));
        self.pop_frame();
        let (prefix, first_number) = self.engine.values_column_naming;
        let name = |index: usize| format!("{prefix}{}", first_number + index);
        let width = rows.first().map_or(0, |row| row.args.len());
        Shape::new((0..width).map(|index| Output { name: name(index).into(), ..Output::default() }).collect(), false)
    }

    fn check_compound_order(&mut self, query: &'a Query, shape: &Shape<'a>) {
        let shape = Rc::new(shape.clone());
        // SQLite and DuckDB also accept an alias or expression of any operand.
        let accepts_any_operand = self.engine.alias_scope >= AliasScope::InFilters;
        let selects = || {
            query
                .operands
                .iter()
                .filter_map(|operand| if let Operand::Select(select) = operand { Some(select) } else { None })
        };
        for term in &query.order {
            let last_name = self.tokens.get_unquoted_text(term.last);
            let is_named_by = |item: &SelectItem| {
                matches!(item.expr.kind, Kind::Star(_))
                    || [item.expr.last]
                        .iter()
                        .chain(&item.alias)
                        .any(|&token_index| self.tokens.get_unquoted_text(token_index).eq_ignore_ascii_case(&last_name))
            };
            let is_known = accepts_any_operand && selects().take(16).flat_map(|select| &select.items).any(is_named_by);
            self.sources.push(Source { shape: (!is_known).then(|| shape.clone()), ..Source::default() });
            self.push_frame(Frame {
                sources: vec![self.sources.len() - 1],
                scope_range: 0..1,
                clause: Clause::Order,
                ..Frame::default()
            });
            self.check_expr(term);
            self.pop_frame();
        }
    }

    fn check_select(&mut self, select: &'a Select, order: &'a [Expr]) -> Shape<'a> {
        let errors_before = self.analysis.diagnostics.len();
        self.push_frame(Frame { select: Some(select), ..Frame::default() });
        select.from.iter().for_each(|joined| self.check_from_item(joined));
        let all = 0..self.frame.sources.len();
        (self.frame.scope_range, self.frame.clause) = (all.clone(), Clause::Select);
        self.frame.shape.outputs.reserve(select.items.len());
        select.items.iter().for_each(|item| self.check_select_item(item));

        self.frame.clause = Clause::On;
        for index in 0..self.frame.conditions.len() {
            let (condition, scope_range, _) = self.frame.conditions[index].clone();
            self.frame.scope_range =
                if self.engine.supports_forward_join_references { all.clone() } else { scope_range };
            self.check_condition(condition);
        }
        self.frame.scope_range = all;
        for (clause, condition) in
            [(Clause::Where, &select.filter), (Clause::Having, &select.having), (Clause::Qualify, &select.qualify)]
        {
            self.frame.clause = clause;
            condition.iter().for_each(|condition| self.check_condition(condition));
        }
        self.frame.clause = Clause::Group;
        select.group.iter().for_each(|term| self.check_group_or_order_term(term));
        self.frame.clause = Clause::Order;
        select.windows.iter().flat_map(|(_, exprs)| exprs).for_each(|expr| _ = self.check_expr(expr));
        select.distinct_on.iter().chain(order).for_each(|term| self.check_group_or_order_term(term));

        if self.restricted {
            self.record_pushed_predicates(select);
        }
        rules::check_select(self, select, order, errors_before);
        self.expand_metrics(select);
        self.pop_frame().shape
    }

    /// A term of GROUP BY or ORDER BY, which may be a result column's name or number.
    fn check_group_or_order_term(&mut self, term: &'a Expr) {
        let (open, width) = (self.frame.shape.is_open, self.frame.shape.outputs.len());
        match term.kind {
            Kind::GroupingSets | Kind::Row if self.frame.clause == Clause::Group => {
                term.args.iter().for_each(|term| self.check_group_or_order_term(term))
            }
            Kind::Literal(token_index) if self.tokens[token_index].lexeme == Lexeme::Number => {
                match self.tokens.get_raw_text(token_index).parse::<usize>() {
                    Ok(position) if !open && !(1..=width).contains(&position) => {
                        let message = format!("there is no result column {position}; the query has {width}");
                        self.report_diagnostic(Diagnostic::error(
                            DiagnosticCode::UnknownColumn,
                            self.get_span(term),
                            message,
                        ));
                    }
                    Ok(position) if !open => self.record_output_reference(position - 1, token_index),
                    _ => {}
                }
            }
            Kind::Literal(token_index)
                if self.tokens[token_index].lexeme == Lexeme::String
                    && rules::quotes::check_string_used_as_alias(self, token_index) => {}
            Kind::Column(path @ Path { first, len: 1 }) => {
                let name = self.tokens.get_normalized_name(first);
                let is_order = self.frame.clause == Clause::Order;
                // SQLite matches only aliases and columns expanded from `*`.
                let is_referenceable =
                    |output: &Output| output.aliased || output.expr.is_none() || !self.engine.supports_quote_fallback;
                match self.frame.shape.find_output(&name, &|_, output| {
                    is_referenceable(output) && self.is_same_column_name(&output.name, &name)
                }) {
                    Some(output) if is_order => self.record_output_reference(output, first),
                    _ => _ = self.check_column(path, true, false),
                }
            }
            _ => _ = self.check_expr(term),
        }
    }

    pub(crate) fn record_output_reference(&mut self, output: usize, token_index: TokenIndex) {
        self.resolutions[token_index] = Resolution::Output(output);
        let Output { expr, slot, has_aggregate, .. } = self.frame.shape.outputs[output];
        self.output_references.push((token_index, expr, slot));
        if has_aggregate {
            rules::aggregates::check_aggregate_alias(self, token_index);
        }
    }

    fn check_select_item(&mut self, item: &'a SelectItem) {
        if self.frame.shape.outputs.len() > MAX_COLUMNS {
            return self.report_limit_exceeded("result columns", MAX_COLUMNS, item.expr.first);
        }
        let expr = &item.expr;
        if let Kind::Star(path) = expr.kind {
            expr.args.iter().for_each(|argument| _ = self.check_expr(argument));
            return self.expand_star(path, item);
        }
        let aggregates = self.frame.aggregates.len();
        let kind = self.check_expr(expr);
        let slot = self.get_slot(expr);
        rules::column_counts::check_result_column(self, expr);
        // DuckDB's COLUMNS, and UNNEST of a struct, return any number of columns.
        self.frame.shape.is_open |= self.engine.supports_duckdb_extensions && self.expands_to_columns(expr);
        let is_named_after_text = match expr.kind {
            // A whole row is named after its table, which the rewrite may rename.
            Kind::Column(path) => path.len == 1 && slot.is_none(),
            _ => !self.engine.folds_identifiers && !self.frame.shape.is_open,
        };
        if self.restricted && item.alias.is_none() && is_named_after_text {
            self.policy_references.unaliased_columns.push((expr.first, expr.last));
        }

        let output = Output {
            name: item
                .alias
                .map_or_else(|| self.get_default_column_name(expr), |alias| self.tokens.get_normalized_name(alias)),
            aliased: item.alias.is_some(),
            data_type: if kind == Type::Literal { Type::Unknown } else { kind },
            origin: slot.and_then(|slot| self.get_origin(slot)),
            expr: Some(expr),
            slot,
            has_aggregate: self.frame.aggregates.len() > aggregates,
        };
        self.frame.shape.outputs.push(output);
    }

    fn expands_to_columns(&self, expr: &Expr) -> bool {
        expr.as_call().is_some_and(|call| self.tokens.is_any_of(call.name, "columns unnest unlist"))
            || expr.args.iter().any(|argument| self.expands_to_columns(argument))
    }

    /// The name that the engine assigns to a result column without an alias.
    fn get_default_column_name(&self, expr: &'a Expr) -> Cow<'a, str> {
        match &expr.kind {
            Kind::Column(path) => self.tokens.get_normalized_name(path.last()),
            Kind::Field(name) => self.tokens.get_normalized_name(*name),
            Kind::Literal(token_index) if self.engine.uses_mysql_lexer => self.tokens.get_unquoted_text(*token_index),
            _ if !self.engine.folds_identifiers => self.get_text(expr).into(),
            Kind::Call(call) => self.tokens.get_normalized_name(call.name),
            Kind::Cast(..) | Kind::Other if !expr.args.is_empty() => self.get_default_column_name(&expr.args[0]),
            Kind::Query(query) => match query.operands.first() {
                Some(Operand::Select(select)) => select.items.first().map_or("".into(), |item| {
                    item.alias.map_or_else(
                        || self.get_default_column_name(&item.expr),
                        |alias| self.tokens.get_normalized_name(alias),
                    )
                }),
                _ => "".into(),
            },
            _ => "".into(),
        }
    }

    fn expand_star(&mut self, path: Path, item: &'a SelectItem) {
        let sources = match path.len {
            0 => self.frame.sources.clone(),
            _ => self.resolve_star_qualifier(path).into_iter().collect(),
        };
        self.frame.shape.is_open |= item.has_unknown_columns || sources.is_empty();
        if sources.is_empty() && path.len == 0 && !item.has_unknown_columns {
            self.report_diagnostic(Diagnostic::error(
                DiagnosticCode::UnknownTable,
                self.get_span(&item.expr),
                "`*` needs a table in FROM",
            ));
        }
        item.excluded.iter().for_each(|&excluded| self.record_value_qualifier(excluded));
        for index in sources {
            if !self.reserve_columns(self.sources[index].column_count(), item.expr.first) {
                self.frame.shape.is_open = true;
                return;
            }
            let source = &self.sources[index];
            self.frame.shape.is_open |= source.is_open();
            for column in (0..source.column_count()).filter(|_| !source.is_filter_only) {
                let is_excluded = |excluded: &Path| {
                    self.is_same_column_name(
                        &self.tokens.get_normalized_name(excluded.last()),
                        source.column_name(column),
                    ) && excluded.qualifier().is_none_or(|table| self.matches_qualifier(source, table))
                };
                let is_invisible = source.table.is_some_and(|(_, table)| table.columns[column].invisible);
                if is_invisible
                    || (path.len == 0 && source.merged_columns.contains(&column))
                    || item.excluded.iter().any(is_excluded)
                {
                    continue;
                }
                let (slot, replaces) = (Slot { source: index, column }, !item.expr.args.is_empty());
                let output = Output {
                    name: self.get_slot_name(slot),
                    data_type: if replaces { Type::Unknown } else { self.get_slot_type(slot) },
                    origin: self.get_origin(slot).filter(|_| !replaces),
                    slot: (!replaces).then_some(slot),
                    ..Output::default()
                };
                self.frame.shape.outputs.push(output);
            }
            if self.frame.shape.outputs.len() > MAX_COLUMNS {
                return self.report_limit_exceeded("result columns", MAX_COLUMNS, item.expr.first);
            }
        }
    }

    pub(crate) fn get_slot_name(&self, slot: Slot) -> Cow<'a, str> {
        match (&self.sources[slot.source].table, &self.sources[slot.source].shape) {
            (Some((_, table)), _) => table.columns[slot.column].name.as_str().into(),
            (_, shape) => shape.as_ref().map_or("".into(), |shape| shape.outputs[slot.column].name.clone()),
        }
    }
}
