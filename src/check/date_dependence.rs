//! Decides whether a query may contain a literal that the model derived from today's date.
//!
//! The question's language is irrelevant. A literal that could be a date, or a part or name of one, counts as derived
//! unless the question contains it or its position in the query rules that out. The identifier lists below only name
//! such positions, so an unknown identifier in any language ties the query to its day.

use super::tokens::{Token, TokenKind, TokenList};
use crate::dialect::Dialect;
use crate::text::LetterCase;
use crate::text::{WordSet, words};

/// Date fields, and the engines' functions that return one.
const CALENDAR_IDENTIFIERS: WordSet = WordSet(
    "year quarter month week weekday day date dow doy isodow dayofweek dayofmonth \
    dayofyear weekofyear yearweek dayname monthname extract strftime datepart period",
);
/// The last word of a column, or a function, whose values are not calendar fields.
const NON_CALENDAR_IDENTIFIERS: WordSet = WordSet(
    "id status state type kind category country city region currency email role \
    gender tier plan segment channel method priority brand color department genre title total price amount cost \
    revenue salary balance quantity qty stock score rating age rank rn count sum length size",
);
const NON_CALENDAR_COLUMNS: WordSet = WordSet("first_name last_name full_name");
const FLAG_WORDS: WordSet = WordSet("is has can flag active enabled disabled deleted archived verified published paid");
/// Functions whose result is still their argument, for the purpose of a comparison.
const TRANSPARENT_FUNCTIONS: WordSet =
    WordSet("lower upper tolower toupper trim cast coalesce ifnull abs round min max avg");
/// Brackets whose string literals are compared, or converted to a date.
const VALUE_BRACKETS: WordSet = WordSet(
    "in any all array values lower upper tolower toupper trim cast instr strpos position \
    locate contains starts_with concat to_date str_to_date strptime",
);
/// Functions whose integer arguments are a precision, a position or a default.
const POSITIONAL_FUNCTIONS: WordSet = WordSet(
    "round trunc substr substring left right lpad rpad split_part ntile lag lead \
    nth_value nullif count sum power pow decimal numeric varchar char",
);
const CLOCK_FUNCTIONS: WordSet =
    WordSet("now today curdate current_date current_timestamp date datetime localdatetime");
const CLAUSE_KEYWORDS: WordSet = WordSet("select where on having or when then else return match");
const OPERATOR_KEYWORDS: WordSet =
    WordSet("not in like ilike glob regexp between is any all array starts ends with contains");
const DURATION_UNITS: WordSet = WordSet("second minute hour day week month quarter year");
/// Lengths of common periods. Another amount, such as 14 days, may be the distance to the start of the month.
const COMMON_DURATIONS: [u64; 12] = [0, 1, 3, 6, 7, 12, 24, 30, 60, 90, 180, 365];
/// The largest week number, which also covers months, days of the month and two-digit years.
const MAX_CALENDAR_FIELD: u64 = 53;
const MAX_CALENDAR_NAME_CHARS: usize = 16;

/// What a literal is compared with.
#[derive(Clone, Copy, PartialEq)]
enum Subject {
    Calendar,
    NonCalendar,
    Flag,
    Unknown,
}

