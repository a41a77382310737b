//! Describes JSON values by their field names and types.
//!
//! A key may be data, as in `{"alice": 3}`. So a key is shown only if each of its words is in a fixed list or in the
//! visible schema's names.

use std::collections::HashSet;

use serde_json::Value;

use crate::schema::VisibleSchema;
use crate::text::words;

const FIELD_WORDS: &str = include_str!("field-words.txt");
const MAX_FIELDS: usize = 16;
const MAX_DEPTH: usize = 2;

pub(super) fn describe_json(visible: &VisibleSchema, texts: &[&str]) -> Option<String> {
    if !texts.iter().all(|text| text.starts_with(['{', '['])) {
        return None;
    }
    let values: Vec<Value> = texts.iter().filter_map(|text| serde_json::from_str(text).ok()).collect();
    values.first()?;
    let tables = visible.schema.tables.iter();
    let names = tables.flat_map(|table| table.columns.iter().map(|column| &column.name).chain([&table.name]));
    let mut vocabulary: HashSet<String> = names.flat_map(|name| words::split_words(name)).collect();
    vocabulary.extend(FIELD_WORDS.split_whitespace().map(str::to_owned));
    let is_known = |word: &String| {
        vocabulary.contains(word) || word.strip_suffix('s').is_some_and(|singular| vocabulary.contains(singular))
    };
    let is_field_name = |key: &str| {
        key.len() <= 40
            && key.starts_with(|c: char| c.is_ascii_alphabetic())
            && key.chars().all(|c| c.is_ascii_alphabetic() || c == '_')
            && words::split_words(key).iter().all(is_known)
            && !visible.mentions_hidden(key)
    };
    Some(format!("JSON {}", describe_values(&values.iter().collect::<Vec<_>>(), &is_field_name, 0)))
}

fn describe_values(values: &[&Value], is_field_name: &dyn Fn(&str) -> bool, depth: usize) -> String {
    match values.iter().find(|value| !value.is_null()) {
        None | Some(Value::Null) => "any".to_owned(),
        Some(Value::Bool(_)) => "bool".to_owned(),
        Some(Value::Number(_)) => "number".to_owned(),
        Some(Value::String(_)) => "text".to_owned(),
        Some(_) if depth > MAX_DEPTH => "json".to_owned(),
        Some(Value::Array(_)) => {
            let elements: Vec<&Value> = values.iter().filter_map(|value| value.as_array()).flatten().collect();
            format!("[{}]", describe_values(&elements, is_field_name, depth + 1))
        }
        Some(Value::Object(_)) => {
            let (mut seen, mut fields, mut is_partial) = (HashSet::new(), Vec::new(), false);
            let keys = values.iter().filter_map(|value| value.as_object()).flat_map(|object| object.keys());
            for key in keys.filter(|key| seen.insert(key.as_str())) {
                if fields.len() == MAX_FIELDS >> depth || !is_field_name(key) {
                    is_partial = true;
                    continue;
                }
                let members: Vec<&Value> = values.iter().filter_map(|value| value.get(key)).collect();
                fields.push(format!("{key}:{}", describe_values(&members, is_field_name, depth + 1)));
            }
            fields.extend(is_partial.then(|| "…".to_owned()));
            format!("{{{}}}", fields.join(", "))
        }
    }
}
