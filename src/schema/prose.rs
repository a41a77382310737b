//! Distinguishes identifiers from ordinary words in notes, glossary entries and comments.

const SCHEMA_NOUNS: [&str; 7] = ["table", "column", "view", "field", "label", "property", "relationship"];
const QUERY_KEYWORDS: [&str; 9] = ["SELECT", "FROM", "JOIN", "WHERE", "BY", "ON", "AND", "OR", "MATCH"];

/// The parts of `prose` that are written as code: in backticks, qualified, in snake or camel case, in a call or a
/// comparison, after a query keyword, or beside a noun such as "table".
pub(crate) fn find_identifiers(prose: &str) -> impl Iterator<Item = &str> {
    let words: Vec<&str> =
        prose.split_whitespace().map(|word| word.trim_end_matches(['.', ',', ';', ':', '?', '!'])).collect();
    let is_noun = |word: &str| SCHEMA_NOUNS.iter().any(|noun| word.trim_end_matches('s').eq_ignore_ascii_case(noun));
    let is_operator = |word: &str| word.starts_with(['=', '<', '>']) || word == "IS" || word == "IN";
    let has_inner_capital =
        |word: &str| word.chars().skip(1).any(char::is_uppercase) && word.chars().any(char::is_lowercase);
    let code_words = (0..words.len()).filter_map(move |index| {
        let (word, next) = (words[index], words.get(index + 1).copied().unwrap_or_default());
        let previous = index.checked_sub(1).map_or("", |previous| words[previous]);
        let is_code = word.trim_start_matches('(').contains(['_', '.', ':', '(', '[', '=', '<', '>'])
            || has_inner_capital(word)
            || QUERY_KEYWORDS.contains(&previous)
            || is_operator(next)
            || is_noun(previous)
            || is_noun(next);
        is_code.then_some(word)
    });
    prose.split('`').skip(1).step_by(2).chain(code_words)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_code_but_no_ordinary_word() {
        let find = |prose| find_identifiers(prose).collect::<Vec<_>>();
        assert!(find("Overdue: no payment (or refund) arrived from the customer.").is_empty());
        assert_eq!(find("Use `a b`, sum(c), d.e, f_g or hI."), ["a b", "sum(c)", "d.e", "f_g", "hI"]);
        assert_eq!(find("Rows FROM a, where b = 1, in the c table"), ["a", "b", "=", "c"]);
    }
}
