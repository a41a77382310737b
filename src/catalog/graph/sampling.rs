//! The shape of a graph that declares none, from the first few elements of each label and type. The engine reduces
//! them to names and type names, so no stored value is fetched.

use indexmap::IndexMap;
use serde_json::Value;

use super::{BATCH_SIZE, MAX_CATALOG_ROWS, fetch_catalog_rows, get_cell, get_cell_text, get_subquery_index};
use crate::dialect::Dialect;
use crate::dialect::graph::{CYPHER_5_MODE, GraphDialectSpec, NO_PROJECTION_MODE, quote_with_backticks};
use crate::error::{ErrorCode, Result};
use crate::host::RowReader;
use crate::schema::{NodeType, Properties, Schema};
use crate::sort;
use crate::text::LetterCase;

/// Elements read for each label and type.
const SAMPLE_SIZE: u64 = 1000;
/// Labels and types beyond this count are listed but not sampled.
const MAX_SAMPLED_NAMES: usize = 512;
const SAMPLE_TIMEOUT_MS: u32 = 5000;
const UNKNOWN_TYPE: &str = "ANY";

const GQL_TYPES: &str =
    "STRING,INT64,FLOAT64,BOOLEAN,DATE,TIME,LOCAL DATETIME,ZONED DATETIME,DURATION,DECIMAL,LIST,MAP,BYTES";

/// Namespaces whose procedures may be marked READ and yet fetch URLs, write files, run queries or drop projections.
/// The guard has its own allowlist for them.
const UNTRUSTED_NAMESPACES: [&str; 8] = ["apoc", "db", "dbms", "tx", "gds", "genai", "ai", "n10s"];

/// The sampling results for one label or type.
#[derive(Default)]
struct SampleStats {
    properties: Option<Properties>,
    other_labels: Vec<String>,
    endpoints: Vec<(String, String)>,
    count: u64,
}

struct SchemaSampler<'a> {
    reader: &'a RowReader<'a>,
    dialect: Dialect,
    labels: IndexMap<String, SampleStats>,
    types: IndexMap<String, SampleStats>,
    /// An expression for the type name of `x[k]`; empty where the catalog lists each label's properties.
    type_expression: String,
    schema: Schema,
}

#[derive(Clone, Copy, PartialEq)]
enum SamplingPass {
    Nodes,
    /// Finding a rare type may require a scan, which can time out.
    Relationships,
    /// The relationships that leave each label's sample, which finds ends that a type's first few lack.
    Outgoing,
}

pub(crate) async fn introspect_schema(reader: &RowReader<'_>, dialect: Dialect) -> Result<Schema> {
    let (labels, types) = Default::default();
    let mut sampler =
        SchemaSampler { reader, dialect, labels, types, type_expression: String::new(), schema: Schema::default() };
    if dialect == Dialect::Ultipa {
        sampler.list_statistics().await?;
    } else {
        sampler.list_tokens().await?;
    }
    sampler.run_sampling_pass(SamplingPass::Nodes).await?;
    sampler.run_sampling_pass(SamplingPass::Relationships).await?;
    if dialect != Dialect::Ultipa && sampler.is_partial() {
        sampler.run_sampling_pass(SamplingPass::Outgoing).await?;
    }
    // If every label is small, this scans few nodes before it finds an unlabelled one or finishes.
    let unlabelled = "MATCH (x) WHERE size(labels(x)) = 0 RETURN 1 LIMIT 1";
    sampler.schema.sampled =
        sampler.is_partial() || sampler.fetch_optional_rows(unlabelled).await?.is_none_or(|rows| !rows.is_empty());
    Ok(sampler.into_schema())
}

