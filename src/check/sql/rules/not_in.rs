//! NOT IN over a subquery that may return NULL, which is then true for no row.

use crate::check::sql::checker::{Checker, Clause, Slot};
use crate::diagnostic::{Diagnostic, DiagnosticCode};
use crate::syntax::sql::tree::{Expr, JoinKind, Kind, Operand, Query, Select};

/// `expr` is any predicate whose operands are resolved.
pub(crate) fn check_not_in(checker: &mut Checker, expr: &Expr) {
    let tokens = checker.tokens;
    // As a result column, the predicate's NULL is visible and drops no row.
    let previous = expr.first.wrapping_sub(1);
    if checker.frame.clause == Clause::Select
        && (tokens.is_any_of(previous, "select distinct") || tokens.is_punctuation(previous, b','))
    {
        return;
    }
    let list = match (&expr.kind, &expr.args[..]) {
        (Kind::In(word), [_, list]) if tokens.is_any_of(*word, "not") => list,
        (Kind::Quantified(operator), [_, list])
            if tokens.is_any_of(*operator, "<> !=") && tokens.is_any_of(operator + 1, "all") =>
        {
            list
        }
        (Kind::Not, [Expr { kind: Kind::In(word), args, .. }]) if args.len() == 2 && tokens.is_any_of(*word, "in") => {
            &args[1]
        }
        _ => return,
    };
    let Kind::Query(query) = &list.kind else { return };
    let mut diagnostic = Diagnostic::warning(
        DiagnosticCode::SuspectNullComparison,
        checker.get_span(expr),
        "NOT IN is true for no row if its subquery returns a NULL",
    );
    for operand in &query.operands {
        let Operand::Select(select) = operand else { continue };
        let [item] = &select.items[..] else { return };
        if !checker.get_slot(&item.expr).is_some_and(|slot| may_return_null(checker, select, slot)) {
            continue;
        }
        let test = format!("{} IS NOT NULL", checker.get_text(&item.expr));
        if has_row_limit(query) || select.qualify.is_some() || !select.distinct_on.is_empty() {
            // A filter inside would change which rows are kept.
            let (span, name) = (checker.get_span(list), tokens.get_raw_text(item.alias.unwrap_or(item.expr.last)));
            if query.operands.len() == 1 && tokens.is_punctuation(list.first, b'(') {
                let closing = format!(" AS listed WHERE {name} IS NOT NULL)");
                diagnostic =
                    diagnostic.edit(span.start..span.start, "(SELECT * FROM ").edit(span.end..span.end, closing);
            }
        } else if let Some(filter) = &select.filter {
            let span = checker.get_span(filter);
            diagnostic = match filter.kind {
                Kind::Or | Kind::Operator(_) => {
                    diagnostic.edit(span.start..span.start, "(").edit(span.end..span.end, format!(") AND {test}"))
                }
                _ => diagnostic.edit(span.end..span.end, format!(" AND {test}")),
            };
        } else {
            let end = tokens[find_token(checker, select, "group having window order") - 1].end;
            diagnostic = diagnostic.edit(end..end, format!(" WHERE {test}"));
        }
    }
    if !diagnostic.edits.is_empty() {
        checker.report_diagnostic(diagnostic.help("exclude NULL in the subquery, or use NOT EXISTS"));
    }
}

fn has_row_limit(query: &Query) -> bool {
    query.limit.is_some() || query.offset.is_some() || query.has_other_row_limit
}

/// The first of `words` after the items of `select` and outside parentheses, or else the token that follows `select`.
fn find_token(checker: &Checker, select: &Select, words: &str) -> usize {
    let tokens = checker.tokens;
    let end = tokens.get_enclosing_brackets(select.select_token).1;
    let mut index = select.items[0].expr.last + 1;
    while index < end
        && (tokens.is_punctuation(index - 1, b'.')
            || !tokens.is_any_of(index, words) && !tokens.is_any_of(index, "union except intersect"))
    {
        index = tokens.get_next_sibling(index);
    }
    index.min(end)
}

fn may_return_null(checker: &Checker, select: &Select, slot: Slot) -> bool {
    let (Some(visible), Some((table, column))) = (checker.visible, checker.get_origin(slot)) else { return false };
    let (table, tokens) = (&visible.schema.tables[table], checker.tokens);
    let joins = || select.from.iter().flat_map(|tree| &tree.joins);
    let has_outer_join = joins().any(|join| join.kind == JoinKind::Outer);
    let is_required = table.columns[column].not_null || table.primary_key.contains(&table.columns[column].name);
    let rejects_null = |term: &Expr| {
        let is_tested = |operand: &Expr| checker.get_slot(operand) == Some(slot);
        match term.kind {
            Kind::Compare(_) => term.args.iter().any(is_tested),
            Kind::In(_) | Kind::Between(_) | Kind::Like => is_tested(&term.args[0]),
            Kind::Is => {
                is_tested(&term.args[0])
                    && tokens.is_any_of(term.args[0].last + 2, "not")
                    && tokens.is_any_of(term.args[0].last + 3, "null")
            }
            _ => false,
        }
    };
    let inner_conditions = joins().filter(|_| !has_outer_join).filter_map(|join| join.on.as_ref());
    let mut terms = select.filter.iter().chain(inner_conditions).flat_map(Expr::conjuncts);
    !select.from.is_empty() && (has_outer_join || !is_required) && !terms.any(rejects_null)
}

#[cfg(test)]
mod tests {
    use crate::check::sql::testing::*;

    const QUERY: &str = "SELECT name FROM customers WHERE";

    #[test]
    fn excludes_null_from_the_subquery() {
        for (input, expected) in [
            (
                "id NOT IN (SELECT customer_id FROM orders)",
                "id NOT IN (SELECT customer_id FROM orders WHERE customer_id IS NOT NULL)",
            ),
            (
                "NOT id IN (SELECT customer_id FROM orders WHERE total > 1 OR total < 0)",
                "NOT id IN (SELECT customer_id FROM orders WHERE (total > 1 OR total < 0) AND customer_id IS NOT NULL)",
            ),
            (
                "id NOT IN (SELECT id FROM products UNION SELECT customer_id FROM orders GROUP BY 1)",
                "id NOT IN (SELECT id FROM products UNION SELECT customer_id FROM orders WHERE customer_id IS NOT NULL GROUP BY 1)",
            ),
        ] {
            assert_fixed(ALL_DIALECTS, &format!("{QUERY} {input}"), &format!("{QUERY} {expected}"));
        }
    }

    #[test]
    fn accepts_a_subquery_that_cannot_return_null() {
        for subquery in
            ["SELECT id FROM products", "SELECT o.customer_id FROM orders o JOIN customers c ON c.id = o.customer_id"]
        {
            assert_no_diagnostics(ALL_DIALECTS, &format!("{QUERY} id NOT IN ({subquery})"));
        }
    }
}
