//! Extracts the query, or the reason for declining, from a model's reply.

mod reasoning;

use serde_json::Value;

pub(crate) use reasoning::strip_reasoning;

use super::statement::{
    find_statement_boundaries, get_first_word, is_prose, skip_leading_comments, starts_non_ascii_sentence, starts_read,
    starts_statement, starts_unambiguous_write, starts_write,
};
use crate::dialect::Dialect;
use crate::text::LetterCase;
use crate::text::{WordSet, truncate_text};
use crate::trace::Reason;

/// Each ambiguous statement start costs a parse, so their number is bounded.
const MAX_PARSE_ATTEMPTS: usize = 12;
const CORRECTION_WORDS: WordSet = WordSet(
    "wait actually sorry correct corrected correction fixed revised final finally full complete combined combining together",
);
const QUERY_FIELDS: &str = "query sql cypher gql sql_query sqlquery statement";
/// JSON fields that hold the whole answer. A query under any other, such as `example`, is not the answer.
const WRAPPER_FIELDS: &str = "response result data output answer content arguments parameters input";
const MAX_EXPLANATION_BYTES: usize = 1_000;

#[derive(Debug, PartialEq)]
pub(crate) enum ParsedReply {
    Query {
        query: String,
        explanation: String,
    },
    Declined {
        reason: Reason,
        explanation: String,
    },
    /// The model asks to see these tables.
    TableRequest(Vec<String>),
    Empty,
}

pub(crate) struct ReplyParser<'a> {
    pub dialect: Dialect,
    /// Whether a query has no syntax errors after autofixes.
    pub is_parsable: &'a dyn Fn(&str) -> bool,
}

struct FencedBlock<'a> {
    before: &'a str,
    body: &'a str,
    after: &'a str,
}

