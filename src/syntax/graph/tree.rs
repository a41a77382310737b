//! A read query as a tree. Spans are byte offsets into its text.

use std::borrow::Cow;

use crate::diagnostic::Span;

/// A variable, label, type, property or function name.
#[derive(Clone, Debug)]
pub(crate) struct Name<'a> {
    /// Without backticks.
    pub text: Cow<'a, str>,
    pub span: Span,
}

#[derive(Debug)]
pub(crate) struct Statement<'a> {
    /// Whether EXPLAIN or PROFILE comes first.
    pub explain: bool,
    /// The number in a `CYPHER 25` prefix.
    pub version: Option<u32>,
    /// The values of a `CYPHER a=1` prefix.
    pub options: Vec<(Name<'a>, Expr<'a>)>,
    pub query: Query<'a>,
}

/// The effects of a statement that may write.
#[derive(Debug, Default)]
pub(crate) struct WriteSummary<'a> {
    /// Whether any clause changes data.
    pub has_writes: bool,
    /// Each called routine, and whether it is a procedure.
    pub routines: Vec<(Name<'a>, bool)>,
}

/// One or more parts, such as the sides of a UNION.
#[derive(Debug)]
pub(crate) struct Query<'a> {
    pub parts: Vec<Part<'a>>,
}

#[derive(Debug)]
pub(crate) struct Part<'a> {
    /// The operator between this part and the previous one; `None` on the first.
    pub combinator: Option<(Combinator, Span)>,
    /// At least one.
    pub clauses: Vec<Clause<'a>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Combinator {
    Union,
    UnionAll,
    /// EXCEPT, INTERSECT or OTHERWISE.
    OtherSet,
    /// Passes the columns of what comes before on as variables.
    Next,
}

#[derive(Debug)]
pub(crate) struct Clause<'a> {
    pub kind: ClauseKind<'a>,
    pub span: Span,
}

#[derive(Debug)]
pub(crate) enum ClauseKind<'a> {
    Match(Match<'a>),
    /// UNWIND or FOR; `position` is the variable of WITH ORDINALITY.
    Unwind {
        list: Expr<'a>,
        variable: Name<'a>,
        position: Option<Name<'a>>,
    },
    With(Projection<'a>),
    Return(Projection<'a>),
    Let(Vec<(Name<'a>, Expr<'a>)>),
    Filter(Expr<'a>),
    /// ORDER BY, SKIP or LIMIT as a clause of its own.
    Page(Page<'a>),
    Procedure(Procedure<'a>),
    /// `CALL { … }`
    Subquery {
        optional: bool,
        imports: Imports<'a>,
        query: Query<'a>,
    },
    /// `WHEN … THEN … ELSE …`, or a query in braces, which has no condition. It is the only clause of its part.
    Branches(Vec<(Option<Expr<'a>>, Query<'a>)>),
    Finish,
}

#[derive(Debug)]
pub(crate) struct Match<'a> {
    pub optional: bool,
    /// REPEATABLE ELEMENTS: a relationship may match twice.
    pub repeatable: bool,
    pub paths: Vec<Path<'a>>,
    pub filter: Option<Expr<'a>>,
    /// A planner hint or SEARCH, whose names are not in the tree.
    pub hint: Option<Span>,
    /// The expressions of SEARCH, and the variable of its SCORE.
    pub search: (Vec<Expr<'a>>, Option<Name<'a>>),
    /// The new variables that stay in scope, where YIELD lists them.
    pub yields: Vec<Name<'a>>,
}

#[derive(Debug)]
pub(crate) enum Imports<'a> {
    /// No import list. In Cypher, a leading WITH names the imports.
    Implicit,
    All,
    Named(Vec<Name<'a>>),
}

/// The body of a WITH or RETURN.
#[derive(Debug)]
pub(crate) struct Projection<'a> {
    pub distinct: bool,
    /// A leading `*`.
    pub star: Option<Span>,
    pub items: Vec<Item<'a>>,
    /// The keys, and the span from GROUP to the last of them.
    pub group_by: Option<(Vec<Expr<'a>>, Span)>,
    pub having: Option<Expr<'a>>,
    pub page: Page<'a>,
    /// The WHERE of a WITH.
    pub filter: Option<Expr<'a>>,
}

#[derive(Debug)]
pub(crate) struct Item<'a> {
    pub value: Expr<'a>,
    pub alias: Option<Name<'a>>,
}

#[derive(Debug, Default)]
pub(crate) struct Page<'a> {
    pub order: Vec<SortKey<'a>>,
    pub skip: Option<Expr<'a>>,
    pub limit: Option<Expr<'a>>,
    pub span: Span,
}

#[derive(Debug)]
pub(crate) struct SortKey<'a> {
    pub value: Expr<'a>,
    pub descending: bool,
    pub nulls_first: Option<bool>,
}

#[derive(Debug)]
pub(crate) struct Procedure<'a> {
    pub call: Call<'a>,
    /// Each column with its alias. Empty without YIELD, and for `YIELD *`.
    pub yields: Vec<(Name<'a>, Option<Name<'a>>)>,
    pub filter: Option<Expr<'a>>,
}

