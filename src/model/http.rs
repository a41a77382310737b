//! Sends one request to a model's endpoint.

use serde_json::Value;

use super::reply::{Reply, get_count, get_string, set_field};
use super::sse::EventParser;
use super::{Api, ModelSpec, Request, anthropic, chat, responses, retry};
use crate::error::{Error, ErrorCode, Result};
use crate::host::{HttpResponse, ModelTransport};
use crate::limits;
use crate::text::LetterCase;
use crate::text::truncate_text;

const MAX_ERROR_BODY_BYTES: usize = 64 << 10;

/// Optional fields that some servers and accounts reject: a substring of the error message, a JSON pointer to the
/// object that holds the field, and its name.
const OPTIONAL_FIELDS: [(&str, &str, &str); 6] = [
    ("stream_options", "", "stream_options"),
    ("summar", "/reasoning", "summary"),
    ("ncrypted", "", "include"),
    ("prompt_cache", "", "prompt_cache_options"),
    ("prompt_cache", "/input/0/content/0", "prompt_cache_breakpoint"),
    ("prompt_cache", "/messages/0/content/0", "prompt_cache_breakpoint"),
];

enum RequestError {
    Fatal(Error),
    /// The connection failed, or closed before the reply was complete.
    Network(String),
    /// A server error, with its actual or implied HTTP status.
    Server {
        status: u32,
        message: String,
        kind: String,
    },
}

impl From<Error> for RequestError {
    fn from(error: Error) -> Self {
        if error.code == ErrorCode::Model { Self::Network(error.message) } else { Self::Fatal(error) }
    }
}

/// Returns `None` for a model that is a function.
pub(crate) fn build_request_body(request: &Request) -> Option<Value> {
    match request.model.api {
        Api::Anthropic => Some(anthropic::build_request_body(request)),
        Api::Responses => Some(responses::build_request_body(request)),
        Api::Chat => Some(chat::build_request_body(request)),
        Api::Function => None,
    }
}

/// If the server rejects a field, corrects `body` and sends it again.
pub(crate) async fn request_completion(
    transport: &dyn ModelTransport,
    model: &ModelSpec,
    body: &mut Value,
    on_thinking: &dyn Fn(&str),
) -> Result<Reply> {
    loop {
        let (result, retry_after_ms, should_retry) = match transport.post(&body.to_string()).await {
            Ok(mut response) => (
                read_response(model.api, &mut response, on_thinking).await,
                response.retry_after_ms,
                response.should_retry,
            ),
            Err(error) => (Err(error.into()), None, None),
        };
        match result {
            Ok(reply) => return Ok(reply),
            Err(failure) if correct_rejected_field(body, &failure) => {}
            Err(failure) => return Err(Error { retry_after_ms, ..failure.into_error(model, transport, should_retry) }),
        }
    }
}

async fn read_response(
    api: Api,
    response: &mut HttpResponse<'_>,
    on_thinking: &dyn Fn(&str),
) -> Result<Reply, RequestError> {
    if !(200..300).contains(&response.status) {
        let mut body = String::new();
        while body.len() < MAX_ERROR_BODY_BYTES {
            match response.body.read_chunk().await {
                Ok(Some(chunk)) => body += &chunk,
                Err(error) if error.is_call_terminated() => return Err(RequestError::Fatal(error)),
                _ => break,
            }
        }
        let event = serde_json::from_str(&body).unwrap_or(Value::String(body));
        return Err(parse_server_error(event.get(0).unwrap_or(&event), Some(response.status)));
    }
    let mut decoder = Decoder::new(api);
    let mut thinking_bytes = 0;
    while !decoder.done {
        decoder.push_chunk(&response.body.read_chunk().await?.unwrap_or_default())?;
        let thinking = decoder.reply.take_thinking();
        thinking_bytes += thinking.len();
        limits::check_size("model's thinking", thinking_bytes, limits::MAX_REPLY_BYTES)?;
        on_thinking(&thinking);
    }
    decoder.into_reply()
}

/// Decodes a response body from `chunks`. Returns `None` if it contains an error or is incomplete.
#[cfg(any(test, fuzzing))]
pub(crate) fn decode_chunks(api: Api, chunks: &[&str]) -> Option<Reply> {
    let mut decoder = Decoder::new(api);
    for chunk in chunks.iter().filter(|chunk| !chunk.is_empty()).chain(&[""]) {
        decoder.push_chunk(chunk).ok()?;
        decoder.reply.take_thinking();
    }
    decoder.into_reply().ok()
}

