//! Cypher 25's WHEN, queries in braces and SEARCH, and GQL's NEXT YIELD and OPTIONAL blocks.

use super::cursor::{Parser, Result};
use super::tree::*;
use crate::dialect::graph::feature::{self, Feature};

impl<'a> Parser<'a, '_> {
    /// Stops the parser at the current token unless the engine supports `feature`.
    pub(crate) fn require_feature(&self, feature: &Feature) -> Result<()> {
        if self.engine.supports(feature) {
            return Ok(());
        }
        Err(self.engine.build_unsupported_error(feature, self.current_span()).into())
    }

    /// From `{` or WHEN.
    pub(crate) fn parse_branches(&mut self) -> Result<Vec<Clause<'a>>> {
        self.require_feature(&feature::BRANCHES)?;
        let (start, mut branches) = (self.current_offset(), Vec::new());
        while let Some(condition) = self.parse_expression_after("WHEN")? {
            self.expect_token("THEN")?;
            branches.push((Some(condition), self.parse_branch()?));
        }
        if branches.is_empty() || self.consume_if("ELSE") {
            branches.push((None, self.parse_branch()?));
        }
        Ok(vec![Clause { kind: ClauseKind::Branches(branches), span: self.span_since(start) }])
    }

    fn parse_branch(&mut self) -> Result<Query<'a>> {
        let outer = self.enter_nesting()?;
        let query = match self.consume_if("{") {
            true => self.parse_query().and_then(|query| self.close_subquery("}").map(|()| query))?,
            false => Query { parts: vec![Part { combinator: None, clauses: self.parse_clauses()? }] },
        };
        self.leave_nesting(outer);
        Ok(query)
    }

    /// `SEARCH n IN (VECTOR INDEX name FOR … WHERE … LIMIT …) SCORE AS score`
    pub(crate) fn parse_search(&mut self) -> Result<(Vec<Expr<'a>>, Option<Name<'a>>)> {
        self.require_feature(&feature::SEARCH)?;
        self.index += 1;
        let mut values = vec![self.parse_operand()?];
        self.expect_token("IN")?;
        self.expect_token("(")?;
        if !self.consume_if("FULLTEXT") {
            self.expect_token("VECTOR")?;
        }
        self.expect_token("INDEX")?;
        // The name of the index, or a parameter.
        self.consume_if("$");
        self.parse_identifier("an index")?;
        for key in ["FOR", "ANALYZER", "WHERE", "SKIP", "OFFSET", "LIMIT"] {
            self.index += usize::from(self.current_key() == "WITH" && self.peek(1) == key);
            values.extend(self.parse_expression_after(key)?);
        }
        self.expect_token(")")?;
        Ok((values, if self.consume_if("SCORE") { self.parse_alias()? } else { None }))
    }

    /// Whether the YIELD that was just consumed follows NEXT, and so acts as a WITH.
    pub(crate) fn check_next_yield(&mut self) -> bool {
        let previous = self.token_at(self.index.saturating_sub(2));
        _ = previous.key == "NEXT"
            && self.report_if_unsupported(&feature::NEXT_YIELD, &self.span_since(previous.start));
        previous.key == "NEXT"
    }

    /// `OPTIONAL { MATCH … MATCH … }`, as one optional clause for each MATCH.
    pub(crate) fn parse_optional_block(&mut self, clauses: &mut Vec<Clause<'a>>) -> Result<()> {
        self.require_feature(&feature::OPTIONAL_BLOCK)?;
        let closing_key = if self.peek(1) == "{" { "}" } else { ")" };
        self.index += 2;
        loop {
            let start = self.expect_token("MATCH")?.start;
            clauses.push(Clause { kind: self.parse_match_body(true)?, span: self.span_since(start) });
            if self.current_key() != "MATCH" {
                return self.close_subquery(closing_key);
            }
        }
    }
}
