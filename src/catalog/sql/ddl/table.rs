//! CREATE TABLE, with the columns and keys that ALTER TABLE can also add.

use super::super::cursor::{Cursor, QualifiedName};
use super::super::dependencies::NameReferences;
use super::super::tokens::Token;
use super::super::{check_list, types};
use super::schema_builder::{ColumnDefinition, ForeignKeyTarget, Key, KeyKind, SchemaBuilder};
use super::{MAX_COLUMNS, StatementResult, format_column_limit_error, format_expected_error};
use crate::schema::Column;

/// The words that end a column's type.
const COLUMN_OPTIONS: &str = "CONSTRAINT PRIMARY NOT NULL UNIQUE CHECK DEFAULT COLLATE REFERENCES GENERATED AS USING";

impl SchemaBuilder {
    pub(crate) fn create_table(&mut self, path: QualifiedName, mut rest: Cursor) -> StatementResult {
        let table_index = self.create_entry(path);
        if rest.consume_sequence("LIKE") {
            return self.copy_like(table_index, rest);
        }
        if rest.consume_sequence("PARTITION OF") {
            self.entries[table_index].table.partition = true;
            return self.inherit_columns(table_index, rest);
        }
        // The columns of a typed table are its type's, which stay unknown.
        if rest.is_at("OF") {
            return Ok(());
        }
        let opening = rest;
        let is_query =
            |cursor: Cursor| cursor.is_at("SELECT WITH") || (cursor.is_at("(") && cursor.is_at_offset(1, "SELECT"));
        let elements = if is_query(rest) { None } else { rest.consume_parenthesized() };
        let mut options = rest.consume_until("AS SELECT");
        let has_query = rest.consume_sequence("AS") || rest.is_at("SELECT");
        if has_query && (elements.is_none() || !self.dialect.get_ddl_spec().merges_declared_and_selected_columns) {
            return self.infer_columns(table_index, elements, rest);
        }
        let Some(elements) = elements else {
            return match is_query(opening) {
                true => self.infer_columns(table_index, None, opening),
                false if opening.is_at("(") => Err("its `(` is never closed".into()),
                false => Err(format_expected_error("`(` and its columns", opening)),
            };
        };
        self.entries[table_index].table.comment = get_trailing_comment(&opening.rest[..1]);
        while !options.is_empty() {
            if options.consume_sequence("INHERITS") {
                for parent in options.consume_parenthesized().map(Cursor::split_at_commas).unwrap_or_default() {
                    self.inherit_columns(table_index, parent)?;
                }
            } else if options.consume_sequence("WITHOUT ROWID") {
                self.entries[table_index].table.without_rowid = true;
            } else if options.consume_sequence("UNION") {
                // MySQL's MERGE engine shows other tables' rows.
                options.consume_sequence("=");
                self.entries[table_index].mentions = options.consume_parenthesized().map(NameReferences::from_tokens);
            } else if !self.eat_table_comment(table_index, &mut options) {
                options.skip_balanced();
            }
        }
        self.add_elements(table_index, elements)?;
        if has_query {
            // MySQL adds the query's columns to those listed.
            self.entries[table_index].fields.clear();
        }
        Ok(())
    }

    fn add_elements(&mut self, table_index: usize, mut elements: Cursor) -> StatementResult {
        while !elements.is_empty() {
            let start = elements.rest;
            let mut element = elements.consume_until(",");
            elements.next_token();
            if self.dialect.get_ddl_spec().supports_like_element && element.consume_sequence("LIKE") {
                self.copy_like(table_index, element)?;
            } else if !self.add_constraints(table_index, element)? {
                let mut field = self.read_column(table_index, element)?;
                let with_comma = &start[..start.len() - elements.rest.len()];
                field.column.comment = field.column.comment.or_else(|| get_trailing_comment(with_comma));
                self.insert_column(table_index, field)?;
            }
        }
        Ok(())
    }