impl SchemaSampler<'_> {
    async fn fetch_sample_rows(&self, text: &str) -> Result<Vec<Vec<Value>>> {
        self.reader.with_timeout(SAMPLE_TIMEOUT_MS).fetch_rows(text, &Value::Null, MAX_CATALOG_ROWS).await
    }

    /// Runs an optional query. Returns `None` if it fails or times out.
    async fn fetch_optional_rows(&self, text: &str) -> Result<Option<Vec<Vec<Value>>>> {
        match self.fetch_sample_rows(text).await {
            Err(error) if error.code == ErrorCode::Aborted => Err(error),
            outcome => Ok(outcome.ok()),
        }
    }

    async fn list_tokens(&mut self) -> Result<()> {
        let names = |rows: Vec<Vec<Value>>| {
            let mut names: Vec<String> = rows.iter().map(|row| get_cell_text(row, 0).to_owned()).collect();
            sort::sort_ascending(&mut names);
            names
        };
        let to_empty_stats =
            |names: Vec<String>| names.into_iter().map(|name| (name, SampleStats::default())).collect();
        self.labels = to_empty_stats(names(fetch_catalog_rows(self.reader, "CALL db.labels()").await?));
        self.types = to_empty_stats(names(fetch_catalog_rows(self.reader, "CALL db.relationshipTypes()").await?));
        self.schema.property_keys = names(fetch_catalog_rows(self.reader, "CALL db.propertyKeys()").await?);
        let procedures = match self.dialect {
            Dialect::Neo4j => {
                // Neo4j has had valueType since 5.13.
                let has_value_type = self.fetch_optional_rows("RETURN valueType(1)").await?.is_some();
                self.type_expression = if has_value_type { "valueType(x[k])" } else { "''" }.to_owned();
                if self.fetch_optional_rows("LET one = 1 RETURN one").await?.is_none() {
                    self.schema.modes.push(CYPHER_5_MODE.into());
                }
                "SHOW PROCEDURES"
            }
            Dialect::Falkordb => {
                self.type_expression = "typeOf(x[k])".to_owned();
                "CALL dbms.procedures()"
            }
            _ => {
                let cases = GQL_TYPES.split(',').map(|name| format!("WHEN x[k] IS TYPED {name} THEN '{name}' "));
                self.type_expression = format!("CASE {}ELSE '' END", cases.collect::<String>());
                return Ok(());
            }
        };
        let reads =
            self.fetch_optional_rows(&format!("{procedures} YIELD name, mode WHERE mode = 'READ' RETURN name")).await?;
        self.schema.routines = names(reads.unwrap_or_default());
        self.schema.routines.retain(|name| {
            let streams = name.starts_with("gds.") && (name.ends_with(".stream") || name.ends_with(".stats"));
            streams || !UNTRUSTED_NAMESPACES.contains(&name.split('.').next().unwrap_or_default())
        });
        let projections = "CALL gds.graph.list() YIELD graphName RETURN 1 LIMIT 1";
        if self.schema.routines.iter().any(|name| name.starts_with("gds."))
            && self.fetch_optional_rows(projections).await?.is_none_or(|rows| rows.is_empty())
        {
            self.schema.modes.push(NO_PROJECTION_MODE.into());
        }
        Ok(())
    }

    /// Ultipa serves `db.stats()` from a cache, where its `db.overview()` and `db.label_property()` scan the graph.
    async fn list_statistics(&mut self) -> Result<()> {
        let result_rows = fetch_catalog_rows(self.reader, "RETURN db.stats()").await?;
        let statistics = result_rows.first().map_or(&Value::Null, |row| get_cell(row, 0));
        let keys = |map: &Value| map.as_object().into_iter().flat_map(|map| map.keys().cloned()).collect::<Vec<_>>();
        let property_keys = &mut self.schema.property_keys;
        for (stats, counts, properties, unlabelled) in [
            (&mut self.labels, "labelCounts", "nodePropertyStats", "unlabeledNodePropertyStats"),
            (&mut self.types, "edgeLabelCounts", "edgePropertyStats", "unlabeledEdgePropertyStats"),
        ] {
            for name in keys(&statistics[counts]) {
                let own_keys = keys(&statistics[properties][&name]);
                property_keys.extend(own_keys.iter().cloned());
                let properties = Some(own_keys.into_iter().map(|key| (key, String::new())).collect());
                stats.insert(name, SampleStats { properties, ..SampleStats::default() });
            }
            property_keys.extend(keys(&statistics[unlabelled]));
        }
        sort::sort_ascending(property_keys);
        property_keys.dedup();
        self.schema.sampled = statistics["statsReady"] == false;
        Ok(())
    }

    /// The query returns: `name_index`, the start labels, the type, the end labels, [key, type] pairs and a count.
    fn build_sample_query(&self, pass: SamplingPass, name_index: usize, name: &str) -> String {
        let name = quote_with_backticks(name);
        let is_ultipa = self.dialect == Dialect::Ultipa;
        let format_limit = |variables: &str, max_rows: u64| {
            if is_ultipa { format!("LIMIT {max_rows}") } else { format!("WITH {variables} LIMIT {max_rows}") }
        };
        let (matched, start, kind, end) = match pass {
            SamplingPass::Nodes => (format!("(x:{name}) {}", format_limit("x", SAMPLE_SIZE)), "x", "''", "[]"),
            SamplingPass::Outgoing => (
                format!(
                    "(a:{name}) {} MATCH (a)-[x]->(b) {}",
                    format_limit("a", SAMPLE_SIZE),
                    format_limit("a, x, b", 5 * SAMPLE_SIZE)
                ),
                "a",
                "type(x)",
                "labels(b)",
            ),
            SamplingPass::Relationships => {
                (format!("(a)-[x:{name}]->(b) {}", format_limit("a, x, b", SAMPLE_SIZE)), "a", "''", "labels(b)")
            }
        };
        let pairs = if is_ultipa { "[]".to_owned() } else { format!("[k IN keys(x) | [k, {}]]", self.type_expression) };
        let grouping = if is_ultipa { " GROUP BY i, s, t, e, p" } else { "" };
        format!(
            "MATCH {matched} RETURN {name_index} AS i, labels({start}) AS s, {kind} AS t, {end} AS e, {pairs} AS p, count(*) AS c{grouping}"
        )
    }

    async fn run_sampling_pass(&mut self, pass: SamplingPass) -> Result<()> {
        let names = if pass == SamplingPass::Relationships { &self.types } else { &self.labels }.keys();
        let spec = GraphDialectSpec::for_dialect(self.dialect);
        let is_quotable = |(_, name): &(usize, &String)| spec.supports_backticks_in_names || !name.contains('`');
        let total = names.len();
        let subqueries = names
            .enumerate()
            .filter(is_quotable)
            .take(MAX_SAMPLED_NAMES)
            .map(|(name_index, name)| self.build_sample_query(pass, name_index, name));
        let subqueries: Vec<String> = subqueries.collect();
        self.schema.sampled |= subqueries.len() < total;
        for batch in subqueries.chunks(BATCH_SIZE) {
            match self.fetch_sample_rows(&batch.join(" UNION ALL ")).await {
                Ok(rows) => rows.iter().for_each(|row| self.record_row(pass, row)),
                Err(error) if error.code == ErrorCode::Aborted => return Err(error),
                Err(error) => {
                    self.schema.sampled = true;
                    // Each later batch would probably time out too. Any other error is specific to this batch.
                    if error.code == ErrorCode::Timeout {
                        break;
                    }
                }
            }
        }
        Ok(())
    }

    fn record_row(&mut self, pass: SamplingPass, row: &[Value]) {
        let entry = match pass {
            SamplingPass::Nodes => self.labels.get_index_mut(get_subquery_index(row)).map(|(_, stats)| stats),
            SamplingPass::Outgoing => self.types.get_mut(get_cell_text(row, 2)),
            SamplingPass::Relationships => self.types.get_index_mut(get_subquery_index(row)).map(|(_, stats)| stats),
        };
        let Some(stats) = entry else { return };
        for start in get_labels(get_cell(row, 1)) {
            if pass == SamplingPass::Nodes {
                push_unique(&mut stats.other_labels, start.to_owned());
            } else {
                get_labels(get_cell(row, 3))
                    .into_iter()
                    .for_each(|end| push_unique(&mut stats.endpoints, (start.to_owned(), end.to_owned())));
            }
        }
        let properties = stats.properties.get_or_insert_default();
        for pair in get_array(get_cell(row, 4)) {
            let observed_type = get_cell_text(get_array(pair), 1).replace(" NOT NULL", "").to_upper_case();
            let merged_type = properties.entry(get_cell_text(get_array(pair), 0).to_owned()).or_default();
            *merged_type = merge_types(merged_type, &observed_type);
        }
        if pass != SamplingPass::Outgoing {
            stats.count += get_cell(row, 5).as_u64().unwrap_or(SAMPLE_SIZE);
        }
    }

    fn is_partial(&self) -> bool {
        self.schema.sampled || self.labels.values().chain(self.types.values()).any(|stats| stats.count >= SAMPLE_SIZE)
    }

    /// Sorts everything, so that the schema does not depend on the engine's row order.
    fn into_schema(self) -> Schema {
        let mut schema = self.schema;
        let sort_properties = |properties: Option<Properties>| {
            let mut entries: Vec<(String, String)> = properties?.into_iter().collect();
            sort::sort_ascending(&mut entries);
            let or_unknown_type = |kind: String| if kind.is_empty() { UNKNOWN_TYPE.to_owned() } else { kind };
            Some(entries.into_iter().map(|(key, kind)| (key, or_unknown_type(kind))).collect::<Properties>())
        };
        for (label, SampleStats { properties, other_labels: mut also, .. }) in self.labels {
            also.retain(|other| *other != label);
            sort::sort_ascending(&mut also);
            schema.nodes.push(NodeType { label, properties: sort_properties(properties), also });
        }
        for (name, SampleStats { properties, endpoints: mut ends, .. }) in self.types {
            let properties = sort_properties(properties);
            sort::sort_ascending(&mut ends);
            ends.resize(ends.len().max(1), Default::default());
            schema.add_relationship_type(&name, ends, properties.as_ref());
        }
        if !schema.sampled {
            schema.property_keys.clear();
        }
        schema
    }
}

