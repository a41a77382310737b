//! Snapshots of complete diagnostics, one for each code that the SQL checker reports.

use std::fmt::Write;

use crate::check::sql::testing::*;
use crate::dialect::Dialect;
use crate::schema::VisibleSchema;

/// Checks `query`, asserts that it produces `code`, and formats every diagnostic and the fixed query.
fn render_diagnostics(code: &str, dialect: Dialect, query: &str, hidden: &[String]) -> String {
    let mut schema = create_shop_schema();
    let columns = schema.tables.iter_mut().flat_map(|table| &mut table.columns);
    columns
        .filter(|column| column.name == "status")
        .for_each(|column| column.labels = vec!["open".into(), "paid".into()]);
    let result = check_with_schema(dialect, &VisibleSchema::new(schema, hidden, &[]).unwrap(), query);
    assert!(result.diagnostics.iter().any(|diagnostic| diagnostic.code.to_string() == code), "{code}: {result:?}");
    let mut output = format!("dialect: {dialect:?}\n");
    for diagnostic in &result.diagnostics {
        let indent = " ".repeat(query[..diagnostic.start].chars().count());
        let underline = "^".repeat(query[diagnostic.start..diagnostic.end].chars().count().max(1));
        writeln!(output, "\n{:?}[{}]: {}", diagnostic.severity, diagnostic.code, diagnostic.message).unwrap();
        writeln!(output, "  | {query}\n  | {indent}{underline}").unwrap();
        writeln!(output, "help: {}", diagnostic.help.as_deref().unwrap_or("(none)")).unwrap();
    }
    format!("{output}\nfixed: {}", result.fixed.as_deref().unwrap_or("(none)"))
}

/// Defines one test for each case. The test's name is the expected code.
macro_rules! snapshot_tests {
    ($($name:ident: $dialect:expr, $query:expr $(, hide $hidden:literal)?;)*) => {$(
        #[test]
        fn $name() {
            let code = stringify!($name).replace('_', "-");
            let output = render_diagnostics(&code, $dialect, $query, &[$($hidden.into())?]);
            insta::with_settings!({ omit_expression => true, prepend_module_to_snapshot => false }, {
                insta::assert_snapshot!(code, output);
            });
        }
    )*};
}

snapshot_tests! {
    syntax: Postgres, "SELECT name FROM customers WHERE ORDER BY name";
    not_read_only: Postgres, "DELETE FROM orders";
    unknown_function: Postgres, "SELECT lowr(name) FROM customers";
    not_allowed: Postgres, "EXPLAIN SELECT name FROM customers", hide "customers.secret";
    too_large: Postgres, &format!("SELECT {}1{}", "(".repeat(250), ")".repeat(250));
    unknown_table: Postgres, "SELECT orders.total FROM orders o";
    unknown_column: Sqlite, "SELECT country FROM orders";
    ambiguous_table: Postgres, "SELECT 1 FROM customers CROSS JOIN customers";
    ambiguous_column: Postgres, "SELECT name FROM customers CROSS JOIN products";
    unquoted_name: Sqlite, "SELECT Unit Price FROM products";
    quoted_text: Sqlite, "SELECT id FROM customers WHERE country = \"France\"";
    wrong_dialect: Sqlite, "SELECT id FROM customers WHERE name ILIKE 'a%'";
    wrong_arguments: Postgres, "SELECT lower(name, country) FROM customers";
    type_mismatch: Postgres, "SELECT name > 54 FROM products";
    misplaced_aggregate: Postgres, "SELECT 1 FROM orders WHERE count(*) > 1";
    misplaced_window: Postgres, "SELECT rank() FROM orders";
    ungrouped_column: Postgres, "SELECT name, count(*) FROM customers GROUP BY country";
    column_count: Postgres, "SELECT id FROM customers UNION SELECT id, name FROM products";
    suspect_cast: Sqlite, "SELECT CAST(placed AS date) FROM orders";
    suspect_condition: Sqlite, "SELECT 1 FROM orders WHERE status = 'open' OR 'paid'";
    suspect_contradiction: Sqlite, "SELECT 1 FROM orders WHERE status = 'open' AND status = 'paid'";
    suspect_count: Sqlite, "SELECT count(total > 1) FROM orders";
    suspect_fan_out: Sqlite, "SELECT sum(o.total) FROM orders o JOIN items i ON i.order_id = o.order_id";
    suspect_group_by_key: Sqlite, "SELECT id, count(*) FROM customers GROUP BY id";
    suspect_integer_division: Postgres, "SELECT sum(quantity) / count(*) FROM items";
    suspect_join: Sqlite, "SELECT 1 FROM orders o JOIN customers c ON o.order_id = c.id";
    suspect_missing_join: Sqlite, "SELECT 1 FROM customers c, orders WHERE total > 1";
    suspect_no_such_label: Postgres, "SELECT 1 FROM orders WHERE status = 'Paid'";
    suspect_null_comparison: Sqlite, "SELECT 1 FROM orders WHERE status <> NULL";
    suspect_operator: Mysql, "SELECT name || ' ' FROM customers";
    suspect_outer_column: Sqlite, "SELECT 1 FROM customers WHERE id IN (SELECT id FROM orders)";
    suspect_quotes: Mysql, "SELECT \"name\" AS label FROM customers";
    suspect_type: Sqlite, "SELECT 1 FROM orders WHERE customer_id = 'Ann'";
    suspect_ungrouped: Sqlite, "SELECT name, count(*) FROM customers";
}
