//! Seeded property tests on mutated queries.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};

use super::testing::*;
use super::validate_write;
use crate::check::{Context, check_and_fix};

const SEEDS: [&str; 12] = [
    "MATCH ( p : person { name : 'é' } ) <- [ r : WORKS_AT ] - ( c ) WHERE p . age != 1 RETURN p , count ( * ) ORDER BY p . Name LIMIT 1",
    "MATCH ( p WHERE p . age BETWEEN 1 AND 2 ) - [ : KNOWS |: KNOWS ] -> { 1 , 2 } ( q IS Person ) RETURN size ( ( p ) --> ( ) )",
    "MATCH t = shortestPath ( ( a ) - [ * 1 .. 3 ] - ( b : Person | Actor ) ) RETURN [ x IN nodes ( t ) WHERE x : Actor | x { . name } ]",
    "FOR x IN [ 1 , 0x1F ] LET y = x || 'a''b' FILTER y NOT IN ( 1 , 2 ) RETURN y AS \"z\" NEXT RETURN z LIMIT 1 OFFSET 2",
    "MATCH ( p : Person ) CALL ( p ) { RETURN p . born . year AS y } WITH DISTINCT y , p WHERE exists ( p . age ) RETURN *",
    "MATCH ( p ) WHERE EXISTS { MATCH ( p ) -- ( q ) RETURN q } AND ( p ) - [ ] -> ( c ) RETURN COUNT { ( p ) <--> ( ) } // é",
    "CALL db.labels ( ) YIELD label AS l UNWIND [ l ] AS m RETURN CASE m WHEN 1 , > 2 THEN round ( 1 , 2 ) ELSE CAST ( m AS INT ) END",
    "MATCH ( a ) ( ( b ) - [ r ] -> ( c ) WHERE r . since = null ) + ( d ) RETURN sum ( r . since ) / count ( a ) GROUP BY d",
    "MATCH ( a ) - [ r * SHORTEST 1 .. 2 ( e , n | WHERE n . age > 1 | { e . since } , { } ) ] -> ( ) RETURN labels ( a ) [ 0 ] , a . *",
    "CYPHER a = 1 RETURN reduce ( s = $a , x IN [ ] | s + x ) , 1 < 2 < 3 , 'a' LIKE 'a%' UNION RETURN 1 , 2 , DATE '2020' ;",
    "OPTIONAL MATCH ( c : Company ) MATCH ( p ) RETURN list_filter ( [ p ] , x -> x IS NOT NULL ) ORDER BY p [ 'age' ] NULLS LAST",
    "MATCH ( a ) MERGE ( b ) ON CREATE SET b += { } FOREACH ( x IN [ a ] | DETACH DELETE x ) CREATE NODE TABLE T ( a INT )",
];
const NOISE: [&str; 22] = [
    "'", "\"", "`", "\\", "\\u00", "\\_", "/*", "*/", "//", "-- ", "\r", "\n", "\0", "é", "😀", "‘", "’", "\u{a0}",
    "≠", "1e", "$", "~",
];

fn generate_mutated_query() -> impl Strategy<Value = String> {
    let words: Vec<&str> = SEEDS.iter().flat_map(|seed| seed.split(' ')).chain(NOISE).chain(NOISE).collect();
    let changes = prop::collection::vec((any::<Index>(), 0..4_usize, select(words)), 0..4);
    (select(&SEEDS[..]), changes, any::<bool>()).prop_map(|(seed, changes, is_compact)| {
        let mut words: Vec<&str> = seed.split(' ').collect();
        for (index, kind, word) in changes {
            let index = index.index(words.len());
            match kind {
                0 => words[index] = word,
                1 => words.insert(index, word),
                2 => words[index] = "",
                _ => words.truncate(index + 1),
            }
        }
        let is_word = |word: &str| word.chars().all(char::is_alphanumeric);
        let get_separator = |pair: &[&str]| if !is_compact || is_word(pair[0]) && is_word(pair[1]) { " " } else { "" };
        words.push("");
        words.windows(2).flat_map(|pair| [pair[0], get_separator(pair)]).collect()
    })
}

proptest! {
    #![proptest_config(Config { cases: 3000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn spans_are_in_range_and_a_fixed_query_is_ok(text in generate_mutated_query(), dialect in select(&DIALECTS[..]), policy in 0..3_usize) {
        let hide = ["Person.age".into(), "Company".into()];
        let visible = (policy > 0).then(|| VisibleSchema::new(create_schema(), &hide[..2 * policy - 2], &[]).unwrap());
        let context = Context { dialect, visible: visible.as_ref(), allow: &[] };
        for diagnostic in context.analyze(&text).diagnostics.into_iter().chain(validate_write(&context, &text)) {
            for span in diagnostic.edits.into_iter().map(|edit| edit.span).chain(std::iter::once(diagnostic.start..diagnostic.end)) {
                prop_assert!(text.get(span).is_some(), "{}", diagnostic.message);
            }
        }
        let verdict = check_and_fix(&text, &|text| context.analyze(text)).into_verdict();
        prop_assert!(verdict.ok || verdict.diagnostics.iter().any(|diagnostic| diagnostic.is_error()));
        prop_assert!(verdict.fixed.is_none_or(|fixed| context.analyze(&fixed).is_ok()));
    }
}