    /// Consumes MySQL's `COMMENT = '…'`, if it is next.
    pub(crate) fn eat_table_comment(&mut self, table_index: usize, options: &mut Cursor) -> bool {
        let has_comment = options.consume_sequence("COMMENT =") || options.consume_sequence("COMMENT");
        if has_comment {
            self.entries[table_index].table.comment = options.parse_string().filter(|text| !text.is_empty());
        }
        has_comment
    }

    /// Adds a column, replacing an inherited column of the same name.
    pub(crate) fn insert_column(&mut self, table_index: usize, mut field: ColumnDefinition) -> StatementResult {
        let entry = &mut self.entries[table_index];
        let is_same = |other: &ColumnDefinition| other.column.name == field.column.name;
        match if entry.parents.is_empty() { None } else { entry.fields.iter().position(is_same) } {
            Some(column_index) => {
                field.column.not_null |= entry.fields[column_index].column.not_null;
                entry.fields[column_index] = field;
            }
            None if entry.fields.len() == MAX_COLUMNS => return Err(format_column_limit_error()),
            None => entry.fields.push(field),
        }
        Ok(())
    }

    fn resolve_source_table(&self, mut name: Cursor) -> Result<usize, String> {
        let path = name.parse_qualified_name().ok_or_else(|| format_expected_error("a table's name", name))?;
        self.find_table(&path)
            .ok_or_else(|| format!("source table `{}` is not defined by an earlier statement", path.name))
    }

    fn inherit_columns(&mut self, table_index: usize, parent: Cursor) -> StatementResult {
        let parent = self.resolve_source_table(parent)?;
        self.add_inheritance(parent, table_index);
        for mut field in self.copy_columns(parent)? {
            field.column.comment = None;
            self.insert_column(table_index, field)?;
        }
        Ok(())
    }

    fn copy_like(&mut self, table_index: usize, like: Cursor) -> StatementResult {
        let source = self.resolve_source_table(like)?;
        if self.dialect.get_ddl_spec().like_copies_keys || like.rest.iter().any(|token| token.is_any_of("ALL INDEXES"))
        {
            let keys = self.entries[source].keys.iter().filter(|key| !matches!(key.kind, KeyKind::Foreign(_)));
            let keys: Vec<Key> = keys.cloned().collect();
            self.copied_column_count += keys.len();
            self.entries[table_index].keys.extend(keys);
        }
        let mut fields = self.copy_columns(source)?;
        if !self.dialect.get_ddl_spec().like_copies_keys
            && !like.rest.iter().any(|token| token.is_any_of("ALL CONSTRAINTS"))
        {
            fields.iter_mut().for_each(|field| field.column.check_values.clear());
        }
        fields.into_iter().try_for_each(|field| self.insert_column(table_index, field))
    }

    /// Reads a column's definition. The keys in it are added to the table, and the column is not.
    pub(crate) fn read_column(&mut self, table_index: usize, mut rest: Cursor) -> Result<ColumnDefinition, String> {
        let name = rest.parse_name().ok_or_else(|| format_expected_error("a column's name", rest))?;
        let spec = self.dialect.get_ddl_spec();
        let is_serial =
            spec.supports_serial_types && rest.is_at("serial serial2 serial4 serial8 bigserial smallserial");
        let mut field = self.read_type(&mut rest);
        if field.column.data_type.is_empty() && spec.requires_column_types {
            return Err(format!("column `{name}` has no type"));
        }
        let column = &mut field.column;
        column.not_null = is_serial;
        let mut label = None;
        while !rest.is_empty() {
            if rest.consume_sequence("CONSTRAINT") {
                label = rest.parse_name();
            } else if rest.consume_sequence("NOT NULL") || rest.consume_sequence("AS IDENTITY") {
                column.not_null = true;
            } else if rest.consume_sequence("PRIMARY KEY")
                || (spec.supports_inline_indexes && rest.consume_sequence("KEY"))
            {
                self.add_key(table_index, label.take(), vec![name.clone()], KeyKind::Primary);
            } else if rest.consume_sequence("UNIQUE KEY") || rest.consume_sequence("UNIQUE") {
                self.add_key(table_index, label.take(), vec![name.clone()], KeyKind::Unique);
            } else if rest.consume_sequence("REFERENCES") {
                let role = self.read_target(table_index, &mut rest)?;
                self.add_key(table_index, label.take(), vec![name.clone()], role);
            } else if rest.consume_sequence("AS") {
                column.reads = rest.consume_parenthesized().map(collect_names).unwrap_or_default();
            } else if let Some((checked, values)) = check_list::parse_constraint(rest) {
                rest.next_token();
                if checked.eq_ignore_ascii_case(&name) {
                    (column.check_values, field.check_name) = (values, label.take());
                }
            } else if rest.consume_sequence("COMMENT") {
                column.comment = rest.parse_string().filter(|text| !text.is_empty());
            } else if rest.consume_sequence("INVISIBLE") {
                column.invisible = true;
            } else {
                rest.skip_balanced();
            }
        }
        column.name = name;
        Ok(field)
    }

