//! A table, label or relationship type, as something whose values can be sampled.

use crate::schema::{Properties, Schema, Table};

/// A column or a property.
#[derive(Clone, Copy)]
pub(crate) struct Field<'a> {
    pub name: &'a str,
    pub data_type: &'a str,
}

impl Field<'_> {
    /// Whether its type's name contains one of `parts`, which are in lower case.
    pub(crate) fn has_type(self, parts: &[&str]) -> bool {
        let data_type = self.data_type.to_ascii_lowercase();
        parts.iter().any(|part| data_type.contains(part))
            && !data_type.contains(['[', '<', '|'])
            && !data_type.starts_with("struct")
    }

    pub(crate) fn is_text(self) -> bool {
        self.has_type(&["char", "text", "string", "clob"])
    }
}

pub(crate) struct Source<'a> {
    pub name: &'a str,
    pub fields: Vec<Field<'a>>,
    pub table: Option<&'a Table>,
    pub is_relationship: bool,
}

impl<'a> Source<'a> {
    pub(crate) fn count(schema: &Schema) -> usize {
        schema.tables.len() + schema.nodes.len() + schema.relationships.len()
    }

    /// Sources are numbered in order: tables, or else labels and then relationship types.
    pub(crate) fn new(schema: &'a Schema, index: usize) -> Self {
        if let Some(table) = schema.tables.get(index) {
            let fields = table.columns.iter().map(|column| Field { name: &column.name, data_type: &column.data_type });
            return Self { name: &table.name, fields: fields.collect(), table: Some(table), is_relationship: false };
        }
        let (name, properties): (&str, &Option<Properties>) = match schema.nodes.get(index) {
            Some(node) => (&node.label, &node.properties),
            None => {
                let kind = &schema.relationships[index - schema.nodes.len()];
                (&kind.name, &kind.properties)
            }
        };
        let fields = properties.iter().flatten().map(|(name, data_type)| Field { name, data_type }).collect();
        Self { name, fields, table: None, is_relationship: index >= schema.nodes.len() }
    }

    /// The index of the source of a relationship type. The schema repeats a type for each pair of end labels.
    pub(crate) fn find_relationship(schema: &Schema, name: &str) -> Option<usize> {
        schema.relationships.iter().position(|kind| kind.name == name).map(|index| schema.nodes.len() + index)
    }
}
