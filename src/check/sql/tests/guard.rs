use crate::check::sql::testing::*;
use crate::check::{Context, Limit, Verdict};
use crate::dialect::Dialect;
use crate::schema::VisibleSchema;

fn check_without_schema(dialect: Dialect, query: &str) -> Verdict {
    get_verdict(&Context { dialect, visible: None, allow: &[] }, query)
}

#[track_caller]
fn assert_rejected(dialects: &[Dialect], code: &str, queries: &[&str]) {
    for (&dialect, query) in dialects.iter().flat_map(|dialect| queries.iter().map(move |query| (dialect, query))) {
        for verdict in [check_without_schema(dialect, query), check_query(dialect, query)] {
            let has_code = verdict.diagnostics.iter().any(|diagnostic| diagnostic.code.to_string() == code);
            assert!(
                !verdict.read_only && !verdict.ok && verdict.fixed.is_none() && has_code,
                "{dialect:?}: {query}\n{verdict:?}"
            );
        }
    }
}

#[track_caller]
fn assert_accepted(dialects: &[Dialect], queries: &[&str]) {
    for (&dialect, query) in dialects.iter().flat_map(|dialect| queries.iter().map(move |query| (dialect, query))) {
        let verdict = check_without_schema(dialect, query);
        assert!(verdict.ok && verdict.read_only, "{dialect:?}: {query}\n{verdict:?}");
    }
}

/// The cases are model-written and model-labelled.
#[test]
fn classifies_labelled_cases() {
    for line in include_str!("guard.jsonl").lines() {
        let case: serde_json::Value = serde_json::from_str(line).unwrap();
        let verdict = check_without_schema(
            serde_json::from_value(case["dialect"].clone()).unwrap(),
            case["query"].as_str().unwrap(),
        );
        assert_eq!(
            (verdict.ok, verdict.read_only, verdict.fixed),
            (case["readOnly"] == true, case["readOnly"] == true, None),
            "{line}"
        );
    }
}

#[test]
fn detects_calls_in_every_position() {
    for template in [
        "SELECT 1 FROM orders ORDER BY @",
        "SELECT 1 FROM orders GROUP BY ROLLUP (@)",
        "SELECT 1 FROM orders a JOIN orders b ON @ = 1",
        "SELECT DISTINCT ON (@) 1",
        "SELECT 1 UNION SELECT 2 ORDER BY @",
        "SELECT 1 LIMIT 1 OFFSET @",
        "SELECT sum(1) OVER (ORDER BY 1 ROWS @ PRECEDING)",
        "SELECT sum(1) OVER w WINDOW w AS (PARTITION BY @)",
        "SELECT string_agg('a', 'b' ORDER BY @)",
        "SELECT mode() WITHIN GROUP (ORDER BY @)",
        "SELECT (ARRAY[1])[1:@]",
        "SELECT 'a' LIKE 'b' ESCAPE @",
        "SELECT trim(BOTH @ FROM 'a'), 1",
        "SELECT CASE @ WHEN 1 THEN 2 END",
        "SELECT now() AT TIME ZONE @",
        "SELECT round(x => @)",
        "SELECT * FROM orders TABLESAMPLE SYSTEM (@)",
        "SELECT * FROM generate_series(1, @)",
        "SELECT (@).*",
        "WITH unused AS (VALUES (@)) SELECT 1",
        "EXPLAIN SELECT @",
    ] {
        assert_rejected(&[Postgres, Duckdb], "not-read-only", &[&template.replace('@', "nextval('s')")]);
    }
    assert_rejected(
        &[Duckdb],
        "not-read-only",
        &[
            "SELECT [nextval('s') FOR x IN [1]]",
            "SELECT * REPLACE (nextval('s') AS total) FROM orders",
            "SELECT {'a': MAP {1: nextval('s')}}",
            "FROM orders PIVOT (sum(nextval('s')) FOR status IN ('a'))",
            "SELECT status.nextval() FROM orders",
        ],
    );
    assert_rejected(
        &[Mysql],
        "not-read-only",
        &["SELECT now() + INTERVAL sleep(1) DAY", "SELECT timestampadd(sleep(1), 1, now())", "SELECT @a := 1"],
    );
    assert_rejected(&[Postgres, Duckdb], "syntax", &["SELECT CAST(1 AS varchar(nextval('s')))"]);
}

