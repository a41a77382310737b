//! Renders the conditions of `scope` as expressions. Values are literals, since engines type a parameter differently.

use serde_json::Value as Json;

use super::value::{Kind, Value};
use crate::check::Context;
use crate::dialect::graph::{GraphDialectSpec, format_string_literal};
use crate::error::{Error, Result};
use crate::schema::Scope;
use crate::schema::graph_scope::ElementType;
use crate::schema::scope::{is_canonical_integer, is_unsafe_integer, list_branches, list_conditions};

/// Stands for the element's variable in a rendered condition.
pub(super) const VARIABLE_PLACEHOLDER: char = '\0';
/// The maximum size of one label's condition, so that a query of several patterns stays within the rewrite's limit.
const MAX_CONDITION_BYTES: usize = 128 << 10;

/// The condition of each of `HiddenNames::scoped_types`.
pub(crate) fn render_scope_conditions(context: &Context, scopes: &[Scope]) -> Result<Vec<String>> {
    let spec = GraphDialectSpec::for_dialect(context.dialect);
    let mut rendered = Vec::new();
    for owner in context.visible.iter().flat_map(|visible| &visible.hidden.scoped_types).flatten() {
        let condition = render_conjunction(spec, owner, list_conditions(owner, scopes))?;
        if condition.len() > MAX_CONDITION_BYTES {
            return Err(Error::config(format!("The `scope` of `{}` exceeds 128 kB. Use a shorter list.", owner.name)));
        }
        rendered.push(condition);
    }
    Ok(rendered)
}

fn render_conjunction(spec: &GraphDialectSpec, owner: &ElementType, entry: Vec<(&String, &Json)>) -> Result<String> {
    let mut conjuncts = Vec::new();
    for (key, value) in entry {
        let (name, type_name) = owner.find_property(key).map_or((key, ""), |(name, type_name)| (name, type_name));
        let property = format!("{VARIABLE_PLACEHOLDER}.{}", spec.quote_identifier(name));
        let render_value = |value| {
            // The message can reach a client, so it contains neither the value nor the property, which may be hidden.
            render_literal(type_name, value).map_err(|expected| {
                Error::config(format!("Invalid `scope` value for `{}`: expected {expected}.", owner.name))
            })
        };
        let mut parts = Vec::new();
        conjuncts.push(match value {
            _ if key == "$all" => "true".into(),
            Json::Null => format!("{property} IS NULL"),
            Json::Array(items) if items.is_empty() => "false".into(),
            _ if key == "$or" => {
                for branch in list_branches(value) {
                    parts.push(render_conjunction(spec, owner, branch.iter().collect())?);
                }
                format!("({})", parts.join(" OR "))
            }
            Json::Array(items) => {
                for item in items {
                    parts.push(render_value(item)?);
                }
                format!("{property} IN [{}]", parts.join(", "))
            }
            _ => format!("{property} = {}", render_value(value)?),
        });
    }
    Ok(format!("({})", conjuncts.join(" AND ")))
}

/// `value` as a literal of the property's type, so that the engine converts neither, or what was expected.
fn render_literal(type_name: &str, value: &Json) -> Result<String, &'static str> {
    let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let declared = Value::from_type_name(type_name);
    match declared.kind {
        _ if value.is_null() => Err("a list without null"),
        _ if declared.is_list() => Err("a property that is not a list"),
        _ if text.contains('\0') => Err("a string without U+0000"),
        _ if is_unsafe_integer(value) => Err("a BigInt or a string for an integer beyond Number.MAX_SAFE_INTEGER"),
        Kind::Integer | Kind::Float if is_canonical_integer(&text) => Ok(text),
        Kind::Integer => Err("an integer"),
        Kind::Float if !value.is_number() => Err("a number"),
        Kind::Boolean if !value.is_boolean() => Err("a boolean"),
        _ if value.is_string() || declared.kind == Kind::Text => Ok(format_string_literal(&text)),
        _ => Ok(text),
    }
}
