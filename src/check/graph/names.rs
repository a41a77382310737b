//! Labels and relationship types.

use super::checker::{Checker, format_name_list};
use super::label_sets::extend_unique;
use super::value::{Kind, Value};
use crate::diagnostic::{DiagnosticCode, Span};
use crate::dialect::graph::{feature, format_string_literal};
use crate::schema::Schema;
use crate::syntax::graph::*;
use crate::text::LetterCase;
use crate::text::words;

/// The schema's labels or types, including duplicates.
fn list_schema_names(schema: &Schema, is_node: bool) -> impl Iterator<Item = &str> {
    let nodes = schema.nodes.iter().filter(move |_| is_node).map(|node| &node.label);
    let ends = schema
        .relationships
        .iter()
        .flat_map(move |kind| if is_node { [&kind.from, &kind.to] } else { [&kind.name; 2] });
    let also = schema.nodes.iter().filter(move |_| is_node).flat_map(|node| &node.also);
    nodes.chain(ends).chain(also).map(String::as_str).filter(|name| !name.is_empty())
}

impl<'a> Checker<'a> {
    /// Validates every name in `label`. Returns names of which each match has at least one, or `None` if unconstrained.
    pub(super) fn check_label_expression(&mut self, label: &'a Label<'a>, is_node: bool) -> Option<Vec<&'a str>> {
        match label {
            Label::Name(name) => Some(self.resolve_label(name, is_node).into_iter().collect()),
            Label::Any | Label::Dynamic(_) => None,
            Label::Not(inner) => self.check_label_expression(inner, is_node).and(None),
            Label::And(labels) | Label::Or(labels) => {
                let (mut names, mut bounded_count) = (Vec::new(), 0);
                for operand_names in labels.iter().filter_map(|label| self.check_label_expression(label, is_node)) {
                    bounded_count += 1;
                    extend_unique(&mut names, operand_names);
                }
                (bounded_count == labels.len() || bounded_count > 0 && matches!(label, Label::And(_))).then_some(names)
            }
        }
    }

    /// Checks the expression of each `$(…)` in `label`.
    pub(super) fn check_dynamic_labels(&mut self, label: &'a Label<'a>) {
        for names in label.list_expressions() {
            self.reject_unanalyzable(&names.span, "a computed label or type");
            self.infer_exposed_value(names);
        }
    }

    /// Resolves `name` to the schema's label or type.
    fn resolve_label(&mut self, name: &Name, is_node: bool) -> Option<&'a str> {
        let schema = self.schema?;
        let exact_match = list_schema_names(schema, is_node).find(|known| self.scope.is_same_name(known, &name.text));
        let resolved = exact_match.or_else(|| self.report_unknown_label(schema, name, is_node));
        resolved.filter(|_| is_node).into_iter().for_each(|label| self.record_label(label));
        resolved
    }

    /// Reports `name` as unknown, and returns the unique schema name that differs from it only in case.
    fn report_unknown_label(&mut self, schema: &'a Schema, name: &Name, is_node: bool) -> Option<&'a str> {
        let (code, name_kind) = if is_node {
            (DiagnosticCode::UnknownLabel, "label")
        } else {
            (DiagnosticCode::UnknownType, "relationship type")
        };
        let mut help = String::new();
        if self.may_suggest() {
            let suggestion = words::find_nearest(&name.text, &mut list_schema_names(schema, is_node));
            suggestion.filter(|_| is_node).into_iter().for_each(|label| self.record_label(label));
            help = match suggestion {
                _ if list_schema_names(schema, !is_node).any(|other| other == name.text) => {
                    if is_node { "it is a relationship type: `-[:T]->`" } else { "it is a label: `(n:Label)`" }.into()
                }
                Some(suggestion) => format!("did you mean `{suggestion}`?"),
                None => format!("there are {}", format_name_list(&mut list_schema_names(schema, is_node))),
            };
        }
        self.report_error(code, &name.span, &format!("there is no {name_kind} `{}`", name.text), &help);
        let lower = name.text.to_lower_case();
        let is_match = |known: &&str| {
            if known.is_ascii() { known.eq_ignore_ascii_case(&lower) } else { known.to_lower_case() == lower }
        };
        let mut candidates = list_schema_names(schema, is_node).filter(is_match);
        let unique = candidates.next().filter(|&first| candidates.all(|other| other == first))?;
        self.add_edit(name.span.clone(), &self.spec.quote_identifier(unique));
        Some(unique)
    }

    /// Adds `label` to the labels that the query reads or that a diagnostic suggests.
    pub(super) fn record_label(&mut self, label: &str) {
        let is_label = || self.schema.is_some_and(|schema| schema.nodes.iter().any(|node| node.label == label));
        if !self.analysis.tables.iter().any(|recorded| recorded == label) && is_label() {
            self.analysis.tables.push(label.into());
        }
    }

    /// `n:Label` as a condition.
    pub(super) fn check_label_test(&mut self, subject: &'a Expr<'a>, label: &'a Label<'a>, span: &Span) -> Value {
        let value = self.infer_value(subject);
        self.check_dynamic_labels(label);
        self.require_type(value.is_element(), value, &subject.span, "a node");
        self.reject_untracked_element(value, &subject.span);
        let is_relationship = value.is_kind(Kind::Relationship);
        let names = if value.is_element() { self.check_label_expression(label, !is_relationship) } else { None }
            .unwrap_or_default();
        let function = match () {
            _ if self.report_if_unsupported(&feature::LABEL_TEST, span) => "label(",
            _ if is_relationship && self.report_if_unsupported(&feature::TYPE_AS_LABEL, span) => "type(",
            _ => "",
        };
        if let Some(label_names) = label.flatten_names(true).filter(|_| !function.is_empty()) {
            let format_literal = |name: &Name| {
                format_string_literal(
                    names.iter().find(|known| self.scope.is_same_name(known, &name.text)).unwrap_or(&&*name.text),
                )
            };
            let literals: Vec<String> = label_names.into_iter().map(format_literal).collect();
            if self.schema.is_none() || literals.len() == names.len() {
                let (before, after) = self.build_null_guard(subject);
                self.add_wrapping_edits(
                    span,
                    &subject.span,
                    &(before + function),
                    &format!(") IN [{}]{after}", literals.join(", ")),
                );
            }
        }
        // Where the test holds, the node has those labels' properties too.
        if let Some(labels) =
            value.entity.map(|entity| &mut self.entities[entity].labels).filter(|labels| !labels.is_empty())
        {
            extend_unique(labels, names);
        }
        Kind::Boolean.into()
    }
}

