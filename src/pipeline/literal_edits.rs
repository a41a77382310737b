//! Writes stored values into a query in place of its literals, and takes them out again.

use super::choices::compute_value_digest;
use super::instance::Instance;
use crate::check::{Comparison, Expansion};
use crate::diagnostic::{Edit, apply_edits};
use crate::dialect::Dialect;
use crate::ground::similarity::build_match_key;
use crate::ground::values::format_literals;
use crate::syntax::{TokenKind, strip_quotes, tokenize_with_ignored};

/// The edit that makes `comparison` test for any of `values`, where its syntax allows that many.
pub(super) fn build_edit(dialect: Dialect, query: &str, comparison: &Comparison, values: &[String]) -> Option<Edit> {
    let values: Vec<String> = values.iter().map(|value| comparison.form.encode_value(value)).collect();
    let (span, list) = (comparison.span.clone(), format_literals(dialect, &values));
    #[cfg(feature = "sql")]
    let negation = if comparison.form.is_negated { "NOT " } else { "" };
    Some(match &comparison.form.expansion {
        #[cfg(feature = "sql")]
        Expansion::Pattern { operator_start, .. } => {
            Edit::new(*operator_start..span.end, format!("{negation}IN ({list})"))
        }
        _ if values.len() == 1 => Edit::new(span, list),
        Expansion::List => Edit::new(span, list),
        #[cfg(feature = "sql")]
        Expansion::Equality { operator_start } => {
            let space = if query[..*operator_start].ends_with(' ') { "" } else { " " };
            Edit::new(*operator_start..span.end, format!("{space}{negation}IN ({list})"))
        }
        Expansion::Predicate(predicate) => {
            let (before, after) = (&query[predicate.start..span.start], &query[span.end..predicate.end]);
            let copies: Vec<String> =
                values.iter().map(|value| [before, &dialect.format_string_literal(value), after].concat()).collect();
            let operator = if comparison.form.is_negated { " AND " } else { " OR " };
            Edit::new(predicate.clone(), format!("({})", copies.join(operator)))
        }
        Expansion::None => return None,
    })
}

/// SQLite's LIKE and `lower` fold only ASCII, so a pattern with other cased letters becomes a GLOB of both cases.
#[cfg(feature = "sql")]
pub(super) fn build_glob_edit(dialect: Dialect, comparison: &Comparison) -> Option<Edit> {
    let Expansion::Pattern { operator_start, .. } = comparison.form.expansion else { return None };
    let is_cased = |letter: char| letter.is_lowercase() || letter.is_uppercase();
    if dialect != Dialect::Sqlite || !comparison.value.chars().any(|letter| !letter.is_ascii() && is_cased(letter)) {
        return None;
    }
    let mut glob = String::new();
    for letter in comparison.value.chars() {
        match letter {
            '%' => glob.push('*'),
            '_' => glob.push('?'),
            _ if is_cased(letter) || "*?[".contains(letter) => {
                let variants = crate::text::folding::list_variants(letter.to_lowercase().next().unwrap_or(letter));
                let is_same_letter = |other: &char| other.to_lowercase().eq(letter.to_lowercase());
                glob.push('[');
                glob.extend(variants.into_iter().filter(is_same_letter));
                glob.push(']');
            }
            _ => glob.push(letter),
        }
    }
    let negation = if comparison.form.is_negated { "NOT " } else { "" };
    let text = format!("{negation}GLOB {}", dialect.format_string_literal(&glob));
    Some(Edit::new(operator_start..comparison.span.end, text))
}

fn normalize_literal(text: &str) -> String {
    build_match_key(&text.replace(['\'', '"', '\\', '%'], ""))
}

/// What is recorded of a replacement so that it can be undone: `literal`, then a NUL and a digest of `value` if the two
/// differ in more than their spelling.
pub(super) fn describe_replacement(literal: &str, value: &str) -> String {
    let normalized = normalize_literal(value);
    match normalized == normalize_literal(literal) {
        true => literal.to_owned(),
        false => [literal, "\0", &compute_value_digest(literal, &normalized)].concat(),
    }
}

/// `query` with each stored value that replaced one of `resolved_literals` changed back.
pub(crate) fn restore_original_literals(instance: &Instance, query: &str, resolved_literals: &[String]) -> String {
    let check_context = instance.get_check_context(instance.detect_language(query));
    let dialect = check_context.dialect;
    let mut edits: Vec<Edit> = Vec::new();
    // Every literal is tested, as the user may have moved one out of its comparison.
    for (kind, span) in tokenize_with_ignored(dialect, check_context.get_modes(), query) {
        let content = match &query[span.clone()] {
            token if token.starts_with(['\'', '"']) => token.trim_matches(['\'', '"']),
            token if kind == TokenKind::String => strip_quotes(token),
            _ => continue,
        };
        let normalized = normalize_literal(content);
        let original = resolved_literals.iter().find_map(|record| match record.rsplit_once('\0') {
            Some((literal, digest)) => (compute_value_digest(literal, &normalized) == digest).then_some(literal),
            None => (normalize_literal(record) == normalized).then_some(record.as_str()),
        });
        if let Some(original) = original {
            let wildcard = |is_present: bool| if is_present { "%" } else { "" };
            let text =
                [wildcard(content.starts_with('%')), original.trim_matches('%'), wildcard(content.ends_with('%'))]
                    .concat();
            edits.push(Edit::new(span, dialect.format_string_literal(&text)));
        }
    }
    apply_edits(query, edits.iter().collect())
}
