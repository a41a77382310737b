use crate::check::Context;
use crate::check::graph::testing::*;
use crate::check::graph::{apply_access_policy, render_scope_conditions};

/// The rewritten `text` with single spaces, or the code of its first diagnostic.
fn rewrite_query(dialect: Dialect, hidden: &str, text: &str) -> String {
    let visible = VisibleSchema::new(create_schema(), &[hidden.into()], &[]).unwrap();
    match apply_access_policy(&Context { dialect, visible: Some(&visible), allow: &[] }, text, &[]) {
        Ok(text) => text.split_whitespace().collect::<Vec<_>>().join(" "),
        Err(diagnostics) => diagnostics[0].code.to_string(),
    }
}

#[test]
fn every_form_of_pattern_on_neo4j_excludes_a_hidden_label() {
    let head = "MATCH (p:Person) WHERE (NOT p:Actor)";
    let inner = "all(_qw0_node IN nodes(t) WHERE (NOT _qw0_node:Actor))";
    for (query, expected) in [
        ("WHERE p.age = 1 OR true RETURN p", "AND (p.age = 1 OR true) RETURN p".into()),
        (
            "WHERE (p)-[:KNOWS]->() RETURN *",
            "AND ( EXISTS { MATCH (p)-[:KNOWS]->(_qw0_0 ) WHERE (NOT _qw0_0:Actor) }) RETURN p".into(),
        ),
        (
            "RETURN exists((p)-[:KNOWS]->(:Person))",
            "RETURN EXISTS { MATCH (p)-[:KNOWS]->(_qw0_0 :Person) WHERE (NOT _qw0_0:Actor) } AS `exists((p)-[:KNOWS]->(:Person))`".into(),
        ),
        (
            "MATCH t = shortestPath((p)-[:KNOWS*]->(q)) RETURN t",
            format!("MATCH t = shortestPath((p)-[:KNOWS*]->(q)) WHERE (NOT q:Actor) AND {inner} RETURN t"),
        ),
        (
            "MATCH t = (p) ((:Person)-[:KNOWS]->(:Person))+ RETURN t",
            format!("MATCH t = (p) ((:Person)-[:KNOWS]->(:Person))+ WHERE {inner} RETURN t"),
        ),
    ] {
        assert_eq!(rewrite_query(Neo4j, "Actor", &format!("MATCH (p:Person) {query}")), format!("{head} {expected}"));
    }
}

#[test]
fn a_pattern_that_cannot_be_filtered_is_rejected() {
    assert_eq!(
        rewrite_query(Neo4j, "Actor", "MATCH t = ANY SHORTEST (:Person)-[:KNOWS]->+(:Person) RETURN t"),
        "hidden"
    );
    assert_eq!(rewrite_query(Falkordb, "Actor", "MATCH (p:Person) WHERE (p)-[:KNOWS]->(:Person) RETURN p"), "hidden");
}

#[test]
fn a_hidden_property_is_masked_only_where_it_could_be_read() {
    let unchanged = "MATCH (p:Person)-->(c:Company) RETURN p.age, c.founded";
    assert_eq!(rewrite_query(Neo4j, "Person.name", unchanged), unchanged);
    assert_eq!(
        rewrite_query(Neo4j, "Person.name", "MATCH (p:Person)-->(c:Company) RETURN p.age, c.name"),
        "MATCH (p:Person)-->(c:Company) RETURN p.age, (CASE WHEN (NOT c:Person) THEN c.name END) AS `c.name`"
    );
}

#[test]
fn a_generated_variable_differs_from_those_of_the_query() {
    assert_eq!(
        rewrite_query(Neo4j, "Actor", "WITH 1 AS _qw0_0 MATCH (:Company) RETURN *"),
        "WITH 1 AS _qw0_0 MATCH (_qw1_0 :Company) WHERE (NOT _qw1_0:Actor) RETURN _qw0_0"
    );
}

#[test]
fn scope_filters_a_shortest_path_and_masks_a_fallible_read_on_neo4j() {
    let scopes = [serde_json::from_str(r#"{ "Person": { "age": 7 }, "Actor": {}, "Company": {} }"#).unwrap()];
    let visible = VisibleSchema::new(create_schema(), &[], &scopes).unwrap();
    let context = Context { dialect: Neo4j, visible: Some(&visible), allow: &[] };
    let conditions = render_scope_conditions(&context, &scopes).unwrap();
    let rewrite = |query| apply_access_policy(&context, query, &conditions).unwrap();
    let path = rewrite("MATCH t = shortestPath((p:Person)-[:KNOWS*]->(q:Person)) RETURN length(t)");
    for predicate in
        ["(p.age = 7)", "(q.age = 7)", "IN nodes(t) WHERE", "((_qw0_node.age = 7) OR NOT (_qw0_node:Person))"]
    {
        assert!(path.contains(predicate), "{path}");
    }
    let filter = rewrite("MATCH (p:Person) WHERE p.name = 'a' AND 1 / p.age > 0 RETURN p.name");
    assert!(filter.contains("p.name = 'a' AND 1 /  (CASE WHEN (p.age = 7) THEN p.age END)"), "{filter}");
}
