//! Runs guarded statements, and classifies the database's errors.

use serde_json::Value;

use super::attempt_error::AttemptError;
use super::context::CallContext;
use super::statement::Statement;
use crate::catalog;
use crate::check::add_tie_breakers;
use crate::diagnostic::{Diagnostic, DiagnosticCode};
use crate::dialect::Dialect;
use crate::error::{Error, ErrorCode, Result};
use crate::host::{Query, ResultOptions, ResultSummary, RowReader, RunMode};
use crate::language::Language;
use crate::syntax::tokenize;
use crate::text::LetterCase;
use crate::text::{format_count, truncate_text};
use crate::trace::StageData;

const TIE_BREAKER_TIMEOUT_MS: u32 = 2_000;
/// The prefixes of the drivers' codes for a lost or refused connection.
const CONNECTION_CODE_PREFIXES: [&str; 13] = [
    "ECONN",
    "EPIPE",
    "ETIMEDOUT",
    "EHOST",
    "ENOTFOUND",
    "CONNECTION_",
    "CONNECT_",
    "08",
    "57P0",
    "53300",
    "28",
    "ServiceUnavailable",
    "SessionExpired",
];
const CONNECTION_MESSAGES: [&str; 7] = [
    "connection terminated",
    "connection lost",
    "connection is closed",
    "connection closed",
    "closed state",
    "client is closed",
    "socket closed",
];

/// Fragments of the errors for a lock, a full pool or a full queue.
const CONTENTION_MESSAGES: [&str; 9] = [
    "is locked",
    "lock timeout",
    "lock wait",
    "deadlock",
    "too many connections",
    "trying to connect",
    "queue limit",
    "overloaded",
    "pending queries",
];

#[derive(Clone, Copy)]
pub(crate) struct QueryExecutor<'a> {
    context: &'a CallContext,
    reader: RowReader<'a>,
}

impl<'a> QueryExecutor<'a> {
    /// Fails where there is no database.
    pub(crate) fn new(context: &'a CallContext) -> Result<Self> {
        Ok(Self { context, reader: context.require_database()? })
    }

    /// The same executor with a timeout of at most `max_timeout_ms`.
    pub(crate) fn limit_timeout(self, max_timeout_ms: u32) -> Self {
        let timeout_ms =
            if self.reader.timeout_ms == 0 { max_timeout_ms } else { self.reader.timeout_ms.min(max_timeout_ms) };
        Self { reader: self.reader.with_timeout(timeout_ms), ..self }
    }

    pub(crate) async fn execute_statement(
        self,
        statement: &Statement,
        max_rows: u32,
        mode: RunMode,
    ) -> Result<ResultSummary> {
        if mode != RunMode::Write {
            self.check_estimated_cost(statement).await?;
        }
        let Statement { text, params, columns, json_columns, .. } = statement;
        let query = Query { text, params, max_rows, timeout_ms: self.reader.timeout_ms };
        let (max_bytes, skipped_row_count) = (self.context.config().max_result_bytes, statement.skipped_row_count);
        let options = ResultOptions { mode, max_bytes, skipped_row_count, columns, json_columns };
        self.reader.database.run_query(query, options).await.map_err(|error| self.redact_error(error, statement))
    }

    /// Runs a query whose rows are the caller's. A result that spans several pages is read in a total order.
    pub(crate) async fn execute_pageable(self, statement: &Statement, is_first_page: bool) -> Result<ResultSummary> {
        let max_rows = self.context.config().max_rows;
        let summary = self.execute_statement(statement, max_rows, RunMode::Read).await?;
        if statement.is_meta || is_first_page && !summary.truncated {
            return Ok(summary);
        }
        let dialect = self.context.instance.dialect();
        let Some(text) = add_tie_breakers(dialect, &statement.text, summary.columns.len()) else { return Ok(summary) };
        // The further keys can turn an index scan into a full sort, which must not delay or fail an answer.
        let executor = if is_first_page { self.limit_timeout(TIE_BREAKER_TIMEOUT_MS) } else { self };
        let statement = Statement { text, ..statement.clone() };
        match Box::pin(executor.execute_statement(&statement, max_rows, RunMode::Read)).await {
            // Some engines cannot sort by a node or a list.
            Err(error) if error.code == ErrorCode::Database || is_first_page && !error.is_call_terminated() => {
                Ok(summary)
            }
            result => result,
        }
    }

    /// Runs a query that is the whole call, as in `run`, records it in the trace, and returns its warnings.
    pub(crate) async fn execute_and_record(self, query: &str, params: Value, offset: u32) -> Result<Vec<Diagnostic>> {
        let summary = self.execute_page(query, params, offset).await?.1;
        if self.context.info.reports_trace {
            self.record_execution(&summary);
        }
        Ok(check_result(&summary))
    }

