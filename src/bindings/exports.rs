//! One export for each operation. Each converts its arguments and delegates to `pipeline`.

use std::rc::Rc;

use serde::{Deserialize, Serialize};
use tsify::Tsify;
use wasm_bindgen::prelude::wasm_bindgen;
use wasm_bindgen::{JsCast, JsValue};

use super::call::{CallHandle, PreparedCall};
use super::convert::{from_js, read_optional_string, read_string, to_js, to_js_through_json};
use super::host::{CallHost, JsHost};
use crate::config::{ConfigPatch, OptionReader, create_invalid_error};
use crate::diagnostic::to_string_indexes;
use crate::error::{Error, Result};
use crate::json::to_json;
use crate::language::Language;
use crate::pipeline::{self, CallContext, CallInfo, Host, Instance, Options, RunOptions, SharedState};
use crate::trace::StageListener;

#[wasm_bindgen]
extern "C" {
    /// The options of each `with` and `configure`. They travel with each call, so an instance holds no memory here.
    #[wasm_bindgen(typescript_type = "readonly object[]")]
    pub type Overrides;
    #[wasm_bindgen(typescript_type = "CallRequest")]
    pub type JsCallRequest;
    /// A string from the application, which may in fact be anything.
    #[wasm_bindgen(typescript_type = "string")]
    pub type Text;
    #[wasm_bindgen(typescript_type = "string | undefined")]
    pub type OptionalText;
}

#[derive(Deserialize, Tsify)]
struct CallRequest {
    #[tsify(type = "readonly object[]")]
    overrides: Vec<Options>,
    /// The call's own options.
    #[tsify(type = "object")]
    options: Options,
    info: CallInfo,
    #[serde(with = "serde_wasm_bindgen::preserve")]
    #[tsify(type = "CallHost")]
    host: JsValue,
}

#[derive(Serialize, Tsify)]
#[serde(rename_all = "camelCase")]
struct InstanceInfo {
    languages: Vec<Language>,
    /// What the prompt says about the dialect.
    notes: &'static str,
    /// Whether `hide` or `scope` is set.
    is_restricted: bool,
}

/// What `open` creates.
#[wasm_bindgen]
pub struct Core(Rc<SharedState>);

impl Core {
    fn create_instance(&self, overrides: Overrides) -> Result<Instance> {
        Instance::new(self.0.clone(), &from_js::<Vec<Options>>("options", overrides.into())?)
    }

    /// `read_options` reads the method's own options. The rest must be configuration.
    fn prepare_with(
        &self,
        request: JsCallRequest,
        read_options: &mut dyn FnMut(&mut OptionReader) -> Result<()>,
    ) -> Result<PreparedCall> {
        let CallRequest { overrides, options, info, host } = from_js("options", request.into())?;
        let (host, instance) = (host.unchecked_into::<CallHost>(), Instance::new(self.0.clone(), &overrides)?);
        let mut reader = OptionReader::new(&options);
        read_options(&mut reader)?;
        let js_host = JsHost::new(host.clone());
        let adapters = Host {
            database: host.has_database().then(|| js_host.clone() as _),
            model: js_host.clone(),
            store: js_host.clone(),
            timer: js_host.clone(),
            callbacks: js_host.clone(),
        };
        let listener = host.has_listener().then(|| Box::new(move |stage| js_host.emit_stage(&stage)) as StageListener);
        Ok(PreparedCall { context: CallContext::new(instance, reader, adapters, info, listener)?, host })
    }

    fn prepare(&self, request: JsCallRequest) -> Result<PreparedCall> {
        self.prepare_with(request, &mut |_| Ok(()))
    }

    fn prepare_with_options<T: Default + for<'a> Deserialize<'a>>(
        &self,
        request: JsCallRequest,
    ) -> Result<(PreparedCall, T)> {
        let mut options = T::default();
        let call = self.prepare_with(request, &mut |reader| reader.read().map(|read| options = read))?;
        Ok((call, options))
    }
}

