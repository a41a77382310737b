//! Columns of a grouped query that have no single value in a group.

use crate::check::sql::checker::{Checker, Resolution, Slot};
use std::cell::Cell;

use super::equalities::Equalities;
use crate::diagnostic::{Diagnostic, DiagnosticCode};
use crate::dialect::sql::GroupingRule;
use crate::schema::Table;
use crate::syntax::sql::tree::{Expr, Kind, Select};
use crate::syntax::sql::{Lexeme, TokenIndex};

/// Each expression is compared with each term.
const MAX_TERMS: usize = 128;

#[derive(Default)]
pub(crate) struct GroupingKeys<'a> {
    /// Terms mostly come in the select list's order, so each search starts at the previous match.
    last_match_index: Cell<usize>,
    pub terms: Vec<&'a Expr>,
    /// The columns that are grouped by name.
    pub slots: Vec<Slot>,
}

impl<'a> GroupingKeys<'a> {
    pub(crate) fn from_select(checker: &Checker<'a>, select: &'a Select) -> Self {
        let mut groups = Self::default();
        select.group.iter().for_each(|term| groups.add_term(checker, term));
        groups
    }

    fn has_term(&self, checker: &Checker, expr: &Expr) -> bool {
        let start = self.last_match_index.get();
        let position =
            (start..self.terms.len()).chain(0..start).find(|&term| is_same_expr(checker, self.terms[term], expr));
        position.inspect(|&term| self.last_match_index.set(term)).is_some()
    }

    fn add_term(&mut self, checker: &Checker<'a>, term: &'a Expr) {
        match (&term.kind, find_output_index(checker, term)) {
            (Kind::GroupingSets | Kind::Row, _) => term.args.iter().for_each(|term| self.add_term(checker, term)),
            (_, Some(output)) => {
                self.terms.extend(checker.frame.shape.outputs[output].expr);
                self.slots.extend(checker.frame.shape.outputs[output].slot);
            }
            _ => {
                self.terms.push(term);
                self.slots.extend(checker.get_slot(term));
            }
        }
    }
}

/// The index of the result column that `term` references by alias or position.
fn find_output_index(checker: &Checker, term: &Expr) -> Option<usize> {
    let token_index = match term.kind {
        Kind::Column(path) => path.first,
        Kind::Literal(token_index) => token_index,
        _ => return None,
    };
    if let Resolution::Output(output) = checker.resolutions[token_index] { Some(output) } else { None }
}

/// Whether `slots` contain all the columns of a key of `source`.
pub(crate) fn covers_key(checker: &Checker, slots: &[Slot], source: usize, any_key: bool) -> bool {
    let Some((_, table)) = checker.sources[source].table else { return false };
    let contains_column = |name: &String| {
        slots.iter().any(|slot| slot.source == source && table.columns[slot.column].name.eq_ignore_ascii_case(name))
    };
    iterate_keys(table)
        .take(if any_key { usize::MAX } else { 1 })
        .any(|key| !key.is_empty() && key.iter().all(contains_column))
}

fn iterate_keys(table: &Table) -> impl Iterator<Item = &Vec<String>> {
    [&table.primary_key].into_iter().chain(&table.unique)
}

/// The columns that are functionally dependent on an initial set, through equalities and keys.
pub(crate) struct FunctionalClosure {
    slots: Vec<Slot>,
    pub sources: Vec<usize>,
}

impl FunctionalClosure {
    pub(crate) fn from_keys(
        checker: &Checker,
        mut slots: Vec<Slot>,
        mut sources: Vec<usize>,
        equalities: &Equalities,
    ) -> Self {
        slots.extend(equalities.constants.iter().map(|(slot, _)| *slot));
        loop {
            let joined_slots = equalities.pairs.iter().flat_map(|pair| pair.slots);
            let new_slots: Vec<Slot> =
                joined_slots.filter(|slot| sources.contains(&slot.source) && !slots.contains(slot)).collect();
            slots.extend(new_slots);
            equalities.extend_with_equal_slots(&mut slots, true);
            // A subquery's keys are not known, so any of its columns may be one.
            let is_determined = |&source: &usize| match checker.sources[source].table {
                _ if sources.contains(&source) => false,
                Some((_, table)) if !table.view => covers_key(checker, &slots, source, true),
                _ => slots.iter().any(|slot| slot.source == source),
            };
            let determined_sources: Vec<usize> = checker.frame.sources.iter().copied().filter(is_determined).collect();
            if determined_sources.is_empty() {
                return Self { slots, sources };
            }
            sources.extend(determined_sources);
        }
    }

