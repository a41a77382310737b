//! A schema with `hide` and `scope` applied. Prompts, checks and tools see only this, so none can name what is hidden.

use std::collections::{HashMap, HashSet};

use super::graph_scope::{ElementType, find_scoped_types, list_element_types};
use super::scope::{Scope, ScopeTarget, is_entry_for};
use super::{ForeignKey, Properties, Schema, Table};
use crate::error::{Error, Result};
use crate::text::LetterCase;
use crate::text::words;

#[derive(Debug, Default)]
pub(crate) struct VisibleSchema {
    pub schema: Schema,
    #[cfg(feature = "sql")]
    pub definitions: super::Definitions,
    /// Whether anything is hidden or scoped.
    pub restricted: bool,
    /// The removed objects, which must be rejected but never named.
    pub hidden: HiddenNames,
    /// If `restricted`, every table with all its columns and keys, since `scope` can filter on what is hidden.
    pub source_tables: super::data::TableList,
    /// If `restricted`, the index in `source_tables` of each of `schema.tables`.
    pub source_indexes: Vec<usize>,
    by_name: HashMap<String, Vec<usize>>,
    /// Hidden names that nothing visible shares, in lower case: those that are one word, and the others.
    hidden_words: HashSet<String>,
    hidden_phrases: Vec<String>,
}

#[derive(Debug, Default)]
pub(crate) struct HiddenNames {
    pub tables: Vec<String>,
    pub labels: Vec<String>,
    pub types: Vec<String>,
    /// A table, label or type, and one of its columns or properties.
    pub members: Vec<(String, String)>,
    /// The whole graph, since what is visible may lead to what is not.
    pub graph: Schema,
    /// Under `scope`, the labels and relationship types that have conditions.
    pub scoped_types: Option<Vec<ElementType>>,
}

impl VisibleSchema {
    /// All of `schema`.
    pub(crate) fn unrestricted(schema: Schema) -> Self {
        Self { by_name: index_tables_by_name(&schema.tables), schema, ..Self::default() }
    }

    /// `schema` without the names in `hide`, and without the tables that `scopes` do not list.
    pub(crate) fn new(mut schema: Schema, hide: &[String], scopes: &[Scope]) -> Result<Self> {
        if hide.is_empty() && scopes.is_empty() {
            return Ok(Self::unrestricted(schema));
        }
        let mut hidden = HiddenNames::default();
        let mut is_table_hidden = vec![false; schema.tables.len()];
        let mut removed_columns: Vec<Vec<String>> = vec![Vec::new(); schema.tables.len()];
        for name in hide {
            let in_tables = mark_tables(&schema.tables, name, &mut is_table_hidden, &mut removed_columns);
            if !(mark_graph(&schema, name, &mut hidden) || in_tables) {
                return Err(new_unknown_name_error("hide", name, &schema));
            }
        }
        hide_dependents(&schema.tables, &mut is_table_hidden, &mut removed_columns);
        let element_types = if scopes.is_empty() { Vec::new() } else { list_element_types(&schema) };
        for entry in scopes.iter().flatten() {
            if !schema.tables.iter().any(|table| is_entry_for(table, entry))
                && !element_types.iter().any(|it| is_entry_for(it, entry))
            {
                return Err(match entry.0.as_str() {
                    "*" => Error::config("In `scope`, no table or label has all the columns or properties of `\"*\"`."),
                    name => new_unknown_name_error("scope", name, &schema),
                });
            }
        }
        if !scopes.is_empty() {
            hidden.scoped_types = Some(find_scoped_types(&schema, element_types, scopes, &mut hidden.labels)?);
            #[cfg(feature = "sql")]
            super::table_scope::hide_unlisted_tables(&schema.tables, scopes, &mut is_table_hidden)?;
        }

        let (source_tables, mut source_indexes) = (std::mem::take(&mut schema.tables), Vec::new());
        for (index, (table, removed)) in source_tables.iter().zip(removed_columns).enumerate() {
            let mut table = table.clone();
            if is_table_hidden[index] {
                hidden.tables.push(table.name);
                continue;
            }
            source_indexes.push(index);
            table.columns.retain(|column| !removed.contains(&column.name));
            hidden.members.extend(removed.into_iter().map(|column| (table.name.clone(), column)));
            schema.tables.push(table);
        }
        (hidden.graph.nodes, hidden.graph.relationships) = (schema.nodes.clone(), schema.relationships.clone());
        remove_from_graph(&mut schema, &hidden);
        let mut visible = Self {
            by_name: index_tables_by_name(&schema.tables),
            schema,
            restricted: true,
            hidden,
            source_tables,
            source_indexes,
            ..Self::default()
        };
        visible.drop_dangling_keys();
        visible.index_hidden_names();
        Ok(visible)
    }