/// The synchronous operations.
#[wasm_bindgen]
impl Core {
    /// `schema` is DDL, or the JSON of a `Schema`.
    #[wasm_bindgen(constructor)]
    pub fn new(
        #[wasm_bindgen(unchecked_param_type = "Dialect")] dialect: JsValue,
        #[wasm_bindgen(unchecked_param_type = "object")] options: JsValue,
        schema: Option<String>,
    ) -> Result<Core> {
        Ok(Self(Rc::new(SharedState::new(
            from_js("dialect", dialect)?,
            &from_js("options", options)?,
            schema.as_deref(),
        )?)))
    }

    /// Also validates `overrides`.
    #[wasm_bindgen(js_name = getConfig, unchecked_return_type = "Config")]
    pub fn get_config(&self, overrides: Overrides) -> Result<JsValue> {
        Ok(to_js(&self.create_instance(overrides)?.config))
    }

    /// Fails unless `patch` holds only what `configure` may change.
    #[wasm_bindgen(js_name = validateConfigPatch)]
    pub fn validate_config_patch(&self, #[wasm_bindgen(unchecked_param_type = "object")] patch: JsValue) -> Result<()> {
        let options = from_js("options", patch)?;
        let mut reader = OptionReader::new(&options);
        reader.read::<ConfigPatch>()?;
        reader.reject_unknown()
    }

    #[wasm_bindgen(js_name = getInstanceInfo, unchecked_return_type = "InstanceInfo")]
    pub fn get_instance_info(&self, overrides: Overrides) -> Result<JsValue> {
        let instance = self.create_instance(overrides)?;
        let (languages, notes) = (instance.list_languages(), instance.dialect().prompt_notes());
        Ok(to_js(&InstanceInfo { languages, notes, is_restricted: instance.is_restricted() }))
    }

    #[wasm_bindgen(unchecked_return_type = "Verdict")]
    pub fn check(&self, overrides: Overrides, query: Text) -> Result<JsValue> {
        let (query, instance) = (read_string("query", &query)?, self.create_instance(overrides)?);
        instance.require_policy_schema()?;
        let mut verdict = instance.check(&query).1.into_verdict();
        to_string_indexes(&query, &mut verdict.diagnostics);
        Ok(to_js(&verdict))
    }

    #[wasm_bindgen(js_name = hasSchema)]
    pub fn has_schema(&self) -> bool {
        self.0.get_schema().is_some()
    }

    /// As text, since a schema can have 100,000 fields and the host keeps a copy for after a trap.
    #[wasm_bindgen(js_name = getSchemaJson)]
    pub fn get_schema_json(&self) -> String {
        to_json(&*self.0.get_schema().unwrap_or_default())
    }

    #[wasm_bindgen(js_name = setSchemaJson)]
    pub fn set_schema_json(&self, json: &str) -> Result<()> {
        self.0.set_schema(crate::json::from_json(json).map_err(|error| create_invalid_error("schema", &error))?);
        Ok(())
    }

    #[wasm_bindgen(js_name = getSchemaVersion)]
    pub fn get_schema_version(&self) -> u32 {
        self.0.get_schema_version()
    }
}

/// The operations that use the model or the database.
#[wasm_bindgen]
impl Core {
    #[wasm_bindgen(unchecked_return_type = "Call<QuestionResult>")]
    pub fn ask(&self, request: JsCallRequest, question: Text) -> Result<CallHandle> {
        let (question, (call, options)) = (read_string("question", &question)?, self.prepare_with_options(request)?);
        call.start_question(async move |context| pipeline::ask(context, &question, options).await)
    }

    #[wasm_bindgen(unchecked_return_type = "Call<QuestionResult>")]
    pub fn translate(&self, request: JsCallRequest, question: Text) -> Result<CallHandle> {
        let (question, (call, options)) = (read_string("question", &question)?, self.prepare_with_options(request)?);
        call.start_question(async move |context| pipeline::translate(context, &question, options).await)
    }

    #[wasm_bindgen(unchecked_return_type = "Call<QuestionResult>")]
    pub fn narrow(
        &self,
        request: JsCallRequest,
        #[wasm_bindgen(unchecked_param_type = "Narrowing")] answer: JsValue,
    ) -> Result<CallHandle> {
        let (answer, (call, options)) = (from_js("answer", answer)?, self.prepare_with_options(request)?);
        call.start_question(async move |context| pipeline::narrow(context, answer, options).await)
    }

