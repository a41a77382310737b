//! The result columns of a query.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::HashMap;

use crate::dialect::sql::Type;
use crate::syntax::sql::tree::Expr;
use crate::text::LetterCase;

/// Up to this column count, a linear search is faster than an index.
const MAX_LINEAR_SEARCH_COLUMNS: usize = 48;

/// A column of one of the checker's `sources`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Slot {
    pub source: usize,
    pub column: usize,
}

#[derive(Clone, Default)]
pub(crate) struct Output<'a> {
    pub name: Cow<'a, str>,
    pub aliased: bool,
    pub data_type: Type,
    /// The schema's table and column indexes, if the output is an unmodified column.
    pub origin: Option<(usize, usize)>,
    /// `None` for a column expanded from `*`.
    pub expr: Option<&'a Expr>,
    pub slot: Option<Slot>,
    pub has_aggregate: bool,
}

/// The columns of a result.
#[derive(Clone, Default)]
pub(crate) struct Shape<'a> {
    pub outputs: Vec<Output<'a>>,
    /// The result may have columns that are not in `outputs`.
    pub is_open: bool,
    /// The outputs that form a unique key. Inferred only where there are views or metrics.
    pub key: Option<Vec<usize>>,
    /// For a wide result, how many outputs are indexed, and their positions by lower-case name.
    index: RefCell<(usize, HashMap<String, Vec<usize>>)>,
}

impl<'a> Shape<'a> {
    pub(crate) fn new(outputs: Vec<Output<'a>>, is_open: bool) -> Self {
        Self { outputs, is_open, ..Self::default() }
    }

    /// The index of the first output that satisfies `predicate`, which must imply a case-insensitive match of `name`.
    pub(crate) fn find_output(&self, name: &str, predicate: &dyn Fn(usize, &Output) -> bool) -> Option<usize> {
        let is_match = |&position: &usize| predicate(position, &self.outputs[position]);
        if self.outputs.len() <= MAX_LINEAR_SEARCH_COLUMNS {
            return (0..self.outputs.len()).find(is_match);
        }
        let (indexed, positions) = &mut *self.index.borrow_mut();
        for (position, output) in self.outputs.iter().enumerate().skip(*indexed) {
            positions.entry(output.name.to_lower_case()).or_default().push(position);
        }
        *indexed = self.outputs.len();
        positions.get(&name.to_lower_case())?.iter().copied().find(is_match)
    }
}
