//! Builds a schema from the results of a server's catalog queries. Each row is one fact:
//!
//! | kind | schema | table | name | a | b | c | d |
//! |---|---|---|---|---|---|---|---|
//! | `table`, `view`, `partition` | schema | table | | comment | a view's query | | |
//! | `column` | schema | table | column | comment | expression | type | `n`ot null, `i`nvisible |
//! | `label` | schema | table | column | label | | | |
//! | `p`, `u`, `f` (keys) | schema | table | key | column | target's schema | target | target's column |
//! | `index` | schema | table | | | CREATE UNIQUE INDEX | | |
//! | `check` | schema | table | | a CHECK constraint's condition | | | |
//! | `kin` | schema | table | parent or child | | | | |
//! | `path`, `routine`, `modes`, `opaque` | | | name | | | | |
//!
//! A table comes before the facts about it. Columns, labels and the parts of a key come in order.

use std::collections::HashMap;

use super::super::cursor::Cursor;
use super::super::dependencies::{KnownNames, NameReferences, resolve_generated_columns, sort_and_dedup};
use super::super::{check_list, keys, tokens, types};
use crate::dialect::Dialect;
use crate::dialect::sql::get_pure_functions;
use crate::schema::{Column, ForeignKey, Schema, Table};

pub(crate) fn build_schema(dialect: Dialect, rows: &[Vec<String>]) -> Schema {
    let mut schema = Schema::default();
    let mut known = KnownNames::default();
    let mut by_name: HashMap<String, usize> = HashMap::new();
    let mut bodies = Vec::new();
    let mut previous: &[String] = &[];
    for row in rows {
        let [kind, schema_name, table, name, a, b, c, d, ..] = row.as_slice() else { continue };
        let continues = previous == &row[..4];
        previous = &row[..4];
        match kind.as_str() {
            "path" => schema.search_path.push(name.clone()),
            "routine" => schema.routines.push(name.clone()),
            // `table` is the extension that owns every function called `name`.
            "extension" => {
                schema.pure_functions.extend(get_pure_functions(table).find(|pure| pure == name).map(str::to_owned))
            }
            "modes" => schema.modes.extend(name.split_terminator(',').map(str::to_owned)),
            "opaque" => known.add_opaque(name),
            "table" | "view" | "partition" => {
                by_name.insert(format!("{schema_name}\0{table}"), schema.tables.len());
                known.add_table(table, table);
                bodies.push(b);
                let (view, partition) = (kind == "view", kind == "partition");
                let (name, schema_name) = (table.clone(), Some(schema_name.clone()));
                schema.tables.push(Table {
                    name,
                    schema: schema_name,
                    view,
                    partition,
                    comment: to_non_empty(a),
                    ..Table::default()
                });
            }
            _ => {
                if let Some(&table_index) = by_name.get(&format!("{schema_name}\0{table}")) {
                    apply_fact(dialect, &mut schema.tables[table_index], [kind, name, a, b, c, d], continues);
                }
            }
        }
    }
    for (table, body) in schema.tables.iter_mut().zip(bodies) {
        resolve_generated_columns(&mut table.columns);
        table.reads = match table.view {
            // MySQL shows a view's query only to those who hold SHOW VIEW.
            true => to_non_empty(body).and_then(|body| known.resolve_dependencies(&collect_references(dialect, &body))),
            false => table.reads.take().map(sort_and_dedup),
        };
    }
    // MySQL lists a view that it can no longer run, with no columns.
    schema.tables.retain(|table| !(table.view && table.columns.is_empty()));
    keys::normalize_keys(&mut schema.tables);
    schema
}

fn to_non_empty(text: &str) -> Option<String> {
    (!text.is_empty()).then(|| text.to_owned())
}

fn collect_references(dialect: Dialect, sql: &str) -> NameReferences {
    let tokens = tokens::tokenize_fragment(dialect, sql);
    let mut body = Cursor { dialect, rest: &tokens };
    if body.is_at("CREATE") {
        body.consume_until("AS");
    }
    NameReferences::from_tokens(body)
}

/// `continues` is true if the previous row describes the same key or column.
fn apply_fact(
    dialect: Dialect,
    table: &mut Table,
    [kind, name, a, b, c, d]: [&String; 6],
    continues: bool,
) -> Option<()> {
    match kind.as_str() {
        "column" => {
            let (data_type, labels) =
                types::normalize_type(Cursor { dialect, rest: &tokens::tokenize_fragment(dialect, c) });
            let reads = collect_references(dialect, b).names().map(str::to_owned).collect();
            let (not_null, invisible) = (d.contains('n'), d.contains('i'));
            let (name, comment) = (name.clone(), to_non_empty(a));
            table.columns.push(Column {
                check_values: Vec::new(),
                name,
                data_type,
                not_null,
                comment,
                labels,
                reads,
                invisible,
            });
        }
        "label" => table.columns.iter_mut().find(|column| column.name == *name)?.labels.push(a.clone()),
        "check" => {
            // MySQL's catalog escapes the whole condition once more.
            let is_escaped =
                dialect == Dialect::Mysql && a.split('\'').next().is_some_and(|start| start.ends_with('\\'));
            let condition =
                if is_escaped { a.replace("\\\\", "\0").replace('\\', "").replace('\0', "\\") } else { a.clone() };
            let (name, values) =
                check_list::parse_condition(Cursor { dialect, rest: &tokens::tokenize_fragment(dialect, &condition) })?;
            table.columns.iter_mut().find(|column| column.name.eq_ignore_ascii_case(&name))?.check_values = values;
        }
        "index" => {
            let tokens = tokens::tokenize_fragment(dialect, b);
            let mut statement = Cursor { dialect, rest: &tokens };
            statement.consume_until("(");
            table.unique.push(statement.parse_name_list()?);
        }
        "kin" => table.reads.get_or_insert_default().push(name.clone()),
        "p" => table.primary_key.push(a.clone()),
        "u" => {
            table.unique.extend((!continues).then(Vec::new));
            table.unique.last_mut()?.push(a.clone());
        }
        "f" => {
            let new = || ForeignKey { schema: Some(b.clone()), table: c.clone(), ..ForeignKey::default() };
            table.foreign_keys.extend((!continues).then(new));
            let key = table.foreign_keys.last_mut()?;
            key.columns.push(a.clone());
            key.references.push(d.clone());
        }
        _ => {}
    }
    Some(())
}
