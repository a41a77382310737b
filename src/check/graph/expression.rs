//! Infers the types of expressions, and checks the operand types of operators.

use super::checker::Checker;
use super::state::QueryRole;
use super::value::{Kind, Value};
use crate::diagnostic::{DiagnosticCode, Span};
use crate::dialect::graph::feature;
use crate::syntax::graph::*;

impl<'a> Checker<'a> {
    /// Infers the value of `expression`, for a use that could expose all of its properties.
    pub(super) fn infer_exposed_value(&mut self, expression: &'a Expr<'a>) -> Value {
        let value = self.infer_value(expression);
        self.check_hidden_exposure(value, &expression.span);
        Value { hidden_property_mask: 0, ..value }
    }

    /// Infers the value of `expression`. The caller must check it for exposure of hidden properties.
    pub(super) fn infer_value(&mut self, expression: &'a Expr<'a>) -> Value {
        if self.scope.frame.hides_unprojected
            && !expression.as_variable().is_some_and(|name| self.is_visible(name))
            && !is_literal(expression)
            && let Some(value) = self.check_repeated_item(expression)
        {
            return value;
        }
        let had_aggregated = std::mem::take(&mut self.position.has_aggregated);
        let value = self.infer_value_by_kind(expression);
        use ExprKind::*;
        if self.position.has_aggregated
            && matches!(expression.kind, List(_) | Map(_) | Index(..) | Slice { .. } | Comprehension(_))
        {
            self.report_if_unsupported(&feature::ENCLOSED_AGGREGATE, &expression.span);
        }
        self.position.has_aggregated |= had_aggregated;
        self.check_kind_preserved(value, expression)
    }

    fn infer_value_by_kind(&mut self, expression: &'a Expr<'a>) -> Value {
        let span = &expression.span;
        match &expression.kind {
            ExprKind::Null => Kind::Null.into(),
            ExprKind::Boolean(_) => Kind::Boolean.into(),
            ExprKind::Integer(_) => Kind::Integer.into(),
            ExprKind::Float(_) => Kind::Float.into(),
            ExprKind::String(_) => Kind::Text.into(),
            ExprKind::Parameter(_) => Value::default(),
            ExprKind::Variable(name) => self.resolve_variable(name),
            ExprKind::List(items) => self.infer_union(&mut items.iter(), span).wrap_in_list(),
            ExprKind::Map(entries) => {
                _ = entries.is_empty() && self.report_if_unsupported(&feature::EMPTY_MAP, span);
                self.check_exposed_operands(&mut entries.iter().map(|entry| &entry.1), Kind::Map)
            }
            ExprKind::Property(object, name) => self.check_property_access(object, name, span),
            ExprKind::AllProperties(object) => self.check_exposed_operands(&mut [&**object].into_iter(), Kind::Unknown),
            ExprKind::Index(object, index) => self.check_index_access(object, index, span),
            ExprKind::Slice { list, from, to } => {
                let value = self.infer_value(list);
                from.iter().for_each(|from| self.record_index(from));
                self.check_exposed_operands(&mut from.iter().chain(to).map(|bound| &**bound), Kind::Unknown);
                self.track_or_expose(value.is_list(), value, span)
            }
            ExprKind::Not(_) | ExprKind::Logic(..) => self.check_condition(expression, false),
            ExprKind::Negate(operand) => self.check_numeric_operand(operand),
            ExprKind::Binary(operator, left, right) => self.check_binary(*operator, left, right, span),
            ExprKind::Chain(first, rest) => self.check_exposed_operands(
                &mut [&**first].into_iter().chain(rest.iter().map(|link| &link.1)),
                Kind::Boolean,
            ),
            ExprKind::IsNull(operand) => {
                self.infer_value(operand);
                Kind::Boolean.into()
            }
            ExprKind::HasLabel(subject, label) => self.check_label_test(subject, label, span),
            ExprKind::Test(operands) => {
                for operand in operands {
                    let value = self.infer_exposed_value(operand);
                    // BETWEEN has three operands; the other predicates can inspect an element.
                    if operands.len() < 3 {
                        self.reject_untracked_element(value, &operand.span);
                    }
                }
                Kind::Boolean.into()
            }
            ExprKind::Call(call) => self.check_call(call, span),
            ExprKind::Cast(value, name) => {
                let (operand, result) = (self.infer_exposed_value(value), Value::from_type_name(name));
                // Engines also differ on whether a float is rounded or truncated to an integer.
                if !self.spec.supports(&feature::CAST) && (result.is_kind(Kind::Text) || result.is_kind(Kind::Integer))
                {
                    self.restrict_conversion(&(span.start..value.span.start), operand);
                }
                result
            }
            ExprKind::Case(case) => self.check_case(case, span),
            ExprKind::Comprehension(iteration) => {
                self.check_comprehension_support(iteration, span);
                self.check_iteration(iteration).wrap_in_list()
            }
            ExprKind::Quantified(iteration) => {
                self.check_iteration(iteration);
                Kind::Boolean.into()
            }
            ExprKind::Reduce(accumulator, start, iteration) => self.check_reduce(accumulator, start, iteration, span),
            ExprKind::Lambda(parameters, body) => {
                let value = self.check_lambda(parameters, body, Value::default());
                self.track_or_expose(false, value, span)
            }
            ExprKind::Let(bindings, body) => self.check_let_expression(bindings, body),
            ExprKind::MapProjection(subject, items) => self.check_map_projection(subject, items, span),
            ExprKind::Pattern(path) => self.infer_pattern_value(path, span),
            ExprKind::PatternComprehension { path, filter, map } => {
                self.check_pattern_comprehension_support(span);
                self.check_pattern_expression(path, filter.as_deref(), Some(map)).wrap_in_list()
            }
            ExprKind::Subquery(kind, query) => {
                self.check_subquery_support(*kind, query, span, false);
                self.infer_subquery_value(*kind, query, span)
            }
            ExprKind::FullText => {
                self.reject_unanalyzable(span, "a full-text index");
                Value::default()
            }
        }
    }

