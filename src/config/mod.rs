//! The settings that may change from one question to the next.

mod reader;

pub(crate) use reader::{Integer, OptionReader, Override, create_invalid_error};
use serde::{Deserialize, Serialize};
use tsify::Tsify;

use crate::limits;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, Tsify)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Share {
    Shape,
    Values,
    Rows,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Tsify)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Pipeline {
    Direct,
    Agentic,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Tsify)]
#[serde(rename_all = "lowercase")]
pub(crate) enum OnUnknownValue {
    Clarify,
    Warn,
}

#[derive(Clone, Debug, Serialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Config {
    /// What may be sent to the model. Default "shape": no stored value.
    pub share: Share,
    /// Default "direct": no tools, one call.
    pub pipeline: Pipeline,
    /// Where no stored value matches a filter. Default "clarify": decline with `choices`. "warn" runs the query.
    pub on_unknown_value: OnUnknownValue,
    /// Further model calls after the first, whatever their reason. Default 2.
    pub max_repairs: u32,
    /// Tool rounds. Default 4 in the agentic pipeline, 8 in `investigate`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_steps: Option<u32>,
    /// Default 500, at most 25,000.
    pub max_rows: u32,
    /// Rows past this size are cut, and the result says `truncated`. Default 32 MB.
    pub max_result_bytes: u32,
    /// Refuses a query whose plan is estimated to read more rows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_rows_scanned: Option<f64>,
    /// For a whole question; 0 for none. Default 120,000.
    pub timeout_ms: u32,
    /// For one query; 0 for none. Default 30,000.
    pub query_timeout_ms: u32,
    /// How much of the prompt the schema may take. Default 2,800.
    pub schema_tokens: u32,
    /// The most tables or labels shown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub schema_top_k: Option<u32>,
    /// The most relationships shown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub patterns_top_k: Option<u32>,
    /// Whether a question that was asked before reuses its query. Default true.
    pub cache: bool,
    /// Whether a SQL database's tables are sampled to learn their columns' formats. Default true.
    pub profile: bool,
    /// Whether answered questions become examples for later ones. Default false.
    pub memory: bool,
    /// Default 256.
    pub memory_size: u32,
    /// Default 3.
    pub examples_top_k: u32,
    /// Default 32.
    pub max_traces: u32,
    /// How many of a conversation's latest turns are stored. Default 100.
    pub max_turns: u32,
    /// How many conversations a user, or else a namespace, keeps. Past it, the least recently continued is deleted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_conversations: Option<u32>,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            share: Share::Shape,
            pipeline: Pipeline::Direct,
            on_unknown_value: OnUnknownValue::Clarify,
            max_repairs: 2,
            max_steps: None,
            max_rows: 500,
            max_result_bytes: 32 << 20,
            max_rows_scanned: None,
            timeout_ms: 120_000,
            query_timeout_ms: 30_000,
            schema_tokens: 2_800,
            schema_top_k: None,
            patterns_top_k: None,
            cache: true,
            profile: true,
            memory: false,
            memory_size: 256,
            examples_top_k: 3,
            max_traces: 32,
            max_turns: 100,
            max_conversations: None,
        }
    }
}

/// JavaScript's timers fire at once past this.
const MAX_TIMEOUT_MS: u32 = i32::MAX as u32;

/// Changes to a [`Config`]. A field whose type is an `Option` is reset by `null`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct ConfigPatch {
    share: Override<Share>,
    pipeline: Override<Pipeline>,
    on_unknown_value: Override<OnUnknownValue>,
    max_repairs: Override<Integer<0, 100>>,
    max_steps: Override<Option<Integer<0>>>,
    max_rows: Override<Integer<1, { limits::MAX_ROWS }>>,
    max_result_bytes: Override<Integer<1>>,
    max_rows_scanned: Override<Option<f64>>,
    timeout_ms: Override<Integer<0, MAX_TIMEOUT_MS>>,
    query_timeout_ms: Override<Integer<0, MAX_TIMEOUT_MS>>,
    schema_tokens: Override<Integer<1>>,
    schema_top_k: Override<Option<Integer<1>>>,
    patterns_top_k: Override<Option<Integer<0>>>,
    cache: Override<bool>,
    profile: Override<bool>,
    memory: Override<bool>,
    memory_size: Override<Integer<0>>,
    examples_top_k: Override<Integer<0>>,
    max_traces: Override<Integer<0>>,
    max_turns: Override<Integer<1>>,
    max_conversations: Override<Option<Integer<1>>>,
}

impl Config {
    pub(crate) fn apply(&mut self, patch: ConfigPatch) {
        patch.share.apply_to(&mut self.share);
        patch.pipeline.apply_to(&mut self.pipeline);
        patch.on_unknown_value.apply_to(&mut self.on_unknown_value);
        patch.max_repairs.apply_to(&mut self.max_repairs);
        patch.max_steps.apply_to_optional(&mut self.max_steps);
        patch.max_rows.apply_to(&mut self.max_rows);
        patch.max_result_bytes.apply_to(&mut self.max_result_bytes);
        patch.max_rows_scanned.apply_to(&mut self.max_rows_scanned);
        patch.timeout_ms.apply_to(&mut self.timeout_ms);
        patch.query_timeout_ms.apply_to(&mut self.query_timeout_ms);
        patch.schema_tokens.apply_to(&mut self.schema_tokens);
        patch.schema_top_k.apply_to_optional(&mut self.schema_top_k);
        patch.patterns_top_k.apply_to_optional(&mut self.patterns_top_k);
        patch.cache.apply_to(&mut self.cache);
        patch.profile.apply_to(&mut self.profile);
        patch.memory.apply_to(&mut self.memory);
        patch.memory_size.apply_to(&mut self.memory_size);
        patch.examples_top_k.apply_to(&mut self.examples_top_k);
        patch.max_traces.apply_to(&mut self.max_traces);
        patch.max_turns.apply_to(&mut self.max_turns);
        patch.max_conversations.apply_to_optional(&mut self.max_conversations);
    }
}
