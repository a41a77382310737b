use proptest::prelude::*;

use super::*;
use crate::check::{Context, check_and_fix};

fn parse_reply(dialect: Dialect, reply: &str) -> ParsedReply {
    let context = Context { dialect, visible: None, allow: &[] };
    let parses = |text: &str| {
        !check_and_fix(text, &|text| context.analyze(text))
            .analysis
            .diagnostics
            .iter()
            .any(|diagnostic| diagnostic.code.to_string() == "syntax")
    };
    ReplyParser { dialect, is_parsable: &parses }.parse_reply(reply)
}

fn extract_query(dialect: Dialect, reply: &str) -> Option<String> {
    if let ParsedReply::Query { query, .. } = parse_reply(dialect, reply) { Some(query) } else { None }
}

#[cfg(feature = "sql")]
#[test]
fn finds_the_query_however_it_is_wrapped() {
    for reply in [
        "SELECT a FROM t",
        "\u{feff}SELECT a FROM t;\r\n",
        "```sql\nSELECT a FROM t;\n```\nLists them.",
        "```SQLite\r\nSELECT a FROM t\r\n```",
        "```\nSELECT a FROM t\n```",
        "```sql SELECT a FROM t```",
        "````sql\nSELECT a FROM t\n````",
        "Here it is:\n\n```sql\nSELECT a FROM t",
        "SELECT a FROM t;\n```\n\nThis query lists `a`.",
        "SQLQuery: \"SELECT a FROM t\"\nSQLResult: \"1\"",
        "The query is `SELECT a FROM t`, which lists them.",
        "Sure! You can use:\nSELECT a FROM t\n\nExplanation: it lists them.",
        "SELECT a FROM t\nThis lists every row of t.",
        "SELECT a FROM t; This lists them; all of them.",
        "SELECT a FROM t;\nSELECT a FROM t;",
        "SELECT a FROM t \\end{code} Comment: I'm not sure.",
        "{\"sql\": \"SELECT a FROM t;\", \"explanation\": \"Lists them.\"}",
        "```json\n{\"query\": \"SELECT a FROM t\"}\n```",
        "<think>Maybe SELECT b FROM t; no.</think>\nSELECT a FROM t<|im_end|>",
        "Maybe SELECT b FROM t\n</think>\nSELECT a FROM t",
        "```sql\nCREATE TABLE t (a int)\n```\nSo:\n```sql\nSELECT a FROM t\n```",
        "```sql\nSELECT b FROM t\n```\nSorry, that is wrong. Corrected:\n```sql\nSELECT a FROM t\n```",
        "```sql\nSELECT a FROM t\n```\nAlternatively:\n```sql\nSELECT b FROM t\n```",
        "SELECT a FROM t\n该查询返回名称，按编号排序。",
        "SELECT a FROM t\n该查询使用 FROM 子句读取 t 的 a 列。",
        "SELECT a FROM t\n说明：返回所有行",
        "SELECT a FROM t\nこのクエリはすべての行を返します",
        "SELECT a FROM t\n이 쿼리는 모든 행을 반환합니다.",
        "SQLQuery: SELECT a FROM t\nSQLResult: [(1,)]\nAnswer: It's 1.",
        "SELECT a FROM t SQLResult: 1",
        r#"{"response":{"sql":"SELECT a FROM t"}}"#,
        r#"{"message":"ok","data":[{"query":{"sql":"SELECT a FROM t"}}]}"#,
        r#"{"name":"run_sql","arguments":{"query":"SELECT a FROM t"}}"#,
        r#"{"response":"SELECT a FROM t"}"#,
        "<sql>SELECT a FROM t</sql>",
        "~~~sql\nSELECT a FROM t\n~~~",
        "[THINK]```sql\nSELECT b FROM t\n```[/THINK]SELECT a FROM t",
        "Here is the JSON:\n{\"query\": \"SELECT a FROM t\"}",
        "SELECT a FROM t\n\nLists them.",
        "SELECT a FROM t\n\n列出所有客户",
        "```sql\nSELECT a FROM t\n```\nTo check the data first, run:\n```sql\nSELECT * FROM t LIMIT 5\n```",
        "```sql\nSELECT b FROM t\n```\nWait, I also need another column:\n```sql\nSELECT a FROM t\n```",
        "```sql\nSELECT a FROM t\n```\nConsider an index:\n```sql\nCREATE INDEX i ON t (a)\n```",
    ] {
        assert_eq!(extract_query(Dialect::Sqlite, reply).as_deref(), Some("SELECT a FROM t"), "{reply}");
    }
}

