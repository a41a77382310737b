use serde_json::json;

use super::memory_host::{Fixture, format_stages, get_result};
use crate::error::{Error, ErrorCode};

const COUNT: &str = "SELECT count(*) FROM customers";

fn create_database_error(message: &str, code: &str) -> Error {
    Error { origin: Some(code.to_owned()), ..Error::new(ErrorCode::Database, message) }
}

#[test]
fn repairs_with_the_diagnostic_and_fixes_locally() {
    let fixture = Fixture::new(json!({}), json!(["SELECT city FROM orders", "SELECT customer\\_id FROM orders"]));
    let outcome = fixture.ask("Which cities?");
    insta::assert_snapshot!(format_stages(&outcome) + &fixture.host.prompts.borrow()[1]);
    assert_eq!(*fixture.host.queries.borrow(), ["SELECT customer_id FROM orders"]);
}

#[test]
fn stops_after_max_repairs_and_never_runs_a_write() {
    let fixture = Fixture::new(json!({ "maxRepairs": 1 }), json!(["DELETE FROM orders", "DROP TABLE orders"]));
    assert_eq!(get_result(&fixture.ask("Clear the orders"))["code"], "invalid-query");
    assert_eq!((fixture.host.prompts.borrow().len(), fixture.host.queries.borrow().len()), (2, 0));
}

#[test]
fn uses_a_suspect_query_unless_its_review_produces_one_that_runs() {
    let suspect = "SELECT name FROM customers WHERE city = NULL";
    for (review, expected) in
        [(COUNT, COUNT), (suspect, suspect), ("SELECT nope", suspect), ("DECLINE unclear: Why?", suspect)]
    {
        let fixture = Fixture::new(json!({}), json!([suspect, review]));
        assert_eq!(get_result(&fixture.ask("No city"))["query"], expected);
    }
}

#[test]
fn does_not_run_a_truncated_reply() {
    let fixture = Fixture::new(json!({}), json!([{ "text": "SELECT name FROM customers", "truncated": true }, COUNT]));
    fixture.ask("How many?");
    assert_eq!(*fixture.host.queries.borrow(), [COUNT]);
}

#[test]
fn sends_the_model_only_the_code_of_a_runtime_error() {
    let fixture = Fixture::new(json!({ "maxRepairs": 1 }), json!([COUNT, COUNT]));
    let script =
        |text: &str| if text == COUNT { Err(create_database_error("bad value 'Ada'", "22P02")) } else { Ok(vec![]) };
    fixture.host.query_script.replace(Some(Box::new(script)));
    assert_eq!(get_result(&fixture.ask("How many?"))["message"], "bad value 'Ada'");
    assert!(fixture.host.prompts.borrow()[1].contains("(code 22P02)"));
    let (prompts, records) = (fixture.host.prompts.borrow(), fixture.host.records.borrow());
    assert_eq!(records.len(), 1);
    assert!(!prompts.iter().chain(records.values()).any(|text| text.contains("Ada")));
}

#[test]
fn does_not_repair_a_lost_connection() {
    let fixture = Fixture::new(json!({}), json!([COUNT]));
    fixture.host.query_script.replace(Some(Box::new(|_| Err(create_database_error("read failed", "ECONNRESET")))));
    assert_eq!(get_result(&fixture.ask("How many?"))["code"], "database");
}

#[test]
fn translate_only_prepares() {
    let fixture = Fixture::new(json!({}), json!([COUNT]));
    assert_eq!(get_result(&fixture.translate("How many?"))["status"], "translated");
    assert_eq!(*fixture.host.queries.borrow(), [format!("EXPLAIN {COUNT}")]);
}

#[test]
fn retries_a_server_error_with_backoff() {
    let success = json!({ "choices": [{ "message": { "content": COUNT }, "finish_reason": "stop" }] });
    let mut fixture = Fixture::new(json!({}), json!([[503, {}], [429, {}], [200, success]]));
    fixture.api = "chat";
    assert_eq!(get_result(&fixture.ask("How many?"))["query"], COUNT);
    assert_eq!(*fixture.host.sleeps_ms.borrow(), [500, 1000]);
}

#[test]
fn answers_tool_calls_until_no_round_is_left() {
    let call = json!({ "toolCalls": [{ "name": "describe", "input": { "name": "orders" } }, { "name": "unknown" }] });
    let fixture = Fixture::new(json!({ "pipeline": "agentic", "maxSteps": 1 }), json!([call, COUNT]));
    let outcome = fixture.ask("How many?");
    insta::assert_snapshot!(format_stages(&outcome) + &fixture.host.prompts.borrow()[1]);
}
