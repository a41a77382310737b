//! Resolves `scope` against a graph: the labels that it lists, and the labels and types that have conditions.

use serde_json::Value;

use super::scope::{Scope, ScopeTarget, is_listed, list_branches, list_conditions};
use super::{Properties, Schema};
use crate::error::{Error, Result};

/// A label or a relationship type.
#[derive(Clone, Debug)]
pub(crate) struct ElementType {
    pub name: String,
    pub is_node: bool,
    properties: Option<Properties>,
}

impl ScopeTarget for ElementType {
    fn has_name(&self, name: &str) -> bool {
        self.name.eq_ignore_ascii_case(name)
    }

    fn has_member(&self, name: &str) -> Option<bool> {
        // Every type is visible without being listed, so `"*"` applies only to those known to have its properties.
        (self.properties.is_some() || !self.is_node).then(|| self.find_property(name).is_some())
    }
}

impl ElementType {
    /// The declared name and type of the property `name`, preferring an exact match.
    pub(crate) fn find_property(&self, name: &str) -> Option<(&String, &String)> {
        let properties = self.properties.as_ref()?;
        properties.get_key_value(name).or_else(|| properties.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)))
    }

    fn validate_condition(&self, schema: &Schema, (key, value): (&String, &Value)) -> Result<()> {
        let problem = match key.as_str() {
            "$or" => return list_branches(value).flatten().try_for_each(|it| self.validate_condition(schema, it)),
            "$via" => "but `$via` needs a SQL database",
            _ if key == "$all" || self.properties.is_none() || self.find_property(key).is_some() => return Ok(()),
            _ if schema.sampled && schema.property_keys.contains(key) => return Ok(()),
            _ => "which matches nothing in the schema",
        };
        Err(Error::config(format!("`scope` names `{}.{key}`, {problem}.", self.name)))
    }
}

/// Each label, and each relationship type once, with the properties of all its pairs of end labels.
pub(super) fn list_element_types(schema: &Schema) -> Vec<ElementType> {
    let nodes = schema.nodes.iter().map(|node| (&node.label, true, &node.properties));
    let mut types: Vec<ElementType> = Vec::new();
    for (name, is_node, properties) in
        nodes.chain(schema.relationships.iter().map(|it| (&it.name, false, &it.properties)))
    {
        match types.iter_mut().rfind(|other| other.is_node == is_node && other.name == *name) {
            Some(other) => properties.iter().flatten().for_each(|(key, type_name)| {
                other.properties.get_or_insert_default().insert(key.clone(), type_name.clone());
            }),
            None => types.push(ElementType { name: name.clone(), is_node, properties: properties.clone() }),
        }
    }
    types
}

/// Adds the labels that `scopes` do not list to `hidden_labels`, and returns those of `types` that have conditions.
pub(super) fn find_scoped_types(
    schema: &Schema,
    types: Vec<ElementType>,
    scopes: &[Scope],
    hidden_labels: &mut Vec<String>,
) -> Result<Vec<ElementType>> {
    let mut scoped_types = Vec::new();
    for element_type in types {
        let conditions = list_conditions(&element_type, scopes);
        conditions.iter().try_for_each(|&condition| element_type.validate_condition(schema, condition))?;
        if element_type.is_node && !is_listed(&element_type, scopes) {
            hidden_labels.push(element_type.name);
        } else if !conditions.is_empty() {
            scoped_types.push(element_type);
        }
    }
    Ok(scoped_types)
}