fn get_array(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// A node's labels, or one empty name where it has none.
fn get_labels(value: &Value) -> Vec<&str> {
    let names: Vec<&str> = get_array(value).iter().chain([value]).filter_map(Value::as_str).collect();
    if names.is_empty() { vec![""] } else { names }
}

fn push_unique<T: PartialEq>(items: &mut Vec<T>, item: T) {
    if !items.contains(&item) {
        items.push(item);
    }
}

/// A property that holds several types is written `INTEGER | STRING`.
fn merge_types(merged_type: &str, observed_type: &str) -> String {
    let mut names: Vec<String> = merged_type.split(" | ").chain([observed_type]).map(str::to_owned).collect();
    // Neo4j calls an empty list LIST<NOTHING>, and a list of mixed types is not worth its length.
    names
        .iter_mut()
        .filter(|name| name.contains('|') || *name == "LIST<NOTHING>")
        .for_each(|name| "LIST".clone_into(name));
    names.retain(|name| !name.is_empty());
    sort::sort_ascending(&mut names);
    names.dedup();
    names.join(" | ")
}

#[cfg(test)]
mod tests {
    use std::task::{Context, Poll, Waker};

    use serde_json::json;

    use super::*;
    use crate::error::Error;
    use crate::host::{BoxFuture, Database, Query, ResultOptions, ResultSummary};

    /// A graph with two batches of labels. The first batch fails with this code.
    struct FailingDatabase(ErrorCode);

    impl Database for FailingDatabase {
        fn fetch_rows<'a>(&'a self, query: Query<'a>) -> BoxFuture<'a, Result<Vec<Vec<Value>>>> {
            Box::pin(std::future::ready(match query.text {
                "CALL db.labels()" => Ok((0..=BATCH_SIZE).map(|index| vec![json!(format!("L{index:03}"))]).collect()),
                text if text.contains("(x:`L000`)") => {
                    Err(Error { origin: Some("mock".into()), ..Error::new(self.0, "failed") })
                }
                text if text.starts_with("MATCH (x:") => Ok(vec![vec![
                    json!(BATCH_SIZE),
                    json!([]),
                    json!(""),
                    json!([]),
                    json!([["id", "INTEGER"]]),
                    json!(1),
                ]]),
                _ => Ok(Vec::new()),
            }))
        }

        fn run_query<'a>(&'a self, _: Query<'a>, _: ResultOptions<'a>) -> BoxFuture<'a, Result<ResultSummary>> {
            unreachable!("sampling only calls `fetch_rows`")
        }
    }

    fn sample_with_error(code: ErrorCode) -> Result<Schema> {
        let reader = RowReader { database: &FailingDatabase(code), timeout_ms: 1000 };
        let future = std::pin::pin!(introspect_schema(&reader, Dialect::Neo4j));
        let Poll::Ready(result) = future.poll(&mut Context::from_waker(Waker::noop())) else {
            panic!("the mock database never suspends");
        };
        result
    }

    #[test]
    fn failed_batch_does_not_skip_later_batches() {
        let schema = sample_with_error(ErrorCode::Database).unwrap();
        assert!(schema.sampled && schema.nodes[0].properties.is_none());
        assert_eq!(json!(schema.nodes[BATCH_SIZE].properties), json!({ "id": "INTEGER" }));
    }

    #[test]
    fn timeout_skips_later_batches() {
        let schema = sample_with_error(ErrorCode::Timeout).unwrap();
        assert!(schema.sampled && schema.nodes[BATCH_SIZE].properties.is_none());
    }

    #[test]
    fn abort_propagates() {
        assert_eq!(sample_with_error(ErrorCode::Aborted).unwrap_err().code, ErrorCode::Aborted);
    }
}
