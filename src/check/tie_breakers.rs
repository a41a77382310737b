//! Makes a query's row order total, for engines that can return tied rows in another order on each run.

use super::tokens::TokenList;
use crate::diagnostic::{Edit, apply_edits};
use crate::dialect::Dialect;

/// `query` with all `column_count` result columns as its last sort keys, or `None` where its order is repeatable.
pub(crate) fn add_tie_breakers(dialect: Dialect, query: &str, column_count: usize) -> Option<String> {
    if dialect.has_repeatable_sort() {
        return None;
    }
    let tokens = TokenList::new(dialect, query);
    let outermost: Vec<usize> = tokens.iter_siblings(0).collect();
    let clause = &outermost[outermost.iter().rposition(|&index| is_keyword(&tokens, index, "select return"))?..];
    let is_sorted = |index: usize| is_keyword(&tokens, index, "order") && tokens.get(index + 1).is_any_of("by");
    let order = clause.iter().position(|&index| is_sorted(index));
    let end = (order.unwrap_or(0)..clause.len())
        .find(|&position| is_keyword(&tokens, clause[position], "limit offset skip fetch"))
        .unwrap_or(clause.len());
    let get_end_offset = |index: usize| tokens.get(tokens.get(index).close).span.end;
    let mut keys = Vec::new();
    let prefix = match order {
        Some(order) if !tokens.get(clause[order] + 2).is_any_of("all") => ", ",
        None if dialect.has_parallel_hash_operators()
            && !(0..tokens.0.len()).any(is_sorted)
            && tokens.0.iter().any(|token| token.is_any_of("group distinct join union intersect except")) =>
        {
            " ORDER BY "
        }
        _ => return None,
    };
    if dialect.is_sql() {
        keys.extend((1..=column_count).map(|position| position.to_string()));
    } else {
        let items = &clause[1 + usize::from(tokens.get(clause[0] + 1).is_any_of("distinct"))..order?];
        for item in items.split(|&index| tokens.get(index).is_any_of(",")) {
            let alias = item.iter().position(|&index| is_keyword(&tokens, index, "as"));
            let key = &item[alias.map_or(0, |position| position + 1)..];
            keys.push(query[tokens.get(*key.first()?).span.start..get_end_offset(*key.last()?)].to_owned());
        }
    }
    let offset = get_end_offset(*clause[..end].last()?);
    Some(apply_edits(query, vec![&Edit::new(offset..offset, [prefix, &keys.join(", "), " "].concat())]))
}

fn is_keyword(tokens: &TokenList, index: usize, keywords: &'static str) -> bool {
    tokens.get(index).is_any_of(keywords) && !tokens.get_previous(index).is_any_of(". as by ,")
}
