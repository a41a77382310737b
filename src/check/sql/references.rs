//! Tracks which table each qualifier refers to, for the `hide` and `scope` rewrite.
//!
//! A derived table has no schema, so the schema is removed from `public.users.id`. If `users.id` could then refer to
//! another source, the table gets a unique alias and every qualifier that refers to it is rewritten.

use std::collections::HashMap;

use super::checker::{Checker, Slot};
use crate::syntax::sql::TokenIndex;
use crate::syntax::sql::tree::Path;
use crate::text::LetterCase;

impl Checker<'_> {
    pub(crate) fn record_qualifier(&mut self, qualifier: Path, source: usize) {
        if let Some(table) = self.sources[source].path.filter(|_| self.restricted) {
            self.policy_references.qualifiers.push((qualifier, table.last()));
        }
    }

    /// `slot` is grouped only through its table's primary key, which a derived table lacks.
    pub(crate) fn record_implied_group(&mut self, slot: Slot, last_group_token: TokenIndex) {
        if let (Some(name), Some(origin)) = (self.sources[slot.source].name, self.get_origin(slot)) {
            self.policy_references.implied_groups.push((name, origin, last_group_token));
        }
    }

    /// Adds to `uses.renamed_tables` each table that is qualified by schema while another source has its name.
    pub(crate) fn assign_unique_aliases(&mut self) {
        if self.policy_references.qualifiers.iter().all(|(qualifier, _)| qualifier.len == 1) {
            return;
        }
        let get_key = |name: TokenIndex| self.tokens.get_unquoted_text(name).to_lower_case();
        let mut sources_by_name: HashMap<String, Vec<usize>> = HashMap::new();
        for name in self.sources.iter().filter_map(|source| source.name) {
            sources_by_name.entry(get_key(name)).or_default().push(name);
        }
        for &(qualifier, table) in &self.policy_references.qualifiers {
            if qualifier.len > 1 && sources_by_name.get(&get_key(table)).is_some_and(|names| names.len() > 1) {
                self.policy_references.renamed_tables[table] = true;
            }
        }
    }
}
