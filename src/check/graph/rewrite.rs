//! Unsupported syntax whose fix spans several tokens or depends on the scope.

use super::checker::Checker;
use super::state::QueryRole;
use super::value::{Kind, Value};
use crate::diagnostic::Span;
use crate::dialect::graph::feature;
use crate::syntax::graph::*;

fn list_element_patterns<'a>(path: &'a Path<'a>) -> impl Iterator<Item = (&'a ElementPattern<'a>, bool)> {
    path.elements.iter().filter_map(|element| match element {
        Element::Node(element_pattern) => Some((element_pattern, false)),
        Element::Relationship(relationship) => Some((&relationship.element, relationship.repeat.is_some())),
        Element::Group(_) => None,
    })
}

/// The path and filter of a query that is one MATCH of one path.
fn get_single_match<'a>(query: &'a Query<'a>) -> Option<(&'a Path<'a>, Option<&'a Expr<'a>>)> {
    let [Part { clauses, .. }] = &query.parts[..] else { return None };
    let [Clause { kind: ClauseKind::Match(Match { optional: false, paths, filter, .. }), .. }] = &clauses[..] else {
        return None;
    };
    let [path] = &paths[..] else { return None };
    Some((path, filter.as_ref()))
}

fn get_span_through_filter(path: &Path, filter: Option<&Expr>) -> Span {
    path.span.start..filter.map_or(path.span.end, |filter| filter.span.end)
}

impl<'a> Checker<'a> {
    fn find_unbound_variable(&self, path: &'a Path<'a>) -> Option<&'a Name<'a>> {
        let mut names = path
            .variable
            .iter()
            .chain(list_element_patterns(path).filter_map(|element_pattern| element_pattern.0.variable.as_ref()));
        names.find(|name| self.scope.find_variable(&name.text).is_none())
    }

    /// Checks engine support for a pattern used as a predicate.
    pub(super) fn check_pattern_predicate_support(&mut self, path: &'a Path<'a>, is_top_level: bool) {
        let span = &path.span;
        let new_name = self.find_unbound_variable(path);
        if self.report_if_unsupported(&feature::PATTERN_PREDICATE, span)
            || new_name.is_some_and(|name| self.report_if_unsupported(&feature::NEW_NAME_IN_PATTERN, &name.span))
        {
            if self.spec.supports(&feature::SUBQUERY_EXPRESSION) {
                self.add_wrapping_edits(span, span, "EXISTS { MATCH ", " }");
            }
        // FalkorDB treats the pattern's list of paths as true, or crashes under XOR.
        } else if !is_top_level
            && self.report_if_unsupported(&feature::NESTED_PATTERN_TEST, span)
            && self.position.in_item
        {
            self.add_wrapping_edits(span, span, "(size(", ") > 0)");
        }
    }

    pub(super) fn check_pattern_value_support(&mut self, path: &'a Path<'a>) {
        if !self.position.in_item {
            self.report_if_unsupported(&feature::PATTERN_OUTSIDE_ITEM, &path.span);
        }
    }

    pub(super) fn check_pattern_comprehension_support(&mut self, span: &Span) {
        if !self.report_if_unsupported(&feature::PATTERN_COMPREHENSION, span) && !self.position.in_item {
            self.report_if_unsupported(&feature::PATTERN_OUTSIDE_ITEM, span);
        }
    }

