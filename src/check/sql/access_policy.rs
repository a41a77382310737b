//! Rewrites a checked query so that each table exposes only its visible columns and its rows in scope.
//!
//! Each table reference is replaced by a derived table, so `*`, whole-row references, NATURAL JOIN and every other use
//! of a table read only permitted data.

use serde_json::Value;

use super::barrier::FailureStage;
use super::barrier::PushedPredicate;
use super::bindings::Bindings;
use super::checker::{PolicyReferences, TableReference};
use super::row_policy::{RowPolicies, validate_row_policies};
use super::{AnalyzedStatement, analyze_statement};
use crate::check::{Analysis, Context};
use crate::diagnostic::Span;
use crate::error::{Error, ErrorCode, Result};
use crate::schema::{Scope, VisibleSchema};
use crate::sort;
use crate::syntax::sql::tree::TableSyntax;
use crate::syntax::sql::{TokenIndex, Tokens};

/// MySQL's limit on the length of a column alias.
const MAX_ALIAS_BYTES: usize = 255;

/// What replaces a span. It is expanded only while writing, where [`Bindings`] bounds the size.
enum Replacement<'a> {
    Text(String),
    Table(&'a TableReference),
    /// The query's own placeholder.
    Parameter,
    /// An alias that is the query's text in this span.
    ColumnAlias(Span),
    /// An additional GROUP BY term: the token that names its source, and its table and column indexes.
    GroupTerm(TokenIndex, (usize, usize)),
}

/// State shared by all references to one table.
struct TablePolicy {
    is_filtered: bool,
    /// Without a barrier, the planner may evaluate an expression that fails on a row that is out of scope.
    needs_barrier: bool,
    /// The WHERE clause as first written, where placeholders are numbered and so can be repeated.
    rendered_filters: Option<String>,
    /// The engine's search path may resolve this name to another table first.
    has_name_conflict: bool,
}

/// The result of checking one query against one schema.
pub(super) struct PolicyInput {
    /// Only compared, since the table indexes in `uses` refer to this schema.
    visible: *const VisibleSchema,
    tokens: Tokens,
    uses: PolicyReferences,
}

impl PolicyInput {
    pub(super) fn new(visible: &VisibleSchema, tokens: Tokens, mut uses: PolicyReferences) -> Self {
        sort::sort_by_key(&mut uses.pushed_predicates, |predicate| predicate.table_token);
        Self { visible, tokens, uses }
    }
}

struct Rewriter<'a> {
    visible: &'a VisibleSchema,
    tokens: &'a Tokens,
    uses: &'a PolicyReferences,
    /// By table index in the schema. `None` for tables that the query does not reference.
    policies: Vec<Option<TablePolicy>>,
    rows: RowPolicies<'a>,
    /// The query's own placeholders, in order.
    parameters: Vec<Span>,
}

/// The text and parameters to run for an ok query under `hide` and `scope`: each table is narrowed to its visible
/// columns and to the rows that every one of `scopes` allows. `params` is null, an array or an object.
/// `prior_analysis` is reused if it is of the same text and schema.
pub(crate) fn apply_access_policy(
    context: &Context,
    text: &str,
    prior_analysis: &Analysis,
    params: Value,
    scopes: &[Scope],
    max_parameters: Option<usize>,
) -> Result<(String, Value)> {
    let Some(visible) = context.visible.filter(|visible| visible.restricted) else {
        return if scopes.is_empty() {
            Ok((text.to_owned(), params))
        } else {
            Err(Error::config("`scope` needs a schema."))
        };
    };
    let prior_input = prior_analysis.policy_input.as_ref().and_then(|input| input.downcast_ref::<PolicyInput>());
    let new_input;
    let PolicyInput { tokens, uses, .. } = match prior_input {
        Some(input) if std::ptr::eq(input.visible, visible) && input.tokens.text == text => input,
        _ => {
            let AnalyzedStatement { tokens, analysis, uses } = analyze_statement(context, text);
            if let Some(error) = analysis.diagnostics.iter().find(|diagnostic| diagnostic.is_error()) {
                return Err(Error::new(ErrorCode::InvalidQuery, error.to_string()));
            }
            new_input = PolicyInput::new(visible, tokens, uses);
            &new_input
        }
    };
    let mut parameters: Vec<Span> = uses.parameters.iter().map(|&(first, last)| tokens.get_span(first, last)).collect();
    sort::sort_by_key(&mut parameters, |span| span.start);
    parameters.dedup();
    let rows = RowPolicies::new(tokens.engine, visible, scopes);
    let mut rewriter = Rewriter { visible, tokens, uses, policies: Vec::new(), rows, parameters };
    rewriter.load_policies()?;
    let result = write_query(&mut rewriter, text, params, max_parameters);
    if result.as_ref().is_err_and(|error| error.code == ErrorCode::TooLarge) {
        validate_row_policies(context, scopes, max_parameters)?;
    }
    result
}

