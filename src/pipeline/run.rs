//! `run`: the application's own query, through the guard.

use super::context::CallContext;
use super::executor::QueryExecutor;
use super::literal_edits::restore_original_literals;
use super::options::RunOptions;
use crate::diagnostic::Diagnostic;
use crate::error::Result;
use crate::limits;
use crate::memory::{ConversationStore, Turn, TurnRecord};

/// Returns the warnings about the result, whose rows stay with the host.
pub(crate) async fn run(context: &CallContext, query: &str, options: RunOptions) -> Result<Vec<Diagnostic>> {
    context.trace.edit().query = Some(query.to_owned());
    context.trace.edit().question = options.question.0.clone().unwrap_or_default();
    context.require_database()?;
    let context = context.ensure_schema().await?;
    let warnings = QueryExecutor::new(&context)?.execute_and_record(query, options.params, 0).await?;
    if let (Some(question), Some(conversation_id)) = (&options.question.0, &options.conversation.0) {
        // As with a question, a failing store does not fail the call.
        store_edited_turn(&context, conversation_id, question, options.occurrence.0, query).await.ok();
    }
    Ok(warnings)
}

/// Makes `query`, as the user reviewed or edited it, the turn of `question`.
async fn store_edited_turn(
    context: &CallContext,
    conversation_id: &str,
    question: &str,
    occurrence: Option<u32>,
    query: &str,
) -> Result<()> {
    limits::check_size("question", question.len(), limits::MAX_QUESTION_BYTES)?;
    let (instance, store) = (&context.instance, context.get_store());
    let (conversation, records) = ConversationStore(store).load_recent(conversation_id, context.config()).await?;
    let found = ConversationStore(store).find_turn(&conversation, question, occurrence).await?;
    // The user may have copied a stored value from any recent answer.
    let mut resolved_literals = instance.shared.list_resolved_literals(&instance.settings.get_private_namespace());
    resolved_literals.extend(records.iter().chain(&found).flat_map(|(_, record)| record.resolved_literals.clone()));
    let query = Some(restore_original_literals(instance, query, &resolved_literals));
    let (turn_id, record) = match found {
        Some((id, record)) => {
            let explanation = if record.turn.query == query { record.turn.explanation } else { String::new() };
            (id, TurnRecord { turn: Turn { query, explanation, ..record.turn }, ..record })
        }
        None => {
            let turn = Turn {
                question: question.trim().to_owned(),
                query,
                explanation: String::new(),
                skill: None,
                at: context.info.started_at.clone(),
            };
            (
                context.info.id.clone(),
                TurnRecord { turn, shared: context.shares_values(), resolved_literals: Vec::new() },
            )
        }
    };
    store.put(conversation.create_entries(&turn_id, &record)).await
}
