//! Estimates the rows that a plan reads. A row that a nested loop revisits counts each time.
//!
//! Plans report a scan's output rows, not its input rows, so a full scan counts as its table's size.

use std::collections::HashMap;

use serde_json::Value;

use super::{fetch_catalog_rows, format_cell};
use crate::dialect::Dialect;
use crate::error::{Error, ErrorCode, Result};
use crate::host::RowReader;

const MAX_PLAN_ROWS: u32 = 10_000;
/// As the planner does it: the density at the last ANALYZE, or else a guess, times the present number of pages.
const POSTGRES_SIZES: &str = "SELECT relname::text, pg_relation_size(oid) / current_setting('block_size')::float8 \
    * CASE WHEN relpages > 0 AND reltuples > 0 THEN reltuples / relpages ELSE 100 END \
    FROM pg_class WHERE relkind IN ('r', 'm') AND relname IN ";
const DUCKDB_SIZES: &str = "SELECT table_name, estimated_size FROM duckdb_tables() WHERE table_name IN ";
/// DuckDB reads this many rows at a time.
const DUCKDB_VECTOR_SIZE: f64 = 2048.0;

/// The rows that a plan reports reading, and its full table scans.
#[derive(Default)]
struct ScanEstimate {
    rows: f64,
    tables: Vec<FullScan>,
}

struct FullScan {
    name: String,
    scan_count: f64,
    /// The scan's output row count, a lower bound on the rows that it reads.
    output_rows: f64,
}

pub(crate) async fn estimate_rows_scanned(
    reader: &RowReader<'_>,
    dialect: Dialect,
    query: &str,
    params: &Value,
) -> Result<f64> {
    let format_option = dialect.get_explain_format();
    let mut rows = reader.fetch_rows(&format!("EXPLAIN {format_option} {query}"), params, MAX_PLAN_ROWS).await?;
    if dialect == Dialect::Mysql {
        return Ok(estimate_mysql_rows(&rows));
    }
    let plan = match rows.first_mut().and_then(Vec::pop) {
        Some(Value::String(json)) => serde_json::from_str(&json).ok(),
        parsed => parsed,
    };
    let unknown = || Error::new(ErrorCode::Database, "Cannot apply `maxRowsScanned`: EXPLAIN returned no plan.");
    let plan = plan.as_ref().and_then(|plan: &Value| plan.get(0)).ok_or_else(unknown)?;
    let mut scan_estimate = ScanEstimate::default();
    let sizes = if dialect == Dialect::Postgres {
        scan_estimate.add_postgres_node(&plan["Plan"], 1.0);
        POSTGRES_SIZES
    } else {
        scan_estimate.add_duckdb_node(plan, f64::INFINITY);
        DUCKDB_SIZES
    };
    scan_estimate.compute_total(reader, sizes).await
}

fn parse_number(value: &Value) -> f64 {
    value.as_f64().or_else(|| serde_json::from_str(value.as_str()?).ok()).unwrap_or(0.0)
}

fn get_children<'a>(node: &'a Value, key: &str) -> &'a [Value] {
    node[key].as_array().map_or(&[], Vec::as_slice)
}

// The JSON reader's own limit on nesting bounds the recursion below.
impl ScanEstimate {
    async fn compute_total(self, reader: &RowReader<'_>, sizes_query: &str) -> Result<f64> {
        if self.tables.is_empty() {
            return Ok(self.rows);
        }
        let names: Vec<String> = self.tables.iter().map(|table| super::quote_string(&table.name)).collect();
        // Of tables that share a name, the largest counts.
        let mut sizes: HashMap<String, usize> = HashMap::new();
        for row in fetch_catalog_rows(reader, &format!("{sizes_query}({})", names.join(","))).await? {
            let [name, size] = row.as_slice() else { continue };
            let largest = sizes.entry(name.clone()).or_default();
            *largest = (*largest).max(parse_number(&Value::String(size.clone())) as usize);
        }
        let size = |table: &FullScan| table.output_rows.max(sizes.get(&table.name).map_or(0.0, |&size| size as f64));
        Ok(self.rows + self.tables.iter().map(|table| size(table) * table.scan_count).sum::<f64>())
    }

