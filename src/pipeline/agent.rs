//! The work behind `tools()`, for an agent that brings its own model.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tsify::Tsify;

use super::attempt_error::create_invalid_query_error;
use super::candidate::CandidateQuery;
use super::context::CallContext;
use super::decoding::decode_columns;
use super::executor::QueryExecutor;
use super::grounding::{PromptSchema, describe_entity, get_visible_prose};
use super::literal_resolver::LiteralResolver;
use super::statement::Statement;
use crate::check::Context;
use crate::diagnostic::{Diagnostic, DiagnosticCode};
use crate::error::{Error, ErrorCode, Result};
use crate::host::RunMode;
use crate::limits;

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, Tsify)]
#[serde(rename_all = "lowercase")]
pub(crate) enum AgentAccess {
    Read,
    /// Changes to data too, but to no file or setting.
    Write,
    /// No guard at all.
    Execute,
}

#[derive(Deserialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub(crate) struct AgentQuery {
    query: String,
    access: AgentAccess,
    /// The query is for another graph than the one whose schema is known.
    is_other_graph: bool,
}

#[derive(Serialize, Tsify)]
pub(crate) struct SchemaDescription {
    schema: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    notes: String,
    /// Each is `term: meaning`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    glossary: Vec<String>,
}

/// The table, label or type called `name`, or else the part of the schema that suits `question`.
pub(crate) async fn describe_schema(
    context: &CallContext,
    question: Option<String>,
    name: Option<String>,
) -> Result<SchemaDescription> {
    let context = context.ensure_schema().await?;
    let question = question.unwrap_or_default();
    limits::check_size("question", name.as_ref().unwrap_or(&question).len(), limits::MAX_QUESTION_BYTES)?;
    let search_text = name.clone().unwrap_or(question);
    let selected = PromptSchema::search(&context, &context.instance.list_languages(), search_text.clone(), &[]);
    let selected = Box::pin(selected.add_profiles(&context, &search_text, true)).await?;
    let schema = match name {
        Some(name) => describe_entity(&context, "", &name)
            .ok_or_else(|| Error::new(ErrorCode::InvalidQuery, format!("The schema has nothing called `{name}`.")))?,
        None => selected.text,
    };
    let (notes, glossary) = get_visible_prose(&context);
    Ok(SchemaDescription { schema, notes, glossary })
}

/// Appends what `ask` would have warned of or corrected in `query`, which has run as written.
async fn review_query(context: &CallContext, query: &str, warnings: &mut Vec<Diagnostic>) -> Result<()> {
    let (language, checked) = context.instance.check(query);
    let start = warnings.len();
    warnings.extend(checked.analysis.diagnostics.iter().cloned());
    let mut candidate = CandidateQuery { language, checked, explanation: String::new(), model: String::new() };
    Box::pin(decode_columns(context, true, &mut candidate)).await?;
    let resolver = LiteralResolver { context, executor: QueryExecutor::new(context)?, language, options: None };
    let resolution = Box::pin(resolver.resolve_literals(&candidate.checked, context.config().max_rows)).await?;
    warnings.truncate(start);
    let (code, message) = match resolution.resolved_literals.is_empty() {
        true => (DiagnosticCode::SuspectFormat, "the query does not match the format of the stored values"),
        false => (DiagnosticCode::SuspectNoSuchValue, "a literal is not spelled as it is stored"),
    };
    warnings.extend(
        resolution.query.suggest_in_place_of(query).map(|help| Diagnostic::warning(code, 0..0, message).help(&help)),
    );
    warnings.extend(resolution.warnings);
    Ok(())
}

/// Returns the warnings about the result, whose rows stay with the host.
pub(crate) async fn run_agent_query(
    mut context: CallContext,
    request: AgentQuery,
    params: Value,
) -> Result<Vec<Diagnostic>> {
    let AgentQuery { query, access, is_other_graph } = request;
    context.trace.edit().query = Some(query.clone());
    context.require_database()?;
    limits::check_size("query", query.len(), limits::MAX_QUERY_BYTES)?;
    if context.instance.is_restricted() && (access != AgentAccess::Read || is_other_graph) {
        return Err(Error::config("Under `hide` or `scope`, tools can only read, and only their own graph."));
    }
    match is_other_graph {
        true => context.instance.view = None,
        false => context = context.ensure_schema().await?,
    }
    let (instance, executor) = (&context.instance, QueryExecutor::new(&context)?);
    let check_context = instance.get_check_context(instance.detect_language(&query));
    if access == AgentAccess::Read || access == AgentAccess::Write && check_context.analyze(&query).read_only {
        let mut warnings = executor.execute_and_record(&query, params, 0).await?;
        // The rows are valid whether or not the review's own look-ups succeed.
        return match Box::pin(review_query(&context, &query, &mut warnings)).await {
            Err(error) if error.is_call_terminated() => Err(error),
            _ => Ok(warnings),
        };
    }
    if access == AgentAccess::Write {
        let errors = Context { dialect: instance.dialect(), ..check_context }.validate_write(&query);
        if !errors.is_empty() {
            return Err(create_invalid_query_error(&errors));
        }
    }
    executor
        .execute_statement(
            &Statement { text: query, params, ..Statement::default() },
            instance.config.max_rows,
            RunMode::Write,
        )
        .await?;
    if !is_other_graph {
        // The write has happened. If it were reported as failed, the agent would repeat it.
        Box::pin(context.refresh_schema()).await.ok();
    }
    Ok(Vec::new())
}
