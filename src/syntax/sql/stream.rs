//! Converts tokens for sqlparser. A token's column is its index, and words and strings are left empty, so nothing is copied.
//!
//! Syntax that sqlparser lacks, and that changes no name or call, is converted to a form that it supports.

use sqlparser::keywords::Keyword;
use sqlparser::tokenizer::{Location, Span, Token, TokenWithSpan, Word};

use super::pivot::{self, Replacement};
use super::skipped_clauses::{self, is_argument_of};
use super::tokens::{Lexeme, TokenIndex, Tokens};
use crate::dialect::sql::FunctionKind;

pub(crate) fn encode_span(first: TokenIndex, last: TokenIndex) -> Span {
    Span::new(Location::new(1, first as u64 + 1), Location::new(1, last as u64 + 1))
}

/// The token at a location that came from `encode_span`; past the end for any other.
pub(crate) fn decode_token_index(location: Location) -> TokenIndex {
    usize::try_from(location.column).ok().and_then(|column| column.checked_sub(1)).unwrap_or(TokenIndex::MAX / 2)
}

fn new_word_token(keyword: Keyword) -> Token {
    Token::Word(Word { value: String::new(), quote_style: None, keyword })
}

fn convert_replacement(replacement: Replacement) -> Vec<Token> {
    match replacement {
        Replacement::Nothing => Vec::new(),
        Replacement::Comma => vec![Token::Comma],
        Replacement::Placeholder | Replacement::On => vec![
            new_word_token(Keyword::PIVOT),
            Token::LParen,
            new_word_token(Keyword::NoKeyword),
            Token::LParen,
            Token::RParen,
            new_word_token(Keyword::FOR),
            Token::Placeholder(String::new()),
        ],
        Replacement::ListStart => vec![new_word_token(Keyword::IN), Token::LParen],
        Replacement::SelectAll => vec![new_word_token(Keyword::SELECT), Token::Mul, new_word_token(Keyword::FROM)],
        Replacement::ListEnd => vec![Token::RParen, Token::RParen],
    }
}

pub(crate) fn build_token_stream(tokens: &Tokens, range: std::ops::Range<TokenIndex>) -> Vec<TokenWithSpan> {
    let mut stream = Vec::with_capacity(range.len() + 2);
    let (mut index, mut lambda_arrow) = (range.start, None);
    let (mut replacements, mut pivot_ends) = (Vec::new(), Vec::new());
    loop {
        if pivot_ends.pop_if(|end| *end <= index).is_some() {
            let closers = convert_replacement(Replacement::ListEnd).into_iter();
            stream.extend(closers.map(|token| TokenWithSpan::new(token, encode_span(index, index))));
        }
        if index >= range.end {
            break;
        }
        if matches!(tokens[index].keyword, Keyword::PIVOT | Keyword::UNPIVOT) {
            pivot::record_replacements(tokens, index, &mut replacements);
            if replacements.get(index).is_none_or(Option::is_none) {
                pivot_ends.extend(pivot::record_statement_replacements(tokens, index, &mut replacements));
            }
        }
        if let Some(&Some(replacement)) = replacements.get(index) {
            let mut push = |replacement, index| {
                let tokens = convert_replacement(replacement).into_iter();
                stream.extend(tokens.map(|token| TokenWithSpan::new(token, encode_span(index, index))));
            };
            push(replacement, index);
            // Parsing the placeholder skips every token with its span, so the list takes the next one.
            if matches!(replacement, Replacement::On) {
                push(Replacement::ListStart, index + 1);
            }
            index += 1;
            continue;
        }
        let skipped = count_skipped_tokens(tokens, index);
        if skipped > 0 {
            index += skipped;
            continue;
        }
        let mut push = |token| stream.push(TokenWithSpan::new(token, encode_span(index, index)));
        if tokens.engine.supports_duckdb_extensions {
            if tokens[index].keyword == Keyword::FROM && lacks_select(tokens, index, range.start) {
                push(new_word_token(Keyword::SELECT));
                push(Token::Mul);
            } else if let Some(arrow) = find_lambda_arrow(tokens, index) {
                lambda_arrow = Some(arrow);
                push(new_word_token(Keyword::LAMBDA));
            }
        }
        push(if lambda_arrow == Some(index) { Token::Colon } else { convert_token(tokens, index) });
        let opens_filter =
            tokens.is_punctuation(index, b'(') && tokens[index.wrapping_sub(1)].keyword == Keyword::FILTER;
        if opens_filter
            && tokens.engine.supports_duckdb_extensions
            && tokens[index + 1].keyword != Keyword::WHERE
            && tokens.is_punctuation(index.wrapping_sub(2), b')')
        {
            push(new_word_token(Keyword::WHERE));
        }
        // PostgreSQL's `EXISTS (SELECT FROM …)`.
        if tokens[index].keyword == Keyword::SELECT
            && tokens[index + 1].keyword == Keyword::FROM
            && tokens.engine.supports_attribute_calls
            && is_argument_of(tokens, index, "exists")
        {
            push(Token::Mul);
        }
        index += 1;
    }
    stream
}

