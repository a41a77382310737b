//! What passes between the core and a model, whatever the wire format.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tsify::Tsify;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Tsify)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Role {
    System,
    User,
    Assistant,
    Tool,
}

#[derive(Clone, Debug, Serialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Message {
    pub role: Role,
    pub content: String,
    /// On an assistant's message, the tools that it called.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tool_calls: Vec<ToolCall>,
    /// On a tool's message, the call that it answers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool_call_id: Option<String>,
    /// An assistant's message as its provider sent it, which is how it must go back.
    #[serde(default, skip_serializing_if = "Value::is_null")]
    #[tsify(type = "unknown")]
    pub raw: Value,
    /// On the system message, the length in UTF-16 code units of the prefix that later requests repeat.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cache_prefix_length: Option<usize>,
}

impl Message {
    pub(crate) fn new(role: Role, content: impl Into<String>) -> Self {
        Self {
            role,
            content: content.into(),
            tool_calls: Vec::new(),
            tool_call_id: None,
            raw: Value::Null,
            cache_prefix_length: None,
        }
    }

    /// A system message whose `prefix` is worth caching, and whose `suffix` changes with the question.
    pub(crate) fn new_system(prefix: String, suffix: &str) -> Self {
        let cache_prefix_length = Some(prefix.chars().map(char::len_utf16).sum());
        Self { cache_prefix_length, ..Self::new(Role::System, prefix + suffix) }
    }

    /// `content`, split at `cache_prefix_length`.
    pub(crate) fn split_cache_prefix(&self) -> (&str, &str) {
        let (mut rest, mut length) = (self.content.chars(), 0);
        while length < self.cache_prefix_length.unwrap_or_default()
            && let Some(character) = rest.next()
        {
            length += character.len_utf16();
        }
        self.content.split_at(self.content.len() - rest.as_str().len())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Tsify)]
pub(crate) struct ToolCall {
    pub id: String,
    pub name: String,
    #[tsify(type = "unknown")]
    pub input: Value,
}

#[derive(Clone, Debug, Serialize, Deserialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ToolSpec {
    pub name: String,
    pub description: String,
    #[tsify(type = "Record<string, unknown>")]
    pub input_schema: Value,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, Tsify)]
pub(crate) struct Tokens {
    /// All input tokens, the cached ones included.
    pub input: u32,
    pub output: u32,
    pub cached: u32,
}

impl std::ops::AddAssign for Tokens {
    fn add_assign(&mut self, other: Self) {
        self.input = self.input.saturating_add(other.input);
        self.output = self.output.saturating_add(other.output);
        self.cached = self.cached.saturating_add(other.cached);
    }
}