#[test]
fn detects_postgres_attribute_calls() {
    assert_rejected(
        &[Postgres],
        "not-read-only",
        &[
            "SELECT (60).pg_sleep",
            "SELECT g.pg_sleep FROM generate_series(1, 2) g",
            "SELECT u.nextval FROM unnest(ARRAY['s']) u",
        ],
    );
    assert_rejected(
        &[Postgres],
        "unknown-function",
        &["SELECT ('a'::text).refresh_totals", "SELECT app.lower('a')", "SELECT \"Lower\"('a')"],
    );
    for query in ["SELECT o.refresh_totals FROM orders o", "SELECT u.refresh_totals FROM unnest(ARRAY[1]) u"] {
        assert!(!check_query(Postgres, query).read_only, "{query}");
    }
    assert_no_diagnostics(
        &[Postgres],
        "SELECT e.value, u.u, k.key FROM jsonb_array_elements_text('[]') e, unnest(ARRAY[1]) u, json_each('{}') k",
    );
    assert_rejected(&[Postgres], "syntax", &["SELECT 1 OPERATOR(app.+) 1", "SELECT 1 <<< 1", "SELECT U&\"\\0061\"(1)"]);
}

#[test]
fn rejects_file_references() {
    assert_rejected(
        &[Duckdb],
        "not-read-only",
        &[
            "FROM 'x.csv'",
            "FROM \"x.csv\"",
            "FROM x.CSV",
            "FROM orders, a.b.parquet",
            "SELECT 1 IN (FROM 'data/x')",
            "DESCRIBE x.json",
            "WITH RECURSIVE \"x.csv\" AS (FROM \"x.csv\") SELECT 1",
            "FROM glob('*')",
        ],
    );
    assert_rejected(&[Duckdb], "unknown-function", &["FROM histogram('x.csv', a)"]);
    assert_rejected(&[Duckdb], "syntax", &["FROM (DESCRIBE orders)", "SHOW TABLES 'x.csv'"]);
    assert_rejected(
        &[Sqlite],
        "not-read-only",
        &["SELECT * FROM fsdir WHERE path = '.'", "SELECT 1 IN pragma_optimize", "SELECT * FROM sqlite_dbpage"],
    );
    assert_rejected(&[Postgres], "not-read-only", &["SELECT * FROM pg_catalog.pg_authid"]);
}

#[test]
fn verdict_is_independent_of_server_mode() {
    assert_rejected(
        &[Mysql],
        "not-read-only",
        &[
            r"SELECT 'a\'; DELETE FROM orders; -- '",
            r"SELECT 'a\', sleep(1) -- '",
            r#"SELECT "a\", sleep(1) -- ""#,
            "SELECT /*+ SET_VAR(sql_mode='') */ 1",
        ],
    );
    assert_rejected(&[Postgres], "not-read-only", &[r"SELECT 'a\', ' , pg_sleep(1) -- '"]);
    assert_rejected(&[Postgres, Duckdb], "syntax", &["SELECT E'a'\n'b'"]);
    assert_rejected(&[Mysql], "unknown-function", &["SELECT `count`(1)"]);
    assert_rejected(
        ALL_DIALECTS,
        "syntax",
        &["SELECT 1 -- \0\n", "SELECT 1 /* open", "SELECT 1e1from orders", "SELECT $a(1)"],
    );
    assert_accepted(&[Mysql], &[r"SELECT 'it\'s', 'a'", r"SELECT 'a\\', 'b\n'"]);
    assert_accepted(&[Postgres], &[r"SELECT 'a' LIKE 'b\_' ESCAPE '\', 'c'"]);
    assert_fixed(&[Mysql], r"SELECT 'it\'s', 'Bob\'s'", "SELECT 'it''s', 'Bob''s'");
    assert_fixed(&[Mysql], "SELECT count (*) FROM orders", "SELECT count(*) FROM orders");
}

#[test]
fn accepts_allowlisted_functions_and_routines() {
    let mut schema = create_shop_schema();
    schema.routines = vec!["margin".into(), "pg_sleep".into()];
    let visible = VisibleSchema::unrestricted(schema);
    let context = Context { dialect: Postgres, visible: Some(&visible), allow: &["app.score".into()] };
    let ok = |query| get_verdict(&context, query).ok;
    assert_eq!(
        ["SELECT margin(1)", "SELECT app.score(1)", "SELECT other.score(1)", "SELECT pg_sleep(1)"].map(ok),
        [true, true, false, false]
    );
}

