use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::check::Context;
use crate::check::sql::testing::*;
use crate::schema::VisibleSchema;

/// WebAssembly has 1 MB of stack, and its frames are under half the size of an unoptimised native build's.
fn run_on_small_stack(test: fn()) {
    std::thread::Builder::new().stack_size(2 << 20).spawn(test).unwrap().join().unwrap();
}

const NESTINGS: [(&str, &str, &str, &str); 21] = [
    ("SELECT ", "(", "(SELECT 1)", " UNION (SELECT 1))"),
    ("SELECT 1 FROM ", "(", "orders", ")"),
    ("SELECT 1 IN ", "(", "1", ")"),
    ("SELECT ", "(", "1", ")"),
    ("SELECT ", "abs(", "1", ")"),
    ("SELECT ", "(SELECT ", "1", ")"),
    ("SELECT ", "1 IN (SELECT ", "1", ")"),
    ("SELECT ", "CAST(", "1", " AS real)"),
    ("SELECT ", "CASE WHEN true THEN ", "1", " END"),
    ("SELECT ", "NOT ", "true", ""),
    ("SELECT ", "- ", "1", ""),
    ("SELECT ", "", "1", "+1"),
    ("SELECT ", "", "true", " OR true"),
    ("SELECT ", "", "1", "::int"),
    ("SELECT ", "", "[1]", "[1]"),
    ("", "", "SELECT 1", " UNION SELECT 1"),
    ("", "SELECT * FROM (", "SELECT 1", ") t"),
    ("", "SELECT *, * FROM (", "SELECT 1", ") t"),
    ("", "WITH t AS (", "SELECT 1", ") SELECT 1"),
    ("SELECT 1 FROM ", "orders JOIN ", "orders", ""),
    ("FROM ", "", "orders", " PIVOT (sum(1) FOR a IN (1))"),
];

#[test]
fn deep_nesting_does_not_overflow_stack() {
    run_on_small_stack(|| {
        for (start, open, middle, close) in NESTINGS {
            for depth in [8, 23, 31, 47, 90, 190, 1990, 8000] {
                let query = format!("{start}{}{middle}{}", open.repeat(depth), close.repeat(depth));
                let verdict = check_query(Duckdb, &query);
                let is_too_large =
                    verdict.diagnostics.iter().any(|diagnostic| diagnostic.code.to_string() == "too-large");
                assert!(if depth == 8000 { is_too_large } else { depth > 8 || !is_too_large }, "{open}{close} {depth}");
            }
        }
    });
}

#[test]
fn accepts_long_flat_lists() {
    run_on_small_stack(|| {
        assert_no_diagnostics(
            &[Postgres],
            &format!("SELECT 1 FROM orders WHERE total IN ({}1)", "-1, ".repeat(30_000)),
        );
        assert_no_diagnostics(&[Postgres], &format!("VALUES {}(1, 'a')", "(1, 'a'), ".repeat(10_000)));
        assert_no_diagnostics(
            &[Postgres],
            &format!("SELECT CASE {}END FROM orders", "WHEN total = 1 THEN 2 ".repeat(5_000)),
        );
        assert_no_diagnostics(&[Postgres], &format!("SELECT 1 FROM orders WHERE {}true", "total = 1 OR ".repeat(900)));
    });
}

const SEEDS: [&str; 8] = [
    "WITH t ( a ) AS ( SELECT count ( * ) FILTER ( WHERE total > 1 ) FROM orders o GROUP BY status WITH ROLLUP ) SELECT TOP 1 a :: int FROM t",
    "SELECT order_id , year ( placed ) , \"é\" FROM orders o JOIN items i ON o . order_id = i . order_id WHERE status ILIKE 'é' LIMIT 1 , 2",
    "SELECT p . * , Unit Price , [ x FOR x IN [ ] ] , ( p ) . name FROM products p LEFT JOIN items USING ( id ) ORDER BY 1 NULLS LAST",
    "( SELECT substring ( name FROM 1 ) FROM customers ) UNION VALUES ( DATE '2024' ) OFFSET 1 ROWS FETCH FIRST 1 ROW ONLY",
    "SELECT rank ( ) OVER ( PARTITION BY id ) , CASE id WHEN 1 THEN ? END FROM customers WHERE id = ANY ( SELECT 1 ) AND name IS NOT NULL",
    "EXPLAIN SELECT sum ( total ) / count ( id ) FROM customers c , orders WHERE name = NULL AND id IN ( ) GROUP BY name HAVING id > 1",
    "FROM orders SELECT { 'a' : INTERVAL 1 DAY } , list_apply ( [ 1 ] , x -> x ) , status . lower ( ) , extract ( year FROM placed )",
    "PRAGMA main . table_info ( orders ) ;",
];
const NOISE_TOKENS: &str = "' \" ` \\ \\_ é ’ ‘ \u{a0} $$ $1 /* */ -- # ; @ : . 1e 0x E' ( ) [ ] { } * DELETE 𝒳";

proptest! {
    #![proptest_config(Config { cases: 3000, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn verdict_is_consistent_for_mutated_queries(
        engine in 0..4usize,
        seed in 0..SEEDS.len(),
        mutations in prop::collection::vec((0..5u8, any::<prop::sample::Index>(), any::<prop::sample::Index>()), 0..4),
    ) {
        let pool: Vec<&str> = SEEDS.iter().chain([&NOISE_TOKENS; 4]).flat_map(|text| text.split(' ')).collect();
        let mut words: Vec<String> = SEEDS[seed].split(' ').map(str::to_owned).collect();
        for (mutation, index, word) in mutations {
            let (index, word) = (index.index(words.len()), *word.get(&pool));
            match mutation {
                0 => words[index].clear(),
                1 => words[index] = word.into(),
                2 => words[index] += word,
                3 => words.truncate(index + 1),
                _ => words.insert(index, word.into()),
            }
        }
        let (query, visible) = (words.join(" "), VisibleSchema::unrestricted(create_shop_schema()));
        let context = Context { dialect: ALL_DIALECTS[engine], visible: Some(&visible), allow: &[] };
        let verdict = get_verdict(&context, &query);
        for diagnostic in &verdict.diagnostics {
            prop_assert!(query.get(diagnostic.start..diagnostic.end).is_some(), "{query}: {diagnostic:?}");
        }
        prop_assert!(verdict.ok || verdict.diagnostics.iter().any(|diagnostic| diagnostic.is_error()), "{query}");
        prop_assert!(verdict.fixed.is_none_or(|fixed| context.analyze(&fixed).is_ok()));
    }
}
