//! Clauses that sqlparser lacks and that hold only fixed words and literals, so that the checks lose nothing without them.

use super::tokens::{Lexeme, TokenIndex, Tokens};

/// No such clause is longer, and the bound keeps the scan linear.
const MAX_CLAUSE_TOKENS: usize = 24;

const SAMPLE_WORDS: &str = "% percent rows reservoir bernoulli system repeatable";
const RETURNING_WORDS: &str = "signed unsigned integer int bigint smallint decimal numeric double precision float real \
    char varchar text date time datetime timestamp timestamptz year boolean json jsonb null error default on empty";

/// Whether the token is directly inside the parentheses of one of `functions`.
pub(crate) fn is_argument_of(tokens: &Tokens, index: TokenIndex, functions: &str) -> bool {
    tokens[index]
        .parent
        .is_some_and(|open| tokens.is_punctuation(open, b'(') && tokens.is_any_of(open.wrapping_sub(1), functions))
}

/// The token count of the clause that starts at `index`, or 0 if there is none.
pub(crate) fn get_clause_length(tokens: &Tokens, index: TokenIndex) -> usize {
    let (engine, previous) = (tokens.engine, index.wrapping_sub(1));
    let is_literal = |index: TokenIndex| matches!(tokens[index].lexeme, Lexeme::Number | Lexeme::String);
    // The end of the run of these words, literals, and parentheses that contain nothing else.
    let find_run_end = |from: TokenIndex, words: &str| {
        let is_plain = |index: TokenIndex| is_literal(index) || tokens.is_any_of(index, words);
        let is_plain_group = |open: TokenIndex| {
            tokens.is_punctuation(open, b'(')
                && tokens[open].close < from + MAX_CLAUSE_TOKENS
                && (open + 1..tokens[open].close).all(|index| is_plain(index) || tokens.is_punctuation(index, b','))
        };
        let mut end = from;
        while end < from + MAX_CLAUSE_TOKENS && (is_plain(end) || is_plain_group(end)) {
            end = tokens.get_next_sibling(end);
        }
        end
    };
    let closes_call = |end: TokenIndex| tokens.is_punctuation(end, b')') && tokens.ends_operand(previous);
    let end = match tokens.get_raw_text(index).len() {
        5 if engine.supports_duckdb_extensions
            && tokens.is_any_of(index, "using")
            && tokens.is_any_of(index + 1, "sample") =>
        {
            Some(find_run_end(index + 2, SAMPLE_WORDS))
                .filter(|&end| end > index + 2 && !tokens.is_punctuation(end, b'('))
        }
        5 if engine.uses_mysql_lexer && tokens.is_any_of(index, "using") && is_argument_of(tokens, index, "char") => {
            Some(index + 2).filter(|&end| tokens.is_name(index + 1) && closes_call(end))
        }
        7 | 9
            if (engine.uses_mysql_lexer || engine.supports_attribute_calls)
                && tokens.is_any_of(index, "returning default")
                && is_argument_of(
                    tokens,
                    index,
                    "json_value json_query json_object json_array json_arrayagg json_objectagg",
                ) =>
        {
            Some(find_run_end(index + 1, RETURNING_WORDS)).filter(|&end| end > index + 1 && closes_call(end))
        }
        8 if engine.supports_attribute_calls && tokens[index].is_reserved => {
            let starts_argument = matches!(tokens[previous].lexeme, Lexeme::Punctuation(b'(' | b','));
            let starts_groups =
                || tokens.is_any_of(previous, "by") && tokens.is_any_of(previous.wrapping_sub(1), "group");
            (starts_argument && tokens.is_any_of(index, "variadic")
                || tokens.is_any_of(index, "distinct") && starts_groups())
            .then_some(index + 1)
        }
        _ => None,
    };
    end.map_or(0, |end| end - index)
}

#[cfg(test)]
mod tests {
    use crate::dialect::Dialect::{Duckdb, Mysql, Postgres};

    fn is_read_only(dialect: crate::dialect::Dialect, query: &str) -> bool {
        crate::check::Context { dialect, visible: None, allow: &[] }.analyze(query).read_only
    }

    #[test]
    fn a_clause_is_skipped_only_while_it_holds_no_call_or_query() {
        for (dialect, query, value) in [
            (Duckdb, "SELECT * FROM t USING SAMPLE @", "10"),
            (Duckdb, "SELECT * FROM t WHERE a > 1 USING SAMPLE @% (bernoulli, 3) ORDER BY a LIMIT 2", "10"),
            (Duckdb, "SELECT * FROM (FROM t USING SAMPLE reservoir(@ ROWS) REPEATABLE (1)) s", "5"),
            (Mysql, "SELECT json_value(j, '$.a' RETURNING DECIMAL(10, 2) DEFAULT @ ON EMPTY) FROM t", "'0'"),
            (Mysql, "SELECT char(65 USING @)", "utf8mb4"),
            (Postgres, "SELECT json_value(j, '$.a' RETURNING @) FROM t", "int"),
            (Postgres, "SELECT concat_ws(',', VARIADIC ARRAY[@]) FROM t GROUP BY DISTINCT ROLLUP (a), b", "'a'"),
        ] {
            assert!(is_read_only(dialect, &query.replace('@', value)), "{query}");
            for unsafe_value in ["nextval('s')", "(SELECT nextval('s'))", "(1, sleep(1))"] {
                assert!(!is_read_only(dialect, &query.replace('@', unsafe_value)), "{query}");
            }
        }
    }
}
