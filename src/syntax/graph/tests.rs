use super::*;
use crate::diagnostic::apply_edits;
use crate::dialect::Dialect::{self, *};

fn get_first_code(dialect: Dialect, text: &str) -> String {
    parse(dialect, text).diagnostics.first().map_or("ok".into(), |diagnostic| diagnostic.code.to_string())
}

fn parse_return_item(text: &str) -> ExprKind<'_> {
    let mut clauses = parse(Neo4j, text).statement.unwrap().query.parts.remove(0).clauses;
    let ClauseKind::Return(mut projection) = clauses.pop().unwrap().kind else { panic!("no RETURN") };
    projection.items.remove(0).value.kind
}

#[test]
fn operators_bind_as_in_cypher() {
    let ExprKind::Logic(Logic::Or, operands) = parse_return_item("RETURN NOT a = 1 + 2 * 3 AND b OR c OR d") else {
        panic!()
    };
    let ExprKind::Logic(Logic::And, both) = &operands[0].kind else { panic!() };
    let ExprKind::Not(negated) = &both[0].kind else { panic!() };
    let ExprKind::Binary(Operator::Equal, _, sum) = &negated.kind else { panic!() };
    assert!(operands.len() == 3 && matches!(sum.kind, ExprKind::Binary(Operator::Add, ..)));
}

#[test]
fn parentheses_are_a_pattern_only_before_an_arrow() {
    assert!(matches!(parse_return_item("RETURN (a)<--(b)"), ExprKind::Pattern(_)));
    assert!(matches!(parse_return_item("RETURN (a)<-1"), ExprKind::Binary(Operator::Less, ..)));
    assert!(matches!(parse_return_item("RETURN (a)-[1][0]"), ExprKind::Binary(Operator::Subtract, ..)));
}

#[test]
fn literals_have_their_values() {
    assert!(
        matches!(parse_return_item(r"RETURN 'a\'\n\u00e9\uD83D\uDE00\d'"), ExprKind::String(text) if text == "a'\né😀\\d")
    );
    assert!(matches!(parse_return_item("RETURN -9223372036854775808"), ExprKind::Integer(i64::MIN)));
    assert!(matches!(parse_return_item("RETURN 0x1F"), ExprKind::Integer(31)));
}

#[test]
fn rejects_writes_by_keyword() {
    let parsed = parse(Neo4j, "MATCH (n) CALL { WITH n DETACH DELETE n } RETURN 1");
    assert_eq!(parsed.diagnostics[0].message, "DETACH DELETE is not read-only");
    for text in ["RETURN 1; RETURN 2", "MATCH (n) RETURN n UNION MERGE (m)", "USE other RETURN 1", "CALL timeout=1"] {
        assert_eq!(get_first_code(Neo4j, text), "not-read-only", "{text}");
    }
    assert_eq!(get_first_code(Neo4j, "MATCH (set:Delete) WHERE set.create = 'DROP' RETURN set.merge AS remove"), "ok");
}

#[test]
fn rejects_text_that_engines_could_tokenize_differently() {
    for (dialect, text) in [
        (Neo4j, r"MATCH (n) WHERE n.a = '\u0027 DELETE n //' RETURN n"),
        (Neo4j, r"MATCH (n) WHERE n.a = '\\u0027 DELETE n //' RETURN n"),
        (Neo4j, "MATCH (n) // \\u000a DELETE n\nRETURN n"),
        (Neo4j, r"MATCH (n:`a\u0060) DELETE n //`) RETURN n"),
        (Falkordb, "MATCH (n) // a\r DELETE n\nRETURN n"),
        (Falkordb, "MATCH (n) WHERE n.a = '\0' RETURN n"),
        (Ladybug, "MATCH (n) /* **/ WHERE n.a = '*/ DELETE n //' RETURN n"),
        (Ultipa, "MATCH (n) /* /* */ WHERE n.a = '*/ DELETE n //' RETURN n"),
        (Ultipa, "MATCH (n)-->(m {a: '\nDELETE n //'}) RETURN n"),
        (Gql, "MATCH (n) -- (m {a: '\nDELETE n -- '}) RETURN n"),
        (Gql, "MATCH (n:`a\\`) RETURN n"),
    ] {
        assert!(parse(dialect, text).statement.is_none(), "{text}");
    }
}

