//! Accumulates the schema that a sequence of DDL statements defines.

use std::collections::HashMap;

use super::super::cursor::QualifiedName;
use super::super::dependencies::{KnownNames, NameReferences, resolve_generated_columns, sort_and_dedup};
use super::super::keys;
use crate::dialect::Dialect;
use crate::dialect::sql::{SqlDialectSpec, get_pure_functions};
use crate::schema::{Column, ForeignKey, Schema, Table};

/// The pseudo-schema of temporary tables. No real schema can have this name.
pub(crate) const TEMPORARY_SCHEMA: &str = "\0";
pub(crate) const MAX_SEARCH_PATH_LENGTH: usize = 32;

#[derive(Clone, Default)]
pub(crate) struct ColumnDefinition {
    pub column: Column,
    /// Its index in [`SchemaBuilder::types`], if its type is an enum or a domain, which a later statement may alter.
    pub custom_type: Option<usize>,
    /// The name that the script gave to the constraint behind `check_values`.
    pub check_name: Option<String>,
}

#[derive(Clone)]
pub(crate) enum KeyKind {
    Primary,
    Unique,
    Foreign(ForeignKeyTarget),
}

#[derive(Clone)]
pub(crate) struct ForeignKeyTarget {
    pub path: QualifiedName,
    pub columns: Vec<String>,
    /// The table's index, if it existed when the key was created, and its count of column renames at that time.
    pub resolved: Option<(usize, usize)>,
}

#[derive(Clone)]
pub(crate) struct Key {
    pub name: String,
    pub columns: Vec<String>,
    pub kind: KeyKind,
}

#[derive(Default)]
pub(crate) struct TableEntry {
    /// Excludes the columns, keys and `reads`.
    pub table: Table,
    pub fields: Vec<ColumnDefinition>,
    pub keys: Vec<Key>,
    /// For a view or a virtual table, the names that it may depend on.
    pub mentions: Option<NameReferences>,
    /// The tables in a view's FROM.
    pub sources: Vec<usize>,
    /// A virtual table's module.
    pub module: Option<String>,
    pub parents: Vec<usize>,
    pub children: Vec<usize>,
    pub former_names: Vec<String>,
    pub renamed_columns: Vec<(String, String)>,
    pub dropped: bool,
}

pub(crate) struct SchemaBuilder {
    pub dialect: Dialect,
    pub entries: Vec<TableEntry>,
    /// Enums and domains, each as a column of its type would be.
    pub types: Vec<ColumnDefinition>,
    pub type_names: HashMap<String, usize>,
    /// The table of each unique index.
    pub indexes: HashMap<String, usize>,
    /// The schemas in which an unqualified name is resolved. A new table is created in the first.
    pub search_path: Vec<String>,
    pub known_names: KnownNames,
    pub extensions: Vec<String>,
    /// The functions that the script defines, which may overload an extension's.
    pub function_names: Vec<String>,
    /// How many columns have been copied from one table to another.
    pub copied_column_count: usize,
    by_name: HashMap<String, usize>,
}

impl SchemaBuilder {
    pub(crate) fn new(dialect: Dialect) -> Self {
        Self {
            dialect,
            entries: Vec::new(),
            types: Vec::new(),
            type_names: HashMap::new(),
            indexes: HashMap::new(),
            search_path: dialect.get_default_search_path(),
            known_names: KnownNames::default(),
            extensions: Vec::new(),
            function_names: Vec::new(),
            copied_column_count: 0,
            by_name: HashMap::new(),
        }
    }

    /// Qualifies `path` with the schema in which a new object of that name would be created.
    pub(crate) fn qualify_path(&self, path: QualifiedName) -> QualifiedName {
        let is_main =
            |schema: &String| !self.dialect.get_ddl_spec().supports_schemas && schema.eq_ignore_ascii_case("main");
        let schema = path.schema.filter(|schema| !is_main(schema)).or_else(|| self.search_path.first().cloned());
        QualifiedName { schema, ..path }
    }

    /// Returns the map key for `path`.
    pub(crate) fn get_lookup_key(&self, path: &QualifiedName) -> String {
        let QualifiedName { schema, name } = self.qualify_path(path.clone());
        let slot = format!("{}\0{name}", schema.unwrap_or_default());
        if SqlDialectSpec::for_dialect(self.dialect).folds_identifiers { slot } else { slot.to_ascii_lowercase() }
    }

