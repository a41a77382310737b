//! In-memory implementations of the host traits. Every future is ready at once.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, VecDeque};
use std::future::ready;
use std::rc::Rc;
use std::task::{Context, Poll, Waker};

use serde_json::{Value, json};

use crate::config::OptionReader;
use crate::dialect::Dialect;
use crate::error::{Error, ErrorCode, Result};
use crate::host::{
    BoxFuture, Callbacks, ChunkStream, Database, HttpResponse, KeyValueStore, ModelTransport, Query, ResultOptions,
    ResultSummary, Timer,
};
use crate::json::to_value;
use crate::message::{Message, ToolSpec};
use crate::pipeline::options::AskOptions;
use crate::pipeline::{self, CallContext, Host, Instance, Options, QuestionOutcome, SharedState};

const SCHEMA: &str = "CREATE TABLE customers (id integer PRIMARY KEY, name text, city text);
    CREATE TABLE orders (id integer PRIMARY KEY, customer_id integer REFERENCES customers (id), total real)";

/// Returns the rows or the error for a query's text.
type QueryScript = Box<dyn Fn(&str) -> Result<Vec<Vec<Value>>>>;

#[derive(Default)]
pub(super) struct MemoryHost {
    /// The chunks that a model function returns, or `[status, body]` for an HTTP model, one for each call.
    pub replies: RefCell<VecDeque<Value>>,
    /// The last message of each request.
    pub prompts: RefCell<Vec<String>>,
    pub query_script: RefCell<Option<QueryScript>>,
    pub queries: RefCell<Vec<String>>,
    pub records: RefCell<BTreeMap<String, String>>,
    pub is_store_down: Cell<bool>,
    pub sleeps_ms: RefCell<Vec<u32>>,
}

impl<T: 'static> ChunkStream<T> for Option<T> {
    fn read_chunk(&mut self) -> BoxFuture<'_, Result<Option<T>>> {
        Box::pin(ready(Ok(self.take())))
    }
}

impl MemoryHost {
    fn take_reply(&self) -> Value {
        self.replies.borrow_mut().pop_front().expect("the model was called more often than it has replies")
    }

    fn run_script(&self, text: &str) -> Result<Vec<Vec<Value>>> {
        self.queries.borrow_mut().push(text.to_owned());
        self.query_script.borrow().as_ref().map_or(Ok(vec![vec![json!(1)]]), |script| script(text))
    }

    fn use_records<'a, T: 'a>(
        &self,
        operation: impl FnOnce(&mut BTreeMap<String, String>) -> T,
    ) -> BoxFuture<'a, Result<T>> {
        Box::pin(ready(match self.is_store_down.get() {
            true => Err(Error::new(ErrorCode::Storage, "The quota is full")),
            false => Ok(operation(&mut self.records.borrow_mut())),
        }))
    }
}

impl Database for MemoryHost {
    fn fetch_rows<'a>(&'a self, query: Query<'a>) -> BoxFuture<'a, Result<Vec<Vec<Value>>>> {
        Box::pin(ready(self.run_script(query.text)))
    }

    fn run_query<'a>(&'a self, query: Query<'a>, _: ResultOptions<'a>) -> BoxFuture<'a, Result<ResultSummary>> {
        Box::pin(ready(
            self.run_script(query.text).map(|rows| ResultSummary { row_count: rows.len(), ..Default::default() }),
        ))
    }
}

impl ModelTransport for MemoryHost {
    fn post<'a>(&'a self, _: &'a str) -> BoxFuture<'a, Result<HttpResponse<'a>>> {
        let (status, body): (u32, Value) = serde_json::from_value(self.take_reply()).unwrap();
        Box::pin(ready(Ok(HttpResponse {
            status,
            retry_after_ms: None,
            should_retry: None,
            body: Box::new(Some(body.to_string())),
        })))
    }

    fn generate<'a>(&'a self, messages: &'a [Message], _: &'a [ToolSpec]) -> Box<dyn ChunkStream<Value> + 'a> {
        self.prompts.borrow_mut().extend(messages.last().map(|message| message.content.clone()));
        Box::new(Some(self.take_reply()))
    }

    fn redact_secrets(&self, message: &str) -> String {
        message.to_owned()
    }
}

impl KeyValueStore for MemoryHost {
    fn get_many<'a>(&'a self, keys: &'a [String], _: Option<u32>) -> BoxFuture<'a, Result<Vec<Option<String>>>> {
        self.use_records(|records| keys.iter().map(|key| records.get(key).cloned()).collect())
    }

    fn list_suffixes<'a>(&'a self, prefix: &'a str) -> BoxFuture<'a, Result<Vec<String>>> {
        self.use_records(|records| {
            records.keys().filter_map(|key| key.strip_prefix(prefix)).map(str::to_owned).collect()
        })
    }

