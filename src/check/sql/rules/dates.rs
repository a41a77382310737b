//! Autofixes for other engines' date functions and literals.

use super::inference::infer_type;
use super::usage::{ExprIndex, Node, Usage};
use crate::check::sql::checker::Checker;
use crate::diagnostic::{Edit, Span};
use crate::dialect::sql::{DATE_PARTS, Type};
use crate::syntax::sql::tree::{Expr, Kind};
use crate::syntax::sql::{Lexeme, TokenIndex};
use crate::text::LetterCase;

/// Functions that parse a date from any ISO 8601 text.
const DATE_PARSERS: &str = "date time datetime julianday unixepoch strftime timediff year month day dayofmonth hour \
    minute extract date_part date_format to_char";

/// The autofix of each date in an IN list edits every operand, which is quadratic.
const MAX_OPERANDS: usize = 64;

/// The replacement for a call that extracts or formats a date. In it, `$1` is the first argument.
pub(crate) fn translate_date_call(checker: &Checker, expr: &Expr, name: &str, usage: &Usage) -> Option<String> {
    let tokens = checker.tokens;
    let read_word = |index: usize| match expr.args.get(index)?.kind {
        Kind::Keyword(token) => Some(tokens.get_unquoted_text(token)),
        Kind::Literal(token) if tokens[token].lexeme == Lexeme::String => Some(tokens.get_unquoted_text(token)),
        _ => None,
    };
    // Where dates are text or digits, their sum or difference is not a date or interval. A number may be in any epoch.
    let is_not_date = |value: &Expr| {
        let is_sum = matches!(value.kind, Kind::Operator(operator) if tokens.is_any_of(operator, "+ -"))
            && !value.args.iter().any(|arg| matches!(arg.kind, Kind::Interval));
        is_sum && !checker.engine.uses_postgres_lexer || infer_type(checker, value).is_number()
    };
    if expr.args.iter().any(is_not_date) {
        return None;
    }
    match (name.to_ascii_lowercase().as_str(), expr.args.len()) {
        ("dayofmonth", 1) => translate_part(checker, "day", "$1", usage),
        (_, 1) => translate_part(checker, name, "$1", usage),
        ("extract" | "date_part", 2) => translate_part(checker, &read_word(0)?, "$2", usage),
        // SQLite's 'now' is not a date elsewhere.
        ("strftime", 2) if read_word(1).is_none() => translate_format(checker, 1, &read_word(0)?, "$2", usage),
        ("date_format", 2) => translate_format(checker, 2, &read_word(1)?, "$1", usage),
        ("to_char", 2) => translate_format(checker, 3, &read_word(1)?, "$1", usage),
        _ => None,
    }
}

fn translate_part(checker: &Checker, part_name: &str, value: &str, usage: &Usage) -> Option<String> {
    // Seconds have a fraction in some engines.
    let [name, pattern, ..] = DATE_PARTS[..5].iter().find(|part| part[0].eq_ignore_ascii_case(part_name))?;
    match checker.engine.date_syntax().stores_dates_as_text {
        true => cast_to_number(checker, &format!("strftime('{pattern}', {value})"), usage),
        false => Some(format!("EXTRACT({} FROM {value})", name.to_upper_case())),
    }
}

/// Converts digits to a number that `/` does not truncate.
fn cast_to_number(checker: &Checker, digits: &str, usage: &Usage) -> Option<String> {
    let syntax = checker.engine.date_syntax();
    if usage.in_division && usage.in_string || syntax.stores_dates_as_text && usage.indirectly_compared_with_text {
        return None;
    }
    Some(match syntax.number_types {
        Some(types) => format!("CAST({digits} AS {})", types[usize::from(usage.in_division)]),
        None => digits.into(),
    })
}

/// `source` is the column of [`DATE_PARTS`] that `format` is written in.
fn translate_format(checker: &Checker, source: usize, format: &str, value: &str, usage: &Usage) -> Option<String> {
    let syntax = checker.engine.date_syntax();
    const SEPARATORS: [&str; 5] = ["-", "/", ":", " ", "."];
    let (mut rest, mut pattern) = (format, String::new());
    while !rest.is_empty() {
        let parts = DATE_PARTS.iter().map(|part| (part[source], part[syntax.pattern_column]));
        let mut candidates = parts.chain(SEPARATORS.map(|separator| (separator, separator)));
        let (original, translated) = candidates.find(|(original, _)| rest.starts_with(original))?;
        (rest, pattern) = (&rest[original.len()..], pattern + translated);
    }
    // In to_char, SSSS is the seconds since midnight.
    if format.contains("SSSS") || usage.compared_with_unknown && syntax.stores_dates_as_text {
        return None;
    }
    let call = syntax.format_template.replace('@', &pattern).replace('#', value);
    if !usage.in_arithmetic && !usage.compared_with_number {
        return Some(call);
    }
    // MySQL converts the text to a number here. A cast would drop the leading zeros that any other use needs.
    let is_digits = !SEPARATORS.iter().any(|separator| pattern.contains(separator));
    let is_only_numeric = !(usage.in_output || usage.in_string || usage.compared_with_text);
    cast_to_number(checker, &call, usage).filter(|_| is_digits && is_only_numeric)
}

