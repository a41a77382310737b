//! Cypher's non-aggregate functions.

use super::aggregate::is_aggregate;
use super::translator::{TranslationResult, Translator, fail_unsupported, fail_with_code};
use super::value::{Element, Field, Scalar, Value, ValueType};
use crate::diagnostic::{DiagnosticCode, Span};
use crate::dialect::sql::templates::{self, Template, fill_template};
use crate::syntax::graph::{Call, Expr, ExprKind, SubqueryKind};

/// The name, one letter per argument (text, integer, or number cast to float), the result type and the SQL template.
type ScalarFunction = (&'static str, &'static str, ValueType, Template);

const SCALAR_FUNCTIONS: [ScalarFunction; 19] = [
    (
        "trim",
        "t",
        ValueType::Text,
        ["trim(@0, ' \t\r\n')", "btrim(@0, ' \t\r\n')", "REGEXP_REPLACE(@0, '^[[:space:]]+|[[:space:]]+$', '')", ""],
    ),
    ("ltrim", "t", ValueType::Text, ["ltrim(@0, ' \t\r\n')", "", "REGEXP_REPLACE(@0, '^[[:space:]]+', '')", ""]),
    ("rtrim", "t", ValueType::Text, ["rtrim(@0, ' \t\r\n')", "", "REGEXP_REPLACE(@0, '[[:space:]]+$', '')", ""]),
    (
        "replace",
        "ttt",
        ValueType::Text,
        ["replace(@0, @1, @2)", "replace(@0 COLLATE \"default\", @1, @2)", "", "replace(@0 COLLATE C, @1, @2)"],
    ),
    ("substring", "ti", ValueType::Text, ["substr(@0, @1 + 1)", "substr(@0, CAST(@1 AS INTEGER) + 1)", "", ""]),
    (
        "substring",
        "tii",
        ValueType::Text,
        ["substr(@0, @1 + 1, @2)", "substr(@0, CAST(@1 AS INTEGER) + 1, CAST(@2 AS INTEGER))", "", ""],
    ),
    ("left", "ti", ValueType::Text, ["substr(@0, 1, @1)", "substr(@0, 1, CAST(@1 AS INTEGER))", "", ""]),
    ("right", "ti", ValueType::Text, templates::RIGHT),
    ("char_length", "t", ValueType::Integer, templates::LENGTH),
    ("ceil", "n", ValueType::Float, ["ceil(@0)", "", "", ""]),
    ("floor", "n", ValueType::Float, ["floor(@0)", "", "", ""]),
    // Cypher rounds half up; the engines round half to even or away from zero.
    ("round", "n", ValueType::Float, ["floor(@0 + 0.5)", "", "", ""]),
    (
        "round",
        "ni",
        ValueType::Float,
        [
            "round(@0, @1)",
            "CAST(round(CAST(@0 AS NUMERIC), CAST(@1 AS INTEGER)) AS DOUBLE PRECISION)",
            "CAST(round(CAST(@0 AS DECIMAL(65, 20)), @1) AS DOUBLE)",
            "round(@0, CAST(@1 AS INTEGER))",
        ],
    ),
    ("sign", "n", ValueType::Integer, ["sign(@0)", "CAST(sign(@0) AS INTEGER)", "", ""]),
    ("sqrt", "n", ValueType::Float, ["sqrt(@0)", "", "", ""]),
    ("exp", "n", ValueType::Float, ["exp(@0)", "", "", ""]),
    ("log", "n", ValueType::Float, ["ln(@0)", "", "", ""]),
    ("log10", "n", ValueType::Float, ["log10(@0)", "", "", ""]),
    ("pi", "", ValueType::Float, ["pi()", "", "", ""]),
];

