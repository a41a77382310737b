//! Checks each definition against the schema, and adds those that the access policy permits.

use indexmap::IndexMap;

use super::expand::apply_expansions;
use crate::check::sql::checker::{Checker, Resolution};
use crate::check::sql::shape::{Output, Shape};
use crate::check::sql::tokenize_query;
use crate::check::{Analysis, Context};
use crate::dialect::Dialect;
use crate::dialect::sql::{SqlDialectSpec, Type};
use crate::error::{Error, Result};
use crate::schema::{
    Column, CompiledView, ForeignKey, Metric, MetricDefinition, MetricPart, Schema, Table, ViewDefinition,
    VisibleSchema,
};
use crate::syntax::sql::tree::{Expr, Kind};
use crate::syntax::{find_parameters, sql as syntax};
use crate::text::LetterCase;

const METRIC_PREFIX: &str = "SELECT (";

pub(crate) struct DefinitionOptions<'a> {
    pub dialect: Dialect,
    pub allow: &'a [String],
    pub views: &'a IndexMap<String, ViewDefinition>,
    pub metrics: &'a IndexMap<String, MetricDefinition>,
}

#[derive(Clone, Copy)]
enum Definition<'a> {
    View(&'a ViewDefinition),
    Metric(&'a MetricDefinition),
}

enum Compiled {
    View(Box<Table>, CompiledView),
    Metric(Metric),
}

/// The table and column that each name resolves to.
type ColumnReferences = Vec<(String, String)>;

/// Fails if a definition is invalid on `schema`. One that needs anything that `visible` hides is left out.
pub(crate) fn add_definitions(visible: &mut VisibleSchema, schema: &Schema, options: &DefinitionOptions) -> Result<()> {
    let views = options.views.iter().map(|(name, view)| (name.as_str(), Definition::View(view)));
    let metrics = options.metrics.iter().map(|(name, metric)| (name.as_str(), Definition::Metric(metric)));
    let mut pending: Vec<_> = views.chain(metrics).collect();
    if pending.is_empty() {
        return Ok(());
    }
    if !options.dialect.is_sql() {
        return Err(Error::config("`views` and `metrics` need a SQL database."));
    }
    let mut unrestricted = VisibleSchema::unrestricted(schema.clone());
    (unrestricted.definitions.infers_keys, visible.definitions.infers_keys) = (true, true);
    // Definitions may use each other in any order, so each pass compiles those whose dependencies are ready.
    while !pending.is_empty() {
        let mut failures = Vec::new();
        for &(name, definition) in &pending {
            match compile_definition(&unrestricted, options, name, definition) {
                Ok((compiled, references)) => {
                    // A hidden column's name may resolve to another column, which would change the definition.
                    if let Ok((permitted, permitted_references)) =
                        compile_definition(visible, options, name, definition)
                        && permitted_references == references
                    {
                        insert_definition(visible, permitted);
                    }
                    insert_definition(&mut unrestricted, compiled);
                }
                Err(problem) => failures.push((name, definition, problem)),
            }
        }
        if failures.len() == pending.len() {
            let is_dependent = |problem: &str| pending.iter().any(|(name, _)| problem.contains(&format!("`{name}`")));
            let cause = failures.iter().find(|(.., problem)| !is_dependent(problem));
            let (name, definition, problem) = cause.unwrap_or(&failures[0]);
            let kind = if matches!(definition, Definition::View(_)) { "view" } else { "metric" };
            return Err(Error::config(format!("Invalid {kind} `{name}`: {problem}")));
        }
        pending = failures.into_iter().map(|(name, definition, _)| (name, definition)).collect();
    }
    Ok(())
}

fn insert_definition(visible: &mut VisibleSchema, compiled: Compiled) {
    match compiled {
        Compiled::View(table, view) => {
            visible.definitions.views.insert(visible.schema.tables.len(), view);
            visible.add_table(*table);
        }
        Compiled::Metric(metric) => visible.definitions.metrics.push(metric),
    }
}

fn compile_definition(
    visible: &VisibleSchema,
    options: &DefinitionOptions,
    name: &str,
    definition: Definition,
) -> Result<(Compiled, ColumnReferences), String> {
    let context = Context { dialect: options.dialect, visible: Some(visible), allow: options.allow };
    if !name.starts_with(|c: char| c.is_alphabetic() || c == '_')
        || !name.chars().all(|c| c.is_alphanumeric() || c == '_')
    {
        return Err("expected a name of letters, digits and underscores.".into());
    }
    match definition {
        Definition::View(_) if !visible.find_tables_by_name(name).is_empty() => {
            Err("a table or another view has that name.".into())
        }
        Definition::View(view) => compile_view(&context, name, view),
        Definition::Metric(_)
            if visible.definitions.find_metric(name).is_some()
                || SqlDialectSpec::for_dialect(options.dialect).find_function(&name.to_lower_case()).is_some() =>
        {
            Err("a built-in function or another metric has that name.".into())
        }
        Definition::Metric(_) if options.dialect.quote_identifier(&name.to_lower_case()) != name.to_lower_case() => {
            Err("that name is a reserved word.".into())
        }
        Definition::Metric(metric) => {
            let table = visible.schema.tables.iter().find(|table| table.is_named(&metric.table));
            let table = table.ok_or_else(|| format!("there is no table or view `{}`.", metric.table))?;
            let qualifier = table.schema.iter().filter(|_| !table.name.eq_ignore_ascii_case(&metric.table));
            let path: Vec<_> =
                qualifier.chain([&table.name]).map(|part| options.dialect.quote_identifier(part)).collect();
            compile_metric(&context, name, metric, &path.join("."))
        }
    }
}

/// Analyzes `text`, which contains the definition's `sql` at `offset`. An error has its position in `sql`.
fn analyze_definition(context: &Context, text: &str, sql: &str, offset: usize) -> Result<Analysis, String> {
    let format_error = |start: usize, problem: &str| {
        let before = &sql[..sql.floor_char_boundary(start.saturating_sub(offset))];
        let column = before.chars().rev().take_while(|&c| c != '\n').count() + 1;
        format!("at line {}, column {column}, {problem}", before.matches('\n').count() + 1)
    };
    let analysis = context.analyze(text);
    if let Some(error) = analysis.diagnostics.iter().find(|diagnostic| diagnostic.is_error()) {
        return Err(format_error(error.start, &error.to_string()));
    }
    match find_parameters(context.dialect, context.get_modes(), text).first() {
        Some((span, _)) => Err(format_error(span.start, "a definition cannot have parameters.")),
        None if analysis.is_meta || !analysis.is_ok() => Err("expected a SELECT.".into()),
        None => Ok(analysis),
    }
}

/// Checks `text`, which is valid, and passes the checker's state to `read`.
fn inspect_query<T>(
    context: &Context,
    text: &str,
    read: impl FnOnce(&Checker, &Shape) -> Result<T, String>,
) -> Result<(T, ColumnReferences), String> {
    let tokens = tokenize_query(context, text).tokens;
    let end = syntax::find_statement_end(&tokens) + 1;
    let (tokens, parsed) = syntax::parse(tokens, 0..end);
    let parsed = parsed.map_err(|error| error.message)?;
    let mut checker = Checker::new(context, &tokens);
    let shape = checker.check_query(&parsed.query, None);
    let merged_slots =
        checker.sources.iter().flat_map(|source| source.merged_columns.iter().map(move |&column| (source, column)));
    let slots = checker.resolutions.iter().filter_map(|resolution| resolution.slot());
    let references = slots.map(|slot| (&checker.sources[slot.source], slot.column)).chain(merged_slots);
    let references = references.map(|(source, column)| {
        (source.table.map_or("", |(_, table)| &table.name).to_owned(), source.column_name(column).to_owned())
    });
    Ok((read(&checker, &shape)?, references.collect()))
}

fn compile_view(context: &Context, name: &str, view: &ViewDefinition) -> Result<(Compiled, ColumnReferences), String> {
    let analysis = analyze_definition(context, &view.sql, &view.sql, 0)?;
    let expanded = apply_expansions(&view.sql, &analysis.expansions);
    let reads = analyze_definition(context, &expanded, &expanded, 0)?.tables;
    let tokens = tokenize_query(context, &expanded).tokens;
    let body = tokens.get_text_between(0, syntax::find_statement_end(&tokens)).to_owned();
    inspect_query(context, &view.sql, |checker, shape| {
        let mut table = build_view_table(checker, shape)?;
        (table.name, table.comment, table.reads) = (name.to_owned(), view.description.clone(), Some(reads));
        let get_origin = |output: &Output| Some(checker.visible?.definitions.get_origin(output.origin?));
        let origins = shape.outputs.iter().map(get_origin).collect();
        Ok(Compiled::View(Box::new(table), CompiledView { body, origins }))
    })
}

fn build_view_table(checker: &Checker, shape: &Shape) -> Result<Table, String> {
    if shape.is_open {
        return Err("its columns are unknown. List them instead of `*`.".into());
    }
    let mut view = Table { view: true, ..Table::default() };
    for (index, output) in shape.outputs.iter().enumerate() {
        let name = output.name.to_string();
        let is_named = output.aliased || output.expr.is_none_or(|expr| matches!(expr.kind, Kind::Column(_)));
        if !is_named || view.find_column(&name).is_some() {
            return Err(format!("result column {} needs a unique name. Add one with AS.", index + 1));
        }
        let mut column = Column { name: name.clone(), ..Column::default() };
        if let Some(((table, origin), visible)) = output.origin.zip(checker.visible) {
            let table = &visible.schema.tables[table];
            let origin = &table.columns[origin];
            let key = [origin.name.clone()];
            column =
                Column { name: name.clone(), not_null: false, reads: Vec::new(), invisible: false, ..origin.clone() };
            let own_key = (table.primary_key == key).then(|| ForeignKey {
                table: table.name.clone(),
                schema: table.schema.clone(),
                references: key.to_vec(),
                columns: Vec::new(),
            });
            let foreign_key = table.foreign_keys.iter().find(|foreign_key| foreign_key.columns == key).cloned();
            view.foreign_keys.extend(foreign_key.or(own_key).map(|key| ForeignKey { columns: vec![name], ..key }));
        } else {
            column.data_type = get_type_name(output.data_type).to_owned();
        }
        view.columns.push(column);
    }
    // Not a primary key, since PostgreSQL derives no functional dependency from a subquery's key.
    let key = shape.key.iter().filter(|key| !key.is_empty());
    view.unique.extend(key.map(|key| key.iter().map(|&index| view.columns[index].name.clone()).collect()));
    Ok(view)
}

fn get_type_name(data_type: Type) -> &'static str {
    match data_type {
        Type::Boolean => "boolean",
        Type::Integer => "integer",
        Type::Decimal => "decimal",
        Type::Float => "float",
        Type::Text => "text",
        Type::Date => "date",
        Type::Timestamp => "timestamp",
        _ => "",
    }
}

