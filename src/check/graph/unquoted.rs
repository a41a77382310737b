//! Names such as `first name` or `HAS-PART`, written without the backticks that they need.

use crate::diagnostic::{Diagnostic, DiagnosticCode};
use crate::dialect::Dialect;
use crate::dialect::graph::quote_with_backticks;
use crate::schema::Schema;
use crate::syntax::graph::find_name_offsets;

fn is_word_part(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// Prepends a diagnostic with a fix for each unquoted name in which one of `diagnostics` starts.
pub(super) fn add_quoting_fixes(dialect: Dialect, schema: &Schema, text: &str, diagnostics: &mut Vec<Diagnostic>) {
    let is_cause =
        |diagnostic: &&Diagnostic| diagnostic.code == DiagnosticCode::Syntax || diagnostic.code.is_unknown_name();
    let errors: Vec<usize> = diagnostics.iter().filter(is_cause).map(|diagnostic| diagnostic.start).take(64).collect();
    if errors.is_empty() {
        return;
    }
    let nodes = schema.nodes.iter().map(|node| (&node.label, &node.properties));
    let owners = nodes.chain(schema.relationships.iter().map(|kind| (&kind.name, &kind.properties)));
    let names =
        owners.flat_map(|(name, properties)| properties.iter().flat_map(|properties| properties.keys()).chain([name]));
    let needs_quotes =
        |name: &&String| name.starts_with(|c: char| c.is_ascii_digit()) || !name.chars().all(is_word_part);
    let special_names: Vec<&String> = names.filter(needs_quotes).collect();
    if special_names.is_empty() {
        return;
    }
    let is_syntax = diagnostics.iter().any(|diagnostic| diagnostic.code == DiagnosticCode::Syntax);
    let mut fixes = Vec::new();
    for start in find_name_offsets(dialect, text) {
        let rest = &text[start..];
        let occurs_here = |name: &&&String| {
            rest.get(..name.len()).is_some_and(|prefix| prefix.eq_ignore_ascii_case(name))
                && !rest[name.len()..].starts_with(is_word_part)
        };
        let Some(name) = special_names.iter().filter(occurs_here).max_by_key(|name| name.len()) else { continue };
        let span = start..start + name.len();
        // Parsing stops at the first syntax error, so later names are fixed together with the first.
        if errors.iter().any(|error| span.contains(error)) || is_syntax && !fixes.is_empty() {
            let error =
                Diagnostic::error(DiagnosticCode::Syntax, span.clone(), format!("`{name}` needs backticks as a name"));
            fixes.push(error.edit(span, quote_with_backticks(name)));
        }
    }
    diagnostics.splice(..0, fixes);
}

#[cfg(test)]
mod tests {
    use crate::check::graph::testing::*;

    #[test]
    fn missing_backticks_are_added() {
        let schema = serde_json::json!({
            "nodes": [{"label": "Raised Bed", "properties": {"soil-type": "STRING", "a": "INT", "2nd crop": "STRING"}}],
            "relationships": [{"type": "NEXT-TO", "from": "Raised Bed", "to": "Raised Bed"}],
        });
        assert_outcomes_on(
            &VisibleSchema::unrestricted(serde_json::from_value(schema).unwrap()),
            Neo4j,
            &[
                (
                    "MATCH (b:Raised Bed)-[:NEXT-TO]->() RETURN b.2nd crop, ':Raised Bed'",
                    "MATCH (b:`Raised Bed`)-[:`NEXT-TO`]->() RETURN b.`2nd crop`, ':Raised Bed'",
                ),
                ("MATCH (b) RETURN b.soil-type", "MATCH (b) RETURN b.`soil-type`"),
            ],
        );
    }
}