impl ReplyParser<'_> {
    pub(crate) fn parse_reply(&self, reply: &str) -> ParsedReply {
        let text = strip_reasoning(reply);
        if text.starts_with("~~~") || text.contains("\n~~~") {
            return self.parse_reply(&format!("\n{text}").replace("\n~~~", "\n```"));
        }
        let blocks = find_fenced_blocks(text);
        let opening = blocks.first().map_or(text, |block| block.before);
        let object = opening.find("\n{").map_or(text, |offset| &text[offset..]);
        if let Some(reading) = self
            .parse_json(text)
            .or_else(|| self.parse_json(object))
            .or_else(|| opening.lines().find_map(parse_directive))
        {
            return reading;
        }
        // A reply may open with the query and only then close a fence that the model assumed was open.
        let starts_unfenced = !blocks.is_empty() && self.find_unfenced_start(opening) == Some(0);
        if !starts_unfenced && let Some(reading) = self.parse_fenced_blocks(&blocks) {
            return reading;
        }
        match self.find_unfenced_start(text) {
            Some(start) => {
                let (query, after) = self.split_statement(slice_to_closing_quote(text, start), true);
                ParsedReply::Query { query: query.to_owned(), explanation: extract_explanation(after, &text[..start]) }
            }
            None if !text.contains(char::is_alphanumeric) || !blocks.is_empty() => ParsedReply::Empty,
            None => create_declined_reply("", text),
        }
    }

    fn parse_json(&self, text: &str) -> Option<ParsedReply> {
        self.parse_json_value(
            &serde_json::from_str(Some(text.trim()).filter(|text| text.starts_with(['{', '[']))?).ok()?,
        )
    }

    fn parse_json_value(&self, value: &Value) -> Option<ParsedReply> {
        let object = match value {
            Value::Array(items) if items.len() == 1 => return self.parse_json_value(&items[0]),
            value => value.as_object()?,
        };
        let field = |names: &'static str| {
            let named = object.iter().filter(|(name, _)| WordSet(names).contains(name));
            named.filter_map(|(_, value)| value.as_str()).find(|text| !text.trim().is_empty())
        };
        let explanation = field("explanation description message");
        let mut query = field(QUERY_FIELDS);
        if query.is_none() && field("declined decline").is_none() {
            query = field(WRAPPER_FIELDS).filter(|text| starts_statement(text) || text.starts_with("```"));
            let wrappers = object
                .iter()
                .filter(|(name, _)| WordSet(WRAPPER_FIELDS).contains(name) || WordSet(QUERY_FIELDS).contains(name));
            let mut nested = wrappers.filter_map(|(_, value)| self.parse_json_value(value));
            if let Some(mut reply) = nested.find(|reply| *reply != ParsedReply::Empty).filter(|_| query.is_none()) {
                if let ParsedReply::Query { explanation: inner, .. } = &mut reply
                    && inner.is_empty()
                {
                    inner.push_str(explanation.unwrap_or_default().trim());
                }
                return Some(reply);
            }
        }
        Some(match query {
            Some(query) => {
                let query = find_fenced_blocks(query).first().map_or(query, |block| block.body);
                ParsedReply::Query {
                    query: self.split_statement(query, false).0.to_owned(),
                    explanation: explanation.unwrap_or_default().trim().to_owned(),
                }
            }
            None => {
                let reason = field("reason declined decline");
                explanation
                    .or(reason)
                    .map_or(ParsedReply::Empty, |text| create_declined_reply(reason.unwrap_or_default(), text))
            }
        })
    }

    fn parse_fenced_blocks(&self, blocks: &[FencedBlock]) -> Option<ParsedReply> {
        // A model often restates a table or suggests an index. Any other write is the answer, and the guard refuses it.
        let is_schema_suggestion = |block: &FencedBlock| {
            let body = skip_leading_comments(block.body).to_lower_case();
            let copies_rows = body.split(|c: char| !c.is_alphanumeric()).any(|word| word == "select");
            (body.starts_with("create table") || body.starts_with("create index")) && !copies_rows
        };
        // Of several reads the first is the answer, unless the model then corrects or extends it.
        let is_correction = |block: &FencedBlock| {
            let prefix = block.before.trim_end().lines().next_back().unwrap_or_default().to_lower_case();
            prefix.split(|c: char| !c.is_alphabetic()).any(|word| CORRECTION_WORDS.contains(word))
                && (self.is_parsable)(block.body)
        };
        let mut reads = blocks.iter().filter(|block| starts_read(block.body)).take(MAX_PARSE_ATTEMPTS);
        let writes = || blocks.iter().filter(|block| starts_write(block.body));
        let first = reads.next();
        let read = reads.filter(|block| is_correction(block)).last().or(first);
        let Some(block) = writes().find(|block| !is_schema_suggestion(block)).or(read).or(writes().next()) else {
            return blocks.iter().find_map(|block| self.parse_json(block.body).or_else(|| parse_directive(block.body)));
        };
        let (query, content) = self.split_statement(block.body, false);
        let after = if block.after.trim().is_empty() { content } else { block.after };
        Some(ParsedReply::Query { query: query.to_owned(), explanation: extract_explanation(after, block.before) })
    }

    /// The offset of the first unfenced statement. Writes count too, so that no subquery is extracted from one.
    fn find_unfenced_start(&self, text: &str) -> Option<usize> {
        let mut attempts = 0..MAX_PARSE_ATTEMPTS;
        let mut previous = ' ';
        let mut line_start = 0;
        for (offset, c) in text.char_indices() {
            let starts_word = c.is_ascii_alphabetic() && !previous.is_alphanumeric() && previous != '_';
            (previous, line_start) = (c, if c == '\n' { offset + 1 } else { line_start });
            let rest = &text[offset..];
            if !starts_word || !(starts_read(rest) || starts_write(rest)) {
                continue;
            }
            let word = get_first_word(rest);
            let prefix = text[line_start..offset].trim_end_matches([' ', '\t', '(', '"', '`', '*']);
            let opens_line = prefix.is_empty() || prefix.ends_with(':');
            let is_uppercase = !word.contains(char::is_lowercase);
            let start = text[..offset].trim_end_matches(['(', ' ']).len();
            let start = if opens_line { offset - text[start..offset].trim_start().len() } else { offset };
            let is_statement_start = if starts_write(rest) {
                // "I cannot DELETE rows" is a sentence, unless a query follows.
                starts_unambiguous_write(rest) && (opens_line || attempts.next().is_some() && has_query_keywords(rest))
            } else if is_uppercase {
                opens_line
                    || WordSet("select match with").contains(word)
                        && attempts.next().is_some()
                        && has_query_keywords(rest)
            } else {
                (opens_line || text[..offset].ends_with('`') && word == "select") && attempts.next().is_some() && {
                    let (query, _) = self.split_statement(slice_to_closing_quote(text, start), true);
                    (self.is_parsable)(query) || word == "select" && has_query_keywords(query)
                }
            };
            if is_statement_start {
                return Some(if skip_leading_comments(text).len() == text.len() - start { 0 } else { start });
            }
            if attempts.is_empty() {
                return None;
            }
        }
        None
    }

    /// The statement at the start of `text`, and what follows it. Further statements are included, for the guard to refuse.
    fn split_statement<'t>(&self, text: &'t str, may_precede_prose: bool) -> (&'t str, &'t str) {
        let text = text.trim();
        let (mut attempts, mut statements) = (0..MAX_PARSE_ATTEMPTS, 0..MAX_PARSE_ATTEMPTS);
        for offset in find_statement_boundaries(self.dialect, text) {
            let (before, rest) = text.split_at(offset);
            match rest.as_bytes()[0] {
                b';' if statements.next().is_none() => break,
                b';' => {
                    let (query, rest) = (before.trim_end(), rest.trim_start_matches([';', ' ', '\t', '\r', '\n']));
                    let next = skip_leading_comments(rest);
                    let is_repetition =
                        next.strip_prefix(query).is_some_and(|end| end.trim_start_matches(';').trim().is_empty());
                    if is_repetition || !starts_statement(next) {
                        return (query, if is_repetition { "" } else { rest });
                    }
                }
                // What follows `SQLResult:` is invented, so it is no explanation.
                b'S' => return (before.trim_end(), ""),
                b'\n' => {
                    let line = rest[1..].lines().next().unwrap_or_default().trim();
                    let follows_blank_line = before.trim_end_matches([' ', '\r']).ends_with('\n');
                    let is_prose = is_prose(line, follows_blank_line) && !starts_unambiguous_write(line)
                        // Such a line may also start with an alias, and continue the query.
                        || may_precede_prose
                            && starts_non_ascii_sentence(rest)
                            && (!line.contains(' ') || attempts.next().is_some() && !(self.is_parsable)(&format!("{before}\n{line}")));
                    if may_precede_prose && is_prose && attempts.next().is_some() && (self.is_parsable)(before) {
                        return (before.trim_end(), rest);
                    }
                }
                _ => {
                    return (
                        before.trim_end().trim_end_matches(';'),
                        rest.trim_start_matches("\\end{code}").trim_start_matches('`'),
                    );
                }
            }
        }
        (text, "")
    }
}

