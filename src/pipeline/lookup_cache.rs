//! A bounded cache of the stored values that look-ups have read.

use std::cell::RefCell;

const MAX_CACHE_ENTRIES: usize = 512;
const MAX_CACHE_BYTES: usize = 8 << 20;

/// The results of recent scans, in memory only: each with its key and its size in bytes, oldest first.
#[derive(Default)]
pub(super) struct LookupCache(RefCell<Vec<(String, Vec<String>, usize)>>);

impl LookupCache {
    pub(super) fn get(&self, key: &str) -> Option<Vec<String>> {
        self.0.borrow().iter().rfind(|entry| entry.0 == key).map(|entry| entry.1.clone())
    }

    pub(super) fn insert(&self, key: String, values: Vec<String>) {
        let mut entries = self.0.borrow_mut();
        let byte_count = values.iter().map(|value| value.len() + size_of::<String>()).sum();
        entries.push((key, values, byte_count));
        while entries.len() > MAX_CACHE_ENTRIES || entries.iter().map(|entry| entry.2).sum::<usize>() > MAX_CACHE_BYTES
        {
            entries.remove(0);
        }
    }
}