fn compile_metric(
    context: &Context,
    name: &str,
    definition: &MetricDefinition,
    table: &str,
) -> Result<(Compiled, ColumnReferences), String> {
    let text = format!("{METRIC_PREFIX}{}\n) AS metric_value FROM {table}", definition.sql);
    let mut expansions = analyze_definition(context, &text, &definition.sql, METRIC_PREFIX.len())?.expansions;
    // Other metrics are inlined. A view in FROM is expanded with the query that uses the metric.
    expansions.retain(|edit| edit.span.start < text.len() - table.len());
    let text = apply_expansions(&text, &expansions);
    analyze_definition(context, &text, &text, 0)?;
    inspect_query(context, &text, |checker, shape| {
        let ([source], [output]) = (&checker.sources[..], &shape.outputs[..]) else {
            return Err("expected one expression with no subquery. Put a subquery in a view.".into());
        };
        let (Some((table, _)), Some(expr), true) = (source.table, output.expr, output.has_aggregate) else {
            return Err("expected an aggregate expression, such as `sum(total)`.".into());
        };
        let metric =
            Metric { name: name.to_owned(), description: definition.description.clone(), table, ..Metric::default() };
        let mut builder = MetricBuilder { checker, metric, copied_offset: checker.get_span(expr).start };
        builder.visit_expr(expr, false)?;
        builder.copy_text(checker.get_span(expr).end);
        Ok(Compiled::Metric(builder.metric))
    })
}

