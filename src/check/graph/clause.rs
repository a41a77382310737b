//! Checks queries, their parts and their clauses.

use super::checker::Checker;
use super::scope::Frame;
use super::state::{Columns, QueryRole};
use super::value::{Kind, Value};
use crate::check::Limit;
use crate::diagnostic::{DiagnosticCode, Span};
use crate::dialect::graph::feature;
use crate::syntax::graph::*;

impl<'a> Checker<'a> {
    pub(super) fn check_statement(&mut self, statement: &'a Statement<'a>) {
        self.analysis.is_meta = statement.explain;
        if statement.explain {
            self.reject_unanalyzable(&(0..0), "a query plan");
        }
        statement.options.iter().for_each(|(_, value)| _ = self.infer_exposed_value(value));
        for (_, column) in self.check_query(&statement.query, QueryRole::Statement) {
            self.origins.read_origins |= if column.contains_elements() { column.origin } else { 0 };
        }
        self.check_dropped_zero_counts();
        if !statement.explain {
            self.analysis.limit = find_row_limit(&statement.query).unwrap_or_default();
        }
    }

    /// Checks `query` in a nested scope, in which the variables at or above index `floor` are visible.
    pub(super) fn check_subquery(&mut self, query: &'a Query<'a>, role: QueryRole, floor: usize) -> Columns<'a> {
        let frame = Frame { floor, base: self.scope.len(), ..self.scope.frame.clone() };
        let frame = std::mem::replace(&mut self.scope.frame, frame);
        let outer_position = self.position.enter_subquery();
        let products = std::mem::take(&mut self.origins.components);
        let columns = self.check_query(query, role);
        self.origins.components = products;
        self.position.leave_subquery(outer_position);
        self.scope.truncate(self.scope.frame.base);
        self.scope.frame = frame;
        columns
    }

    fn check_query(&mut self, query: &'a Query<'a>, role: QueryRole) -> Columns<'a> {
        let last_next = query.parts.iter().rposition(|part| matches!(part.combinator, Some((Combinator::Next, _))));
        let (mut input_columns, mut columns) = (Columns::new(), Columns::new());
        let mut union = None;
        for (index, part) in query.parts.iter().enumerate() {
            if let Some((Combinator::Next, span)) = &part.combinator {
                self.report_if_unsupported(&feature::NEXT, span);
                self.scope.frame.ambiguous_below = self.scope.frame.base;
                (input_columns, union) = (std::mem::take(&mut columns), None);
            }
            self.scope.truncate(self.scope.frame.base);
            self.origins.components.clear();
            input_columns.iter().for_each(|&(name, value)| _ = self.scope.push(name, value, None));
            let is_intermediate = last_next.is_some_and(|next| index < next);
            let part_columns = self.check_query_part(part, if is_intermediate { QueryRole::Value } else { role });
            match &part.combinator {
                None | Some((Combinator::Next, _)) => columns = part_columns,
                Some((joiner, span)) => {
                    if *joiner == Combinator::OtherSet {
                        self.report_if_unsupported(&feature::SET_OPERATORS, span);
                    } else if union.replace(*joiner).is_some_and(|previous| previous != *joiner) {
                        self.report_if_unsupported(&feature::MIXED_UNION, span);
                    }
                    self.merge_union_columns(&mut columns, &part_columns, span);
                }
            }
        }
        columns
    }

    fn merge_union_columns(&mut self, columns: &mut Columns<'a>, part_columns: &Columns<'a>, span: &Span) {
        if columns.len() != part_columns.len() {
            return self.report_error(
                DiagnosticCode::UnionMismatch,
                span,
                "the combined queries return different numbers of columns",
                "",
            );
        }
        let mut is_renamed = false;
        for (index, (name, value)) in columns.iter_mut().enumerate() {
            // Engines pair the columns by name or by position, so the value may be either.
            let by_name = if part_columns[index].0 == *name {
                None
            } else {
                part_columns.iter().take(64).find(|column| column.0 == *name)
            };
            is_renamed |= part_columns[index].0 != *name && by_name.is_none();
            for other in by_name.into_iter().chain([&part_columns[index]]) {
                *value = self.merge_values(*value, other.1, span);
            }
        }
        if is_renamed {
            self.report_if_unsupported(&feature::UNION_BY_POSITION, span);
        }
    }

    fn check_query_part(&mut self, part: &'a Part<'a>, role: QueryRole) -> Columns<'a> {
        self.check_clause_order(&part.clauses, role);
        let mut columns = Columns::new();
        for (index, clause) in part.clauses.iter().enumerate() {
            match &clause.kind {
                ClauseKind::Match(match_clause) => self.check_match(match_clause),
                ClauseKind::With(projection) => {
                    let floor = self.scope.frame.floor;
                    if index == 0 && role == (QueryRole::Call { imports_by_with: true }) {
                        self.import_outer_variables(projection);
                    }
                    self.check_with(projection);
                    self.scope.frame.floor = floor;
                }
                ClauseKind::Return(projection) => columns = self.check_return(projection, role),
                ClauseKind::Unwind { list, variable, position } => {
                    self.origins.used_origins = 0;
                    let item = self.infer_list_item(list);
                    let item = self.check_binding_kind(item, &list.span);
                    self.declare_variable(variable, Value { origin: self.origins.used_origins, ..item });
                    position.iter().for_each(|position| self.declare_variable(position, Kind::Integer.into()));
                }
                ClauseKind::Let(bindings) => {
                    for (name, value) in bindings {
                        self.position.may_aggregate = self.spec.supports(&feature::LET_AGGREGATE);
                        let value = self.infer_value_with_origin(value);
                        self.position.may_aggregate = false;
                        self.declare_variable(name, value);
                    }
                }
                ClauseKind::Filter(filter) => self.check_filter(filter),
                ClauseKind::Page(page) => self.check_pagination(page),
                ClauseKind::Procedure(procedure) => self.check_procedure(procedure, &clause.span),
                ClauseKind::Subquery { optional, imports, query } => {
                    let first_column = self.scope.len();
                    self.check_call_subquery(imports, query, &clause.span);
                    // Any column of an OPTIONAL CALL may be null, even one that comes from no path and so has no origin.
                    const OPTIONAL_CALL_ORIGIN: u64 = 1 << 63;
                    for entry in self.scope.entries.iter_mut().skip(first_column).filter(|_| *optional) {
                        entry.value.origin |= OPTIONAL_CALL_ORIGIN;
                        self.optional_origins |= OPTIONAL_CALL_ORIGIN;
                    }
                }
                ClauseKind::Branches(branches) => {
                    self.reject_unanalyzable(&clause.span, "WHEN or a query in braces");
                    for (index, (condition, query)) in branches.iter().enumerate() {
                        condition.iter().for_each(|condition| _ = self.check_condition(condition, false));
                        let branch_columns = self.check_subquery(query, role, self.scope.frame.floor);
                        match index {
                            0 => columns = branch_columns,
                            _ => self.merge_union_columns(&mut columns, &branch_columns, &clause.span),
                        }
                    }
                }
                ClauseKind::Finish => {}
            }
        }
        self.check_final_clause(&part.clauses, role);
        columns
    }

    /// Imports the outer variables that a subquery's leading WITH lists.
    fn import_outer_variables(&mut self, projection: &'a Projection<'a>) {
        let floor = std::mem::replace(&mut self.scope.frame.floor, self.position.outer_floor);
        let mut imported =
            if projection.star.is_some() { self.scope.list_variables(self.position.outer_floor) } else { Vec::new() };
        for name in projection.items.iter().filter_map(|item| item.value.as_variable()) {
            imported.extend(
                self.scope.find_variable(&name.text).map(|index| (&*name.text, self.scope.entries[index].value)),
            );
        }
        self.scope.frame.floor = floor;
        imported.into_iter().for_each(|(name, value)| _ = self.scope.push(name, value, None));
    }

    fn check_call_subquery(&mut self, imports: &'a Imports<'a>, query: &'a Query<'a>, span: &Span) {
        let (scope_length, outer) = (self.scope.len(), self.scope.frame.clone());
        let imports_by_with = matches!(imports, Imports::Implicit) && !self.spec.supports(&feature::CALL_SEES_OUTSIDE);
        let floor = match imports {
            Imports::Named(names) => {
                for name in names {
                    let value = self.resolve_variable(name);
                    self.scope.push(&name.text, value, None);
                }
                scope_length
            }
            Imports::Implicit if imports_by_with => scope_length,
            Imports::Implicit => {
                self.scope.frame.ambiguous_below = scope_length;
                outer.floor
            }
            Imports::All => outer.floor,
        };
        let outer_floor = std::mem::replace(&mut self.position.outer_floor, outer.floor);
        let columns = self.check_subquery(query, QueryRole::Call { imports_by_with }, floor);
        self.position.outer_floor = outer_floor;
        self.scope.truncate(scope_length);
        self.scope.frame = outer;
        for (name, value) in columns {
            if self.scope.find_variable(name).is_some() {
                let message = format!("this subquery returns `{name}`, which is already defined");
                self.report_error(
                    DiagnosticCode::VariableConflict,
                    span,
                    &message,
                    "return it under another name, or not at all",
                );
            }
            self.scope.push(name, value, None);
        }
    }

    fn check_final_clause(&mut self, clauses: &[Clause], role: QueryRole) {
        let is_call = |clause: &Clause| matches!(clause.kind, ClauseKind::Procedure(_));
        let Some(last) = clauses.last().filter(|_| role != QueryRole::ExistsOrCount) else { return };
        if matches!(last.kind, ClauseKind::Return(_) | ClauseKind::Branches(_) | ClauseKind::Finish) {
            return;
        }
        let is_paged =
            |clause: &Clause| matches!(clause.kind, ClauseKind::Page(_)) && self.spec.supports(&feature::PAGED_CALL);
        if role != QueryRole::Statement || !is_call(&clauses[0]) || !clauses[1..].iter().all(is_paged) {
            self.report_error(
                DiagnosticCode::MissingReturn,
                &last.span,
                "the query has no RETURN clause",
                "end it with RETURN",
            );
        } else if self.report_if_unsupported(&feature::BARE_CALL, &last.span) {
            self.add_edit(last.span.end..last.span.end, " RETURN *");
        }
    }

    /// Infers the value of `expression`, and sets its `origin` to the paths that it derives from.
    pub(super) fn infer_value_with_origin(&mut self, expression: &'a Expr<'a>) -> Value {
        let outer = std::mem::take(&mut self.origins.used_origins);
        let value = self.infer_value(expression);
        let value = self.check_binding_kind(value, &expression.span);
        let origin = self.origins.used_origins;
        self.origins.used_origins |= outer;
        Value { origin, ..value }
    }
}