impl Translator<'_> {
    pub(crate) fn translate_call(&mut self, call: &Call, span: &Span) -> TranslationResult<Value> {
        let name = call.name.text.to_ascii_lowercase();
        if is_aggregate(call) {
            return fail_with_code(
                DiagnosticCode::MisplacedAggregate,
                span,
                format!("`{name}` is allowed only in the items of a WITH or RETURN"),
            );
        }
        match (name.as_str(), &call.arguments[..]) {
            ("size", [Expr { kind: ExprKind::Pattern(path), .. }]) => {
                return self.translate_pattern_subquery(SubqueryKind::Count, path).map(Value::Scalar);
            }
            ("exists", [pattern @ Expr { kind: ExprKind::Pattern(_), .. }]) => {
                return self.translate_expression(pattern);
            }
            ("date" | "datetime" | "localdatetime", [argument]) => {
                return self.translate_temporal_constructor(name == "date", argument).map(Value::Scalar);
            }
            _ => {}
        }
        let arguments = self.translate_expressions(&call.arguments)?;
        let scalar = match (name.as_str(), &arguments[..]) {
            ("coalesce", [only]) => return Ok(only.clone()),
            ("coalesce", [_, ..]) => self
                .unify_types(&arguments, span)
                .map(|(all, ty)| Scalar::new(fill_template("COALESCE(@0)", &[&all.join(", ")]), ty))?,
            ("exists", [value]) => {
                Scalar::new(fill_template("(NOT @0)", &[&self.build_null_test(value).sql]), ValueType::Boolean)
            }
            (_, [Value::Element(element)]) => self.translate_element_function(&name, element, span)?,
            (_, [value]) => self.translate_unary_function(&name, value, span)?,
            _ => self.translate_scalar_function(&name, &arguments, span)?,
        };
        Ok(Value::Scalar(scalar))
    }

    fn translate_scalar_function(&mut self, name: &str, arguments: &[Value], span: &Span) -> TranslationResult<Scalar> {
        let signature =
            SCALAR_FUNCTIONS.iter().find(|(known, letters, ..)| *known == name && letters.len() == arguments.len());
        let Some((_, letters, ty, template)) = signature else {
            return fail_unsupported(span, &fill_template("this call of `@0`", &[name]));
        };
        let mut operands = Vec::new();
        for (letter, value) in letters.bytes().zip(arguments) {
            operands.push(match letter {
                // MySQL rejects operands whose collations differ.
                b't' => self
                    .require_type(value, ValueType::Text, span)
                    .map(|sql| self.apply_template(&templates::PLAIN_TEXT, &sql))?,
                b'i' => self.require_type(value, ValueType::Integer, span)?,
                _ => self
                    .require_type(value, ValueType::Number, span)
                    .map(|sql| self.apply_template(&templates::AS_FLOAT, &sql))?,
            });
        }
        let ty = if arguments.iter().any(|value| value.ty() == ValueType::Null) { ValueType::Null } else { *ty };
        let operands: Vec<&str> = operands.iter().map(String::as_str).collect();
        let sql = self.render_template(template, &operands);
        let undefined_when = match name {
            "sqrt" => "@0 < 0",
            "log" | "log10" => "@0 <= 0",
            _ => return Ok(Scalar::new(sql, ty)),
        };
        Ok(Scalar::new(self.fail_when(&fill_template(undefined_when, &operands), "argument out of range", sql), ty))
    }

    fn translate_element_function(&mut self, name: &str, element: &Element, span: &Span) -> TranslationResult<Scalar> {
        let is_row = matches!(element.ty, ValueType::Node | ValueType::Relationship);
        Ok(match (name, element.ty) {
            ("id" | "elementid", _) if is_row => {
                let id = self.read_field(element, &Field::Id);
                Scalar::new(self.apply_template(&templates::PLAIN_TEXT, &id), ValueType::Text)
            }
            ("properties", _) if is_row => Scalar::new(self.read_field(element, &Field::Properties), ValueType::Map),
            ("type", ValueType::Relationship) => Scalar::new(self.read_field(element, &Field::Name), ValueType::Text),
            ("labels", ValueType::Node) => {
                let label = Value::from_sql(self.read_field(element, &Field::Name), ValueType::Text);
                let json = self.render_json(&label);
                Scalar::list(self.render_concat(&["'['", &self.delimit_item(&json), "']'"]), ValueType::Text)
            }
            ("length", ValueType::Path) | ("size", ValueType::List) => {
                Scalar::new(self.read_field(element, &Field::Length), ValueType::Integer)
            }
            ("nodes", ValueType::Path) => Scalar::list(self.read_field(element, &Field::Nodes), ValueType::Node),
            ("relationships", ValueType::Path) => {
                Scalar::list(self.read_field(element, &Field::Relationships), ValueType::Relationship)
            }
            _ => return fail_unsupported(span, &fill_template("`@0` of a @1", &[name, element.ty.get_display_name()])),
        })
    }

    fn translate_unary_function(&mut self, name: &str, value: &Value, span: &Span) -> TranslationResult<Scalar> {
        let Scalar { sql, ty, .. } = self.flatten_value(value);
        let number = if ty == ValueType::Text || ty == ValueType::Any {
            self.apply_template(&templates::PARSE_NUMBER, &sql)
        } else {
            sql.clone()
        };
        let is_numeric = ty.is_number() || ty == ValueType::Text || ty == ValueType::Any;
        let (sql, ty) = match name {
            "size" | "tostring" | "tointeger" | "tofloat" | "abs" | "tolower" | "toupper" | "reverse"
                if ty == ValueType::Null =>
            {
                (sql, ty)
            }
            "size" if ty == ValueType::List => (
                self.apply_template(&templates::AS_INTEGER, &self.apply_template(&templates::JSON_LENGTH, &sql)),
                ValueType::Integer,
            ),
            "size" => return self.translate_scalar_function("char_length", std::slice::from_ref(value), span),
            "tostring" => (self.convert_to_string(value, span)?, ValueType::Text),
            "tointeger" if ty == ValueType::Integer => (sql, ty),
            "tointeger" if is_numeric => (self.apply_template(&templates::TRUNCATE, &number), ValueType::Integer),
            "tofloat" if is_numeric => (self.apply_template(&templates::AS_FLOAT, &number), ValueType::Float),
            "abs" => (fill_template("abs(@0)", &[&self.require_type(value, ValueType::Number, span)?]), ty),
            "tolower" | "lower" => (
                self.require_type(value, ValueType::Text, span)
                    .map(|text| self.change_case(&text, "lower", "upper"))?,
                ValueType::Text,
            ),
            "toupper" | "upper" => (
                self.require_type(value, ValueType::Text, span)
                    .map(|text| self.change_case(&text, "upper", "lower"))?,
                ValueType::Text,
            ),
            "reverse" if ty == ValueType::Text && self.dialect.supports_reverse_function() => {
                (fill_template("reverse(@0)", &[&sql]), ty)
            }
            _ => return self.translate_scalar_function(name, std::slice::from_ref(value), span),
        };
        Ok(Scalar::new(sql, ty))
    }

    pub(crate) fn convert_to_string(&mut self, value: &Value, span: &Span) -> TranslationResult<String> {
        match value.ty() {
            ValueType::Text => Ok(self.flatten_value(value).sql),
            ValueType::Boolean => Ok(self.render_json(value)),
            ValueType::Date => {
                let date = self.flatten_value(value);
                Ok(self.apply_template(
                    &templates::AS_TEXT,
                    &self.apply_template(&templates::AS_DATE, &self.normalize_epoch(&date)),
                ))
            }
            ValueType::Integer | ValueType::Any => {
                let sql = self.flatten_value(value).sql;
                Ok(self.apply_template(&templates::AS_TEXT, &sql))
            }
            // The engines format floats and timestamps differently.
            ty => fail_unsupported(span, &fill_template("converting @0 to STRING", &[ty.get_display_name()])),
        }
    }

    /// `date(…)` or `datetime(…)`, of a stored date or of ISO text with no zone, since engines differ on zones.
    fn translate_temporal_constructor(&mut self, is_date: bool, argument: &Expr) -> TranslationResult<Scalar> {
        let literal_text = match &argument.kind {
            ExprKind::String(text) => Some(text.to_string()),
            ExprKind::Parameter(name) => {
                self.get_parameter_value(name)?.and_then(|argument| argument.as_str().map(str::to_owned))
            }
            _ => None,
        };
        let is_iso = |text: String| {
            let shape: String = text.chars().map(|c| if c.is_ascii_digit() { '0' } else { c }).collect();
            shape.len() >= 10 && shape.ends_with('0') && "0000-00-00T00:00:00.000".starts_with(&shape)
        };
        let value = self.translate_expression(argument)?;
        let scalar = self.flatten_value(&value);
        let (sql, ty) = (self.normalize_epoch(&scalar), scalar.ty);
        if !literal_text
            .map_or(ty.is_temporal() || matches!(ty, ValueType::Text | ValueType::Any | ValueType::Null), is_iso)
        {
            return fail_unsupported(
                &argument.span,
                "a date that is not written as `2024-01-31` or `2024-01-31T09:30:00`",
            );
        }
        let (template, ty) = if is_date {
            (&templates::AS_DATE, ValueType::Date)
        } else {
            (&templates::AS_TIMESTAMP, ValueType::Timestamp)
        };
        Ok(Scalar::new(self.apply_template(template, &sql), ty))
    }
}
