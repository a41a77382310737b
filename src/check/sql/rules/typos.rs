//! Lexical autofixes: missing identifier quotes, unescaped apostrophes, and Markdown escapes.

use crate::check::Context;
use crate::diagnostic::{Diagnostic, DiagnosticCode, Edit, Span};
use crate::dialect::sql::BackslashMode;
use crate::schema::VisibleSchema;
use crate::syntax::sql::{Lexeme, Tokens};
use crate::text::LetterCase;

/// Each is tried at every token.
const MAX_QUOTABLE_NAMES: usize = 512;

/// The tables whose names are among the tokens.
pub(crate) fn find_mentioned_tables(visible: &VisibleSchema, tokens: &Tokens) -> Vec<usize> {
    let mut tables = Vec::new();
    for index in (0..tokens.count()).filter(|&index| tokens.is_name(index)) {
        for table in visible.find_tables_by_name(&tokens.get_unquoted_text(index)) {
            if !tables.contains(table) && tables.len() < 64 {
                tables.push(*table);
            }
        }
    }
    tables
}

/// Where a query is escaped for Markdown, so are its strings. A LIKE pattern's escape may be intentional.
pub(crate) fn add_string_unescape_edits(tokens: &Tokens, mut typos: Vec<Diagnostic>) -> Vec<Diagnostic> {
    let Some(typo) = typos.iter_mut().find(|typo| tokens.text[typo.start..].starts_with("\\_")) else { return typos };
    for index in
        (0..tokens.count()).filter(|&index| matches!(tokens[index].lexeme, Lexeme::String | Lexeme::EncodedString))
    {
        let like_escapes =
            tokens.engine.backslash_mode != BackslashMode::Plain || tokens.is_any_of(index + 1, "escape");
        if !(like_escapes && tokens.is_any_of(index.wrapping_sub(1), "like ilike")) {
            let escapes =
                tokens.get_raw_text(index).match_indices("\\_").map(|(offset, _)| tokens[index].start + offset);
            typo.edits.extend(escapes.map(|start| Edit::new(start..start + 1, "")));
        }
    }
    typos
}

/// The unquoted occurrences of schema names that require quotes, such as `First Name`.
fn find_unquoted_names<'v>(visible: &'v VisibleSchema, tokens: &Tokens) -> Vec<(Span, &'v str)> {
    let requires_quotes = |name: &&String| {
        name.starts_with(|c: char| c.is_ascii_digit())
            || name.contains(|c: char| c.is_ascii() && !c.is_ascii_alphanumeric() && c != '_')
    };
    let tables = &visible.schema.tables;
    let mut names: Vec<&String> =
        tables.iter().map(|table| &table.name).filter(requires_quotes).take(MAX_QUOTABLE_NAMES).collect();
    let mut mentioned_tables = find_mentioned_tables(visible, tokens);
    let text = if names.is_empty() { String::new() } else { tokens.text.to_lower_case() };
    mentioned_tables.extend(
        names
            .iter()
            .filter(|name| text.contains(&name.to_lower_case()))
            .flat_map(|name| visible.find_tables_by_name(name)),
    );
    let columns = mentioned_tables.iter().flat_map(|&table| &tables[table].columns).map(|column| &column.name);
    names.extend(columns.filter(requires_quotes).take(MAX_QUOTABLE_NAMES));
    names.retain(|name| name.contains(char::is_alphabetic));

    let (mut occurrences, mut matched_end) = (Vec::new(), 0);
    for index in (0..tokens.count())
        .filter(|&index| matches!(tokens[index].lexeme, Lexeme::Word | Lexeme::Number | Lexeme::Invalid))
    {
        let rest = &tokens.text[tokens[index].start..];
        let starts_with = |name: &&&String| {
            rest.get(..name.len()).is_some_and(|start| start.eq_ignore_ascii_case(name))
                && !rest[name.len()..].starts_with(|next: char| next.is_alphanumeric() || next == '_')
        };
        if let Some(name) = names
            .iter()
            .filter(starts_with)
            .max_by_key(|name| name.len())
            .filter(|_| tokens[index].start >= matched_end)
        {
            matched_end = tokens[index].start + name.len();
            occurrences.push((tokens[index].start..matched_end, name.as_str()));
        }
    }
    occurrences
}

