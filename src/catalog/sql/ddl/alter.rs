//! ALTER TABLE and ALTER TYPE.

use super::super::cursor::{Cursor, QualifiedName};
use super::schema_builder::{ColumnDefinition, KeyKind, SchemaBuilder, replace_name};
use super::{StatementResult, format_expected_error};

impl SchemaBuilder {
    pub(crate) fn alter_table(&mut self, table_index: usize, actions: Cursor) -> StatementResult {
        for mut action in actions.split_at_commas() {
            if action.consume_sequence("ADD") {
                self.add_column_or_constraint(table_index, action)?;
            } else if action.consume_sequence("DROP") {
                self.drop_column_or_constraint(table_index, action);
            } else if action.consume_sequence("RENAME") {
                self.apply_rename_action(table_index, action).ok_or("RENAME needs a new name")?;
            } else if action.consume_sequence("ALTER") {
                self.list_with_descendants(table_index)
                    .into_iter()
                    .for_each(|table_index| self.alter_column(table_index, action).unwrap_or_default());
            } else if action.is_at("MODIFY CHANGE") {
                self.redefine_column(table_index, action)?;
            } else if action.consume_sequence("SET SCHEMA") {
                self.rename_table(
                    table_index,
                    QualifiedName { schema: action.parse_name(), ..self.get_table_path(table_index) },
                );
            } else if !self.eat_table_comment(table_index, &mut action) {
                self.alter_inheritance(table_index, action);
            }
        }
        Ok(())
    }

    fn add_column_or_constraint(&mut self, table_index: usize, mut rest: Cursor) -> StatementResult {
        let is_partition = self.dialect.get_ddl_spec().supports_partition_clauses
            && (rest.is_at("PARTITION") || rest.consume_sequence("SYSTEM VERSIONING"));
        if is_partition || self.add_constraints(table_index, rest)? {
            return Ok(());
        }
        rest.consume_sequence("COLUMN");
        rest.consume_sequence("IF NOT EXISTS");
        for definition in rest.consume_parenthesized().unwrap_or(rest).split_at_commas() {
            let field = self.read_column(table_index, definition)?;
            for table_index in self.list_with_descendants(table_index) {
                if !self.entries[table_index].fields.iter().any(|other| other.column.name == field.column.name) {
                    self.insert_column(table_index, field.clone())?;
                    self.reposition_column(table_index, self.entries[table_index].fields.len() - 1, definition);
                }
            }
        }
        Ok(())
    }

    /// Moves a column according to MySQL's trailing `FIRST` or `AFTER name`.
    fn reposition_column(&mut self, table_index: usize, from: usize, definition: Cursor) {
        let entry = &mut self.entries[table_index];
        let to = match definition.rest {
            _ if !self.dialect.get_ddl_spec().supports_column_positions => None,
            [_, _, .., last] if last.is("FIRST") => Some(0),
            [_, _, .., word, name] if word.is("AFTER") => {
                entry.find_column_index(&name.decode_value()).map(|index| index + usize::from(index < from))
            }
            _ => None,
        };
        if let Some(to) = to {
            let field = entry.fields.remove(from);
            entry.fields.insert(to, field);
        }
    }

    fn drop_column_or_constraint(&mut self, table_index: usize, mut rest: Cursor) {
        let spec = self.dialect.get_ddl_spec();
        if rest.consume_sequence("PRIMARY KEY") {
            return self.entries[table_index].keys.retain(|key| !matches!(key.kind, KeyKind::Primary));
        }
        // In MySQL a foreign key and an index may share a name.
        let is_foreign = rest.consume_sequence("FOREIGN KEY");
        let is_index = spec.supports_inline_indexes && rest.consume_any("INDEX KEY");
        let is_key = is_foreign
            || is_index
            || rest.consume_any("CONSTRAINT CHECK")
            || (spec.supports_partition_clauses && rest.consume_sequence("PARTITION"));
        rest.consume_sequence("COLUMN");
        rest.consume_sequence("IF EXISTS");
        let Some(name) = rest.parse_name() else { return };
        if is_key {
            for ColumnDefinition { column, check_name, .. } in &mut self.entries[table_index].fields {
                // An unnamed constraint is `table_column_check` in PostgreSQL, and `table_chk_1` in MySQL.
                let is_default_name = || name.ends_with(&format!("_{}_check", column.name)) || name.contains("_chk_");
                if check_name.as_ref().map_or_else(is_default_name, |own| own.eq_ignore_ascii_case(&name)) {
                    column.check_values.clear();
                }
            }
            let is_retained = |role: &KeyKind| if matches!(role, KeyKind::Foreign(_)) { is_index } else { is_foreign };
            return self.entries[table_index]
                .keys
                .retain(|key| !key.name.eq_ignore_ascii_case(&name) || is_retained(&key.kind));
        }
        for table_index in self.list_with_descendants(table_index) {
            let entry = &mut self.entries[table_index];
            let Some(column_index) = entry.find_column_index(&name) else { continue };
            entry.fields.remove(column_index);
            entry.keys.retain_mut(|key| {
                let before = key.columns.len();
                key.columns.retain(|column| !column.eq_ignore_ascii_case(&name));
                key.columns.len() == before || (spec.drop_column_shrinks_keys && !key.columns.is_empty())
            });
        }
    }

