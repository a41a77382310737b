//! Comparing, hashing and formatting text.

pub(crate) mod folding;
mod letter_case;
mod word_set;
pub(crate) mod words;

pub(crate) use letter_case::LetterCase;
use sha2::{Digest, Sha256};
pub(crate) use word_set::WordSet;

/// 128 bits of SHA-256, in hex. Users control `parts`, so the hash must be collision-resistant.
pub(crate) fn compute_digest(parts: &[&str]) -> String {
    let mut hash = Sha256::new();
    for part in parts {
        hash.update((part.len() as u64).to_le_bytes());
        hash.update(part);
    }
    let nibbles = hash.finalize().into_iter().take(16).flat_map(|byte| [byte >> 4, byte & 15]);
    nibbles.filter_map(|nibble| char::from_digit(nibble.into(), 16)).collect()
}

/// At most `limit` bytes of `text`, with an ellipsis where it was cut.
pub(crate) fn truncate_text(text: &str, limit: usize) -> String {
    match text.char_indices().find(|(offset, _)| *offset >= limit) {
        Some((offset, _)) => format!("{}…", &text[..offset]),
        None => text.to_owned(),
    }
}

/// Parses a decimal number. `str::parse` would add a second float parser, of 14 kB, to the wasm.
pub(crate) fn parse_float(text: &str) -> Option<f64> {
    let (sign, digits) = text.strip_prefix('-').map_or(("", text.trim_start_matches('+')), |digits| ("-", digits));
    digits.trim_start_matches('.').starts_with(|c: char| c.is_ascii_digit()).then_some(())?;
    // JSON has no leading zeros, and needs a digit on each side of the point.
    let digits = digits.trim_start_matches('0').trim_end_matches('.');
    let zero = if digits.starts_with(|c: char| c.is_ascii_digit()) { "" } else { "0" };
    serde_json::from_str(&[sign, zero, digits].concat()).ok()
}

/// "1 row", "2 rows".
pub(crate) fn format_count(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Whether `text` starts with `YYYY-MM-DD`.
pub(crate) fn is_iso_date(text: &str) -> bool {
    let is_match = |(byte, expected): (u8, u8)| if expected == b'-' { byte == b'-' } else { byte.is_ascii_digit() };
    text.len() >= 10 && text.bytes().zip(*b"0000-00-00").all(is_match)
}

#[cfg(test)]
mod tests {
    #[test]
    fn parse_float_agrees_with_the_standard_library() {
        for text in ["0", "007", "+2", "-.5", "5.", "0.25", "1e3", "0e1", "-03.50", "", ".", "x", "1x", "0x1f"] {
            assert_eq!(super::parse_float(text), text.parse().ok(), "{text}");
        }
    }
}
