//! The parts of a question that could be stored values.

use crate::text::LetterCase;
use crate::text::words;

const MAX_PHRASES: usize = 60;
const MAX_NAMES: usize = 8;
const MAX_FRAGMENTS: usize = 48;

pub(crate) struct QuestionTerms {
    /// A stored value may equal one of these.
    pub phrases: Vec<String>,
    /// A stored value may contain one of these, which are in lower case.
    pub fragments: Vec<String>,
}

/// For a script in which spaces do not delimit names, the length of the n-grams that identify one.
fn get_ngram_length(letter: char) -> Option<usize> {
    match letter {
        // Thai, Lao, Tibetan, Myanmar and Khmer.
        '\u{e00}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' => Some(4),
        // Kana, Han, and Hangul, whose particles attach to a name.
        '\u{3005}' | '\u{3041}'..='\u{9fff}' | '\u{ac00}'..='\u{d7a3}' | '\u{ff66}'..='\u{ff9f}' => Some(2),
        '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{323af}' => Some(2),
        _ => None,
    }
}

impl QuestionTerms {
    pub(crate) fn new(question: &str) -> Self {
        let tokens = question.split(|c: char| c.is_whitespace() || get_ngram_length(c).is_some());
        let words =
            tokens.map(|word| word.trim_matches(|c: char| !c.is_alphanumeric())).filter(|word| !word.is_empty());
        let words: Vec<&str> = words.map(|word| word.trim_end_matches("'s").trim_end_matches("’s")).collect();
        let is_significant = |word: &str| word.len() > 1 && !words::is_stop_word(&word.to_lower_case());
        let runs = (1..=3)
            .flat_map(|size| words.windows(size))
            .filter(|run| is_significant(run[0]) && is_significant(run[run.len() - 1]));
        let mut phrases: Vec<String> =
            runs.map(|run| run.join(" ")).filter(|phrase| phrase.len() <= 100).take(MAX_PHRASES).collect();
        let is_name = |phrase: &&String| {
            (4..=40).contains(&phrase.len())
                && phrase.chars().all(char::is_alphanumeric)
                && !phrase.starts_with(char::is_lowercase)
        };
        let mut fragments: Vec<String> =
            phrases.iter().filter(is_name).take(MAX_NAMES).map(|name| name.to_lower_case()).collect();
        for run in question.split(|c: char| get_ngram_length(c).is_none()) {
            let letters: Vec<char> = run.chars().collect();
            let Some(length) = letters.first().copied().and_then(get_ngram_length) else { continue };
            // A value that is shorter than an n-gram must match whole.
            let short_runs = (length / 2..length).flat_map(|size| letters.windows(size));
            phrases.extend(short_runs.map(String::from_iter).take((2 * MAX_PHRASES).saturating_sub(phrases.len())));
            fragments.extend(letters.windows(length).map(String::from_iter).take(MAX_FRAGMENTS - fragments.len()));
        }
        Self { phrases, fragments }
    }

    /// Higher for a value that the question is more likely to name.
    pub(crate) fn score_value(&self, value: &str) -> usize {
        let value = value.trim().to_lower_case();
        let is_phrase = self.phrases.iter().any(|phrase| phrase.to_lower_case() == value);
        let count = self.fragments.iter().filter(|fragment| value.contains(fragment.as_str())).count();
        (count + usize::from(is_phrase)) * 1_000 + 1_000usize.saturating_sub(value.len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn phrases_do_not_start_or_end_with_stop_words() {
        assert_eq!(QuestionTerms::new("Who is in Isle of Man?").phrases, ["Isle", "Man", "Isle of Man"]);
    }

    #[test]
    fn unspaced_scripts_yield_ngrams() {
        let terms = QuestionTerms::new("成都的iPhone销量？");
        assert_eq!(terms.fragments, ["成都", "都的", "销量"]);
        assert_eq!(terms.phrases[..2], ["iPhone", "成"]);
    }
}
