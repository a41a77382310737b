//! Anthropic's Messages API.

use serde_json::{Value, json};

use super::Request;
use super::caching::build_system_blocks;
use super::reply::{Reply, append_string, get_array, get_count, get_string, set_field};
use crate::message::Role;

/// The API requires a limit, and thinking counts towards it. Every current Claude model accepts twice the larger one.
const MAX_TOKENS: u32 = 8_192;
const MAX_TOKENS_THINKING: u32 = 32_000;

pub(crate) fn build_request_body(request: &Request) -> Value {
    let model = request.model;
    // Claude thinks without being asked to. Another vendor's model behind this API may have a lower maximum.
    let may_think = model.effort.is_some() || model.official || model.name.contains("claude");
    let default_limit = if may_think { MAX_TOKENS_THINKING } else { MAX_TOKENS };
    let limit = model.max_tokens.unwrap_or(if request.follows_truncation { 2 * default_limit } else { default_limit });
    let mut body = json!({ "model": model.name, "stream": true, "max_tokens": limit });
    let mut messages: Vec<Value> = Vec::new();
    for message in request.messages {
        let block = match message.role {
            Role::System => {
                let blocks = build_system_blocks(message, "text", "cache_control", json!({ "type": "ephemeral" }));
                set_field(&mut body, "system", blocks);
                continue;
            }
            Role::Assistant => {
                let content =
                    if get_array(&message.raw).is_empty() { json!(message.content) } else { message.raw.clone() };
                messages.push(json!({ "role": "assistant", "content": content }));
                continue;
            }
            Role::Tool => {
                json!({ "type": "tool_result", "tool_use_id": message.tool_call_id, "content": message.content })
            }
            Role::User => json!({ "type": "text", "text": message.content }),
        };
        // The results of one round of calls must share one user turn.
        match messages.last_mut().filter(|last| last["role"] == "user").map(|last| &mut last["content"]) {
            Some(Value::Array(blocks)) => blocks.push(block),
            _ => messages.push(json!({ "role": "user", "content": [block] })),
        }
    }
    set_field(&mut body, "messages", messages.into());
    if !request.tools.is_empty() {
        let tools = request.tools.iter();
        let tools = tools.map(
            |tool| json!({ "name": tool.name, "description": tool.description, "input_schema": tool.input_schema }),
        );
        set_field(&mut body, "tools", tools.collect());
    }
    if let Some(effort) = &model.effort {
        set_field(&mut body, "thinking", json!({ "type": "adaptive", "display": "summarized" }));
        set_field(&mut body, "output_config", json!({ "effort": effort }));
    }
    body
}

/// Applies one event, or a complete message from a server that ignored `stream`.
pub(crate) fn apply_event(reply: &mut Reply, event: &Value) {
    match get_string(&event["type"]) {
        "message_start" => read_message(reply, &event["message"]),
        "message" => read_message(reply, event),
        "content_block_start" => start_block(reply, &event["content_block"]),
        "content_block_delta" => read_delta(reply, event),
        "message_delta" => {
            read_stop(reply, &event["delta"]);
            read_usage(reply, &event["usage"]);
        }
        "message_stop" => reply.finished = true,
        _ => {}
    }
}

fn read_message(reply: &mut Reply, message: &Value) {
    reply.set_model_name(&message["model"]);
    get_array(&message["content"]).iter().for_each(|block| start_block(reply, block));
    read_stop(reply, message);
    read_usage(reply, &message["usage"]);
}

fn start_block(reply: &mut Reply, block: &Value) {
    reply.text.push_str(get_string(&block["text"]));
    reply.thinking.push_str(get_string(&block["thinking"]));
    match &mut reply.raw {
        Value::Array(blocks) => blocks.push(block.clone()),
        raw => *raw = json!([block]),
    }
}

fn read_delta(reply: &mut Reply, event: &Value) {
    let delta = &event["delta"];
    reply.text.push_str(get_string(&delta["text"]));
    reply.thinking.push_str(get_string(&delta["thinking"]));
    let Some(block) = reply.raw.get_mut(get_count(&event["index"]) as usize) else { return };
    for key in ["text", "thinking", "signature", "partial_json"] {
        if let Some(chunk) = delta[key].as_str() {
            append_string(block, key, chunk);
        }
    }
}

fn read_stop(reply: &mut Reply, event: &Value) {
    let reason = get_string(&event["stop_reason"]);
    reply.finished |= !reason.is_empty();
    reply.truncated |= matches!(reason, "max_tokens" | "model_context_window_exceeded");
    reply.refused |= reason == "refusal";
}

/// Counts are running totals, and `input_tokens` leaves out what the cache read or wrote.
fn read_usage(reply: &mut Reply, usage: &Value) {
    let cached = get_count(&usage["cache_read_input_tokens"]);
    let input = get_count(&usage["input_tokens"]).saturating_add(get_count(&usage["cache_creation_input_tokens"]));
    let tokens = &mut reply.tokens;
    tokens.input = tokens.input.max(input.saturating_add(cached));
    tokens.cached = tokens.cached.max(cached);
    tokens.output = tokens.output.max(get_count(&usage["output_tokens"]));
}

pub(crate) fn finish_reply(reply: &mut Reply) {
    let Value::Array(mut blocks) = reply.raw.take() else { return };
    // The API sends empty text blocks, but rejects them in a request.
    blocks.retain(|block| block["type"] != "text" || !get_string(&block["text"]).trim().is_empty());
    for block in blocks.iter_mut().filter(|block| block["type"] == "tool_use") {
        let streamed = block.as_object_mut().and_then(|block| block.shift_remove("partial_json"));
        reply.add_tool_call(&block["id"], &block["name"], streamed.as_ref().unwrap_or(&block["input"]));
        let input = reply.tool_calls.last().map(|call| call.input.clone()).filter(Value::is_object);
        set_field(block, "input", input.unwrap_or_else(|| json!({})));
    }
    reply.raw = blocks.into();
}
