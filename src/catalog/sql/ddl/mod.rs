//! Parses DDL from dumps and migrations into a schema. Statements that do not affect the schema are skipped.

mod alter;
mod schema_builder;
mod script;
mod table;
#[cfg(test)]
mod tests;
mod view;
mod virtual_table;

pub(super) use schema_builder::{ColumnDefinition, SchemaBuilder};

use self::schema_builder::KeyKind;
use self::script::{StatementSplitter, consume_modifiers, new_line_error};
use super::cursor::{Cursor, QualifiedName};
use super::tokens::Token;
use super::types;
use crate::dialect::Dialect;
use crate::error::{Error, Result};
use crate::schema::Schema;

/// SQLite's hard limit, which is far above the other engines' limits.
const MAX_COLUMNS: usize = 32_767;
const MAX_COPIED_COLUMNS: usize = 1_000_000;
/// Object kinds other than TABLE that CREATE follows with a name and a parenthesis.
const OTHER_OBJECTS: &str = "PROCEDURE STATISTICS COLLATION SECRET PERSISTENT OPERATOR";
const OTHER_LANGUAGES: &str = "plperl plpython3u pltcl plv8";

/// The error is a clause that describes the problem with the statement.
type StatementResult = std::result::Result<(), String>;

pub(crate) fn parse_schema_ddl(dialect: Dialect, ddl: &str) -> Result<Schema> {
    let mut builder = SchemaBuilder::new(dialect);
    builder.apply_script(ddl)?;
    if builder.entries.is_empty() {
        let hint = if ddl.contains('\0') { "It seems to be UTF-16 or binary" } else { "Pass the DDL's text" };
        return Err(Error::config(format!("The schema has no CREATE TABLE or CREATE VIEW statement. {hint}.")));
    }
    Ok(builder.build_schema())
}

fn format_expected_error(expectation: &str, actual: Cursor) -> String {
    let Some(token) = actual.rest.first() else { return format!("{expectation} is missing") };
    // A string literal may be a default value, which must not appear in messages.
    let excerpt: String = if token.is_string() { "'…'".into() } else { token.raw.chars().take(40).collect() };
    format!("expected {expectation}, but found `{excerpt}` on line {}", token.line)
}

fn format_column_limit_error() -> String {
    format!("it has more than {MAX_COLUMNS} columns")
}

impl SchemaBuilder {
    pub(crate) fn apply_script(&mut self, ddl: &str) -> Result<()> {
        let mut script = StatementSplitter::new(self.dialect, ddl, 1);
        while let Some(tokens) = script.next_statement()? {
            let statement = Cursor { dialect: self.dialect, rest: &tokens };
            let Some(body) = find_embedded_ddl(statement) else {
                self.apply_statement(statement)?;
                continue;
            };
            let text = body.decode_value();
            let mut inner = StatementSplitter::new(self.dialect, &text, body.line);
            while let Some(tokens) = inner.next_statement()? {
                let mut statement = Cursor { dialect: self.dialect, rest: &tokens };
                while statement.is_at("BEGIN IF ELSIF ELSE") {
                    if statement.next_token().is_some_and(|word| word.is_any_of("IF ELSIF")) {
                        statement.consume_until("THEN");
                        statement.next_token();
                    }
                }
                self.apply_statement(statement)?;
            }
        }
        Ok(())
    }

    fn apply_statement(&mut self, mut statement: Cursor) -> Result<()> {
        let Some(verb) = statement.next_token() else { return Ok(()) };
        let outcome = match verb.raw.to_ascii_uppercase().as_str() {
            "CREATE" => self.create_object(statement),
            "ALTER" => self.alter_object(statement),
            other => {
                match other {
                    "DROP" => self.drop_objects(statement),
                    "COMMENT" => self.apply_comment(statement),
                    "RENAME" => self.rename_tables(statement),
                    "USE" | "SET" => self.set_search_path(verb, statement),
                    _ => None,
                };
                Ok(())
            }
        };
        outcome.map_err(|problem| new_line_error(verb.line, &problem))
    }

