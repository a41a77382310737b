//! How each engine compares a column with a bound value. `scope` predicates use this to match exactly.

use crate::text::WordSet;

/// The SQL text before and after an operand.
type Wrapper = [&'static str; 2];

pub(crate) struct ComparisonSpec {
    /// Any column can contain text and have a collation.
    pub has_dynamic_typing: bool,
    /// Booleans are a distinct type, not the integers 0 and 1.
    pub supports_booleans: bool,
    /// Types that compare as integers only in this engine.
    pub extra_integer_types: WordSet,
    /// Trailing characters of a time string are ignored instead of rejected.
    pub truncates_invalid_times: bool,
    /// `char(n)` values are returned padded to n characters.
    pub pads_char_values: bool,
    /// Expands a bound JSON array to rows.
    pub json_list_wrapper: Option<Wrapper>,
    /// Needed where an integer string would be compared with a number as a double.
    pub integer_text_cast: Option<Wrapper>,
    /// Needed where a numeric string would be converted to a double or rounded to the column's scale.
    pub fractional_text_cast: Option<Wrapper>,
    /// Makes a text operand compare bytewise.
    pub bytewise_wrapper: Wrapper,
    /// `bytewise_wrapper` must be applied to the values as well as the column.
    pub requires_bytewise_values: bool,
}

const DEFAULT: ComparisonSpec = ComparisonSpec {
    has_dynamic_typing: false,
    supports_booleans: false,
    extra_integer_types: WordSet(""),
    truncates_invalid_times: false,
    pads_char_values: false,
    json_list_wrapper: None,
    integer_text_cast: None,
    fractional_text_cast: None,
    bytewise_wrapper: ["", " COLLATE BINARY"],
    requires_bytewise_values: false,
};

pub(super) const SQLITE: ComparisonSpec = ComparisonSpec {
    has_dynamic_typing: true,
    json_list_wrapper: Some(["SELECT value FROM json_each(", ")"]),
    ..DEFAULT
};

pub(super) const POSTGRES: ComparisonSpec = ComparisonSpec {
    supports_booleans: true,
    pads_char_values: true,
    bytewise_wrapper: ["CAST(", " AS pg_catalog.text) COLLATE pg_catalog.\"C\""],
    ..DEFAULT
};

pub(super) const MYSQL: ComparisonSpec = ComparisonSpec {
    extra_integer_types: WordSet("bit"),
    truncates_invalid_times: true,
    integer_text_cast: Some(["CAST(", " AS DECIMAL(65, 0))"]),
    fractional_text_cast: Some(["CAST(", " AS DECIMAL(65, 30))"]),
    bytewise_wrapper: ["CAST(CONVERT(", " USING utf8mb4) AS BINARY)"],
    requires_bytewise_values: true,
    ..DEFAULT
};

pub(super) const DUCKDB: ComparisonSpec = ComparisonSpec {
    supports_booleans: true,
    fractional_text_cast: Some(["CAST(", " AS DECIMAL(38, 18))"]),
    bytewise_wrapper: ["encode(CAST(", " AS VARCHAR))"],
    requires_bytewise_values: true,
    ..DEFAULT
};