    fn is_visible(&self, name: &Name) -> bool {
        self.scope.find_variable(&name.text).is_some_and(|index| !self.scope.is_dropped(index))
    }

    pub(super) fn check_exposed_operands(
        &mut self,
        operands: &mut dyn Iterator<Item = &'a Expr<'a>>,
        result: Kind,
    ) -> Value {
        operands.for_each(|operand| _ = self.infer_exposed_value(operand));
        result.into()
    }

    /// The union of the values of `options`.
    pub(super) fn infer_union(&mut self, options: &mut dyn Iterator<Item = &'a Expr<'a>>, span: &Span) -> Value {
        options.fold(Kind::Null.into(), |merged, option| {
            let value = self.infer_value(option);
            self.merge_values(merged, value, span)
        })
    }

    /// Returns `value` if `is_tracked`. Otherwise checks it for hidden-property exposure and returns an unknown value.
    pub(super) fn track_or_expose(&mut self, is_tracked: bool, value: Value, span: &Span) -> Value {
        if is_tracked {
            return value;
        }
        self.check_hidden_exposure(value, span);
        Value::default()
    }

    /// Reports a type mismatch if `is_valid` is false and the type of `value` is certain. Returns whether it reported.
    pub(super) fn require_type(&mut self, is_valid: bool, value: Value, span: &Span, expected: &str) -> bool {
        let is_mismatch = !is_valid && value.is_certain();
        if is_mismatch {
            let message = format!("`{}` is {}; expected {expected}", self.get_excerpt(span), value.describe_type());
            self.report_error(DiagnosticCode::TypeMismatch, span, &message, "");
        }
        is_mismatch
    }

    pub(super) fn check_filter(&mut self, filter: &'a Expr<'a>) {
        let outer = std::mem::replace(&mut self.position.in_filter, true);
        let was_in_condition = self.set_in_condition(true);
        let conjuncts = split_conjuncts(filter);
        for conjunct in conjuncts {
            let outer = std::mem::take(&mut self.origins.used_origins);
            let first_index = self.analysis.comparisons.len();
            self.check_condition(conjunct, true);
            self.group_alternatives(conjunct, first_index, true);
            self.origins.merge_components(is_literal_equality(conjunct));
            self.origins.used_origins |= outer;
        }
        self.check_contradictions(conjuncts);
        self.set_in_condition(was_in_condition);
        self.position.in_filter = outer;
    }

    /// Checks a condition. `is_top_level` is true if only AND, OR and NOT separate it from a WHERE.
    pub(super) fn check_condition(&mut self, expression: &'a Expr<'a>, is_top_level: bool) -> Value {
        let span = &expression.span;
        match &expression.kind {
            ExprKind::Not(operand) => _ = self.check_condition(operand, is_top_level),
            ExprKind::Logic(logic, operands) => {
                let first_index = self.analysis.comparisons.len();
                operands
                    .iter()
                    .for_each(|operand| _ = self.check_condition(operand, is_top_level && *logic != Logic::Xor));
                self.group_alternatives(expression, first_index, false);
            }
            ExprKind::Pattern(path) if path.selector.is_none() => self.check_pattern_predicate(path, is_top_level),
            ExprKind::Subquery(kind @ SubqueryKind::Exists, query) => {
                self.check_subquery_support(*kind, query, span, is_top_level);
                self.infer_subquery_value(*kind, query, span);
            }
            _ => {
                self.record_compared_operands(expression, is_top_level);
                let value = self.infer_exposed_value(expression);
                self.require_type(value.is_kind(Kind::Boolean), value, span, "a condition");
            }
        }
        Kind::Boolean.into()
    }

