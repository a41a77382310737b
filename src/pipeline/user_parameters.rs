//! Binds the fields of `user` to a query's `:user_…` parameters.

use serde_json::{Map, Value};

use super::instance::Instance;
use super::user::PARAMETER_PREFIX;
use crate::diagnostic::{Edit, Span, apply_edits};
use crate::dialect::Dialect;
use crate::error::{Error, Result};
use crate::language::Language;
use crate::syntax::{find_parameters, tokenize};

impl Instance {
    /// Empty where there is no user.
    pub(super) fn describe_user(&self, languages: &[Language]) -> Vec<String> {
        self.settings.user.as_ref().map(|user| user.describe_parameters(languages)).unwrap_or_default()
    }

    /// The value of a parameter such as `user_id`.
    pub(super) fn get_user_value(&self, parameter_name: &str) -> Option<&Value> {
        self.settings.user.as_ref()?.fields.get(parameter_name.strip_prefix(PARAMETER_PREFIX)?)
    }

    /// The span of the first parameter in `query` that `user` does not bind.
    pub(super) fn find_unbound_parameter(&self, language: Language, query: &str) -> Option<Span> {
        let context = self.get_check_context(language);
        let mut parameters = find_parameters(context.dialect, context.get_modes(), query).into_iter();
        parameters.find(|(_, name)| self.get_user_value(name).is_none()).map(|(span, _)| span)
    }

    /// Adds the user's values that `query` reads to `params`. Returns `None` if it reads none, and otherwise the text
    /// to run, in which a SQL list has one parameter for each item.
    pub(super) fn bind_user_values(
        &self,
        language: Language,
        query: &str,
        params: &mut Value,
    ) -> Result<Option<String>> {
        if self.settings.user.is_none() {
            return Ok(None);
        }
        let context = self.get_check_context(language);
        let (mut values, mut edits) = (Map::new(), Vec::new());
        for (span, name) in find_parameters(context.dialect, context.get_modes(), query) {
            let Some(value) = self.get_user_value(name) else { continue };
            if params.get(name).is_some() || params.as_array().is_some_and(|items| !items.is_empty()) {
                return Err(Error::config(format!(
                    "`user` binds `{name}`, so `params` must be an object without that name."
                )));
            }
            if context.dialect.is_sql()
                && let Some(items) = value.as_array()
                && let Some(edit) = expand_list(context.dialect, query, span, name, items, &mut values)
            {
                edits.push(edit);
            } else {
                values.insert(name.to_owned(), value.clone());
            }
        }
        if values.is_empty() && edits.is_empty() {
            return Ok(None);
        }
        if let Value::Object(other_values) = params.take() {
            other_values.into_iter().for_each(|(name, value)| drop(values.insert(name, value)));
        }
        *params = values.into();
        Ok(Some(apply_edits(query, edits.iter().collect())))
    }
}

/// Rewrites `IN (:name)`, and adds its items to `values`. Returns `None` where `span` is in another position.
fn expand_list(
    dialect: Dialect,
    query: &str,
    span: Span,
    name: &str,
    items: &[Value],
    values: &mut Map<String, Value>,
) -> Option<Edit> {
    let tokens = tokenize(dialect, query);
    let index = tokens.iter().position(|(_, token)| *token == span)?;
    let find_token = |distance: isize, text: &str| {
        let (_, span) = tokens.get(index.checked_add_signed(distance)?)?;
        query[span.clone()].eq_ignore_ascii_case(text).then_some(span)
    };
    let (keyword_distance, end) = match find_token(-1, "(") {
        Some(_) => (-2, find_token(1, ")")?.end),
        None => (-1, span.end),
    };
    let keyword = find_token(keyword_distance, "in")?;
    let negation = find_token(keyword_distance - 1, "not");
    if items.is_empty() {
        let start = negation.unwrap_or(keyword).start;
        return Some(Edit::new(start..end, dialect.format_empty_list_test(negation.is_some())));
    }
    let mut placeholders = Vec::new();
    for (position, item) in items.iter().enumerate() {
        let item_name = format!("querywright_{name}_{position}");
        placeholders.push([":", &item_name].concat());
        values.insert(item_name, item.clone());
    }
    Some(Edit::new(keyword.end..end, format!(" ({})", placeholders.join(", "))))
}