fn write_query(
    rewriter: &mut Rewriter,
    text: &str,
    params: Value,
    max_parameters: Option<usize>,
) -> Result<(String, Value)> {
    let (tokens, visible) = (rewriter.tokens, rewriter.visible);
    // A pushed predicate can repeat a placeholder.
    let renumbers_parameters = rewriter.rows.has_values
        || (!rewriter.parameters.is_empty() && rewriter.policies.iter().flatten().any(|policy| policy.needs_barrier));
    let mut bindings = Bindings::new(tokens.engine, &params, max_parameters);
    bindings.declare_parameters(text, &rewriter.parameters);
    let mut copied_offset = 0;
    for (span, replacement) in rewriter.list_replacements(renumbers_parameters) {
        bindings.push_text(&text[copied_offset..span.start])?;
        copied_offset = span.end;
        match replacement {
            Replacement::Text(text) => bindings.push_text(&text),
            Replacement::Table(table) => rewriter.write_table(table, &mut bindings),
            Replacement::Parameter => bindings.push_parameter(text, span),
            Replacement::ColumnAlias(span) => {
                let length = if tokens.engine.uses_mysql_lexer { MAX_ALIAS_BYTES } else { span.len() };
                let name = &text[span.start..text.floor_char_boundary(span.end.min(span.start + length))];
                bindings.push_text(&format!(" AS {} ", tokens.engine.format_quoted_identifier(name.trim_end())))
            }
            Replacement::GroupTerm(source, (table, column)) => {
                let column = tokens.engine.format_quoted_identifier(&visible.schema.tables[table].columns[column].name);
                bindings.push_text(&format!(", {}.{column}", rewriter.format_alias(source)))
            }
        }?;
    }
    bindings.push_text(&text[copied_offset..])?;
    let (rewritten, values) = (bindings.text, bindings.values);
    Ok((rewritten, if renumbers_parameters { Value::Array(values) } else { params }))
}

impl<'a> Rewriter<'a> {
    fn load_policies(&mut self) -> Result<()> {
        let visible = self.visible;
        self.policies.resize_with(visible.schema.tables.len(), || None);
        for &TableReference { table, .. } in &self.uses.tables {
            if self.policies[table].is_none() {
                let name = &visible.schema.tables[table].name;
                let source = visible.source_indexes[table];
                self.rows.load_table(source)?;
                let is_filtered = self.rows.is_filtered(source);
                let can_leak = match self.uses.failure_stage {
                    // A view's columns are expressions, and its body may have predicates of its own.
                    _ if visible.schema.tables[table].view => true,
                    FailureStage::Never => false,
                    FailureStage::Output => self.rows.has_subquery(source),
                    FailureStage::Filter => true,
                };
                self.policies[table] = Some(TablePolicy {
                    is_filtered,
                    needs_barrier: is_filtered && can_leak,
                    rendered_filters: None,
                    has_name_conflict: visible.find_tables_by_name(name).len() > 1
                        || visible.hidden.tables.iter().any(|hidden| hidden.eq_ignore_ascii_case(name)),
                });
            }
        }
        Ok(())
    }

    /// The name that the rewritten query uses for the source that the token `name` names.
    fn format_alias(&self, name: TokenIndex) -> String {
        if self.uses.renamed_tables[name] {
            format!("querywright_table_{name}")
        } else {
            self.tokens.get_raw_text(name).into()
        }
    }

    /// Sorted by position in the text.
    fn list_replacements(&self, renumbers_parameters: bool) -> Vec<(Span, Replacement<'a>)> {
        let (tokens, uses) = (self.tokens, self.uses);
        let mut replacements = Vec::new();
        for reference in &uses.tables {
            let Some(policy) = &self.policies[reference.table] else { continue };
            let (first, last) = (reference.path.first, reference.path.last());
            let is_restricted = policy.is_filtered || self.visible.is_partial(reference.table);
            if is_restricted || policy.has_name_conflict || uses.renamed_tables[last] || self.has_catalog(reference) {
                let has_keyword = matches!(reference.spelling, TableSyntax::Only | TableSyntax::Statement);
                replacements
                    .push((tokens.get_span(first - usize::from(has_keyword), last), Replacement::Table(reference)));
            }
        }
        // If the engine resolves a CTE's name differently, the query then fails instead of reading a real table.
        for &(index, definition, needs_alias) in &uses.ctes {
            let alias = if needs_alias { format!(" AS {}", tokens.get_raw_text(index)) } else { String::new() };
            let name = format!(" querywright_cte_{definition}{alias} ");
            replacements.push((tokens.get_span(index, index), Replacement::Text(name)));
        }
        for &(qualifier, table) in &uses.qualifiers {
            let is_renamed = uses.renamed_tables[table];
            if is_renamed || qualifier.len > 1 {
                let alias = self.format_alias(if is_renamed { table } else { qualifier.last() });
                replacements
                    .push((tokens.get_span(qualifier.first, qualifier.last()), Replacement::Text(format!(" {alias}"))));
            }
        }
        for &(source, column, after) in &uses.implied_groups {
            replacements.push((tokens[after].end..tokens[after].end, Replacement::GroupTerm(source, column)));
        }
        for span in self.parameters.iter().filter(|_| renumbers_parameters) {
            replacements.push((span.clone(), Replacement::Parameter));
        }
        sort::sort_by_key(&mut replacements, |(span, _)| (span.start, span.end));
        // An expression that the checker visits twice records its qualifiers twice.
        replacements.dedup_by(|(span, _), (previous, _)| span == previous && span.start < span.end);

        // A result column that is named after its text would otherwise expose the rewrite, including hidden names.
        let mut aliases = Vec::new();
        for span in uses.unaliased_columns.iter().map(|&(first, last)| tokens.get_span(first, last)) {
            let next = replacements.get(replacements.partition_point(|(replaced, _)| replaced.start < span.start));
            if next.is_some_and(|(replaced, _)| replaced.end <= span.end) {
                aliases.push((span.end..span.end, Replacement::ColumnAlias(span)));
            }
        }
        replacements.append(&mut aliases);
        sort::sort_by_key(&mut replacements, |(span, _)| (span.start, span.end));
        replacements
    }

