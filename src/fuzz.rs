//! The fuzz target: everything that reads untrusted text. The first byte chooses the reader, and the second the dialect.

use std::sync::LazyLock;

use crate::catalog::parse_schema_ddl;
use crate::check::{Context, check_and_fix};
use crate::dialect::Dialect::{self, *};
use crate::model::{Api, decode_chunks};
use crate::prompt::ReplyParser;
use crate::schema::{RenderedSchema, VisibleSchema};

const DIALECTS: [Dialect; 9] = [Sqlite, Postgres, Mysql, Duckdb, Neo4j, Falkordb, Ladybug, Gql, Ultipa];
const TABLES: &str = "CREATE TABLE t (id integer PRIMARY KEY, a text, secret text);
    CREATE TABLE u (id integer PRIMARY KEY, t_id integer REFERENCES t (id), n real)";
const GRAPH: &str = "CREATE NODE TABLE t (id INT64 PRIMARY KEY, a STRING, secret STRING);
    CREATE NODE TABLE u (id INT64 PRIMARY KEY); CREATE REL TABLE r (FROM u TO t, n DOUBLE)";

/// For each dialect, the unrestricted schema and the schema with a hidden column.
static SCHEMAS: LazyLock<[[VisibleSchema; 2]; 9]> = LazyLock::new(|| {
    DIALECTS.map(|dialect| {
        let schema =
            if dialect.is_sql() { parse_schema_ddl(dialect, TABLES) } else { parse_schema_ddl(Ladybug, GRAPH) }
                .unwrap();
        [
            VisibleSchema::unrestricted(schema.clone()),
            VisibleSchema::new(schema, &["t.secret".to_owned()], &[]).unwrap(),
        ]
    })
});

fn assert_consistent_verdict(context: Context, text: &str) {
    let verdict = check_and_fix(text, &|text| context.analyze(text)).into_verdict();
    assert!(verdict.read_only || !verdict.ok);
    for diagnostic in &verdict.diagnostics {
        assert!(text.get(diagnostic.start..diagnostic.end).is_some(), "{diagnostic:?}");
    }
    assert!(verdict.fixed.is_none_or(|fixed| context.analyze(&fixed).is_ok()));
    context.validate_write(text);
}

pub fn read_input(data: &[u8]) {
    let [reader, dialect, text @ ..] = data else { return };
    let Ok(text) = std::str::from_utf8(text) else { return };
    let index = usize::from(*dialect) % DIALECTS.len();
    let context = |visible| Context { dialect: DIALECTS[index], visible, allow: &[] };
    match reader % 6 {
        0 => assert_consistent_verdict(context(None), text),
        1 => assert_consistent_verdict(context(Some(&SCHEMAS[index][0])), text),
        2 => assert_consistent_verdict(context(Some(&SCHEMAS[index][1])), text),
        3 => {
            if let Ok(schema) = parse_schema_ddl(DIALECTS[index], text) {
                RenderedSchema::new(DIALECTS[index], &VisibleSchema::unrestricted(schema), &Default::default());
            }
        }
        4 => {
            _ = ReplyParser { dialect: DIALECTS[index], is_parsable: &|text| context(None).analyze(text).read_only }
                .parse_reply(text)
        }
        _ => {
            let api = [Api::Chat, Api::Responses, Api::Anthropic][index % 3];
            let chunks: Vec<&str> = text.split_inclusive(|_| true).collect();
            assert_eq!(
                decode_chunks(api, &chunks).map(|reply| reply.text),
                decode_chunks(api, &[text]).map(|reply| reply.text)
            );
        }
    }
}
