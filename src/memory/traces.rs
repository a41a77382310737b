//! The newest traces, and their ratings.

use serde::{Deserialize, Serialize};

use super::cache::{self, AnswerCache, CacheKey, CachedAnswer};
use super::examples::{ExampleStore, digest_question};
use super::store::{Entry, RecordStore, Slot};
use crate::error::Result;
use crate::text::compute_digest;
use crate::trace::{Audience, Trace};

const PREFIX: &str = "trace/";
const MAX_ID_LENGTH: usize = 160;
const QUERY_DIGEST_LENGTH: usize = 8;
/// Past this, a stored trace omits prompts and replies. A Durable Object's value may be 128 kB.
const MAX_RECORD_BYTES: usize = 96 << 10;

#[derive(Serialize, Deserialize)]
struct TraceRecord {
    /// The prefix of the cache entries that may hold the trace's query.
    cache: Option<String>,
    trace: Trace,
}

/// A trace's id: the call's, then digests that locate its query in the examples and the cache. A rating can thus evict
/// the query after the trace itself has been trimmed.
pub(crate) fn build_trace_id(call_id: &str, question: &str, query: &str, cache_key: Option<&CacheKey>) -> String {
    let id = [call_id, &compute_digest(&[query])[..QUERY_DIGEST_LENGTH], &digest_question(question)].join(".");
    match cache_key {
        Some(key) => format!("{id}.{}", key.full[cache::PREFIX.len()..].replace('/', ".")),
        None => id,
    }
}

/// Call ids sort by time, so keys do.
fn build_key(trace_id: &str) -> String {
    [PREFIX, trace_id.split('.').next().unwrap_or_default()].concat()
}

#[derive(Clone, Copy)]
pub(crate) struct TraceStore<'a>(pub RecordStore<'a>);

impl TraceStore<'_> {
    pub(crate) fn create_entry(trace: Trace, cache_key: Option<&CacheKey>) -> Entry {
        let key = build_key(&trace.id);
        let mut record = TraceRecord { cache: cache_key.map(|key| key.prefix.clone()), trace };
        let entry = Entry::new(key.clone(), &record);
        if entry.json.len() <= MAX_RECORD_BYTES {
            return entry;
        }
        record.trace.redact(Audience::Store { keeps_model_text: false });
        Entry::new(key, &record)
    }

    pub(crate) async fn trim(self, max_count: usize) -> Result<()> {
        self.0.trim(PREFIX, max_count, "").await
    }

    pub(crate) async fn list_newest(self, count: usize) -> Result<Vec<Trace>> {
        let keys: Vec<String> = self.0.list_keys(PREFIX).await?.into_iter().rev().take(count).collect();
        Ok(self
            .0
            .get_many(&keys)
            .await?
            .iter()
            .filter_map(Slot::parse::<TraceRecord>)
            .map(|record| record.trace)
            .collect())
    }

    /// Returns false where `id` identifies nothing stored. A rating of 1 or 2 evicts the query, but from
    /// `shared_store` only for this user.
    pub(crate) async fn rate(
        self,
        id: &str,
        rating: u8,
        comment: Option<String>,
        shared_store: Option<RecordStore<'_>>,
    ) -> Result<bool> {
        if id.len() > MAX_ID_LENGTH {
            return Ok(false);
        }
        let record = self.0.get(build_key(id)).await?.parse::<TraceRecord>();
        let full_id = match &record {
            // In format version 1, a trace's id may be the call's alone.
            Some(TraceRecord { cache, trace: Trace { id, question, query: Some(query), .. } }) if !id.contains('.') => {
                let cache_key = cache.clone().filter(|prefix| prefix.starts_with(cache::PREFIX));
                build_trace_id(
                    id,
                    question,
                    query,
                    cache_key.map(|prefix| CacheKey { full: prefix.clone(), prefix }).as_ref(),
                )
            }
            _ => id.to_owned(),
        };
        let is_evicted = rating <= 2 && self.evict_query(&full_id, shared_store).await?;
        let Some(mut record) = record else { return Ok(is_evicted) };
        record.trace.rating = Some(rating);
        record.trace.comment = comment.or(record.trace.comment);
        self.0.put(vec![Entry::new(build_key(id), &record)]).await?;
        Ok(true)
    }

    /// Deletes a trace's query from the cache and the examples. Returns whether either held it.
    async fn evict_query(self, trace_id: &str, shared_store: Option<RecordStore<'_>>) -> Result<bool> {
        let parts: Vec<&str> = trace_id.split('.').collect();
        let [call_id, query_digest, question_digest, cache_parts @ ..] = &parts[..] else { return Ok(false) };
        if query_digest.len() != QUERY_DIGEST_LENGTH || question_digest.is_empty() {
            return Ok(false);
        }
        let mut deleted_count = ExampleStore(self.0).invalidate_entry(call_id, question_digest, query_digest).await?;
        if let [prompt_digest, model_digest] = cache_parts {
            let prefix = format!("{}{prompt_digest}/", cache::PREFIX);
            let key = CacheKey { full: [&prefix, *model_digest].concat(), prefix };
            deleted_count += AnswerCache(self.0).invalidate_entry(&key, query_digest).await?;
            if let Some(shared_store) = shared_store {
                let answers = AnswerCache(shared_store).look_up(&key, false).await?.answers;
                let is_rated = |answer: &CachedAnswer| compute_digest(&[&answer.query]).starts_with(query_digest);
                let own_answers = AnswerCache(self.0).look_up(&key, false).await?.answers;
                if own_answers.is_empty() && (deleted_count > 0 || answers.iter().any(is_rated)) {
                    self.0.replace(vec![key.create_entry(&CachedAnswer::default())]).await?;
                    deleted_count += 1;
                }
            }
        }
        Ok(deleted_count > 0)
    }
}