    /// Runs the application's own query, with no autofix.
    pub(crate) async fn execute_verbatim(self, query: &str, params: Value) -> Result<(Statement, ResultSummary)> {
        self.execute_page(query, params, 0).await
    }

    /// Like `execute_verbatim`, for the rows from `offset` on.
    pub(crate) async fn execute_page(
        self,
        query: &str,
        params: Value,
        offset: u32,
    ) -> Result<(Statement, ResultSummary)> {
        let instance = &self.context.instance;
        let language = instance.detect_language(query);
        let analysis = instance.analyze(language, query);
        // To the transpiler, null means that parameters may stay unbound.
        let params = if instance.is_transpiled(language) && params.is_null() {
            Value::Object(Default::default())
        } else {
            params
        };
        let max_rows = instance.config.max_rows;
        let statement =
            Statement::build_page(self.context, language, query, &analysis, params, Some(max_rows), offset)?;
        let summary = self.execute_pageable(&statement, offset == 0).await?;
        Ok((statement, summary))
    }

    /// Has the database plan `statement`, and not run it.
    pub(crate) async fn prepare_statement(self, statement: &Statement) -> Result<()> {
        if !statement.is_meta {
            self.run_explain(&statement.text, statement).await?;
        }
        self.check_estimated_cost(statement).await
    }

    async fn run_explain(self, text: &str, statement: &Statement) -> Result<()> {
        let plan = self.reader.fetch_rows(&format!("EXPLAIN {text}"), &statement.params, 1).await;
        plan.map(drop).map_err(|error| self.redact_error(error, statement))
    }

    /// Like `prepare_statement`, but evaluates nothing, so that an error cannot quote a stored value.
    async fn compile_statement(self, statement: &Statement) -> Result<()> {
        let mut statement = statement.clone();
        // An error can quote a parameter too.
        match &mut statement.params {
            Value::Array(values) if statement.has_user_values => values.fill(Value::Null),
            Value::Object(values) if statement.has_user_values => {
                values.values_mut().for_each(|value| *value = Value::Null)
            }
            _ => {}
        }
        let (statement, text) = (&statement, &statement.text);
        let dialect = self.context.instance.dialect();
        if !dialect.evaluates_functions_when_planning() {
            return self.run_explain(text, statement).await;
        }
        // PostgreSQL's planner calls STABLE functions. An unreferenced CTE is analysed but never planned.
        let end = tokenize(dialect, text)
            .into_iter()
            .find(|(_, span)| &text[span.clone()] == ";")
            .map_or(text.len(), |(_, span)| span.start);
        self.run_explain(&format!("WITH unplanned AS ({}\n) SELECT 1", &text[..end]), statement).await
    }

    async fn check_estimated_cost(self, statement: &Statement) -> Result<()> {
        let Some(max_rows) = self.context.config().max_rows_scanned.filter(|_| !statement.is_meta) else {
            return Ok(());
        };
        let dialect = self.context.instance.dialect();
        let estimate =
            Box::pin(catalog::estimate_rows_scanned(&self.reader, dialect, &statement.text, &statement.params)).await;
        if estimate.map_err(|error| self.redact_error(error, statement))? <= max_rows {
            return Ok(());
        }
        let max_rows = max_rows as u64;
        let message =
            format!("The database expects that query to read more than {max_rows} rows (`maxRowsScanned`). Narrow it.");
        Err(Error::new(ErrorCode::TooLarge, message))
    }

    fn redact_error(self, error: Error, statement: &Statement) -> Error {
        let error = self.redact_hidden_names(error);
        #[cfg(feature = "sql")]
        if error.code == ErrorCode::Database && !statement.definitions.is_empty() && !is_connection_error(&error) {
            return super::definitions::redact_definitions(&self.context.instance, &statement.source, error);
        }
        let _ = statement;
        error
    }

    /// Engines suggest names and quote the text that ran, which under a scope is not the caller's text.
    fn redact_hidden_names(self, error: Error) -> Error {
        let instance = &self.context.instance;
        if error.code != ErrorCode::Database || !instance.is_restricted() {
            return error;
        }
        // A graph engine may fail on an element before it applies `scope`, and the text that ran has the scope's values.
        let is_compile_error = error.message.starts_with("Binder exception")
            || error.origin.as_ref().is_some_and(|code| code.ends_with("SyntaxError"));
        if !instance.dialect().is_sql()
            && !instance.settings.scope.is_empty()
            && !is_compile_error
            && !is_connection_error(&error)
        {
            return Error { message: describe_runtime_error(&error), ..error };
        }
        let first_line = error.message.lines().next().filter(|line| !instance.mentions_hidden(line));
        Error { message: first_line.unwrap_or("The database refused the query.").to_owned(), ..error }
    }