/// Where a row limit can be applied. After a UNION, a LIMIT applies only to the last part.
fn find_row_limit(query: &Query) -> Option<Limit> {
    let part = query.parts.last().filter(|part| matches!(part.combinator, None | Some((Combinator::Next, _))))?;
    let Clause { kind: ClauseKind::Return(projection), span } = part.clauses.last()? else { return None };
    match &projection.page.limit {
        None => Some(Limit::Absent(span.end)),
        Some(Expr { kind: ExprKind::Integer(count), span }) => {
            Some(Limit::Literal(span.clone(), (*count).try_into().ok()?))
        }
        Some(_) => None,
    }
}

#[cfg(test)]
mod tests {
    use crate::check::Limit;
    use crate::check::graph::testing::*;

    #[test]
    fn query_parts_must_be_compatible() {
        assert_outcomes(
            Neo4j,
            &[
                ("MATCH (p:Person)", "missing-return"),
                ("RETURN 1 AS a UNION RETURN 2 AS b", "unsupported"),
                ("RETURN 1 AS a, 2 AS b UNION RETURN 2 AS b, 1 AS a", "ok"),
                ("RETURN 1 AS a UNION RETURN 2 AS a, 3 AS b", "union-mismatch"),
                ("MATCH (p:Person) CALL { WITH p MATCH (p)-->(c) RETURN c } RETURN p, c", "ok"),
                ("MATCH (p:Person) CALL { WITH p RETURN p } RETURN p", "variable-conflict"),
            ],
        );
        assert_outcomes(
            Gql,
            &[
                ("MATCH (p:Person), (c:Company) RETURN p NEXT RETURN p.age", "ok"),
                ("MATCH (p:Person), (c:Company) RETURN p NEXT RETURN c", "unknown-variable"),
            ],
        );
        assert_outcomes(Ladybug, &[("CALL show_tables()", "CALL show_tables() RETURN *")]);
    }

