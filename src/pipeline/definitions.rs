//! Views and metrics in a question: their selection, the review of a query, its expansion and its errors.

use std::collections::HashSet;

use super::instance::Instance;
use crate::check::{self, Analysis};
use crate::diagnostic::{Diagnostic, DiagnosticCode};
use crate::dialect::sql::SqlDialectSpec;
use crate::error::{Error, ErrorCode, Result};
use crate::language::Language;
use crate::schema::{Metric, Table};
use crate::text::LetterCase;
use crate::text::words;

fn list_metrics(instance: &Instance) -> impl Iterator<Item = (&Metric, &Table)> {
    let schemas = instance.view.iter().map(|view| &view.visible);
    schemas.flat_map(|visible| {
        visible.definitions.metrics.iter().map(|metric| (metric, &visible.schema.tables[metric.table]))
    })
}

/// The metrics whose name is a phrase of `question`, except those that are part of another's name.
fn find_named_metrics<'a>(instance: &'a Instance, question: &str) -> Vec<(&'a Metric, &'a Table)> {
    if list_metrics(instance).next().is_none() {
        return Vec::new();
    }
    let format_phrase = |text: &str| format!(" {} ", words::extract_terms(text).join(" "));
    let question = format_phrase(question);
    let named: Vec<_> = list_metrics(instance)
        .map(|entry| (format_phrase(&entry.0.name), entry))
        .filter(|(phrase, _)| !phrase.trim().is_empty() && question.contains(phrase))
        .collect();
    let is_longest = |phrase: &String| !named.iter().any(|(other, _)| other != phrase && other.contains(phrase));
    named.iter().filter(|(phrase, _)| is_longest(phrase)).map(|(_, entry)| *entry).collect()
}

/// Makes the schema search select the table of each metric that `search_text` names.
pub(super) fn append_metric_tables(instance: &Instance, search_text: &mut String) {
    let named = find_named_metrics(instance, search_text);
    search_text.extend(named.iter().flat_map(|(_, table)| [" ", &table.name]));
}

/// Warns of each metric that `question` names and the query does not use.
pub(super) fn check_metric_usage(instance: &Instance, question: &str, analysis: &mut Analysis) {
    for (Metric { name, .. }, table) in find_named_metrics(instance, question) {
        if analysis.is_ok() && !analysis.definitions.contains(name) {
            let message = format!("the question names the metric `{name}`, but the query does not use it");
            let warning = Diagnostic::warning(DiagnosticCode::SuspectUnusedMetric, 0..0, message)
                .help(format!("write `{name}()` in a SELECT from `{}`", table.name));
            analysis.diagnostics.push(Diagnostic { triggers_retry: true, ..warning });
        }
    }
}

/// `query` with its definitions expanded, which has itself passed the guard.
pub(super) fn expand_query(instance: &Instance, query: &str, analysis: &Analysis) -> Result<(String, Analysis)> {
    let text = check::sql::apply_expansions(query, &analysis.expansions);
    let expanded = instance.get_check_context(Language::Sql).analyze(&text);
    // Only the code, since a message can quote a view's body.
    let problem = match expanded.diagnostics.iter().find(|diagnostic| diagnostic.is_error()) {
        Some(error) => format!("fails with `{}` once its views and metrics are expanded", error.code),
        None if expanded.is_meta || !expanded.is_ok() => "cannot explain a view or a metric".to_owned(),
        None if !expanded.definitions.is_empty() => "has a metric outside SELECT, HAVING and ORDER BY".to_owned(),
        None => return Ok((text, expanded)),
    };
    Err(Error::new(ErrorCode::InvalidQuery, format!("The query {problem}.")))
}

/// Removes from a database error whatever may quote the definitions in `query`, since a model may read the error.
pub(super) fn redact_definitions(instance: &Instance, query: &str, error: Error) -> Error {
    let collect_words = |text: &str| -> HashSet<String> {
        text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_lower_case).collect()
    };
    let expanded = check::sql::apply_expansions(query, &instance.analyze(Language::Sql, query).expansions);
    let (dialect, query_words, mut private_words) =
        (instance.dialect(), collect_words(query), collect_words(&expanded));
    private_words.retain(|word| !query_words.contains(word) && !SqlDialectSpec::for_dialect(dialect).is_reserved(word));
    let is_safe = |text: &&str| collect_words(text).is_disjoint(&private_words);
    if is_safe(&error.message.as_str()) {
        return error;
    }
    // `classify_error` needs the whole message to recognise one that quotes a stored value.
    let may_quote_values =
        dialect.can_compile_error_quote_values(error.origin.as_deref().unwrap_or(""), &error.message);
    let first_line = error.message.lines().next().filter(|line| !may_quote_values && is_safe(line));
    let message = first_line.unwrap_or("The database's message is withheld, because it quotes a view or a metric.");
    Error { message: message.to_owned(), ..error }
}