/// Whether the start of `text` has query keywords, which a sentence would not.
fn has_query_keywords(text: &str) -> bool {
    let mut words = text.split(|c: char| !c.is_alphanumeric()).take(400).skip(1);
    words.any(|word| {
        matches!(word, "FROM" | "SELECT" | "RETURN" | "INTO" | "SET")
            || !text.starts_with(char::is_uppercase) && WordSet("from select").contains(word)
    })
}

/// The text from `start`, up to the closing quote or backtick where one opens it.
fn slice_to_closing_quote(text: &str, start: usize) -> &str {
    let rest = &text[start..];
    match text[..start].chars().next_back() {
        Some(quote @ ('"' | '`')) if !text[..start].ends_with("```") => {
            let paragraph = rest.split("\n\n").next().unwrap_or(rest);
            let paragraph = paragraph.split("\nSQLResult").next().unwrap_or(paragraph);
            let closing = paragraph
                .match_indices(quote)
                .map(|(offset, _)| offset)
                .enumerate()
                .filter(|(count, _)| count % 2 == 0);
            // Quotes inside the query come in pairs, and each that opens one follows a space, a dot or a parenthesis.
            let closes = |offset: &usize| {
                !paragraph[..*offset].ends_with([' ', '.', '(', ',', '=', '\n'])
                    || paragraph[offset + 1..].trim().is_empty()
            };
            closing.map(|(_, offset)| offset).find(closes).map_or(rest, |end| &rest[..end])
        }
        _ => rest,
    }
}

