//! Converts the encoded properties that a graph query sorts, aggregates or compares.

use super::format::{DatePattern, Encoding, FieldOrder, format_null_markers, strip_symbols};
use super::plan::{ColumnId, Conversion, DecodingPlan, describe_problem, is_enclosed_by};
use crate::check::tokens::{TokenKind, TokenList};
use crate::dialect::Dialect;
use crate::text::is_iso_date;

const DATE_FUNCTIONS: &str = "date datetime localdatetime timestamp to_date current_date";
const ARITHMETIC_OPERATORS: &str = "+ - * /";

/// The encoding of a property, given the label or type of its variable, or an empty string where that has none.
pub(crate) type EncodingLookup<'a> = &'a dyn Fn(&str, &str) -> Option<(ColumnId, Encoding)>;

/// Returns `None` where the engine has no expression for it that is null for a value of another form.
fn build_conversion(dialect: Dialect, encoding: Encoding, value: &str) -> Option<String> {
    let is_ladybug = dialect == Dialect::Ladybug;
    match encoding {
        _ if !is_ladybug && !matches!(dialect, Dialect::Neo4j | Dialect::Falkordb) => None,
        Encoding::Number { currency, group_separator } => {
            let text = strip_symbols(value, currency, group_separator);
            Some(match is_ladybug {
                true => format!("CAST(nullif(regexp_extract(trim({text}), '^-?[0-9]*[.]?[0-9]+$'), '') AS DOUBLE)"),
                false => format!("toFloat({text})"),
            })
        }
        Encoding::Date(DatePattern {
            order,
            separator,
            is_padded: true,
            has_time: false,
            has_short_year: false,
            ..
        }) => {
            let slice =
                |start: usize, length| format!("substring({value}, {}, {length})", start + usize::from(is_ladybug));
            let (year, month, day, gap) = match order {
                FieldOrder::Dmy => (6, 3, 0, 5),
                FieldOrder::Mdy => (6, 0, 3, 5),
                FieldOrder::Ymd => (0, 5, 8, 4),
            };
            let (year, month, day, gap) = (slice(year, 4), slice(month, 2), slice(day, 2), slice(gap, 1));
            let test = format!("size({value}) = 10 AND {gap} = '{separator}' AND {month} <= '12'");
            Some(format!("CASE WHEN {test} THEN {year} + '-' + {month} + '-' + {day} END"))
        }
        _ => None,
    }
}

/// The epoch seconds at the start of the ISO 8601 `date`, in UTC.
fn count_epoch_seconds(date: &str) -> Option<i64> {
    let read_field = |start, end| date.get(start..end)?.parse::<i64>().ok();
    let (month, day) = (read_field(5, 7)?, read_field(8, 10)?);
    // Years start in March here, so that the leap day is last.
    let year = read_field(0, 4)? - i64::from(month < 3);
    let days = year * 365 + year / 4 - year / 100 + year / 400 + (153 * ((month + 9) % 12) + 2) / 5 + day - 719_469;
    Some(days * 86_400)
}

/// The label or type that a pattern gives to `variable`, or an empty string.
fn find_label<'a>(tokens: &TokenList<'a>, variable: &str) -> &'a str {
    let is_declaration = |&index: &usize| {
        tokens.get(index).text == variable
            && tokens.get_previous(index).is_any_of("( [")
            && tokens.get(index + 1).is_any_of(":")
    };
    (0..tokens.0.len()).find(is_declaration).map_or("", |index| tokens.get(index + 2).text)
}

