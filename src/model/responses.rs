//! OpenAI's Responses API.

use serde_json::{Value, json};

use super::Request;
use super::caching::add_openai_breakpoint;
use super::reply::{Reply, get_array, get_count, get_string, set_field};
use crate::message::{Role, Tokens};

pub(crate) fn build_request_body(request: &Request) -> Value {
    let model = request.model;
    let mut input = Vec::new();
    for message in request.messages {
        match message.role {
            Role::Assistant if message.raw.is_array() => input.extend_from_slice(get_array(&message.raw)),
            Role::Tool => {
                input.push(json!({ "type": "function_call_output", "call_id": message.tool_call_id, "output": message.content }));
            }
            role => input.push(json!({ "role": role, "content": message.content })),
        }
    }
    // Nothing is kept at the provider, so reasoning must travel, encrypted, with each request.
    let mut body =
        json!({ "model": model.name, "stream": true, "store": false, "include": ["reasoning.encrypted_content"] });
    set_field(&mut body, "input", input.into());
    add_openai_breakpoint(&mut body, request, "input", "input_text");
    if !request.tools.is_empty() {
        let tools = request.tools.iter().map(|tool| {
            json!({
                "type": "function", "name": tool.name, "description": tool.description,
                "parameters": tool.input_schema, "strict": false,
            })
        });
        set_field(&mut body, "tools", tools.collect());
    }
    if let Some(effort) = &model.effort {
        set_field(&mut body, "reasoning", json!({ "effort": effort, "summary": "auto" }));
    }
    if let Some(tokens) = model.max_tokens {
        set_field(&mut body, "max_output_tokens", tokens.into());
    }
    body
}

/// Applies one event, or a complete response from a server that ignored `stream`.
pub(crate) fn apply_event(reply: &mut Reply, event: &Value) {
    match get_string(&event["type"]) {
        "response.output_text.delta" => reply.text.push_str(get_string(&event["delta"])),
        "response.reasoning_summary_text.delta" | "response.reasoning_text.delta" => {
            reply.thinking.push_str(get_string(&event["delta"]));
        }
        "response.output_item.done" => match &mut reply.raw {
            Value::Array(output) => output.push(event["item"].clone()),
            raw => *raw = json!([event["item"]]),
        },
        "response.created" => reply.set_model_name(&event["response"]["model"]),
        "response.completed" => read_response(reply, &event["response"]),
        "response.incomplete" => {
            read_response(reply, &event["response"]);
            reply.truncated = !reply.refused;
        }
        _ if event["output"].is_array() => read_response(reply, event),
        _ => {}
    }
}

fn read_response(reply: &mut Reply, response: &Value) {
    reply.finished = true;
    reply.set_model_name(&response["model"]);
    let usage = &response["usage"];
    let cached = get_count(&usage["input_tokens_details"]["cached_tokens"]);
    reply.tokens =
        Tokens { input: get_count(&usage["input_tokens"]), output: get_count(&usage["output_tokens"]), cached };
    reply.refused = response["incomplete_details"]["reason"] == "content_filter";
    reply.truncated = response["status"] == "incomplete" && !reply.refused;
    if !get_array(&response["output"]).is_empty() {
        reply.raw = response["output"].clone();
    }
}

pub(crate) fn finish_reply(reply: &mut Reply) {
    let output = reply.raw.take();
    let mut full_text = String::new();
    for item in get_array(&output) {
        match get_string(&item["type"]) {
            "function_call" => reply.add_tool_call(&item["call_id"], &item["name"], &item["arguments"]),
            "message" => {
                full_text.extend((!full_text.is_empty()).then_some('\n'));
                for part in get_array(&item["content"]) {
                    reply.refused |= part["type"] == "refusal";
                    full_text.extend([get_string(&part["text"]), get_string(&part["refusal"])]);
                }
            }
            _ => {}
        }
    }
    if !full_text.is_empty() {
        reply.text = full_text;
    }
    reply.raw = output;
}