struct Decoder {
    api: Api,
    reply: Reply,
    events: EventParser,
    /// The body so far, until an event shows that it is a stream.
    buffered_body: Option<String>,
    received_bytes: usize,
    done: bool,
}

impl Decoder {
    /// Each streamed token has a few hundred bytes of framing, so the body may be larger than the reply.
    const MAX_WIRE_BYTES: usize = 8 * limits::MAX_REPLY_BYTES;

    fn new(api: Api) -> Self {
        Self {
            api,
            reply: Reply::new(),
            events: EventParser::default(),
            buffered_body: Some(String::new()),
            received_bytes: 0,
            done: false,
        }
    }

    /// An empty `chunk` ends the body.
    fn push_chunk(&mut self, chunk: &str) -> Result<(), RequestError> {
        self.received_bytes += chunk.len();
        self.done |= chunk.is_empty();
        self.buffered_body.iter_mut().for_each(|plain| plain.push_str(chunk));
        for data in self.events.push_chunk(if chunk.is_empty() { "\n\n" } else { chunk }) {
            self.buffered_body = None;
            match data.trim() {
                "[DONE]" => (self.reply.finished, self.done) = (self.reply.finished || self.api == Api::Chat, true),
                "" => {}
                data => self.apply_event(data)?,
            }
        }
        let size = self.buffered_body.as_ref().map_or(self.reply.text.len(), String::len);
        limits::check_size("model's reply", size, limits::MAX_REPLY_BYTES)?;
        limits::check_size("model's response", self.received_bytes, Self::MAX_WIRE_BYTES)?;
        match self.buffered_body.take_if(|_| chunk.is_empty()) {
            Some(plain) if plain.trim_start().starts_with('{') => self.apply_event(&plain),
            Some(plain) if !plain.trim().is_empty() && !plain.starts_with(':') => Err(new_invalid_body_error(&plain)),
            _ => Ok(()),
        }
    }

    fn apply_event(&mut self, data: &str) -> Result<(), RequestError> {
        // Skipping a malformed event would silently change the query.
        let event: Value = serde_json::from_str(data)
            .map_err(|_| RequestError::Network("the reply contains malformed JSON".into()))?;
        if !event["error"].is_null() || event["type"] == "error" {
            return Err(parse_server_error(&event, None));
        }
        if event["type"] == "response.failed" {
            return Err(parse_server_error(&event["response"], None));
        }
        match self.api {
            Api::Anthropic => anthropic::apply_event(&mut self.reply, &event),
            Api::Responses => responses::apply_event(&mut self.reply, &event),
            _ => chat::apply_event(&mut self.reply, &event),
        }
        // Only Chat Completions sends anything of use, its token counts, after saying that it has finished.
        self.done |= event["type"] == "message_stop" || self.api == Api::Responses && self.reply.finished;
        Ok(())
    }

    fn into_reply(mut self) -> Result<Reply, RequestError> {
        match self.api {
            _ if !self.reply.finished => {
                return Err(RequestError::Network("the reply ended before it was complete".into()));
            }
            Api::Anthropic => anthropic::finish_reply(&mut self.reply),
            Api::Responses => responses::finish_reply(&mut self.reply),
            _ => chat::finish_reply(&mut self.reply),
        }
        Ok(self.reply)
    }
}

fn new_invalid_body_error(body: &str) -> RequestError {
    let description =
        if body.trim_start().starts_with('<') { "an HTML page" } else { "text that is not a model response" };
    RequestError::Fatal(Error::model(format!(
        "The model's server sent {description}. Check `baseUrl`, which usually ends in /v1."
    )))
}

/// An error inside a 200 stream has no status, so one is derived from its code or type.
fn parse_server_error(event: &Value, status: Option<u32>) -> RequestError {
    let error = event.get("error").unwrap_or(event);
    let kind = [&error["type"], &error["code"], &error["details"]["error_code"]].map(get_string).join(" ");
    let message = [&error["message"], error, &event["detail"]].into_iter().find_map(Value::as_str);
    let message = match message.map(str::trim) {
        Some(page) if page.starts_with('<') => "an HTML page".to_owned(),
        Some(message) => message.to_owned(),
        None => event.to_string(),
    };
    let implied = [
        ("rate_limit", 429),
        ("quota", 429),
        ("_limit", 429),
        ("policy", 400),
        ("authentication", 401),
        ("not_found", 404),
        ("invalid", 400),
        ("context", 400),
    ];
    let implied = implied.into_iter().find(|(word, _)| kind.contains(word)).map_or(500, |(_, status)| status);
    let status = status.or(Some(get_count(&error["code"])).filter(|code| (400..600).contains(code))).unwrap_or(implied);
    RequestError::Server { status, message, kind }
}

