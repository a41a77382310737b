use crate::check::sql::testing::*;
use crate::check::{Context, Subject};
use crate::schema::VisibleSchema;

#[test]
fn resolves_names_in_every_source_kind() {
    assert_no_diagnostics(
        ALL_DIALECTS,
        "WITH big(n) AS (SELECT order_id FROM orders), same AS (SELECT * FROM big) SELECT s.n FROM same s",
    );
    assert_no_diagnostics(
        ALL_DIALECTS,
        "WITH RECURSIVE n AS (SELECT 1 AS i UNION ALL SELECT i + 1 FROM n WHERE i < 3) SELECT i FROM n",
    );
    assert_no_diagnostics(
        ALL_DIALECTS,
        "SELECT name FROM customers c WHERE EXISTS (SELECT 1 FROM orders WHERE customer_id = c.id AND status = country)",
    );
    assert_no_diagnostics(ALL_DIALECTS, "SELECT id AS n FROM customers UNION SELECT id FROM products ORDER BY n");
    assert_no_diagnostics(&[Postgres, Mysql, Duckdb], "SELECT l.n FROM customers c, LATERAL (SELECT c.id AS n) l");
    assert_no_diagnostics(
        &[Postgres],
        "SELECT c, to_json(c.*), g FROM customers c, generate_series(1, c.id) g ORDER BY g",
    );
    assert_no_diagnostics(&[Sqlite, Duckdb], "SELECT rowid FROM main.customers");
    assert_diagnostic(ALL_DIALECTS, "SELECT t.name FROM (SELECT id FROM customers) t", "unknown-column");
    assert_diagnostic(ALL_DIALECTS, "WITH t AS (SELECT 1 AS a) SELECT b FROM t", "unknown-column");
    assert_diagnostic(&[Sqlite, Postgres, Mysql], "SELECT 1 FROM customers c, (SELECT c.id AS n) l", "unknown-table");
    assert_diagnostic(&[Postgres, Mysql], "SELECT 1 FROM customers, customers", "ambiguous-table");
    assert_diagnostic(&[Sqlite], "WITH orders AS (SELECT * FROM orders) SELECT 1 FROM orders", "unknown-table");
}

#[test]
fn alias_scope_follows_dialect() {
    let filtered = "SELECT total * 2 AS twice FROM orders WHERE twice > 1";
    assert_no_diagnostics(&[Sqlite, Duckdb], filtered);
    assert_diagnostic(&[Postgres, Mysql], filtered, "unknown-column");
    let having = "SELECT status, count(*) AS n FROM orders GROUP BY status HAVING n > 1";
    assert_no_diagnostics(&[Sqlite, Mysql, Duckdb], having);
    assert!(assert_diagnostic(&[Postgres], having, "unknown-column").help.unwrap().contains("repeat its expression"));
}

#[test]
fn help_suggests_column_or_join_path() {
    let format_error = |query| assert_diagnostic(&[Sqlite], query, "unknown-column").to_string();
    assert_eq!(
        format_error("SELECT country FROM orders"),
        "unknown-column: `orders` has no column `country`\nhelp: `customers.country` exists; join it with `orders.customer_id = customers.id`"
    );
    assert!(
        format_error("SELECT o.price FROM orders o")
            .ends_with("`items.order_id = o.order_id` and `items.product_id = products.id`")
    );
    assert!(
        format_error("SELECT o.country FROM orders o JOIN customers c ON c.id = o.customer_id")
            .ends_with("did you mean `c.country`?")
    );
    assert!(format_error("SELECT totl FROM orders").ends_with("did you mean `orders.total`?"));
    assert_eq!(
        assert_diagnostic(ALL_DIALECTS, "SELECT 1 FROM customer", "unknown-table").help.unwrap(),
        "did you mean `customers`?"
    );
    assert_eq!(check_query(Sqlite, "SELECT a, b, nope(1) FROM orders").diagnostics.len(), 3);
}

