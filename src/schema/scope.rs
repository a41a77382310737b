//! The structure of the `scope` option, and the entries that apply to one table, label or relationship type.

use indexmap::IndexMap;
use serde_json::{Map, Value};

use crate::error::{Error, Result};

const WILDCARD: &str = "*";

/// By table or `"*"`, the conditions on its rows.
pub(crate) type Scope = IndexMap<String, Entry>;
/// Each column's value, `$via`, `$or` or `$all`.
pub(crate) type Entry = Map<String, Value>;

/// A table, label or relationship type.
pub(crate) trait ScopeTarget {
    fn has_name(&self, name: &str) -> bool;
    /// Whether it has the column or property `name`. `None` if the schema does not list them.
    fn has_member(&self, name: &str) -> Option<bool>;
}

/// Validates the structure of one `scope` option, which needs no schema.
pub(crate) fn validate_scope(scope: &Scope) -> Result<()> {
    scope.iter().try_for_each(|(table, entry)| validate_entry(table, entry))
}

fn validate_entry(table: &str, entry: &Entry) -> Result<()> {
    let is_nested = |value: &Value| value.is_object() || value.is_array();
    let is_branch = |value: &Value| value.as_object().is_some_and(|branch| !branch.is_empty());
    for (key, value) in entry {
        let expected = match (key.as_str(), value) {
            ("$all", Value::Bool(true)) if entry.len() == 1 => continue,
            ("$all", _) => "`true`, with no other key,",
            ("$via", _) if table == WILDCARD => "a table's name in place of `*`",
            ("$via", Value::String(_)) => continue,
            ("$via", _) => "\"column\" or \"table.column\"",
            ("$or", Value::Array(branches)) if branches.iter().all(is_branch) => {
                branches.iter().filter_map(Value::as_object).try_for_each(|branch| validate_entry(table, branch))?;
                continue;
            }
            ("$or", _) => "a list of non-empty objects",
            (_, Value::Array(items)) if !items.iter().any(is_nested) => continue,
            _ if !is_nested(value) => continue,
            _ => "a value, a list of values or null",
        };
        return Err(Error::config(format!("Invalid option `scope`: expected {expected} for `{table}.{key}`.")));
    }
    Ok(())
}

/// Whether two scopes list the same tables with the same kinds of condition.
pub(crate) fn has_same_structure(first: &Scope, second: &Scope) -> bool {
    first.keys().eq(second.keys())
        && first.values().zip(second.values()).all(has_same_keys)
        && first.values().any(has_identifying_value) == second.values().any(has_identifying_value)
}

fn has_same_keys((first, second): (&Entry, &Entry)) -> bool {
    let [first_or, second_or] = [first, second].map(|entry| entry.get("$or").unwrap_or(&Value::Null));
    first.keys().eq(second.keys())
        && first.get("$via") == second.get("$via")
        && list_branches(first_or).count() == list_branches(second_or).count()
        && list_branches(first_or).zip(list_branches(second_or)).all(has_same_keys)
}

/// The entries in `branches`, the value of an `$or`.
pub(crate) fn list_branches(branches: &Value) -> impl Iterator<Item = &Entry> {
    branches.as_array().into_iter().flatten().filter_map(Value::as_object)
}

/// Whether a column's name says that it identifies a tenant. Any other may be a flag, such as `deleted`.
fn is_tenant_column(name: &str) -> bool {
    let lower_name = name.to_ascii_lowercase();
    let contains_any = |words: &str| words.split(' ').any(|word| lower_name.contains(word));
    let is_id = lower_name == "id" || lower_name.ends_with("_id") || name.ends_with("Id");
    (is_id || contains_any("tenant org account workspace company team customer owner"))
        && !contains_any("stat type kind delet activ")
}

/// Whether `entry` compares a tenant column with a string, number or list.
fn has_identifying_value(entry: &Entry) -> bool {
    entry.iter().any(|(key, value)| match key.as_str() {
        "$via" => false,
        "$or" => list_branches(value).any(has_identifying_value),
        _ => !value.is_null() && !value.is_boolean() && is_tenant_column(key),
    })
}

/// The scopes that hide what they do not list. Those after a tenant's scope only add conditions. An earlier one, such
/// as `{ deleted_at: null }`, has every tenant's rows, so a table that the tenant's scope omits must not stay visible.
pub(super) fn get_listing_scopes(scopes: &[Scope]) -> &[Scope] {
    scopes.split_inclusive(|scope| scope.values().any(has_identifying_value)).next().unwrap_or_default()
}

/// Whether `target` has every column of one condition. `default` applies if its columns are unknown.
fn has_members(target: &dyn ScopeTarget, (key, value): (&String, &Value), default: bool) -> bool {
    match key.as_str() {
        "$all" => true,
        "$or" => list_branches(value).flatten().all(|condition| has_members(target, condition, default)),
        _ => target.has_member(key).unwrap_or(default),
    }
}

/// Whether the entry for `name` lists `target`.
pub(super) fn is_entry_for(target: &dyn ScopeTarget, (name, entry): (&String, &Entry)) -> bool {
    match name.as_str() {
        WILDCARD => entry.iter().all(|condition| has_members(target, condition, false)),
        _ => target.has_name(name),
    }
}

pub(super) fn is_listed(target: &dyn ScopeTarget, scopes: &[Scope]) -> bool {
    get_listing_scopes(scopes).iter().all(|scope| scope.iter().any(|entry| is_entry_for(target, entry)))
}

/// The conditions on `target`, which must all hold. A table that lacks one column of `"*"` still gets the others.
pub(crate) fn list_conditions<'a>(target: &dyn ScopeTarget, scopes: &'a [Scope]) -> Vec<(&'a String, &'a Value)> {
    let mut conditions = Vec::new();
    for (name, entry) in scopes.iter().flatten() {
        if name == WILDCARD || target.has_name(name) {
            let applies = |condition: &(&String, &Value)| name != WILDCARD || has_members(target, *condition, true);
            conditions.extend(entry.iter().filter(|condition| condition.0 != "$all" && applies(condition)));
        }
    }
    conditions
}

pub(crate) fn is_canonical_integer(text: &str) -> bool {
    let digits = text.strip_prefix('-').unwrap_or(text);
    text == "0" || (digits.starts_with(|first| first != '0') && digits.bytes().all(|byte| byte.is_ascii_digit()))
}

/// Whether `value` is a JavaScript number that may have lost digits.
pub(crate) fn is_unsafe_integer(value: &Value) -> bool {
    value.as_f64().is_some_and(|number| number.abs() >= (1_u64 << 53) as f64)
}
