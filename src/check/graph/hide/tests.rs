use crate::check::Context;
use crate::check::graph::testing::*;

fn hide_names(schema: Schema, names: &[&str]) -> VisibleSchema {
    VisibleSchema::new(schema, &names.iter().map(ToString::to_string).collect::<Vec<_>>(), &[]).unwrap()
}

#[test]
fn a_node_with_a_hidden_property_is_never_exposed() {
    let visible = hide_names(create_schema(), &["Person.age"]);
    let outcomes = [
        ("p.age", "unknown-property"),
        ("p['age']", "unknown-property"),
        ("p {.age}", "unknown-property"),
        ("[x IN collect(p) | x.age]", "unknown-property"),
        ("p", "hidden"),
        ("*", "hidden"),
        ("p {.*}", "hidden"),
        ("p['a' + 'ge']", "hidden"),
        ("keys(p)", "hidden"),
        ("{a: p}.a.age", "hidden"),
        ("[p, 1][0].age", "hidden"),
        ("CASE WHEN true THEN p END", "hidden"),
        ("apoc.convert.toJson(p)", "hidden"),
        ("COLLECT { MATCH (p)-[:KNOWS]->(q) RETURN q }", "hidden"),
        ("[(p)-[r:WORKS_AT]->() | properties(startNode(r))]", "hidden"),
        ("[path = (p)-[:WORKS_AT]->() | path]", "hidden"),
        ("[p IN [{age: 1}] | p.age]", "variable-conflict"),
        ("p {.name}, id(p), labels(p), p IS NULL, count(DISTINCT p), head(collect(p)).name", "ok"),
        ("[(p)-[r]->(c:Company) | [r.role, c.name]]", "ok"),
    ];
    for (returned, outcome) in outcomes {
        assert_outcomes_on(&visible, Neo4j, &[(&format!("MATCH (p:Person) RETURN {returned}"), outcome)]);
    }
    assert_outcomes_on(
        &visible,
        Neo4j,
        &[("MATCH (a:Actor) RETURN a", "hidden"), ("MATCH (c:Company) RETURN c", "ok")],
    );
}

#[test]
fn a_name_hidden_on_one_label_stays_readable_on_another() {
    assert_outcomes_on(
        &hide_names(create_schema(), &["Person.name"]),
        Neo4j,
        &[
            ("MATCH (:Person)-[:WORKS_AT]->(c) RETURN c.name", "ok"),
            ("MATCH (n) RETURN n.name", "hidden"),
            ("MATCH (n:Company|Person {name: 'a'}) RETURN 1", "hidden"),
            ("MATCH (p:Person), (c:Company) RETURN coalesce(p, c).name", "hidden"),
        ],
    );
}

#[test]
fn a_pattern_must_prove_that_it_matches_nothing_hidden() {
    let visible = hide_names(create_schema(), &["Company"]);
    assert_outcomes_on(
        &visible,
        Neo4j,
        &[
            ("MATCH (n) RETURN count(n)", "hidden"),
            ("MATCH (n:!Person) RETURN count(n)", "hidden"),
            ("MATCH (p:Person) RETURN COUNT { (p)-->() }", "MATCH (p:Person) RETURN COUNT { (p)-->(:Person) }"),
            ("MATCH (a:Person)-[*2]-(b:Person) RETURN b", "ok"),
            ("MATCH (a:Person)-[:KNOWS*]->(b) RETURN b", "ok"),
            ("MATCH (p:Person) RETURN apoc.node.degree(p)", "hidden"),
            ("CALL db.labels()", "hidden"),
        ],
    );
    assert_outcomes_on(&visible, Ladybug, &[("MATCH (a:Person)-[*2]-(b:Person) RETURN b.name", "hidden")]);
    assert_outcomes_on(&visible, Gql, &[("FOR id IN [1] RETURN labels(coalesce(id, $id))", "hidden")]);
    assert_outcomes_on(
        &hide_names(create_schema(), &["KNOWS"]),
        Neo4j,
        &[("MATCH (:Person)-[r]->(:Company) RETURN r", "ok"), ("MATCH (:Person)-[r:%]->() RETURN r", "hidden")],
    );
}

#[test]
fn a_shadowing_alias_cannot_expose_a_hidden_property() {
    let text = "MATCH (p:Person) WITH collect(p) AS people, [1] AS l WITH DISTINCT head(l) AS h, people AS l ORDER BY toString(head(l)) RETURN h";
    assert_outcomes_on(&hide_names(create_schema(), &["Person.age"]), Neo4j, &[(text, "hidden")]);
}

#[test]
fn grafeo_rejects_expressions_that_convert_an_element_to_its_id() {
    assert_outcomes_on(
        &hide_names(create_schema(), &["KNOWS"]),
        Gql,
        &[
            ("MATCH (c:Company) WITH coalesce(c) AS d RETURN d.name", "hidden"),
            ("MATCH ()-[r:WORKS_AT]->() WITH collect(r) AS rs UNWIND rs AS s RETURN s.role", "hidden"),
            ("MATCH (p)-[x:WORKS_AT]->() WITH p WITH p AS x RETURN x.name", "hidden"),
            ("MATCH (p:Person) RETURN p.age.name", "hidden"),
            (
                "MATCH (p)-[r:WORKS_AT]->(c) WITH c, collect(p) AS ps, count(r) AS n UNWIND ps AS q RETURN c.name, q.name, n",
                "ok",
            ),
            (
                "MATCH t = (:Person)-[:WORKS_AT]->() RETURN [r IN relationships(t) | r.role], [n IN nodes(t) | n.name]",
                "ok",
            ),
        ],
    );
}

#[test]
fn a_label_that_shares_nodes_with_a_hidden_one_is_accepted() {
    assert_outcomes_on(&hide_names(create_schema(), &["Actor"]), Neo4j, &[("MATCH (p:Person) RETURN p.name", "ok")]);
}

#[test]
fn a_sample_neither_adds_a_label_nor_proves_that_a_node_lacks_a_hidden_property() {
    let sampled = || Schema { sampled: true, ..create_schema() };
    assert_outcomes_on(
        &hide_names(sampled(), &["Company"]),
        Falkordb,
        &[("MATCH (:Person)-[:KNOWS*]->(q) RETURN q", "ok"), ("MATCH (:Person)-->(q) RETURN q", "hidden")],
    );
    assert_outcomes_on(
        &hide_names(sampled(), &["Person.age"]),
        Falkordb,
        &[("MATCH (c:Company) RETURN c", "hidden"), ("MATCH (c:Company) RETURN c.name, count(c)", "ok")],
    );
}

#[test]
fn hidden_and_nonexistent_names_produce_identical_diagnostics() {
    let mut smaller = create_schema();
    smaller.nodes.pop();
    smaller.relationships.pop();
    smaller.nodes[0].properties.as_mut().unwrap().shift_remove("born");
    let (hidden, absent) =
        (hide_names(create_schema(), &["Company", "Person.born"]), VisibleSchema::unrestricted(smaller));
    for text in
        ["MATCH (c:Company) RETURN 1", "MATCH (c:Compan) RETURN 1", "MATCH (p:Person) RETURN p.born, p.Born, p.bor"]
    {
        let get_diagnostics =
            |visible| Context { dialect: Neo4j, visible: Some(visible), allow: &[] }.analyze(text).diagnostics;
        assert!(!get_diagnostics(&hidden).is_empty() && get_diagnostics(&hidden) == get_diagnostics(&absent), "{text}");
    }
}
