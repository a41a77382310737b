//! The application's views and metrics, as options and in compiled form.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use tsify::Tsify;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, Tsify)]
#[serde(deny_unknown_fields)]
pub(crate) struct ViewDefinition {
    /// One read-only query, which the model never sees.
    pub sql: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, Tsify)]
#[serde(deny_unknown_fields)]
pub(crate) struct MetricDefinition {
    /// A table or a view.
    pub table: String,
    /// An aggregate expression over the columns and other metrics of `table`.
    pub sql: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
}

#[derive(Debug, Default)]
pub(crate) struct Definitions {
    /// By index in the schema's tables.
    pub views: HashMap<usize, CompiledView>,
    pub metrics: Vec<Metric>,
    /// Whether the checker infers result keys, which only definitions use.
    pub infers_keys: bool,
}

#[derive(Debug)]
pub(crate) struct CompiledView {
    /// Fully expanded.
    pub body: String,
    /// For each column that is selected unchanged, the indexes of the stored table and column.
    pub origins: Vec<Option<(usize, usize)>>,
}

#[derive(Debug, Default)]
pub(crate) struct Metric {
    pub name: String,
    pub description: Option<String>,
    /// An index into the schema's tables.
    pub table: usize,
    pub parts: Vec<MetricPart>,
    /// Whether a repeated row changes its value, as for `sum` but not `max`.
    pub counts_duplicates: bool,
    /// Whether one of its aggregates may not skip a NULL argument.
    pub counts_nulls: bool,
}

#[derive(Debug)]
pub(crate) enum MetricPart {
    Text(String),
    /// An index into the table's columns.
    Column(usize),
    /// With `ArgumentEnd`, encloses an aggregate's argument.
    ArgumentStart,
    ArgumentEnd,
    /// The `*` of `count(*)`.
    Star,
}

impl Definitions {
    /// The stored column that a view's column selects unchanged, or else the column itself.
    pub(crate) fn get_origin(&self, (table, column): (usize, usize)) -> (usize, usize) {
        self.views.get(&table).and_then(|view| view.origins[column]).unwrap_or((table, column))
    }

    /// `table`, and if it is a view, the table of each of its columns' origins.
    pub(crate) fn list_origin_tables(&self, table: usize) -> impl Iterator<Item = usize> {
        let origins = self.views.get(&table).into_iter().flat_map(|view| view.origins.iter().flatten());
        origins.map(|&(origin, _)| origin).chain([table])
    }

    pub(crate) fn find_metric(&self, name: &str) -> Option<&Metric> {
        self.metrics.iter().find(|metric| metric.name.eq_ignore_ascii_case(name))
    }
}
