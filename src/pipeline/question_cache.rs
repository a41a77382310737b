//! One question's use of the answer cache.

use super::attempt::AcceptedQuery;
use super::context::CallContext;
use super::history::ConversationHistory;
use super::outcome::PendingWrites;
use super::routing::Question;
use crate::config::{Pipeline, Share};
use crate::error::Result;
use crate::json::to_json;
use crate::language::Language;
use crate::memory::{AnswerCache, CacheKey, CachedAnswer, ExampleRecord};
use crate::text::compute_digest;
use crate::trace::StageData;

/// The default value neither reads nor writes the cache.
#[derive(Default)]
pub(crate) struct QuestionCache {
    pub key: Option<CacheKey>,
    is_writable: bool,
    /// Whether the entry is the one that all users share. A user who rejects or replaces that one gets their own.
    is_shared: bool,
}

impl QuestionCache {
    /// Returns the cached answers that are valid today.
    pub(crate) async fn open(
        context: &CallContext,
        question: &Question,
        history: &ConversationHistory,
    ) -> Result<(Self, Vec<CachedAnswer>)> {
        if !context.config().cache || history.is_unknown {
            return Ok(Default::default());
        }
        let key = build_key(context, question, history);
        let (mut store, mut shared_store, mut is_shared) = (context.get_store(), context.get_shared_store(), false);
        let mut lookup = loop {
            let lookup = AnswerCache(store).look_up(&key, context.info.model.is_none()).await;
            let Some(lookup) = context.ignore_storage_error(lookup)? else { return Ok(Default::default()) };
            match shared_store.take() {
                Some(next) if lookup.answers.is_empty() && !question.options.fresh => (store, is_shared) = (next, true),
                _ => break lookup,
            }
        };
        lookup.answers.retain(|answer| !answer.is_rejection());
        lookup.answers.retain(|answer| match &answer.day {
            Some(day) => *day == context.info.today,
            None => answer.is_day_reliable || !context.instance.depends_on_today(&question.text, &answer.query),
        });
        Ok((Self { key: Some(key), is_writable: lookup.is_writable, is_shared }, lookup.answers))
    }

    /// Chooses the answer to reuse, and records the `cache` stage.
    pub(crate) fn select_answer(
        &self,
        context: &CallContext,
        question: &Question,
        answers: Vec<CachedAnswer>,
    ) -> Option<CachedAnswer> {
        self.key.as_ref()?;
        // `translate` resolves no literals, so a query that depends on that would be wrong from it.
        let is_usable =
            |answer: &CachedAnswer| !question.options.fresh && (question.executes || !answer.needs_resolution);
        let answer = answers.into_iter().find(is_usable);
        let model = answer.as_ref().map(|answer| answer.model.as_str());
        let detail = model.map_or("No cached query".to_owned(), |model| {
            format!("Used the cached query that {model} wrote, with no model call")
        });
        context.trace.record(&detail, StageData::Cache { hit: answer.is_some(), model, error: None });
        answer
    }

    pub(crate) async fn invalidate_entry(&self, context: &CallContext, query: &str) -> Result<()> {
        if let Some(key) = &self.key {
            let store = if self.is_shared { context.get_namespace_store() } else { context.get_store() };
            context.ignore_storage_error(AnswerCache(store).invalidate_entry(key, &compute_digest(&[query])).await)?;
        }
        Ok(())
    }

    /// Adds a new query to the cache, and with `memory` to the examples.
    pub(crate) fn queue_answer(
        &self,
        context: &CallContext,
        question: &Question,
        history: &ConversationHistory,
        AcceptedQuery { candidate, translation, choices, .. }: &AcceptedQuery,
        writes: &mut PendingWrites,
    ) {
        let query = &candidate.checked.text;
        let day = context.instance.depends_on_today(&question.text, query).then(|| context.info.today.clone());
        let is_standalone = history.turns.is_empty() && !history.is_unknown && question.options.instruction.is_empty();
        if context.config().memory
            && is_standalone
            && choices.is_empty()
            && translation.warnings.is_empty()
            && day.is_none()
        {
            let record = ExampleRecord {
                question: question.text.clone(),
                query: query.clone(),
                shared: context.shares_values(),
            };
            writes.entries.push(record.create_entry(&context.info.id));
            writes.has_example = true;
        }
        if let Some(key) = self.key.as_ref().filter(|_| self.is_writable) {
            let has_literals =
                candidate.language == Language::Sql && !candidate.checked.analysis.comparisons.is_empty();
            let entry = key.create_entry(&CachedAnswer {
                query: query.clone(),
                explanation: candidate.explanation.clone(),
                model: candidate.model.clone(),
                day,
                is_day_reliable: true,
                formats: super::decoding::list_formats(context, candidate),
                needs_resolution: question.executes && has_literals,
            });
            if self.is_shared && !has_private_inputs(context, question) {
                writes.shared_cache_entry = Some(entry);
            } else {
                writes.entries.push(entry);
                writes.has_cache_entry = true;
            }
        }
    }
}

/// Whether the query may derive from something of this user's that the key does not cover.
fn has_private_inputs(context: &CallContext, question: &Question) -> bool {
    let (config, examples) = (context.config(), &context.instance.settings.examples);
    config.pipeline == Pipeline::Agentic && config.share == Share::Rows
        || question.options.has_selections()
        || context.trace.edit().examples.iter().any(|example| !examples.contains(example))
}

fn build_key(context: &CallContext, question: &Question, history: &ConversationHistory) -> CacheKey {
    let (instance, config) = (&context.instance, context.config());
    let fingerprint = instance.view.as_ref().map_or(instance.dialect().display_name(), |view| view.get_fingerprint());
    let budget = [Some(config.schema_tokens), config.schema_top_k, config.patterns_top_k];
    let options = [
        to_json(&config.share),
        to_json(&config.pipeline),
        to_json(&budget),
        to_json(&question.options.get_language()),
    ]
    .concat();
    let settings = to_json(&instance.settings);
    let mut inputs = vec![fingerprint, &settings, &options, &question.options.instruction, &context.info.time_zone];
    let user_parameters = instance.describe_user(&question.languages);
    inputs.extend(user_parameters.iter().map(String::as_str));
    inputs.extend(
        history
            .turns
            .iter()
            .flat_map(|turn| [turn.question.as_str(), turn.query.as_ref().unwrap_or(&turn.explanation)]),
    );
    CacheKey::new(&question.text, &inputs, context.info.model.as_ref().map_or("", |model| &model.id))
}
