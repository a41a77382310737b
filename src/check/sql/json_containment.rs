//! Collects the strings that PostgreSQL's `@>` and `?`, and MySQL's JSON_CONTAINS and MEMBER OF, look for in a column.

use serde_json::Value;

use super::checker::Checker;
use crate::check::{Comparison, ComparisonForm, Elements, Expansion, Subject};
use crate::dialect::Dialect;
use crate::syntax::sql::tree::{Expr, Kind};
use crate::text::LetterCase;

const MAX_DOCUMENT_BYTES: usize = 512;

/// The only string in `document`, the JSONPath steps to it, and the JSON text before and after it.
fn find_single_string(document: &Value) -> Option<(&str, String, [String; 2])> {
    let (child, step, opening, closing) = match document {
        Value::String(text) => return Some((text, String::new(), Default::default())),
        Value::Array(items) if items.len() == 1 => (&items[0], "[*]".to_owned(), "[".to_owned(), "]"),
        Value::Object(fields) if fields.len() == 1 => {
            let (key, child) = fields.iter().next()?;
            let key = Value::from(key.as_str());
            (child, format!(".{key}"), format!("{{{key}: "), "}")
        }
        _ => return None,
    };
    let (text, path, [before, after]) = find_single_string(child)?;
    Some((text, step + &path, [opening + &before, after + closing]))
}

impl Checker<'_> {
    #[inline(never)]
    pub(crate) fn record_json_containment(&mut self, expr: &Expr) {
        if let Some(comparison) = self.describe_json_containment(expr) {
            self.analysis.comparisons.push(comparison);
        }
    }

    fn describe_json_containment(&self, expr: &Expr) -> Option<Comparison> {
        let (dialect, tokens) = (self.engine.dialect, self.tokens);
        let is_operator = |words| matches!(expr.kind, Kind::Operator(token) if tokens.is_any_of(token, words));
        let is_call = |name| expr.as_call().is_some_and(|call| tokens.is_any_of(call.name, name));
        let (container, literal, is_json) = match (dialect, &expr.args[..]) {
            (Dialect::Postgres, [left, right]) if is_operator("@> ?") => (left, right, is_operator("@>")),
            (Dialect::Mysql, [left, right, ..]) if is_call("json_contains") => (left, right, true),
            (Dialect::Mysql, [left, right]) if tokens.is_any_of(left.last + 1, "member") => (right, left, false),
            _ => return None,
        };
        let literal = if let (Kind::Cast(..), [inner]) = (&literal.kind, &literal.args[..]) { inner } else { literal };
        let (token, operand) = (self.get_string_token(literal)?, self.unwrap_text_functions(container));
        let (table, index) = self.get_origin(self.get_slot(operand)?)?;
        let (column, text) = (&self.visible?.schema.tables[table].columns[index], tokens.get_unquoted_text(token));
        if !column.data_type.to_lower_case().contains("json") || text.len() > MAX_DOCUMENT_BYTES {
            return None;
        }
        let document = if is_json { crate::json::from_json(&text).ok()? } else { Value::from(&*text) };
        let (value, steps, json_wrapper) = find_single_string(&document)?;
        let root = match expr.args.get(2) {
            Some(path) => tokens.get_unquoted_text(self.get_string_token(path)?),
            None => "$".into(),
        };
        let path =
            dialect.format_string_literal(&format!("{root}{steps}{}", if steps.is_empty() { "[*]" } else { "" }));
        let container = self.replace_operand(container, operand);
        let (call, element) = match dialect {
            Dialect::Mysql => {
                // A scalar also matches the elements of an array. JSON_TABLE rejects a derived column with no cast.
                let columns = "COLUMNS (item varchar(255) PATH '$', NESTED PATH '$[*]' COLUMNS (member_item varchar(255) PATH '$'))";
                let path = dialect.format_string_literal(&format!("{root}{steps}"));
                (
                    format!("JSON_TABLE(CAST({container} AS json), {path} {columns}) AS items"),
                    "CONVERT(coalesce(items.member_item, items.item) USING utf8mb4) COLLATE utf8mb4_bin",
                )
            }
            _ if is_json => (format!("jsonb_path_query({container}, {path}) AS item"), "item #>> '{}'"),
            // `?` also tests the keys of an object.
            _ => (
                format!(
                    "jsonb_path_query(jsonb_path_query_array({container}, 'strict $.keyvalue().key', '{{}}', true) || \
                     ({container}), '$[*] ? (@.type() == \"string\")') AS item"
                ),
                "item #>> '{}'",
            ),
        };
        let form = ComparisonForm {
            expansion: Expansion::Predicate(self.get_span(expr)),
            elements: Some(Elements::Function { call, element: element.to_owned() }),
            json_wrapper: is_json.then_some(json_wrapper),
            ..self.create_form(expr)
        };
        let (column, span) = (column.name.clone(), tokens.get_span(token, token));
        Some(Comparison { subject: Subject::Table(table), column, value: value.to_owned(), span, form })
    }
}
