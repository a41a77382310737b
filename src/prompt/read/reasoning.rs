//! Separates a reply's answer from its reasoning, which often holds draft queries.

use crate::prompt::statement::{get_first_word, starts_statement};

const END_OF_TURN_TOKENS: [&str; 10] = [
    "<|im_end|>",
    "<|eot_id|>",
    "<|endoftext|>",
    "<|end|>",
    "<|return|>",
    "<|call|>",
    "<|end_response|>",
    "<|end_of_solution|>",
    "<end_of_turn>",
    "<｜end▁of▁sentence｜>",
];

/// Opening and closing tags, in lower case.
const REASONING_TAGS: [(&str, &str); 14] = [
    ("<think>", "</think>"),
    ("<thinking>", "</thinking>"),
    ("<reasoning>", "</reasoning>"),
    ("<thought>", "</thought>"),
    ("<analysis>", "</analysis>"),
    ("<reflection>", "</reflection>"),
    ("<scratchpad>", "</scratchpad>"),
    ("<seed:think>", "</seed:think>"),
    ("[think]", "[/think]"),
    ("◁think▷", "◁/think▷"),
    ("<|think|>", "<|/think|>"),
    ("<|begin_of_thought|>", "<|end_of_thought|>"),
    ("<|start_thinking|>", "<|end_thinking|>"),
    ("<|channel>thought", "<channel|>"),
];

/// Bounds the search for quotes on each side of a marker, so that a long line takes linear time.
const MAX_QUOTE_DISTANCE: usize = 1_000;

/// `reply` without its reasoning and end-of-turn tokens. It is empty if the reply has only reasoning.
pub(crate) fn strip_reasoning(reply: &str) -> &str {
    let text = select_final_channel(reply.trim_start_matches('\u{feff}').trim());
    let lowercase = text.to_ascii_lowercase();
    let end = END_OF_TURN_TOKENS.iter().filter_map(|token| find_marker(&lowercase, token)).min().unwrap_or(text.len());
    let segments = split_at_reasoning(text[..end].trim_end_matches("</s>"), &lowercase[..end]);
    let has_answer = |segment: &&&str| {
        segment.contains("```")
            || segment.lines().any(|line| line.starts_with('{') || get_first_word(line) == "DECLINE")
            || segment.lines().take(200).any(|line| starts_statement(line.trim_start()))
    };
    segments.iter().rfind(has_answer).or(segments.last()).copied().unwrap_or_default()
}

/// The final channel of a harmony (gpt-oss) reply, or all of any other reply.
fn select_final_channel(text: &str) -> &str {
    if let Some(offset) = find_marker(text, "<|channel|>final").or_else(|| find_marker(text, "final<|message|>")) {
        return text[offset..].split_once("<|message|>").map_or("", |(_, message)| message);
    }
    if ["<|channel|>", "analysis<|message|>"].iter().any(|header| find_marker(text, header).is_some()) {
        return "";
    }
    // A server that drops special tokens leaves the role and channel names joined to the text.
    let header = text.strip_prefix("assistant").unwrap_or(text).trim_start();
    let reasoning = header.strip_prefix("analysis").or_else(|| header.strip_prefix("commentary"));
    let separators = if reasoning.is_some() { &["", " ", "\n"][..] } else { &[""] };
    for separator in separators {
        let marker = format!("assistant{separator}final");
        if let Some(offset) = find_marker(text, &marker) {
            return &text[offset + marker.len()..];
        }
    }
    let is_sentence = |rest: &str| rest.strip_prefix(' ').is_some_and(|rest| rest.starts_with(char::is_lowercase));
    match (reasoning, header.strip_prefix("final")) {
        (Some(rest), _) if !is_sentence(rest) => "",
        (_, Some(rest)) if rest.starts_with(|c: char| c.is_uppercase() || "`{".contains(c)) => rest,
        _ => text,
    }
}

/// The non-empty segments of `text` outside reasoning tags. `lowercase` has the same offsets as `text`.
fn split_at_reasoning<'t>(text: &'t str, lowercase: &str) -> Vec<&'t str> {
    let mut segments = Vec::new();
    let (mut start, mut expected_closing) = (0, None);
    for (offset, _) in lowercase[..text.len()].match_indices(['<', '[', '◁']) {
        let rest = &lowercase[offset..];
        let tags =
            REASONING_TAGS.iter().find(|(opening, closing)| rest.starts_with(opening) || rest.starts_with(closing));
        let Some(&(opening, closing)) = tags.filter(|_| offset >= start) else { continue };
        match expected_closing {
            Some(expected) if rest.starts_with(expected) => (start, expected_closing) = (offset + closing.len(), None),
            Some(_) => {}
            None if is_in_string_literal(text, offset) => {}
            // Some chat templates put the opening tag in the prompt.
            None if rest.starts_with(closing) => {
                segments.clear();
                start = offset + closing.len();
            }
            // SQLite quotes a name as `[think]`.
            None if opening == "[think]" && offset > start && !text[offset..].starts_with("[THINK]") => {}
            None => {
                segments.push(text[start..offset].trim());
                expected_closing = Some(closing);
            }
        }
    }
    if expected_closing.is_none() {
        segments.push(text[start..].trim());
    }
    segments.retain(|segment| !segment.is_empty());
    segments
}

fn find_marker(text: &str, marker: &str) -> Option<usize> {
    text.match_indices(marker).map(|(offset, _)| offset).find(|&offset| !is_in_string_literal(text, offset))
}

/// Whether the line has an unpaired quote on both sides of `offset`. An apostrophe inside a word is not counted.
fn is_in_string_literal(text: &str, offset: usize) -> bool {
    let bytes = text.as_bytes();
    let is_letter = |index: usize| bytes.get(index).is_some_and(u8::is_ascii_alphanumeric);
    let has_unpaired = |quote: u8, indexes: &mut dyn Iterator<Item = usize>| {
        let line = indexes.take(MAX_QUOTE_DISTANCE).take_while(|&index| bytes[index] != b'\n');
        let is_quote =
            |&index: &usize| bytes[index] == quote && !(is_letter(index.wrapping_sub(1)) && is_letter(index + 1));
        line.filter(is_quote).count() % 2 == 1
    };
    b"'\""
        .iter()
        .any(|&quote| has_unpaired(quote, &mut (0..offset).rev()) && has_unpaired(quote, &mut (offset..bytes.len())))
}
