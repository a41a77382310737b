//! Another engine's syntax: the exact equivalent where there is one, and help where there is not.

use super::usage::ExprIndex;
use super::{casts, dates};
use crate::check::sql::checker::Checker;
use crate::diagnostic::{Diagnostic, DiagnosticCode, Edit};
use crate::dialect::sql::MYSQL_CAST_TYPES;
use crate::syntax::sql::tree::{Expr, Kind, OtherDialectSyntax};
use crate::syntax::sql::{Lexeme, Tokens, find_statement_end};

pub(crate) fn report_unsupported_syntax(checker: &mut Checker, index: &ExprIndex, occurrences: &[OtherDialectSyntax]) {
    let tokens = checker.tokens;
    let has_word = |words: &str| (0..tokens.count()).any(|token| tokens.is_any_of(token, words));
    // SQLite evaluates set operations from left to right, and other engines evaluate INTERSECT first.
    let depends_on_precedence = has_word("intersect") && has_word("union except");
    for foreign in occurrences {
        let edits = match foreign.syntax {
            "::" => casts::fix_cast(checker, index, foreign.marker_token + 1),
            "any-cast" if tokens.is_any_of(foreign.marker_token, MYSQL_CAST_TYPES) => continue,
            "any-cast" => casts::fix_cast(checker, index, foreign.marker_token),
            "typed-literal" => dates::fix_typed_literal(checker, index, foreign.first, foreign.last),
            "operand-parentheses" if depends_on_precedence => None,
            _ => fix_syntax(tokens, index, foreign),
        };
        report_occurrence(checker, foreign, edits.unwrap_or_default());
    }
}

fn report_occurrence(checker: &mut Checker, foreign: &OtherDialectSyntax, edits: Vec<Edit>) {
    let tokens = checker.tokens;
    let (feature, help) = match foreign.syntax {
        "any-cast" => ("cast to this type", "cast to SIGNED, CHAR, DECIMAL(p, s), DOUBLE, DATE or DATETIME"),
        "array" => ("arrays", "use IN with a list"),
        "at-time-zone" => ("AT TIME ZONE", "use its date functions"),
        "bare-join" => ("JOIN without ON", "add the ON condition right after this table"),
        "bare-offset" => ("OFFSET without LIMIT", "put a LIMIT before it"),
        "column-aliases" => ("column names after an alias", "name them inside the subquery, or in a CTE"),
        "distinct-on" => ("DISTINCT ON", "keep the rows where `row_number() OVER (PARTITION BY …)` is 1"),
        "empty-in" => ("empty IN list", "write FALSE"),
        "fetch" => ("FETCH", "use LIMIT"),
        "filter" => ("FILTER", "aggregate `CASE WHEN condition THEN value END`"),
        "full-join" => ("FULL JOIN", "use a UNION of a LEFT JOIN and a RIGHT JOIN"),
        "ilike" => ("ILIKE", "use LIKE on lower-case text"),
        "interval" => ("INTERVAL", "write `date(x, '-7 days')`"),
        "keyword-arguments" => ("keywords between these arguments", "separate them with commas"),
        "limit-comma" => ("`LIMIT a, b`", "write `LIMIT b OFFSET a`"),
        "limit-in-subquery" => ("LIMIT in an IN subquery", "wrap it in a derived table"),
        "nulls-order" => ("NULLS FIRST or NULLS LAST", "order by `x IS NULL` first"),
        "operand-parentheses" => ("parentheses around a SELECT", "write `SELECT * FROM (…)`"),
        "quantifier" => ("ANY or ALL", "use IN, or compare with the subquery's min or max"),
        "rollup" | "with-rollup" => ("such grouping", "use ROLLUP(…) where there is one, or UNION ALL the totals"),
        "similar" => ("SIMILAR TO", "use LIKE"),
        "string-name" => ("names in these quotes", "use the engine's own quotes"),
        "typed-literal" => {
            ("typed literals", "use a plain string literal, and shift or subtract dates with the date functions")
        }
        "within-group" => {
            ("WITHIN GROUP", "put ORDER BY inside the aggregate, or rank the rows with a window function")
        }
        "::" if checker.engine.supports_quote_fallback => {
            ("`::`", "use CAST, which truncates to an integer unless you round() first; for a date, use date()")
        }
        "::" => {
            ("`::`", "use CAST with SIGNED, CHAR, DECIMAL(p, s), DOUBLE, DATE or DATETIME; DIV is integer division")
        }
        _ => ("TOP", "use LIMIT"),
    };
    let message = format!("{} has no {feature}", checker.engine.display_name());
    let diagnostic =
        Diagnostic::error(DiagnosticCode::WrongDialect, tokens.get_span(foreign.first, foreign.last), message)
            .help(help);
    checker.report_diagnostic(Diagnostic { edits, ..diagnostic });
}