    /// Consumes a type and returns an unnamed column of that type.
    pub(crate) fn read_type(&self, rest: &mut Cursor) -> ColumnDefinition {
        let start = rest.rest;
        let ends = |rest: &Cursor, is_first: bool| {
            rest.is_at(COLUMN_OPTIONS)
                || (!is_first && rest.is_at("CHARACTER") && rest.is_at_offset(1, "SET"))
                || (!is_first && rest.is_at(self.dialect.get_ddl_spec().extra_column_options))
        };
        while !rest.is_empty() && !ends(rest, rest.rest.len() == start.len()) {
            rest.skip_balanced();
        }
        let type_tokens = rest.with_tokens(&start[..start.len() - rest.rest.len()]);
        let (data_type, labels) = types::normalize_type(type_tokens);
        let named = if self.types.is_empty() { None } else { { type_tokens }.parse_qualified_name() };
        let custom = named.and_then(|path| self.resolve_path(&self.type_names, &path));
        ColumnDefinition {
            column: Column { data_type, labels, ..Column::default() },
            custom_type: custom,
            check_name: None,
        }
    }

    /// Parses `rest` if it is a table constraint or index, and returns whether it was.
    pub(crate) fn add_constraints(&mut self, table_index: usize, mut rest: Cursor) -> Result<bool, String> {
        let spec = self.dialect.get_ddl_spec();
        let is_constraint = rest.is_at("CONSTRAINT PRIMARY UNIQUE CHECK FOREIGN")
            || (spec.supports_inline_indexes
                && (rest.is_at("KEY INDEX FULLTEXT SPATIAL")
                    || rest.consume_sequence("PERIOD FOR")
                    || rest.consume_sequence("VECTOR KEY")))
            || (spec.supports_exclude_and_not_null_constraints
                && (rest.is_at("NOT") || (rest.is_at("EXCLUDE") && rest.is_at_offset(1, "USING ("))));
        // SQLite needs no comma between two.
        let mut label = None;
        while is_constraint && !rest.is_empty() {
            if rest.consume_sequence("CONSTRAINT") {
                label = if rest.is_at("PRIMARY UNIQUE CHECK FOREIGN") { None } else { rest.parse_name() };
            } else if rest.consume_sequence("NOT NULL") {
                let entry = &mut self.entries[table_index];
                if let Some(column_index) = rest.parse_name().and_then(|name| entry.find_column_index(&name)) {
                    entry.fields[column_index].column.not_null = true;
                }
            } else if let Some((name, values)) = check_list::parse_constraint(rest) {
                rest.next_token();
                let entry = &mut self.entries[table_index];
                if let Some(column_index) = entry.find_column_index(&name) {
                    let field = &mut entry.fields[column_index];
                    (field.column.check_values, field.check_name) = (values, label.take());
                }
            } else if let Some(kind) = rest.rest.first().filter(|token| token.is_any_of("PRIMARY UNIQUE FOREIGN")) {
                rest.next_token();
                rest.consume_any("KEY INDEX");
                self.read_key(table_index, kind, label.take(), &mut rest)?;
            } else {
                rest.skip_balanced();
            }
        }
        Ok(is_constraint)
    }

