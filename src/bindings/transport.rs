//! [`ModelTransport`] on `fetch`, or on a model that is a JavaScript function.

use std::cell::OnceCell;

use gloo_net::http::{Headers, Request, Response};
use js_sys::{Array, Date, Function, Object, Promise};
use serde_json::Value;
use wasm_bindgen::prelude::wasm_bindgen;
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{
    AbortController, AbortSignal, ReadableStreamDefaultReader, ReadableStreamReadResult, RequestInit, RequestRedirect,
    TextDecodeOptions, TextDecoder,
};

use super::convert::{from_js, to_js_through_json};
use super::host::{CallHost, JsHost, Operation};
use crate::error::{Error, Result};
use crate::host::{BoxFuture, ChunkStream, HttpResponse, ModelTransport};
use crate::message::{Message, ToolSpec};
use crate::text::parse_float;

#[wasm_bindgen]
extern "C" {
    type Endpoint;

    #[wasm_bindgen(method, js_name = getEndpoint)]
    fn get_endpoint(this: &CallHost) -> JsValue;
    #[wasm_bindgen(method, getter)]
    fn url(this: &Endpoint) -> String;
    #[wasm_bindgen(method, getter)]
    fn headers(this: &Endpoint) -> web_sys::Headers;
    #[wasm_bindgen(method, getter)]
    fn secrets(this: &Endpoint) -> Vec<String>;
    #[wasm_bindgen(method, getter, js_name = fetch)]
    fn custom_fetch(this: &Endpoint) -> Option<Function>;

    #[wasm_bindgen(method, js_name = beginModelRequest)]
    fn begin_model_request(this: &CallHost) -> AbortController;
    #[wasm_bindgen(method, js_name = endModelRequest)]
    fn end_model_request(this: &CallHost);

    // gloo-net's `send` panics on a rejection or a Response from another realm, which would trap for every tenant.
    #[wasm_bindgen(catch, js_name = fetch)]
    fn global_fetch(request: &web_sys::Request) -> Result<JsValue, JsValue>;

    /// The `body` of any Response, also one from a custom `fetch` that is no web stream.
    type Body;

    #[wasm_bindgen(method, catch, js_name = getReader)]
    fn get_reader(this: &Body) -> Result<ReadableStreamDefaultReader, JsValue>;

    type ModelStream;

    #[wasm_bindgen(method, js_name = openModelStream)]
    fn open_model_stream(this: &CallHost, messages: JsValue, tools: JsValue) -> ModelStream;
    #[wasm_bindgen(method, js_name = readChunk)]
    fn read_chunk(this: &ModelStream) -> JsValue;
    #[wasm_bindgen(method)]
    fn close(this: &ModelStream);
}

impl ModelTransport for JsHost {
    fn post<'a>(&'a self, body: &'a str) -> BoxFuture<'a, Result<HttpResponse<'a>>> {
        Box::pin(async move {
            let endpoint: Endpoint =
                self.perform(Operation::MODEL, &|| Ok(self.object.get_endpoint())).await?.unchecked_into();
            self.secrets.set(endpoint.secrets());
            let controller = self.object.begin_model_request();
            let mut stream =
                BodyStream { host: self, controller, request: OnceCell::new(), reader: None, is_finished: false };
            let response = self.perform(Operation::MODEL, &|| stream.send_request(&endpoint, body)).await?;
            if !js_sys::Reflect::get(&response, &"headers".into()).is_ok_and(|headers| headers.is_object()) {
                return Err(Error::config("`fetch` must return a Response."));
            }
            let response = Response::from(response.unchecked_into::<web_sys::Response>());
            let open =
                |body: web_sys::ReadableStream| Ok((body.unchecked_ref::<Body>().get_reader()?, TextDecoder::new()?));
            stream.reader =
                response.body().map(open).transpose().map_err(|error| self.to_error(Operation::MODEL, error))?;
            let retry_after_ms = parse_retry_after(&response.headers());
            let should_retry = response.headers().get("x-should-retry").and_then(|text| text.parse().ok());
            Ok(HttpResponse { status: response.status().into(), retry_after_ms, should_retry, body: Box::new(stream) })
        })
    }

    fn generate<'a>(&'a self, messages: &'a [Message], tools: &'a [ToolSpec]) -> Box<dyn ChunkStream<Value> + 'a> {
        let stream = self.object.open_model_stream(to_js_through_json(messages), to_js_through_json(tools));
        Box::new(FunctionStream { host: self, stream })
    }

    fn redact_secrets(&self, message: &str) -> String {
        self.secrets.take().iter().fold(message.to_owned(), |message, secret| message.replace(secret, "[redacted]"))
    }
}

