//! Classifies one column's sampled values. Every result is assembled from constants.

use serde_json::Value;

use super::format::{AMBIGUOUS_ORDER, CURRENCY_SIGNS, NULL_MARKERS, OTHER_DATE};
use super::source::Field;
use crate::schema::VisibleSchema;
use crate::text::{WordSet, parse_float, words};

const FLAG_PAIRS: &str = "Y/N y/n T/F t/f Yes/No yes/no YES/NO true/false True/False TRUE/FALSE on/off";
const MONTH_NAMES: &str = "jan feb mar apr may jun jul aug sep oct nov dec";
const TEMPORAL_WORDS: &str = "at on date time datetime timestamp ts epoch created updated modified deleted expires \
    expiry until since started ended start end last due day dt when seen";
/// Digits in such a column are a label, not a quantity.
const LABEL_WORDS: &str = "id code zip postal postcode phone fax version sku isbn ssn";
const CODE_SYSTEMS: [&str; 6] = ["country", "language", "lang", "state", "province", "currency"];

fn has_name_word(column: Field, list: &str) -> bool {
    words::split_words(column.name).iter().any(|word| WordSet::list_contains(list, word))
}

pub(super) fn has_temporal_name(column: Field) -> bool {
    has_name_word(column, TEMPORAL_WORDS)
}

/// A format must fit four values in five. The others are reported when a query converts them.
fn is_majority(count: usize, total: usize) -> bool {
    count > 0 && count * 5 >= total * 4
}

/// Returns an empty string where there is nothing to report.
pub(super) fn detect_format(visible: &VisibleSchema, column: Field, values: &[&Value]) -> String {
    let numbers: Vec<f64> = values.iter().filter_map(|value| value.as_f64()).collect();
    let mut texts: Vec<&str> = values.iter().filter_map(|value| value.as_str()).collect();
    // "NA" is also a country and a region.
    let is_code = texts.iter().all(|text| text.len() <= 2 && text.bytes().all(|byte| byte.is_ascii_uppercase()));
    let is_marker = |marker: &&str| texts.contains(marker) && !(*marker == "NA" && is_code && numbers.is_empty());
    let markers: Vec<&str> = NULL_MARKERS.into_iter().filter(is_marker).collect();
    let has_text = !texts.is_empty();
    texts.retain(|text| !markers.contains(text));
    let format = detect_numeric_date(column, &numbers, &texts)
        .or_else(|| detect_date(&texts, numbers.len()))
        .or_else(|| has_text.then(|| detect_number(column, &texts, numbers.len())).flatten())
        .or_else(|| detect_flags(&texts))
        .or_else(|| detect_code_system(column, &texts))
        .or_else(|| detect_other_date(&texts));
    #[cfg(feature = "sql")]
    let format = format.or_else(|| super::json_shape::describe_json(visible, &texts));
    let _ = visible;
    let missing = (!markers.is_empty()).then(|| format!("missing: '{}'", markers.join("', '")));
    format.into_iter().chain(missing).collect::<Vec<_>>().join("; ")
}

fn detect_numeric_date(column: Field, numbers: &[f64], texts: &[&str]) -> Option<String> {
    let is_declared = column.has_type(&["date", "timestamp"]);
    if !is_declared && !has_temporal_name(column) {
        return None;
    }
    let mut numbers = numbers.to_vec();
    numbers.extend(texts.iter().filter(|text| is_digits(text)).filter_map(|text| parse_float(text)));
    let other_count = if is_declared { 0 } else { texts.iter().filter(|text| !is_digits(text)).count() };
    numbers.retain(|number| *number != 0.0);
    let is_match = |test: &dyn Fn(f64) -> bool| {
        is_majority(numbers.iter().filter(|number| test(**number)).count(), numbers.len() + other_count)
    };
    let is_compact = |number: f64| {
        let digits = number as u32;
        (1900..2100).contains(&(digits / 10_000))
            && (1..=12).contains(&(digits / 100 % 100))
            && (1..=31).contains(&(digits % 100))
    };
    // Without a declared type, only 1989 to 2103 is evidence of a date.
    let seconds = if is_declared { 1e7..4.2e9 } else { 6e8..4.2e9 };
    let mut epochs = [("epoch-s", 1.0), ("epoch-ms", 1e3), ("epoch-us", 1e6)].into_iter();
    let epoch = epochs.find(|(_, scale)| is_match(&|number| seconds.contains(&(number.abs() / scale))));
    if is_match(&is_compact) { Some("YYYYMMDD".to_owned()) } else { epoch.map(|(format, _)| format.to_owned()) }
}

/// Dates such as `31/01/26` and `Jan 31, 2026`, or a mix of formats.
fn detect_other_date(texts: &[&str]) -> Option<String> {
    let is_date = |text: &&&str| {
        let words: Vec<&str> = text.split([' ', ',', '/', '-']).filter(|word| !word.is_empty()).take(3).collect();
        let is_month = |word: &&str| word.get(..3).is_some_and(|start| WordSet::list_contains(MONTH_NAMES, start));
        let digit_count = words.iter().filter(|word| is_digits(word) && word.len() <= 4).count();
        split_date(text).is_some()
            || digit_count == 2 && words.iter().any(is_month)
            || digit_count == 3 && text.contains('/')
    };
    is_majority(texts.iter().filter(is_date).count(), texts.len()).then(|| OTHER_DATE.to_owned())
}

