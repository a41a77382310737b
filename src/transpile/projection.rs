//! WITH and RETURN, with their order and paging.

use super::aggregate::{collect_aggregates, has_aggregate};
use super::propagation::Columns;
use super::translator::{TranslationResult, Translator, fail_unsupported, fail_with_code, render_clause};
use super::value::{Field, FieldSource, Value, ValueType};
use crate::diagnostic::{DiagnosticCode, Span};
use crate::dialect::sql::templates::{self, fill_template};
use crate::syntax::graph::{Expr, ExprKind, Page, Projection, SortKey};

/// A projection's values over the block.
pub(crate) struct Projected {
    pub items: Vec<(String, Value)>,
    /// The keys of its own ORDER BY; empty if all were constant.
    order: Option<Vec<String>>,
    /// LIMIT and OFFSET.
    page: String,
}

impl Translator<'_> {
    pub(crate) fn translate_projection(
        &mut self,
        projection: &Projection,
        span: &Span,
    ) -> TranslationResult<Projected> {
        if projection.group_by.is_some() || projection.having.is_some() {
            return fail_unsupported(span, "GROUP BY");
        }
        self.check_count(span, projection.items.len() + projection.page.order.len())?;
        let mut items: Vec<(String, Value)> = Vec::new();
        for (name, value) in self.scope.iter().filter(|_| projection.star.is_some()) {
            items.insert(items.partition_point(|(other, _)| other < name), (name.clone(), value.clone()));
        }
        let star_item_count = items.len();
        // An item with an aggregate gets its value once the rows are grouped.
        let mut is_key = vec![true; star_item_count];
        for item in &projection.items {
            let name = item.name().map_or(&self.cypher[item.value.span.clone()], |name| &name.text).to_owned();
            is_key.push(!has_aggregate(&item.value));
            let value =
                if is_key[items.len()] { self.translate_expression(&item.value)? } else { Value::List(Vec::new()) };
            items.push((name, value));
        }
        let aggregates = collect_aggregates(projection);
        if projection.distinct || !aggregates.is_empty() {
            let keys = items.iter_mut().zip(&is_key).filter(|(_, is_key)| **is_key);
            self.group_rows(&mut keys.map(|((_, value), _)| value).collect::<Vec<_>>(), &aggregates)?;
            self.scope = items[..star_item_count].to_vec();
            let explicit_items = || projection.items.iter().zip(star_item_count..);
            for (item, index) in explicit_items().filter(|(_, index)| is_key[*index]) {
                match item.value.as_variable() {
                    Some(name) => self.scope.push((name.text.to_string(), items[index].1.clone())),
                    None => self.grouped.push((self.normalize_expression_text(&item.value), items[index].1.clone())),
                }
            }
            for (item, index) in explicit_items().filter(|(_, index)| !is_key[*index]) {
                items[index].1 = self.translate_expression(&item.value)?;
            }
        }
        // ORDER BY and WHERE can use the new names, and the old names that are not shadowed.
        self.scope.extend(items.iter().cloned());
        self.apply_order_and_paging(items, &projection.page)
    }

    pub(crate) fn apply_order_and_paging(
        &mut self,
        items: Vec<(String, Value)>,
        Page { order, skip, limit, .. }: &Page,
    ) -> TranslationResult<Projected> {
        let mut keys = Vec::new();
        for key in order {
            keys.extend(self.translate_sort_key(key)?);
        }
        let mut page = match (limit, skip) {
            (Some(limit), _) => fill_template("\nLIMIT @0", &[&self.translate_row_count(limit)?]),
            (None, Some(_)) => self.render_template(&templates::NO_LIMIT, &[]),
            (None, None) => String::new(),
        };
        if let Some(skip) = skip {
            page += &fill_template(" OFFSET @0", &[&self.translate_row_count(skip)?]);
        }
        Ok(Projected { items, order: (!order.is_empty()).then_some(keys), page })
    }

    /// In Cypher a null is greater than any value.
    fn translate_sort_key(
        &mut self,
        SortKey { value: expr, descending, nulls_first }: &SortKey,
    ) -> TranslationResult<Option<String>> {
        let sql = match self.translate_expression(expr)? {
            Value::Element(element) if matches!(element.ty, ValueType::Node | ValueType::Relationship) => {
                self.build_identity_key(&element)
            }
            Value::Scalar(scalar) if !scalar.ty.is_json() => self.build_sort_expression(&scalar),
            other => {
                return fail_unsupported(
                    &expr.span,
                    &fill_template("ordering by a @0", &[other.ty().get_display_name()]),
                );
            }
        };
        let template = match (nulls_first.unwrap_or(*descending), descending) {
            (true, true) => &templates::DESCENDING_NULLS_FIRST,
            (true, false) => &templates::NULLS_FIRST,
            (false, _) => &templates::NULLS_LAST,
        };
        // Every column reference contains a dot. SQL would interpret a constant as a column position.
        Ok(sql.contains('.').then(|| self.render_template(template, &[&sql, if *descending { " DESC" } else { "" }])))
    }

    fn translate_row_count(&mut self, expr: &Expr) -> TranslationResult<String> {
        let count = match &expr.kind {
            ExprKind::Integer(count) => Some(*count),
            ExprKind::Parameter(name) => match self.get_parameter_value(name)? {
                Some(argument) => argument.as_i64(),
                None => return Ok(self.add_placeholder(serde_json::Value::Null)),
            },
            _ => return fail_unsupported(&expr.span, "a computed SKIP or LIMIT"),
        };
        match count {
            Some(count @ 0..) => Ok(count.to_string()),
            _ => fail_with_code(
                DiagnosticCode::TypeMismatch,
                &expr.span,
                "SKIP and LIMIT require a non-negative integer".to_owned(),
            ),
        }
    }

    /// The FROM and subsequent clauses. A projection without ORDER BY inherits the previous order.
    pub(crate) fn render_select_tail(&mut self, projected: &Projected, is_ordered: bool) -> String {
        let order = match self.order.clone() {
            _ if !is_ordered && projected.page.is_empty() => Vec::new(),
            Some(earlier) if projected.order.is_none() => vec![self.read_field(&earlier, &Field::Length)],
            _ => projected.order.clone().unwrap_or_default(),
        };
        self.block.render_sql() + &render_clause("\nORDER BY ", &order, ", ") + &projected.page
    }

    /// Starts a new block from the rows of `projected`. `filter` applies after paging.
    pub(crate) fn continue_from_projection(
        &mut self,
        projected: &Projected,
        filter: Option<&Expr>,
    ) -> TranslationResult<()> {
        let mut columns = Columns::new(&self.create_cte_name());
        let mut post_filter = filter.map(|filter| self.translate_condition(filter)).transpose()?;
        if projected.page.is_empty() {
            self.block.conditions.extend(post_filter.take());
        }
        let post_filter = post_filter.map(|condition| columns.add_column(condition));
        let (scope, rest) =
            (self.propagate_variables(&projected.items, &mut columns), self.render_select_tail(projected, false));
        if let Some(keys) = &projected.order {
            let rank = fill_template("ROW_NUMBER() OVER (@0)", &[&render_clause("ORDER BY ", keys, ", ")]);
            self.order = Some(self.create_element(ValueType::Integer, Vec::new(), FieldSource::Fields(vec![rank])));
        }
        self.propagate_order(&mut columns);
        let query = fill_template("SELECT @0@1", &[&columns.render_sql(), &rest]);
        self.continue_from(columns, &query, scope);
        self.block.conditions.extend(post_filter);
        Ok(())
    }
}
