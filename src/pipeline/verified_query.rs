//! Answers a question that equals a pinned skill's, or one of `examples`, with no model call.

use serde_json::{Map, Value};

use super::context::CallContext;
use super::executor::{QueryExecutor, check_result};
use super::history::ConversationHistory;
use super::outcome::{PendingWrites, QuestionResult, Translation};
use super::routing::Question;
use super::statement::Statement;
use crate::check::{parse_day, shift_relative_dates};
use crate::error::Result;
use crate::memory::{RecordStore, Skill, SkillStore, normalize_question};

/// A query that the application wrote.
pub(super) struct VerifiedQuery<'a> {
    /// As it was written, for the answer and the trace.
    pub source: &'a str,
    /// With the engine's own placeholders for `params`.
    pub bound: &'a str,
    pub params: Value,
    /// `None` for one of `examples`.
    pub skill_name: Option<&'a str>,
}

/// Returns `None` where no verified query matches `question` and is valid under the instance's access policy.
pub(super) async fn answer_if_verified(
    context: &CallContext,
    question: &Question,
    history: &ConversationHistory,
    writes: &mut PendingWrites,
) -> Result<Option<QuestionResult>> {
    if question.options.fresh || !question.options.instruction.is_empty() {
        return Ok(None);
    }
    let (instance, normalized) = (&context.instance, normalize_question(&question.text));
    let inherited_prefixes = list_inherited_prefixes(context);
    let inherited_stores = inherited_prefixes.iter().map(|prefix| RecordStore::new(&*context.host.store, prefix));
    let mut skills = Vec::new();
    for store in [context.get_store()].into_iter().chain(inherited_stores) {
        let Some(found) = context.ignore_storage_error(SkillStore(store).find_pinned(&normalized).await)? else {
            break;
        };
        skills.extend(found);
    }
    let pinned =
        skills.iter().filter_map(|skill| Some((get_current_query(context, skill)?, Some(skill.name.as_str()))));
    let examples =
        instance.settings.examples.iter().filter(|example| normalize_question(&example.question) == normalized);
    let examples =
        examples.filter_map(|example| Some((shift_dates(context, &example.question, &example.query, None)?, None)));
    for (query, skill_name) in pinned.chain(examples) {
        let query = query.as_str();
        let language = instance.detect_language(query);
        if question.languages.contains(&language)
            && instance.find_unbound_parameter(language, query).is_none()
            && instance.analyze(language, query).is_ok()
        {
            if let Some(name) = skill_name {
                context.trace.record_skill(name, Map::new());
            }
            let verified = VerifiedQuery { source: query, bound: query, params: Value::Null, skill_name };
            return Box::pin(run_verified_query(context, question, history, verified, writes)).await.map(Some);
        }
    }
    Ok(None)
}

fn shift_dates(context: &CallContext, question: &str, query: &str, written_on: Option<i32>) -> Option<String> {
    let dialect = context.instance.get_check_context(context.instance.detect_language(query)).dialect;
    shift_relative_dates(dialect, question, query, written_on, parse_day(context.info.get_date())?)
}

/// The pinned query with its relative dates moved to today. `None` if there is none, or they cannot be moved.
pub(super) fn get_current_query(context: &CallContext, skill: &Skill) -> Option<String> {
    // A skill that release 0.1.0 stored has only `created_at`, which is in UTC.
    let get_creation_day = || {
        let parse_field = |start: usize| skill.created_at.get(start..start + 2)?.parse::<u16>().ok().map(i32::from);
        let local_minutes = parse_field(11)? * 60 + parse_field(14)? + context.info.clock.utc_offset_minutes;
        Some(parse_day(&skill.created_at)? + local_minutes.div_euclid(24 * 60))
    };
    let written_on = skill.pinned_on.as_deref().map_or_else(get_creation_day, parse_day);
    shift_dates(context, &skill.question, skill.query.as_deref()?, written_on)
}

/// The store prefixes of the skills that the caller can run besides their own, nearest first: for a `user` the
/// namespace's, and under a derived namespace those saved without a scope.
pub(super) fn list_inherited_prefixes(context: &CallContext) -> Vec<String> {
    let settings = &context.instance.settings;
    let mut prefixes: Vec<String> = context.get_shared_store().map(|store| store.qualify_key("")).into_iter().collect();
    if settings.get_store_namespace() != *settings.namespace {
        prefixes.push(RecordStore::build_namespace_prefix(&settings.namespace));
    }
    prefixes
}

pub(super) async fn run_verified_query(
    context: &CallContext,
    question: &Question,
    history: &ConversationHistory,
    VerifiedQuery { source, bound, params, skill_name }: VerifiedQuery<'_>,
    writes: &mut PendingWrites,
) -> Result<QuestionResult> {
    context.trace.edit().query = Some(source.to_owned());
    let language = context.instance.detect_language(bound);
    let executes = !question.options.skips_execution;
    let (statement, warnings) = if executes {
        let executor = QueryExecutor::new(context)?;
        let (statement, summary) = executor.execute_verbatim(bound, params).await?;
        executor.record_execution(&summary);
        (statement, check_result(&summary))
    } else {
        let analysis = context.instance.analyze(language, bound);
        (Statement::build(context, language, bound, &analysis, params, None)?, Vec::new())
    };
    let explanation = match skill_name {
        Some(name) => format!("Ran the saved query of the skill {name}."),
        None => "Used the query of the example with this question.".to_owned(),
    };
    // A skill's author may have copied stored values into its query, so no later prompt gets it.
    let turn_query = skill_name.is_none().then_some(source);
    writes.entries.extend(history.create_turn_entries(context, question, turn_query, &explanation, Vec::new()));
    let translation = Translation {
        query: source.to_owned().into(),
        language,
        sql: statement.sql.map(Into::into),
        definitions: statement.definitions,
        explanation,
        warnings,
        resolved_values: Vec::new(),
        cached: false,
        model: "none".to_owned(),
    };
    Ok(if executes { QuestionResult::Answered(translation) } else { QuestionResult::Translated(translation) })
}
