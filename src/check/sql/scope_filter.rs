//! The predicates that keep a table's rows in `scope`. Neither a collation nor a type coercion may widen them.

use serde_json::Value;

use super::bindings::Bindings;
use crate::dialect::Dialect;
use crate::dialect::sql::{SqlDialectSpec, Type, is_numeral};
use crate::error::{Error, Result};
use crate::schema::VisibleSchema;
use crate::schema::scope::{is_canonical_integer, is_unsafe_integer};
use crate::text::WordSet;

/// Where the engine can expand a JSON array, a longer list is bound as one. D1 accepts 100 parameters.
const MAX_INLINE_VALUES: usize = 4;
const OTHER_INTEGER_TYPES: WordSet = WordSet("utinyint usmallint uinteger ubigint uhugeint year");
const UNCOLLATED_TYPES: WordSet = WordSet(
    "uuid bytea blob tinyblob mediumblob longblob binary varbinary inet inet4 inet6 cidr macaddr macaddr8 money",
);

/// How an engine compares a column with a bound value.
#[derive(Clone, Copy, PartialEq, Eq)]
enum ColumnKind {
    Integer,
    Fractional,
    Date,
    /// A timestamp or a time.
    Time,
    /// Compared by value, without a collation: `uuid`, for example.
    Uncollated,
    /// Text, or a type that may behave as text: an enum, `citext`, or one that the schema does not state.
    Collated,
}

/// One column's entry in a scope, validated against the column's type.
pub(crate) struct Filter {
    /// Quoted.
    column: String,
    kind: ColumnKind,
    /// `None` for IS NULL.
    values: Option<Vec<Value>>,
}

pub(crate) fn is_collated_column(dialect: Dialect, data_type: &str) -> bool {
    classify_column(dialect, data_type) == ColumnKind::Collated
}

fn classify_column(dialect: Dialect, data_type: &str) -> ColumnKind {
    let spec = &SqlDialectSpec::for_dialect(dialect).comparison;
    let base_name = data_type.split(['(', ' ']).next().unwrap_or_default();
    match Type::from_name(data_type) {
        Type::Integer => ColumnKind::Integer,
        Type::Decimal | Type::Float => ColumnKind::Fractional,
        _ if spec.has_dynamic_typing => ColumnKind::Collated,
        Type::Boolean if !spec.supports_booleans => ColumnKind::Integer,
        Type::Other if OTHER_INTEGER_TYPES.contains(base_name) => ColumnKind::Integer,
        Type::Other if spec.extra_integer_types.contains(base_name) => ColumnKind::Integer,
        Type::Other if UNCOLLATED_TYPES.contains(base_name) => ColumnKind::Uncollated,
        Type::Date => ColumnKind::Date,
        Type::Timestamp | Type::Time => ColumnKind::Time,
        Type::Text | Type::Other | Type::Unknown => ColumnKind::Collated,
        _ => ColumnKind::Uncollated,
    }
}

/// `value` in the form that the engine compares without loss, or a description of what was expected.
fn convert_value(dialect: Dialect, kind: ColumnKind, data_type: &str, value: &Value) -> Result<Value, &'static str> {
    let is_numeric = matches!(kind, ColumnKind::Integer | ColumnKind::Fractional);
    let spec = &SqlDialectSpec::for_dialect(dialect).comparison;
    let has_booleans = spec.supports_booleans && !is_numeric;
    let value = match value {
        Value::Bool(flag) if !has_booleans => u8::from(*flag).into(),
        Value::Bool(_) | Value::Number(_) | Value::String(_) => value.clone(),
        _ => return Err("a string, a number, a boolean, null, or a list of the first three"),
    };
    let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    // With every digit replaced by 0.
    let digit_pattern = || text.chars().map(|c| if c.is_ascii_digit() { '0' } else { c }).collect::<String>();
    match kind {
        _ if is_unsafe_integer(&value) => Err("a BigInt or a string for an integer beyond Number.MAX_SAFE_INTEGER"),
        // Some drivers truncate a string at U+0000.
        _ if text.contains('\0') => Err("a string without U+0000"),
        // MySQL reads '7abc' as 7 and 'acme' as 0, and DuckDB rounds '6.5' to 7.
        ColumnKind::Integer if !is_canonical_integer(&text) => Err("an integer"),
        ColumnKind::Fractional if !is_numeral(&text) => Err("a number"),
        ColumnKind::Integer | ColumnKind::Fractional => Ok(value),
        // Engines discard whatever follows a date.
        ColumnKind::Date if digit_pattern().get(..10) != Some("0000-00-00") || text[10..].contains(is_not_midnight) => {
            Err("a date such as 2024-01-31")
        }
        ColumnKind::Time if spec.truncates_invalid_times && digit_pattern().contains(is_not_midnight) => {
            Err("a time such as 2024-01-31 09:30:00")
        }
        // A SQLite column without affinity distinguishes 7 from '7'.
        _ if spec.has_dynamic_typing && Type::from_name(data_type) != Type::Text => Ok(value),
        // PostgreSQL returns `char(n)` padded to n characters, and compares its text form unpadded.
        _ if spec.pads_char_values && data_type == format!("char({})", text.chars().count()) => {
            Ok(text.trim_end_matches(' ').into())
        }
        ColumnKind::Uncollated if Type::from_name(data_type) == Type::Boolean => Ok(value),
        // Against a number, MySQL and DuckDB would convert the column instead, so that 7 matches '07'.
        _ => Ok(text.into()),
    }
}