    #[wasm_bindgen(unchecked_return_type = "Call<QuestionResult>")]
    pub fn investigate(&self, request: JsCallRequest, question: Text) -> Result<CallHandle> {
        let (question, mut options) = (read_string("question", &question)?, Default::default());
        let call = self.prepare_with(request, &mut |reader| {
            options = (reader.read()?, reader.read()?);
            Ok(())
        })?;
        call.start_question(async move |context| pipeline::investigate(context, &question, options.0, options.1).await)
    }

    #[wasm_bindgen(js_name = runSkill, unchecked_return_type = "Call<QuestionResult>")]
    pub fn run_skill(
        &self,
        request: JsCallRequest,
        name: Text,
        #[wasm_bindgen(unchecked_param_type = "SkillValues")] values: JsValue,
    ) -> Result<CallHandle> {
        let (name, values) = (read_string("name", &name)?, from_js("values", values)?);
        let (call, options) = self.prepare_with_options(request)?;
        call.start_question(async move |context| pipeline::run_skill(context, &name, values, options).await)
    }

    #[wasm_bindgen(unchecked_return_type = "Call<Diagnostic[]>")]
    pub fn run(&self, request: JsCallRequest, query: Text) -> Result<CallHandle> {
        let (query, (call, options)) = (read_string("query", &query)?, self.prepare_with_options(request)?);
        call.start(async move |context| Ok(to_js(&pipeline::run(&context, &query, options).await?)))
    }

    #[wasm_bindgen(js_name = fetchPage, unchecked_return_type = "Call<Diagnostic[]>")]
    pub fn fetch_page(&self, request: JsCallRequest, query: Text, offset: u32) -> Result<CallHandle> {
        let (query, (call, options)) =
            (read_string("query", &query)?, self.prepare_with_options::<RunOptions>(request)?);
        call.start(async move |context| {
            Ok(to_js(&pipeline::fetch_page(&context, &query, options.params, offset).await?))
        })
    }

    #[wasm_bindgen(js_name = runAgentQuery, unchecked_return_type = "Call<Diagnostic[]>")]
    pub fn run_agent_query(
        &self,
        request: JsCallRequest,
        #[wasm_bindgen(unchecked_param_type = "AgentQuery")] query: JsValue,
    ) -> Result<CallHandle> {
        let (query, (call, options)) = (from_js("query", query)?, self.prepare_with_options::<RunOptions>(request)?);
        call.start(async move |context| Ok(to_js(&pipeline::run_agent_query(context, query, options.params).await?)))
    }

    #[wasm_bindgen(js_name = describeSchema, unchecked_return_type = "Call<SchemaDescription>")]
    pub fn describe_schema(
        &self,
        request: JsCallRequest,
        question: OptionalText,
        name: OptionalText,
    ) -> Result<CallHandle> {
        let (question, name) = (question.as_string(), name.as_string());
        self.prepare(request)?
            .start(async move |context| Ok(to_js(&pipeline::describe_schema(&context, question, name).await?)))
    }

    #[wasm_bindgen(unchecked_return_type = "Call<Record<string, Annotation>>")]
    pub fn profile(&self, request: JsCallRequest) -> Result<CallHandle> {
        self.prepare(request)?.start(async move |context| Ok(to_js(&pipeline::profile_tables(&context).await?)))
    }

    #[wasm_bindgen(unchecked_return_type = "Call<void>")]
    pub fn refresh(&self, request: JsCallRequest) -> Result<CallHandle> {
        self.prepare(request)?.start(async move |context| context.refresh_schema().await.map(|_| JsValue::UNDEFINED))
    }
}

/// The operations that use only the store.
#[wasm_bindgen]
impl Core {
    #[wasm_bindgen(js_name = listTraces, unchecked_return_type = "Call<Trace[]>")]
    pub fn list_traces(
        &self,
        request: JsCallRequest,
        #[wasm_bindgen(unchecked_param_type = "number | undefined")] count: JsValue,
    ) -> Result<CallHandle> {
        let count = match count.as_f64() {
            Some(count) if count >= 0.0 && count.fract() == 0.0 => Some(count as u32),
            _ if count.is_undefined() => None,
            _ => return Err(Error::config("`count` must be a non-negative integer.")),
        };
        self.prepare(request)?
            .start(async move |context| Ok(to_js_through_json(&pipeline::list_traces(&context, count).await?)))
    }

