//! Chooses the remembered examples for a prompt.

use super::context::CallContext;
use super::routing::Question;
use crate::error::Result;
use crate::memory::{ExampleRecord, ExampleStore, normalize_question, score_word_overlap};
use crate::trace::{Example, StageData};

/// The remembered examples most similar to the question that still fit the schema.
pub(crate) async fn select_remembered_examples(context: &CallContext, question: &Question) -> Result<Vec<Example>> {
    let (instance, config) = (&context.instance, context.config());
    let max_count = config.examples_top_k as usize;
    if !config.memory || max_count == 0 {
        return Ok(Vec::new());
    }
    let loaded =
        ExampleStore(context.get_store()).load(&instance.shared.example_cache, config.memory_size as usize).await;
    let mut examples = context.ignore_storage_error(loaded)?.unwrap_or_default();
    // With `fresh`, the answer that is being replaced must not be an example.
    let normalized = normalize_question(&question.text);
    let is_replaced =
        |record: &ExampleRecord| question.options.fresh && normalize_question(&record.question) == normalized;
    examples.retain(|example| (context.shares_values() || !example.record.shared) && !is_replaced(&example.record));
    let mut scores = score_word_overlap(&normalized, &examples);
    if context.info.has_embed && !examples.is_empty() {
        let texts: Vec<&str> = examples.iter().map(|example| example.record.question.as_str()).collect();
        match context.host.callbacks.score_similarity(&normalized, &texts).await {
            Ok(similarities) => scores = similarities,
            Err(error) if error.is_call_terminated() => return Err(error),
            Err(error) => {
                let data = StageData::Cache { hit: false, model: None, error: Some(&error.message) };
                context
                    .trace
                    .record(&format!("Examples were chosen by their words, since `embed` failed: {error}"), data);
            }
        }
    }
    let is_valid = |record: &&ExampleRecord| {
        let language = instance.detect_language(&record.query);
        question.languages.contains(&language)
            && instance.analyze(language, &record.query).is_ok()
            && !instance.depends_on_today(&record.question, &record.query)
    };
    let mut selected = Vec::new();
    while selected.len() < max_count
        && let Some((index, _)) =
            scores.iter().enumerate().rev().filter(|(_, score)| **score > 0.0).max_by(|a, b| a.1.total_cmp(b.1))
    {
        scores[index] = 0.0;
        let record = examples.get(index).map(|example| &example.record).filter(is_valid);
        selected
            .extend(record.map(|record| Example { question: record.question.clone(), query: record.query.clone() }));
    }
    Ok(selected)
}
