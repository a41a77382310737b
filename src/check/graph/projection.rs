//! WITH and RETURN: their columns, their grouping and their order.

use super::checker::Checker;
use super::policy::to_result_column;
use super::state::{Columns, QueryRole};
use super::value::{Kind, Value};
use crate::diagnostic::{DiagnosticCode, Span};
use crate::dialect::graph::feature;
use crate::syntax::graph::*;

impl<'a> Checker<'a> {
    pub(super) fn check_with(&mut self, projection: &'a Projection<'a>) {
        self.require_aliases(projection);
        if projection.distinct || !projection.items.is_empty() {
            self.record_star(projection, self.scope.frame.floor);
        }
        let columns = self.check_projection(projection, true);
        if projection.star.is_none() {
            self.scope.truncate(self.scope.frame.base);
            self.scope.frame.ambiguous_below = self.scope.frame.base;
            self.scope.frame.has_unknown_columns = false;
        }
        columns.into_iter().for_each(|(name, value)| _ = self.scope.push(name, value, None));
    }

    pub(super) fn check_return(&mut self, projection: &'a Projection<'a>, role: QueryRole) -> Columns<'a> {
        if matches!(role, QueryRole::Call { .. }) {
            self.require_aliases(projection);
        }
        let mut columns = Columns::new();
        if let Some(star) = &projection.star {
            let is_final_result = role == QueryRole::Statement;
            let floor = if is_final_result { self.scope.frame.floor } else { self.scope.frame.base };
            self.record_star(projection, floor);
            columns = self.scope.list_variables(floor);
            if is_final_result && columns.is_empty() && !self.scope.frame.has_unknown_columns {
                self.report_error(
                    DiagnosticCode::UnknownVariable,
                    star,
                    "`*` has no variables to return",
                    "name a node or relationship",
                );
            }
            columns
                .iter()
                .filter(|_| is_final_result)
                .for_each(|&(name, value)| self.check_named_hidden_exposure(to_result_column(value), star, name));
        }
        let item_columns = self.check_projection(projection, false);
        if role == QueryRole::Statement {
            self.record_columns(projection);
            projection
                .items
                .iter()
                .zip(&item_columns)
                .for_each(|(item, column)| self.check_hidden_exposure(to_result_column(column.1), &item.value.span));
        }
        if columns.is_empty() { item_columns } else { [columns, item_columns].concat() }
    }

    fn require_aliases(&mut self, projection: &Projection) {
        for item in &projection.items {
            if item.name().is_none() && !matches!(item.value.kind, ExprKind::AllProperties(_)) {
                let message = format!("`{}` needs an alias", self.get_excerpt(&item.value.span));
                self.report_error(
                    DiagnosticCode::MissingAlias,
                    &item.value.span,
                    &message,
                    "add `AS name`, and use that name from here on",
                );
            }
        }
    }

    /// The columns of the items, without those of `*`.
    fn check_projection(&mut self, projection: &'a Projection<'a>, is_with: bool) -> Columns<'a> {
        let (scope_length, first_use) = (self.scope.len(), self.position.uses.len());
        let outer_aggregates = std::mem::take(&mut self.origins.aggregates);
        let mut columns = Columns::with_capacity(projection.items.len());
        let mut aggregating = Vec::new();
        let mut keys_origin = 0;
        for (index, item) in projection.items.iter().enumerate() {
            let uses = self.position.uses.len();
            (self.position.may_aggregate, self.position.in_item, self.position.has_aggregated) = (true, true, false);
            let value = self.infer_value_with_origin(&item.value);
            (self.position.may_aggregate, self.position.in_item) = (false, false);
            if self.position.has_aggregated {
                aggregating.push((index, uses..self.position.uses.len()));
            } else {
                keys_origin |= value.origin;
            }
            columns.push((item.name().map_or(self.get_source(&item.value.span), |name| &name.text), value));
        }
        let is_grouped = !aggregating.is_empty() || projection.group_by.is_some();
        let is_key = |index: usize| aggregating.binary_search_by_key(&index, |item| item.0).is_err();
        let keys: Vec<&Item> = projection
            .items
            .iter()
            .enumerate()
            .filter(|item| is_grouped && is_key(item.0))
            .map(|item| item.1)
            .collect();

        for key in &keys {
            self.scope.push(self.get_source(&key.value.span), Value::default(), Some(""));
        }
        for uses in aggregating.iter().filter(|_| projection.star.is_none() && projection.group_by.is_none()) {
            self.require_grouped(uses.1.clone(), scope_length);
        }
        self.scope.truncate(scope_length);
        self.declare_columns(projection, &columns, is_with);

        let frame = self.scope.frame.clone();
        if projection.star.is_none() {
            self.scope.frame.unprojected = frame.base..scope_length;
        }
        self.check_grouping(projection, &keys, !aggregating.is_empty(), is_with, &mut keys_origin);
        self.check_cartesian_products(if projection.star.is_some() { u64::MAX } else { keys_origin });
        self.origins.aggregates = outer_aggregates;
        self.scope.frame.hides_unprojected =
            is_grouped || projection.distinct && !self.spec.supports(&feature::ORDER_BEHIND_DISTINCT);
        self.check_pagination(&projection.page);
        if let Some(filter) = &projection.filter {
            self.scope.frame.hides_unprojected |= !self.spec.supports(&feature::WHERE_BEHIND_WITH);
            self.check_filter(filter);
        }
        if is_grouped || projection.distinct || projection.page.limit.is_some() {
            self.origins.components.clear();
        }
        self.scope.frame = frame;
        self.scope.truncate(scope_length);
        if self.scope.frame.base == 0 {
            self.position.uses.truncate(first_use);
        }
        columns
    }

    /// Outside its aggregates, an aggregating item may use only grouping keys.
    fn require_grouped(&mut self, uses: std::ops::Range<usize>, scope_length: usize) {
        for use_index in uses {
            let (index, variable, property) = self.position.uses[use_index].clone();
            let is_key = |span| self.scope.find_projected(self.get_source(span), scope_length).is_some();
            if !(self.scope.frame.base..scope_length).contains(&index) || variable == property && is_key(&variable) {
                continue;
            }
            if is_key(&property) {
                self.report_if_unsupported(&feature::KEY_BESIDE_AGGREGATE, &property);
            } else if is_key(&variable) {
                self.report_if_unsupported(&feature::OWNER_BESIDE_AGGREGATE, &property);
            } else {
                let message =
                    format!("`{}` is used with an aggregate but is not a grouping key", self.get_excerpt(&property));
                self.report_error(
                    DiagnosticCode::Ungrouped,
                    &property,
                    &message,
                    "aggregate in a WITH first, and compute with its results",
                );
            }
        }
    }

    /// Adds `columns` to the scope, with their expression texts if ORDER BY or WHERE could repeat one.
    fn declare_columns(&mut self, projection: &'a Projection<'a>, columns: &Columns<'a>, is_with: bool) {
        let scope_length = self.scope.len();
        let is_used = !projection.page.order.is_empty() || projection.filter.is_some() || projection.group_by.is_some();
        for (item, &(name, value)) in projection.items.iter().zip(columns) {
            let span = item.name().map_or(&item.value.span, |name| &name.span);
            let is_identity = item.value.as_variable().is_some_and(|variable| variable.text == name);
            let is_starred = projection.star.is_some() && !is_identity && self.scope.find_variable(name).is_some();
            if (is_starred || self.scope.find_variable_from(name, scope_length).is_some())
                && (is_with || !self.spec.supports(&feature::REPEATED_COLUMN))
            {
                self.report_error(
                    DiagnosticCode::RepeatedColumn,
                    span,
                    &format!("duplicate column name `{name}`"),
                    "rename one with AS",
                );
            }
            if let Some(alias) = item.alias.as_ref().filter(|_| !is_identity && (is_used || is_with)) {
                self.check_hidden_shadowing(alias);
            }
            self.scope.push(name, value, None);
            if is_used && !is_identity {
                let alias = item.alias.as_ref().map_or("", |alias| self.get_source(&alias.span));
                self.scope.push(self.get_source(&item.value.span), value, Some(alias));
            }
        }
    }

    fn check_grouping(
        &mut self,
        projection: &'a Projection<'a>,
        keys: &[&Item],
        aggregates: bool,
        is_with: bool,
        origin: &mut u64,
    ) {
        if let Some((explicit_keys, span)) = &projection.group_by {
            let scope_length = self.scope.len();
            for key in explicit_keys {
                *origin |= self.infer_value_with_origin(key).origin;
                self.scope.push(self.get_source(&key.span), Value::default(), Some(""));
            }
            let is_explicit_key =
                |span: &Span| self.scope.find_projected(self.get_source(span), scope_length).is_some();
            let is_covered = |key: &&&Item| {
                let owner = if let ExprKind::Property(owner, _) = &key.value.kind { owner } else { &key.value };
                is_explicit_key(&key.value.span)
                    || is_explicit_key(&owner.span)
                    || key.alias.iter().any(|alias| is_explicit_key(&alias.span))
            };
            let ungrouped_key = keys.iter().find(|key| !is_covered(key));
            let is_implied = aggregates && ungrouped_key.is_none() && explicit_keys.len() == keys.len();
            let is_exact = keys.iter().all(|key| {
                is_explicit_key(&key.value.span) || key.alias.iter().any(|alias| is_explicit_key(&alias.span))
            });
            self.scope.truncate(scope_length);
            if self.report_if_unsupported(&feature::GROUP_BY, span)
                || is_with && self.report_if_unsupported(&feature::GROUP_BY_IN_WITH, span)
            {
                if is_implied && is_exact {
                    self.add_edit(self.text[..span.start].trim_end_matches(' ').len()..span.end, "");
                }
            } else if let Some(key) =
                ungrouped_key.filter(|key| matches!(key.value.kind, ExprKind::Property(..) | ExprKind::Variable(_)))
            {
                let message = format!("`{}` is neither grouped by nor aggregated", self.get_excerpt(&key.value.span));
                self.report_error(DiagnosticCode::Ungrouped, &key.value.span, &message, "add it to GROUP BY");
            }
        }
        if let Some(having) = &projection.having {
            self.position.may_aggregate = true;
            self.check_condition(having, false);
            self.position.may_aggregate = false;
        }
    }

    pub(super) fn check_pagination(&mut self, page: &'a Page<'a>) {
        for key in &page.order {
            let is_id = matches!(&key.value.kind, ExprKind::Call(call) if call.name.text.eq_ignore_ascii_case("id"));
            if self.infer_exposed_value(&key.value).is_element() || is_id {
                self.report_if_unsupported(&feature::ORDER_BY_ELEMENT, &key.value.span);
            }
        }
        for bound in page.skip.iter().chain(&page.limit) {
            let uses = self.position.uses.len();
            let value = self.infer_exposed_value(bound);
            let is_negative = matches!(bound.kind, ExprKind::Integer(..0));
            if self.position.uses.len() > uses || is_negative || value.is_certain() && !value.is_kind(Kind::Integer) {
                self.report_error(
                    DiagnosticCode::InvalidLimit,
                    &bound.span,
                    "SKIP and LIMIT require a constant non-negative integer",
                    "",
                );
            } else if !matches!(bound.kind, ExprKind::Integer(_) | ExprKind::Parameter(_)) {
                self.report_if_unsupported(&feature::COMPUTED_LIMIT, &bound.span);
            }
        }
    }

    /// Checks an ORDER BY or WHERE expression that repeats a projected one, and so may use unprojected variables.
    pub(super) fn check_repeated_item(&mut self, expression: &'a Expr<'a>) -> Option<Value> {
        let index = self.scope.find_projected(self.get_source(&expression.span), self.scope.frame.unprojected.end)?;
        let entry = self.scope.entries[index];
        let (span, text) = (&expression.span, self.get_source(&expression.span));
        let is_identical = text == entry.name || !text.contains(['\'', '"']);
        if self.position.in_filter && self.report_if_unsupported(&feature::WHERE_REPEATS_ITEM, span) && is_identical {
            self.add_edit(span.clone(), entry.column.unwrap_or_default());
        }
        // An alias may shadow a variable, and engines resolve that differently, so both readings are checked.
        let may_aggregate = std::mem::replace(&mut self.position.may_aggregate, true);
        self.scope.frame.hides_unprojected = false;
        let diagnostic_count = self.analysis.diagnostics.len();
        // The expression is evaluated as the projected item, whose variables a mask could not name.
        let was_in_condition = self.set_in_condition(false);
        let rechecked = self.infer_value(expression);
        self.set_in_condition(was_in_condition);
        let reported = self.analysis.diagnostics.split_off(diagnostic_count).into_iter();
        let is_strict = self.policy.is_some();
        self.analysis
            .diagnostics
            .extend(reported.filter(|reported| {
                reported.is_error() && (is_strict || reported.code != DiagnosticCode::TypeMismatch)
            }));
        self.position.may_aggregate = may_aggregate;
        self.scope.frame.hides_unprojected = true;
        Some(self.merge_values(entry.value, rechecked, span))
    }
}