    fn read_key(
        &mut self,
        table_index: usize,
        kind: &Token,
        label: Option<String>,
        rest: &mut Cursor,
    ) -> StatementResult {
        if rest.consume_sequence("USING INDEX") {
            let index = rest.parse_name().unwrap_or_default();
            for key in self.entries[table_index].keys.iter_mut().filter(|key| key.name == index) {
                key.kind = if kind.is("PRIMARY") { KeyKind::Primary } else { KeyKind::Unique };
                key.name = label.clone().unwrap_or_else(|| index.clone());
            }
            return Ok(());
        }
        let has_index_name = self.dialect.get_ddl_spec().supports_inline_indexes && !rest.is_at("USING");
        let index_name = if has_index_name { rest.parse_name() } else { None };
        rest.consume_until("(");
        if rest.is_empty() {
            return Err(format!("its {} key lists no columns", kind.raw.to_ascii_uppercase()));
        }
        let columns = rest.parse_name_list();
        let (label, role) = match kind.is("FOREIGN") {
            true if rest.consume_sequence("REFERENCES") => (label, self.read_target(table_index, rest)?),
            true => return Err(format_expected_error("REFERENCES", *rest)),
            false => (index_name.or(label), if kind.is("PRIMARY") { KeyKind::Primary } else { KeyKind::Unique }),
        };
        if let Some(columns) = columns {
            self.add_key(table_index, label, columns, role);
        }
        Ok(())
    }

    fn read_target(&self, table_index: usize, rest: &mut Cursor) -> Result<KeyKind, String> {
        let mut path = rest
            .parse_qualified_name()
            .ok_or_else(|| format_expected_error("a table's name after REFERENCES", *rest))?;
        if self.dialect.get_ddl_spec().resolves_references_in_table_schema {
            path.schema = path.schema.or_else(|| self.entries[table_index].table.schema.clone());
        }
        let resolved = self.find_table(&path).map(|target| (target, self.entries[target].renamed_columns.len()));
        Ok(KeyKind::Foreign(ForeignKeyTarget {
            path: self.qualify_path(path),
            columns: rest.parse_name_list().unwrap_or_default(),
            resolved,
        }))
    }

    /// Adds a key, under the name that the engine would give it if it has none, since DROP CONSTRAINT uses that.
    pub(crate) fn add_key(&mut self, table_index: usize, name: Option<String>, columns: Vec<String>, role: KeyKind) {
        let entry = &mut self.entries[table_index];
        let table = &entry.table.name;
        let name = name.unwrap_or_else(|| match (self.dialect.get_ddl_spec().uses_innodb_key_names, &role) {
            (true, KeyKind::Foreign(_)) => {
                let is_numbered = |key: &&Key| key.name.contains("_ibfk_");
                let last = entry.keys.iter().rev().take(MAX_COLUMNS).find(is_numbered);
                let number = last.and_then(|key| key.name.rsplit('_').next()?.parse::<u32>().ok());
                format!("{table}_ibfk_{}", number.unwrap_or(0).saturating_add(1))
            }
            (true, KeyKind::Unique) => columns.first().cloned().unwrap_or_default(),
            (_, KeyKind::Primary) => format!("{table}_pkey"),
            (_, KeyKind::Unique) => format!("{table}_{}_key", columns.join("_")),
            (_, KeyKind::Foreign(_)) => format!("{table}_{}_fkey", columns.join("_")),
        });
        entry.keys.push(Key { name, columns, kind: role });
    }
}

pub(crate) fn collect_names(expression: Cursor) -> Vec<String> {
    NameReferences::from_tokens(expression).names().map(str::to_owned).collect()
}

/// The `--` comment after a definition or its comma, as one line.
fn get_trailing_comment(tokens: &[Token]) -> Option<String> {
    let last = tokens.iter().rev().take(2);
    let comment = last.map(|token| token.trailing_comment).find(|comment| !comment.is_empty())?;
    let lines: Vec<&str> = comment.lines().map(|line| line.trim().trim_start_matches('-').trim()).collect();
    Some(lines.join(" ").trim().to_owned()).filter(|text| !text.is_empty())
}
