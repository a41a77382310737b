//! Relationships, with their arrows and lengths.

use super::cursor::{Parser, Result};
use super::tree::*;
use crate::dialect::graph::feature;

impl<'a> Parser<'a, '_> {
    pub(crate) fn starts_relationship(&self, is_certain: bool) -> bool {
        let dash = usize::from(self.current_key() == "<");
        matches!(self.peek(dash), "-" | "~")
            && (is_certain || matches!(self.peek(dash + 1), "[" | "-" | ">" | "(" | "{" | "+" | "*" | "?" | ")"))
    }

    pub(crate) fn parse_relationship(&mut self) -> Result<Relationship<'a>> {
        let start = self.current_offset();
        let left = self.consume_if("<");
        let line = self.current_key();
        let first_line = self.consume_tokens(1);
        let mut relationship = Relationship {
            element: ElementPattern::default(),
            direction: Direction::Either,
            repeat: None,
            search: None,
        };
        let mut close = None;
        if self.consume_if("[") {
            self.parse_relationship_body(&mut relationship)?;
            close = Some(self.expect_token("]")?.start);
        }
        let last_line = if close.is_some() {
            Some(self.expect_token(line)?)
        } else {
            (self.current_key() == line).then(|| self.consume_tokens(1))
        };
        let right = self.consume_if(">");
        let span = self.span_since(start);
        if line == "~" && self.report_if_unsupported(&feature::TILDE, &span) {
            [first_line].into_iter().chain(last_line).for_each(|line| self.add_edit(line, "-"));
        } else if last_line.is_none() && line == "-" {
            let feature = if left || right { &feature::SHORT_ARROW } else { &feature::LONE_DASH };
            self.replace_if_unsupported(feature, first_line, "-[]-");
        } else if left && right && self.report_if_unsupported(&feature::BOTH_ARROWS, &span) {
            self.add_edit(start..start + 1, "");
            self.add_edit(span.end - 1..span.end, "");
        }
        relationship.direction = match (left, right) {
            (true, false) => Direction::Left,
            (false, true) => Direction::Right,
            _ => Direction::Either,
        };
        if let Some(repeat) = &relationship.repeat {
            if self.report_if_unsupported(&feature::STAR_LENGTH, &repeat.span) {
                self.add_edit(repeat.span.clone(), "");
                self.add_edit(span.end..span.end, &format!("{{{},{}}}", repeat.min, format_upper_bound(repeat)));
            }
        } else if let Some(repeat) = self.parse_quantifier()? {
            let filler = &relationship.element;
            if self.report_if_unsupported(&feature::QUANTIFIER, &repeat.span)
                && let Some(close) = close.filter(|_| filler.filter.is_none())
            {
                let offset = filler.properties.as_ref().map_or(close, |map| map.span.start);
                self.add_edit(offset..offset, &format!("*{}..{}", repeat.min, format_upper_bound(&repeat)));
                self.add_edit(repeat.span.clone(), "");
            }
            relationship.repeat = Some(repeat);
        }
        relationship.element.span = span;
        Ok(relationship)
    }

    fn parse_relationship_body(&mut self, relationship: &mut Relationship<'a>) -> Result<()> {
        let first = self.index;
        relationship.element = self.parse_element_head(false)?;
        let head = first..self.index;
        let mut search = SearchOptions::default();
        if self.current_key() == "*" {
            relationship.repeat = Some(self.parse_length(&mut search)?);
        }
        self.parse_element_tail(&mut relationship.element)?;
        if self.current_key() == "COST" {
            let span = self.consume_tokens(1);
            self.report_if_unsupported(&feature::CHEAPEST, &span);
            search.values.push(self.parse_nested_expression(false)?);
        }
        let filler = &relationship.element;
        if filler.variable.is_some() || filler.properties.is_some() || relationship.repeat.is_some() {
            for index in head {
                if self.token_at(index).key == ":" && self.token_at(index - 1).key == "|" {
                    self.replace_if_unsupported(
                        &feature::NAMED_COLON_CHOICE,
                        self.token_at(index).start..self.token_at(index).end,
                        "",
                    );
                }
            }
        }
        if search.weight.is_some() || search.variables.is_some() || !search.values.is_empty() {
            relationship.search = Some(search.into());
        }
        Ok(())
    }

    /// From the `*`.
    fn parse_length(&mut self, search: &mut SearchOptions<'a>) -> Result<Repeat> {
        let start = self.consume_tokens(1).start;
        let options = self.current_offset();
        self.consume_if("ALL");
        if self.consume_if("WSHORTEST") {
            self.expect_token("(")?;
            search.weight = Some(self.parse_name("a property")?);
            self.expect_token(")")?;
        }
        let _ = self.consume_if("SHORTEST") || self.consume_if("TRAIL") || self.consume_if("ACYCLIC");
        if self.current_offset() > options
            && self.report_if_unsupported(&feature::RECURSIVE_OPTIONS, &self.span_since(options))
        {
            self.set_help(self.engine.shortest_path_help);
        }
        let min = self.parse_count();
        let max = if self.consume_if("..") { self.parse_count() } else { min };
        let span = self.span_since(start);
        if self.current_key() == "(" {
            self.report_if_unsupported(&feature::RECURSIVE_OPTIONS, &self.current_span());
            self.parse_hop_filter(search)?;
        }
        Ok(Repeat { min: min.unwrap_or(1), max, starred: true, span })
    }

    /// `(r, n | WHERE … | {r.a}, {n.b})`
    fn parse_hop_filter(&mut self, search: &mut SearchOptions<'a>) -> Result<()> {
        self.index += 1;
        let relationship = self.parse_variable()?;
        self.expect_token(",")?;
        search.variables = Some((relationship, self.parse_variable()?));
        if self.current_key() == "|" && self.peek(1) == "WHERE" {
            self.index += 2;
            search.values.push(self.parse_nested_expression(true)?);
        }
        while self.consume_if("|") || self.consume_if(",") {
            self.expect_token("{")?;
            let projected = self.parse_list_items(Vec::new(), "}")?;
            search.values.extend(projected);
        }
        self.expect_token(")").map(drop)
    }
}

fn format_upper_bound(repeat: &Repeat) -> String {
    repeat.max.map(|max| max.to_string()).unwrap_or_default()
}
