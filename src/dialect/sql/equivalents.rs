//! What each engine has in place of other engines' functions.

/// Function names, argument count, target engines (empty for all), and a template in which `$1` is the first argument.
/// Where the call has arguments and the template has none, only the function name is replaced.
pub(crate) const FUNCTION_EQUIVALENTS: &[(&str, usize, &str, &str)] = &[
    ("ifnull nvl isnull", 2, "", "COALESCE"),
    ("len char_length character_length", 1, "SQLite PostgreSQL", "LENGTH"),
    ("len", 1, "MySQL", "CHAR_LENGTH"),
    ("lcase", 1, "PostgreSQL", "LOWER"),
    ("ucase", 1, "PostgreSQL", "UPPER"),
    ("rand", 0, "PostgreSQL DuckDB", "RANDOM()"),
    ("random", 0, "MySQL", "RAND()"),
    ("instr", 2, "PostgreSQL", "STRPOS"),
    ("strpos", 2, "SQLite", "INSTR"),
    ("position", 2, "SQLite", "INSTR($1, $2)"),
    ("locate charindex", 2, "SQLite DuckDB", "INSTR($2, $1)"),
    ("locate charindex", 2, "PostgreSQL", "STRPOS($2, $1)"),
    ("now getdate", 0, "", "CURRENT_TIMESTAMP"),
    ("curdate today", 0, "", "CURRENT_DATE"),
    ("if iif", 3, "", "CASE WHEN $1 THEN $2 ELSE $3 END"),
    ("subtract", 2, "", "(($1) - ($2))"),
    ("multiply", 2, "", "(($1) * ($2))"),
    ("group_concat", 1, "PostgreSQL", "STRING_AGG(CAST($1 AS text), ',')"),
    ("string_agg", 2, "MySQL", "GROUP_CONCAT($1 SEPARATOR $2)"),
];

/// Function names, target engines (empty for all), and the help text.
pub(crate) const FUNCTION_HELP: &[(&str, &str, &str)] = &[
    ("divide", "", "write `1.0 * a / b`"),
    ("datediff timestampdiff date_diff age", "SQLite", "subtract `julianday(a) - julianday(b)` for days"),
    ("datediff timestampdiff date_diff julianday", "PostgreSQL", "subtract dates for days, or use `age(a, b)`"),
    ("datediff timestampdiff julianday", "DuckDB", "write `date_diff('day', earlier, later)`"),
    ("datediff date_diff julianday age", "MySQL", "write `TIMESTAMPDIFF(DAY, earlier, later)`"),
    (
        "now getdate curdate today",
        "SQLite",
        "write `date('now', '-7 days')`, `julianday('now') - julianday(x)`, or `unixepoch()` for Unix time",
    ),
    ("getdate today", "MySQL", "write `NOW() - INTERVAL 7 DAY`, or `DATEDIFF(NOW(), x)`"),
    ("dateadd date_add date_sub adddate", "SQLite", "write `date(x, '+7 days')`"),
    ("dateadd date_add date_sub adddate date datetime", "PostgreSQL MySQL DuckDB", "write `x + INTERVAL '7' DAY`"),
    ("date_trunc to_char date_format extract date_part", "SQLite", "write `strftime('%Y-%m', x)`"),
    ("date_trunc to_char strftime date_part", "MySQL", "write `DATE_FORMAT(x, '%Y-%m')`"),
    ("strftime date_format", "PostgreSQL", "write `to_char(x, 'YYYY-MM')`"),
    ("to_char date_format", "DuckDB", "write `strftime(x, '%Y-%m')`"),
    ("greatest least", "SQLite", "write `max(a, b)` or `min(a, b)`"),
    ("left right", "SQLite", "write `substr(x, 1, n)` or `substr(x, -n)`"),
    ("median", "PostgreSQL", "write `percentile_cont(0.5) WITHIN GROUP (ORDER BY x)`"),
    ("lcase ucase", "SQLite", "write `lower(x)` or `upper(x)`, which change only ASCII letters"),
    ("locate charindex position", "SQLite DuckDB", "write `instr(text, part)`, which is case-sensitive"),
    ("locate charindex", "PostgreSQL", "write `strpos(text, part)`, which is case-sensitive"),
    ("group_concat", "PostgreSQL", "write `string_agg(CAST(x AS text), ',')`"),
    ("random", "MySQL", "write `RAND()`, which is between 0 and 1"),
    ("ifnull nvl isnull", "", "write `COALESCE(a, b)`, and compare a number only with a number"),
    ("len char_length character_length", "SQLite PostgreSQL", "write `length(x)`, which is an integer"),
    ("instr", "PostgreSQL", "write `strpos(text, part)`, which is an integer"),
    ("strpos", "SQLite", "write `instr(text, part)`, which is an integer"),
    ("if iif", "", "write `CASE WHEN condition THEN a ELSE b END`"),
    ("subtract multiply", "", "use the operator"),
    (
        "year month day dayofmonth hour minute",
        "SQLite",
        "write `CAST(strftime('%Y', x) AS INTEGER)`; for Unix time, `strftime('%Y', x, 'unixepoch')`",
    ),
    ("year month day dayofmonth hour minute", "PostgreSQL", "write `EXTRACT(YEAR FROM x)`"),
    ("count", "", "count `*`, one value, or the rows of a subquery with DISTINCT"),
];

/// The only target types that MySQL's CAST accepts.
pub(crate) const MYSQL_CAST_TYPES: &str = "binary char character nchar date datetime decimal double float json real signed unsigned time year point \
    linestring polygon multipoint multilinestring multipolygon geometrycollection";
