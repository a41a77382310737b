//! The formats that the core can convert, parsed from a profile's or an annotation's `format`.

use crate::dialect::Dialect;

/// Texts that applications store in place of NULL.
pub(super) const NULL_MARKERS: [&str; 8] = ["", "\\N", "NULL", "null", "N/A", "n/a", "NA", "-"];
pub(super) const CURRENCY_SIGNS: [char; 5] = ['$', '€', '£', '¥', '₹'];
pub(super) const AMBIGUOUS_ORDER: &str = "day and month in unknown order";
pub(super) const OTHER_DATE: &str = "date text, not ISO";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FieldOrder {
    Dmy,
    Mdy,
    Ymd,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct DatePattern {
    pub order: FieldOrder,
    pub separator: char,
    /// Whether the day and the month always have two digits.
    pub is_padded: bool,
    pub has_month_name: bool,
    pub has_short_year: bool,
    pub has_time: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Encoding {
    Epoch {
        units_per_second: u32,
        is_text: bool,
    },
    /// `YYYYMMDD`, as a number or as text.
    CompactDate,
    Date(DatePattern),
    /// The sample cannot tell the day from the month.
    AmbiguousDate,
    /// A date in a format that has no conversion.
    OtherDate,
    IsoDate,
    /// ISO 8601 text or a native timestamp. `separator` precedes the time.
    Timestamp {
        separator: char,
    },
    Number {
        currency: Option<char>,
        group_separator: Option<char>,
    },
    /// Text in no known format, which SQLite orders after every number.
    Text,
}

impl Encoding {
    /// Returns `None` for a format that only informs the model. `is_text` is whether the column's type is text.
    pub(crate) fn parse(format: &str, is_text: bool) -> Option<Self> {
        let format = format.split(';').next()?.trim();
        match format {
            "epoch-s" => Some(Self::Epoch { units_per_second: 1, is_text }),
            "epoch-ms" => Some(Self::Epoch { units_per_second: 1_000, is_text }),
            "epoch-us" => Some(Self::Epoch { units_per_second: 1_000_000, is_text }),
            "YYYYMMDD" => Some(Self::CompactDate),
            _ if format.ends_with(AMBIGUOUS_ORDER) => Some(Self::AmbiguousDate),
            _ if format.starts_with("YYYY-MM-DDTHH") => Some(Self::Timestamp { separator: 'T' }),
            _ if format.starts_with("YYYY-MM-DD HH") => Some(Self::Timestamp { separator: ' ' }),
            "YYYY-MM-DD" => Some(Self::IsoDate),
            _ => match format.strip_prefix("text-number") {
                Some(pattern) => Some(Self::Number {
                    currency: pattern.chars().find(|c| CURRENCY_SIGNS.contains(c)),
                    group_separator: pattern.chars().find(|c| ",.".contains(*c)),
                }),
                None if format == OTHER_DATE || format.contains("YY") && format.contains('D') => {
                    Some(parse_date_pattern(format).map_or(Self::OtherDate, Self::Date))
                }
                None => None,
            },
        }
    }

    pub(super) fn is_date(self) -> bool {
        !matches!(self, Self::Number { .. } | Self::Text)
    }

    pub(super) fn is_iso(self) -> bool {
        matches!(self, Self::IsoDate | Self::Timestamp { .. })
    }

    /// Whether a query that is written for this encoding is wrong on another.
    pub(crate) fn requires_conversion(self) -> bool {
        !self.is_iso() && self != Self::Text
    }

    /// Whether it needs a conversion, and has none.
    pub(super) fn is_unreadable(self) -> bool {
        matches!(self, Self::AmbiguousDate | Self::OtherDate)
    }

    /// Whether the stored values are in the order of their dates.
    pub(super) fn is_sortable(self) -> bool {
        matches!(self, Self::Epoch { .. } | Self::CompactDate) || self.is_iso()
    }

    /// Whether it is a number with a currency sign or separators, which no engine converts implicitly.
    pub(super) fn has_symbols(self) -> bool {
        matches!(self, Self::Number { currency, group_separator } if currency.or(group_separator).is_some())
    }

    pub(super) fn has_time(self) -> bool {
        matches!(self, Self::Epoch { .. } | Self::Timestamp { .. } | Self::Date(DatePattern { has_time: true, .. }))
    }
}

fn parse_date_pattern(format: &str) -> Option<DatePattern> {
    let (date, time) = format.split_once(' ').unwrap_or((format, ""));
    let separator = date.chars().find(|c| "/.-".contains(*c))?;
    let order = match date.split(separator).collect::<Vec<_>>()[..] {
        ["D" | "DD", "M" | "MM", "YYYY"] | ["D" | "DD", "MON", "YY" | "YYYY"] => FieldOrder::Dmy,
        ["M" | "MM", "D" | "DD", "YYYY"] => FieldOrder::Mdy,
        ["YYYY", "M" | "MM", "D" | "DD"] => FieldOrder::Ymd,
        _ => return None,
    };
    ["", "H:MM", "HH:MM", "H:MM:SS", "HH:MM:SS"].contains(&time).then_some(DatePattern {
        order,
        separator,
        is_padded: date.contains("DD") && date.contains("MM"),
        has_month_name: date.contains("MON"),
        has_short_year: !date.contains("YYYY"),
        has_time: !time.is_empty(),
    })
}

pub(super) fn format_null_markers(dialect: Dialect) -> String {
    NULL_MARKERS.map(|marker| dialect.format_string_literal(marker)).join(", ")
}

/// The expression for the text `value` as a plain decimal. Every engine has this `replace`.
pub(super) fn strip_symbols(value: &str, currency: Option<char>, group_separator: Option<char>) -> String {
    let symbols = currency.into_iter().chain(group_separator);
    let text = symbols.fold(value.to_owned(), |text, symbol| format!("replace({text}, '{symbol}', '')"));
    if group_separator == Some('.') { format!("replace({text}, ',', '.')") } else { text }
}