    fn create_object(&mut self, mut rest: Cursor) -> StatementResult {
        let modifiers = consume_modifiers(&mut rest);
        let has = |words: &str| modifiers.rest.iter().any(|token| token.is_any_of(words));
        // Another engine's `TRANSIENT TABLE`.
        if rest.is_at_offset(1, "TABLE") && !rest.is_at("TABLE") {
            rest.next_token();
        }
        let Some(kind) = rest.next_token() else { return Ok(()) };
        rest.consume_sequence("CONCURRENTLY");
        let is_optional = rest.consume_sequence("IF NOT EXISTS");
        let path = if rest.is_at("ON") { None } else { rest.parse_qualified_name() };
        let spec = self.dialect.get_ddl_spec();
        match (kind.raw.to_ascii_uppercase().as_str(), path) {
            ("TABLE" | "VIEW", None) => return Err(format_expected_error("a name", rest)),
            ("TABLE" | "VIEW", Some(path)) => {
                let is_internal = spec.internal_table_prefix.is_some_and(|prefix| path.name.starts_with(prefix));
                let exists = is_optional && self.find_table(&self.qualify_path(path.clone())).is_some();
                let is_temporary = has("TEMP TEMPORARY") && spec.has_server_sessions;
                if is_internal || exists {
                    return Ok(());
                }
                let label = format!("{} `{}`", kind.raw.to_ascii_lowercase(), path.name);
                let path = if is_temporary {
                    QualifiedName { schema: Some(schema_builder::TEMPORARY_SCHEMA.into()), ..path }
                } else {
                    path
                };
                let outcome = match kind.is("VIEW") {
                    true => self.create_view(path, rest),
                    false if has("VIRTUAL") => self.create_virtual_table(path, rest),
                    false => self.create_table(path, rest),
                };
                return outcome.map_err(|problem| format!("in {label}, {problem}"));
            }
            ("INDEX", name) if has("UNIQUE") => self.create_index(name, rest).unwrap_or_default(),
            ("TYPE" | "DOMAIN", Some(path)) => self.create_type(path, rest),
            ("TRIGGER", _) if spec.supports_inline_trigger_bodies => self.create_trigger(rest),
            ("FUNCTION" | "MACRO" | "AGGREGATE", Some(path)) => {
                self.known_names.add_opaque(&format!("{}(", path.name));
                self.function_names.push(path.name);
            }
            ("EXTENSION", Some(path)) if self.dialect == Dialect::Postgres => self.extensions.push(path.name),
            (_, Some(path)) if rest.is_at("(") && !kind.is_any_of(OTHER_OBJECTS) => {
                return Err(format!("expected TABLE before `{}`, but found `{}`", path.name, kind.raw));
            }
            _ => {}
        }
        Ok(())
    }

    fn create_index(&mut self, name: Option<QualifiedName>, mut rest: Cursor) -> Option<()> {
        rest.consume_until("ON");
        rest.next_token();
        rest.consume_sequence("ONLY");
        let table_index = self.find_table(&rest.parse_qualified_name()?)?;
        rest.consume_until("(");
        let columns = rest.parse_name_list()?;
        // A partial index is no key.
        rest.consume_until("WHERE");
        if rest.is_empty() {
            let name = name.map(|path| path.name);
            if let Some(name) = name.clone() {
                self.indexes.insert(
                    self.get_lookup_key(&QualifiedName { name, ..self.get_table_path(table_index) }),
                    table_index,
                );
            }
            self.add_key(table_index, name, columns, KeyKind::Unique);
        }
        Some(())
    }

