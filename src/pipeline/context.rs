//! Everything that one call reads.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use serde::Deserialize;
use tsify::Tsify;

use super::instance::Instance;
use crate::catalog;
use crate::check::{QueryBound, ZoneClock};
use crate::config::{Config, OptionReader, Share};
use crate::error::{Error, ErrorCode, Result};
use crate::host::{Callbacks, Database, KeyValueStore, ModelTransport, RowReader, Timer};
use crate::memory::{Entry, RecordStore};
use crate::message::{Message, ToolSpec};
use crate::model::{self, ModelSpec, Reply, Request};
use crate::trace::{Audience, StageData, StageListener, TraceRecorder};

#[derive(Clone)]
pub(crate) struct Host {
    pub database: Option<Rc<dyn Database>>,
    pub model: Rc<dyn ModelTransport>,
    pub store: Rc<dyn KeyValueStore>,
    pub timer: Rc<dyn Timer>,
    pub callbacks: Rc<dyn Callbacks>,
}

/// Facts about the host and the moment of the call.
#[derive(Deserialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub(crate) struct CallInfo {
    /// Unique, and sorts by time.
    pub id: String,
    pub started_at: String,
    /// As the prompt states it: "Saturday 2027-01-02".
    pub today: String,
    pub time_zone: String,
    pub clock: ZoneClock,
    /// How to bound a query that the driver cannot interrupt.
    #[serde(default)]
    pub query_bound: Option<QueryBound>,
    #[serde(default)]
    pub model: Option<ModelSpec>,
    /// Identifies the database for one minute, which bounds the age of cached look-ups.
    #[serde(default)]
    pub database_epoch: u32,
    /// Whether the row cap must be in the query's own LIMIT.
    pub needs_limit: bool,
    /// The driver's limit on bound parameters, where it is below the engine's.
    #[cfg(feature = "sql")]
    #[serde(default)]
    pub max_parameters: Option<usize>,
    pub has_embed: bool,
    /// Set where the store and namespace may serve several databases. Profiles are then kept only in memory, under it.
    #[serde(default)]
    pub database_id: Option<String>,
    /// Whether writes to the store may follow the result.
    pub defers_writes: bool,
    /// The JSON of `metadata`.
    #[serde(default)]
    pub metadata: Option<String>,
    /// Whether `onTrace` gets this call's trace.
    #[serde(default)]
    pub reports_trace: bool,
    /// Set on a call from a client of `handler`, to whether the client gets the model's thinking.
    #[serde(default)]
    pub sends_thinking_to_client: Option<bool>,
}

impl CallInfo {
    /// As YYYY-MM-DD.
    pub(super) fn get_date(&self) -> &str {
        self.today.rsplit(' ').next().unwrap_or_default()
    }

    pub(crate) fn get_audience(&self) -> Audience {
        self.sends_thinking_to_client
            .map_or(Audience::Application, |sends_thinking| Audience::Client { sends_thinking })
    }
}

/// Immutable, and cheap to clone. A step that reads the schema again returns a new context.
#[derive(Clone)]
pub(crate) struct CallContext {
    pub(super) instance: Instance,
    pub(super) host: Host,
    pub info: Rc<CallInfo>,
    pub trace: Rc<TraceRecorder>,
    /// The profiles to write to the store when the call ends.
    pub(super) profile_entries: Rc<RefCell<Vec<Entry>>>,
    namespace_prefix: OnceCell<String>,
    user_prefix: OnceCell<String>,
}

impl CallContext {
    /// `options` are the call's own, of which the method has read those that are not configuration.
    pub(crate) fn new(
        mut instance: Instance,
        mut options: OptionReader,
        host: Host,
        info: CallInfo,
        listener: Option<StageListener>,
    ) -> Result<Self> {
        instance.config.apply(options.read()?);
        options.reject_unknown()?;
        instance.validate_options()?;
        let identity = (info.id.clone(), info.started_at.clone());
        let trace =
            TraceRecorder::new(identity, instance.config.share, info.get_audience(), host.timer.clone(), listener);
        trace.edit().metadata = info.metadata.as_ref().and_then(|json| serde_json::from_str(json).ok());
        let (namespace_prefix, user_prefix) = Default::default();
        Ok(Self {
            instance,
            host,
            info: Rc::new(info),
            trace: Rc::new(trace),
            profile_entries: Rc::default(),
            namespace_prefix,
            user_prefix,
        })
    }