pub(crate) fn plan_graph_decoding(dialect: Dialect, query: &str, find_encoding: EncodingLookup) -> DecodingPlan {
    let (tokens, mut plan) = (TokenList::new(dialect, query), DecodingPlan::default());
    let mut aliases: Vec<(&str, (ColumnId, Encoding))> = Vec::new();
    let (mut aliased, mut is_in_order) = (None, false);
    for (first, token) in tokens.0.iter().enumerate() {
        let previous = tokens.get_previous(first);
        if token.is_any_of("by return with match where unwind") && !previous.is_any_of(".") {
            is_in_order = previous.is_any_of("order");
        }
        if !matches!(token.kind, TokenKind::Word | TokenKind::QuotedName) || previous.is_any_of(". :") {
            continue;
        }
        let alias_index = aliases.iter().position(|(name, _)| *name == token.text);
        let (last, encoded) = match tokens.get(first + 1).is_any_of(".") {
            true => (first + 2, find_encoding(find_label(&tokens, token.text), tokens.get(first + 2).text)),
            false if previous.is_any_of("as") => {
                // An alias holds a stored value only while that is all of its item.
                aliases.retain(|(name, _)| *name != token.text);
                aliases.extend(aliased.take().map(|encoded| (token.text, encoded)));
                continue;
            }
            false => (first, alias_index.map(|index| aliases[index].1)),
        };
        let Some((column, encoding)) = encoded else { continue };
        if tokens.get(last + 1).is_any_of("as") && previous.is_any_of("return with distinct ,") {
            aliased = Some((column, encoding));
        }
        let reference = Reference { tokens: &tokens, query, first, last, is_in_order };
        reference.plan_use(dialect, column, encoding, &mut plan);
    }
    plan
}

/// The tokens of a property or of its alias.
struct Reference<'a> {
    tokens: &'a TokenList<'a>,
    query: &'a str,
    first: usize,
    last: usize,
    is_in_order: bool,
}