struct MetricBuilder<'a, 'b> {
    checker: &'a Checker<'b>,
    metric: Metric,
    copied_offset: usize,
}

impl MetricBuilder<'_, '_> {
    fn copy_text(&mut self, end: usize) {
        self.metric.parts.push(MetricPart::Text(self.checker.tokens.text[self.copied_offset..end].to_owned()));
        self.copied_offset = end;
    }

    fn replace_span(&mut self, start: usize, end: usize, part: MetricPart) {
        self.copy_text(start);
        self.metric.parts.push(part);
        self.copied_offset = end;
    }

    fn visit_expr(&mut self, expr: &Expr, is_aggregated: bool) -> Result<(), String> {
        let (checker, span) = (self.checker, self.checker.get_span(expr));
        let resolution = checker.get_resolution(expr);
        let mut arguments: Vec<&Expr> = expr.args.iter().collect();
        crate::sort::sort_by_key(&mut arguments, |argument| (argument.first, argument.last));
        match (&expr.kind, resolution) {
            (Kind::Query(_), _) => return Err("a metric cannot have a subquery. Put it in a view.".into()),
            (Kind::Call(call), _) if call.over || call.method || call.first != call.name => {
                return Err("a metric cannot have a window function or a qualified call.".into());
            }
            (Kind::Column(_), Resolution::Column(_)) if !is_aggregated => {
                return Err(format!("column `{}` is outside any aggregate.", checker.get_text(expr)));
            }
            (Kind::Column(path), Resolution::Column(slot)) => {
                let span = checker.tokens.get_span(path.first, path.last());
                self.replace_span(span.start, span.end, MetricPart::Column(slot.column));
            }
            (Kind::Star(path), _) if path.len == 0 => self.replace_span(span.start, span.end, MetricPart::Star),
            (Kind::Call(call), Resolution::Aggregate) => {
                let tokens = checker.tokens;
                self.metric.counts_duplicates |= !call.distinct && !tokens.is_any_of(call.name, "min max");
                let skips_nulls = call.argument_count == 1 && tokens.is_any_of(call.name, "sum count avg min max");
                if tokens.is_any_of(call.name, "count")
                    && tokens.is_any_of(call.name + 2, "*")
                    && call.argument_count == 0
                {
                    let star = tokens.get_span(call.name + 2, call.name + 2);
                    self.replace_span(star.start, star.end, MetricPart::Star);
                } else {
                    self.metric.counts_nulls |= !skips_nulls;
                }
                if skips_nulls && !matches!(arguments[0].kind, Kind::Star(_)) {
                    let span = checker.get_span(arguments[0]);
                    self.replace_span(span.start, span.start, MetricPart::ArgumentStart);
                    self.visit_expr(arguments.remove(0), true)?;
                    self.replace_span(span.end, span.end, MetricPart::ArgumentEnd);
                }
            }
            _ => {}
        }
        let is_aggregated = is_aggregated || resolution == Resolution::Aggregate;
        arguments.into_iter().try_for_each(|argument| self.visit_expr(argument, is_aggregated))
    }
}
