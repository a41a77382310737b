//! Infers the columns of a view or CREATE TABLE AS from its query. If one cannot be inferred, all are unknown.

use super::super::cursor::{Cursor, QualifiedName};
use super::super::dependencies::NameReferences;
use super::super::tokens::{DdlTokenKind, Token};
use super::schema_builder::{ColumnDefinition, SchemaBuilder};
use super::{MAX_COLUMNS, MAX_COPIED_COLUMNS, StatementResult, format_column_limit_error, format_expected_error};
use crate::dialect::sql::SqlDialectSpec;
use crate::schema::Column;

const AFTER_FROM: &str = "WHERE GROUP HAVING WINDOW QUALIFY ORDER LIMIT OFFSET FETCH UNION INTERSECT EXCEPT WITH";
const AFTER_TABLE: &str = "ON USING JOIN INNER LEFT RIGHT FULL CROSS NATURAL STRAIGHT_JOIN";
/// A name after one of these is an operand, not an alias.
const OPERATORS: &str = "AND OR NOT IS IN LIKE ILIKE GLOB REGEXP BETWEEN COLLATE ESCAPE DIV MOD XOR OVER ZONE FROM \
    BINARY INTERVAL DOUBLE CHARACTER TO";
/// These end an expression, and are no alias.
const EXPRESSION_END_KEYWORDS: &str = "END NULL TRUE FALSE ISNULL NOTNULL ZONE YEAR MONTH WEEK DAY HOUR MINUTE SECOND";
/// With more sources than this, a query's columns are unknown.
const MAX_SOURCES: usize = 64;

/// The tables in a query's FROM clause.
#[derive(Default)]
struct Sources {
    /// The name or alias of each known table, and its index in the builder.
    tables: Vec<(String, usize)>,
    /// Whether `*` expands to the concatenation of those tables' columns.
    is_plain: bool,
}

impl SchemaBuilder {
    pub(crate) fn create_view(&mut self, path: QualifiedName, mut rest: Cursor) -> StatementResult {
        let column_list = rest.consume_parenthesized();
        let start = rest;
        rest.consume_until("AS");
        if !rest.consume_sequence("AS") {
            return Err(format_expected_error("AS and a query", start));
        }
        // PostgreSQL's OR REPLACE keeps the comment.
        let comment = self.find_table(&path).and_then(|old| self.entries[old].table.comment.take());
        let table_index = self.create_entry(path);
        let entry = &mut self.entries[table_index];
        (entry.table.view, entry.table.comment, entry.mentions) =
            (true, comment, Some(NameReferences::from_tokens(rest)));
        self.infer_columns(table_index, column_list, rest)
    }

    /// Sets a table's columns to those of `query`, renamed by `column_list` if present.
    pub(crate) fn infer_columns(
        &mut self,
        table_index: usize,
        column_list: Option<Cursor>,
        query: Cursor,
    ) -> StatementResult {
        let (items, sources) = self.parse_first_select(query);
        let mut fields = (!items.is_empty()).then(Vec::new);
        for item in items {
            let Some(collected) = &mut fields else { break };
            match expand_wildcard(item, &sources) {
                Some(tables)
                    if tables.is_empty()
                        || tables.iter().any(|&table_index| self.entries[table_index].fields.is_empty()) =>
                {
                    fields = None;
                }
                Some(tables) => {
                    for table in tables {
                        collected.extend(
                            self.copy_columns(table)?.iter().filter(|field| !field.column.invisible).map(derive_column),
                        );
                    }
                }
                None => collected.push(self.infer_item_column(item, &sources)),
            }
        }
        let names: Vec<String> = column_list
            .map(Cursor::split_at_commas)
            .iter()
            .flatten()
            .filter_map(|&item| { item }.parse_name())
            .collect();
        let mut fields = fields.unwrap_or_default();
        fields.resize(fields.len().max(names.len()), ColumnDefinition::default());
        fields.iter_mut().zip(names).for_each(|(field, name)| field.column.name = name);
        if fields.len() > MAX_COLUMNS {
            return Err(format_column_limit_error());
        }
        // An engine names these in its own way: `id:1`, `id_1`, or an expression's text.
        let names =
            super::super::dependencies::sort_and_dedup(fields.iter().map(|field| field.column.name.clone()).collect());
        if names.len() < fields.len() || names.iter().any(String::is_empty) {
            fields.clear();
        }
        let entry = &mut self.entries[table_index];
        entry.fields = fields;
        if entry.table.view {
            entry.sources = sources.tables.into_iter().map(|(_, table)| table).collect();
        }
        Ok(())
    }