impl Reference<'_> {
    /// The first and last tokens of the constant or call that it is compared with, and the operator as if that follows.
    fn find_comparison(&self) -> Option<(usize, usize, &str)> {
        const OPERATORS: &str = "< <= > >= = <>";
        let (tokens, next, previous) =
            (self.tokens, self.tokens.get(self.last + 1), self.tokens.get_previous(self.first));
        if previous.is_any_of(ARITHMETIC_OPERATORS) || next.is_any_of(ARITHMETIC_OPERATORS) {
            return None;
        }
        if next.is_any_of(OPERATORS) {
            let start = self.last + 2;
            return Some((
                start,
                if tokens.get(start + 1).is_any_of("(") { tokens.get(start + 1).close } else { start },
                next.text,
            ));
        }
        let end = self.first.checked_sub(2).filter(|_| previous.is_any_of(OPERATORS))?;
        let start = if tokens.get(end).is_any_of(")") { tokens.get(end).parent?.checked_sub(1)? } else { end };
        let mirrored =
            [("<", ">"), ("<=", ">="), (">", "<"), (">=", "<=")].into_iter().find(|pair| pair.0 == previous.text);
        Some((start, end, mirrored.map_or(previous.text, |pair| pair.1)))
    }

    fn plan_use(&self, dialect: Dialect, column: ColumnId, encoding: Encoding, plan: &mut DecodingPlan) {
        let &Self { tokens, query, first, last, .. } = self;
        let (previous, next) = (tokens.get_previous(first), tokens.get(last + 1));
        let span = tokens.get(first).span.start..tokens.get(last).span.end;
        let value = &query[span.clone()];
        let conversion = build_conversion(dialect, encoding, value);
        if let Some(text) = conversion.as_ref().filter(|text| is_enclosed_by(query, &span, text)) {
            let markers = format_null_markers(dialect);
            let divisor = format!("CASE WHEN {text} IS NULL AND NOT {value} IN [{markers}] THEN 0 ELSE 1 END");
            return plan.add_conversion(Conversion {
                column,
                text: text.clone(),
                strict_text: format!("CASE WHEN 1 / {divisor} = 1 THEN {text} END"),
            });
        }
        let is_argument = previous.is_any_of("( distinct") && next.is_any_of(") as");
        let is_argument_of = |names| is_argument && tokens.get_callee(first).is_any_of(names);
        let is_sorted = is_argument_of("min max")
            || self.is_in_order
                && tokens.get_callee(first).kind != TokenKind::Word
                && previous.is_any_of("by ,")
                && !next.is_any_of(ARITHMETIC_OPERATORS);
        let mut is_required = match encoding {
            Encoding::Number { .. } => {
                let is_computed =
                    previous.is_any_of("- * /") || next.is_any_of("- * /") || is_argument_of("sum avg round abs");
                is_sorted || is_computed || encoding.has_symbols() && is_argument_of("toFloat toInteger cast")
            }
            _ if encoding.is_iso() => false,
            _ => is_sorted && !encoding.is_sortable() || is_argument_of(DATE_FUNCTIONS),
        };
        let mut wrapper = ["", ""];
        if let Some((start, end, operator)) = self.find_comparison() {
            let (other, is_equality) = (tokens.get(start), matches!(operator, "=" | "<>"));
            let is_call = other.is_any_of(DATE_FUNCTIONS);
            let literal = tokens.get(if is_call && end == start + 3 { start + 2 } else { start });
            let date = Some(literal.text).filter(|text| literal.kind == TokenKind::String && is_iso_date(text));
            let other_span = other.span.start..tokens.get(end).span.end;
            let is_day_end = matches!(operator, "<=" | ">");
            let is_constant = !tokens.get(end + 1).is_any_of(ARITHMETIC_OPERATORS);
            match (encoding, date.filter(|date| date.len() == 10 && is_constant && !is_equality)) {
                (Encoding::Epoch { units_per_second, is_text: false }, Some(date)) => {
                    let units = count_epoch_seconds(date).unwrap_or(0) + if is_day_end { 86_400 } else { 0 };
                    plan.add_edit(
                        other_span,
                        (units * i64::from(units_per_second) - i64::from(is_day_end)).to_string(),
                    );
                }
                (Encoding::Timestamp { .. }, Some(date)) if is_day_end && !is_call => {
                    plan.add_edit(other_span, format!("'{date}T23:59:59Z'"));
                }
                (Encoding::Number { .. }, _) => is_required |= !is_equality || other.kind == TokenKind::Number,
                (Encoding::IsoDate, _) if !is_call => {}
                (Encoding::Timestamp { .. }, _)
                    if !is_call && !(is_equality && date.is_some_and(|date| date.len() == 10)) => {}
                _ => {
                    is_required |= is_call || date.is_some() || !is_equality && !encoding.is_sortable();
                    wrapper = if is_call { ["date(", ")"] } else { wrapper };
                    // Only a date can be compared with the conversion.
                    if is_call && !other.is_any_of("date to_date current_date") {
                        return plan.add_problem(column, describe_problem(encoding));
                    }
                }
            }
        }
        let conversion = conversion.or_else(|| (encoding == Encoding::IsoDate).then(|| value.to_owned()));
        match conversion {
            _ if !is_required => {}
            None => plan.add_problem(column, describe_problem(encoding)),
            Some(text) => {
                plan.add_edit(span, [wrapper[0], &text, wrapper[1]].concat());
                plan.converted.push(column);
                self.keep_column_name(dialect, plan);
            }
        }
    }

    /// Gives an aggregate that is a result column with no alias its original text as one.
    fn keep_column_name(&self, dialect: Dialect, plan: &mut DecodingPlan) {
        let tokens = self.tokens;
        let Some(open) = tokens.get(self.first).parent.filter(|&open| open > 1 && tokens.get(open).parent.is_none())
        else {
            return;
        };
        let close = tokens.get(open).close;
        let ends_item = close + 1 == tokens.0.len() || tokens.get(close + 1).is_any_of(", ; order limit skip union");
        if ends_item && !self.is_in_order && tokens.get(open - 2).is_any_of("return distinct ,") {
            let span = tokens.get(open - 1).span.start..tokens.get(close).span.end;
            plan.add_edit(span.end..span.end, format!(" AS {}", dialect.quote_identifier(&self.query[span.clone()])));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_epoch_seconds_across_leap_days() {
        let seconds = ["1970-01-01", "2024-02-29", "2026-03-05"].map(count_epoch_seconds);
        assert_eq!(seconds, [Some(0), Some(1_709_164_800), Some(1_772_668_800)]);
    }
}
