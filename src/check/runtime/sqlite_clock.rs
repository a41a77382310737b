//! Makes SQLite's date functions follow `timeZone`. See <https://sqlite.org/lang_datefunc.html>.
//!
//! A date or a calendar field of the current time becomes local. An instant stays in UTC, as stored timestamps are, but
//! its day boundaries are local. The modifiers 'localtime' and 'utc' use `timeZone` in place of the process's zone.

use std::cell::LazyCell;
use std::ops::Range;

use super::{ZoneClock, insert_after};
use crate::check::tokens::{TokenKind, TokenList};
use crate::diagnostic::Edit;
use crate::error::{Error, ErrorCode, Result};
use crate::host::ZoneTransitions;
use crate::text::parse_float;

const MAX_ADDED_BYTES: usize = 1 << 20;
const TO_TIMESTAMP: &str = "strftime('%Y-%m-%d %H:%M:%f', ";

pub(crate) fn localize_clock(
    tokens: &TokenList,
    query: &str,
    clock: &ZoneClock,
    list_transitions: &dyn Fn() -> ZoneTransitions,
) -> Result<Vec<Edit>> {
    let mut rewriter =
        Rewriter { tokens, query, clock, transitions: LazyCell::new(list_transitions), edits: Vec::new() };
    let mut added_bytes = 0;
    for (index, token) in tokens.0.iter().enumerate() {
        let edit_count = rewriter.edits.len();
        if tokens.get(index + 1).is_any_of("(") && token.is_any_of("date time datetime julianday unixepoch strftime") {
            rewriter.rewrite_call(index);
        } else if clock.utc_offset_minutes != 0
            && token.is_any_of("current_date current_time")
            && !tokens.get_previous(index).is_any_of(". as")
        {
            let call = format!("{}('now', {})", &token.text["current_".len()..], rewriter.format_current_offset());
            rewriter.edits.push(Edit::new(token.span.clone(), call));
        }
        added_bytes += rewriter.edits[edit_count..].iter().map(|edit| edit.text.len()).sum::<usize>();
        if added_bytes > MAX_ADDED_BYTES {
            let message = format!("The query's time zone conversions exceed {MAX_ADDED_BYTES} bytes of SQL.");
            return Err(Error::new(ErrorCode::TooLarge, message));
        }
    }
    Ok(rewriter.edits)
}

struct Rewriter<'a> {
    tokens: &'a TokenList<'a>,
    query: &'a str,
    clock: &'a ZoneClock,
    transitions: LazyCell<ZoneTransitions, &'a dyn Fn() -> ZoneTransitions>,
    edits: Vec<Edit>,
}