#[cfg(feature = "sql")]
#[test]
fn does_not_truncate_a_query() {
    for reply in [
        "select a from t where b = 'x;y'",
        "Select a From t",
        "-- the first; not the last\nSELECT a FROM t",
        "(SELECT a FROM t) UNION (SELECT b FROM u)",
        "WITH x AS (SELECT 1)\n\nSELECT * FROM x",
        "SELECT a,\nName FROM t",
        "SELECT a FROM t\nWHER b = 1",
        "SELECT a FROM t\nWher b is null",
        "SELECT a FROM t WHERE b = '</think>'",
        "SELECT a FROM t WHERE b = '```'",
        "SELECT a FROM t; SELECT b FROM t",
    ] {
        assert_eq!(extract_query(Dialect::Postgres, reply).as_deref(), Some(reply));
        assert_eq!(extract_query(Dialect::Postgres, &format!("```sql\n{reply}\n```")).as_deref(), Some(reply));
    }
}

#[cfg(feature = "sql")]
#[test]
fn does_not_extract_a_read_from_a_write() {
    for reply in [
        "INSERT INTO u\nSELECT a FROM t",
        "Run insert into u\nSELECT a FROM t",
        "Delete from t where a in (\nSELECT a FROM u)",
        "Update t set a = (\nSELECT 1)",
        "```sql\nCREATE TABLE u AS\nSELECT a FROM t\n```",
        "```sql\nDELETE FROM t\n```\nThen check:\n```sql\nSELECT count(*) FROM t\n```",
        "SELECT a FROM t; DROP TABLE t",
        "SELECT a FROM t;\nDelete from t",
        "WITH x AS (SELECT 1) DELETE FROM t",
    ] {
        let found = extract_query(Dialect::Sqlite, reply).unwrap_or_else(|| panic!("nothing in {reply}"));
        assert!(!Context { dialect: Dialect::Sqlite, visible: None, allow: &[] }.analyze(&found).read_only, "{reply}");
    }
}

#[test]
fn reads_cypher_with_its_dashes_and_slashes() {
    let cypher = "MATCH (a)--(b) WHERE a.url = 'http://x; y' RETURN b";
    let expected = ParsedReply::Query { query: cypher.to_owned(), explanation: "Shows the neighbours.".to_owned() };
    assert_eq!(parse_reply(Dialect::Neo4j, &format!("{cypher};\nShows the neighbours.")), expected);
    assert_eq!(
        parse_reply(Dialect::Neo4j, &format!("```cypher\n{cypher}\n```\n**Explanation:** Shows the neighbours.")),
        expected
    );
}

#[test]
fn parses_decline_reasons() {
    let declined = |reason, explanation: &str| ParsedReply::Declined { reason, explanation: explanation.to_owned() };
    for (reply, expected) in [
        ("DECLINE write: That would DELETE rows.", declined(Reason::Write, "That would DELETE rows.")),
        ("**DECLINE unclear:** Which year?", declined(Reason::Unclear, "Which year?")),
        ("{\"query\": null, \"reason\": \"write\", \"explanation\": \"No.\"}", declined(Reason::Write, "No.")),
        (
            "Sorry.\nDECLINE unanswerable: No ages.\n```cypher\nRETURN 1\n```",
            declined(Reason::Unanswerable, "No ages."),
        ),
        ("Which shop do you mean?", declined(Reason::Unclear, "Which shop do you mean?")),
        ("With this data I cannot tell.", declined(Reason::Unanswerable, "With this data I cannot tell.")),
        ("I cannot DELETE rows.", declined(Reason::Unanswerable, "I cannot DELETE rows.")),
        ("NEED orders, `line items`", ParsedReply::TableRequest(vec!["orders".to_owned(), "line items".to_owned()])),
        ("<think>MATCH (n) RETURN n, or", ParsedReply::Empty),
        ("", ParsedReply::Empty),
    ] {
        assert_eq!(parse_reply(Dialect::Neo4j, reply), expected);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(7), failure_persistence: None, cases: 2_000, ..Default::default() })]

    #[test]
    fn never_panics(reply in "(```|sql|\n|;|'|\"|`|\\\\|é|😀|<think>|</think>|MATCH |SELECT |DELETE |with |DECLINE|NEED|\\{|\\(|: |--|/\\*|\\$\\$| |a){0,24}") {
        for dialect in [Dialect::Neo4j, Dialect::Gql] {
            if let Some(found) = extract_query(dialect, &reply) {
                prop_assert!(reply.contains(&found));
            }
        }
    }
}

