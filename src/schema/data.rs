//! A database's shape. It holds no stored value: no view body, column default or sample.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use tsify::Tsify;

#[cfg(not(feature = "sql"))]
pub(crate) use super::no_tables::NoTables as TableList;
#[cfg(feature = "sql")]
pub(crate) type TableList = Vec<Table>;

fn is_false(flag: &bool) -> bool {
    !flag
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Tsify)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct Schema {
    #[cfg_attr(feature = "sql", serde(skip_serializing_if = "Vec::is_empty"))]
    #[cfg_attr(not(feature = "sql"), serde(skip_serializing))]
    #[tsify(optional, type = "Table[]")]
    pub tables: TableList,
    /// The schemas in which a table's unqualified name is looked up, in order.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub search_path: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub nodes: Vec<NodeType>,
    /// One entry for each type and pair of end labels.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub relationships: Vec<RelationshipType>,
    /// Read from part of a graph: labels and types are complete, but properties and ends may not be.
    #[serde(skip_serializing_if = "is_false")]
    pub sampled: bool,
    /// Every property name in a sampled graph, where the engine lists them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub property_keys: Vec<String>,
    /// Further functions and procedures that the engine reports as read-only.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub routines: Vec<String>,
    /// Functions of extensions that read no table, and so are allowed under `hide` and `scope` too.
    #[cfg(feature = "sql")]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub pure_functions: Vec<String>,
    /// Engine settings that change how a query is read, such as MySQL's `ONLY_FULL_GROUP_BY`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub modes: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Tsify)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct Table {
    /// As the engine's catalog stores it, without quotes.
    pub name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub schema: Option<String>,
    #[serde(default, skip_serializing_if = "is_false")]
    pub view: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub comment: Option<String>,
    /// Empty where they are unknown, and then not checked.
    pub columns: Vec<Column>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub primary_key: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unique: Vec<Vec<String>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub foreign_keys: Vec<ForeignKey>,
    #[serde(default, skip_serializing_if = "is_false")]
    pub without_rowid: bool,
    /// For a view, or a table that exposes another's rows (a partition, a full-text index): the unqualified names of the
    /// tables that it depends on. A view without this list may read anything.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reads: Option<Vec<String>>,
    /// Whether it is a partition of another table, through which its rows are usually read.
    #[serde(default, skip_serializing_if = "is_false")]
    pub partition: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Tsify)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct Column {
    pub name: String,
    /// As declared; empty where there is none.
    #[serde(default, rename = "type")]
    pub data_type: String,
    #[serde(default, skip_serializing_if = "is_false")]
    pub not_null: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub comment: Option<String>,
    /// An enum's labels.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub labels: Vec<String>,
    /// The texts that a `CHECK (column IN (…))` allows.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub check_values: Vec<String>,
    /// For a generated column, the columns that it is computed from.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reads: Vec<String>,
    /// A query may name it, but `*` leaves it out: a full-text table's `rank`, or MySQL's INVISIBLE.
    #[serde(default, skip_serializing_if = "is_false")]
    pub invisible: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Tsify)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct ForeignKey {
    pub columns: Vec<String>,
    pub table: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub schema: Option<String>,
    /// The columns of `table`, one for each of `columns`.
    pub references: Vec<String>,
}

/// Property names with their types.
pub(crate) type Properties = IndexMap<String, String>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Tsify)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct NodeType {
    pub label: String,
    /// Absent where they are unknown, and then not checked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[tsify(type = "Record<string, string>")]
    pub properties: Option<Properties>,
    /// Other labels that some of these nodes also carry.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub also: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Tsify)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct RelationshipType {
    #[serde(rename = "type")]
    pub name: String,
    /// A label; empty where that end has none or is unknown.
    pub from: String,
    pub to: String,
    /// Absent where they are unknown, and then not checked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[tsify(type = "Record<string, string>")]
    pub properties: Option<Properties>,
}

impl Schema {
    /// Adds the relationship type `name` once for each pair of labels in `endpoints`.
    pub(crate) fn add_relationship_type(
        &mut self,
        name: &str,
        endpoints: Vec<(String, String)>,
        properties: Option<&Properties>,
    ) {
        for (from, to) in endpoints {
            self.relationships.push(RelationshipType {
                name: name.to_owned(),
                from,
                to,
                properties: properties.cloned(),
            });
        }
    }
}

impl Table {
    /// Returns the column `name`, preferring an exact match to an ASCII case-insensitive one.
    pub(crate) fn find_column(&self, name: &str) -> Option<&Column> {
        let exact = self.columns.iter().find(|column| column.name == name);
        exact.or_else(|| self.columns.iter().find(|column| column.name.eq_ignore_ascii_case(name)))
    }
}