fn fix_syntax(
    tokens: &Tokens,
    index: &ExprIndex,
    &OtherDialectSyntax { syntax, first, marker_token: marker, last }: &OtherDialectSyntax,
) -> Option<Vec<Edit>> {
    let replace = |first, last, text: &str| Edit::new(tokens.get_span(first, last), text);
    let insert_before = |marker: usize, text: &str| Edit::new(tokens[marker].start..tokens[marker].start, text);
    let insert_after = |marker: usize, text: &str| Edit::new(tokens[marker].end..tokens[marker].end, text);
    let keyword = marker + usize::from(tokens.is_any_of(marker, "not"));
    Some(match syntax {
        "string-name" => {
            vec![replace(marker, marker, &tokens.engine.format_quoted_identifier(&tokens.get_unquoted_text(marker)))]
        }
        // SQLite's LIKE folds only ASCII, and has no escape character unless it is given one.
        "ilike" if tokens.engine.supports_quote_fallback => {
            let has_same_semantics = |marker: usize| {
                let is_cased = |c: char| !c.is_ascii() && (c.is_lowercase() || c.is_uppercase());
                // A pattern that is not a literal may hold any character.
                tokens.is_any_of(marker, "ilike escape ||")
                    || tokens[marker].lexeme == Lexeme::String
                        && !tokens
                            .get_raw_text(marker)
                            .contains(|c| is_cased(c) || c == '\\' && !tokens.is_any_of(last - 1, "escape"))
            };
            (keyword..=last).all(has_same_semantics).then(|| vec![replace(keyword, keyword, "LIKE")])?
        }
        // MySQL's default collation also ignores accents.
        "ilike" if !tokens.is_any_of(last - 1, "escape") => {
            vec![
                insert_before(first, "LOWER("),
                insert_after(marker - 1, ")"),
                replace(keyword, keyword, "LIKE"),
                insert_before(keyword + 1, "CONVERT(LOWER("),
                insert_after(last, ") USING utf8mb4) COLLATE utf8mb4_bin"),
            ]
        }
        "quantifier"
            if tokens.is_any_of(marker, "=")
                && tokens.is_any_of(marker + 1, "any some")
                && tokens.is_any_of(marker + 3, "select with") =>
        {
            vec![replace(marker, marker + 1, " IN")]
        }
        "quantifier"
            if tokens.is_any_of(marker, "<> !=")
                && tokens.is_any_of(marker + 1, "all")
                && tokens.is_any_of(marker + 3, "select with") =>
        {
            vec![replace(marker, marker + 1, " NOT IN")]
        }
        "quantifier" if tokens.is_any_of(marker + 3, "select") && is_where_term(tokens, first, last) => {
            let test = format!(
                "{} {} compared_value",
                tokens.get_text_between(first, marker - 1),
                tokens.get_raw_text(marker)
            );
            let (not, test) = if tokens.is_any_of(marker + 1, "all") {
                ("NOT ", format!("({test}) IS NOT TRUE"))
            } else {
                ("", test)
            };
            vec![
                replace(first, marker + 1, &format!("{not}EXISTS (WITH compared (compared_value) AS")),
                insert_after(last, &format!(" SELECT 1 FROM compared WHERE {test})")),
            ]
        }
        "limit-comma" => vec![replace(
            first,
            last,
            &format!(
                "{} OFFSET {}",
                tokens.get_text_between(marker + 1, last),
                tokens.get_text_between(first, marker - 1)
            ),
        )],
        "limit-in-subquery" => vec![insert_before(marker, "(SELECT * FROM "), insert_after(last, " AS limited)")],
        "operand-parentheses" => vec![insert_before(marker, "SELECT * FROM ")],
        "with-rollup" if !tokens.engine.is_unsupported("rollup") => {
            vec![insert_before(first, "ROLLUP("), Edit::new(tokens[marker - 1].end..tokens[last].end, ")")]
        }
        "top" if tokens[last].lexeme == Lexeme::Number || last == marker + 3 => {
            let end = tokens[marker].parent.map_or(find_statement_end(tokens), |open| tokens[open].close - 1);
            let count = tokens.get_raw_text(marker + 1 + usize::from(last > marker + 1));
            let is_plain = !tokens.is_any_of(last + 1, "percent with");
            is_plain.then(|| {
                vec![
                    Edit::new(tokens[marker].start..tokens[last + 1].start, ""),
                    insert_after(end, &format!(" LIMIT {count}")),
                ]
            })?
        }
        "fetch"
            if tokens.is_any_of(last, "only")
                && tokens.is_any_of(last - 1, "row rows")
                && last - marker <= 4
                && (first == marker || marker - first == 3 && tokens.is_any_of(marker - 1, "row rows")) =>
        {
            let count = if last - marker == 4 { tokens.get_raw_text(marker + 2) } else { "1" };
            let offset =
                if first < marker { format!(" OFFSET {}", tokens.get_raw_text(first + 1)) } else { String::new() };
            vec![replace(first, last, &format!("LIMIT {count}{offset}"))]
        }
        "keyword-arguments" if !tokens.is_any_of(marker, "trim") => {
            let keywords = (marker + 2..last)
                .filter(|&inner| tokens[inner].parent == Some(marker + 1) && tokens.is_any_of(inner, "from for"));
            // After FROM, text is a regular expression in PostgreSQL, and a negative index counts from the end in SQLite.
            let start = index.find_node(marker)?.expr.args.get(1)?;
            let comma = |keyword: usize| Edit::new(tokens[keyword - 1].end..tokens[keyword].end, ",");
            is_non_negative(tokens, start).then(|| keywords.map(comma).collect())?
        }
        _ => return None,
    })
}

