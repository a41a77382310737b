//! The SQL dialect specifications.

mod capabilities;
mod comparison;
mod date_syntax;
mod ddl;
mod equivalents;
mod extensions;
mod functions;
mod keyword_map;
mod punctuation;
mod spec;
pub(crate) mod templates;
mod types;

use std::borrow::Cow;
use std::fmt::Write;

pub(crate) use date_syntax::DATE_PARTS;
pub(crate) use ddl::DdlSpec;
pub(crate) use equivalents::{FUNCTION_EQUIVALENTS, FUNCTION_HELP, MYSQL_CAST_TYPES};
pub(crate) use extensions::get_pure_functions;
pub(crate) use functions::{Function, FunctionKind};
pub(crate) use keyword_map::KeywordMap;
pub(crate) use punctuation::{is_wide_punctuation, to_ascii_punctuation};
pub(crate) use spec::{AliasScope, BackslashMode, GroupingRule, SqlDialectSpec, TypeStrictness};
pub(crate) use types::{Type, is_float, is_numeral};

use super::Dialect;
use crate::text::WordSet;

/// Formats `name` as an identifier, quoted only if necessary.
pub(crate) fn quote_identifier(dialect: Dialect, name: &str) -> Cow<'_, str> {
    let engine = SqlDialectSpec::for_dialect(dialect);
    let is_plain = name.starts_with(|first: char| first.is_alphabetic() || first == '_')
        && name
            .chars()
            .all(|c| (c.is_alphanumeric() || c == '_') && !(engine.folds_identifiers && c.is_ascii_uppercase()))
        && !engine.is_reserved(name)
        && !CONTEXTUAL_KEYWORDS.contains(name);
    if is_plain { name.into() } else { engine.format_quoted_identifier(name).into() }
}

/// Not reserved in every engine, but parsed as a keyword in some identifier positions.
const CONTEXTUAL_KEYWORDS: WordSet = WordSet(
    "array cast cross current_date current_time current_timestamp exists false full inner \
    interval lambda left natural offset outer raise right true window with",
);

/// Formats `text` as a string literal that has the same value in every server mode.
pub(crate) fn format_string_literal(dialect: Dialect, text: &str) -> String {
    let escaped = text.replace('\'', "''");
    match SqlDialectSpec::for_dialect(dialect).backslash_mode {
        BackslashMode::UsuallyPlain if text.contains('\\') => format!("E'{}'", escaped.replace('\\', "\\\\")),
        BackslashMode::UsuallyEscapes if text.contains(['\\', '\0']) => {
            let mut literal = String::from("_utf8mb4 X'");
            for byte in text.bytes() {
                let _ = write!(literal, "{byte:02X}");
            }
            literal + "'"
        }
        _ => format!("'{escaped}'"),
    }
}

/// The dialect-specific guidance in the prompt.
pub(crate) fn get_prompt_notes(dialect: Dialect) -> &'static str {
    SqlDialectSpec::for_dialect(dialect).prompt_notes
}

/// Whether `word` starts, in any case, with one of the space-separated `prefixes`.
pub(crate) fn has_any_prefix(prefixes: &str, word: &str) -> bool {
    let starts = |prefix: &str| word.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix));
    prefixes.split_ascii_whitespace().any(starts)
}

#[cfg(test)]
mod tests {
    use super::*;
    use Dialect::{Duckdb, Mysql, Postgres, Sqlite};

    #[test]
    fn quotes_identifiers_only_if_necessary() {
        for (dialect, name, expected) in [
            (Sqlite, "Name", "Name"),
            (Sqlite, "高度", "高度"),
            (Sqlite, "order", "\"order\""),
            (Sqlite, "current_date", "\"current_date\""),
            (Postgres, "Name", "\"Name\""),
            (Postgres, "user", "\"user\""),
            (Mysql, "rank", "`rank`"),
            (Mysql, "a`b", "`a``b`"),
            (Duckdb, "2019", "\"2019\""),
        ] {
            assert_eq!(quote_identifier(dialect, name), expected);
        }
    }

    #[test]
    fn encodes_backslashes_independently_of_server_mode() {
        assert_eq!(format_string_literal(Mysql, "it's"), "'it''s'");
        assert_eq!(format_string_literal(Sqlite, "a\\'"), "'a\\'''");
        assert_eq!(format_string_literal(Postgres, "a\\'"), "E'a\\\\'''");
        assert_eq!(format_string_literal(Mysql, "a\\'"), "_utf8mb4 X'615C27'");
    }
}