#[cfg(test)]
mod tests {
    use crate::check::graph::testing::*;

    #[test]
    fn names_are_validated_and_only_their_case_is_fixed() {
        assert_outcomes(
            Neo4j,
            &[
                ("MATCH (p:person)-[:knows]->(q) RETURN q", "MATCH (p:Person)-[:KNOWS]->(q) RETURN q"),
                ("MATCH (p:Persons) RETURN p", "unknown-label"),
                ("MATCH (p:Person|!Robot) RETURN p", "unknown-label"),
                ("MATCH (p) WHERE p:Robot RETURN p", "unknown-label"),
                ("MATCH ()-[:LIKES]->() RETURN 1", "unknown-type"),
                ("MATCH ()-[r]->() WHERE r:KNOWS RETURN r", "ok"),
            ],
        );
        assert_outcomes(
            Ladybug,
            &[
                ("MATCH (p:person)-[:knows]->(q) RETURN q.NAME", "ok"),
                ("MATCH (p) WHERE p:person RETURN p", "MATCH (p) WHERE label(p) IN ['Person'] RETURN p"),
            ],
        );
        assert_outcomes(
            Gql,
            &[("MATCH ()-[r]->() WHERE r:KNOWS RETURN r", "MATCH ()-[r]->() WHERE type(r) IN ['KNOWS'] RETURN r")],
        );
    }
}
