//! The query that answered a question before.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::store::{Entry, RecordStore, Slot};
use crate::error::Result;
use crate::text::compute_digest;

pub(crate) const PREFIX: &str = "cache/";
const CAPACITY: usize = 2_000;

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct CachedAnswer {
    pub query: String,
    pub explanation: String,
    /// The model that wrote the query.
    pub model: String,
    /// The only day on which the query is valid, where a literal in it may derive from the date.
    pub day: Option<String>,
    /// False in a record of release 0.1.0, which stored some date-dependent queries without their `day`.
    #[serde(default)]
    pub is_day_reliable: bool,
    /// Whether the query is only correct after its literals have been resolved.
    #[serde(rename = "needsSpelling")]
    pub needs_resolution: bool,
    /// The formats of the encoded columns that the query was written for, by `table.column`.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub formats: IndexMap<String, String>,
}

impl CachedAnswer {
    /// The default value marks, in a user's own cache, that they rejected the shared answer.
    pub(crate) fn is_rejection(&self) -> bool {
        self.query.is_empty()
    }
}

#[derive(Clone)]
pub(crate) struct CacheKey {
    /// Covers the question and everything else in the prompt.
    pub prefix: String,
    /// Covers the model too.
    pub full: String,
}

impl CacheKey {
    pub(crate) fn new(question: &str, prompt_inputs: &[&str], model_id: &str) -> Self {
        let prefix =
            format!("{PREFIX}{}/", compute_digest(&[&[normalize_question(question).as_str()], prompt_inputs].concat()));
        Self { full: format!("{prefix}{}", compute_digest(&[model_id])), prefix }
    }

    pub(crate) fn create_entry(&self, answer: &CachedAnswer) -> Entry {
        Entry::new(self.full.clone(), answer)
    }
}

pub(crate) struct CacheLookup {
    pub answers: Vec<CachedAnswer>,
    /// False where a record of a newer version holds the key.
    pub is_writable: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct AnswerCache<'a>(pub RecordStore<'a>);

impl AnswerCache<'_> {
    /// With `accepts_any_model`, as for an instance that has none, returns the answers of every model.
    pub(crate) async fn look_up(self, key: &CacheKey, accepts_any_model: bool) -> Result<CacheLookup> {
        let keys = if accepts_any_model { self.0.list_keys(&key.prefix).await? } else { vec![key.full.clone()] };
        let slots = self.0.get_many(&keys).await?;
        let is_writable = !slots.iter().any(|slot| matches!(slot, Slot::NewerVersion));
        Ok(CacheLookup { answers: slots.iter().filter_map(Slot::parse).collect(), is_writable })
    }

    /// Evicts at random, so that a hit writes nothing. Listing is expensive, so eviction runs on 1 in 64 writes.
    pub(crate) async fn trim(self, written_key: &CacheKey) -> Result<()> {
        if ["00/", "40/", "80/", "c0/"].iter().any(|suffix| written_key.prefix.ends_with(suffix)) {
            self.0.trim(PREFIX, CAPACITY, &written_key.full).await?;
        }
        Ok(())
    }

    /// Deletes the entries under `key.prefix` whose query's digest starts with `query_digest`, and returns their count.
    pub(crate) async fn invalidate_entry(self, key: &CacheKey, query_digest: &str) -> Result<usize> {
        let mut keys = self.0.list_keys(&key.prefix).await?;
        // An eventually consistent listing may omit it.
        if !keys.contains(&key.full) {
            keys.push(key.full.clone());
        }
        let has_query = |answer: CachedAnswer| compute_digest(&[&answer.query]).starts_with(query_digest);
        self.0.delete_if(&keys, &|slot| slot.parse().is_some_and(has_query)).await
    }
}

/// `question` without its closing punctuation, and with single spaces outside quotes.
pub(crate) fn normalize_question(question: &str) -> String {
    let question = question.trim_start().trim_end_matches(|c: char| c.is_whitespace() || "?.!…。？！؟".contains(c));
    let (mut normalized, mut is_quoted) = (String::new(), false);
    for c in question.chars() {
        is_quoted ^= "\"“”".contains(c);
        match c {
            _ if is_quoted || !c.is_whitespace() => normalized.push(c),
            _ if normalized.ends_with(' ') => {}
            _ => normalized.push(' '),
        }
    }
    normalized
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_spacing_and_closing_punctuation_are_ignored() {
        assert_eq!(normalize_question("  How many\n orders ?! "), "How many orders");
        assert_eq!(normalize_question("Named \"a  b\"."), "Named \"a  b\"");
        assert_ne!(normalize_question("Sales in US"), normalize_question("Sales in us"));
    }
}
