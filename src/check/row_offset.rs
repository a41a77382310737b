//! Makes a checked query start at a later row of its own result.

use super::analysis::Limit;
use super::tokens::TokenList;
use crate::diagnostic::Edit;
use crate::dialect::Dialect;

/// The edit after which `query` returns its rows from `offset` on, of which the caller reads `max_rows`. Returns
/// `None` where the query has an offset of its own, or no position for one.
pub(crate) fn build_offset_edit(
    dialect: Dialect,
    query: &str,
    limit: &Limit,
    (offset, max_rows): (u32, u32),
    needs_limit: bool,
) -> Option<Edit> {
    let tokens = TokenList::new(dialect, query);
    let last_clause = tokens.0.iter().rev().filter(|token| token.parent.is_none());
    if last_clause.take_while(|token| !token.is_any_of("return select")).any(|token| token.is_any_of("skip offset")) {
        return None;
    }
    let (span, row_count) = match limit {
        Limit::Fixed => return None,
        Limit::Absent(position) => (*position..*position, None),
        Limit::Literal(span, row_count) => {
            let index = tokens.0.iter().position(|token| token.span == *span)?;
            let keyword = tokens.get_previous(index);
            if !keyword.is_any_of("limit") || tokens.get(index + 1).is_any_of(",") {
                return None;
            }
            (keyword.span.start..span.end, Some(row_count.saturating_sub(offset.into())))
        }
    };
    // A further LIMIT can change the plan, and with it the order of rows that ORDER BY leaves tied.
    let max_rows = (needs_limit || dialect.requires_limit_for_offset()).then_some(u64::from(max_rows));
    let limit = row_count.into_iter().chain(max_rows).min().map(|count| format!(" LIMIT {count}")).unwrap_or_default();
    let text = if dialect.is_sql() { format!("{limit} OFFSET {offset} ") } else { format!(" SKIP {offset}{limit} ") };
    Some(Edit::new(span, text))
}
