//! Resolves column references by each engine's rules.

use super::checker::{Checker, Clause, Frame, Resolution, Slot, Source};
use super::rules;
use crate::diagnostic::{Diagnostic, DiagnosticCode};
use crate::dialect::sql::{AliasScope, FunctionKind, Type};
use crate::syntax::sql::TokenIndex;
use crate::syntax::sql::tree::{Call, Path};

enum ColumnLookup {
    /// The column, and the depth of its frame relative to the current one.
    Column(Slot, usize),
    Ambiguous(Vec<Slot>),
    Output(usize, usize),
    /// It exists or may exist, and is not a listed column.
    Unlisted(Type),
    NotFound,
}

impl<'a> Checker<'a> {
    pub(crate) fn has_source_name(&self, source: &Source, name: TokenIndex) -> bool {
        source.name.is_some_and(|candidate| self.is_same_table_token(candidate, name))
    }

    /// The columns of `sources` that the unqualified `name` can refer to.
    pub(crate) fn find_slots_by_name<'s>(
        &'s self,
        sources: &'s [usize],
        name: &'s str,
    ) -> impl Iterator<Item = Slot> + 's {
        sources.iter().filter_map(move |&source| {
            self.find_slot(source, name).filter(|slot| !self.sources[source].merged_columns.contains(&slot.column))
        })
    }

    pub(crate) fn find_slot(&self, source: usize, name: &str) -> Option<Slot> {
        let column = match &self.sources[source] {
            Source { table: Some((_, table)), .. } => {
                table.columns.iter().position(|candidate| self.is_same_column_name(&candidate.name, name))
            }
            Source { shape, .. } => {
                shape.as_ref()?.find_output(name, &|_, candidate| self.is_same_column_name(&candidate.name, name))
            }
        }?;
        Some(Slot { source, column })
    }

    fn are_aliases_in_scope(&self, frame: &Frame, is_whole_term: bool) -> bool {
        let required_scope = match frame.clause {
            Clause::From => return false,
            Clause::Group | Clause::Order if is_whole_term => AliasScope::WholeTerms,
            Clause::Group | Clause::Having | Clause::Qualify | Clause::Order => AliasScope::AfterGrouping,
            Clause::On | Clause::Where => AliasScope::InFilters,
            Clause::Select => AliasScope::Everywhere,
        };
        self.engine.alias_scope >= required_scope
    }

    fn resolve_unqualified(&self, token_index: TokenIndex, is_whole_term: bool) -> ColumnLookup {
        let name = self.tokens.get_normalized_name(token_index);
        if self
            .lambda_names
            .iter()
            .any(|&bound| self.is_same_column_name(&self.tokens.get_normalized_name(bound), &name))
        {
            return ColumnLookup::Unlisted(Type::Unknown);
        }
        for (depth, frame) in self.iter_frames().enumerate() {
            let sources = &frame.sources[frame.scope_range.clone()];
            let is_in_scope = |slot: &Slot| !self.sources[slot.source].is_filter_only || frame.clause == Clause::On;
            let mut slots = self.find_slots_by_name(sources, &name).filter(is_in_scope);
            let (first, second) = (slots.next(), slots.next());
            let is_mysql = self.engine.uses_mysql_lexer;
            let prefers_output = (is_mysql || self.engine.supports_duckdb_extensions)
                && frame.clause == Clause::Having
                && !frame.inside_aggregate;
            if (first.is_none() || (second.is_some() && is_mysql) || prefers_output)
                && self.are_aliases_in_scope(frame, is_whole_term && depth == 0)
            {
                let is_referenceable = |aliased| aliased || is_mysql || self.engine.folds_identifiers;

                if let Some(output) = frame.shape.find_output(&name, &|_, output| {
                    is_referenceable(output.aliased) && self.is_same_column_name(&output.name, &name)
                }) {
                    return ColumnLookup::Output(output, depth);
                }
            }
            match (first, second) {
                (Some(first), Some(second)) => {
                    return ColumnLookup::Ambiguous([first, second].into_iter().chain(slots).collect());
                }
                (Some(only), None) => return ColumnLookup::Column(only, depth),
                _ => {}
            }
            for source in sources.iter().map(|&source| &self.sources[source]) {
                if source.is_open() || self.has_implicit_column(source, &name) {
                    return ColumnLookup::Unlisted(Type::Unknown);
                }
            }
            if frame.shape.is_open
                && self.are_aliases_in_scope(frame, is_whole_term)
                && self.engine.supports_duckdb_extensions
            {
                return ColumnLookup::Unlisted(Type::Unknown);
            }
        }
        match self.find_source(Path { first: token_index, len: 1 }) {
            Some(_) if self.engine.supports_whole_row_references => ColumnLookup::Unlisted(Type::Other),
            _ if self.tokens.is_any_of(token_index, self.engine.fallback_functions.0) => {
                ColumnLookup::Unlisted(Type::Unknown)
            }
            _ => ColumnLookup::NotFound,
        }
    }

    /// Under `hide` a rowid may be a hidden key, and under `scope` the derived table has none.
    fn has_implicit_column(&self, source: &Source, name: &str) -> bool {
        let has_rowid = source.table.is_some_and(|(_, table)| !table.without_rowid && !table.view);
        // DuckDB names a result column after its own rendering of the expression.
        let is_rendered = self.engine.supports_duckdb_extensions && source.table.is_none() && name.ends_with(')');
        is_rendered || (has_rowid && !self.restricted && self.engine.implicit_columns.contains(name))
    }

    pub(crate) fn matches_qualifier(&self, source: &Source, qualifier: Path) -> bool {
        self.has_source_name(source, qualifier.last())
            && (qualifier.len == 1 || self.matches_qualified_name(source, qualifier))
    }

    /// The sources that `qualifier` names, each with its frame depth. SQLite allows several.
    fn find_sources(&self, qualifier: Path) -> impl Iterator<Item = (usize, usize)> {
        // An ON condition usually references the most recently joined tables.
        let in_scope = self.iter_frames().enumerate().flat_map(|(depth, frame)| {
            frame.sources[frame.scope_range.clone()].iter().rev().map(move |&source| (source, depth))
        });
        in_scope.filter(move |&(source, _)| self.matches_qualifier(&self.sources[source], qualifier))
    }

    /// Reports a `qualifier` that names two sources of one FROM.
    fn check_unique_source(&mut self, qualifier: Path) {
        if !self.iter_frames().any(|frame| frame.has_duplicate_name) {
            return;
        }
        let depths: Vec<usize> = self.find_sources(qualifier).take(2).map(|(_, depth)| depth).collect();
        if matches!(depths[..], [first, second] if first == second) {
            self.report_ambiguous_table(qualifier.last());
        }
    }

    fn find_source(&self, qualifier: Path) -> Option<usize> {
        self.find_sources(qualifier).next().map(|(source, _)| source)
    }

    /// Whether what `path` names, if it is a whole row, has the column `name`.
    pub(crate) fn may_have_column(&self, path: Path, name: TokenIndex) -> bool {
        let has_column = |source: usize| {
            self.sources[source].is_open() || self.find_slot(source, &self.tokens.get_normalized_name(name)).is_some()
        };
        self.find_source(path).is_none_or(has_column)
    }

    fn resolve_qualified(&self, qualifier: Path, token_index: TokenIndex) -> ColumnLookup {
        let name = self.tokens.get_normalized_name(token_index);
        let mut resolved = ColumnLookup::NotFound;
        for (source, depth) in self.find_sources(qualifier) {
            let candidate = &self.sources[source];
            match (self.find_slot(source, &name), &resolved) {
                (_, &ColumnLookup::Column(_, resolved_depth)) if resolved_depth != depth => break,
                // Which side of USING is meant depends on the join type, and the rewrite has to name one.
                (Some(slot), &ColumnLookup::Column(first, _))
                    if self.restricted || !self.sources[first.source].merged_columns.contains(&first.column) =>
                {
                    return ColumnLookup::Ambiguous(vec![slot, first]);
                }
                (_, ColumnLookup::Column(..)) => {}
                (Some(slot), _) => resolved = ColumnLookup::Column(slot, depth),
                (None, _) if candidate.is_open() || self.has_implicit_column(candidate, &name) => {
                    return ColumnLookup::Unlisted(Type::Unknown);
                }
                (None, _) => {}
            }
            // PostgreSQL looks no further than the nearest table of that name.
            if self.engine.supports_attribute_calls
                || (!self.iter_frames().any(|frame| frame.has_duplicate_name)
                    && matches!(resolved, ColumnLookup::Column(..)))
            {
                break;
            }
        }
        resolved
    }

    fn resolve_path(&self, path: Path, is_whole_term: bool) -> ColumnLookup {
        path.qualifier().map_or_else(
            || self.resolve_unqualified(path.first, is_whole_term),
            |table| self.resolve_qualified(table, path.last()),
        )
    }

    /// Records the source that `path`, which resolved to `found`, names: by its qualifier, or as a whole row.
    fn record_source(&mut self, path: Path, resolved: &ColumnLookup) {
        let qualifier = path.qualifier().unwrap_or(path);
        let source = match resolved {
            ColumnLookup::Column(slot, _) if path.len > 1 => Some(slot.source),
            ColumnLookup::Unlisted(kind) if path.len > 1 || *kind == Type::Other => {
                self.check_unique_source(qualifier);
                self.find_source(qualifier)
            }
            // DuckDB's struct field.
            ColumnLookup::NotFound if path.len > 1 && self.engine.supports_duckdb_extensions => {
                return self.record_value_qualifier(qualifier);
            }
            _ => None,
        };
        source.into_iter().for_each(|source| self.record_qualifier(qualifier, source));
    }

    /// For a `path` that is not resolved through `check_column`.
    pub(crate) fn record_value_qualifier(&mut self, path: Path) {
        if self.restricted {
            // No engine's name has more parts than catalog, schema, table and column. The rest are struct fields.
            let path = Path { len: path.len.min(4), ..path };
            self.record_source(path, &self.resolve_path(path, false));
        }
    }

    /// For DuckDB's `users.name.lower()`.
    #[inline(never)]
    pub(crate) fn record_receiver(&mut self, call: &Call) {
        if self.engine.supports_duckdb_extensions && call.first < call.name {
            self.record_value_qualifier(Path { first: call.first, len: (call.name - call.first) / 2 });
        }
    }

    /// In DuckDB, `a.b.c` may be a field of a column that any prefix of the path names.
    fn is_field_of_column(&self, path: Path) -> bool {
        (1..path.len).any(|len| match self.resolve_path(Path { len, ..path }, false) {
            ColumnLookup::Column(slot, _) => {
                !self.get_slot_type(slot).is_known() || self.get_slot_type(slot) == Type::Json
            }
            ColumnLookup::Unlisted(Type::Other) | ColumnLookup::NotFound => false,
            _ => true,
        })
    }

    /// Whether a qualifier before a function's name is a value, as in DuckDB's `name.lower()`.
    pub(crate) fn is_value(&self, path: Path) -> bool {
        !matches!(self.resolve_path(path, false), ColumnLookup::NotFound) || self.is_field_of_column(path)
    }

    /// `may_be_text` is true where a string literal is as likely as a column.
    pub(crate) fn check_column(&mut self, path: Path, is_whole_term: bool, may_be_text: bool) -> Type {
        let token_index = path.last();
        let resolved = self.resolve_path(path, is_whole_term);
        if let Some(qualifier) = path.qualifier().filter(|_| self.engine.supports_attribute_calls) {
            self.check_unique_source(qualifier);
        }
        if self.restricted {
            self.record_source(path, &resolved);
        }
        match resolved {
            ColumnLookup::Column(slot, depth) => {
                self.resolutions[path.first] = Resolution::Column(slot);
                let outer =
                    self.outer_frames.len().checked_sub(depth).and_then(|index| self.outer_frames.get_mut(index));
                outer.unwrap_or(&mut self.frame).reference_count += 1;
                rules::ambiguity::check_duplicate_subquery_column(self, slot, path);
                return self.get_slot_type(slot);
            }
            ColumnLookup::Output(output, 0) => {
                self.record_output_reference(output, path.first);
                return self.frame.shape.outputs[output].data_type;
            }
            ColumnLookup::Output(..) => {}
            ColumnLookup::Ambiguous(slots) => {
                self.frame.ambiguous_columns.push((token_index, self.frame.clause, slots))
            }
            ColumnLookup::Unlisted(kind) => {
                if path.len > 1 {
                    self.check_attribute_call(token_index, true);
                }
                return kind;
            }
            ColumnLookup::NotFound if self.engine.supports_duckdb_extensions && self.is_field_of_column(path) => {}
            ColumnLookup::NotFound
                if path.len == 1 && rules::quotes::resolve_identifier_as_string(self, token_index, may_be_text) =>
            {
                return Type::Literal;
            }
            ColumnLookup::NotFound => {
                let source = path.qualifier().and_then(|table| self.find_source(table));
                if source.is_some() && self.engine.supports_attribute_calls {
                    self.analysis.read_only = false;
                    self.check_attribute_call(token_index, false);
                }
                self.report_unknown_column(path, source);
            }
        }
        Type::Unknown
    }

    /// PostgreSQL parses `x.f` as `f(x)` if `x` has no field `f`.
    pub(crate) fn check_attribute_call(&mut self, token_index: TokenIndex, may_be_field: bool) {
        if !self.engine.supports_attribute_calls {
            return;
        }
        let name = self.tokens.get_normalized_name(token_index);
        let span = self.tokens.get_span(token_index, token_index);
        let is_routine =
            || self.visible.is_some_and(|visible| visible.schema.routines.iter().any(|routine| *routine == name));
        match self.engine.find_function(&name).map(|function| function.role) {
            Some(FunctionKind::Unsafe) => self.report_not_read_only(Diagnostic::error(
                DiagnosticCode::NotReadOnly,
                span,
                format!("PostgreSQL may parse this name as a call to `{name}`"),
            )),
            role if may_be_field && self.restricted && (role == Some(FunctionKind::Catalog) || is_routine()) => {
                self.report_diagnostic(Diagnostic::error(
                    DiagnosticCode::NotAllowed,
                    span,
                    format!("`{name}` is not allowed by the access policy"),
                ));
            }
            _ => {}
        }
    }

    pub(crate) fn resolve_star_qualifier(&mut self, path: Path) -> Option<usize> {
        let source = self.find_source(path);
        // SQLite and MySQL expand every table of that name, which the rewrite cannot express.
        if self.restricted || self.engine.supports_attribute_calls {
            self.check_unique_source(path);
        }
        match source {
            Some(source) => self.record_qualifier(path, source),
            None if self.engine.supports_duckdb_extensions => self.record_value_qualifier(path),
            None => {}
        }
        if source.is_none() && !(self.engine.supports_duckdb_extensions && self.is_value(path)) {
            self.report_unknown_qualifier(path);
        }
        source
    }
}
