//! Writes the predicate that keeps a table's rows in `scope`, following `$via` through the related tables.

use std::collections::HashMap;

use super::bindings::Bindings;
use super::scope_filter::{Filter, is_collated_column};
use crate::check::Context;
use crate::dialect::Dialect;
use crate::dialect::sql::{SqlDialectSpec, Type};
use crate::error::{Error, Result};
use crate::schema::table_scope::{Condition, Link, resolve_conditions};
use crate::schema::{Scope, Table, VisibleSchema};

enum Predicate<'a> {
    Column(Filter),
    Via(Link<'a>),
    Or(Vec<Vec<Predicate<'a>>>),
}

/// The predicates of the tables that one query needs. Table indexes refer to `VisibleSchema::source_tables`.
pub(crate) struct RowPolicies<'a> {
    engine: &'static SqlDialectSpec,
    visible: &'a VisibleSchema,
    scopes: &'a [Scope],
    predicates: HashMap<usize, Vec<Predicate<'a>>>,
    /// Whether any loaded predicate binds a value.
    pub has_values: bool,
}

impl<'a> RowPolicies<'a> {
    pub(crate) fn new(engine: &'static SqlDialectSpec, visible: &'a VisibleSchema, scopes: &'a [Scope]) -> Self {
        Self { engine, visible, scopes, predicates: HashMap::new(), has_values: false }
    }

    /// Loads the predicates of `table`, and of each table that its `$via` reaches.
    pub(crate) fn load_table(&mut self, table: usize) -> Result<()> {
        if !self.predicates.contains_key(&table) {
            let conditions = resolve_conditions(&self.visible.source_tables, table, self.scopes)?;
            let predicates = self.build_predicates(table, conditions)?;
            self.predicates.insert(table, predicates);
        }
        Ok(())
    }

    fn build_predicates(&mut self, table: usize, conditions: Vec<Condition<'a>>) -> Result<Vec<Predicate<'a>>> {
        let build_predicate = |condition| match condition {
            Condition::Column(name, value) => {
                let filter = Filter::new(self.engine.dialect, self.visible, table, name, value)?;
                self.has_values |= filter.has_values();
                Ok(Predicate::Column(filter))
            }
            Condition::Via(link) => self.load_table(link.table).map(|()| Predicate::Via(link)),
            Condition::Or(branches) => {
                let branches = branches.into_iter().map(|branch| self.build_predicates(table, branch));
                branches.collect::<Result<_>>().map(Predicate::Or)
            }
        };
        conditions.into_iter().map(build_predicate).collect()
    }

    pub(crate) fn is_filtered(&self, table: usize) -> bool {
        !self.predicates[&table].is_empty()
    }

    /// Whether the predicate of `table` has a subquery, which the planner may evaluate as a later join.
    pub(crate) fn has_subquery(&self, table: usize) -> bool {
        contains_link(&self.predicates[&table])
    }

    /// Writes the predicate of `table`, whose alias is `t`.
    pub(crate) fn write_predicate(&self, table: usize, bindings: &mut Bindings) -> Result<()> {
        self.write_conjunction(table, &self.predicates[&table], 0, bindings)
    }

    fn write_conjunction(
        &self,
        table: usize,
        predicates: &[Predicate],
        depth: usize,
        bindings: &mut Bindings,
    ) -> Result<()> {
        if predicates.is_empty() {
            return bindings.push_text("1 = 1");
        }
        for (index, predicate) in predicates.iter().enumerate() {
            bindings.push_text(if index == 0 { "" } else { " AND " })?;
            match predicate {
                Predicate::Column(filter) => {
                    filter.write_predicate(self.engine.dialect, &format_alias(depth), bindings)?
                }
                Predicate::Via(link) => self.write_link(table, *link, depth, bindings)?,
                Predicate::Or(branches) => self.write_disjunction(table, branches, depth, bindings)?,
            }
        }
        Ok(())
    }

    /// Writes a balanced tree, since D1 limits an expression's depth to 100.
    fn write_disjunction(
        &self,
        table: usize,
        branches: &[Vec<Predicate>],
        depth: usize,
        bindings: &mut Bindings,
    ) -> Result<()> {
        match branches {
            [] => bindings.push_text("1 = 0"),
            [branch] => self.write_conjunction(table, branch, depth, bindings),
            _ => {
                let (left, right) = branches.split_at(branches.len() / 2);
                bindings.push_text("(")?;
                self.write_disjunction(table, left, depth, bindings)?;
                bindings.push_text(" OR ")?;
                self.write_disjunction(table, right, depth, bindings)?;
                bindings.push_text(")")
            }
        }
    }

    fn write_link(&self, table: usize, link: Link, depth: usize, bindings: &mut Bindings) -> Result<()> {
        let (engine, tables) = (self.engine, &self.visible.source_tables);
        let (own, other) = ((&tables[table], format_alias(depth)), (&tables[link.table], format_alias(depth + 1)));
        bindings.push_text(&format!("EXISTS (SELECT 1 FROM {} AS {} WHERE ", self.format_name(other.0), other.1))?;
        let ((parent, parent_alias), (child, child_alias)) = if link.is_reverse { (own, other) } else { (other, own) };
        // A key that is unique under its collation identifies one parent. DuckDB's keys ignore collations.
        let is_unique = engine.dialect != Dialect::Duckdb
            && parent.unique.iter().chain([&parent.primary_key]).any(|columns| *columns == link.key.references);
        for (parent_name, child_name) in link.key.references.iter().zip(&link.key.columns) {
            let (parent_column, parent_type) = self.format_column(parent, &parent_alias, parent_name);
            let (child_column, child_type) = self.format_column(child, &child_alias, child_name);
            // As in SQLite's own key check, the left operand sets the collation, and `+` removes the child's affinity.
            let is_coerced = engine.comparison.has_dynamic_typing
                && !Type::from_name(parent_type).is_number()
                && Type::from_name(child_type).is_number();
            bindings
                .push_text(&format!("{parent_column} = {}{child_column} AND ", if is_coerced { "+" } else { "" }))?;
            if !is_unique && is_collated_column(engine.dialect, parent_type) {
                let [before, after] = engine.comparison.bytewise_wrapper;
                bindings.push_text(&format!("{before}{parent_column}{after} = {before}{child_column}{after} AND "))?;
            }
        }
        self.write_conjunction(link.table, &self.predicates[&link.table], depth + 1, bindings)?;
        bindings.push_text(")")
    }

    /// The qualified column, and its declared type.
    fn format_column<'t>(&self, table: &'t Table, alias: &str, name: &'t str) -> (String, &'t str) {
        let (name, data_type) = table.find_column(name).map_or((name, ""), |column| (&column.name, &column.data_type));
        (format!("{alias}.{}", self.engine.format_quoted_identifier(name)), data_type)
    }

