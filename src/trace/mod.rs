//! The record of one question.

mod recorder;
mod redact;

use indexmap::IndexMap;
pub(crate) use recorder::{StageListener, TraceRecorder};
pub(crate) use redact::Audience;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;
use tsify::Tsify;

use crate::config::{Pipeline, Share};
use crate::diagnostic::Diagnostic;
use crate::error::ErrorCode;
use crate::language::Language;
use crate::message::{Message, Tokens, ToolCall};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, Tsify)]
pub(crate) struct Example {
    pub question: String,
    pub query: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Tsify)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Reason {
    Write,
    Unanswerable,
    Unclear,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Tsify)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Status {
    Answered,
    Translated,
    Declined,
    Failed,
}

/// Why a query was changed or sent back to the model.
#[derive(Clone, Copy, Debug, Serialize, Tsify)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Refinement {
    /// An autofix was applied.
    Fix,
    /// A literal was replaced with the stored value.
    Spelling,
    /// Sent back with an error.
    Repair,
    /// Sent back with a `suspect-` warning.
    SecondLook,
    /// The model asked for more tables.
    Tables,
}

#[derive(Clone, Copy, Debug, Serialize, Tsify)]
#[serde(tag = "stage", content = "data", rename_all = "lowercase")]
pub(crate) enum StageData<'a> {
    Start {
        question: &'a str,
    },
    Routing {
        languages: &'a [Language],
        pipeline: Pipeline,
        algorithms: &'a [&'a str],
        #[serde(skip_serializing_if = "Option::is_none")]
        model: Option<&'a str>,
    },
    Cache {
        hit: bool,
        /// The model that wrote the cached query.
        #[serde(skip_serializing_if = "Option::is_none")]
        model: Option<&'a str>,
        /// Why the store could not be used.
        #[serde(skip_serializing_if = "Option::is_none")]
        error: Option<&'a str>,
    },
    Grounding {
        tables: &'a [String],
        relationships: &'a [String],
        examples: &'a [Example],
        /// How many tables or labels there are in all.
        total: usize,
    },
    Thinking {
        text: &'a str,
    },
    /// The model's request failed, and is sent again after a delay.
    Retry {
        #[serde(rename = "delayMs")]
        delay_ms: u32,
    },
    Generation {
        model: &'a str,
        messages: &'a [Message],
        reply: &'a str,
        #[serde(rename = "toolCalls")]
        tool_calls: &'a [ToolCall],
    },
    Tool {
        name: &'a str,
        #[tsify(type = "unknown")]
        arguments: &'a Value,
        result: &'a str,
    },
    Validation {
        query: &'a str,
        ok: bool,
        diagnostics: &'a [Diagnostic],
    },
    Refinement {
        kind: Refinement,
        /// The query after a fix, or the one that goes back to the model.
        query: &'a str,
        diagnostics: &'a [Diagnostic],
    },
    Execution {
        columns: &'a [String],
        #[serde(rename = "rowCount")]
        row_count: usize,
        truncated: bool,
    },
    Final {
        status: Status,
    },
    Error {
        code: ErrorCode,
        message: &'a str,
    },
}

/// The tag of a [`StageData`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum StageKind {
    Start,
    Routing,
    Cache,
    Grounding,
    Thinking,
    Retry,
    Generation,
    Tool,
    Validation,
    Refinement,
    Execution,
    Final,
    Error,
}

/// A recorded [`StageData`]. Its data is JSON text, which both the store and the host take as it is.
#[derive(Clone, Debug, Serialize, Deserialize, Tsify)]
#[serde(rename_all = "camelCase")]
#[tsify(type = "StageData & { detail: string; elapsedMs: number; tokens: Tokens }")]
pub(crate) struct TraceStage {
    pub stage: StageKind,
    pub data: Box<RawValue>,
    pub detail: String,
    pub elapsed_ms: f64,
    /// The total of all model calls so far.
    pub tokens: Tokens,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, Tsify)]
pub(crate) struct ModelUsage {
    pub calls: u32,
    pub input: u32,
    pub output: u32,
    pub cached: u32,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Usage {
    pub calls: u32,
    /// All input tokens, the cached ones included.
    pub input: u32,
    pub output: u32,
    pub cached: u32,
    #[tsify(type = "Record<string, ModelUsage>")]
    pub by_model: IndexMap<String, ModelUsage>,
}

#[derive(Clone, Debug, Serialize, Deserialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Trace {
    pub id: String,
    pub started_at: String,
    pub question: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub conversation: Option<String>,
    /// The skill that answered, with the values of its question's placeholders.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[tsify(type = "{ name: string; values: Record<string, string> }")]
    pub skill: Option<Value>,
    /// For a follow-up, its conversation.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub follows_in: Option<String>,
    pub share: Share,
    pub status: Status,
    /// With the model's own literals, which may differ from those of the query that ran.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub query: Option<String>,
    /// The tables or labels whose columns the model was shown.
    pub tables: Vec<String>,
    pub relationships: Vec<String>,
    pub examples: Vec<Example>,
    pub stages: Vec<TraceStage>,
    pub usage: Usage,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rating: Option<u8>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub comment: Option<String>,
    /// The call's `metadata` option.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[tsify(type = "Record<string, unknown>")]
    pub metadata: Option<Box<RawValue>>,
}