/// The type of ISO 8601 text that SQLite parses as other engines do, with a space or `T` and no time zone.
fn classify_iso_text(text: &str) -> Option<Type> {
    let matches_shape = |(byte, expected): (u8, u8)| match expected {
        b'0' => byte.is_ascii_digit(),
        _ => byte == expected || (byte, expected) == (b'T', b' '),
    };
    let is_iso = matches!(text.len(), 10 | 16 | 19 | 21..=23)
        && text.bytes().zip("0000-00-00 00:00:00.000".bytes()).all(matches_shape);
    is_iso.then_some(if text.len() == 10 { Type::Date } else { Type::Timestamp })
}

/// Fixes `DATE '…'` and `TIMESTAMP '…'` for SQLite. The type is the token before `value_token`.
pub(crate) fn fix_typed_literal(
    checker: &Checker,
    index: &ExprIndex,
    first: TokenIndex,
    value_token: TokenIndex,
) -> Option<Vec<Edit>> {
    let tokens = checker.tokens;
    let kind = classify_iso_text(&tokens.get_unquoted_text(value_token)).filter(|_| first + 1 == value_token)?;
    let node = index.find_node(value_token).or_else(|| index.find_node(first))?;
    let (literal, span) = (tokens.get_raw_text(value_token), tokens.get_span(first, value_token));
    match kind {
        Type::Date if tokens.is_any_of(first, "date") => fix_date_value(checker, index, node, span, literal, kind),
        Type::Date if tokens.is_any_of(first, "timestamp") => {
            let midnight = format!("'{} 00:00:00'", tokens.get_unquoted_text(value_token));
            fix_date_value(checker, index, node, span, &midnight, Type::Timestamp)
        }
        _ if tokens.is_any_of(first, "timestamp") => fix_date_value(checker, index, node, span, literal, kind),
        _ => None,
    }
}

/// Replaces `span` with `replacement`, which SQLite evaluates to ISO 8601 text of the type `kind`.
pub(crate) fn fix_date_value(
    checker: &Checker,
    index: &ExprIndex,
    node: &Node,
    span: Span,
    replacement: &str,
    kind: Type,
) -> Option<Vec<Edit>> {
    let tokens = checker.tokens;
    let mut edits = vec![Edit::new(span, replacement)];
    let parent = index.get_parent(node);
    if parent.and_then(Expr::as_call).is_some_and(|call| tokens.is_any_of(call.name, DATE_PARSERS)) {
        return Some(edits);
    }
    let usage = index.trace_usage(checker, node)?;
    let Some(comparison) =
        parent.filter(|parent| matches!(parent.kind, Kind::Compare(_) | Kind::Between(_) | Kind::In(_)))
    else {
        // `coalesce(ended, now())` may be returned or parsed, but its text has no single format to compare.
        return (!usage.in_arithmetic && !usage.is_compared()).then_some(edits);
    };
    let is_date_text = |operand: &Expr| match (&operand.kind, infer_type(checker, operand)) {
        (Kind::Query(_), _) if matches!(comparison.kind, Kind::In(_)) => false,
        (Kind::Literal(_), Type::Literal) => {
            let literal = (operand.first..=operand.last).find(|&token| tokens[token].lexeme == Lexeme::String);
            // PostgreSQL drops the time of an untyped literal that is compared with a date.
            literal
                .and_then(|token| classify_iso_text(&tokens.get_unquoted_text(token)))
                .is_some_and(|literal_type| literal_type <= kind)
        }
        (Kind::Call(call), Type::Text) => tokens.is_any_of(call.name, "min max coalesce"),
        (_, operand_type) => matches!(operand_type, Type::Text | Type::Date | Type::Timestamp),
    };
    if comparison.args.len() > MAX_OPERANDS
        || !comparison.args.iter().all(|operand| std::ptr::eq(operand, node.expr) || is_date_text(operand))
    {
        return None;
    }
    // A date sorts before every time on that day, so these two comparisons are exact as text and can use an index.
    let is_day_boundary = kind == Type::Date
        && matches!(comparison.kind, Kind::Compare(operator) if tokens.is_any_of(operator, ">= <"))
        && comparison.args.last().is_some_and(|right| std::ptr::eq(right, node.expr));
    if !is_day_boundary {
        // As text, '2024-01-31', '2024-01-31 00:00:00' and '2024-01-31T00:00:00' all differ.
        for Span { start, end } in comparison.args.iter().map(|operand| checker.get_span(operand)) {
            edits.extend([Edit::new(start..start, "julianday("), Edit::new(end..end, ")")]);
        }
    }
    Some(edits)
}
