//! Makes a runaway recursive CTE or cross join fail with an error, on a driver that cannot be interrupted.

use super::{QueryBound, insert_after};
use crate::check::tokens::{TokenKind, TokenList};
use crate::diagnostic::Edit;

/// These appear in the engine's error, where the D1 adapter looks for them.
const ROW_LIMIT_MARKER: &str = "querywright_recursion_limit";
const PATH_LIMIT_MARKER: &str = "querywright_path_limit";

/// A row that holds a path costs about as much as this many plain rows.
const PATH_ROW_COST: u32 = 8;
/// Each row holds its whole path, so this bounds the size of a row.
const MAX_PATH_HOPS: u32 = 1000;

/// The token indexes of a CTE that reads itself, with or without the keyword RECURSIVE.
struct RecursiveCte {
    name: usize,
    /// The last token of the name and its column list.
    header_end: usize,
    open: usize,
    first_union: usize,
    close: usize,
}

pub(crate) fn create_bound_edits(tokens: &TokenList, query: &str, bound: &QueryBound) -> Vec<Edit> {
    let ctes: Vec<RecursiveCte> = (0..tokens.0.len()).filter_map(|name| read_recursive_cte(tokens, name)).collect();
    match bound {
        QueryBound::MaxRecursiveRows(max_rows) => {
            ctes.iter().flat_map(|cte| limit_rows(tokens, query, cte, *max_rows)).collect()
        }
        QueryBound::DeadlinePredicate(predicate) => {
            let selects = (0..tokens.0.len()).filter(|&index| is_keyword(tokens, index, "select table"));
            let is_recursive = |index| ctes.iter().any(|cte| (cte.first_union..cte.close).contains(&index));
            selects.flat_map(|select| add_predicate(tokens, select, is_recursive(select), predicate)).collect()
        }
    }
}

fn is_keyword(tokens: &TokenList, index: usize, keywords: &'static str) -> bool {
    tokens.get(index).is_any_of(keywords) && !tokens.get_previous(index).is_any_of(". as")
}

fn read_recursive_cte(tokens: &TokenList, name: usize) -> Option<RecursiveCte> {
    if tokens.get(name).kind == TokenKind::Symbol || !tokens.get_previous(name).is_any_of("with recursive ,") {
        return None;
    }
    let header_end = if tokens.get(name + 1).is_any_of("(") { tokens.get(name + 1).close } else { name };
    let open = (header_end + 2..).find(|&index| !tokens.get(index).is_any_of("not materialized"))?;
    if !tokens.get(header_end + 1).is_any_of("as") || !tokens.get(open).is_any_of("(") {
        return None;
    }
    let close = tokens.get(open).close;
    let first_union = (open..close).find(|&index| tokens.get(index).is_any_of("union"))?;
    let is_self_reference = |index: usize| {
        tokens.get(index).text.eq_ignore_ascii_case(tokens.get(name).text)
            && tokens.get_previous(index).is_any_of("from join table only , (")
            && !tokens.get(index + 1).is_any_of(".")
    };
    (first_union..close).any(is_self_reference).then_some(RecursiveCte { name, header_end, open, first_union, close })
}

/// Adds `predicate` to the WHERE clause of the SELECT at `select`, if it is a recursive term or has a cross join.
fn add_predicate(tokens: &TokenList, select: usize, is_recursive: bool, predicate: &str) -> Vec<Edit> {
    let is_table_statement = tokens.get(select).is_any_of("table");
    let (mut has_from, mut has_cross_join, mut filter, mut last) = (is_table_statement, false, None, select);
    for index in tokens.iter_siblings(select + 1) {
        let is_clause_end = is_keyword(tokens, index, "having limit union intersect except")
            || tokens.get(index).is_any_of("group order") && tokens.get(index + 1).is_any_of("by")
            || tokens.get(index).is_any_of("window") && tokens.get(index + 2).is_any_of("as")
            || tokens.get(index).is_any_of("fetch") && tokens.get(index + 1).is_any_of("first next")
            || tokens.get(index).is_any_of("offset") && is_offset_value(tokens, index + 1);
        if is_clause_end {
            break;
        }
        has_cross_join |= has_from && filter.is_none() && is_keyword(tokens, index, ", cross");
        has_from |= is_keyword(tokens, index, "from") && !tokens.get_previous(index).is_any_of("distinct");
        filter = filter.or(is_keyword(tokens, index, "where").then_some(index));
        last = tokens.get(index).close;
    }
    if !has_from || !(is_recursive || has_cross_join) {
        return Vec::new();
    }
    let mut edits = match filter {
        Some(filter) => {
            vec![insert_after(tokens, filter, format!(" {predicate} AND (")), insert_after(tokens, last, ") ")]
        }
        None => vec![insert_after(tokens, last, format!(" WHERE {predicate} "))],
    };
    edits.extend(is_table_statement.then(|| Edit::new(tokens.get(select).span.clone(), "SELECT * FROM")));
    edits
}

