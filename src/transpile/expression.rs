//! Expressions.

use serde_json::Value as Json;

use super::candidates::matches_label;
use super::translator::{PARAMETER_MARKER, TranslationResult, Translator, fail_unsupported, fail_with_code};
use super::value::{Field, Scalar, Value, ValueType};
use crate::diagnostic::{DiagnosticCode, Span};
use crate::dialect::sql::templates::{self, fill_template};
use crate::syntax::graph::{Case, Expr, ExprKind, Label, Logic, MapItem, Name, Operator, SubqueryKind};

/// Each component with its `strftime` specifier.
const DATE_PARTS: [(&str, &str); 5] = [("year", "Y"), ("month", "m"), ("day", "d"), ("hour", "H"), ("minute", "M")];
/// The maximum nesting depth of a list parameter.
const MAX_PARAMETER_DEPTH: usize = 8;

pub(crate) fn fail_type_mismatch<T>(span: &Span, expected: ValueType, actual: ValueType) -> TranslationResult<T> {
    let hint =
        if expected.is_temporal() || actual.is_temporal() { "; convert with date(…) or datetime(…)" } else { "" };
    fail_with_code(
        DiagnosticCode::TypeMismatch,
        span,
        fill_template(
            "incompatible types @0 and @1@2",
            &[expected.get_display_name(), actual.get_display_name(), hint],
        ),
    )
}

