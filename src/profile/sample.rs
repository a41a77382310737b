//! The one statement that samples a table, label or relationship type, and the profile of its rows.

use serde_json::Value;

use super::detect::{detect_format, has_temporal_name};
use super::format::AMBIGUOUS_ORDER;
use super::source::{Field, Source};
use crate::dialect::Dialect;
use crate::schema::{Annotation, Annotations, VisibleSchema};

/// D1 returns at most 100 columns.
const MAX_COLUMNS: usize = 90;

/// Whether the declared type leaves the encoding of a field open.
pub(crate) fn is_sampled(dialect: Dialect, source: &Source, field_index: usize) -> bool {
    #[cfg(feature = "sql")]
    if let Some(table) = source.table {
        return super::sql_sample::is_column_sampled(dialect, table, &table.columns[field_index]);
    }
    let (field, _) = (source.fields[field_index], dialect);
    field.is_text() || field.has_type(&["int", "long", "float", "double"]) && has_temporal_name(field)
}

pub(crate) struct SamplePlan<'a> {
    pub query: String,
    /// The source of each result column. With a `table.column`, the result is whether that holds the value.
    pub(super) columns: Vec<(Field<'a>, Option<String>)>,
}

impl<'a> SamplePlan<'a> {
    pub(crate) const MAX_ROWS: u32 = 300;

    /// Returns `None` where no field needs a sample.
    pub(crate) fn new(
        dialect: Dialect,
        visible: &VisibleSchema,
        source: &Source<'a>,
        tests_keys: bool,
    ) -> Option<Self> {
        let indexes = (0..source.fields.len()).filter(|&index| is_sampled(dialect, source, index));
        let columns = indexes.take(MAX_COLUMNS).map(|index| (source.fields[index], None)).collect();
        let mut plan = Self { query: String::new(), columns };
        let _ = (visible, tests_keys);
        match source.table {
            #[cfg(feature = "sql")]
            Some(table) => plan.build_sql_query(dialect, visible, table, tests_keys),
            _ => plan.build_graph_query(dialect, source),
        }
        (!plan.columns.is_empty()).then_some(plan)
    }

    /// Values are not truncated, since a property of a sampled schema may hold several types.
    fn build_graph_query(&mut self, dialect: Dialect, source: &Source) {
        let name = dialect.quote_identifier(source.name);
        let pattern = if source.is_relationship { format!("()-[s:{name}]->()") } else { format!("(s:{name})") };
        self.query = format!("MATCH {pattern} RETURN ");
        for (index, (field, _)) in self.columns.iter().enumerate() {
            let separator = if index == 0 { "" } else { ", " };
            self.query += &format!("{separator}s.{} AS c{index}", dialect.quote_identifier(field.name));
        }
        self.query += &format!(" LIMIT {}", Self::MAX_ROWS);
    }

    /// Returns the fields with something to report, and the names of those whose format further rows may decide.
    pub(crate) fn describe_rows(&self, visible: &VisibleSchema, rows: &[Vec<Value>]) -> (Annotations, Vec<String>) {
        let (mut profile, mut undecided) = (Annotations::default(), Vec::new());
        for (index, (field, parent)) in self.columns.iter().enumerate() {
            let values: Vec<&Value> =
                rows.iter().filter_map(|row| row.get(index)).filter(|value| !value.is_null()).collect();
            let mut annotation = profile.get(field.name).cloned().unwrap_or_default();
            match parent {
                None => annotation.format = detect_format(visible, *field, &values),
                Some(parent) if !values.is_empty() && values.iter().all(|count| count.as_f64() == Some(1.0)) => {
                    annotation.references.clone_from(parent);
                }
                Some(_) => {}
            }
            let may_be_encoded = field.is_text() || field.has_type(&["date", "timestamp"]) || has_temporal_name(*field);
            let is_ambiguous = annotation.format.contains(AMBIGUOUS_ORDER) && rows.len() >= Self::MAX_ROWS as usize;
            if parent.is_none() && (values.is_empty() && may_be_encoded || is_ambiguous) {
                undecided.push(field.name.to_owned());
            }
            if annotation != Annotation::default() {
                profile.insert(field.name.to_owned(), annotation);
            }
        }
        (profile, undecided)
    }
}