    /// Qualified, unless the search path resolves the bare name to `table`.
    fn format_name(&self, table: &Table) -> String {
        let name = self.engine.format_quoted_identifier(&table.name);
        let Some(schema) = &table.schema else { return name.to_string() };
        let namesakes = self.visible.source_tables.iter().filter(|other| other.name.eq_ignore_ascii_case(&table.name));
        if self.visible.schema.search_path.contains(schema) && namesakes.count() == 1 {
            return name.to_string();
        }
        format!("{}.{name}", self.engine.format_quoted_identifier(schema))
    }
}

/// A `config` error if a visible table's predicate has an invalid value or alone exceeds the rewrite's limits, since
/// no query could then read the table.
pub(crate) fn validate_row_policies(context: &Context, scopes: &[Scope], max_parameters: Option<usize>) -> Result<()> {
    let Some(visible) = context.visible.filter(|_| !scopes.is_empty()) else { return Ok(()) };
    let engine = SqlDialectSpec::for_dialect(context.dialect);
    let mut policies = RowPolicies::new(engine, visible, scopes);
    for &table in &visible.source_indexes {
        policies.load_table(table)?;
        let mut bindings = Bindings::new(engine, &serde_json::Value::Null, max_parameters);
        if policies.write_predicate(table, &mut bindings).is_err() {
            return Err(Error::config(format!(
                "The `scope` of `{}` exceeds the size or the {} parameters of one query. Store its values in a table, \
                 and use `$via`.",
                visible.source_tables[table].name, bindings.max_parameters
            )));
        }
    }
    Ok(())
}

fn contains_link(predicates: &[Predicate]) -> bool {
    predicates.iter().any(|predicate| match predicate {
        Predicate::Column(_) => false,
        Predicate::Via(_) => true,
        Predicate::Or(branches) => branches.iter().any(|branch| contains_link(branch)),
    })
}

fn format_alias(depth: usize) -> String {
    if depth == 0 { "t".into() } else { format!("t{depth}") }
}
