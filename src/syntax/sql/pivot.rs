//! DuckDB's `PIVOT (…)` and `UNPIVOT (…)` in FROM, of which sqlparser parses only a subset.
//!
//! The checks need only the expressions, so the separators become commas and the whole clause becomes the value list of
//! a placeholder: `PIVOT (sum(x) FOR a IN (1, 2) GROUP BY b)` is parsed as `PIVOT (f() FOR 0 IN (sum(x), a, 1, 2, b))`.
//! The statement `PIVOT t ON a IN (1) USING sum(x)` is parsed as `SELECT * FROM t PIVOT (f() FOR 0 IN (a, 1, sum(x)))`.

use sqlparser::keywords::Keyword;

use super::tokens::{TokenIndex, Tokens};

/// What replaces a token of the clause in sqlparser's input.
#[derive(Clone, Copy)]
pub(super) enum Replacement {
    Nothing,
    Comma,
    Placeholder,
    ListStart,
    ListEnd,
    SelectAll,
    /// `Placeholder` and `ListStart`.
    On,
}

/// If a statement starts at `keyword`, records its replacements, and returns the token before which its list ends.
///
/// A PIVOT without value lists is not parsed: DuckDB creates a type for it, and its column names are stored values.
pub(super) fn record_statement_replacements(
    tokens: &Tokens,
    keyword: TokenIndex,
    replacements: &mut Vec<Option<Replacement>>,
) -> Option<TokenIndex> {
    let is_end = |index: TokenIndex| {
        index >= tokens.count()
            || tokens.is_any_of(index, "order limit offset pivot unpivot")
            || tokens.is_punctuation(index, b')')
            || tokens.is_punctuation(index, b';')
    };
    let siblings = std::iter::successors(Some(keyword + 1), |&index| Some(tokens.get_next_sibling(index)));
    let children: Vec<TokenIndex> = siblings.take_while(|&index| !is_end(index)).collect();
    let on = children.iter().position(|&index| tokens[index].keyword == Keyword::ON)?;
    let end = tokens.get_next_sibling(*children.last()?).min(tokens.count());
    let mut planned = vec![(keyword, Replacement::SelectAll), (children[on], Replacement::On)];
    let is_pivot = tokens[keyword].keyword == Keyword::PIVOT;
    let (mut is_in_columns, mut lacks_values) = (is_pivot, is_pivot);
    for &index in &children[on + 1..] {
        let (next, is_comma) = (index + 1, tokens.is_punctuation(index, b','));
        let starts_clause =
            tokens.is_any_of(index, "using") || tokens.is_any_of(index, "group") && tokens.is_any_of(next, "by");
        if is_in_columns && (is_comma || starts_clause) {
            if lacks_values {
                return None;
            }
            (is_in_columns, lacks_values) = (is_comma, is_comma);
        }
        if starts_clause {
            planned.push((index, Replacement::Comma));
            planned.extend(tokens.is_any_of(next, "by").then_some((next, Replacement::Nothing)));
        } else if is_in_columns && tokens.is_any_of(index, "in") && tokens.is_punctuation(next, b'(') {
            lacks_values = false;
            planned.extend([
                (index, Replacement::Comma),
                (next, Replacement::Nothing),
                (tokens[next].close, Replacement::Nothing),
            ]);
        } else if !is_pivot && tokens.is_any_of(index, "into") && tokens.is_any_of(next, "name") {
            // `INTO NAME n VALUE v, w` has only new names.
            if !(index..end).all(|index| {
                tokens.is_name(index) || tokens.is_punctuation(index, b',') || tokens.is_any_of(index, "into")
            }) {
                return None;
            }
            planned.extend((index..end).map(|index| (index, Replacement::Nothing)));
            break;
        }
    }
    if lacks_values || planned.iter().any(|&(index, _)| index >= tokens.count()) {
        return None;
    }
    replacements.resize(tokens.count(), None);
    planned.into_iter().for_each(|(index, replacement)| replacements[index] = Some(replacement));
    Some(end)
}

/// If a clause starts at `keyword`, records its replacements in `replacements`, which is indexed by token.
pub(super) fn record_replacements(tokens: &Tokens, keyword: TokenIndex, replacements: &mut Vec<Option<Replacement>>) {
    let has_null_option = tokens[keyword].keyword == Keyword::UNPIVOT
        && tokens.is_any_of(keyword + 1, "include exclude")
        && tokens.is_any_of(keyword + 2, "nulls");
    let open = keyword + if has_null_option { 3 } else { 1 };
    let is_group =
        |open: TokenIndex| tokens.is_punctuation(open, b'(') && tokens.is_punctuation(tokens[open].close, b')');
    if !is_group(open) {
        return;
    }
    let close = tokens[open].close;
    let mut children = std::iter::successors(Some(open + 1), |&index| Some(tokens.get_next_sibling(index)))
        .take_while(|&index| index < close);
    let Some(for_index) = children.find(|&index| tokens[index].keyword == Keyword::FOR) else { return };

    replacements.resize(tokens.count(), None);
    let mut replace = |index: TokenIndex, replacement| replacements[index] = Some(replacement);
    let comma_if = |is_needed: bool| if is_needed { Replacement::Comma } else { Replacement::Nothing };
    replace(keyword, Replacement::Placeholder);
    (keyword + 1..open).for_each(|index| replace(index, Replacement::Nothing));
    replace(open, Replacement::ListStart);
    replace(for_index, comma_if(!tokens.is_punctuation(for_index - 1, b',')));
    replace(close, Replacement::ListEnd);
    for index in children {
        let next = index + 1;
        match tokens[index].keyword {
            Keyword::IN if is_group(next) => {
                replace(index, Replacement::Comma);
                replace(next, Replacement::Nothing);
                replace(tokens[next].close, comma_if(tokens[next].close + 1 < close));
            }
            // The name of an enum. Before a parenthesis it could be a function's, which the guard must see.
            Keyword::IN if tokens.is_name(next) && !tokens.is_punctuation(next + 1, b'(') => {
                replace(index, comma_if(next + 1 < close));
                replace(next, Replacement::Nothing);
            }
            Keyword::GROUP if tokens[next].keyword == Keyword::BY => {
                replace(index, Replacement::Nothing);
                replace(next, Replacement::Nothing);
            }
            _ => {}
        }
    }
}
