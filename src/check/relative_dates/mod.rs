//! Moves the date literals of a saved query from the day on which it was written to today.
//!
//! A literal moves only where a period in the question accounts for it in exactly one way.

mod calendar;
mod periods;

pub(crate) use calendar::{Day, parse_day};
use calendar::{Unit, format_day, get_year};
use periods::{Period, find_periods};

use super::date_dependence::depends_on_today;
use super::tokens::{Token, TokenKind, TokenList};
use crate::diagnostic::{Edit, Span, apply_edits};
use crate::dialect::Dialect;
use crate::text::{LetterCase, WordSet};

/// A Monday and a Sunday.
const WEEK_STARTS: [Day; 2] = [4, 3];
/// A year outside these stands for "no bound".
const PLAUSIBLE_YEARS: std::ops::Range<i32> = 1971..2099;
/// A date this close to the day of writing may be relative, as in "since Monday".
const RECENT_DAYS: Day = 31;
const MONTHS: WordSet =
    WordSet("january february march april may june july august september october november december");
const MAX_LITERALS: usize = 64;

/// YYYY-MM-DD, YYYY-MM or YYYY, at the start of a literal.
struct DateLiteral {
    span: Span,
    day: Day,
    /// Follows `<=`, `>` or the AND of BETWEEN.
    is_inclusive_end: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Reading {
    /// Each literal is a boundary of a calendar unit.
    Calendar,
    /// Each literal is at a fixed distance from today.
    Rolling,
    /// Each literal is a calendar boundary, or else today.
    ToDate,
}

struct Shift<'a> {
    periods: &'a [Period],
    written_on: Day,
    today: Day,
}

/// `query` as it would be written `today`. Returns `None` where it has relative dates that cannot be moved with
/// certainty, as when `written_on` is unknown.
pub(crate) fn shift_relative_dates(
    dialect: Dialect,
    question: &str,
    query: &str,
    written_on: Option<Day>,
    today: Day,
) -> Option<String> {
    if written_on == Some(today) {
        return Some(query.to_owned());
    }
    let (question, tokens) = (question.to_lower_case(), TokenList::new(dialect, query));
    let mut periods = find_periods(&question);
    let reference_day = written_on.unwrap_or(today);
    let (mut literals, has_other_format) = find_date_literals(&tokens, query, &question, get_year(reference_day));
    let has_time_unit = question.split(' ').any(|word| word.starts_with("hour") || word.starts_with("minute"));
    if periods.is_empty() {
        // As in "overdue invoices", or a question in another language.
        let is_near = |literal: &DateLiteral| literal.span.len() == 10 && (literal.day - reference_day).abs() <= 1;
        let is_recent =
            |literal: &DateLiteral| literal.span.len() == 10 && (literal.day - reference_day).abs() <= RECENT_DAYS;
        let states_date = question.contains(&get_year(reference_day).to_string())
            || question.split(|c: char| !c.is_ascii_alphabetic()).any(|word| MONTHS.contains(word));
        if written_on.is_none() || states_date || !literals.iter().any(is_recent) {
            return Some(query.to_owned());
        }
        if has_time_unit || question.contains(|c: char| c.is_ascii_digit()) || !literals.iter().all(is_near) {
            return None;
        }
        periods.push(Period { unit: Unit::Days(1), count: 1, is_rolling: false });
    } else if has_other_format
        || literals.len() > MAX_LITERALS
        || literals.is_empty() && has_calendar_field(dialect, &tokens, &question, query)
    {
        return None;
    }
    let shift = Shift { periods: &periods, written_on: reference_day, today };
    let is_stated = |literal: &DateLiteral| {
        [literal.day, literal.day - 1].iter().any(|day| question.contains(&get_year(*day).to_string()))
    };
    let is_explained = |literal: &DateLiteral| {
        [Reading::Calendar, Reading::Rolling]
            .iter()
            .any(|reading| !shift.list_targets(literal, *reading, WEEK_STARTS[0]).is_empty())
    };
    literals.retain(|literal| !is_stated(literal) || is_explained(literal));
    if literals.is_empty() {
        return Some(query.to_owned());
    }
    // In "this year against 2026", one literal can belong to both.
    if written_on.is_none() || literals.iter().any(is_stated) {
        return None;
    }
    let readings = match periods.iter().any(|period| period.is_rolling) {
        true => [Reading::Rolling, Reading::Calendar, Reading::ToDate],
        false => [Reading::Calendar, Reading::Rolling, Reading::ToDate],
    };
    for reading in readings {
        for week_start in WEEK_STARTS {
            if reading == Reading::Rolling && literals.iter().all(|literal| shift.is_near_writing(literal)) {
                continue;
            }
            let targets: Vec<Vec<Day>> =
                literals.iter().map(|literal| shift.list_targets(literal, reading, week_start)).collect();
            if targets.iter().any(Vec::is_empty) {
                continue;
            }
            let mut edits = Vec::new();
            for (literal, days) in literals.iter().zip(&targets) {
                if days.iter().any(|day| *day != days[0]) {
                    return None;
                }
                edits.push(Edit::new(literal.span.clone(), format_day(days[0]).get(..literal.span.len())?));
            }
            return Some(apply_edits(query, edits.iter().collect()));
        }
    }
    None
}