    /// Checks `size` or `exists` applied to a pattern or property. Returns `None` for any other call.
    pub(super) fn check_call_support(&mut self, call: &'a Call<'a>, key: &str, span: &Span) -> Option<Value> {
        let [argument] = &call.arguments[..] else { return None };
        let kind = match (key, &argument.kind) {
            ("SIZE" | "LENGTH", ExprKind::Pattern(path))
                if path.selector.is_none() && self.report_if_unsupported(&feature::PATTERN_SIZE, span) =>
            {
                let head = if self.spec.supports(&feature::BARE_SUBQUERY) { "COUNT { " } else { "COUNT { MATCH " };
                self.add_wrapping_edits(span, &path.span, head, " }");
                self.check_pattern_expression(path, None, None);
                Kind::Integer
            }
            ("SIZE", ExprKind::PatternComprehension { path, filter, map })
                if self.report_if_unsupported(&feature::PATTERN_COMPREHENSION, span) =>
            {
                if !self.get_source(&map.span).contains('(') {
                    self.add_wrapping_edits(
                        span,
                        &get_span_through_filter(path, filter.as_deref()),
                        "COUNT { MATCH ",
                        " }",
                    );
                }
                self.check_pattern_expression(path, filter.as_deref(), Some(map));
                Kind::Integer
            }
            ("EXISTS", ExprKind::Pattern(path)) => {
                if !self.report_if_unsupported(&feature::EXISTS_PATTERN, span) {
                    self.check_pattern_predicate_support(path, true);
                } else if self.spec.supports(&feature::SUBQUERY_EXPRESSION) {
                    self.add_wrapping_edits(span, &path.span, "EXISTS { MATCH ", " }");
                } else if self.position.in_item {
                    self.add_wrapping_edits(span, &path.span, "(size(", ") > 0)");
                } else {
                    self.add_wrapping_edits(span, &path.span, " ", "");
                }
                self.check_pattern_expression(path, None, None);
                self.record_predicate(path, span);
                Kind::Boolean
            }
            ("EXISTS", ExprKind::Property(..) | ExprKind::Index(..))
                if self.report_if_unsupported(&feature::EXISTS_PROPERTY, span) =>
            {
                self.add_wrapping_edits(span, &argument.span, "(", " IS NOT NULL)");
                self.infer_value(argument);
                Kind::Boolean
            }
            _ => return None,
        };
        Some(kind.into())
    }

    pub(super) fn check_subquery_support(
        &mut self,
        kind: SubqueryKind,
        query: &'a Query<'a>,
        span: &Span,
        is_top_level: bool,
    ) {
        match kind {
            SubqueryKind::Collect => _ = self.report_if_unsupported(&feature::COLLECT_SUBQUERY, span),
            SubqueryKind::Value => _ = self.report_if_unsupported(&feature::VALUE_SUBQUERY, span),
            _ if self.report_if_unsupported(&feature::SUBQUERY_EXPRESSION, span) => match get_single_match(query) {
                Some((path, None))
                    if is_top_level && self.find_unbound_variable(path).is_none() && path.elements.len() > 1 =>
                {
                    self.add_wrapping_edits(span, &path.span, " ", "")
                }
                Some((path, filter)) if self.position.in_item => {
                    let tail = if kind == SubqueryKind::Count { " | 1]))" } else { " | 1]) > 0)" };
                    self.add_wrapping_edits(span, &get_span_through_filter(path, filter), "(size([", tail);
                }
                _ => {}
            },
            _ => {
                let clauses = || query.parts.iter().flat_map(|part| &part.clauses);
                match clauses().find(|clause| !matches!(clause.kind, ClauseKind::Match(_))) {
                    Some(other) if self.report_if_unsupported(&feature::LONG_SUBQUERY, &other.span) => {
                        if matches!(&other.kind, ClauseKind::Return(projection) if preserves_row_count(projection))
                            && query.parts.len() == 1
                        {
                            self.add_edit(other.span.clone(), "");
                        }
                    }
                    _ => clauses()
                        .nth(1)
                        .into_iter()
                        .for_each(|second| _ = self.report_if_unsupported(&feature::SEVERAL_MATCHES, &second.span)),
                }
            }
        }
    }

    pub(super) fn check_comprehension_support(&mut self, iteration: &Iteration, span: &Span) {
        if !self.report_if_unsupported(&feature::LIST_COMPREHENSION, span) {
            return;
        }
        let arrow = format!(", {} -> ", self.get_source(&iteration.variable.span));
        let steps = [("list_transform(", &iteration.map), ("list_filter(", &iteration.filter)];
        let head: String = steps.iter().filter(|step| step.1.is_some()).map(|step| step.0).collect();
        self.add_edit(span.start..iteration.list.span.start, if head.is_empty() { "(" } else { &head });
        let (mut end, mut closer) = (iteration.list.span.end, "");
        for body in iteration.filter.iter().chain(&iteration.map) {
            self.add_edit(end..body.span.start, &[closer, &arrow].concat());
            (end, closer) = (body.span.end, ")");
        }
        self.add_edit(end..span.end, ")");
    }

