//! Records the edits that replace a query's views and metrics with their definitions.

use super::grain::{JoinGraph, infer_key};
use crate::check::sql::checker::{Checker, Slot};
use crate::diagnostic::{Diagnostic, DiagnosticCode, Edit, Span, apply_edits};
use crate::limits::MAX_QUERY_BYTES;
use crate::schema::{Metric, MetricPart, Table};
use crate::sort;
use crate::syntax::sql::TokenIndex;
use crate::syntax::sql::tree::{Call, Expr, Kind, Path, Select, TableSyntax};

/// PostgreSQL's limit on the length of a name.
const MAX_ALIAS_BYTES: usize = 63;

pub(crate) fn apply_expansions(text: &str, expansions: &[Edit]) -> String {
    let mut edits: Vec<&Edit> = expansions.iter().collect();
    // An expression that the checker visits twice records its edits twice.
    sort::sort_by_key(&mut edits, |edit| (edit.span.start, edit.span.end));
    edits.dedup();
    apply_edits(text, edits)
}

impl<'a> Checker<'a> {
    fn record_definition(&mut self, name: &str) {
        if !self.analysis.definitions.iter().any(|recorded| recorded == name) {
            self.analysis.definitions.push(name.to_owned());
        }
    }

    fn add_expansion(&mut self, span: Span, text: String) {
        self.expansion_bytes = self.expansion_bytes.saturating_add(text.len());
        if self.expansion_bytes <= MAX_QUERY_BYTES {
            return self.analysis.expansions.push(Edit::new(span, text));
        }
        let message = format!("the query's views and metrics expand to more than {MAX_QUERY_BYTES} bytes");
        self.report_diagnostic(Diagnostic::error(DiagnosticCode::TooLarge, span, message));
    }

    fn report_misuse(&mut self, span: Span, (message, help): (String, String)) {
        self.report_diagnostic(Diagnostic::error(DiagnosticCode::MisusedDefinition, span, message).help(help));
    }

    /// Does nothing unless the schema's table at `index` is one of `views`.
    pub(crate) fn expand_view(
        &mut self,
        (index, view): (usize, &Table),
        path: Path,
        syntax: TableSyntax,
        aliased: bool,
    ) {
        let Some(compiled) = self.visible.and_then(|visible| visible.definitions.views.get(&index)) else { return };
        self.record_definition(&view.name);
        let (tokens, name) = (self.tokens, &view.name);
        let span = tokens.get_span(path.first, path.last());
        let mut cte_names = self.ctes.iter().map(|cte| tokens.get_unquoted_text(cte.name));
        if let Some(cte) = cte_names.find(|cte| view.reads.iter().flatten().any(|read| read.eq_ignore_ascii_case(cte)))
        {
            let message = format!("CTE `{cte}` shadows a table that the view `{name}` needs");
            self.report_misuse(span, (message, "rename the CTE".into()));
        } else if syntax != TableSyntax::Plain {
            let message = format!("the view `{name}` does not support this table syntax");
            self.report_misuse(span, (message, format!("write `SELECT … FROM {name}`")));
        } else {
            let alias = if aliased { String::new() } else { format!(" AS {}", tokens.get_raw_text(path.last())) };
            self.add_expansion(span, format!("({}){alias}", compiled.body));
        }
    }

