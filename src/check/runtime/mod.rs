//! Fixed rewrites of a checked query for the time and the driver of its execution. Their output is never cached.

mod graph_clock;
#[cfg(feature = "sql")]
mod recursion;
#[cfg(feature = "sql")]
mod sqlite_clock;

use serde::Deserialize;
use tsify::Tsify;

use super::tokens::TokenList;
use crate::diagnostic::{Edit, Span, apply_edits};
use crate::dialect::Dialect;
use crate::error::Result;
use crate::host::Timer;

/// The real time in the configured time zone, which is what an engine's clock functions read.
#[derive(Deserialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ZoneClock {
    /// The canonical IANA name.
    pub name: String,
    pub utc_offset_minutes: i32,
    /// As "2027-01-02T09:30:00".
    pub local_time: String,
}

/// How to end a runaway query on a driver that cannot be interrupted.
#[derive(Deserialize, Tsify)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(not(feature = "sql"), expect(dead_code))]
pub(crate) enum QueryBound {
    /// A SQL condition that is true until the timeout, and then raises an error.
    DeadlinePredicate(String),
    /// For SQLite without a clock or user functions: the maximum number of rows that a recursive CTE may produce.
    MaxRecursiveRows(u32),
}

/// The text to execute for `query`, which has passed the guard.
#[cfg_attr(not(feature = "sql"), expect(unused_variables))]
pub(crate) fn rewrite_for_execution(
    dialect: Dialect,
    query: &str,
    clock: &ZoneClock,
    timer: &dyn Timer,
    bound: Option<&QueryBound>,
) -> Result<String> {
    if !dialect.is_sql() {
        return Ok(graph_clock::localize_clock(dialect, query, clock));
    }
    #[cfg(feature = "sql")]
    if !dialect.has_session_time_zone() || bound.is_some() {
        let tokens = TokenList::new(dialect, query);
        let mut edits = Vec::new();
        if !dialect.has_session_time_zone() {
            edits = sqlite_clock::localize_clock(&tokens, query, clock, &|| timer.list_zone_transitions(&clock.name))?;
        }
        edits.extend(bound.into_iter().flat_map(|bound| recursion::create_bound_edits(&tokens, query, bound)));
        let is_named_by_text = dialect.names_columns_by_text() && !edits.is_empty();
        let unnamed = if is_named_by_text { find_unnamed_columns(dialect, query) } else { Vec::new() };
        return Ok(apply_edits_preserving_names(dialect, query, edits, unnamed));
    }
    Ok(query.to_owned())
}

/// The result columns that the engine names after their text.
#[cfg(feature = "sql")]
fn find_unnamed_columns(dialect: Dialect, query: &str) -> Vec<Span> {
    use crate::syntax::sql::{self, tree::Operand};

    let tokens = sql::scan_query(crate::dialect::sql::SqlDialectSpec::for_dialect(dialect), &[], query).tokens;
    let end = sql::find_statement_end(&tokens) + 1;
    let (tokens, parsed) = sql::parse(tokens, 0..end);
    let Some(Operand::Select(select)) = parsed.as_ref().ok().and_then(|parsed| parsed.query.operands.first()) else {
        return Vec::new();
    };
    let unnamed = select.items.iter().filter(|item| item.alias.is_none());
    unnamed.map(|item| tokens.get_span(item.expr.first, item.expr.last)).collect()
}

/// Applies `edits`, and aliases each edited column of `unnamed` to its original text.
fn apply_edits_preserving_names(dialect: Dialect, query: &str, mut edits: Vec<Edit>, mut unnamed: Vec<Span>) -> String {
    unnamed.retain(|span| edits.iter().any(|edit| span.contains(&edit.span.start)));
    let aliases = unnamed.into_iter().map(|span| {
        let alias = format!(" AS {} ", dialect.quote_identifier(&query[span.clone()]));
        Edit::new(span.end..span.end, alias)
    });
    edits.extend(aliases);
    apply_edits(query, edits.iter().collect())
}

fn insert_after(tokens: &TokenList, index: usize, text: impl Into<String>) -> Edit {
    let end = tokens.get(index).span.end;
    Edit::new(end..end, text)
}
