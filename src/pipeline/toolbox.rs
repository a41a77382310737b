//! The tools that the core's own model may call. Each is read-only, and returns rows only at `share: "rows"`.

use serde_json::{Value, json};

use super::attempt_error::{AttemptError, format_diagnostics};
use super::context::CallContext;
use super::executor::QueryExecutor;
use super::grounding::describe_entity;
use super::literal_resolver::LiteralResolver;
use super::routing::{Question, filter_algorithms};
use super::statement::Statement;
use crate::config::Share;
use crate::dialect::graph;
use crate::error::{Error, ErrorCode, Result};
use crate::ground::Selection;
use crate::host::RunMode;
use crate::message::{Message, Role, ToolCall, ToolSpec};
use crate::model::Reply;
use crate::text::{format_count, truncate_text};
use crate::trace::StageData;

const AGENTIC_ROUNDS: u32 = 4;
const INVESTIGATION_ROUNDS: u32 = 8;
const MAX_CALLS_PER_ROUND: usize = 16;
const SAMPLE_ROWS: u32 = 5;
const SAMPLE_TIMEOUT_MS: u32 = 5_000;
const MAX_RESULT_ROWS: u32 = 250;
const MAX_RESULT_BYTES: usize = 24 << 10;

#[derive(Clone, Copy, PartialEq)]
enum Tool {
    SchemaOverview,
    Describe,
    ValidateQuery,
    SampleQuery,
    RunQuery,
    ListAlgorithms,
    DescribeAlgorithm,
    /// One of the application's `tools`.
    Custom,
}

/// Each tool's name, its one string argument if it has one, and its description.
const BUILT_IN_TOOLS: [(Tool, &str, Option<&str>, &str); 7] = [
    (Tool::SchemaOverview, "schema_overview", None, "Lists every table or label by name."),
    (Tool::Describe, "describe", Some("name"), "Gives one table's or label's columns, keys and relationships."),
    (
        Tool::ValidateQuery,
        "validate_query",
        Some("query"),
        "Says whether a query only reads, and what is wrong with it. Does not run it.",
    ),
    (Tool::SampleQuery, "sample_query", Some("query"), "Runs a query for its first few rows, to see whether it works."),
    (Tool::RunQuery, "run_query", Some("query"), "Runs one read-only query and gives its rows."),
    (Tool::ListAlgorithms, "list_algorithms", None, "Lists the graph algorithms that a query may call."),
    (Tool::DescribeAlgorithm, "describe_algorithm", Some("name"), "Gives an algorithm's signature."),
];

pub(crate) struct Toolbox<'a> {
    context: &'a CallContext,
    question: &'a Question,
    /// Parallel to `specs`.
    tools: Vec<Tool>,
    specs: Vec<ToolSpec>,
    remaining_rounds: u32,
    has_truncated_reply: bool,
}

impl<'a> Toolbox<'a> {
    pub(crate) fn empty(context: &'a CallContext, question: &'a Question) -> Self {
        Self {
            context,
            question,
            tools: Vec::new(),
            specs: Vec::new(),
            remaining_rounds: 0,
            has_truncated_reply: false,
        }
    }

    pub(crate) fn for_agentic_pipeline(context: &'a CallContext, question: &'a Question) -> Self {
        Self::empty(context, question).with_built_in_tools(AGENTIC_ROUNDS, Tool::SampleQuery)
    }

    pub(crate) fn for_investigation(
        context: &'a CallContext,
        question: &'a Question,
        custom_tools: Vec<ToolSpec>,
    ) -> Result<Self> {
        let mut toolbox = Self::empty(context, question).with_built_in_tools(INVESTIGATION_ROUNDS, Tool::RunQuery);
        for spec in custom_tools {
            if toolbox.find_tool(&spec.name).is_some() {
                return Err(Error::config(format!(
                    "`tools` has one called `{}`, as Querywright does. Rename it.",
                    spec.name
                )));
            }
            toolbox.add_tool(Tool::Custom, spec);
        }
        Ok(toolbox)
    }

