//! Binds the variables of a pattern, and runs the checks on its elements in order.

use super::checker::Checker;
use super::label_sets::extend_unique;
use super::pattern_sites::PatternForm;
use super::state::{Entity, Hop, Pattern, PatternElement};
use super::value::{Kind, Value};
use crate::diagnostic::{DiagnosticCode, Span};
use crate::dialect::graph::feature;
use crate::syntax::graph::*;

impl<'a> Checker<'a> {
    pub(super) fn check_match(&mut self, match_clause: &'a Match<'a>) {
        self.check_inline_filter_support(match_clause);
        let pattern = self.bind_pattern(
            &match_clause.paths,
            match_clause.filter.as_ref(),
            match_clause.repeatable,
            PatternForm::Filterable,
        );
        let (search_values, score) = &match_clause.search;
        self.check_exposed_operands(&mut search_values.iter(), Kind::Unknown);
        score.iter().for_each(|score| self.declare_variable(score, Kind::Float.into()));
        match_clause.filter.iter().for_each(|filter| self.check_filter(filter));
        for span in match_clause.hint.iter().chain(match_clause.yields.first().map(|name| &name.span)) {
            self.reject_unanalyzable(span, "this clause");
        }
        match_clause.yields.iter().for_each(|name| _ = self.resolve_variable(name));
        // Label constraints from an OPTIONAL MATCH do not apply after it.
        for pattern_element in pattern.elements.iter().filter(|_| match_clause.optional) {
            self.optional_origins |=
                if pattern_element.previous_value.is_none() { pattern_element.value.origin } else { 0 };
            if let Some((scope_index, previous)) = pattern_element.scope_index.zip(pattern_element.previous_value) {
                self.scope.entries[scope_index].value.entity = previous.entity;
            }
        }
    }

    /// Checks a pattern in an expression. Returns the value of `map`, or of the path if `map` is `None`.
    pub(super) fn check_pattern_expression(
        &mut self,
        path: &'a Path<'a>,
        filter: Option<&'a Expr<'a>>,
        map: Option<&'a Expr<'a>>,
    ) -> Value {
        let outer_components = std::mem::take(&mut self.origins.components);
        let value = self.with_local_scope(&mut |checker| {
            let form = if map.is_some() { PatternForm::Filterable } else { PatternForm::Value };
            let pattern = checker.bind_pattern(std::slice::from_ref(path), filter, false, form);
            let was_in_condition = checker.set_in_condition(true);
            filter.into_iter().for_each(|filter| _ = checker.check_condition(filter, false));
            checker.set_in_condition(was_in_condition);
            map.map_or(checker.infer_path_value(&pattern.elements), |map| checker.infer_value(map))
        });
        self.origins.components = outer_components;
        value
    }