fn find_fenced_blocks(text: &str) -> Vec<FencedBlock<'_>> {
    let mut chunks = Vec::new();
    let mut from = 0;
    for (offset, _) in text.match_indices("```") {
        // Backticks after an odd number of quotes on their line are inside a string literal, and close no fence.
        let line = text[from..offset].rsplit('\n').next().unwrap_or_default();
        let is_inside = chunks.len() % 2 == 1;
        if offset >= from && !(is_inside && line.len() < 2_000 && line.matches('\'').count() % 2 == 1) {
            chunks.push(&text[from..offset]);
            from = offset + 3;
        }
    }
    chunks.push(&text[from..]);
    let block = |index: usize| {
        let content = chunks[index].trim_start_matches('`');
        let tag = get_first_word(content.trim_start_matches(' '));
        let rest = &content.trim_start_matches(' ')[tag.len()..];
        let is_tag = WordSet("sql cypher gql").contains(tag)
            || !starts_read(tag) && !starts_write(tag) && rest.trim_start_matches([' ', '\r']).starts_with('\n');
        FencedBlock {
            before: chunks[index - 1],
            body: if is_tag { rest } else { content }.trim(),
            after: chunks.get(index + 1).unwrap_or(&""),
        }
    };
    (1..chunks.len()).step_by(2).map(block).collect()
}

/// Parses a reply that starts with `NEED` or `DECLINE`.
fn parse_directive(text: &str) -> Option<ParsedReply> {
    let is_decoration = |c: char| c.is_whitespace() || "*`:-—–".contains(c);
    let text = text.trim_start_matches(is_decoration);
    let word = get_first_word(text);
    let rest = text[word.len()..].trim_start_matches(is_decoration);
    let reason = get_first_word(rest);
    let has_reason = WordSet("write unanswerable unclear").contains(reason);
    match word {
        "NEED" => {
            let names = rest.lines().next()?.split(',').map(|name| name.trim_matches(|c| is_decoration(c) || c == '.'));
            Some(ParsedReply::TableRequest(names.filter(|name| !name.is_empty()).take(64).map(str::to_owned).collect()))
        }
        _ if has_reason && WordSet("decline declined").contains(word) => {
            Some(create_declined_reply(reason, rest[reason.len()..].trim_matches(is_decoration)))
        }
        "DECLINE" => Some(create_declined_reply("", rest)),
        _ => None,
    }
}

fn create_declined_reply(reason: &str, text: &str) -> ParsedReply {
    let reason = match reason.to_lower_case().as_str() {
        "write" => Reason::Write,
        "unclear" => Reason::Unclear,
        "unanswerable" => Reason::Unanswerable,
        _ if text.trim_end().ends_with(['?', '？']) => Reason::Unclear,
        _ => Reason::Unanswerable,
    };
    ParsedReply::Declined { reason, explanation: truncate_text(text.trim(), MAX_EXPLANATION_BYTES) }
}

/// The first paragraph of prose after the query, or else one before it that is more than an introduction.
fn extract_explanation(after: &str, before: &str) -> String {
    let paragraph = |text: &str| {
        let lines = text.lines().take(200).map(|line| {
            let line = line.trim().trim_start_matches(['#', '*', '`', '-', ' ']);
            let label = get_first_word(line);
            let rest = line[label.len()..].trim_start_matches('*');
            let is_label = WordSet("explanation comment sentence answer note").contains(label)
                && (rest.is_empty() || rest.starts_with(':'));
            if is_label { rest.trim_start_matches([':', '*', ' ']) } else { line }
        });
        let lines = lines.skip_while(|line| line.is_empty()).take_while(|line| !line.is_empty());
        let text = lines.collect::<Vec<_>>().join(" ");
        (text.contains(char::is_alphabetic) && !text.trim_end_matches(['"', '`', ' ']).ends_with(':'))
            .then(|| truncate_text(&text, MAX_EXPLANATION_BYTES))
    };
    paragraph(after.split("```").next().unwrap_or_default()).or_else(|| paragraph(before)).unwrap_or_default()
}

#[cfg(test)]
mod tests;
