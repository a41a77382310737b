//! A fixture schema, and table-driven assertions on check results.

pub(crate) use crate::dialect::Dialect::{self, Falkordb, Gql, Ladybug, Neo4j, Ultipa};
pub(crate) use crate::schema::{Schema, VisibleSchema};

use crate::check::{Analysis, Context, check_and_fix};

pub(crate) const DIALECTS: [Dialect; 5] = [Neo4j, Falkordb, Ladybug, Gql, Ultipa];

pub(crate) fn create_schema() -> Schema {
    let schema = serde_json::json!({
        "nodes": [
            {"label": "Person", "properties": {"name": "STRING", "age": "INTEGER", "born": "DATE"}},
            {"label": "Actor", "properties": {"stage": "STRING"}, "also": ["Person"]},
            {"label": "Company", "properties": {"name": "STRING", "founded": "INTEGER"}},
        ],
        "relationships": [
            {"type": "KNOWS", "from": "Person", "to": "Person", "properties": {"since": "INTEGER"}},
            {"type": "WORKS_AT", "from": "Person", "to": "Company", "properties": {"role": "STRING"}},
        ],
    });
    serde_json::from_value(schema).unwrap()
}

pub(crate) fn analyze_fixture_query(dialect: Dialect, text: &str) -> Analysis {
    Context { dialect, visible: Some(&VisibleSchema::unrestricted(create_schema())), allow: &[] }.analyze(text)
}

/// Asserts each query's outcome: the fixed query if any, otherwise the first diagnostic code, otherwise "ok".
pub(crate) fn assert_outcomes_on(visible: &VisibleSchema, dialect: Dialect, cases: &[(&str, &str)]) {
    let context = Context { dialect, visible: Some(visible), allow: &[] };
    let mut failures = Vec::new();
    for (text, expected) in cases {
        let verdict = check_and_fix(text, &|text| context.analyze(text)).into_verdict();
        let outcome =
            verdict.fixed.or(verdict.diagnostics.first().map(|first| first.code.to_string())).unwrap_or("ok".into());
        if outcome != *expected {
            let messages: Vec<String> = verdict.diagnostics.iter().map(ToString::to_string).collect();
            failures.push(format!("{text}\n  expected {expected}, received {outcome}: {messages:?}"));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

pub(crate) fn assert_outcomes(dialect: Dialect, cases: &[(&str, &str)]) {
    assert_outcomes_on(&VisibleSchema::unrestricted(create_schema()), dialect, cases);
}
