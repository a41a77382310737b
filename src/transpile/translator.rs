//! The state of one translation: the rows so far as a FROM and WHERE, and the variables over them.

use super::mapping::Mapping;
use super::value::{Element, Field, Value, ValueType};
use crate::diagnostic::{Diagnostic, DiagnosticCode, Span};
use crate::dialect::Dialect;
use crate::dialect::sql::format_string_literal;
use crate::dialect::sql::templates::{self, Template, fill_template};
use crate::limits;
use crate::syntax::graph::Expr;

pub(crate) type TranslationResult<T> = Result<T, Box<Diagnostic>>;

const MAX_BYTES_PROCESSED: usize = 8 << 20;
/// The maximum number of variables, columns or clauses in one list, which bounds linear searches.
const MAX_PARTS: usize = 500;
/// Delimits a parameter's index until the SQL is complete and placeholders can be numbered.
pub(crate) const PARAMETER_MARKER: char = '\0';

pub(crate) fn fail_unsupported<T>(span: &Span, description: &str) -> TranslationResult<T> {
    let message = format!("{description} cannot be run as Cypher on this database");
    Err(Box::new(
        Diagnostic::error(DiagnosticCode::UnsupportedOnSql, span.clone(), message)
            .help("write the query in SQL instead"),
    ))
}

pub(crate) fn fail_with_code<T>(code: DiagnosticCode, span: &Span, message: String) -> TranslationResult<T> {
    Err(Box::new(Diagnostic::error(code, span.clone(), message)))
}

/// The requirements discovered so far. Each pass emits those of the previous pass, until a fixpoint is reached. Every
/// pass must therefore create the same elements in the same order.
#[derive(Default)]
pub(crate) struct Requirements {
    /// The fields that are read, indexed by element id.
    pub fields: Vec<Vec<Field>>,
    /// The sources without a key whose rows need a row number as identity.
    pub numbered_sources: Vec<usize>,
    pub case_table: bool,
    pub has_changed: bool,
}

/// A FROM and its WHERE.
#[derive(Default)]
pub(crate) struct Block {
    /// Each with the conditions of its ON.
    sources: Vec<(String, Vec<String>)>,
    pub conditions: Vec<String>,
}

/// The source count and condition count of a block.
#[derive(Clone, Copy, Default)]
pub(crate) struct BlockCheckpoint(usize, usize);

impl Block {
    pub(crate) fn from_source(source: String) -> Self {
        Self { sources: vec![(source, Vec::new())], conditions: Vec::new() }
    }

    pub(crate) fn join_source(&mut self, source: String, on: Vec<String>) {
        self.sources.push((source, on));
    }

    pub(crate) fn create_checkpoint(&self) -> BlockCheckpoint {
        BlockCheckpoint(self.sources.len(), self.conditions.len())
    }

    /// Removes what was added since the checkpoint, and returns it as FROM and WHERE clauses.
    pub(crate) fn take_since(&mut self, BlockCheckpoint(sources, conditions): BlockCheckpoint) -> String {
        Self { sources: self.sources.split_off(sources), conditions: self.conditions.split_off(conditions) }
            .render_sql()
    }

    pub(crate) fn render_sql(&self) -> String {
        let Some(((first, on), joined)) = self.sources.split_first() else {
            // MariaDB has no WHERE without a FROM.
            let from = if self.conditions.is_empty() { "" } else { "\nFROM (SELECT 1 AS one) one" };
            return from.to_owned() + &render_clause("\nWHERE ", &self.conditions, "\n  AND ");
        };
        let mut text = fill_template("\nFROM @0", &[first]);
        for (source, on) in joined {
            // Not CROSS JOIN, which in SQLite fixes the order of the loops.
            let on = if on.is_empty() { "1 = 1".to_owned() } else { on.join(" AND ") };
            text += &fill_template("\nJOIN @0 ON @1", &[source, &on]);
        }
        text + &render_clause("\nWHERE ", &[&on[..], &self.conditions].concat(), "\n  AND ")
    }
}

/// Returns an empty string if `items` is empty.
pub(crate) fn render_clause(start: &str, items: &[String], separator: &str) -> String {
    if items.is_empty() { String::new() } else { start.to_owned() + &items.join(separator) }
}

pub(crate) struct Translator<'a> {
    pub mapping: &'a Mapping,
    pub dialect: Dialect,
    pub cypher: &'a str,
    pub params: &'a serde_json::Value,
    pub requirements: Requirements,
    /// A prefix of every CTE name, and of no table name.
    pub prefix: &'a str,

    pub block: Block,
    /// Later names shadow earlier ones.
    pub scope: Vec<(String, Value)>,
    /// After grouping, the keys and aggregates by their text.
    pub grouped: Vec<(String, Value)>,
    /// Each row's rank by the last ORDER BY, as this element's `Length`.
    pub order: Option<Element>,

    pub with_queries: Vec<String>,
    pub is_recursive: bool,
    /// Parameter values, by the index in their markers.
    pub bound_values: Vec<serde_json::Value>,
    /// For each element id, the id of the element that it was copied from.
    pub originals: Vec<Option<usize>>,
    pub name_count: usize,
    pub bytes_written: usize,
    /// The total length of all SQL fragments; a nested fragment counts again in each enclosing one.
    pub bytes_processed: usize,
}

