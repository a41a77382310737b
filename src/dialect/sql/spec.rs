//! The capabilities of each SQL engine, which the lexer, the parser and the checker query.

use std::sync::OnceLock;

use super::comparison::{self, ComparisonSpec};
use super::ddl::{self, DdlSpec};
use super::{Function, KeywordMap, has_any_prefix};
use crate::dialect::Dialect;
use crate::text::WordSet;

/// What a backslash does in a plain string.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum BackslashMode {
    Plain,
    /// It escapes where `standard_conforming_strings` is off.
    UsuallyPlain,
    /// It is plain under `NO_BACKSLASH_ESCAPES`.
    UsuallyEscapes,
}

/// Where the select list's aliases can be used. Each level includes those before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum AliasScope {
    /// As a whole term of GROUP BY or ORDER BY.
    WholeTerms,
    /// Anywhere in GROUP BY, HAVING and ORDER BY.
    AfterGrouping,
    /// In WHERE and ON too.
    InFilters,
    /// Later in the select list too.
    Everywhere,
}

/// Which columns a grouped query may use outside aggregates.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum GroupingRule {
    Any,
    /// Under `ONLY_FULL_GROUP_BY`, those that keys and equalities tie to the grouped ones.
    Dependent,
    /// The grouped ones, and the rest of a table whose primary key is grouped.
    PrimaryKey,
    Listed,
}

/// How much implicit type conversion the engine performs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum TypeStrictness {
    Loose,
    /// It converts text to test equality, but not to order, count or match.
    Moderate,
    Strict,
}

pub(crate) struct SqlDialectSpec {
    pub dialect: Dialect,
    pub prompt_notes: &'static str,

    pub identifier_quote: char,
    /// The characters that open a quoted name.
    pub identifier_quotes: &'static [u8],
    pub backslash_mode: BackslashMode,
    /// Dollar quotes, E'' strings, nested comments, a line ended by CR, and operators of any length.
    /// <https://www.postgresql.org/docs/current/sql-syntax-lexical.html>
    pub uses_postgres_lexer: bool,
    /// `#` comments, `--` only before a space, comments that run, `@variables`, and names that start with a digit.
    /// <https://dev.mysql.com/doc/refman/8.4/en/comments.html>
    pub uses_mysql_lexer: bool,
    /// Operators in addition to those common to all engines.
    pub extra_operators: &'static str,
    /// Keywords that start engine-specific syntax.
    pub extra_keywords: &'static str,
    /// The reserved words that are calls without parentheses.
    pub niladic_functions: &'static str,

    /// Unquoted names are read in lower case, and all are compared exactly.
    pub folds_identifiers: bool,
    /// Tables and their aliases are compared exactly, unless the server says otherwise.
    pub has_case_sensitive_tables: bool,
    /// An unresolved "name" is a string literal, and a 'string' is an identifier where only an identifier is valid.
    /// <https://sqlite.org/quirks.html#double_quoted_string_literals_are_accepted>
    pub supports_quote_fallback: bool,
    /// The schemas in which an unqualified table name resolves.
    pub default_schemas: WordSet,
    /// Columns that every table has without declaring them.
    pub implicit_columns: WordSet,
    pub catalog_schemas: WordSet,
    /// Name prefixes of unqualified catalog tables.
    pub catalog_prefixes: &'static str,
    /// Catalog tables that expose files or credentials.
    pub unsafe_tables: WordSet,
    /// Name prefixes of unlisted functions that access external resources.
    unsafe_function_prefixes: &'static str,
    /// The schemas that hold its built-in functions.
    pub function_schemas: WordSet,
    /// The PRAGMAs that are read-only with any argument.
    pub read_only_pragmas: WordSet,
    /// The PRAGMAs that are read-only without an argument.
    pub nullary_pragmas: WordSet,
    /// The words that may follow SHOW.
    pub show_keywords: &'static str,

