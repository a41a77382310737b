//! Answered questions, kept as examples for later ones.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use serde::{Deserialize, Serialize};
use tsify::Tsify;

use super::cache::normalize_question;
use super::store::{Entry, RecordStore};
use crate::error::Result;
use crate::text::{compute_digest, words};

const PREFIX: &str = "example/";
const MAX_CACHED_COUNT: usize = 4_096;

#[derive(Clone, Serialize, Deserialize, Tsify)]
#[tsify(rename = "RememberedExample")]
pub(crate) struct ExampleRecord {
    pub question: String,
    pub query: String,
    /// Written by a model that was shown stored values, so it may contain some.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub shared: bool,
}

impl ExampleRecord {
    /// Call ids sort by time, so keys do.
    pub(crate) fn create_entry(&self, call_id: &str) -> Entry {
        Entry::new(format!("{PREFIX}{call_id}/{}", digest_question(&self.question)), self)
    }
}

pub(crate) struct IndexedExample {
    pub record: ExampleRecord,
    terms: Vec<String>,
}

/// The records read so far, by qualified key. A record never changes, so a question costs a listing and few reads.
#[derive(Default)]
pub(crate) struct ExampleCache(RefCell<HashMap<String, Rc<IndexedExample>>>);

impl ExampleCache {
    pub(crate) fn clear(&self) {
        self.0.take();
    }
}

pub(crate) fn digest_question(question: &str) -> String {
    compute_digest(&[&normalize_question(question)])
}

#[derive(Clone, Copy)]
pub(crate) struct ExampleStore<'a>(pub RecordStore<'a>);

impl ExampleStore<'_> {
    /// The current keys, newest first, and those superseded by a newer answer to their question.
    async fn partition_keys(self) -> Result<(Vec<String>, Vec<String>)> {
        let mut question_digests = HashSet::new();
        let keys = self.0.list_keys(PREFIX).await?.into_iter().rev();
        Ok(keys.partition(|key| question_digests.insert(key.rsplit('/').next().unwrap_or_default().to_owned())))
    }

    /// Newest first.
    pub(crate) async fn load(self, cache: &ExampleCache, max_count: usize) -> Result<Vec<Rc<IndexedExample>>> {
        let (mut keys, _) = self.partition_keys().await?;
        keys.truncate(max_count);
        let mut examples: Vec<_> =
            keys.iter().map(|key| cache.0.borrow().get(&self.0.qualify_key(key)).cloned()).collect();
        let missing_keys: Vec<String> =
            keys.iter().zip(&examples).filter(|(_, example)| example.is_none()).map(|(key, _)| key.clone()).collect();
        let slots = self.0.get_many(&missing_keys).await?;
        let mut cache = cache.0.borrow_mut();
        if cache.len() > MAX_CACHED_COUNT.max(max_count) {
            cache.clear();
        }
        for ((example, key), slot) in
            examples.iter_mut().filter(|example| example.is_none()).zip(&missing_keys).zip(slots)
        {
            let record = slot.parse::<ExampleRecord>();
            *example =
                record.map(|record| Rc::new(IndexedExample { terms: words::extract_terms(&record.question), record }));
            cache.extend(example.clone().map(|example| (self.0.qualify_key(key), example)));
        }
        Ok(examples.into_iter().flatten().collect())
    }

    pub(crate) async fn trim(self, max_count: usize) -> Result<()> {
        let (mut current_keys, mut excess_keys) = self.partition_keys().await?;
        excess_keys.extend(current_keys.drain(max_count.min(current_keys.len())..));
        self.0.delete(&excess_keys).await
    }

    /// Deletes the examples with these digests, and returns their count. That of `call_id` need not be listed yet.
    pub(crate) async fn invalidate_entry(
        self,
        call_id: &str,
        question_digest: &str,
        query_digest: &str,
    ) -> Result<usize> {
        let own_key = format!("{PREFIX}{call_id}/{question_digest}");
        let mut keys = self.0.list_keys(PREFIX).await?;
        keys.retain(|key| key.ends_with(question_digest) && *key != own_key);
        keys.push(own_key);
        let has_query = |record: ExampleRecord| compute_digest(&[&record.query]).starts_with(query_digest);
        self.0.delete_if(&keys, &|slot| slot.parse().is_some_and(has_query)).await
    }
}

/// For each example, the fraction of its terms and the question's that both have.
pub(crate) fn score_word_overlap(question: &str, examples: &[Rc<IndexedExample>]) -> Vec<f64> {
    let terms: HashSet<String> = words::extract_terms(question).into_iter().collect();
    let score = |example: &Rc<IndexedExample>| {
        let common_count = example.terms.iter().filter(|term| terms.contains(*term)).count();
        common_count as f64 / (terms.len() + example.terms.len()).max(1) as f64
    };
    examples.iter().map(score).collect()
}
