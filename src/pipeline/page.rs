//! `fetchPage`: later rows of a query that has run before.

use serde_json::Value;

use super::context::CallContext;
use super::executor::QueryExecutor;
use super::pinned_query::bind_named_values;
use crate::diagnostic::Diagnostic;
use crate::error::Result;

/// Returns the warnings about the page, whose rows stay with the host.
pub(crate) async fn fetch_page(
    context: &CallContext,
    query: &str,
    params: Value,
    offset: u32,
) -> Result<Vec<Diagnostic>> {
    context.trace.edit().query = Some(query.to_owned());
    context.require_database()?;
    let context = context.ensure_schema().await?;
    let (query, params) = match params {
        Value::Object(values) => bind_named_values(&context.instance, query, &values)?,
        params => (query.to_owned(), params),
    };
    QueryExecutor::new(&context)?.execute_and_record(&query, params, offset).await
}