impl Translator<'_> {
    pub(crate) fn translate_expression(&mut self, expr: &Expr) -> TranslationResult<Value> {
        if !self.grouped.is_empty() && expr.as_variable().is_none() {
            let normalized_text = self.normalize_expression_text(expr);
            if let Some((_, value)) = self.grouped.iter().find(|(other, _)| *other == normalized_text) {
                return Ok(value.clone());
            }
        }
        let value = self.translate_expression_kind(expr)?;
        self.bytes_processed += value.estimate_size();
        self.check_size(&expr.span, value.estimate_size())?;
        Ok(value)
    }

    pub(crate) fn translate_expressions(&mut self, exprs: &[Expr]) -> TranslationResult<Vec<Value>> {
        exprs.iter().map(|expr| self.translate_expression(expr)).collect()
    }

    fn translate_expression_kind(&mut self, expr: &Expr) -> TranslationResult<Value> {
        let span = &expr.span;
        let scalar = match &expr.kind {
            ExprKind::Null => Scalar::null(),
            ExprKind::Boolean(flag) => create_boolean(*flag),
            ExprKind::Integer(number) => {
                Scalar::new(if *number < 0 { format!("({number})") } else { number.to_string() }, ValueType::Integer)
            }
            ExprKind::Float(digits) => self.translate_float(digits),
            ExprKind::String(text) if text.contains(PARAMETER_MARKER) => {
                return fail_unsupported(span, "text with a NUL character");
            }
            ExprKind::String(text) => Scalar::new(self.render_literal(text), ValueType::Text),
            ExprKind::Parameter(name) => return self.translate_parameter(name),
            ExprKind::Variable(name) => return self.resolve_variable(name),
            ExprKind::List(items) => return self.translate_expressions(items).map(Value::List),
            ExprKind::Map(entries) => self.translate_map(entries)?,
            ExprKind::MapProjection(base, items) => self.translate_map_projection(base, items)?,
            ExprKind::Property(base, name) => {
                return self.translate_expression(base).and_then(|base| self.translate_property(&base, name));
            }
            ExprKind::Index(base, index) => return self.translate_index(base, index),
            ExprKind::Not(inner) => {
                Scalar::new(fill_template("(NOT @0)", &[&self.translate_condition(inner)?]), ValueType::Boolean)
            }
            ExprKind::Negate(inner) => self.translate_negation(inner)?,
            ExprKind::Logic(logic, parts) => self.translate_logic(*logic, parts)?,
            ExprKind::Binary(operator, left, right) => self.translate_binary(*operator, left, right, span)?,
            ExprKind::Chain(first, rest) => self.translate_comparison_chain(first, rest)?,
            ExprKind::IsNull(inner) => self.translate_expression(inner).map(|value| self.build_null_test(&value))?,
            ExprKind::HasLabel(inner, label) => self.translate_label_test(inner, label)?,
            ExprKind::Call(call) => return self.translate_call(call, span),
            ExprKind::Case(case) => self.translate_case(case, span)?,
            ExprKind::Pattern(path) => self.translate_pattern_subquery(SubqueryKind::Exists, path)?,
            ExprKind::Subquery(kind, query) => self.translate_subquery(*kind, query, span)?,
            ExprKind::Comprehension(_) | ExprKind::PatternComprehension { .. } => {
                return fail_unsupported(span, "a comprehension");
            }
            _ => return fail_unsupported(span, "this kind of expression"),
        };
        Ok(Value::Scalar(scalar))
    }

    /// Renders `value` as one column of type `expected`. `Number` accepts any numeric type.
    pub(crate) fn require_type(
        &mut self,
        value: &Value,
        expected: ValueType,
        span: &Span,
    ) -> TranslationResult<String> {
        let ty = value.ty();
        if ty == expected
            || matches!(ty, ValueType::Null | ValueType::Any)
            || (expected == ValueType::Number && ty.is_number())
        {
            return Ok(if ty == ValueType::Null {
                self.render_typed_null(expected)
            } else {
                self.flatten_value(value).sql
            });
        }
        fail_type_mismatch(span, expected, ty)
    }

    pub(crate) fn translate_condition(&mut self, expr: &Expr) -> TranslationResult<String> {
        let value = self.translate_expression(expr)?;
        self.require_type(&value, ValueType::Boolean, &expr.span)
    }

    fn resolve_variable(&self, name: &Name) -> TranslationResult<Value> {
        match self.find_variable(&name.text) {
            Some(value) => Ok(value.clone()),
            None => {
                fail_with_code(DiagnosticCode::UnknownVariable, &name.span, format!("`{}` is not in scope", name.text))
            }
        }
    }

    /// SQL would read the digits as a decimal.
    fn translate_float(&self, digits: &str) -> Scalar {
        let digits: String = digits.chars().filter(|c| !matches!(c, '_' | 'f' | 'F' | 'd' | 'D' | 'm' | 'M')).collect();
        Scalar::new(self.apply_template(&templates::AS_FLOAT, &digits), ValueType::Float)
    }

    /// The value of the parameter `name`, or `None` if the query is translated without parameters.
    pub(crate) fn get_parameter_value(&self, name: &Name) -> TranslationResult<Option<Json>> {
        match self.params.get(&*name.text) {
            None if !self.params.is_null() => fail_with_code(
                DiagnosticCode::MissingParameter,
                &name.span,
                format!("missing value for parameter `${}`", name.text),
            ),
            argument => Ok(argument.cloned()),
        }
    }

    fn translate_parameter(&mut self, name: &Name) -> TranslationResult<Value> {
        match self.get_parameter_value(name)? {
            Some(argument) => self.bind_value(&argument, &name.span, 0),
            None => Ok(Value::from_sql(self.add_placeholder(Json::Null), ValueType::Any)),
        }
    }

    pub(crate) fn add_placeholder(&mut self, value: Json) -> String {
        self.bound_values.push(value);
        format!("{PARAMETER_MARKER}{}{PARAMETER_MARKER}", self.bound_values.len() - 1)
    }

    fn bind_value(&mut self, argument: &Json, span: &Span, depth: usize) -> TranslationResult<Value> {
        let (template, ty) = match argument {
            Json::Null => return Ok(Value::Scalar(Scalar::null())),
            // Not every driver can bind a boolean.
            Json::Bool(flag) => return Ok(Value::Scalar(create_boolean(*flag))),
            Json::Number(number) if number.is_i64() => (&templates::AS_INTEGER, ValueType::Integer),
            Json::Number(_) => (&templates::AS_FLOAT, ValueType::Float),
            Json::String(_) => (&templates::TEXT_PARAMETER, ValueType::Text),
            // A BigInt, a Date or bytes, which the JavaScript side preserves and restores.
            Json::Object(object) if object.contains_key("$preserved") => {
                return Ok(Value::from_sql(self.add_placeholder(argument.clone()), ValueType::Any));
            }
            Json::Array(items) if depth < MAX_PARAMETER_DEPTH => {
                return items
                    .iter()
                    .map(|item| self.bind_value(item, span, depth + 1))
                    .collect::<TranslationResult<_>>()
                    .map(Value::List);
            }
            _ => return fail_unsupported(span, "a map as a parameter"),
        };
        let placeholder = self.add_placeholder(argument.clone());
        Ok(Value::from_sql(self.apply_template(template, &placeholder), ty))
    }

    pub(crate) fn translate_property(&mut self, base: &Value, name: &Name) -> TranslationResult<Value> {
        match base {
            Value::Element(element) if matches!(element.ty, ValueType::Node | ValueType::Relationship) => {
                match self.get_property_type(&element.kinds, &name.text) {
                    Some(ValueType::Null) => Ok(Value::Scalar(Scalar::null())),
                    Some(ty) => {
                        Ok(Value::from_sql(self.read_field(element, &Field::Property(name.text.to_string())), ty))
                    }
                    None => {
                        fail_unsupported(&name.span, "a property whose type differs between the labels that may match")
                    }
                }
            }
            Value::Scalar(Scalar { ty: ValueType::Null, .. }) => Ok(base.clone()),
            Value::Scalar(temporal @ Scalar { ty, .. }) if ty.is_temporal() => {
                let known = if *ty == ValueType::Date { &DATE_PARTS[..3] } else { &DATE_PARTS };
                let Some((word, letter)) = known.iter().find(|(word, _)| *word == name.text) else {
                    return fail_unsupported(&name.span, "this part of a date");
                };
                Ok(Value::from_sql(
                    self.apply_template(
                        &templates::AS_INTEGER,
                        &self.render_template(&templates::DATE_PART, &[&self.normalize_epoch(temporal), letter, word]),
                    ),
                    ValueType::Integer,
                ))
            }
            _ => fail_unsupported(&name.span, "a property of a map or other computed value"),
        }
    }

    fn translate_index(&mut self, base: &Expr, index: &Expr) -> TranslationResult<Value> {
        match (&base.kind, &index.kind) {
            (ExprKind::Call(call), ExprKind::Integer(0)) if call.name.text.eq_ignore_ascii_case("labels") => {
                if let [Value::Element(node)] = &self.translate_expressions(&call.arguments)?[..]
                    && node.ty == ValueType::Node
                {
                    return Ok(Value::from_sql(self.read_field(node, &Field::Name), ValueType::Text));
                }
            }
            (_, ExprKind::String(key)) => {
                let base = self.translate_expression(base)?;
                return self.translate_property(&base, &Name { text: key.clone(), span: index.span.clone() });
            }
            _ => {}
        }
        fail_unsupported(&index.span, "an index into a list")
    }

    fn translate_map(&mut self, entries: &[(Name, Expr)]) -> TranslationResult<Scalar> {
        let mut values = Vec::new();
        for (key, value) in entries {
            values.push((key.text.to_string(), self.translate_expression(value)?));
        }
        Ok(Scalar::new(self.render_map_json(&values, true), ValueType::Map))
    }

    fn translate_map_projection(&mut self, base: &Expr, items: &[MapItem]) -> TranslationResult<Scalar> {
        let (subject, mut values) = (self.translate_expression(base)?, Vec::new());
        for item in items {
            values.push(match (item, &subject) {
                (MapItem::Property(key), _) => (key.text.to_string(), self.translate_property(&subject, key)?),
                (MapItem::Entry(key, value), _) => (key.text.to_string(), self.translate_expression(value)?),
                (MapItem::AllProperties(_), Value::Element(element))
                    if items.len() == 1 && element.ty != ValueType::Path && element.ty != ValueType::List =>
                {
                    return Ok(Scalar::new(self.read_field(element, &Field::Properties), ValueType::Map));
                }
                (MapItem::AllProperties(span), _) => return fail_unsupported(span, "`.*` beside other entries"),
            });
        }
        let (is_null, map) = (self.build_null_test(&subject).sql, self.render_map_json(&values, true));
        Ok(Scalar::new(fill_template("CASE WHEN NOT @0 THEN @1 END", &[&is_null, &map]), ValueType::Map))
    }

    fn translate_negation(&mut self, inner: &Expr) -> TranslationResult<Scalar> {
        let value = self.translate_expression(inner)?;
        let sql = self.require_type(&value, ValueType::Number, &inner.span)?;
        let sql =
            if value.ty() == ValueType::Integer { self.apply_template(&templates::WIDEN_INTEGER, &sql) } else { sql };
        Ok(Scalar::new(fill_template("(-@0)", &[&sql]), value.ty()))
    }

    fn translate_logic(&mut self, logic: Logic, parts: &[Expr]) -> TranslationResult<Scalar> {
        let mut conditions = Vec::new();
        for (value, part) in self.translate_expressions(parts)?.iter().zip(parts) {
            conditions.push(self.require_type(value, ValueType::Boolean, &part.span)?);
        }
        let sql = match logic {
            Logic::And => fill_template("(@0)", &[&conditions.join(" AND ")]),
            Logic::Or => fill_template("(@0)", &[&conditions.join(" OR ")]),
            Logic::Xor => conditions
                .into_iter()
                .reduce(|first, other| fill_template("(@0 <> @1)", &[&first, &other]))
                .unwrap_or_default(),
        };
        Ok(Scalar::new(sql, ValueType::Boolean))
    }

    fn translate_binary(
        &mut self,
        operator: Operator,
        left: &Expr,
        right: &Expr,
        span: &Span,
    ) -> TranslationResult<Scalar> {
        let (left, right) = (self.translate_expression(left)?, self.translate_expression(right)?);
        self.apply_operator(operator, &left, &right, span)
    }

    fn translate_comparison_chain(&mut self, first: &Expr, rest: &[(Operator, Expr)]) -> TranslationResult<Scalar> {
        let (mut left, mut tests) = (self.translate_expression(first)?, Vec::new());
        for (operator, right) in rest {
            let value = self.translate_expression(right)?;
            tests.push(self.apply_predicate(*operator, &left, &value, &right.span)?);

            left = value;
        }
        Ok(Scalar::new(fill_template("(@0)", &[&tests.join(" AND ")]), ValueType::Boolean))
    }

    pub(crate) fn build_null_test(&mut self, value: &Value) -> Scalar {
        let sql = match value {
            Value::Scalar(scalar) => scalar.sql.clone(),
            Value::Element(element) if element.nullable && matches!(element.ty, ValueType::Path | ValueType::List) => {
                self.read_field(element, &Field::Length)
            }
            Value::Element(element) if element.nullable => self.build_identity_key(element),
            _ => return create_boolean(false),
        };
        Scalar::new(fill_template("(@0 IS NULL)", &[&sql]), ValueType::Boolean)
    }

    fn translate_label_test(&mut self, inner: &Expr, label: &Label) -> TranslationResult<Scalar> {
        let element = match self.translate_expression(inner)? {
            Value::Element(element) if matches!(element.ty, ValueType::Node | ValueType::Relationship) => element,
            other => return fail_type_mismatch(&inner.span, ValueType::Node, other.ty()),
        };
        if !label.list_expressions().is_empty() {
            return fail_unsupported(&inner.span, "a computed label or type");
        }
        let all = element.kinds.iter().flat_map(|&kind| &self.mapping.kinds[kind].names);
        let names: Vec<String> = all.filter(|name| matches_label(label, name)).cloned().collect();
        let name = self.read_field(&element, &Field::Name);
        // No label is empty, and a test against that is null for a null node, as Cypher's is.
        let sql =
            if names.is_empty() { fill_template("(@0 = '')", &[&name]) } else { self.build_name_test(&name, &names) };
        Ok(Scalar::new(sql, ValueType::Boolean))
    }

    fn translate_case(
        &mut self,
        Case { subject, branches, otherwise }: &Case,
        span: &Span,
    ) -> TranslationResult<Scalar> {
        let subject = subject.as_ref().map(|subject| self.translate_expression(subject)).transpose()?;
        let (mut conditions, mut results) = (Vec::new(), Vec::new());
        for branch in branches {
            let mut tests = Vec::new();
            for (operator, value) in &branch.when {
                tests.push(match (&subject, operator) {
                    (None, _) => self.translate_condition(value)?,
                    (Some(subject), None) => self.build_null_test(subject).sql,
                    (Some(subject), Some(operator)) => self
                        .translate_expression(value)
                        .and_then(|it| self.apply_predicate(*operator, subject, &it, &value.span))?,
                });
            }
            conditions.push(tests.join(" OR "));
            results.push(self.translate_expression(&branch.then)?);
        }
        results.extend(otherwise.as_ref().map(|otherwise| self.translate_expression(otherwise)).transpose()?);
        let (results, ty) = self.unify_types(&results, span)?;
        let mut sql = "CASE".to_owned();
        for (index, result) in results.iter().enumerate() {
            sql += &conditions.get(index).map_or_else(
                || fill_template(" ELSE @0", &[result]),
                |when| fill_template(" WHEN @0 THEN @1", &[when, result]),
            );
        }
        Ok(Scalar::new(sql + " END", ty))
    }

    /// Converts alternative `values`, such as CASE branches, to SQL of one common type.
    pub(crate) fn unify_types(&mut self, values: &[Value], span: &Span) -> TranslationResult<(Vec<String>, ValueType)> {
        let scalars: Vec<Scalar> = values.iter().map(|value| self.flatten_value(value)).collect();
        let has_fraction = scalars.iter().any(|scalar| matches!(scalar.ty, ValueType::Decimal | ValueType::Float));
        let mut ty = ValueType::Null;
        // An integer zero among floats behaves as a float would.
        for scalar in scalars.iter().filter(|scalar| !(has_fraction && scalar.sql == "0")) {
            ty = match ty.unify_with(scalar.ty) {
                Some(unified) => unified,
                None => {
                    return fail_unsupported(
                        span,
                        &fill_template(
                            "a choice between @0 and @1",
                            &[ty.get_display_name(), scalar.ty.get_display_name()],
                        ),
                    );
                }
            };
        }
        Ok((scalars.into_iter().map(|scalar| self.render_union_column(scalar, ty)).collect(), ty))
    }
}

pub(crate) fn create_boolean(flag: bool) -> Scalar {
    Scalar::new(if flag { "TRUE" } else { "FALSE" }.to_owned(), ValueType::Boolean)
}
