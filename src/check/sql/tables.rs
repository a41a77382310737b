//! Resolves table references, and rejects names that access files or credentials.

use super::checker::{Checker, Source, TableReference};
use crate::diagnostic::{Diagnostic, DiagnosticCode};
use crate::dialect::sql::{FunctionKind, SqlDialectSpec, has_any_prefix};
use crate::schema::{Table, VisibleSchema};
use crate::syntax::sql::tree::{Path, TableSyntax};
use crate::syntax::sql::{Lexeme, TokenIndex, Tokens};
use crate::text::{WordSet, words};

/// The file extensions for which DuckDB and its extensions treat `FROM name.extension` as a file.
const FILE_EXTENSIONS: WordSet = WordSet(
    "csv tsv txt parquet json jsonl ndjson geojson gz zst xlsx xls db ddb duckdb sqlite avro \
    arrow arrows vortex lance blob shp gpkg fgb gdb pbf xml yaml yml md",
);

pub(crate) fn is_file_reference(tokens: &Tokens, path: Path) -> bool {
    let has_path_syntax = |token_index: TokenIndex| {
        tokens[token_index].lexeme == Lexeme::String
            || tokens.get_raw_text(token_index).contains(['.', '/', '\\', ':', '*', '?'])
    };
    tokens.engine.supports_duckdb_extensions
        && ((0..path.len).any(|index| has_path_syntax(path.get_part(index)))
            || (path.len > 1 && FILE_EXTENSIONS.contains(&tokens.get_unquoted_text(path.last()))))
}

pub(crate) fn is_catalog(engine: &SqlDialectSpec, schema: Option<&str>, name: &str) -> bool {
    schema.is_some_and(|schema| engine.catalog_schemas.contains(schema))
        || has_any_prefix(engine.catalog_prefixes, name)
        || is_read_only_pragma(engine, name)
}

pub(crate) fn is_read_only_pragma(engine: &SqlDialectSpec, name: &str) -> bool {
    let pragma =
        name.get("pragma_".len()..).filter(|_| engine.supports_quote_fallback && has_any_prefix("pragma_", name));
    pragma.is_some_and(|pragma| engine.read_only_pragmas.contains(pragma) || engine.nullary_pragmas.contains(pragma))
}

