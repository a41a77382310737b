//! The graph that a `GraphView` names. A part that needs something hidden is left out.

use super::{EdgeTableView, ElementKind, Endpoint, GraphView, Mapping, NodeView, ROW_NUMBER_COLUMN, RelationshipView};
use crate::error::{Error, Result};
use crate::schema::VisibleSchema;

const EDGE_COLUMNS: [&str; 5] = ["source_id", "source_name", "target_id", "target_name", "edge_type"];

enum PartError {
    Hidden,
    Invalid(String),
}

type PartResult<T> = Result<T, PartError>;

struct MappingBuilder<'a> {
    mapping: &'a mut Mapping,
    visible: &'a VisibleSchema,
    view: &'a GraphView,
}

pub(crate) fn populate_mapping(mapping: &mut Mapping, visible: &VisibleSchema, view: &GraphView) -> Result<()> {
    let mut builder = MappingBuilder { mapping, visible, view };
    let mut results = Vec::new();
    results.extend(view.nodes.iter().map(|node| builder.add_node(node)));
    results.extend(view.relationships.iter().map(|relationship| builder.add_relationship(relationship)));
    results.extend(view.edge_tables.iter().map(|table| builder.add_edge_table(table)));
    if results.is_empty() {
        return Err(Error::config(
            "`graph` names no nodes or relationships. Pass `graph: true` to derive them from keys.",
        ));
    }
    for result in results {
        if let Err(PartError::Invalid(problem)) = result {
            return Err(Error::config(format!("`graph` {problem}.")));
        }
    }
    Ok(())
}

/// Maps `PartError::Hidden` to `None`.
fn ignore_hidden(part: PartResult<usize>) -> PartResult<Option<usize>> {
    if matches!(part, Err(PartError::Hidden)) { Ok(None) } else { part.map(Some) }
}

