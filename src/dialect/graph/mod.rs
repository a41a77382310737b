//! The graph engines.

mod algorithms;
mod engines;
pub(crate) mod feature;
mod functions;
mod name_table;
mod procedures;
mod reserved;

use std::borrow::Cow;

pub(crate) use self::algorithms::Algorithm;
use self::feature::Feature;
pub(crate) use self::functions::{BARE_FUNCTIONS, FunctionSignature, list_alternatives};
pub(crate) use self::name_table::NameTable;
use super::Dialect;
use crate::diagnostic::DiagnosticCode;
use crate::diagnostic::{Diagnostic, Span};

/// In `Schema::modes`: the Neo4j database's default language is Cypher 5, not Cypher 25.
pub(crate) const CYPHER_5_MODE: &str = "CYPHER_5";
/// In `Schema::modes`: GDS has no projected graph.
pub(crate) const NO_PROJECTION_MODE: &str = "NO_GDS_PROJECTION";

/// The syntax, routines and capabilities of one graph dialect.
pub(crate) struct GraphDialectSpec {
    bit: u8,
    pub title: &'static str,
    reserved: &'static NameTable,
    pub functions: &'static NameTable,
    pub procedures: &'static NameTable,
    /// Algorithms that are read-only with `.stream` or `.stats` after their name.
    streaming_algorithms: &'static NameTable,
    algorithms: &'static [Algorithm],
    /// Whether labels, types, properties and variables match in any ASCII case.
    pub ignores_case: bool,
    /// The maximum nesting depth of brackets, subqueries and prefix operators. Some engines' parse time is exponential
    /// in it.
    pub max_nesting_depth: usize,
    /// Properties that no schema lists.
    pub built_in_properties: &'static [&'static str],
    /// The help that shows its form for a shortest path.
    pub shortest_path_help: &'static str,
    /// Whether a quoted name can contain a backtick. FalkorDB can store such a name, but cannot quote it.
    pub supports_backticks_in_names: bool,
    /// Whether `schema` can be given as DDL.
    pub supports_schema_ddl: bool,
    /// Whether clock functions accept a time zone, and default to the server's. Otherwise they use UTC.
    pub supports_zone_arguments: bool,
    /// Whether `current_date` and the other `BARE_FUNCTIONS` need no parentheses.
    pub supports_bare_current_date: bool,
    /// Without them, `localdatetime()` is compared with stored UTC values.
    pub has_zoned_timestamps: bool,
    /// Parses a time of day.
    pub local_time_function: &'static str,
    /// The function that parses a local timestamp, and the separator between the date and the time in its argument.
    pub local_timestamp_syntax: (&'static str, char),
    notes: &'static str,
}

impl GraphDialectSpec {
    /// SQL dialects map to Neo4j's spec, because the transpiler accepts its Cypher.
    pub(crate) fn for_dialect(dialect: Dialect) -> &'static Self {
        match dialect {
            Dialect::Falkordb => &engines::FALKORDB,
            Dialect::Ladybug => &engines::LADYBUG,
            Dialect::Gql => &engines::GRAFEO,
            Dialect::Ultipa => &engines::ULTIPA,
            _ => &engines::NEO4J,
        }
    }

    /// For Neo4j, the spec of that Cypher `version`. Any other engine has one spec.
    pub(crate) fn select_version(&'static self, version: Option<u32>) -> &'static Self {
        match (self.bit, version) {
            (feature::CYPHER_25, Some(5)) => &engines::CYPHER_5,
            (feature::CYPHER_5, Some(25)) => &engines::NEO4J,
            _ => self,
        }
    }

    pub(crate) fn supports(&self, feature: &Feature) -> bool {
        feature.unsupported_engines & self.bit == 0
    }

    /// The error for using at `span` a `feature` that this engine lacks.
    pub(crate) fn build_unsupported_error(&self, feature: &Feature, span: Span) -> Diagnostic {
        Diagnostic::error(DiagnosticCode::Unsupported, span, format!("{} has no {}", self.title, feature.title))
            .help(feature.help)
    }

    /// Whether the uppercase word `key` needs backticks as a variable (`as_variable`) or as a schema name.
    pub(crate) fn is_reserved(&self, key: &str, as_variable: bool) -> bool {
        self.reserved.get(key).is_some_and(|detail| as_variable || detail.is_empty())
    }

    /// The allowed function whose name, in upper case, is `key`.
    pub(crate) fn find_function(&self, key: &str) -> Option<FunctionSignature> {
        self.functions.get(key).map(|detail| FunctionSignature::parse(key, detail))
    }

    /// The comma-separated columns of the allowed procedure with the uppercase name `key`, or "" if they vary.
    pub(crate) fn find_procedure_columns(&self, key: &str) -> Option<&'static str> {
        let streamed = || self.streaming_algorithms.get(key.strip_suffix(".STREAM").or(key.strip_suffix(".STATS"))?);
        self.procedures.get(key).or_else(streamed)
    }

    /// Quotes the label, type or property `name` if necessary.
    pub(crate) fn quote_identifier<'a>(&self, name: &'a str) -> Cow<'a, str> {
        let is_plain = name.starts_with(|c: char| !c.is_ascii_digit())
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        if is_plain && !self.is_reserved(&name.to_ascii_uppercase(), false) {
            name.into()
        } else {
            quote_with_backticks(name).into()
        }
    }
}

pub(crate) fn quote_with_backticks(name: &str) -> String {
    format!("`{}`", name.replace('`', "``"))
}

pub(crate) fn quote_identifier(dialect: Dialect, name: &str) -> Cow<'_, str> {
    GraphDialectSpec::for_dialect(dialect).quote_identifier(name)
}

/// `value` as a string literal that every engine parses identically.
pub(crate) fn format_string_literal(value: &str) -> String {
    format!("'{}'", value.replace('\\', "\\\\").replace('\'', "\\'"))
}

/// Whether `shortestPath()` evaluates the WHERE of its MATCH during the search, rather than filtering its result.
pub(crate) fn supports_shortest_path_predicates(dialect: Dialect) -> bool {
    dialect == Dialect::Neo4j
}

pub(crate) fn get_prompt_notes(dialect: Dialect) -> &'static str {
    GraphDialectSpec::for_dialect(dialect).notes
}

pub(crate) fn list_algorithms(dialect: Dialect) -> Vec<&'static Algorithm> {
    GraphDialectSpec::for_dialect(dialect).algorithms.iter().filter(|_| !dialect.is_sql()).collect()
}

/// The algorithms relevant to `question`; empty for most questions.
pub(crate) fn select_algorithms(dialect: Dialect, question: &str) -> Vec<&'static Algorithm> {
    if dialect.is_sql() {
        Vec::new()
    } else {
        algorithms::select_by_keywords(GraphDialectSpec::for_dialect(dialect).algorithms, question)
    }
}
