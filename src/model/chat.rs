//! OpenAI's Chat Completions, and the servers compatible with it.

use serde_json::{Value, json};

use super::Request;
use super::caching::add_openai_breakpoint;
use super::reply::{Reply, append_string, get_array, get_count, get_string, set_field};
use crate::message::{Message, Role, Tokens};

pub(crate) fn build_request_body(request: &Request) -> Value {
    let model = request.model;
    let messages: Vec<Value> = request.messages.iter().map(serialize_message).collect();
    let mut body = json!({ "model": model.name, "stream": true, "stream_options": { "include_usage": true } });
    set_field(&mut body, "messages", messages.into());
    add_openai_breakpoint(&mut body, request, "messages", "text");
    if !request.tools.is_empty() {
        let tools = request.tools.iter().map(|tool| {
            let function =
                json!({ "name": tool.name, "description": tool.description, "parameters": tool.input_schema });
            json!({ "type": "function", "function": function })
        });
        set_field(&mut body, "tools", tools.collect());
    }
    if let Some(effort) = &model.effort {
        set_field(&mut body, "reasoning_effort", effort.as_str().into());
    }
    if let Some(tokens) = model.max_tokens {
        // Ollama and others accept only the older name, which OpenAI's reasoning models reject.
        set_field(&mut body, if model.official { "max_completion_tokens" } else { "max_tokens" }, tokens.into());
    }
    body
}

fn serialize_message(message: &Message) -> Value {
    match message.role {
        Role::Assistant if message.raw.is_object() => message.raw.clone(),
        Role::Tool => json!({ "role": "tool", "tool_call_id": message.tool_call_id, "content": message.content }),
        role => json!({ "role": role, "content": message.content }),
    }
}

/// Applies one chunk, or a complete response from a server that ignored `stream`.
pub(crate) fn apply_event(reply: &mut Reply, event: &Value) {
    reply.set_model_name(&event["model"]);
    let usage = &event["usage"];
    if usage.is_object() {
        let cached = get_count(&usage["prompt_tokens_details"]["cached_tokens"])
            .max(get_count(&usage["prompt_cache_hit_tokens"]));
        reply.tokens = Tokens {
            input: get_count(&usage["prompt_tokens"]),
            output: get_count(&usage["completion_tokens"]),
            cached,
        };
    }
    let choice = &event["choices"][0];
    let reason = get_string(&choice["finish_reason"]).to_ascii_lowercase();
    reply.finished |= !reason.is_empty() || choice["message"].is_object() && !choice["delta"].is_object();
    // Some servers stop for a reason of their own, part of the way through.
    reply.truncated |= matches!(
        reason.as_str(),
        "length" | "model_length" | "max_tokens" | "error" | "abort" | "aborted" | "insufficient_system_resource"
    );
    // Gemini appends the cause, as in `content_filter: RECITATION`, and some gateways send only the cause.
    reply.refused |= reason.starts_with("content_filter")
        || matches!(reason.as_str(), "recitation" | "safety" | "blocklist" | "prohibited_content" | "spii" | "refusal");

    if !reply.raw.is_object() {
        reply.raw = json!({ "role": "assistant" });
    }
    let delta = choice["delta"].as_object().or(choice["message"].as_object());
    let mut has_thinking = false;
    for (key, value) in delta.into_iter().flatten().filter(|(_, value)| !value.is_null()) {
        match key.as_str() {
            "content" => {
                reply.text.push_str(get_string(value));
                reply.text.extend(get_array(value).iter().map(|part| get_string(&part["text"])));
            }
            "refusal" => {
                reply.text.push_str(get_string(value));
                reply.refused |= !get_string(value).is_empty();
            }
            "reasoning" | "reasoning_content" => {
                append_string(&mut reply.raw, key, get_string(value));
                // Some servers send the same thinking under both names.
                if !has_thinking {
                    reply.thinking.push_str(get_string(value));
                    has_thinking = !get_string(value).is_empty();
                }
            }
            "tool_calls" => get_array(value).iter().for_each(|chunk| merge_call(&mut reply.raw, chunk)),
            "reasoning_details" => match reply.raw.get_mut(key) {
                Some(Value::Array(details)) => details.extend_from_slice(get_array(value)),
                _ => set_field(&mut reply.raw, key, value.clone()),
            },
            "extra_content" => set_field(&mut reply.raw, key, value.clone()),
            _ => {}
        }
    }
}

/// A chunk belongs to the latest call with its id, or else with its index. Some servers set every index to 0, or omit it.
fn merge_call(message: &mut Value, chunk: &Value) {
    if !message["tool_calls"].is_array() {
        set_field(message, "tool_calls", json!([]));
    }
    let Some(Value::Array(calls)) = message.get_mut("tool_calls") else { return };
    let (id, index, name) = (get_string(&chunk["id"]), &chunk["index"], get_string(&chunk["function"]["name"]));
    let call_position = calls.iter().rev().take(64).position(|call| match (id, index) {
        ("", Value::Null) => name.is_empty(),
        ("", _) => call["index"] == *index,
        _ => call["id"] == id,
    });
    if call_position.is_none() {
        let id = if id.is_empty() { format!("call_{}", calls.len()) } else { id.to_owned() };
        calls
            .push(json!({ "id": id, "index": index, "type": "function", "function": { "name": "", "arguments": "" } }));
    }
    let Some(call) = calls.iter_mut().nth_back(call_position.unwrap_or(0)) else { return };
    if !chunk["extra_content"].is_null() {
        set_field(call, "extra_content", chunk["extra_content"].clone());
    }
    let function = &mut call["function"];
    if function["name"] != name {
        append_string(function, "name", name);
    }
    match &chunk["function"]["arguments"] {
        arguments @ Value::Object(_) => append_string(function, "arguments", &arguments.to_string()),
        arguments => append_string(function, "arguments", get_string(arguments)),
    }
}

pub(crate) fn finish_reply(reply: &mut Reply) {
    let mut message = reply.raw.take();
    set_field(&mut message, "content", reply.text.as_str().into());
    for call in message.get_mut("tool_calls").and_then(Value::as_array_mut).into_iter().flatten() {
        reply.add_tool_call(&call["id"], &call["function"]["name"], &call["function"]["arguments"]);
        call.as_object_mut().map(|call| call.shift_remove("index"));
    }
    reply.raw = message;
}
