//! Marks keywords, pairs brackets, and bounds how deep the tree can be before any of it is built.

use std::sync::OnceLock;

use sqlparser::keywords::{ALL_KEYWORDS, ALL_KEYWORDS_INDEX, Keyword};

use super::tokens::{Lexeme, TokenIndex, Tokens};
use super::{MAX_CHAIN_LENGTH, MAX_NESTING, new_nesting_error};
use crate::diagnostic::Diagnostic;
use crate::dialect::sql::KeywordMap;

/// sqlparser receives only these keywords and the engine's own, so none of its other grammars can start.
const KEYWORDS: &str = "ALL AND ANY ARRAY AS ASC AT BERNOULLI BETWEEN BOOLEAN BOTH BY CASE CAST COLLATE COLUMNS CROSS \
    CUBE CURRENT DEFAULT DESC DISTINCT ELSE EMPTY END ERROR ESCAPE EXCEPT EXISTS EXPANSION EXTRACT FALSE FETCH FILTER \
    FIRST FOLLOWING FOR FROM FULL GROUP GROUPING GROUPS HAVING IGNORE ILIKE IN INCLUDE INDEX INNER INTERSECT INTERVAL \
    IS JOIN KEY LANGUAGE LAST LEADING LEFT LIKE LIMIT MATCH MATERIALIZED MODE NAME NATURAL NESTED NEXT NOT NULL NULLS \
    OF OFFSET ON ONLY OR ORDER ORDINALITY OUTER OVER OVERLAY PARTITION PATH PERCENT PLACING POSITION PRECEDING QUERY \
    RANGE RECURSIVE REPEATABLE RESPECT RIGHT ROLLUP ROW ROWS SELECT SEPARATOR SETS SIMILAR SOME SUBSTR SUBSTRING \
    SYSTEM THEN TIES TIME TO TOP TRAILING TRIM TRUE UNBOUNDED UNION UNKNOWN USING VALUES WHEN WHERE WINDOW WITH \
    WITHIN ZONE";

const DIALECT_KEYWORDS: &str = "AGAINST ANTI CONVERT EXCLUDE FORCE INDEXED JSON JSON_TABLE LAMBDA LATERAL MAP MEMBER \
    NORMALIZED NOTNULL OVERLAPS PIVOT QUALIFY REGEXP RENAME REPLACE RLIKE SEMI STRAIGHT_JOIN TABLE TABLESAMPLE \
    TRY_CAST UNPIVOT USE XOR";

fn lookup_keyword(tokens: &Tokens, index: TokenIndex) -> Keyword {
    static LEXICON: OnceLock<KeywordMap> = OnceLock::new();
    // The lowest bit is set if only some engines have the word.
    let entries = |words: &'static str, dialect_flag: usize| {
        words
            .split(' ')
            .filter_map(move |word| Some((word, ALL_KEYWORDS.binary_search(&word).ok()? * 2 + dialect_flag)))
    };
    let lexicon =
        LEXICON.get_or_init(|| KeywordMap::new(&mut entries(KEYWORDS, 0).chain(entries(DIALECT_KEYWORDS, 1))));
    match lexicon.get(tokens.get_raw_text(index)) {
        Some(entry) if entry % 2 == 0 || tokens.is_any_of(index, tokens.engine.extra_keywords) => {
            ALL_KEYWORDS_INDEX[entry / 2]
        }
        _ => Keyword::NoKeyword,
    }
}

/// Maps a word to a keyword with the same grammar. The checks still see the original word.
fn get_substitute_keyword(tokens: &Tokens, index: TokenIndex) -> Keyword {
    if tokens.get_raw_text(index).len() > "match".len() && !tokens[index].is_reserved {
        return Keyword::NoKeyword;
    }
    let previous = index.wrapping_sub(1);
    let operand = if tokens[previous].keyword == Keyword::NOT { previous.wrapping_sub(1) } else { previous };
    let engine = tokens.engine;
    let like = match () {
        () if engine.uses_mysql_lexer => "div mod",
        () if engine.supports_quote_fallback => "glob match",
        () if engine.supports_duckdb_extensions => "glob",
        () => "",
    };
    match () {
        () if tokens.is_any_of(index, like) && tokens.ends_operand(operand) => Keyword::LIKE,
        () if tokens[index].is_reserved && tokens.is_any_of(index, "isnull") => Keyword::NOTNULL,
        () if tokens[index].is_reserved && tokens.is_any_of(index, "distinctrow") => Keyword::DISTINCT,
        () => tokens[index].keyword,
    }
}

/// Hashes only ASCII letters and digits, so that neither case nor quotes change it.
fn hash_identifier(name: &str) -> u32 {
    let mut digest = 0u32;
    for &byte in name.as_bytes() {
        if byte.is_ascii_alphanumeric() {
            digest = digest.wrapping_mul(37).wrapping_add(u32::from(byte | 0x20));
        }
    }
    digest
}

pub(crate) fn mark_words(tokens: &mut Tokens) {
    for index in 0..tokens.count() {
        if matches!(tokens[index].lexeme, Lexeme::Word | Lexeme::QuotedName | Lexeme::String) {
            tokens.list[index].name_hash = hash_identifier(tokens.get_raw_text(index));
        }
        if tokens[index].lexeme != Lexeme::Word {
            continue;
        }
        // After a dot any word is a name, except in SQLite.
        let follows_dot = tokens.is_punctuation(index.wrapping_sub(1), b'.');
        let reserved = (!follows_dot || tokens.engine.supports_quote_fallback)
            && tokens.engine.is_reserved(tokens.get_raw_text(index));
        tokens.list[index].is_reserved = reserved;
        if !follows_dot && (reserved || !tokens.is_punctuation(index + 1, b'.')) {
            tokens.list[index].keyword = lookup_keyword(tokens, index);
            if matches!(tokens[index].keyword, Keyword::NoKeyword | Keyword::MATCH) {
                tokens.list[index].keyword = get_substitute_keyword(tokens, index);
            }
        }
    }
}