    /// Classifies an error from running or preparing a query. `statement` has the model's own literals.
    pub(crate) async fn classify_error(self, error: Error, statement: &Statement) -> AttemptError {
        let dialect = self.context.instance.dialect();
        if error.code == ErrorCode::TooLarge {
            return AttemptError::repairable(error);
        }
        if error.code != ErrorCode::Database || is_connection_error(&error) {
            return AttemptError::Fatal(error);
        }
        let compile_error = if statement.is_meta { None } else { self.compile_statement(statement).await.err() };
        if compile_error.is_some() || statement.is_meta {
            let probe = if dialect.is_sql() { "SELECT 1" } else { "RETURN 1" };
            if let Err(probe_error) = self.reader.fetch_rows(probe, &Value::Null, 1).await {
                return AttemptError::Fatal(if probe_error.is_call_terminated() { probe_error } else { error });
            }
        }
        let problem = match compile_error.filter(|error| is_schema_only_error(dialect, error)) {
            Some(error) => format!("The database refused the query: {}", truncate_text(&error.message, 1_000)),
            None => describe_runtime_error(&error),
        };
        AttemptError::with_problem(problem, error)
    }

    /// Returns `None` if the guard or the access policy refuses `query`, which is the core's own.
    pub(crate) fn build_lookup(self, language: Language, query: &str) -> Option<Statement> {
        let analysis = self.context.instance.analyze(language, query);
        Statement::build(self.context, language, query, &analysis, Value::Null, None).ok()
    }

    pub(crate) async fn fetch_lookup_rows(
        self,
        statement: &Statement,
        max_rows: u32,
    ) -> Result<Option<Vec<Vec<Value>>>> {
        classify_lookup_result(match self.check_estimated_cost(statement).await {
            Ok(()) => self.reader.fetch_rows(&statement.text, &statement.params, max_rows).await,
            Err(error) => Err(error),
        })
    }

    pub(crate) fn record_execution(self, summary: &ResultSummary) {
        let ResultSummary { columns, row_count, truncated, .. } = summary;
        let detail =
            format!("{}{}", format_count(*row_count, "row"), if *truncated { ", and there are more" } else { "" });
        self.context
            .trace
            .record(&detail, StageData::Execution { columns, row_count: *row_count, truncated: *truncated });
    }
}

/// The warnings about a result.
pub(crate) fn check_result(summary: &ResultSummary) -> Vec<Diagnostic> {
    if summary.inexact_columns.is_empty() {
        return Vec::new();
    }
    let message =
        format!("the driver may have lost digits of the big numbers in `{}`", summary.inexact_columns.join("`, `"));
    vec![Diagnostic::warning(DiagnosticCode::InexactNumber, 0..0, message).help("cast them to text in the query")]
}

/// Turns a failed look-up into `None`, unless load may have caused the failure, which must not change an answer.
pub(crate) fn classify_lookup_result<T>(result: Result<T>) -> Result<Option<T>> {
    let is_contention = |error: &Error| {
        let message = error.message.to_lower_case();
        error.code == ErrorCode::Database && CONTENTION_MESSAGES.iter().any(|text| message.contains(text))
    };
    match result {
        Err(error) if error.is_call_terminated() || error.code == ErrorCode::Timeout => Err(error),
        Err(error) if is_connection_error(&error) || is_contention(&error) => Err(error),
        result => Ok(result.ok()),
    }
}

fn is_connection_error(error: &Error) -> bool {
    let is_connection_code = |code: &str| {
        code.ends_with("CONNECTION_LOST") || CONNECTION_CODE_PREFIXES.iter().any(|prefix| code.starts_with(prefix))
    };
    let message = error.message.to_lower_case();
    error.origin.iter().flat_map(|origin| origin.split(' ')).any(is_connection_code)
        || CONNECTION_MESSAGES.iter().any(|text| message.contains(text))
}

/// Whether an error from compiling a query is known to quote no stored value.
fn is_schema_only_error(dialect: Dialect, error: &Error) -> bool {
    let (code, message) = (error.origin.as_deref().unwrap_or_default(), &error.message);
    error.code == ErrorCode::Database && !dialect.can_compile_error_quote_values(code, message)
}

/// Only the error's code, since its message can quote a row.
fn describe_runtime_error(error: &Error) -> String {
    let is_code = |code: &&String| {
        (1..80).contains(&code.len()) && code.chars().all(|c| c.is_ascii_alphanumeric() || "_. ".contains(c))
    };
    let code = error.origin.as_ref().filter(is_code).map(|code| format!(" (code {code})")).unwrap_or_default();
    format!(
        "The query failed while it ran{code}. Look for a cast, a division, a function or a subquery that some row breaks."
    )
}