/// The number of modifier tokens at `index` that sqlparser does not need.
fn count_skipped_tokens(tokens: &Tokens, index: TokenIndex) -> usize {
    let previous = index.wrapping_sub(1);
    if tokens[index].lexeme != Lexeme::Word {
        let ends_list = || {
            matches!(tokens[index + 1].lexeme, Lexeme::End | Lexeme::Punctuation(b')' | b']' | b'}' | b';'))
                || tokens.is_any_of(index + 1, "from where having order limit qualify window union except intersect")
        };
        return usize::from(
            tokens.engine.supports_duckdb_extensions && tokens.is_punctuation(index, b',') && ends_list(),
        );
    }
    if let length @ 1.. = skipped_clauses::get_clause_length(tokens, index) {
        return length;
    }
    match (tokens[previous].keyword, tokens[index + 1].keyword) {
        (Keyword::PRECEDING | Keyword::FOLLOWING | Keyword::ROW, _) if tokens.is_any_of(index, "exclude") => {
            let length = if tokens.is_any_of(index + 1, "current no") { 3 } else { 2 };
            let is_complete = tokens.is_any_of(index + length - 1, "row others group ties")
                && tokens.is_punctuation(index + length, b')');
            if is_complete { length } else { 0 }
        }
        (Keyword::BETWEEN, _) => {
            usize::from(tokens[index].is_reserved && tokens.is_any_of(index, "symmetric asymmetric"))
        }
        (Keyword::SELECT | Keyword::DISTINCT, _) if tokens[index].is_reserved => {
            usize::from(tokens.is_any_of(index, "straight_join sql_calc_found_rows sql_small_result sql_big_result"))
        }
        (_, Keyword::LIKE) => usize::from(
            tokens.engine.uses_mysql_lexer && tokens.is_any_of(index, "sounds") && tokens.ends_operand(previous),
        ),
        (_, Keyword::JOIN | Keyword::LEFT | Keyword::RIGHT | Keyword::INNER | Keyword::FULL) => {
            usize::from(tokens[index].is_reserved && tokens.is_any_of(index, "asof"))
        }
        _ => 0,
    }
}

/// Whether this FROM starts a DuckDB query that has no select list.
fn lacks_select(tokens: &Tokens, from: TokenIndex, statement: TokenIndex) -> bool {
    let is_boundary =
        |index: TokenIndex| matches!(tokens[index].keyword, Keyword::UNION | Keyword::EXCEPT | Keyword::INTERSECT);
    let previous = from.wrapping_sub(1);
    let follows_cte = tokens.is_punctuation(previous, b')')
        && tokens.is_any_of(tokens.get_enclosing_brackets(previous).0.wrapping_sub(1), "as materialized");
    let starts_query = from == statement
        || follows_cte
        || (tokens.is_punctuation(previous, b'(') && !tokens.is_any_of(previous.wrapping_sub(1), "trim"))
        || (1..=4).any(|distance| {
            is_boundary(from.wrapping_sub(distance))
                && (1..distance).all(|b| tokens.is_any_of(from - b, "all distinct by name"))
        });
    let mut index = from;
    while starts_query && index < tokens.count() && !is_boundary(index) && !tokens.is_punctuation(index, b')') {
        if tokens[index].keyword == Keyword::SELECT {
            return false;
        }
        index = tokens.get_next_sibling(index);
    }
    starts_query
}

/// Where `x ->` or `(x, y) ->` starts an argument of a function that takes lambdas. Elsewhere the arrow reads JSON.
fn find_lambda_arrow(tokens: &Tokens, index: TokenIndex) -> Option<TokenIndex> {
    let arrow = tokens.get_next_sibling(index);
    if !tokens.is_any_of(arrow, "->")
        || !matches!(tokens[index.wrapping_sub(1)].lexeme, Lexeme::Punctuation(b'(' | b','))
    {
        return None;
    }
    let function = tokens.engine.find_function(tokens.get_raw_text(tokens[index].parent?.wrapping_sub(1)))?;
    let names_only = (index + 1..arrow - 1).all(|index| tokens.is_name(index) || tokens.is_punctuation(index, b','));
    let is_json = tokens[arrow + 1].lexeme == Lexeme::String && tokens.is_punctuation(index.wrapping_sub(1), b'(');
    (function.role == FunctionKind::TakesLambda && names_only && !is_json).then_some(arrow)
}

