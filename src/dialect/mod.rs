//! The dialects, and each engine's capabilities as data.

pub(crate) mod graph;
mod introspection;
#[cfg(feature = "sql")]
pub(crate) mod sql;
mod time_zone;

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use tsify::Tsify;

pub(crate) use crate::language::Language;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Tsify)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Dialect {
    Sqlite,
    Postgres,
    Mysql,
    Duckdb,
    Neo4j,
    Falkordb,
    Ladybug,
    Gql,
    Ultipa,
}

impl Dialect {
    pub(crate) fn language(self) -> Language {
        match self {
            Self::Sqlite | Self::Postgres | Self::Mysql | Self::Duckdb => Language::Sql,
            Self::Neo4j | Self::Falkordb | Self::Ladybug => Language::Cypher,
            Self::Gql | Self::Ultipa => Language::Gql,
        }
    }

    /// Constant in a build without SQL, which refuses such a dialect, so that the compiler removes the branches.
    #[inline(always)]
    pub(crate) fn is_sql(self) -> bool {
        cfg!(feature = "sql") && self.language() == Language::Sql
    }

    /// The product name, for prompts and messages.
    pub(crate) fn display_name(self) -> &'static str {
        match self {
            Self::Sqlite => "SQLite",
            Self::Postgres => "PostgreSQL",
            Self::Mysql => "MySQL",
            Self::Duckdb => "DuckDB",
            Self::Neo4j => "Neo4j",
            Self::Falkordb => "FalkorDB",
            Self::Ladybug => "Ladybug",
            Self::Gql => "ISO GQL",
            Self::Ultipa => "Ultipa",
        }
    }

    /// Whether `display_name` implies the query language, so that a prompt need not add it.
    pub(crate) fn is_language_implied_by_name(self) -> bool {
        matches!(self, Self::Sqlite | Self::Postgres | Self::Mysql | Self::Gql)
    }

    #[cfg(feature = "sql")]
    pub(crate) fn get_ddl_spec(self) -> &'static sql::DdlSpec {
        &sql::SqlDialectSpec::for_dialect(self).ddl
    }

    /// Formats `name` as an identifier, quoted only if necessary.
    pub(crate) fn quote_identifier(self, name: &str) -> Cow<'_, str> {
        #[cfg(feature = "sql")]
        if self.is_sql() {
            return sql::quote_identifier(self, name);
        }
        graph::quote_identifier(self, name)
    }

    pub(crate) fn format_string_literal(self, text: &str) -> String {
        #[cfg(feature = "sql")]
        if self.is_sql() {
            return sql::format_string_literal(self, text);
        }
        graph::format_string_literal(text)
    }

    /// Whether OFFSET is valid only after LIMIT.
    pub(crate) fn requires_limit_for_offset(self) -> bool {
        matches!(self, Self::Sqlite | Self::Mysql)
    }

    /// Whether rows that ORDER BY leaves tied keep their order when only the row cap and the offset change.
    pub(crate) fn has_repeatable_sort(self) -> bool {
        matches!(self, Self::Sqlite | Self::Postgres)
    }

    /// Whether a join or an aggregate can return its rows in another order on each run.
    pub(crate) fn has_parallel_hash_operators(self) -> bool {
        self == Self::Duckdb
    }

    /// SQL for `IN ()` or `NOT IN ()`, which only SQLite accepts.
    pub(crate) fn format_empty_list_test(self, is_negated: bool) -> &'static str {
        match (self, is_negated) {
            (Self::Postgres, false) => "= ANY('{}')",
            (Self::Postgres, true) => "<> ALL('{}')",
            (_, false) => "IN (SELECT NULL WHERE 1 = 0)",
            (_, true) => "NOT IN (SELECT NULL WHERE 1 = 0)",
        }
    }

    /// A parameter's placeholder: by its 1-based `position` in SQL, and by its `name` in a graph query.
    pub(crate) fn format_placeholder(self, position: usize, name: &str) -> String {
        match self {
            Self::Sqlite | Self::Mysql => "?".to_owned(),
            Self::Postgres | Self::Duckdb => format!("${position}"),
            _ => format!("${name}"),
        }
    }

    /// The dialect-specific guidance in the prompt.
    pub(crate) fn prompt_notes(self) -> &'static str {
        #[cfg(feature = "sql")]
        if self.is_sql() {
            return sql::get_prompt_notes(self);
        }
        graph::get_prompt_notes(self)
    }
}