    /// `times` is the execution count of `node`, and is below 1 where a LIMIT stops it early.
    fn add_postgres_node(&mut self, node: &Value, times: f64) {
        let kind = node["Node Type"].as_str().unwrap_or_default();
        let rows = parse_number(&node["Plan Rows"]);
        let plans = get_children(node, "Plans");
        let keeps_rows = matches!(kind, "Materialize" | "Hash");
        match (kind, node["Relation Name"].as_str()) {
            ("Seq Scan", Some(name)) => {
                self.tables.push(FullScan { name: name.into(), scan_count: times, output_rows: rows })
            }
            // Its rows are those that its index scans found.
            ("Bitmap Heap Scan", _) => {}
            _ if kind.ends_with("Scan") && kind != "Subquery Scan" || kind == "ProjectSet" => self.rows += rows * times,
            _ if keeps_rows => self.rows += rows * (times - 1.0).max(0.0),
            _ => {}
        }
        let input_rows =
            plans.iter().find(|plan| plan["Parent Relationship"] == "Outer").map(|plan| &plan["Plan Rows"]);
        let input_rows = input_rows.map_or(rows, parse_number);
        let reads_all_first = keeps_rows || kind == "Sort" || (kind == "Aggregate" && node["Strategy"] != "Sorted");
        for plan in plans {
            let is_hashed = |name: &str| format_cell(&node["Filter"]).contains(&format!("hashed {name}"));
            let times = match plan["Parent Relationship"].as_str() {
                Some("InitPlan") => 1.0,
                Some("SubPlan") if plan["Subplan Name"].as_str().is_some_and(is_hashed) => 1.0,
                Some("SubPlan") => times * input_rows,
                Some("Inner") if kind == "Nested Loop" => times * input_rows,
                _ if kind == "Limit" => {
                    times * (parse_number(&node["Total Cost"]) / parse_number(&plan["Total Cost"])).min(1.0)
                }
                _ if keeps_rows => 1.0,
                _ if reads_all_first => times.max(1.0),
                _ => times,
            };
            self.add_postgres_node(plan, times);
        }
    }

    /// Returns the output row count of `node`. A LIMIT directly above it consumes only `row_limit` rows.
    fn add_duckdb_node(&mut self, node: &Value, row_limit: f64) -> f64 {
        let (kind, extra_info) = (node["name"].as_str().unwrap_or_default().trim(), &node["extra_info"]);
        let estimate = parse_number(&extra_info["Estimated Cardinality"]);
        let child_limit = match kind {
            "STREAMING_LIMIT" => {
                (parse_number(&extra_info["Limit"]) + parse_number(&extra_info["Offset"])).max(DUCKDB_VECTOR_SIZE)
            }
            "PROJECTION" => row_limit,
            _ => f64::INFINITY,
        };
        let inputs: Vec<f64> =
            get_children(node, "children").iter().map(|child| self.add_duckdb_node(child, child_limit)).collect();
        if inputs.is_empty() {
            match extra_info["Table"]
                .as_str()
                .filter(|_| !extra_info["Filters"].is_null() && extra_info["Type"] != "Index Scan")
            {
                Some(path) => {
                    let name = path.rsplit('.').next().unwrap_or(path).trim_matches('"').into();
                    self.tables.push(FullScan { name, scan_count: 1.0, output_rows: estimate });
                }
                None => self.rows += estimate.min(row_limit),
            }
            return estimate;
        }
        let pairs: f64 = inputs.iter().product();
        if matches!(kind, "CROSS_PRODUCT" | "NESTED_LOOP_JOIN" | "BLOCKWISE_NL_JOIN") {
            self.rows += pairs.min(row_limit);
        }
        match kind {
            "UNGROUPED_AGGREGATE" => 1.0,
            "CROSS_PRODUCT" => pairs,
            _ if estimate > 0.0 => estimate,
            _ => inputs.iter().sum::<f64>().min(child_limit),
        }
    }
}

/// Each row is one table of one SELECT, in the order in which they are joined.
fn estimate_mysql_rows(plan: &[Vec<Value>]) -> f64 {
    let (mut total, mut joined, mut outer) = (0.0, 1.0, 1.0);
    let mut select = &Value::Null;
    for row in plan {
        let (id, kind, rows, kept) = match row.as_slice() {
            [id, kind, _, _, _, _, _, _, _, rows, filtered, _] => {
                (id, kind, parse_number(rows), parse_number(filtered) / 100.0)
            }
            // MariaDB.
            [id, kind, .., rows, _] => (id, kind, parse_number(rows), 1.0),
            _ => continue,
        };
        if id != select {
            select = id;
            joined = if format_cell(kind).starts_with("DEPENDENT") { outer } else { 1.0 };
        }
        let is_hashed = row.last().is_some_and(|extra| format_cell(extra).contains("hash join"));
        total += if is_hashed { rows + joined * rows * kept } else { joined * rows };
        joined *= (rows * kept).max(1.0);
        if parse_number(id) == 1.0 {
            outer = joined;
        }
    }
    total
}
