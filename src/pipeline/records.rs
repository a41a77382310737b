//! The methods that read and change stored records: traces, ratings, history and backups.

use super::context::CallContext;
use super::skills::validate_skill;
use crate::config::create_invalid_error;
use crate::error::{Error, Result};
use crate::limits;
use crate::memory::{BACKUP_VERSION, Backup, ConversationStore, ExampleStore, SkillStore, TraceStore, Turn};
use crate::trace::Trace;

/// Newest first.
pub(crate) async fn list_traces(context: &CallContext, count: Option<u32>) -> Result<Vec<Trace>> {
    let count = count.unwrap_or(u32::MAX).min(context.config().max_traces);
    let mut traces = TraceStore(context.get_store()).list_newest(count as usize).await?;
    traces.iter_mut().for_each(|trace| trace.redact(context.info.get_audience()));
    Ok(traces)
}

/// Returns false where `rating` is not 1 to 5, or `trace_id` identifies nothing stored.
pub(crate) async fn rate(
    context: &CallContext,
    trace_id: Option<String>,
    rating: Option<u8>,
    comment: Option<String>,
) -> Result<bool> {
    limits::check_size("comment", comment.as_ref().map_or(0, String::len), limits::MAX_QUESTION_BYTES)?;
    match (trace_id, rating) {
        (Some(trace_id), Some(rating @ 1..=5)) => {
            TraceStore(context.get_store()).rate(&trace_id, rating, comment, context.get_shared_store()).await
        }
        _ => Ok(false),
    }
}

/// Oldest first.
pub(crate) async fn list_history(context: &CallContext, conversation_id: &str) -> Result<Vec<Turn>> {
    let store = ConversationStore(context.get_store());
    let records = store.load_turns(&store.open(conversation_id).await?, usize::MAX).await?;
    Ok(records.into_iter().map(|(_, record)| record.turn).collect())
}

/// Deletes one conversation, or with `None` every record of the user, or else of the namespace.
pub(crate) async fn forget(context: &CallContext, conversation_id: Option<String>) -> Result<()> {
    if let Some(conversation_id) = conversation_id {
        return ConversationStore(context.get_store()).delete(&conversation_id).await;
    }
    context.instance.shared.example_cache.clear();
    context.instance.shared.profiles.take();
    context.get_store().clear().await
}

pub(crate) async fn export_backup(context: &CallContext) -> Result<Backup> {
    let store = context.get_store();
    let examples = ExampleStore(store).load(&context.instance.shared.example_cache, usize::MAX).await?;
    let examples = examples.iter().rev().map(|example| example.record.clone()).collect();
    Ok(Backup { version: BACKUP_VERSION, skills: SkillStore(store).list().await?, examples })
}

/// Writes nothing unless all of the backup is valid. `version` is read apart, since a newer format may not parse.
pub(crate) async fn import_backup(context: &CallContext, json: &str, version: Option<f64>) -> Result<()> {
    limits::check_size("backup", json.len(), limits::MAX_SCHEMA_BYTES)?;
    if version.is_some_and(|version| version > BACKUP_VERSION.into()) {
        return Err(Error::config("That backup is from a newer version of Querywright. Upgrade to import it."));
    }
    let mut backup: Backup = crate::json::from_json(json).map_err(|error| create_invalid_error("backup", &error))?;
    let (example_count, memory_size) = (backup.examples.len(), context.config().memory_size as usize);
    if example_count > memory_size {
        return Err(Error::config(format!(
            "The backup has {example_count} examples, and `memorySize` is {memory_size}. Raise it."
        )));
    }
    let mut entries = Vec::new();
    for skill in &mut backup.skills {
        (skill.name, skill.shared) = (skill.name.trim().to_owned(), false);
        if skill.created_at.is_empty() {
            skill.created_at.clone_from(&context.info.started_at);
        }
        validate_skill(skill)?;
        entries.push(skill.create_entry());
    }
    for (index, example) in backup.examples.iter().enumerate() {
        limits::check_size("example's question", example.question.len(), limits::MAX_QUESTION_BYTES)?;
        limits::check_size("example's query", example.query.len(), limits::MAX_QUERY_BYTES)?;
        entries.push(example.create_entry(&format!("{}-{index:08}", context.info.id)));
    }
    context.get_store().replace(entries).await?;
    for skill in &backup.skills {
        SkillStore(context.get_store()).update_index(skill, true).await?;
    }
    ExampleStore(context.get_store()).trim(memory_size).await
}
