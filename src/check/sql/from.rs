//! Resolves a FROM clause to column sources.

use std::rc::Rc;

use super::calls::FunctionResolution;
use super::checker::{Checker, Slot, Source};
use super::rules;
use super::shape::{Output, Shape};
use crate::diagnostic::{Diagnostic, DiagnosticCode};
use crate::dialect::sql::{Type, has_any_prefix};
use crate::syntax::sql::TokenIndex;
use crate::syntax::sql::tree::{Expr, Factor, Join, JoinKind, JoinTree, Relation};

/// SQLite and MySQL join at most about 60 tables. Name resolution is linear in the source count.
const MAX_SOURCES: usize = 256;

impl<'a> Checker<'a> {
    pub(crate) fn check_from_item(&mut self, joined: &'a JoinTree) {
        self.check_joins(joined, self.frame.sources.len());
    }

    /// `scope_start` is the first source that an ON condition can reference.
    fn check_joins(&mut self, joined: &'a JoinTree, scope_start: usize) {
        let start = self.frame.sources.len();
        self.check_table_factor(&joined.first, scope_start);
        for join in &joined.joins {
            let right = self.frame.sources.len();
            self.check_table_factor(&join.factor, scope_start);
            let end = self.frame.sources.len();
            self.merge_join_columns(
                join,
                if self.engine.supports_forward_join_references { 0 } else { start.min(scope_start) },
                right,
            );
            self.frame.has_outer_join |= join.kind == JoinKind::Outer;
            if join.kind == JoinKind::Cross
                && !self.tokens.is_punctuation(join.factor.first_token.wrapping_sub(1), b',')
            {
                self.frame.cross_joined.push(right);
            }
            for &source in &self.frame.sources[right..] {
                self.sources[source].is_filter_only |= join.kind == JoinKind::Filtering;
            }
            if let Some(on) = &join.on {
                self.frame.conditions.push((
                    on,
                    scope_start..end,
                    matches!(join.kind, JoinKind::Inner | JoinKind::Cross),
                ));
            }
        }
    }

    fn merge_join_columns(&mut self, join: &Join, left: usize, right: usize) {
        let tokens = self.tokens;
        let mut names: Vec<_> = join
            .using
            .iter()
            .map(|&token_index| (tokens.get_normalized_name(token_index), Some(token_index)))
            .collect();
        for &source in self.frame.sources[right..].iter().filter(|_| join.natural) {
            names.extend(
                (0..self.sources[source].column_count())
                    .map(|column| (self.get_slot_name(Slot { source, column }), None)),
            );
        }
        for (name, token_index) in names {
            let sides = [&self.frame.sources[left..right], &self.frame.sources[right..]];
            let slots = sides.map(|side| self.find_slots_by_name(side, &name).next());
            let is_missing = |side: usize| {
                slots[side].is_none() && !sides[side].iter().any(|&source| self.sources[source].is_open())
            };
            match (slots, token_index) {
                (_, Some(token_index)) if is_missing(0) || is_missing(1) => {
                    let message = format!("`{name}` is not a column of both sides of this join");
                    let diagnostic = Diagnostic::error(
                        DiagnosticCode::UnknownColumn,
                        tokens.get_span(token_index, token_index),
                        message,
                    );
                    self.report_diagnostic(diagnostic.help("join with ON, naming each side's column"));
                }
                ([None, _], None) | ([_, None], _) => {}
                ([left, Some(right)], _) => {
                    self.sources[right.source].merged_columns.push(right.column);
                    self.frame.merged_column_pairs.extend(left.map(|left| (left, right)));
                }
            }
        }
    }

    fn check_table_factor(&mut self, factor: &'a Factor, scope_start: usize) {
        let start = self.frame.sources.len();
        if start >= MAX_SOURCES {
            return self.report_limit_exceeded("tables in one FROM", MAX_SOURCES, factor.first_token);
        }
        self.frame.scope_range = 0..start;
        let mut source = match &factor.relation {
            Relation::Table(path, spelling) => {
                match self.resolve_table_source(*path, *spelling, factor.alias.is_some()) {
                    Some(source) => source,
                    None => return,
                }
            }
            Relation::Derived { query, lateral } => {
                if !lateral && !self.engine.supports_duckdb_extensions {
                    self.frame.scope_range = 0..0;
                }
                let shape = self.check_query(query, None);
                rules::column_counts::check_derived_table(self, &shape, factor);
                Source { shape: Some(Rc::new(shape)), ..Source::default() }
            }
            Relation::Function { call, ordinality } => {
                Source { function: Some(factor), ..self.build_function_source(call, *ordinality, factor) }
            }
            Relation::JsonTable(names) => {
                Source { shape: Some(Rc::new(self.rename_outputs(Shape::default(), names))), ..Source::default() }
            }
            Relation::Nested(joined) => {
                self.check_joins(joined, scope_start);
                if factor.alias.is_none() {
                    return;
                }
                Source::default()
            }
            Relation::Pivot(inner) => {
                self.check_table_factor(inner, scope_start);
                self.frame.sources.truncate(start);
                Source::default()
            }
        };
        if !factor.exprs.is_empty() {
            self.check_factor_expressions(&factor.exprs, matches!(factor.relation, Relation::Pivot(_)));
        }
        source.start_token = factor.first_token;
        if let Some(alias) = &factor.alias {
            source.original_name = source.name.replace(alias.name);
        }
        self.sources.push(source);
        let index = self.sources.len() - 1;
        if let Some(alias) = factor.alias.as_ref().filter(|alias| !alias.columns.is_empty()) {
            self.rename_columns(index, &alias.columns);
        }
        self.check_repeated_name(index);
        self.frame.sources.push(index);
    }

