//! Traverses an expression and infers its type. The guard depends on every subexpression being visited.

use super::checker::Checker;
use super::rules::{self, suspect};
use crate::diagnostic::{Diagnostic, DiagnosticCode};
use crate::dialect::sql::Type;
use crate::syntax::sql::tree::{Expr, Kind};
use crate::syntax::sql::{Lexeme, TokenIndex};

impl<'a> Checker<'a> {
    pub(crate) fn check_expr(&mut self, expr: &'a Expr) -> Type {
        self.check_operand(expr, false)
    }

    pub(crate) fn check_condition(&mut self, expr: &'a Expr) {
        let kind = self.check_expr(expr);
        rules::types::check_condition(self, expr, kind);
        suspect::expression::check_condition(self, expr, kind);
    }

    /// `may_be_text` is true where a string literal is as likely as a column. Operator chains recurse through this
    /// function, so its stack frame must stay small.
    pub(crate) fn check_operand(&mut self, expr: &'a Expr, may_be_text: bool) -> Type {
        let data_type = match &expr.kind {
            Kind::Column(path) => self.check_column(*path, false, may_be_text),
            Kind::Literal(token_index) => self.check_literal(expr, *token_index, may_be_text),
            Kind::Call(call) => {
                self.record_receiver(call);
                let kind = self.check_call(expr, call, false);
                self.record_uncommon_equality(expr);
                kind
            }
            Kind::And | Kind::Or | Kind::Not => {
                expr.args.iter().for_each(|term| self.check_condition(term));
                self.record_logical_operator(expr);
                Type::Boolean
            }
            Kind::Compare(_) | Kind::In(_) | Kind::Between(_) | Kind::Like | Kind::Is => self.check_predicate(expr),
            Kind::Operator(token_index) => {
                let is_concatenation = self.tokens.get_raw_text(*token_index) == "||";
                let mut operand_types = [Type::Integer; 2];
                for (kind, operand) in operand_types.iter_mut().rev().zip(expr.args.iter().rev()) {
                    *kind = self.check_operand(operand, is_concatenation);
                }
                self.record_uncommon_equality(expr);
                suspect::expression::check_operator(self, expr, *token_index, operand_types);
                rules::types::check_operator(self, expr, *token_index, operand_types)
            }
            _ => self.check_uncommon_expr(expr),
        };
        if !expr.args.is_empty() {
            rules::check_resolved_expr(self, expr);
        }
        data_type
    }

    #[inline(never)]
    fn check_uncommon_expr(&mut self, expr: &'a Expr) -> Type {
        let mut first = Type::Unknown;
        match &expr.kind {
            Kind::Case { has_operand } => return self.check_case(expr, *has_operand),
            Kind::Query(_) => return self.check_subquery(expr, Some(1)),
            Kind::Exists | Kind::Array | Kind::Quantified(_) => {
                expr.args.iter().for_each(|operand| _ = self.check_subquery(operand, None));
                self.record_uncommon_equality(expr);
            }
            Kind::Lambda(names) => {
                self.lambda_names.extend(names);
                expr.args.iter().for_each(|operand| _ = self.check_expr(operand));
                self.lambda_names.truncate(self.lambda_names.len() - names.len());
            }
            _ => expr.args.iter().rev().for_each(|operand| first = self.check_expr(operand)),
        }
        match expr.kind {
            Kind::Star(path) if path.len > 0 => _ = self.resolve_star_qualifier(path),
            Kind::Exists | Kind::Quantified(_) => return Type::Boolean,
            Kind::Array => return Type::Array,
            Kind::Interval => return Type::Interval,
            Kind::Cast(first, last) => {
                if expr.args.is_empty() {
                    self.check_type_name(first, last);
                }
                let kind = Type::from_name(self.tokens.get_text_between(first, last));
                suspect::expression::check_cast(self, expr, kind);
                return kind;
            }
            Kind::Field(name) => self.check_field_access(expr, name, first),
            _ => {}
        }
        Type::Unknown
    }

    /// In PostgreSQL only a row has fields, and `(x).f` of anything else is a call.
    fn check_field_access(&mut self, expr: &Expr, name: TokenIndex, base_type: Type) {
        let may_be_row = |value: &Expr| match &value.kind {
            Kind::Column(path) if self.get_slot(value).is_none() => self.may_have_column(*path, name),
            Kind::Column(_) => base_type == Type::Other,
            Kind::Cast(..) => base_type == Type::Other,
            Kind::Field(_) | Kind::Row => true,
            Kind::Other => {
                matches!(value.args.first().map(|array| &array.kind), Some(Kind::Column(_) | Kind::Field(_)))
            }
            Kind::Call(call) => {
                self.tokens.is_any_of(call.name, "unnest json_each jsonb_each json_each_text jsonb_each_text row")
            }
            _ => false,
        };
        if expr.args.iter().all(may_be_row) {
            self.check_attribute_call(name, true);
        } else if self.engine.supports_attribute_calls {
            self.validate_function(name, None, expr);
        }
    }

