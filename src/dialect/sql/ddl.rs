//! The DDL syntax and semantics of each SQL engine, which the DDL reader queries.

pub(crate) struct DdlSpec {
    /// The engine truncates a longer name.
    pub max_name_bytes: usize,
    /// A 'string' in the body of a view or an expression can be an identifier.
    pub accepts_string_names_in_queries: bool,
    pub supports_double_quoted_strings: bool,
    /// Otherwise there is no USE, and `main.t` is the table `t`.
    pub supports_schemas: bool,
    /// DROP DATABASE drops a schema, and the last USE is the search path of the result.
    pub treats_databases_as_schemas: bool,
    /// The name prefix of the engine's own tables, which a dump can contain.
    pub internal_table_prefix: Option<&'static str>,
    /// A temporary table ends with the session that ran the script.
    pub has_server_sessions: bool,

    /// Each entry is a canonical name followed by its aliases. `None` if the catalog stores a type as it was declared.
    pub type_aliases: Option<&'static [&'static str]>,
    pub requires_column_types: bool,
    pub unquotes_type_names: bool,
    pub supports_serial_types: bool,
    /// The argument of an integer type does not constrain its values.
    pub has_display_widths: bool,
    pub ignores_varchar_length: bool,
    /// The catalog reports an enum column by its type's name, rather than as `enum`.
    pub keeps_enum_type_names: bool,
    /// The words that end a column's type, in addition to those common to all engines.
    pub extra_column_options: &'static str,

    /// `CREATE TABLE t (LIKE source)`.
    pub supports_like_element: bool,
    /// LIKE copies keys without INCLUDING INDEXES.
    pub like_copies_keys: bool,
    /// `CREATE TABLE t (…) SELECT …` declares columns, rather than renaming the query's.
    pub merges_declared_and_selected_columns: bool,
    /// `FIRST` and `AFTER name` in ALTER TABLE.
    pub supports_column_positions: bool,
    /// `ADD PARTITION`, `DROP PARTITION` and MariaDB's `ADD SYSTEM VERSIONING`.
    pub supports_partition_clauses: bool,

    /// `KEY` and `INDEX` are elements of a table, a key can have an index name, and a column's `KEY` is the primary key.
    pub supports_inline_indexes: bool,
    /// `title(10)` in a key.
    pub supports_prefix_indexes: bool,
    /// `EXCLUDE …` and `NOT NULL column` are table constraints.
    pub supports_exclude_and_not_null_constraints: bool,
    /// An unnamed foreign key is `table_ibfk_1`, and an unnamed unique key has the name of its first column.
    pub uses_innodb_key_names: bool,
    /// Except in a rowid alias or a WITHOUT ROWID table.
    pub allows_null_in_primary_key: bool,
    /// An unqualified REFERENCES target is in the table's own schema, rather than on the search path.
    pub resolves_references_in_table_schema: bool,
    /// Dropping a column removes it from a composite key, rather than dropping the key.
    pub drop_column_shrinks_keys: bool,
    /// A table can be dropped only with the views and foreign keys that depend on it.
    pub drop_table_cascades: bool,

    /// A call with no alias in a select list has the name of its function.
    pub names_columns_after_functions: bool,
    /// A trigger's body is a list of plain statements, whose reads and writes the DDL reader tracks.
    pub supports_inline_trigger_bodies: bool,
    pub supports_do_blocks: bool,
    /// The engine's client has `DELIMITER`.
    pub supports_delimiter_command: bool,
    /// A routine's BEGIN … END can contain another.
    pub supports_nested_blocks: bool,
    /// An unquoted routine body starts with BEGIN ATOMIC.
    pub requires_begin_atomic: bool,
}

