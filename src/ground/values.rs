//! The queries that look for stored values. They pass the guard, `hide` and `scope` like any other.

use super::phrases::QuestionTerms;
use super::similarity::{SEPARATORS, is_separator};
use crate::check::{Comparison, Elements, Subject};
use crate::dialect::{Dialect, Language};
use crate::schema::VisibleSchema;
use crate::text::LetterCase;
use crate::text::folding;

/// The maximum number of rows that a value resolution query scans.
pub(crate) const MAX_SCANNED_ROWS: u32 = 1_000_000;
/// The maximum number of rows that one returns. A field with fewer distinct values is matched in the core.
pub(crate) const MAX_DISTINCT_VALUES: u32 = 1_000;
/// The number of a string's characters that the engine tests; the rest are compared in the core.
const MAX_TESTED_CHARS: usize = 10;
const MAX_LIMIT: u32 = i32::MAX as u32;
const MAX_TRIGRAMS: usize = 24;

/// A stored column or property that holds text.
#[derive(Clone, PartialEq)]
pub(crate) struct TextField {
    pub(super) dialect: Dialect,
    /// As a prompt or a warning names it.
    pub name: String,
    /// A table's name, or a pattern that binds `n`.
    pub(super) source: String,
    pub(super) value: String,
    /// The quoted column, where `value` reads nothing else of `source`.
    column: Option<String>,
    /// Whether a LIMIT on `source` makes the first rows cheaper to search than all of them.
    pub is_scan_bounded: bool,
    /// LIKE or ILIKE, where the literals are patterns.
    pub pattern_operator: Option<&'static str>,
}

pub(crate) fn format_literals(dialect: Dialect, texts: &[String]) -> String {
    texts.iter().map(|text| dialect.format_string_literal(text)).collect::<Vec<_>>().join(", ")
}

fn is_text_type(data_type: &str) -> bool {
    let data_type = data_type.to_lower_case();
    let is_text =
        data_type.is_empty() || ["char", "text", "string", "clob"].iter().any(|word| data_type.contains(word));
    is_text
        && !data_type.contains('[')
        && !["list", "struct", "map", "union", "array"].iter().any(|word| data_type.contains(word))
}

impl TextField {
    pub(crate) fn from_comparison(dialect: Dialect, visible: &VisibleSchema, comparison: &Comparison) -> Option<Self> {
        let Comparison { subject, column, form, .. } = comparison;
        let [prefix, suffix] = &form.wrapper;
        let is_supported = |data_type: &str| {
            let data_type = data_type.to_lower_case();
            match &form.elements {
                None => is_text_type(&data_type) || data_type.contains("json") && !suffix.is_empty(),
                Some(Elements::Array) => {
                    let element_type = data_type.strip_suffix("[]").or_else(|| data_type.strip_prefix("list"));
                    element_type.is_some_and(is_text_type)
                }
                #[cfg(feature = "sql")]
                Some(Elements::Function { .. }) => {
                    is_text_type(data_type.trim_end_matches("[]")) || data_type.contains("json")
                }
            }
        };
        let mut field = Self::from_column(dialect, visible, subject, column, &is_supported)?;
        field.pattern_operator = form.get_pattern_operator();
        field.is_scan_bounded &= field.pattern_operator.is_none();
        if let Some(elements) = &form.elements {
            let Self { source, value, .. } = &field;
            field.source = match elements {
                #[cfg(feature = "sql")]
                Elements::Function { call, element } => format!(
                    "(SELECT {element} AS element FROM (SELECT {value} AS expanded FROM {source}) AS querywright_parents, \
                     {call}) AS elements"
                ),
                _ if field.is_sql() => format!("(SELECT unnest({value}) AS element FROM {source}) AS elements"),
                _ if dialect.language() == Language::Gql => format!("{source} FOR item IN {value}"),
                _ => format!("{source} UNWIND {value} AS item"),
            };
            (field.value, field.column) = (if field.is_sql() { "element" } else { "item" }.to_owned(), None);
        }
        field.value = [prefix.as_str(), &field.value, suffix].concat();
        Some(field)
    }