/// A bracket or a CASE that is still open. The tree under it is no deeper than its longest chain of operators plus
/// the deepest bracket in that chain.
#[derive(Default)]
struct NestingLevel {
    is_case: bool,
    /// The weight of the levels that enclose it. A JOIN that awaits its ON is one, as sqlparser recurses on it.
    nesting: usize,
    open_joins: usize,
    set_operations: usize,
    chain_length: usize,
    inner_depth: usize,
    max_item_depth: usize,
}

impl NestingLevel {
    fn total_depth(&self) -> usize {
        self.set_operations + self.max_item_depth.max(self.chain_length + self.inner_depth)
    }

    fn end_item(&mut self) {
        (self.max_item_depth, self.chain_length, self.inner_depth) =
            (self.max_item_depth.max(self.chain_length + self.inner_depth), 0, 0);
    }
}

pub(crate) fn pair_brackets(tokens: &mut Tokens) -> Result<(), Diagnostic> {
    let (mut parent, count) = (None, tokens.count());
    let (mut level, mut outer) = (NestingLevel::default(), Vec::new());
    for index in 0..count {
        tokens.list[index].parent = parent;
        let token = tokens[index];
        match (token.lexeme, token.keyword) {
            (Lexeme::Punctuation(b'(' | b'[' | b'{'), _) | (_, Keyword::CASE) => {
                let is_case = token.keyword == Keyword::CASE;
                let nesting = level.nesting + 2 * level.open_joins + get_nesting_weight(tokens, index);
                outer.push(std::mem::replace(&mut level, NestingLevel { is_case, nesting, ..NestingLevel::default() }));
                if !is_case {
                    (tokens.list[index].close, parent) = (count, Some(index));
                }
            }
            (Lexeme::Punctuation(b')' | b']' | b'}'), _) => {
                if let Some(open) = parent {
                    (tokens.list[open].close, parent) = (index, tokens[open].parent);
                    while close_level(&mut level, &mut outer) {}
                }
            }
            (_, Keyword::END) if level.is_case => _ = close_level(&mut level, &mut outer),
            (_, Keyword::WHEN | Keyword::THEN) if level.is_case => level.end_item(),
            (Lexeme::Punctuation(b','), _) => level.end_item(),
            (_, Keyword::UNION | Keyword::EXCEPT | Keyword::INTERSECT) => {
                (level.set_operations, level.open_joins) = (level.set_operations + 1, 0);
                level.end_item();
            }
            (_, Keyword::JOIN | Keyword::STRAIGHT_JOIN) => level.open_joins += 1,
            (_, Keyword::ON | Keyword::USING) => {
                level.open_joins = level.open_joins.saturating_sub(1);
                level.end_item();
            }
            (Lexeme::Operator, _) | (_, Keyword::PIVOT | Keyword::UNPIVOT) => level.chain_length += 1,
            _ => level.chain_length += usize::from(super::grammar::get_precedence(tokens, index) > 0),
        }
        if level.nesting + 2 * level.open_joins > MAX_NESTING || level.total_depth() > MAX_CHAIN_LENGTH {
            return Err(new_nesting_error(tokens.get_span(index, index)));
        }
    }
    Ok(())
}

/// What the level that opens here counts towards [`MAX_NESTING`].
fn get_nesting_weight(tokens: &Tokens, open: TokenIndex) -> usize {
    use Keyword as K;
    let outermost = (0..open).rev().find(|&index| !tokens.is_punctuation(index, b'('));
    match (outermost.map(|index| (tokens[index].lexeme, tokens[index].keyword)), tokens[open + 1].keyword) {
        (_, K::SELECT | K::WITH | K::FROM | K::VALUES | K::TABLE) => 4,
        // DuckDB's `IN [` is read as `IN (`.
        _ if !tokens.is_punctuation(open, b'(') && tokens[open.wrapping_sub(1)].keyword != K::IN => 2,
        (Some((Lexeme::Operator, _) | (_, K::SELECT | K::WHERE | K::AND | K::OR | K::NOT | K::ON | K::THEN)), _) => 1,
        (Some((Lexeme::Word, K::NoKeyword | K::CAST | K::REPLACE | K::SUBSTR | K::SUBSTRING | K::TRIM)), _) => 2,
        // sqlparser first tries a query here.
        _ => 4,
    }
}

/// Ends the innermost level, and returns whether that was a CASE.
fn close_level(level: &mut NestingLevel, outer: &mut Vec<NestingLevel>) -> bool {
    let closed = std::mem::replace(level, outer.pop().unwrap_or_default());
    level.inner_depth = level.inner_depth.max(closed.total_depth() + 1);
    closed.is_case
}

#[cfg(test)]
mod keyword_tests {
    use super::{DIALECT_KEYWORDS, KEYWORDS};
    use crate::text::WordSet;

    /// scripts/build/optimize.ts replaces the parsers of these with a trap.
    #[test]
    fn omits_the_keywords_of_removed_parsers() {
        for keyword in "INSERT UPDATE DELETE MERGE MATCH_RECOGNIZE CEIL FLOOR STRUCT INTERPOLATE".split(' ') {
            assert!(!WordSet(KEYWORDS).contains(keyword) && !WordSet(DIALECT_KEYWORDS).contains(keyword), "{keyword}");
        }
    }
}
