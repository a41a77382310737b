//! Validates relationship patterns against the schema, and infers labels from the ones that match.

use std::borrow::Cow;

use super::checker::Checker;
use super::label_sets::{add_overlapping_labels, add_similar_labels, extend_unique};
use super::state::{Hop, Pattern};
use crate::diagnostic::DiagnosticCode;
use crate::dialect::graph::feature;
use crate::schema::{Properties, RelationshipType, Schema};
use crate::syntax::graph::Direction;

/// A node with more candidate labels than this is treated as unlabeled.
const MAX_INFERRED_LABELS: usize = 32;

const NO_MATCH_MESSAGE: &str = "no such relationship joins these labels";

/// A schema relationship that a hop can match, with its labels at the hop's left and right ends.
pub(super) type SchemaMatch<'a> = (&'a RelationshipType, [&'a str; 2]);

/// The schema relationships that match `types`, `ends` and `direction`. An empty list matches any name.
pub(super) fn find_schema_matches<'a>(
    schema: &'a Schema,
    types: &[&str],
    ends: [&[&'a str]; 2],
    direction: Direction,
) -> Vec<SchemaMatch<'a>> {
    let ends: [Cow<[&str]>; 2] = ends.map(|labels| add_overlapping_labels(schema, labels));
    let matches_end = |labels: &[&str], end: &str| labels.is_empty() || end.is_empty() || labels.contains(&end);
    let mut schema_matches = Vec::new();
    for relationship_type in schema
        .relationships
        .iter()
        .filter(|relationship_type| types.is_empty() || types.contains(&relationship_type.name.as_str()))
    {
        for (excluded_direction, left, right) in [
            (Direction::Left, &relationship_type.from, &relationship_type.to),
            (Direction::Right, &relationship_type.to, &relationship_type.from),
        ] {
            if direction != excluded_direction && matches_end(&ends[0], left) && matches_end(&ends[1], right) {
                schema_matches.push((relationship_type, [left.as_str(), right.as_str()]));
            }
        }
    }
    schema_matches
}

/// Whether the hop would match if labels with the same properties shared nodes, which a schema need not declare.
fn may_overlap<'a>(schema: &'a Schema, types: &[&str], ends: [&[&'a str]; 2], direction: Direction) -> bool {
    let [left, right] = ends.map(|labels| {
        let mut all = add_similar_labels(schema, labels);
        let first_node = schema.nodes.iter().find(|node| labels.contains(&node.label.as_str()));
        if let Some(properties) =
            first_node.and_then(|node| node.properties.as_ref()).filter(|properties| properties.len() >= 3)
        {
            let is_match = |other: &Properties| properties.keys().all(|key| other.contains_key(key));
            all.extend(
                schema.nodes.iter().filter(|node| node.properties.iter().any(is_match)).map(|node| node.label.as_str()),
            );
        }
        all
    });
    !find_schema_matches(schema, types, [&left, &right], direction).is_empty()
}

impl<'a> Checker<'a> {
    pub(super) fn check_directions(&mut self, pattern: &Pattern<'a>) {
        let Some(schema) = self.schema else { return };
        // Hops adjacent to a certain label are checked first, so that inference starts from explicit labels.
        let mut deferred = Vec::new();
        for hop in &pattern.hops {
            if [hop.left, hop.right]
                .into_iter()
                .flatten()
                .any(|end| self.entities[pattern.elements[end].entity].is_certain)
            {
                self.check_hop(schema, hop, pattern);
            } else {
                deferred.push(hop);
            }
        }
        deferred.into_iter().rev().for_each(|hop| self.check_hop(schema, hop, pattern));
    }

    fn check_hop(&mut self, schema: &'a Schema, hop: &Hop<'a>, pattern: &Pattern<'a>) {
        let relationship_entity = pattern.elements[hop.element_index].entity;
        let ends = [hop.left, hop.right].map(|end| end.map(|end| pattern.elements[end].entity));
        let labels = ends.map(|end| end.map_or(&[][..], |end| &self.entities[end].labels));
        let (types, direction) = (&self.entities[relationship_entity].labels, hop.relationship.direction);
        if self.entities[relationship_entity].is_explicit && types.is_empty() {
            return;
        }
        if let Some(repeat) = &hop.relationship.repeat {
            if repeat.min > 0 {
                self.check_variable_length_hop(schema, hop, relationship_entity, ends);
            }
            return;
        }
        let mut schema_matches = find_schema_matches(schema, types, labels, direction);
        if schema_matches.is_empty() {
            schema_matches = find_schema_matches(schema, types, labels, Direction::Either);
            // If a label was inferred from another hop, either hop's direction may be the incorrect one.
            let is_certain = ends
                .into_iter()
                .flatten()
                .all(|end| self.entities[end].is_certain || self.entities[end].labels.is_empty());
            if schema_matches.is_empty()
                && self.spec.supports(&feature::SEVERAL_LABELS)
                && may_overlap(schema, types, labels, direction)
            {
                let help = self.format_schema_patterns(schema, relationship_entity);
                return self.report_warning(
                    DiagnosticCode::SuspectPattern,
                    &hop.relationship.element.span,
                    NO_MATCH_MESSAGE,
                    &help,
                    true,
                );
            }
            self.report_unmatched_hop(schema, hop, relationship_entity, !schema_matches.is_empty(), is_certain);
            if !is_certain || schema.sampled {
                return;
            }
        }
        let is_certain = ends.into_iter().flatten().any(|end| self.entities[end].is_certain);
        self.infer_labels(
            relationship_entity,
            &mut schema_matches.iter().map(|schema_match| schema_match.0.name.as_str()),
            is_certain,
        );
        for (side, end) in ends.into_iter().enumerate() {
            end.into_iter().for_each(|end| {
                self.infer_labels(end, &mut schema_matches.iter().map(|schema_match| schema_match.1[side]), is_certain)
            });
        }
    }

    /// For a variable-length relationship, only the start and end labels are validated.
    fn check_variable_length_hop(
        &mut self,
        schema: &'a Schema,
        hop: &Hop<'a>,
        relationship_entity: usize,
        ends: [Option<usize>; 2],
    ) {
        for (side, end) in ends.into_iter().enumerate() {
            let Some(end) = end else { continue };
            let mut labels = [&[][..]; 2];
            labels[side] = &self.entities[end].labels;
            let schema_matches = find_schema_matches(
                schema,
                &self.entities[relationship_entity].labels,
                labels,
                hop.relationship.direction,
            );
            if schema_matches.is_empty() {
                let (span, help) =
                    (&hop.relationship.element.span, self.format_schema_patterns(schema, relationship_entity));
                return self.report_warning(
                    DiagnosticCode::SuspectDirection,
                    span,
                    "no such path can start or end at these labels",
                    &help,
                    true,
                );
            }
            self.infer_labels(end, &mut schema_matches.iter().map(|schema_match| schema_match.1[side]), false);
        }
    }

    fn infer_labels(&mut self, entity: usize, names: &mut dyn Iterator<Item = &'a str>, is_certain: bool) {
        if self.entities[entity].is_explicit {
            return;
        }
        let mut labels = Vec::new();
        for name in names {
            if name.is_empty() || labels.len() > MAX_INFERRED_LABELS {
                return;
            }
            extend_unique(&mut labels, [name]);
        }
        if let [unique] = labels[..] {
            self.record_label(unique);
        }
        let entity = &mut self.entities[entity];
        if !labels.is_empty() {
            entity.is_certain |= is_certain;
            entity.labels = labels;
        }
    }

    fn report_unmatched_hop(
        &mut self,
        schema: &'a Schema,
        hop: &Hop<'a>,
        relationship_entity: usize,
        is_reversed: bool,
        is_certain: bool,
    ) {
        let span = &hop.relationship.element.span;
        let help = self.format_schema_patterns(schema, relationship_entity);
        let message = if is_reversed { "this relationship has the wrong direction" } else { NO_MATCH_MESSAGE };
        if schema.sampled {
            let code = if is_reversed { DiagnosticCode::SuspectDirection } else { DiagnosticCode::SuspectPattern };
            return self.report_warning(code, span, &format!("in the sample, {message}"), &help, true);
        }
        self.report_error(
            if is_reversed { DiagnosticCode::WrongDirection } else { DiagnosticCode::ImpossiblePattern },
            span,
            message,
            &help,
        );
        match hop.relationship.direction {
            _ if !is_reversed || !is_certain => {}
            Direction::Left => self.add_wrapping_edits(span, &(span.start + 1..span.end), "", ">"),
            _ => self.add_wrapping_edits(span, &(span.start..span.end - 1), "<", ""),
        }
    }

    /// Help text that lists the schema's patterns for the types of `entity`.
    fn format_schema_patterns(&mut self, schema: &'a Schema, entity: usize) -> String {
        let types = &self.entities[entity].labels;
        let relationship_types = schema
            .relationships
            .iter()
            .filter(|relationship_type| types.is_empty() || types.contains(&relationship_type.name.as_str()));
        let relationship_types: Vec<_> = relationship_types.take(if self.may_suggest() { 8 } else { 1 }).collect();
        let mut patterns = Vec::new();
        for relationship_type in relationship_types {
            let end = |label: &str| {
                if label.is_empty() { String::new() } else { format!(":{}", self.spec.quote_identifier(label)) }
            };
            patterns.push(format!(
                "({})-[{}]->({})",
                end(&relationship_type.from),
                end(&relationship_type.name),
                end(&relationship_type.to)
            ));
            self.record_label(&relationship_type.from);
            self.record_label(&relationship_type.to);
        }
        format!("the graph has {}", if patterns.is_empty() { "no relationships".into() } else { patterns.join(", ") })
    }
}

#[cfg(test)]
mod tests {
    use crate::check::graph::testing::*;

    #[test]
    fn an_unambiguous_wrong_direction_is_fixed() {
        assert_outcomes(
            Neo4j,
            &[
                ("MATCH (c:Company)-[:WORKS_AT]->(p) RETURN p.age", "MATCH (c:Company)<-[:WORKS_AT]-(p) RETURN p.age"),
                (
                    "MATCH (p:Person), (c:Company) WHERE (p)<--(c) RETURN p",
                    "MATCH (p:Person), (c:Company) WHERE (p)-->(c) RETURN p",
                ),
                (
                    "MATCH (a)<-[:WORKS_AT]-(c)<-[:WORKS_AT]-(:Person) RETURN a",
                    "MATCH (a)-[:WORKS_AT]->(c)<-[:WORKS_AT]-(:Person) RETURN a",
                ),
                ("MATCH (a)-[:WORKS_AT]->(b)-[:WORKS_AT]->(c) RETURN a", "wrong-direction"),
                ("MATCH (:Company)-[:KNOWS]-(:Company) RETURN 1", "impossible-pattern"),
                ("MATCH (:Company)-[:WORKS_AT*]->(p) RETURN p", "suspect-direction"),
            ],
        );
    }

    #[test]
    fn a_direction_that_could_match_is_unchanged() {
        assert_outcomes(
            Neo4j,
            &[
                ("MATCH (a:Person)<-[:KNOWS]-(b:Person) RETURN b", "ok"),
                ("MATCH (a:Actor)-[:WORKS_AT]->(:Company) RETURN a", "ok"),
                ("MATCH (c:Company)-[:KNOWS*0..1]->(d) RETURN d.founded", "ok"),
            ],
        );
        let mut twins = create_schema();
        twins.nodes.push(crate::schema::NodeType { label: "Staff".into(), ..twins.nodes[0].clone() });
        assert_outcomes_on(
            &VisibleSchema::unrestricted(twins),
            Neo4j,
            &[("MATCH (:Staff)-[:WORKS_AT]->(c) RETURN c", "suspect-pattern")],
        );
        let sampled = VisibleSchema::unrestricted(Schema { sampled: true, ..create_schema() });
        assert_outcomes_on(
            &sampled,
            Falkordb,
            &[("MATCH (c:Company)-[:WORKS_AT]->(p) RETURN p.age", "suspect-direction")],
        );
    }
}
