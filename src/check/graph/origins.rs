//! Tracks which paths each value derives from. Each path has one bit, and `Value::origin` is a mask of those bits.

use crate::diagnostic::Span;

#[derive(Default)]
pub(super) struct OriginTracker {
    /// The origins of the variables used since this was last cleared.
    pub used_origins: u64,
    /// The disconnected sets of paths, each with whether a filter probably restricts it to one row.
    pub components: Vec<(u64, bool)>,
    /// The aggregates without DISTINCT in this projection: span, origin, and whether it counts an element.
    pub aggregates: Vec<(Span, u64, bool)>,
    /// The origins of the elements whose properties are read.
    pub read_origins: u64,
    /// Each `COUNT {}`, with the origins of the outer variables that it uses.
    pub subquery_counts: Vec<(Span, u64)>,
    path_count: u32,
}

impl OriginTracker {
    /// Allocates the bit for a new path. Returns 0 after 64 paths.
    pub(crate) fn allocate_origin(&mut self) -> u64 {
        let origin = 1_u64.checked_shl(self.path_count).unwrap_or(0);
        self.path_count = self.path_count.saturating_add(1);
        self.components.extend((origin != 0).then_some((origin, false)));
        origin
    }

    /// Merges the sets that contain the paths in `used_origins`.
    pub(crate) fn merge_components(&mut self, selects_one_row: bool) {
        let mut merged = (0, selects_one_row);
        let touched = self.used_origins;
        self.components.retain(|&(paths, is_single_row)| {
            if paths & touched != 0 {
                merged = (merged.0 | paths, merged.1 || is_single_row);
            }
            paths & touched == 0
        });
        self.components.extend((merged.0 != 0).then_some(merged));
    }
}
