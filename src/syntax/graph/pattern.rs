//! Paths, nodes and groups.

use super::MAX_CHAIN;
use super::cursor::{Parser, Result, create_size_error};
use super::tree::*;
use crate::diagnostic::Span;
use crate::dialect::graph::feature;

impl<'a> Parser<'a, '_> {
    /// Whether the `(` at token index `open` starts a pattern rather than a parenthesized expression.
    pub(crate) fn starts_pattern(&self, open: usize) -> bool {
        let key = |index: usize| self.token_at(index).key;
        let starts_element_body = |index| matches!(key(index), ")" | ":" | "{" | "IS" | "WHERE" | "$");
        let is_node =
            starts_element_body(open + 1) || self.is_name(open + 1 - self.index) && starts_element_body(open + 2);
        if !is_node {
            return false;
        }
        let after = self.token_at(open).close_index + 1;
        let dash = after + usize::from(key(after) == "<");
        match (key(dash), key(dash + 1)) {
            ("-" | "~", "[") => matches!(key(self.token_at(dash + 1).close_index + 1), "-" | "~"),
            ("-", "-") => matches!(key(dash + 2), "(" | ">" | "{" | "+" | "*"),
            ("-", ">") => true,
            _ => false,
        }
    }

    pub(crate) fn parse_path(&mut self) -> Result<Path<'a>> {
        let outer = self.enter_nesting()?;
        (self.stops_at_pipe, self.stops_at_in) = (false, false);
        let start = self.current_offset();
        let mut variable = None;
        if self.is_name(0) && self.peek(1) == "=" {
            variable = Some(self.parse_variable()?);
            self.index += 1;
        }
        let mut path = match self.current_key() {
            "SHORTESTPATH" | "ALLSHORTESTPATHS" => self.parse_shortest_function(true)?,
            _ => self.parse_prefixed_path()?,
        };
        if let [Element::Group(group)] = &mut path.elements[..]
            && group.repeat.is_none()
            && group.filter.is_none()
            && group.path.variable.is_none()
            && group.path.selector.is_none()
        {
            path.mode = path.mode.or(group.path.mode.take());
            path.elements = std::mem::take(&mut group.path.elements);
        }
        self.leave_nesting(outer);
        Ok(Path { variable, span: self.span_since(start), ..path })
    }

    /// `shortestPath(…)` in an expression.
    pub(crate) fn parse_path_expression(&mut self) -> Result<Path<'a>> {
        self.report_if_unsupported(&feature::SHORTEST_VALUE, &self.current_span());
        let outer = self.enter_nesting()?;
        let path = self.parse_shortest_function(false);
        self.leave_nesting(outer);
        path
    }

    fn parse_shortest_function(&mut self, in_match: bool) -> Result<Path<'a>> {
        let is_all = self.current_key() == "ALLSHORTESTPATHS";
        let word = self.consume_tokens(1);
        let head = word.start..self.expect_token("(")?.end;
        let elements = self.parse_elements()?;
        let close = self.expect_token(")")?;
        if in_match && self.report_if_unsupported(&feature::SHORTEST_FUNCTION, &word) {
            self.set_help(self.engine.shortest_path_help);
            if self.engine.supports(&feature::SELECTOR) {
                self.add_edit(head, if is_all { "ALL SHORTEST " } else { "ANY SHORTEST " });
                self.add_edit(close, "");
            } else if let Some(star) = find_star_end(&elements) {
                self.add_edit(head, "");
                self.add_edit(star..star, if is_all { " ALL SHORTEST " } else { " SHORTEST " });
                self.add_edit(close, "");
            }
        } else if in_match && !is_all {
            self.report_if_unsupported(&feature::SHORTEST_IN_MATCH, &word);
        }
        let selector = Some(if is_all { Selector::AllShortest } else { Selector::Shortest });
        Ok(Path { variable: None, selector, mode: None, elements, span: self.span_since(word.start) })
    }

    fn parse_prefixed_path(&mut self) -> Result<Path<'a>> {
        let start = self.current_offset();
        let selector = self.parse_selector();
        let feature = if self.current_key() == "SIMPLE" { &feature::SIMPLE_MODE } else { &feature::PATH_MODE };
        let mode =
            matches!(self.current_key(), "WALK" | "TRAIL" | "SIMPLE" | "ACYCLIC").then(|| self.consume_tokens(1));
        if let Some(mode) = &mode {
            self.report_if_unsupported(feature, mode);
        }
        while (selector.is_some() || mode.is_some())
            && matches!(self.current_key(), "PATH" | "PATHS" | "GROUP" | "GROUPS")
        {
            self.index += 1;
        }
        let elements = self.parse_elements()?;
        Ok(Path { variable: None, selector, mode, elements, span: self.span_since(start) })
    }

    fn parse_selector(&mut self) -> Option<Selector> {
        let start = self.current_offset();
        let quantity = self.current_key();
        let has_quantity = self.consume_if("ANY") || self.consume_if("ALL");
        let measure = self.current_key();
        let has_measure = self.consume_if("SHORTEST") || self.consume_if("CHEAPEST") || self.consume_if("KHOP");
        if !has_quantity && !has_measure {
            return None;
        }
        let is_parameter = self.current_key() == "$" && self.is_name(1);
        self.index += 2 * usize::from(is_parameter);
        let count = if is_parameter { Some(0) } else { self.parse_count() };
        let feature = if has_measure && measure != "SHORTEST" { &feature::CHEAPEST } else { &feature::SELECTOR };
        if self.report_if_unsupported(feature, &self.span_since(start)) {
            self.set_help(self.engine.shortest_path_help);
        }
        Some(match (quantity, measure, count) {
            ("ANY", "SHORTEST", None) => Selector::Shortest,
            ("ALL", "SHORTEST", None) => Selector::AllShortest,
            _ => Selector::Other,
        })
    }

    fn parse_elements(&mut self) -> Result<Vec<Element<'a>>> {
        let start = self.current_offset();
        let mut elements = Vec::with_capacity(3);
        let may_omit_nodes = self.engine.supports(&feature::OMITTED_NODE);
        let create_empty_node =
            |offset: usize| Element::Node(ElementPattern { span: offset..offset, ..ElementPattern::default() });
        loop {
            let needs_node = matches!(elements.last(), None | Some(Element::Relationship(_)));
            if self.current_key() == "(" {
                let open = self.index;
                let element = self.parse_node_or_group()?;
                if let Element::Node(node) = &element
                    && !matches!(elements.last(), Some(Element::Relationship(_)))
                {
                    self.check_leading_is(node, open);
                }
                if let (Some(Element::Node(_)), Element::Node(node)) = (elements.last(), &element) {
                    self.report_if_unsupported(&feature::ADJACENT_NODES, &node.span);
                }
                elements.push(element);
            } else if self.starts_relationship(needs_node && may_omit_nodes) && (may_omit_nodes || !needs_node) {
                elements.extend(needs_node.then(|| create_empty_node(self.current_offset())));
                elements.push(Element::Relationship(self.parse_relationship()?));
            } else if !needs_node {
                return Ok(elements);
            } else if may_omit_nodes && !elements.is_empty() && self.current_key() == ")" {
                elements.push(create_empty_node(self.previous_end()));
            } else {
                return self.fail_expected("`(`", "put each node in parentheses: `(a:Label)-[:TYPE]->(b)`");
            }
            if elements.len() > MAX_CHAIN {
                return Err(create_size_error(self.span_since(start), "this path is too long"));
            }
        }
    }

    fn parse_node_or_group(&mut self) -> Result<Element<'a>> {
        let open = self.consume_tokens(1);
        let is_mode = matches!(self.current_key(), "WALK" | "TRAIL" | "SIMPLE" | "ACYCLIC") && self.peek(1) == "(";
        if !(is_mode || matches!(self.current_key(), "(" | "-" | "<" | "~") || self.peek(1) == "=") {
            let mut filler = self.parse_element_head(true)?;
            self.parse_element_tail(&mut filler)?;
            filler.span = open.start..self.expect_token(")")?.end;
            return Ok(Element::Node(filler));
        }
        let is_first = matches!(self.token_at(self.index - 2).key, "MATCH" | "=" | "," | "(" | "{");
        let path = self.parse_path()?;
        let filter = self.parse_inline_filter()?;
        let close = self.expect_token(")")?;
        let repeat = self.parse_quantifier()?;
        if repeat.is_some() || filter.is_some() || !is_first || matches!(self.current_key(), "(" | "-" | "<") {
            self.report_if_unsupported(&feature::GROUP, &self.span_since(open.start));
        } else if self.report_if_unsupported(&feature::BRACKETED_PATH, &open) {
            self.add_edit(open, "");
            self.add_edit(close, "");
        }
        Ok(Element::Group(Group { path, filter, repeat }.into()))
    }

    /// The variable and the labels.
    pub(crate) fn parse_element_head(&mut self, is_node: bool) -> Result<ElementPattern<'a>> {
        let is_keyword = matches!(self.current_key(), "IS" | "WHERE") && !matches!(self.peek(1), ":" | ")" | "]" | "{");
        let variable = if self.is_name(0) && !is_keyword { Some(self.parse_variable()?) } else { None };
        let label = match self.current_key() {
            ":" | "IS" => Some(self.parse_element_label(is_node)?),
            "@" => Some(self.parse_label_disjunction(!is_node)?),
            _ => None,
        };
        Ok(ElementPattern { variable, label, ..ElementPattern::default() })
    }

    /// The properties and the filter.
    pub(crate) fn parse_element_tail(&mut self, filler: &mut ElementPattern<'a>) -> Result<()> {
        if self.current_key() == "$" && self.write_summary.is_none() {
            return self.fail_expected("a map", "write `{name: $name}`");
        }
        if matches!(self.current_key(), "{" | "$") {
            filler.properties = Some(self.parse_atom()?.into());
        }
        filler.filter = self.parse_inline_filter()?.map(Box::new);
        Ok(())
    }

    fn parse_inline_filter(&mut self) -> Result<Option<Expr<'a>>> {
        if self.consume_if("WHERE") { self.parse_nested_expression(false).map(Some) } else { Ok(None) }
    }

    /// `{1,3}`, `+`, `*` or `?`.
    pub(crate) fn parse_quantifier(&mut self) -> Result<Option<Repeat>> {
        let start = self.current_offset();
        let (min, max) = match self.current_key() {
            "+" => (1, None),
            "*" => (0, None),
            "?" => (0, Some(1)),
            "{" => {
                self.index += 1;
                let min = self.parse_count();
                let max = if self.consume_if(",") { self.parse_count() } else { min };
                if self.current_key() != "}" {
                    return self.fail_expected("`}`", "write `{1,3}`");
                }
                (min.unwrap_or(0), max)
            }
            _ => return Ok(None),
        };
        let span: Span = start..self.consume_tokens(1).end;
        Ok(Some(Repeat { min, max, starred: false, span }))
    }
}

/// Where the `*` ends, in a path of one repeated relationship.
fn find_star_end(elements: &[Element]) -> Option<usize> {
    match elements {
        [_, Element::Relationship(Relationship { repeat: Some(repeat), .. }), _] if repeat.starred => {
            Some(repeat.span.start + 1)
        }
        _ => None,
    }
}