    fn create_type(&mut self, path: QualifiedName, mut rest: Cursor) {
        rest.consume_sequence("AS");
        let mut field = ColumnDefinition::default();
        if rest.consume_sequence("ENUM") {
            field.column.labels = rest.consume_parenthesized().map(types::parse_string_list).unwrap_or_default();
            field.column.data_type =
                if self.dialect.get_ddl_spec().keeps_enum_type_names { path.name.clone() } else { "enum".into() };
        } else if rest.is_empty() || rest.is_at("( RANGE") {
            return;
        } else {
            field = self.read_type(&mut rest);
            if let Some(base) = field.custom_type.filter(|&base| self.types[base].custom_type.is_some()) {
                field = self.types[base].clone();
            }
        }
        self.type_names.insert(self.get_lookup_key(&path), self.types.len());
        self.types.push(field);
    }

    fn alter_object(&mut self, mut rest: Cursor) -> StatementResult {
        consume_modifiers(&mut rest);
        if rest.consume_any("TYPE DOMAIN") {
            self.alter_type(rest);
            return Ok(());
        }
        let Some(kind) = rest.next_token().filter(|kind| kind.is_any_of("TABLE VIEW INDEX SCHEMA")) else {
            return Ok(());
        };
        let is_optional = rest.consume_sequence("IF EXISTS");
        rest.consume_sequence("ONLY");
        let Some(path) = rest.parse_qualified_name() else { return Err(format_expected_error("a name", rest)) };
        rest.consume_sequence("*");
        if kind.is_any_of("INDEX SCHEMA") {
            if let Some(name) = if rest.consume_sequence("RENAME TO") { rest.parse_name() } else { None } {
                self.rename_container(kind, path, name);
            }
            return Ok(());
        }
        let name = path.name.clone();
        let outcome = match self.find_table(&path) {
            Some(_) if kind.is("VIEW") && rest.is_at("AS (") => self.create_view(path, rest),
            Some(table_index) => self.alter_table(table_index, rest),
            // Dumps also use ALTER TABLE on sequences, and to drop the keys of what may not exist yet.
            None if is_optional || !rest.is_at("ADD") => Ok(()),
            None => Err("no statement before this one creates it".into()),
        };
        outcome.map_err(|problem| format!("in table `{name}`, {problem}"))
    }

    fn rename_container(&mut self, kind: &Token, path: QualifiedName, name: String) {
        if kind.is("SCHEMA") {
            for table_index in self.list_schema_tables(&path.name) {
                self.rename_table(
                    table_index,
                    QualifiedName { schema: Some(name.clone()), ..self.get_table_path(table_index) },
                );
            }
        } else if let Some(table_index) = self.resolve_path(&self.indexes, &path) {
            self.rename_key(table_index, &path.name, &name);
            self.indexes.insert(self.get_lookup_key(&QualifiedName { name, ..path }), table_index);
        }
    }

    fn list_schema_tables(&self, schema: &str) -> Vec<usize> {
        let is_inside = |&table_index: &usize| {
            !self.entries[table_index].dropped && self.entries[table_index].table.schema.as_deref() == Some(schema)
        };
        (0..self.entries.len()).filter(is_inside).collect()
    }

    fn drop_objects(&mut self, mut rest: Cursor) -> Option<()> {
        consume_modifiers(&mut rest);
        let kind = rest.next_token()?;
        rest.consume_sequence("CONCURRENTLY");
        rest.consume_sequence("IF EXISTS");
        for mut item in rest.split_at_commas() {
            let path = item.parse_qualified_name()?;
            if kind.is_any_of("TABLE VIEW") {
                // mysqldump drops a name as a table and as a view, where only one applies.
                let is_kind = |&table_index: &usize| self.entries[table_index].table.view == kind.is("VIEW");
                self.find_table(&path).filter(is_kind).into_iter().for_each(|table_index| self.drop_table(table_index));
            } else if kind.is("SCHEMA")
                || (kind.is("DATABASE") && self.dialect.get_ddl_spec().treats_databases_as_schemas)
            {
                self.list_schema_tables(&path.name).into_iter().for_each(|table_index| self.drop_table(table_index));
            } else if kind.is("EXTENSION") {
                self.extensions.retain(|extension| *extension != path.name);
            } else if kind.is("INDEX") {
                let table_index = if item.consume_sequence("ON") {
                    self.find_table(&item.parse_qualified_name()?)
                } else {
                    self.resolve_path(&self.indexes, &path)
                };
                let Some(table_index) = table_index else { continue };
                let is_index = |role: &KeyKind| matches!(role, KeyKind::Unique);
                self.entries[table_index]
                    .keys
                    .retain(|key| !(is_index(&key.kind) && key.name.eq_ignore_ascii_case(&path.name)));
            }
        }
        Some(())
    }