/// `First Name` parses as a column and an alias, and `T-BIL` as a subtraction, so errors in their spans are replaced.
pub(crate) fn fix_unquoted_names(context: &Context, tokens: &Tokens, diagnostics: &mut Vec<Diagnostic>) {
    let is_unknown = |diagnostic: &Diagnostic| diagnostic.code.is_unknown_name();
    let Some(visible) = context.visible.filter(|_| diagnostics.iter().any(is_unknown)) else { return };
    let occurrences = find_unquoted_names(visible, tokens);
    let find_enclosing_name = |diagnostic: &Diagnostic| {
        let index = occurrences.partition_point(|(span, _)| span.end < diagnostic.end);
        occurrences.get(index).filter(|(span, _)| is_unknown(diagnostic) && span.start < diagnostic.end)
    };
    let mut fixed_names: Vec<&str> =
        diagnostics.iter().filter_map(find_enclosing_name).map(|(_, name)| *name).take(64).collect();
    fixed_names.dedup();
    diagnostics.retain(|diagnostic| find_enclosing_name(diagnostic).is_none());
    for (span, name) in occurrences.iter().filter(|(_, name)| fixed_names.contains(name)) {
        let quoted = tokens.engine.format_quoted_identifier(name);
        let diagnostic =
            Diagnostic::error(DiagnosticCode::UnquotedName, span.clone(), format!("the name `{name}` needs quotes"));
        diagnostics.push(diagnostic.help(format!("write {quoted}")).edit(span.clone(), quoted));
    }
}

/// Attaches an autofix to `error` if a known typo caused it.
pub(crate) fn attach_syntax_fix(context: &Context, tokens: &Tokens, error: &mut Diagnostic) {
    if let Some(edit) = fix_apostrophe(tokens, error) {
        (error.help, error.edits) = (Some("write an apostrophe inside a string as ''".into()), vec![edit]);
        return;
    }
    let index = tokens.find_by_offset(error.start);
    if tokens.is_any_of(index, "=") && tokens.is_any_of(index.wrapping_sub(1), "< >") {
        (error.help, error.edits) =
            (Some("leave no space inside an operator".into()), vec![Edit::new(tokens[index - 1].end..error.start, "")]);
        return;
    }
    let Some(visible) = context.visible else { return };
    let mut occurrences = find_unquoted_names(visible, tokens);
    if occurrences.is_empty() {
        occurrences = find_reserved_names(visible, tokens, error);
    }
    if let Some((_, name)) = occurrences.first() {
        error.help = Some(format!("the name `{name}` needs quotes: {}", tokens.engine.format_quoted_identifier(name)));
        error.edits = occurrences
            .into_iter()
            .map(|(span, name)| Edit::new(span, tokens.engine.format_quoted_identifier(name)))
            .collect();
    }
}

/// A string that closes in the middle of a word, as `'Bob's'` and `'Bob\'s'` do.
fn fix_apostrophe(tokens: &Tokens, error: &Diagnostic) -> Option<Edit> {
    let closes_early = |&index: &usize| {
        let content = tokens.get_raw_text(index).strip_suffix('\'').unwrap_or_default();
        tokens[index].lexeme == Lexeme::String
            && tokens[index].start < error.start
            && content.strip_suffix('\\').unwrap_or(content).ends_with(char::is_alphanumeric)
            && tokens.text[tokens[index].end..].starts_with(char::is_alphabetic)
            && !tokens[index + 1].is_reserved
    };
    let index = (0..tokens.count()).find(closes_early)?;
    let end = tokens[index].end;
    Some(Edit::new(end - 1 - usize::from(tokens.get_raw_text(index).ends_with("\\'"))..end, "''"))
}

/// A reserved word at `error` that is also a name in the schema, and its other uses that cannot be the keyword.
fn find_reserved_names<'v>(visible: &'v VisibleSchema, tokens: &Tokens, error: &Diagnostic) -> Vec<(Span, &'v str)> {
    let index = tokens.find_by_offset(error.start);
    if !tokens[index].is_reserved {
        return Vec::new();
    }
    let word = tokens.get_raw_text(index);
    let tables = find_mentioned_tables(visible, tokens).into_iter().map(|table| &visible.schema.tables[table]);
    let mut names =
        tables.flat_map(|table| [&table.name].into_iter().chain(table.find_column(word).map(|column| &column.name)));
    let is_alias = tokens.is_any_of(index.wrapping_sub(1), "as")
        && (tokens.is_punctuation(index + 1, b',') || tokens.is_any_of(index + 1, "from"));
    let name = match names.find(|name| name.eq_ignore_ascii_case(word)) {
        Some(name) if !tokens.ends_operand(index.wrapping_sub(1)) && !tokens.is_any_of(index + 1, "by") => {
            name.as_str()
        }
        _ if is_alias => {
            return RESERVED_ALIASES
                .split(' ')
                .filter(|known| known.eq_ignore_ascii_case(word))
                .map(|known| (tokens.get_span(index, index), known))
                .collect();
        }
        _ => return Vec::new(),
    };
    let is_identifier = |other: usize| {
        tokens.is_punctuation(other + 1, b'.')
            || tokens.is_punctuation(other.wrapping_sub(1), b'.')
            || tokens.is_punctuation(other + 1, b',')
    };
    let uses = (0..tokens.count()).filter(|&other| {
        other == index
            || (tokens[other].is_reserved
                && tokens.is_any_of(other, word)
                && is_identifier(other)
                && !tokens.is_any_of(other, "desc asc end"))
    });
    uses.map(|other| (tokens.get_span(other, other), name)).collect()
}

