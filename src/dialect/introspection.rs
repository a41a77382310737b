//! Engine facts that catalog reads, EXPLAIN and value lookups depend on.

use super::Dialect;

impl Dialect {
    /// Whether EXPLAIN reports the number of rows that a plan will read.
    pub(crate) fn supports_row_estimates(self) -> bool {
        matches!(self, Self::Postgres | Self::Mysql | Self::Duckdb | Self::Neo4j)
    }

    /// The option of EXPLAIN for a plan with row estimates.
    #[cfg(feature = "sql")]
    pub(crate) fn get_explain_format(self) -> &'static str {
        if self == Self::Mysql { "FORMAT=TRADITIONAL" } else { "(FORMAT JSON)" }
    }

    /// Whether planning a query calls its STABLE functions, which can read stored values.
    pub(crate) fn evaluates_functions_when_planning(self) -> bool {
        self == Self::Postgres
    }

    /// Whether the compile error with the engine's `code` and `message` can quote a stored value.
    pub(crate) fn can_compile_error_quote_values(self, code: &str, message: &str) -> bool {
        match self {
            // MySQL's EXPLAIN reads the rows of constant tables.
            Self::Mysql => !["42", "21000", "23000"].iter().any(|class| code.starts_with(class)),
            // DuckDB's binder samples the files behind a view, and quotes their lines in these errors.
            Self::Duckdb => {
                !message.contains("Binder Error")
                    && ["CSV", "JSON", "IO Error"].iter().any(|kind| message.contains(kind))
            }
            _ => false,
        }
    }

    /// The schemas in which a new session resolves an unqualified table name.
    #[cfg(feature = "sql")]
    pub(crate) fn get_default_search_path(self) -> Vec<String> {
        match self {
            Self::Postgres => vec!["public".into()],
            Self::Duckdb => vec!["main".into()],
            _ => Vec::new(),
        }
    }

    /// Returns the character-count function, the substring function, and the index of a string's first character.
    pub(crate) fn get_substring_syntax(self) -> (&'static str, &'static str, usize) {
        match self {
            Self::Mysql => ("char_length", "substr", 1),
            Self::Ladybug => ("size", "substring", 1),
            dialect if dialect.is_sql() => ("length", "substr", 1),
            _ => ("size", "substring", 0),
        }
    }

    pub(crate) fn get_lowercase_function(self) -> &'static str {
        if matches!(self, Self::Neo4j | Self::Falkordb) { "toLower" } else { "lower" }
    }
}