#[derive(Debug)]
pub(crate) struct Path<'a> {
    pub variable: Option<Name<'a>>,
    pub selector: Option<Selector>,
    /// WALK, TRAIL, SIMPLE or ACYCLIC.
    pub mode: Option<Span>,
    /// A relationship is always between two other elements. Without groups, nodes and relationships alternate.
    pub elements: Vec<Element<'a>>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Selector {
    /// `shortestPath(…)` or ANY SHORTEST.
    Shortest,
    /// `allShortestPaths(…)` or ALL SHORTEST.
    AllShortest,
    /// ANY, SHORTEST k, CHEAPEST and the like.
    Other,
}

#[derive(Debug)]
pub(crate) enum Element<'a> {
    Node(ElementPattern<'a>),
    Relationship(Relationship<'a>),
    Group(Box<Group<'a>>),
}

/// The variable, labels, properties and filter of a node or relationship pattern.
#[derive(Debug, Default)]
pub(crate) struct ElementPattern<'a> {
    pub variable: Option<Name<'a>>,
    pub label: Option<Label<'a>>,
    /// A map.
    pub properties: Option<Box<Expr<'a>>>,
    pub filter: Option<Box<Expr<'a>>>,
    /// Includes the delimiters, and a relationship's arrow.
    pub span: Span,
}

#[derive(Debug)]
pub(crate) struct Relationship<'a> {
    pub element: ElementPattern<'a>,
    pub direction: Direction,
    /// `*1..3` or `{1,3}`.
    pub repeat: Option<Repeat>,
    pub search: Option<Box<SearchOptions<'a>>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Direction {
    /// `-->`
    Right,
    /// `<--`
    Left,
    Either,
}

#[derive(Clone, Debug)]
pub(crate) struct Repeat {
    pub min: u32,
    pub max: Option<u32>,
    /// Written inside the brackets with `*`, so a filter sees the whole list rather than one hop.
    pub starred: bool,
    pub span: Span,
}

/// Options on a repeated relationship: Ladybug's `* SHORTEST 1..3 (r, n | WHERE … | {…}, {…})` and Ultipa's COST.
#[derive(Debug, Default)]
pub(crate) struct SearchOptions<'a> {
    /// The property of `WSHORTEST(weight)`.
    pub weight: Option<Name<'a>>,
    /// The names for each relationship and each inner node.
    pub variables: Option<(Name<'a>, Name<'a>)>,
    /// The filter, the projections or the cost.
    pub values: Vec<Expr<'a>>,
}

/// `((a)-->(b) WHERE …){1,3}`
#[derive(Debug)]
pub(crate) struct Group<'a> {
    pub path: Path<'a>,
    pub filter: Option<Expr<'a>>,
    pub repeat: Option<Repeat>,
}

