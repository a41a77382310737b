//! Finds the stored values of one field that match a query's literals, and reads as few rows as it can.

use super::lookup_reader::{LookupReader, Values};
use crate::error::{ErrorCode, Result};
use crate::ground::similarity::{build_match_key, list_spellings, matches_pattern};
use crate::ground::values::{MAX_DISTINCT_VALUES, MAX_SCANNED_ROWS, TextField};

const MAX_SEARCHED_LITERALS: usize = 16;
const MAX_MATCHES: usize = 100;
/// With more distinct values among its first rows, a field is not listed.
const MAX_LISTED_HEAD_VALUES: usize = 900;

/// How the engine can find a value of a field.
#[derive(Clone, Copy, PartialEq)]
#[cfg_attr(not(feature = "sql"), allow(dead_code))]
pub(super) enum AccessPath {
    /// No index is known, so the first rows are read first.
    Scan,
    /// An index may exist, or a LIMIT may not bound the work, so a plain equality comes first.
    Unknown,
    /// By an index, but only for a constant, since an access policy may block a correlated predicate.
    IndexEquality,
    IndexRange,
}

/// How much of a table a search may read.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Depth {
    /// `MAX_DISTINCT_VALUES` rows.
    Head,
    /// `MAX_SCANNED_ROWS` rows.
    Bounded,
    Full,
}

pub(super) struct FieldLookup<'a> {
    reader: &'a LookupReader<'a>,
    pub field: TextField,
    pub access_path: AccessPath,
    /// The distinct values that have been read.
    distinct_values: Values,
    /// Whether the field has too many distinct values to list.
    is_truncated: bool,
    /// Whether the last search left rows unread, which may hold other spellings.
    pub is_partial: bool,
}

impl<'a> FieldLookup<'a> {
    pub(super) fn new(reader: &'a LookupReader<'a>, field: TextField) -> Self {
        let access_path = if field.is_scan_bounded { AccessPath::Scan } else { AccessPath::Unknown };
        Self { reader, field, access_path, distinct_values: None, is_truncated: false, is_partial: false }
    }

    pub(super) fn is_indexed(&self) -> bool {
        matches!(self.access_path, AccessPath::IndexEquality | AccessPath::IndexRange)
    }

    /// Those of `texts` that are stored. A probe of all rows may exceed the timeout where the query itself does not, so
    /// that is no error.
    async fn probe_values(&self, texts: &[String], max_rows: Option<u32>, is_cacheable: bool) -> Result<Values> {
        let query = match self.is_indexed() {
            #[cfg(feature = "sql")]
            true => self.field.build_index_probe_query(texts),
            _ => self.field.build_probe_query(texts, max_rows),
        };
        let is_unbounded = max_rows.is_none() && !self.is_indexed();
        match self.reader.fetch_values(&query, is_cacheable && is_unbounded).await {
            Err(error) if is_unbounded && error.code == ErrorCode::Timeout && !error.is_call_terminated() => Ok(None),
            result => result,
        }
    }

    /// The matches of each of `literals`. One that is stored as written matches only itself.
    pub(super) async fn find_matches(&mut self, literals: &[String], depth: Depth) -> Result<Vec<Values>> {
        self.is_partial = false;
        let max_rows = (self.access_path == AccessPath::Scan).then_some(MAX_DISTINCT_VALUES);
        let stored = self.probe_values(literals, max_rows, false).await?;
        let is_stored = |text: &String| {
            // A collation can make the engine return a value that differs from every probed one.
            let is_collated = |value: &String| {
                let has_same_key = |other: &String| build_match_key(other) == build_match_key(value);
                !literals.contains(value) && (has_same_key(text) || !literals.iter().any(has_same_key))
            };
            stored.iter().flatten().any(|value| value == text || is_collated(value))
        };
        let mut results: Vec<Values> =
            literals.iter().map(|literal| is_stored(literal).then(|| vec![literal.clone()])).collect();
        let mut missing: Vec<String> = literals.iter().filter(|literal| !is_stored(literal)).cloned().collect();
        if missing.is_empty() {
            return Ok(results);
        }
        let Some(candidates) = Box::pin(self.search_values(&mut missing, depth)).await? else { return Ok(results) };
        let keys: Vec<String> = candidates.iter().map(|value| build_match_key(value)).collect();
        let is_pattern = self.field.pattern_operator.is_some();
        for (literal, result) in literals.iter().zip(&mut results).filter(|(literal, _)| missing.contains(literal)) {
            let (key, mut values) = (build_match_key(literal), Vec::new());
            for (value, other_key) in candidates.iter().zip(&keys) {
                if if is_pattern { matches_pattern(literal, value) } else { *other_key == key } {
                    push_unique(&mut values, value);
                }
            }
            if !is_pattern && values.contains(literal) {
                values = vec![literal.clone()];
            }
            if values.len() <= MAX_MATCHES && (stored.is_some() || !values.is_empty()) {
                *result = Some(values);
            }
        }
        self.is_partial |= stored.is_none();
        Ok(results)
    }