    pub(crate) fn resolve_path(&self, names: &HashMap<String, usize>, path: &QualifiedName) -> Option<usize> {
        let in_schema = |schema: &String| {
            names.get(&self.get_lookup_key(&QualifiedName { schema: Some(schema.clone()), ..path.clone() }))
        };
        let fallback_schemas = self.search_path.iter().filter(|_| path.schema.is_none());
        names.get(&self.get_lookup_key(path)).or_else(|| fallback_schemas.filter_map(in_schema).next()).copied()
    }

    pub(crate) fn find_table(&self, path: &QualifiedName) -> Option<usize> {
        let temporary =
            QualifiedName { schema: path.schema.clone().or(Some(TEMPORARY_SCHEMA.into())), name: path.name.clone() };
        self.resolve_path(&self.by_name, &temporary).or_else(|| self.resolve_path(&self.by_name, path))
    }

    pub(crate) fn get_table_path(&self, table_index: usize) -> QualifiedName {
        let table = &self.entries[table_index].table;
        QualifiedName { schema: table.schema.clone(), name: table.name.clone() }
    }

    /// Creates an empty table. It reuses the index of a table that it replaces, which keys and views may reference.
    pub(crate) fn create_entry(&mut self, path: QualifiedName) -> usize {
        let QualifiedName { schema, name } = self.qualify_path(path.clone());
        let is_case_sensitive = SqlDialectSpec::for_dialect(self.dialect).has_case_sensitive_tables;
        let is_same = |&table_index: &usize| !is_case_sensitive || self.entries[table_index].table.name == name;
        let table_index =
            self.by_name.get(&self.get_lookup_key(&path)).copied().filter(is_same).unwrap_or(self.entries.len());
        if table_index == self.entries.len() {
            self.entries.push(TableEntry::default());
        }
        self.entries[table_index] =
            TableEntry { table: Table { schema, name, ..Table::default() }, ..TableEntry::default() };
        self.by_name.insert(self.get_lookup_key(&path), table_index);
        table_index
    }

    pub(crate) fn rename_table(&mut self, table_index: usize, to: QualifiedName) {
        let from = self.get_table_path(table_index);
        let to = QualifiedName { schema: to.schema.or(from.schema.clone()), ..to };
        self.by_name.remove(&self.get_lookup_key(&from));
        self.by_name.insert(self.get_lookup_key(&to), table_index);
        let entry = &mut self.entries[table_index];
        (entry.table.schema, entry.table.name) = (to.schema, to.name);
        entry.former_names.push(from.name);
    }

    pub(crate) fn drop_table(&mut self, table_index: usize) {
        for table_index in self.list_with_descendants(table_index) {
            self.by_name.remove(&self.get_lookup_key(&self.get_table_path(table_index)));
            self.entries[table_index].dropped = true;
        }
    }

    /// Returns a table's index and those of all its descendants.
    pub(crate) fn list_with_descendants(&self, table_index: usize) -> Vec<usize> {
        let mut family = vec![table_index];
        let mut next = 0;
        // The bound terminates an inheritance cycle, which no engine would accept.
        while let Some(&parent) = family.get(next).filter(|_| family.len() <= self.entries.len()) {
            let is_child =
                |&child: &usize| !self.entries[child].dropped && self.entries[child].parents.contains(&parent);
            family.extend(self.entries[parent].children.iter().copied().filter(is_child));
            next += 1;
        }
        family
    }

    pub(crate) fn add_inheritance(&mut self, parent: usize, child: usize) {
        self.entries[parent].children.push(child);
        self.entries[child].parents.push(parent);
    }

    pub(crate) fn build_schema(mut self) -> Schema {
        self.hide_shadow_tables();
        for table_index in 0..self.entries.len() {
            let is_orphan = self.entries[table_index].sources.iter().any(|&source| self.entries[source].dropped);
            let entry = &mut self.entries[table_index];
            entry.dropped |= is_orphan && self.dialect.get_ddl_spec().drop_table_cascades;
            entry.dropped |= entry.table.schema.as_deref() == Some(TEMPORARY_SCHEMA);
            for alias in entry.former_names.iter().chain([&entry.table.name]).filter(|_| !entry.dropped) {
                self.known_names.add_table(alias, &entry.table.name);
            }
        }
        let mut tables: Vec<Table> = (0..self.entries.len())
            .filter(|&table_index| !self.entries[table_index].dropped)
            .map(|table_index| self.build_table(table_index))
            .collect();
        keys::normalize_keys(&mut tables);
        let search_path = if self.dialect.get_ddl_spec().treats_databases_as_schemas {
            self.search_path
        } else {
            self.dialect.get_default_search_path()
        };
        let extensions = sort_and_dedup(self.extensions);
        let pure_functions = extensions.iter().flat_map(|extension| get_pure_functions(extension)).map(str::to_owned);
        let pure_functions =
            sort_and_dedup(pure_functions.filter(|name| !self.function_names.contains(name)).collect());
        Schema { tables, search_path, pure_functions, ..Schema::default() }
    }