/// Whether `query`, written for `question`, may be correct only on the day on which it was written.
pub(crate) fn depends_on_today(dialect: Dialect, question: &str, query: &str) -> bool {
    let tokens = TokenList::new(dialect, query);
    if !tokens.0.iter().any(|token| matches!(token.kind, TokenKind::Number | TokenKind::String)) {
        return false;
    }
    let question = question.to_lower_case();
    let mut stated_numbers: Vec<u64> = parse_integers(&question).collect();
    // The 3 of "top 3 this month" accounts for LIMIT 3, and not also for `month = 3`.
    for pair in tokens.0.windows(2).filter(|pair| pair[0].is_any_of("limit first")) {
        let position = stated_numbers.iter().position(|&number| pair[1].text.parse() == Ok(number));
        position.map(|position| stated_numbers.swap_remove(position));
    }
    let reads_clock = tokens.0.iter().any(|token| token.is_in(CLOCK_FUNCTIONS) || token.is_string("now"));
    let (mut subject_name, mut is_in_between, mut is_in_ordering) = ("", false, false);
    for (index, token) in tokens.0.iter().enumerate() {
        let callee = tokens.get_callee(index);
        match token.kind {
            TokenKind::Number | TokenKind::String => {
                let literal =
                    Literal { tokens: &tokens, index, subject_name, stated_numbers: &stated_numbers, reads_clock };
                let is_ordinal = is_in_ordering && tokens.get_previous(index).is_any_of("by ,") && !is_function(callee);
                let is_derived = match token.kind {
                    TokenKind::Number => !is_ordinal && literal.is_derived_number(),
                    _ => literal.is_derived_string(&question),
                };
                if is_derived {
                    return true;
                }
            }
            _ if token.is_any_of("as") || tokens.get_previous(index).is_any_of("as ::") && !token.is_any_of("(") => {}
            _ if token.is_any_of("between") => is_in_between = true,
            _ if token.is_any_of("and") && is_in_between => is_in_between = false,
            _ if token.is_any_of("by") => is_in_ordering = true,
            _ if token.is_any_of("and") || token.is_in(CLAUSE_KEYWORDS) => (subject_name, is_in_ordering) = ("", false),
            _ if token.is_any_of(",") && !callee.is_any_of("in array") => subject_name = "",
            _ if token.is_any_of(")") && is_function(callee) && !callee.is_in(TRANSPARENT_FUNCTIONS) => {
                subject_name = callee.text;
            }
            TokenKind::Word | TokenKind::QuotedName
                if !token.is_in(OPERATOR_KEYWORDS) && !tokens.get(index + 1).is_any_of("(") =>
            {
                subject_name = token.text;
            }
            _ => {}
        }
    }
    false
}

fn is_function(callee: &Token) -> bool {
    callee.kind == TokenKind::Word
        && !callee.is_in(CLAUSE_KEYWORDS)
        && !callee.is_in(OPERATOR_KEYWORDS)
        && !callee.is_any_of("and as from join exists")
}

fn parse_integers(text: &str) -> impl Iterator<Item = u64> {
    text.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse().ok())
}

/// A year, alone or followed by a quarter, month, week or day; a Julian day; or an epoch in s, ms, µs or ns.
fn is_date_number(number: u64) -> bool {
    let starts_with_year = [1, 10, 100, 10_000, 10_000_000_000]
        .iter()
        .any(|scale| (1900..2200).contains(&(number / scale)) && (*scale == 1 || !number.is_multiple_of(*scale)));
    let is_epoch = [1, 1_000, 1_000_000, 1_000_000_000]
        .iter()
        .any(|scale| (1_000_000_001..4_000_000_000).contains(&(number / scale)));
    // Days since 1970, days since 1900, and YYMMDD. A round number in these ranges is a threshold.
    let is_day_count =
        matches!(number, 19_000..30_000 | 44_000..55_000 | 200_101..400_000) && !number.is_multiple_of(100);
    starts_with_year || is_epoch || is_day_count || (2_440_000..2_490_000).contains(&number)
}

fn classify_subject(name: &str) -> Subject {
    let words = words::split_words(name);
    let has_word = |set: WordSet| words.iter().any(|word| set.contains(word));
    if has_word(CALENDAR_IDENTIFIERS) {
        Subject::Calendar
    } else if NON_CALENDAR_COLUMNS.contains(name)
        || words.last().is_some_and(|word| NON_CALENDAR_IDENTIFIERS.contains(word))
    {
        Subject::NonCalendar
    } else if has_word(FLAG_WORDS) {
        Subject::Flag
    } else {
        Subject::Unknown
    }
}

fn is_duration_unit(word: &str) -> bool {
    DURATION_UNITS.contains(word.trim_end_matches(['s', 'S']))
}

struct Literal<'a> {
    tokens: &'a TokenList<'a>,
    index: usize,
    subject_name: &'a str,
    stated_numbers: &'a [u64],
    /// Whether the query calls a clock function, without which a number cannot be a distance from today.
    reads_clock: bool,
}

