//! Counts and sums that are multiplied by the rows of another pattern, or that lose rows.

use super::checker::Checker;
use crate::diagnostic::{Diagnostic, DiagnosticCode, Span};
use crate::dialect::graph::feature;

impl Checker<'_> {
    pub(super) fn record_subquery_count(&mut self, span: &Span, first_use: usize) {
        if !self.spec.supports(&feature::ZERO_COUNT) {
            let outer = self.position.uses.iter().skip(first_use).filter_map(|used| self.scope.entries.get(used.0));
            let origins = outer.fold(0, |origins, entry| origins | entry.value.origin);
            self.origins.subquery_counts.push((span.clone(), origins));
        }
    }

    /// Ladybug plans a COUNT subquery as a join, which drops the rows whose count is 0.
    pub(super) fn check_dropped_zero_counts(&mut self) {
        let counts = std::mem::take(&mut self.origins.subquery_counts);
        if let Some((span, _)) = counts.iter().find(|count| count.1 != 0 && count.1 & self.origins.read_origins == 0) {
            self.report_diagnostic(Diagnostic {
                code: DiagnosticCode::SuspectCount,
                ..self.spec.build_unsupported_error(&feature::ZERO_COUNT, span.clone())
            });
        }
    }

    /// Checks the aggregates of a projection whose grouping keys derive from the paths in `keys`.
    pub(super) fn check_cartesian_products(&mut self, keys: u64) {
        let aggregates = std::mem::take(&mut self.origins.aggregates);
        let first_count = aggregates.iter().find(|aggregate| aggregate.2).map(|aggregate| aggregate.1);
        for (span, origin, counts_element) in aggregates.into_iter().filter(|aggregate| aggregate.1 != 0) {
            let is_unrelated = |&(paths, is_single_row): &(u64, bool)| !is_single_row && paths & (origin | keys) == 0;
            let is_tracked = self.origins.components.iter().any(|set| set.0 & origin != 0);
            let (cause, help, triggers_retry) = match () {
                _ if !is_tracked => continue,
                _ if self.origins.components.iter().any(is_unrelated) => (
                    "a pattern that is not connected to it",
                    "connect the patterns, or aggregate each in its own WITH",
                    true,
                ),
                _ if counts_element && first_count.is_some_and(|first| first != origin) => {
                    ("the other pattern counted here", "count with DISTINCT, or each in its own WITH", false)
                }
                _ => continue,
            };
            let message = format!("`{}` is multiplied by the rows of {cause}", self.get_excerpt(&span));
            return self.report_warning(DiagnosticCode::SuspectProduct, &span, &message, help, triggers_retry);
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::check::graph::testing::*;

    #[test]
    fn a_count_across_disconnected_patterns_triggers_a_warning() {
        assert_outcomes(
            Neo4j,
            &[
                ("MATCH (p:Person), (c:Company) RETURN count(p)", "suspect-product"),
                ("MATCH (p:Person) MATCH (c:Company) WHERE c.founded > 1 RETURN sum(p.age)", "suspect-product"),
                (
                    "MATCH (p:Person) MATCH (p)-[:KNOWS]->(q) MATCH (p)-[:WORKS_AT]->(c) RETURN p, count(q), count(c)",
                    "suspect-product",
                ),
            ],
        );
    }

    #[test]
    fn a_count_that_drops_zero_rows_triggers_a_warning() {
        assert_outcomes(
            Ladybug,
            &[
                ("MATCH (p:Person) RETURN avg(COUNT { MATCH (p)-[:KNOWS]->() })", "suspect-count"),
                ("MATCH (p:Person) RETURN p.name, COUNT { MATCH (p)-[:KNOWS]->() }", "ok"),
                ("MATCH (p:Person) RETURN p, COUNT { MATCH (p)-[:KNOWS]->() }", "ok"),
            ],
        );
    }

    #[test]
    fn connected_single_row_and_grouped_patterns_trigger_no_warning() {
        assert_outcomes(
            Neo4j,
            &[
                ("MATCH (p:Person), (c:Company) RETURN count(DISTINCT p)", "ok"),
                ("MATCH (p:Person), (c:Company) RETURN count(*)", "ok"),
                ("MATCH (p:Person), (c:Company) RETURN c.name, count(p)", "ok"),
                ("MATCH (p:Person), (c:Company) WHERE p.name = c.name RETURN count(p)", "ok"),
                ("MATCH (p:Person), (c:Company) WHERE (p)-->(c) RETURN count(p)", "ok"),
                ("MATCH (p:Person), (c:Company {name: 'a'}) RETURN count(p)", "ok"),
                ("MATCH (p:Person), (c:Company), (p)-->(c) RETURN count(p)", "ok"),
                ("MATCH (c:Company) WITH count(c) AS n MATCH (p:Person) RETURN n, count(p)", "ok"),
            ],
        );
    }
}