    fn check_literal(&mut self, expr: &Expr, token_index: TokenIndex, may_be_text: bool) -> Type {
        let raw = self.tokens.get_raw_text(token_index);
        match self.tokens[token_index].lexeme {
            Lexeme::String => {
                if !may_be_text && self.engine.uses_mysql_lexer {
                    rules::quotes::check_string_used_as_column(self, token_index);
                }
                Type::Literal
            }
            Lexeme::Number if raw.bytes().all(|byte| byte.is_ascii_digit()) => Type::Integer,
            Lexeme::Number => Type::Decimal,
            Lexeme::Word if !raw.eq_ignore_ascii_case("null") => Type::Boolean,
            Lexeme::Variable if self.restricted => {
                self.report_diagnostic(Diagnostic::error(
                    DiagnosticCode::NotAllowed,
                    self.get_span(expr),
                    "variables are not allowed by the access policy",
                ));
                Type::Unknown
            }
            Lexeme::Parameter | Lexeme::Operator | Lexeme::Punctuation(_) if self.restricted => {
                self.policy_references.parameters.push((token_index, token_index + usize::from(raw == ":")));
                Type::Unknown
            }
            _ => Type::Unknown,
        }
    }

    /// Checks `expr`. If it is a subquery, it must return `width` columns.
    fn check_subquery(&mut self, expr: &'a Expr, width: Option<usize>) -> Type {
        self.check_compared_subquery(expr, width, None)
    }

    /// `subject` is the expression that the subquery's rows are compared with for equality.
    fn check_compared_subquery(&mut self, expr: &'a Expr, width: Option<usize>, subject: Option<&Expr>) -> Type {
        let Kind::Query(query) = &expr.kind else { return self.check_operand(expr, false) };
        let shape = self.check_query(query, None);
        if let Some(width) = width {
            rules::column_counts::check_subquery(self, &shape, width, expr);
        }
        if let Some(subject) = subject {
            suspect::expression::check_subquery(self, &shape);
            suspect::join_columns::check_subquery_column(self, subject, &shape);
        }
        if let [only] = &shape.outputs[..] { only.data_type } else { Type::Unknown }
    }

    fn check_predicate(&mut self, expr: &'a Expr) -> Type {
        let Some((subject, others)) = expr.args.split_first() else { return Type::Boolean };
        let is_query = |expr: &Expr| matches!(expr.kind, Kind::Query(_));
        let width = if matches!(subject.kind, Kind::Row) {
            Some(subject.args.len())
        } else {
            (!is_query(subject)).then_some(1)
        };
        let is_reversed = matches!(others, [other] if matches!(other.kind, Kind::Column(path) if !self.tokens.is_quoted(path.last())));
        let kind = match is_query(subject) {
            true => self.check_subquery(
                subject,
                others.iter().all(|other| !is_query(other) && !matches!(other.kind, Kind::Row)).then_some(1),
            ),
            false => self.check_operand(subject, is_reversed),
        };
        let tests_equality = match expr.kind {
            Kind::Compare(token_index) => matches!(self.tokens.get_raw_text(token_index), "=" | "==" | "<>" | "!="),
            _ => matches!(expr.kind, Kind::In(_)),
        };
        for other in others {
            let other_kind = match is_query(other) {
                true => self.check_compared_subquery(other, width, tests_equality.then_some(subject)),
                false => self.check_operand(other, true),
            };
            rules::types::check_comparison(self, expr, (subject, kind), (other, other_kind));
            suspect::expression::check_comparison(self, expr, (subject, kind), other);
            if tests_equality || matches!(expr.kind, Kind::Is) {
                self.record_equality(subject, other);
            }
        }
        self.record_predicate(expr);
        Type::Boolean
    }

    fn check_case(&mut self, expr: &'a Expr, has_operand: bool) -> Type {
        let (operand, branches) = expr.args.split_at(usize::from(has_operand).min(expr.args.len()));
        operand.iter().for_each(|operand| _ = self.check_expr(operand));
        let mut result = Type::Literal;
        for branch in branches.chunks(2) {
            if let [test, _] = branch {
                if has_operand {
                    _ = self.check_operand(test, true)
                } else {
                    self.check_condition(test)
                }
                operand.iter().for_each(|operand| self.record_equality(operand, test));
            }
            for value in &branch[branch.len() - 1..] {
                let kind = self.check_operand(value, true);
                result = rules::types::unify_branch_type(self, value, result, kind);
            }
        }
        if result == Type::Literal { Type::Unknown } else { result }
    }
}