    pub(super) fn config(&self) -> &Config {
        &self.instance.config
    }

    pub(super) fn shares_values(&self) -> bool {
        self.config().share > Share::Shape
    }

    /// The caller's own records: those of `user`, or without one the namespace's.
    pub(super) fn get_store(&self) -> RecordStore<'_> {
        let store = self.get_namespace_store();
        let Some(user) = &self.instance.settings.user else { return store };
        let build_prefix = || store.qualify_key(&["user/", &user.id_digest, "/"].concat());
        RecordStore::new(&*self.host.store, self.user_prefix.get_or_init(build_prefix))
    }

    /// The records that `user` shares with the namespace's other users, or `None` where there is no user.
    pub(super) fn get_shared_store(&self) -> Option<RecordStore<'_>> {
        self.instance.settings.user.is_some().then(|| self.get_namespace_store())
    }

    pub(super) fn get_namespace_store(&self) -> RecordStore<'_> {
        let build_prefix = || RecordStore::build_namespace_prefix(&self.instance.settings.get_store_namespace());
        RecordStore::new(&*self.host.store, self.namespace_prefix.get_or_init(build_prefix))
    }

    /// A failing store never fails a question: its error becomes a stage, and the result `None`.
    pub(super) fn ignore_storage_error<T>(&self, result: Result<T>) -> Result<Option<T>> {
        match result {
            Err(error) if error.code == ErrorCode::Storage => {
                self.trace.record_storage_error(&error);
                Ok(None)
            }
            result => result.map(Some),
        }
    }

    pub(super) fn require_database(&self) -> Result<RowReader<'_>> {
        match &self.host.database {
            Some(database) => Ok(RowReader { database: &**database, timeout_ms: self.config().query_timeout_ms }),
            None => Err(Error::config("There is no `database` to run a query on. Pass one, or use `translate`.")),
        }
    }

    /// Reads the schema from the database, for every instance that shares it.
    pub(crate) async fn refresh_schema(&self) -> Result<Self> {
        let schema = catalog::introspect_schema(&self.require_database()?, self.instance.dialect()).await;
        self.instance.shared.set_schema(schema.map_err(|error| match error.origin {
            Some(_) => Error { message: format!("The database's schema could not be read: {error}"), ..error },
            None => error,
        })?);
        Ok(Self { instance: self.instance.clone().with_current_schema()?, ..self.clone() })
    }

    /// Reads the schema where there is none yet, as when `with` supplied the database.
    pub(super) async fn ensure_schema(&self) -> Result<Self> {
        if self.instance.view.is_none() && self.host.database.is_some() {
            return Box::pin(self.refresh_schema()).await;
        }
        self.instance.require_policy_schema()?;
        Ok(self.clone())
    }

    /// One call of the model, recorded in the trace.
    pub(super) async fn call_model(
        &self,
        messages: &[Message],
        tools: &[ToolSpec],
        follows_truncation: bool,
    ) -> Result<Reply> {
        let Some(model) = &self.info.model else {
            return Err(Error::config("There is no `model` to ask. Pass one, such as `openai({ model, apiKey })`."));
        };
        let (request, on_thinking) =
            (Request { model, messages, tools, follows_truncation }, |text: &str| self.trace.record_thinking(text));
        let on_retry = |delay_ms| self.trace.record_retry(delay_ms);
        let reply =
            model::request_completion(&*self.host.model, &*self.host.timer, &request, &on_thinking, &on_retry).await;
        self.trace.flush_thinking();
        let reply = reply?;
        self.trace.record_usage(&reply.model, reply.tokens);
        let data =
            StageData::Generation { model: &reply.model, messages, reply: &reply.text, tool_calls: &reply.tool_calls };
        self.trace.record(&format!("{} replied", reply.model), data);
        Ok(reply)
    }
}