    fn check_numeric_operand(&mut self, operand: &'a Expr<'a>) -> Value {
        let value = self.infer_exposed_value(operand);
        self.require_type(value.is_number() || value.is_kind(Kind::Temporal), value, &operand.span, "a number");
        if value.is_number() { value } else { Value::default() }
    }

    fn check_binary(&mut self, operator: Operator, left: &'a Expr<'a>, right: &'a Expr<'a>, span: &Span) -> Value {
        use Operator::*;
        if matches!(operator, Subtract | Multiply | Divide | Modulo | Power) {
            let (left_value, right_value) = (self.check_numeric_operand(left), self.check_numeric_operand(right));
            if operator == Divide {
                self.check_integer_division(left_value, right_value, right, span);
            }
            return if operator == Power {
                Kind::Float.into()
            } else {
                infer_arithmetic_result(left_value, right_value)
            };
        }
        let (left_value, right_value) = (self.infer_value(left), self.infer_value(right));
        if operator == Concatenate && !self.spec.supports(&feature::CONCATENATION) {
            self.restrict_concatenation([left_value, right_value], &(left.span.end..right.span.start));
        }
        if matches!(operator, Add | Concatenate) && left_value.is_list() && right_value.is_list() {
            return self.merge_values(left_value, right_value, span);
        }
        let compared = if operator == In { right_value.get_list_item() } else { right_value };
        // Elements are compared by identity, which exposes none of their properties.
        if !(matches!(operator, Equal | NotEqual | In) && left_value.is_element() && compared.is_kind(left_value.kind))
        {
            self.check_hidden_exposure(left_value, &left.span);
            self.check_hidden_exposure(right_value, &right.span);
        }
        match operator {
            Add | Concatenate if left_value.is_list() || right_value.is_list() => Value::default().wrap_in_list(),
            Add | Concatenate if left_value.is_kind(Kind::Text) && right_value.is_kind(Kind::Text) => {
                Value { is_from_schema: left_value.is_from_schema || right_value.is_from_schema, ..Kind::Text.into() }
            }
            Concatenate if left_value.is_kind(Kind::Text) || right_value.is_kind(Kind::Text) => {
                Value { is_from_schema: true, ..Kind::Text.into() }
            }
            Add => infer_arithmetic_result(left_value, right_value),
            Concatenate | Bitwise => Value::default(),
            _ => {
                if operator == In {
                    self.check_list_access_support(right, None);
                    self.require_type(right_value.is_list(), right_value, &right.span, "a list");
                }
                self.check_comparison(operator, (left, left_value), (right, right_value), span);
                Kind::Boolean.into()
            }
        }
    }

    fn check_case(&mut self, case: &'a Case<'a>, span: &Span) -> Value {
        self.check_exposed_operands(&mut case.subject.iter(), Kind::Unknown);
        for (_, when) in case.branches.iter().flat_map(|branch| &branch.when) {
            _ = if case.subject.is_some() { self.infer_exposed_value(when) } else { self.check_condition(when, false) };
        }
        self.infer_union(&mut case.branches.iter().map(|branch| &branch.then).chain(&case.otherwise), span)
    }

    /// Infers the value of one item of `list`.
    pub(super) fn infer_list_item(&mut self, list: &'a Expr<'a>) -> Value {
        let value = self.infer_value(list);
        self.check_relationship_list_support(value, &list.span);
        if !value.is_list() && value.hidden_property_mask == 0 {
            self.check_hidden_exposure(value, &list.span);
        }
        self.track_or_expose(value.is_list(), value.get_list_item(), &list.span)
    }

    /// Runs `callback` in a local scope in which aggregates are not allowed.
    pub(super) fn with_local_scope(&mut self, callback: &mut dyn FnMut(&mut Self) -> Value) -> Value {
        let scope_length = self.scope.len();
        let may_aggregate = std::mem::take(&mut self.position.may_aggregate);
        let value = callback(self);
        self.position.may_aggregate = may_aggregate;
        self.scope.truncate(scope_length);
        value
    }

