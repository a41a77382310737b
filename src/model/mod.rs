//! Model requests: wire formats, streaming and retries.

mod anthropic;
mod caching;
mod chat;
mod function;
mod http;
mod reply;
mod responses;
mod retry;
mod sse;

use serde::Deserialize;
use tsify::Tsify;

#[cfg(fuzzing)]
pub(crate) use http::decode_chunks;
pub(crate) use reply::Reply;

use crate::error::Result;
use crate::host::{ModelTransport, Timer};
use crate::message::{Message, ToolSpec};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Tsify)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Api {
    Chat,
    Responses,
    Anthropic,
    Function,
}

/// All that the core knows of a model. Its key, headers and fetch stay with the host.
#[derive(Clone, Debug, Deserialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ModelSpec {
    pub api: Api,
    pub name: String,
    /// Cache key component that isolates this model's answers from other models'.
    pub id: String,
    /// Where requests go, for messages.
    #[serde(default)]
    pub origin: String,
    /// Whether that is the provider's own server rather than a compatible one.
    #[serde(default)]
    pub official: bool,
    #[serde(default)]
    pub effort: Option<String>,
    #[serde(default)]
    pub max_tokens: Option<u32>,
    /// Whether it takes OpenAI's `prompt_cache_breakpoint`.
    #[serde(default)]
    pub has_cache_breakpoints: bool,
}

pub(crate) struct Request<'a> {
    pub model: &'a ModelSpec,
    pub messages: &'a [Message],
    pub tools: &'a [ToolSpec],
    /// Whether an earlier reply to this question was truncated, so that a default token limit is raised.
    pub follows_truncation: bool,
}

/// Returns one complete reply. `on_thinking` receives the model's thinking as it arrives, and `on_retry` the
/// delay in milliseconds before each retry.
pub(crate) async fn request_completion(
    transport: &dyn ModelTransport,
    timer: &dyn Timer,
    request: &Request<'_>,
    on_thinking: &dyn Fn(&str),
    on_retry: &dyn Fn(u32),
) -> Result<Reply> {
    let mut body = http::build_request_body(request);
    let mut retry_count = 0;
    let mut reply = loop {
        let result = match &mut body {
            Some(body) => http::request_completion(transport, request.model, body, on_thinking).await,
            None => function::request_completion(transport, request, on_thinking).await,
        };
        let delay_ms = match result {
            Ok(reply) => break reply,
            Err(error) => retry::get_retry_delay_ms(&error, retry_count).ok_or(error)?,
        };
        retry_count += 1;
        on_retry(delay_ms);
        timer.sleep(delay_ms).await?;
    };
    if reply.model.is_empty() {
        reply.model.clone_from(&request.model.name);
    }
    Ok(reply)
}
