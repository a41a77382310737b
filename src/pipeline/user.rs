//! The `user` option, whose fields a query reads as bound parameters. Their values reach only the database.

use serde_json::{Map, Value};

use crate::error::{Error, Result};
use crate::language::Language;
use crate::memory::is_placeholder_name;
use crate::sort;
use crate::text::compute_digest;

pub(super) const PARAMETER_PREFIX: &str = "user_";

pub(crate) struct User {
    /// Identifies the user in store keys.
    pub id_digest: String,
    pub(super) fields: Map<String, Value>,
}

impl User {
    pub(crate) fn new(option: Value) -> Result<Self> {
        let create_error = |expected: &str| Error::config(format!("Invalid option `user`: expected {expected}."));
        let Value::Object(fields) = option else { return Err(create_error("an object with an `id`")) };
        let id = match fields.get("id") {
            Some(Value::String(id)) if !id.is_empty() => id.clone(),
            Some(id @ Value::Number(_)) => id.to_string(),
            _ => return Err(create_error("a number or a non-empty string as `id`")),
        };
        if let Some(name) = fields.keys().find(|name| !is_placeholder_name(name)) {
            return Err(create_error(&format!("field names of letters, digits and underscores, received `{name}`")));
        }
        Ok(Self { id_digest: compute_digest(&[&id]), fields })
    }

    /// The prompt's lines about the parameters. They contain no value, so users with the same fields share them.
    pub(super) fn describe_parameters(&self, languages: &[Language]) -> Vec<String> {
        let is_sql = languages.first() == Some(&Language::Sql);
        let describe = |(name, value): (&String, &Value)| {
            let note = match value {
                Value::Array(_) if is_sql => " (a list, for IN (…))",
                Value::Array(_) => " (a list)",
                _ => "",
            };
            format!("{}{PARAMETER_PREFIX}{name}{note}", if is_sql { ':' } else { '$' })
        };
        let mut lines: Vec<String> = self.fields.iter().map(describe).collect();
        sort::sort_by(&mut lines, String::cmp);
        if is_sql && languages.len() > 1 {
            lines.push("In Cypher, write $ for the colon.".to_owned());
        }
        lines
    }
}
