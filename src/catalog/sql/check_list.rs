//! Reads the strings that a CHECK constraint limits one column to.

use super::cursor::Cursor;

/// The words of the text types that PostgreSQL casts to when it prints a constraint.
const TYPE_WORDS: &str = "text character varying varchar bpchar citext";

/// Parses `CHECK (…)` at the start of `rest`.
pub(super) fn parse_constraint(mut rest: Cursor) -> Option<(String, Vec<String>)> {
    rest.consume_sequence("CHECK").then_some(())?;
    parse_condition(rest.consume_parenthesized()?)
}

/// Returns the column and the strings of `c IN ('a', 'b')`, `c = ANY (ARRAY['a', 'b'])` or `c = 'a' OR c IS NULL`.
pub(super) fn parse_condition(mut rest: Cursor) -> Option<(String, Vec<String>)> {
    let (mut column, mut values) = (None::<String>, Vec::new());
    let mut expects_column = true;
    while let Some(token) = rest.rest.first() {
        if rest.consume_sequence("::") || rest.consume_sequence(": :") {
            while rest.consume_any(TYPE_WORDS) {}
        } else if rest.consume_sequence("OR") {
            expects_column = true;
        } else if expects_column && !token.is("(") {
            let name = rest.parse_name()?;
            column.get_or_insert_with(|| name.clone()).eq_ignore_ascii_case(&name).then_some(())?;
            expects_column = false;
        } else if let Some(value) = rest.parse_string() {
            values.push(value);
        } else if token.raw.starts_with('_') && rest.rest.get(1).is_some_and(|next| next.is_string()) {
            // MySQL's character set, as in `_utf8mb4'a'`.
            rest.next_token();
        } else if !rest.consume_any("( ) [ ] , = IN ANY ARRAY") && !rest.consume_sequence("IS NULL") {
            return None;
        }
    }
    column.filter(|_| !values.is_empty()).map(|column| (column, values))
}
