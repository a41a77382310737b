//! Searching an expression.

use crate::syntax::graph::{Expr, ExprKind, MapItem};

/// Whether `test` holds for `expr` or a part of it. It does not look into subqueries, or forms that are never translated.
pub(crate) fn any_subexpression<'q>(expr: &'q Expr<'q>, test: &mut dyn FnMut(&'q Expr<'q>) -> bool) -> bool {
    if test(expr) {
        return true;
    }
    let mut parts: Vec<&Expr> = Vec::new();
    match &expr.kind {
        ExprKind::List(items) | ExprKind::Logic(_, items) => parts.extend(items),
        ExprKind::Call(call) => parts.extend(&call.arguments),
        ExprKind::Map(entries) => entries.iter().for_each(|(_, value)| parts.push(value)),
        ExprKind::Property(inner, _)
        | ExprKind::Not(inner)
        | ExprKind::Negate(inner)
        | ExprKind::IsNull(inner)
        | ExprKind::HasLabel(inner, _) => parts.push(inner),
        ExprKind::Index(left, right) | ExprKind::Binary(_, left, right) => parts = vec![left, right],
        ExprKind::Chain(first, rest) => {
            parts.push(first);
            rest.iter().for_each(|(_, value)| parts.push(value));
        }
        ExprKind::Case(case) => {
            parts.extend(case.subject.iter().chain(&case.otherwise));
            for branch in &case.branches {
                branch.when.iter().for_each(|(_, value)| parts.push(value));
                parts.push(&branch.then);
            }
        }
        ExprKind::MapProjection(base, items) => {
            parts.push(base);
            for item in items {
                if let MapItem::Entry(_, value) = item {
                    parts.push(value);
                }
            }
        }
        _ => {}
    }
    parts.into_iter().any(|part| any_subexpression(part, test))
}

pub(crate) fn is_subquery(expr: &Expr) -> bool {
    matches!(expr.kind, ExprKind::Pattern(_) | ExprKind::Subquery(..))
}