/// Labels or relationship types. Ladybug's `:A:B` means either, and so is an `Or`.
#[derive(Debug)]
pub(crate) enum Label<'a> {
    Name(Name<'a>),
    /// `%`
    Any,
    /// `$(…)`, or an ontology class.
    Dynamic(Box<Expr<'a>>),
    Not(Box<Label<'a>>),
    And(Vec<Label<'a>>),
    Or(Vec<Label<'a>>),
}

#[derive(Debug)]
pub(crate) struct Expr<'a> {
    pub kind: ExprKind<'a>,
    /// Includes any enclosing parentheses.
    pub span: Span,
}

type Boxed<'a> = Box<Expr<'a>>;

#[derive(Debug)]
pub(crate) enum ExprKind<'a> {
    Null,
    Boolean(bool),
    /// With its sign.
    Integer(i64),
    /// As written, without a sign. Also Ladybug's integers beyond 64 bits.
    Float(&'a str),
    /// With its escapes resolved.
    String(Cow<'a, str>),
    Parameter(Name<'a>),
    Variable(Name<'a>),
    List(Vec<Expr<'a>>),
    Map(Vec<(Name<'a>, Expr<'a>)>),
    Property(Boxed<'a>, Name<'a>),
    /// `n.*`
    AllProperties(Boxed<'a>),
    Index(Boxed<'a>, Boxed<'a>),
    Slice {
        list: Boxed<'a>,
        from: Option<Boxed<'a>>,
        to: Option<Boxed<'a>>,
    },
    Not(Boxed<'a>),
    Negate(Boxed<'a>),
    /// Two or more operands.
    Logic(Logic, Vec<Expr<'a>>),
    Binary(Operator, Boxed<'a>, Boxed<'a>),
    /// `a < b <= c`, with at least two operators.
    Chain(Boxed<'a>, Vec<(Operator, Expr<'a>)>),
    /// IS NOT NULL is a `Not` around this.
    IsNull(Boxed<'a>),
    HasLabel(Boxed<'a>, Label<'a>),
    /// Any other condition on these operands: BETWEEN, IS TYPED, IS DIRECTED, IS SOURCE OF…
    Test(Vec<Expr<'a>>),
    Call(Call<'a>),
    /// `CAST(x AS T)` or `DATE '…'`, with the type as written.
    Cast(Boxed<'a>, &'a str),
    Case(Box<Case<'a>>),
    /// `[x IN list WHERE … | …]`
    Comprehension(Box<Iteration<'a>>),
    /// `any(x IN list WHERE …)`, or the same with `all`, `none` or `single`.
    Quantified(Box<Iteration<'a>>),
    /// `reduce(total = start, x IN list | …)`. In `allReduce`, the iteration's filter is the last argument.
    Reduce(Name<'a>, Boxed<'a>, Box<Iteration<'a>>),
    /// `x -> …`
    Lambda(Vec<Name<'a>>, Boxed<'a>),
    /// `LET x = … IN … END`
    Let(Vec<(Name<'a>, Expr<'a>)>, Boxed<'a>),
    /// `n {.name, .*, x, key: …}`
    MapProjection(Boxed<'a>, Vec<MapItem<'a>>),
    /// A pattern as a condition or a value, and `shortestPath(…)`.
    Pattern(Box<Path<'a>>),
    PatternComprehension {
        path: Box<Path<'a>>,
        filter: Option<Boxed<'a>>,
        map: Boxed<'a>,
    },
    /// `EXISTS { (a)-->() }` has one MATCH clause, as if the word were there.
    Subquery(SubqueryKind, Query<'a>),
    /// Ultipa's `~index`, the text of a full-text index.
    FullText,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Logic {
    And,
    Or,
    Xor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operator {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    In,
    StartsWith,
    EndsWith,
    Contains,
    /// `=~`
    Matches,
    Like,
    Add,
    Subtract,
    Multiply,
    Divide,
    Modulo,
    Power,
    /// `||`
    Concatenate,
    /// `&`, `|`, `<<` or `>>`
    Bitwise,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SubqueryKind {
    Exists,
    Count,
    Collect,
    Value,
}

#[derive(Debug)]
pub(crate) struct Call<'a> {
    /// With its namespace, as in `apoc.text.join`.
    pub name: Name<'a>,
    pub distinct: bool,
    /// `count(*)`
    pub star: bool,
    pub arguments: Vec<Expr<'a>>,
}

#[derive(Debug)]
pub(crate) struct Case<'a> {
    pub subject: Option<Expr<'a>>,
    pub branches: Vec<Branch<'a>>,
    pub otherwise: Option<Expr<'a>>,
}

#[derive(Debug)]
pub(crate) struct Branch<'a> {
    /// Without a subject, one condition. With one, the branch is taken where `subject operator value` holds for any.
    /// `WHEN IS NULL` has no operator and a null value.
    pub when: Vec<(Option<Operator>, Expr<'a>)>,
    pub then: Expr<'a>,
}

#[derive(Debug)]
pub(crate) struct Iteration<'a> {
    pub variable: Name<'a>,
    pub list: Expr<'a>,
    pub filter: Option<Expr<'a>>,
    pub map: Option<Expr<'a>>,
}

#[derive(Debug)]
pub(crate) enum MapItem<'a> {
    Property(Name<'a>),
    AllProperties(Span),
    /// `key: value`, or a variable under its own name.
    Entry(Name<'a>, Expr<'a>),
}

impl Operator {
    pub(crate) fn is_comparison(self) -> bool {
        self as u8 <= Self::GreaterOrEqual as u8
    }
}

impl<'a> Expr<'a> {
    pub(crate) fn as_variable(&self) -> Option<&Name<'a>> {
        if let ExprKind::Variable(name) = &self.kind { Some(name) } else { None }
    }
}

impl<'a> Item<'a> {
    /// The alias, or else the variable that the item is.
    pub(crate) fn name(&self) -> Option<&Name<'a>> {
        self.alias.as_ref().or(self.value.as_variable())
    }
}