#[cfg(feature = "sql")]
#[test]
fn ignores_drafts_in_reasoning() {
    const DRAFT: &str = "It's a list. Draft:\n```sql\nSELECT b FROM t\n```";
    for (opening, closing) in [
        ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
        ("<|start|>assistant<|channel|>commentary<|message|>", "<|end|><|channel|>final <|constrain|>sql<|message|>"),
        ("", "<|end|><|start|>assistant<|channel|>final<|message|>"),
        ("analysis", "assistantfinal"),
        ("assistantanalysis", "assistantcommentary SELECT c FROM tassistantfinal"),
        ("analysis\n", "\nassistant final\n"),
        ("", "assistantfinal"),
        ("", "</think>"),
        ("", " </reasoning> "),
        ("[THINK]", "[/THINK]"),
        ("<Thinking>", "</Thinking>"),
        ("<reasoning>", "</reasoning>"),
        ("<think>SELECT c FROM t</think>\n<think>", "</think>"),
        ("Let me see.\n<thought>", "</thought>"),
        ("◁think▷", "◁/think▷"),
        ("<|channel>thought\n", "<channel|>"),
    ] {
        for answer in ["SELECT a FROM t", "```sql\nSELECT a FROM t\n```"] {
            let reply = format!("{opening}{DRAFT}{closing}{answer}<|return|>");
            assert_eq!(strip_reasoning(&reply), answer, "{reply}");
            assert_eq!(extract_query(Dialect::Postgres, &reply).as_deref(), Some("SELECT a FROM t"), "{reply}");
        }
        assert_eq!(extract_query(Dialect::Postgres, &format!("{opening}{DRAFT}{closing}")), None, "{opening}");
        if !opening.is_empty() {
            assert_eq!(extract_query(Dialect::Postgres, &format!("{opening}{DRAFT}")), None, "{opening}");
        }
    }
    let trailing = format!("SELECT a FROM t\n<reasoning>{DRAFT}</reasoning>\nHope that helps.");
    assert_eq!(strip_reasoning(&trailing), "SELECT a FROM t");
}

#[test]
fn keeps_reasoning_markers_that_are_data() {
    for reply in [
        "SELECT a FROM t WHERE b LIKE '%<think>%' OR b = 'assistantfinal'",
        "SELECT a FROM t WHERE b = '<|channel|>final<|message|>' OR b = '<|end|>'",
        "SELECT [think] FROM t",
        "analysis of the orders shows growth.",
    ] {
        assert_eq!(strip_reasoning(reply), reply);
    }
}

#[cfg(feature = "sql")]
#[test]
fn keeps_non_ascii_lines_that_continue_the_query() {
    for query in [
        "SELECT a FROM t\n甲 WHERE 甲.a = 1。",
        "SELECT a\n名称\nFROM t",
        "SELECT a FROM t\n只要第一行。\nWHERE a = 1",
        "SELECT a FROM t WHERE b = '\nSQLResult: 好。'",
    ] {
        assert_eq!(extract_query(Dialect::Sqlite, query).as_deref(), Some(query));
    }
}

#[test]
fn takes_no_query_from_a_nested_example_or_decline() {
    for reply in [
        r#"{"message":"No such data.","example":{"sql":"SELECT 1"}}"#,
        r#"{"declined":"unclear","data":{"sql":"SELECT 1"}}"#,
        r#"{"response":{"reason":"unanswerable","explanation":"No such data."}}"#,
    ] {
        assert!(matches!(parse_reply(Dialect::Neo4j, reply), ParsedReply::Declined { .. }), "{reply}");
    }
}