    /// The schema does not list DuckDB's catalogs, so a three-part name is replaced by the one that was checked.
    fn has_catalog(&self, reference: &TableReference) -> bool {
        self.tokens.engine.supports_duckdb_extensions && reference.path.len > 2
    }

    /// Writes the derived table that replaces one table reference.
    fn write_table(&mut self, reference: &TableReference, bindings: &mut Bindings) -> Result<()> {
        let (tokens, engine) = (self.tokens, self.tokens.engine);
        let table = &self.visible.schema.tables[reference.table];
        let (first, last) = (reference.path.first, reference.path.last());
        let alias = if reference.aliased { String::new() } else { format!(" AS {}", self.format_alias(last)) };
        let has_catalog = self.has_catalog(reference);
        let policy = self.policies[reference.table].as_mut().expect("`load_policies` covers every reference");
        let name = match table.schema.as_ref().filter(|_| policy.has_name_conflict || has_catalog) {
            Some(schema) => {
                format!("{}.{}", engine.format_quoted_identifier(schema), engine.format_quoted_identifier(&table.name))
            }
            None => tokens.get_text_between(first, last).into(),
        };
        let visible_columns = table.columns.iter().filter(|column| !column.invisible);
        let columns: Vec<String> =
            visible_columns.map(|column| format!("t.{}", engine.format_quoted_identifier(&column.name))).collect();
        if columns.is_empty() && self.visible.is_partial(reference.table) {
            return Err(Error::config(format!("`hide` leaves `{}` no column. Hide the whole table.", table.name)));
        }
        let columns = if columns.is_empty() { "t.*".into() } else { columns.join(", ") };
        let (before, only, after) = match reference.spelling {
            TableSyntax::Only => ("", "ONLY ", ""),
            TableSyntax::Statement => ("SELECT * FROM ", "", ""),
            TableSyntax::Operand => ("(SELECT * FROM ", "", ")"),
            TableSyntax::Plain | TableSyntax::WithModifiers => ("", "", ""),
        };
        bindings.push_text(&format!(" {before}(SELECT {columns} FROM {only}{name} AS t"))?;
        if let Some(rendered) = &policy.rendered_filters {
            bindings.push_text(rendered)?;
        } else if policy.is_filtered {
            let start = bindings.text.len();
            bindings.push_text(" WHERE ")?;
            self.rows.write_predicate(self.visible.source_indexes[reference.table], bindings)?;
            policy.rendered_filters = engine.uses_numbered_parameters.then(|| bindings.text[start..].to_owned());
        }
        if policy.needs_barrier {
            let pushed = &self.uses.pushed_predicates;
            let pushed = &pushed[pushed.partition_point(|predicate| predicate.table_token < first)..];
            for predicate in pushed.iter().take_while(|predicate| predicate.table_token == first) {
                self.write_pushed_predicate(predicate, &table.columns[predicate.column].name, bindings)?;
            }
            bindings.push_text(&format!(" {}", engine.optimization_barrier))?;
        }
        bindings.push_text(&format!("){alias}{after} "))
    }

    fn write_pushed_predicate(&self, predicate: &PushedPredicate, column: &str, bindings: &mut Bindings) -> Result<()> {
        let [whole, subject] =
            [predicate.tokens, predicate.column_tokens].map(|(first, last)| self.tokens.get_span(first, last));
        bindings.push_text(" AND (")?;
        self.copy_query_text(whole.start..subject.start, bindings)?;
        bindings.push_text(&format!(" t.{} ", self.tokens.engine.format_quoted_identifier(column)))?;
        self.copy_query_text(subject.end..whole.end, bindings)?;
        bindings.push_text(")")
    }

    /// Copies `span` of the query, and binds the placeholders in it.
    fn copy_query_text(&self, mut span: Span, bindings: &mut Bindings) -> Result<()> {
        let text = &self.tokens.text;
        let [start, end] = [span.start, span.end].map(|offset| self.parameters.partition_point(|it| it.start < offset));
        for parameter in &self.parameters[start..end] {
            bindings.push_text(&text[span.start..parameter.start])?;
            bindings.push_parameter(text, parameter.clone())?;
            span.start = parameter.end;
        }
        bindings.push_text(&text[span])
    }
}