impl Literal<'_> {
    fn is_derived_duration(&self, amount: u64) -> bool {
        !COMMON_DURATIONS.contains(&amount) && !self.stated_numbers.contains(&amount)
    }

    fn is_derived_field(&self, number: u64) -> bool {
        !self.stated_numbers.contains(&number)
            && match classify_subject(self.subject_name) {
                Subject::Calendar => true,
                Subject::NonCalendar => false,
                Subject::Flag => (2..=MAX_CALENDAR_FIELD).contains(&number),
                Subject::Unknown => (1..=MAX_CALENDAR_FIELD).contains(&number),
            }
    }

    fn is_derived_number(&self) -> bool {
        let Self { tokens, index, .. } = *self;
        let (previous, next, callee) = (tokens.get_previous(index), tokens.get(index + 1), tokens.get_callee(index));
        let Some(value) = crate::text::parse_float(&tokens.get(index).text.replace('_', "")) else { return false };
        let number = value as u64;
        if previous.is_any_of("limit offset skip first next") || self.stated_numbers.contains(&number) {
            return false;
        }
        if is_date_number(number) {
            return true;
        }
        let bracket = tokens.get(index).parent.map_or("", |open| tokens.get(open).text);
        let is_argument = previous.is_any_of("( ,") && callee.is_in(POSITIONAL_FUNCTIONS);
        let is_subscript = bracket == "[" && (is_function(callee) || callee.is_any_of(")"));
        let is_quantifier = bracket == "{" && previous.is_any_of("{ ,");
        // With no table, a selected number filters nothing, and only its alias can mark it as a calendar field.
        if previous.is_any_of("select return")
            && next.is_any_of("as")
            && !tokens.0.iter().any(|token| token.is_any_of("from match"))
        {
            return classify_subject(tokens.get(index + 2).text) == Subject::Calendar;
        }
        let is_constant = number <= 1
            && (previous.is_any_of("then else")
                || previous.is_any_of("select return") && !next.is_any_of("as ,")
                || previous.is_any_of(",") && callee.is_any_of("coalesce ifnull if iif"));
        let is_factor = previous.is_any_of("* / % ..") || next.is_any_of("* / .. preceding following");
        if value.fract() != 0.0 || is_argument || is_subscript || is_quantifier || is_constant || is_factor {
            return false;
        }
        let is_duration_key =
            previous.is_any_of(":") && self.subject_name.ends_with('s') && is_duration_unit(self.subject_name);
        if previous.is_any_of("interval") || previous.is_any_of("+ -") && self.reads_clock || is_duration_key {
            return self.is_derived_duration(number);
        }
        self.is_derived_field(number)
    }

    fn is_derived_string(&self, question: &str) -> bool {
        let Self { tokens, index, .. } = *self;
        let (previous, callee) = (tokens.get_previous(index), tokens.get_callee(index));
        // The first day of a computed month is not a fixed date.
        let lowercase = tokens.get(index).text.to_lower_case().replace("%m-01", "%m");
        let text = lowercase.trim_matches(['%', ' ']);
        if text.contains(|c: char| c.is_ascii_digit()) {
            let mut numbers = parse_integers(text);
            let is_stated = question.contains(text) && parse_integers(text).all(|n| self.stated_numbers.contains(&n));
            let is_time = text.contains(':') && text.chars().all(|c| c.is_ascii_digit() || ":.+-".contains(c));
            return if is_stated || is_time {
                false
            } else if parse_integers(text).any(is_date_number) {
                true
            } else if text.starts_with("weekday ") {
                false
            } else if previous.is_any_of("interval")
                || callee.is_any_of("duration")
                || text.split(' ').skip(1).any(is_duration_unit)
            {
                numbers.any(|amount| self.is_derived_duration(amount))
            } else {
                let literal = Literal { stated_numbers: &[], ..*self };
                numbers.any(|number| literal.is_derived_field(number))
            };
        }
        let is_name = text.contains(char::is_alphanumeric)
            && text.chars().count() <= MAX_CALENDAR_NAME_CHARS
            && text.split(' ').count() <= 2;
        let is_option = previous.is_any_of("( ,") && is_function(callee) && !callee.is_in(VALUE_BRACKETS);
        let is_label_or_key = previous.is_any_of("then else as -> ->> zone escape separator");
        // A short name such as "mar" or "do" occurs inside unrelated words. Scripts without spaces have no such boundary.
        let is_boundary = |c: Option<char>| c.is_none_or(|c| !c.is_ascii_alphabetic());
        let is_stated = || {
            question.match_indices(text).any(|(start, _)| {
                is_boundary(question[..start].chars().next_back())
                    && (text.len() > 3 || is_boundary(question[start + text.len()..].chars().next()))
            })
        };
        is_name
            && !is_option
            && !is_label_or_key
            && matches!(classify_subject(self.subject_name), Subject::Calendar | Subject::Unknown)
            && !is_stated()
    }
}