    #[cfg(feature = "sql")]
    pub(crate) fn add_table(&mut self, table: Table) {
        self.by_name.entry(table.name.to_lower_case()).or_default().push(self.schema.tables.len());
        self.schema.tables.push(table);
    }

    /// The indexes in `schema.tables` of those called `name`, in any case and any schema.
    pub(crate) fn find_tables_by_name(&self, name: &str) -> &[usize] {
        self.by_name.get(&name.to_lower_case()).map_or(&[], Vec::as_slice)
    }

    /// Whether the table at this index has a hidden column, so that `*` on the real table would show too much.
    pub(crate) fn is_partial(&self, table: usize) -> bool {
        let count_columns = |&source: &usize| self.source_tables[source].columns.len();
        self.source_indexes.get(table).map(count_columns) > Some(self.schema.tables[table].columns.len())
    }

    /// The index of the table that `key` points to.
    pub(crate) fn find_key_target(&self, key: &ForeignKey) -> Option<usize> {
        let named = || self.find_tables_by_name(&key.table).iter().copied();
        let in_schema =
            |&table_index: &usize| key.schema.is_none() || self.schema.tables[table_index].schema == key.schema;
        named()
            .filter(in_schema)
            .find(|&table_index| self.schema.tables[table_index].name == key.table)
            .or_else(|| named().find(in_schema))
    }

    /// Whether prose, such as a note, uses a hidden name as an identifier. An ordinary word that equals one does not count.
    pub(crate) fn has_hidden_identifier(&self, prose: &str) -> bool {
        self.mentions_hidden(prose) && {
            let lowercase = prose.to_lower_case();
            self.hidden_phrases.iter().any(|phrase| phrase.contains('.') && lowercase.contains(phrase))
                || super::prose::find_identifiers(prose).any(|name| self.mentions_hidden(name))
        }
    }

    /// Whether a query or an engine's error contains a hidden name.
    pub(crate) fn mentions_hidden(&self, text: &str) -> bool {
        if !self.restricted {
            return false;
        }
        let text = text.to_lower_case();
        text.split(|c| !is_name_part(c)).any(|word| self.hidden_words.contains(word))
            || self.hidden_phrases.iter().any(|phrase| text.contains(phrase))
    }

    fn index_hidden_names(&mut self) {
        let Schema { tables, nodes, relationships, .. } = &self.schema;
        let mut visible_names: HashSet<String> = HashSet::new();
        for table in tables.iter() {
            visible_names.extend(
                table.columns.iter().map(|column| &column.name).chain([&table.name]).map(|name| name.to_lower_case()),
            );
        }
        let nodes = nodes.iter().map(|node| (&node.label, &node.properties));
        for (name, properties) in nodes.chain(relationships.iter().map(|kind| (&kind.name, &kind.properties))) {
            visible_names
                .extend(properties.iter().flat_map(Properties::keys).chain([name]).map(|name| name.to_lower_case()));
        }
        let HiddenNames { tables, labels, types, members, .. } = &self.hidden;
        for name in tables.iter().chain(labels).chain(types).chain(members.iter().map(|(_, member)| member)) {
            match name.to_lower_case() {
                name if name.is_empty() || visible_names.contains(&name) => {}
                name if name.chars().all(is_name_part) => _ = self.hidden_words.insert(name),
                name => self.hidden_phrases.push(name),
            }
        }
        self.hidden_phrases
            .extend(members.iter().map(|(entity_name, member)| format!("{entity_name}.{member}").to_lower_case()));
    }

    fn drop_dangling_keys(&mut self) {
        let has = |table: &Table, columns: &[String]| columns.iter().all(|name| table.find_column(name).is_some());
        for table_index in 0..self.schema.tables.len() {
            let mut table = self.schema.tables[table_index].clone();
            let original = &self.schema.tables[table_index];
            table.unique.retain(|columns| has(original, columns));
            table.foreign_keys.retain(|key| {
                has(original, &key.columns)
                    && self.find_key_target(key).is_some_and(|to| has(&self.schema.tables[to], &key.references))
            });
            if !has(original, &table.primary_key) {
                table.primary_key.clear();
            }
            self.schema.tables[table_index] = table;
        }
    }
}

impl Table {
    /// Whether an option's `name`, qualified or not, means this table.
    pub(crate) fn is_named(&self, name: &str) -> bool {
        let qualified = |(schema, unqualified): (&str, &str)| {
            unqualified.eq_ignore_ascii_case(&self.name)
                && self.schema.as_ref().is_some_and(|own_schema| own_schema.eq_ignore_ascii_case(schema))
        };
        name.eq_ignore_ascii_case(&self.name) || name.split_once('.').is_some_and(qualified)
    }
}