/// Whether `c` cannot occur in an ISO 8601 representation of midnight.
fn is_not_midnight(c: char) -> bool {
    !"0-+:.TZ ".contains(c)
}

impl Filter {
    /// The filter on the column `name` of `visible.source_tables[table_index]`.
    pub(crate) fn new(
        dialect: Dialect,
        visible: &VisibleSchema,
        table_index: usize,
        name: &str,
        value: &Value,
    ) -> Result<Self> {
        let table = &visible.source_tables[table_index];
        let (name, data_type) = table.find_column(name).map_or((name, ""), |column| (&column.name, &column.data_type));
        let kind = classify_column(dialect, data_type);
        let convert = |value| {
            // The message can reach a client, so it contains neither the value nor a hidden name.
            convert_value(dialect, kind, data_type, value).map_err(|expected| {
                let subject = match visible.source_indexes.binary_search(&table_index) {
                    Ok(index) if visible.schema.tables[index].find_column(name).is_some() => {
                        format!("`{}.{name}`", table.name)
                    }
                    Ok(_) => format!("`{}`", table.name),
                    Err(_) => "a hidden table".into(),
                };
                Error::config(format!("Invalid `scope` value for {subject}: expected {expected}."))
            })
        };
        let values = match value {
            Value::Null => None,
            Value::Array(values) => Some(values.iter().map(convert).collect::<Result<_>>()?),
            value => Some(vec![convert(value)?]),
        };
        Ok(Self {
            column: SqlDialectSpec::for_dialect(dialect).format_quoted_identifier(name).to_string(),
            kind,
            values,
        })
    }

    pub(crate) fn has_values(&self) -> bool {
        self.values.as_ref().is_some_and(|values| !values.is_empty())
    }

    /// Writes the plain predicate, which can use the column's index, and for text also a bytewise one.
    pub(crate) fn write_predicate(&self, dialect: Dialect, alias: &str, bindings: &mut Bindings) -> Result<()> {
        let (column, spec) = (&format!("{alias}.{}", self.column), &SqlDialectSpec::for_dialect(dialect).comparison);
        let values = match self.values.as_deref() {
            None => return bindings.push_text(&format!("{column} IS NULL")),
            Some([]) => return bindings.push_text("1 = 0"),
            Some(values) => values,
        };
        let has_text = values.iter().any(Value::is_string);
        let is_collated = has_text && self.kind == ColumnKind::Collated;
        // A collated list is written twice. SQLite may parse a fraction in JSON to a neighbouring double.
        let is_long = values.len() > MAX_INLINE_VALUES && !values.iter().any(Value::is_f64);
        let json_wrapper = spec.json_list_wrapper.filter(|_| is_long || (is_collated && values.len() > 1));
        let json_list = json_wrapper.map(|_| [Value::from(Value::from(values).to_string())]);
        let numeric_cast = match self.kind {
            ColumnKind::Integer if has_text => spec.integer_text_cast,
            ColumnKind::Fractional if values.iter().any(is_fractional_text) => spec.fractional_text_cast,
            // An engine that converts integer strings to doubles does so for this column type too.
            ColumnKind::Fractional if has_text && spec.integer_text_cast.is_some() => spec.fractional_text_cast,
            _ => None,
        };
        let plain_wrapper = json_wrapper.or(numeric_cast).unwrap_or(["", ""]);
        let values = json_list.as_ref().map_or(values, |list| list);
        write_membership(bindings, column, plain_wrapper, values)?;
        if !is_collated {
            return Ok(());
        }
        let [before, after] = spec.bytewise_wrapper;
        let wrapper = if spec.requires_bytewise_values { [before, after] } else { plain_wrapper };
        write_membership(bindings, &format!(" AND {before}{column}{after}"), wrapper, values)
    }
}

fn is_fractional_text(value: &Value) -> bool {
    value.as_str().is_some_and(|text| !is_canonical_integer(text))
}

/// Writes `subject IN (…)`, with each placeholder between `before` and `after`.
fn write_membership(
    bindings: &mut Bindings,
    subject: &str,
    [before, after]: [&str; 2],
    values: &[Value],
) -> Result<()> {
    bindings.push_text(subject)?;
    for (index, value) in values.iter().enumerate() {
        bindings.push_text(if index == 0 { " IN (" } else { ", " })?;
        bindings.push_text(before)?;
        bindings.push_value(value)?;
        bindings.push_text(after)?;
    }
    bindings.push_text(")")
}
