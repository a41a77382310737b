//! Accumulates a reply from a stream.

use serde_json::Value;

use crate::message::{Message, Role, Tokens, ToolCall};

#[derive(Debug, Default)]
pub(crate) struct Reply {
    pub text: String,
    pub tool_calls: Vec<ToolCall>,
    pub tokens: Tokens,
    /// The model that really answered.
    pub model: String,
    /// Stopped by the token limit.
    pub truncated: bool,
    /// The model or its provider would not answer; `text` may say why.
    pub refused: bool,
    /// In the provider's own form.
    pub raw: Value,
    /// Whether the provider marked the reply as complete.
    pub(super) finished: bool,
    /// Thinking that has not been emitted yet.
    pub(super) thinking: String,
    /// How much of `text` has been searched for `<think>` text; `None` once there can be no more.
    scanned: Option<usize>,
}

const THINK_OPEN: &str = "<think>";
const THINK_CLOSE: &str = "</think>";

impl Reply {
    pub(super) fn new() -> Self {
        Self { scanned: Some(0), ..Self::default() }
    }

    /// The thinking that came since the last call, whether in its own field or in `<think>` tags.
    pub(super) fn take_thinking(&mut self) -> String {
        if self.scanned == Some(0) {
            let start = self.text.trim_start();
            if start.starts_with(THINK_OPEN) {
                self.scanned = Some(self.text.len() - start.len() + THINK_OPEN.len());
            } else if !THINK_OPEN.starts_with(start) || self.text.len() > 64 {
                self.scanned = None;
            }
        }
        if let Some(from) = self.scanned.filter(|&from| from > 0) {
            let rest = self.text.get(from..).unwrap_or_default();
            let closed = rest.find(THINK_CLOSE);
            let maybe_closing = rest.rfind('<').filter(|&offset| THINK_CLOSE.starts_with(&rest[offset..]));
            let end = closed.or(maybe_closing).unwrap_or(rest.len());
            self.thinking.push_str(&rest[..end]);
            self.scanned = closed.is_none().then_some(from + end);
        }
        std::mem::take(&mut self.thinking)
    }

    /// `input` may be an object or a JSON string. Invalid JSON is kept, so that the tool reports the error.
    pub(super) fn add_tool_call(&mut self, id: &Value, name: &Value, input: &Value) {
        let input = match input {
            Value::String(text) if !text.trim().is_empty() => {
                serde_json::from_str(text).unwrap_or_else(|_| input.clone())
            }
            Value::String(_) | Value::Null => Value::Object(Default::default()),
            _ => input.clone(),
        };
        let id = id.as_str().filter(|id| !id.is_empty());
        let id = id.map_or_else(|| format!("call_{}", self.tool_calls.len()), str::to_owned);
        self.tool_calls.push(ToolCall { id, name: get_string(name).to_owned(), input });
    }

    pub(super) fn set_model_name(&mut self, model: &Value) {
        if !get_string(model).is_empty() {
            get_string(model).clone_into(&mut self.model);
        }
    }

    /// The assistant's turn, to send back with the next request.
    pub(crate) fn into_message(self) -> Message {
        Message { tool_calls: self.tool_calls, raw: self.raw, ..Message::new(Role::Assistant, self.text) }
    }
}

/// Servers often omit fields or send nulls, so events are parsed leniently.
pub(super) fn get_string(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub(super) fn get_array(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub(super) fn get_count(value: &Value) -> u32 {
    value.as_f64().unwrap_or_default() as u32
}

/// Appends `chunk` to the string at `key`, if `target` is an object.
pub(super) fn append_string(target: &mut Value, key: &str, chunk: &str) {
    match target.get_mut(key) {
        Some(Value::String(text)) => text.push_str(chunk),
        _ => set_field(target, key, chunk.into()),
    }
}

pub(super) fn set_field(target: &mut Value, key: &str, value: Value) {
    if let Value::Object(fields) = target {
        fields.insert(key.to_owned(), value);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn think_tags_stream_as_thinking_however_they_are_split() {
        let mut reply = Reply::new();
        let mut thinking = String::new();
        for letter in "\n<think>a < b, né?</think>SELECT 1".chars() {
            reply.text.push(letter);
            thinking += &reply.take_thinking();
        }
        assert_eq!(thinking, "a < b, né?");
    }
}
