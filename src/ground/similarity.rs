//! Decides which stored values a literal means, and ranks those that it may mean.

use crate::text::LetterCase;
use crate::text::folding::fold_text;

/// The score from which a value counts as a typo, a part or an abbreviation of a literal.
pub(crate) const MIN_SIMILAR_SCORE: u32 = 60;
/// The characters that only separate words. `+`, `#` and the like distinguish values.
pub(crate) const SEPARATORS: &str = " -_.,'’/():!\"";
const MAX_COMPARED_BYTES: usize = 256;

pub(crate) fn is_separator(character: char) -> bool {
    character.is_whitespace() || SEPARATORS.contains(character)
}

/// `text` without case, accents, spaces or punctuation. Signs and the separators inside a number are kept.
pub(crate) fn build_match_key(text: &str) -> String {
    let folded = fold_text(text);
    let characters: Vec<char> = folded.chars().collect();
    let mut key = String::new();
    for (index, &character) in characters.iter().enumerate() {
        let next = characters.get(index + 1);
        let is_in_number = next.is_some_and(char::is_ascii_digit)
            && (index == 0 && "-.".contains(character) || index > 0 && characters[index - 1].is_ascii_digit());
        match character {
            '&' => key.push_str("and"),
            '-' if next.is_none() => key.push('-'),
            _ if is_separator(character) && !is_in_number => {}
            _ => key.push(character),
        }
    }
    if key.is_empty() { folded } else { key }
}

/// `text` itself, then its forms in lower, upper, title and sentence case, and in snake and kebab case.
pub(crate) fn list_spellings(text: &str) -> Vec<String> {
    let capitalize = |word: &str| {
        let mut letters = word.chars();
        letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect::<String>()
    };
    let lowercase = text.trim().to_lower_case();
    let mut spellings = vec![text.to_owned()];
    let mut forms = vec![lowercase.clone()];
    forms.extend([" ", "_", "-"].map(|separator| lowercase.replace([' ', '_', '-'], separator)));
    for form in forms.iter().filter(|form| build_match_key(form) == build_match_key(text)) {
        let title = form.split_inclusive([' ', '-']).map(capitalize).collect();
        for spelling in [form.clone(), form.to_upper_case(), title, capitalize(form)] {
            if !spellings.contains(&spelling) {
                spellings.push(spelling);
            }
        }
    }
    spellings
}

/// Whether `value` matches the LIKE `pattern` when case and accents are ignored and all separators are equal.
pub(crate) fn matches_pattern(pattern: &str, value: &str) -> bool {
    let normalize = |text: &str| fold_text(text).replace(is_separator, " ");
    let (pattern, value) = (normalize(pattern), normalize(value));
    let Some((prefix, rest)) = pattern.split_once('%') else { return pattern == value };
    let (middle, suffix) = rest.rsplit_once('%').unwrap_or(("", rest));
    let remainder = value.strip_prefix(prefix).and_then(|value| value.strip_suffix(suffix));
    remainder.and_then(|text| middle.split('%').try_fold(text, |text, part| Some(text.split_once(part)?.1))).is_some()
}

/// From 0 to 100, how likely it is that `literal` means `value`.
pub(crate) fn score_similarity(literal: &str, value: &str) -> u32 {
    if value.len() > MAX_COMPARED_BYTES {
        return 0;
    }
    let literal = literal.replace('%', " ");
    let (literal_key, value_key) = (build_match_key(&literal), build_match_key(value));
    let (short, long, long_text) = match literal_key.len() < value_key.len() {
        true => (&literal_key, &value_key, value),
        false => (&value_key, &literal_key, literal.as_str()),
    };
    let coverage = (short.len() * 20 / long.len().max(1)) as u32;
    let compute_edit_score = |other: &str| (strsim::normalized_levenshtein(short, other) * 100.0) as u32;
    let (mut score, mut initials) = (compute_edit_score(long), String::new());
    for word in fold_text(long_text).split(is_separator) {
        initials.extend(word.chars().next());
        score = score.max(compute_edit_score(word) * 4 / 5);
    }
    let mut remaining = long.chars();
    if short.len() >= 3 && long.contains(short.as_str()) || short.len() >= 2 && initials == *short {
        score = score.max(75 + coverage);
    } else if short.chars().next() == long.chars().next()
        && short.chars().all(|letter| remaining.any(|other| other == letter))
    {
        score = score.max(MIN_SIMILAR_SCORE + coverage);
    }
    score
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn match_keys_ignore_only_separators() {
        for (left, right) in [("NO_SHOW", "no show"), ("U.S.A.", "usa"), ("A & B", "a and b"), ("Zoë-2", "zoe 2")] {
            assert_eq!(build_match_key(left), build_match_key(right));
        }
        for (left, right) in [("C++", "C"), ("A-", "A"), ("1.5", "15"), ("-5", "5"), ("-", "."), ("1-11", "11-1")] {
            assert_ne!(build_match_key(left), build_match_key(right));
        }
    }

    #[test]
    fn patterns_keep_their_anchors() {
        assert!(matches_pattern("%deep tissue%", "60 min Deep-Tissue") && matches_pattern("sao%o", "São Paulo"));
        assert!(!matches_pattern("paulo%", "São Paulo") && !matches_pattern("ab%ba", "aba"));
    }

    #[test]
    fn typos_parts_and_abbreviations_are_similar() {
        for (literal, value) in [("Bostn", "Boston"), ("Acme", "Acme Ltd"), ("New York", "NY"), ("pending", "PND")] {
            assert!(score_similarity(literal, value) >= MIN_SIMILAR_SCORE, "{literal}");
        }
        assert!(score_similarity("Rome", "Oslo") < MIN_SIMILAR_SCORE);
    }
}
