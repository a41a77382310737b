//! Turns the placeholders of a skill's pinned query into bound parameters.

use serde_json::{Map, Value};

use super::instance::Instance;
use crate::diagnostic::{Edit, Span, apply_edits};
use crate::error::{Error, Result};
use crate::memory::{Skill, is_placeholder_name};
use crate::sort;
use crate::syntax::{find_parameters, tokenize_with_ignored};

/// Like `bind_placeholders`, for the query of an answer, whose placeholders are the names in `values`.
pub(crate) fn bind_named_values(
    instance: &Instance,
    query: &str,
    values: &Map<String, Value>,
) -> Result<(String, Value)> {
    let is_placeholder =
        |name: &&str| instance.get_user_value(name).is_none() || query.contains(&format!("{{{name}}}"));
    let names: Vec<&str> = values.keys().map(String::as_str).filter(is_placeholder).collect();
    let get_value = |name: &str| {
        values.get(name).cloned().ok_or_else(|| Error::config(format!("`params` has no value for `{name}`.")))
    };
    let (bound, params, _) = replace_placeholders(instance, query, &names, &get_value)?;
    Ok((bound, params))
}

/// The query with each `{name}`, `:name` and `$name` as the engine's own parameter, and their values.
pub(crate) fn bind_placeholders(
    instance: &Instance,
    skill: &Skill,
    values: Option<&Map<String, Value>>,
) -> Result<(String, Value)> {
    let names: Vec<&str> = skill.list_placeholders().collect();
    let is_user_parameter = |name: &&&str| {
        instance.get_user_value(name).is_some()
            && !skill.query.as_ref().is_some_and(|query| query.contains(&format!("{{{name}}}")))
    };
    if let Some(name) = names.iter().find(is_user_parameter) {
        return Err(Error::config(format!("`:{name}` is a value of `user`. Write `{{{name}}}` for the placeholder.")));
    }
    let get_value = |name: &str| values.map_or(Ok(Value::Null), |values| skill.get_value(values, name).cloned());
    let (bound, params, used_names) =
        replace_placeholders(instance, skill.query.as_deref().unwrap_or_default(), &names, &get_value)?;
    if let Some(name) = names.iter().find(|name| !used_names.contains(name) || bound.contains(&format!("{{{name}}}"))) {
        return Err(Error::config(format!(
            "The pinned query must use `{{{name}}}`, and not inside a string literal, where it cannot be bound."
        )));
    }
    Ok((bound, params))
}

/// `names` are those that may be written in braces. Also returns the name of each placeholder.
fn replace_placeholders<'a>(
    instance: &Instance,
    query: &'a str,
    names: &[&'a str],
    get_value: &dyn Fn(&str) -> Result<Value>,
) -> Result<(String, Value, Vec<&'a str>)> {
    let check_context = instance.get_check_context(instance.detect_language(query));
    let (dialect, modes) = (check_context.dialect, check_context.get_modes());
    let mut placeholders = find_parameters(dialect, modes, query);
    for (_, Span { start: offset, .. }) in tokenize_with_ignored(dialect, modes, query) {
        if !query[offset..].starts_with(['{', '\'']) {
            continue;
        }
        let (open, close) = if query[offset..].starts_with('{') { ("{", "}") } else { ("'{", "}'") };
        let starts_at_offset = |name: &&str| query[offset..].starts_with(&[open, name, close].concat());
        let name = names.iter().copied().find(starts_at_offset);
        placeholders.extend(name.map(|name| (offset..offset + open.len() + name.len() + close.len(), name)));
    }
    sort::sort_by_key(&mut placeholders, |(span, _)| span.start);
    let used_names = placeholders.iter().map(|(_, name)| *name).collect();
    // `Statement::build` binds the values of `user` by name. A caller's `values` must not replace them.
    let placeholder_count = placeholders.len();
    placeholders.retain(|(_, name)| names.contains(name) || instance.get_user_value(name).is_none());
    let is_positional = dialect.is_sql() && placeholders.len() == placeholder_count;
    let (mut edits, mut positional, mut named) = (Vec::new(), Vec::new(), Map::new());
    for (span, name) in placeholders {
        if !is_placeholder_name(name) {
            return Err(Error::config("A pinned query's parameters need names, as in `{city}`."));
        }
        let value = get_value(name)?;
        let name =
            if instance.get_user_value(name).is_some() { ["querywright_", name].concat() } else { name.to_owned() };
        positional.push(value.clone());
        let placeholder = match dialect.is_sql() && !is_positional {
            true => [":", &name].concat(),
            false => dialect.format_placeholder(positional.len(), &name),
        };
        edits.push(Edit::new(span, placeholder));
        named.insert(name, value);
    }
    let params = match is_positional {
        _ if positional.is_empty() => Value::Null,
        true => positional.into(),
        false => named.into(),
    };
    Ok((apply_edits(query, edits.iter().collect()), params, used_names))
}