    pub alias_scope: AliasScope,
    pub grouping_rule: GroupingRule,
    pub type_strictness: TypeStrictness,
    /// A table alias can be used as a whole-row value.
    pub supports_whole_row_references: bool,
    /// `t.f` and `(x).f` call the function `f`.
    pub supports_attribute_calls: bool,
    /// `x.f(y)` means `f(x, y)`, `a.b` may be a struct's field, a table's name may be a file's, and any subquery in
    /// FROM is lateral.
    pub supports_duckdb_extensions: bool,
    /// Two tables in one FROM may have the same name.
    pub supports_duplicate_aliases: bool,
    /// ON may name any table of its FROM, and may be left out.
    pub supports_forward_join_references: bool,
    /// A CTE can reference itself and later CTEs without RECURSIVE.
    pub supports_implicit_recursion: bool,
    /// A subquery in FROM needs an alias and distinct column names.
    pub requires_derived_table_alias: bool,
    pub truncates_integer_division: bool,
    /// Syntax features of other engines that this one does not support.
    pub unsupported_syntax: WordSet,
    /// Placeholders are `$1`, not `?`.
    pub uses_numbered_parameters: bool,
    /// Ends a subquery so that the planner neither merges it nor pushes a filter into it.
    pub optimization_barrier: &'static str,
    /// The wire protocols of PostgreSQL and MySQL count parameters in 16 bits.
    pub max_parameters: usize,
    /// Built-ins that resolve to a stored function if a space precedes the parenthesis.
    /// <https://dev.mysql.com/doc/refman/8.4/en/function-resolution.html>
    pub space_sensitive_functions: WordSet,
    /// Names that resolve to a function call if no column matches.
    pub fallback_functions: WordSet,
    /// The name prefix of the columns of VALUES, and the number of the first.
    pub values_column_naming: (&'static str, usize),
    pub comparison: ComparisonSpec,
    pub ddl: DdlSpec,

    reserved_words: LazyKeywordMap,
    functions: LazyKeywordMap,
}

struct LazyKeywordMap(&'static str, OnceLock<KeywordMap>);

macro_rules! words {
    ($path:literal) => {
        LazyKeywordMap(include_str!($path), OnceLock::new())
    };
}

static SQLITE: SqlDialectSpec = SqlDialectSpec {
    dialect: Dialect::Sqlite,
    prompt_notes: "Dates with no noted format are text: use date() and strftime(). Integer / truncates.",
    identifier_quote: '"',
    identifier_quotes: b"\"`[",
    backslash_mode: BackslashMode::Plain,
    uses_postgres_lexer: false,
    uses_mysql_lexer: false,
    extra_operators: "== -> ->>",
    extra_keywords: "indexed notnull regexp",
    niladic_functions: "current_date current_time current_timestamp",
    folds_identifiers: false,
    has_case_sensitive_tables: false,
    supports_quote_fallback: true,
    default_schemas: WordSet("main temp"),
    implicit_columns: WordSet("rowid oid _rowid_"),
    catalog_schemas: WordSet(""),
    catalog_prefixes: "sqlite_master sqlite_schema sqlite_temp_ sqlite_sequence sqlite_stat dbstat",
    unsafe_tables: WordSet(""),
    unsafe_function_prefixes: "pragma_",
    function_schemas: WordSet(""),
    read_only_pragmas: WordSet(
        "table_info table_xinfo table_list index_list index_info index_xinfo foreign_key_list foreign_key_check \
        integrity_check quick_check",
    ),
    nullary_pragmas: WordSet(
        "database_list collation_list compile_options function_list module_list pragma_list user_version \
        schema_version data_version application_id page_count page_size freelist_count encoding foreign_keys \
        journal_mode auto_vacuum cache_size query_only synchronous busy_timeout",
    ),
    show_keywords: "",
    alias_scope: AliasScope::InFilters,
    grouping_rule: GroupingRule::Any,
    type_strictness: TypeStrictness::Loose,
    supports_whole_row_references: false,
    supports_attribute_calls: false,
    supports_duckdb_extensions: false,
    supports_duplicate_aliases: true,
    supports_forward_join_references: true,
    supports_implicit_recursion: true,
    requires_derived_table_alias: false,
    truncates_integer_division: true,
    unsupported_syntax: WordSet(
        "ilike similar :: quantifier interval typed-literal keyword-arguments fetch bare-offset distinct-on \
        rollup with-rollup array within-group operand-parentheses column-aliases at-time-zone",
    ),
    uses_numbered_parameters: false,
    optimization_barrier: "LIMIT -1 OFFSET 0",
    max_parameters: 32_766,
    space_sensitive_functions: WordSet(""),
    fallback_functions: WordSet(""),
    values_column_naming: ("column", 1),
    comparison: comparison::SQLITE,
    ddl: ddl::SQLITE,
    reserved_words: words!("reserved/sqlite.txt"),
    functions: words!("functions/sqlite.txt"),
};

static POSTGRES: SqlDialectSpec = SqlDialectSpec {
    dialect: Dialect::Postgres,
    prompt_notes: "Keep the quotes on quoted names. Integer / truncates. round(x, n) needs x::numeric.",
    identifier_quote: '"',
    identifier_quotes: b"\"",
    backslash_mode: BackslashMode::UsuallyPlain,
    uses_postgres_lexer: true,
    uses_mysql_lexer: false,
    extra_operators: "^ -> ->> #> #>> #- @> <@ ? ?| ?& @? @@ @@@ && ~* !~ !~* ~~ ~~* !~~ !~~* ^@ # @ |/ ||/ <-> <=> <#> <+> \
        <% %> <<% %>> <<-> <->> <<= >>= &< &> -|- <<| |>> &<| |&> <^ >^ ?# ?- ?-| ?|| ~= ## @-@ !! => := \
        <<<-> <->>> <~> <%> &&& |=| <<->>",
    extra_keywords: "lateral table notnull tablesample overlaps json normalized",
    niladic_functions: "current_date current_time current_timestamp localtime localtimestamp current_user session_user user \
        current_role current_catalog current_schema system_user",
    folds_identifiers: true,
    has_case_sensitive_tables: false,
    supports_quote_fallback: false,
    default_schemas: WordSet("public"),
    implicit_columns: WordSet("ctid xmin xmax cmin cmax tableoid"),
    catalog_schemas: WordSet("pg_catalog information_schema"),
    catalog_prefixes: "pg_",
    unsafe_tables: WordSet(
        "pg_authid pg_shadow pg_user_mapping pg_user_mappings pg_subscription pg_hba_file_rules \
        pg_ident_file_mappings pg_file_settings",
    ),
    unsafe_function_prefixes: "pg_ dblink_ binary_upgrade_",
    function_schemas: WordSet("pg_catalog"),
    read_only_pragmas: WordSet(""),
    nullary_pragmas: WordSet(""),
    show_keywords: "search_path timezone server_version server_encoding datestyle",
    alias_scope: AliasScope::WholeTerms,
    grouping_rule: GroupingRule::PrimaryKey,
    type_strictness: TypeStrictness::Strict,
    supports_whole_row_references: true,
    supports_attribute_calls: true,
    supports_duckdb_extensions: false,
    supports_duplicate_aliases: false,
    supports_forward_join_references: false,
    supports_implicit_recursion: false,
    requires_derived_table_alias: false,
    truncates_integer_division: true,
    unsupported_syntax: WordSet("limit-comma bare-join with-rollup empty-in"),
    uses_numbered_parameters: true,
    optimization_barrier: "OFFSET 0",
    max_parameters: 65_534, // postgres.js accepts one fewer than the protocol.
    space_sensitive_functions: WordSet(""),
    fallback_functions: WordSet(""),
    values_column_naming: ("column", 1),
    comparison: comparison::POSTGRES,
    ddl: ddl::POSTGRES,
    reserved_words: words!("reserved/postgres.txt"),
    functions: words!("functions/postgres.txt"),
};

static MYSQL: SqlDialectSpec = SqlDialectSpec {
    dialect: Dialect::Mysql,
    prompt_notes: "Quote names with backticks. Join text with CONCAT. No FULL JOIN.",
    identifier_quote: '`',
    identifier_quotes: b"`",
    backslash_mode: BackslashMode::UsuallyEscapes,
    uses_postgres_lexer: false,
    uses_mysql_lexer: true,
    extra_operators: "^ -> ->> <=> && ! :=",
    extra_keywords: "lateral table regexp rlike xor straight_join member against convert json_table use force",
    niladic_functions: "current_date current_time current_timestamp localtime localtimestamp current_user utc_date utc_time \
        utc_timestamp",
    folds_identifiers: false,
    has_case_sensitive_tables: true,
    supports_quote_fallback: false,
    default_schemas: WordSet(""),
    implicit_columns: WordSet("_rowid"),
    catalog_schemas: WordSet("information_schema performance_schema sys"),
    catalog_prefixes: "",
    unsafe_tables: WordSet(""),
    unsafe_function_prefixes: "",
    function_schemas: WordSet(""),
    read_only_pragmas: WordSet(""),
    nullary_pragmas: WordSet(""),
    show_keywords: "tables databases schemas columns fields full index indexes keys create table",
    alias_scope: AliasScope::AfterGrouping,
    grouping_rule: GroupingRule::Dependent,
    type_strictness: TypeStrictness::Loose,
    supports_whole_row_references: false,
    supports_attribute_calls: false,
    supports_duckdb_extensions: false,
    supports_duplicate_aliases: false,
    supports_forward_join_references: false,
    supports_implicit_recursion: false,
    requires_derived_table_alias: true,
    truncates_integer_division: false,
    unsupported_syntax: WordSet(
        "ilike similar :: fetch bare-offset distinct-on array within-group filter full-join nulls-order \
        limit-in-subquery any-cast empty-in at-time-zone",
    ),
    uses_numbered_parameters: false,
    optimization_barrier: "LIMIT 18446744073709551615",
    max_parameters: 65_535,
    space_sensitive_functions: WordSet(
        "adddate bit_and bit_or bit_xor count curdate curtime date_add date_sub extract \
        group_concat max mid min now position session_user std stddev stddev_pop stddev_samp subdate substr substring sum \
        sysdate system_user trim variance var_pop var_samp json_arrayagg json_objectagg",
    ),
    fallback_functions: WordSet(""),
    values_column_naming: ("column_", 0),
    comparison: comparison::MYSQL,
    ddl: ddl::MYSQL,
    reserved_words: words!("reserved/mysql.txt"),
    functions: words!("functions/mysql.txt"),
};

static DUCKDB: SqlDialectSpec = SqlDialectSpec {
    dialect: Dialect::Duckdb,
    prompt_notes: "Use strftime(date, format) and date_diff('day', a, b). Read only the tables shown.",
    identifier_quote: '"',
    identifier_quotes: b"\"",
    backslash_mode: BackslashMode::Plain,
    uses_postgres_lexer: true,
    uses_mysql_lexer: false,
    extra_operators: "== ^ ** // -> ->> @> <@ && ~* !~ !~* ~~ ~~* !~~ !~~* ~~~ ^@ @ <-> <=> => :=",
    extra_keywords: "lateral table notnull tablesample qualify semi anti pivot unpivot exclude replace rename map lambda \
        try_cast",
    niladic_functions: "current_date current_time current_timestamp",
    folds_identifiers: false,
    has_case_sensitive_tables: false,
    supports_quote_fallback: false,
    default_schemas: WordSet("main memory"),
    implicit_columns: WordSet("rowid"),
    catalog_schemas: WordSet("pg_catalog information_schema"),
    catalog_prefixes: "duckdb_columns duckdb_constraints duckdb_databases duckdb_indexes duckdb_schemas \
        duckdb_tables duckdb_types duckdb_views sqlite_master sqlite_schema pg_",
    unsafe_tables: WordSet("pg_settings duckdb_logs"),
    unsafe_function_prefixes: "read_ parquet_ duckdb_ st_read iceberg_ delta_ postgres_ mysql_ sqlite_",
    function_schemas: WordSet("main pg_catalog"),
    read_only_pragmas: WordSet("table_info show"),
    nullary_pragmas: WordSet(
        "show_tables show_tables_expanded database_list database_size version platform collations functions",
    ),
    show_keywords: "tables databases schemas all",
    alias_scope: AliasScope::Everywhere,
    grouping_rule: GroupingRule::Listed,
    type_strictness: TypeStrictness::Moderate,
    supports_whole_row_references: true,
    supports_attribute_calls: false,
    supports_duckdb_extensions: true,
    supports_duplicate_aliases: true,
    supports_forward_join_references: false,
    supports_implicit_recursion: false,
    requires_derived_table_alias: false,
    truncates_integer_division: false,
    unsupported_syntax: WordSet("limit-comma bare-join with-rollup empty-in"),
    uses_numbered_parameters: true,
    optimization_barrier: "LIMIT 4611686018427387903",
    max_parameters: 65_535,
    space_sensitive_functions: WordSet(""),
    fallback_functions: WordSet(
        "localtime localtimestamp user current_user session_user current_role current_schema current_catalog",
    ),
    values_column_naming: ("col", 0),
    comparison: comparison::DUCKDB,
    ddl: ddl::DUCKDB,
    reserved_words: words!("reserved/duckdb.txt"),
    functions: words!("functions/duckdb.txt"),
};

impl SqlDialectSpec {
    pub(crate) fn for_dialect(dialect: Dialect) -> &'static Self {
        match dialect {
            Dialect::Postgres => &POSTGRES,
            Dialect::Mysql => &MYSQL,
            Dialect::Duckdb => &DUCKDB,
            _ => &SQLITE,
        }
    }

    pub(crate) fn display_name(&self) -> &'static str {
        self.dialect.display_name()
    }

