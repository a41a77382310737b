//! The I/O that a call needs. `bindings` implements these traits on JavaScript objects, and the tests in memory.
//!
//! Every operation fails with `aborted` or `timeout` once the call has ended, so the core has no cancellation logic.

use std::pin::Pin;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tsify::Tsify;

use crate::error::Result;
use crate::message::{Message, ToolSpec};

pub(crate) type BoxFuture<'a, T> = Pin<Box<dyn Future<Output = T> + 'a>>;

pub(crate) trait Database {
    /// Runs one of the core's own queries, and returns its rows.
    fn fetch_rows<'a>(&'a self, query: Query<'a>) -> BoxFuture<'a, Result<Vec<Vec<Value>>>>;
    /// Runs a query whose rows are the call's result. They stay with the host.
    fn run_query<'a>(&'a self, query: Query<'a>, options: ResultOptions<'a>) -> BoxFuture<'a, Result<ResultSummary>>;
}

pub(crate) trait ModelTransport {
    /// Posts `body` to the model's endpoint.
    fn post<'a>(&'a self, body: &'a str) -> BoxFuture<'a, Result<HttpResponse<'a>>>;
    /// Calls a model that is a function. Each chunk is a string or an object.
    fn generate<'a>(&'a self, messages: &'a [Message], tools: &'a [ToolSpec]) -> Box<dyn ChunkStream<Value> + 'a>;
    /// Removes the API key, which the core never holds, from a server's or a runtime's message.
    fn redact_secrets(&self, message: &str) -> String;
}

pub(crate) trait KeyValueStore {
    /// With `max_length`, returns only the start of each value.
    fn get_many<'a>(
        &'a self,
        keys: &'a [String],
        max_length: Option<u32>,
    ) -> BoxFuture<'a, Result<Vec<Option<String>>>>;
    /// What follows `prefix` in each key that has it, in order.
    fn list_suffixes<'a>(&'a self, prefix: &'a str) -> BoxFuture<'a, Result<Vec<String>>>;
    fn put_many<'a>(&'a self, entries: &'a [(String, String)]) -> BoxFuture<'a, Result<()>>;
    fn delete_many<'a>(&'a self, keys: &'a [String]) -> BoxFuture<'a, Result<()>>;
    /// Makes the keys under `prefix` that a lagging listing has missed read as absent.
    fn invalidate_prefix<'a>(&'a self, _prefix: &'a str) -> BoxFuture<'a, Result<()>> {
        Box::pin(std::future::ready(Ok(())))
    }
}

/// Each of a time zone's offsets in minutes, after the epoch second at which it starts, newest first.
#[cfg(feature = "sql")]
pub(crate) type ZoneTransitions = Vec<(f64, i32)>;

pub(crate) trait Timer {
    /// Milliseconds since the call began.
    fn get_elapsed_ms(&self) -> f64;
    fn sleep(&self, duration_ms: u32) -> BoxFuture<'_, Result<()>>;
    /// Takes milliseconds on its first call for a zone.
    #[cfg(feature = "sql")]
    fn list_zone_transitions(&self, time_zone: &str) -> ZoneTransitions;
}

/// The application's own functions.
pub(crate) trait Callbacks {
    /// Runs one of the `tools` of `investigate`, and returns its result as text.
    fn run_tool<'a>(&'a self, name: &'a str, input: &'a Value) -> BoxFuture<'a, Result<String>>;
    /// The similarity of each of `texts` to `question`, by `embed`.
    fn score_similarity<'a>(&'a self, question: &'a str, texts: &'a [&'a str]) -> BoxFuture<'a, Result<Vec<f64>>>;
}

/// A model's reply as it arrives. Dropping it before its end cancels the request.
pub(crate) trait ChunkStream<T> {
    fn read_chunk(&mut self) -> BoxFuture<'_, Result<Option<T>>>;
}

pub(crate) struct HttpResponse<'a> {
    /// 0 for a redirect that a browser hides.
    pub status: u32,
    pub retry_after_ms: Option<u32>,
    /// The `x-should-retry` header.
    pub should_retry: Option<bool>,
    pub body: Box<dyn ChunkStream<String> + 'a>,
}

#[derive(Clone, Copy, Debug, Serialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Query<'a> {
    pub text: &'a str,
    #[tsify(type = "unknown[] | Record<string, unknown> | null")]
    pub params: &'a Value,
    pub max_rows: u32,
    /// 0 for no timeout.
    pub timeout_ms: u32,
}

#[derive(Clone, Copy, Debug, Serialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ResultOptions<'a> {
    pub mode: RunMode,
    pub max_bytes: u32,
    /// How many rows precede the result, and are discarded.
    pub skipped_row_count: u32,
    /// The names to give the columns, where they are not the engine's.
    pub columns: &'a [String],
    /// The indexes of the columns that hold JSON text.
    pub json_columns: &'a [usize],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Tsify)]
#[serde(rename_all = "lowercase")]
pub(crate) enum RunMode {
    Read,
    /// A read whose rows the core gets too, for a model that may see them.
    Sample,
    Write,
}

/// What the core learns of a result.
#[derive(Debug, Default, Deserialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ResultSummary {
    pub columns: Vec<String>,
    pub row_count: usize,
    pub truncated: bool,
    /// The columns in which the driver may have lost digits.
    pub inexact_columns: Vec<String>,
    /// Only in [`RunMode::Sample`].
    #[serde(default)]
    #[tsify(type = "unknown[][]")]
    pub rows: Vec<Value>,
}

/// A database with the timeout for the core's own queries.
#[derive(Clone, Copy)]
pub(crate) struct RowReader<'a> {
    pub database: &'a dyn Database,
    pub timeout_ms: u32,
}

impl RowReader<'_> {
    pub(crate) fn with_timeout(self, timeout_ms: u32) -> Self {
        Self { timeout_ms, ..self }
    }

    /// `params` may be null.
    pub(crate) async fn fetch_rows(self, text: &str, params: &Value, max_rows: u32) -> Result<Vec<Vec<Value>>> {
        self.database.fetch_rows(Query { text, params, max_rows, timeout_ms: self.timeout_ms }).await
    }
}