/// Whether the query may compare a calendar field with a constant, as in `month = 1`, and reads no clock.
fn has_calendar_field(dialect: Dialect, tokens: &TokenList, question: &str, query: &str) -> bool {
    let has_token = |words| {
        tokens.0.iter().any(|token| token.is_any_of(words) || token.is_string("now") && words.starts_with("now"))
    };
    has_token("quarter month week weekday day dow dayofweek dayname monthname extract strftime date_part")
        && !has_token("now today curdate current_date current_timestamp localtimestamp datetime max")
        && depends_on_today(dialect, question, query)
}

/// The date literals that `question` does not contain, and whether a date of about `year` has another format.
fn find_date_literals(tokens: &TokenList, query: &str, question: &str, year: i32) -> (Vec<DateLiteral>, bool) {
    let (mut literals, mut has_other_format) = (Vec::new(), false);
    let nearby_years = [year - 1, year, year + 1].map(|year| year.to_string());
    for (index, token) in tokens.0.iter().enumerate() {
        if !matches!(token.kind, TokenKind::String | TokenKind::Number)
            || tokens.get_previous(index).is_any_of("limit offset skip")
        {
            continue;
        }
        let text = token.text.trim_end_matches(['%', '-']);
        let (length, day) = match text.len() {
            4 => (
                4,
                parse_day(&[text, "-01-01"].concat()).filter(|day| (year - 10..=year + 1).contains(&get_year(*day))),
            ),
            7 => (7, parse_day(&[text, "-01"].concat())),
            _ => (10, parse_day(text)),
        };
        let Some(day) = day else {
            let is_digits = text.bytes().all(|byte| byte.is_ascii_digit());
            let is_epoch = is_digits
                && matches!(text.len(), 10 | 13 | 16)
                && ("15".."25").contains(&text)
                && !text.ends_with("000000000");
            let has_year = |year: &String| {
                text.contains(year) || text.ends_with(&year[2..]) && text.matches(['-', '/', '.']).count() == 2
            };
            has_other_format |= !question.contains(text) && (is_epoch || nearby_years.iter().any(has_year));
            continue;
        };
        let names_year =
            |token: &Token| ["year", "yr", "%y"].iter().any(|word| token.text.to_ascii_lowercase().contains(word));
        let mut operand = tokens.0[..index].iter().rev().take_while(|token| !token.is_any_of("where or when")).take(12);
        if token.kind == TokenKind::Number && !operand.any(names_year) {
            // It may be a year or an amount.
            has_other_format |= !question.contains(text);
            continue;
        }
        if PLAUSIBLE_YEARS.contains(&get_year(day)) && !question.contains(&text[..length]) {
            let start = token.span.start + query[token.span.clone()].find(text).unwrap_or_default();
            let operator =
                tokens.0[..index].iter().rev().take(4).find(|token| token.is_any_of("<= >= < > = and between"));
            let is_inclusive_end = operator.is_some_and(|token| token.is_any_of("<= > and"));
            literals.push(DateLiteral { span: start..start + length, day, is_inclusive_end });
        }
    }
    (literals, has_other_format)
}

impl Shift<'_> {
    fn is_near_writing(&self, literal: &DateLiteral) -> bool {
        literal.span.len() == 10 && (literal.day - self.written_on).abs() <= 1
    }

    /// Today's value of `literal`, for each period that accounts for it under `reading`.
    fn list_targets(&self, literal: &DateLiteral, reading: Reading, week_start: Day) -> Vec<Day> {
        let (written_on, today, mut targets) = (self.written_on, self.today, Vec::new());
        for &Period { unit, count, .. } in self.periods {
            match (literal.span.len(), unit) {
                (10, _) => {}
                (7, Unit::Months(_)) if reading != Reading::Rolling => {}
                // Beside a shorter period, a year comes with a month or a day that is not a date literal.
                (4, _)
                    if reading != Reading::Rolling
                        && self.periods.iter().all(|period| period.unit == Unit::Months(12)) => {}
                _ => continue,
            }
            // Twice the count reaches the period before, for a comparison.
            for steps in [0, 1, -1, count, -count, 1 - count, -1 - count, count + 1, -2 * count] {
                let mut add_target = |units: Unit, steps, (from, to): (Day, Day), distances: &[Day]| {
                    let distance = literal.day - units.add_to(from, steps);
                    distances.contains(&distance).then(|| targets.push(units.add_to(to, steps) + distance)).is_some()
                };
                if reading == Reading::Rolling {
                    // A month may also be written as 30 days.
                    let days = match unit {
                        Unit::Months(length) => Unit::Days(length * 365 / 12 / 5 * 5),
                        days => days,
                    };
                    if !add_target(unit, steps, (written_on, today), &[-1, 0, 1]) {
                        add_target(days, steps, (written_on, today), &[-1, 0, 1]);
                    }
                } else {
                    let starts = (unit.find_start(written_on, week_start), unit.find_start(today, week_start));
                    let distances: &[Day] = match literal.is_inclusive_end && literal.span.len() == 10 {
                        true if literal.day == written_on => &[-1],
                        true => &[-1, 0],
                        false => &[0],
                    };
                    add_target(unit, steps, starts, distances);
                }
            }
        }
        if targets.is_empty() && reading == Reading::ToDate && self.is_near_writing(literal) {
            targets.push(literal.day + today - written_on);
        }
        targets
    }
}