    pub(crate) fn contains_slot(&self, slot: Slot) -> bool {
        self.sources.contains(&slot.source) || self.slots.contains(&slot)
    }
}

pub(crate) fn is_same_expr(checker: &Checker, one: &Expr, other: &Expr) -> bool {
    let tokens = checker.tokens;
    let is_same_word = |one: TokenIndex, other: TokenIndex| match tokens[one].lexeme {
        Lexeme::String => tokens.get_raw_text(one) == tokens.get_raw_text(other),
        _ => tokens.get_unquoted_text(one).eq_ignore_ascii_case(&tokens.get_unquoted_text(other)),
    };
    let is_same_node = match (&one.kind, &other.kind) {
        (Kind::Column(a), Kind::Column(b)) => match (checker.get_slot(one), checker.get_slot(other)) {
            (Some(one), Some(other)) => one == other,
            _ => is_same_word(a.last(), b.last()),
        },
        (Kind::Call(a), Kind::Call(b)) => is_same_word(a.name, b.name),
        (Kind::Literal(a), Kind::Literal(b)) | (Kind::Keyword(a), Kind::Keyword(b)) => is_same_word(*a, *b),
        (Kind::Operator(a), Kind::Operator(b)) | (Kind::Compare(a), Kind::Compare(b)) => is_same_word(*a, *b),
        (a, b) => std::mem::discriminant(a) == std::mem::discriminant(b),
    };
    is_same_node
        && one.args.len() == other.args.len()
        && one.args.iter().zip(&other.args).all(|(one, other)| is_same_expr(checker, one, other))
}

/// Collects the columns of this SELECT that `expr` uses outside its aggregates and grouped terms.
pub(crate) fn collect_ungrouped_columns<'e>(
    checker: &Checker,
    groups: &GroupingKeys,
    expr: &'e Expr,
    matches: &mut Vec<(Slot, &'e Expr)>,
) {
    match checker.get_resolution(expr) {
        Resolution::Column(slot) if checker.frame.sources.contains(&slot.source) && !groups.slots.contains(&slot) => {
            matches.push((slot, expr))
        }
        Resolution::Unknown if !expr.args.is_empty() && !groups.has_term(checker, expr) => {
            expr.args.iter().for_each(|argument| collect_ungrouped_columns(checker, groups, argument, matches));
        }
        _ => {}
    }
}

/// The ungrouped columns of the select list.
pub(crate) fn find_ungrouped_outputs<'a>(
    checker: &Checker<'a>,
    groups: &GroupingKeys,
    select: &'a Select,
) -> Vec<(Slot, &'a Expr)> {
    let mut matches = Vec::new();
    let star = select.items.iter().map(|item| &item.expr).find(|expr| matches!(expr.kind, Kind::Star(_)));
    for output in &checker.frame.shape.outputs {
        match output.expr {
            Some(expr) => collect_ungrouped_columns(checker, groups, expr, &mut matches),
            None => matches.extend(output.slot.filter(|slot| !groups.slots.contains(slot)).zip(star)),
        }
    }
    matches
}

/// The engine's rule, under the server's settings. Where those are unknown, MySQL's default is to be strict.
pub(crate) fn get_grouping_rule(checker: &Checker) -> GroupingRule {
    let modes = checker.visible.map_or(&[][..], |visible| &visible.schema.modes);
    let is_permissive =
        || modes.iter().any(|mode| mode != "LOWER_CASE_TABLE_NAMES") && !checker.has_mode("ONLY_FULL_GROUP_BY");
    match checker.engine.grouping_rule {
        GroupingRule::Dependent if is_permissive() => GroupingRule::Any,
        rule => rule,
    }
}

