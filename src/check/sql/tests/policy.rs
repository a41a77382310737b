//! The errors and rewrites of `hide` and `scope`. `tests/policy` runs the rewritten queries on real engines.

use serde_json::{Value, json};

use crate::check::Context;
use crate::check::sql::apply_access_policy;
use crate::check::sql::testing::*;
use crate::dialect::Dialect;
use crate::error::{ErrorCode, Result};
use crate::schema::{Scope, VisibleSchema};

fn create_restricted_schema() -> VisibleSchema {
    let mut schema = create_shop_schema();
    schema.routines = vec!["margin".into()];
    VisibleSchema::new(schema, &["customers.secret".into(), "items".into()], &[]).unwrap()
}

fn rewrite_query(dialect: Dialect, query: &str, params: Value, scopes: Value) -> Result<(String, Value)> {
    let scopes: Vec<Scope> = serde_json::from_value(scopes).unwrap();
    let (text, params) = apply_access_policy(
        &Context { dialect, visible: Some(&create_restricted_schema()), allow: &[] },
        query,
        &Default::default(),
        params,
        &scopes,
        None,
    )?;
    Ok((text.split_whitespace().collect::<Vec<_>>().join(" "), params))
}

#[test]
fn rejects_every_access_path_without_exposing_hidden_names() {
    for (dialects, query) in [
        (ALL_DIALECTS, "SELECT secre FROM customers"),
        (ALL_DIALECTS, "SELECT 1 FROM item"),
        (ALL_DIALECTS, "SELECT 1 FROM information_schema.columns"),
        (ALL_DIALECTS, "EXPLAIN SELECT 1"),
        (ALL_DIALECTS, "SELECT margin(1)"),
        (ALL_DIALECTS, "SELECT 1 FROM other.orders"),
        (&[Sqlite, Duckdb], "SELECT rowid FROM customers"),
        (&[Sqlite, Duckdb], "SELECT 1 FROM sqlite_master"),
        (&[Sqlite, Duckdb], "PRAGMA table_info(customers)"),
        (&[Sqlite, Duckdb], "SELECT 1 FROM pragma_table_info('customers')"),
        (&[Postgres], "SELECT (NULL::customers).*"),
        (&[Postgres], "SELECT 16384::regclass"),
        (&[Postgres], "SELECT regclass 'x'"),
        (&[Postgres], "SELECT pg_relation_size('customers')"),
        (&[Postgres], "SELECT (c).secre FROM customers c"),
        (&[Postgres], "SELECT u.margin FROM unnest(ARRAY[1]) u"),
        (&[Postgres], "SELECT 1 FROM orders TABLESAMPLE SYSTEM (1)"),
        (&[Mysql], "SELECT @@datadir"),
        (&[Mysql, Duckdb], "DESCRIBE customers"),
        (&[Duckdb], "SELECT stats(total) FROM orders"),
        (&[Duckdb], "FROM other.main.orders"),
    ] {
        for &dialect in dialects {
            let verdict = check_with_schema(dialect, &create_restricted_schema(), query);
            let output = format!("{verdict:?}");
            assert!(
                !verdict.ok && verdict.fixed.is_none() && !output.contains("secret") && !output.contains("items"),
                "{query}: {output}"
            );
            assert_eq!(
                rewrite_query(dialect, query, Value::Null, json!([])).unwrap_err().code,
                ErrorCode::InvalidQuery
            );
        }
    }
}

#[test]
fn rewrites_table_to_visible_columns_and_rows() {
    let scopes = json!([{ "customers": { "secret": "s" } }, { "Customers": { "ID": [1, 2], "name": null } }]);
    let (text, params) =
        rewrite_query(Postgres, "SELECT public.customers.* FROM public.customers, orders", Value::Null, scopes)
            .unwrap();
    let rows = r#"WHERE t."secret" IN ( $1 ) AND CAST(t."secret" AS pg_catalog.text) COLLATE pg_catalog."C" IN ( $2 ) AND t."id" IN ( $3 , $4 ) AND t."name" IS NULL"#;
    assert_eq!(
        text,
        format!(
            r#"SELECT customers.* FROM (SELECT t."id", t."name", t."country" FROM public.customers AS t {rows}) AS customers , orders"#
        )
    );
    assert_eq!(params, json!(["s", "s", 1, 2]));
}

#[test]
fn caller_placeholders_cannot_reference_scope_values() {
    let scopes = || json!([{ "orders": { "customer_id": 7 } }]);
    let bound = |dialect, query, params| rewrite_query(dialect, query, params, scopes()).map(|(_, params)| params);
    assert_eq!(bound(Sqlite, "SELECT ?2 FROM orders WHERE ?1 AND ?", json!([1, 2, 3])), Ok(json!([2, 7, 1, 3])));
    assert_eq!(bound(Mysql, "SELECT :a FROM orders WHERE :a", json!({ "a": 1 })), Ok(json!([1, 7, 1])));
    assert_eq!(bound(Postgres, "SELECT $1 FROM orders WHERE $1", json!([1, 8])), Ok(json!([1, 7])));
    assert_eq!(bound(Postgres, "SELECT $2 FROM orders", json!([1])).unwrap_err().code, ErrorCode::InvalidQuery);
}

#[test]
fn invalid_scope_is_a_config_error() {
    for columns in [json!({ "tenant": 7 }), json!({ "customer_id": "7up" }), json!({ "customer_id": { "gt": 1 } })] {
        let error =
            rewrite_query(Mysql, "SELECT 1 FROM orders", Value::Null, json!([{ "orders": columns }])).unwrap_err();
        assert_eq!(error.code, ErrorCode::Config);
    }
    assert_eq!(
        rewrite_query(Mysql, "SELECT 1 FROM orders", Value::Null, json!([{ "orders": { "status": 0 } }])).unwrap().1,
        json!(["0", "0"])
    );
}

#[test]
fn does_not_read_hidden_table_earlier_in_search_path() {
    let mut schema = create_shop_schema();
    schema.tables.truncate(1);
    schema.tables.push(schema.tables[0].clone());
    schema.search_path = vec!["private".into(), "public".into()];
    (schema.tables[0].schema, schema.tables[1].schema) = (Some("private".into()), Some("public".into()));
    let visible = VisibleSchema::new(schema, &["private.customers".into()], &[]).unwrap();
    let (text, _) = apply_access_policy(
        &Context { dialect: Postgres, visible: Some(&visible), allow: &[] },
        "TABLE customers",
        &Default::default(),
        Value::Null,
        &[],
        None,
    )
    .unwrap();
    assert!(text.contains(r#"FROM "public"."customers" AS t"#), "{text}");
}
