//! Name tables, stored as strings to minimize binary size.

use std::collections::HashMap;
use std::sync::OnceLock;

/// Whitespace-separated entries, each `name` or `name:detail`. An entry that ends in a dot is the namespace of the
/// entries after it in its list. Lookup ignores ASCII case.
pub(crate) struct NameTable {
    lists: &'static [&'static str],
    index: OnceLock<HashMap<String, &'static str>>,
}

impl NameTable {
    pub(crate) const fn new(lists: &'static [&'static str]) -> Self {
        Self { lists, index: OnceLock::new() }
    }

    /// Each name with its detail.
    pub(crate) fn list_entries(&self) -> Vec<(String, &'static str)> {
        let mut entries = Vec::new();
        for list in self.lists {
            let mut namespace = "";
            for entry in list.split_ascii_whitespace() {
                let (name, detail) = entry.split_once(':').unwrap_or((entry, ""));
                if name.ends_with('.') {
                    namespace = name;
                } else {
                    entries.push(([namespace, name].concat(), detail));
                }
            }
        }
        entries
    }

    /// The detail of the entry whose name, in upper case, is `key`.
    pub(crate) fn get(&self, key: &str) -> Option<&'static str> {
        let index =
            || self.list_entries().into_iter().map(|(name, detail)| (name.to_ascii_uppercase(), detail)).collect();
        self.index.get_or_init(index).get(key).copied()
    }
}
