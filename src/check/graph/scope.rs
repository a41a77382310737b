//! The variables in scope.

use std::collections::HashMap;
use std::ops::Range;

use super::value::{Kind, Value};

const BUCKET_COUNT: usize = 256;

#[derive(Clone, Copy)]
pub(super) struct Entry<'a> {
    pub name: &'a str,
    pub value: Value,
    /// For the text of a projected expression rather than a variable, the name of its column.
    pub column: Option<&'a str>,
    bucket: usize,
    /// The one-based index of the previous entry in the same bucket, or 0.
    previous: usize,
}

/// The bounds that a subquery saves and restores.
#[derive(Clone, Default)]
pub(super) struct Frame {
    /// Entries below this index are not visible.
    pub floor: usize,
    /// Entries below this index belong to an outer query, so a WITH does not remove them.
    pub base: usize,
    /// Visibility of the entries below this index is engine-dependent.
    pub ambiguous_below: usize,
    /// While a projection's ORDER BY or WHERE is checked, the entries that it does not project.
    pub unprojected: Range<usize>,
    /// Whether the `unprojected` entries are inaccessible.
    pub hides_unprojected: bool,
    /// Whether a procedure yields columns whose names are unknown.
    pub has_unknown_columns: bool,
}

/// A stack with a hash index, for constant-time lookup.
pub(super) struct Scope<'a> {
    pub entries: Vec<Entry<'a>>,
    pub frame: Frame,
    /// If enabled: the first kind and list depth of each name, and whether either has changed since.
    pub history: Option<HashMap<&'a str, (Kind, u8, bool)>>,
    heads: [u32; BUCKET_COUNT],
    ignores_case: bool,
}

/// The bytes of `text` in lowercase, without whitespace or backticks.
fn normalize_expression(text: &str) -> impl Iterator<Item = u8> {
    text.bytes().filter(|byte| !byte.is_ascii_whitespace() && *byte != b'`').map(|byte| byte.to_ascii_lowercase())
}

fn get_bucket_index(name: &str) -> usize {
    normalize_expression(name).fold(0_usize, |hash, byte| hash.wrapping_mul(31).wrapping_add(byte.into()))
        % BUCKET_COUNT
}

impl<'a> Scope<'a> {
    pub(crate) fn new(ignores_case: bool) -> Self {
        Self {
            entries: Vec::with_capacity(16),
            frame: Frame::default(),
            history: None,
            heads: [0; BUCKET_COUNT],
            ignores_case,
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.entries.len()
    }

    pub(crate) fn push(&mut self, name: &'a str, value: Value, column: Option<&'a str>) -> usize {
        if let Some(history) = self.history.as_mut().filter(|_| column.is_none()) {
            let first = history.entry(name).or_insert((value.kind, value.list_depth, false));
            first.2 |= (first.0, first.1) != (value.kind, value.list_depth);
        }
        let bucket = get_bucket_index(name);
        self.entries.push(Entry { name, value, column, bucket, previous: self.heads[bucket] as usize });
        self.heads[bucket] = self.entries.len() as u32;
        self.entries.len() - 1
    }

    pub(crate) fn has_changed_kind(&self, name: &str) -> bool {
        self.history.as_ref().and_then(|history| history.get(name)).is_some_and(|first| first.2)
    }

    pub(crate) fn truncate(&mut self, length: usize) {
        while self.entries.len() > length
            && let Some(entry) = self.entries.pop()
        {
            self.heads[entry.bucket] = entry.previous as u32;
        }
    }

    fn find_entry(&self, name: &str, floor: usize, is_match: &dyn Fn(&Entry) -> bool) -> Option<usize> {
        let mut next = self.heads[get_bucket_index(name)] as usize;
        while next > floor {
            let entry = &self.entries[next - 1];
            if is_match(entry) {
                return Some(next - 1);
            }
            next = entry.previous;
        }
        None
    }

    pub(crate) fn is_same_name(&self, left: &str, right: &str) -> bool {
        left == right || self.ignores_case && left.eq_ignore_ascii_case(right)
    }

    /// The latest variable called `name`, at or above `floor`.
    pub(crate) fn find_variable_from(&self, name: &str, floor: usize) -> Option<usize> {
        self.find_entry(name, floor, &|entry| entry.column.is_none() && self.is_same_name(entry.name, name))
    }

    pub(crate) fn find_variable(&self, name: &str) -> Option<usize> {
        self.find_variable_from(name, self.frame.floor)
    }

    /// The projected expression whose normalized text equals that of `text`, at or above `floor`.
    pub(crate) fn find_projected(&self, text: &str, floor: usize) -> Option<usize> {
        self.find_entry(text, floor, &|entry| {
            entry.column.is_some() && normalize_expression(entry.name).eq(normalize_expression(text))
        })
    }

    pub(crate) fn is_dropped(&self, index: usize) -> bool {
        self.frame.hides_unprojected && self.frame.unprojected.contains(&index)
    }

    /// The visible variables at or above `floor`.
    pub(crate) fn list_variables(&self, floor: usize) -> Vec<(&'a str, Value)> {
        let visible_indexes = (floor..self.len())
            .filter(|&index| self.find_variable(self.entries[index].name) == Some(index) && !self.is_dropped(index));
        visible_indexes.map(|index| (self.entries[index].name, self.entries[index].value)).collect()
    }
}
