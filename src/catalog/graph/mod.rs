//! The shape of a graph database.

mod ddl;
mod ladybug;
mod sampling;
mod tokens;

use serde_json::Value;

use crate::dialect::Dialect;
use crate::dialect::graph::GraphDialectSpec;
use crate::error::{Error, ErrorCode, Result};
use crate::host::RowReader;
use crate::schema::Schema;

/// Exceeds the size of any catalog, so that no result is truncated.
const MAX_CATALOG_ROWS: u32 = 2_000_000;
/// The number of subqueries combined into one `UNION ALL`, to save round trips.
const BATCH_SIZE: usize = 16;

pub(crate) fn parse_schema_ddl(dialect: Dialect, ddl: &str) -> Result<Schema> {
    if !GraphDialectSpec::for_dialect(dialect).supports_schema_ddl {
        let title = dialect.display_name();
        return Err(Error::config(format!(
            "`schema` does not accept DDL for {title}. Pass `{{ nodes, relationships }}`."
        )));
    }
    ddl::parse_schema_ddl(ddl)
}

pub(crate) async fn introspect_schema(reader: &RowReader<'_>, dialect: Dialect) -> Result<Schema> {
    if dialect == Dialect::Ladybug {
        ladybug::introspect_schema(reader).await
    } else {
        sampling::introspect_schema(reader, dialect).await
    }
}

/// Returns the maximum estimated row count among the operators of Neo4j's plan.
pub(crate) async fn estimate_rows_scanned(reader: &RowReader<'_>, text: &str, params: &Value) -> Result<f64> {
    let operators = reader.fetch_rows(&format!("EXPLAIN {text}"), params, MAX_CATALOG_ROWS).await?;
    operators.iter().filter_map(|operator| operator.last()?.as_f64()).reduce(f64::max).ok_or_else(|| {
        let message = "`maxRowsScanned` requires EXPLAIN to return one row per operator, ending in its row estimate.";
        Error::new(ErrorCode::Database, message)
    })
}

async fn fetch_catalog_rows(reader: &RowReader<'_>, text: &str) -> Result<Vec<Vec<Value>>> {
    reader.fetch_rows(text, &Value::Null, MAX_CATALOG_ROWS).await
}

fn get_cell(row: &[Value], column: usize) -> &Value {
    row.get(column).unwrap_or(&Value::Null)
}

fn get_cell_text(row: &[Value], column: usize) -> &str {
    get_cell(row, column).as_str().unwrap_or_default()
}

/// Returns the index of the subquery that produced `row`, from its first column.
fn get_subquery_index(row: &[Value]) -> usize {
    get_cell(row, 0).as_u64().map_or(usize::MAX, |index| index as usize)
}
