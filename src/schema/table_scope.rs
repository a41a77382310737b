//! Resolves `scope` against SQL tables: those that it lists, and the conditions on each table's rows.

use serde_json::Value;

use super::scope::{Scope, ScopeTarget, get_listing_scopes, is_entry_for, is_listed, list_branches, list_conditions};
use super::{ForeignKey, Table};
use crate::error::{Error, Result};

/// Each `$via` is a nested subquery, and MySQL nests at most 63.
const MAX_VIA_DEPTH: usize = 60;

pub(crate) enum Condition<'a> {
    /// A column's name, and its value, list of values or null.
    Column(&'a str, &'a Value),
    Via(Link<'a>),
    /// All the conditions of at least one branch hold.
    Or(Vec<Vec<Condition<'a>>>),
}

/// The foreign key that a `$via` follows.
#[derive(Clone, Copy)]
pub(crate) struct Link<'a> {
    /// The index of the table at the other end.
    pub table: usize,
    pub key: &'a ForeignKey,
    /// Whether `key` belongs to the other table.
    pub is_reverse: bool,
}

/// The conditions that `scopes` put on the rows of `tables[table_index]`. All of them must hold.
pub(crate) fn resolve_conditions<'a>(
    tables: &'a [Table],
    table_index: usize,
    scopes: &'a [Scope],
) -> Result<Vec<Condition<'a>>> {
    resolve_entry(tables, table_index, list_conditions(&tables[table_index], scopes))
}

fn resolve_entry<'a>(
    tables: &'a [Table],
    table_index: usize,
    entry: Vec<(&'a String, &'a Value)>,
) -> Result<Vec<Condition<'a>>> {
    let table = &tables[table_index];
    let mut conditions = Vec::new();
    for (key, value) in entry {
        conditions.push(match (key.as_str(), value) {
            ("$all", _) => continue,
            ("$via", Value::String(path)) => Condition::Via(resolve_link(tables, table_index, path)?),
            ("$or", _) => Condition::Or(
                list_branches(value)
                    .map(|branch| resolve_entry(tables, table_index, branch.iter().collect()))
                    .collect::<Result<_>>()?,
            ),
            _ if table.has_member(key) != Some(false) => Condition::Column(key, value),
            _ => {
                let message = format!("`scope` names `{}.{key}`, which matches nothing in the schema.", table.name);
                return Err(Error::config(message));
            }
        });
    }
    Ok(conditions)
}

/// The index of the table that `key`, a foreign key of `owner`, references.
fn find_referenced_table(tables: &[Table], owner: &Table, key: &ForeignKey) -> Option<usize> {
    let is_candidate = |table: &Table| {
        table.name.eq_ignore_ascii_case(&key.table) && (key.schema.is_none() || table.schema == key.schema)
    };
    (0..tables.len())
        .filter(|&index| is_candidate(&tables[index]))
        .min_by_key(|&index| (tables[index].name != key.table, tables[index].schema != owner.schema))
}

fn resolve_link<'a>(tables: &'a [Table], table_index: usize, path: &str) -> Result<Link<'a>> {
    let list_keys = |owner: &'a Table, column: &str| -> Vec<(&'a ForeignKey, usize)> {
        let column = owner.find_column(column).map_or(column, |column| &column.name);
        let keys = owner.foreign_keys.iter().filter(|key| {
            key.columns.len() == key.references.len()
                && key.columns.iter().any(|name| name.eq_ignore_ascii_case(column))
        });
        keys.filter_map(|key| Some((key, find_referenced_table(tables, owner, key)?))).collect()
    };
    let own_keys = list_keys(&tables[table_index], path);
    let mut links: Vec<Link> =
        own_keys.into_iter().map(|(key, table)| Link { table, key, is_reverse: false }).collect();
    if let Some((name, column)) = path.rsplit_once('.') {
        for (table, owner) in tables.iter().enumerate().filter(|(_, owner)| owner.is_named(name)) {
            let keys = list_keys(owner, column).into_iter().filter(|&(_, target)| target == table_index);
            links.extend(keys.map(|(key, _)| Link { table, key, is_reverse: true }));
        }
    }
    // A column's own key takes precedence over a composite key that contains the column.
    if links.iter().any(|link| link.key.columns.len() == 1) {
        links.retain(|link| link.key.columns.len() == 1);
    }
    links.dedup_by(|link, previous| link.table == previous.table && link.key == previous.key);
    let problem = match links[..] {
        [link] => return Ok(link),
        [] => {
            "no foreign key. Expected one of its own foreign key columns, or \"table.column\" for a key that references it"
        }
        _ => "more than one foreign key",
    };
    Err(Error::config(format!("In `scope`, `$via: \"{path}\"` of `{}` matches {problem}.", tables[table_index].name)))
}