    pub(crate) fn find_metric(&self, name: TokenIndex) -> Option<&'a Metric> {
        let definitions = &self.visible?.definitions;
        if definitions.metrics.is_empty() {
            None
        } else {
            definitions.find_metric(&self.tokens.get_unquoted_text(name))
        }
    }

    /// Does nothing unless `call` names a metric.
    pub(crate) fn check_metric_call(&mut self, expr: &Expr, call: &Call) {
        let Some(Metric { name, .. }) = self.find_metric(call.name) else { return };
        self.record_definition(name);
        let is_plain = call.first == call.name
            && !call.method
            && (call.name + 2..=expr.last).all(|index| self.tokens.is_punctuation(index, b')'));
        if !is_plain {
            let message = format!("the metric `{name}` takes no qualifier, argument, FILTER or OVER");
            let help = format!("write `{name}()` and filter with WHERE; for a window, write `sum({name}()) OVER (…)`");
            self.report_misuse(self.get_span(expr), (message, help));
        }
    }

    /// Expands the metrics of the current SELECT, whose names are resolved, and infers its key.
    pub(crate) fn expand_metrics(&mut self, select: &Select) {
        if !self.visible.is_some_and(|visible| visible.definitions.infers_keys) {
            return;
        }
        self.frame.shape.key = infer_key(self, select);
        for expr in self.frame.aggregates.clone() {
            let Some(call) = expr.as_call() else { continue };
            let Some(metric) = self.find_metric(call.name) else { continue };
            let span = self.tokens.get_span(call.name, call.name + 2);
            match self.format_metric(select, metric) {
                Ok(text) => self.add_expansion(span, text),
                Err(problem) => self.report_misuse(span, problem),
            }
        }
        // A result column that the engine names after its text would otherwise expose the definition.
        for item in select.items.iter().filter(|item| item.alias.is_none() && !matches!(item.expr.kind, Kind::Star(_)))
        {
            let (span, text) = (self.get_span(&item.expr), self.get_text(&item.expr));
            if self.analysis.expansions.iter().any(|edit| span.contains(&edit.span.start)) {
                let metric = item.expr.as_call().and_then(|call| self.find_metric(call.name));
                let name = metric.map_or(&text[..text.floor_char_boundary(MAX_ALIAS_BYTES)], |metric| &metric.name);
                let alias = format!(" AS {} ", self.engine.format_quoted_identifier(name.trim_end()));
                self.analysis.expansions.push(Edit::new(span.end..span.end, alias));
            }
        }
    }

    /// The metric's expression over the current FROM, or an error's message and help.
    fn format_metric(&self, select: &Select, metric: &Metric) -> Result<String, (String, String)> {
        let name = &metric.name;
        let table = self.visible.map_or("", |visible| &visible.schema.tables[metric.table].name);
        let is_metric_table = |&source: &usize| {
            let source = &self.sources[source];
            !source.is_filter_only && source.table.is_some_and(|(index, _)| index == metric.table)
        };
        let mut candidates = self.frame.sources.iter().copied().filter(is_metric_table);
        let (Some(source), None) = (candidates.next(), candidates.next()) else {
            return Err((
                format!("the metric `{name}` needs `{table}` exactly once in the FROM of its own SELECT"),
                format!("select `{name}()` directly from `{table}`, in a CTE if the query needs more"),
            ));
        };
        let help = format!(
            "compute `{name}()` in a CTE over `{table}` and join that, or filter with EXISTS instead of joining"
        );
        let Some(graph) = JoinGraph::new(self, select) else {
            let message = format!("the metric `{name}` supports only JOIN and LEFT JOIN of tables and subqueries");
            return Err((message, help));
        };
        if metric.counts_duplicates
            && let Some(other) = graph.find_fan_out(self, source)
        {
            let other = self.sources[other].name.map_or("a subquery", |name| self.tokens.get_raw_text(name));
            return Err((
                format!("joining `{other}` can repeat rows of `{table}`, which would inflate `{name}()`"),
                help,
            ));
        }
        let match_column = match graph.find_match_column(source).filter(|_| !metric.counts_nulls) {
            _ if !graph.nullable_sources.contains(&source) => None,
            Some(slot) => Some(self.format_slot(slot)),
            None => return Err((format!("`{name}()` would count the unmatched rows of this LEFT JOIN"), help)),
        };
        let mut text = String::from("(");
        for part in &metric.parts {
            match (part, &match_column) {
                (MetricPart::Text(part), _) => text.push_str(part),
                (&MetricPart::Column(column), _) => text.push_str(&self.format_slot(Slot { source, column })),
                (MetricPart::Star, _) => text.push_str(match_column.as_deref().unwrap_or("*")),
                (MetricPart::ArgumentStart, Some(column)) => text.extend([" CASE WHEN ", column, " IS NOT NULL THEN "]),
                (MetricPart::ArgumentEnd, Some(_)) => text.push_str(" END"),
                (MetricPart::ArgumentStart | MetricPart::ArgumentEnd, None) => {}
            }
        }
        Ok(text + ")")
    }
}
