//! How a question ends: its result, its trace, and its writes to the store.

use serde::Serialize;
use serde_json::Value;
use tsify::Tsify;

use super::choices::Choice;
use super::context::CallContext;
use super::literal_resolver::{ResolvedQuery, ResolvedValue};
use crate::diagnostic::Diagnostic;
use crate::error::Result;
use crate::host::BoxFuture;
use crate::language::Language;
use crate::memory::{AnswerCache, CacheKey, Entry, ExampleStore, TraceStore, build_trace_id};
use crate::trace::{Reason, Status, Trace};

#[derive(Serialize, Tsify)]
#[tsify(rename = "TranslationFields")]
pub(crate) struct Translation {
    #[tsify(type = "string")]
    pub query: ResolvedQuery,
    pub language: Language,
    /// What a Cypher query became on a SQL database, or the query with its views and metrics expanded.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[tsify(type = "string")]
    pub sql: Option<ResolvedQuery>,
    /// The views and metrics that the query uses.
    pub definitions: Vec<String>,
    pub explanation: String,
    pub warnings: Vec<Diagnostic>,
    /// The stored values that the literals matched. Empty unless the query ran.
    #[serde(rename = "resolvedValues")]
    pub resolved_values: Vec<ResolvedValue>,
    pub cached: bool,
    /// The model that really wrote the query; "none" for a skill's pinned query.
    pub model: String,
}

/// The host adds the trace, and the rows of an answer.
#[derive(Serialize, Tsify)]
#[serde(tag = "status", rename_all = "lowercase")]
pub(crate) enum QuestionResult {
    Answered(#[tsify(type = "TranslationFields")] Translation),
    Translated(#[tsify(type = "TranslationFields")] Translation),
    Declined {
        reason: Reason,
        explanation: String,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        choices: Vec<Choice>,
    },
    Investigated {
        text: String,
        #[tsify(type = "unknown")]
        raw: Value,
    },
}

pub(crate) struct QuestionOutcome {
    pub result: Result<QuestionResult>,
    pub trace: Trace,
    /// The writes to the store, where the host lets them follow the result.
    pub deferred_writes: Option<BoxFuture<'static, ()>>,
}

/// The writes that a question leaves for its end.
#[derive(Default)]
pub(crate) struct PendingWrites {
    pub entries: Vec<Entry>,
    pub cache_key: Option<CacheKey>,
    pub has_cache_entry: bool,
    /// For the cache that a `user` shares with the others.
    pub shared_cache_entry: Option<Entry>,
    pub has_example: bool,
    pub is_cache_hit: bool,
}

impl PendingWrites {
    async fn flush(self, context: &CallContext) -> Result<()> {
        let (store, config) = (context.get_store(), context.config());
        let has_trace = config.max_traces > 0 && !self.entries.is_empty();
        store.put(self.entries).await?;
        super::profiles::store_profiles(context).await?;
        // Listing would dominate a call's time, so only some calls trim. Call ids end in random hex.
        let trim_interval = if self.is_cache_hit { 16 } else { (config.max_traces / 8).clamp(1, 16) };
        let random_digit = context.info.id.chars().next_back().and_then(|digit| digit.to_digit(16)).unwrap_or(0);
        if has_trace && random_digit.is_multiple_of(trim_interval) {
            TraceStore(store).trim(config.max_traces as usize).await?;
        }
        if let (Some(key), Some(entry)) = (&self.cache_key, self.shared_cache_entry) {
            context.get_namespace_store().put(vec![entry]).await?;
            AnswerCache(context.get_namespace_store()).trim(key).await?;
        }
        if let Some(key) = self.cache_key.filter(|_| self.has_cache_entry) {
            AnswerCache(store).trim(&key).await?;
        }
        if self.has_example {
            ExampleStore(store).trim(config.memory_size as usize).await?;
        }
        Ok(())
    }
}

/// Stores the trace and `writes`, and records the last stage.
pub(crate) async fn finish_question(
    context: CallContext,
    result: Result<QuestionResult>,
    mut writes: PendingWrites,
) -> QuestionOutcome {
    let status = result.as_ref().map(|result| match result {
        QuestionResult::Answered(_) | QuestionResult::Investigated { .. } => Status::Answered,
        QuestionResult::Translated(_) => Status::Translated,
        QuestionResult::Declined { .. } => Status::Declined,
    });
    let recorder = context.trace.clone();
    let has_started = {
        let mut trace = recorder.edit();
        if let Some(query) = &trace.query {
            trace.id = build_trace_id(&context.info.id, &trace.question, query, writes.cache_key.as_ref());
        }
        !trace.question.is_empty()
    };
    if has_started && context.config().max_traces > 0 {
        writes.entries.push(TraceStore::create_entry(recorder.copy_for_store(status), writes.cache_key.as_ref()));
    }
    let defers_writes = context.info.defers_writes;
    let flush: BoxFuture<'static, ()> = Box::pin(async move {
        if let Err(error) = writes.flush(&context).await
            && !error.is_call_terminated()
            && !defers_writes
        {
            context.trace.record_storage_error(&error);
        }
    });
    let deferred_writes = if defers_writes {
        Some(flush)
    } else {
        flush.await;
        None
    };
    QuestionOutcome { trace: recorder.finish(status), result, deferred_writes }
}