    /// Copies a table's columns. The total is limited so that a short script cannot exhaust memory.
    pub(crate) fn copy_columns(&mut self, table_index: usize) -> Result<Vec<ColumnDefinition>, String> {
        self.copied_column_count += self.entries[table_index].fields.len();
        if self.copied_column_count > MAX_COPIED_COLUMNS {
            return Err("the schema has too many columns".into());
        }
        Ok(self.entries[table_index].fields.clone())
    }

    /// The select list and sources of the SELECT that names the query's columns.
    fn parse_first_select<'a>(&self, mut query: Cursor<'a>) -> (Vec<Cursor<'a>>, Sources) {
        for _ in 0..MAX_SOURCES {
            query = query.consume_parenthesized().unwrap_or(query);
        }
        // A CTE may shadow a table's name.
        let ctes = query.consume_until("SELECT");
        if !query.consume_sequence("SELECT") || !(ctes.is_empty() || ctes.is_at("WITH")) {
            return Default::default();
        }
        if query.consume_sequence("DISTINCT ON") {
            query.consume_parenthesized();
        }
        while query.consume_any("DISTINCT ALL DISTINCTROW STRAIGHT_JOIN") {}
        let start = query.rest;
        // `IS DISTINCT FROM` and `WITHIN GROUP` are inside the list.
        let mut previous: Option<&Token> = None;
        let ends = |query: &Cursor| {
            query.is_at("FROM WHERE UNION INTERSECT EXCEPT ORDER LIMIT") && !query.is_at_offset(1, ",")
        };
        while !query.is_empty() && (previous.is_some_and(|token| token.is_any_of("DISTINCT AS .")) || !ends(&query)) {
            previous = query.rest.first();
            query.skip_balanced();
        }
        let items = query.with_tokens(&start[..start.len() - query.rest.len()]).split_at_commas();
        let sources = if query.consume_sequence("FROM") {
            self.parse_sources(query.consume_until(AFTER_FROM), ctes)
        } else {
            Sources::default()
        };
        (items, sources)
    }

    fn parse_sources(&self, mut from: Cursor, ctes: Cursor) -> Sources {
        let merges = from.rest.iter().any(|token| token.is_any_of("USING NATURAL SEMI ANTI PIVOT UNPIVOT"));
        let mut sources = Sources { tables: Vec::new(), is_plain: !merges };
        for _ in 0..MAX_SOURCES {
            while from.is_at("(") && !from.is_at_offset(1, "SELECT WITH VALUES") || from.is_at("ONLY") {
                from.next_token();
            }
            let path = from.parse_qualified_name().filter(|_| !from.is_at("("));
            let is_cte = |path: &QualifiedName| {
                ctes.rest.windows(2).any(|pair| {
                    pair[0].get_quoted_content().eq_ignore_ascii_case(&path.name) && pair[1].is_any_of("AS (")
                })
            };
            let table = path.as_ref().filter(|path| !is_cte(path)).and_then(|path| self.find_table(path));
            from.consume_sequence("AS");
            let alias = if from.is_at(AFTER_TABLE) { None } else { from.parse_name() };
            match (alias.or(path.map(|path| path.name)), table) {
                (Some(name), Some(table)) if !from.is_at("(") => sources.tables.push((name, table)),
                _ => sources.is_plain = false,
            }
            from.consume_until(", JOIN STRAIGHT_JOIN");
            if from.next_token().is_none() {
                return sources;
            }
        }
        Sources::default()
    }

    /// Infers the column of one select-list item. Its name is empty where the engine would generate one.
    fn infer_item_column(&self, item: Cursor, sources: &Sources) -> ColumnDefinition {
        let (mut expression, alias) = match item.rest {
            [expression @ .., word, alias] if word.is("AS") => (item.with_tokens(expression), Some(alias)),
            [.., before, alias] if is_implicit_alias(before, alias) && !item.rest.iter().any(|token| token.is(":")) => {
                (item.with_tokens(&item.rest[..item.rest.len() - 1]), Some(alias))
            }
            _ => (item, None),
        };
        let mut parts = expression.parse_dotted_name().unwrap_or_default();
        let is_call = expression.consume_parenthesized().is_some();
        let name = parts.pop().unwrap_or_default();
        let mut field = ColumnDefinition::default();
        if !is_call && expression.is_empty() {
            let matches_qualifier = |(qualifier, _): &&(String, usize)| {
                parts.last().is_none_or(|part| part.eq_ignore_ascii_case(qualifier))
            };
            let mut tables = sources.tables.iter().filter(matches_qualifier).map(|(_, table)| &self.entries[*table]);
            field = tables
                .find_map(|table| Some(derive_column(&table.fields[table.find_column_index(&name)?])))
                .unwrap_or_default();
        }
        let is_named_by_function = self.dialect.get_ddl_spec().names_columns_after_functions
            && !item.is_at("CAST TRIM")
            && (expression.is_empty() || expression.is_at("OVER FILTER"));
        field.column.name = match alias {
            Some(alias) => {
                item.with_tokens(std::slice::from_ref(alias)).parse_name().unwrap_or_else(|| alias.decode_value())
            }
            None if (!is_call && expression.is_empty() && !item.is_at(EXPRESSION_END_KEYWORDS))
                || (is_call && is_named_by_function) =>
            {
                name
            }
            None => String::new(),
        };
        field
    }
}