impl Rewriter<'_> {
    fn format_current_offset(&self) -> String {
        format!("'{:+} minutes'", self.clock.utc_offset_minutes)
    }

    /// The modifier that converts the time `value` to local time, or with `to_utc` from it, at that time's own offset.
    fn format_offset_at(&self, value: &str, to_utc: bool) -> String {
        let sign = if to_utc { -1 } else { 1 };
        let Some(((_, oldest), newer @ [_, ..])) = self.transitions.split_last() else {
            return format!("'{:+} minutes'", sign * self.clock.utc_offset_minutes);
        };
        let mut modifier = "CASE".to_owned();
        for &(start, minutes) in newer {
            let start = start as i64 + if to_utc { i64::from(minutes) * 60 } else { 0 };
            modifier += &format!(" WHEN unixepoch({value})>={start} THEN {}", sign * minutes);
        }
        format!("{modifier} ELSE {} END || ' minutes'", sign * oldest)
    }

    /// The token range of each argument of the function named at `name`.
    fn split_arguments(&self, name: usize) -> Vec<Range<usize>> {
        let (mut start, close) = (name + 2, self.tokens.get(name + 1).close);
        let ends =
            self.tokens.iter_siblings(start).filter(|&index| self.tokens.get(index).is_any_of(",")).chain([close]);
        ends.map(|end| std::mem::replace(&mut start, end + 1)..end).filter(|range| !range.is_empty()).collect()
    }

    /// Whether the argument is the current instant, or one at a fixed distance from it.
    fn is_current_instant(&self, argument: &Range<usize>) -> bool {
        let first = self.tokens.get(argument.start);
        if argument.len() == 1 {
            return first.is_string("now subsec subsecond") || first.is_any_of("current_timestamp");
        }
        first.is_any_of("datetime") && self.tokens.get(argument.start + 1).close + 1 == argument.end && {
            let arguments = self.split_arguments(argument.start);
            arguments.first().is_none_or(|value| self.is_current_instant(value))
                && !arguments.iter().any(|argument| self.is_zone_modifier(argument))
        }
    }

    /// 'localtime', 'utc', or the zone's offset written out, which must not be added twice.
    fn is_zone_modifier(&self, argument: &Range<usize>) -> bool {
        let token = self.tokens.get(argument.start);
        let minutes = token.text.split_once([' ', ':']).and_then(|(amount, unit)| {
            let amount = parse_float(amount)?;
            match unit.trim_end_matches('s') {
                "hour" => Some(amount * 60.0),
                "minute" => Some(amount),
                minutes => Some(amount * 60.0 + parse_float(minutes)?.copysign(amount)),
            }
        });
        token.is_string("localtime utc") || minutes == Some(self.clock.utc_offset_minutes.into())
    }

    fn rewrite_call(&mut self, name: usize) {
        let (tokens, mut arguments) = (self.tokens, self.split_arguments(name));
        let close = tokens.get(name + 1).close;
        let mut returns_instant = tokens.get(name).is_any_of("datetime julianday unixepoch");
        if tokens.get(name).is_any_of("strftime") && !arguments.is_empty() {
            let format = tokens.get(arguments.remove(0).start).text;
            let has_any = |fields: &[&str]| fields.iter().any(|field| format.contains(field));
            returns_instant = has_any(&["%s", "%J"]) || has_any(&["%d", "%F"]) && has_any(&["%H", "%T", "%R"]);
        }
        let offset = self.format_current_offset();
        let Some((value, modifiers)) = arguments.split_first() else {
            if !returns_instant && self.clock.utc_offset_minutes != 0 {
                let separator = if close == name + 2 { "" } else { ", " };
                self.edits.push(insert_after(tokens, close - 1, format!("{separator}'now', {offset}")));
            }
            return;
        };
        let is_now = self.is_current_instant(value);
        if !is_now || modifiers.iter().any(|modifier| self.is_zone_modifier(modifier)) {
            return self.replace_zone_modifiers(value, modifiers, is_now);
        }
        let has_day_boundary = modifiers.iter().any(|modifier| {
            let text = tokens.get(modifier.start).text.to_ascii_lowercase();
            text.starts_with("start of") || text.starts_with("weekday")
        });
        if !returns_instant && self.clock.utc_offset_minutes != 0 {
            self.edits.push(insert_after(tokens, value.end - 1, format!(", {offset}")));
        } else if returns_instant
            && has_day_boundary
            && (self.clock.utc_offset_minutes != 0 || self.transitions.len() > 1)
        {
            let (opening, closing) = self.format_conversion(true);
            self.edits.push(insert_after(tokens, value.start - 1, opening));
            self.edits.push(insert_after(tokens, value.end - 1, format!(", {offset}")));
            self.edits.push(insert_after(tokens, close - 1, closing));
        }
    }

    /// The text before and after a time value and its modifiers that converts it, and evaluates it once.
    fn format_conversion(&self, to_utc: bool) -> (String, String) {
        let modifier = self.format_offset_at("t", to_utc);
        (format!("(SELECT {TO_TIMESTAMP}t, {modifier}) FROM (SELECT {TO_TIMESTAMP}"), ") AS t))".to_owned())
    }

    fn replace_zone_modifiers(&mut self, value: &Range<usize>, modifiers: &[Range<usize>], is_now: bool) {
        let tokens = self.tokens;
        // SQLite ignores 'utc' on a value that it knows to be in UTC, and 'localtime' on one that it has converted.
        let first = tokens.get(value.start);
        let mut is_utc = (is_now || first.kind == TokenKind::String && first.text.ends_with('Z')).then_some(true);
        // An aggregate or window function cannot move into a subquery, so its text is repeated.
        let is_aggregate =
            value.clone().any(|index| tokens.get(index).is_any_of("min max avg sum over") && !first.is_any_of("("));
        let mut repeated = self.query[first.span.start..tokens.get(value.end - 1).span.end].to_owned();
        let mut openings = String::new();
        for modifier in modifiers {
            let token = tokens.get(modifier.start);
            let span = token.span.start..tokens.get(modifier.end - 1).span.end;
            if modifier.len() > 1 || !token.is_string("localtime utc") {
                repeated.extend([", ", &self.query[span]]);
                continue;
            }
            let to_utc = token.is_string("utc");
            let edit = if is_utc.replace(to_utc) == Some(to_utc) {
                Edit::new(span, "'+0 minutes'")
            } else if is_now && modifier.start == value.end + 1 {
                Edit::new(span, self.format_current_offset())
            } else if is_aggregate || self.transitions.len() < 2 {
                Edit::new(span, self.format_offset_at(&repeated, to_utc))
            } else {
                let (opening, closing) = self.format_conversion(to_utc);
                openings.insert_str(0, &opening);
                Edit::new(tokens.get_previous(modifier.start).span.start..span.end, closing)
            };
            repeated.extend([", ", &self.format_current_offset()]);
            self.edits.push(edit);
        }
        self.edits.extend((!openings.is_empty()).then(|| insert_after(tokens, value.start - 1, openings)));
    }
}
