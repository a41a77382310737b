//! Builds prompts from the templates in `text/`, and parses model replies.

mod compose;
mod read;
mod statement;

pub(crate) use compose::{
    CACHE_KEY_TEMPLATES, QuestionPrompt, SystemPromptOptions, build_follow_up_message, build_system_message,
    describe_time_zone, format_narrowing_instruction,
};
pub(crate) use read::{ParsedReply, ReplyParser, strip_reasoning};
pub(crate) use statement::looks_like_cypher;

pub(crate) const INVESTIGATE: &str = include_str!("text/investigate.txt");
pub(crate) const REPAIR: &str = include_str!("text/repair.txt");
pub(crate) const REVIEW: &str = include_str!("text/second-look.txt");
