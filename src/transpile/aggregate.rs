//! Aggregates, implicit grouping and DISTINCT. An inner query computes each row's keys and operands, and an outer query
//! groups them, so that no expression is repeated in a GROUP BY.

use super::elements::render_select_list;
use super::propagation::Columns;
use super::translator::{Block, TranslationResult, Translator, fail_unsupported, render_clause};
use super::value::{Field, FieldSource, Scalar, Value, ValueType};
use super::visit;
use crate::dialect::sql::templates::{self, fill_template};
use crate::syntax::graph::{Call, Expr, ExprKind, Projection};

pub(crate) fn is_aggregate(call: &Call) -> bool {
    ["count", "sum", "avg", "min", "max", "collect"].iter().any(|name| call.name.text.eq_ignore_ascii_case(name))
}

pub(crate) fn has_aggregate(expr: &Expr) -> bool {
    visit::any_subexpression(expr, &mut |part| matches!(&part.kind, ExprKind::Call(call) if is_aggregate(call)))
}

/// The aggregates of a projection's items, and if there are any, those of its ORDER BY.
pub(crate) fn collect_aggregates<'q>(projection: &'q Projection<'q>) -> Vec<(&'q Expr<'q>, &'q Call<'q>)> {
    let mut aggregate_calls = Vec::new();
    let order = projection.page.order.iter().map(|key| (&key.value, false));
    for (expr, is_item) in projection.items.iter().map(|item| (&item.value, true)).chain(order) {
        visit::any_subexpression(expr, &mut |part| {
            match &part.kind {
                ExprKind::Call(call) if is_aggregate(call) && (is_item || !aggregate_calls.is_empty()) => {
                    aggregate_calls.push((part, call))
                }
                _ => {}
            }
            false
        });
    }
    aggregate_calls
}

/// Whether duplicate input rows can change the result of `projection`.
pub(crate) fn is_duplicate_sensitive(projection: &Projection) -> bool {
    let ignores_duplicates =
        |call: &Call| call.distinct || ["min", "max"].iter().any(|name| call.name.text.eq_ignore_ascii_case(name));
    let aggregate_calls = collect_aggregates(projection);
    if aggregate_calls.is_empty() {
        !projection.distinct
    } else {
        !aggregate_calls.iter().all(|(_, call)| ignores_duplicates(call))
    }
}

/// The inner and outer queries under construction.
struct GroupingBuilder {
    inner: Columns,
    /// The SQL of the inner columns that are keys.
    keys: Vec<String>,
    outer: Vec<String>,
}

impl GroupingBuilder {
    /// Adds an inner column, and returns its name in the outer query.
    fn add_operand(&mut self, sql: String) -> String {
        self.inner.sql.push(sql);
        format!("g.c{}", self.inner.sql.len() - 1)
    }

    /// Adds an outer column, and returns its name in subsequent queries.
    fn add_result(&mut self, sql: &str) -> String {
        let index = self.outer.len();
        self.outer.push(format!("{sql} AS a{index}"));
        format!("{}.a{index}", self.inner.alias)
    }
}

