//! What each audience may see of a trace.

use serde::Deserialize;
use serde_json::Value;

use super::{StageKind, Trace, TraceStage};
use crate::error::ErrorCode;
use crate::json::to_raw_json;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Audience {
    /// The application that made the call, which sees everything.
    Application,
    /// Holds no stored value. Model text is prompts, replies, thinking and tool calls.
    Store { keeps_model_text: bool },
    /// A client of `handler`, which sees no prompt and no message from the server's model, database or store.
    Client { sends_thinking: bool },
}

impl Trace {
    pub(crate) fn redact(&mut self, audience: Audience) {
        if let Audience::Client { .. } = audience {
            self.examples.clear();
            self.metadata = None;
        }
        self.stages.iter_mut().for_each(|stage| stage.redact(audience));
    }
}

impl TraceStage {
    /// Has no wildcard for the kind of stage, so that a new one does not compile until it has been classified.
    pub(crate) fn redact(&mut self, audience: Audience) {
        let (is_client, hides_model_text) = match audience {
            Audience::Application => return,
            Audience::Store { keeps_model_text } => (false, !keeps_model_text),
            Audience::Client { sends_thinking } => (true, !sends_thinking),
        };
        match self.stage {
            StageKind::Start
            | StageKind::Routing
            | StageKind::Retry
            | StageKind::Validation
            | StageKind::Execution
            | StageKind::Final => {}
            StageKind::Cache => {
                if is_client && self.parse_data().get("error").is_some() {
                    self.set_field("error", "The server's store failed");
                    "The server's store failed, so the call continued without it".clone_into(&mut self.detail);
                }
            }
            StageKind::Grounding => self.clear_fields(is_client, &["examples"]),
            StageKind::Thinking => self.clear_fields(hides_model_text, &["text"]),
            StageKind::Generation => {
                // Many models write their thinking into the reply itself.
                self.clear_fields(hides_model_text, &["reply"]);
                self.clear_fields(hides_model_text || is_client, &["messages", "toolCalls"]);
            }
            StageKind::Tool => {
                self.clear_fields(hides_model_text && !is_client, &["arguments"]);
                self.clear_fields(hides_model_text || is_client, &["result"]);
            }
            StageKind::Refinement => {
                if !is_client && self.parse_data()["kind"] == "spelling" {
                    self.clear_fields(true, &["query"]);
                    "Used a stored spelling".clone_into(&mut self.detail);
                }
            }
            StageKind::Error => {
                let code = ErrorCode::deserialize(&self.parse_data()["code"]).unwrap_or(ErrorCode::Internal);
                // An engine's message can quote a row.
                let message = get_fallback_message(code).filter(|_| is_client || code == ErrorCode::Database);
                if let Some(message) = message {
                    self.set_field("message", message);
                    message.clone_into(&mut self.detail);
                }
            }
        }
    }

    fn parse_data(&self) -> Value {
        serde_json::from_str(self.data.get()).unwrap_or_default()
    }

    fn set_field(&mut self, name: &str, text: &str) {
        let mut data = self.parse_data();
        data[name] = text.into();
        self.data = to_raw_json(&data);
    }

    fn clear_fields(&mut self, condition: bool, names: &[&str]) {
        if !condition {
            return;
        }
        let mut data = self.parse_data();
        for name in names {
            match data.get_mut(name) {
                Some(Value::String(text)) => text.clear(),
                Some(Value::Array(items)) => items.clear(),
                Some(value) => *value = Value::Null,
                None => {}
            }
        }
        self.data = to_raw_json(&data);
    }
}

/// The message that replaces one which may quote a prompt, a host or a hidden name.
fn get_fallback_message(code: ErrorCode) -> Option<&'static str> {
    match code {
        ErrorCode::Config => Some("The server is not set up to answer this. Its log says why."),
        ErrorCode::Model => Some("The model gave no usable reply. Try again in a moment."),
        ErrorCode::Database => Some("The database could not run the query."),
        ErrorCode::Storage => Some("The server's store failed. Try again in a moment."),
        ErrorCode::InvalidQuery
        | ErrorCode::Timeout
        | ErrorCode::Aborted
        | ErrorCode::TooLarge
        | ErrorCode::Network
        | ErrorCode::Internal => None,
    }
}
