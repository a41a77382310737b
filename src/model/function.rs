//! A model that is a function of the host's.

use serde_json::Value;

use super::reply::{Reply, get_array, get_count, get_string};
use super::{Request, retry};
use crate::error::{Error, Result};
use crate::host::ModelTransport;
use crate::limits;
use crate::message::Tokens;

pub(crate) async fn request_completion(
    transport: &dyn ModelTransport,
    request: &Request<'_>,
    on_thinking: &dyn Fn(&str),
) -> Result<Reply> {
    let mut reply = Reply::new();
    let mut received_bytes = 0;
    let mut stream = transport.generate(request.messages, request.tools);
    while let Some(chunk) = stream.read_chunk().await.map_err(classify_error)? {
        // An empty chunk counts too, so that an endless stream of them ends.
        received_bytes += chunk.as_str().map_or_else(|| chunk.to_string().len(), |text| text.len() + 1);
        limits::check_size("model's reply", received_bytes, limits::MAX_REPLY_BYTES)?;
        apply_chunk(&mut reply, &chunk);
        on_thinking(&reply.take_thinking());
    }
    Ok(reply)
}

/// The host puts the provider's error codes in `origin`.
fn classify_error(mut error: Error) -> Error {
    if error.status.is_some() || error.retryable.is_some() {
        let (status, kind) = (error.status.unwrap_or_default(), error.origin.as_deref().unwrap_or_default());
        error.retryable = Some(retry::is_retryable(status.into(), kind, &error.message, error.retryable));
    }
    error
}

fn apply_chunk(reply: &mut Reply, chunk: &Value) {
    reply.text.extend([get_string(chunk), get_string(&chunk["text"])]);
    reply.thinking.push_str(get_string(&chunk["thinking"]));
    reply.set_model_name(&chunk["model"]);
    reply.truncated |= chunk["truncated"] == true;
    reply.refused |= chunk["refused"] == true;
    for call in get_array(&chunk["toolCalls"]) {
        reply.add_tool_call(&call["id"], &call["name"], call.get("input").unwrap_or(&call["arguments"]));
    }
    if let Some(usage) = chunk.get("usage") {
        reply.tokens = Tokens {
            input: get_count(&usage["input"]),
            output: get_count(&usage["output"]),
            cached: get_count(&usage["cached"]),
        };
    }
    if let Some(raw) = chunk.get("raw") {
        reply.raw = raw.clone();
    }
}
