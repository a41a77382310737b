//! A fixed set of keywords or names.

/// Words separated by single spaces. One string is far smaller in the wasm file than an array of slices.
#[derive(Clone, Copy, Debug)]
pub(crate) struct WordSet(pub &'static str);

impl WordSet {
    /// Ignores ASCII case.
    pub(crate) fn contains(self, word: &str) -> bool {
        Self::list_contains(self.0, word)
    }

    /// As [`Self::contains`], for a space-separated list `words` that is not `'static`.
    pub(crate) fn list_contains(words: &str, word: &str) -> bool {
        // Most tokens are tested several times, and a size-optimised build leaves `split` as a call for each byte.
        let (words, word) = (words.as_bytes(), word.as_bytes());
        let (mut start, mut end) = (0, 0);
        while end <= words.len() {
            if end == words.len() || words[end] == b' ' {
                if end - start == word.len() && end > start && words[start..end].eq_ignore_ascii_case(word) {
                    return true;
                }
                start = end + 1;
            }
            end += 1;
        }
        false
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn contains_whole_words_in_any_case() {
        let words = ["select", "FROM", "sel", "select from", ""];
        assert_eq!(words.map(|word| WordSet("select from").contains(word)), [true, true, false, false, false]);
        assert!(!WordSet("").contains(""));
    }
}
