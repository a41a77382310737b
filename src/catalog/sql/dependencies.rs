//! The dependencies of a view or generated column, which `hide` follows. Every name in its text counts, so an error hides
//! too much and never too little.

use std::collections::{HashMap, HashSet};

use super::cursor::Cursor;
use super::tokens::Token;
use crate::schema::Column;
use crate::sort;
use crate::text::LetterCase;

/// Name prefixes of system tables, which expose data about every other table.
const CATALOG_PREFIXES: &str = "pg_ sqlite_ pragma_ duckdb_ information_schema performance_schema dbstat";
/// Name prefixes of functions that read a table or query passed as a string.
const READER_PREFIXES: &str =
    "query table_to_ schema_to_ database_to_ cursor_to_ dblink ts_stat ts_rewrite crosstab connectby json_execute_";

/// The names in a SQL fragment, in lower case. A function name ends in `(`.
#[derive(Clone, Default)]
pub(crate) struct NameReferences(Vec<String>);

impl NameReferences {
    pub(crate) fn from_tokens(body: Cursor) -> Self {
        let accepts_string_names = body.dialect.get_ddl_spec().accepts_string_names_in_queries;
        let is_name = |token: &Token| token.is_name() || (accepts_string_names && token.is_string());
        let mut mentions = Self::default();
        for (index, token) in body.rest.iter().enumerate().filter(|(_, token)| is_name(token)) {
            let call = if body.is_at_offset(index + 1, "(") { "(" } else { "" };
            mentions.0.push(token.decode_value().to_lower_case() + call);
        }
        mentions
    }

    pub(crate) fn add_name(&mut self, name: &str) {
        self.0.push(name.to_lower_case());
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|name| name.trim_end_matches('('))
    }
}

/// The names that a view may mention.
#[derive(Default)]
pub(crate) struct KnownNames {
    /// From a table's present or former name, in lower case, to its present one.
    tables: HashMap<String, Vec<String>>,
    opaque: HashSet<String>,
}

impl KnownNames {
    pub(crate) fn add_table(&mut self, alias: &str, name: &str) {
        let names = self.tables.entry(alias.to_lower_case()).or_default();
        if !names.iter().any(|known| known == name) {
            names.push(name.to_owned());
        }
    }

    /// Adds something through which a view may read any table. A function's name ends in `(`.
    pub(crate) fn add_opaque(&mut self, name: &str) {
        self.opaque.insert(name.to_lower_case());
    }

    /// The tables among `mentions`, or `None` where anything may be read.
    pub(crate) fn resolve_dependencies(&self, mentions: &NameReferences) -> Option<Vec<String>> {
        let has_prefix = |name: &str, prefixes: &str| prefixes.split(' ').any(|prefix| name.starts_with(prefix));
        let mut tables = Vec::new();
        for (mention, name) in mentions.0.iter().zip(mentions.names()) {
            let matched_tables = self.tables.get(name);
            let is_internal =
                has_prefix(name, CATALOG_PREFIXES) || (mention != name && has_prefix(name, READER_PREFIXES));
            if self.opaque.contains(mention) || self.opaque.contains(name) || (is_internal && matched_tables.is_none())
            {
                return None;
            }
            tables.extend(matched_tables.into_iter().flatten().cloned());
        }
        Some(sort_and_dedup(tables))
    }
}

/// Resolves each column's `reads` from the names in its expression to the columns among them.
pub(crate) fn resolve_generated_columns(columns: &mut [Column]) {
    if columns.iter().all(|column| column.reads.is_empty()) {
        return;
    }
    let mut known = KnownNames::default();
    columns.iter().for_each(|column| known.add_table(&column.name, &column.name));
    for column in columns {
        let named = column.reads.iter().filter_map(|name| known.tables.get(&name.to_lower_case())).flatten();
        column.reads = sort_and_dedup(named.filter(|name| **name != column.name).cloned().collect());
    }
}

pub(crate) fn sort_and_dedup(mut names: Vec<String>) -> Vec<String> {
    sort::sort_ascending(&mut names);
    names.dedup();
    names
}
