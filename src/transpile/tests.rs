//! Snapshots of the generated SQL and of the diagnostics. `tests/transpile` verifies the rows on real engines.

use serde_json::json;

use super::Mapping;
use crate::catalog::parse_schema_ddl;
use crate::dialect::Dialect;
use crate::schema::VisibleSchema;

const DDL: &str = "
    CREATE TABLE city (code varchar(9) PRIMARY KEY, name varchar(30));
    CREATE TABLE person (id integer PRIMARY KEY, name varchar(30), age integer, born date, city_id varchar(9),
        FOREIGN KEY (city_id) REFERENCES city (code));
    CREATE TABLE knows (a integer, b integer, since integer, PRIMARY KEY (a, b),
        FOREIGN KEY (a) REFERENCES person (id), FOREIGN KEY (b) REFERENCES person (id));
    CREATE TABLE visited (person_id integer, city_id varchar(9),
        FOREIGN KEY (person_id) REFERENCES person (id), FOREIGN KEY (city_id) REFERENCES city (code));";

const SUPPORTED_QUERIES: [&str; 15] = [
    "MATCH (p:person {name: $name}) WHERE p.id IN $ids RETURN p.age",
    "MATCH (p:person)-[:CITY]->(c) RETURN p.name, c.name ORDER BY p.age DESC SKIP 2",
    "MATCH (a:person)-[:KNOWS]->()-[:KNOWS]->(b) WHERE a <> b RETURN b.id",
    "MATCH (:person {id: 1})-[r:KNOWS]-(b) RETURN type(r), r.since, b.id",
    "MATCH (c:city) OPTIONAL MATCH (c)<-[:CITY]-(p) RETURN c.code, count(p), avg(p.age)",
    "MATCH (p:person) WITH p ORDER BY p.age LIMIT 3 RETURN collect(DISTINCT p.name)",
    "MATCH path = (:person {id: 1})-[:KNOWS*1..3]->(b) RETURN b.id, length(path)",
    "MATCH (:person {id: 1})-[:KNOWS*]->(b) RETURN count(DISTINCT b)",
    "MATCH (p:person) WHERE NOT EXISTS { (p)-[:VISITED]->() } RETURN COUNT { (p)-[:KNOWS]->() } AS degree",
    "MATCH (:person)-[v:VISITED]->() RETURN count(DISTINCT v)",
    "MATCH (c:city) RETURN c",
    "MATCH (p:person) RETURN p.name AS name UNION MATCH (c:city) RETURN c.name AS name",
    "UNWIND [1, 2] AS n RETURN 7 / n, 7 / 2.0, CASE WHEN n > 1 THEN 'many' END AS size",
    "MATCH (p:person) WHERE p.name STARTS WITH 'A' OR p.name CONTAINS '%' RETURN p.name + '!'",
    "MATCH (p:person) WHERE p.born >= date('2000-01-01') RETURN p.born.year",
];

const REJECTED_QUERIES: [&str; 11] = [
    "MATCH p = shortestPath((a:person)-[*]-(b:city)) RETURN p",
    "MATCH (p:person) WHERE p.name =~ 'A.*' RETURN p.id",
    "MATCH (p:person) WHERE any(n IN [1, 2] WHERE n = p.id) RETURN p.id",
    "MATCH (p:person) OPTIONAL CALL (p) { RETURN 1 AS one } RETURN one",
    "MATCH (p:person) WHERE p.born > '2000-01-01' RETURN p.id",
    "MATCH (p:person) WHERE count(p) > 1 RETURN p.id",
    "MATCH (p:robot) RETURN p",
    "RETURN $missing",
    "RETURN 1 LIMIT -1",
    "RETURN 1 AS a UNION RETURN 1 AS b",
    "MATCH (p:person) DETACH DELETE p",
];

const DIALECTS: [Dialect; 4] = [Dialect::Sqlite, Dialect::Postgres, Dialect::Mysql, Dialect::Duckdb];

/// Formats each query with its SQL or its diagnostics, and asserts that translation succeeds only if `is_supported`.
fn format_translations(dialect: Dialect, queries: &[&str], is_supported: bool) -> String {
    let schema = parse_schema_ddl(dialect, DDL).expect("the DDL is valid");
    let mapping = Mapping::new(&VisibleSchema::unrestricted(schema), None).expect("the foreign keys define a graph");
    let params = json!({ "name": "Zoë", "ids": [1, 2] });
    let mut lines = Vec::new();
    for query in queries {
        let result = mapping.to_sql(dialect, query, &params);
        assert_eq!(result.is_ok(), is_supported, "{dialect:?}: {query}: {result:?}");
        lines.push(format!("-- {query}"));
        match result {
            Ok(sql) => {
                lines.push(format!("-- params: {}, JSON columns: {:?}", sql.params, sql.json_columns));
                lines.push(sql.text);
            }
            Err(diagnostics) => {
                for diagnostic in diagnostics {
                    lines.push(format!("{}: {}", diagnostic.code, diagnostic.message));
                    lines.extend(diagnostic.help.map(|help| format!("help: {help}")));
                }
            }
        }
        lines.push(String::new());
    }
    lines.join("\n")
}

#[test]
fn translates_supported_queries() {
    for dialect in DIALECTS {
        insta::assert_snapshot!(dialect.display_name(), format_translations(dialect, &SUPPORTED_QUERIES, true));
    }
}

#[test]
fn rejects_queries_with_the_same_diagnostics_on_every_dialect() {
    let [first, others @ ..] = DIALECTS.map(|dialect| format_translations(dialect, &REJECTED_QUERIES, false));
    for other in others {
        assert_eq!(other, first);
    }
    insta::assert_snapshot!("diagnostics", first);
}
