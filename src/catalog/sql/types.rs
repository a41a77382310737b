//! Normalizes type names from DDL or the catalog to one short canonical form.

use super::cursor::Cursor;
use super::tokens::DdlTokenKind;

/// Returns the canonical name of the type in `tokens`, and its labels if it is an `ENUM(…)`.
pub(crate) fn normalize_type(mut tokens: Cursor) -> (String, Vec<String>) {
    let spec = tokens.dialect.get_ddl_spec();
    let Some(aliases) = spec.type_aliases else { return (join_tokens(tokens), Vec::new()) };
    while tokens.is_at_offset(1, ".") {
        tokens.rest = &tokens.rest[2..];
    }
    let (mut words, mut arguments, mut labels, mut array) = (Vec::new(), String::new(), Vec::new(), String::new());
    let has_labels = tokens.is_at("ENUM SET");
    while let Some(token) = tokens.rest.first() {
        if let Some(group) = tokens.consume_parenthesized() {
            match has_labels {
                true => labels = parse_string_list(group),
                false => arguments = format!("({})", join_tokens(group)),
            }
            continue;
        }
        if token.is_any_of("[ ARRAY") {
            array = "[]".into();
        } else {
            words.push(if token.kind == DdlTokenKind::Word {
                token.raw.to_ascii_lowercase()
            } else {
                token.decode_value()
            });
        }
        tokens.skip_balanced();
    }
    let declared_name = words.join(" ");
    let entry = aliases.iter().find(|entry| entry.split('|').any(|alias| alias == declared_name));
    let name = entry.and_then(|entry| entry.split('|').next()).unwrap_or(&declared_name);
    // Neither constrains the values: a display width, and a length that DuckDB ignores.
    let is_width = spec.has_display_widths && (name.contains("int") || name == "year") && arguments != "(1)";
    if is_width || (spec.ignores_varchar_length && name == "varchar") {
        arguments.clear();
    }
    let (name, sign) = name.split_at(name.find(" unsigned").unwrap_or(name.len()));
    (format!("{name}{arguments}{sign}{array}"), labels)
}

/// The strings of a list such as `'a', 'b'`.
pub(crate) fn parse_string_list(list: Cursor) -> Vec<String> {
    list.split_at_commas().into_iter().filter_map(|mut item| item.parse_string()).collect()
}

fn join_tokens(tokens: Cursor) -> String {
    let unquotes_names = tokens.dialect.get_ddl_spec().unquotes_type_names;
    let mut text = String::new();
    for token in tokens.rest {
        if token.kind != DdlTokenKind::Symbol && !(text.is_empty() || text.ends_with(['(', '[', ',', '.', '+', '-'])) {
            text.push(' ');
        }
        text.push_str(if unquotes_names { token.get_quoted_content() } else { token.raw });
    }
    text
}
