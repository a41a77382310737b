//! A call in flight. The host polls it, so calls share no executor and a trap is thrown at a caller.

use std::rc::Rc;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};

use serde::Serialize;
use tsify::Tsify;
use wasm_bindgen::JsValue;
use wasm_bindgen::prelude::wasm_bindgen;

use super::convert::{to_js, to_js_through_json};
use super::host::CallHost;
use crate::error::{Error, Result};
use crate::host::BoxFuture;
use crate::pipeline::{CallContext, CallInfo, QuestionOutcome};
use crate::trace::{Status, Trace};

#[wasm_bindgen(typescript_custom_section)]
const TABLE_SCOPE: &str = r#"
/** The conditions on one table's rows. All of them must hold. */
export type TableScope = {
    /** A foreign key: the table's own `"column"`, or the `"table.column"` that references it. */
    $via?: string;
    $or?: TableScope[];
    /** All rows, although the table references a scoped one. */
    $all?: boolean;
    [column: string]: string | number | boolean | bigint | null | undefined | (string | number | boolean | bigint)[] | TableScope[];
};"#;

#[wasm_bindgen(typescript_custom_section)]
const CALL_TYPE: &str = r#"
/** A call whose outcome has a `value` of type `T`. */
export type Call<T> = CallHandle & { readonly valueType?: T };
"#;

#[derive(Serialize, Tsify)]
struct Outcome {
    #[serde(with = "serde_wasm_bindgen::preserve")]
    #[tsify(type = "unknown")]
    value: JsValue,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[tsify(type = "Failure")]
    error: Option<Error>,
    /// Present for a question and for an error.
    #[serde(with = "serde_wasm_bindgen::preserve")]
    #[tsify(type = "Trace | undefined")]
    trace: JsValue,
    /// For `onTrace`: the trace with no redaction, as an object of its own.
    #[serde(rename = "reportedTrace", with = "serde_wasm_bindgen::preserve")]
    #[tsify(type = "Trace | undefined")]
    reported_trace: JsValue,
}

impl Outcome {
    fn new(result: Result<JsValue>, mut trace: Option<Trace>, info: &CallInfo) -> Self {
        let convert = |trace: Option<&Trace>| trace.map_or(JsValue::UNDEFINED, to_js_through_json);
        let reported_trace = convert(trace.as_ref().filter(|_| info.reports_trace));
        trace.iter_mut().for_each(|trace| trace.redact(info.get_audience()));
        let (value, error) = result.map_or_else(|error| (JsValue::UNDEFINED, Some(error)), |value| (value, None));
        Self { value, error, trace: convert(trace.as_ref()), reported_trace }
    }
}

/// An outcome, and the writes to the store that may follow it.
type Completion = (Outcome, Option<BoxFuture<'static, ()>>);

impl Wake for CallHost {
    fn wake(self: Arc<Self>) {
        CallHost::wake(&self);
    }
}

#[wasm_bindgen]
pub struct CallHandle {
    waker: Waker,
    future: Option<BoxFuture<'static, Completion>>,
    deferred_writes: Option<BoxFuture<'static, ()>>,
}

#[wasm_bindgen]
impl CallHandle {
    /// Returns the outcome once, and `undefined` until then.
    #[wasm_bindgen(unchecked_return_type = "Outcome | undefined")]
    pub fn poll(&mut self) -> JsValue {
        let mut context = Context::from_waker(&self.waker);
        let Some(Poll::Ready((outcome, writes))) =
            self.future.as_mut().map(|future| future.as_mut().poll(&mut context))
        else {
            return JsValue::UNDEFINED;
        };
        (self.future, self.deferred_writes) = (None, writes);
        to_js(&outcome)
    }

    /// After the outcome, returns whether no write to the store remains.
    #[wasm_bindgen(js_name = pollDeferredWrites)]
    pub fn poll_deferred_writes(&mut self) -> bool {
        self.deferred_writes.take_if(|writes| writes.as_mut().poll(&mut Context::from_waker(&self.waker)).is_ready());
        self.deferred_writes.is_none()
    }
}

/// A call whose method has yet to be chosen.
pub(crate) struct PreparedCall {
    pub host: CallHost,
    pub context: CallContext,
}

impl PreparedCall {
    fn into_handle(host: CallHost, future: BoxFuture<'static, Completion>) -> CallHandle {
        CallHandle { waker: Arc::new(host).into(), future: Some(future), deferred_writes: None }
    }

    pub(crate) fn start(
        self,
        method: impl AsyncFnOnce(CallContext) -> Result<JsValue> + 'static,
    ) -> Result<CallHandle> {
        let future = Box::pin(method(self.context.clone()));
        Ok(self.start_boxed(future))
    }

    fn start_boxed(self, future: BoxFuture<'static, Result<JsValue>>) -> CallHandle {
        let completion = async move {
            let (result, CallContext { trace, info, .. }) = (future.await, &self.context);
            let status = result.as_ref().map(|_| Status::Answered);
            let trace = (status.is_err() || info.reports_trace).then(|| trace.finish(status));
            let outcome = Outcome::new(result, trace, info);
            (outcome, None)
        };
        Self::into_handle(self.host, Box::pin(completion))
    }

    pub(crate) fn start_question(
        self,
        method: impl AsyncFnOnce(CallContext) -> QuestionOutcome + 'static,
    ) -> Result<CallHandle> {
        Ok(Self::start_boxed_question(self.host, self.context.info.clone(), Box::pin(method(self.context))))
    }

    fn start_boxed_question(
        host: CallHost,
        info: Rc<CallInfo>,
        future: BoxFuture<'static, QuestionOutcome>,
    ) -> CallHandle {
        let completion = async move {
            let QuestionOutcome { result, trace, deferred_writes } = future.await;
            (Outcome::new(result.map(|value| to_js_through_json(&value)), Some(trace), &info), deferred_writes)
        };
        Self::into_handle(host, Box::pin(completion))
    }
}
