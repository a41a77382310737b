//! The graph that keys imply: a table is a label, a foreign key a relationship, and a link table a relationship with
//! properties.

use super::{ElementKind, Endpoint, Mapping, ROW_NUMBER_COLUMN};
use crate::schema::{Table, VisibleSchema};

/// A foreign key by indexes.
struct Reference {
    columns: Vec<usize>,
    source: usize,
    references: Vec<usize>,
}

pub(crate) fn populate_mapping(mapping: &mut Mapping, visible: &VisibleSchema) {
    let tables = &visible.schema.tables;
    let is_usable = |table: &Table| !table.partition && !table.columns.is_empty();
    let mut is_referenced = vec![false; tables.len()];
    let mut all: Vec<Vec<Reference>> = Vec::new();
    for (table, own) in tables.iter().zip(&mapping.sources) {
        let mut foreign_keys: Vec<Reference> = Vec::new();
        for key in &table.foreign_keys {
            let Some(source) = visible.find_key_target(key).filter(|&index| is_usable(&tables[index])) else {
                continue;
            };
            let (Some(columns), Some(references)) =
                (own.find_columns(&key.columns), mapping.sources[source].find_columns(&key.references))
            else {
                continue;
            };
            let is_duplicate = foreign_keys.iter().any(|other| other.columns == columns && other.source == source);
            if !columns.is_empty() && columns.len() == references.len() && !is_duplicate {
                is_referenced[source] = true;
                let insert_index = foreign_keys.partition_point(|other| other.columns <= columns);
                foreign_keys.insert(insert_index, Reference { columns, source, references });
            }
        }
        all.push(foreign_keys);
    }

    let mut nodes = vec![None; tables.len()];
    for (index, table) in tables.iter().enumerate().filter(|(_, table)| is_usable(table)) {
        if is_referenced[index] || !is_link_table(mapping, table, index, &all[index]) {
            let label = match (&table.schema, visible.find_tables_by_name(&table.name)) {
                (Some(schema), [_, _, ..]) => format!("{schema}_{}", table.name),
                _ => table.name.clone(),
            };
            nodes[index] = Some(mapping.add_kind(mapping.create_default_kind(index, label)));
        }
    }

    for (index, foreign_keys) in all.into_iter().enumerate().filter(|(index, _)| is_usable(&tables[*index])) {
        let ends = foreign_keys.into_iter().filter_map(|Reference { columns, source, references }| {
            Some(Endpoint { node: nodes[source]?, columns, references, comparable: true })
        });
        let Some(node) = nodes[index] else {
            let mut kind = ElementKind {
                ends: ends.collect(),
                ..mapping.create_default_kind(index, to_upper_snake_case(&tables[index].name))
            };
            kind.properties.retain(|column| !kind.ends.iter().any(|end| end.columns.contains(column)));
            mapping.add_relationship_kind(kind);
            continue;
        };
        for end in ends {
            let kind = mapping.create_default_kind(index, derive_type_name(mapping, index, &end));
            let own = Endpoint { node, columns: kind.key.clone(), references: kind.key.clone(), comparable: true };
            mapping.add_relationship_kind(ElementKind { ends: vec![own, end], properties: Vec::new(), ..kind });
        }
    }
}

/// Whether `table` is a link table: it has two foreign keys, and no identity apart from them.
fn is_link_table(mapping: &Mapping, table: &Table, index: usize, foreign_keys: &[Reference]) -> bool {
    let [first, second] = foreign_keys else { return false };
    let source = &mapping.sources[index];
    let paired = || first.columns.iter().chain(&second.columns);
    let contains_pair = |key: &Vec<usize>| paired().all(|column| key.contains(column));
    let has_only_keys =
        (0..source.columns.len()).all(|column| source.key.contains(&column) || paired().any(|&it| it == column));
    let is_unique = table.unique.iter().filter_map(|names| source.find_columns(names)).any(|key| contains_pair(&key));
    source.key == [ROW_NUMBER_COLUMN] || contains_pair(&source.key) || is_unique || has_only_keys
}

/// `customer_id` and `CustomerId` map to `CUSTOMER`. A composite key, or `id`, maps to the referenced table's name.
fn derive_type_name(mapping: &Mapping, source: usize, end: &Endpoint) -> String {
    let own = if let [column] = end.columns[..] {
        to_upper_snake_case(&mapping.sources[source].columns[column].name)
    } else {
        String::new()
    };
    match own.strip_suffix("_ID").unwrap_or(&own) {
        "" | "ID" => to_upper_snake_case(&mapping.kinds[end.node].names[0]),
        stem => stem.to_owned(),
    }
}

/// Converts `orderItems` to `ORDER_ITEMS`, Cypher's convention for relationship types.
fn to_upper_snake_case(name: &str) -> String {
    let (mut converted, mut previous) = (String::new(), ' ');
    for letter in name.chars() {
        if previous.is_ascii_lowercase() && letter.is_ascii_uppercase() {
            converted.push('_');
        }
        converted.push(if matches!(letter, ' ' | '-') { '_' } else { letter.to_ascii_uppercase() });
        previous = letter;
    }
    converted
}
