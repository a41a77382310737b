//! The bodies of WITH and RETURN, and ORDER BY, SKIP and LIMIT.

use super::cursor::{Parser, Result};
use super::lexer::LexemeKind;
use super::tree::*;
use crate::dialect::graph::feature;
use crate::text::WordSet;

impl<'a> Parser<'a, '_> {
    pub(crate) fn parse_projection(&mut self, is_with: bool) -> Result<Projection<'a>> {
        let distinct = self.parse_set_quantifier(&feature::ALL_ITEMS);
        let star = (self.current_key() == "*").then(|| self.consume_tokens(1));
        let mut items = Vec::new();
        while (items.is_empty() && star.is_none()) || self.consume_if(",") {
            items.push(Item { value: self.parse_expression()?, alias: self.parse_alias()? });
        }
        let mut group_by = None;
        if self.current_key() == "GROUP" {
            let start = self.consume_tokens(1).start;
            self.expect_token("BY")?;
            let mut keys = Vec::new();
            if self.current_key() == "(" && self.peek(1) == ")" {
                self.index += 2;
            } else {
                while keys.is_empty() || self.consume_if(",") {
                    keys.push(self.parse_expression()?);
                }
            }
            group_by = Some((keys, self.span_since(start)));
        }
        if self.current_key() == "HAVING"
            && self.report_if_unsupported(&feature::HAVING, &self.current_span())
            && is_with
        {
            self.add_edit(self.current_span(), "WHERE");
        }
        let having = self.parse_expression_after("HAVING")?;
        let page = self.parse_paging()?;
        let filter = if is_with { self.parse_where()? } else { None };
        if self.current_key() == "WHERE" && !is_with {
            return self.fail_expected(
                "the end of the query",
                "filter first: `WITH x, count(*) AS n WHERE n > 1 RETURN x, n`",
            );
        }
        Ok(Projection { distinct, star, items, group_by, having, page, filter })
    }

    /// Consumes DISTINCT or ALL, and returns whether it was DISTINCT. `all` may also be a variable or a function.
    pub(crate) fn parse_set_quantifier(&mut self, feature: &feature::Feature) -> bool {
        const WORDS_AFTER_VALUE: WordSet = WordSet(
            "AS AND OR XOR IS IN CONTAINS STARTS ENDS WHERE ORDER SKIP OFFSET LIMIT GROUP MATCH OPTIONAL WITH RETURN \
            UNWIND CALL UNION NEXT LET FILTER FOR WHEN ELSE",
        );
        if self.current_key() != "ALL" {
            return self.consume_if("DISTINCT");
        }
        let is_quantifier = match (self.token_at(self.index + 1).kind, self.peek(1)) {
            (LexemeKind::Word, word) => !WORDS_AFTER_VALUE.contains(word),
            (LexemeKind::QuotedName | LexemeKind::String | LexemeKind::Number, _) | (_, "$") => true,
            (_, "*") => self.token_at(self.index + 2).kind != LexemeKind::Number,
            (_, key) => key == "(" && self.peek(3) != "IN",
        };
        if is_quantifier {
            let span = self.consume_tokens(1);
            self.replace_if_unsupported(feature, span, "");
        }
        false
    }

    pub(crate) fn parse_alias(&mut self) -> Result<Option<Name<'a>>> {
        if self.consume_if("AS") { self.parse_variable().map(Some) } else { Ok(None) }
    }

    pub(crate) fn parse_paging(&mut self) -> Result<Page<'a>> {
        let start = self.current_offset();
        let mut order = Vec::new();
        if self.consume_if("ORDER") {
            self.expect_token("BY")?;
            while order.is_empty() || self.consume_if(",") {
                order.push(self.parse_sort_key()?);
            }
        }
        let mut skip = self.parse_skip()?;
        let limit_start = self.current_offset();
        let limit = self.parse_expression_after("LIMIT")?;
        if skip.is_none() && matches!(self.current_key(), "SKIP" | "OFFSET") {
            let limit_span = self.span_since(limit_start);
            let word = self.current_span();
            self.index += 1;
            skip = Some(self.parse_expression()?);
            self.replace_if_unsupported(&feature::LIMIT_BEFORE_SKIP, limit_span.start..word.start, "");
            self.add_edit(self.previous_end()..self.previous_end(), &format!(" {}", self.get_source_text(&limit_span)));
        }
        Ok(Page { order, skip, limit, span: self.span_since(start) })
    }

    fn parse_skip(&mut self) -> Result<Option<Expr<'a>>> {
        if self.current_key() != "OFFSET" {
            return self.parse_expression_after("SKIP");
        }
        self.replace_if_unsupported(&feature::OFFSET, self.current_span(), "SKIP");
        self.parse_expression_after("OFFSET")
    }

    fn parse_sort_key(&mut self) -> Result<SortKey<'a>> {
        let value = self.parse_expression()?;
        if let Some(short) = self.current_key().strip_suffix("ENDING").filter(|short| matches!(*short, "ASC" | "DESC"))
        {
            self.replace_if_unsupported(&feature::LONG_DIRECTION, self.current_span(), short);
        }
        let descending = self.consume_if("DESC") || self.consume_if("DESCENDING");
        let _ = descending || self.consume_if("ASC") || self.consume_if("ASCENDING");
        let mut nulls_first = None;
        if self.current_key() == "NULLS" && matches!(self.peek(1), "FIRST" | "LAST") {
            let (before, first) = (self.previous_end(), self.peek(1) == "FIRST");
            let span = self.consume_tokens(2);
            if self.report_if_unsupported(&feature::NULLS_ORDER, &span) {
                let test = if first { "IS NOT NULL" } else { "IS NULL" };
                self.add_edit(
                    value.span.start..value.span.start,
                    &format!("({}) {test}, ", self.get_source_text(&value.span)),
                );
                self.add_edit(before..span.end, "");
            }
            nulls_first = Some(first);
        }
        Ok(SortKey { value, descending, nulls_first })
    }
}
