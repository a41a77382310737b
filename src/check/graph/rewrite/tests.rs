use crate::check::graph::testing::*;

/// Each case follows `MATCH (p:Person) `.
fn assert_outcomes_after_match(dialect: Dialect, cases: &[(&str, &str)]) {
    for (query, outcome) in cases {
        let outcome = if outcome.contains(' ') { format!("MATCH (p:Person) {outcome}") } else { outcome.to_string() };
        assert_outcomes(dialect, &[(&format!("MATCH (p:Person) {query}"), &outcome)]);
    }
}

#[test]
fn legacy_syntax_is_rewritten_for_neo4j_5() {
    assert_outcomes_after_match(
        Neo4j,
        &[
            ("RETURN size((p)--())", "RETURN COUNT { (p)--() }"),
            ("WHERE NOT exists(p.age) RETURN p", "WHERE NOT (p.age IS NOT NULL) RETURN p"),
            ("WHERE (p)-->(c:Company) RETURN p", "WHERE EXISTS { MATCH (p)-->(c:Company) } RETURN p"),
            ("RETURN count((p)-->())", "unsupported"),
        ],
    );
}

#[test]
fn falkordb_patterns_are_allowed_only_in_supported_positions() {
    assert_outcomes_after_match(
        Falkordb,
        &[
            ("WHERE EXISTS { MATCH (p)-->() } RETURN p", "WHERE  (p)-->() RETURN p"),
            ("RETURN COUNT { (p)-->(q) WHERE q.age > 1 }", "RETURN (size([(p)-->(q) WHERE q.age > 1 | 1]))"),
            ("RETURN CASE WHEN (p)-->() THEN 1 END", "RETURN CASE WHEN (size((p)-->()) > 0) THEN 1 END"),
            ("WHERE (p)-->() XOR true RETURN p", "unsupported"),
            ("WHERE size((p)-->()) > 1 RETURN p", "unsupported"),
            (
                "MATCH (p)-->(q WHERE q.age > 1) WHERE true OR false RETURN q",
                "MATCH (p)-->(q) WHERE (q.age > 1) AND (true OR false) RETURN q",
            ),
        ],
    );
}

#[test]
fn syntax_is_rewritten_for_ladybug_and_grafeo() {
    assert_outcomes_after_match(
        Ladybug,
        &[
            (
                "RETURN [x IN [1] WHERE x > 0 | x + 1]",
                "RETURN list_transform(list_filter([1], x -> x > 0), x -> x + 1)",
            ),
            ("RETURN p {.name, n: 1}, p['age']", "RETURN {name: p.name, n: 1}, p.age"),
            ("RETURN p.name, size([(p)-->(q) | q])", "RETURN p.name, COUNT { MATCH (p)-->(q) }"),
            ("RETURN size([(p)-->(q) | q])", "unsupported"),
            ("RETURN labels(p)[0], substring(p.name, 0, 2)", "RETURN [labels(p)][1], substring(p.name, 1, 2)"),
            ("RETURN [p.age][0], [p.age][1]", "unsupported"),
            ("RETURN substring(p.name, 0, 2), substring(p.name, 2, 2)", "unsupported"),
            ("RETURN p.born.year", "RETURN date_part('year', p.born)"),
        ],
    );
    assert_outcomes_after_match(
        Gql,
        &[("WHERE (p)-->() RETURN p.born.year", "WHERE EXISTS { MATCH (p)-->() } RETURN year(p.born)")],
    );
    assert_outcomes(
        Gql,
        &[(
            "CALL grafeo.pagerank() YIELD node_id MATCH (n) RETURN n",
            "CALL grafeo.pagerank() YIELD node_id RETURN node_id NEXT MATCH (n) RETURN n",
        )],
    );
}

#[test]
fn an_unbounded_walk_is_rewritten_to_trail_mode() {
    assert_outcomes(
        Gql,
        &[
            ("MATCH p =(a)-[*]-(b) RETURN p", "MATCH p = TRAIL (a)-[*]-(b) RETURN p"),
            ("MATCH (a)-[]-{1,3}(b) RETURN b", "ok"),
        ],
    );
}
