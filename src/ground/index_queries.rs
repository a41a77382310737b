//! The look-ups that read only an index of a SQL column.

use serde_json::{Map, Value};

use super::similarity::{SEPARATORS, build_match_key, is_separator};
use super::values::{MAX_DISTINCT_VALUES, TextField};
use crate::dialect::Dialect;
use crate::schema::Table;
use crate::text::folding;

/// D1 returns at most 100 columns.
const MAX_PROBE_COLUMNS: usize = 96;
const MAX_WALKED_LETTERS: usize = 128;
const COMBINING_ACCENTS: &str = "\u{300}\u{301}\u{302}\u{303}\u{308}\u{327}";

/// Builds a query for the columns of `table` that lead a complete B-tree index in the order of their comparisons.
pub(crate) fn build_catalog_query(dialect: Dialect, table: &Table) -> Option<String> {
    let name = dialect.format_string_literal(&table.name);
    let schema = table.schema.as_ref().map(|schema| dialect.format_string_literal(schema));
    Some(match dialect {
        Dialect::Sqlite => {
            let schema = schema.as_deref().unwrap_or("'main'");
            format!(
                "SELECT c.name FROM pragma_index_list({name}, {schema}) AS i, pragma_index_xinfo(i.name, {schema}) AS c \
                 WHERE NOT i.partial AND c.seqno = 0 AND c.coll = 'BINARY'"
            )
        }
        Dialect::Postgres => format!(
            "SELECT a.attname::text FROM pg_catalog.pg_index i \
             JOIN pg_catalog.pg_attribute a ON a.attrelid = i.indrelid AND a.attnum = i.indkey[0] \
             JOIN pg_catalog.pg_opclass o ON o.oid = i.indclass[0] JOIN pg_catalog.pg_am m ON m.oid = o.opcmethod \
             WHERE i.indrelid = pg_catalog.to_regclass(concat_ws('.', quote_ident({}), quote_ident({name}))) \
             AND m.amname = 'btree' AND o.opcdefault AND i.indisvalid AND i.indpred IS NULL \
             AND i.indcollation[0] = a.attcollation",
            schema.as_deref().unwrap_or("NULL")
        ),
        Dialect::Mysql => format!(
            "SELECT column_name FROM information_schema.statistics WHERE table_schema = {} AND table_name = {name} \
             AND seq_in_index = 1 AND index_type = 'BTREE' AND sub_part IS NULL",
            schema.as_deref().unwrap_or("database()")
        ),
        _ => return None,
    })
}

impl TextField {
    /// Like `build_probe_query`, with one index seek for each of `texts`. An IN would read every matching row.
    pub(crate) fn build_index_probe_query(&self, texts: &[String]) -> String {
        if texts.len() > MAX_PROBE_COLUMNS {
            return self.build_probe_query(texts, None);
        }
        let Self { source, value, dialect, .. } = self;
        let format_item = |(index, text): (usize, &String)| {
            let literal = dialect.format_string_literal(text);
            format!("(SELECT {value} FROM {source} WHERE {value} = {literal} LIMIT 1) AS v{index}")
        };
        format!("SELECT {}", texts.iter().enumerate().map(format_item).collect::<Vec<_>>().join(", "))
    }

    /// Builds a query for the distinct values, with one index seek for each. MySQL plans a DISTINCT that way itself.
    pub(crate) fn build_index_listing_query(&self) -> String {
        let Self { source, value, .. } = self;
        if self.dialect == Dialect::Mysql {
            return format!(
                "SELECT DISTINCT {value} FROM {source} WHERE {value} IS NOT NULL LIMIT {MAX_DISTINCT_VALUES}"
            );
        }
        format!(
            "WITH RECURSIVE querywright_values(v, n) AS (SELECT (SELECT min(s.{value}) FROM {source} AS s), 1 UNION ALL \
             SELECT (SELECT min(s.{value}) FROM {source} AS s WHERE s.{value} > p.v), p.n + 1 FROM querywright_values AS p \
             WHERE p.v IS NOT NULL AND p.n < {MAX_DISTINCT_VALUES}) SELECT v FROM querywright_values"
        )
    }

    /// Builds a query for the values that may match one of `texts`. It treats the index as a trie: each stored prefix is
    /// extended by a separator, or by a variant of the next letter. That needs SQLite's binary order.
    pub(crate) fn build_prefix_walk_query(&self, texts: &[String]) -> Option<String> {
        let keys: Vec<String> = texts.iter().map(|text| build_match_key(text).replace(is_separator, "")).collect();
        let skipped: Vec<char> =
            SEPARATORS.chars().chain(COMBINING_ACCENTS.chars()).chain("\t\n\r\u{a0}".chars()).collect();
        // By the code point of the next letter, or 0 after the last, the characters that may follow.
        let mut successors = Map::new();
        for letter in keys.iter().flat_map(|key| key.chars()).chain(['\0']) {
            successors.entry(format!("c{}", u32::from(letter))).or_insert_with(|| {
                let variants = if letter == '\0' { Vec::new() } else { folding::list_variants(letter) };
                let characters = skipped.iter().copied().chain(variants).chain((letter == 'a').then_some('&'));
                characters.map(|character| Value::String(character.into())).collect()
            });
        }
        if self.dialect != Dialect::Sqlite || successors.len() > MAX_WALKED_LETTERS {
            return None;
        }
        let Self { source, value, dialect, .. } = self;
        let [keys, successors] =
            [Value::from(keys), Value::Object(successors)].map(|json| dialect.format_string_literal(&json.to_string()));
        let seek = |aggregate: &str, test: &str| {
            format!("(SELECT {aggregate}(s.{value}) FROM {source} AS s WHERE s.{value} {test})")
        };
        // `low` and `high` bound the characters that follow a prefix, which saves most seeks.
        let (low, high) = (seek("min", "> p.prefix || c.value"), seek("max", "< p.prefix || c.value || char(1114111)"));
        let (first, skipped_count) = (seek("min", ">= p.prefix || c.value"), skipped.len());
        Some(format!(
            "WITH RECURSIVE querywright_prefixes(prefix, rest, low, high) AS (\
             SELECT '', k.value, '', char(1114111) FROM json_each({keys}) AS k UNION SELECT p.prefix || c.value, \
             substr(p.rest, CASE WHEN c.key < {skipped_count} THEN 1 WHEN c.value = '&' THEN 4 ELSE 2 END), \
             substr({low}, length(p.prefix) + 2, 1), substr({high}, length(p.prefix) + 2, 1) \
             FROM querywright_prefixes AS p, json_each({successors}, '$.c' || coalesce(unicode(p.rest), 0)) AS c \
             WHERE c.value BETWEEN p.low AND p.high AND substr({first}, 1, length(p.prefix) + 1) = p.prefix || c.value) \
             SELECT DISTINCT p.prefix FROM querywright_prefixes AS p WHERE p.rest = '' \
             AND EXISTS (SELECT 1 FROM {source} AS s WHERE s.{value} = p.prefix) LIMIT {MAX_DISTINCT_VALUES}"
        ))
    }
}
