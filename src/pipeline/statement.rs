//! The text that goes to the database: a checked query after the core's fixed rewrites.

use serde_json::Value;

use super::attempt_error::create_invalid_query_error;
use super::context::CallContext;
use crate::check::{self, Analysis, Limit};
use crate::diagnostic::{Edit, apply_edits};
use crate::error::Result;
use crate::language::Language;

#[derive(Clone, Default)]
pub(crate) struct Statement {
    pub text: String,
    pub params: Value,
    /// A statement about the database, such as EXPLAIN, which cannot itself be explained.
    pub is_meta: bool,
    /// The views and metrics that were expanded.
    pub definitions: Vec<String>,
    /// The query before that expansion. Empty without one.
    #[cfg(feature = "sql")]
    pub source: String,
    /// The SQL that a Cypher query, or one with definitions, became, and how to read its result.
    pub sql: Option<String>,
    pub columns: Vec<String>,
    pub json_columns: Vec<usize>,
    /// The rows before a page that the host must discard, where the text cannot take an offset.
    pub skipped_row_count: u32,
    /// Whether `params` has values of `user`.
    pub has_user_values: bool,
}

impl Statement {
    /// Fails unless `analysis`, which is of `query`, is ok. `max_rows` is `None` where the query has its own LIMIT.
    pub(crate) fn build(
        context: &CallContext,
        language: Language,
        query: &str,
        analysis: &Analysis,
        params: Value,
        max_rows: Option<u32>,
    ) -> Result<Self> {
        Self::build_page(context, language, query, analysis, params, max_rows, 0)
    }

    /// Like `build`, for the rows from `offset` on.
    pub(crate) fn build_page(
        context: &CallContext,
        language: Language,
        query: &str,
        analysis: &Analysis,
        mut params: Value,
        max_rows: Option<u32>,
        offset: u32,
    ) -> Result<Self> {
        if !analysis.is_ok() {
            return Err(create_invalid_query_error(&analysis.diagnostics));
        }
        let bound = context.instance.bind_user_values(language, query, &mut params)?;
        let bound_analysis =
            bound.as_ref().filter(|bound| *bound != query).map(|bound| context.instance.analyze(language, bound));
        let (query, analysis) = (bound.as_deref().unwrap_or(query), bound_analysis.as_ref().unwrap_or(analysis));
        if !analysis.is_ok() {
            return Err(create_invalid_query_error(&analysis.diagnostics));
        }
        let (mut statement, limit) = match language {
            #[cfg(feature = "sql")]
            _ if context.instance.is_transpiled(language) => {
                let transpiled = context.instance.transpile(query, &params);
                let (sql, analysis) = transpiled.map_err(|diagnostics| create_invalid_query_error(&diagnostics))?;
                let crate::transpile::Sql { text, params, columns, json_columns } = sql;
                (
                    Self { sql: Some(text.clone()), text, params, columns, json_columns, ..Self::default() },
                    analysis.limit,
                )
            }
            #[cfg(feature = "sql")]
            _ if !analysis.definitions.is_empty() => {
                let source = blank_byte_order_mark(query);
                let (text, expanded) = super::definitions::expand_query(&context.instance, &source, analysis)?;
                let definitions = analysis.definitions.clone();
                (Self { sql: Some(text.clone()), text, params, definitions, source, ..Self::default() }, expanded.limit)
            }
            _ => (
                Self { text: blank_byte_order_mark(query), params, is_meta: analysis.is_meta, ..Self::default() },
                analysis.limit.clone(),
            ),
        };
        statement.has_user_values = bound.is_some();
        if let Some(max_rows) = max_rows {
            // The additional row shows whether the result was truncated.
            statement.apply_row_range(context, limit, offset, max_rows + 1);
        }
        let mut statement = statement.apply_access_policy(context, analysis)?;
        let (dialect, info) = (context.instance.dialect(), &context.info);
        statement.text = check::rewrite_for_execution(
            dialect,
            &statement.text,
            &info.clock,
            &*context.host.timer,
            info.query_bound.as_ref(),
        )?;
        Ok(statement)
    }

    fn apply_row_range(&mut self, context: &CallContext, limit: Limit, offset: u32, max_rows: u32) {
        let (dialect, needs_limit) = (context.instance.dialect(), context.info.needs_limit);
        if offset > 0
            && !self.is_meta
            && let Some(edit) = check::build_offset_edit(dialect, &self.text, &limit, (offset, max_rows), needs_limit)
        {
            self.text = apply_edits(&self.text, vec![&edit]);
            return;
        }
        self.skipped_row_count = offset;
        if needs_limit {
            self.apply_row_limit(limit, offset.saturating_add(max_rows));
        }
    }

    fn apply_row_limit(&mut self, limit: Limit, max_rows: u32) {
        let edit = match limit {
            Limit::Absent(offset) => Edit::new(offset..offset, format!(" LIMIT {max_rows} ")),
            Limit::Literal(span, row_count) if row_count > u64::from(max_rows) => Edit::new(span, max_rows.to_string()),
            _ => return,
        };
        self.text = apply_edits(&self.text, vec![&edit]);
    }

    #[cfg_attr(not(feature = "sql"), expect(unused_variables))]
    fn apply_access_policy(mut self, context: &CallContext, analysis: &Analysis) -> Result<Self> {
        let instance = &context.instance;
        let check_context = instance.get_check_context(instance.dialect().language());
        match instance.dialect() {
            _ if !instance.is_restricted() => {}
            #[cfg(feature = "sql")]
            dialect if dialect.is_sql() => {
                (self.text, self.params) = check::sql::apply_access_policy(
                    &check_context,
                    &self.text,
                    analysis,
                    self.params,
                    &instance.settings.scope,
                    context.info.max_parameters,
                )?;
            }
            _ => {
                let conditions = check::graph::render_scope_conditions(&check_context, &instance.settings.scope)?;
                let rewritten = check::graph::apply_access_policy(&check_context, &self.text, &conditions);
                self.text = rewritten.map_err(|diagnostics| create_invalid_query_error(&diagnostics))?;
            }
        }
        Ok(self)
    }
}

impl CallContext {
    /// Fails where `scope` has a value or a size that the rewrite rejects, so that no model call is spent on it.
    pub(super) fn validate_scope_values(&self) -> Result<()> {
        let (dialect, scopes) = (self.instance.dialect(), &self.instance.settings.scope);
        let check_context = self.instance.get_check_context(dialect.language());
        #[cfg(feature = "sql")]
        if dialect.is_sql() {
            return check::sql::validate_row_policies(&check_context, scopes, self.info.max_parameters);
        }
        check::graph::render_scope_conditions(&check_context, scopes).map(drop)
    }
}

/// PostgreSQL and MySQL reject a leading byte order mark. Three spaces keep the byte offsets of the analysis valid.
fn blank_byte_order_mark(query: &str) -> String {
    query.strip_prefix('\u{feff}').map_or_else(|| query.to_owned(), |rest| ["   ", rest].concat())
}
