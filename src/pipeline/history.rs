//! The turns that precede a question, and the turn that it adds.

use super::context::CallContext;
use super::routing::Question;
use crate::error::Result;
use crate::memory::{Conversation, ConversationStore, Entry, Turn, TurnRecord, fit_to_prompt, normalize_question};

#[derive(Default)]
pub(crate) struct ConversationHistory {
    /// As the model may see them.
    pub turns: Vec<Turn>,
    /// The store failed, so the question may be a follow-up although `turns` is empty.
    pub is_unknown: bool,
    conversation: Option<Conversation>,
    /// The id of the turn that the question replaces.
    replaced_turn_id: Option<String>,
}

impl ConversationHistory {
    pub(crate) async fn load(context: &CallContext, question: &Question) -> Result<Self> {
        let Some(conversation_id) = &question.options.conversation.0 else { return Ok(Self::default()) };
        let loaded = ConversationStore(context.get_store()).load_recent(conversation_id, context.config()).await;
        let Some((conversation, mut records)) = context.ignore_storage_error(loaded)? else {
            return Ok(Self {
                is_unknown: true,
                conversation: Some(Conversation::new(conversation_id)),
                ..Self::default()
            });
        };
        // Asking again with `fresh` or `choose` replaces the last turn, and is no follow-up to it.
        let normalized = normalize_question(&question.text);
        let replaced = records.pop_if(|(_, record)| {
            question.options.is_retry() && normalize_question(&record.turn.question) == normalized
        });
        context.trace.edit().follows_in = (!records.is_empty()).then(|| conversation_id.clone());
        let redact = |(_, TurnRecord { turn, shared, .. }): (String, TurnRecord)| {
            let names_hidden = context.instance.mentions_hidden(turn.query.as_ref().unwrap_or(&turn.explanation));
            let is_private = names_hidden || shared && !context.shares_values();
            if is_private { Turn { query: None, explanation: "(not shown)".to_owned(), ..turn } } else { turn }
        };
        let mut turns: Vec<Turn> = records.into_iter().map(redact).collect();
        fit_to_prompt(&mut turns);
        Ok(Self {
            turns,
            is_unknown: false,
            conversation: Some(conversation),
            replaced_turn_id: replaced.map(|(id, _)| id),
        })
    }

    /// The entries that store the question's own turn; none outside a conversation.
    pub(crate) fn create_turn_entries(
        &self,
        context: &CallContext,
        question: &Question,
        query: Option<&str>,
        explanation: &str,
        resolved_literals: Vec<String>,
    ) -> Vec<Entry> {
        let Some(conversation) = &self.conversation else { return Vec::new() };
        let turn = Turn {
            question: question.text.clone(),
            query: query.map(str::to_owned),
            explanation: explanation.to_owned(),
            skill: context.trace.edit().skill.clone(),
            at: context.info.started_at.clone(),
        };
        let record = TurnRecord { turn, shared: context.shares_values(), resolved_literals };
        conversation.create_entries(self.replaced_turn_id.as_ref().unwrap_or(&context.info.id), &record)
    }
}
