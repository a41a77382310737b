//! Literals, variables, calls, lists, maps and parenthesized expressions.

use super::cursor::{Parser, Result};
use super::expression::to_comparison_operator;
use super::lexer::LexemeKind;
use super::literal::{self, Number};
use super::tree::*;
use crate::dialect::graph::{BARE_FUNCTIONS, feature};

impl<'a> Parser<'a, '_> {
    pub(crate) fn parse_atom(&mut self) -> Result<Expr<'a>> {
        let start = self.current_offset();
        let kind = match (self.current_token().kind, self.current_key()) {
            (LexemeKind::Word | LexemeKind::QuotedName, _) => self.parse_word_atom()?,
            (LexemeKind::Number, _) => return self.parse_number(start, false),
            (LexemeKind::String, _) => {
                let span = self.consume_tokens(1);
                ExprKind::String(literal::unescape_string(self.get_source_text(&span)))
            }
            (_, "(") if self.starts_pattern(self.index) => ExprKind::Pattern(self.parse_path()?.into()),
            (_, "(") => self.parse_parenthesized()?,
            (_, "[") => self.parse_list()?,
            (_, "{") => self.parse_map()?,
            (_, "$") => self.parse_parameter()?,
            (_, "~") => {
                let span = self.consume_tokens(1);
                self.report_if_unsupported(&feature::FULL_TEXT, &span);
                self.parse_identifier("an index")?;
                ExprKind::FullText
            }
            (_, key) if to_comparison_operator(key).is_some() => {
                return self.fail_expected("a value", "a map tests only equality; compare in WHERE");
            }
            _ => return Err(self.create_expected_error("a value")),
        };
        Ok(self.create_expr(start, kind))
    }

    pub(crate) fn parse_number(&mut self, start: usize, negative: bool) -> Result<Expr<'a>> {
        let (span, source_text) = (self.current_span(), self.get_source_text(&self.current_span()));
        let kind = match literal::parse_number(source_text).ok_or_else(|| self.create_expected_error("a number"))? {
            Number::Float => None,
            Number::Integer(magnitude) => {
                if !source_text.bytes().all(|byte| byte.is_ascii_digit()) {
                    if self.report_if_unsupported(&feature::ORNATE_INTEGER, &span) {
                        magnitude.iter().for_each(|magnitude| self.add_edit(span.clone(), &magnitude.to_string()));
                    }
                } else if source_text.len() > 1 && source_text.starts_with('0') {
                    self.report_if_unsupported(&feature::LEADING_ZERO, &span);
                }
                let signed = |magnitude| {
                    if negative { 0_i64.checked_sub_unsigned(magnitude) } else { i64::try_from(magnitude).ok() }
                };
                let value = magnitude.and_then(signed);
                let _ = value.is_none() && self.report_if_unsupported(&feature::HUGE_INTEGER, &span);
                value.map(ExprKind::Integer)
            }
        };
        self.index += 1;
        let float = Expr { kind: ExprKind::Float(source_text), span };
        Ok(self.create_expr(
            start,
            kind.unwrap_or_else(|| if negative { ExprKind::Negate(float.into()) } else { float.kind }),
        ))
    }

    fn parse_parameter(&mut self) -> Result<ExprKind<'a>> {
        let dollar = self.consume_tokens(1);
        if self.current_offset() != dollar.end {
            return Err(self.create_expected_error("a parameter's name directly after `$`"));
        }
        let source_text = self.get_source_text(&self.current_span());
        Ok(ExprKind::Parameter(match self.parse_count() {
            Some(_) => Name { text: source_text.into(), span: self.span_since(dollar.end) },
            None => self.parse_identifier("a parameter's name")?,
        }))
    }

    fn parse_parenthesized(&mut self) -> Result<ExprKind<'a>> {
        if matches!(self.peek(1), "MATCH" | "SELECT") && (self.is_name(2) || self.peek(2) == "(") {
            self.index += 1;
            return self.fail_expected(
                "a value",
                "compute the value first: `MATCH … WITH max(x) AS top MATCH … WHERE y = top`",
            );
        }
        self.index += 1;
        let value = self.parse_nested_expression(false)?;
        self.expect_token(")")?;
        Ok(value.kind)
    }

    fn parse_word_atom(&mut self) -> Result<ExprKind<'a>> {
        let is_string_next = self.token_at(self.index + 1).kind == LexemeKind::String;
        let constant = match (self.current_key(), self.peek(1)) {
            ("NULL", _) => ExprKind::Null,
            ("TRUE", _) => ExprKind::Boolean(true),
            ("FALSE", _) => ExprKind::Boolean(false),
            ("CASE", next) if !matches!(next, "." | "," | ")" | "AS") => return self.parse_case(),
            ("EXISTS" | "COUNT" | "COLLECT" | "VALUE", "{") if !self.is_map_item(2) => {
                return self.parse_subquery_expression("}");
            }
            ("EXISTS", "(") if self.peek(2) == "MATCH" => return self.parse_subquery_expression(")"),
            ("LET", _) if self.peek(2) == "=" => return self.parse_let_expression(),
            ("RECORD", "{") | ("LIST" | "ARRAY" | "PATH", "[")
                if self.engine.supports(&feature::CONSTRUCTOR) && self.is_constructor() =>
            {
                self.index += 1;
                return Ok(self.parse_atom()?.kind);
            }
            ("DATE" | "TIME" | "DATETIME" | "TIMESTAMP" | "DURATION", _) if is_string_next => {
                return self.parse_typed_literal();
            }
            ("SHORTESTPATH" | "ALLSHORTESTPATHS", "(") => {
                return Ok(ExprKind::Pattern(self.parse_path_expression()?.into()));
            }
            _ if self.is_call() => return self.parse_function(),
            _ => return self.parse_variable_expression(),
        };
        self.index += 1;
        Ok(constant)
    }

    /// `PATH[a, e, b]`, rather than an index into a variable called `path`.
    fn is_constructor(&self) -> bool {
        self.current_key() == "RECORD" || self.peek(3) == ","
    }

    fn is_map_item(&self, lookahead: usize) -> bool {
        self.peek(lookahead) == "." || self.peek(lookahead + 1) == ":" && self.is_name(lookahead)
    }

    fn is_call(&self) -> bool {
        let mut lookahead = 1;
        // No engine has a longer namespace, and a bound keeps `a.b.c.…` linear.
        while lookahead < 16 && self.peek(lookahead) == "." && self.is_name(lookahead + 1) {
            lookahead += 2;
        }
        self.peek(lookahead) == "("
    }

    fn parse_variable_expression(&mut self) -> Result<ExprKind<'a>> {
        let before = self.token_at(self.index.saturating_sub(1)).key;
        let word = self.current_key();
        if self.engine.supports_bare_current_date && BARE_FUNCTIONS.contains(word) {
            let name = self.parse_identifier("a name")?;
            return Ok(ExprKind::Call(Call { name, distinct: false, star: false, arguments: Vec::new() }));
        }
        let is_keyword = matches!(word, "RETURN" | "MATCH" | "WHERE" | "WITH" | "UNION") || self.peek(1) == "BY";
        if is_keyword && (self.is_name(1) && self.peek(1) != "AS" || self.peek(1) == "*") {
            return Err(self.create_expected_error("a value"));
        }
        let name = self.parse_variable()?;
        // With a variable called `not`, an engine could read `not DELETE [n][0]` as a value and then a clause.
        let could_start_clause = matches!(word, "DELETE" | "SET" | "REMOVE" | "CALL" | "CREATE" | "MERGE" | "INSERT");
        if could_start_clause && matches!(before, "NOT" | "DISTINCT" | "ALL" | "CASE") && self.current_key() != "." {
            self.report_missing_backticks(&name);
        }
        let span = name.span.clone();
        if self.current_key() != "{" {
            return Ok(ExprKind::Variable(name));
        }
        let subject = Expr { kind: ExprKind::Variable(name), span };
        Ok(ExprKind::MapProjection(subject.into(), self.parse_map_items()?))
    }

    fn parse_typed_literal(&mut self) -> Result<ExprKind<'a>> {
        let word = self.consume_tokens(1);
        let value = self.parse_atom()?;
        if self.report_if_unsupported(&feature::TYPED_LITERAL, &word) {
            self.add_edit(
                word.start..value.span.start,
                &format!("{}(", self.get_source_text(&word).to_ascii_lowercase()),
            );
            self.add_edit(self.previous_end()..self.previous_end(), ")");
        }
        Ok(ExprKind::Cast(value.into(), self.get_source_text(&word)))
    }

    fn parse_subquery_expression(&mut self, closing_key: &str) -> Result<ExprKind<'a>> {
        let kind = match self.current_key() {
            "EXISTS" => SubqueryKind::Exists,
            "COUNT" => SubqueryKind::Count,
            "COLLECT" => SubqueryKind::Collect,
            _ => SubqueryKind::Value,
        };
        self.index += 1;
        let open = self.consume_tokens(1);
        if self.current_key() == "(" && self.peek(2) == "." && self.is_name(1) {
            return self.fail_expected("a pattern", "to test a property, write `n.name IS NOT NULL`");
        }
        let query = self.parse_subquery(closing_key)?;
        if closing_key == ")" && self.report_if_unsupported(&feature::ROUND_SUBQUERY, &open) {
            self.add_edit(open, "{");
            self.add_edit(self.previous_end() - 1..self.previous_end(), "}");
        }
        Ok(ExprKind::Subquery(kind, query))
    }

    fn parse_let_expression(&mut self) -> Result<ExprKind<'a>> {
        let span = self.consume_tokens(1);
        self.report_if_unsupported(&feature::LET_EXPRESSION, &span);
        let outer = self.enter_nesting()?;
        self.stops_at_in = true;
        let bindings = self.parse_bindings()?;
        self.leave_nesting(outer);
        self.expect_token("IN")?;
        let body = self.parse_nested_expression(false)?;
        self.expect_token("END")?;
        Ok(ExprKind::Let(bindings, body.into()))
    }

    fn parse_case(&mut self) -> Result<ExprKind<'a>> {
        self.index += 1;
        let subject = if self.current_key() == "WHEN" { None } else { Some(self.parse_nested_expression(false)?) };
        let mut branches = Vec::new();
        while branches.is_empty() || self.current_key() == "WHEN" {
            let start = self.expect_token("WHEN")?.end;
            let mut when = Vec::new();
            let mut is_extended = false;
            while when.is_empty() || subject.is_some() && self.consume_if(",") {
                let operator = to_comparison_operator(self.current_key()).filter(|_| subject.is_some());
                let is_test = subject.is_some()
                    && matches!(self.current_key(), "IS" | "::" | "=~" | "STARTS" | "ENDS" | "CONTAINS" | "IN");
                is_extended |= operator.is_some() || is_test || !when.is_empty();
                self.index += usize::from(operator.is_some());
                when.push(match is_test && self.current_key() == "IS" && self.peek(1) == "NULL" {
                    true => (None, Expr { kind: ExprKind::Null, span: self.consume_tokens(2) }),
                    false if is_test => {
                        let outer = self.enter_nesting()?;
                        let test = self.parse_predicate(Expr { kind: ExprKind::Null, span: self.current_span() })?;
                        self.leave_nesting(outer);
                        (Some(Operator::Equal), Expr { span: test.span.clone(), kind: ExprKind::Test(vec![test]) })
                    }
                    false => {
                        (operator.or(subject.as_ref().map(|_| Operator::Equal)), self.parse_nested_expression(false)?)
                    }
                });
            }
            let _ = is_extended && self.report_if_unsupported(&feature::EXTENDED_CASE, &self.span_since(start));
            self.expect_token("THEN")?;
            branches.push(Branch { when, then: self.parse_nested_expression(false)? });
        }
        let otherwise = if self.consume_if("ELSE") { Some(self.parse_nested_expression(false)?) } else { None };
        self.expect_token("END")?;
        Ok(ExprKind::Case(Case { subject, branches, otherwise }.into()))
    }

    /// Appends the rest of a list to `items`, and consumes `closing_key`.
    pub(crate) fn parse_list_items(&mut self, mut items: Vec<Expr<'a>>, closing_key: &str) -> Result<Vec<Expr<'a>>> {
        while if items.is_empty() { self.current_key() != closing_key } else { self.consume_if(",") } {
            items.push(self.parse_nested_expression(false)?);
        }
        self.expect_token(closing_key)?;
        Ok(items)
    }

    fn parse_list(&mut self) -> Result<ExprKind<'a>> {
        self.index += 1;
        if self.is_name(0) && self.peek(1) == "IN" && !matches!(self.current_key(), "NULL" | "TRUE" | "FALSE") {
            let iteration = self.parse_iteration()?;
            if self.current_key() != "," || iteration.filter.is_some() || iteration.map.is_some() {
                self.expect_token("]")?;
                return Ok(ExprKind::Comprehension(iteration));
            }
            let span = iteration.variable.span.clone();
            let left = Expr { span: span.clone(), kind: ExprKind::Variable(iteration.variable) };
            let first =
                self.create_expr(span.start, ExprKind::Binary(Operator::In, left.into(), iteration.list.into()));
            return Ok(ExprKind::List(self.parse_list_items(vec![first], "]")?));
        }
        let named = usize::from(self.is_name(0) && self.peek(1) == "=") * 2;
        if self.peek(named) != "(" || !self.starts_pattern(self.index + named) {
            return Ok(ExprKind::List(self.parse_list_items(Vec::new(), "]")?));
        }
        let path = Box::new(self.parse_path()?);
        let filter = if self.consume_if("WHERE") { Some(self.parse_nested_expression(true)?.into()) } else { None };
        self.expect_token("|")?;
        let map = self.parse_nested_expression(false)?.into();
        self.expect_token("]")?;
        Ok(ExprKind::PatternComprehension { path, filter, map })
    }

    /// `x IN list WHERE … | …`
    pub(crate) fn parse_iteration(&mut self) -> Result<Box<Iteration<'a>>> {
        let variable = self.parse_variable()?;
        self.expect_token("IN")?;
        let list = self.parse_nested_expression(true)?;
        if self.current_key() == "FILTER" {
            self.replace_if_unsupported(&feature::ITEM_FILTER, self.current_span(), "WHERE");
        }
        let has_filter = self.consume_if("WHERE") || self.consume_if("FILTER");
        let filter = if has_filter { Some(self.parse_nested_expression(true)?) } else { None };
        let map = if self.consume_if("|") { Some(self.parse_nested_expression(false)?) } else { None };
        Ok(Iteration { variable, list, filter, map }.into())
    }

    fn parse_map(&mut self) -> Result<ExprKind<'a>> {
        self.index += 1;
        let mut entries = Vec::new();
        while if entries.is_empty() { self.current_key() != "}" } else { self.consume_if(",") } {
            let (is_text, reported) = (self.current_token().kind == LexemeKind::String, self.diagnostics.len());
            let key = self.parse_name("a key")?;
            if is_text && self.engine.supports(&feature::TEXT_KEY) {
                self.diagnostics.truncate(reported);
            }
            self.expect_token(":")?;
            entries.push((key, self.parse_nested_expression(false)?));
        }
        self.expect_token("}")?;
        Ok(ExprKind::Map(entries))
    }

    fn parse_map_items(&mut self) -> Result<Vec<MapItem<'a>>> {
        self.index += 1;
        let mut items = Vec::new();
        while if items.is_empty() { self.current_key() != "}" } else { self.consume_if(",") } {
            items.push(if self.current_key() == "." && self.peek(1) == "*" {
                MapItem::AllProperties(self.consume_tokens(2))
            } else if self.consume_if(".") {
                MapItem::Property(self.parse_name("a property")?)
            } else {
                let key = self.parse_name("a key")?;
                let variable = Expr { span: key.span.clone(), kind: ExprKind::Variable(key.clone()) };
                MapItem::Entry(key, if self.consume_if(":") { self.parse_nested_expression(false)? } else { variable })
            });
        }
        self.expect_token("}")?;
        Ok(items)
    }
}
