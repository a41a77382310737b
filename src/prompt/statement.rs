//! Finds statement boundaries in text that mixes prose and queries. The guard validates what is found.

use crate::dialect::Dialect;
use crate::syntax::{TokenKind, tokenize, tokenize_with_ignored};
use crate::text::LetterCase;
use crate::text::{WordSet, truncate_text};

const READ_KEYWORDS: WordSet = WordSet(
    "select with values table from pragma explain match optional unwind return call let for cypher profile use",
);
const WRITE_KEYWORDS: WordSet = WordSet(
    "insert update delete drop alter create replace truncate merge grant revoke attach detach copy \
    vacuum set remove load install begin commit rollback export import checkpoint analyze",
);
/// Phrases that start a write in any letter case; a single "Update" or "Create" may be prose.
const WRITE_PHRASES: [&str; 12] = [
    "insert into",
    "insert or",
    "replace into",
    "delete from",
    "drop table",
    "alter table",
    "create table",
    "create view",
    "create temp",
    "merge into",
    "truncate table",
    "detach delete",
];
/// Keywords that identify a line as part of a query.
const CLAUSE_KEYWORDS: WordSet = WordSet(
    "select from where join inner left right full cross on using group order having limit offset union \
    except intersect and or not as case when then else end window qualify match return with skip",
);

pub(crate) fn get_first_word(text: &str) -> &str {
    &text[..text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len())]
}

/// `text` without its leading whitespace and comments.
pub(crate) fn skip_leading_comments(mut text: &str) -> &str {
    loop {
        text = text.trim_start();
        let end = match text.get(..2) {
            Some("--" | "//" | "# ") => text.find('\n'),
            Some("/*") if !text.starts_with("/*!") => text.find("*/").map(|offset| offset + 2),
            _ => return text,
        };
        text = end.map_or("", |end| &text[end..]);
    }
}

fn get_first_keyword(text: &str) -> &str {
    get_first_word(skip_leading_comments(text).trim_start_matches(['(', ' ', '\n', '\r', '\t']))
}

pub(crate) fn starts_read(text: &str) -> bool {
    READ_KEYWORDS.contains(get_first_keyword(text))
}

pub(crate) fn starts_write(text: &str) -> bool {
    WRITE_KEYWORDS.contains(get_first_keyword(text))
}

/// Distinguishes Cypher from SQL, on a database that accepts both.
pub(crate) fn looks_like_cypher(text: &str) -> bool {
    match get_first_keyword(text) {
        with if with.eq_ignore_ascii_case("with") => {
            let tokens = tokenize(Dialect::Neo4j, text);
            let words =
                tokens.iter().filter(|(kind, span)| *kind == TokenKind::Word && !text[..span.start].ends_with('.'));
            words
                .map(|(_, span)| &text[span.clone()])
                .find(|word| WordSet("select match unwind return").contains(word))
                .is_some_and(|word| !word.eq_ignore_ascii_case("select"))
        }
        word => WordSet("match optional unwind return call").contains(word),
    }
}

/// Whether `text` starts with a write that no sentence would start with.
pub(crate) fn starts_unambiguous_write(text: &str) -> bool {
    let word = get_first_word(text);
    if !WRITE_KEYWORDS.contains(word) {
        return false;
    }
    let start = truncate_text(text, 200);
    let words: Vec<&str> = start.split_whitespace().take(3).map(get_first_word).collect();
    let phrase = words[..words.len().min(2)].join(" ").to_lower_case();
    !word.contains(char::is_lowercase)
        || WRITE_PHRASES.contains(&phrase.as_str())
        || words.get(2).is_some_and(|third| WordSet("set").contains(third))
}

/// Whether `text` starts a statement, and not a sentence with a capital letter.
pub(crate) fn starts_statement(text: &str) -> bool {
    let word = get_first_word(text);
    let is_keyword = starts_read(text) || starts_write(text);
    starts_unambiguous_write(text)
        || is_keyword && (!word.starts_with(char::is_uppercase) || !word.contains(char::is_lowercase))
}

/// Whether `line` is a sentence or heading, and not a query clause. The test is looser after a blank line.
pub(crate) fn is_prose(line: &str, follows_blank_line: bool) -> bool {
    let words: Vec<&str> = line.split_whitespace().take(4).collect();
    let word = get_first_word(line);
    let is_sentence = word.starts_with(char::is_uppercase)
        && !word.chars().skip(1).any(|c| c.is_uppercase() || c == '_')
        && !CLAUSE_KEYWORDS.contains(word)
        && (line[word.len()..].starts_with(':')
            || words.len() > 2
                && (line.ends_with(['.', ':', '!']) || line.contains(". "))
                && words[1..3].iter().all(|word| word.starts_with(char::is_alphanumeric)))
        && !words.get(1).is_some_and(|second| {
            WordSet("from as in like is by").contains(second)
                && (!second.contains(char::is_lowercase) || !line.ends_with(['.', ':']))
        });
    let is_trailing_note = follows_blank_line
        && (line.ends_with(['.', '。']) && !CLAUSE_KEYWORDS.contains(word)
            || line.starts_with(|c: char| !c.is_ascii()));
    is_sentence || is_trailing_note || line.starts_with("**") || line.starts_with("##")
}

/// Whether the first line of `text` is a sentence in a script such as Chinese, and no clause follows it.
pub(crate) fn starts_non_ascii_sentence(text: &str) -> bool {
    let text = text.trim_start_matches(['\n', ' ', '\t']);
    let (line, rest) = text.split_once('\n').unwrap_or((text, ""));
    let (line, word) = (line.trim_end(), get_first_word(line));
    !word.is_ascii()
        && (line.ends_with(['。', '！', '：', '.']) || line[word.len()..].starts_with('：') || word == text.trim_end())
        && !CLAUSE_KEYWORDS.contains(get_first_word(rest.trim_start()))
}

/// The offsets at which a statement could end: each `;`, line break, `SQLResult:` and closing markup tag outside quotes and comments.
pub(crate) fn find_statement_boundaries(dialect: Dialect, text: &str) -> Vec<usize> {
    let is_break = |rest: &[u8]| {
        matches!(rest, [b';' | b'\n', ..] | [b'`', b'`', b'`', ..])
            || rest.starts_with(b"\\end{")
            || rest.starts_with(b"</")
            || rest.starts_with(b"SQLResult:") && !rest.starts_with(b"SQLResult::")
    };
    let (mut offsets, mut previous_end) = (Vec::new(), 0);
    for (_, span) in tokenize_with_ignored(dialect, &[], text) {
        // The whitespace before the token, and its first byte.
        offsets.extend((previous_end..span.start + 1).filter(|&offset| is_break(&text.as_bytes()[offset..])));
        previous_end = span.end;
    }
    offsets
}
