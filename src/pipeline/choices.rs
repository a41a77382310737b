//! What the user is asked where no stored value matches a filter, and the records that let `choose` answer.

use serde::Serialize;
use tsify::Tsify;

use super::candidate::CandidateQuery;
use super::context::CallContext;
use super::routing::Question;
use crate::error::Result;
use crate::ground::similarity::score_similarity;
use crate::json::to_json;
use crate::memory::{CachedAnswer, Entry, normalize_question};
use crate::sort;
use crate::text::compute_digest;

const MAX_OFFERED_VALUES: usize = 12;
/// A column with at most this many values is offered whole.
const MAX_CATEGORY_COUNT: usize = 30;
const MIN_OFFERED_SCORE: u32 = 40;
const MAX_RECORDS: usize = 512;
const SELECTION_PREFIX: &str = "selection/";
const PENDING_PREFIX: &str = "pending/";

/// A literal that matches no stored value, and the values that it may mean.
#[derive(Serialize, Tsify)]
pub(crate) struct Choice {
    /// The key in `choose`.
    pub id: String,
    pub column: String,
    pub literal: String,
    /// Stored values, best match first.
    pub values: Vec<String>,
}

/// The `candidates` to offer for `literals`, best first, and the best one's score.
pub(super) fn rank_candidates(literals: &[&str], candidates: &[String]) -> (Vec<String>, u32) {
    let score = |value: &String| literals.iter().map(|literal| score_similarity(literal, value)).max().unwrap_or(0);
    let scores: Vec<u32> = candidates.iter().map(score).collect();
    let mut order = sort::sort_indexes(scores.len(), &|left, right| {
        scores[right].cmp(&scores[left]).then_with(|| candidates[left].cmp(&candidates[right]))
    });
    if order.len() > MAX_CATEGORY_COUNT {
        order.retain(|&index| scores[index] >= MIN_OFFERED_SCORE);
        order.truncate(MAX_OFFERED_VALUES);
    }
    (order.iter().map(|&index| candidates[index].clone()).collect(), order.first().map_or(0, |&index| scores[index]))
}

/// Identifies `value` among a column's values without containing it.
pub(super) fn compute_value_digest(salt: &str, value: &str) -> String {
    compute_digest(&[salt, value])[..10].to_owned()
}

async fn put_record(context: &CallContext, prefix: &str, key: &str, entry: Entry) -> Result<()> {
    let store = context.get_store();
    if context.ignore_storage_error(store.put(vec![entry]).await)?.is_some() {
        context.ignore_storage_error(store.trim(prefix, MAX_RECORDS, key).await)?;
    }
    Ok(())
}

pub(super) async fn save_selection(context: &CallContext, id: &str, values: &[String]) -> Result<()> {
    let digests: Vec<String> = values.iter().map(|value| compute_value_digest(id, value)).collect();
    let key = [SELECTION_PREFIX, id].concat();
    put_record(context, SELECTION_PREFIX, &key, Entry::new(key.clone(), &digests)).await
}

/// The `candidates` that were chosen for `id` earlier. Returns `None` if one of them is no longer stored.
pub(super) async fn load_selection(
    context: &CallContext,
    id: &str,
    candidates: &[String],
) -> Result<Option<Vec<String>>> {
    let slot = context.ignore_storage_error(context.get_store().get([SELECTION_PREFIX, id].concat()).await)?;
    let Some(digests) = slot.and_then(|slot| slot.parse::<Vec<String>>()) else { return Ok(None) };
    let is_selected = |value: &&String| digests.contains(&compute_value_digest(id, value));
    let values: Vec<String> = candidates.iter().filter(is_selected).cloned().collect();
    Ok((values.len() == digests.len()).then_some(values))
}

fn build_pending_key(context: &CallContext, question: &Question) -> String {
    let digest = compute_digest(&[
        &normalize_question(&question.text),
        &question.options.instruction,
        question.options.conversation.0.as_deref().unwrap_or_default(),
        &to_json(&question.options.get_language()),
        &to_json(&context.instance.settings),
        &to_json(&context.config().share),
        &context.info.today,
    ]);
    [PENDING_PREFIX, &digest].concat()
}

/// Keeps the model's query for the call that passes `choose`, which may reach another process.
pub(super) async fn save_pending_query(
    context: &CallContext,
    question: &Question,
    candidate: &CandidateQuery,
) -> Result<()> {
    let record = CachedAnswer {
        formats: super::decoding::list_formats(context, candidate),
        query: candidate.checked.text.clone(),
        explanation: candidate.explanation.clone(),
        model: candidate.model.clone(),
        day: None,
        is_day_reliable: true,
        needs_resolution: true,
    };
    let key = build_pending_key(context, question);
    put_record(context, PENDING_PREFIX, &key, Entry::new(key.clone(), &record)).await
}

pub(super) async fn load_pending_query(context: &CallContext, question: &Question) -> Result<Option<CachedAnswer>> {
    let slot = context.get_store().get(build_pending_key(context, question)).await;
    Ok(context.ignore_storage_error(slot)?.and_then(|slot| slot.parse()))
}
