//! The syntax tree of a read-only query. It has no node for a write, so lowering is the guard's first check.

use super::tokens::TokenIndex;

/// Names joined by dots. They are every other token from `first`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Path {
    pub first: TokenIndex,
    pub len: usize,
}

impl Path {
    pub(crate) fn get_part(self, index: usize) -> TokenIndex {
        self.first + 2 * index
    }

    pub(crate) fn last(self) -> TokenIndex {
        self.get_part(self.len.saturating_sub(1))
    }

    /// All but the last name.
    pub(crate) fn qualifier(self) -> Option<Self> {
        (self.len > 1).then(|| Self { len: self.len - 1, ..self })
    }
}

pub(crate) struct Expr {
    pub kind: Kind,
    pub args: Vec<Expr>,
    /// With `last`, its tokens, including any parentheses around it.
    pub first: TokenIndex,
    pub last: TokenIndex,
}

pub(crate) enum Kind {
    Column(Path),
    /// `*`, where the path is empty, or `t.*`.
    Star(Path),
    /// A string, number, NULL, boolean, parameter or variable.
    Literal(TokenIndex),
    /// The field in EXTRACT.
    Keyword(TokenIndex),
    /// From the type's first token to its last. A typed literal has no argument.
    Cast(TokenIndex, TokenIndex),
    Call(Box<Call>),
    And,
    Or,
    Not,
    /// `=`, `<` and the other comparison operators.
    Compare(TokenIndex),
    /// A comparison with ANY or ALL.
    Quantified(TokenIndex),
    /// Any other operator, infix or prefix.
    Operator(TokenIndex),
    /// LIKE and the other pattern tests.
    Like,
    Is,
    /// The operand, then the list or the query. The token is NOT or IN.
    In(TokenIndex),
    Between(TokenIndex),
    /// The operand if there is one, each condition and its result, then any ELSE.
    Case {
        has_operand: bool,
    },
    Interval,
    Query(Box<Query>),
    Exists,
    Row,
    Array,
    /// `(x).name`
    Field(TokenIndex),
    Lambda(Vec<TokenIndex>),
    /// ROLLUP, CUBE or GROUPING SETS.
    GroupingSets,
    /// A form whose arguments are all that the checks need.
    Other,
}

/// Its expression's `args` are the arguments, then what ORDER BY and FILTER hold, then what OVER holds.
#[derive(Default)]
pub(crate) struct Call {
    pub first: TokenIndex,
    pub name: TokenIndex,
    pub argument_count: usize,
    pub window_args_start: usize,
    pub distinct: bool,
    pub within_group: bool,
    pub over: bool,
    pub window: Option<TokenIndex>,
    /// Called on a value, as in `(x).lower()`, which is its first argument.
    pub method: bool,
}

#[derive(Default)]
pub(crate) struct Query {
    pub recursive: bool,
    pub ctes: Vec<Cte>,
    /// The operands of its set operations, or just one.
    pub operands: Vec<Operand>,
    pub by_name: bool,
    pub order: Vec<Expr>,
    pub limit: Option<Expr>,
    pub offset: Option<Expr>,
    /// Whether FETCH or TOP limits its rows.
    pub has_other_row_limit: bool,
    /// One of its tokens outside any nested parentheses.
    pub anchor: TokenIndex,
}

pub(crate) struct Cte {
    pub alias: Alias,
    pub query: Query,
}

pub(crate) enum Operand {
    Select(Box<Select>),
    /// Each is a [`Kind::Row`].
    Values(Vec<Expr>),
    Query(Box<Query>),
}

#[derive(Default)]
pub(crate) struct Select {
    pub select_token: TokenIndex,
    pub distinct: bool,
    pub distinct_on: Vec<Expr>,
    pub items: Vec<SelectItem>,
    pub from: Vec<JoinTree>,
    pub filter: Option<Expr>,
    pub group: Vec<Expr>,
    pub group_all: bool,
    pub having: Option<Expr>,
    pub qualify: Option<Expr>,
    pub windows: Vec<(TokenIndex, Vec<Expr>)>,
}

pub(crate) struct SelectItem {
    pub expr: Expr,
    pub alias: Option<TokenIndex>,
    /// The columns that a star excludes.
    pub excluded: Vec<Path>,
    /// Whether a star renames columns or expands a value, so that its names are not all known.
    pub has_unknown_columns: bool,
}

pub(crate) struct JoinTree {
    pub first: Factor,
    pub joins: Vec<Join>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum JoinKind {
    Inner,
    Cross,
    Outer,
    /// SEMI or ANTI: the right side's columns are not in scope afterwards.
    Filtering,
}

pub(crate) struct Join {
    pub kind: JoinKind,
    pub factor: Factor,
    pub on: Option<Expr>,
    pub using: Vec<TokenIndex>,
    pub natural: bool,
}

pub(crate) struct Alias {
    pub name: TokenIndex,
    pub columns: Vec<TokenIndex>,
}

pub(crate) struct Factor {
    pub relation: Relation,
    pub alias: Option<Alias>,
    /// The arguments of a sample, a pivot or a JSON table.
    pub exprs: Vec<Expr>,
    pub first_token: TokenIndex,
}

pub(crate) enum Relation {
    Table(Path, TableSyntax),
    Derived { query: Box<Query>, lateral: bool },
    Function { call: Expr, ordinality: bool },
    JsonTable(Vec<TokenIndex>),
    Nested(Box<JoinTree>),
    Pivot(Box<Factor>),
}

/// The syntax of a table reference, which determines how it can be rewritten.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum TableSyntax {
    Plain,
    /// `ONLY t`
    Only,
    /// `TABLE t`
    Statement,
    /// `x IN t`
    Operand,
    /// With a sample, a partition or an index.
    WithModifiers,
}

/// Another engine's syntax, from its first token to its last, and the token that marks it.
pub(crate) struct OtherDialectSyntax {
    /// A word of `Engine::lacks`.
    pub syntax: &'static str,
    pub first: TokenIndex,
    pub marker_token: TokenIndex,
    pub last: TokenIndex,
}

impl Expr {
    pub(crate) fn as_call(&self) -> Option<&Call> {
        if let Kind::Call(call) = &self.kind { Some(call) } else { None }
    }

    /// The terms that AND joins, or itself.
    pub(crate) fn conjuncts(&self) -> &[Expr] {
        if matches!(self.kind, Kind::And) { &self.args } else { std::slice::from_ref(self) }
    }
}
