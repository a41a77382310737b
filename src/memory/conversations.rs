//! The turns of a conversation.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tsify::Tsify;

use super::cache::normalize_question;
use super::store::{Entry, RecordStore};
use crate::config::Config;
use crate::error::Result;
use crate::schema::estimate_tokens;
use crate::sort;
use crate::text::{compute_digest, truncate_text};

const MAX_PROMPT_TURNS: usize = 8;
const MAX_PROMPT_TOKENS: u32 = 700;
const MAX_INDEXED_TURNS: usize = 64;
/// Bounds the deletions of one question, where a limit has been lowered.
const MAX_EVICTED_TURNS: usize = 100;
const MAX_EVICTED_CONVERSATIONS: usize = 2;
const INDEX_PREFIX: &str = "turn-index/";

#[derive(Clone, Default, Serialize, Deserialize, Tsify)]
pub(crate) struct Turn {
    pub question: String,
    /// Absent where the model declined.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub query: Option<String>,
    pub explanation: String,
    /// The skill that answered, with the values of its question's placeholders.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[tsify(type = "{ name: string; values: Record<string, string> }")]
    pub skill: Option<Value>,
    pub at: String,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct TurnRecord {
    pub turn: Turn,
    /// Written by a model that was shown stored values, so it may contain some.
    pub shared: bool,
    /// The query's literals that were replaced with stored values before it ran.
    #[serde(rename = "respelt")]
    pub resolved_literals: Vec<String>,
}

/// The keys of one conversation.
pub(crate) struct Conversation {
    turn_prefix: String,
    /// Holds the ids of the latest turns, which an eventually consistent listing (Workers KV) omits for up to a minute.
    index_key: String,
    /// Oldest first; empty until [`ConversationStore::open`] has listed them.
    turn_ids: Vec<String>,
    /// The records that a further turn displaces, under `maxTurns` and `maxConversations`.
    evicted_keys: Vec<String>,
}

impl Conversation {
    pub(crate) fn new(conversation_id: &str) -> Self {
        Self::from_digest(&compute_digest(&[conversation_id]))
    }

    fn from_digest(digest: &str) -> Self {
        let (turn_prefix, index_key) = (format!("turn/{digest}/"), [INDEX_PREFIX, digest].concat());
        Self { turn_prefix, index_key, turn_ids: Vec::new(), evicted_keys: Vec::new() }
    }

    fn list_keys(&self) -> Vec<String> {
        self.turn_ids.iter().map(|id| self.build_key(id)).chain([self.index_key.clone()]).collect()
    }

    fn build_key(&self, turn_id: &str) -> String {
        [&self.turn_prefix, turn_id].concat()
    }

    /// The entries that add or replace the turn `turn_id`.
    pub(crate) fn create_entries(&self, turn_id: &str, record: &TurnRecord) -> Vec<Entry> {
        let mut entries = vec![Entry::new(self.build_key(turn_id), record)];
        if !self.turn_ids.iter().any(|id| id == turn_id) {
            let mut ids = self.turn_ids[self.turn_ids.len().saturating_sub(MAX_INDEXED_TURNS - 1)..].to_vec();
            ids.retain(|id| !self.evicted_keys.contains(&self.build_key(id)));
            ids.push(turn_id.to_owned());
            entries.extend(self.evicted_keys.iter().cloned().map(Entry::new_deletion));
            entries.push(Entry::new(self.index_key.clone(), &ids));
        }
        entries
    }
}

#[derive(Clone, Copy)]
pub(crate) struct ConversationStore<'a>(pub RecordStore<'a>);