    pub(crate) fn is_unsupported(&self, syntax: &str) -> bool {
        self.unsupported_syntax.contains(syntax)
    }

    /// `name` in quotes, whether or not it needs them.
    pub(crate) fn format_quoted_identifier(&self, name: &str) -> String {
        let quote = self.identifier_quote;
        format!("{quote}{}{quote}", name.replace(quote, &format!("{quote}{quote}")))
    }

    pub(crate) fn is_reserved(&self, word: &str) -> bool {
        let LazyKeywordMap(text, lexicon) = &self.reserved_words;
        let lexicon = lexicon.get_or_init(|| KeywordMap::new(&mut text.split_ascii_whitespace().map(|word| (word, 0))));
        lexicon.get(word).is_some()
    }

    pub(crate) fn function_names(&self) -> impl Iterator<Item = &'static str> {
        self.functions.0.lines().filter_map(|line| line.split(' ').next())
    }

    /// The built-in function called `name`.
    pub(crate) fn find_function(&self, name: &str) -> Option<Function> {
        let LazyKeywordMap(text, lexicon) = &self.functions;
        let with_offset = |name: &'static str| (name, name.as_ptr().addr() - text.as_ptr().addr() + name.len() + 1);
        let lexicon = lexicon.get_or_init(|| KeywordMap::new(&mut self.function_names().map(with_offset)));
        match lexicon.get(name) {
            Some(offset) => text.get(offset..)?.lines().next().map(Function::parse),
            None => has_any_prefix(self.unsafe_function_prefixes, name).then_some(Function::UNSAFE),
        }
    }
}
