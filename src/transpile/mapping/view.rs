//! The `graph` option: which tables are nodes and which are relationships.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use tsify::Tsify;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Tsify)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct GraphView {
    /// A table that a relationship or an edge table names as an end is a node without being listed.
    pub nodes: Vec<NodeView>,
    pub relationships: Vec<RelationshipView>,
    pub edge_tables: Vec<EdgeTableView>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Tsify)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct NodeView {
    pub label: String,
    pub table: String,
    /// The columns that tell rows apart. Default: the primary key.
    #[serde(default)]
    pub key: Vec<String>,
    /// Default: every column.
    #[serde(default)]
    pub properties: Option<Vec<String>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Tsify)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct RelationshipView {
    #[serde(rename = "type")]
    pub name: String,
    /// A link table, or the table of one end where that holds the other's key.
    pub table: String,
    /// A label.
    pub from: String,
    /// The columns of `table` that hold the key of `from`.
    pub from_columns: Vec<String>,
    pub to: String,
    pub to_columns: Vec<String>,
    /// The columns that tell rows apart. Default: the primary key.
    #[serde(default)]
    pub key: Vec<String>,
    /// Default: a link table's other columns.
    #[serde(default)]
    pub properties: Option<Vec<String>>,
}

/// One table of many types of relationship, whose rows name the kind of node at each end.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Tsify)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct EdgeTableView {
    pub table: String,
    /// By the name that rows use for a kind of node, its label or table.
    #[tsify(type = "Record<string, string>")]
    pub kinds: IndexMap<String, String>,
    /// By type, the pairs of kinds that it joins. With no pairs it may join any.
    #[tsify(type = "Record<string, [from: string, to: string][]>")]
    pub types: IndexMap<String, Vec<Vec<String>>>,
    /// The table's own names for any of `source_id`, `source_name`, `target_id`, `target_name` and `edge_type`.
    #[serde(default)]
    #[tsify(
        type = "Partial<Record<\"source_id\" | \"source_name\" | \"target_id\" | \"target_name\" | \"edge_type\", string>>"
    )]
    pub columns: IndexMap<String, String>,
    /// The columns that tell rows apart. Default: the primary key.
    #[serde(default)]
    pub key: Vec<String>,
    /// Default: the other columns.
    #[serde(default)]
    pub properties: Option<Vec<String>>,
}
