//! A fixture schema, and assertions that check one query in several dialects.

use crate::check::{Context, Verdict};
use crate::diagnostic::Diagnostic;
use crate::dialect::Dialect;
pub(crate) use crate::dialect::Dialect::{Duckdb, Mysql, Postgres, Sqlite};
use crate::schema::{Schema, VisibleSchema};

pub(crate) const ALL_DIALECTS: &[Dialect] = &[Sqlite, Postgres, Mysql, Duckdb];

const SHOP_DDL: &str = r#"
    CREATE TABLE customers (id integer PRIMARY KEY, name text, country text, secret text);
    CREATE TABLE products (id integer PRIMARY KEY, name text, price real, "Unit Price" real, "Weight (kg)" real, "group" text);
    CREATE TABLE orders (order_id integer PRIMARY KEY, customer_id integer REFERENCES customers (id), total numeric, status text, placed date);
    CREATE TABLE items (order_id integer REFERENCES orders (order_id), product_id integer REFERENCES products (id), quantity integer,
        PRIMARY KEY (order_id, product_id));
"#;

pub(crate) fn create_shop_schema() -> Schema {
    crate::catalog::parse_schema_ddl(Sqlite, SHOP_DDL).unwrap()
}

pub(crate) fn get_verdict(context: &Context, query: &str) -> Verdict {
    crate::check::check_and_fix(query, &|text| context.analyze(text)).into_verdict()
}

pub(crate) fn check_with_schema(dialect: Dialect, visible: &VisibleSchema, query: &str) -> Verdict {
    get_verdict(&Context { dialect, visible: Some(visible), allow: &[] }, query)
}

pub(crate) fn check_query(dialect: Dialect, query: &str) -> Verdict {
    check_with_schema(dialect, &VisibleSchema::unrestricted(create_shop_schema()), query)
}

/// Asserts that `query` produces no diagnostics.
#[track_caller]
pub(crate) fn assert_no_diagnostics(dialects: &[Dialect], query: &str) {
    for &dialect in dialects {
        let verdict = check_query(dialect, query);
        assert!(verdict.ok && verdict.diagnostics.is_empty(), "{dialect:?}: {query}\n{verdict:?}");
    }
}

/// Asserts that `query` produces `code` and has no autofix. Returns the last dialect's diagnostic.
#[track_caller]
pub(crate) fn assert_diagnostic(dialects: &[Dialect], query: &str, code: &str) -> Diagnostic {
    let mut matching = None;
    for &dialect in dialects {
        let verdict = check_query(dialect, query);
        matching = verdict.diagnostics.iter().find(|diagnostic| diagnostic.code.to_string() == code).cloned();
        let is_warning = code.starts_with("suspect-");
        assert!(
            matching.is_some() && verdict.ok == is_warning && verdict.fixed.is_none(),
            "{dialect:?}: {query}\n{verdict:?}"
        );
    }
    matching.unwrap()
}

#[track_caller]
pub(crate) fn assert_fixed(dialects: &[Dialect], query: &str, expected: &str) {
    for &dialect in dialects {
        let verdict = check_query(dialect, query);
        assert_eq!(verdict.fixed.as_deref(), Some(expected), "{dialect:?}: {verdict:?}");
    }
}
