//! SQLite's catalog is the DDL that it keeps, comments included. Only the columns of views and virtual tables need the
//! engine to be queried.

use super::super::cursor::QualifiedName;
use super::super::ddl::{ColumnDefinition, SchemaBuilder};
use super::{fetch_catalog_rows, quote_string};
use crate::dialect::Dialect;
use crate::error::Result;
use crate::host::RowReader;
use crate::schema::{Column, Schema};

/// Attached databases, and the functions registered as SQLITE_INNOCUOUS. D1 allows neither PRAGMA.
const DATABASES_AND_ROUTINES_QUERY: &str = "SELECT 'database', name, seq FROM pragma_database_list WHERE name <> 'main' UNION \
    SELECT 'routine', name, 0 FROM pragma_function_list GROUP BY name HAVING min(flags & 2097152) AND NOT max(builtin) \
    ORDER BY 3";
/// Fragments of the error messages for an unreadable view or virtual table.
const UNREADABLE_TABLE_ERRORS: &[&str] =
    &["no such", "circularly", "vtable constructor", "columns for", "ambiguous", "misuse", "unsafe use"];
const MAX_NAMES_PER_QUERY: usize = 400;

pub(crate) async fn introspect_schema(reader: &RowReader<'_>) -> Result<Schema> {
    let mut schema = read_database(reader, "main").await?;
    let extras = match fetch_catalog_rows(reader, DATABASES_AND_ROUTINES_QUERY).await {
        Err(error) if error.is_call_terminated() => return Err(error),
        extras => extras.unwrap_or_default(),
    };
    let mut others = Vec::new();
    for row in extras {
        match row.as_slice() {
            [kind, name, _] if kind == "routine" => schema.routines.push(name.clone()),
            [_, name, _] => others.push((name.clone(), read_database(reader, name).await?.tables)),
            _ => {}
        }
    }
    others.retain(|(_, tables)| !tables.is_empty());
    if others.is_empty() {
        return Ok(schema);
    }
    let main = ("main".to_owned(), std::mem::take(&mut schema.tables));
    others.insert(usize::from(others[0].0 == "temp"), main);
    for (name, tables) in others {
        for mut table in tables {
            table.schema = Some(name.clone());
            table.foreign_keys.iter_mut().for_each(|key| key.schema = Some(name.clone()));
            // Only a temporary view can reach into another database.
            if name == "temp" && table.reads.take().is_some() {
                table.view = true;
            }
            schema.tables.push(table);
        }
        schema.search_path.push(name);
    }
    Ok(schema)
}

async fn read_database(reader: &RowReader<'_>, database: &str) -> Result<Schema> {
    let objects = format!(
        "SELECT type, name, sql FROM \"{}\".sqlite_master WHERE sql IS NOT NULL AND lower(name) NOT GLOB 'sqlite_*' \
         AND lower(tbl_name) NOT GLOB '_cf_*' ORDER BY type <> 'table', rowid",
        database.replace('"', "\"\"")
    );
    let mut builder = SchemaBuilder::new(Dialect::Sqlite);
    let mut unresolved = Vec::new();
    for row in fetch_catalog_rows(reader, &objects).await? {
        let [kind, name, sql] = row.as_slice() else { continue };
        let is_parsed = builder.apply_script(sql).is_ok();
        if kind == "table" || kind == "view" {
            let path = QualifiedName { schema: None, name: name.clone() };
            let table_index =
                builder.find_table(&path).filter(|_| is_parsed).unwrap_or_else(|| builder.create_entry(path));
            let entry = &mut builder.entries[table_index];
            entry.table.view = kind == "view";
            if entry.table.view || entry.module.is_some() || !is_parsed {
                unresolved.push(table_index);
            }
        }
    }
    fetch_columns(reader, database, &mut builder, &unresolved).await?;
    Ok(builder.build_schema())
}

/// Fetches the columns of `tables` in batches. A failed batch is bisected to find the unreadable table.
async fn fetch_columns(
    reader: &RowReader<'_>,
    database: &str,
    builder: &mut SchemaBuilder,
    tables: &[usize],
) -> Result<()> {
    let mut batches: Vec<&[usize]> = tables.chunks(MAX_NAMES_PER_QUERY).collect();
    while let Some(batch) = batches.pop() {
        let names: Vec<String> = batch
            .iter()
            .map(|&table_index| format!("({table_index},{})", quote_string(&builder.entries[table_index].table.name)))
            .collect();
        let query = format!(
            "SELECT t.column1, c.name, c.type, c.hidden FROM (VALUES {}) t, pragma_table_xinfo(t.column2, {}) c \
             ORDER BY 1, c.cid",
            names.join(","),
            quote_string(database)
        );
        match fetch_catalog_rows(reader, &query).await {
            Ok(rows) => rows
                .chunk_by(|a, b| a.first() == b.first())
                .for_each(|rows| apply_column_rows(builder, rows).unwrap_or_default()),
            Err(error) if error.is_call_terminated() => return Err(error),
            Err(_) if batch.len() > 1 => batches.extend(batch.chunks(batch.len().div_ceil(2))),
            Err(error) if UNREADABLE_TABLE_ERRORS.iter().any(|fragment| error.message.contains(fragment)) => {
                // It stays known by name, so that its shadow tables are still left out.
                let entry = &mut builder.entries[batch[0]];
                entry.dropped = true;
                builder.known_names.add_opaque(&entry.table.name);
            }
            // Fall back to the columns parsed from its DDL.
            Err(_) => {}
        }
    }
    Ok(())
}

fn apply_column_rows(builder: &mut SchemaBuilder, rows: &[Vec<String>]) -> Option<()> {
    let entry = builder.entries.get_mut(rows.first()?.first()?.parse::<usize>().ok()?)?;
    // A full-text table's DDL also defines its columns' dependencies.
    if entry.module.is_none() || entry.fields.is_empty() {
        let field = |row: &Vec<String>| {
            let [_, name, data_type, hidden] = row.as_slice() else { return None };
            let (name, data_type) = (name.clone(), data_type.clone());
            Some(ColumnDefinition {
                column: Column { name, data_type, invisible: hidden == "1", ..Column::default() },
                ..ColumnDefinition::default()
            })
        };
        entry.fields = rows.iter().filter_map(field).collect();
    }
    Some(())
}