    fn bind_pattern(
        &mut self,
        paths: &'a [Path<'a>],
        filter: Option<&'a Expr<'a>>,
        is_repeatable: bool,
        form: PatternForm,
    ) -> Pattern<'a> {
        let mut pattern = Pattern { scope_length: self.scope.len(), is_repeatable, ..Pattern::default() };
        pattern.elements.reserve(paths.iter().map(|path| path.elements.len()).sum());
        let outer = self.origins.used_origins;
        let mut origins = 0;
        let mut ranges = Vec::new();
        for path in paths {
            let origin = self.origins.allocate_origin();
            self.origins.used_origins = origin;
            let first_element = pattern.elements.len();
            self.flatten_path(path, None, false, origin, &mut pattern);
            ranges.extend(self.rewrite_input.is_some().then_some((path, first_element..pattern.elements.len())));
            self.origins.merge_components(false);
            origins |= self.origins.used_origins;
        }
        self.check_directions(&pattern);
        self.check_pattern_access(&mut pattern);
        self.record_pattern(&ranges, &pattern, filter, form);
        for (path, pattern_elements, _) in &pattern.paths {
            if let Some(name) = &path.variable {
                if self.scope.find_variable(&name.text).is_some_and(|index| !self.scope.is_dropped(index)) {
                    self.report_redeclaration(name);
                }
                self.scope.push(&name.text, self.infer_path_value(&pattern.elements[pattern_elements.clone()]), None);
            }
        }
        let was_in_condition = self.set_in_condition(true);
        for pattern_element in &pattern.elements {
            self.origins.used_origins = pattern_element.value.origin;
            self.check_element_constraints(pattern_element);
        }
        for hop in &pattern.hops {
            self.check_search_options(hop, pattern.elements[hop.element_index].value);
        }
        self.set_in_condition(was_in_condition);
        pattern.paths.iter().filter_map(|path| path.2).for_each(|filter| self.check_filter(filter));
        self.convert_repeated_to_lists(&pattern);
        self.origins.used_origins = outer | origins;
        pattern
    }

    fn flatten_path(
        &mut self,
        path: &'a Path<'a>,
        filter: Option<&'a Expr<'a>>,
        is_repeated: bool,
        origin: u64,
        pattern: &mut Pattern<'a>,
    ) {
        let first = pattern.elements.len();
        let mut previous_node = None;
        for element in &path.elements {
            let element_index = pattern.elements.len();
            match element {
                Element::Node(element_pattern) => {
                    self.bind_element(element_pattern, Kind::Node, is_repeated, origin, pattern);
                    if let Some(hop) = pattern
                        .hops
                        .last_mut()
                        .filter(|hop| hop.element_index + 1 == element_index && element_index > first)
                    {
                        hop.right = Some(element_index);
                    }
                    previous_node = Some(element_index);
                }
                Element::Relationship(relationship) => {
                    self.check_path_length(relationship);
                    self.bind_element(&relationship.element, Kind::Relationship, is_repeated, origin, pattern);
                    pattern.hops.push(Hop { relationship, element_index, left: previous_node.take(), right: None });
                }
                Element::Group(group) => {
                    self.flatten_path(
                        &group.path,
                        group.filter.as_ref(),
                        is_repeated || group.repeat.is_some(),
                        origin,
                        pattern,
                    );
                    previous_node = None;
                }
            }
        }
        self.check_unbounded_walk(path);
        if path.selector.is_some()
            && pattern.elements[first..].iter().any(|pattern_element| {
                pattern_element.value.is_kind(Kind::Node) && pattern_element.previous_value.is_none()
            })
        {
            self.report_if_unsupported(&feature::SHORTEST_OF_NEW_NODES, &path.span);
        }
        pattern.paths.push((path, first..pattern.elements.len(), filter));
    }

    fn check_path_length(&mut self, relationship: &Relationship) {
        let Some(Repeat { min, max, span, .. }) = &relationship.repeat else { return };
        if max.is_some_and(|max| max < *min) {
            let message = "the minimum path length exceeds the maximum";
            self.report_warning(
                DiagnosticCode::SuspectContradiction,
                span,
                message,
                "put the smaller number first",
                true,
            );
        } else if max.unwrap_or(*min) > 30 {
            self.report_if_unsupported(&feature::LONG_PATH, span);
        }
    }

    fn bind_element(
        &mut self,
        element_pattern: &'a ElementPattern<'a>,
        kind: Kind,
        is_repeated: bool,
        origin: u64,
        pattern: &mut Pattern<'a>,
    ) {
        let explicit_names =
            element_pattern.label.as_ref().and_then(|label| self.check_label_expression(label, kind == Kind::Node));
        _ = is_repeated
            && kind == Kind::Node
            && element_pattern.label.is_some()
            && self.report_if_unsupported(&feature::LABEL_IN_GROUP, &element_pattern.span);
        let value = Value { kind, origin, entity: Some(self.entities.len()), ..Value::default() };
        let mut pattern_element = PatternElement {
            element_pattern,
            value,
            entity: self.entities.len(),
            scope_index: None,
            previous_value: None,
            is_bound: false,
            is_repeated,
        };
        self.entities.push(Entity::default());
        if let Some(name) = &element_pattern.variable {
            let existing_index = self.scope.find_variable(&name.text);
            match existing_index.filter(|&index| !self.scope.is_dropped(index)) {
                Some(index) => self.bind_existing_variable(name, index, &mut pattern_element, pattern),
                None => {
                    pattern_element.value.hidden_property_mask =
                        existing_index.map_or(0, |index| self.scope.entries[index].value.hidden_property_mask)
                }
            }
            pattern_element.scope_index =
                pattern_element.scope_index.or_else(|| Some(self.scope.push(&name.text, pattern_element.value, None)));
            if self.scope.has_changed_kind(&name.text) {
                self.report_redeclaration(name);
            }
        }
        if let Some(explicit_names) = explicit_names {
            self.add_explicit_labels(&pattern_element, explicit_names);
        }
        pattern.elements.push(pattern_element);
    }

    /// Binds `pattern_element` to the existing variable at scope index `index`.
    fn bind_existing_variable(
        &mut self,
        name: &Name,
        index: usize,
        pattern_element: &mut PatternElement<'a>,
        pattern: &Pattern<'a>,
    ) {
        let (previous, kind) = (self.resolve_variable(name), pattern_element.value.kind);
        let is_list_of_hops = kind == Kind::Relationship
            && previous.is_list()
            && self.get_source(&pattern_element.element_pattern.span).contains('*');
        if !previous.is_kind(kind) && previous.is_certain() && !is_list_of_hops {
            let message = format!(
                "`{}` is {}, not {}",
                name.text,
                previous.describe_type(),
                pattern_element.value.describe_type()
            );
            return self.report_error(DiagnosticCode::VariableConflict, &name.span, &message, "use another name");
        }
        if !previous.is_kind(kind) {
            self.reject_unanalyzable(&name.span, "a value that may not be a node or relationship");
        }
        if kind == Kind::Relationship
            && !(index < pattern.scope_length && self.spec.supports(&feature::RELATIONSHIP_AS_PATTERN))
            && !pattern.is_repeatable
        {
            self.report_if_unsupported(
                if index < pattern.scope_length {
                    &feature::RELATIONSHIP_AS_PATTERN
                } else {
                    &feature::REPEATED_RELATIONSHIP
                },
                &name.span,
            );
        }
        pattern_element.value.origin = previous.origin;
        if index >= pattern.scope_length {
            (pattern_element.entity, pattern_element.scope_index) =
                (previous.entity.unwrap_or(pattern_element.entity), Some(index));
            pattern_element.value.entity = Some(pattern_element.entity);
            return;
        }
        if let Some(entity) = previous.entity {
            let known = &self.entities[entity];
            self.entities[pattern_element.entity] =
                Entity { is_certain: !known.labels.is_empty() && known.is_certain, ..known.clone() };
        }
        let frame = &self.scope.frame;
        pattern_element.is_bound = index >= frame.ambiguous_below && !frame.unprojected.contains(&index);
        (pattern_element.previous_value, pattern_element.value.hidden_property_mask) =
            (Some(previous), previous.hidden_property_mask);
    }

    fn add_explicit_labels(&mut self, pattern_element: &PatternElement<'a>, explicit_names: Vec<&'a str>) {
        let entity = &self.entities[pattern_element.entity];
        let adds_label = !entity.labels.is_empty() && explicit_names.iter().any(|label| !entity.labels.contains(label));
        if adds_label && !self.spec.supports(&feature::SEVERAL_LABELS) {
            // Ladybug then lets the variable match either label, in earlier clauses too.
            self.reject_unanalyzable(&pattern_element.element_pattern.span, "a second label for one variable");
        }
        let entity = &mut self.entities[pattern_element.entity];
        if entity.is_explicit {
            extend_unique(&mut entity.labels, explicit_names);
        } else {
            *entity = Entity { labels: explicit_names, is_explicit: true, is_certain: true };
        }
    }

    /// Checks an element's property map and inline WHERE.
    fn check_element_constraints(&mut self, pattern_element: &PatternElement<'a>) {
        pattern_element.element_pattern.label.iter().for_each(|label| self.check_dynamic_labels(label));
        if let Some(Expr { kind: ExprKind::Map(entries), .. }) = pattern_element.element_pattern.properties.as_deref() {
            for (key, expected) in entries {
                // A masked property is null and equals nothing, so excluding the element is exact.
                self.record_read(pattern_element.value, Some(&key.text));
                let stored = self.resolve_property(pattern_element.value, key, true);
                self.infer_exposed_value(expected);
                self.check_scoped_map_entry(pattern_element.value, key, expected);
                let in_filter = std::mem::replace(&mut self.position.in_filter, true);
                self.check_comparison_types(stored, expected, &(key.span.start..expected.span.end));
                self.position.in_filter = in_filter;
                let form =
                    crate::check::ComparisonForm { group: key.span.start, is_required: true, ..Default::default() };
                self.record_compared_literals(pattern_element.value, key, std::slice::from_ref(expected), &form);
            }
            self.origins.merge_components(true);
        }
        pattern_element.element_pattern.filter.iter().for_each(|filter| self.check_filter(filter));
    }

    fn check_search_options(&mut self, hop: &Hop<'a>, relationship: Value) {
        let Some(search) = &hop.relationship.search else { return };
        search.weight.iter().for_each(|weight| _ = self.resolve_property(relationship, weight, true));
        self.with_local_scope(&mut |checker| {
            if let Some((each_relationship, each_node)) = &search.variables {
                checker.shadow_variable(each_relationship, relationship);
                checker.shadow_variable(
                    each_node,
                    Value { hidden_property_mask: relationship.hidden_property_mask, ..Kind::Node.into() },
                );
            }
            checker.check_exposed_operands(&mut search.values.iter(), Kind::Unknown)
        });
    }

    /// Outside its quantified pattern, a variable is a list of all matches.
    fn convert_repeated_to_lists(&mut self, pattern: &Pattern<'a>) {
        let repeated_hops = pattern
            .hops
            .iter()
            .filter(|hop| hop.relationship.repeat.is_some())
            .map(|hop| &pattern.elements[hop.element_index]);
        let is_path = !self.spec.supports(&feature::RELATIONSHIP_LIST);
        for pattern_element in
            pattern.elements.iter().filter(|pattern_element| pattern_element.is_repeated).chain(repeated_hops)
        {
            if let Some(entry) = pattern_element.scope_index.map(|scope_index| &mut self.scope.entries[scope_index]) {
                entry.value = if is_path {
                    Value { kind: Kind::Path, ..pattern_element.value }
                } else {
                    pattern_element.value.wrap_in_list()
                };
            }
        }
    }

    pub(super) fn check_pattern_predicate(&mut self, path: &'a Path<'a>, is_top_level: bool) {
        self.check_pattern_predicate_support(path, is_top_level);
        self.check_pattern_expression(path, None, None);
        self.record_predicate(path, &path.span);
    }

    pub(super) fn infer_pattern_value(&mut self, path: &'a Path<'a>, span: &Span) -> Value {
        let value = self.check_pattern_expression(path, None, None);
        if path.selector.is_some() {
            let is_undirected = |element: &Element| matches!(element, Element::Relationship(relationship) if relationship.direction == Direction::Either);
            _ = path.elements.iter().any(is_undirected)
                && self.report_if_unsupported(&feature::UNDIRECTED_SHORTEST, span);
            return if path.selector == Some(Selector::Shortest) { value } else { value.wrap_in_list() };
        }
        if !self.report_if_unsupported(&feature::PATTERN_VALUE, span) {
            self.check_pattern_value_support(path);
        }
        if self.spec.supports(&feature::PATTERN_SIZE) { value.wrap_in_list() } else { Value::default() }
    }
    fn infer_path_value(&self, pattern_elements: &[PatternElement]) -> Value {
        let (mask, origin) =
            pattern_elements.iter().fold((self.get_merged_columns_mask(), 0), |all, pattern_element| {
                (all.0 | pattern_element.value.hidden_property_mask, all.1 | pattern_element.value.origin)
            });
        Value { hidden_property_mask: mask, origin, ..Kind::Path.into() }
    }
}