pub(crate) fn check_grouping<'a>(
    checker: &mut Checker<'a>,
    select: &'a Select,
    order: &'a [Expr],
    equalities: &Equalities,
) {
    let frame = &checker.frame;
    if select.distinct {
        check_distinct_order(checker, order);
    } else if select.group.is_empty() && frame.aggregates.is_empty() && select.having.is_none() {
        return;
    }
    let rule = get_grouping_rule(checker);
    if select.group_all
        || select.group.len() > MAX_TERMS
        || (checker.frame.shape.is_open && select.group.iter().any(|term| matches!(term.kind, Kind::Literal(_))))
    {
        return;
    }
    let groups = GroupingKeys::from_select(checker, select);
    if checker.engine.uses_mysql_lexer {
        check_having_names(checker, select, &groups);
    }
    let is_grouped = !select.group.is_empty() || checker.frame.shape.outputs.iter().any(|output| output.has_aggregate);
    if !is_grouped
        && matches!(checker.engine.grouping_rule, GroupingRule::Any | GroupingRule::Dependent)
        && check_aggregates_without_groups(checker, select, order)
    {
        return;
    }
    let is_aggregated = is_grouped
        || !checker.frame.aggregates.is_empty()
        || (select.having.is_some() && rule != GroupingRule::Dependent);
    if rule == GroupingRule::Any || !is_aggregated {
        return;
    }
    let mut ungrouped = find_ungrouped_outputs(checker, &groups, select);
    // MySQL drops the ORDER BY of a query that returns one row.
    let order = if rule == GroupingRule::Dependent && select.group.is_empty() { &[] } else { order };
    let having = select.having.iter().filter(|_| rule != GroupingRule::Dependent);
    for expr in having.chain(&select.qualify).chain(order) {
        collect_ungrouped_columns(checker, &groups, expr, &mut ungrouped);
    }
    let determined = (rule == GroupingRule::Dependent && !ungrouped.is_empty())
        .then(|| FunctionalClosure::from_keys(checker, groups.slots.clone(), Vec::new(), equalities));
    for (slot, expr) in ungrouped {
        let is_merged = equalities.pairs.iter().any(|pair| {
            pair.expr.is_none()
                && pair.slots.contains(&slot)
                && pair.slots.iter().any(|slot| groups.slots.contains(slot))
        });
        if is_merged || determined.as_ref().is_some_and(|determined| determined.contains_slot(slot)) {
            continue;
        }
        let column_name = checker.format_slot(slot);
        if let Some(last) = select
            .group
            .last()
            .filter(|_| rule == GroupingRule::PrimaryKey && covers_key(checker, &groups.slots, slot.source, false))
        {
            if checker.restricted {
                checker.record_implied_group(slot, last.last);
            }
            continue;
        }
        let message = format!("`{column_name}` is neither grouped nor aggregated");
        checker.report_diagnostic(
            Diagnostic::error(DiagnosticCode::UngroupedColumn, checker.get_span(expr), message)
                .help("add it to GROUP BY, or put it in an aggregate"),
        );
    }
}

/// Reports an aggregate in ORDER BY, or SQLite's HAVING, of a query that neither groups nor selects an aggregate.
fn check_aggregates_without_groups(checker: &mut Checker, select: &Select, order: &[Expr]) -> bool {
    let in_order = |expr: &&&Expr| order.first().is_some_and(|first| expr.first >= first.first);
    let having = select.having.as_ref().filter(|_| checker.engine.grouping_rule == GroupingRule::Any);
    let is_aggregated_by_having =
        select.having.is_some() && checker.frame.aggregates.iter().any(|expr| !in_order(&expr));
    let Some(expr) =
        having.or(checker.frame.aggregates.iter().find(in_order).copied().filter(|_| !is_aggregated_by_having))
    else {
        return false;
    };
    let message = format!("`{}` requires grouping, and the query is not grouped", checker.get_text(expr));
    checker.report_diagnostic(
        Diagnostic::error(DiagnosticCode::MisplacedAggregate, checker.get_span(expr), message).help("add a GROUP BY"),
    );
    true
}

/// Outside aggregates, MySQL's HAVING can reference only the columns that are selected or grouped.
fn check_having_names(checker: &mut Checker, select: &Select, groups: &GroupingKeys) {
    let mut referenced = Vec::new();
    let plain = GroupingKeys { slots: groups.slots.clone(), ..GroupingKeys::default() };
    select.having.iter().for_each(|having| collect_ungrouped_columns(checker, &plain, having, &mut referenced));
    for (slot, expr) in referenced {
        if !checker.frame.shape.outputs.iter().any(|output| output.slot == Some(slot)) {
            let message =
                format!("HAVING cannot reference `{}`, which is neither selected nor grouped", checker.get_text(expr));
            checker.report_diagnostic(
                Diagnostic::error(DiagnosticCode::UngroupedColumn, checker.get_span(expr), message)
                    .help("filter it in WHERE, or put it in an aggregate"),
            );
        }
    }
}

