//! A schema from the engine's own catalog.

mod estimate;
mod facts;
mod sqlite;

use serde_json::Value;

pub(crate) use estimate::estimate_rows_scanned;

use crate::dialect::Dialect;
use crate::error::{Error, ErrorCode, Result};
use crate::host::RowReader;
use crate::schema::Schema;

const MAX_CATALOG_ROWS: u32 = 2_000_000;
/// Fails before MySQL 8.0.16. The join is on the table's name too in MariaDB, whose constraint names are per table.
const MYSQL_CHECKS: &str = "SELECT 'check', table_schema, table_name, '', CAST(check_clause AS CHAR), '', '', '' \
    FROM information_schema.table_constraints NATURAL JOIN information_schema.check_constraints \
    WHERE table_schema = DATABASE() AND constraint_schema = DATABASE() AND constraint_type = 'CHECK'";

pub(crate) async fn introspect_schema(reader: &RowReader<'_>, dialect: Dialect) -> Result<Schema> {
    let queries = match dialect {
        Dialect::Postgres => include_str!("postgres.sql"),
        Dialect::Mysql => include_str!("mysql.sql"),
        Dialect::Duckdb => include_str!("duckdb.sql"),
        _ => return sqlite::introspect_schema(reader).await,
    };
    let mut rows = Vec::new();
    for query in queries.trim_end().split_terminator(';') {
        rows.extend(fetch_catalog_rows(reader, query).await?);
    }
    if dialect == Dialect::Mysql {
        match fetch_catalog_rows(reader, MYSQL_CHECKS).await {
            Err(error) if error.code == ErrorCode::Database => {}
            checks => rows.extend(checks?),
        }
    }
    let schema = facts::build_schema(dialect, &rows);
    if dialect.get_ddl_spec().treats_databases_as_schemas && schema.search_path.is_empty() {
        return Err(Error::config(
            "The MySQL connection has no database. Name one in its `database` option or its URL.",
        ));
    }
    Ok(schema)
}

/// Every row of a catalog query, with each value as text and null as the empty string.
async fn fetch_catalog_rows(reader: &RowReader<'_>, query: &str) -> Result<Vec<Vec<String>>> {
    let rows = reader.fetch_rows(query, &Value::Null, MAX_CATALOG_ROWS).await?;
    if rows.len() >= MAX_CATALOG_ROWS as usize {
        let message =
            "The database's catalog is too large to read. Connect as a user with fewer privileges, or pass `schema`.";
        return Err(Error::new(ErrorCode::TooLarge, message));
    }
    Ok(rows.iter().map(|row| row.iter().map(format_cell).collect()).collect())
}

fn format_cell(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        other => other.to_string(),
    }
}

fn quote_string(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}