    /// In a pivot, a name may be a column or a value, and aggregates are allowed.
    fn check_factor_expressions(&mut self, exprs: &'a [Expr], is_pivot: bool) {
        let mut frame = super::checker::Frame { clause: super::checker::Clause::Select, ..Default::default() };
        if is_pivot {
            self.sources.push(Source::default());
            (frame.sources, frame.scope_range) = (vec![self.sources.len() - 1], 0..1);
        }
        self.push_frame(frame);
        exprs.iter().for_each(|expr| _ = self.check_expr(expr));
        self.pop_frame();
    }

    fn rename_columns(&mut self, source: usize, names: &[TokenIndex]) {
        if !self.reserve_columns(self.sources[source].column_count(), self.sources[source].start_token) {
            return;
        }
        let output = |column| {
            let slot = Slot { source, column };
            Output {
                name: self.get_slot_name(slot),
                data_type: self.get_slot_type(slot),
                origin: self.get_origin(slot),
                ..Output::default()
            }
        };
        let shape =
            Shape::new((0..self.sources[source].column_count()).map(output).collect(), self.sources[source].is_open());
        self.sources[source].shape = Some(Rc::new(self.rename_outputs(shape, names)));
        self.sources[source].table = None;
    }

    fn check_repeated_name(&mut self, index: usize) {
        let source = &self.sources[index];
        let Some(name) = source.name else { return };
        let mut duplicates = self.frame.sources.clone();
        duplicates.retain(|&other| self.has_source_name(&self.sources[other], name));
        if duplicates.is_empty() {
            return;
        }
        // Tables of the same name in different schemas may appear in one FROM.
        let is_qualified = |source: &Source| source.path.is_some_and(|path| path.len > 1);
        let is_distinct = |other: &Source| {
            (is_qualified(source) || is_qualified(other))
                && source.original_name.or(other.original_name).is_none()
                && source.table.zip(other.table).is_none_or(|((candidate, _), (other, _))| candidate != other)
        };
        let is_allowed =
            self.engine.supports_duplicate_aliases || duplicates.iter().all(|&other| is_distinct(&self.sources[other]));
        self.frame.has_duplicate_name = true;
        for path in duplicates.into_iter().chain([index]).filter_map(|source| self.sources[source].path) {
            self.policy_references.renamed_tables[path.last()] = true;
        }
        if !is_allowed {
            self.report_ambiguous_table(name);
        }
    }

    pub(crate) fn report_ambiguous_table(&mut self, name: TokenIndex) {
        let message = format!("`{}` names two tables in this FROM", self.tokens.get_unquoted_text(name));
        let diagnostic = Diagnostic::error(DiagnosticCode::AmbiguousTable, self.tokens.get_span(name, name), message);
        self.report_diagnostic(diagnostic.help("use a distinct alias for each"));
    }

    fn build_function_source(&mut self, expr: &'a Expr, ordinality: bool, factor: &Factor) -> Source<'a> {
        let Some(call) = expr.as_call() else { return Source::default() };
        self.check_call(expr, call, true);
        let source = Source { name: Some(call.name), ..Source::default() };
        // Only PostgreSQL needs the columns, because it parses any other name after the alias as a call.
        let is_built_in = || matches!(self.resolve_function(call.name, None), Some(FunctionResolution::BuiltIn(_)));
        if !self.engine.supports_attribute_calls || !is_built_in() || self.may_return_records(expr, call.name) {
            return source;
        }
        let name = self.tokens.get_normalized_name(call.name);
        let columns: Vec<_> =
            match name.trim_start_matches("jsonb").trim_start_matches("json").trim_end_matches("_text") {
                "_each" => vec!["key".into(), "value".into()],
                "_array_elements" => vec!["value".into()],
                _ => vec![factor.alias.as_ref().map_or(name, |alias| self.tokens.get_normalized_name(alias.name))],
            };
        let names = columns.into_iter().chain(ordinality.then(|| "ordinality".into()));
        let outputs = names.map(|name| Output { name, ..Output::default() }).collect();
        Source { shape: Some(Rc::new(Shape::new(outputs, false))), ..source }
    }

    fn may_return_records(&self, call: &Expr, name: TokenIndex) -> bool {
        let element = |array: &Expr| {
            let (table, column) = self.get_origin(self.get_slot(array)?)?;
            Some(Type::from_name(self.visible?.schema.tables[table].columns[column].data_type.trim_end_matches("[]")))
        };
        match self.tokens.is_any_of(name, "unnest") {
            true => {
                self.visible.is_none()
                    || call.args.len() > 1
                    || call.args.first().and_then(element) == Some(Type::Other)
            }
            false => has_any_prefix("json_populate jsonb_populate ts_", self.tokens.get_raw_text(name)),
        }
    }
}