#[test]
fn fixes_case_and_aliased_table_references() {
    assert_fixed(ALL_DIALECTS, "SELECT orders.total FROM orders o", "SELECT o.total FROM orders o");
    assert_diagnostic(
        ALL_DIALECTS,
        "SELECT orders.total FROM orders a JOIN orders b USING (order_id)",
        "unknown-table",
    );
    assert_fixed(
        &[Postgres],
        "SELECT \"Name\", \"unit price\" FROM \"Products\"",
        "SELECT name, \"Unit Price\" FROM products",
    );
    assert_fixed(&[Mysql], "SELECT Orders.total FROM Orders", "SELECT orders.total FROM orders");
    assert_fixed(&[Sqlite], "SELECT \"o.total\" FROM orders o", "SELECT o.total FROM orders o");
    assert_no_diagnostics(&[Sqlite, Postgres, Duckdb], "SELECT O.Total FROM ORDERS o");
}

#[test]
fn schemas_follow_the_search_path() {
    let mut schema = create_shop_schema();
    schema.search_path = vec!["public".into()];
    schema
        .tables
        .iter_mut()
        .for_each(|table| table.schema = Some(if table.name == "items" { "sales" } else { "public" }.into()));
    let visible = VisibleSchema::unrestricted(schema);
    assert!(
        check_with_schema(
            Postgres,
            &visible,
            "SELECT public.orders.total FROM public.orders JOIN sales.items USING (order_id)"
        )
        .ok
    );
    assert_eq!(
        check_with_schema(Postgres, &visible, "SELECT 1 FROM items").fixed.unwrap(),
        "SELECT 1 FROM sales.items"
    );
    assert_eq!(check_with_schema(Postgres, &visible, "SELECT 1 FROM sales.orders").fixed, None);
}

#[test]
fn accepts_struct_fields() {
    let schema =
        crate::catalog::parse_schema_ddl(Duckdb, "CREATE TABLE people (home STRUCT(city text), name text)").unwrap();
    let visible = VisibleSchema::unrestricted(schema);
    assert!(
        check_with_schema(Duckdb, &visible, "SELECT home.city, p.home.city, home.*, name.lower() FROM people p").ok
    );
    assert!(check_with_schema(Postgres, &visible, "SELECT (home).city FROM people").ok);
    assert!(!check_with_schema(Duckdb, &visible, "SELECT name.city FROM people").ok);
}

#[test]
fn analysis_lists_tables_and_compared_literals() {
    let visible = VisibleSchema::unrestricted(create_shop_schema());
    let query =
        "SELECT 1 FROM (SELECT country AS land FROM customers) t WHERE 'a''b' = land OR land IN ('c') OR land > 'd'";
    let analysis = Context { dialect: Sqlite, visible: Some(&visible), allow: &[] }.analyze(query);
    let compared: Vec<_> =
        analysis.comparisons.iter().map(|c| (&c.subject, &*c.column, &*c.value, &query[c.span.clone()])).collect();
    assert_eq!(
        compared,
        [(&Subject::Table(0), "country", "a'b", "'a''b'"), (&Subject::Table(0), "country", "c", "'c'")]
    );
    assert_eq!(analysis.tables, ["customers"]);
}

#[test]
fn accepts_dialect_specific_idioms() {
    assert_no_diagnostics(&[Postgres], "SELECT a, n FROM unnest(ARRAY[1], ARRAY['a']) WITH ORDINALITY u(a, b, n)");
    assert_diagnostic(&[Postgres], "SELECT unnest(ARRAY[1], ARRAY['a'])", "wrong-arguments");
    assert_no_diagnostics(
        &[Postgres],
        "SELECT 1 FROM customers WHERE NOT EXISTS (SELECT FROM orders WHERE customer_id = id)",
    );
    assert_no_diagnostics(&[Postgres], "SELECT json_object('a' VALUE value, 'b': value) FROM (SELECT 1 AS value) t");
    assert_no_diagnostics(
        &[Postgres],
        "SELECT make_interval(secs => total), make_interval(days := 1, secs := 1.5) FROM orders",
    );
    assert_no_diagnostics(&[Postgres], "SELECT json_objectagg(name : id) FROM customers");
    assert_diagnostic(&[Postgres], "SELECT json_object('a' VALUE nome) FROM customers", "unknown-column");
    assert_no_diagnostics(
        &[Duckdb],
        "SELECT id IN [1, 2], [x FOR x IN [1] IF x IN [1]], [x FOR x, i IN [1]] FROM customers",
    );
    assert_no_diagnostics(&[Mysql], "SELECT json_object('a', 1, 'b', 2, 'c', 3, 'd', 4, 'e', 5)");
    assert_no_diagnostics(&[Mysql], "SELECT any_value(total), count(*) FROM orders");
}
