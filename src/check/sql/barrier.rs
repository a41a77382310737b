//! What the checker records about a query for the optimization barrier of `scope`.

use crate::syntax::sql::TokenIndex;

/// The earliest stage of a query that can fail on a row.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum FailureStage {
    #[default]
    Never,
    /// The outermost select list, GROUP BY or ORDER BY, which are evaluated after each table's own predicates.
    Output,
    /// An expression that the planner may evaluate before the scope's predicate.
    Filter,
}

/// A comparison of one column with constants, which cannot fail.
pub(crate) struct PushedPredicate {
    /// The first token of the table reference.
    pub table_token: TokenIndex,
    pub column: usize,
    /// The first and last tokens of the predicate, and of the column reference in it.
    pub tokens: (TokenIndex, TokenIndex),
    pub column_tokens: (TokenIndex, TokenIndex),
}
