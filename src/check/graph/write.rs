//! The guard for callers who allow writes: data may change, but no file, setting, index or other graph.

use super::guard::{build_unknown_routine_error, is_allowlisted};
use crate::check::Context;
use crate::diagnostic::{Diagnostic, DiagnosticCode};
use crate::dialect::graph::GraphDialectSpec;
use crate::limits;
use crate::syntax::graph::parse_write_summary;

/// Returns the errors that prevent `text` from running: none only for a single statement that just modifies data.
pub(crate) fn validate_write(context: &Context, text: &str) -> Vec<Diagnostic> {
    let refusal = |code, message: &str| vec![Diagnostic::error(code, 0..0, message)];
    if let Err(error) = limits::check_size("query", text.len(), limits::MAX_QUERY_BYTES) {
        return refusal(DiagnosticCode::TooLarge, &error.message);
    }
    // Names are not resolved here, so a write could copy hidden data.
    if context.visible.is_some_and(|visible| visible.restricted) {
        return refusal(DiagnosticCode::Hidden, "writes are not available here");
    }
    let changes = match parse_write_summary(context.dialect, text) {
        Ok(changes) if changes.has_writes => changes,
        Ok(_) => return refusal(DiagnosticCode::NotAWrite, "this statement changes no data"),
        Err(diagnostics) => return diagnostics,
    };
    let engine = GraphDialectSpec::for_dialect(context.dialect);
    let unknown = changes.routines.iter().find(|(name, is_procedure)| {
        let key = name.text.to_ascii_uppercase();
        let is_known = if *is_procedure {
            engine.find_procedure_columns(&key).is_some()
        } else {
            engine.find_function(&key).is_some()
        };
        !is_known && !is_allowlisted(context, &key)
    });
    unknown
        .map(|(name, is_procedure)| build_unknown_routine_error(engine, name, *is_procedure, true))
        .into_iter()
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::check::graph::testing::*;

    fn get_first_code(dialect: Dialect, text: &str) -> String {
        validate_write(&Context { dialect, visible: None, allow: &[] }, text)
            .first()
            .map_or("ok".into(), |first| first.code.to_string())
    }

    #[test]
    fn data_modifications_are_allowed() {
        for (dialect, text) in [
            (Neo4j, "CREATE (a:New $map)-[:T {at: datetime()}]->(b), p = (c) RETURN a"),
            (Neo4j, "MERGE (a:A {k: 1}) ON CREATE SET a.n = 1, a:B ON MATCH SET a += {n: a.n + 1} REMOVE a.x, a:C"),
            (Neo4j, "MATCH p = (a)-->() FOREACH (n IN nodes(p) | SET n.seen = true) DETACH DELETE a"),
            (Gql, "INSERT (:Person {name: 'Zoe'});"),
            (
                Ladybug,
                "CREATE NODE TABLE IF NOT EXISTS T(id SERIAL PRIMARY KEY, tags STRING[], n DECIMAL(5, 2) DEFAULT 0)",
            ),
            (Ladybug, "CREATE REL TABLE R(FROM T TO T, since DATE, MANY_ONE)"),
        ] {
            assert_eq!(get_first_code(dialect, text), "ok", "{text}");
        }
    }

    #[test]
    fn other_statements_are_rejected() {
        for (dialect, text, expected) in [
            (Neo4j, "MATCH (n) RETURN n", "not-a-write"),
            (Neo4j, "CREATE (a); CREATE (b)", "not-read-only"),
            (Neo4j, "LOAD CSV FROM 'f' AS row CREATE (n)", "not-read-only"),
            (Neo4j, "CREATE (a) WITH a CALL apoc.export.csv.all('f', {})", "unknown-procedure"),
            (Neo4j, "MATCH (a) FOREACH (x IN [1] | SET a.b = evil())", "unknown-function"),
            (Falkordb, "CREATE INDEX FOR (p:Plant) ON (p.name)", "not-read-only"),
            (Gql, "CREATE GRAPH g ANY", "not-read-only"),
            (Ultipa, "SET x = 1", "not-read-only"),
            (Ladybug, "CREATE NODE TABLE T(id INT64 PRIMARY KEY) WITH (storage = 'f')", "syntax"),
            (Ladybug, "CREATE NODE TABLE T AS LOAD FROM 'f' RETURN *", "syntax"),
        ] {
            assert_eq!(get_first_code(dialect, text), expected, "{text}");
        }
    }
}
