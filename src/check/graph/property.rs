//! Validates properties against the schema, and records the string literals that they are compared with.

use super::checker::{Checker, format_name_list};
use super::value::{Kind, Value};
use crate::diagnostic::{DiagnosticCode, Span};
use crate::dialect::graph::feature;
use crate::schema::{Properties, Schema};
use crate::syntax::graph::*;
use crate::text::words;

/// A label or type, with its properties where they are known.
type ElementType<'a> = (&'a str, Option<&'a Properties>);

/// Every label, or every type once for each pair of end labels.
fn list_element_types(schema: &Schema, is_node: bool) -> impl Iterator<Item = ElementType<'_>> {
    let (nodes, relationships) =
        if is_node { (&schema.nodes[..], &[][..]) } else { (&[][..], &schema.relationships[..]) };
    let nodes = nodes.iter().map(|node| (node.label.as_str(), node.properties.as_ref()));
    nodes.chain(relationships.iter().map(|kind| (kind.name.as_str(), kind.properties.as_ref())))
}

impl<'a> Checker<'a> {
    /// The labels or types that `element` may have.
    pub(super) fn get_element_types(&self, element: Value) -> Vec<ElementType<'a>> {
        let Some(schema) = self.schema else { return Vec::new() };
        let labels = element.entity.map_or(&[][..], |entity| &self.entities[entity].labels);
        let is_node = element.kind == Kind::Node;
        let labels = if is_node { super::label_sets::add_overlapping_labels(schema, labels) } else { labels.into() };
        list_element_types(schema, is_node).filter(|owner| labels.is_empty() || labels.contains(&owner.0)).collect()
    }

    pub(super) fn find_property(
        &self,
        properties: Option<&'a Properties>,
        name: &str,
    ) -> Option<(&'a String, &'a String)> {
        properties?.iter().find(|(key, _)| self.scope.is_same_name(key, name))
    }

    pub(super) fn check_property_access(&mut self, owner: &'a Expr<'a>, name: &Name, span: &Span) -> Value {
        let value = self.infer_value(owner);
        if let Some(last) = self.position.uses.last_mut().filter(|last| last.1 == owner.span) {
            last.2 = span.clone();
        }
        if value.is_element() {
            self.mask_property_read(owner, value, name, Some(span));
            return self.resolve_property(value, name, true);
        }
        if matches!(value.kind, Kind::Node | Kind::Relationship) && self.spec.supports(&feature::LIST_PROPERTY) {
            self.mask_property_read(owner, value, name, Some(span));
            return Value {
                is_from_schema: false,
                ..self.resolve_property(value.get_list_item(), name, true).wrap_in_list()
            };
        }
        if value.is_kind(Kind::Temporal) {
            self.check_temporal_field_support(owner, name, span);
        }
        if self.require_type(
            value.is_kind(Kind::Map) || value.is_kind(Kind::Temporal),
            value,
            &owner.span,
            "a node, relationship or map",
        ) {
            return Value::default();
        }
        self.reject_untracked_element(value, &owner.span);
        self.track_or_expose(false, value, &owner.span)
    }

    pub(super) fn check_index_access(&mut self, owner: &'a Expr<'a>, index: &'a Expr<'a>, span: &Span) -> Value {
        let value = self.infer_value(owner);
        if let ExprKind::String(key) = &index.kind {
            if self.report_if_unsupported(&feature::KEY_INDEX, span) {
                self.add_edit(owner.span.end..span.end, &format!(".{}", self.spec.quote_identifier(key)));
            }
            if value.is_element() {
                let name = Name { text: key.clone(), span: index.span.clone() };
                self.mask_property_read(owner, value, &name, Some(span));
                return self.resolve_property(value, &name, false);
            }
        }
        self.infer_exposed_value(index);
        self.check_list_access_support(owner, Some(index));
        self.check_relationship_list_support(value, &owner.span);
        if value.is_list() {
            return value.get_list_item();
        }
        self.reject_untracked_element(value, &owner.span);
        self.track_or_expose(false, value, &owner.span)
    }

    pub(super) fn check_map_projection(
        &mut self,
        subject: &'a Expr<'a>,
        items: &'a [MapItem<'a>],
        span: &Span,
    ) -> Value {
        let value = self.infer_value(subject);
        self.check_map_projection_support(subject, value, items, span);
        for item in items {
            match item {
                MapItem::Property(name) if value.is_element() => {
                    self.mask_property_read(subject, value, name, None);
                    self.resolve_property(value, name, true);
                }
                MapItem::Entry(_, entry) => _ = self.infer_exposed_value(entry),
                _ => self.check_hidden_exposure(value, &subject.span),
            }
        }
        Kind::Map.into()
    }

    /// Infers the value of a property of `element`. `is_identifier` is false if `name` is a string literal.
    pub(super) fn resolve_property(&mut self, element: Value, name: &Name, is_identifier: bool) -> Value {
        self.origins.read_origins |= element.origin;
        let owners = self.get_element_types(element);
        let mut declared = owners.iter().filter_map(|owner| self.find_property(owner.1, &name.text));
        let first = declared.next().map(|property| property.1);
        let value =
            first.filter(|&first| declared.all(|other| other.1 == first)).map(|first| Value::from_type_name(first));
        let is_hidden = self.is_hidden_property(element, &name.text, first.is_some());
        if first.is_some() && is_hidden {
            let message = format!("`{}` cannot be read from everything that this may match", name.text);
            self.report_error(
                DiagnosticCode::Hidden,
                &name.span,
                &message,
                "specify one label or type that has this property",
            );
        } else if first.is_none() && (is_hidden || !self.is_built_in(element, &name.text)) {
            let is_unlisted = owners.is_empty() || owners.iter().any(|owner| owner.1.is_none());
            if is_hidden || !is_unlisted {
                self.report_unknown_property(element, name, &owners, is_identifier, is_hidden);
            }
        }
        value.unwrap_or(Value { is_from_schema: true, ..Value::default() })
    }

    fn is_built_in(&self, element: Value, name: &str) -> bool {
        let is_available = element.is_item || self.spec.supports(&feature::BUILT_IN_PROPERTY);
        is_available && self.spec.built_in_properties.iter().any(|built_in| self.scope.is_same_name(built_in, name))
    }

    fn report_unknown_property(
        &mut self,
        element: Value,
        name: &Name,
        owners: &[ElementType<'a>],
        is_identifier: bool,
        is_hidden: bool,
    ) {
        let Some(schema) = self.schema else { return };
        let is_node = element.kind == Kind::Node;
        let keys = || owners.iter().filter_map(|owner| owner.1).flat_map(Properties::keys).map(String::as_str);
        let message = match element.entity.map_or(&[][..], |entity| &self.entities[entity].labels) {
            [] => format!("no {} has a property `{}`", if is_node { "node" } else { "relationship" }, name.text),
            [unique] => format!("`{unique}` has no property `{}`", name.text),
            labels => {
                format!("none of {} has a property `{}`", format_name_list(&mut labels.iter().copied()), name.text)
            }
        };
        let mut candidates = keys().filter(|key| key.eq_ignore_ascii_case(&name.text));
        let unique = candidates.next().filter(|&first| candidates.all(|other| other == first));
        let is_known_key = schema.property_keys.iter().any(|key| *key == name.text);
        let may_exist =
            schema.sampled && !is_hidden && (is_known_key || schema.property_keys.is_empty() && unique.is_none());

        let (mut help, mut declaring_types) = (String::new(), Vec::new());
        if self.may_suggest() {
            let element_types = list_element_types(schema, true).chain(list_element_types(schema, false));
            declaring_types = element_types
                .filter(|owner| self.find_property(owner.1, &name.text).is_some())
                .map(|owner| owner.0)
                .collect();
            help = match words::find_nearest(&name.text, &mut keys()) {
                Some(suggestion) if declaring_types.is_empty() => format!("did you mean `{suggestion}`?"),
                _ if declaring_types.is_empty() => format!("it has {}", format_name_list(&mut keys())),
                _ => format!(
                    "it has {}; `{}` is on {}",
                    format_name_list(&mut keys()),
                    name.text,
                    format_name_list(&mut declaring_types.iter().copied())
                ),
            };
            declaring_types.iter().take(3).for_each(|declaring_type| self.record_label(declaring_type));
        }
        let labels = element.entity.map_or(&[][..], |entity| &self.entities[entity].labels);
        let may_overlap = is_node
            && !is_hidden
            && self.spec.supports(&feature::SEVERAL_LABELS)
            && super::label_sets::add_similar_labels(schema, labels)
                .iter()
                .any(|label| declaring_types.contains(label));
        if may_exist || may_overlap {
            let message = if may_exist {
                format!("in the sample, {message}")
            } else {
                message + ", unless it has a second label"
            };
            return self.report_warning(
                DiagnosticCode::SuspectProperty,
                &name.span,
                &message,
                &help,
                !declaring_types.is_empty(),
            );
        }
        self.report_error(DiagnosticCode::UnknownProperty, &name.span, &message, &help);
        if let Some(unique) = unique.filter(|_| is_identifier) {
            self.add_edit(name.span.clone(), &self.spec.quote_identifier(unique));
        }
    }

    /// Records and checks a comparison between `left` and `right`.
    pub(super) fn check_comparison(
        &mut self,
        operator: Operator,
        left: (&Expr, Value),
        right: (&Expr, Value),
        span: &Span,
    ) {
        for ((operand, value), (other, _)) in [(left, right), (right, left)] {
            if operator.is_comparison() {
                self.check_comparison_types(value, other, span);
            }
            self.record_comparison(operator, operand, other, span);
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::check::Subject;
    use crate::check::graph::testing::*;

    #[test]
    fn each_label_has_its_own_properties() {
        assert_outcomes(
            Neo4j,
            &[
                ("MATCH (c:Company) RETURN c.age", "unknown-property"),
                ("MATCH (c:Company {age: 3}) RETURN c", "unknown-property"),
                ("MATCH (:Person)-[:WORKS_AT]->(c) RETURN c.age", "unknown-property"),
                ("MATCH (c:Company) WITH collect(c) AS all UNWIND all AS x RETURN x {.age}", "unknown-property"),
                ("MATCH ()-[r:WORKS_AT]->() RETURN r['since']", "unknown-property"),
                ("MATCH (n) RETURN n.age, n.founded", "ok"),
                ("MATCH (n) RETURN n.colour", "unknown-property"),
                ("MATCH (p:Person) RETURN p.stage", "ok"),
                ("MATCH (c:Company) WHERE c:Person RETURN c.age", "ok"),
                ("MATCH (p:Person) RETURN p.Name", "MATCH (p:Person) RETURN p.name"),
                ("MATCH (p:Person) RETURN p.nmae", "unknown-property"),
            ],
        );
        let help = analyze_fixture_query(Neo4j, "MATCH (c:Company) RETURN c.age").diagnostics.remove(0).help.unwrap();
        assert_eq!(help, "it has `name`, `founded`; `age` is on `Person`");
    }

    #[test]
    fn a_label_that_may_share_nodes_with_another_gives_only_a_warning() {
        let schema = serde_json::json!({
            "nodes": [
                {"label": "Member", "properties": {"name": "STRING"}},
                {"label": "Host", "properties": {"name": "STRING", "guests": "INTEGER"}},
                {"label": "Event", "properties": {"name": "STRING", "seats": "INTEGER"}},
            ],
            "relationships": [
                {"type": "JOINS", "from": "Member", "to": "Event"},
                {"type": "JOINS", "from": "Host", "to": "Event"},
                {"type": "RUNS", "from": "Host", "to": "Event"},
            ],
        });
        let visible = VisibleSchema::unrestricted(serde_json::from_value(schema).unwrap());
        let query = "MATCH (m:Member) RETURN m.guests";
        assert_outcomes_on(
            &visible,
            Neo4j,
            &[
                (query, "suspect-property"),
                ("MATCH (m:Member)-[:RUNS]->(e:Event) RETURN m", "suspect-pattern"),
                ("MATCH (m:Member) RETURN m.seats", "unknown-property"),
            ],
        );
        assert_outcomes_on(&visible, Ladybug, &[(query, "unknown-property")]);
    }

    #[test]
    fn a_property_missing_from_the_sample_is_only_a_warning() {
        let mut schema = create_schema();
        (schema.sampled, schema.property_keys) = (true, vec!["nickname".into(), "Name".into()]);
        assert_outcomes_on(
            &VisibleSchema::unrestricted(schema),
            Falkordb,
            &[
                ("MATCH (p:Person) RETURN p.nickname", "suspect-property"),
                ("MATCH (p:Person) RETURN p.Name", "suspect-property"),
                ("MATCH (p:Person) RETURN p.colour", "unknown-property"),
            ],
        );
    }

    #[test]
    fn compared_string_literals_are_recorded_with_their_label_or_type() {
        let text =
            "MATCH (p:person {NAME: 'a'})-[r:WORKS_AT]->(c) WHERE 'b' = c.name AND r.role IN ['c', 'd'] RETURN p";
        let result = analyze_fixture_query(Ladybug, text);
        let seen: Vec<_> = result.comparisons.iter().map(|c| (&c.subject, &*c.column, &text[c.span.clone()])).collect();
        let (person, company) = (Subject::Label("Person".into()), Subject::Label("Company".into()));
        let works = Subject::Relationship("WORKS_AT".into());
        assert_eq!(
            seen,
            [(&person, "name", "'a'"), (&company, "name", "'b'"), (&works, "role", "'c'"), (&works, "role", "'d'")]
        );
        assert_eq!(result.tables, ["Person", "Company"]);
    }
}
