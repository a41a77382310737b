//! The output of the SQL and graph lexers in one dialect-independent form. The text need not be a valid query.

use crate::diagnostic::Span;
use crate::dialect::Dialect;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TokenKind {
    Word,
    QuotedName,
    String,
    Number,
    Parameter,
    Symbol,
    /// A comment, or text with a lexical error, such as an unterminated string literal.
    Ignored,
}

/// The tokens of `text`, including [`TokenKind::Ignored`]. `modes` are the SQL server's settings, where known.
#[cfg_attr(not(feature = "sql"), expect(unused_variables))]
pub(crate) fn tokenize_with_ignored(dialect: Dialect, modes: &[String], text: &str) -> Vec<(TokenKind, Span)> {
    #[cfg(feature = "sql")]
    if dialect.is_sql() {
        return super::sql::tokenize(dialect, modes, text);
    }
    super::graph::tokenize(dialect, text)
}

/// The valid tokens of `text`, under the server's default settings.
pub(crate) fn tokenize(dialect: Dialect, text: &str) -> Vec<(TokenKind, Span)> {
    let mut tokens = tokenize_with_ignored(dialect, &[], text);
    tokens.retain(|(kind, _)| *kind != TokenKind::Ignored);
    tokens
}

/// The span and name of each parameter. The name of `?` is empty.
pub(crate) fn find_parameters<'a>(dialect: Dialect, modes: &[String], text: &'a str) -> Vec<(Span, &'a str)> {
    let mut parameters = Vec::new();
    if text.contains(['?', '$', ':', '@']) {
        for (kind, span) in tokenize_with_ignored(dialect, modes, text) {
            if kind == TokenKind::Parameter {
                parameters.push((span.clone(), text[span.start + 1..span.end].trim_start().trim_matches('`')));
            }
        }
    }
    parameters
}

/// A string literal or quoted name without its prefix and delimiters. Escapes are not decoded.
pub(crate) fn strip_quotes(token: &str) -> &str {
    let (start, closing_length) = match token.strip_prefix('$').and_then(|rest| rest.find('$')) {
        Some(tag_length) => (tag_length + 2, tag_length + 2),
        None => (token.find(['\'', '"', '`', '[']).map_or(0, |quote| quote + 1), 1),
    };
    token.get(start..token.len().saturating_sub(closing_length)).unwrap_or(token)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn list_parameters(dialect: Dialect, text: &str) -> Vec<&str> {
        find_parameters(dialect, &[], text).into_iter().map(|(span, _)| &text[span]).collect()
    }

    #[test]
    #[cfg(feature = "sql")]
    fn finds_sql_parameters() {
        use Dialect::{Duckdb, Mysql, Postgres, Sqlite};

        let cases: [(Dialect, &str, &[&str]); 10] = [
            (Postgres, "SELECT a::text, b ? 'k', c[1:n], c[:n], ':x' -- $y\n WHERE d = :é AND e = $2", &[":é", "$2"]),
            (Postgres, "SELECT $q$ $5 off $q$, (e'\\' $1'), /* /* */ $2 */ a$3", &[]),
            (Postgres, "SELECT ARRAY[$1, :b], c[1 :n], $naïve", &["$1", ":b", "$naïve"]),
            (Postgres, "SELECT a <=!> {b} AND c = $1 AND d = 'unterminated $2", &["$1"]),
            (Duckdb, "SELECT {'a' :b, c: :d}, total:n, ?", &[":d", "?"]),
            (Sqlite, "SELECT [why?], 'a\\', ?", &["?"]),
            (Sqlite, "SELECT ?2, @a, :b, $c, :é LIMIT:n", &["?2", "@a", ":b", "$c", ":é", ":n"]),
            (Mysql, "SELECT 1--?\n, 'a\\'?', @b # ?", &["?"]),
            (Mysql, "SELECT 1 -- ?", &[]),
            (Mysql, "SELECT /*! ? */ ?", &["?"]),
        ];
        for (dialect, text, expected) in cases {
            assert_eq!(list_parameters(dialect, text), expected, "{text}");
        }
        assert!(find_parameters(Mysql, &["NO_BACKSLASH_ESCAPES".to_owned()], "SELECT 'a\\', '?'").is_empty());
    }

    #[test]
    fn finds_graph_parameters() {
        let text = "MATCH (a :Person)--(b {n:$name}) WHERE a.n IN [$0, $`x y`] RETURN '$no' // $no";
        assert_eq!(list_parameters(Dialect::Neo4j, text), ["$name", "$0", "$`x y`"]);
    }

    #[test]
    fn strips_prefixes_and_delimiters() {
        let tokens = ["'$5'", "E'a'", "$q$it's$q$", "$$$$", "[a]", "`a`"];
        assert_eq!(tokens.map(strip_quotes), ["$5", "a", "it's", "", "a", "a"]);
    }

    proptest! {
        #[test]
        fn spans_are_ordered_and_on_character_boundaries(text in r#"[ \n\x00'"`$:?@#/*!\\\[\]<.&1exué‘’\u{a0}-]{0,24}"#) {
            for dialect in [Dialect::Sqlite, Dialect::Postgres, Dialect::Mysql, Dialect::Neo4j, Dialect::Ultipa] {
                let mut previous_end = 0;
                for (_, span) in tokenize_with_ignored(dialect, &[], &text) {
                    prop_assert!(previous_end <= span.start && !text[span.clone()].is_empty());
                    previous_end = span.end;
                }
            }
        }
    }
}
