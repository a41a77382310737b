//! Conditions that can never hold, and divisions that drop their fraction.

use super::checker::Checker;
use super::value::{Kind, Value};
use crate::diagnostic::{DiagnosticCode, Span};
use crate::dialect::graph::feature;
use crate::syntax::graph::*;

/// The number of preceding conditions that each condition is compared with. The bound keeps the time linear.
const COMPARISON_WINDOW: usize = 16;

/// `property operator literal`
fn parse_property_comparison<'a>(condition: &'a Expr<'a>) -> Option<(&'a Expr<'a>, Operator, &'a ExprKind<'a>)> {
    let ExprKind::Binary(operator, left, right) = &condition.kind else { return None };
    matches!(left.kind, ExprKind::Property(..)).then_some((left, *operator, &right.kind))
}

/// The inclusive range in which `x operator number` holds, doubled so that exclusive bounds are integers.
fn get_satisfying_range(operator: Operator, number: i64) -> (i128, i128) {
    let doubled = i128::from(number) * 2;
    match operator {
        Operator::Equal => (doubled, doubled),
        Operator::Less => (i128::MIN, doubled - 1),
        Operator::LessOrEqual => (i128::MIN, doubled),
        Operator::Greater => (doubled + 1, i128::MAX),
        Operator::GreaterOrEqual => (doubled, i128::MAX),
        _ => (i128::MIN, i128::MAX),
    }
}

fn are_mutually_exclusive(left: (Operator, &ExprKind), other: (Operator, &ExprKind)) -> bool {
    match (left, other) {
        ((Operator::Equal, ExprKind::String(left)), (Operator::Equal, ExprKind::String(other))) => left != other,
        ((left, ExprKind::Integer(a)), (other, ExprKind::Integer(b))) => {
            let (left, other) = (get_satisfying_range(left, *a), get_satisfying_range(other, *b));
            left.0.max(other.0) > left.1.min(other.1)
        }
        _ => false,
    }
}

impl Checker<'_> {
    pub(super) fn check_contradictions(&mut self, conditions: &[Expr]) {
        for (index, condition) in conditions.iter().enumerate().skip(1) {
            let Some((subject, operator, value)) = parse_property_comparison(condition) else { continue };
            let mut preceding =
                conditions[index.saturating_sub(COMPARISON_WINDOW)..index].iter().filter_map(parse_property_comparison);
            if preceding.any(|other| {
                self.get_source(&other.0.span) == self.get_source(&subject.span)
                    && are_mutually_exclusive((operator, value), (other.1, other.2))
            }) {
                let message = format!("no value of `{}` meets both of its conditions", self.get_excerpt(&subject.span));
                let help = "use OR or IN for either; for both, match two separate nodes";
                return self.report_warning(
                    DiagnosticCode::SuspectContradiction,
                    &condition.span,
                    &message,
                    help,
                    true,
                );
            }
        }
    }

    /// Warns about a comparison of `value` with `other` that is never true.
    pub(super) fn check_comparison_types(&mut self, value: Value, other: &Expr, span: &Span) {
        if !self.position.in_filter {
            return;
        }
        let is_strict = value.is_from_schema && !self.spec.supports(&feature::COERCION);
        let help = match other.kind {
            ExprKind::Null => {
                return self.report_warning(
                    DiagnosticCode::SuspectNull,
                    span,
                    "a comparison with null is never true",
                    "write IS NULL or IS NOT NULL",
                    true,
                );
            }
            ExprKind::String(_) if is_strict && value.is_number() => "write the number without quotes",
            ExprKind::String(_) if is_strict && value.is_kind(Kind::Temporal) => {
                "convert the string, as in `date('2020-01-31')`"
            }
            ExprKind::Integer(_) | ExprKind::Float(_) if is_strict && value.is_kind(Kind::Text) => {
                "quote the number, or convert the property with `toFloat`"
            }
            _ => return,
        };
        let message = format!(
            "this property is {}, which never matches `{}`",
            value.describe_type(),
            self.get_excerpt(&other.span)
        );
        self.report_warning(DiagnosticCode::SuspectType, span, &message, help, true);
    }

    /// A literal divisor is not reported, because `year / 10 * 10` truncates intentionally.
    pub(super) fn check_integer_division(
        &mut self,
        dividend: Value,
        divisor: Value,
        divisor_expression: &Expr,
        span: &Span,
    ) {
        if dividend.is_kind(Kind::Integer)
            && divisor.is_kind(Kind::Integer)
            && !matches!(divisor_expression.kind, ExprKind::Integer(_))
        {
            let message = "dividing two integers drops the fraction";
            self.report_warning(
                DiagnosticCode::SuspectIntegerDivision,
                span,
                message,
                "multiply the dividend by 1.0",
                !divisor.is_from_schema,
            );
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::check::graph::testing::*;

    #[test]
    fn unsatisfiable_conditions_trigger_a_warning() {
        assert_outcomes(
            Neo4j,
            &[
                ("MATCH (p:Person) WHERE p.age = null RETURN p", "suspect-null"),
                ("MATCH (p:Person {age: null}) RETURN p", "suspect-null"),
                ("MATCH (p:Person) WHERE p.name = 'a' AND p.name = 'b' RETURN p", "suspect-contradiction"),
                ("MATCH (p:Person) WHERE p.age > 5 AND p.age <= 5 RETURN p", "suspect-contradiction"),
                ("MATCH (p:Person) WHERE p.age > 5 AND p.age < 6 OR p.name = 'a' OR p.name = 'b' RETURN p", "ok"),
                ("MATCH (p:Person) WHERE p.born > '2020-01-01' RETURN p", "suspect-type"),
                ("MATCH (p:Person {age: '30'}) RETURN p", "suspect-type"),
            ],
        );
        assert_outcomes(Ladybug, &[("MATCH (p:Person {age: '30'}) RETURN p", "ok")]);
    }

    #[test]
    fn integer_division_triggers_a_warning() {
        assert_outcomes(
            Neo4j,
            &[
                ("MATCH (p:Person) RETURN sum(p.age) / count(p)", "suspect-integer-division"),
                ("MATCH (p:Person) RETURN 1.0 * sum(p.age) / count(p)", "ok"),
                ("MATCH (p:Person) RETURN p.age / 10 * 10", "ok"),
            ],
        );
    }
}