/// SQLite does not reserve `offset`, so it may be a column.
fn is_offset_value(tokens: &TokenList, index: usize) -> bool {
    let token = tokens.get(index);
    matches!(token.kind, TokenKind::Number | TokenKind::Parameter) || token.is_any_of("(")
}

/// Stops the recursion after `max_rows` + 1 rows, and raises an error if the last of them exists.
///
/// The rows are counted in a second pass, so that an outer LIMIT still ends an unbounded CTE early.
fn limit_rows(tokens: &TokenList, query: &str, cte: &RecursiveCte, mut max_rows: u32) -> Vec<Edit> {
    let limit = tokens.iter_siblings(cte.open + 1).find(|&index| is_keyword(tokens, index, "limit"));
    let start = tokens.get(cte.name).span.start;
    let (name, header) =
        (&query[start..tokens.get(cte.name).span.end], &query[start..tokens.get(cte.header_end).span.end]);
    let end = tokens.get(cte.close - 1).span.end;
    let replaced = match limit {
        None => end..end,
        // A negative LIMIT is no limit.
        Some(limit) if tokens.get(limit + 1).is_any_of("-") && limit + 3 == cte.close => {
            tokens.get(limit).span.start..end
        }
        Some(_) => return Vec::new(),
    };
    let (mut edits, mut order) = (Vec::new(), "");
    if let Some(select) = find_path_term(tokens, cte).filter(|_| limit.is_none()) {
        // LIMIT counts only the rows that have left the queue. Breadth first, the queue holds all their successors too.
        (order, max_rows) = (" ORDER BY 4 DESC", max_rows / PATH_ROW_COST);
        let is_short = format!("json_extract('1', iif(w.hops <= {MAX_PATH_HOPS}, '$', '{PATH_LIMIT_MARKER}'))");
        edits = add_predicate(tokens, select, true, &is_short);
    }
    let marker = if order.is_empty() { ROW_LIMIT_MARKER } else { PATH_LIMIT_MARKER };
    // `random()` keeps the planner from evaluating the invalid JSON path before it has a row.
    let check = format!(
        "{order} LIMIT {max_rows} + 1) SELECT * FROM {name} UNION ALL SELECT * FROM (SELECT * FROM {name} LIMIT 1 OFFSET {max_rows}) \
        WHERE json_extract('{{}}', '{marker}' || random())"
    );
    edits.extend([
        insert_after(tokens, cte.open, format!("WITH RECURSIVE {header} AS NOT MATERIALIZED (")),
        Edit::new(replaced, check),
    ]);
    edits
}

/// The SELECT of the recursive term, if `cte` is the transpiler's enumeration of the paths of a variable-length hop.
fn find_path_term(tokens: &TokenList, cte: &RecursiveCte) -> Option<usize> {
    let has_tokens = |start: usize, expected: &str| {
        expected.split(' ').enumerate().all(|(offset, text)| tokens.get(start + offset).text == text)
    };
    let find = |expected: &str| tokens.iter_siblings(cte.open + 1).find(|&index| has_tokens(index, expected));
    find("AS reached , 0 AS hops ,")?;
    Some(find("UNION ALL SELECT w . origin , w . taken ,")? + 2)
}