    /// Whether an index on the column can find the compared values.
    #[cfg(feature = "sql")]
    pub(crate) fn is_plain_column(&self) -> bool {
        self.column.as_ref() == Some(&self.value) && self.pattern_operator.is_none()
    }

    /// The same field in the rows whose `key_column` passes `test`.
    #[cfg(feature = "sql")]
    pub(crate) fn restrict_rows(&self, key_column: &str, test: &str) -> Option<Self> {
        let (column, key) = (self.column.as_ref()?, self.dialect.quote_identifier(key_column));
        let source = format!("(SELECT {column} FROM {} WHERE {key} {test}) AS filtered", self.source);
        Some(Self { source, ..self.clone() })
    }

    /// Returns `None` if the column is not of a text type.
    pub(crate) fn new(dialect: Dialect, visible: &VisibleSchema, subject: &Subject, column: &str) -> Option<Self> {
        Self::from_column(dialect, visible, subject, column, &is_text_type)
    }

    fn from_column(
        dialect: Dialect,
        visible: &VisibleSchema,
        subject: &Subject,
        column: &str,
        is_supported: &dyn Fn(&str) -> bool,
    ) -> Option<Self> {
        let schema = &visible.schema;
        let quoted = dialect.quote_identifier(column);
        let (entity_name, source, data_type) = match subject {
            Subject::Table(index) => {
                let table = schema.tables.get(*index)?;
                let prefix = table
                    .schema
                    .as_ref()
                    .map(|schema| format!("{}.", dialect.quote_identifier(schema)))
                    .unwrap_or_default();
                let column = table.find_column(column).filter(|column| column.labels.is_empty())?;
                (&table.name, format!("{prefix}{}", dialect.quote_identifier(&table.name)), Some(&column.data_type))
            }
            Subject::Label(label) => {
                let node = schema.nodes.iter().find(|node| node.label == *label)?;
                (
                    label,
                    format!("(n:{})", dialect.quote_identifier(label)),
                    node.properties.as_ref().and_then(|all| all.get(column)),
                )
            }
            Subject::Relationship(name) => {
                let kind = schema.relationships.iter().find(|kind| kind.name == *name)?;
                (
                    name,
                    format!("()-[n:{}]->()", dialect.quote_identifier(name)),
                    kind.properties.as_ref().and_then(|all| all.get(column)),
                )
            }
        };
        let value = if dialect.is_sql() { quoted.to_string() } else { format!("n.{quoted}") };
        let name = format!("{}.{quoted}", dialect.quote_identifier(entity_name));
        let is_scan_bounded = matches!(subject, Subject::Table(index) if !schema.tables[*index].view);
        let field =
            Self { dialect, name, source, column: Some(value.clone()), value, is_scan_bounded, pattern_operator: None };
        data_type.is_none_or(|data_type| is_supported(data_type)).then_some(field)
    }

    /// Identifies the compared expression.
    pub(crate) fn get_key(&self) -> String {
        [&self.source, "\0", &self.value].concat()
    }

    fn is_sql(&self) -> bool {
        cfg!(feature = "sql") && self.dialect.is_sql()
    }

    /// Builds a query for those of `texts` that are stored, by the engine's own equality, so that it can use an index.
    /// For a pattern, it returns the pattern if any value matches it. With `max_rows`, it scans only that many.
    pub(crate) fn build_probe_query(&self, texts: &[String], max_rows: Option<u32>) -> String {
        let (Self { source, value, .. }, count) = (self, texts.len());
        let literals = format_literals(self.dialect, texts);
        let (distinct, test) = if count == 1 {
            ("", format!("= {literals}"))
        } else {
            ("DISTINCT ", format!("IN {}", self.format_list(texts)))
        };
        match self.pattern_operator {
            None if max_rows.is_some() || self.column.is_none() => {
                self.build_distinct_query(&format!("v {test}"), max_rows.unwrap_or(MAX_LIMIT), count as u32)
            }
            _ if !self.is_sql() => {
                format!("MATCH {source} WHERE {value} {test} RETURN {distinct}{value} AS v LIMIT {count}")
            }
            Some(operator) => {
                format!("SELECT {literals} AS v FROM {source} WHERE {value} {operator} {literals} LIMIT 1")
            }
            None => format!("SELECT {distinct}{value} AS v FROM {source} WHERE {value} {test} LIMIT {count}"),
        }
    }

