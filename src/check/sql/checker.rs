//! The state of one traversal of a query.

use std::ops::Range;
use std::rc::Rc;

use super::barrier::{FailureStage, PushedPredicate};
use super::shape::Shape;
pub(crate) use super::shape::Slot;
use crate::check::{Analysis, Context};
use crate::diagnostic::{Diagnostic, Span};
use crate::dialect::sql::{SqlDialectSpec, Type};
use crate::schema::{Table, VisibleSchema};
use crate::sort;
use crate::syntax::sql::tree::{Expr, Factor, Kind, Path, Select, TableSyntax};
use crate::syntax::sql::{TokenIndex, Tokens};
use crate::text::LetterCase;

/// Diagnostics beyond this count are dropped, unless they have an autofix.
const MAX_DIAGNOSTICS: usize = 25;

/// The resolution of the name or call that starts at a token.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Resolution {
    #[default]
    Unknown,
    Column(Slot),
    /// An index into the outputs of its own SELECT.
    Output(usize),
    Aggregate,
    /// A double-quoted name that SQLite treats as a string literal.
    Text,
}

impl Resolution {
    pub(crate) fn slot(self) -> Option<Slot> {
        if let Self::Column(slot) = self { Some(slot) } else { None }
    }
}

/// A table, subquery or function in FROM.
#[derive(Default)]
pub(crate) struct Source<'a> {
    pub start_token: TokenIndex,
    /// The token of its alias, or else of its name.
    pub name: Option<TokenIndex>,
    /// The token of its table or CTE name, if it has an alias.
    pub original_name: Option<TokenIndex>,
    /// The table's name as written, for a table without an alias. Only such a source can be qualified by schema.
    pub path: Option<Path>,
    /// The schema table and its index, unless its columns were renamed.
    pub table: Option<(usize, &'a Table)>,
    pub shape: Option<Rc<Shape<'a>>>,
    /// Columns that USING or NATURAL merged into an earlier source's.
    pub merged_columns: Vec<usize>,
    /// The right side of a semi or anti join: in scope only in its ON condition.
    pub is_filter_only: bool,
    /// Set for a table function.
    pub function: Option<&'a Factor>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Clause {
    #[default]
    From,
    On,
    Select,
    Where,
    Group,
    Having,
    Qualify,
    Order,
}

/// The state of one SELECT during traversal.
#[derive(Default)]
pub(crate) struct Frame<'a> {
    pub select: Option<&'a Select>,
    /// In ascending order.
    pub sources: Vec<usize>,
    /// The range of `sources` that is currently in scope.
    pub scope_range: Range<usize>,
    pub shape: Shape<'a>,
    pub clause: Clause,
    pub inside_aggregate: bool,
    pub inside_window: bool,
    pub aggregates: Vec<&'a Expr>,
    /// The number of references to its columns so far.
    pub reference_count: usize,
    pub ambiguous_columns: Vec<(TokenIndex, Clause, Vec<Slot>)>,
    /// Each ON condition, the sources in its scope, and whether its join is inner.
    pub conditions: Vec<(&'a Expr, Range<usize>, bool)>,
    /// Pairs of columns that USING or NATURAL equate.
    pub merged_column_pairs: Vec<(Slot, Slot)>,
    pub has_outer_join: bool,
    /// Two of its sources have the same name.
    pub has_duplicate_name: bool,
    /// The indexes in `sources` that an explicit CROSS JOIN added.
    pub cross_joined: Vec<usize>,
}

pub(crate) struct CteBinding<'a> {
    pub name: TokenIndex,
    pub shape: Option<Rc<Shape<'a>>>,
    pub is_being_defined: bool,
}

pub(crate) struct TableReference {
    pub table: usize,
    pub path: Path,
    pub spelling: TableSyntax,
    pub aliased: bool,
}

/// The references that `apply_access_policy` rewrites. Collected only under `hide` or `scope`.
#[derive(Default)]
pub(crate) struct PolicyReferences {
    pub tables: Vec<TableReference>,
    /// Each CTE reference, the token that defines the CTE, and whether it needs its original name as an alias.
    pub ctes: Vec<(TokenIndex, TokenIndex, bool)>,
    /// Each qualifier that refers to a table without an alias, and the token that names that table in FROM.
    pub qualifiers: Vec<(Path, TokenIndex)>,
    /// By token: whether it names a table in FROM that needs a unique alias.
    pub renamed_tables: Vec<bool>,
    /// The first and last tokens of each.
    pub parameters: Vec<(TokenIndex, TokenIndex)>,
    /// Result columns that the engine names after their text.
    pub unaliased_columns: Vec<(TokenIndex, TokenIndex)>,
    /// Each column that is grouped only through its table's key: the token that names its source, its table and
    /// column, and the last token of the GROUP BY.
    pub implied_groups: Vec<(TokenIndex, (usize, usize), TokenIndex)>,
    /// Whether a referenced table is a view or has a generated column.
    pub has_computed_column: bool,
    pub failure_stage: FailureStage,
    pub pushed_predicates: Vec<PushedPredicate>,
}

