//! Every code that a diagnostic can have. `docs/diagnostics.md` documents each one.

use std::fmt;

use serde::Serialize;
use tsify::Tsify;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Tsify)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum DiagnosticCode {
    // Errors of the guard.
    /// The text does not parse.
    Syntax,
    /// The query writes, locks, waits, or reaches outside the data.
    NotReadOnly,
    UnknownFunction,
    UnknownProcedure,
    /// The SQL would bypass `hide` or `scope`.
    NotAllowed,
    /// The graph query could read what `hide` covers.
    Hidden,
    /// A statement given as a write changes no data.
    NotAWrite,
    TooLarge,

    // Errors in names.
    UnknownTable,
    UnknownColumn,
    UnknownLabel,
    UnknownType,
    UnknownProperty,
    UnknownVariable,
    AmbiguousTable,
    AmbiguousColumn,
    UnquotedName,
    VariableConflict,

    // Other errors.
    WrongDialect,
    Unsupported,
    WrongArguments,
    TypeMismatch,
    MisplacedAggregate,
    MisplacedWindow,
    UngroupedColumn,
    Ungrouped,
    ColumnCount,
    WrongDirection,
    ImpossiblePattern,
    MissingReturn,
    MissingAlias,
    RepeatedColumn,
    UnionMismatch,
    UnionColumns,
    InvalidLimit,
    UnboundParameter,
    MissingParameter,
    UnsupportedOnSql,
    NotTranslatable,
    MisusedDefinition,

    // Warnings that a query runs but is probably wrong.
    SuspectCase,
    SuspectCast,
    SuspectCondition,
    SuspectContradiction,
    SuspectCount,
    SuspectDirection,
    SuspectFanOut,
    SuspectFormat,
    SuspectGroupByKey,
    SuspectIntegerDivision,
    SuspectJoin,
    SuspectMissingJoin,
    SuspectNoSuchLabel,
    SuspectNoSuchValue,
    SuspectNull,
    SuspectNullComparison,
    SuspectOperator,
    SuspectOuterColumn,
    SuspectPattern,
    SuspectProduct,
    SuspectProperty,
    SuspectQuotes,
    SuspectType,
    SuspectUngrouped,
    SuspectUnusedMetric,

    // Other warnings.
    /// SQLite reads an unknown "name" as a string literal.
    QuotedText,
    /// A compared literal could not be looked up.
    UncheckedValue,
    /// The driver may have lost digits.
    InexactNumber,
}

impl DiagnosticCode {
    pub(crate) fn is_unknown_name(self) -> bool {
        use DiagnosticCode::*;
        matches!(
            self,
            UnknownFunction
                | UnknownProcedure
                | UnknownTable
                | UnknownColumn
                | UnknownLabel
                | UnknownType
                | UnknownProperty
                | UnknownVariable
        )
    }

    pub(crate) fn is_ambiguous_name(self) -> bool {
        matches!(self, Self::AmbiguousTable | Self::AmbiguousColumn)
    }
}

/// The public name, such as "unknown-column".
impl fmt::Display for DiagnosticCode {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}
