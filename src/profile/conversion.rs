//! The SQL that converts an encoded value to a date or a number. It is NULL for a value of another form.

use super::format::{DatePattern, Encoding, FieldOrder, format_null_markers, strip_symbols};
use crate::dialect::Dialect;

/// Returns `None` where `encoding` has no conversion.
pub(super) fn build_conversion(dialect: Dialect, encoding: Encoding, value: &str) -> Option<String> {
    Some(match encoding {
        Encoding::AmbiguousDate
        | Encoding::OtherDate
        | Encoding::IsoDate
        | Encoding::Timestamp { .. }
        | Encoding::Text => return None,
        Encoding::CompactDate => match dialect {
            Dialect::Sqlite => {
                format!("date(substr({value}, 1, 4) || '-' || substr({value}, 5, 2) || '-' || substr({value}, 7))")
            }
            Dialect::Mysql => format!("str_to_date({value}, '%Y%m%d')"),
            Dialect::Duckdb => format!("CAST(try_strptime(CAST({value} AS text), '%Y%m%d') AS date)"),
            _ => format!("to_date(substring(CAST({value} AS text), '^[12][0-9]{{7}}$'), 'YYYYMMDD')"),
        },
        Encoding::Epoch { units_per_second, is_text } => {
            let number = Encoding::Number { currency: None, group_separator: None };
            let cast = build_conversion(dialect, number, value).filter(|_| is_text && dialect != Dialect::Sqlite);
            let value = cast.as_deref().unwrap_or(value);
            let seconds =
                if units_per_second == 1 { value.to_owned() } else { format!("{value} / {units_per_second}.0") };
            match dialect {
                // A column default such as CURRENT_TIMESTAMP stores text beside the numbers.
                Dialect::Sqlite => format!(
                    "CASE WHEN CAST({value} AS NUMERIC) = {value} THEN datetime({seconds}, 'unixepoch') ELSE datetime({value}) END"
                ),
                Dialect::Mysql => format!("from_unixtime({seconds})"),
                _ => format!("to_timestamp({seconds})"),
            }
        }
        Encoding::Date(pattern) if dialect == Dialect::Sqlite => convert_sqlite_date(pattern, value),
        Encoding::Date(pattern) => convert_date(dialect, pattern, value),
        Encoding::Number { currency, group_separator } => {
            let text = strip_symbols(value, currency, group_separator);
            let (test, data_type) = match dialect {
                Dialect::Sqlite => (format!("CAST({text} AS NUMERIC) = trim({text})"), "NUMERIC"),
                Dialect::Mysql => (format!("{text} REGEXP '^ *[-+]?[0-9]*[.]?[0-9]+ *$'"), "DECIMAL(38, 10)"),
                Dialect::Duckdb => return Some(format!("TRY_CAST({text} AS DECIMAL(38, 10))")),
                _ => (format!("{text} ~ '^ *[-+]?[0-9]*[.]?[0-9]+ *$'"), "numeric"),
            };
            format!("CASE WHEN {test} THEN CAST({text} AS {data_type}) END")
        }
    })
}

fn arrange_fields(pattern: DatePattern, [year, month, day]: [&str; 3]) -> String {
    let fields = match pattern.order {
        FieldOrder::Dmy => [day, month, year],
        FieldOrder::Mdy => [month, day, year],
        FieldOrder::Ymd => [year, month, day],
    };
    fields.join(&pattern.separator.to_string())
}

