//! Takes one candidate query to the database.

use serde_json::Value;

use super::attempt_error::AttemptError;
use super::candidate::CandidateQuery;
use super::choices::{Choice, save_pending_query};
use super::context::CallContext;
use super::decoding::{MisfitCheck, decode_columns};
use super::executor::{QueryExecutor, check_result};
use super::literal_resolver::{LiteralResolver, Resolution};
use super::outcome::Translation;
use super::routing::Question;
use super::statement::Statement;
use crate::error::ErrorCode;

/// A candidate that the database has run, or for `translate` has prepared.
pub(crate) struct AcceptedQuery {
    pub candidate: CandidateQuery,
    pub translation: Translation,
    /// The candidate's literals that were replaced with stored values.
    pub resolved_literals: Vec<String>,
    /// If there are any, the query has not run, and the question is declined.
    pub choices: Vec<Choice>,
}

pub(crate) async fn attempt_query(
    context: &CallContext,
    question: &Question,
    mut candidate: CandidateQuery,
) -> Result<AcceptedQuery, AttemptError> {
    let misfit_check = Box::pin(decode_columns(context, question.executes, &mut candidate)).await?;
    context.trace.edit().query = Some(candidate.checked.text.clone());
    let (resolution, sql) = match run_candidate(context, question, &candidate, misfit_check).await {
        Ok(accepted) => accepted,
        Err(AttemptError::Repairable(mut feedback)) => {
            feedback.tables = candidate.checked.analysis.tables;
            return Err(AttemptError::Repairable(feedback));
        }
        Err(error) => return Err(error),
    };
    let Resolution { query, resolved_literals, mut warnings, resolved_values, choices, .. } = resolution;
    if !choices.is_empty() {
        Box::pin(save_pending_query(context, question, &candidate)).await?;
    }
    query.convert_offsets(&mut warnings);
    let translation = Translation {
        query,
        language: candidate.language,
        sql: sql.map(Into::into),
        definitions: candidate.checked.analysis.definitions.clone(),
        explanation: candidate.explanation.clone(),
        warnings,
        resolved_values,
        cached: false,
        model: candidate.model.clone(),
    };
    Ok(AcceptedQuery { candidate, translation, resolved_literals, choices })
}

/// Returns the resolved query with all its warnings, and the SQL that it was transpiled to.
async fn run_candidate(
    context: &CallContext,
    question: &Question,
    &CandidateQuery { language, ref checked, .. }: &CandidateQuery,
    misfit_check: MisfitCheck,
) -> Result<(Resolution, Option<String>), AttemptError> {
    if !question.languages.contains(&language) {
        let problem = format!("The query must be in {}.", question.languages[0].title());
        return Err(AttemptError::new(ErrorCode::InvalidQuery, problem));
    }
    let max_rows = context.config().max_rows;
    let original = Statement::build(context, language, &checked.text, &checked.analysis, Value::Null, Some(max_rows));
    let original = original.map_err(|error| match error.code {
        // No other query can fix an option.
        ErrorCode::Config => AttemptError::Fatal(error),
        _ => AttemptError::repairable(error),
    })?;
    if !question.executes {
        if let Ok(executor) = QueryExecutor::new(context)
            && let Err(error) = executor.prepare_statement(&original).await
        {
            return Err(executor.classify_error(error, &original).await);
        }
        return Ok((Resolution::unchanged(checked), original.sql));
    }

    let executor = QueryExecutor::new(context)?;
    let options = Some(&question.options).filter(|options| !options.skips_choices);
    let resolver = LiteralResolver { context, executor, language, options };
    let mut resolution = resolver.resolve_literals(checked, max_rows).await?;
    if !resolution.choices.is_empty() {
        return Ok((resolution, None));
    }
    let statement = resolution.statement.as_ref().unwrap_or(&original);
    if question.options.skips_execution {
        if let Err(error) = executor.prepare_statement(statement).await {
            return Err(executor.classify_error(error, &original).await);
        }
        // Only running the query finds a value that a conversion reads as NULL.
        if let Some(mut warning) = misfit_check.warning.filter(|_| !misfit_check.replacements.is_empty()) {
            warning.message = warning.message.replace(" holds values ", " may hold values ");
            resolution.warnings.push(warning);
        }
        let sql = statement.sql.clone();
        return Ok((resolution, sql));
    }
    let mut result = None;
    if let Some(strict) = resolution.query.build_variant(context, language, &misfit_check.replacements) {
        match executor.execute_pageable(&strict, true).await {
            Err(error) if error.code == ErrorCode::Database => resolution.warnings.extend(misfit_check.warning),
            strict_result => result = Some(strict_result),
        }
    }
    let result = match result {
        Some(result) => result,
        None => executor.execute_pageable(statement, true).await,
    };
    let mut summary = match result {
        Ok(summary) => summary,
        Err(error) => return Err(executor.classify_error(error, &original).await),
    };
    let sql = statement.sql.clone();
    resolution.redact_column_names(&mut summary.columns);
    executor.record_execution(&summary);
    resolution.warnings.extend(check_result(&summary));
    Ok((resolution, sql))
}
