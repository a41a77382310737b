//! What is kept between questions: cached answers, traces, examples, skills and conversations.
//!
//! Each record has a key of its own, so two writers never overwrite each other's records.

mod cache;
mod conversations;
mod examples;
mod skills;
mod store;
mod traces;

pub(crate) use cache::{AnswerCache, CacheKey, CachedAnswer, normalize_question};
pub(crate) use conversations::{Conversation, ConversationStore, Turn, TurnRecord, fit_to_prompt};
pub(crate) use examples::{ExampleCache, ExampleRecord, ExampleStore, score_word_overlap};
pub(crate) use skills::{BACKUP_VERSION, Backup, Skill, SkillStore, is_placeholder_name};
pub(crate) use store::Slot;
pub(crate) use store::{Entry, RecordStore};
pub(crate) use traces::{TraceStore, build_trace_id};
