//! Per-engine SQL templates that implement Cypher's semantics.

use crate::dialect::Dialect;

/// For SQLite, PostgreSQL, MySQL and DuckDB, in that order. `@0` is the first operand. An empty entry falls back to
/// SQLite's.
pub(crate) type Template = [&'static str; 4];

pub(crate) const AS_INTEGER: Template = ["CAST(@0 AS BIGINT)", "", "CAST(@0 AS SIGNED)", ""];
/// Cypher's integers have 64 bits and a sign, whatever the column's have.
pub(crate) const WIDEN_INTEGER: Template = ["@0", "CAST(@0 AS BIGINT)", "CAST(@0 AS SIGNED)", "CAST(@0 AS BIGINT)"];
pub(crate) const AS_FLOAT: Template = ["CAST(@0 AS DOUBLE)", "CAST(@0 AS DOUBLE PRECISION)", "", ""];
pub(crate) const AS_TEXT: Template = ["CAST(@0 AS TEXT)", "", "CONVERT(@0 USING utf8mb4)", ""];
pub(crate) const AS_DATE: Template = ["date(@0, 'auto')", "CAST(@0 AS DATE)", "CAST(@0 AS DATE)", "CAST(@0 AS DATE)"];
pub(crate) const AS_TIMESTAMP: Template = [
    "strftime('%Y-%m-%dT%H:%M:%f', @0, 'auto')",
    "CAST(@0 AS TIMESTAMP)",
    "CAST(@0 AS DATETIME(6))",
    "CAST(@0 AS TIMESTAMP)",
];
/// SQLite has no boolean type, so applications store numbers or strings.
pub(crate) const AS_BOOLEAN: Template = ["(lower(@0) NOT IN ('0', 'f', 'false'))", "@0", "(@0 <> 0)", "@0"];
pub(crate) const TEXT_PARAMETER: Template = ["@0", "CAST(@0 AS TEXT)", "", "CAST(@0 AS TEXT)"];
pub(crate) const HEX: Template = ["hex(@0)", "encode(@0, 'hex')", "", ""];
/// Parses a string as a number, or returns null.
pub(crate) const PARSE_NUMBER: Template = [
    "CASE WHEN CAST(@0 AS NUMERIC) = @0 THEN CAST(@0 AS NUMERIC) END",
    "CAST(substring(@0, '^[-+]?(?:[0-9]+[.]?[0-9]*|[.][0-9]+)(?:[eE][-+]?[0-9]+)?$') AS NUMERIC)",
    "CASE WHEN CONVERT(@0 USING utf8mb4) REGEXP '^[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]+)?$' THEN CAST(@0 AS DECIMAL(65, 30)) END",
    "TRY_CAST(@0 AS DECIMAL(38, 18))",
];
pub(crate) const TRUNCATE: Template =
    ["CAST(@0 AS BIGINT)", "CAST(trunc(@0) AS BIGINT)", "CAST(TRUNCATE(@0, 0) AS SIGNED)", "CAST(trunc(@0) AS BIGINT)"];

/// Text that equals only the same characters, whatever its column's collation. PostgreSQL's default collation is
/// always deterministic and, unlike "C", matches an ordinary index.
pub(crate) const EXACT_COLLATION: Template =
    ["(@0 COLLATE BINARY)", "(@0 COLLATE \"default\")", "CAST(CONVERT(@0 USING utf8mb4) AS BINARY)", "(@0 COLLATE C)"];
/// Text that also sorts by code point.
pub(crate) const CODE_POINT_COLLATION: Template =
    [EXACT_COLLATION[0], "(@0 COLLATE \"C\")", EXACT_COLLATION[2], EXACT_COLLATION[3]];
/// Converts the result of either of the two preceding templates back to text.
pub(crate) const PLAIN_TEXT: Template = ["@0", "", AS_TEXT[2], ""];
/// Normalizes a stored date for SQLite's functions. A number above 1e11 is treated as epoch milliseconds.
pub(crate) const EPOCH_SECONDS: Template = ["iif(abs(@0) > 1e11, @0 / 1000.0, @0)", "@0", "@0", "@0"];
/// A comparable instant. SQLite stores dates as numbers or as text in several formats.
pub(crate) const INSTANT: Template = ["julianday(@0, 'auto')", "@0", "@0", "@0"];
pub(crate) const NULLS_LAST: Template = ["@0@1 NULLS LAST", "", "@0 IS NULL, @0@1", ""];
pub(crate) const NULLS_FIRST: Template = ["@0@1 NULLS FIRST", "", "@0@1", ""];
/// MySQL puts nulls first only when ascending.
pub(crate) const DESCENDING_NULLS_FIRST: Template = [NULLS_FIRST[0], "", "@0 IS NULL DESC, @0@1", ""];
pub(crate) const NO_LIMIT: Template = ["\nLIMIT -1", "\nLIMIT ALL", "\nLIMIT 9223372036854775807", " "];

/// Forces a subquery to be materialized, so that it can be indexed. PostgreSQL and DuckDB use hash joins instead.
pub(crate) const MATERIALIZE: Template = [" LIMIT -1", " ", " LIMIT 9223372036854775807", " "];

pub(crate) const DIVIDE_INTEGERS: Template = ["(@0 / @1)", "", "(@0 DIV @1)", "(@0 // @1)"];
/// `@2`, or an error that contains the message `@1` where `@0` is true. SQLite and MySQL have no function that raises
/// one, so they are given an invalid argument. DuckDB's `error` is volatile, which a window's ORDER BY rejects, so it is
/// given an invalid cast. PostgreSQL raises these errors itself.
pub(crate) const FAIL_WHEN: Template = [
    "CASE WHEN json_extract('0', CASE WHEN @0 THEN '@1' ELSE '$' END) = 0 THEN @2 END",
    "@2",
    "CASE WHEN exp(CASE WHEN @0 THEN 1000 + length('@1') ELSE 0 END) > 0 THEN @2 END",
    "CASE WHEN CAST(CASE WHEN @0 THEN '@1' ELSE '1' END AS INTEGER) = 1 THEN @2 END",
];
pub(crate) const POSITION: Template = ["instr(@0, @1)", "strpos(@0, @1)", "", ""];
pub(crate) const LENGTH: Template = ["length(@0)", "", "char_length(@0)", ""];
pub(crate) const RIGHT: Template =
    ["substr(@0, max(length(@0) - @1, 0) + 1)", "right(@0, CAST(@1 AS INTEGER))", "right(@0, @1)", "right(@0, @1)"];
/// `@1` is `Y`, `m`, `d`, `H` or `M`, and `@2` the same as a word.
pub(crate) const DATE_PART: Template =
    ["strftime('%@1', @0, 'auto')", "EXTRACT(@2 FROM @0)", "EXTRACT(@2 FROM @0)", "EXTRACT(@2 FROM @0)"];

pub(crate) const JSON_TEXT: Template = [
    "NULLIF(json_quote(@0), 'null')",
    "CAST(to_json(@0) AS TEXT)",
    "CONVERT(JSON_QUOTE(@0) USING utf8mb4)",
    "CAST(to_json(@0) AS TEXT)",
];
/// SQLite's `quote`, unlike its JSON functions, keeps every digit.
pub(crate) const JSON_FLOAT: Template = [
    "CASE typeof(@0) WHEN 'real' THEN quote(@0) ELSE NULLIF(json_quote(@0), 'null') END",
    JSON_TEXT[1],
    AS_TEXT[2],
    "CASE WHEN isfinite(@0) THEN CAST(@0 AS TEXT) ELSE '\"' || CAST(@0 AS TEXT) || '\"' END",
];
pub(crate) const JSON_TEMPORAL: Template = [
    JSON_TEXT[0],
    JSON_TEXT[1],
    "CONCAT('\"', REPLACE(CONVERT(@0 USING utf8mb4), ' ', 'T'), '\"')",
    "('\"' || replace(CAST(@0 AS TEXT), ' ', 'T') || '\"')",
];
pub(crate) const JSON_LENGTH: Template =
    ["json_array_length(@0)", "json_array_length(CAST(@0 AS JSON))", "JSON_LENGTH(@0)", ""];
/// `@1` is an ORDER BY or empty. MySQL truncates at `group_concat_max_len`, and a truncated result must not parse as
/// JSON.
pub(crate) const JOIN_ITEMS: Template = [
    "group_concat(@0@1)",
    "string_agg(@0, ','@1)",
    "CASE WHEN length(GROUP_CONCAT(@0@1)) + 1 < SUM(length(@0) + 1) THEN 'cut by group_concat_max_len' ELSE GROUP_CONCAT(@0@1) END",
    "string_agg(@0, ','@1)",
];
/// MySQL sizes a recursive query's columns by its first rows.
pub(crate) const UNBOUNDED_TEXT: Template =
    [AS_TEXT[0], "", "(CONVERT(CAST(@0 AS CHAR(1000000)) USING utf8mb4) COLLATE utf8mb4_bin)", ""];

pub(crate) fn select_template(dialect: Dialect, template: &Template) -> &'static str {
    let dialect_template = match dialect {
        Dialect::Postgres => template[1],
        Dialect::Mysql => template[2],
        Dialect::Duckdb => template[3],
        _ => "",
    };
    if dialect_template.is_empty() { template[0] } else { dialect_template }
}

/// `template` with each `@n` replaced by the nth operand.
pub(crate) fn fill_template(template: &str, operands: &[&str]) -> String {
    let mut chunks = template.split('@');
    let mut text = chunks.next().unwrap_or_default().to_owned();
    for chunk in chunks {
        text.push_str(operands[usize::from(chunk.as_bytes()[0] - b'0')]);
        text.push_str(&chunk[1..]);
    }
    text
}
