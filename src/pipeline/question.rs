//! `ask`, `translate` and `narrow`: from the cache or the model to an accepted query.

use serde::Deserialize;
use tsify::Tsify;

use super::attempt::{AcceptedQuery, attempt_query};
use super::attempt_error::{AttemptError, create_invalid_query_error};
use super::candidate::validate_and_fix_query;
use super::choices::load_pending_query;
use super::context::CallContext;
use super::decoding::verify_formats;
use super::grounding::{PromptSchema, build_user_message, format_background};
use super::history::ConversationHistory;
use super::options::AskOptions;
use super::outcome::{PendingWrites, QuestionOutcome, QuestionResult, finish_question};
use super::question_cache::QuestionCache;
use super::repair_loop::{ModelAnswer, RepairLoop};
use super::rerun::rerun_turn;
use super::routing::{Question, record_routing, start_question};
use super::toolbox::Toolbox;
use super::verified_query::answer_if_verified;
use crate::config::{Pipeline, Share};
use crate::error::{Error, ErrorCode, Result};
use crate::memory::Turn;
use crate::prompt::{self, SystemPromptOptions};
use crate::trace::{Reason, Refinement, StageData};

/// The answer that `narrow` starts from.
#[derive(Deserialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Narrowing {
    question: String,
    query: String,
    /// What the model was shown when it wrote the query.
    #[serde(default)]
    share: Option<Share>,
    row_count: usize,
    truncated: bool,
}

pub(crate) async fn ask(context: CallContext, text: &str, options: AskOptions) -> QuestionOutcome {
    start_and_answer(context, text, options, true).await
}

pub(crate) async fn translate(context: CallContext, text: &str, mut options: AskOptions) -> QuestionOutcome {
    options.skips_execution = true;
    let reads_rows = options.resolves_values;
    start_and_answer(context, text, options, reads_rows).await
}

async fn start_and_answer(context: CallContext, text: &str, options: AskOptions, executes: bool) -> QuestionOutcome {
    let mut writes = PendingWrites::default();
    let result = match start_question(&context, text, options, executes).await {
        Ok((context, question)) => Box::pin(answer_question(context, &question, &mut writes)).await,
        Err(error) => Err(error),
    };
    finish_question(context, result, writes).await
}

pub(crate) async fn answer_question(
    mut context: CallContext,
    question: &Question,
    writes: &mut PendingWrites,
) -> Result<QuestionResult> {
    record_routing(&context, question);
    if question.options.rerun {
        let answer = ModelAnswer::Query(Box::new(Box::pin(rerun_turn(&context, question)).await?));
        return Ok(build_result(&context, question, &ConversationHistory::default(), answer, writes));
    }
    let history = ConversationHistory::load(&context, question).await?;
    if let Some(result) = answer_if_verified(&context, question, &history, writes).await? {
        return Ok(result);
    }
    let (mut cache, cached_answers) = QuestionCache::open(&context, question, &history).await?;
    writes.cache_key.clone_from(&cache.key);
    let mut stale_query_note = None;
    let mut pending = None;
    if question.executes && question.options.has_selections() {
        pending = Box::pin(load_pending_query(&context, question)).await?;
    }
    let is_pending = pending.is_some();
    if let Some(cached) = pending.or_else(|| cache.select_answer(&context, question, cached_answers)) {
        let candidate = validate_and_fix_query(&context, &cached.query, cached.explanation, cached.model);
        let attempt = async {
            verify_formats(&context, question.executes, &candidate, &cached.formats).await?;
            attempt_query(&context, question, candidate).await
        };
        let problem = match Box::pin(attempt).await {
            Ok(mut accepted) => {
                (accepted.translation.cached, writes.is_cache_hit) = (true, !is_pending);
                if is_pending {
                    cache.queue_answer(&context, question, &history, &accepted, writes);
                }
                return Ok(build_result(&context, question, &history, ModelAnswer::Query(Box::new(accepted)), writes));
            }
            Err(AttemptError::Repairable(feedback))
                if feedback.error.code != ErrorCode::TooLarge && context.info.model.is_some() =>
            {
                feedback.problem
            }
            Err(error) => return Err(error.into_error()),
        };
        stale_query_note = Some(format!("This query answered it before, but fails now:\n{}\n{problem}", cached.query));
        let data = StageData::Refinement { kind: Refinement::Repair, query: &cached.query, diagnostics: &[] };
        context.trace.record("The cached query no longer runs, so the model is asked again", data);
        cache.invalidate_entry(&context, &cached.query).await?;
        if context.host.database.is_some() && !context.instance.shared.is_schema_given {
            // A new schema changes the key.
            context = Box::pin(context.refresh_schema()).await?;
            (cache, _) = QuestionCache::open(&context, question, &history).await?;
            writes.cache_key.clone_from(&cache.key);
        }
    }

    let schema = PromptSchema::select(&context, question, &history.turns);
    let answer = Box::pin(generate_query(&context, question, schema, &history.turns, stale_query_note)).await?;
    if let ModelAnswer::Query(accepted) = &answer {
        cache.queue_answer(&context, question, &history, accepted, writes);
    }
    Ok(build_result(&context, question, &history, answer, writes))
}

