//! Asks the model for a query, and sends back what was wrong with it, at most `maxRepairs` times.

use super::attempt::{AcceptedQuery, attempt_query};
use super::attempt_error::{AttemptError, RepairFeedback};
use super::candidate::{CandidateQuery, validate_and_fix_query};
use super::context::CallContext;
use super::grounding::PromptSchema;
use super::routing::Question;
use super::toolbox::Toolbox;
use crate::diagnostic::DiagnosticCode;
use crate::error::{Error, ErrorCode, Result};
use crate::message::{Message, Role};
use crate::model::Reply;
use crate::prompt::{self, ParsedReply, ReplyParser};
use crate::text::truncate_text;
use crate::trace::{Reason, Refinement, StageData};

/// The model either wrote a query or declined to.
pub(crate) enum ModelAnswer<Query> {
    Query(Box<Query>),
    Declined { reason: Reason, explanation: String },
}

pub(crate) struct RepairLoop<'a> {
    pub context: &'a CallContext,
    pub question: &'a Question,
    pub schema: PromptSchema,
    pub toolbox: Toolbox<'a>,
    pub messages: Vec<Message>,
}

impl RepairLoop<'_> {
    pub(crate) async fn run(mut self) -> Result<ModelAnswer<AcceptedQuery>> {
        let mut remaining_repairs = self.context.config().max_repairs;
        let mut has_reviewed = false;
        // A suspect query, which is used unless its review produces one that runs.
        let mut fallback: Option<Box<CandidateQuery>> = None;
        loop {
            let mut attempt = match self.request_query().await {
                Ok(ModelAnswer::Query(candidate)) => match candidate.format_retry_warnings() {
                    Some(warnings) if remaining_repairs > 0 && !has_reviewed => {
                        (fallback, has_reviewed, remaining_repairs) = (Some(candidate), true, remaining_repairs - 1);
                        self.append_feedback(Refinement::SecondLook, &warnings);
                        continue;
                    }
                    _ => self.attempt(*candidate).await,
                },
                Ok(ModelAnswer::Declined { .. }) if fallback.is_some() => Err(create_no_query_error()),
                Ok(ModelAnswer::Declined { reason, explanation }) => {
                    return Ok(ModelAnswer::Declined { reason, explanation });
                }
                Err(error) => Err(error),
            };
            if let Some(candidate) = fallback.take()
                && attempt.as_ref().is_err_and(|error| !error.ends_call())
            {
                attempt = self.attempt(*candidate).await;
            }
            match attempt {
                Ok(accepted) => return Ok(ModelAnswer::Query(Box::new(accepted))),
                Err(AttemptError::Repairable(feedback)) if remaining_repairs > 0 => self.append_repair(feedback),
                Err(error) => return Err(error.into_error()),
            }
            remaining_repairs -= 1;
        }
    }

    async fn attempt(&self, candidate: CandidateQuery) -> Result<AcceptedQuery, AttemptError> {
        Box::pin(attempt_query(self.context, self.question, candidate)).await
    }

    /// One reply of the model, after any rounds of tool calls.
    async fn request_query(&mut self) -> Result<ModelAnswer<CandidateQuery>, AttemptError> {
        let reply = self.toolbox.call_model(&mut self.messages).await?;
        let (reading, model) = (self.parse_reply(&reply), reply.model.clone());
        if !reply.truncated && reply.tool_calls.is_empty() && !reply.text.trim().is_empty() {
            self.messages.push(reply.into_message());
        }
        match reading? {
            ParsedReply::Query { query, explanation } => {
                Ok(ModelAnswer::Query(Box::new(validate_and_fix_query(self.context, &query, explanation, model))))
            }
            ParsedReply::Declined { reason, explanation } => Ok(ModelAnswer::Declined { reason, explanation }),
            ParsedReply::TableRequest(tables) => {
                let error = Error::model(
                    "The model asked to see more of the schema, and had no call left. Raise `maxRepairs` or `schemaTokens`.",
                );
                Err(AttemptError::Repairable(RepairFeedback {
                    kind: Refinement::Tables,
                    problem: String::new(),
                    tables,
                    error,
                }))
            }
            _ => Err(create_no_query_error()),
        }
    }

    fn parse_reply(&self, reply: &Reply) -> Result<ParsedReply, AttemptError> {
        if reply.refused {
            let explanation =
                Some(reply.text.trim()).filter(|text| !text.is_empty()).unwrap_or("The model would not answer.");
            return Ok(ParsedReply::Declined {
                reason: Reason::Unanswerable,
                explanation: truncate_text(explanation, 1_000),
            });
        }
        if reply.truncated {
            // A repair at the same limit would think as long, and be billed again.
            let has_fixed_limit = self.context.info.model.as_ref().is_some_and(|model| model.max_tokens.is_some());
            if has_fixed_limit && reply.tool_calls.is_empty() && prompt::strip_reasoning(&reply.text).trim().is_empty()
            {
                let message =
                    "The model's reply was cut off while it was still thinking. Raise `maxTokens`, or lower `effort`.";
                return Err(AttemptError::Fatal(Error::model(message)));
            }
            let problem = "The reply was cut off before its end. It must be shorter, or the token limit higher.";
            return Err(AttemptError::new(ErrorCode::Model, problem));
        }
        if !reply.tool_calls.is_empty() {
            return Err(AttemptError::new(ErrorCode::Model, "The reply called a tool, and no tool call is left."));
        }
        let instance = &self.context.instance;
        let parses = |text: &str| {
            !instance
                .check(text)
                .1
                .analysis
                .diagnostics
                .iter()
                .any(|diagnostic| diagnostic.code == DiagnosticCode::Syntax)
        };
        Ok(ReplyParser { dialect: instance.dialect(), is_parsable: &parses }.parse_reply(&reply.text))
    }

    /// Sends the problem with those of its tables that the model has not seen in full.
    fn append_repair(&mut self, RepairFeedback { kind, mut problem, tables, .. }: RepairFeedback) {
        match self.schema.render_additional(self.context, &self.question.text, &tables) {
            schema if !schema.is_empty() => problem.extend(["\nMore of the schema:\n", &schema]),
            _ if problem.is_empty() => problem.push_str("The schema has no more to show by those names."),
            _ => {}
        }
        self.append_feedback(kind, problem.trim_start());
    }

    fn append_feedback(&mut self, kind: Refinement, problem: &str) {
        let cause = problem.lines().find(|line| !line.ends_with(':'));
        let (template, action, cause) = match kind {
            Refinement::SecondLook => (prompt::REVIEW, "Asking for a second look", cause),
            Refinement::Tables => (prompt::REPAIR, "Showing more of the schema", None),
            _ => (prompt::REPAIR, "Asking for a repair", cause),
        };
        let detail = cause.map_or(action.to_owned(), |cause| format!("{action}: {cause}"));
        let query = self.context.trace.edit().query.clone().unwrap_or_default();
        self.context.trace.record(&detail, StageData::Refinement { kind, query: &query, diagnostics: &[] });
        let message = prompt::build_follow_up_message(template, problem, &self.question.text);
        // Some chat templates reject two consecutive user messages.
        match self.messages.last_mut().filter(|last| last.role == Role::User) {
            Some(last) => last.content.extend(["\n\n", &message.content]),
            None => self.messages.push(message),
        }
    }
}

fn create_no_query_error() -> AttemptError {
    AttemptError::new(ErrorCode::Model, "The reply held no query.")
}