fn correct_rejected_field(body: &mut Value, failure: &RequestError) -> bool {
    let RequestError::Server { status: 400 | 422, message, .. } = failure else { return false };
    // Behind Azure or a gateway, the model's name does not show whether it is a reasoning model, which needs this name.
    if message.contains("max_completion_tokens")
        && let Some(limit) = body.as_object_mut().and_then(|fields| fields.shift_remove("max_tokens"))
    {
        set_field(body, "max_completion_tokens", limit);
        return true;
    }
    let mut is_corrected = false;
    for (_, parent, field) in OPTIONAL_FIELDS.iter().filter(|(word, ..)| message.contains(word)) {
        let parent = body.pointer_mut(parent).and_then(Value::as_object_mut);
        is_corrected |= parent.and_then(|parent| parent.shift_remove(*field)).is_some();
    }
    is_corrected
}

impl RequestError {
    fn into_error(self, model: &ModelSpec, transport: &dyn ModelTransport, should_retry: Option<bool>) -> Error {
        let ModelSpec { origin, name, .. } = model;
        let redact = |text: String| truncate_text(&transport.redact_secrets(&text), 500);
        let (status, message, kind) = match self {
            Self::Fatal(error) => return error,
            Self::Server { status, message, kind } => (status, redact(message), kind),
            Self::Network(cause) => {
                let error = Error::model(format!(
                    "The connection to {origin} failed: {}. Check that the server is running and `baseUrl` is right. In a \
                     browser, the server must also allow this origin by CORS (for Ollama, set OLLAMA_ORIGINS).",
                    redact(cause).trim_end_matches('.')
                ));
                return Error { retryable: Some(true), ..error };
            }
        };
        let lacks_model =
            kind.contains("model_not_found") || status == 404 && message.to_lower_case().contains("model");
        let advice = match status {
            _ if retry::is_quota_exhausted(status, &kind, &message) => {
                "The account's quota is exhausted: add credit, raise its spend limit, or use another key.".to_owned()
            }
            _ if retry::is_policy_violation(&kind) => "The provider's policy blocked the request.".to_owned(),
            _ if lacks_model => format!("It has no model `{name}`: check `model`, and that this key may use it."),
            0..=399 => {
                "That is a redirect, which is not followed with a key: set `baseUrl` to the final address.".to_owned()
            }
            401 => "The API key was rejected: check `apiKey`.".to_owned(),
            403 => format!("Check that `apiKey` may use the model `{name}`."),
            404 | 405 => format!("Check `baseUrl`, `api`, and that the server has the model `{name}`."),
            429 => "The rate limit was reached: try again later.".to_owned(),
            500.. | 408 | 409 => "Try again later.".to_owned(),
            _ if message.contains("context") => {
                "The prompt may be too long for this model: lower `schemaTokens`.".to_owned()
            }
            _ => "Check the model's options.".to_owned(),
        };
        Error {
            origin: Some(status.to_string()),
            status: status.try_into().ok(),
            retryable: Some(retry::is_retryable(status, &kind, &message, should_retry)),
            ..Error::model(format!("{origin} answered {status} ({message}). {advice}"))
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const KEYS: &str = "(type|index|choices|delta|message|content|content_block|text|tool_calls|function|arguments|id|\
        usage|output|item|response|finish_reason|stop_reason|partial_json)";
    const TEXTS: &str = "(message_start|content_block_start|content_block_delta|message_stop|tool_use|message|stop|é|\
        response.completed|response.output_item.done|function_call|<think>|)";

    fn generate_event() -> impl Strategy<Value = Value> {
        let leaf = prop_oneof![TEXTS.prop_map(Value::from), (-1..3).prop_map(Value::from), Just(Value::Null)];
        leaf.prop_recursive(5, 48, 5, |inner| {
            let fields = prop::collection::vec((KEYS, inner.clone()), 0..5).prop_map(Value::from_iter);
            prop_oneof![3 => fields, 1 => prop::collection::vec(inner, 0..3).prop_map(Value::Array)]
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

        #[test]
        fn decoding_is_independent_of_chunk_boundaries(events in prop::collection::vec(generate_event(), 0..8)) {
            let body: String = events.iter().map(|event| format!("data: {event}\n\n")).chain(["data: [DONE]\n\n".into()]).collect();
            let chunks: Vec<&str> = body.split_inclusive(|_| true).collect();
            for api in [Api::Chat, Api::Responses, Api::Anthropic] {
                prop_assert_eq!(decode_chunks(api, &chunks).map(|reply| reply.text), decode_chunks(api, &[&body]).map(|reply| reply.text));
            }
        }
    }
}
