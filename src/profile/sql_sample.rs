//! The statements that sample a SQL table.

use super::detect::has_temporal_name;
use super::sample::SamplePlan;
use super::source::Field;
use crate::dialect::Dialect;
use crate::dialect::sql::Type;
use crate::schema::{Column, Table, VisibleSchema};
use crate::text::words::normalize_identifier;

const MAX_VALUE_CHARS: usize = 1_000;
const MAX_REFERENCES: usize = 8;
/// The values that are read to tell a column's day from its month.
const MAX_SEARCHED_DATES: u32 = 100_000;

pub(super) fn is_column_sampled(dialect: Dialect, table: &Table, column: &Column) -> bool {
    let is_key = || table.primary_key == [column.name.as_str()] || has_foreign_key(table, column);
    let is_open = match Type::from_name(&column.data_type) {
        Type::Text | Type::Json => true,
        Type::Integer | Type::Float if has_temporal_name(Field { name: &column.name, data_type: "" }) => true,
        Type::Integer => dialect == Dialect::Sqlite && !is_key(),
        _ => dialect == Dialect::Sqlite,
    };
    is_open && !column.invisible && column.labels.is_empty() && column.check_values.is_empty()
}

fn has_foreign_key(table: &Table, column: &Column) -> bool {
    table.foreign_keys.iter().any(|key| key.columns.contains(&column.name))
}

fn format_table_name(dialect: Dialect, table: &Table) -> String {
    let parts = table.schema.iter().chain([&table.name]).map(|name| dialect.quote_identifier(name));
    parts.collect::<Vec<_>>().join(".")
}

/// The table and primary key that the name of `column` suggests, as `customer_id` does `customers.id`.
fn find_named_parent<'a>(
    visible: &'a VisibleSchema,
    table: &Table,
    column: &Column,
) -> Option<(&'a Table, &'a Column)> {
    let name = normalize_identifier(&column.name);
    let stem = name.strip_suffix("id").filter(|stem| !stem.is_empty() && !has_foreign_key(table, column))?;
    let names =
        [stem.to_owned(), format!("{stem}s"), format!("{stem}es"), format!("{}ies", stem.trim_end_matches('y'))];
    let parent = &visible.schema.tables[*names.iter().flat_map(|name| visible.find_tables_by_name(name)).next()?];
    let [key] = &parent.primary_key[..] else { return None };
    let key = parent.find_column(key).filter(|key| key.data_type.eq_ignore_ascii_case(&column.data_type))?;
    (parent.name != table.name && parent.schema == table.schema).then_some((parent, key))
}

/// Truncates a long value, and omits a blob.
fn format_item(dialect: Dialect, field: Field) -> String {
    let value = format!("s.{}", dialect.quote_identifier(field.name));
    match (dialect, Type::from_name(field.data_type)) {
        (Dialect::Sqlite, _) => format!(
            "CASE typeof({value}) WHEN 'text' THEN substr({value}, 1, {MAX_VALUE_CHARS}) WHEN 'blob' THEN NULL ELSE {value} END"
        ),
        (_, Type::Integer | Type::Float) => value,
        (Dialect::Mysql, _) => format!("substr(CAST({value} AS char), 1, {MAX_VALUE_CHARS})"),
        _ => format!("substr(CAST({value} AS text), 1, {MAX_VALUE_CHARS})"),
    }
}

impl<'a> SamplePlan<'a> {
    /// With `tests_keys`, it also tests the columns whose names suggest a foreign key.
    pub(super) fn build_sql_query(
        &mut self,
        dialect: Dialect,
        visible: &VisibleSchema,
        table: &'a Table,
        tests_keys: bool,
    ) {
        let mut items: Vec<String> = self.columns.iter().map(|(field, _)| format_item(dialect, *field)).collect();
        let parents = table.columns.iter().filter(|_| tests_keys);
        let parents = parents.filter_map(|column| Some((column, find_named_parent(visible, table, column)?)));
        for (column, (parent, key)) in parents.take(MAX_REFERENCES) {
            let (value, source) = (dialect.quote_identifier(&column.name), format_table_name(dialect, parent));
            items.push(format!(
                "CASE WHEN s.{value} IS NOT NULL THEN (SELECT count(*) FROM {source} AS p WHERE p.{} = s.{value}) END",
                dialect.quote_identifier(&key.name)
            ));
            let field = Field { name: &column.name, data_type: &column.data_type };
            self.columns.push((field, Some(format!("{}.{}", parent.name, key.name))));
        }
        let items: Vec<String> = items.iter().enumerate().map(|(index, item)| format!("{item} AS c{index}")).collect();
        let source = format_table_name(dialect, table);
        self.query = format!("SELECT {} FROM {source} AS s LIMIT {}", items.join(", "), Self::MAX_ROWS);
    }

    /// Samples one column further: its first values that are not NULL, or with `is_ambiguous` one for each day.
    pub(crate) fn for_column(dialect: Dialect, table: &Table, field: Field<'a>, is_ambiguous: bool) -> Self {
        let (item, source) = (format_item(dialect, field), format_table_name(dialect, table));
        let values = format!(
            "SELECT {item} AS v FROM {source} AS s WHERE s.{} IS NOT NULL",
            dialect.quote_identifier(field.name)
        );
        let query = match is_ambiguous {
            true => format!("SELECT min(v) FROM ({values} LIMIT {MAX_SEARCHED_DATES}) AS d GROUP BY substr(v, 1, 5)"),
            false => values,
        };
        Self { query: format!("{query} LIMIT {}", Self::MAX_ROWS), columns: vec![(field, None)] }
    }
}
