//! The mapping from tables to a property graph.

mod from_keys;
mod from_view;
mod view;

pub(crate) use view::*;

use super::value::ValueType;
use crate::dialect::sql::Type;
use crate::error::Result;
use crate::schema::{NodeType, RelationshipType, Schema, Table, VisibleSchema};

/// A sentinel column index for the row number, which is the key of a table that has none.
pub(super) const ROW_NUMBER_COLUMN: usize = usize::MAX;

#[derive(Debug, Default)]
pub(crate) struct Mapping {
    /// The labels and relationships, for the prompt and the Cypher checks.
    pub graph: VisibleSchema,
    /// One for each visible table.
    pub(super) sources: Vec<Source>,
    pub(super) kinds: Vec<ElementKind>,
}

#[derive(Debug)]
pub(super) struct Source {
    /// Set if the unqualified name would not resolve to the table.
    pub schema: Option<String>,
    pub name: String,
    pub columns: Vec<Column>,
    pub key: Vec<usize>,
}

#[derive(Debug)]
pub(super) struct Column {
    pub name: String,
    pub ty: ValueType,
    /// A type that Cypher lacks, such as an enum, a UUID or JSON, is read as its text.
    pub as_text: bool,
    /// A query can name it, but it is no part of the row.
    pub invisible: bool,
}

/// The nodes of one label, or the relationships that one table holds between two labels.
#[derive(Debug, Default)]
pub(super) struct ElementKind {
    /// What its elements' ids start with. Kinds share one only where they share no row.
    pub prefix: String,
    /// The label or type; or with `name_column`, the types that it may hold.
    pub names: Vec<String>,
    pub name_column: Option<usize>,
    pub source: usize,
    pub key: Vec<usize>,
    pub properties: Vec<usize>,
    /// A column, and the text that it holds in this kind's rows.
    pub filters: Vec<(usize, String)>,
    /// None for nodes; the start and the end for relationships.
    pub ends: Vec<Endpoint>,
}

#[derive(Debug)]
pub(super) struct Endpoint {
    /// An index into the kinds.
    pub node: usize,
    pub columns: Vec<usize>,
    /// The node's columns, one for each of `columns`.
    pub references: Vec<usize>,
    /// Whether the engine can compare the two as they are, rather than as text.
    pub comparable: bool,
}

impl Mapping {
    /// The graph that `view` describes, or without one the graph that the foreign keys imply.
    pub(crate) fn new(visible: &VisibleSchema, view: Option<&GraphView>) -> Result<Self> {
        let sources = visible.schema.tables.iter().map(|table| Source::new(visible, table)).collect();
        let mut mapping = Self { sources, ..Self::default() };
        match view {
            Some(view) => from_view::populate_mapping(&mut mapping, visible, view)?,
            None => from_keys::populate_mapping(&mut mapping, visible),
        }
        mapping.graph = VisibleSchema::unrestricted(mapping.build_schema());
        Ok(mapping)
    }

    /// A kind of every row and readable column of a source.
    fn create_default_kind(&self, source: usize, name: String) -> ElementKind {
        let Source { columns, key, .. } = &self.sources[source];
        let properties = (0..columns.len())
            .filter(|&index| columns[index].ty != ValueType::Bytes && !columns[index].invisible)
            .collect();
        ElementKind {
            prefix: escape_id_part(&name),
            names: vec![name],
            source,
            key: key.clone(),
            properties,
            ..ElementKind::default()
        }
    }

    fn add_kind(&mut self, kind: ElementKind) -> usize {
        self.kinds.push(kind);
        self.kinds.len() - 1
    }

    /// Adds relationships whose type others may have too, under a prefix of their own.
    fn add_relationship_kind(&mut self, mut kind: ElementKind) {
        let Source { schema, name, .. } = &self.sources[kind.source];
        for part in schema.iter().chain([name]) {
            kind.prefix += &format!("@{}", escape_id_part(part));
        }
        while self.kinds.iter().any(|other| other.source == kind.source && other.prefix == kind.prefix) {
            kind.prefix.push('@');
        }
        self.add_kind(kind);
    }