    /// A pattern is replaced with all the values that it matches, so its search is not bounded.
    pub(crate) fn get_max_scanned_rows(&self) -> u32 {
        if self.pattern_operator.is_some() { MAX_LIMIT } else { MAX_SCANNED_ROWS }
    }

    /// Builds a query for the value in each of the first `MAX_DISTINCT_VALUES` rows.
    pub(crate) fn build_head_query(&self) -> String {
        let Self { source, value, .. } = self;
        match self.is_sql() {
            true => format!("SELECT {value} AS v FROM {source} LIMIT {MAX_DISTINCT_VALUES}"),
            false => format!("MATCH {source} RETURN {value} AS v LIMIT {MAX_DISTINCT_VALUES}"),
        }
    }

    /// Builds a query that returns a row if the field has more than `row_count`.
    pub(crate) fn build_offset_query(&self, row_count: u32) -> String {
        match self.is_sql() {
            true => format!("SELECT 1 AS v FROM {} LIMIT 1 OFFSET {row_count}", self.source),
            false => format!("MATCH {} RETURN 1 AS v SKIP {row_count} LIMIT 1", self.source),
        }
    }

    pub(crate) fn build_listing_query(&self, max_scanned_rows: u32, max_rows: u32) -> String {
        self.build_distinct_query("v IS NOT NULL", max_scanned_rows, max_rows)
    }

    /// Builds a query for the stored values that may match one of `texts`, which the core then compares.
    pub(crate) fn build_folded_match_query(&self, texts: &[String]) -> String {
        let (length, substring, first) = self.dialect.get_substring_syntax();
        let mut predicates = Vec::new();
        for text in texts {
            let folded = folding::fold_text(text);
            if self.is_sql() && self.pattern_operator.is_some() {
                predicates.push(self.build_pattern_predicate(text));
                continue;
            }
            let letters: Vec<char> = folded.chars().collect();
            let mut predicate = format!("{length}(trim(v)) = {}", letters.len());
            for (index, &letter) in letters.iter().enumerate() {
                let is_near_edge = index < MAX_TESTED_CHARS / 2 || index + MAX_TESTED_CHARS / 2 >= letters.len();
                if is_near_edge && !is_separator(letter) || letter.is_ascii_digit() && index < 64 {
                    let variants: Vec<String> = folding::list_variants(letter).into_iter().map(String::from).collect();
                    predicate +=
                        &format!(" AND {substring}(trim(v), {}, 1) IN {}", index + first, self.format_list(&variants));
                }
            }
            predicates.push(predicate);
            if self.is_sql() {
                // The LIKE is a cheap filter before the calls of `replace`.
                let key = folded.replace(is_separator, "");
                let pattern: String =
                    key.chars().filter(char::is_ascii_alphanumeric).take(6).flat_map(|c| [c, '%']).collect();
                let stripped = SEPARATORS.chars().fold("lower(v)".to_owned(), |inner, separator| {
                    format!("replace({inner}, {}, '')", self.dialect.format_string_literal(&separator.to_string()))
                });
                let key = self.dialect.format_string_literal(&key);
                predicates.push(format!("lower(v) LIKE '%{pattern}' AND {stripped} = {key}"));
            }
        }
        self.build_distinct_query(&predicates.join(" OR "), self.get_max_scanned_rows(), MAX_DISTINCT_VALUES)
    }