/// Leaves the cache and the conversation as they are.
pub(crate) async fn narrow(context: CallContext, narrowing: Narrowing, mut options: AskOptions) -> QuestionOutcome {
    options.skips_choices = true;
    let mut writes = PendingWrites::default();
    let result = async {
        let (context, question) = start_question(&context, &narrowing.question, options, true).await?;
        record_routing(&context, &question);
        if !context.shares_values() && narrowing.share.is_some_and(|share| share > Share::Shape) {
            return Err(Error::config(
                "That query was written with stored values shared, so `narrow` needs `share: \"values\"` too.",
            ));
        }
        let (language, checked) = context.instance.check(&narrowing.query);
        if !checked.analysis.is_ok() {
            return Err(create_invalid_query_error(&checked.analysis.diagnostics));
        }
        let request =
            prompt::format_narrowing_instruction(language, &narrowing.query, narrowing.row_count, narrowing.truncated);
        // As an earlier turn, the query selects its own tables.
        let schema =
            PromptSchema::select(&context, &question, &[Turn { query: Some(narrowing.query), ..Turn::default() }]);
        let answer = Box::pin(generate_query(&context, &question, schema, &[], Some(request))).await?;
        Ok(build_result(&context, &question, &ConversationHistory::default(), answer, &mut writes))
    };
    let result = result.await;
    finish_question(context, result, writes).await
}

/// Builds the prompt, which ends with `suffix`, and runs the repair loop.
async fn generate_query(
    context: &CallContext,
    question: &Question,
    schema: PromptSchema,
    turns: &[Turn],
    suffix: Option<String>,
) -> Result<ModelAnswer<AcceptedQuery>> {
    context.validate_scope_values()?;
    let schema = Box::pin(schema.add_profiles(context, &question.text, question.executes)).await?;
    let has_tools = context.config().pipeline == Pipeline::Agentic;
    let rules = SystemPromptOptions {
        dialect: context.instance.dialect(),
        languages: &question.languages,
        resolves_literals: question.executes,
        shares_values: context.shares_values(),
        has_hidden_names: context.instance.is_restricted(),
        has_tools,
        schema_is_partial: schema.is_partial(),
        background: &format_background(context),
    };
    let mut user_message = build_user_message(context, question, &schema, turns).await?;
    user_message.content.extend(suffix.iter().flat_map(|suffix| ["\n\n", suffix]));
    let messages = vec![prompt::build_system_message(&rules, &schema.text), user_message];
    let toolbox =
        if has_tools { Toolbox::for_agentic_pipeline(context, question) } else { Toolbox::empty(context, question) };
    RepairLoop { context, question, schema, toolbox, messages }.run().await
}

/// Queues the question's turn, and returns its result.
fn build_result(
    context: &CallContext,
    question: &Question,
    history: &ConversationHistory,
    answer: ModelAnswer<AcceptedQuery>,
    writes: &mut PendingWrites,
) -> QuestionResult {
    match answer {
        ModelAnswer::Query(accepted) => {
            let AcceptedQuery { candidate, translation, resolved_literals, choices } = *accepted;
            let query = Some(candidate.checked.text.as_str());
            writes.entries.extend(history.create_turn_entries(
                context,
                question,
                query,
                &candidate.explanation,
                resolved_literals,
            ));
            if let [choice, ..] = &choices[..] {
                let explanation = format!("No stored {} matches '{}'.", choice.column, choice.literal);
                QuestionResult::Declined { reason: Reason::Unclear, explanation, choices }
            } else if !question.options.skips_execution {
                QuestionResult::Answered(translation)
            } else {
                QuestionResult::Translated(translation)
            }
        }
        ModelAnswer::Declined { reason, explanation } => {
            context.trace.edit().query = None;
            writes.entries.extend(history.create_turn_entries(context, question, None, &explanation, Vec::new()));
            QuestionResult::Declined { reason, explanation, choices: Vec::new() }
        }
    }
}