impl Translator<'_> {
    /// Groups the block by `keys`, updates `keys` to the output columns, and records `aggregates` in `self.grouped`.
    pub(crate) fn group_rows(
        &mut self,
        keys: &mut [&mut Value],
        aggregates: &[(&Expr, &Call)],
    ) -> TranslationResult<()> {
        let name = self.create_cte_name();
        let mut inner = Columns::new(&name);
        for key in keys {
            **key = self.propagate_value(key, &mut inner, true);
        }
        let group_keys: Vec<String> = (0..inner.sql.len()).map(|index| format!("g.c{index}")).collect();
        let mut grouping = GroupingBuilder { keys: inner.sql.clone(), inner, outer: group_keys.clone() };
        let mut results: Vec<(String, Value)> = Vec::new();
        for (expr, call) in aggregates {
            let normalized_text = self.normalize_expression_text(expr);
            if !results.iter().any(|(other, _)| *other == normalized_text) {
                results.push((normalized_text, Value::Scalar(self.translate_aggregate(call, &mut grouping)?)));
                self.check_count(&expr.span, results.len())?;
            }
        }
        // A group sorts by the rank of its first row.
        if let Some(order) = self.order.take().filter(|_| !group_keys.is_empty()) {
            let mut first = self.copy_element(&order);
            if !self.get_read_fields(&first).is_empty() {
                let rank = grouping.add_operand(self.read_field(&order, &Field::Length));
                first.field_source =
                    FieldSource::Fields(vec![grouping.add_result(&fill_template("MIN(@0)", &[&rank]))]);
            }
            self.order = Some(first);
        }
        let parts = [
            &render_select_list(&grouping.outer),
            &grouping.inner.render_sql(),
            &self.block.render_sql(),
            &render_clause("\nGROUP BY ", &group_keys, ", "),
        ];
        self.define_cte(&name, &fill_template("SELECT @0\nFROM (\nSELECT @1@2\n) g@3", &parts.map(String::as_str)));
        self.block = Block::from_source(name);
        self.grouped = results;
        Ok(())
    }

    fn translate_aggregate(&mut self, call: &Call, grouping: &mut GroupingBuilder) -> TranslationResult<Scalar> {
        let (name, span) = (call.name.text.to_ascii_lowercase(), &call.name.span);
        let value = match &call.arguments[..] {
            [] if call.star => return Ok(Scalar::new(grouping.add_result("COUNT(*)"), ValueType::Integer)),
            [argument] => self.translate_expression(argument)?,
            _ => return fail_unsupported(span, "an aggregate without exactly one argument"),
        };
        let (ty, distinct) = (value.ty(), if call.distinct { "DISTINCT " } else { "" });
        let (sql, ty) = match name.as_str() {
            "collect" => return Ok(self.translate_collect(&value, call.distinct, grouping)),
            "count" => match &value {
                Value::Element(element) if !element.nullable && !call.distinct => {
                    ("COUNT(*)".to_owned(), ValueType::Integer)
                }
                _ => (
                    fill_template("COUNT(@0@1)", &[distinct, &grouping.add_operand(self.build_distinct_key(&value))]),
                    ValueType::Integer,
                ),
            },
            "sum" => {
                let operand = grouping.add_operand(self.require_type(&value, ValueType::Number, span)?);
                let total = fill_template("COALESCE(SUM(@0@1), 0)", &[distinct, &operand]);
                // The engines widen a sum of integers to a decimal.
                if matches!(ty, ValueType::Integer | ValueType::Null) {
                    (self.apply_template(&templates::WIDEN_INTEGER, &total), ValueType::Integer)
                } else {
                    (total, ty)
                }
            }
            "avg" => {
                let number = self.require_type(&value, ValueType::Number, span)?;
                (
                    fill_template(
                        "AVG(@0@1)",
                        &[distinct, &grouping.add_operand(self.apply_template(&templates::AS_FLOAT, &number))],
                    ),
                    ValueType::Float,
                )
            }
            _ if ty.is_json() => {
                return fail_unsupported(span, &fill_template("`@0` of a @1", &[&name, ty.get_display_name()]));
            }
            _ => {
                let scalar = self.flatten_value(&value);
                let (encode, decode) = match ty {
                    ValueType::Text => (
                        templates::select_template(self.dialect, &templates::CODE_POINT_COLLATION),
                        templates::select_template(self.dialect, &templates::PLAIN_TEXT),
                    ),
                    ValueType::Boolean => ("CASE @0 WHEN TRUE THEN 1 WHEN FALSE THEN 0 END", "(@0 = 1)"),
                    _ => ("@0", "@0"),
                };
                (
                    fill_template(
                        decode,
                        &[&fill_template(
                            "@0(@1)",
                            &[&name, &grouping.add_operand(fill_template(encode, &[&scalar.sql]))],
                        )],
                    ),
                    ty,
                )
            }
        };
        Ok(Scalar::new(grouping.add_result(&sql), ty))
    }

    /// An expression that is equal in two rows if and only if `value` is.
    fn build_distinct_key(&mut self, value: &Value) -> String {
        if let Value::Element(element) = value {
            return self.build_identity_key(element);
        }
        let Scalar { sql, ty, .. } = self.flatten_value(value);
        if self.requires_exact_collation(ty) { self.apply_template(&templates::EXACT_COLLATION, &sql) } else { sql }
    }

    fn translate_collect(&mut self, value: &Value, is_distinct: bool, grouping: &mut GroupingBuilder) -> Scalar {
        let json = self.render_json(value);
        let mut item = self.delimit_item(&json);
        let rank = self.order.clone().map(|order| self.read_field(&order, &Field::Length));
        if is_distinct && value.ty() != ValueType::Null {
            // Not every engine can both sort and deduplicate in an aggregate, so only first occurrences are kept.
            let partition = [&grouping.keys[..], &[self.build_distinct_key(value)]].concat().join(", ");
            let order = render_clause(" ORDER BY ", rank.as_slice(), "");
            item = fill_template(
                "CASE WHEN ROW_NUMBER() OVER (PARTITION BY @0@1) = 1 THEN @2 END",
                &[&partition, &order, &item],
            );
        }
        let (item, rank) = (grouping.add_operand(item), rank.map(|rank| grouping.add_operand(rank)));
        let items =
            self.render_template(&templates::JOIN_ITEMS, &[&item, &render_clause(" ORDER BY ", rank.as_slice(), "")]);
        let list = self.render_concat(&["'['", &fill_template("COALESCE(@0, '')", &[&items]), "']'"]);
        Scalar::list(grouping.add_result(&list), value.ty())
    }
}