    fn with_built_in_tools(mut self, default_rounds: u32, query_tool: Tool) -> Self {
        self.remaining_rounds = self.context.config().max_steps.unwrap_or(default_rounds);
        let has_algorithms = !self.list_algorithms().is_empty();
        for (tool, name, argument, description) in BUILT_IN_TOOLS {
            let is_offered = match tool {
                Tool::SampleQuery | Tool::RunQuery => tool == query_tool && self.context.host.database.is_some(),
                Tool::ListAlgorithms | Tool::DescribeAlgorithm => has_algorithms,
                _ => true,
            };
            let input_schema = match argument {
                None => json!({ "type": "object", "properties": {} }),
                Some(name) => {
                    json!({ "type": "object", "properties": { name: { "type": "string" } }, "required": [name] })
                }
            };
            if is_offered {
                self.add_tool(
                    tool,
                    ToolSpec { name: name.to_owned(), description: description.to_owned(), input_schema },
                );
            }
        }
        self
    }

    fn add_tool(&mut self, tool: Tool, spec: ToolSpec) {
        if self.remaining_rounds > 0 {
            self.tools.push(tool);
            self.specs.push(spec);
        }
    }

    fn find_tool(&self, name: &str) -> Option<Tool> {
        self.specs.iter().position(|spec| spec.name == name).map(|index| self.tools[index])
    }

