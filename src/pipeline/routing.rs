//! The first steps of every question: validating it, and choosing its languages.

use super::context::CallContext;
use super::options::AskOptions;
use crate::dialect::graph::{self, Algorithm};
use crate::error::{Error, Result};
use crate::language::Language;
use crate::limits;
use crate::trace::StageData;

pub(crate) struct Question {
    pub text: String,
    pub options: AskOptions,
    /// Whether rows may be read. False for `translate` without `resolveValues`.
    pub executes: bool,
    /// The languages that the query may be in.
    pub languages: Vec<Language>,
    /// The graph algorithms that suit the question.
    pub algorithms: Vec<&'static Algorithm>,
}

/// Validates the question, records the first stage, and returns a context that has the schema.
pub(crate) async fn start_question(
    context: &CallContext,
    text: &str,
    options: AskOptions,
    executes: bool,
) -> Result<(CallContext, Question)> {
    let (text, instance) = (text.trim(), &context.instance);
    limits::check_size("instruction", options.instruction.len(), limits::MAX_QUESTION_BYTES)?;
    limits::check_size("question", text.len(), limits::MAX_QUESTION_BYTES)?;
    options.validate_selections()?;
    if text.is_empty() {
        return Err(Error::config("The question is empty."));
    }
    let (dialect, mut languages) = (instance.dialect(), instance.list_languages());
    if let Some(language) = options.get_language() {
        if !languages.contains(&language) {
            let hint =
                if language == Language::Cypher && dialect.is_sql() { " without the `graph` option" } else { "" };
            let (engine, language) = (dialect.display_name(), language.title());
            return Err(Error::config(format!(
                "Invalid option `language`: {engine} does not accept {language}{hint}."
            )));
        }
        languages = vec![language];
    }
    context.trace.record("Started", StageData::Start { question: text });
    context.trace.edit().question = text.to_owned();
    context.trace.edit().conversation.clone_from(&options.conversation.0);
    if executes {
        context.require_database()?;
    }
    let context = context.ensure_schema().await?;
    let algorithms = filter_algorithms(&context, graph::select_algorithms(dialect, text));
    Ok((context, Question { text: text.to_owned(), options, executes, languages, algorithms }))
}

/// Those of `algorithms` that the database has. They traverse hidden data too, so an access policy allows none.
pub(crate) fn filter_algorithms(
    context: &CallContext,
    mut algorithms: Vec<&'static graph::Algorithm>,
) -> Vec<&'static graph::Algorithm> {
    let schema = context.instance.view.as_ref().map(|view| &view.visible.schema);
    let (routines, modes) = schema.map(|schema| (&schema.routines[..], &schema.modes[..])).unwrap_or_default();
    algorithms.retain(|algorithm| !context.instance.is_restricted() && algorithm.is_available(routines, modes));
    algorithms
}

pub(crate) fn record_routing(context: &CallContext, question: &Question) {
    let algorithms: Vec<&str> = question.algorithms.iter().map(|algorithm| algorithm.name).collect();
    let titles: Vec<&str> = question.languages.iter().map(|language| language.title()).collect();
    let data = StageData::Routing {
        languages: &question.languages,
        pipeline: context.config().pipeline,
        algorithms: &algorithms,
        model: context.info.model.as_ref().map(|model| model.name.as_str()),
    };
    context
        .trace
        .record(&format!("Writing {} for {}", titles.join(" or "), context.instance.dialect().display_name()), data);
}