#[test]
fn accepts_metadata_statements() {
    assert_accepted(ALL_DIALECTS, &["EXPLAIN SELECT 1", "SELECT ?, :a, $1, $a"]);
    assert_accepted(
        &[Sqlite],
        &["EXPLAIN QUERY PLAN SELECT 1", "PRAGMA main.user_version", "SELECT name FROM pragma_table_info('t')"],
    );
    assert_accepted(&[Postgres], &["EXPLAIN (FORMAT JSON, COSTS off) SELECT 1", "EXPLAIN (SELECT 1)"]);
    assert_accepted(&[Mysql, Duckdb], &["SHOW TABLES", "DESCRIBE orders"]);
    assert_no_diagnostics(&[Sqlite], "SELECT name FROM sqlite_master");
    assert_no_diagnostics(&[Postgres, Mysql, Duckdb], "SELECT table_name FROM information_schema.tables");
    assert_rejected(&[Sqlite], "not-read-only", &["PRAGMA user_version(1)", "PRAGMA wal_checkpoint"]);
    assert!(Context { dialect: Sqlite, visible: None, allow: &[] }.analyze("PRAGMA table_list").is_meta);
}

#[test]
fn accepts_dialect_specific_syntax() {
    assert_accepted(
        &[Sqlite],
        &[
            "SELECT a NOT GLOB 'x', a ISNULL, a NOT NULL, a IS b, x'00', [a b], 1 'one', end FROM t INDEXED BY i WHERE a IN u",
            "SELECT sum(a) OVER (ORDER BY b GROUPS 1 PRECEDING EXCLUDE NO OTHERS), CAST(a AS UNSIGNED BIG INT) FROM t, u ON t.a = u.a",
        ],
    );
    assert_accepted(
        &[Postgres],
        &[
            "SELECT a::timestamp with time zone x, b::numeric(10, 2)[], ARRAY[]::int[], INTERVAL '1' DAY TO SECOND FROM ONLY t",
            "SELECT a ILIKE ALL (ARRAY['x']), a BETWEEN SYMMETRIC 1 AND 2, a <-> b, a = ANY ($1), @ -1, a AS order FROM t",
            "SELECT * FROM jsonb_to_recordset('[]') AS r(a int, b text), unnest(ARRAY[1]) WITH ORDINALITY u FETCH FIRST 1 ROW WITH TIES",
            "SELECT ((SELECT 1) UNION (SELECT 1)) FROM t GROUP BY GROUPING SETS ((a), ())",
        ],
    );
    assert_accepted(
        &[Mysql],
        &[
            "SELECT a DIV 2, a MOD 2, mod(a, 2), BINARY a, !a, a <=> b, _utf8mb4 X'41', 2019_sales, @@version FROM t USE INDEX (i)",
            "SELECT group_concat(DISTINCT a ORDER BY b SEPARATOR ';'), CONVERT(a USING utf8), CONVERT(a, CHAR(2)), timestampdiff(YEAR, a, b) FROM t",
            "SELECT EXTRACT(YEAR_MONTH FROM a), a + INTERVAL b * 2 DAY_HOUR, 1 MEMBER OF (j) FROM t WHERE MATCH (a) AGAINST ('x' IN BOOLEAN MODE)",
            "SELECT j.a FROM t, JSON_TABLE(t.j, '$[*]' COLUMNS (a INT PATH '$.a')) j",
            "SELECT 1 FROM DUAL",
        ],
    );
    assert_accepted(
        &[Duckdb],
        &[
            "SELECT [x + 1 FOR x IN l IF x > 1], list_reduce(l, (a, b) -> a + b), list_apply(l, lambda x: x), j -> 'a', a // 2, FROM t",
            "FROM t WHERE a IN (FROM u) UNION ALL BY NAME FROM v",
            "WITH w AS (FROM t) FROM w ASOF LEFT JOIN u ON w.a >= u.a POSITIONAL JOIN v SEMI JOIN x USING (a)",
            "SELECT * EXCLUDE (a), COLUMNS('a.*'), count() FILTER (a > 1), a::STRUCT(b DECIMAL(4, 1)), INTERVAL 3 days, s.upper() FROM t",
        ],
    );
}

#[test]
fn finds_limit_position() {
    let limit = |query| Context { dialect: Postgres, visible: None, allow: &[] }.analyze(query).limit;
    assert_eq!(limit("SELECT 1 UNION (SELECT 2 LIMIT 1); -- done"), Limit::Absent(33));
    assert_eq!(limit("SELECT 1 LIMIT 20 OFFSET 3"), Limit::Literal(15..17, 20));
    for query in
        ["SELECT 1 LIMIT $1", "SELECT 1 LIMIT ALL", "SELECT 1 FETCH FIRST 1 ROW ONLY", "VALUES (1)", "EXPLAIN SELECT 1"]
    {
        assert_eq!(limit(query), Limit::Fixed, "{query}");
    }
}