fn is_non_negative(tokens: &Tokens, expr: &Expr) -> bool {
    match &expr.kind {
        Kind::Literal(token) => tokens[*token].lexeme == Lexeme::Number,
        Kind::Call(call) => tokens.is_any_of(call.name, "position strpos instr length char_length"),
        Kind::Operator(operator) => {
            tokens.is_any_of(*operator, "+") && expr.args.iter().all(|arg| is_non_negative(tokens, arg))
        }
        _ => false,
    }
}

/// Whether these tokens are a complete WHERE term, in which NULL and false are equivalent.
fn is_where_term(tokens: &Tokens, first: usize, last: usize) -> bool {
    let siblings =
        (first.saturating_sub(200)..first).rev().filter(|&marker| tokens[marker].parent == tokens[first].parent);
    let clause =
        siblings.into_iter().find(|&marker| tokens.is_any_of(marker, "where select on having by case when between"));
    let ends_term = matches!(tokens[last + 1].lexeme, Lexeme::End | Lexeme::Punctuation(b')' | b';'))
        || tokens.is_any_of(last + 1, "and or group order limit union except intersect");
    clause.is_some_and(|clause| tokens.is_any_of(clause, "where"))
        && tokens.is_any_of(first - 1, "where and or")
        && ends_term
}

#[cfg(test)]
mod tests {
    use crate::check::sql::testing::*;