#[test]
fn depth_and_chains_are_bounded_but_lists_are_not() {
    let nested = |open: &str, close: &str| format!("RETURN {}1{}", open.repeat(5000), close.repeat(5000));
    let deep = [
        ("(", ")"),
        ("[", "]"),
        ("NOT ", ""),
        ("- ", ""),
        ("{a:", "}"),
        ("f(", ")"),
        ("1+", ""),
        ("", ".a"),
        ("1<", ""),
    ];
    let deeper =
        [("EXISTS { RETURN ", "}"), ("CASE WHEN true THEN ", " END"), ("true OR ", ""), ("[(a)-->({a:", "})|1]")];
    for (open, close) in deep.into_iter().chain(deeper) {
        assert_eq!(get_first_code(Neo4j, &nested(open, close).replace("1.a", "x.a")), "too-large", "{open}{close}");
    }
    assert_eq!(
        get_first_code(Neo4j, &format!("MATCH {}a{} RETURN 1", "(".repeat(5000), ")".repeat(5000))),
        "too-large"
    );
    assert_eq!(get_first_code(Neo4j, &format!("MATCH (:{}A) RETURN 1", "!".repeat(5000))), "too-large");
    let lists = format!("RETURN {}1{}", "[".repeat(20), "]".repeat(20));
    assert_eq!([get_first_code(Neo4j, &lists), get_first_code(Falkordb, &lists)], ["ok", "too-large"]);
    let chain = "+1".repeat(100);
    assert_eq!(get_first_code(Neo4j, &format!("RETURN ((1{chain}){chain}){chain}")), "too-large");
    assert_eq!(get_first_code(Neo4j, &format!("RETURN [{}1]", "1 + 1, ".repeat(30_000))), "ok");
}

#[test]
fn fixes_syntax_of_other_dialects() {
    for (dialect, input, expected) in [
        (Neo4j, r"RETURN n.first\_name, 'a\_b'", "RETURN n.first_name, 'a_b'"),
        (Neo4j, "RETURN 'it''s', “b” -- done", r"RETURN 'it\'s', 'b' // done"),
        (Neo4j, "RETURN a != 1, b == 2, c NOT IN (1, 2)", "RETURN a <> 1, b = 2, NOT c IN [1, 2]"),
        (Neo4j, "RETURN a BETWEEN 1 AND 2, b LIKE 'x%'", "RETURN (a >= 1 AND a <= 2), b STARTS WITH 'x'"),
        (Neo4j, "RETURN CAST(a AS FLOAT), DATE '2020-01-01'", "RETURN toFloat(a), date('2020-01-01')"),
        (Neo4j, "RETURN filter(x IN a WHERE x) AS 'b c'", "RETURN [x IN a WHERE x] AS `b c`"),
        (
            Neo4j,
            "CYPHER 5 FOR x IN a LET y = x FILTER y RETURN y",
            "CYPHER 5 UNWIND a AS x WITH *, x AS y WITH * WHERE y RETURN y",
        ),
        (
            Neo4j,
            "RETURN a ORDER BY a DESC NULLS LAST LIMIT 1 SKIP 2",
            "RETURN a ORDER BY (a) IS NULL, a DESC SKIP 2 LIMIT 1",
        ),
        (Falkordb, "RETURN é", "RETURN `é`"),
        (Falkordb, "MATCH (a)-[:T]->{1,3}(b:A&B) RETURN 1", "MATCH (a)-[:T*1..3]->(b:A:B) RETURN 1"),
        (
            Falkordb,
            "MATCH (a) WHERE a:A|B CALL (a) { RETURN 1 }",
            "MATCH (a) WHERE (a:A OR a:B) CALL { WITH a  RETURN 1 }",
        ),
        (Ladybug, "MATCH (order:Order)", "MATCH (`order`:`Order`)"),
        (Ladybug, "MATCH p = shortestPath((a)-[*..5]-(b))", "MATCH p = (a)-[* SHORTEST ..5]-(b)"),
        (Gql, "MATCH (a) -- (b) // both", "MATCH (a) -[]- (b) --  both"),
        (
            Gql,
            "MATCH (a:A|B)<-[:T|:U]->(b) WHERE 1 < a.x < 3",
            "MATCH (a IS A|B)-[:T|U]-(b) WHERE (1 < a.x AND a.x < 3)",
        ),
        (Ultipa, "UNWIND a AS x MATCH (x)-[*1..2]->()", "FOR x IN a MATCH (x)-[]->{1,2}()"),
    ] {
        let diagnostics = parse(dialect, input).diagnostics;
        let edits = diagnostics.iter().flat_map(|diagnostic| &diagnostic.edits).collect();
        assert_eq!(apply_edits(input, edits), expected);
    }
}
