//! Lowers the FROM clause.

use sqlparser::ast::{self, JoinOperator as Op, TableFactor};

use super::lower::{LowerResult, Lowering, get_ident_index};
use super::tokens::TokenIndex;
use super::tree::*;

impl Lowering<'_> {
    pub(crate) fn lower_join_tree(&mut self, joined: &ast::TableWithJoins) -> LowerResult<JoinTree> {
        let ast::TableWithJoins { relation, joins } = joined;
        let mut lowered = JoinTree { first: self.lower_factor(relation)?, joins: Vec::with_capacity(joins.len()) };
        for join in joins {
            lowered.joins.push(self.lower_join(join)?);
        }
        Ok(lowered)
    }

    fn lower_join(&mut self, join: &ast::Join) -> LowerResult<Join> {
        let ast::Join { relation, global, join_operator } = join;
        self.require_supported(!global)?;
        let (kind, constraint) = match join_operator {
            Op::Join(on) | Op::Inner(on) | Op::StraightJoin(on) => (JoinKind::Inner, on),
            Op::CrossJoin(on) => (JoinKind::Cross, on),
            Op::Left(on) | Op::LeftOuter(on) | Op::Right(on) | Op::RightOuter(on) | Op::FullOuter(on) => {
                (JoinKind::Outer, on)
            }
            Op::Semi(on) | Op::Anti(on) => (JoinKind::Filtering, on),
            _ => return Err(self.new_unsupported_error()),
        };
        let mut join = Join { kind, factor: self.lower_factor(relation)?, on: None, using: Vec::new(), natural: false };
        let index = join.factor.first_token;
        if matches!(join_operator, Op::FullOuter(_)) {
            self.record_dialect_syntax("full-join", index, index, index);
        }
        match constraint {
            ast::JoinConstraint::On(condition) => join.on = Some(self.lower_expr(condition)?),
            ast::JoinConstraint::Using(names) => {
                for name in names {
                    self.require_supported(name.0.len() == 1)?;
                    join.using.push(self.lower_object_name(name)?.first);
                }
            }
            ast::JoinConstraint::Natural => join.natural = true,
            ast::JoinConstraint::None if kind != JoinKind::Cross => {
                self.record_dialect_syntax("bare-join", index, index, index)
            }
            ast::JoinConstraint::None => {}
            ast::JoinConstraint::UsingAlias(..) => return Err(self.new_unsupported_error()),
        }
        Ok(join)
    }

    fn lower_factor(&mut self, factor: &TableFactor) -> LowerResult<Factor> {
        let mut exprs = Vec::new();
        let (relation, alias, index) = match factor {
            TableFactor::Table { alias, .. } => (self.lower_table(factor, &mut exprs)?, alias, self.nearest_token),
            TableFactor::Derived { lateral, subquery, alias, sample } => {
                self.lower_sample(sample.as_ref(), &mut exprs)?;
                let query = self.lower_query(subquery)?;
                let open = self.tokens.get_enclosing_brackets(query.anchor).0;
                (Relation::Derived { query, lateral: *lateral }, alias, open)
            }
            TableFactor::Function { lateral: _, name, args, with_ordinality, alias } => {
                (self.lower_table_function(name, args, *with_ordinality)?, alias, self.get_object_start(name)?)
            }
            TableFactor::NestedJoin { table_with_joins, alias } => {
                let joined = Box::new(self.lower_join_tree(table_with_joins)?);
                let index = joined.first.first_token;
                (Relation::Nested(joined), alias, index)
            }
            TableFactor::JsonTable { json_expr, json_path: _, columns, alias } => {
                exprs.push(self.lower_expr(json_expr)?);
                let (mut names, mut pending) = (Vec::new(), Vec::from_iter(columns.iter().rev()));
                while let Some(column) = pending.pop() {
                    match column {
                        ast::JsonTableColumn::Named(column) => names.push(get_ident_index(&column.name)),
                        ast::JsonTableColumn::ForOrdinality(name) => names.push(get_ident_index(name)),
                        ast::JsonTableColumn::Nested(nested) => pending.extend(nested.columns.iter().rev()),
                    }
                }
                (Relation::JsonTable(names), alias, exprs[0].first)
            }
            // The aggregate and the column are the placeholders from `pivot.rs`. The list holds the whole clause.
            TableFactor::Pivot {
                table,
                aggregate_functions: _,
                value_column: _,
                value_source: ast::PivotValueSource::List(values),
                default_on_null: None,
                alias,
            } => {
                for value in values {
                    exprs.push(self.lower_expr(&value.expr)?);
                }
                self.lower_pivot(table, alias)?
            }
            _ => return Err(self.new_unsupported_error()),
        };
        let alias = alias.as_ref().map(|alias| self.lower_table_alias(alias)).transpose()?;
        if let Some(&first) = alias.as_ref().and_then(|alias| alias.columns.first()) {
            self.record_dialect_syntax("column-aliases", first - 1, first - 1, self.tokens[first - 1].close);
        }
        Ok(Factor { relation, alias, exprs, first_token: index })
    }

    fn lower_pivot<'t>(
        &mut self,
        table: &TableFactor,
        alias: &'t Option<ast::TableAlias>,
    ) -> LowerResult<(Relation, &'t Option<ast::TableAlias>, TokenIndex)> {
        self.increase_depth(8)?;
        let inner = Box::new(self.lower_factor(table)?);
        self.depth -= 8;
        let index = inner.first_token;
        Ok((Relation::Pivot(inner), alias, index))
    }

    /// Sets `nearest_token` to the table's name.
    fn lower_table(&mut self, factor: &TableFactor, exprs: &mut Vec<Expr>) -> LowerResult<Relation> {
        #[rustfmt::skip]
        let TableFactor::Table {
            name, args, with_ordinality, sample, partitions, index_directives, inheritance, with_hints, version,
            json_path, alias: _,
        } = factor else { return Err(self.new_unsupported_error()) };
        let first = self.get_object_start(name)?;
        self.nearest_token = first;
        self.require_supported(with_hints.is_empty() && version.is_none() && json_path.is_none())?;
        self.lower_sample(sample.as_ref(), exprs)?;
        let spelling = match inheritance {
            _ if sample.is_some() || !partitions.is_empty() || !index_directives.is_empty() => {
                TableSyntax::WithModifiers
            }
            Some(ast::TableInheritance::Only { parenthesized: false }) => TableSyntax::Only,
            Some(_) => TableSyntax::WithModifiers,
            None => TableSyntax::Plain,
        };
        let relation = match args {
            Some(ast::TableFunctionArgs { args, settings: None }) => {
                self.lower_table_function(name, args, *with_ordinality)?
            }
            Some(_) => return Err(self.new_unsupported_error()),
            None if self.tokens.is_any_of(first, "dual") => {
                Relation::Table(Path { first, len: name.0.len() }, spelling)
            }
            None => Relation::Table(self.lower_object_name(name)?, spelling),
        };
        self.nearest_token = first;
        Ok(relation)
    }

    pub(crate) fn lower_table_function(
        &mut self,
        name: &ast::ObjectName,
        args: &[ast::FunctionArg],
        ordinality: bool,
    ) -> LowerResult<Relation> {
        let (call, args) = self.lower_arguments(name, args)?;
        let (first, last) = (call.first, self.tokens[call.name + 1].close);
        Ok(Relation::Function { call: Expr { kind: Kind::Call(call), args, first, last }, ordinality })
    }

    fn lower_sample(&mut self, sample: Option<&ast::TableSampleKind>, exprs: &mut Vec<Expr>) -> LowerResult<()> {
        use ast::TableSampleKind::{AfterTableAlias, BeforeTableAlias};
        let Some(AfterTableAlias(sample) | BeforeTableAlias(sample)) = sample else { return Ok(()) };
        let ast::TableSample { modifier: _, name: _, quantity, seed: _, bucket, offset } = &**sample;
        self.require_supported(bucket.is_none())?;
        for expr in quantity.iter().map(|quantity| &quantity.value).chain(offset) {
            exprs.push(self.lower_expr(expr)?);
        }
        Ok(())
    }
}
