//! Engine capabilities that the Cypher-to-SQL translation and the rewrites before execution depend on.

use crate::dialect::Dialect::{self, Duckdb, Mysql, Postgres, Sqlite};

impl Dialect {
    pub(crate) fn supports_reverse_function(self) -> bool {
        self != Sqlite
    }

    /// SQLite stores a DECIMAL as an integer or a float.
    pub(crate) fn supports_exact_decimals(self) -> bool {
        self != Sqlite
    }

    pub(crate) fn supports_untyped_columns(self) -> bool {
        self == Sqlite
    }

    /// `$1` rather than `?`.
    pub(crate) fn requires_numbered_placeholders(self) -> bool {
        super::SqlDialectSpec::for_dialect(self).uses_numbered_parameters
    }

    /// Whether `||` concatenates strings.
    pub(crate) fn supports_concat_operator(self) -> bool {
        self != Mysql
    }

    /// Whether float division by zero returns infinity or NaN.
    pub(crate) fn supports_ieee_division(self) -> bool {
        self == Duckdb
    }

    /// Whether `power` returns null, rather than an error, for arguments outside its domain.
    pub(crate) fn requires_power_domain_check(self) -> bool {
        self == Sqlite
    }

    /// Whether both operands of an exact comparison must be converted, since neither inherits the other's collation.
    pub(crate) fn requires_collation_on_both_operands(self) -> bool {
        self == Mysql
    }

    /// Whether an exact comparison can use an index only after a comparison in the column's own collation.
    pub(crate) fn requires_index_prefilter(self) -> bool {
        matches!(self, Mysql | Postgres)
    }

    /// Whether COLLATE on a value that is not a string is an error.
    pub(crate) fn requires_text_for_collate(self) -> bool {
        self == Postgres
    }

    /// Whether a result column with no alias is named by the exact text of its expression.
    pub(crate) fn names_columns_by_text(self) -> bool {
        self == Sqlite
    }

    /// Whether the engine assigns a default type to an untyped NULL column.
    pub(crate) fn requires_typed_null(self) -> bool {
        matches!(self, Postgres | Duckdb)
    }
}