    fn apply_rename_action(&mut self, table_index: usize, mut rest: Cursor) -> Option<()> {
        if rest.consume_any("TO AS") || !(rest.is_at_offset(1, "TO") || rest.is_at_offset(2, "TO")) {
            self.rename_table(table_index, rest.parse_qualified_name()?);
            return Some(());
        }
        let is_key = !rest.is_at_offset(1, "TO") && !rest.next_token()?.is("COLUMN");
        let (old, _, new) = (rest.parse_name()?, rest.next_token(), rest.parse_name()?);
        if is_key {
            self.rename_key(table_index, &old, &new);
        } else {
            self.list_with_descendants(table_index)
                .into_iter()
                .for_each(|table_index| self.rename_column(table_index, &old, &new));
        }
        Some(())
    }

    pub(crate) fn rename_key(&mut self, table_index: usize, old: &str, new: &str) {
        let keys = self.entries[table_index].keys.iter_mut().filter(|key| key.name.eq_ignore_ascii_case(old));
        keys.for_each(|key| new.clone_into(&mut key.name));
    }

    fn rename_column(&mut self, table_index: usize, old: &str, new: &str) {
        let entry = &mut self.entries[table_index];
        let Some(column_index) = entry.find_column_index(old).filter(|_| old != new) else { return };
        new.clone_into(&mut entry.fields[column_index].column.name);
        entry.fields.iter_mut().for_each(|field| replace_name(&mut field.column.reads, old, new));
        entry.keys.iter_mut().for_each(|key| replace_name(&mut key.columns, old, new));
        entry.renamed_columns.push((old.to_owned(), new.to_owned()));
    }

    fn alter_column(&mut self, table_index: usize, mut rest: Cursor) -> Option<()> {
        rest.consume_sequence("COLUMN");
        let column_index = self.entries[table_index].find_column_index(&rest.parse_name()?)?;
        let retyped = (rest.consume_sequence("SET DATA TYPE") || rest.consume_sequence("TYPE"))
            .then(|| self.read_type(&mut rest));
        let ColumnDefinition { column, custom_type: custom, .. } = &mut self.entries[table_index].fields[column_index];
        if let Some(new) = retyped {
            (column.data_type, column.labels, *custom) = (new.column.data_type, new.column.labels, new.custom_type);
        } else if rest.is_at_offset(1, "NOT") {
            column.not_null = rest.is_at("SET");
        } else if rest.is_at_offset(1, "VISIBLE INVISIBLE") {
            column.invisible = rest.is_at_offset(1, "INVISIBLE");
        } else if rest.consume_sequence("SET EXPRESSION AS") {
            column.reads.extend(super::table::collect_names(rest));
        }
        Some(())
    }

    /// MySQL's `MODIFY name …` and `CHANGE old new …`.
    fn redefine_column(&mut self, table_index: usize, mut rest: Cursor) -> StatementResult {
        let renames = rest.next_token().is_some_and(|token| token.is("CHANGE"));
        rest.consume_sequence("COLUMN");
        let is_optional = rest.consume_sequence("IF EXISTS");
        let mut after_name = rest;
        let old = after_name.parse_name().ok_or_else(|| format_expected_error("a column's name", rest))?;
        let Some(column_index) = self.entries[table_index].find_column_index(&old) else {
            return if is_optional { Ok(()) } else { Err(format!("it has no column `{old}`")) };
        };
        let definition = if renames { after_name } else { rest };
        let field = self.read_column(table_index, definition)?;
        self.rename_column(table_index, &old, &field.column.name);
        self.entries[table_index].fields[column_index] = field;
        self.reposition_column(table_index, column_index, definition);
        Ok(())
    }

    fn alter_inheritance(&mut self, table_index: usize, mut action: Cursor) -> Option<()> {
        let is_partition = action.is_at_offset(1, "PARTITION");
        let attaches = action.consume_sequence("ATTACH PARTITION") || action.consume_sequence("INHERIT");
        if !(attaches || action.consume_sequence("DETACH PARTITION") || action.consume_sequence("NO INHERIT")) {
            return None;
        }
        let other = self.find_table(&action.parse_qualified_name()?)?;
        let (parent, child) = if is_partition { (table_index, other) } else { (other, table_index) };
        self.entries[child].table.partition = is_partition && attaches;
        if attaches {
            self.add_inheritance(parent, child);
        } else {
            self.entries[child].parents.retain(|&other_parent| other_parent != parent);
        }
        Some(())
    }

    pub(crate) fn alter_type(&mut self, mut rest: Cursor) -> Option<()> {
        let path = rest.parse_qualified_name()?;
        let type_index = self.resolve_path(&self.type_names, &path)?;
        let column = &mut self.types[type_index].column;
        if rest.consume_sequence("ADD VALUE") {
            rest.consume_sequence("IF NOT EXISTS");
            let label = rest.parse_string().filter(|label| !column.labels.contains(label))?;
            let is_after = rest.next_token().is_some_and(|token| token.is("AFTER"));
            let neighbor_index =
                rest.parse_string().and_then(|other| column.labels.iter().position(|label| *label == other));
            column
                .labels
                .insert(neighbor_index.map_or(column.labels.len(), |index| index + usize::from(is_after)), label);
        } else if rest.consume_sequence("RENAME VALUE") {
            let (old, _, new) = (rest.parse_string()?, rest.next_token(), rest.parse_string()?);
            *column.labels.iter_mut().find(|label| **label == old)? = new;
        } else if rest.consume_sequence("RENAME TO") {
            let name = rest.parse_name()?;
            if column.data_type == path.name {
                column.data_type.clone_from(&name);
            }
            self.type_names.remove(&self.get_lookup_key(&path));
            self.type_names.insert(self.get_lookup_key(&QualifiedName { name, ..path }), type_index);
        }
        Some(())
    }
}