impl<'a> Translator<'a> {
    pub(crate) fn new(
        mapping: &'a Mapping,
        dialect: Dialect,
        cypher: &'a str,
        params: &'a serde_json::Value,
        prefix: &'a str,
        requirements: Requirements,
    ) -> Self {
        let (block, scope, grouped, order, with_queries, bound_values, originals) = Default::default();
        let (is_recursive, name_count, bytes_written, bytes_processed) = Default::default();
        Self {
            mapping,
            dialect,
            cypher,
            params,
            requirements,
            prefix,
            block,
            scope,
            grouped,
            order,
            with_queries,
            is_recursive,
            bound_values,
            originals,
            name_count,
            bytes_written,
            bytes_processed,
        }
    }

    pub(crate) fn render_template(&self, template: &Template, operands: &[&str]) -> String {
        fill_template(templates::select_template(self.dialect, template), operands)
    }

    pub(crate) fn apply_template(&self, template: &Template, operand: &str) -> String {
        self.render_template(template, &[operand])
    }

    pub(crate) fn render_literal(&self, text: &str) -> String {
        format_string_literal(self.dialect, text)
    }

    /// The result is null if any of `parts` is null.
    pub(crate) fn render_concat(&self, parts: &[&str]) -> String {
        let (template, separator) =
            if self.dialect.supports_concat_operator() { ("(@0)", " || ") } else { ("CONCAT(@0)", ", ") };
        fill_template(template, &[&parts.join(separator)])
    }

    /// A condition that `text` contains `part`, regardless of collation.
    pub(crate) fn build_contains_test(&self, text: &str, part: &str) -> String {
        fill_template("(@0 > 0)", &[&self.render_position(text, part)])
    }

    pub(crate) fn render_position(&self, text: &str, part: &str) -> String {
        self.render_template(
            &templates::POSITION,
            &[
                &self.collate_operand(text, &templates::EXACT_COLLATION),
                &self.collate_operand(part, &templates::EXACT_COLLATION),
            ],
        )
    }

    /// Whether comparing values of `ty` requires the exact collation.
    pub(crate) fn requires_exact_collation(&self, ty: ValueType) -> bool {
        ty.is_collated() && !(ty == ValueType::Any && self.dialect.requires_text_for_collate())
    }

    /// `sql`, or an error where `condition` holds and the engine would silently return null.
    pub(crate) fn fail_when(&self, condition: &str, message: &str, sql: String) -> String {
        self.render_template(&templates::FAIL_WHEN, &[condition, message, &sql])
    }

    /// One side of a comparison of text. A literal takes the other side's collation, except in MySQL.
    pub(crate) fn collate_operand(&self, sql: &str, template: &Template) -> String {
        if sql.starts_with('\'') && !self.dialect.requires_collation_on_both_operands() {
            sql.to_owned()
        } else {
            self.apply_template(template, sql)
        }
    }

    /// NULL, cast to `ty` on engines that would otherwise infer another column type.
    pub(crate) fn render_typed_null(&self, ty: ValueType) -> String {
        let name = match ty {
            _ if !self.dialect.requires_typed_null() => return "NULL".to_owned(),
            ValueType::Boolean => "BOOLEAN",
            ValueType::Date => "DATE",
            ValueType::Timestamp => "TIMESTAMP",
            _ if ty.is_number() => "SMALLINT",
            _ => "TEXT",
        };
        fill_template("CAST(NULL AS @0)", &[name])
    }

    /// A unique alias, derived from `variable` for readability.
    pub(crate) fn create_alias(&mut self, variable: &str) -> String {
        self.name_count += 1;
        let letters: String = variable.chars().filter(char::is_ascii_alphabetic).take(12).collect();
        format!("{}_{}", if letters.is_empty() { "t" } else { &letters }.to_ascii_lowercase(), self.name_count)
    }

    pub(crate) fn create_cte_name(&mut self) -> String {
        self.name_count += 1;
        format!("{}{}", self.prefix, self.name_count)
    }

    pub(crate) fn define_cte(&mut self, name: &str, query: &str) {
        self.bytes_written += query.len();
        self.with_queries.push(fill_template("@0 AS (\n@1\n)", &[name, query]));
    }

    /// Templates repeat their operands, so nesting can grow the SQL exponentially.
    pub(crate) fn check_size(&self, span: &Span, additional_bytes: usize) -> TranslationResult<()> {
        if self.bytes_written + additional_bytes > limits::MAX_QUERY_BYTES || self.is_budget_exhausted() {
            fail_unsupported(span, "a query this large")
        } else {
            Ok(())
        }
    }

    pub(crate) fn is_budget_exhausted(&self) -> bool {
        self.bytes_processed > MAX_BYTES_PROCESSED
    }

    pub(crate) fn check_count(&self, span: &Span, count: usize) -> TranslationResult<()> {
        if count > MAX_PARTS { fail_unsupported(span, "a clause with this many parts") } else { Ok(()) }
    }

    pub(crate) fn find_variable(&self, name: &str) -> Option<&Value> {
        self.scope.iter().rev().find(|(other, _)| other == name).map(|(_, value)| value)
    }

    /// The source text of `expr` without whitespace, unless it contains quotes.
    pub(crate) fn normalize_expression_text(&self, expr: &Expr) -> String {
        let text = &self.cypher[expr.span.clone()];
        if text.contains(['\'', '"', '`']) { text.to_owned() } else { text.split_whitespace().collect() }
    }
}