    pub(super) fn check_map_projection_support(
        &mut self,
        subject: &Expr,
        value: Value,
        items: &[MapItem],
        span: &Span,
    ) {
        // The projection of null is null, whereas a map literal would hold null entries.
        if !self.report_if_unsupported(&feature::MAP_PROJECTION, span)
            || subject.span.len() > 64
            || self.is_optional(value)
        {
            return;
        }
        let mut entries = Vec::new();
        for item in items {
            entries.push(match item {
                MapItem::Property(name) => {
                    format!("{0}: {1}.{0}", self.get_source(&name.span), self.get_source(&subject.span))
                }
                MapItem::Entry(key, value) => {
                    format!("{}: {}", self.get_source(&key.span), self.get_source(&value.span))
                }
                MapItem::AllProperties(_) => return,
            });
        }
        self.add_edit(span.clone(), &format!("{{{}}}", entries.join(", ")));
    }

    /// Checks engine support for a temporal field such as `date.year`.
    pub(super) fn check_temporal_field_support(&mut self, object: &Expr, field: &Name, span: &Span) {
        let part = &*field.text;
        if self.report_if_unsupported(&feature::TEMPORAL_FIELD, span)
            && matches!(part, "year" | "month" | "day" | "hour" | "minute" | "second")
        {
            let has_field_functions = self.spec.find_function("YEAR").is_some();
            self.add_wrapping_edits(
                span,
                &object.span,
                &if has_field_functions { format!("{part}(") } else { format!("date_part('{part}', ") },
                ")",
            );
        }
    }

    /// A variable-length relationship used as a list, where the engine makes it a path.
    pub(super) fn check_relationship_list_support(&mut self, value: Value, span: &Span) {
        if value.is_kind(Kind::Path)
            && value.entity.is_some()
            && self.report_if_unsupported(&feature::RELATIONSHIP_LIST, span)
        {
            self.add_wrapping_edits(span, span, "relationships(", ")");
        }
    }

    /// Checks `list[index]` and `x IN list`, whose semantics differ on Ladybug.
    pub(super) fn check_list_access_support(&mut self, list: &Expr, index: Option<&Expr>) {
        if let ExprKind::Call(call) = &list.kind
            && call.name.text.eq_ignore_ascii_case("labels")
            && self.report_if_unsupported(&feature::LABEL_LIST, &list.span)
        {
            let (before, after) = call.arguments.first().map(|node| self.build_null_guard(node)).unwrap_or_default();
            self.add_wrapping_edits(&list.span, &list.span, &format!("{before}["), &format!("]{after}"));
        }
        index.into_iter().for_each(|index| self.check_index_base(index));
    }

    /// Grafeo cannot cancel a query, and the number of undirected walks grows exponentially with their length.
    pub(super) fn check_unbounded_walk(&mut self, path: &Path) {
        let is_unbounded = |element: &Element| {
            matches!(
                element,
                Element::Relationship(Relationship {
                    direction: Direction::Either,
                    repeat: Some(Repeat { max: None, .. }),
                    ..
                })
            )
        };
        let is_unrestricted = path.selector.is_none() && path.mode.is_none() && path.elements.iter().any(is_unbounded);
        if is_unrestricted
            && self.report_if_unsupported(&feature::ENDLESS_WALK, &path.span)
            && let Some(Element::Node(first)) = path.elements.first()
        {
            self.add_edit(first.span.start..first.span.start, " TRAIL ");
        }
    }

