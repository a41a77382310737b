use serde_json::json;

use super::memory_host::{Fixture, get_result};
use crate::dialect::Dialect;
use crate::pipeline::literal_edits::restore_original_literals;

#[test]
fn accepts_parameter_syntax_inside_literals_and_comments() {
    for condition in ["$q$ $5 off $q$", r"lower(e'\' $5')", "/* /* */ $5 */ 'a'"] {
        let query = format!("SELECT id FROM customers WHERE name > {condition}");
        let fixture = Fixture::with_dialect(Dialect::Postgres, json!({}), json!([query]));
        assert_eq!(get_result(&fixture.translate("Which offers?"))["query"], query);
        assert_eq!(fixture.host.prompts.borrow().len(), 1);
    }
}

#[test]
fn repairs_an_unbound_parameter() {
    for (dialect, condition, parameter) in
        [(Dialect::Postgres, "= ANY (ARRAY[$1])", "$1"), (Dialect::Sqlite, "= @id", "@id")]
    {
        let replies = json!([format!("SELECT name FROM customers WHERE id {condition}"), "SELECT name FROM customers"]);
        let fixture = Fixture::with_dialect(dialect, json!({}), replies);
        assert_eq!(get_result(&fixture.translate("Which names?"))["query"], "SELECT name FROM customers");
        assert!(fixture.host.prompts.borrow()[1].contains(&format!("unbound parameter `{parameter}`")));
    }
}

#[test]
fn restores_the_original_literal_in_every_quoting_style() {
    let context = Fixture::with_dialect(Dialect::Postgres, json!({}), json!([])).create_context();
    let query = "SELECT 'O''Hara'/* c */, E'O\\'Hara', $q$O'Hara$q$, '%O''Hara', 'other'";
    assert_eq!(
        restore_original_literals(&context.instance, query, &["ohara".to_owned()]),
        "SELECT 'ohara'/* c */, 'ohara', 'ohara', '%ohara', 'other'"
    );
}