impl MappingBuilder<'_> {
    fn resolve_source(&self, name: &str) -> PartResult<usize> {
        let tables = &self.visible.schema.tables;
        let named: Vec<usize> = (0..tables.len()).filter(|&index| tables[index].is_named(name)).collect();
        let unqualified = name.split_once('.').map_or(name, |(_, unqualified)| unqualified);
        let is_hidden = |hidden: &String| hidden.eq_ignore_ascii_case(name) || hidden.eq_ignore_ascii_case(unqualified);
        match named[..] {
            [only] => Ok(only),
            [] if self.visible.hidden.tables.iter().any(is_hidden) => Err(PartError::Hidden),
            [] => Err(PartError::Invalid(format!("names `{name}`, which matches no label or table"))),
            _ => Err(PartError::Invalid(format!("names `{name}`, which matches several tables. Add its schema"))),
        }
    }

    fn resolve_column(&self, source: usize, name: &str) -> PartResult<usize> {
        let source = &self.mapping.sources[source];
        source.find_column(name).ok_or_else(|| {
            let mut hidden = self.visible.hidden.members.iter();
            if hidden.any(|(table, column)| *table == source.name && column.eq_ignore_ascii_case(name)) {
                return PartError::Hidden;
            }
            PartError::Invalid(format!("names the column `{name}`, which `{}` does not have", source.name))
        })
    }

    fn resolve_columns(&self, source: usize, names: &[String]) -> PartResult<Vec<usize>> {
        names.iter().map(|name| self.resolve_column(source, name)).collect()
    }

    /// A kind with the `key` and `properties` given, or by default its table's key and every column but `used`.
    fn build_kind(
        &self,
        source: usize,
        name: &str,
        key: &[String],
        properties: &Option<Vec<String>>,
        used: &[usize],
    ) -> PartResult<ElementKind> {
        let mut kind = self.mapping.create_default_kind(source, name.to_owned());
        if !key.is_empty() {
            kind.key = self.resolve_columns(source, key)?;
        }
        let mut declared = Vec::new();
        for name in properties.iter().flatten() {
            declared.extend(ignore_hidden(self.resolve_column(source, name))?);
        }
        kind.properties
            .retain(|index| if properties.is_some() { declared.contains(index) } else { !used.contains(index) });
        Ok(kind)
    }

    fn find_label(&self, label: &str) -> Option<usize> {
        self.mapping.kinds.iter().position(|kind| kind.ends.is_empty() && kind.names[0] == label)
    }

    fn add_node(&mut self, NodeView { label, table, key, properties }: &NodeView) -> PartResult<()> {
        if self.find_label(label).is_some() {
            return Err(PartError::Invalid(format!("has the label `{label}` twice")));
        }
        let kind = self.build_kind(self.resolve_source(table)?, label, key, properties, &[])?;
        self.mapping.add_kind(kind);
        Ok(())
    }

    /// The nodes of a label, or else of a table, which becomes a label if it has none.
    fn resolve_node_kind(&mut self, name: &str) -> PartResult<usize> {
        let nodes = &self.view.nodes;
        if nodes.iter().any(|node| node.label == name) {
            return self.find_label(name).ok_or(PartError::Hidden);
        }
        let source = self.resolve_source(name)?;
        let mut declared =
            nodes.iter().filter(|node| self.resolve_source(&node.table).is_ok_and(|index| index == source));
        match (declared.next(), declared.next()) {
            (None, _) => Ok(self
                .find_label(name)
                .unwrap_or_else(|| self.mapping.add_kind(self.mapping.create_default_kind(source, name.into())))),
            (Some(node), None) => self.find_label(&node.label).ok_or(PartError::Hidden),
            _ => Err(PartError::Invalid(format!(
                "maps `{name}` to several labels, so an endpoint must name one of them"
            ))),
        }
    }

    fn build_end(&self, source: usize, columns: Vec<usize>, node: usize) -> PartResult<Endpoint> {
        let ElementKind { key, names, source: target, .. } = &self.mapping.kinds[node];
        if key == &[ROW_NUMBER_COLUMN] && self.visible.is_partial(*target) {
            return Err(PartError::Hidden);
        }
        if key == &[ROW_NUMBER_COLUMN] || key.len() != columns.len() {
            let problem = if key == &[ROW_NUMBER_COLUMN] {
                "has no key. Set `key` on its node"
            } else {
                "has a key with a different column count"
            };
            return Err(PartError::Invalid(format!(
                "joins `{}` to `{}`, which {problem}",
                self.mapping.sources[source].name, names[0]
            )));
        }
        let storage = |source: usize, index: usize| {
            let column = &self.mapping.sources[source].columns[index];
            (column.ty, column.as_text)
        };
        let comparable = columns.iter().zip(key).all(|(&own, &other)| storage(source, own) == storage(*target, other));
        Ok(Endpoint { node, columns, references: key.clone(), comparable })
    }

    fn add_relationship(&mut self, view: &RelationshipView) -> PartResult<()> {
        let source = self.resolve_source(&view.table)?;
        let (mut ends, mut used) = (Vec::new(), Vec::new());
        for (label, names) in [(&view.from, &view.from_columns), (&view.to, &view.to_columns)] {
            let node = self.resolve_node_kind(label)?;
            let end = self.build_end(source, self.resolve_columns(source, names)?, node)?;
            // A node's own columns are its properties, not its relationships'.
            let is_own = self.mapping.kinds[node].source == source;
            used.extend(
                (0..self.mapping.sources[source].columns.len()).filter(|index| is_own || end.columns.contains(index)),
            );
            ends.push(end);
        }
        let kind = self.build_kind(source, &view.name, &view.key, &view.properties, &used)?;
        self.mapping.add_relationship_kind(ElementKind { ends, ..kind });
        Ok(())
    }

    fn add_edge_table(&mut self, view: &EdgeTableView) -> PartResult<()> {
        if let Some(role) = view.columns.keys().find(|role| !EDGE_COLUMNS.contains(&role.as_str())) {
            return Err(PartError::Invalid(format!(
                "has `{role}` in `columns`, which takes {}",
                EDGE_COLUMNS.join(", ")
            )));
        }
        let is_pair = |pair: &Vec<String>| pair.len() == 2 && pair.iter().all(|kind| view.kinds.contains_key(kind));
        if let Some((name, _)) = view.types.iter().find(|(_, pairs)| !pairs.iter().all(is_pair)) {
            return Err(PartError::Invalid(format!("must map `{name}` to pairs of the names in `kinds`")));
        }
        let mut nodes = Vec::new();
        for (stored, name) in &view.kinds {
            nodes.extend(ignore_hidden(self.resolve_node_kind(name))?.map(|node| (stored, node)));
        }
        let source = self.resolve_source(&view.table)?;
        let used = self.resolve_columns(
            source,
            &EDGE_COLUMNS.map(|role| view.columns.get(role).map_or(role, String::as_str).to_owned()),
        )?;

        for &(from_name, from) in &nodes {
            for &(to_name, to) in &nodes {
                let joins = |pairs: &Vec<Vec<String>>| {
                    pairs.is_empty() || pairs.iter().any(|pair| pair[0] == *from_name && pair[1] == *to_name)
                };
                let names: Vec<String> =
                    view.types.iter().filter(|(_, pairs)| joins(pairs)).map(|(name, _)| name.clone()).collect();
                if names.is_empty() {
                    continue;
                }
                let ends =
                    match (self.build_end(source, vec![used[0]], from), self.build_end(source, vec![used[2]], to)) {
                        (Err(PartError::Hidden), _) | (_, Err(PartError::Hidden)) => continue,
                        (start, end) => vec![start?, end?],
                    };
                let kind = self.build_kind(source, &view.table, &view.key, &view.properties, &used)?;
                let filters = vec![(used[1], from_name.clone()), (used[3], to_name.clone())];
                let prefix = format!("@{}", kind.prefix);
                self.mapping.add_kind(ElementKind { prefix, names, name_column: Some(used[4]), filters, ends, ..kind });
            }
        }
        Ok(())
    }
}
