//! Translates Cypher to SQL with the same semantics. An untranslatable construct is a diagnostic, never an
//! approximation.

mod aggregate;
mod candidates;
mod clauses;
mod elements;
mod expression;
mod functions;
mod hop;
mod json;
mod letter_case;
mod mapping;
mod operators;
mod pattern;
mod projection;
mod propagation;
mod result;
#[cfg(test)]
mod tests;
mod translator;
mod value;
mod visit;
mod walk;

pub(crate) use mapping::Mapping;
use serde_json::Value;
use translator::{PARAMETER_MARKER, Requirements, TranslationResult, Translator, fail_unsupported, render_clause};

use crate::diagnostic::{Diagnostic, Span};
use crate::dialect::Dialect;
use crate::limits;
use crate::syntax::graph::{Query, parse_with_version};

/// Most queries converge in two passes. A returned path takes two more, and a table without a key one more.
const MAX_PASSES: usize = 8;

#[derive(Debug)]
pub(crate) struct Sql {
    pub text: String,
    /// An array for the placeholders, or null where there are none or no values were given.
    pub params: Value,
    /// The column names of the Cypher query.
    pub columns: Vec<String>,
    /// The columns that hold JSON text: nodes, relationships, paths, lists, maps and booleans.
    pub json_columns: Vec<usize>,
}

impl Mapping {
    /// The SQL that returns the rows of `cypher`. With null `params`, its parameters stay unbound.
    pub(crate) fn to_sql(&self, dialect: Dialect, cypher: &str, params: &Value) -> Result<Sql, Vec<Diagnostic>> {
        let (parsed, query_span) = (parse_with_version(Dialect::Neo4j, Some(5), cypher), 0..cypher.len());
        let result = match parsed.statement {
            Some(statement) if statement.explain || statement.version > Some(5) || !statement.options.is_empty() => {
                fail_unsupported(&query_span, "EXPLAIN, or a CYPHER prefix,")
            }
            Some(statement) if parsed.diagnostics.is_empty() => {
                self.translate_to_fixpoint(dialect, cypher, params, &statement.query)
            }
            _ => return Err(parsed.diagnostics),
        };
        result.map_err(|diagnostic| vec![*diagnostic])
    }

    fn translate_to_fixpoint(
        &self,
        dialect: Dialect,
        cypher: &str,
        params: &Value,
        query: &Query,
    ) -> TranslationResult<Sql> {
        let (query_span, mut prefix) = (0..cypher.len(), "_q".to_owned());
        while self.sources.iter().any(|source| source.name.to_ascii_lowercase().starts_with(&prefix)) {
            prefix.push('q');
        }
        let mut needs = Requirements::default();
        for _ in 0..MAX_PASSES {
            let mut pass =
                Translator::new(self, dialect, cypher, params, &prefix, Requirements { has_changed: false, ..needs });
            pass.define_numbered_tables();
            if pass.requirements.case_table {
                pass.define_case_table();
            }
            let select = pass.translate_query(query)?;
            pass.check_size(&query_span, 0)?;
            if !pass.requirements.has_changed {
                let with = render_clause(
                    if pass.is_recursive { "WITH RECURSIVE " } else { "WITH " },
                    &pass.with_queries,
                    ",\n",
                );
                let (text, bound) = number_placeholders(
                    dialect,
                    [with, select.text].join("\n").trim_start(),
                    &pass.bound_values,
                    &query_span,
                )?;
                let params = if params.is_null() || bound.is_empty() { Value::Null } else { bound.into() };
                return Ok(Sql { text, params, columns: select.columns, json_columns: select.json_columns });
            }
            needs = pass.requirements;
        }
        fail_unsupported(&query_span, "a query this deep")
    }
}

/// Replaces each parameter marker with its own placeholder, since MySQL's placeholders cannot be reused.
fn number_placeholders(
    dialect: Dialect,
    marked: &str,
    values: &[Value],
    query_span: &Span,
) -> TranslationResult<(String, Vec<Value>)> {
    let (mut text, mut bound) = (String::new(), Vec::new());
    for (index, chunk) in marked.split(PARAMETER_MARKER).enumerate() {
        if index % 2 == 0 {
            text += chunk;
            continue;
        }
        let Some(value) = chunk.parse().ok().and_then(|index: usize| values.get(index)) else {
            return fail_unsupported(query_span, "a name with a NUL character");
        };
        bound.push(value.clone());
        text += &if dialect.requires_numbered_placeholders() { format!("${}", bound.len()) } else { "?".to_owned() };
    }
    if text.len() > limits::MAX_QUERY_BYTES {
        fail_unsupported(query_span, "a query this large")
    } else {
        Ok((text, bound))
    }
}