    fn list_algorithms(&self) -> Vec<&'static graph::Algorithm> {
        filter_algorithms(self.context, graph::list_algorithms(self.context.instance.dialect()))
    }

    /// Calls the model, and again after each round of its tool calls, until it calls none or no round is left.
    pub(crate) async fn call_model(&mut self, messages: &mut Vec<Message>) -> Result<Reply> {
        loop {
            let reply = Box::pin(self.context.call_model(messages, &self.specs, self.has_truncated_reply)).await?;
            self.has_truncated_reply |= reply.truncated;
            if reply.tool_calls.is_empty() || reply.truncated || self.remaining_rounds == 0 {
                return Ok(reply);
            }
            self.remaining_rounds -= 1;
            let calls = reply.tool_calls.clone();
            messages.push(reply.into_message());
            for (index, call) in calls.iter().enumerate() {
                let tool = self.find_tool(&call.name).filter(|_| index < MAX_CALLS_PER_ROUND);
                let result = match Box::pin(self.run_tool(tool, call)).await {
                    Ok(result) => result,
                    Err(AttemptError::Repairable(feedback)) => format!("Error: {}", feedback.problem),
                    Err(AttemptError::Fatal(error)) => return Err(error),
                };
                let result = truncate_text(&result, 2 * MAX_RESULT_BYTES);
                let data = StageData::Tool { name: &call.name, arguments: &call.input, result: &result };
                self.context.trace.record(&format!("Called {}", truncate_text(&call.name, 64)), data);
                messages.push(Message { tool_call_id: Some(call.id.clone()), ..Message::new(Role::Tool, result) });
            }
            // Stated in text, since current models reject a forced tool choice.
            if let Some(last) = messages.last_mut().filter(|_| self.remaining_rounds == 0) {
                last.content.push_str("\n\nNo tool call is left. Give your final reply now.");
            }
        }
    }

    async fn run_tool(&self, tool: Option<Tool>, call: &ToolCall) -> Result<String, AttemptError> {
        let create_error = |problem: String| AttemptError::new(ErrorCode::Model, problem);
        let get_argument = |name: &str| {
            call.input[name].as_str().ok_or_else(|| create_error(format!("`{name}` must be given, as a string.")))
        };
        match tool {
            None => Err(create_error(format!(
                "There is no such tool, or more than {MAX_CALLS_PER_ROUND} calls were made at once."
            ))),
            Some(Tool::Custom) => match self.context.host.callbacks.run_tool(&call.name, &call.input).await {
                Err(error) if !error.is_call_terminated() => Err(create_error(error.message)),
                result => Ok(result?),
            },
            Some(Tool::SchemaOverview) => Ok(self.render_overview()),
            Some(Tool::Describe) => describe_entity(self.context, &self.question.text, get_argument("name")?)
                .ok_or_else(|| create_error("There is none of that name. See schema_overview.".to_owned())),
            Some(Tool::ValidateQuery) => {
                let (language, checked) = self.context.instance.check(get_argument("query")?);
                let (analysis, fixed) = (&checked.analysis, checked.original.is_some().then_some(&checked.text));
                let problems = format_diagnostics(&analysis.diagnostics, |_| true);
                let verdict = json!({ "language": language, "readOnly": analysis.read_only, "ok": analysis.is_ok(), "fixed": fixed, "problems": problems });
                Ok(verdict.to_string())
            }
            Some(Tool::ListAlgorithms) => Ok(self
                .list_algorithms()
                .iter()
                .map(|algorithm| format!("{}: {}\n", algorithm.name, algorithm.summary))
                .collect()),
            Some(Tool::DescribeAlgorithm) => {
                let name = get_argument("name")?;
                let algorithm =
                    self.list_algorithms().into_iter().find(|algorithm| algorithm.name.eq_ignore_ascii_case(name));
                algorithm
                    .map(|algorithm| format!("{}\n{}", algorithm.signature, algorithm.summary))
                    .ok_or_else(|| create_error("There is none of that name. See list_algorithms.".to_owned()))
            }
            Some(tool @ (Tool::SampleQuery | Tool::RunQuery)) => {
                self.run_query(get_argument("query")?, tool == Tool::SampleQuery).await
            }
        }
    }

    fn render_overview(&self) -> String {
        let instance = &self.context.instance;
        let mut text = String::new();
        for schema in
            instance.list_languages().into_iter().filter_map(|language| instance.get_language_schema(language))
        {
            let rendered = schema.get_rendered();
            let ranked = Selection::rank_entities(rendered, schema.get_index(), &self.question.text);
            let names: Vec<&str> = ranked.iter().map(|&index| rendered.entities[index].quoted_name.as_str()).collect();
            let noun = if schema.dialect().is_sql() { "table" } else { "label" };
            text += &format!(
                "{}: {}\n",
                format_count(names.len(), noun),
                truncate_text(&names.join(", "), MAX_RESULT_BYTES / 2)
            );
        }
        text
    }

    async fn run_query(&self, query: &str, is_sample: bool) -> Result<String, AttemptError> {
        let (context, executor) = (self.context, QueryExecutor::new(self.context)?);
        let (max_rows, timed_executor) = match is_sample {
            true => (SAMPLE_ROWS, executor.limit_timeout(SAMPLE_TIMEOUT_MS)),
            false => (context.config().max_rows.min(MAX_RESULT_ROWS), executor),
        };
        let mode = if context.config().share == Share::Rows { RunMode::Sample } else { RunMode::Read };
        let (language, checked) = context.instance.check(query);
        let original =
            Statement::build(context, language, &checked.text, &checked.analysis, Value::Null, Some(max_rows));
        let original = original.map_err(AttemptError::repairable)?;
        let resolution =
            LiteralResolver { context, executor, language, options: None }.resolve_literals(&checked, max_rows).await?;
        let mut summary = match timed_executor
            .execute_statement(resolution.statement.as_ref().unwrap_or(&original), max_rows, mode)
            .await
        {
            Ok(summary) => summary,
            Err(error) if error.code == ErrorCode::Timeout && !error.is_call_terminated() => {
                return Err(AttemptError::new(error.code, "The query took too long."));
            }
            Err(error) => return Err(executor.classify_error(error, &original).await),
        };
        resolution.redact_column_names(&mut summary.columns);
        let mut total_bytes = 0;
        let fits = |row: &&Value| {
            total_bytes += row.to_string().len();
            total_bytes <= MAX_RESULT_BYTES
        };
        let kept_count = summary.rows.iter().take_while(fits).count();
        let truncated = summary.truncated || kept_count < summary.rows.len();
        let mut result = json!({ "columns": summary.columns, "row_count": summary.row_count, "truncated": truncated });
        if mode == RunMode::Sample {
            summary.rows.truncate(kept_count);
            result["rows"] = summary.rows.into();
        }
        if !resolution.warnings.is_empty() {
            result["warnings"] = format_diagnostics(&resolution.warnings, |_| true).into();
        }
        Ok(result.to_string())
    }
}
