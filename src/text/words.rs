//! Comparing names and words.

use rust_stemmers::{Algorithm, Stemmer};

use super::{WordSet, folding};
use crate::text::LetterCase;

const STOP_WORDS: WordSet = WordSet(
    "a about all also an and any are as at be been both but by can could did do does each find \
    for from get give had has have her his how i if in into is it its many me more most much my no not of on or our \
    please s show tell than that the their them there these they this those to us was we were what when where which \
    who whom whose will with would you",
);

/// Longer names are unlikely to be typos, and edit distance is quadratic.
const MAX_COMPARED_BYTES: usize = 128;

/// `name` in lower case with only its letters and digits, so that `First Name` matches `first_name`.
pub(crate) fn normalize_identifier(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).collect::<String>().to_lower_case()
}

/// The candidate most like `name`, where one is close. It is a guess: for `help`, never for a fix.
pub(crate) fn find_nearest<'a>(name: &str, candidates: &mut dyn Iterator<Item = &'a str>) -> Option<&'a str> {
    if name.len() > MAX_COMPARED_BYTES {
        return None;
    }
    let normalized = normalize_identifier(name);
    let mut best = (0.6, None);
    for candidate in candidates.filter(|candidate| candidate.len() <= MAX_COMPARED_BYTES) {
        let other = normalize_identifier(candidate);
        let (short, long) = if other.len() < normalized.len() { (&other, &normalized) } else { (&normalized, &other) };
        let coverage = short.len() as f64 / long.len().max(1) as f64;
        let similarity = if short.len() >= 3 && long.contains(short.as_str()) {
            0.65 + 0.35 * coverage
        } else if coverage > best.0 {
            strsim::normalized_levenshtein(&normalized, &other)
        } else {
            continue;
        };
        if similarity > best.0 {
            best = (similarity, Some(candidate));
        }
    }
    best.1
}

/// The words of a sentence or a name, folded: `orderDate`, `order_date` and "Order date" give the same two. Scripts
/// that put no spaces between words give overlapping pairs of characters.
pub(crate) fn split_words(text: &str) -> Vec<String> {
    let unspaced = |c: char| matches!(c, '\u{e00}'..='\u{eff}' | '\u{3040}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}');
    let is_part =
        |c: char| c.is_alphanumeric() || unspaced(c) || matches!(c, '\u{300}'..='\u{36f}' | '\u{900}'..='\u{963}');
    let mut words = Vec::new();
    for run in text.split(|c| !is_part(c)) {
        let chars: Vec<char> = run.chars().collect();
        let mut start = 0;
        for end in 1..=chars.len() {
            let last = chars[end - 1];
            let continues = chars.get(end).is_some_and(|&next| {
                let starts_word = next.is_uppercase()
                    && (last.is_lowercase()
                        || chars
                            .get(end + 1)
                            .is_some_and(|c| c.is_lowercase() && (*c != 's' || end + 2 < chars.len())));
                !starts_word && last.is_numeric() == next.is_numeric() && unspaced(last) == unspaced(next)
            });
            if !continues {
                let word = &chars[start..end];
                let size = if unspaced(last) { word.len().min(2) } else { word.len() };
                words.extend(word.windows(size).map(|letters| folding::fold_text(&String::from_iter(letters))));
                start = end;
            }
        }
    }
    words
}

pub(crate) fn is_stop_word(word: &str) -> bool {
    word.len() <= 6 && STOP_WORDS.contains(word)
}

/// Stems English words with Snowball. Other alphabets are truncated, which handles most inflections.
pub(crate) fn stem_word(word: &str) -> String {
    if word.is_ascii() && word.len() <= MAX_COMPARED_BYTES {
        return Stemmer::create(Algorithm::English).stem(word).into_owned();
    }
    let length = word.chars().count();
    word.chars().take(if length > 4 { (length - 1).min(5) } else { length }).collect()
}

/// The stems of the words in `text` that carry meaning.
pub(crate) fn extract_terms(text: &str) -> Vec<String> {
    split_words(text).iter().filter(|word| !is_stop_word(word)).map(|word| stem_word(word)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_and_sentences_yield_the_same_terms() {
        assert_eq!(split_words("HTTPStatus2 userIDs Città"), ["http", "status", "2", "user", "ids", "citta"]);
        assert_eq!(extract_terms("the shipped orders"), extract_terms("ShippingOrder"));
        assert_eq!(extract_terms("клиентов"), extract_terms("Клиенты"));
        assert!(extract_terms("有多少客户？").contains(&extract_terms("客户")[0]));
    }

    #[test]
    fn find_nearest_matches_typos_and_substrings_only() {
        let find = |name| find_nearest(name, &mut ["customer_name", "total", "id"].into_iter());
        assert_eq!([find("totl"), find("name"), find("colour")], [Some("total"), Some("customer_name"), None]);
    }
}