#[cfg(test)]
mod tests {
    use crate::check::graph::testing::*;

    #[test]
    fn a_variable_keeps_its_kind() {
        assert_outcomes(
            Neo4j,
            &[
                ("MATCH ()-[r]-() MATCH (r) RETURN r", "variable-conflict"),
                ("MATCH p = (p)-->() RETURN p", "variable-conflict"),
                ("WITH 1 AS n MATCH (n) RETURN n", "variable-conflict"),
                ("MATCH (a)-[r]->()-[r]->(a) RETURN r", "unsupported"),
                ("MATCH ()-[r:KNOWS*2]->() RETURN r.since", "type-mismatch"),
                ("MATCH ((a)-[r:KNOWS]->(b) WHERE r.since > a.age){1,2} RETURN [x IN b | x.name]", "ok"),
            ],
        );
    }

    #[test]
    fn an_optional_pattern_does_not_narrow_bound_variables() {
        assert_outcomes(
            Neo4j,
            &[
                ("MATCH (n) OPTIONAL MATCH (n)-[:KNOWS]->() RETURN n.founded", "ok"),
                ("MATCH (n) WHERE NOT (n)-[:KNOWS]->() RETURN n.founded", "ok"),
                ("MATCH (n) MATCH (n)-[:KNOWS]->() RETURN n.founded", "unknown-property"),
            ],
        );
    }
}
