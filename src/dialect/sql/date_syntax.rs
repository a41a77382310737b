//! How each engine formats a date and converts its digits to a number.

use super::SqlDialectSpec;
use crate::dialect::Dialect;

/// A part of a date: its name, and its pattern in strftime, DATE_FORMAT and to_char.
pub(crate) const DATE_PARTS: [[&str; 4]; 6] = [
    ["year", "%Y", "%Y", "YYYY"],
    ["month", "%m", "%m", "MM"],
    ["day", "%d", "%d", "DD"],
    ["hour", "%H", "%H", "HH24"],
    ["minute", "%M", "%i", "MI"],
    ["second", "%S", "%s", "SS"],
];

pub(crate) struct DateSyntax {
    /// There is no date type and no EXTRACT, and a comparison does not convert between text and numbers.
    pub stores_dates_as_text: bool,
    /// The column of [`DATE_PARTS`] that holds the engine's patterns.
    pub pattern_column: usize,
    /// The call that formats the value `#` with the pattern `@`.
    pub format_template: &'static str,
    /// The cast types for digits: the default, and one that `/` does not truncate. `None` if the cast is implicit.
    pub number_types: Option<[&'static str; 2]>,
}

impl SqlDialectSpec {
    pub(crate) fn date_syntax(&self) -> DateSyntax {
        let (pattern_column, format_template, number_types) = match self.dialect {
            Dialect::Sqlite => (1, "strftime('@', #)", Some(["INTEGER", "REAL"])),
            Dialect::Mysql => (2, "DATE_FORMAT(#, '@')", None),
            Dialect::Postgres => (3, "to_char(#, '@')", Some(["numeric"; 2])),
            _ => (1, "strftime(#, '@')", Some(["BIGINT"; 2])),
        };
        DateSyntax {
            stores_dates_as_text: self.dialect == Dialect::Sqlite,
            pattern_column,
            format_template,
            number_types,
        }
    }
}
