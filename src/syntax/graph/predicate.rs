//! Postfix and infix predicates such as IN, CONTAINS and IS NULL.

use super::cursor::{Parser, Result};
use super::expression::Precedence;
use super::lexer::LexemeKind;
use super::tree::*;
use crate::diagnostic::Span;
use crate::dialect::graph::{feature, format_string_literal};
use crate::text::WordSet;

/// The words that start a type of Cypher.
const TYPE_WORDS: WordSet = WordSet(
    "ANY ARRAY BOOL BOOLEAN DATE DURATION EDGE FLOAT FLOAT64 INT INT64 INTEGER INTEGER64 LIST LOCAL MAP NODE NOTHING NULL \
    PATH POINT PROPERTY RELATIONSHIP SIGNED STRING TIME TIMESTAMP UUID VARCHAR VECTOR VERTEX ZONED",
);

impl<'a> Parser<'a, '_> {
    pub(crate) fn parse_predicate(&mut self, left: Expr<'a>) -> Result<Expr<'a>> {
        let start = left.span.start;
        if self.current_key() == "NOT" {
            let word = self.current_offset()..self.token_at(self.index + 1).start;
            self.index += 1;
            let test = self.parse_predicate(left)?;
            // A leading NOT would also negate a test that follows.
            if self.report_if_unsupported(&feature::INFIX_NOT, &word)
                && !matches!(self.current_key(), "IS" | "IN" | "<" | ">" | "<=" | ">=")
            {
                self.add_edit(start..start, "NOT ");
                self.add_edit(word, "");
            }
            return Ok(self.create_expr(start, ExprKind::Not(test.into())));
        }
        let (word, span) = (self.current_key(), self.consume_tokens(1));
        let operator = match word {
            "IS" => return self.parse_is_predicate(left, span),
            "BETWEEN" => return self.parse_between(left, span),
            "LIKE" => return self.parse_like(left, span),
            "::" => {
                self.report_if_unsupported(&feature::COLON_TYPE_TEST, &span);
                self.parse_type_name()?;
                return Ok(self.create_expr(start, ExprKind::Test(vec![left])));
            }
            "IN" if self.is_parenthesized_list() => return self.parse_parenthesized_list(left),
            "IN" => Operator::In,
            "CONTAINS" => Operator::Contains,
            "STARTS" => self.expect_token("WITH").map(|_| Operator::StartsWith)?,
            "ENDS" => self.expect_token("WITH").map(|_| Operator::EndsWith)?,
            _ => {
                self.report_if_unsupported(if word == "REGEXP" { &feature::REGEXP } else { &feature::REGEX }, &span);
                Operator::Matches
            }
        };
        self.parse_binary(operator, left, Precedence::Predicate)
    }

    /// Whether the expression at `span` calls a random function, so that a fix must not evaluate it twice.
    pub(crate) fn is_volatile(&self, span: &Span) -> bool {
        let text = self.get_source_text(span).to_ascii_lowercase();
        ["rand(", "random(", "uuid("].iter().any(|name| text.contains(name))
    }

    fn is_parenthesized_list(&self) -> bool {
        let is_literal = matches!(self.token_at(self.index + 1).kind, LexemeKind::String | LexemeKind::Number);
        self.current_key() == "(" && is_literal && matches!(self.peek(2), "," | ")")
    }

    fn parse_parenthesized_list(&mut self, left: Expr<'a>) -> Result<Expr<'a>> {
        let open = self.consume_tokens(1);
        let items = self.parse_list_items(Vec::new(), ")")?;
        self.replace_if_unsupported(&feature::ROUND_LIST, open.clone(), "[");
        self.add_edit(self.previous_end() - 1..self.previous_end(), "]");
        let list = self.create_expr(open.start, ExprKind::List(items));
        Ok(self.create_expr(left.span.start, ExprKind::Binary(Operator::In, left.into(), list.into())))
    }

    fn parse_between(&mut self, value: Expr<'a>, word: Span) -> Result<Expr<'a>> {
        let start = value.span.start;
        let low = self.parse_above_precedence(Precedence::Predicate)?;
        let and = self.expect_token("AND")?;
        let high = self.parse_above_precedence(Precedence::Predicate)?;
        if self.report_if_unsupported(&feature::BETWEEN, &word) && !self.is_volatile(&value.span) {
            self.add_edit(start..start, "(");
            self.add_edit(word, ">=");
            self.add_edit(and, &format!("AND {} <=", self.get_source_text(&value.span)));
            self.add_edit(self.previous_end()..self.previous_end(), ")");
        }
        Ok(self.create_expr(start, ExprKind::Test(vec![value, low, high])))
    }

    fn parse_like(&mut self, value: Expr<'a>, word: Span) -> Result<Expr<'a>> {
        let like = self.parse_binary(Operator::Like, value, Precedence::Predicate)?;
        if self.report_if_unsupported(&feature::LIKE, &word)
            && let ExprKind::Binary(_, _, pattern) = &like.kind
            && let ExprKind::String(text) = &pattern.kind
            && let inside = text.trim_matches('%')
            && !inside.contains(['%', '_', '\\'])
        {
            let operator = match (text.starts_with('%'), text.ends_with('%')) {
                // On Ladybug no text contains the empty string.
                (true, true) if inside.is_empty() => "STARTS WITH",
                (true, true) => "CONTAINS",
                (true, false) => "ENDS WITH",
                (false, true) => "STARTS WITH",
                (false, false) => "=",
            };
            self.add_edit(word.start..pattern.span.end, &format!("{operator} {}", format_string_literal(inside)));
        }
        Ok(like)
    }

    fn parse_is_predicate(&mut self, value: Expr<'a>, is: Span) -> Result<Expr<'a>> {
        let start = value.span.start;
        let negated = self.consume_if("NOT");
        let kind = match self.current_key() {
            "NULL" => {
                self.index += 1;
                ExprKind::IsNull(value.into())
            }
            "TRUE" | "FALSE" | "UNKNOWN" => {
                let span = is.start..self.consume_tokens(1).end;
                self.report_if_unsupported(&feature::TRUTH_TEST, &span);
                ExprKind::Test(vec![value])
            }
            "TYPED" | "::" | "NORMALIZED" | "NFC" | "NFD" | "NFKC" | "NFKD" | "DIRECTED" | "SOURCE" | "DESTINATION" => {
                let (word, span) = (self.current_key(), self.consume_tokens(1));
                self.report_if_unsupported(
                    if word == "::" { &feature::COLON_TYPE_TEST } else { &feature::TYPE_TEST },
                    &span,
                );
                let mut operands = vec![value];
                match word {
                    "TYPED" | "::" => drop(self.parse_type_name()?),
                    "SOURCE" | "DESTINATION" => {
                        operands.push(self.expect_token("OF").and_then(|_| self.parse_operand())?)
                    }
                    _ => drop(self.consume_if("NORMALIZED")),
                }
                ExprKind::Test(operands)
            }
            _ => {
                let is_labeled = self.consume_if("LABELED");
                let words = value.span.end..self.current_offset();
                let label = self.parse_label_disjunction(false)?;
                _ = !matches!(label, Label::Name(_))
                    && self.report_if_unsupported(&feature::LABEL_TEST_ALGEBRA, &self.span_since(start));
                let feature = if is_labeled { &feature::IS_LABELED } else { &feature::IS_LABEL };
                if self.report_if_unsupported(feature, &is)
                    || !is_labeled && self.report_if_unsupported(&feature::IS_TYPE, &is)
                {
                    self.add_edit(start..start, if negated { "NOT " } else { "" });
                    self.add_edit(words, ":");
                }
                ExprKind::HasLabel(value.into(), label)
            }
        };
        let test = self.create_expr(start, kind);
        Ok(if negated { self.create_expr(start, ExprKind::Not(test.into())) } else { test })
    }

    /// A value type such as `INT64[]`, `DECIMAL(3, 0)` or `LIST<ZONED DATETIME> NOT NULL`.
    pub(crate) fn parse_type_name(&mut self) -> Result<&'a str> {
        let start = self.current_offset();
        let (mut open, mut is_ambiguous) = (0_usize, false);
        loop {
            let previous = if self.current_offset() == start { "|" } else { self.token_at(self.index - 1).key };
            let is_first = matches!(previous, "|" | "LOCAL" | "ZONED" | "SIGNED");
            let opens_list = matches!(previous, "LIST" | "ARRAY" | "ANY" | "VALUE" | "VECTOR");
            match self.current_key() {
                // After `<` or `|`, an engine may be reading an expression, in which these could enclose a call.
                "(" | "[" if !is_first && !is_ambiguous => open += 1,
                "(" if matches!(previous, "VECTOR" | "DECIMAL" | ">") && self.peek(2) != "(" => open += 1,
                "<" if opens_list => (open, is_ambiguous) = (open + 1, true),
                ")" | "]" | ">" if open > 0 => open -= 1,
                "," | "|" if open > 0 => {}
                // In a comprehension, the last `|` ends the filter.
                "|" if TYPE_WORDS.contains(self.peek(1))
                    && (!self.stops_at_pipe
                        || matches!(self.peek(2), "|" | ")" | "!" | "<" | "NOT" | "AND" | "OR")) =>
                {
                    is_ambiguous = true
                }
                "!" | "LIST" | "ARRAY" if !is_first => {}
                "NODE" | "VERTEX" | "RELATIONSHIP" | "EDGE" | "MAP" | "PROPERTY" | "VALUE"
                    if matches!(previous, "ANY" | "PROPERTY") => {}
                "WITH" | "WITHOUT" if self.peek(1) == "TIMEZONE" => self.index += 1,
                "WITH" | "WITHOUT" if self.peek(1) == "TIME" && self.peek(2) == "ZONE" => self.index += 2,
                "NOT" if self.peek(1) == "NULL" => self.index += 1,
                _ if self.is_name(0) && (is_first || open > 0) => {}
                _ if self.current_token().kind == LexemeKind::Number && open > 0 => {}
                _ if is_first || open > 0 => return Err(self.create_expected_error("a type")),
                _ => return Ok(self.get_source_text(&self.span_since(start))),
            }
            self.index += 1;
        }
    }
}