    #[test]
    fn row_limit_applies_to_the_last_return_only_where_safe() {
        let limit = |text| analyze_fixture_query(Gql, text).limit;
        assert_eq!(limit("RETURN 1 AS a; -- done"), Limit::Absent(13));
        assert_eq!(limit("RETURN 1 AS a LIMIT 9 NEXT RETURN a LIMIT 70"), Limit::Literal(42..44, 70));
        assert_eq!(limit("RETURN 1 AS a UNION RETURN 2 AS a"), Limit::Fixed);
        assert_eq!(limit("RETURN 1 LIMIT $n"), Limit::Fixed);
        assert!(analyze_fixture_query(Gql, "EXPLAIN RETURN 1").is_meta);
    }

    #[test]
    fn does_not_autofix_a_map_projection_of_an_optional_call_column() {
        assert_outcomes(
            Gql,
            &[
                (
                    "CALL { MATCH (c:Company) RETURN c } RETURN c {.name} AS m",
                    "CALL { MATCH (c:Company) RETURN c } RETURN {name: c.name} AS m",
                ),
                ("OPTIONAL CALL { MATCH (c:Company) RETURN c } RETURN c {.name} AS m", "unsupported"),
                ("OPTIONAL CALL { RETURN {a: 1} AS c } RETURN c {.a} AS m", "unsupported"),
            ],
        );
    }
}