    /// Infers the value that `iteration` returns for each item.
    fn check_iteration(&mut self, iteration: &'a Iteration<'a>) -> Value {
        let item = self.infer_list_item(&iteration.list);
        self.with_local_scope(&mut |checker| {
            checker.shadow_variable(&iteration.variable, item);
            iteration.filter.iter().for_each(|filter| _ = checker.check_condition(filter, false));
            iteration.map.as_ref().map_or(item, |map| checker.infer_value(map))
        })
    }

    fn check_reduce(
        &mut self,
        accumulator: &'a Name<'a>,
        start: &'a Expr<'a>,
        iteration: &'a Iteration<'a>,
        span: &Span,
    ) -> Value {
        self.infer_exposed_value(start);
        let scope_length = self.scope.len();
        self.shadow_variable(accumulator, Value::default());
        let step = self.check_iteration(iteration);
        self.scope.truncate(scope_length);
        self.track_or_expose(false, step, span)
    }

    pub(super) fn check_lambda(&mut self, parameters: &'a [Name<'a>], body: &'a Expr<'a>, item: Value) -> Value {
        self.with_local_scope(&mut |checker| {
            parameters.iter().for_each(|parameter| checker.shadow_variable(parameter, item));
            checker.infer_value(body)
        })
    }

    fn check_let_expression(&mut self, bindings: &'a [(Name<'a>, Expr<'a>)], body: &'a Expr<'a>) -> Value {
        let scope_length = self.scope.len();
        for (name, value) in bindings {
            let value = self.infer_value_with_origin(value);
            self.shadow_variable(name, value);
        }
        let value = self.infer_value(body);
        self.scope.truncate(scope_length);
        value
    }

    fn infer_subquery_value(&mut self, kind: SubqueryKind, query: &'a Query<'a>, span: &Span) -> Value {
        let is_test = matches!(kind, SubqueryKind::Exists | SubqueryKind::Count);
        let in_filter = std::mem::take(&mut self.position.in_filter);
        let first_use = self.position.uses.len();
        let columns = self.check_subquery(
            query,
            if is_test { QueryRole::ExistsOrCount } else { QueryRole::Value },
            self.scope.frame.floor,
        );
        if kind == SubqueryKind::Count {
            self.record_subquery_count(span, first_use);
        }
        self.position.in_filter = in_filter;
        match (kind, &columns[..]) {
            (SubqueryKind::Exists, _) => Kind::Boolean.into(),
            (SubqueryKind::Count, _) => Kind::Integer.into(),
            (SubqueryKind::Collect, [unique]) => unique.1.wrap_in_list(),
            (_, [unique]) => unique.1,
            _ => {
                self.report_error(DiagnosticCode::TypeMismatch, span, "this subquery must return one column", "");
                Value::default()
            }
        }
    }
}

fn infer_arithmetic_result(left_value: Value, right_value: Value) -> Value {
    let kind = match () {
        _ if !left_value.is_number() || !right_value.is_number() => Kind::Unknown,
        _ if left_value.kind == right_value.kind => left_value.kind,
        _ => Kind::Float,
    };
    Value { is_from_schema: left_value.is_from_schema || right_value.is_from_schema, ..kind.into() }
}

pub(super) fn is_literal(expression: &Expr) -> bool {
    use ExprKind::*;
    matches!(expression.kind, Null | Boolean(_) | Integer(_) | Float(_) | String(_) | Parameter(_))
}

/// The top-level AND operands of `filter`.
pub(super) fn split_conjuncts<'a>(filter: &'a Expr<'a>) -> &'a [Expr<'a>] {
    match &filter.kind {
        ExprKind::Logic(Logic::And, operands) => operands,
        _ => std::slice::from_ref(filter),
    }
}

/// Whether `condition` is an equality with a literal, and so probably selects one row.
fn is_literal_equality(condition: &Expr) -> bool {
    matches!(&condition.kind, ExprKind::Binary(Operator::Equal, left, right) if is_literal(left) || is_literal(right))
}

#[cfg(test)]
mod tests {
    use crate::check::graph::testing::*;

    #[test]
    fn operators_reject_invalid_operands() {
        assert_outcomes(
            Neo4j,
            &[
                ("RETURN 1 AND true", "type-mismatch"),
                ("RETURN 1 IN 'abc'", "type-mismatch"),
                ("RETURN all(x IN ['a'] WHERE x % 2 = 0)", "type-mismatch"),
                ("MATCH (p:Person) WHERE p RETURN p", "type-mismatch"),
                ("MATCH (p:Person) WITH collect(p) AS all RETURN all.name", "type-mismatch"),
                ("MATCH (p:Person) WHERE p.name AND $flag AND null RETURN -p.name", "ok"),
            ],
        );
    }
}