    fn build_schema(&self) -> Schema {
        let mut schema = Schema { modes: vec![crate::dialect::graph::CYPHER_5_MODE.into()], ..Schema::default() };
        for kind in &self.kinds {
            let columns = kind.properties.iter().map(|&index| &self.sources[kind.source].columns[index]);
            let properties =
                Some(columns.map(|column| (column.name.clone(), column.ty.get_display_name().to_owned())).collect());
            let [from, to] = &kind.ends[..] else {
                schema.nodes.push(NodeType { label: kind.names[0].clone(), properties, ..NodeType::default() });
                continue;
            };
            let label = |end: &Endpoint| self.kinds[end.node].names[0].clone();
            schema.relationships.extend(kind.names.iter().map(|name| RelationshipType {
                name: name.clone(),
                from: label(from),
                to: label(to),
                properties: properties.clone(),
            }));
        }
        schema
    }
}

impl Source {
    fn new(visible: &VisibleSchema, table: &Table) -> Self {
        let resolves_unqualified = visible.find_tables_by_name(&table.name).len() == 1
            && table.schema.as_ref().is_none_or(|schema| visible.schema.search_path.first() == Some(schema));
        let columns = table.columns.iter().map(|column| {
            let (ty, as_text) = to_cypher_type(&column.data_type.to_ascii_lowercase());
            Column { name: column.name.clone(), ty, as_text, invisible: column.invisible }
        });
        let schema = table.schema.clone().filter(|_| !resolves_unqualified);
        let mut source =
            Self { schema, name: table.name.clone(), columns: columns.collect(), key: vec![ROW_NUMBER_COLUMN] };
        let is_required =
            |names: &&Vec<String>| names.iter().all(|name| table.find_column(name).is_some_and(|it| it.not_null));
        let mut keys = [&table.primary_key].into_iter().chain(table.unique.iter().filter(is_required));
        if let Some(key) = keys.find_map(|names| source.find_columns(names).filter(|key| !key.is_empty())) {
            source.key = key;
        }
        source
    }

    fn find_column(&self, name: &str) -> Option<usize> {
        let exact = self.columns.iter().position(|column| column.name == name);
        exact.or_else(|| self.columns.iter().position(|column| column.name.eq_ignore_ascii_case(name)))
    }

    fn find_columns(&self, names: &[String]) -> Option<Vec<usize>> {
        names.iter().map(|name| self.find_column(name)).collect()
    }
}

/// The Cypher type of a column of type `declared`, and whether the column must be cast to text.
fn to_cypher_type(declared: &str) -> (ValueType, bool) {
    let ty = match Type::from_name(declared) {
        _ if declared == "tinyint(1)" => ValueType::Boolean,
        Type::Unknown => ValueType::Any,
        Type::Boolean => ValueType::Boolean,
        Type::Integer => ValueType::Integer,
        Type::Decimal => ValueType::Decimal,
        Type::Float => ValueType::Float,
        Type::Text => ValueType::Text,
        Type::Date => ValueType::Date,
        Type::Timestamp => ValueType::Timestamp,
        Type::Other => match declared.split('(').next().unwrap_or_default() {
            "blob" | "tinyblob" | "mediumblob" | "longblob" | "binary" | "varbinary" | "bytea" => ValueType::Bytes,
            "utinyint" | "usmallint" | "uinteger" | "ubigint" | "unsigned big int" | "year" => ValueType::Integer,
            "number" => ValueType::Decimal,
            "any" => ValueType::Any,
            _ => return (ValueType::Text, true),
        },
        _ => return (ValueType::Text, true),
    };
    (ty, false)
}

/// An id is parts joined by colons, and a trail is ids joined by commas, so both characters are escaped in a part.
pub(super) const ESCAPES: [(&str, &str); 3] = [("%", "%25"), (":", "%3A"), (",", "%2C")];

fn escape_id_part(name: &str) -> String {
    ESCAPES.iter().fold(name.to_owned(), |name, (plain, escaped)| name.replace(plain, escaped)).replace('@', "%40")
}