    #[wasm_bindgen(unchecked_return_type = "Call<boolean>")]
    pub fn rate(
        &self,
        request: JsCallRequest,
        trace_id: OptionalText,
        #[wasm_bindgen(unchecked_param_type = "number")] rating: JsValue,
        comment: OptionalText,
    ) -> Result<CallHandle> {
        let (trace_id, comment) = (trace_id.as_string(), read_optional_string("comment", &comment)?);
        let rating = rating.as_f64().filter(|rating| rating.fract() == 0.0).map(|rating| rating as u8);
        self.prepare(request)?
            .start(async move |context| Ok(pipeline::rate(&context, trace_id, rating, comment).await?.into()))
    }

    #[wasm_bindgen(js_name = listHistory, unchecked_return_type = "Call<Turn[]>")]
    pub fn list_history(&self, request: JsCallRequest, conversation: Text) -> Result<CallHandle> {
        let conversation = read_string("conversation", &conversation)?;
        self.prepare(request)?
            .start(async move |context| Ok(to_js(&pipeline::list_history(&context, &conversation).await?)))
    }

    #[wasm_bindgen(unchecked_return_type = "Call<void>")]
    pub fn forget(&self, request: JsCallRequest, conversation: OptionalText) -> Result<CallHandle> {
        let conversation = read_optional_string("conversation", &conversation)?;
        self.prepare(request)?
            .start(async move |context| pipeline::forget(&context, conversation).await.map(|()| JsValue::UNDEFINED))
    }

    #[wasm_bindgen(js_name = saveSkill, unchecked_return_type = "Call<void>")]
    pub fn save_skill(
        &self,
        request: JsCallRequest,
        name: Text,
        question: Text,
        query: OptionalText,
    ) -> Result<CallHandle> {
        let (name, question) = (read_string("name", &name)?, read_string("question", &question)?);
        let query = read_optional_string("query", &query)?;
        self.prepare(request)?.start(async move |context| {
            pipeline::save_skill(&context, &name, &question, query).await.map(|()| JsValue::UNDEFINED)
        })
    }

    #[wasm_bindgen(js_name = getSkill, unchecked_return_type = "Call<Skill | undefined>")]
    pub fn get_skill(&self, request: JsCallRequest, name: Text) -> Result<CallHandle> {
        let name = read_string("name", &name)?;
        self.prepare(request)?.start(async move |context| {
            Ok(pipeline::get_skill(&context, &name).await?.as_ref().map_or(JsValue::UNDEFINED, to_js))
        })
    }

    #[wasm_bindgen(js_name = listSkills, unchecked_return_type = "Call<Skill[]>")]
    pub fn list_skills(&self, request: JsCallRequest) -> Result<CallHandle> {
        self.prepare(request)?.start(async move |context| Ok(to_js(&pipeline::list_skills(&context).await?)))
    }

    #[wasm_bindgen(js_name = dropSkill, unchecked_return_type = "Call<boolean>")]
    pub fn drop_skill(&self, request: JsCallRequest, name: Text) -> Result<CallHandle> {
        let name = read_string("name", &name)?;
        self.prepare(request)?.start(async move |context| Ok(pipeline::drop_skill(&context, &name).await?.into()))
    }

    #[wasm_bindgen(js_name = exportBackup, unchecked_return_type = "Call<Backup>")]
    pub fn export_backup(&self, request: JsCallRequest) -> Result<CallHandle> {
        self.prepare(request)?.start(async move |context| Ok(to_js(&pipeline::export_backup(&context).await?)))
    }

    #[wasm_bindgen(js_name = importBackup, unchecked_return_type = "Call<void>")]
    pub fn import_backup(
        &self,
        request: JsCallRequest,
        json: Text,
        #[wasm_bindgen(unchecked_param_type = "number | undefined")] version: JsValue,
    ) -> Result<CallHandle> {
        let (json, version) = (read_string("backup", &json)?, version.as_f64());
        self.prepare(request)?.start(async move |context| {
            pipeline::import_backup(&context, &json, version).await.map(|()| JsValue::UNDEFINED)
        })
    }
}
