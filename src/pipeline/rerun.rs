//! The `rerun` option: answers with the stored query of a conversation's turn.

use super::attempt::{AcceptedQuery, attempt_query};
use super::attempt_error::AttemptError;
use super::candidate::validate_and_fix_query;
use super::context::CallContext;
use super::routing::Question;
use crate::error::{Error, Result};
use crate::memory::{ConversationStore, Turn};

/// The stored query has the model's own literals, so it takes the same path as a cached one.
pub(super) async fn rerun_turn(context: &CallContext, question: &Question) -> Result<AcceptedQuery> {
    let Some(conversation_id) = &question.options.conversation.0 else {
        return Err(Error::config("`rerun` needs a `conversation`."));
    };
    let store = ConversationStore(context.get_store());
    let conversation = store.open(conversation_id).await?;
    let found = store.find_turn(&conversation, &question.text, question.options.occurrence.0).await?;
    let Some(Turn { query: Some(query), explanation, .. }) = found.map(|(_, record)| record.turn) else {
        return Err(Error::config("`rerun` found no turn with this question and a query in `conversation`."));
    };
    let candidate = validate_and_fix_query(context, &query, explanation, "none".to_owned());
    attempt_query(context, question, candidate).await.map_err(AttemptError::into_error)
}