pub(crate) struct Checker<'a> {
    pub tokens: &'a Tokens,
    pub engine: &'static SqlDialectSpec,
    pub visible: Option<&'a VisibleSchema>,
    pub allowed_functions: &'a [String],
    pub restricted: bool,
    pub analysis: Analysis,
    pub policy_references: PolicyReferences,
    pub resolutions: Vec<Resolution>,
    /// The token of each reference to a result column, with that column's expression and slot.
    pub output_references: Vec<(TokenIndex, Option<&'a Expr>, Option<Slot>)>,
    pub sources: Vec<Source<'a>>,
    /// The current SELECT.
    pub frame: Frame<'a>,
    pub outer_frames: Vec<Frame<'a>>,
    pub ctes: Vec<CteBinding<'a>>,
    pub lambda_names: Vec<TokenIndex>,
    /// How many columns `*` and column alias lists have expanded to, in the whole query.
    pub expanded_column_count: usize,
    /// The total size of `analysis.expansions`.
    pub expansion_bytes: usize,
    /// The name token and diagnostic of each rejected call. Its autofix is chosen once all names are resolved.
    pub rejected_calls: Vec<(TokenIndex, Diagnostic)>,
}

impl<'a> Source<'a> {
    pub(crate) fn column_count(&self) -> usize {
        match (&self.table, &self.shape) {
            (Some((_, table)), _) => table.columns.len(),
            (_, shape) => shape.as_ref().map_or(0, |shape| shape.outputs.len()),
        }
    }

    pub(crate) fn is_open(&self) -> bool {
        self.column_count() == 0 || self.shape.as_ref().is_some_and(|shape| shape.is_open)
    }

    pub(crate) fn column_name(&self, column: usize) -> &str {
        match (&self.table, &self.shape) {
            (Some((_, table)), _) => &table.columns[column].name,
            (_, shape) => shape.as_ref().map_or("", |shape| &shape.outputs[column].name),
        }
    }

    pub(crate) fn column_names(&self) -> impl Iterator<Item = &str> {
        (0..self.column_count()).map(|column| self.column_name(column))
    }
}

impl<'a> Checker<'a> {
    pub(crate) fn new(context: &Context<'a>, tokens: &'a Tokens) -> Self {
        Self {
            tokens,
            engine: tokens.engine,
            visible: context.visible,
            allowed_functions: context.allow,
            restricted: context.visible.is_some_and(|visible| visible.restricted),
            analysis: Analysis { read_only: true, ..Analysis::default() },
            policy_references: PolicyReferences {
                renamed_tables: vec![false; tokens.count() + 1],
                ..PolicyReferences::default()
            },
            resolutions: vec![Resolution::Unknown; tokens.count() + 1],
            output_references: Vec::new(),
            sources: Vec::new(),
            frame: Frame::default(),
            outer_frames: Vec::new(),
            ctes: Vec::new(),
            lambda_names: Vec::new(),
            expanded_column_count: 0,
            expansion_bytes: 0,
            rejected_calls: Vec::new(),
        }
    }

    pub(crate) fn into_analysis(mut self) -> (Analysis, PolicyReferences) {
        self.assign_unique_aliases();
        sort::sort_by_key(&mut self.analysis.diagnostics, |diagnostic| diagnostic.start);
        (self.analysis, self.policy_references)
    }

    pub(crate) fn push_frame(&mut self, frame: Frame<'a>) {
        self.outer_frames.push(std::mem::replace(&mut self.frame, frame));
    }