fn parse_retry_after(headers: &Headers) -> Option<u32> {
    let (milliseconds, seconds_or_date) = (headers.get("retry-after-ms"), headers.get("retry-after"));
    let delay_ms = milliseconds.and_then(|text| parse_float(&text)).or_else(|| {
        let text = seconds_or_date?;
        Some(parse_float(&text).map_or_else(|| Date::parse(&text) - Date::now(), |seconds| seconds * 1000.0))
    });
    delay_ms.filter(|delay_ms| delay_ms.is_finite()).map(|delay_ms| delay_ms.round() as u32)
}

struct BodyStream<'a> {
    host: &'a JsHost,
    controller: AbortController,
    /// Node forwards an abort through the Request only while something references it.
    request: OnceCell<web_sys::Request>,
    reader: Option<(ReadableStreamDefaultReader, TextDecoder)>,
    is_finished: bool,
}

impl BodyStream<'_> {
    /// Does not follow a redirect, which would forward the key. workerd rejects `redirect: "error"`.
    fn send_request(&self, endpoint: &Endpoint, body: &str) -> Result<JsValue, JsValue> {
        let signal = self.controller.signal();
        if let Some(fetch) = endpoint.custom_fetch() {
            return call_custom_fetch(&fetch, endpoint, body, &signal);
        }
        let builder = Request::post(&endpoint.url()).headers(Headers::from_raw(endpoint.headers()));
        let request = builder.redirect(RequestRedirect::Manual).abort_signal(Some(&signal)).body(body);
        let request = request.map_err(|error| js_sys::Error::new(&error.to_string()))?;
        global_fetch(self.request.get_or_init(|| request.into()))
    }
}

/// Passes `(url, init)`, the form that wrappers and proxies inspect. workerd rejects a `fetch` that is called as a method.
fn call_custom_fetch(
    fetch: &Function,
    endpoint: &Endpoint,
    body: &str,
    signal: &AbortSignal,
) -> Result<JsValue, JsValue> {
    let init = RequestInit::new();
    init.set_method("POST");
    init.set_headers(&endpoint.headers());
    init.set_body(&body.into());
    init.set_signal(Some(signal));
    init.set_redirect(RequestRedirect::Manual);
    fetch.call2(&JsValue::UNDEFINED, &endpoint.url().into(), &init)
}

impl ChunkStream<String> for BodyStream<'_> {
    fn read_chunk(&mut self) -> BoxFuture<'_, Result<Option<String>>> {
        Box::pin(async move {
            let options = TextDecodeOptions::new();
            options.set_stream(true);
            while let Some((reader, decoder)) = &self.reader {
                let result = self.host.perform(Operation::MODEL, &|| Ok(reader.read().into())).await?;
                let result: ReadableStreamReadResult = result.unchecked_into();
                if result.get_done() == Some(true) {
                    break;
                }
                let text = decoder
                    .decode_with_buffer_source_and_options(result.get_value().unchecked_ref::<Object>(), &options);
                match text.map_err(|error| self.host.to_error(Operation::MODEL, error))? {
                    // The chunk held only part of a character.
                    text if text.is_empty() => {}
                    text => return Ok(Some(text)),
                }
            }
            self.is_finished = true;
            Ok(None)
        })
    }
}

impl Drop for BodyStream<'_> {
    fn drop(&mut self) {
        self.host.object.end_model_request();
        if !self.is_finished {
            self.controller.abort();
            // A custom `fetch` may ignore the signal. `allSettled` discards the rejection of an aborted stream.
            if let Some((reader, _)) = &self.reader {
                drop(Promise::all_settled(&Array::of1(&reader.cancel())));
            }
        }
    }
}

struct FunctionStream<'a> {
    host: &'a JsHost,
    stream: ModelStream,
}

impl ChunkStream<Value> for FunctionStream<'_> {
    fn read_chunk(&mut self) -> BoxFuture<'_, Result<Option<Value>>> {
        Box::pin(async move {
            from_js("model", self.host.perform(Operation::MODEL, &|| Ok(self.stream.read_chunk())).await?)
        })
    }
}

impl Drop for FunctionStream<'_> {
    fn drop(&mut self) {
        self.stream.close();
    }
}