    /// A superset of the values that match `literals`. Removes the literals that it could not search for.
    async fn search_values(&mut self, literals: &mut Vec<String>, depth: Depth) -> Result<Values> {
        #[cfg(feature = "sql")]
        if self.access_path == AccessPath::IndexRange
            && let Some(query) = self.field.build_prefix_walk_query(literals)
            && let Some(values) = self.reader.fetch_values(&query, false).await?
        {
            return Ok(Some(values).filter(|values| !is_truncated(values)));
        }
        self.read_distinct_values(depth).await?;
        let Some(mut values) = self.distinct_values.clone() else { return Ok(None) };
        let is_pattern = self.field.pattern_operator.is_some();
        if self.is_truncated {
            literals.truncate(MAX_SEARCHED_LITERALS);
        }
        let mut unmatched = literals.clone();
        if !is_pattern && (self.is_truncated || self.is_partial && depth == Depth::Full) {
            let spellings: Vec<String> = literals.iter().flat_map(|literal| list_spellings(literal)).collect();
            let stored = self.probe_values(&spellings, None, true).await?;
            self.is_partial = stored.is_none();
            let stored = stored.unwrap_or_default();
            // A match from an index saves the scan.
            let is_match = |literal: &String, value: &String| {
                literal == value || self.is_indexed() && build_match_key(literal) == build_match_key(value)
            };
            unmatched.retain(|literal| !stored.iter().any(|value| is_match(literal, value)));
            values.extend(stored);
        }
        if self.is_truncated && !unmatched.is_empty() {
            let query = self.field.build_folded_match_query(&unmatched);
            let matching = self.reader.fetch_values(&query, !is_pattern).await?;
            let Some(matching) = matching.filter(|values| !is_truncated(values)) else { return Ok(None) };
            values.extend(matching);
        }
        Ok(Some(values))
    }

    /// The first rows are never cached, so a look-up in a small table is always current.
    async fn read_distinct_values(&mut self, depth: Depth) -> Result<()> {
        (self.distinct_values, self.is_truncated) = (None, false);
        #[cfg(feature = "sql")]
        if self.access_path == AccessPath::IndexRange
            && let Some(values) = self.reader.fetch_values(&self.field.build_index_listing_query(), false).await?
        {
            (self.is_truncated, self.distinct_values) = (is_truncated(&values), Some(values));
            return Ok(());
        }
        let Some((values, row_count)) = self.reader.fetch_cells(&self.field.build_head_query()).await? else {
            return Ok(());
        };
        let mut values = remove_duplicates(values);
        if row_count == MAX_DISTINCT_VALUES as usize && depth != Depth::Head {
            self.is_truncated = values.len() > MAX_LISTED_HEAD_VALUES;
            if !self.is_truncated {
                let is_pattern = self.field.pattern_operator.is_some();
                let query = self.field.build_listing_query(self.field.get_max_scanned_rows(), MAX_DISTINCT_VALUES);
                let Some(listed) = self.reader.fetch_values(&query, !is_pattern).await? else { return Ok(()) };
                self.is_truncated = is_truncated(&listed);
                values.extend(listed);
                values = remove_duplicates(values);
                if !self.is_truncated && !is_pattern {
                    let query = self.field.build_offset_query(MAX_SCANNED_ROWS);
                    self.is_partial = self.reader.fetch_values(&query, true).await?.is_none_or(|rows| !rows.is_empty());
                }
            }
        }
        self.distinct_values = Some(values);
        Ok(())
    }

    /// The values to rank as alternatives to `literals`: all of a small field, or else those that share a substring.
    /// Returns `None` where the field has no value, or could not be read.
    pub(super) async fn list_candidates(&mut self, literals: &[&str]) -> Result<Values> {
        if self.distinct_values.is_none() {
            self.read_distinct_values(Depth::Bounded).await?;
        }
        match self.is_truncated {
            true => self.reader.fetch_values(&self.field.build_similarity_query(literals), true).await,
            false => Ok(self.distinct_values.clone().filter(|values| !values.is_empty())),
        }
    }
}

fn is_truncated(values: &[String]) -> bool {
    values.len() >= MAX_DISTINCT_VALUES as usize
}

pub(super) fn push_unique(values: &mut Vec<String>, value: &String) {
    if !values.contains(value) {
        values.push(value.clone());
    }
}

/// Keeps the first occurrence of each value.
pub(super) fn remove_duplicates(mut values: Vec<String>) -> Vec<String> {
    let mut seen = std::collections::HashSet::<String>::new();
    values.retain(|value| !seen.contains(value) && seen.insert(value.clone()));
    values
}
