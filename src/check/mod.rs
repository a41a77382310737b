//! The guard, name resolution, `hide` and `scope`, and the rules with their edits.

mod analysis;
mod autofix;
mod date_dependence;
pub(crate) mod graph;
mod relative_dates;
mod row_offset;
mod runtime;
#[cfg(feature = "sql")]
pub(crate) mod sql;
mod tie_breakers;
pub(crate) mod tokens;

pub(crate) use analysis::*;
#[cfg(all(test, feature = "sql"))]
pub(crate) use autofix::Verdict;
pub(crate) use autofix::{CheckedQuery, check_and_fix};
pub(crate) use date_dependence::depends_on_today;
pub(crate) use relative_dates::{parse_day, shift_relative_dates};
pub(crate) use row_offset::build_offset_edit;
pub(crate) use runtime::{QueryBound, ZoneClock, rewrite_for_execution};
pub(crate) use tie_breakers::add_tie_breakers;
