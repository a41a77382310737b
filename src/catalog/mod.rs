//! A schema from DDL, or from the engine's own catalog.

mod graph;
#[cfg(feature = "sql")]
mod sql;

use serde_json::Value;

use crate::dialect::Dialect;
use crate::error::Result;
use crate::host::RowReader;
use crate::limits;
use crate::schema::Schema;

pub(crate) fn parse_schema_ddl(dialect: Dialect, ddl: &str) -> Result<Schema> {
    limits::check_size("schema", ddl.len(), limits::MAX_SCHEMA_BYTES)?;
    if ddl.contains('\r') && !ddl.contains('\n') {
        return parse_schema_ddl(dialect, &ddl.replace('\r', "\n"));
    }
    #[cfg(feature = "sql")]
    if dialect.is_sql() {
        return sql::parse_schema_ddl(dialect, ddl);
    }
    graph::parse_schema_ddl(dialect, ddl)
}

pub(crate) async fn introspect_schema(reader: &RowReader<'_>, dialect: Dialect) -> Result<Schema> {
    #[cfg(feature = "sql")]
    if dialect.is_sql() {
        return sql::introspect_schema(reader, dialect).await;
    }
    graph::introspect_schema(reader, dialect).await
}

/// Returns the estimated number of rows that a validated query reads. Requires [`Dialect::supports_row_estimates`].
pub(crate) async fn estimate_rows_scanned(
    reader: &RowReader<'_>,
    dialect: Dialect,
    text: &str,
    params: &Value,
) -> Result<f64> {
    #[cfg(feature = "sql")]
    if dialect.is_sql() {
        return sql::estimate_rows_scanned(reader, dialect, text, params).await;
    }
    debug_assert!(dialect.supports_row_estimates());
    graph::estimate_rows_scanned(reader, text, params).await
}