impl<'a> Checker<'a> {
    /// `None` for MySQL's DUAL, which has no columns.
    pub(crate) fn resolve_table_source(
        &mut self,
        path: Path,
        spelling: TableSyntax,
        aliased: bool,
    ) -> Option<Source<'a>> {
        let token_index = path.last();
        if self.tokens[token_index].is_reserved && self.tokens.is_any_of(token_index, "dual") && path.len == 1 {
            return None;
        }
        let source = Source { name: Some(token_index), ..Source::default() };
        let name = self.tokens.get_normalized_name(token_index);
        let is_named = |name_index: TokenIndex| path.len == 1 && self.is_same_table_token(name_index, token_index);
        if let Some(cte) =
            self.ctes.iter().rev().find(|cte| is_named(cte.name)).filter(|_| !is_file_reference(self.tokens, path))
        {
            let (shape, definition_index) = (cte.shape.clone(), cte.name);
            if cte.is_being_defined {
                let message = format!("CTE `{name}` references itself outside a recursive term");
                let diagnostic = Diagnostic::error(
                    DiagnosticCode::UnknownTable,
                    self.tokens.get_span(token_index, token_index),
                    message,
                );
                self.report_diagnostic(diagnostic.help("rename the CTE so that it does not shadow a table"));
            }
            if self.restricted {
                self.policy_references.ctes.push((
                    token_index,
                    definition_index,
                    !aliased && matches!(spelling, TableSyntax::Plain | TableSyntax::Only),
                ));
            }
            return Some(Source { shape, ..source });
        }
        let table = self.find_table(path);
        table.into_iter().for_each(|table| self.expand_view(table, path, spelling, aliased));
        if let Some((table, definition)) = table.filter(|_| self.restricted) {
            self.policy_references.has_computed_column |=
                definition.view || definition.columns.iter().any(|column| !column.reads.is_empty());
            if spelling == TableSyntax::WithModifiers {
                let message = "the access policy does not allow a sample, partition or index clause";
                self.report_diagnostic(
                    Diagnostic::error(
                        DiagnosticCode::NotAllowed,
                        self.tokens.get_span(token_index, token_index),
                        message,
                    )
                    .help("remove the clause"),
                );
            }
            self.policy_references.tables.push(TableReference { table, path, spelling, aliased });
        }
        Some(Source { table, path: (!aliased).then_some(path), ..source })
    }

    /// Resolves `path` in the schema. Reports an error if it is in neither the schema nor the engine's catalog.
    pub(crate) fn find_table(&mut self, path: Path) -> Option<(usize, &'a Table)> {
        let (tokens, engine) = (self.tokens, self.engine);
        let name = tokens.get_normalized_name(path.last());
        let schema = path.qualifier().map(|qualifier| tokens.get_normalized_name(qualifier.last()));
        if let Some(visible) = self.visible
            && let Some(index) =
                self.find_schema_table(visible, path, &|table| self.is_same_table_name(&table.name, &name))
        {
            self.record_table(&visible.schema.tables[index]);
            return Some((index, &visible.schema.tables[index]));
        }
        let (span, reference) =
            (tokens.get_span(path.first, path.last()), tokens.get_text_between(path.first, path.last()));
        // In SQLite, a table-valued function can be referenced without parentheses.
        let function =
            engine.find_function(&name).filter(|_| engine.supports_quote_fallback).map(|function| function.role);
        let in_catalog = is_catalog(engine, schema.as_deref(), &name);
        let is_unsafe = engine.unsafe_tables.contains(&name) || (function == Some(FunctionKind::Unsafe) && !in_catalog);
        if is_file_reference(tokens, path) || is_unsafe {
            let message = format!("`{reference}` accesses a file or a restricted system table");
            self.report_not_read_only(
                Diagnostic::error(DiagnosticCode::NotReadOnly, span, message)
                    .help("query only the tables in the schema"),
            );
        } else if let Some(visible) =
            self.visible.filter(|_| (self.restricted || !in_catalog) && function != Some(FunctionKind::Table))
        {
            let diagnostic =
                Diagnostic::error(DiagnosticCode::UnknownTable, span, format!("there is no table `{reference}`"));
            let diagnostic = self.add_table_help(visible, path, diagnostic);
            self.report_diagnostic(diagnostic);
        }
        None
    }

    /// Whether `qualifier`, a table name with its schema, refers to `source`.
    pub(crate) fn matches_qualified_name(&self, source: &Source, qualifier: Path) -> bool {
        let (Some(path), tokens) = (source.path, self.tokens) else { return false };
        let (Some((index, table)), Some(visible)) = (source.table, self.visible) else {
            let schemas = path.qualifier().zip(qualifier.qualifier());
            return schemas
                .is_none_or(|(candidate, reference)| self.is_same_table_token(candidate.last(), reference.last()));
        };
        let name = tokens.get_normalized_name(qualifier.last());
        match self.find_schema_table(visible, qualifier, &|table| self.is_same_table_name(&table.name, &name)) {
            Some(resolved) => resolved == index,
            // DDL does not state the name of a MySQL database.
            None => self.engine.uses_mysql_lexer && table.schema.is_none(),
        }
    }

    fn find_schema_table(
        &self,
        visible: &VisibleSchema,
        path: Path,
        is_named: &dyn Fn(&Table) -> bool,
    ) -> Option<usize> {
        let (tokens, engine, tables) = (self.tokens, self.engine, &visible.schema.tables);
        let candidates = visible
            .find_tables_by_name(&tokens.get_unquoted_text(path.last()))
            .iter()
            .copied()
            .filter(|&index| is_named(&tables[index]));
        let Some(qualifier) = path.qualifier() else {
            let search_path = &visible.schema.search_path;
            let rank = |index: usize| match &tables[index].schema {
                Some(schema) if !search_path.is_empty() => search_path.iter().position(|searched| searched == schema),
                schema => {
                    Some(usize::from(schema.as_ref().is_some_and(|schema| !engine.default_schemas.contains(schema))))
                }
            };
            return candidates.filter_map(|index| Some((rank(index)?, index))).min().map(|(_, index)| index);
        };
        let schema = tokens.get_normalized_name(qualifier.last());
        let is_default = engine.default_schemas.contains(&schema);
        // The `main` schema of an attached DuckDB database is listed under the database's name.
        if engine.supports_duckdb_extensions && path.len == 3 && schema.eq_ignore_ascii_case("main") {
            let database = tokens.get_normalized_name(path.first);
            let is_attached = |table: &Table| {
                table.schema.as_ref().is_some_and(|candidate| candidate.eq_ignore_ascii_case(&database))
            };
            if let Some(index) = candidates.clone().find(|&index| is_attached(&tables[index])) {
                return Some(index);
            }
        }
        let is_other_database = path.len > 2
            && !engine.supports_attribute_calls
            && !engine.default_schemas.contains(&tokens.get_normalized_name(path.first));
        if path.len > 3 || (is_other_database && self.restricted) {
            return None;
        }
        let is_schema_name = || tables.iter().any(|table| table.schema.as_deref() == Some(&schema));
        let is_in_schema = |&index: &usize| {
            tables[index].schema.as_ref().is_some_and(|candidate| self.is_same_table_name(candidate, &schema))
        };
        // The schema does not include the database name.
        let may_be_database = |candidate: &Option<String>| {
            (engine.uses_mysql_lexer && candidate.is_none()
                || engine.supports_duckdb_extensions && !is_schema_name() && !is_file_reference(tokens, path))
                && !self.restricted
                && !engine.catalog_schemas.contains(&schema)
        };
        candidates.clone().find(is_in_schema).or_else(|| {
            candidates.clone().find(|&index| match &tables[index].schema {
                candidate if is_default => candidate.as_ref().is_none_or(|candidate| {
                    engine.default_schemas.contains(candidate) && engine.supports_duckdb_extensions
                }),
                candidate => may_be_database(candidate),
            })
        })
    }

    fn add_table_help(&mut self, visible: &'a VisibleSchema, path: Path, diagnostic: Diagnostic) -> Diagnostic {
        let (token_index, tables) = (path.last(), &visible.schema.tables);
        let name = self.tokens.get_unquoted_text(token_index);
        let cte = self
            .ctes
            .iter()
            .rev()
            .find(|cte| path.len == 1 && self.tokens.get_unquoted_text(cte.name).eq_ignore_ascii_case(&name));
        if let Some(cte) = cte {
            let formatted = self.tokens.get_raw_text(cte.name);
            return diagnostic
                .help(format!("write `{formatted}`"))
                .edit(self.tokens.get_span(token_index, token_index), formatted);
        }
        if let &[only] = visible.find_tables_by_name(&name.replace("\\_", "_")) {
            let table = &tables[only];
            self.record_table(table);
            let formatted = self.quote_identifier(&table.name);
            let is_resolvable = name.contains('\\') || self.find_schema_table(visible, path, &|_| true).is_some();
            let (formatted, is_safe_fix) = match &table.schema {
                Some(schema) if !is_resolvable => {
                    (format!("{}.{formatted}", self.quote_identifier(schema)), path.len == 1)
                }
                _ => (formatted, is_resolvable),
            };
            let diagnostic = diagnostic.help(format!("write `{formatted}`"));
            return if is_safe_fix {
                diagnostic.edit(self.tokens.get_span(token_index, token_index), formatted)
            } else {
                diagnostic
            };
        }
        if !self.has_diagnostic_capacity() {
            return diagnostic;
        }
        let nearest = words::find_nearest(&name, &mut tables.iter().map(|table| table.name.as_str()));
        match nearest.and_then(|nearest| tables.iter().find(|table| table.name == nearest)) {
            Some(table) => {
                self.record_table(table);
                let schema = table.schema.as_ref().filter(|_| visible.find_tables_by_name(&table.name).len() > 1);
                let schema = schema.map_or(String::new(), |schema| self.quote_identifier(schema) + ".");
                diagnostic.help(format!("did you mean `{schema}{}`?", self.quote_identifier(&table.name)))
            }
            None if tables.is_empty() => diagnostic,
            None => diagnostic.help(format!(
                "the tables are {}",
                self.format_name_list(&mut tables.iter().map(|table| table.name.as_str()))
            )),
        }
    }

    /// In PostgreSQL a table is also a type, and the `reg` types look names up in the catalog.
    pub(crate) fn check_type_name(&mut self, first: TokenIndex, last: TokenIndex) {
        let Some(visible) = self.visible.filter(|_| self.restricted && self.engine.supports_attribute_calls) else {
            return;
        };
        for token_index in (first..=last).filter(|&token_index| self.tokens.is_name(token_index)) {
            let name = self.tokens.get_normalized_name(token_index);
            let base_name = name.trim_start_matches('_');
            let is_table = |table: &String| table.trim_start_matches('_').eq_ignore_ascii_case(base_name);
            let is_hidden =
                visible.hidden.tables.iter().chain(visible.hidden.members.iter().map(|(table, _)| table)).any(is_table);
            let is_built_in =
                crate::dialect::sql::Type::from_name(base_name) != crate::dialect::sql::Type::Other && first == last;
            if (is_hidden && !is_built_in)
                || has_any_prefix("regc regd regn regop regp regr regt pg_ aclitem information_schema", base_name)
                    && base_name != "pg_catalog"
            {
                let message = format!("the type `{name}` is not allowed by the access policy");
                self.report_diagnostic(Diagnostic::error(
                    DiagnosticCode::NotAllowed,
                    self.tokens.get_span(token_index, token_index),
                    message,
                ));
            }
        }
    }
}
