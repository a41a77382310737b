//! Calls of functions and procedures, and the forms that only look like calls.

use super::cursor::{Parser, Result};
use super::tree::*;
use crate::dialect::graph::feature;
use crate::text::WordSet;

impl<'a> Parser<'a, '_> {
    pub(crate) fn parse_dotted_name(&mut self) -> Result<Name<'a>> {
        let mut name = self.parse_identifier("a name")?;
        while self.consume_if(".") {
            let part = self.parse_identifier("a name")?;
            name.text.to_mut().extend([".", &part.text]);
            name.span.end = part.span.end;
        }
        Ok(name)
    }

    pub(crate) fn parse_function(&mut self) -> Result<ExprKind<'a>> {
        let is_iteration = self.peek(1) == "(" && self.is_name(2) && self.peek(3) == "IN";
        match self.current_key() {
            "ALL" | "ANY" | "NONE" | "SINGLE" if is_iteration => {}
            "FILTER" | "EXTRACT" if is_iteration => return self.parse_legacy_comprehension(),
            "REDUCE" | "ALLREDUCE" if self.peek(3) == "=" => return self.parse_reduce(),
            "CAST" if self.peek(1) == "(" => return self.parse_cast(),
            _ => {
                let name = self.parse_dotted_name()?;
                self.record_routine(&name, false);
                return Ok(ExprKind::Call(self.parse_arguments(name)?));
            }
        }
        self.index += 2;
        let iteration = self.parse_iteration()?;
        if iteration.filter.is_none() || iteration.map.is_some() {
            return self.fail_expected("one WHERE", "write `any(x IN list WHERE …)`");
        }
        self.expect_token(")")?;
        Ok(ExprKind::Quantified(iteration))
    }

    fn parse_legacy_comprehension(&mut self) -> Result<ExprKind<'a>> {
        let head = self.consume_tokens(2);
        let iteration = self.parse_iteration()?;
        let close = self.expect_token(")")?;
        self.replace_if_unsupported(&feature::OLD_COMPREHENSION, head, "[");
        self.add_edit(close, "]");
        Ok(ExprKind::Comprehension(iteration))
    }

    fn parse_reduce(&mut self) -> Result<ExprKind<'a>> {
        let (is_predicate, head) = (self.current_key() == "ALLREDUCE", self.consume_tokens(2));
        self.report_if_unsupported(if is_predicate { &feature::ALL_REDUCE } else { &feature::REDUCE }, &head);
        let accumulator = self.parse_variable()?;
        self.expect_token("=")?;
        let start = self.parse_nested_expression(false)?;
        self.expect_token(",")?;
        let mut iteration = self.parse_iteration()?;
        if iteration.map.is_none() || iteration.filter.is_some() {
            return self.fail_expected("`|`", "write `reduce(total = 0, x IN list | total + x)`");
        }
        if is_predicate {
            self.expect_token(",")?;
            iteration.filter = Some(self.parse_nested_expression(false)?);
        }
        self.expect_token(")")?;
        Ok(ExprKind::Reduce(accumulator, start.into(), iteration))
    }

    fn parse_cast(&mut self) -> Result<ExprKind<'a>> {
        let word = self.consume_tokens(1);
        self.index += 1;
        let value = self.parse_nested_expression(false)?;
        if !self.consume_if("AS") {
            let name = Name { text: self.get_source_text(&word).into(), span: word };
            return Ok(ExprKind::Call(Call {
                name,
                distinct: false,
                star: false,
                arguments: self.parse_list_items(vec![value], ")")?,
            }));
        }
        let function = match self.current_key() {
            "INT" | "INTEGER" | "INT64" | "BIGINT" => "toInteger",
            "FLOAT" | "DOUBLE" | "FLOAT64" | "REAL" => "toFloat",
            "STRING" | "TEXT" | "VARCHAR" => "toString",
            "BOOL" | "BOOLEAN" => "toBoolean",
            "DATE" => "date",
            _ => "",
        };
        let is_plain = self.peek(1) == ")" && !function.is_empty();
        let name = self.parse_type_name()?;
        let close = self.expect_token(")")?;
        if self.report_if_unsupported(&feature::CAST, &word) && is_plain {
            self.add_edit(word, function);
            self.add_edit(value.span.end..close.start, "");
        }
        Ok(ExprKind::Cast(value.into(), name))
    }

    /// Parses an argument list, including its parentheses.
    pub(crate) fn parse_arguments(&mut self, name: Name<'a>) -> Result<Call<'a>> {
        self.expect_token("(")?;
        let is_trim = name.text.eq_ignore_ascii_case("trim");
        let distinct = self.parse_set_quantifier(&feature::ALL_VALUES);
        let star = self.consume_if("*");
        let mut arguments = Vec::new();
        if is_trim
            && matches!(self.current_key(), "BOTH" | "LEADING" | "TRAILING")
            && !matches!(self.peek(1), ")" | "." | ",")
        {
            self.index += 1;
            if self.consume_if("FROM") {
                self.report_if_unsupported(&feature::TRIM_FROM, &name.span);
            }
        }
        while if arguments.is_empty() { !star && self.current_key() != ")" } else { self.consume_if(",") } {
            // The last argument of these is a keyword, a type or a property's name.
            let takes_keyword = match arguments.len() {
                1 => WordSet("normalize vector_norm property_exists").contains(&name.text),
                count => count == 2 && WordSet("vector vector_distance").contains(&name.text),
            };
            arguments.push(if takes_keyword && self.is_name(0) && self.peek(1) == ")" {
                let Name { text, span } = self.parse_identifier("a name")?;
                Expr { kind: ExprKind::String(text), span }
            } else {
                self.parse_argument()?
            });
        }
        if is_trim && self.consume_if("FROM") {
            self.report_if_unsupported(&feature::TRIM_FROM, &name.span);
            arguments.insert(0, self.parse_nested_expression(false)?);
        }
        self.expect_token(")")?;
        Ok(Call { name, distinct, star, arguments })
    }

    fn parse_argument(&mut self) -> Result<Expr<'a>> {
        let start = self.current_offset();
        if self.is_name(0) && self.peek(1) == ":" && self.peek(2) == "=" {
            let span = self.consume_tokens(3);
            self.report_if_unsupported(&feature::NAMED_ARGUMENT, &span);
        }
        let is_parenthesized = self.current_key() == "(" && self.peek(2) == ",";
        let arrow = if is_parenthesized { self.current_token().close_index + 1 - self.index } else { 1 };
        if self.peek(arrow) != "-" || self.peek(arrow + 1) != ">" {
            return self.parse_nested_expression(false);
        }
        self.index += usize::from(is_parenthesized);
        let parameters = self.parse_variables()?;
        if is_parenthesized {
            self.expect_token(")")?;
        }
        let span = self.expect_token("-")?.start..self.expect_token(">")?.end;
        self.report_if_unsupported(&feature::LAMBDA, &span);
        let body = self.parse_nested_expression(false)?;
        Ok(self.create_expr(start, ExprKind::Lambda(parameters, body.into())))
    }
}