struct DateParts<'a> {
    fields: [&'a str; 3],
    separator: char,
    /// With the character that precedes it.
    time: &'a str,
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn split_date(text: &str) -> Option<DateParts<'_>> {
    let separator = text.chars().find(|c| !c.is_ascii_digit()).filter(|c| "/.-".contains(*c))?;
    let (first, rest) = text.split_once(separator)?;
    let (second, rest) = rest.split_once(separator)?;
    let (third, time) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit()).unwrap_or(rest.len()));
    let is_date = match (first.len(), second.len(), third.len()) {
        (4, 1..=2, 1..=2) | (1..=2, 1..=2, 4) => is_digits(second),
        (1..=2, 3, 2 | 4) => WordSet::list_contains(MONTH_NAMES, second),
        _ => false,
    };
    let is_time = time.is_empty() || time.starts_with([' ', 'T']) && time.contains(':');
    (is_date && is_time).then_some(DateParts { fields: [first, second, third], separator, time })
}

fn detect_date(texts: &[&str], number_count: usize) -> Option<String> {
    let mut dates: Vec<DateParts> = texts.iter().filter_map(|text| split_date(text)).collect();
    let get_layout = |date: &DateParts| (date.separator, date.fields.map(|field| field.len().max(2)));
    let count_layout = |layout: &_| dates.iter().filter(|date| get_layout(date) == *layout).count();
    let layout = dates.iter().take(16).map(get_layout).max_by_key(count_layout)?;
    dates.retain(|date| get_layout(date) == layout);
    if !is_majority(dates.len(), texts.len() + number_count) {
        return None;
    }
    let exceeds = |index: usize, max: u32| {
        dates.iter().any(|date| date.fields[index].parse().is_ok_and(|field: u32| field > max))
    };
    let is_padded = dates.iter().all(|date| date.fields.iter().all(|field| field.len() > 1));
    let (day, month) = if is_padded { ("DD", "MM") } else { ("D", "M") };
    let (fields, suffix) = match layout.1 {
        [4, ..] if exceeds(1, 12) || exceeds(2, 31) => return None,
        [4, ..] => (["YYYY", month, day], ""),
        _ if exceeds(0, 31) || exceeds(1, 31) => return None,
        [_, 3, year_length] => ([day, "MON", &"YYYY"[..year_length]], ""),
        _ => match (exceeds(0, 12), exceeds(1, 12)) {
            (true, false) => ([day, month, "YYYY"], ""),
            (false, true) => ([month, day, "YYYY"], ""),
            _ => (["N", "N", "YYYY"], AMBIGUOUS_ORDER),
        },
    };
    let mut format = fields.join(&layout.0.to_string());
    if let Some(time) = dates.iter().map(|date| date.time).find(|time| !time.is_empty()) {
        let has_short_hour = dates.iter().any(|date| date.time.find(':') == Some(2));
        format.extend([
            if time.starts_with('T') { "T" } else { " " },
            if has_short_hour { "H:MM" } else { "HH:MM" },
            if time.matches(':').count() > 1 { ":SS" } else { "" },
            if time.ends_with('Z') { "Z" } else { "" },
            if time.ends_with(['M', 'm']) { " AM" } else { "" },
        ]);
    }
    Some(if suffix.is_empty() { format } else { format!("{format}, {suffix}") })
}

/// Whether `text` is an unsigned number with these separators, and no leading zero.
fn is_number(text: &str, group_separator: char, decimal_separator: char) -> bool {
    let (integer, fraction) = text.split_once(decimal_separator).unwrap_or((text, "0"));
    let mut groups = integer.split(group_separator);
    let first = groups.next().unwrap_or_default();
    let max_length = if first.len() == integer.len() { 15 } else { 3 };
    is_digits(fraction)
        && is_digits(first)
        && first.len() <= max_length
        && (integer == "0" || !first.starts_with('0'))
        && groups.all(|group| group.len() == 3 && is_digits(group))
}

fn detect_number(column: Field, texts: &[&str], number_count: usize) -> Option<String> {
    if has_name_word(column, LABEL_WORDS) {
        return None;
    }
    let currency = CURRENCY_SIGNS.into_iter().find(|sign| texts.iter().any(|text| text.contains(*sign)));
    let amounts: Vec<&str> =
        texts.iter().map(|text| text.trim_matches(|c| c == ' ' || c == '-' || Some(c) == currency)).collect();
    let count = |group, decimal| amounts.iter().filter(|amount| is_number(amount, group, decimal)).count();
    let (point_count, comma_count) = (count(',', '.'), count('.', ','));
    let pattern = match currency {
        _ if comma_count > point_count => "#.###,##",
        None if !amounts.iter().any(|amount| amount.contains(',')) => "",
        _ => "#,###.##",
    };
    let format = format!("text-number {}{pattern}", currency.map(String::from).unwrap_or_default());
    is_majority(point_count.max(comma_count) + number_count, texts.len() + number_count)
        .then(|| format.trim_end().to_owned())
}

fn detect_flags(texts: &[&str]) -> Option<String> {
    let is_match = |pair: &&str| {
        pair.split('/').all(|flag| texts.contains(&flag))
            && texts.iter().all(|text| pair.split('/').any(|flag| flag == *text))
    };
    FLAG_PAIRS.split(' ').find(is_match).map(str::to_owned)
}

fn detect_code_system(column: Field, texts: &[&str]) -> Option<String> {
    let length = texts.first().map(|text| text.len()).filter(|length| (2..=3).contains(length))?;
    let system = CODE_SYSTEMS.into_iter().find(|system| has_name_word(column, system))?;
    let are_all =
        |test: fn(&u8) -> bool| texts.iter().all(|text| text.len() == length && text.as_bytes().iter().all(test));
    let case = match are_all(u8::is_ascii_uppercase) {
        true => "upper",
        false => are_all(u8::is_ascii_lowercase).then_some("lower")?,
    };
    Some(format!("{length}-letter {case}-case {system} code"))
}
