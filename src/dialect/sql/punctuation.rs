//! Non-ASCII punctuation. Every engine reads it as part of a name, so `a，b` is one identifier.

/// Whether `c` is full-width or CJK punctuation, a curly quote, or a mathematical operator.
pub(crate) fn is_wide_punctuation(c: char) -> bool {
    let is_in_block = matches!(c, '\u{3001}'..='\u{303F}' | '\u{FE10}'..='\u{FE19}' | '\u{FE30}'..='\u{FE6F}' | '\u{FF01}'..='\u{FF64}');
    is_in_block && !c.is_alphanumeric() && c != '＿' || "‘’“”≠≤≥≦≧×÷−".contains(c)
}

/// The ASCII equivalent of a character that [`is_wide_punctuation`] accepts, if it has one.
pub(crate) fn to_ascii_punctuation(c: char) -> Option<String> {
    let ascii = match c {
        '\u{FF01}'..='\u{FF5E}' => return char::from_u32(u32::from(c) - 0xFEE0).map(String::from),
        '、' | '､' | '﹐' | '﹑' => ",",
        '。' | '｡' => ".",
        '﹔' => ";",
        '≠' => "<>",
        '≤' | '≦' => "<=",
        '≥' | '≧' => ">=",
        '×' => "*",
        '÷' => "/",
        '−' => "-",
        _ => return None,
    };
    Some(ascii.into())
}