fn check_distinct_order<'a>(checker: &mut Checker<'a>, order: &'a [Expr]) {
    let shape = &checker.frame.shape;
    let requires_selected_terms =
        matches!(get_grouping_rule(checker), GroupingRule::PrimaryKey | GroupingRule::Dependent);
    if order.is_empty() || shape.is_open || shape.outputs.len() > MAX_TERMS || !requires_selected_terms {
        return;
    }
    let selected = GroupingKeys {
        terms: shape.outputs.iter().filter_map(|output| output.expr).collect(),
        slots: shape.outputs.iter().filter_map(|output| output.slot).collect(),
        ..GroupingKeys::default()
    };
    for term in order.iter().filter(|term| !matches!(term.kind, Kind::Literal(_))) {
        let mut ungrouped = Vec::new();
        collect_ungrouped_columns(checker, &selected, term, &mut ungrouped);
        let is_selected = find_output_index(checker, term).is_some()
            || selected.terms.iter().any(|selected| is_same_expr(checker, selected, term));
        let is_column = matches!(term.kind, Kind::Column(_));
        let requires_exact_match =
            (checker.engine.folds_identifiers && !is_column) || checker.get_resolution(term) == Resolution::Aggregate;
        if !is_selected && (requires_exact_match || !ungrouped.is_empty()) {
            let message = format!(
                "SELECT DISTINCT can be ordered only by what it selects, and `{}` is not selected",
                checker.get_text(term)
            );
            checker.report_diagnostic(
                Diagnostic::error(DiagnosticCode::UngroupedColumn, checker.get_span(term), message)
                    .help("use GROUP BY, and order by an aggregate of it"),
            );
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::check::sql::testing::*;

    #[test]
    fn applies_each_engines_grouping_rule() {
        let ungrouped = "SELECT name, count(*) FROM customers GROUP BY country";
        assert_diagnostic(&[Postgres, Mysql, Duckdb], ungrouped, "ungrouped-column");
        assert!(check_query(Sqlite, ungrouped).ok);
        assert_no_diagnostics(&[Postgres, Mysql, Duckdb], "SELECT any_value(name) FROM customers GROUP BY country");
        let by_key = "SELECT c.name, count(*) FROM customers c JOIN orders o ON o.customer_id = c.id GROUP BY c.id";
        assert_no_diagnostics(&[Sqlite, Postgres, Mysql], by_key);
        assert_diagnostic(&[Duckdb], by_key, "ungrouped-column");
        let by_equal_column = by_key.replace("BY c.id", "BY o.customer_id");
        assert_no_diagnostics(&[Mysql], &by_equal_column);
        assert_diagnostic(&[Postgres], &by_equal_column, "ungrouped-column");
    }

    #[test]
    fn a_term_may_be_an_expression_an_alias_or_a_number() {
        for term in ["LOWER(customers.country)", "land", "1"] {
            assert_no_diagnostics(
                ALL_DIALECTS,
                &format!("SELECT lower(country) AS land, count(*) FROM customers GROUP BY {term}"),
            );
        }
        assert_diagnostic(
            &[Postgres],
            "SELECT upper(country) FROM customers GROUP BY lower(country)",
            "ungrouped-column",
        );
    }

    #[test]
    fn mysql_grouping_depends_on_sql_mode() {
        let mut schema = create_shop_schema();
        schema.modes = vec!["STRICT_TRANS_TABLES".into()];
        assert!(
            check_with_schema(
                Mysql,
                &crate::schema::VisibleSchema::unrestricted(schema),
                "SELECT name FROM customers GROUP BY country"
            )
            .ok
        );
    }

    #[test]
    fn validates_references_in_having_and_order_by() {
        assert_diagnostic(&[Sqlite, Mysql], "SELECT name FROM customers ORDER BY count(*)", "misplaced-aggregate");
        assert_diagnostic(&[Mysql], "SELECT status FROM orders GROUP BY status HAVING total > 1", "ungrouped-column");
        assert_diagnostic(
            &[Postgres, Mysql],
            "SELECT DISTINCT name FROM customers ORDER BY country",
            "ungrouped-column",
        );
    }
}