/// Whether this bracket opens the list of DuckDB's `x IN [a, b]`, and not that of `[x FOR x IN [a, b]]`.
fn opens_in_list(tokens: &Tokens, open: TokenIndex) -> bool {
    let keyword = |distance: usize| tokens[open.wrapping_sub(distance)].keyword;
    tokens.engine.supports_duckdb_extensions
        && tokens.is_punctuation(open, b'[')
        && tokens.is_punctuation(tokens[open].close, b']')
        && keyword(1) == Keyword::IN
        && keyword(3) != Keyword::FOR
        && !(keyword(5) == Keyword::FOR && tokens.is_punctuation(open.wrapping_sub(3), b','))
}

/// Whether this is the VALUE or the colon of PostgreSQL's `json_object('key' VALUE x)`.
fn is_key_value_separator(tokens: &Tokens, index: TokenIndex) -> bool {
    let previous = index.wrapping_sub(1);
    let follows_value = || tokens.is_any_of(previous, "value") && tokens.ends_operand(previous.wrapping_sub(1));
    tokens.engine.supports_attribute_calls
        && (tokens.is_punctuation(index, b':') || tokens.is_any_of(index, "value"))
        && is_argument_of(tokens, index, "json_object json_objectagg")
        && tokens.ends_operand(previous)
        && !follows_value()
}

fn convert_token(tokens: &Tokens, index: TokenIndex) -> Token {
    let previous = index.wrapping_sub(1);
    match tokens[index].lexeme {
        Lexeme::Word | Lexeme::Punctuation(b':') if is_key_value_separator(tokens, index) => Token::Comma,
        Lexeme::Punctuation(b'[') if opens_in_list(tokens, index) => Token::LParen,
        Lexeme::Punctuation(b']') if opens_in_list(tokens, tokens.get_enclosing_brackets(index).0) => Token::RParen,
        Lexeme::Word => new_word_token(match tokens[index].keyword {
            Keyword::TOP
                if tokens[index + 1].lexeme != Lexeme::Number && tokens[index + 2].lexeme != Lexeme::Number =>
            {
                Keyword::NoKeyword
            }
            Keyword::TOP if tokens.is_punctuation(index + 1, b',') || tokens[index + 1].lexeme == Lexeme::Operator => {
                Keyword::NoKeyword
            }
            Keyword::ALL | Keyword::SOME if matches!(tokens[previous].keyword, Keyword::LIKE | Keyword::ILIKE) => {
                Keyword::ANY
            }
            // Lowering expects the form from `pivot.rs`, so any other is a syntax error.
            Keyword::PIVOT | Keyword::UNPIVOT => Keyword::NoKeyword,
            Keyword::LIKE if tokens.is_any_of(index, "div mod") => return Token::Mod,
            Keyword::NoKeyword if tokens[index].is_reserved && tokens.is_any_of(index, "positional") => Keyword::CROSS,
            keyword => keyword,
        }),
        Lexeme::String
            if tokens[previous].keyword == Keyword::AS
                || tokens.is_punctuation(previous, b'.')
                || tokens.is_punctuation(index + 1, b'.') =>
        {
            new_word_token(Keyword::NoKeyword)
        }
        Lexeme::QuotedName => new_word_token(Keyword::NoKeyword),
        Lexeme::String | Lexeme::EncodedString => Token::SingleQuotedString(String::new()),
        Lexeme::Number => Token::Number(tokens.get_raw_text(index).into(), false),
        Lexeme::Parameter | Lexeme::Variable => Token::Placeholder(String::new()),
        Lexeme::Operator => match tokens.get_raw_text(index) {
            "=" | "==" => Token::Eq,
            "<>" | "!=" => Token::Neq,
            "<" => Token::Lt,
            ">" => Token::Gt,
            "<=" => Token::LtEq,
            ">=" => Token::GtEq,
            "+" => Token::Plus,
            "-" => Token::Minus,
            "*" => Token::Mul,
            "/" => Token::Div,
            "%" => Token::Mod,
            "::" => Token::DoubleColon,
            "=>" => Token::RArrow,
            ":=" => Token::Assignment,
            "&&" if tokens.engine.uses_mysql_lexer => new_word_token(Keyword::AND),
            "?" if !tokens.ends_operand(previous) => Token::Placeholder(String::new()),
            // Any other operator is read as `~`, which may be a prefix or an infix, and may take ANY.
            _ => Token::Tilde,
        },
        Lexeme::Punctuation(b'(') => Token::LParen,
        Lexeme::Punctuation(b')') => Token::RParen,
        Lexeme::Punctuation(b'[') => Token::LBracket,
        Lexeme::Punctuation(b']') => Token::RBracket,
        Lexeme::Punctuation(b'{') => Token::LBrace,
        Lexeme::Punctuation(b'}') => Token::RBrace,
        Lexeme::Punctuation(b',') => Token::Comma,
        Lexeme::Punctuation(b'.') => Token::Period,
        Lexeme::Punctuation(b':') => Token::Colon,
        Lexeme::Punctuation(_) | Lexeme::Invalid | Lexeme::End => Token::Backslash,
    }
}