    fn put_many<'a>(&'a self, entries: &'a [(String, String)]) -> BoxFuture<'a, Result<()>> {
        self.use_records(|records| records.extend(entries.iter().cloned()))
    }

    fn delete_many<'a>(&'a self, keys: &'a [String]) -> BoxFuture<'a, Result<()>> {
        self.use_records(|records| records.retain(|key, _| !keys.contains(key)))
    }
}

impl Timer for MemoryHost {
    fn list_zone_transitions(&self, _: &str) -> crate::host::ZoneTransitions {
        Vec::new()
    }

    fn get_elapsed_ms(&self) -> f64 {
        self.sleeps_ms.borrow().iter().sum::<u32>().into()
    }

    fn sleep(&self, duration_ms: u32) -> BoxFuture<'_, Result<()>> {
        self.sleeps_ms.borrow_mut().push(duration_ms);
        Box::pin(ready(Ok(())))
    }
}

impl Callbacks for MemoryHost {
    fn run_tool<'a>(&'a self, name: &'a str, _: &'a Value) -> BoxFuture<'a, Result<String>> {
        Box::pin(ready(Err(Error::model(format!("`{name}` failed")))))
    }

    fn score_similarity<'a>(&'a self, _: &'a str, texts: &'a [&'a str]) -> BoxFuture<'a, Result<Vec<f64>>> {
        Box::pin(ready(Ok(vec![1.0; texts.len()])))
    }
}

pub(super) fn block_on<T>(future: impl Future<Output = T>) -> T {
    match std::pin::pin!(future).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(output) => output,
        Poll::Pending => panic!("an in-memory host never waits"),
    }
}

fn to_options(options: Value) -> Options {
    serde_json::from_value(options).unwrap()
}

/// An instance on a SQL schema and a [`MemoryHost`].
pub(super) struct Fixture {
    pub host: Rc<MemoryHost>,
    /// The wire format of the model.
    pub api: &'static str,
    shared: Rc<SharedState>,
    call_count: Cell<u32>,
}

impl Fixture {
    pub(super) fn new(options: Value, replies: Value) -> Self {
        Self::with_dialect(Dialect::Sqlite, options, replies)
    }

    pub(super) fn with_dialect(dialect: Dialect, mut options: Value, replies: Value) -> Self {
        // These tests count queries and records, which profiles would add to.
        options["profile"] = false.into();
        let shared = Rc::new(SharedState::new(dialect, &to_options(options), Some(SCHEMA)).unwrap());
        let host = Rc::new(MemoryHost { replies: serde_json::from_value(replies).unwrap(), ..Default::default() });
        Self { host, api: "function", shared, call_count: Cell::new(0) }
    }

    pub(super) fn create_context(&self) -> CallContext {
        self.call_count.update(|count| count + 1);
        let info = json!({
            "id": format!("{:04}", self.call_count.get()),
            "startedAt": "2027-01-02T00:00:00.000Z",
            "today": "Saturday 2027-01-02",
            "timeZone": "UTC",
            "clock": { "name": "UTC", "utcOffsetMinutes": 0, "localTime": "2027-01-02T00:00:00" },
            "model": { "api": self.api, "name": "scripted", "id": "scripted" },
            "needsLimit": false,
            "hasEmbed": false,
            "defersWrites": false,
        });
        let host = &self.host;
        let host = Host {
            database: Some(host.clone()),
            model: host.clone(),
            store: host.clone(),
            timer: host.clone(),
            callbacks: host.clone(),
        };
        let (instance, info) =
            (Instance::new(self.shared.clone(), &[]).unwrap(), serde_json::from_value(info).unwrap());
        CallContext::new(instance, OptionReader::new(&Options::new()), host, info, None).unwrap()
    }

    pub(super) fn ask_with(&self, question: &str, options: Value) -> QuestionOutcome {
        block_on(pipeline::ask(self.create_context(), question, serde_json::from_value(options).unwrap()))
    }

    pub(super) fn ask(&self, question: &str) -> QuestionOutcome {
        self.ask_with(question, json!({}))
    }

    pub(super) fn translate(&self, question: &str) -> QuestionOutcome {
        block_on(pipeline::translate(self.create_context(), question, AskOptions::default()))
    }
}

/// The result as JSON, or the error as `{ code, message }`.
pub(super) fn get_result(outcome: &QuestionOutcome) -> Value {
    outcome.result.as_ref().map_or_else(to_value, to_value)
}

/// One line for each stage.
pub(super) fn format_stages(outcome: &QuestionOutcome) -> String {
    outcome.trace.stages.iter().map(|stage| format!("{:?}: {}\n", stage.stage, stage.detail)).collect()
}