impl ScopeTarget for Table {
    fn has_name(&self, name: &str) -> bool {
        self.is_named(name)
    }

    fn has_member(&self, name: &str) -> Option<bool> {
        (!self.columns.is_empty()).then(|| self.find_column(name).is_some())
    }
}

fn is_name_part(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

fn index_tables_by_name(tables: &[Table]) -> HashMap<String, Vec<usize>> {
    let mut by_name: HashMap<String, Vec<usize>> = HashMap::with_capacity(tables.len());
    for (table_index, table) in tables.iter().enumerate() {
        by_name.entry(table.name.to_lower_case()).or_default().push(table_index);
    }
    by_name
}

/// Returns every split of `name` into `entity.member`, since either part may contain a dot.
fn split_qualified_name(name: &str) -> impl Iterator<Item = (&str, &str)> {
    name.match_indices('.').map(|(dot, _)| (&name[..dot], &name[dot + 1..]))
}

fn mark_tables(
    tables: &[Table],
    name: &str,
    is_table_hidden: &mut [bool],
    removed_columns: &mut [Vec<String>],
) -> bool {
    let mut has_match = false;
    for (table_index, table) in tables.iter().enumerate() {
        if table.is_named(name) {
            (is_table_hidden[table_index], has_match) = (true, true);
        }
        for (_, member) in split_qualified_name(name).filter(|(entity_name, _)| table.is_named(entity_name)) {
            for column in table.columns.iter().filter(|column| column.name.eq_ignore_ascii_case(member)) {
                removed_columns[table_index].push(column.name.clone());
                has_match = true;
            }
        }
    }
    has_match
}

fn mark_graph(schema: &Schema, name: &str, hidden: &mut HiddenNames) -> bool {
    let nodes = schema.nodes.iter().map(|node| (&node.label, &node.properties, true));
    let relationships = schema.relationships.iter().map(|kind| (&kind.name, &kind.properties, false));
    let mut has_match = false;
    for (entity_name, properties, is_node) in nodes.chain(relationships) {
        if entity_name.eq_ignore_ascii_case(name) {
            if is_node { &mut hidden.labels } else { &mut hidden.types }.push(entity_name.clone());
            has_match = true;
        }
        for (_, member) in
            split_qualified_name(name).filter(|(requested, _)| requested.eq_ignore_ascii_case(entity_name))
        {
            let known_keys = properties.iter().flat_map(Properties::keys).chain(&schema.property_keys);
            let mut matching: Vec<&str> =
                known_keys.map(String::as_str).filter(|key| key.eq_ignore_ascii_case(member)).collect();
            matching.extend(properties.is_none().then_some(member));
            has_match |= !matching.is_empty();
            hidden.members.extend(matching.into_iter().map(|key| (entity_name.clone(), key.to_owned())));
        }
    }
    has_match
}

/// Hides what would show hidden data under another name: generated columns, views and partitions.
fn hide_dependents(tables: &[Table], is_table_hidden: &mut [bool], removed_columns: &mut [Vec<String>]) {
    for (table, removed) in tables.iter().zip(&mut *removed_columns) {
        while let Some(column) = table.columns.iter().find(|column| {
            !removed.contains(&column.name)
                && column.reads.iter().any(|read| removed.iter().any(|name| name.eq_ignore_ascii_case(read)))
        }) {
            removed.push(column.name.clone());
        }
    }
    let mut readers: HashMap<String, Vec<usize>> = HashMap::new();
    let mut opaque = Vec::new();
    for (table_index, table) in tables.iter().enumerate() {
        is_table_hidden[table_index] |= !table.columns.is_empty()
            && table.columns.iter().all(|column| removed_columns[table_index].contains(&column.name));
        opaque.extend((table.view && table.reads.is_none()).then_some(table_index));
        for name in table.reads.iter().flatten() {
            readers.entry(name.to_lower_case()).or_default().push(table_index);
        }
    }
    // A table and its partitions read each other, so hiding a dependent must not propagate back to its origin.
    let origins: Vec<usize> = (0..tables.len())
        .filter(|&table_index| is_table_hidden[table_index] || !removed_columns[table_index].is_empty())
        .collect();
    for origin in origins {
        let mut reached = HashSet::from([origin]);
        let mut pending = vec![origin];
        while let Some(table_index) = pending.pop() {
            let named = readers.get(&tables[table_index].name.to_lower_case()).into_iter().flatten();
            for &reader in named.chain(opaque.iter().filter(|_| table_index == origin)) {
                if reached.insert(reader) {
                    is_table_hidden[reader] = true;
                    pending.push(reader);
                }
            }
        }
    }
}

fn remove_from_graph(schema: &mut Schema, hidden: &HiddenNames) {
    let remove_hidden_properties = |entity_names: &[&String], properties: &mut Option<Properties>| {
        let is_hidden = |key: &String| {
            hidden.members.iter().any(|(entity_name, member)| member == key && entity_names.contains(&entity_name))
        };
        properties.iter_mut().for_each(|properties| properties.retain(|key, _| !is_hidden(key)));
    };
    schema.nodes.retain(|node| !hidden.labels.contains(&node.label));
    for node in &mut schema.nodes {
        // A node that carries two labels has one set of properties.
        let sharing =
            hidden.graph.nodes.iter().filter(|other| other.also.contains(&node.label)).map(|other| &other.label);
        remove_hidden_properties(
            &node.also.iter().chain([&node.label]).chain(sharing).collect::<Vec<_>>(),
            &mut node.properties,
        );
        node.also.retain(|label| !hidden.labels.contains(label));
    }
    schema.relationships.retain(|kind| {
        !hidden.types.contains(&kind.name) && !hidden.labels.contains(&kind.from) && !hidden.labels.contains(&kind.to)
    });
    for kind in &mut schema.relationships {
        remove_hidden_properties(&[&kind.name], &mut kind.properties);
    }
    schema.property_keys.retain(|key| !hidden.members.iter().any(|(_, member)| member == key));
}

fn new_unknown_name_error(option: &str, name: &str, schema: &Schema) -> Error {
    let mut names = Vec::new();
    for table in schema.tables.iter() {
        names.push(table.name.clone());
        names.extend(table.columns.iter().map(|column| format!("{}.{}", table.name, column.name)));
    }
    names.extend(schema.nodes.iter().map(|node| node.label.clone()));
    let suggestion = words::find_nearest(name, &mut names.iter().map(String::as_str));
    let suggestion = suggestion.map(|suggestion| format!(" Did you mean `{suggestion}`?")).unwrap_or_default();
    Error::config(format!("`{option}` names `{name}`, which matches nothing in the schema.{suggestion}"))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn create_visible_schema(hide: &[&str], scopes: Value) -> Result<VisibleSchema> {
        let key = json!({ "columns": ["user_id"], "table": "users", "references": ["id"] });
        let schema = json!({ "tables": [
            { "name": "users", "reads": ["users_2024"],
              "columns": [{ "name": "id" }, { "name": "ssn" }, { "name": "last_four", "reads": ["ssn"] }] },
            { "name": "users_2024", "columns": [{ "name": "id" }], "reads": ["users"] },
            { "name": "orders", "columns": [{ "name": "user_id" }], "foreignKeys": [key] },
            { "name": "staff", "view": true, "columns": [{ "name": "id" }], "reads": ["users"] },
            { "name": "admins", "view": true, "columns": [{ "name": "id" }], "reads": ["staff"] },
            { "name": "recent", "view": true, "columns": [{ "name": "id" }], "reads": ["orders"] },
            { "name": "opaque", "view": true, "columns": [{ "name": "id" }] },
        ]});
        let hide: Vec<String> = hide.iter().map(|name| name.to_string()).collect();
        VisibleSchema::new(
            serde_json::from_value(schema).unwrap(),
            &hide,
            &serde_json::from_value::<Vec<Scope>>(scopes).unwrap(),
        )
    }

    fn list_table_names(visible: &VisibleSchema) -> Vec<&str> {
        visible.schema.tables.iter().map(|table| table.name.as_str()).collect()
    }

    #[test]
    fn hiding_a_column_hides_its_dependents() {
        let visible = create_visible_schema(&["Users.SSN"], json!([])).unwrap();
        assert_eq!(list_table_names(&visible), ["users", "orders", "recent"]);
        assert_eq!(visible.schema.tables[0].columns.len(), 1);
        assert!(visible.is_partial(0) && !visible.is_partial(1));
        assert!(visible.mentions_hidden("Never show the SSN.") && !visible.mentions_hidden("users by id"));
    }

    #[test]
    #[cfg(feature = "sql")]
    fn scopes_intersect_and_drop_dangling_keys() {
        let visible =
            create_visible_schema(&[], json!([{ "orders": {}, "users": {} }, { "orders": {}, "recent": {} }])).unwrap();
        assert_eq!(list_table_names(&visible), ["orders"]);
        assert!(visible.schema.tables[0].foreign_keys.is_empty());
    }

    #[test]
    fn a_name_that_matches_nothing_is_an_error() {
        assert!(
            create_visible_schema(&["users.snn"], json!([])).unwrap_err().message.contains("Did you mean `users.ssn`?")
        );
        #[cfg(feature = "sql")]
        assert!(create_visible_schema(&[], json!([{ "order": {} }])).is_err());
    }
}
