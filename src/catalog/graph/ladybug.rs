//! Ladybug's catalog, which declares every table, so that no data is read.

use indexmap::IndexMap;

use super::{BATCH_SIZE, fetch_catalog_rows, get_cell_text, get_subquery_index};
use crate::error::{ErrorCode, Result};
use crate::host::RowReader;
use crate::schema::{NodeType, Properties, Schema};

#[derive(Default)]
struct GraphTable {
    name: String,
    is_node: bool,
    properties: Properties,
    endpoints: Vec<(String, String)>,
}

pub(crate) async fn introspect_schema(reader: &RowReader<'_>) -> Result<Schema> {
    let list_query =
        "CALL show_tables() WHERE type IN ['NODE', 'REL'] RETURN name, type, `database name`, id ORDER BY id";
    let mut graphs: IndexMap<String, Vec<GraphTable>> = IndexMap::new();
    for row in fetch_catalog_rows(reader, list_query).await? {
        let table = GraphTable {
            name: get_cell_text(&row, 0).into(),
            is_node: get_cell_text(&row, 1) == "NODE",
            ..Default::default()
        };
        graphs.entry(get_cell_text(&row, 2).into()).or_default().push(table);
    }
    // The listing covers all graphs and does not mark the active one, which is the largest whose names all resolve.
    let mut best = Ok(Schema::default());
    let mut max_table_count = 0;
    for tables in graphs.into_values() {
        let count = tables.len();
        match describe_tables(reader, tables).await {
            Ok(schema) if count > max_table_count => (best, max_table_count) = (Ok(schema), count),
            Err(error) if error.code != ErrorCode::Database => return Err(error),
            Err(error) if max_table_count == 0 => best = Err(error),
            _ => {}
        }
    }
    best
}

async fn describe_tables(reader: &RowReader<'_>, mut tables: Vec<GraphTable>) -> Result<Schema> {
    let mut subqueries = Vec::new();
    for (table_index, table) in tables.iter().enumerate() {
        let name = table.name.replace('\\', "\\\\").replace('\'', "\\'");
        subqueries.push(format!(
            "CALL table_info('{name}') RETURN {table_index} AS t, 'property' AS k, name AS a, type AS b"
        ));
        if !table.is_node {
            let ends = "`source table name` AS a, `destination table name` AS b";
            subqueries.push(format!("CALL show_connection('{name}') RETURN {table_index} AS t, 'ends' AS k, {ends}"));
        }
    }
    for batch in subqueries.chunks(BATCH_SIZE) {
        for row in fetch_catalog_rows(reader, &batch.join(" UNION ALL ")).await? {
            let Some(table) = tables.get_mut(get_subquery_index(&row)) else { continue };
            let pair = (get_cell_text(&row, 2).to_owned(), get_cell_text(&row, 3).to_owned());
            if get_cell_text(&row, 1) == "ends" {
                table.endpoints.push(pair);
            } else {
                table.properties.insert(pair.0, pair.1);
            }
        }
    }
    let mut schema = Schema::default();
    for GraphTable { name, is_node, properties, endpoints: ends } in tables {
        let properties = Some(properties);
        schema.add_relationship_type(&name, ends, properties.as_ref());
        if is_node {
            schema.nodes.push(NodeType { label: name, properties, ..NodeType::default() });
        }
    }
    Ok(schema)
}
