//! SQLite's virtual tables, the tables in which they keep their data, and the triggers that fill them.

use super::super::cursor::{Cursor, QualifiedName};
use super::super::dependencies::NameReferences;
use super::schema_builder::{ColumnDefinition, SchemaBuilder};
use super::{StatementResult, format_expected_error};
use crate::schema::Column;
use crate::text::WordSet;

/// Modules whose arguments are their columns, the suffixes of their shadow tables, and their invisible columns.
const MODULES: &[(WordSet, WordSet, &str)] = &[
    (WordSet("fts5"), WordSet("data idx content docsize config"), "rank"),
    (WordSet("fts3 fts4"), WordSet("content segments segdir docsize stat"), "docid"),
    (WordSet("rtree rtree_i32"), WordSet("node parent rowid"), ""),
];
const MAX_SUFFIX_WORDS: usize = 4;

fn find_module(module: &str) -> Option<(WordSet, &'static str)> {
    let entry = MODULES.iter().find(|(names, ..)| names.contains(module))?;
    Some((entry.1, entry.2))
}

impl SchemaBuilder {
    pub(crate) fn create_virtual_table(&mut self, path: QualifiedName, mut rest: Cursor) -> StatementResult {
        let module = if rest.consume_sequence("USING") { rest.rest.first() } else { None };
        let module = module
            .ok_or_else(|| format_expected_error("USING and a module", rest))?
            .decode_value()
            .to_ascii_lowercase();
        let (name, index) = (path.name.clone(), self.create_entry(path));
        let mut mentions = NameReferences::default();
        let mut columns = Vec::new();
        let arguments = { rest.with_tokens(&rest.rest[1..]) }
            .consume_parenthesized()
            .map(Cursor::split_at_commas)
            .unwrap_or_default();
        for mut argument in arguments {
            if argument.is_at_offset(1, "=") || argument.is_at("tokenize") {
                argument.rest.iter().skip(2).for_each(|value| mentions.add_name(&value.decode_value()));
            } else {
                argument.consume_sequence("+");
                columns.extend(argument.parse_name().map(|name| Column { name, ..Column::default() }));
            }
        }
        match find_module(&module) {
            None => (mentions, columns) = (NameReferences::from_tokens(rest), Vec::new()),
            Some((_, "")) => {}
            Some((_, extra)) => {
                if columns.is_empty() {
                    columns.push(Column { name: "content".into(), ..Column::default() });
                }
                let invisible = |name| Column { name, invisible: true, ..Column::default() };
                columns.extend([invisible(name), invisible(extra.into())]);
                // MATCH on any column can search all the others, so each is recorded as reading the next.
                for index in 0..columns.len() {
                    columns[index].reads = vec![columns[(index + 1) % columns.len()].name.clone()];
                }
            }
        }
        (self.entries[index].mentions, self.entries[index].module) = (Some(mentions), Some(module));
        columns.into_iter().try_for_each(|column| {
            self.insert_column(index, ColumnDefinition { column, ..ColumnDefinition::default() })
        })
    }

    /// A virtual table that a trigger writes to is assumed to copy every table that the trigger references.
    pub(crate) fn create_trigger(&mut self, trigger: Cursor) {
        let mentions = NameReferences::from_tokens(trigger);
        let names = super::super::dependencies::sort_and_dedup(mentions.names().map(str::to_owned).collect());
        let tables: Vec<usize> =
            names.into_iter().filter_map(|name| self.find_table(&QualifiedName { schema: None, name })).collect();
        let (copies, sources): (Vec<usize>, Vec<usize>) =
            tables.iter().partition(|&&index| self.entries[index].module.is_some());
        let mut head = trigger;
        head.consume_until("ON");
        head.next_token();
        let trigger_table = head.parse_qualified_name().map(|path| path.name);
        let sources: Vec<String> =
            sources.iter().map(|&index| self.entries[index].table.name.clone()).chain(trigger_table).collect();
        for index in copies {
            let mentions = self.entries[index].mentions.get_or_insert_default();
            sources.iter().for_each(|name| mentions.add_name(name));
        }
    }

    /// Excludes shadow tables, which store a virtual table's data in its internal format.
    pub(crate) fn hide_shadow_tables(&mut self) {
        if self.entries.iter().all(|entry| entry.module.is_none()) {
            return;
        }
        for index in 0..self.entries.len() {
            let path = self.get_table_path(index);
            for (separator_offset, _) in path.name.rmatch_indices('_').take(MAX_SUFFIX_WORDS) {
                let virtual_table = self.find_table(&QualifiedName {
                    name: path.name[..separator_offset].to_owned(),
                    schema: path.schema.clone(),
                });
                let Some(module) =
                    virtual_table.and_then(|virtual_table| self.entries[virtual_table].module.as_deref())
                else {
                    continue;
                };
                let shadows = find_module(module).map(|(suffixes, _)| suffixes);
                let entry = &mut self.entries[index];
                match shadows {
                    Some(suffixes) if suffixes.contains(&path.name[separator_offset + 1..]) => {
                        entry.dropped = true;
                        self.known_names.add_opaque(&path.name);
                    }
                    Some(_) => {}
                    None => entry.mentions.get_or_insert_default().add_name(&path.name[..separator_offset]),
                }
            }
        }
    }
}
