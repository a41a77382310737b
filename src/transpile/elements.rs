//! Nodes and relationships as rows, and the fields that are read of them.

use super::mapping::{ESCAPES, ROW_NUMBER_COLUMN};
use super::translator::{Translator, render_clause};
use super::value::{Element, Field, FieldSource, Scalar, ValueType};
use crate::dialect::sql::quote_identifier;
use crate::dialect::sql::templates::{self, fill_template};

/// One SELECT of a union that represents elements of several kinds.
pub(crate) struct UnionBranch {
    pub kind: usize,
    pub alias: String,
    /// Columns that precede the element's fields.
    pub columns: Vec<String>,
    pub conditions: Vec<String>,
}

impl Translator<'_> {
    pub(crate) fn create_element(&mut self, ty: ValueType, kinds: Vec<usize>, place: FieldSource) -> Element {
        let serial = self.originals.len();
        self.originals.push(None);
        if self.requirements.fields.len() == serial {
            self.requirements.fields.push(Vec::new());
        }
        Element { id: serial, ty, kinds, field_source: place, nullable: false }
    }

    /// An element that is always null, or whose fields are assigned later.
    pub(crate) fn create_empty_element(&mut self, ty: ValueType) -> Element {
        self.create_element(ty, Vec::new(), FieldSource::Fields(Vec::new()))
    }

    pub(crate) fn get_read_fields(&self, element: &Element) -> Vec<Field> {
        self.requirements.fields[element.id].clone()
    }

    /// Records that `field` is read from this element and from those it was copied from. Returns the field's index.
    pub(crate) fn record_field_read(&mut self, serial: usize, field: &Field) -> usize {
        let position = |fields: &[Field]| fields.iter().position(|other| other == field);
        let mut next = Some(serial);
        while let Some(serial) = next.filter(|&serial| position(&self.requirements.fields[serial]).is_none()) {
            self.requirements.fields[serial].push(field.clone());
            self.requirements.has_changed = true;
            next = self.originals[serial];
        }
        position(&self.requirements.fields[serial]).expect("it was there, or has been added")
    }

    pub(crate) fn read_field(&mut self, element: &Element, field: &Field) -> String {
        let sql = match &element.field_source {
            // The next `check_size` aborts the translation.
            _ if self.is_budget_exhausted() => String::new(),
            FieldSource::Row(alias) => self.read_row_field(element.kinds[0], alias, field),
            FieldSource::Fields(fields) => {
                let missing = || if *field == Field::Length { ValueType::Integer } else { ValueType::Text };
                fields
                    .get(self.record_field_read(element.id, field))
                    .cloned()
                    .unwrap_or_else(|| self.render_typed_null(missing()))
            }
        };
        self.bytes_processed += sql.len();
        sql
    }

    /// The fields that uniquely identify an element among `kinds`.
    pub(crate) fn get_identity_fields(&self, kinds: &[usize]) -> Vec<Field> {
        match kinds {
            [kind] => self.mapping.kinds[*kind].key.iter().copied().map(Field::Column).collect(),
            _ => vec![Field::Id],
        }
    }

    /// The identity of `element` as a single expression.
    pub(crate) fn build_identity_key(&mut self, element: &Element) -> String {
        let field = if let [only] = &self.get_identity_fields(&element.kinds)[..] { only.clone() } else { Field::Id };
        self.read_field(element, &field)
    }

    pub(crate) fn build_identity_test(&mut self, first: &Element, other: &Element) -> String {
        let fields = if first.kinds == other.kinds { self.get_identity_fields(&first.kinds) } else { vec![Field::Id] };
        let tests: Vec<String> = fields
            .iter()
            .map(|it| fill_template("@0 = @1", &[&self.read_field(first, it), &self.read_field(other, it)]))
            .collect();
        fill_template("(@0)", &[&tests.join(" AND ")])
    }

    /// The type of a property across `kinds`, where they agree.
    pub(crate) fn get_property_type(&self, kinds: &[usize], name: &str) -> Option<ValueType> {
        kinds.iter().try_fold(ValueType::Null, |ty, &kind| {
            let columns = &self.mapping.sources[self.mapping.kinds[kind].source].columns;
            ty.unify_with(self.find_property_column(kind, name).map_or(ValueType::Null, |index| columns[index].ty))
        })
    }

    fn find_property_column(&self, kind: usize, name: &str) -> Option<usize> {
        let kind = &self.mapping.kinds[kind];
        kind.properties.iter().copied().find(|&index| self.mapping.sources[kind.source].columns[index].name == name)
    }

    fn read_row_field(&mut self, index: usize, alias: &str, field: &Field) -> String {
        let kind = &self.mapping.kinds[index];
        match field {
            Field::Column(column) => self.render_column(kind.source, alias, *column),
            Field::Id => {
                let id = self.build_id(index, kind.source, alias, &kind.key);
                self.apply_template(&templates::EXACT_COLLATION, &id)
            }
            Field::Name => match kind.name_column {
                Some(column) => self.read_column(kind.source, alias, column).sql,
                None => self.render_literal(&kind.names[0]),
            },
            Field::Property(name) => match self.find_property_column(index, name) {
                Some(column) => self.read_column(kind.source, alias, column).sql,
                None => "NULL".to_owned(),
            },
            Field::Properties => self.render_properties_json(index, alias),
            _ => {
                let name = self.read_row_field(index, alias, &Field::Name);
                self.render_row_json(index, alias, name)
            }
        }
    }

    pub(crate) fn render_column(&mut self, source: usize, alias: &str, column: usize) -> String {
        if column != ROW_NUMBER_COLUMN {
            return fill_template(
                "@0.@1",
                &[alias, &quote_identifier(self.dialect, &self.mapping.sources[source].columns[column].name)],
            );
        }
        if !self.requirements.numbered_sources.contains(&source) {
            self.requirements.numbered_sources.push(source);
            self.requirements.has_changed = true;
        }
        fill_template("@0.@1row", &[alias, self.prefix])
    }

    /// A column, converted to its Cypher type.
    pub(crate) fn read_column(&mut self, source: usize, alias: &str, index: usize) -> Scalar {
        let sql = self.render_column(source, alias, index);
        let Some(column) = self.mapping.sources[source].columns.get(index) else {
            return Scalar::new(sql, ValueType::Integer);
        };
        match column.ty {
            ValueType::Boolean => Scalar::new(self.apply_template(&templates::AS_BOOLEAN, &sql), ValueType::Boolean),
            ValueType::Bytes => Scalar::new(self.apply_template(&templates::HEX, &sql), ValueType::Text),
            _ if column.as_text => Scalar::new(self.apply_template(&templates::AS_TEXT, &sql), ValueType::Text),
            ty => Scalar::new(sql, ty),
        }
    }

    /// The id of the element of `kind` whose key these columns hold.
    pub(crate) fn build_id(&mut self, kind: usize, source: usize, alias: &str, columns: &[usize]) -> String {
        let mut parts = vec![self.render_literal(&fill_template("@0:", &[&self.mapping.kinds[kind].prefix]))];
        for &column in columns {
            let Scalar { sql, ty, .. } = self.read_column(source, alias, column);
            let escape = |sql: String, (plain, escaped): &(&str, &str)| {
                fill_template("replace(@0, '@1', '@2')", &[&sql, plain, escaped])
            };
            let text = self.apply_template(&templates::AS_TEXT, &sql);
            parts.extend([if ty.is_number() { text } else { ESCAPES.iter().fold(text, escape) }, "':'".to_owned()]);
        }
        parts.pop();
        self.render_concat(&parts.iter().map(String::as_str).collect::<Vec<_>>())
    }

    /// The id of the node at one end of a relationship's row.
    pub(crate) fn build_end_id(&mut self, kind: usize, alias: &str, side: usize) -> String {
        let kind = &self.mapping.kinds[kind];
        let end = &kind.ends[side];
        let node = &self.mapping.kinds[end.node];
        if end.references == node.key {
            return self.build_id(end.node, kind.source, alias, &end.columns);
        }
        // The foreign key points to another unique key, so the node's row must be found.
        let other = fill_template("@0_end", &[alias]);
        let mut tests = Vec::new();
        for (&own_column, &referenced) in end.columns.iter().zip(&end.references) {
            tests.push(fill_template(
                "@0 = @1",
                &[
                    &self.render_column(kind.source, alias, own_column),
                    &self.render_column(node.source, &other, referenced),
                ],
            ));
        }
        let id = self.build_id(end.node, node.source, &other, &node.key);
        fill_template(
            "(SELECT @0 FROM @1 WHERE @2)",
            &[&id, &self.render_table(node.source, &other), &tests.join(" AND ")],
        )
    }

    pub(crate) fn render_table(&self, source: usize, alias: &str) -> String {
        let name = if self.requirements.numbered_sources.contains(&source) {
            self.get_numbered_table_name(source)
        } else {
            self.render_table_name(source)
        };
        fill_template("@0 @1", &[&name, alias])
    }

    fn render_table_name(&self, source: usize) -> String {
        let source = &self.mapping.sources[source];
        let schema =
            source.schema.as_ref().map(|schema| fill_template("@0.", &[&quote_identifier(self.dialect, schema)]));
        schema.unwrap_or_default() + &quote_identifier(self.dialect, &source.name)
    }

    fn get_numbered_table_name(&self, source: usize) -> String {
        format!("{}rows{source}", self.prefix)
    }

    /// Numbers the rows of each table that needs a key and has none. Tied rows are equal in every column, so two
    /// evaluations may number them differently without affecting the result.
    pub(crate) fn define_numbered_tables(&mut self) {
        for source in self.requirements.numbered_sources.clone() {
            let (mut columns, mut order) = (Vec::new(), Vec::new());
            for (index, _) in
                self.mapping.sources[source].columns.iter().enumerate().filter(|(_, column)| !column.invisible)
            {
                columns.push(self.render_column(source, "t", index));
                let value = self.read_column(source, "t", index);
                order.push(if value.ty.is_collated() {
                    self.apply_template(&templates::CODE_POINT_COLLATION, &value.sql)
                } else {
                    value.sql
                });
            }
            let parts = [&columns.join(", "), &order.join(", "), self.prefix, &self.render_table_name(source)];
            let query = fill_template("SELECT @0, ROW_NUMBER() OVER (ORDER BY @1) AS @2row\nFROM @3 t", &parts);
            self.define_cte(&self.get_numbered_table_name(source), &query);
        }
    }

    /// A new node, and the source that holds all of its kinds. No table has an index for a join `by_id`.
    pub(crate) fn create_node_source(&mut self, kinds: &[usize], variable: &str, by_id: bool) -> (Element, String) {
        let alias = self.create_alias(variable);
        if let (&[kind], false) = (kinds, by_id) {
            let source = self.render_table(self.mapping.kinds[kind].source, &alias);
            return (self.create_element(ValueType::Node, vec![kind], FieldSource::Row(alias)), source);
        }
        let branch = |&kind| UnionBranch { kind, alias: "t".to_owned(), columns: Vec::new(), conditions: Vec::new() };
        self.create_union_source(ValueType::Node, kinds.iter().map(branch).collect(), &alias, by_id)
    }

    /// A new element that may come from any of `branches`, and their union under `alias`.
    pub(crate) fn create_union_source(
        &mut self,
        ty: ValueType,
        branches: Vec<UnionBranch>,
        alias: &str,
        by_id: bool,
    ) -> (Element, String) {
        let mut kinds: Vec<usize> = branches.iter().map(|branch| branch.kind).collect();
        kinds.dedup();
        let mut element = self.create_element(ty, kinds, FieldSource::Fields(Vec::new()));
        let fields = self.get_read_fields(&element);
        element.field_source =
            FieldSource::Fields((0..fields.len()).map(|index| format!("{alias}.f{index}")).collect());
        let mut selects = Vec::new();
        for UnionBranch { kind, alias, mut columns, conditions } in branches {
            for (index, field) in fields.iter().enumerate() {
                let mut sql = self.read_row_field(kind, &alias, field);
                match field {
                    Field::Property(name) => {
                        let ty = self.get_property_type(&element.kinds, name).unwrap_or(ValueType::Null);
                        sql = self.render_union_column(Scalar::new(sql, ty), ty);
                    }
                    Field::Name | Field::Json | Field::Properties => {
                        sql = self.apply_template(&templates::PLAIN_TEXT, &sql)
                    }
                    _ => {}
                }
                columns.push(format!("{sql} AS f{index}"));
            }
            let table = self.render_table(self.mapping.kinds[kind].source, &alias);
            selects.push(fill_template(
                "SELECT @0 FROM @1@2",
                &[&render_select_list(&columns), &table, &render_clause(" WHERE ", &conditions, " AND ")],
            ));
        }
        let materialize_suffix = if by_id || fields.contains(&Field::Id) && ty == ValueType::Node {
            templates::select_template(self.dialect, &templates::MATERIALIZE)
        } else {
            ""
        };
        let source =
            fill_template("(\n  @0@1\n) @2", &[&selects.join("\n  UNION ALL "), materialize_suffix.trim_end(), alias]);
        self.bytes_written += source.len();
        (element, source)
    }

    /// Renders `value` for a union column of type `ty`, whose branches may have different collations.
    pub(crate) fn render_union_column(&self, value: Scalar, ty: ValueType) -> String {
        match ty {
            _ if value.sql == "NULL" => self.render_typed_null(ty),
            _ if ty.is_collated() => self.apply_template(&templates::PLAIN_TEXT, &value.sql),
            _ => value.sql,
        }
    }
}

pub(crate) fn render_select_list(columns: &[String]) -> String {
    if columns.is_empty() { "1 AS one".to_owned() } else { columns.join(", ") }
}
