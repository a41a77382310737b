//! The edits that make a query read encoded values as dates or numbers.

use super::format::Encoding;
use crate::diagnostic::{Edit, Span};

/// The index of a table, label or relationship type (see `Source`), and that of its column or property.
pub(crate) type ColumnId = (usize, usize);

pub(super) const NOT_CONVERTED: &str = "is used in its stored form, which does not compare or compute as its value";

/// The rest of a sentence about a column whose use has no certain conversion.
pub(super) fn describe_problem(encoding: Encoding) -> &'static str {
    match encoding {
        Encoding::AmbiguousDate => {
            "holds dates whose day and month cannot be told apart; give its `format` in `annotate`"
        }
        _ => NOT_CONVERTED,
    }
}

/// Whether `span` of `query` is within an occurrence of `text`.
pub(super) fn is_enclosed_by(query: &str, span: &Span, text: &str) -> bool {
    let start = query.ceil_char_boundary(span.end.saturating_sub(text.len()));
    query.get(start..query.floor_char_boundary(span.start + text.len())).is_some_and(|window| window.contains(text))
}

/// A conversion that a query contains.
pub(crate) struct Conversion {
    pub column: ColumnId,
    pub text: String,
    /// The same, but the query fails on a value that does not fit the format.
    pub strict_text: String,
}

#[derive(Default)]
pub(crate) struct DecodingPlan {
    /// An edit that would overlap another is left to a later plan.
    pub edits: Vec<Edit>,
    /// The conversions that the query has before `edits`.
    pub conversions: Vec<Conversion>,
    /// The columns that `edits` convert.
    pub converted: Vec<ColumnId>,
    /// The columns with a use that may be wrong and has no certain fix, each with the rest of a sentence about it.
    pub problems: Vec<(ColumnId, &'static str)>,
}

impl DecodingPlan {
    /// Returns false if the edit overlaps an earlier one, and so is not added.
    pub(super) fn add_edit(&mut self, span: Span, text: String) -> bool {
        let overlaps = |edit: &Edit| edit.span == span || edit.span.start < span.end && span.start < edit.span.end;
        let is_disjoint = !self.edits.iter().any(overlaps);
        self.edits.extend(is_disjoint.then(|| Edit::new(span, text)));
        is_disjoint
    }

    pub(super) fn add_conversion(&mut self, conversion: Conversion) {
        if self.conversions.iter().all(|other| other.text != conversion.text) {
            self.conversions.push(conversion);
        }
    }

    pub(crate) fn add_problem(&mut self, column: ColumnId, problem: &'static str) {
        if !self.problems.contains(&(column, problem)) {
            self.problems.push((column, problem));
        }
    }
}