    fn apply_comment(&mut self, mut rest: Cursor) -> Option<()> {
        rest.consume_sequence("ON");
        consume_modifiers(&mut rest);
        let is_column = rest.next_token().filter(|kind| kind.is_any_of("TABLE VIEW COLUMN"))?.is("COLUMN");
        let mut parts = rest.parse_dotted_name()?;
        let column = if is_column { parts.pop() } else { None };
        let table_index = self.find_table(&QualifiedName { name: parts.pop()?, schema: parts.pop() })?;
        rest.consume_sequence("IS");
        let (entry, comment) = (&mut self.entries[table_index], rest.parse_string().filter(|text| !text.is_empty()));
        match column {
            Some(name) => {
                let column_index = entry.find_column_index(&name)?;
                entry.fields[column_index].column.comment = comment;
            }
            None => entry.table.comment = comment,
        }
        Some(())
    }

    /// MySQL's `RENAME TABLE a TO b, c TO d`.
    fn rename_tables(&mut self, mut rest: Cursor) -> Option<()> {
        rest.next_token().filter(|kind| kind.is_any_of("TABLE TABLES"))?;
        for mut item in rest.split_at_commas() {
            let (from, _, to) = (item.parse_qualified_name()?, item.next_token(), item.parse_qualified_name()?);
            self.rename_table(self.find_table(&from)?, to);
        }
        Some(())
    }

    fn set_search_path(&mut self, verb: &Token, mut rest: Cursor) -> Option<()> {
        if verb.is("USE") {
            let path = rest.parse_qualified_name().filter(|_| self.dialect.get_ddl_spec().supports_schemas)?;
            self.search_path = vec![path.name];
            return Some(());
        }
        rest.consume_any("SESSION LOCAL");
        rest.next_token().filter(|setting| setting.is_any_of("search_path SCHEMA"))?;
        rest.consume_any("TO =");
        let names = rest.split_at_commas().into_iter().filter(|item| !item.is_at("DEFAULT"));
        let names = names.filter_map(|mut item| item.parse_name().or_else(|| item.parse_string()));
        let is_real = |name: &String| !matches!(name.as_str(), "" | "$user" | "pg_catalog" | "pg_temp");
        self.search_path = names.filter(is_real).take(schema_builder::MAX_SEARCH_PATH_LENGTH).collect();
        if self.search_path.is_empty() {
            self.search_path = self.dialect.get_default_search_path();
        }
        Some(())
    }
}

/// The string in which a statement carries DDL: a migration's `DO $$ … $$`, or the INSERT with which sqlite3 dumps a
/// virtual table.
fn find_embedded_ddl<'a>(mut statement: Cursor<'a>) -> Option<&'a Token<'a>> {
    let has_embedded_ddl = if statement.dialect.get_ddl_spec().supports_do_blocks {
        statement.consume_sequence("DO") && !statement.rest.iter().any(|token| token.is_any_of(OTHER_LANGUAGES))
    } else {
        statement.consume_sequence("INSERT INTO") && statement.is_at("sqlite_master sqlite_schema")
    };
    statement.rest.iter().rfind(|token| has_embedded_ddl && token.is_string())
}