    pub(crate) fn pop_frame(&mut self) -> Frame<'a> {
        std::mem::replace(&mut self.frame, self.outer_frames.pop().unwrap_or_default())
    }

    /// From the current SELECT to the outermost.
    pub(crate) fn iter_frames(&self) -> impl Iterator<Item = &Frame<'a>> {
        std::iter::once(&self.frame).chain(self.outer_frames.iter().rev())
    }

    /// Whether another diagnostic fits. If not, callers skip computing its help.
    pub(crate) fn has_diagnostic_capacity(&self) -> bool {
        self.analysis.diagnostics.len() < MAX_DIAGNOSTICS
    }

    pub(crate) fn report_diagnostic(&mut self, diagnostic: Diagnostic) {
        let reported = &self.analysis.diagnostics[..self.analysis.diagnostics.len().min(MAX_DIAGNOSTICS)];
        let is_duplicate = reported.iter().any(|earlier| earlier.message == diagnostic.message);
        let is_first_error =
            || diagnostic.is_error() && !self.analysis.diagnostics.iter().rev().any(Diagnostic::is_error);
        if !diagnostic.edits.is_empty() || (!is_duplicate && self.has_diagnostic_capacity()) || is_first_error() {
            self.analysis.diagnostics.push(diagnostic);
        }
    }

    /// Reports an error that prevents proving the query read-only.
    pub(crate) fn report_not_read_only(&mut self, diagnostic: Diagnostic) {
        self.analysis.read_only = false;
        self.report_diagnostic(diagnostic);
    }

    pub(crate) fn get_span(&self, expr: &Expr) -> Span {
        self.tokens.get_span(expr.first, expr.last)
    }

    pub(crate) fn get_text(&self, expr: &Expr) -> &'a str {
        self.tokens.get_text_between(expr.first, expr.last)
    }

    pub(crate) fn quote_identifier(&self, name: &str) -> String {
        self.engine.dialect.quote_identifier(name).into_owned()
    }

    pub(crate) fn has_mode(&self, expected: &str) -> bool {
        self.visible.is_some_and(|visible| visible.schema.modes.iter().any(|mode| mode.eq_ignore_ascii_case(expected)))
    }

    /// Whether the engine treats `left` and `right` as the same column name.
    pub(crate) fn is_same_column_name(&self, left: &str, right: &str) -> bool {
        match self.engine.folds_identifiers {
            true => left == right,
            false if self.engine.uses_mysql_lexer && !left.is_ascii() => left.to_lower_case() == right.to_lower_case(),
            false => left.eq_ignore_ascii_case(right),
        }
    }

    /// Whether the engine treats `left` and `right` as the same table name.
    pub(crate) fn is_same_table_name(&self, left: &str, right: &str) -> bool {
        let is_exact = || self.engine.has_case_sensitive_tables && !self.has_mode("LOWER_CASE_TABLE_NAMES");
        left == right || (self.is_same_column_name(left, right) && !is_exact())
    }

    pub(crate) fn is_same_table_token(&self, left: TokenIndex, right: TokenIndex) -> bool {
        let tokens = self.tokens;
        tokens[left].name_hash == tokens[right].name_hash
            && self.is_same_table_name(&tokens.get_normalized_name(left), &tokens.get_normalized_name(right))
    }

    pub(crate) fn record_table(&mut self, table: &Table) {
        if !self.analysis.tables.contains(&table.name) {
            self.analysis.tables.push(table.name.clone());
        }
    }

    pub(crate) fn get_resolution(&self, expr: &Expr) -> Resolution {
        match &expr.kind {
            Kind::Column(path) => self.resolutions[path.first],
            Kind::Call(call) => self.resolutions[call.name],
            _ => Resolution::Unknown,
        }
    }

    /// The expression and slot of the result column that `expr` refers to, by alias or by position.
    pub(crate) fn find_output_reference(&self, expr: &Expr) -> Option<(Option<&'a Expr>, Option<Slot>)> {
        let (Kind::Column(Path { first: token, .. }) | Kind::Literal(token)) = expr.kind else { return None };
        matches!(self.resolutions[token], Resolution::Output(_)).then_some(())?;
        self.output_references.iter().rfind(|reference| reference.0 == token).map(|&(_, expr, slot)| (expr, slot))
    }

    pub(crate) fn get_slot(&self, expr: &Expr) -> Option<Slot> {
        self.get_resolution(expr).slot()
    }

    /// The schema's table and column indexes that a slot originates from.
    pub(crate) fn get_origin(&self, Slot { source, column }: Slot) -> Option<(usize, usize)> {
        let source = &self.sources[source];
        source.table.map(|(table, _)| (table, column)).or_else(|| source.shape.as_ref()?.outputs[column].origin)
    }

    pub(crate) fn get_slot_type(&self, Slot { source, column }: Slot) -> Type {
        match (&self.sources[source].table, &self.sources[source].shape) {
            (Some((_, table)), _) => Type::from_name(&table.columns[column].data_type),
            (_, shape) => shape.as_ref().map_or(Type::Unknown, |shape| shape.outputs[column].data_type),
        }
    }

    /// Formats `slot` as a qualified column reference: `o.total`.
    pub(crate) fn format_slot(&self, slot: Slot) -> String {
        let source = &self.sources[slot.source];
        let column = self.quote_identifier(source.column_name(slot.column));
        let Some(name) = source.name else { return column };
        let schema = source.table.and_then(|(_, table)| table.schema.as_ref());
        match schema.filter(|_| source.path.is_some() && self.frame.has_duplicate_name) {
            Some(schema) => format!("{}.{}.{column}", self.quote_identifier(schema), self.tokens.get_raw_text(name)),
            None => format!("{}.{column}", self.tokens.get_raw_text(name)),
        }
    }
}