/// The reserved words that are commonly used as aliases.
const RESERVED_ALIASES: &str = "rank dense_rank row_number percent_rank group order index key keys change condition range rows lead lag \
    interval match usage values table check default set transaction system signal";

#[cfg(test)]
mod tests {
    use crate::check::sql::testing::*;

    #[test]
    fn markdown_escapes_are_removed_from_names_and_strings() {
        let escaped = r"SELECT count(\*) FROM orders WHERE customer\_id = 1 AND status = 'on\_hold'";
        assert_fixed(ALL_DIALECTS, escaped, "SELECT count(*) FROM orders WHERE customer_id = 1 AND status = 'on_hold'");
        assert_fixed(
            &[Postgres],
            r"SELECT customer\_id FROM orders WHERE status LIKE 'a\_%'",
            r"SELECT customer_id FROM orders WHERE status LIKE 'a\_%'",
        );
        assert_no_diagnostics(ALL_DIALECTS, r"SELECT 1 FROM orders WHERE status LIKE 'a\_%'");
    }

    #[test]
    fn adds_missing_identifier_quotes() {
        assert_fixed(&[Sqlite, Postgres], "SELECT Unit Price FROM products", "SELECT \"Unit Price\" FROM products");
        assert_fixed(
            &[Sqlite],
            "SELECT max(p.unit price) FROM products p",
            "SELECT max(p.\"Unit Price\") FROM products p",
        );
        assert_fixed(
            &[Sqlite],
            "SELECT unit_price, WeightKg FROM products",
            "SELECT \"Unit Price\", \"Weight (kg)\" FROM products",
        );
        assert_diagnostic(&[Sqlite], "SELECT weight FROM products", "unknown-column");
        assert_fixed(&[Mysql], "SELECT Weight (kg) FROM products", "SELECT `Weight (kg)` FROM products");
        assert_fixed(
            &[Sqlite, Duckdb],
            "SELECT group FROM products ORDER BY 1",
            "SELECT \"group\" FROM products ORDER BY 1",
        );
        assert_fixed(&[Mysql], "SELECT id AS rank FROM products", "SELECT id AS `rank` FROM products");
    }

    #[test]
    fn converts_quotes_to_the_target_dialect() {
        assert_fixed(&[Postgres, Duckdb], "SELECT `Unit Price` FROM products", "SELECT \"Unit Price\" FROM products");
        assert_fixed(
            &[Mysql],
            "SELECT [Unit Price], p.\"id\" FROM products p",
            "SELECT `Unit Price`, p.`id` FROM products p",
        );
        assert_fixed(
            ALL_DIALECTS,
            "SELECT id\u{a0}FROM customers WHERE name = ‘Ann’",
            "SELECT id FROM customers WHERE name = 'Ann'",
        );
    }

    #[test]
    fn fixes_unambiguous_typos() {
        assert_fixed(ALL_DIALECTS, "SELECT 1 > = 0", "SELECT 1 >= 0");
        assert_fixed(
            &[Sqlite],
            "SELECT count(id WHERE id > 1) FROM customers",
            "SELECT count(id) FILTER (WHERE id > 1) FROM customers",
        );
    }

    #[test]
    fn an_apostrophe_is_doubled() {
        for name in ["O'Neil", r"O\'Neil"] {
            let query = format!("SELECT id FROM customers WHERE name = '{name}'");
            assert_fixed(&[Sqlite, Postgres, Duckdb], &query, "SELECT id FROM customers WHERE name = 'O''Neil'");
        }
        assert_diagnostic(ALL_DIALECTS, "SELECT id FROM customers WHERE name = 'O", "syntax");
    }
}