#[cfg(test)]
mod tests {
    use crate::check::graph::testing::*;

    #[test]
    fn aggregates_require_a_projection_item_and_grouping_keys() {
        assert_outcomes(
            Neo4j,
            &[
                ("MATCH (p:Person) WHERE p.age = max(p.age) RETURN p", "misplaced-aggregate"),
                ("MATCH (p:Person) RETURN max(count(p))", "misplaced-aggregate"),
                ("MATCH (p:Person) RETURN p.name ORDER BY count(*)", "misplaced-aggregate"),
                ("MATCH (p:Person) RETURN p.name, count(*) ORDER BY COUNT( * ) + 1, p.name", "ok"),
                ("MATCH (p:Person) RETURN p.name, count(*) ORDER BY p.age", "unknown-variable"),
                ("MATCH (p:Person) RETURN p, count(*) ORDER BY p.age", "ok"),
                ("MATCH (p:Person) RETURN p.age + count(*)", "ungrouped"),
                ("MATCH (p:Person) RETURN p.age, p.age + count(*), [x IN collect(p) | x.name]", "ok"),
            ],
        );
        assert_outcomes(Gql, &[("MATCH (p:Person) RETURN p.name, count(*) GROUP BY p.age", "ungrouped")]);
    }

    #[test]
    fn group_by_is_removed_only_where_redundant() {
        assert_outcomes_on(
            &VisibleSchema::unrestricted(Schema { modes: vec!["CYPHER_5".into()], ..create_schema() }),
            Neo4j,
            &[
                (
                    "MATCH (p:Person) RETURN p.age AS a, count(*) GROUP BY a",
                    "MATCH (p:Person) RETURN p.age AS a, count(*)",
                ),
                ("MATCH (p:Person) RETURN p.age, count(*) GROUP BY p", "unsupported"),
                ("MATCH (p:Person) RETURN count(*) GROUP BY p.age", "unsupported"),
            ],
        );
    }

    #[test]
    fn columns_and_limits_are_well_formed() {
        assert_outcomes(
            Neo4j,
            &[
                ("MATCH (p:Person) WITH p.name RETURN 1", "missing-alias"),
                ("RETURN 1 AS a, 2 AS a", "repeated-column"),
                ("MATCH (p:Person) RETURN p LIMIT p.age", "invalid-limit"),
                ("RETURN 1 SKIP -1", "invalid-limit"),
            ],
        );
    }
}