const DEFAULTS: DdlSpec = DdlSpec {
    max_name_bytes: usize::MAX,
    accepts_string_names_in_queries: false,
    supports_double_quoted_strings: false,
    supports_schemas: true,
    treats_databases_as_schemas: false,
    internal_table_prefix: None,
    has_server_sessions: true,
    type_aliases: None,
    requires_column_types: false,
    unquotes_type_names: false,
    supports_serial_types: true,
    has_display_widths: false,
    ignores_varchar_length: false,
    keeps_enum_type_names: true,
    extra_column_options: "",
    supports_like_element: true,
    like_copies_keys: false,
    merges_declared_and_selected_columns: false,
    supports_column_positions: false,
    supports_partition_clauses: false,
    supports_inline_indexes: false,
    supports_prefix_indexes: false,
    supports_exclude_and_not_null_constraints: false,
    uses_innodb_key_names: false,
    allows_null_in_primary_key: false,
    resolves_references_in_table_schema: false,
    drop_column_shrinks_keys: false,
    drop_table_cascades: false,
    names_columns_after_functions: false,
    supports_inline_trigger_bodies: false,
    supports_do_blocks: false,
    supports_delimiter_command: false,
    supports_nested_blocks: false,
    requires_begin_atomic: false,
};

pub(super) const SQLITE: DdlSpec = DdlSpec {
    accepts_string_names_in_queries: true,
    supports_schemas: false,
    internal_table_prefix: Some("sqlite_"),
    has_server_sessions: false,
    unquotes_type_names: true,
    supports_serial_types: false,
    supports_like_element: false,
    allows_null_in_primary_key: true,
    resolves_references_in_table_schema: true,
    supports_inline_trigger_bodies: true,
    ..DEFAULTS
};

pub(super) const POSTGRES: DdlSpec = DdlSpec {
    max_name_bytes: 63,
    type_aliases: Some(POSTGRES_TYPES),
    requires_column_types: true,
    extra_column_options: "STORAGE COMPRESSION OPTIONS",
    supports_exclude_and_not_null_constraints: true,
    drop_table_cascades: true,
    names_columns_after_functions: true,
    supports_do_blocks: true,
    requires_begin_atomic: true,
    ..DEFAULTS
};

pub(super) const MYSQL: DdlSpec = DdlSpec {
    supports_double_quoted_strings: true,
    treats_databases_as_schemas: true,
    type_aliases: Some(MYSQL_TYPES),
    requires_column_types: true,
    has_display_widths: true,
    extra_column_options: "AUTO_INCREMENT COMMENT CHARSET ON KEY INVISIBLE VISIBLE FIRST AFTER SRID ZEROFILL \
        COLUMN_FORMAT STORAGE COMPRESSED WITH WITHOUT BINARY",
    like_copies_keys: true,
    merges_declared_and_selected_columns: true,
    supports_column_positions: true,
    supports_partition_clauses: true,
    supports_inline_indexes: true,
    supports_prefix_indexes: true,
    uses_innodb_key_names: true,
    resolves_references_in_table_schema: true,
    drop_column_shrinks_keys: true,
    supports_delimiter_command: true,
    supports_nested_blocks: true,
    ..DEFAULTS
};

pub(super) const DUCKDB: DdlSpec = DdlSpec {
    accepts_string_names_in_queries: true,
    type_aliases: Some(DUCKDB_TYPES),
    ignores_varchar_length: true,
    keeps_enum_type_names: false,
    ..DEFAULTS
};

const POSTGRES_TYPES: &[&str] = &[
    "integer|int|int4|serial|serial4",
    "bigint|int8|bigserial|serial8",
    "smallint|int2|smallserial|serial2",
    "real|float4",
    "double precision|float8|float",
    "numeric|decimal|dec",
    "boolean|bool",
    "varchar|character varying|char varying",
    "char|character|bpchar",
    "varbit|bit varying",
    "timestamp|timestamp without time zone",
    "timestamptz|timestamp with time zone",
    "time|time without time zone",
    "timetz|time with time zone",
];
const MYSQL_TYPES: &[&str] = &[
    "int|integer",
    "int unsigned|integer unsigned",
    "bigint unsigned|serial",
    "tinyint(1)|bool|boolean",
    "decimal|numeric|dec",
    "double|real|double precision",
    "varchar|character varying|nvarchar",
    "char|character|nchar",
];
const DUCKDB_TYPES: &[&str] = &[
    "integer|int|int4|signed",
    "bigint|int8|long",
    "smallint|int2|short",
    "float|real|float4",
    "double|float8|double precision",
    "decimal|numeric",
    "boolean|bool|logical",
    "varchar|text|string|char|bpchar|character varying",
    "blob|bytea|binary|varbinary",
    "timestamp|datetime|timestamp without time zone",
    "timestamptz|timestamp with time zone",
    "timetz|time with time zone",
];