    fn build_table(&self, table_index: usize) -> Table {
        let entry = &self.entries[table_index];
        let mut table =
            Table { columns: entry.fields.iter().map(|f| self.build_column(f)).collect(), ..entry.table.clone() };
        resolve_generated_columns(&mut table.columns);
        let parents = entry.parents.iter().map(|&parent| &self.entries[parent]).filter(|parent| !parent.dropped);
        let inherited = parents.clone().filter(|_| entry.table.partition).flat_map(|parent| &parent.keys);
        for key in entry.keys.iter().chain(inherited) {
            match &key.kind {
                KeyKind::Primary => table.primary_key = key.columns.clone(),
                KeyKind::Unique => table.unique.push(key.columns.clone()),
                KeyKind::Foreign(target) => table.foreign_keys.extend(self.build_foreign_key(&key.columns, target)),
            }
        }
        let children = entry.children.iter().map(|&child| &self.entries[child]);
        let related = parents.chain(children.filter(|child| !child.dropped && child.parents.contains(&table_index)));
        let related = sort_and_dedup(related.map(|other| other.table.name.clone()).collect());
        table.reads = match &entry.mentions {
            Some(mentions) => self.known_names.resolve_dependencies(mentions),
            None => (!related.is_empty()).then_some(related),
        };
        // Only a view can represent unknown dependencies.
        table.view |= entry.mentions.is_some() && table.reads.is_none();

        // SQLite alone lets a primary key be null, unless it is the rowid or there is none.
        let is_rowid =
            |column: &Column| table.primary_key.len() == 1 && column.data_type.eq_ignore_ascii_case("integer");
        for column in &mut table.columns {
            column.not_null |= table.primary_key.iter().any(|name| name.eq_ignore_ascii_case(&column.name))
                && (!self.dialect.get_ddl_spec().allows_null_in_primary_key || table.without_rowid || is_rowid(column));
        }
        table
    }

    fn build_column(&self, field: &ColumnDefinition) -> Column {
        let mut column = field.column.clone();
        if let Some(custom) = field.custom_type {
            let custom = &self.types[custom];
            let base = &custom.custom_type.map_or(custom, |base| &self.types[base]).column;
            let array = if column.data_type.ends_with("[]") && !base.data_type.ends_with("[]") { "[]" } else { "" };
            (column.data_type, column.labels) = (format!("{}{array}", base.data_type), base.labels.clone());
        }
        column
    }

    fn build_foreign_key(&self, columns: &[String], target: &ForeignKeyTarget) -> Option<ForeignKey> {
        let mut references = target.columns.clone();
        let table_index = match target.resolved {
            Some((table_index, rename_count)) if !self.entries[table_index].dropped => {
                for (old, new) in self.entries[table_index].renamed_columns.iter().skip(rename_count) {
                    replace_name(&mut references, old, new);
                }
                table_index
            }
            Some(_) if self.dialect.get_ddl_spec().drop_table_cascades => return None,
            // SQLite's migrations rebuild a table under its old name, and keys then find the new one.
            resolved => resolved
                .and_then(|(table_index, _)| self.find_table(&self.get_table_path(table_index)))
                .or_else(|| self.find_table(&target.path))?,
        };
        let QualifiedName { schema, name } = self.get_table_path(table_index);
        Some(ForeignKey { columns: columns.to_vec(), table: name, schema, references })
    }
}

impl TableEntry {
    /// Returns the index of the column `name`, preferring an exact match to a case-insensitive one.
    pub(crate) fn find_column_index(&self, name: &str) -> Option<usize> {
        let exact = self.fields.iter().position(|field| field.column.name == name);
        exact.or_else(|| self.fields.iter().position(|field| field.column.name.eq_ignore_ascii_case(name)))
    }
}

pub(crate) fn replace_name(names: &mut [String], old: &str, new: &str) {
    names.iter_mut().filter(|name| name.eq_ignore_ascii_case(old)).for_each(|name| new.clone_into(name));
}
