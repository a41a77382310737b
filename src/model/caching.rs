//! Marks the prefix that a provider should cache. A cache write costs more than plain input, so nothing else is marked.

use serde_json::{Value, json};

use super::Request;
use super::reply::set_field;
use crate::message::{Message, Role};

/// The text blocks of the system `message`, with `marker` under `marker_key` on its cacheable prefix.
pub(super) fn build_system_blocks(message: &Message, block_type: &str, marker_key: &str, marker: Value) -> Value {
    let (prefix, suffix) = message.split_cache_prefix();
    let mut blocks = Vec::new();
    for (text, marker) in [(prefix, Some(marker)), (suffix, None)] {
        let mut block = json!({ "type": block_type, "text": text });
        if let Some(marker) = marker {
            set_field(&mut block, marker_key, marker);
        }
        blocks.extend((!text.is_empty()).then_some(block));
    }
    blocks.into()
}

/// Adds OpenAI's breakpoint to the system message, which is the first item of `body[messages_key]`.
pub(super) fn add_openai_breakpoint(body: &mut Value, request: &Request, messages_key: &str, block_type: &str) {
    let Some(message) = request.messages.first().filter(|message| message.role == Role::System) else { return };
    if !request.model.has_cache_breakpoints {
        return;
    }
    let explicit = json!({ "mode": "explicit" });
    if let Some(item) = body.get_mut(messages_key).and_then(|items| items.get_mut(0)) {
        set_field(
            item,
            "content",
            build_system_blocks(message, block_type, "prompt_cache_breakpoint", explicit.clone()),
        );
    }
    // The implicit breakpoint writes the whole prompt, which only the next round of tool calls would read.
    if request.tools.is_empty() {
        set_field(body, "prompt_cache_options", explicit);
    }
}
