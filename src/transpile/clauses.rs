//! The clauses that precede a RETURN, and subqueries.

use super::aggregate::{collect_aggregates, is_duplicate_sensitive};
use super::propagation::Columns;
use super::translator::{TranslationResult, Translator, fail_unsupported};
use super::value::{FieldSource, Scalar, Value, ValueType};
use super::visit;
use crate::diagnostic::Span;
use crate::dialect::sql::templates::fill_template;
use crate::syntax::graph::{Clause, ClauseKind, Expr, Match, Name, Path, Query, SubqueryKind};

/// Each OPTIONAL MATCH references its input twice, and an engine may inline both references.
const MAX_OPTIONAL_MATCHES: usize = 12;

impl Translator<'_> {
    /// Translates all of `clauses` but the last.
    pub(crate) fn translate_leading_clauses(&mut self, clauses: &[Clause]) -> TranslationResult<()> {
        let mut optional = 0;
        for (index, Clause { kind, span }) in clauses.iter().enumerate().take(clauses.len().saturating_sub(1)) {
            self.check_count(span, index.max(self.scope.len()))?;
            match kind {
                ClauseKind::Match(match_clause) => {
                    optional += usize::from(match_clause.optional);
                    if optional > MAX_OPTIONAL_MATCHES {
                        return fail_unsupported(span, "this many OPTIONAL MATCH clauses");
                    }
                    let next = clauses[index..].iter().find_map(|clause| match &clause.kind {
                        ClauseKind::With(projection) | ClauseKind::Return(projection) => {
                            Some(is_duplicate_sensitive(projection))
                        }
                        ClauseKind::Match(_) => None,
                        _ => Some(true),
                    });
                    let translate =
                        if match_clause.optional { Self::translate_optional_match } else { Self::translate_match };
                    translate(self, match_clause, span, next.unwrap_or(true))?;
                }
                ClauseKind::With(projection) => {
                    let projected = self.translate_projection(projection, span)?;
                    self.continue_from_projection(&projected, projection.filter.as_ref())?;
                }
                ClauseKind::Page(page) => {
                    let projected = self.apply_order_and_paging(self.scope.clone(), page)?;
                    self.continue_from_projection(&projected, None)?;
                }
                ClauseKind::Filter(filter) => {
                    let condition = self.translate_condition(filter)?;
                    self.block.conditions.push(condition);
                }
                ClauseKind::Unwind { list, variable, position: None } => self.translate_unwind(list, variable)?,
                _ => return fail_unsupported(span, "this clause"),
            }
            self.check_size(span, 0)?;
        }
        Ok(())
    }

    fn translate_match(&mut self, match_clause: &Match, span: &Span, counts_rows: bool) -> TranslationResult<()> {
        if match_clause.repeatable || !match_clause.yields.is_empty() {
            return fail_unsupported(span, "this form of MATCH");
        }
        self.translate_pattern(&match_clause.paths, match_clause.filter.as_ref(), counts_rows)
    }

    /// The union of matched and unmatched rows. A LEFT JOIN would need LATERAL, which SQLite and MariaDB lack.
    fn translate_optional_match(
        &mut self,
        match_clause: &Match,
        span: &Span,
        counts_rows: bool,
    ) -> TranslationResult<()> {
        let (checkpoint, outer_scope_length) = (self.block.create_checkpoint(), self.scope.len());
        self.translate_match(match_clause, span, counts_rows)?;
        let (variables, mut columns) = (std::mem::take(&mut self.scope), Columns::new(&self.create_cte_name()));
        let mut scope = self.propagate_variables(&variables[..outer_scope_length], &mut columns);
        self.propagate_order(&mut columns);
        let mut unmatched = Columns { sql: columns.sql.clone(), ..Columns::new("") };
        for (name, mut value) in self.propagate_variables(&variables[outer_scope_length..], &mut columns) {
            if let Value::Element(element) = &mut value {
                element.nullable = true;
            }
            scope.push((name, value));
        }
        unmatched.sql.resize(columns.sql.len(), "NULL".to_owned());
        let (matched, pattern) = (self.block.render_sql(), self.block.take_since(checkpoint));
        self.block.conditions.push(fill_template("NOT EXISTS (SELECT 1@0)", &[&pattern]));
        let query = fill_template(
            "SELECT @0@1\nUNION ALL\nSELECT @2@3",
            &[&columns.render_sql(), &matched, &unmatched.render_sql(), &self.block.render_sql()],
        );
        self.continue_from(columns, &query, scope);
        Ok(())
    }

    /// Supports only a list literal or a parameter.
    fn translate_unwind(&mut self, list: &Expr, variable: &Name) -> TranslationResult<()> {
        let is_computed =
            visit::any_subexpression(list, &mut |part| part.as_variable().is_some() || visit::is_subquery(part));
        let items = match self.translate_expression(list)? {
            Value::List(items) if !is_computed && self.order.is_none() => items,
            unbound @ Value::Scalar(Scalar { ty: ValueType::Any, .. }) if !is_computed => vec![unbound],
            _ => return fail_unsupported(&list.span, "UNWIND of a computed list, or after ORDER BY,"),
        };
        self.check_count(&list.span, items.len())?;
        let (items, ty) = self.unify_types(&items, &list.span)?;
        let mut rows: Vec<String> =
            items.iter().enumerate().map(|(index, sql)| format!("SELECT {sql} AS item, {index} AS place")).collect();
        if rows.is_empty() {
            rows.push("SELECT NULL AS item, 0 AS place".to_owned());
            self.block.conditions.push("1 = 0".to_owned());
        }
        let alias = self.create_alias(&variable.text);
        self.block.join_source(fill_template("(@0) @1", &[&rows.join(" UNION ALL "), &alias]), Vec::new());
        self.scope.push((variable.text.to_string(), Value::from_sql(fill_template("@0.item", &[&alias]), ty)));
        self.order =
            Some(self.create_element(ValueType::Integer, Vec::new(), FieldSource::Fields(vec![alias + ".place"])));
        Ok(())
    }

    pub(crate) fn translate_pattern_subquery(&mut self, kind: SubqueryKind, path: &Path) -> TranslationResult<Scalar> {
        self.build_subquery(kind, &mut |this| {
            this.translate_pattern(std::slice::from_ref(path), None, kind == SubqueryKind::Count)
        })
    }

    pub(crate) fn translate_subquery(
        &mut self,
        kind: SubqueryKind,
        query: &Query,
        span: &Span,
    ) -> TranslationResult<Scalar> {
        let ([part], SubqueryKind::Exists | SubqueryKind::Count) = (&query.parts[..], kind) else {
            return fail_unsupported(span, "this kind of subquery");
        };
        let is_count = kind == SubqueryKind::Count;
        self.build_subquery(kind, &mut |this| {
            part.clauses.iter().try_for_each(|Clause { kind, span }| match kind {
                ClauseKind::Match(match_clause) if !match_clause.optional => {
                    this.translate_match(match_clause, span, is_count)
                }
                // Such a RETURN affects neither EXISTS nor COUNT.
                ClauseKind::Return(it)
                    if collect_aggregates(it).is_empty()
                        && it.page.limit.is_none()
                        && it.page.skip.is_none()
                        && !(is_count && it.distinct) =>
                {
                    Ok(())
                }
                _ => fail_unsupported(span, "this clause in a subquery"),
            })
        })
    }

    /// The subquery is built on top of the block, so that its walks can start from the outer query's nodes.
    fn build_subquery(
        &mut self,
        kind: SubqueryKind,
        build: &mut dyn FnMut(&mut Self) -> TranslationResult<()>,
    ) -> TranslationResult<Scalar> {
        let (checkpoint, outer_scope_length) = (self.block.create_checkpoint(), self.scope.len());
        // An expression in the subquery must not resolve to a grouped expression with the same text.
        let grouped = std::mem::take(&mut self.grouped);
        build(self)?;
        self.grouped = grouped;
        self.scope.truncate(outer_scope_length);
        let (template, ty) = if kind == SubqueryKind::Count {
            ("(SELECT COUNT(*)@0)", ValueType::Integer)
        } else {
            ("(EXISTS (SELECT 1@0))", ValueType::Boolean)
        };
        Ok(Scalar::new(fill_template(template, &[&self.block.take_since(checkpoint)]), ty))
    }
}