    /// Moves each `(n WHERE …)` of a MATCH into its WHERE.
    pub(super) fn check_inline_filter_support(&mut self, match_clause: &'a Match<'a>) {
        let inline = || {
            match_clause
                .paths
                .iter()
                .flat_map(list_element_patterns)
                .filter_map(|(element_pattern, repeats)| Some((element_pattern.filter.as_deref()?, repeats)))
        };
        let (Some((first, _)), Some(last)) = (inline().next(), match_clause.paths.last()) else { return };
        let keyword = |filter: &Expr| {
            let before = self.text[..filter.span.start].trim_end();
            let start = before.len().checked_sub(5)?;
            before.get(start..)?.eq_ignore_ascii_case("where").then(|| before[..start].trim_end_matches(' ').len())
        };
        let spans: Option<Vec<Span>> =
            inline().map(|(filter, repeats)| Some(keyword(filter).filter(|_| !repeats)?..filter.span.end)).collect();
        if !self.report_if_unsupported(&feature::INLINE_WHERE, &first.span)
            || match_clause.paths.iter().any(|path| path.selector.is_some())
        {
            return;
        }
        let Some(spans) = spans else { return };
        spans.into_iter().for_each(|span| self.add_edit(span, ""));
        let moved: Vec<String> = inline().map(|(filter, _)| format!("({})", self.get_source(&filter.span))).collect();
        match &match_clause.filter {
            Some(filter) => {
                self.add_wrapping_edits(&filter.span, &filter.span, &format!("{} AND (", moved.join(" AND ")), ")")
            }
            None => self.add_edit(last.span.end..last.span.end, &format!(" WHERE {}", moved.join(" AND "))),
        }
    }

    /// Reports clause sequences that the engine does not support.
    pub(super) fn check_clause_order(&mut self, clauses: &'a [Clause<'a>], role: QueryRole) {
        let mut previous: Option<&ClauseKind> = None;
        for (index, clause) in clauses.iter().enumerate() {
            let (span, start) = (&clause.span, clause.span.start..clause.span.start);
            match (previous, &clause.kind) {
                (
                    Some(ClauseKind::Match(Match { optional: true, .. })),
                    ClauseKind::Match(Match { optional: false, .. }),
                ) => {
                    self.prefix_if_unsupported(&feature::MATCH_AFTER_OPTIONAL, span, "WITH * ");
                }
                (Some(ClauseKind::Match(_)), ClauseKind::Match(match_clause))
                    if match_clause.paths.iter().any(|path| path.selector == Some(Selector::AllShortest)) =>
                {
                    self.prefix_if_unsupported(&feature::SHORTEST_OF_NEW_NODES, span, "WITH * ");
                }
                (None, ClauseKind::With(_)) if !matches!(role, QueryRole::Call { .. }) => {
                    self.prefix_if_unsupported(&feature::LEADING_WITH, span, "FILTER true ");
                }
                (Some(ClauseKind::Procedure(procedure)), next)
                    if index == 1 && !matches!(next, ClauseKind::Return(_)) =>
                {
                    let names = procedure
                        .yields
                        .iter()
                        .map(|(column, alias)| self.get_source(&alias.as_ref().unwrap_or(column).span));
                    let names = names.collect::<Vec<_>>().join(", ");
                    let joiner = if matches!(next, ClauseKind::Page(_)) && clauses.len() == 2 { "" } else { "NEXT " };
                    if self.report_if_unsupported(&feature::LEADING_CALL, span) && !names.is_empty() {
                        self.add_edit(start, &format!("RETURN {names} {joiner}"));
                    }
                }
                _ => {}
            }
            if let ClauseKind::With(projection) | ClauseKind::Return(projection) = &clause.kind {
                if let Some(star) = projection.star.as_ref().filter(|_| !projection.items.is_empty()) {
                    self.report_if_unsupported(&feature::STAR_WITH_ITEMS, star);
                }
                let page = &projection.page;
                if matches!(clause.kind, ClauseKind::With(_))
                    && !page.order.is_empty()
                    && page.limit.is_none()
                    && page.skip.is_none()
                {
                    self.report_if_unsupported(&feature::ORDER_WITHOUT_LIMIT, &page.span);
                }
            }
            previous = Some(&clause.kind);
        }
    }
}

/// Whether `projection` preserves the row count.
fn preserves_row_count(projection: &Projection) -> bool {
    let is_simple =
        |item: &Item| matches!(item.value.kind, ExprKind::Variable(_) | ExprKind::Integer(_) | ExprKind::Boolean(_));
    !projection.distinct
        && projection.page.span.is_empty()
        && projection.group_by.is_none()
        && projection.items.iter().all(is_simple)
}

#[cfg(test)]
mod tests;
