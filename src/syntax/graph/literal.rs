//! Decodes string literals, quoted names and numbers.

use std::borrow::Cow;

/// The character of the `\u` or `\U` escape that starts `text`, and the escape's length.
pub(super) fn parse_unicode_escape(text: &str) -> Option<(char, usize)> {
    let digits = |from: usize, count: usize| {
        let digits = text.get(from..from + count).filter(|digits| digits.bytes().all(|b| b.is_ascii_hexdigit()))?;
        u32::from_str_radix(digits, 16).ok()
    };
    if text.starts_with("\\U") {
        return Some((char::from_u32(digits(2, 8)?)?, 10));
    }
    let first = digits(2, 4).filter(|_| text.starts_with("\\u"))?;
    if let Some(c) = char::from_u32(first) {
        return Some((c, 6));
    }
    let second = digits(8, 4).filter(|_| text[6..].starts_with("\\u"))?;
    Some((char::decode_utf16([first as u16, second as u16]).next()?.ok()?, 12))
}

/// The value of a string token.
pub(super) fn unescape_string(token: &str) -> Cow<'_, str> {
    let (quote, mut rest) = (token.as_bytes()[0] as char, &token[1..token.len() - 1]);
    if !rest.contains(['\\', quote]) {
        return rest.into();
    }
    let mut value = String::with_capacity(rest.len());
    while let Some(offset) = rest.find(['\\', quote]) {
        value.push_str(&rest[..offset]);
        rest = &rest[offset..];
        let (c, length) = match rest.as_bytes().get(1) {
            Some(&c @ (b'\\' | b'\'' | b'"')) => (c as char, 2),
            Some(b'b') => ('\u{8}', 2),
            Some(b'f') => ('\u{c}', 2),
            Some(b'n') => ('\n', 2),
            Some(b'r') => ('\r', 2),
            Some(b't') => ('\t', 2),
            _ => parse_unicode_escape(rest).unwrap_or(('\\', 1)),
        };
        value.push(c);
        rest = &rest[length..];
    }
    (value + rest).into()
}

/// The name of a token in backticks.
pub(super) fn unquote_name(token: &str) -> Cow<'_, str> {
    let name = &token[1..token.len() - 1];
    if name.contains('`') { name.replace("``", "`").into() } else { name.into() }
}

/// Straight quotes around `content`, whose backslashes are already escapes.
pub(super) fn add_straight_quotes(content: &str) -> String {
    let quote = if content.contains('\'') { '"' } else { '\'' };
    format!("{quote}{content}{quote}")
}

pub(super) enum Number {
    /// `None` if it needs more than 64 bits.
    Integer(Option<u64>),
    Float,
}

pub(super) fn parse_number(token: &str) -> Option<Number> {
    let normalized = if token.contains('_') { token.replace('_', "").into() } else { Cow::Borrowed(token) };
    let (digits, radix) = match normalized.get(..2) {
        Some("0x" | "0X") => (&normalized[2..], 16),
        Some("0o") => (&normalized[2..], 8),
        _ => (&normalized[..], 10),
    };
    let are_digits = |digits: &str| !digits.is_empty() && digits.chars().all(|c| c.is_digit(radix));
    if are_digits(digits) {
        return Some(Number::Integer(u64::from_str_radix(digits, radix).ok()));
    }
    let (mantissa, exponent) = digits.split_once(['e', 'E']).unwrap_or((digits, "0"));
    let (integer_part, fraction) = mantissa.split_once('.').unwrap_or((mantissa, "0"));
    let is_float = (integer_part.is_empty() || are_digits(integer_part)) && are_digits(fraction);
    let is_finite = exponent.parse::<i32>().is_ok_and(|power| i64::from(power) + integer_part.len() as i64 <= 309);
    (radix == 10 && is_float && is_finite).then_some(Number::Float)
}
