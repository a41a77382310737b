//! Makes the clock functions of graph engines, which have no session time zone, follow `timeZone`.
//!
//! A date or a calendar field becomes local. An instant, such as `current_timestamp()`, stays the same instant.

use super::{ZoneClock, apply_edits_preserving_names, insert_after};
use crate::check::tokens::TokenList;
use crate::diagnostic::Edit;
use crate::dialect::Dialect;
use crate::dialect::graph::{BARE_FUNCTIONS, GraphDialectSpec, format_string_literal};
use crate::syntax::graph::{self, ClauseKind};
use crate::text::WordSet;

const DATE_FUNCTIONS: WordSet = WordSet("date current_date toDate");
const TIME_FUNCTIONS: WordSet = WordSet("localtime local_time time current_time toTime");
const LOCAL_TIMESTAMP_FUNCTIONS: WordSet = WordSet("localdatetime local_datetime local_timestamp");
const INSTANT_FUNCTIONS: WordSet = WordSet("datetime current_timestamp now zoned_datetime toDatetime toZonedDatetime");
const CALENDAR_FUNCTIONS: WordSet = WordSet(
    "date toDate year month day hour minute day_of_week dayname monthname last_day date_part datepart date_trunc datetrunc",
);

pub(crate) fn localize_clock(dialect: Dialect, query: &str, clock: &ZoneClock) -> String {
    let spec = GraphDialectSpec::for_dialect(dialect);
    if clock.utc_offset_minutes == 0 && !spec.supports_zone_arguments {
        return query.to_owned();
    }
    let tokens = TokenList::new(dialect, query);
    let names = (0..tokens.0.len()).filter(|&index| !tokens.get_previous(index).is_any_of(". :"));
    let edits: Vec<Edit> = names
        .filter_map(|index| {
            if spec.supports_zone_arguments {
                add_zone_argument(&tokens, index, clock)
            } else {
                replace_with_literal(spec, &tokens, index, clock)
            }
        })
        .collect();
    let statement = if edits.is_empty() { None } else { graph::parse(dialect, query).statement };
    let mut unnamed = Vec::new();
    for clause in statement.iter().flat_map(|statement| &statement.query.parts).flat_map(|part| &part.clauses) {
        if let ClauseKind::Return(projection) = &clause.kind {
            unnamed.extend(
                projection.items.iter().filter(|item| item.alias.is_none()).map(|item| item.value.span.clone()),
            );
        }
    }
    apply_edits_preserving_names(dialect, query, edits, unnamed)
}

/// The index of the parenthesis after the function name at `index`, or after a variant such as `date.transaction`.
fn find_open_parenthesis(tokens: &TokenList, index: usize) -> Option<usize> {
    let is_variant = tokens.get(index + 1).is_any_of(".")
        && tokens.get(index + 2).is_any_of("transaction statement realtime truncate");
    Some(index + if is_variant { 3 } else { 1 }).filter(|&open| tokens.get(open).is_any_of("("))
}

fn add_zone_argument(tokens: &TokenList, index: usize, clock: &ZoneClock) -> Option<Edit> {
    let name = tokens.get(index);
    let open = find_open_parenthesis(tokens, index).filter(|_| {
        name.is_any_of("date datetime localdatetime time localtime local_datetime local_time zoned_datetime zoned_time")
    })?;
    let zone = format_string_literal(&clock.name);
    match (tokens.get(open).close - open - 1, tokens.get(open - 1).is_any_of("truncate")) {
        (0, false) if open == index + 1 => Some(insert_after(tokens, open, format!("{{timezone: {zone}}}"))),
        (0, false) => Some(insert_after(tokens, open, zone)),
        (1, true) => Some(insert_after(tokens, open + 1, format!(", datetime({{timezone: {zone}}})"))),
        _ => None,
    }
}

fn replace_with_literal(spec: &GraphDialectSpec, tokens: &TokenList, index: usize, clock: &ZoneClock) -> Option<Edit> {
    let name = tokens.get(index);
    let close = match find_open_parenthesis(tokens, index) {
        Some(open) => Some(open + 1).filter(|&close| tokens.get(close).is_any_of(")"))?,
        None if spec.supports_bare_current_date && name.is_in(BARE_FUNCTIONS) => index,
        None => return None,
    };
    let (date, time) = clock.local_time.split_once('T')?;
    let (callee, next) = (tokens.get_callee(index), tokens.get(close + 1));
    let is_cast_to_date = callee.is_any_of("cast")
        && tokens.iter_siblings(index).last().is_some_and(|last| tokens.get(last).text.eq_ignore_ascii_case("date"));
    let is_read_as_calendar = callee.is_in(CALENDAR_FUNCTIONS) || is_cast_to_date || next.is_any_of(".");
    let is_timestamp = if spec.has_zoned_timestamps {
        name.is_in(LOCAL_TIMESTAMP_FUNCTIONS) || name.is_in(INSTANT_FUNCTIONS) && is_read_as_calendar
    } else {
        name.is_in(LOCAL_TIMESTAMP_FUNCTIONS) && is_read_as_calendar
    };
    let literal = if name.is_in(DATE_FUNCTIONS) {
        format!("date('{date}')")
    } else if name.is_in(TIME_FUNCTIONS) {
        format!("{}('{time}')", spec.local_time_function)
    } else if is_timestamp {
        let (function, separator) = spec.local_timestamp_syntax;
        format!("{function}('{date}{separator}{time}')")
    } else {
        return None;
    };
    Some(Edit::new(name.span.start..tokens.get(close).span.end, literal))
}