fn convert_date(dialect: Dialect, pattern: DatePattern, value: &str) -> String {
    // Each is the long and the short year, the month's number and name, and the day.
    let format_date = |[year, short_year, month, month_name, day]: [&str; 5]| {
        let year = if pattern.has_short_year { short_year } else { year };
        arrange_fields(pattern, [year, if pattern.has_month_name { month_name } else { month }, day])
    };
    let date = format_date(["[0-9]{4}", "[0-9]{2}", "(0?[1-9]|1[0-2])", "[A-Za-z]{3}", "([0-2]?[0-9]|3[01])"])
        .replace('.', "[.]");
    let regex = format!("'^{date}{}$'", if pattern.has_time { "( [0-9]{1,2}:[0-9]{2}(:[0-9]{2})?)?" } else { "" });
    let (test, parsed) = match dialect {
        Dialect::Mysql => {
            let format = format_date(["%Y", "%y", "%m", "%b", "%d"]);
            (format!("{value} REGEXP {regex}"), format!("str_to_date({value}, '{format} %H:%i:%s')"))
        }
        Dialect::Duckdb => {
            let format = format_date(["%Y", "%y", "%m", "%b", "%d"]);
            let formats = format!("['{format}', '{format} %H:%M', '{format} %H:%M:%S']");
            (format!("{value} ~ {regex}"), format!("try_strptime({value}, {formats})"))
        }
        _ => {
            let format = format_date(["YYYY", "YY", "MM", "MON", "DD"]);
            (format!("{value} ~ {regex}"), format!("to_timestamp({value}, '{format} HH24:MI:SS')"))
        }
    };
    let parsed = if pattern.has_time { parsed } else { format!("CAST({parsed} AS date)") };
    format!("CASE WHEN {test} THEN {parsed} END")
}

/// SQLite has no date parser. Its `printf('%d')` reads the leading digits of a text.
fn convert_sqlite_date(pattern: DatePattern, value: &str) -> String {
    let skip_past = |text: &str, separator: char| format!("substr({text}, instr({text}, '{separator}') + 1)");
    let second = skip_past(value, pattern.separator);
    let third = skip_past(&second, pattern.separator);
    let (mut year, mut month, day) = match pattern.order {
        FieldOrder::Dmy => (third, second, value.to_owned()),
        FieldOrder::Mdy => (third, value.to_owned(), second),
        FieldOrder::Ymd => (value.to_owned(), second, third),
    };
    if pattern.has_month_name {
        month =
            format!("(instr('JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC', upper(substr({month}, 1, 3))) + 3) / 4");
    }
    if pattern.has_short_year {
        year = format!("(CAST({year} AS INTEGER) + 30) % 100 + 1970");
    }
    let year_glob = "[0-9]".repeat(if pattern.has_short_year { 2 } else { 4 });
    let glob = arrange_fields(pattern, [&year_glob, "?*", "[0-9]*"]);
    let fields = format!("{year}, {month}, {day}");
    if !pattern.has_time {
        return format!("CASE WHEN {value} GLOB '{glob}' THEN date(printf('%04d-%02d-%02d', {fields})) END");
    }
    let time = format!("{}, {}", skip_past(value, ' '), skip_past(value, ':'));
    format!("CASE WHEN {value} GLOB '{glob} *:*' THEN datetime(printf('%04d-%02d-%02d %02d:%s', {fields}, {time})) END")
}

/// Like [`build_conversion`], but it raises an integer overflow on a value, other than a null marker, that does not
/// convert. The overflow depends on the value, so that no planner evaluates it as a constant.
pub(super) fn build_strict_conversion(dialect: Dialect, encoding: Encoding, value: &str) -> Option<String> {
    if matches!(encoding, Encoding::Epoch { is_text: false, .. }) && dialect != Dialect::Sqlite {
        return None;
    }
    let conversion = build_conversion(dialect, encoding, value)?;
    let text = format!("CAST({value} AS {})", if dialect == Dialect::Mysql { "char" } else { "text" });
    let markers = format_null_markers(dialect) + if encoding == Encoding::CompactDate { ", '0'" } else { "" };
    let overflow = format!("abs(-9223372036854775807 - CASE WHEN length({text}) > 0 THEN 1 ELSE 0 END) = 0");
    Some(format!(
        "coalesce({conversion}, CASE WHEN {text} IN ({markers}) THEN NULL WHEN {overflow} THEN {conversion} END)"
    ))
}
