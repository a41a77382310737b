//! Operators, by precedence.

use super::MAX_CHAIN;
use super::cursor::{Parser, Result, create_size_error};
use super::lexer::LexemeKind;
use super::tree::*;
use crate::dialect::graph::feature;

/// How tightly an operator binds, loosest first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Precedence {
    Any,
    Or,
    Xor,
    And,
    Not,
    Comparison,
    Predicate,
    Bitwise,
    Sum,
    Product,
    Power,
    Sign,
}

pub(super) fn to_comparison_operator(key: &str) -> Option<Operator> {
    Some(match key {
        "=" | "==" => Operator::Equal,
        "<>" | "!=" => Operator::NotEqual,
        "<" => Operator::Less,
        "<=" => Operator::LessOrEqual,
        ">" => Operator::Greater,
        ">=" => Operator::GreaterOrEqual,
        _ => return None,
    })
}

impl<'a> Parser<'a, '_> {
    pub(crate) fn parse_expression(&mut self) -> Result<Expr<'a>> {
        self.parse_above_precedence(Precedence::Any)
    }

    /// Parses a delimited expression, which `|` terminates only if `bar_ends` is set.
    pub(crate) fn parse_nested_expression(&mut self, bar_ends: bool) -> Result<Expr<'a>> {
        let outer = self.enter_nesting()?;
        (self.stops_at_pipe, self.stops_at_in) = (bar_ends, false);
        let value = self.parse_expression();
        self.leave_nesting(outer);
        value
    }

    pub(crate) fn create_expr(&self, start: usize, kind: ExprKind<'a>) -> Expr<'a> {
        Expr { kind, span: self.span_since(start) }
    }

    pub(crate) fn parse_above_precedence(&mut self, min_precedence: Precedence) -> Result<Expr<'a>> {
        let outer_height = std::mem::take(&mut self.height);
        let mut left = self.parse_unary()?;
        self.increment_height()?;
        while let Some(level) = self.peek_precedence().filter(|&level| level > min_precedence) {
            left = match level {
                Precedence::Or | Precedence::Xor | Precedence::And => self.parse_logic(left, level)?,
                Precedence::Comparison => self.parse_comparisons(left)?,
                Precedence::Predicate => self.parse_predicate(left)?,
                _ => self.parse_arithmetic(left, level)?,
            };
            self.increment_height()?;
        }
        self.height = self.height.max(outer_height);
        Ok(left)
    }

    fn peek_precedence(&self) -> Option<Precedence> {
        let is_shift =
            || self.peek(1) == self.current_key() && self.token_at(self.index + 1).start == self.current_token().end;
        Some(match self.current_key() {
            "," | ")" | "" => return None,
            "<" | ">" if is_shift() => Precedence::Bitwise,
            "=" | "<" | ">" | "<=" | ">=" | "<>" | "!=" | "==" => Precedence::Comparison,
            "AND" => Precedence::And,
            "OR" => Precedence::Or,
            "XOR" => Precedence::Xor,
            "+" | "-" | "||" => Precedence::Sum,
            "*" | "/" | "%" => Precedence::Product,
            "^" => Precedence::Power,
            "&" => Precedence::Bitwise,
            "|" if !self.stops_at_pipe => Precedence::Bitwise,
            "IN" if !self.stops_at_in => Precedence::Predicate,
            "IS" | "CONTAINS" | "STARTS" | "ENDS" | "=~" | "::" | "LIKE" | "REGEXP" | "BETWEEN" => {
                Precedence::Predicate
            }
            "NOT" if matches!(self.peek(1), "IN" | "CONTAINS" | "STARTS" | "ENDS" | "LIKE" | "BETWEEN") => {
                Precedence::Predicate
            }
            _ => return None,
        })
    }

    fn parse_unary(&mut self) -> Result<Expr<'a>> {
        let (word, start) = (self.current_key(), self.current_offset());
        if !matches!(word, "NOT" | "-" | "+") {
            return self.parse_operand();
        }
        self.index += 1;
        if word == "-" && self.current_token().kind == LexemeKind::Number {
            return self.parse_number(start, true);
        }
        let outer = self.enter_nesting()?;
        let operand = self.parse_above_precedence(if word == "NOT" { Precedence::Not } else { Precedence::Sign })?;
        self.leave_nesting(outer);
        let kind = match word {
            "NOT" => ExprKind::Not(operand.into()),
            "-" => ExprKind::Negate(operand.into()),
            _ => operand.kind,
        };
        Ok(self.create_expr(start, kind))
    }

    fn parse_logic(&mut self, left: Expr<'a>, level: Precedence) -> Result<Expr<'a>> {
        let (word, start) = (self.current_key(), left.span.start);
        let mut operands = vec![left];
        while self.consume_if(word) {
            operands.push(self.parse_above_precedence(level)?);
            if operands.len() > MAX_CHAIN {
                return Err(create_size_error(self.span_since(start), "this chain of conditions is too long"));
            }
        }
        let logic = match level {
            Precedence::Or => Logic::Or,
            Precedence::Xor => Logic::Xor,
            _ => Logic::And,
        };
        Ok(self.create_expr(start, ExprKind::Logic(logic, operands)))
    }

    fn parse_comparisons(&mut self, left: Expr<'a>) -> Result<Expr<'a>> {
        let start = left.span.start;
        let mut rest = Vec::new();
        while let Some(operator) = to_comparison_operator(self.current_key()) {
            match self.current_key() {
                "!=" => self.replace_if_unsupported(&feature::BANG_EQUALS, self.current_span(), "<>"),
                "<" if self.text[self.current_span().end..].starts_with('-') => {
                    self.replace_if_unsupported(&feature::LESS_MINUS, self.current_span(), "< ")
                }
                "==" => self.replace_if_unsupported(&feature::DOUBLE_EQUALS, self.current_span(), "="),
                _ => {}
            }
            self.index += 1;
            let right = self.parse_above_precedence(Precedence::Comparison)?;
            if rest.is_empty() && to_comparison_operator(self.current_key()).is_none() {
                return Ok(self.create_expr(start, ExprKind::Binary(operator, left.into(), right.into())));
            }
            rest.push((operator, right));
            self.increment_height()?;
        }
        if self.report_if_unsupported(&feature::CHAINED_COMPARISON, &self.span_since(start))
            && let [(_, middle), _] = &rest[..]
            && !self.is_volatile(&middle.span)
        {
            self.add_edit(start..start, "(");
            self.add_edit(middle.span.end..middle.span.end, &format!(" AND {}", self.get_source_text(&middle.span)));
            self.add_edit(self.previous_end()..self.previous_end(), ")");
        }
        Ok(self.create_expr(start, ExprKind::Chain(left.into(), rest)))
    }

    fn parse_arithmetic(&mut self, left: Expr<'a>, level: Precedence) -> Result<Expr<'a>> {
        let symbol = self.current_key();
        if symbol == "-" && self.peek(1) == ">" {
            return self.fail_expected("an operator", "put each node of a pattern in parentheses: `(a)-[:T]->(b)`");
        }
        let span = self.consume_tokens(if matches!(symbol, "<" | ">") { 2 } else { 1 });
        let operator = match symbol {
            "+" => Operator::Add,
            "-" => Operator::Subtract,
            "*" => Operator::Multiply,
            "/" => Operator::Divide,
            "%" => Operator::Modulo,
            "^" => Operator::Power,
            "||" => {
                self.replace_if_unsupported(&feature::CONCATENATION, span, "+");
                Operator::Concatenate
            }
            _ => {
                self.report_if_unsupported(&feature::BITWISE, &span);
                Operator::Bitwise
            }
        };
        self.parse_binary(operator, left, level)
    }

    pub(crate) fn parse_binary(&mut self, operator: Operator, left: Expr<'a>, level: Precedence) -> Result<Expr<'a>> {
        let right = self.parse_above_precedence(level)?;
        Ok(self.create_expr(left.span.start, ExprKind::Binary(operator, left.into(), right.into())))
    }

    /// An atom with its properties, indexes and label tests.
    pub(crate) fn parse_operand(&mut self) -> Result<Expr<'a>> {
        let mut value = self.parse_atom()?;
        let start = value.span.start;
        loop {
            let kind = match self.current_key() {
                "." if self.peek(1) == "*" => {
                    let span = self.consume_tokens(2);
                    self.report_if_unsupported(&feature::STAR_PROPERTY, &span);
                    ExprKind::AllProperties(value.into())
                }
                "." => {
                    self.index += 1;
                    ExprKind::Property(value.into(), self.parse_name("a property")?)
                }
                "[" => self.parse_subscript(value)?,
                ":" if self.stops_at_colon_depth != Some(self.depth) => self.parse_label_test(value)?,
                _ => return Ok(value),
            };
            value = self.create_expr(start, kind);
            self.increment_height()?;
        }
    }

    fn parse_subscript(&mut self, list: Expr<'a>) -> Result<ExprKind<'a>> {
        self.index += 1;
        let outer = self.stops_at_colon_depth.replace(self.depth + 1);
        let from = if matches!(self.current_key(), ".." | ":") {
            None
        } else {
            Some(Box::new(self.parse_nested_expression(false)?))
        };
        self.stops_at_colon_depth = outer;
        let from = match from {
            Some(index) if self.consume_if("]") => return Ok(ExprKind::Index(list.into(), index)),
            from => from,
        };
        if self.current_key() == ":" {
            let span = self.consume_tokens(1);
            self.report_if_unsupported(&feature::COLON_SLICE, &span);
        } else if !self.consume_if("..") {
            return Err(self.create_expected_error("`]`"));
        }
        let to = if self.current_key() == "]" { None } else { Some(self.parse_nested_expression(false)?.into()) };
        self.expect_token("]")?;
        Ok(ExprKind::Slice { list: list.into(), from, to })
    }
}
