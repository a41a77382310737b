//! Cypher's operators, whose semantics depend on operand types and differ from SQL's.

use super::expression::{create_boolean, fail_type_mismatch};
use super::translator::{PARAMETER_MARKER, TranslationResult, Translator, fail_unsupported};
use super::value::{Scalar, Value, ValueType};
use crate::diagnostic::Span;
use crate::dialect::sql::is_numeral;
use crate::dialect::sql::templates::{self, fill_template};
use crate::syntax::graph::Operator;

fn is_constant(sql: &str) -> bool {
    sql.starts_with(['\'', PARAMETER_MARKER])
}

fn is_nonzero_literal(sql: &str) -> bool {
    let number = sql.trim_matches(['(', ')']);
    is_numeral(number)
        && number.split(['e', 'E']).next().is_some_and(|digits| digits.contains(|c| matches!(c, '1'..='9')))
}

impl Translator<'_> {
    pub(crate) fn apply_operator(
        &mut self,
        operator: Operator,
        left: &Value,
        right: &Value,
        span: &Span,
    ) -> TranslationResult<Scalar> {
        if operator == Operator::In {
            return self.translate_membership(left, right, span);
        }
        if left.ty() == ValueType::Null || right.ty() == ValueType::Null {
            return Ok(Scalar::null());
        }
        let sql = match operator {
            _ if operator.is_comparison() => self.translate_comparison(operator, left, right, span)?,
            Operator::StartsWith | Operator::EndsWith | Operator::Contains => {
                let (text, part) =
                    (self.require_type(left, ValueType::Text, span)?, self.require_type(right, ValueType::Text, span)?);
                match operator {
                    Operator::Contains => self.build_contains_test(&text, &part),
                    Operator::StartsWith => fill_template("(@0 = 1)", &[&self.render_position(&text, &part)]),
                    _ => {
                        let end = self.render_template(
                            &templates::RIGHT,
                            &[&text, &self.apply_template(&templates::LENGTH, &part)],
                        );
                        fill_template(
                            "(@0 = @1)",
                            &[
                                &self.collate_operand(&end, &templates::EXACT_COLLATION),
                                &self.collate_operand(&part, &templates::EXACT_COLLATION),
                            ],
                        )
                    }
                }
            }
            Operator::Add | Operator::Concatenate if left.ty() == ValueType::Text || right.ty() == ValueType::Text => {
                let (left, right) = (self.convert_to_string(left, span)?, self.convert_to_string(right, span)?);
                return Ok(Scalar::new(self.render_concat(&[&left, &right]), ValueType::Text));
            }
            Operator::Matches => return fail_unsupported(span, "a regular expression"),
            _ => return self.translate_arithmetic(operator, left, right, span),
        };
        Ok(Scalar::new(sql, ValueType::Boolean))
    }

    /// Like `apply_operator`, for an operator that returns a boolean.
    pub(crate) fn apply_predicate(
        &mut self,
        operator: Operator,
        left: &Value,
        right: &Value,
        span: &Span,
    ) -> TranslationResult<String> {
        let result = self.apply_operator(operator, left, right, span)?;
        self.require_type(&Value::Scalar(result), ValueType::Boolean, span)
    }

    fn translate_comparison(
        &mut self,
        operator: Operator,
        left: &Value,
        right: &Value,
        span: &Span,
    ) -> TranslationResult<String> {
        let sign = ["=", "<>", "<", "<=", ">", ">="][operator as usize];
        let is_equality = matches!(operator, Operator::Equal | Operator::NotEqual);
        let Some(ty) = left.ty().unify_with(right.ty()) else { return fail_type_mismatch(span, left.ty(), right.ty()) };
        if let (Value::Element(first), Value::Element(other), true) = (left, right, is_equality) {
            let same = self.build_identity_test(first, other);
            return Ok(if operator == Operator::Equal { same } else { fill_template("(NOT @0)", &[&same]) });
        }
        if ty.is_json() {
            return fail_unsupported(span, &fill_template("this comparison of a @0", &[ty.get_display_name()]));
        }
        let (left, right) = (self.flatten_value(left), self.flatten_value(right));
        if ty == ValueType::Text && operator == Operator::Equal && is_constant(&right.sql) {
            return Ok(self.build_text_membership(&left.sql, &[right.sql]));
        }
        let is_temporal = left.ty.is_temporal() || right.ty.is_temporal();
        let side = |value: &Scalar| match value.ty {
            _ if is_temporal => self.apply_template(&templates::INSTANT, &self.normalize_epoch(value)),
            ValueType::Text => self.collate_operand(
                &value.sql,
                if is_equality { &templates::EXACT_COLLATION } else { &templates::CODE_POINT_COLLATION },
            ),
            _ => self.build_sort_expression(value),
        };
        Ok(fill_template("(@0 @1 @2)", &[&side(&left), sign, &side(&right)]))
    }

    pub(crate) fn normalize_epoch(&self, value: &Scalar) -> String {
        let is_stored =
            value.ty != ValueType::Text && !value.sql.starts_with("date(") && !value.sql.starts_with("strftime(");
        if is_stored { self.apply_template(&templates::EPOCH_SECONDS, &value.sql) } else { value.sql.clone() }
    }

    /// `value` in the form that sorts as Cypher does.
    pub(crate) fn build_sort_expression(&self, value: &Scalar) -> String {
        match value.ty {
            _ if value.ty.is_temporal() => self.apply_template(&templates::INSTANT, &self.normalize_epoch(value)),
            ValueType::Any if !self.dialect.supports_untyped_columns() => value.sql.clone(),
            _ if value.ty.is_collated() => self.apply_template(&templates::CODE_POINT_COLLATION, &value.sql),
            _ => value.sql.clone(),
        }
    }

    /// Whether `text` is exactly one of these constants.
    pub(crate) fn build_text_membership(&self, text: &str, constants: &[String]) -> String {
        let test = if constants.len() == 1 { "@0 = @1" } else { "@0 IN (@1)" };
        // MySQL corrupts an unconverted non-ASCII literal when it pushes a binary comparison down into a UNION.
        let is_safe = |sql: &str| {
            !self.dialect.requires_collation_on_both_operands() || (sql.starts_with('\'') && sql.is_ascii())
        };
        let operands: Vec<String> = constants
            .iter()
            .map(|sql| if is_safe(sql) { sql.clone() } else { self.apply_template(&templates::EXACT_COLLATION, sql) })
            .collect();
        let exact =
            fill_template(test, &[&self.collate_operand(text, &templates::EXACT_COLLATION), &operands.join(", ")]);
        // The exact comparison can use no index in MySQL, nor one of another collation in PostgreSQL, so a prefilter
        // precedes it.
        if self.dialect.requires_index_prefilter() {
            return fill_template("(@0 AND @1)", &[&fill_template(test, &[text, &constants.join(", ")]), &exact]);
        }
        fill_template("(@0)", &[&exact])
    }

    fn translate_membership(&mut self, item: &Value, list: &Value, span: &Span) -> TranslationResult<Scalar> {
        let sql = match list {
            Value::List(items) if items.is_empty() => return Ok(create_boolean(false)),
            Value::List(items) => self.build_list_membership(item, items, span)?,
            _ => {
                let list = self.flatten_value(list);
                match (list.ty, list.item_type) {
                    (ValueType::Null, _) => return Ok(list),
                    (ValueType::Any, _) => fill_template("(@0 IN (@1))", &[&self.flatten_value(item).sql, &list.sql]),
                    // Equal values of these types have the same JSON.
                    (
                        ValueType::List,
                        ValueType::Integer | ValueType::Text | ValueType::Node | ValueType::Relationship,
                    ) if list.item_type == item.ty() => {
                        let json = self.render_json(item);
                        fill_template(
                            "CASE WHEN @0 = '[]' THEN FALSE ELSE @1 END",
                            &[&list.sql, &self.build_contains_test(&list.sql, &self.delimit_item(&json))],
                        )
                    }
                    (ValueType::List, _) => return fail_unsupported(span, "IN on this computed list"),
                    (other, _) => return fail_type_mismatch(span, ValueType::List, other),
                }
            }
        };
        Ok(Scalar::new(sql, ValueType::Boolean))
    }

    fn build_list_membership(&mut self, item: &Value, items: &[Value], span: &Span) -> TranslationResult<String> {
        let ty = item.ty();
        let is_plain = |value: &Value| match value {
            Value::Scalar(it) if ty == ValueType::Text => {
                it.ty == ty && (is_constant(&it.sql) || !self.dialect.requires_collation_on_both_operands())
            }
            _ => ty.is_number() && value.ty().is_number(),
        };
        if items.iter().all(is_plain) {
            let (sql, operands) =
                (self.flatten_value(item).sql, items.iter().map(|it| self.flatten_value(it).sql).collect::<Vec<_>>());
            return Ok(if ty == ValueType::Text {
                self.build_text_membership(&sql, &operands)
            } else {
                fill_template("(@0 IN (@1))", &[&sql, &operands.join(", ")])
            });
        }
        self.check_count(span, items.len())?;
        let mut tests = Vec::new();
        for other in items {
            tests.push(self.apply_predicate(Operator::Equal, item, other, span)?);
        }
        Ok(fill_template("(@0)", &[&tests.join(" OR ")]))
    }

    fn translate_arithmetic(
        &mut self,
        operator: Operator,
        left: &Value,
        right: &Value,
        span: &Span,
    ) -> TranslationResult<Scalar> {
        let types = [left.ty(), right.ty()];
        if types.iter().any(|ty| ty.is_json() || ty.is_temporal()) {
            return fail_unsupported(span, "arithmetic on lists or dates");
        }
        let (a, b) =
            (self.require_type(left, ValueType::Number, span)?, self.require_type(right, ValueType::Number, span)?);
        // An untyped SQLite column keeps each value's own type, and SQLite's arithmetic on those is Cypher's.
        let ty = [ValueType::Float, ValueType::Decimal, ValueType::Any, ValueType::Number]
            .into_iter()
            .find(|ty| types.contains(ty))
            .unwrap_or(ValueType::Integer);
        let widen = |sql: String, ty: ValueType| {
            if ty == ValueType::Integer && !sql.starts_with("CAST(") {
                self.apply_template(&templates::WIDEN_INTEGER, &sql)
            } else {
                sql
            }
        };
        let divisor = b.clone();
        let (a, b) = (widen(a, types[0]), widen(b, types[1]));
        let float = |sql: &str| self.apply_template(&templates::AS_FLOAT, sql);
        let (sql, ty) = match (operator, ty) {
            (Operator::Add, _) if types == [ValueType::Any; 2] && !self.params.is_null() => {
                return fail_unsupported(span, "`+` on two untyped values");
            }
            (Operator::Add, _) => (fill_template("(@0 + @1)", &[&a, &b]), ty),
            (Operator::Subtract, _) => (fill_template("(@0 - @1)", &[&a, &b]), ty),
            (Operator::Multiply, _) => (fill_template("(@0 * @1)", &[&a, &b]), ty),
            (Operator::Divide, ValueType::Integer | ValueType::Any) => {
                (self.render_template(&templates::DIVIDE_INTEGERS, &[&a, &b]), ty)
            }
            (Operator::Divide, ValueType::Float | ValueType::Decimal) => {
                (fill_template("(@0 / @1)", &[&float(&a), &b]), ValueType::Float)
            }
            (Operator::Modulo, ValueType::Integer | ValueType::Any) => (fill_template("(@0 % @1)", &[&a, &b]), ty),
            (Operator::Power, _) => (fill_template("power(@0, @1)", &[&float(&a), &float(&b)]), ValueType::Float),
            _ => return fail_unsupported(span, &fill_template("this operator on @0", &[ty.get_display_name()])),
        };
        let sql = match operator {
            // DuckDB divides floats as Cypher does.
            Operator::Divide if ty == ValueType::Float && self.dialect.supports_ieee_division() => sql,
            Operator::Divide | Operator::Modulo if !is_nonzero_literal(&divisor) => {
                self.fail_when(&fill_template("@1 = 0 AND @0 IS NOT NULL", &[&a, &b]), "division by zero", sql)
            }
            Operator::Power if self.dialect.requires_power_domain_check() && types[1] != ValueType::Integer => {
                self.fail_when(&fill_template("@0 < 0 AND @1 <> floor(@1)", &[&a, &b]), "argument out of range", sql)
            }
            _ => sql,
        };
        Ok(Scalar::new(sql, ty))
    }
}