/// Returns the tables that `item` expands to if it is a `*`, or an empty list if they are unknown.
fn expand_wildcard(item: Cursor, sources: &Sources) -> Option<Vec<usize>> {
    let named = |qualifier: &Token| {
        let mut tables = sources.tables.iter();
        tables.find(|(name, _)| name.eq_ignore_ascii_case(&qualifier.decode_value())).map(|(_, table)| *table)
    };
    match item.rest {
        [star] if star.is("*") => {
            Some(sources.tables.iter().filter(|_| sources.is_plain).map(|(_, table_index)| *table_index).collect())
        }
        [.., qualifier, _, star] if star.is("*") => Some(named(qualifier).into_iter().collect()),
        // DuckDB's `* EXCLUDE (…)`, `COLUMNS(…)` and `name: expression`.
        _ if item.is_at("* COLUMNS UNNEST") && SqlDialectSpec::for_dialect(item.dialect).supports_duckdb_extensions => {
            Some(Vec::new())
        }
        _ if item.is_at_offset(1, ".") && item.is_at_offset(2, "*") => Some(Vec::new()),
        _ => None,
    }
}

fn is_implicit_alias(before: &Token, last: &Token) -> bool {
    let ends_operand =
        if before.kind == DdlTokenKind::Symbol { before.is_any_of(") ]") } else { !before.is_any_of(OPERATORS) };
    ends_operand && last.is_name() && !last.is_any_of(EXPRESSION_END_KEYWORDS)
}

/// A column that shows `field`'s values.
fn derive_column(field: &ColumnDefinition) -> ColumnDefinition {
    let Column { name, data_type, labels, .. } = field.column.clone();
    ColumnDefinition {
        column: Column { name, data_type, labels, ..Column::default() },
        custom_type: field.custom_type,
        check_name: None,
    }
}