/// Validates `scopes` against `tables`, and marks in `is_hidden` the tables that they do not list.
pub(super) fn hide_unlisted_tables(tables: &[Table], scopes: &[Scope], is_hidden: &mut [bool]) -> Result<()> {
    let is_listed: Vec<bool> = tables.iter().map(|table| is_listed(table, scopes)).collect();
    let conditions: Vec<_> =
        (0..tables.len()).map(|index| resolve_conditions(tables, index, scopes)).collect::<Result<_>>()?;
    let mut validator =
        LinkValidator { tables, conditions: &conditions, is_listed: &is_listed, depths: vec![None; tables.len()] };
    for index in 0..tables.len() {
        is_hidden[index] |= !is_listed[index];
        if !is_hidden[index] {
            validator.measure_table(index, &mut Vec::new())?;
        }
    }
    // Each visible table has a depth, as does each hidden one that a `$via` reads.
    let mut read_tables = tables.iter().zip(validator.depths).filter(|(_, depth)| depth.is_some());
    read_tables.try_for_each(|(table, _)| reject_unscoped_child(tables, table, scopes))
}

/// Rejects `{}` on `table` in a scope that has a condition on a table that it references.
fn reject_unscoped_child(tables: &[Table], table: &Table, scopes: &[Scope]) -> Result<()> {
    let entries = scopes.iter().flatten().filter(|&entry| is_entry_for(table, entry));
    if entries.flat_map(|(_, entry)| entry.keys()).any(|key| key == "$all" || key == "$via") {
        return Ok(());
    }
    for scope in get_listing_scopes(scopes) {
        // Having only some columns of `"*"`, such as `deleted_at`, does not tie a row to a tenant.
        if scope.iter().any(|entry| !entry.1.is_empty() && is_entry_for(table, entry)) {
            continue;
        }
        for key in &table.foreign_keys {
            let parent = find_referenced_table(tables, table, key).map(|index| &tables[index]);
            let is_scoped = |parent: &&Table| {
                !std::ptr::eq(*parent, table)
                    && !list_conditions(*parent, std::slice::from_ref(scope)).is_empty()
                    && is_listed(*parent, scopes)
            };
            if let Some(parent) = parent.filter(is_scoped) {
                return Err(Error::config(format!(
                    "In `scope`, `{}` has no condition but references the scoped table `{}`. Use `{{ $via: \"{}\" }}` \
                     for the rows whose parent is in scope, or `{{ $all: true }}` for all rows.",
                    table.name,
                    parent.name,
                    key.columns.last().map_or("", String::as_str),
                )));
            }
        }
    }
    Ok(())
}

/// Rejects a `$via` that forms a cycle, is nested too deeply or leads to a table that is not listed.
struct LinkValidator<'a> {
    tables: &'a [Table],
    conditions: &'a [Vec<Condition<'a>>],
    is_listed: &'a [bool],
    /// By table, the length of its longest `$via` chain, once it is known.
    depths: Vec<Option<usize>>,
}

impl LinkValidator<'_> {
    /// `path` holds the tables whose `$via` led to `table`.
    fn measure_table(&mut self, table: usize, path: &mut Vec<usize>) -> Result<usize> {
        let known_depth = self.depths[table];
        let problem = if path.contains(&table) {
            "forms a cycle".to_owned()
        } else if !self.is_listed[table] {
            "leads to a table that is not listed".to_owned()
        } else if path.len() + known_depth.unwrap_or(0) > MAX_VIA_DEPTH {
            format!("exceeds a depth of {MAX_VIA_DEPTH}")
        } else if let Some(depth) = known_depth {
            return Ok(depth);
        } else {
            path.push(table);
            let depth = self.measure_conditions(&self.conditions[table], path)?;
            path.pop();
            return Ok(*self.depths[table].insert(depth));
        };
        let names: Vec<&str> = path.iter().chain([&table]).map(|&index| self.tables[index].name.as_str()).collect();
        Err(Error::config(format!("In `scope`, `$via` {problem}: `{}`.", names.join("` -> `"))))
    }

    fn measure_conditions(&mut self, conditions: &[Condition], path: &mut Vec<usize>) -> Result<usize> {
        let mut depth = 0;
        for condition in conditions {
            match condition {
                Condition::Column(..) => {}
                Condition::Via(link) => depth = depth.max(1 + self.measure_table(link.table, path)?),
                Condition::Or(branches) => {
                    for branch in branches {
                        depth = depth.max(self.measure_conditions(branch, path)?);
                    }
                }
            }
        }
        Ok(depth)
    }
}
