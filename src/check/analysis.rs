//! The input and output of one analysis pass, shared by SQL and the graph languages.

use crate::diagnostic::{Diagnostic, Span};
use crate::dialect::Dialect;
use crate::schema::VisibleSchema;

#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub dialect: Dialect,
    /// Without a schema, table and label names are not validated.
    pub visible: Option<&'a VisibleSchema>,
    /// Additional functions and procedures that the application allowlists as read-only.
    pub allow: &'a [String],
}

impl<'a> Context<'a> {
    /// The SQL server's settings, such as `NO_BACKSLASH_ESCAPES`. Empty where they are unknown.
    pub(crate) fn get_modes(&self) -> &'a [String] {
        self.visible.map_or(&[], |visible| &visible.schema.modes)
    }
}

#[derive(Debug, Default)]
pub(crate) struct Analysis {
    /// Proven, so false for text that does not parse.
    pub read_only: bool,
    pub diagnostics: Vec<Diagnostic>,
    /// A statement about the database (EXPLAIN, PRAGMA), which cannot itself be explained.
    pub is_meta: bool,
    /// The schema's tables or labels that the query reads, tried to read, or is pointed to by a `help`.
    pub tables: Vec<String>,
    pub comparisons: Vec<Comparison>,
    pub limit: Limit,
    /// The views and metrics that the query names.
    pub definitions: Vec<String>,
    /// The edits that replace them with their SQL.
    #[cfg(feature = "sql")]
    pub expansions: Vec<crate::diagnostic::Edit>,
    /// Under `hide` or `scope`, what the SQL rewrite needs, so that it does not analyze the same text again.
    #[cfg(feature = "sql")]
    pub policy_input: Option<Box<dyn std::any::Any>>,
}

/// A text literal that the query tests for equality with a stored column or property, by `=`, `<>`, IN or a map.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Comparison {
    pub subject: Subject,
    /// As the schema stores it.
    pub column: String,
    pub value: String,
    /// The literal with its quotes.
    pub span: Span,
    pub form: ComparisonForm,
}

/// The syntax around a compared literal.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct ComparisonForm {
    /// Equal for the alternatives of one IN list or OR.
    pub group: usize,
    /// Whether the query's rows must match one of the group's literals.
    pub is_required: bool,
    /// Whether the operator itself is negated, as `<>` and NOT IN are.
    pub is_negated: bool,
    pub expansion: Expansion,
    /// The text before and after the column in the compared expression, such as `lower(` and `)`.
    pub wrapper: [String; 2],
    /// Set where the literal is compared with the column's elements. `wrapper` then applies to an element.
    pub elements: Option<Elements>,
    /// Where the literal is a JSON document, its text before and after the compared string.
    pub json_wrapper: Option<[String; 2]>,
    /// Conditions that every compared row meets.
    pub key_filters: Vec<KeyFilter>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Elements {
    Array,
    /// A table function's call, with [`EXPANDED_COLUMN`] in place of the column, and the expression of one element.
    #[cfg(feature = "sql")]
    Function {
        call: String,
        element: String,
    },
}

#[cfg(feature = "sql")]
pub(crate) const EXPANDED_COLUMN: &str = "querywright_parents.expanded";

/// A test of a column of the compared table against constants.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct KeyFilter {
    pub column: String,
    /// What follows the column, such as `= 7`.
    pub test: Span,
}

impl ComparisonForm {
    /// The content of the literal that tests for `value`.
    pub(crate) fn encode_value(&self, value: &str) -> String {
        match &self.json_wrapper {
            Some([before, after]) => [before.as_str(), &crate::json::to_json(value), after].concat(),
            None => value.to_owned(),
        }
    }

    pub(crate) fn get_pattern_operator(&self) -> Option<&'static str> {
        match self.expansion {
            #[cfg(feature = "sql")]
            Expansion::Pattern { operator, .. } => Some(operator),
            _ => None,
        }
    }
}

/// How a comparison can test for several values in place of its literal.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Expansion {
    #[default]
    None,
    /// The literal is an item of a list.
    List,
    /// The operator directly precedes the literal, and can become IN.
    #[cfg(feature = "sql")]
    Equality { operator_start: usize },
    /// The predicate with this span can be repeated for each value.
    Predicate(Span),
    /// The literal is the pattern of LIKE or ILIKE, which can become IN.
    #[cfg(feature = "sql")]
    Pattern { operator_start: usize, operator: &'static str },
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Subject {
    /// An index into the visible schema's tables.
    Table(usize),
    Label(String),
    Relationship(String),
}

/// Where a row cap can go, for a driver that cannot stop early, without changing which rows come first.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Limit {
    /// There is no outermost LIMIT, and one may be inserted at this offset.
    Absent(usize),
    /// The outermost LIMIT is this number.
    Literal(Span, u64),
    /// No position is safe for a LIMIT.
    #[default]
    Fixed,
}

impl Analysis {
    pub(crate) fn is_ok(&self) -> bool {
        self.read_only && !self.diagnostics.iter().any(Diagnostic::is_error)
    }
}
