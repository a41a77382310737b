//! Snapshots of complete diagnostics, with one case for each code that the graph checker reports.

use super::testing::*;
use super::validate_write;
use crate::check::{Context, check_and_fix};
use crate::diagnostic::{Diagnostic, DiagnosticCode};

/// Prints each diagnostic with its span underlined in `query`, which must be one line of ASCII.
fn format_diagnostics(query: &str, diagnostics: &[Diagnostic]) -> String {
    let mut output = String::new();
    for Diagnostic { code, severity, message, help, start, end, .. } in diagnostics {
        let underline = if start == end { "|".into() } else { "^".repeat(end - start) };
        output += &format!("{severity:?} [{code}]: {message}\n  {query}\n  {}{underline}\n", " ".repeat(*start));
        output += &format!("help: {}\n", help.as_deref().unwrap_or("(none)"));
    }
    output
}

fn assert_snapshot(code: DiagnosticCode, dialect: Dialect, query: &str) {
    let visible = match code {
        DiagnosticCode::Hidden => VisibleSchema::new(create_schema(), &["Person.age".into()], &[]).unwrap(),
        DiagnosticCode::SuspectPattern | DiagnosticCode::SuspectProperty => {
            VisibleSchema::unrestricted(Schema { sampled: true, ..create_schema() })
        }
        _ => VisibleSchema::unrestricted(create_schema()),
    };
    let context = Context { dialect, visible: Some(&visible), allow: &[] };
    let (diagnostics, fixed) = if code == DiagnosticCode::NotAWrite {
        (validate_write(&context, query), None)
    } else {
        let verdict = check_and_fix(query, &|text| context.analyze(text)).into_verdict();
        (verdict.diagnostics, verdict.fixed)
    };
    let output = format!("{}fixed: {}", format_diagnostics(query, &diagnostics), fixed.as_deref().unwrap_or("(none)"));
    assert!(diagnostics.iter().any(|diagnostic| diagnostic.code == code), "expected {code}, received:\n{output}");
    insta::assert_snapshot!(code.to_string(), output, query);
}

#[test]
fn error_diagnostics_match_snapshots() {
    use DiagnosticCode::*;
    for (code, dialect, query) in [
        (Syntax, Neo4j, "MATCH (p:Person RETURN p"),
        (NotReadOnly, Neo4j, "MATCH (p:Person) DETACH DELETE p"),
        (NotAWrite, Neo4j, "MATCH (p:Person) RETURN p"),
        (TooLarge, Falkordb, &format!("RETURN {}1{}", "[".repeat(16), "]".repeat(16))),
        (Hidden, Neo4j, "MATCH (p:Person) RETURN p"),
        (UnknownFunction, Falkordb, "RETURN lower('A')"),
        (UnknownProcedure, Neo4j, "CALL db.label()"),
        (UnknownLabel, Neo4j, "MATCH (p:person) RETURN p"),
        (UnknownType, Neo4j, "MATCH ()-[r:LIKES]->() RETURN r"),
        (UnknownProperty, Neo4j, "MATCH (c:Company) RETURN c.age"),
        (UnknownVariable, Neo4j, "MATCH (p:Person)-->(c) WITH p RETURN c"),
        (VariableConflict, Neo4j, "MATCH ()-[r]-() MATCH (r) RETURN r"),
        (Unsupported, Neo4j, "MATCH (p:Person) RETURN size((p)--())"),
        (WrongArguments, Ladybug, "RETURN round(1.5)"),
        (TypeMismatch, Neo4j, "MATCH (p:Person) RETURN type(p)"),
        (MisplacedAggregate, Neo4j, "MATCH (p:Person) WHERE p.age = max(p.age) RETURN p"),
        (Ungrouped, Neo4j, "MATCH (p:Person) RETURN p.age + count(*)"),
        (WrongDirection, Neo4j, "MATCH (c:Company)-[:WORKS_AT]->(p) RETURN p.age"),
        (ImpossiblePattern, Neo4j, "MATCH (:Company)-[:KNOWS]-(:Company) RETURN 1"),
        (MissingReturn, Neo4j, "MATCH (p:Person)"),
        (MissingAlias, Neo4j, "MATCH (p:Person) WITH p.name RETURN 1"),
        (RepeatedColumn, Neo4j, "RETURN 1 AS a, 2 AS a"),
        (UnionMismatch, Neo4j, "RETURN 1 AS a UNION RETURN 2 AS a, 3 AS b"),
        (InvalidLimit, Neo4j, "RETURN 1 SKIP -1"),
    ] {
        assert_snapshot(code, dialect, query);
    }
}

#[test]
fn warning_diagnostics_match_snapshots() {
    use DiagnosticCode::*;
    for (code, dialect, query) in [
        (SuspectContradiction, Neo4j, "MATCH (p:Person) WHERE p.age > 5 AND p.age <= 5 RETURN p"),
        (SuspectCount, Ladybug, "MATCH (p:Person) RETURN avg(COUNT { MATCH (p)-[:KNOWS]->() })"),
        (SuspectDirection, Neo4j, "MATCH (:Company)-[:WORKS_AT*]->(p) RETURN p"),
        (SuspectIntegerDivision, Neo4j, "MATCH (p:Person) RETURN sum(p.age) / count(p)"),
        (SuspectNull, Neo4j, "MATCH (p:Person) WHERE p.age = null RETURN p"),
        (SuspectPattern, Neo4j, "MATCH (:Company)-[:KNOWS]-(:Company) RETURN 1"),
        (SuspectProduct, Neo4j, "MATCH (p:Person), (c:Company) RETURN count(p)"),
        (SuspectProperty, Falkordb, "MATCH (p:Person) RETURN p.nickname"),
        (SuspectType, Neo4j, "MATCH (p:Person {age: '30'}) RETURN p"),
    ] {
        assert_snapshot(code, dialect, query);
    }
}
