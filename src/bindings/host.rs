//! The TypeScript object that holds a call's adapters and deadline, and awaiting its promises.

use std::cell::Cell;
use std::rc::Rc;
use std::task::Poll;

use js_sys::Promise;
use serde_json::Value;
use wasm_bindgen::JsValue;
use wasm_bindgen::prelude::wasm_bindgen;
use wasm_bindgen_futures::JsFuture;

use super::convert::{from_js, to_js, to_js_through_json};
use crate::error::{Error, Result};
use crate::host::{BoxFuture, Callbacks};
use crate::trace::TraceStage;

#[wasm_bindgen(typescript_custom_section)]
const CALL_HOST_TYPE: &str = r#"
/** What an awaited promise belongs to, which decides its timeout and its error's code. */
export type Operation = "query" | "model" | "store.get" | "store.list" | "store.put" | "store.delete";

export interface CallHost {
  readonly hasDatabase: boolean;
  readonly hasListener: boolean;
  readonly store: object;
  wake(): void;
  emitStage(stage: TraceStage): void;
  getElapsedMs(): number;
  /** Pairs of an epoch second and the offset in minutes that starts then, newest first. */
  listZoneTransitions(timeZone: string): number[];
  /** Throws if the call has ended and `operation` must not start. */
  beginOperation(operation: Operation): void;
  withDeadline(pending: unknown, operation: Operation, timeoutMs: number): Promise<unknown>;
  toFailure(error: unknown, operation: Operation, timeoutMs: number): Failure;
  /** What follows `prefix` in each of `keys` that has it, sorted, as lines. */
  joinSuffixes(keys: unknown[], prefix: string): string;
  fetchRows(query: Query): Promise<unknown[][]>;
  runQuery(query: Query, options: ResultOptions): Promise<ResultSummary>;
  getEndpoint(): Promise<{ url: string; headers: Headers; secrets: string[]; fetch?: typeof fetch }>;
  /** The controller of the next request to the model, which the host aborts if the call ends first. */
  beginModelRequest(): AbortController;
  endModelRequest(): void;
  openModelStream(messages: Message[], tools: ToolSpec[]): { readChunk(): Promise<unknown>; close(): void };
  runTool(name: string, input: unknown): Promise<string>;
  scoreSimilarity(question: string, texts: string[]): Promise<number[]>;
}
"#;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(typescript_type = "CallHost")]
    #[derive(Clone)]
    pub(crate) type CallHost;

    #[wasm_bindgen(method, getter, js_name = hasDatabase)]
    pub(crate) fn has_database(this: &CallHost) -> bool;
    #[wasm_bindgen(method, getter, js_name = hasListener)]
    pub(crate) fn has_listener(this: &CallHost) -> bool;
    #[wasm_bindgen(method)]
    pub(crate) fn wake(this: &CallHost);
    #[wasm_bindgen(method, js_name = emitStage)]
    fn emit_stage(this: &CallHost, stage: JsValue);
    #[wasm_bindgen(method, catch, js_name = beginOperation)]
    fn begin_operation(this: &CallHost, operation: &JsValue) -> Result<(), JsValue>;
    #[wasm_bindgen(method, js_name = withDeadline)]
    fn with_deadline(this: &CallHost, pending: JsValue, operation: &JsValue, timeout_ms: u32) -> Promise;
    #[wasm_bindgen(method, js_name = toFailure)]
    fn to_failure(this: &CallHost, error: JsValue, operation: &JsValue, timeout_ms: u32) -> JsValue;
    #[wasm_bindgen(method, js_name = runTool)]
    fn run_tool(this: &CallHost, name: &str, input: JsValue) -> JsValue;
    #[wasm_bindgen(method, js_name = scoreSimilarity)]
    fn score_similarity(this: &CallHost, question: &str, texts: JsValue) -> JsValue;
}

#[derive(Clone, Copy)]
pub(crate) struct Operation {
    /// One of the TypeScript type `Operation`.
    pub name: &'static str,
    /// 0 for none.
    pub timeout_ms: u32,
}

impl Operation {
    pub(crate) const MODEL: Self = Self { name: "model", timeout_ms: 0 };
}

/// Implements every host trait for one call.
pub(crate) struct JsHost {
    pub object: CallHost,
    has_unread_stages: Cell<bool>,
    /// The key and header values of the last request, which a server may echo in an error.
    pub secrets: Cell<Vec<String>>,
}

impl JsHost {
    pub(crate) fn new(object: CallHost) -> Rc<Self> {
        Rc::new(Self { object, has_unread_stages: Cell::new(false), secrets: Cell::default() })
    }

    pub(crate) fn emit_stage(&self, stage: &TraceStage) {
        self.object.emit_stage(to_js_through_json(stage));
        self.has_unread_stages.set(true);
    }

    /// Calls `start`, and awaits its result until the operation's timeout or the end of the call.
    pub(crate) async fn perform(
        &self,
        operation: Operation,
        start: &dyn Fn() -> Result<JsValue, JsValue>,
    ) -> Result<JsValue> {
        // A listener sees each stage before the next operation starts, and so can still cancel it.
        std::future::poll_fn(|context| match self.has_unread_stages.take() {
            true => {
                context.waker().wake_by_ref();
                Poll::Pending
            }
            false => Poll::Ready(()),
        })
        .await;
        let name = JsValue::from_str(operation.name);
        let result = match self.object.begin_operation(&name).and_then(|()| start()) {
            Ok(pending) => JsFuture::from(self.object.with_deadline(pending, &name, operation.timeout_ms)).await,
            Err(error) => Err(error),
        };
        result.map_err(|error| self.to_error(operation, error))
    }

    pub(crate) fn to_error(&self, operation: Operation, error: JsValue) -> Error {
        let failure = self.object.to_failure(error, &operation.name.into(), operation.timeout_ms);
        from_js("error", failure).unwrap_or_else(|error| error)
    }
}

impl Callbacks for JsHost {
    fn run_tool<'a>(&'a self, name: &'a str, input: &'a Value) -> BoxFuture<'a, Result<String>> {
        Box::pin(async move {
            let result =
                self.perform(Operation::MODEL, &|| Ok(self.object.run_tool(name, to_js_through_json(input)))).await?;
            Ok(result.as_string().unwrap_or_default())
        })
    }

    fn score_similarity<'a>(&'a self, question: &'a str, texts: &'a [&'a str]) -> BoxFuture<'a, Result<Vec<f64>>> {
        Box::pin(async move {
            from_js(
                "embed",
                self.perform(Operation::MODEL, &|| Ok(self.object.score_similarity(question, to_js(&texts)))).await?,
            )
        })
    }
}