impl ConversationStore<'_> {
    pub(crate) async fn open(self, conversation_id: &str) -> Result<Conversation> {
        self.list_turn_ids(Conversation::new(conversation_id)).await
    }

    async fn list_turn_ids(self, conversation: Conversation) -> Result<Conversation> {
        let mut turn_ids: Vec<String> = self.0.get(conversation.index_key.clone()).await?.parse().unwrap_or_default();
        let keys = self.0.list_keys(&conversation.turn_prefix).await?;
        turn_ids.extend(keys.iter().map(|key| key[conversation.turn_prefix.len()..].to_owned()));
        sort::sort_by(&mut turn_ids, String::cmp);
        turn_ids.dedup();
        Ok(Conversation { turn_ids, ..conversation })
    }

    /// The last `max_count` turns with their ids, oldest first.
    pub(crate) async fn load_turns(
        self,
        conversation: &Conversation,
        max_count: usize,
    ) -> Result<Vec<(String, TurnRecord)>> {
        let ids = &conversation.turn_ids[conversation.turn_ids.len().saturating_sub(max_count)..];
        let keys: Vec<String> = ids.iter().map(|id| conversation.build_key(id)).collect();
        let slots = self.0.get_many(&keys).await?;
        Ok(ids.iter().zip(slots).filter_map(|(id, slot)| Some((id.clone(), slot.parse()?))).collect())
    }

    /// The turn whose question is exactly `question`, counting `occurrence` from 1 at the newest; 0 matches none.
    /// Without `occurrence`, the newest turn with an equivalent question.
    pub(crate) async fn find_turn(
        self,
        conversation: &Conversation,
        question: &str,
        occurrence: Option<u32>,
    ) -> Result<Option<(String, TurnRecord)>> {
        let Some(skip_count) = occurrence.unwrap_or(1).checked_sub(1) else { return Ok(None) };
        let normalized = normalize_question(question);
        let is_match = |(_, TurnRecord { turn, .. }): &(String, TurnRecord)| match occurrence {
            Some(_) => turn.question == question.trim(),
            None => normalize_question(&turn.question) == normalized,
        };
        let turns = self.load_turns(conversation, MAX_INDEXED_TURNS).await?;
        Ok(turns.into_iter().rev().filter(is_match).nth(skip_count as usize))
    }

    /// The conversation, and the turns that a prompt may include.
    pub(crate) async fn load_recent(
        self,
        conversation_id: &str,
        config: &Config,
    ) -> Result<(Conversation, Vec<(String, TurnRecord)>)> {
        let mut conversation = self.open(conversation_id).await?;
        let turns = self.load_turns(&conversation, MAX_PROMPT_TURNS).await?;
        let excess_count = (conversation.turn_ids.len() + 1).saturating_sub(config.max_turns as usize);
        let excess_ids = &conversation.turn_ids[..excess_count.min(MAX_EVICTED_TURNS)];
        conversation.evicted_keys = match config.max_conversations {
            Some(max_count) if conversation.turn_ids.is_empty() => Box::pin(self.list_oldest_keys(max_count)).await?,
            _ => excess_ids.iter().map(|id| conversation.build_key(id)).collect(),
        };
        Ok((conversation, turns))
    }

    /// The keys of the least recently continued conversations, which a new one would take past `max_count`.
    async fn list_oldest_keys(self, max_count: u32) -> Result<Vec<String>> {
        let index_keys = self.0.list_keys(INDEX_PREFIX).await?;
        if index_keys.len() < max_count as usize {
            return Ok(Vec::new());
        }
        // Turn ids sort by time.
        let mut sort_keys = Vec::new();
        for (key, slot) in index_keys.iter().zip(self.0.get_many(&index_keys).await?) {
            let last_turn_id = slot.parse::<Vec<String>>().and_then(|mut ids| ids.pop());
            sort_keys.extend(last_turn_id.map(|id| [id.as_str(), key].concat()));
        }
        sort::sort_by(&mut sort_keys, String::cmp);
        let excess_count = (sort_keys.len() + 1).saturating_sub(max_count as usize).min(MAX_EVICTED_CONVERSATIONS);
        let mut keys = Vec::new();
        for sort_key in &sort_keys[..excess_count] {
            let conversation = Conversation::from_digest(sort_key.rsplit('/').next().unwrap_or_default());
            keys.extend(self.list_turn_ids(conversation).await?.list_keys());
        }
        Ok(keys)
    }

    pub(crate) async fn delete(self, conversation_id: &str) -> Result<()> {
        self.0.delete(&self.open(conversation_id).await?.list_keys()).await
    }
}

/// Drops the oldest of `turns` until the rest fit a prompt. The last always stays, truncated if necessary.
pub(crate) fn fit_to_prompt(turns: &mut Vec<Turn>) {
    let count_tokens = |turn: &Turn| {
        estimate_tokens(&turn.question) + estimate_tokens(turn.query.as_ref().unwrap_or(&turn.explanation)) + 8
    };
    while turns.len() > 1 && turns.iter().map(count_tokens).sum::<u32>() > MAX_PROMPT_TOKENS {
        turns.remove(0);
    }
    let max_bytes = 4 * MAX_PROMPT_TOKENS as usize;
    for turn in turns {
        turn.question = truncate_text(&turn.question, max_bytes);
        turn.query = turn.query.as_deref().map(|query| truncate_text(query, max_bytes));
    }
}