    /// Tests `v` for `pattern`, ignoring case and separators, and on SQLite accents too.
    fn build_pattern_predicate(&self, pattern: &str) -> String {
        if self.dialect != Dialect::Sqlite {
            let pattern = pattern.to_lower_case().replace(is_separator, "_");
            return format!("lower(v) LIKE {}", self.dialect.format_string_literal(&pattern));
        }
        let to_glob = |letter: char| match letter {
            '%' => "*".to_owned(),
            _ if letter.is_alphanumeric() => format!("[{}]", String::from_iter(folding::list_variants(letter))),
            _ => "?".to_owned(),
        };
        format!("v GLOB '{}'", folding::fold_text(pattern).chars().map(to_glob).collect::<String>())
    }

    /// Builds a query for the stored values that share a trigram with one of `texts`; in SQL, those with most first.
    pub(crate) fn build_similarity_query(&self, texts: &[&str]) -> String {
        let mut tests = Vec::new();
        for word in texts.join(" ").to_lower_case().split(|c: char| !c.is_alphanumeric()) {
            let letters: Vec<char> = word.chars().collect();
            for trigram in letters.windows(letters.len().clamp(1, 3)) {
                tests.push(self.build_contains_test(&trigram.iter().collect::<String>()));
            }
        }
        tests.truncate(MAX_TRIGRAMS);
        self.build_ranked_query(&tests, MAX_SCANNED_ROWS, MAX_DISTINCT_VALUES)
    }

    /// Builds a query for the values that pass one of `tests`; in SQL, those that pass most first.
    fn build_ranked_query(&self, tests: &[String], max_scanned_rows: u32, max_rows: u32) -> String {
        if !self.is_sql() {
            return self.build_distinct_query(&tests.join(" OR "), max_scanned_rows, max_rows);
        }
        let matching = self.build_distinct_query(&tests.join(" OR "), max_scanned_rows, max_scanned_rows);
        let score = tests.join(" THEN 1 ELSE 0 END + CASE WHEN ");
        format!(
            "SELECT v FROM ({matching}) AS matching ORDER BY CASE WHEN {score} THEN 1 ELSE 0 END DESC, v LIMIT {max_rows}"
        )
    }

    /// `text` is in lower case, and has no ASCII punctuation.
    fn build_contains_test(&self, text: &str) -> String {
        let lower = self.dialect.get_lowercase_function();
        if self.is_sql() { format!("{lower}(v) LIKE '%{text}%'") } else { format!("{lower}(v) CONTAINS '{text}'") }
    }

    /// Builds a query for the stored values that equal one of the phrases, ignoring case, or contain a fragment.
    pub(crate) fn build_phrase_query(&self, terms: &QuestionTerms, max_scanned_rows: u32, max_rows: u32) -> String {
        let lower = self.dialect.get_lowercase_function();
        let lowercase: Vec<String> = terms.phrases.iter().map(|phrase| phrase.to_lower_case()).collect();
        let (lowercase, phrases) = (self.format_list(&lowercase), self.format_list(&terms.phrases));
        let mut tests = vec![format!("{lower}(trim(v)) IN {lowercase} OR trim(v) IN {phrases}")];
        tests.extend(terms.fragments.iter().map(|fragment| self.build_contains_test(fragment)));
        self.build_ranked_query(&tests, max_scanned_rows, max_rows)
    }

    fn format_list(&self, texts: &[String]) -> String {
        let literals = format_literals(self.dialect, texts);
        if self.dialect.is_sql() { format!("({literals})") } else { format!("[{literals}]") }
    }

    fn build_distinct_query(&self, predicate: &str, searched: u32, max_rows: u32) -> String {
        let Self { source, value, .. } = self;
        match self.dialect {
            dialect if dialect.is_sql() => {
                format!(
                    "SELECT DISTINCT v FROM (SELECT {value} AS v FROM {source} LIMIT {searched}) AS searched WHERE {predicate} LIMIT {max_rows}"
                )
            }
            dialect if dialect.language() == Language::Gql => {
                format!(
                    "MATCH {source} RETURN {value} AS v LIMIT {searched} NEXT FILTER {predicate} RETURN DISTINCT v LIMIT {max_rows}"
                )
            }
            _ => format!(
                "MATCH {source} WITH {value} AS v LIMIT {searched} WITH v WHERE {predicate} RETURN DISTINCT v LIMIT {max_rows}"
            ),
        }
    }
}