    #[test]
    fn replaces_syntax_with_its_exact_equivalent() {
        for (dialect, input, expected) in [
            (Sqlite, "SELECT TOP 3 id FROM customers ORDER BY id;", "SELECT id FROM customers ORDER BY id LIMIT 3;"),
            (Sqlite, "SELECT (id + 1)::float FROM customers", "SELECT CAST((id + 1) AS REAL) FROM customers"),
            (
                Sqlite,
                "SELECT substring(name FROM 1 FOR 2) FROM customers",
                "SELECT substring(name, 1, 2) FROM customers",
            ),
            (Sqlite, "(SELECT 1) UNION (SELECT 2)", "SELECT * FROM (SELECT 1) UNION SELECT * FROM (SELECT 2)"),
            (
                Sqlite,
                "SELECT 1 WHERE 2 > ALL (SELECT 1)",
                "SELECT 1 WHERE NOT EXISTS (WITH compared (compared_value) AS (SELECT 1) SELECT 1 FROM compared WHERE (2 > compared_value) IS NOT TRUE)",
            ),
            (Sqlite, "SELECT DATE '2024-01-31'", "SELECT '2024-01-31'"),
            (Postgres, "SELECT id FROM customers LIMIT 10, 2", "SELECT id FROM customers LIMIT 2 OFFSET 10"),
            (
                Postgres,
                "SELECT id FROM customers GROUP BY id WITH ROLLUP",
                "SELECT id FROM customers GROUP BY ROLLUP(id)",
            ),
            (
                Mysql,
                "SELECT name NOT ILIKE 'a%' FROM customers",
                "SELECT LOWER(name) NOT LIKE CONVERT(LOWER('a%') USING utf8mb4) COLLATE utf8mb4_bin FROM customers",
            ),
            (Mysql, "SELECT name::int FROM customers", "SELECT CAST(name AS SIGNED) FROM customers"),
            (Mysql, "SELECT 1 OFFSET 4 ROWS FETCH NEXT 2 ROWS ONLY", "SELECT 1 LIMIT 2 OFFSET 4"),
            (Mysql, "SELECT 1 IN (SELECT 1 LIMIT 1)", "SELECT 1 IN (SELECT * FROM (SELECT 1 LIMIT 1) AS limited)"),
        ] {
            assert_fixed(&[dialect], input, expected);
        }
    }

    #[test]
    fn an_inexact_equivalent_has_help_and_no_autofix() {
        assert_diagnostic(&[Sqlite], "SELECT placed::date FROM orders", "wrong-dialect");
        assert_diagnostic(&[Sqlite], "SELECT DATE '2024-03-01' - DATE '2024-01-31'", "wrong-dialect");
        assert_diagnostic(&[Sqlite], "SELECT (DATE '2024-03-01') + 7", "wrong-dialect");
        assert_diagnostic(&[Sqlite], "SELECT substring(name FROM '[a-z]+') FROM customers", "wrong-dialect");
        assert_diagnostic(&[Sqlite], "SELECT name ILIKE 'é%' FROM customers", "wrong-dialect");
        assert_diagnostic(&[Sqlite], r"SELECT name ILIKE 'a\_b' FROM customers", "wrong-dialect");
        assert_fixed(&[Sqlite], "SELECT name ILIKE 'a%' FROM customers", "SELECT name LIKE 'a%' FROM customers");
        assert_diagnostic(&[Sqlite], "SELECT 1 < ALL (SELECT id FROM customers)", "wrong-dialect");
        assert_diagnostic(&[Postgres], "SELECT TOP 1 id FROM customers UNION SELECT 2", "wrong-dialect");
        assert_diagnostic(&[Postgres], "SELECT TOP 10 PERCENT id FROM customers", "wrong-dialect");
        assert_diagnostic(
            &[Mysql],
            "SELECT 1 FROM customers c FULL JOIN orders o ON o.customer_id = c.id",
            "wrong-dialect",
        );
    }
}
