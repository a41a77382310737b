use serde_json::json;

use super::memory_host::{Fixture, block_on, format_stages, get_result};
use crate::pipeline;

const COUNT: &str = "SELECT count(*) FROM customers";

#[test]
fn reuses_a_cached_query_until_it_is_rated_poorly() {
    let fixture = Fixture::new(json!({}), json!([COUNT, "SELECT count(*) FROM orders"]));
    fixture.ask("How many?");
    let outcome = fixture.ask("How  many");
    assert_eq!(get_result(&outcome)["cached"], true);
    assert_eq!(block_on(pipeline::rate(&fixture.create_context(), Some(outcome.trace.id), Some(1), None)), Ok(true));
    assert_eq!(get_result(&fixture.ask("How many?"))["query"], "SELECT count(*) FROM orders");
}

#[test]
fn shows_a_follow_up_its_earlier_turn() {
    let fixture = Fixture::new(json!({}), json!([COUNT, COUNT]));
    for question in ["How many?", "And now?"] {
        fixture.ask_with(question, json!({ "conversation": "c" }));
    }
    insta::assert_snapshot!(fixture.host.prompts.borrow()[1]);
}

#[test]
fn answers_while_the_store_is_down() {
    let fixture = Fixture::new(json!({ "memory": true }), json!([COUNT]));
    fixture.host.is_store_down.set(true);
    let outcome = fixture.ask("How many?");
    assert_eq!(get_result(&outcome)["status"], "answered");
    assert!(format_stages(&outcome).contains("The quota is full"));
}

#[test]
fn forget_deletes_one_conversation_or_everything() {
    let fixture = Fixture::new(json!({}), json!([COUNT]));
    fixture.ask_with("How many?", json!({ "conversation": "c" }));
    let count_records = || fixture.host.records.borrow().len();
    assert_eq!(count_records(), 4);
    block_on(pipeline::forget(&fixture.create_context(), Some("c".to_owned()))).unwrap();
    assert_eq!(count_records(), 2);
    block_on(pipeline::forget(&fixture.create_context(), None)).unwrap();
    assert_eq!(count_records(), 0);
}
