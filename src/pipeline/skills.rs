//! The methods of `skills`.

use serde::Deserialize;
use serde_json::{Map, Value};
use tsify::Tsify;

use super::attempt_error::create_invalid_query_error;
use super::context::CallContext;
use super::history::ConversationHistory;
use super::options::AskOptions;
use super::outcome::{PendingWrites, QuestionOutcome, QuestionResult, finish_question};
use super::pinned_query::bind_placeholders;
use super::question::answer_question;
use super::routing::{Question, start_question};
use super::verified_query::{VerifiedQuery, get_current_query, list_inherited_prefixes, run_verified_query};
use crate::error::{Error, ErrorCode, Result};
use crate::limits;
use crate::memory::{RecordStore, Skill, SkillStore};

const MAX_NAME_BYTES: usize = 1 << 10;
const MAX_USER_SKILLS: usize = 200;

/// A skill's values by placeholder, in two forms.
#[derive(Deserialize, Tsify)]
pub(crate) struct SkillValues {
    /// Bound to a pinned query.
    #[tsify(type = "Record<string, unknown>")]
    params: Map<String, Value>,
    /// Inserted into the question.
    #[tsify(type = "Record<string, string>")]
    texts: Map<String, Value>,
}

pub(crate) fn validate_skill(skill: &Skill) -> Result<()> {
    if skill.name.is_empty() || skill.question.trim().is_empty() {
        return Err(Error::config("A skill needs a `name` and a `question`."));
    }
    limits::check_size("skill's name", skill.name.len(), MAX_NAME_BYTES)?;
    limits::check_size("question", skill.question.len(), limits::MAX_QUESTION_BYTES)?;
    limits::check_size("query", skill.query.as_ref().map_or(0, String::len), limits::MAX_QUERY_BYTES)
}

/// An empty `question` deletes the skill.
pub(crate) async fn save_skill(context: &CallContext, name: &str, question: &str, query: Option<String>) -> Result<()> {
    if question.trim().is_empty() {
        return drop_skill(context, name).await.map(drop);
    }
    let store = SkillStore(context.get_store());
    let previous = store.get(name.trim()).await?;
    if previous.is_none() && context.instance.settings.user.is_some() && store.count().await? >= MAX_USER_SKILLS {
        let message = format!("A user can save at most {MAX_USER_SKILLS} skills. Drop one first.");
        return Err(Error::new(ErrorCode::TooLarge, message));
    }
    let pinned_on = match &previous {
        Some(previous) if previous.query == query => previous.pinned_on.clone(),
        _ => query.as_ref().map(|_| context.info.get_date().to_owned()),
    };
    let created_at = previous.map_or_else(|| context.info.started_at.clone(), |skill| skill.created_at);
    let skill = Skill {
        name: name.trim().to_owned(),
        question: question.trim().to_owned(),
        query,
        created_at,
        pinned_on,
        shared: false,
    };
    validate_skill(&skill)?;
    if skill.query.is_some() {
        let instance = &context.instance;
        instance.require_policy_schema()?;
        let (query, _) = bind_placeholders(instance, &skill, None)?;
        let analysis = instance.analyze(instance.detect_language(&query), &query);
        if !analysis.is_ok() {
            return Err(create_invalid_query_error(&analysis.diagnostics));
        }
    }
    context.get_store().replace(vec![skill.create_entry()]).await?;
    store.update_index(&skill, true).await
}

/// The caller's own skill, or else the nearest inherited one.
async fn find_skill(context: &CallContext, name: &str) -> Result<Option<Skill>> {
    let mut skill = SkillStore(context.get_store()).get(name).await?;
    for prefix in list_inherited_prefixes(context) {
        if skill.is_none() {
            let inherited = SkillStore(RecordStore::new(&*context.host.store, &prefix)).get(name).await?;
            skill = inherited.map(|skill| Skill { shared: true, ..skill });
        }
    }
    Ok(skill)
}

/// A `user` can read the application's skills, but for those whose query names something hidden.
fn is_readable(context: &CallContext, skill: &Skill) -> bool {
    let instance = &context.instance;
    !skill.shared
        || instance.settings.user.is_some() && !instance.mentions_hidden(skill.query.as_deref().unwrap_or_default())
}

pub(crate) async fn get_skill(context: &CallContext, name: &str) -> Result<Option<Skill>> {
    Ok(find_skill(context, name.trim()).await?.filter(|skill| is_readable(context, skill)))
}

pub(crate) async fn list_skills(context: &CallContext) -> Result<Vec<Skill>> {
    let mut skills = SkillStore(context.get_store()).list().await?;
    if context.instance.settings.user.is_none() {
        return Ok(skills);
    }
    for prefix in list_inherited_prefixes(context) {
        for skill in SkillStore(RecordStore::new(&*context.host.store, &prefix)).list().await? {
            if let Err(index) = skills.binary_search_by(|other| other.name.cmp(&skill.name)) {
                skills.insert(index, Skill { shared: true, ..skill });
            }
        }
    }
    skills.retain(|skill| is_readable(context, skill));
    Ok(skills)
}

/// Returns whether the skill existed.
pub(crate) async fn drop_skill(context: &CallContext, name: &str) -> Result<bool> {
    SkillStore(context.get_store()).delete(name.trim()).await
}

pub(crate) async fn run_skill(
    context: CallContext,
    name: &str,
    values: SkillValues,
    options: AskOptions,
) -> QuestionOutcome {
    let mut writes = PendingWrites::default();
    let result = async {
        let name = name.trim();
        let create_error = || Error::config(format!("There is no skill called `{name}`. See `skills.list()`."));
        let skill = find_skill(&context, name).await?.ok_or_else(create_error)?;
        let (context, question) = start_question(&context, &skill.fill_question(&values.texts)?, options, true).await?;
        // Only the values in the question's text, which the trace holds anyway.
        let get_entry = |name: &str| Some((name.to_owned(), values.texts.get(name)?.clone()));
        context.trace.record_skill(&skill.name, skill.list_placeholders().filter_map(get_entry).collect());
        match get_current_query(&context, &skill) {
            query @ Some(_) => {
                run_pinned_query(&context, &question, &Skill { query, ..skill }, &values.params, &mut writes).await
            }
            None if skill.query.is_some() && context.info.model.is_none() => Err(Error::config(format!(
                "The dates in the pinned query of `{name}` are out of date, and cannot be moved with certainty. Pass a \
                 `model`, or save a query that reads the engine's current date."
            ))),
            None => Box::pin(answer_question(context, &question, &mut writes)).await,
        }
    };
    let result = result.await;
    finish_question(context, result, writes).await
}

async fn run_pinned_query(
    context: &CallContext,
    question: &Question,
    skill: &Skill,
    values: &Map<String, Value>,
    writes: &mut PendingWrites,
) -> Result<QuestionResult> {
    let (query, params) = bind_placeholders(&context.instance, skill, Some(values))?;
    let history = ConversationHistory::load(context, question).await?;
    let source = skill.query.as_deref().unwrap_or_default();
    let verified = VerifiedQuery { source, bound: &query, params, skill_name: Some(&skill.name) };
    run_verified_query(context, question, &history, verified, writes).await
}
