//! Values as JSON text, in the graph adapters' format. It is built by concatenation, since the engines' JSON functions
//! keep null properties, round large integers and cannot all nest.

use super::translator::Translator;
use super::value::{Field, Scalar, Value, ValueType};
use crate::dialect::sql::templates::{self, fill_template};

/// Surrounds each list item. JSON escapes tabs in strings, so a substring search matches only complete items.
const ITEM_DELIMITER: &str = "'\t'";

impl Translator<'_> {
    /// A value as one column: nodes and lists become JSON text.
    pub(crate) fn flatten_value(&mut self, value: &Value) -> Scalar {
        match value {
            Value::Scalar(scalar) => scalar.clone(),
            Value::Element(hops) if hops.ty == ValueType::List => {
                Scalar::list(self.read_field(hops, &Field::Relationships), ValueType::Relationship)
            }
            Value::Element(element) => Scalar::new(self.read_field(element, &Field::Json), element.ty),
            Value::List(items) => {
                let items: Vec<String> = items.iter().map(|item| self.render_member(",", item, true)).collect();
                Scalar::new(self.enclose_members("'['", &items, "']'"), ValueType::List)
            }
        }
    }

    /// Renders `value` as JSON text, or as SQL NULL if it is null.
    pub(crate) fn render_json(&mut self, value: &Value) -> String {
        let Scalar { sql, ty, .. } = self.flatten_value(value);
        let quoted = || self.apply_template(&templates::JSON_TEXT, &self.apply_template(&templates::AS_TEXT, &sql));
        match ty {
            ValueType::Null => self.render_typed_null(ValueType::Text),
            ValueType::Boolean => fill_template("CASE @0 WHEN TRUE THEN 'true' WHEN FALSE THEN 'false' END", &[&sql]),
            ValueType::Integer => fill_template(
                "CASE WHEN @0 BETWEEN -9007199254740991 AND 9007199254740991 THEN @1 ELSE @2 END",
                &[&sql, &self.apply_template(&templates::AS_TEXT, &sql), &quoted()],
            ),
            ValueType::Decimal if self.dialect.supports_exact_decimals() => quoted(),
            ValueType::Decimal | ValueType::Float | ValueType::Number | ValueType::Any => {
                self.apply_template(&templates::JSON_FLOAT, &sql)
            }
            ValueType::Date | ValueType::Timestamp => self.apply_template(&templates::JSON_TEMPORAL, &sql),
            ValueType::Text => quoted(),
            _ => sql,
        }
    }

    /// `prefix` followed by `value`. A null renders as `null` if `keeps_null`, and otherwise the member is omitted.
    fn render_member(&mut self, prefix: &str, value: &Value, keeps_null: bool) -> String {
        let (prefix, json) = (self.render_literal(prefix), self.render_json(value));
        if keeps_null {
            return self.render_concat(&[&prefix, &fill_template("COALESCE(@0, 'null')", &[&json])]);
        }
        fill_template("COALESCE(@0, '')", &[&self.render_concat(&[&prefix, &json])])
    }

    /// `members` each start with a comma, of which the first is dropped.
    pub(crate) fn enclose_members(&self, open: &str, members: &[String], close: &str) -> String {
        let mut parts = vec!["''"];
        parts.extend(members.iter().map(String::as_str));
        self.render_concat(&[open, &fill_template("substr(@0, 2)", &[&self.render_concat(&parts)]), close])
    }

    /// One item of a list that can be searched, without its comma.
    pub(crate) fn delimit_item(&self, json: &str) -> String {
        self.render_concat(&[ITEM_DELIMITER, json, ITEM_DELIMITER])
    }

    pub(crate) fn render_map_json(&mut self, entries: &[(String, Value)], keeps_nulls: bool) -> String {
        let prefix = |key: &str| fill_template(",@0:", &[&serde_json::Value::from(key).to_string()]);
        let members: Vec<String> =
            entries.iter().map(|(key, value)| self.render_member(&prefix(key), value, keeps_nulls)).collect();
        self.enclose_members("'{'", &members, "'}'")
    }

    pub(crate) fn render_properties_json(&mut self, kind: usize, alias: &str) -> String {
        let kind = &self.mapping.kinds[kind];
        let columns = &self.mapping.sources[kind.source].columns;
        let entry =
            |&index: &usize| (columns[index].name.clone(), Value::Scalar(self.read_column(kind.source, alias, index)));
        let entries: Vec<(String, Value)> = kind.properties.iter().map(entry).collect();
        self.render_map_json(&entries, false)
    }

    pub(crate) fn render_row_json(&mut self, index: usize, alias: &str, name: String) -> String {
        let kind = &self.mapping.kinds[index];
        let (id, properties) =
            (self.build_id(index, kind.source, alias, &kind.key), self.render_properties_json(index, alias));
        let (id, name) = (
            self.apply_template(&templates::JSON_TEXT, &id),
            self.render_json(&Value::from_sql(name, ValueType::Text)),
        );
        if kind.ends.is_empty() {
            return self.render_concat(&[
                r#"'{"kind":"node","id":'"#,
                &id,
                r#"',"labels":['"#,
                &name,
                r#"'],"properties":'"#,
                &properties,
                "'}'",
            ]);
        }
        let (from, to) = (self.build_end_id(index, alias, 0), self.build_end_id(index, alias, 1));
        let (from, to) =
            (self.apply_template(&templates::JSON_TEXT, &from), self.apply_template(&templates::JSON_TEXT, &to));
        self.render_concat(&[
            r#"'{"kind":"relationship","id":'"#,
            &id,
            r#"',"type":'"#,
            &name,
            r#"',"from":'"#,
            &from,
            r#"',"to":'"#,
            &to,
            r#"',"properties":'"#,
            &properties,
            "'}'",
        ])
    }
}
