//! Records a call's stages as they happen.

use std::cell::{RefCell, RefMut};
use std::rc::Rc;

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use super::{Audience, StageData, StageKind, Status, Trace, TraceStage, Usage};
use crate::config::Share;
use crate::error::Error;
use crate::host::Timer;
use crate::json::to_json;
use crate::message::Tokens;

pub(crate) type StageListener = Box<dyn Fn(TraceStage)>;

pub(crate) struct TraceRecorder {
    timer: Rc<dyn Timer>,
    listener: Option<StageListener>,
    /// Who receives the stages and the finished trace.
    audience: Audience,
    trace: RefCell<Trace>,
    thinking: RefCell<String>,
}

impl TraceRecorder {
    pub(crate) fn new(
        (id, started_at): (String, String),
        share: Share,
        audience: Audience,
        timer: Rc<dyn Timer>,
        listener: Option<StageListener>,
    ) -> Self {
        let trace = Trace {
            id,
            started_at,
            question: String::new(),
            conversation: None,
            skill: None,
            follows_in: None,
            share,
            status: Status::Failed,
            query: None,
            tables: Vec::new(),
            relationships: Vec::new(),
            examples: Vec::new(),
            stages: Vec::new(),
            usage: Usage::default(),
            rating: None,
            comment: None,
            metadata: None,
        };
        Self { timer, listener, audience, trace: RefCell::new(trace), thinking: RefCell::default() }
    }

    /// The trace so far. Do not hold it across an `await` or another call of the recorder.
    pub(crate) fn edit(&self) -> RefMut<'_, Trace> {
        self.trace.borrow_mut()
    }

    fn create_stage(&self, detail: &str, data: StageData) -> TraceStage {
        #[derive(Deserialize)]
        struct Tagged {
            stage: StageKind,
            data: Box<RawValue>,
        }
        let Tagged { stage, data } =
            serde_json::from_str(&to_json(&data)).expect("StageKind lists every tag of StageData");
        let Usage { input, output, cached, .. } = self.trace.borrow().usage;
        TraceStage {
            stage,
            data,
            detail: detail.to_owned(),
            elapsed_ms: (self.timer.get_elapsed_ms() * 10.0).round() / 10.0,
            tokens: Tokens { input, output, cached },
        }
    }

    fn emit_stage(&self, stage: &TraceStage) {
        if let Some(listener) = &self.listener {
            let mut stage = stage.clone();
            stage.redact(self.audience);
            listener(stage);
        }
    }

    pub(crate) fn record(&self, detail: &str, data: StageData) {
        let stage = self.create_stage(detail, data);
        self.emit_stage(&stage);
        self.edit().stages.push(stage);
    }

    /// The listener gets each chunk, and the trace one stage for all of a reply's thinking.
    pub(crate) fn record_thinking(&self, text: &str) {
        self.thinking.borrow_mut().push_str(text);
        if self.listener.is_some() && !text.is_empty() {
            self.emit_stage(&self.create_stage("Thinking", StageData::Thinking { text }));
        }
    }

    pub(crate) fn flush_thinking(&self) {
        let text = self.thinking.take();
        if !text.is_empty() {
            let stage = self.create_stage("Thought", StageData::Thinking { text: &text });
            self.edit().stages.push(stage);
        }
    }

    pub(crate) fn record_retry(&self, delay_ms: u32) {
        self.flush_thinking();
        self.record(&format!("The model's request failed. Retrying in {delay_ms} ms"), StageData::Retry { delay_ms });
    }

    pub(crate) fn record_skill(&self, name: &str, values: Map<String, Value>) {
        self.edit().skill = Some(json!({ "name": name, "values": Value::Object(values) }));
    }

    pub(crate) fn record_usage(&self, model: &str, tokens: Tokens) {
        let usage = &mut self.edit().usage;
        let by_model = usage.by_model.entry(model.to_owned()).or_default();
        let totals = [
            [&mut usage.calls, &mut usage.input, &mut usage.output, &mut usage.cached],
            [&mut by_model.calls, &mut by_model.input, &mut by_model.output, &mut by_model.cached],
        ];
        for (total, amount) in totals
            .into_iter()
            .flat_map(|totals| totals.into_iter().zip([1, tokens.input, tokens.output, tokens.cached]))
        {
            *total = total.saturating_add(amount);
        }
    }

    pub(crate) fn record_storage_error(&self, error: &Error) {
        let data = StageData::Cache { hit: false, model: None, error: Some(&error.message) };
        self.record(&format!("The store failed, so the call continued without it: {error}"), data);
    }

    fn append_last_stage(&self, trace: &mut Trace, outcome: Result<Status, &Error>) {
        trace.status = outcome.unwrap_or(Status::Failed);
        trace.stages.push(match outcome {
            Err(Error { code, message, .. }) => self.create_stage(message, StageData::Error { code: *code, message }),
            Ok(status @ Status::Declined) => self.create_stage("Declined", StageData::Final { status }),
            Ok(status @ Status::Translated) => self.create_stage("Translated", StageData::Final { status }),
            Ok(status) => self.create_stage("Answered", StageData::Final { status }),
        });
    }

    /// The trace as it will be after `outcome`, with no stored value.
    pub(crate) fn copy_for_store(&self, outcome: Result<Status, &Error>) -> Trace {
        let mut trace = self.trace.borrow().clone();
        self.append_last_stage(&mut trace, outcome);
        // Above "shape", what the model saw and wrote may hold stored values.
        trace.redact(Audience::Store { keeps_model_text: trace.share == Share::Shape });
        trace
    }

    /// Emits the last stage, and returns the trace, which is not yet redacted for the caller.
    pub(crate) fn finish(&self, outcome: Result<Status, &Error>) -> Trace {
        let stages = std::mem::take(&mut self.edit().stages);
        let mut trace = Trace { stages, ..self.trace.borrow().clone() };
        self.append_last_stage(&mut trace, outcome);
        trace.stages.last().into_iter().for_each(|stage| self.emit_stage(stage));
        trace
    }
}
