//! Propagates values from one CTE to the next. Only the element fields that are read later are selected.

use super::elements::render_select_list;
use super::translator::{Block, Translator};
use super::value::{Element, FieldSource, Scalar, Value, ValueType};
use crate::dialect::sql::templates;

/// The select list of a query that the next query references as `alias`.
pub(crate) struct Columns {
    pub alias: String,
    pub sql: Vec<String>,
}

impl Columns {
    pub(crate) fn new(alias: &str) -> Self {
        Self { alias: alias.to_owned(), sql: Vec::new() }
    }

    pub(crate) fn add_column(&mut self, sql: String) -> String {
        self.sql.push(sql);
        format!("{}.c{}", self.alias, self.sql.len() - 1)
    }

    pub(crate) fn render_sql(&self) -> String {
        render_select_list(
            &self.sql.iter().enumerate().map(|(index, sql)| format!("{sql} AS c{index}")).collect::<Vec<_>>(),
        )
    }
}

impl Translator<'_> {
    /// The same element in another query, with no fields yet.
    pub(crate) fn copy_element(&mut self, original: &Element) -> Element {
        let copy = self.create_element(original.ty, original.kinds.clone(), FieldSource::Fields(Vec::new()));
        self.originals[copy.id] = matches!(original.field_source, FieldSource::Fields(_)).then_some(original.id);
        Element { nullable: original.nullable, ..copy }
    }

    fn propagate_element(&mut self, element: &Element, columns: &mut Columns, is_key: bool) -> Element {
        let copy = self.copy_element(element);
        for field in self.get_identity_fields(&element.kinds).iter().filter(|_| is_key) {
            self.record_field_read(copy.id, field);
        }
        let fields = self
            .get_read_fields(&copy)
            .iter()
            .map(|field| columns.add_column(self.read_field(element, field)))
            .collect();
        Element { field_source: FieldSource::Fields(fields), ..copy }
    }

    /// Adds `value` to `columns`, and returns it as the next query references it. With `is_key`, the columns are equal
    /// if and only if the values are.
    pub(crate) fn propagate_value(&mut self, value: &Value, columns: &mut Columns, is_key: bool) -> Value {
        match value {
            Value::Element(element) => Value::Element(self.propagate_element(element, columns, is_key)),
            Value::List(items) if !items.is_empty() => {
                Value::List(items.iter().map(|item| self.propagate_value(item, columns, is_key)).collect())
            }
            Value::Scalar(scalar) if is_key && self.requires_exact_collation(scalar.ty) => {
                let column = columns.add_column(self.apply_template(&templates::EXACT_COLLATION, &scalar.sql));
                Value::Scalar(Scalar { sql: self.apply_template(&templates::PLAIN_TEXT, &column), ..*scalar })
            }
            Value::Scalar(scalar) if scalar.ty != ValueType::Null => {
                Value::Scalar(Scalar { sql: columns.add_column(scalar.sql.clone()), ..*scalar })
            }
            // A constant is still a grouping key: with one, an empty input produces no groups.
            _ => {
                columns.sql.extend(is_key.then(|| "''".to_owned()));
                value.clone()
            }
        }
    }

    pub(crate) fn propagate_order(&mut self, columns: &mut Columns) {
        self.order = self.order.take().map(|order| self.propagate_element(&order, columns, false));
    }

    pub(crate) fn propagate_variables(
        &mut self,
        variables: &[(String, Value)],
        columns: &mut Columns,
    ) -> Vec<(String, Value)> {
        variables.iter().map(|(name, value)| (name.clone(), self.propagate_value(value, columns, false))).collect()
    }

    /// Defines `query` as a CTE with `columns`, and makes it the source of a new block whose variables are `scope`.
    pub(crate) fn continue_from(&mut self, columns: Columns, query: &str, scope: Vec<(String, Value)>) {
        self.define_cte(&columns.alias, query);
        (self.block, self.scope, self.grouped) = (Block::from_source(columns.alias), scope, Vec::new());
    }
}
