//! Label and type expressions.

use super::cursor::{Parser, Result};
use super::tree::*;
use crate::diagnostic::{Diagnostic, DiagnosticCode, Span};
use crate::dialect::graph::feature;

impl<'a> Label<'a> {
    fn as_name(&self) -> Option<&Name<'a>> {
        if let Self::Name(name) = self { Some(name) } else { None }
    }

    /// The expression of each `$(…)`.
    pub(crate) fn list_expressions(&self) -> Vec<&Expr<'a>> {
        match self {
            Self::Name(_) | Self::Any => Vec::new(),
            Self::Dynamic(names) => vec![names],
            Self::Not(inner) => inner.list_expressions(),
            Self::And(labels) | Self::Or(labels) => labels.iter().flat_map(Self::list_expressions).collect(),
        }
    }

    /// Its names, where it is one name, or names all joined by `|` (`any`) or else by `&` and `:`.
    pub(crate) fn flatten_names(&self, any: bool) -> Option<Vec<&Name<'a>>> {
        match self {
            Self::Or(labels) if any => labels.iter().map(Self::as_name).collect(),
            Self::And(labels) if !any => labels.iter().map(Self::as_name).collect(),
            _ => self.as_name().map(|name| vec![name]),
        }
    }
}

impl<'a> Parser<'a, '_> {
    /// The labels of a node or the types of a relationship, from the `:` or IS.
    pub(crate) fn parse_element_label(&mut self, is_node: bool) -> Result<Label<'a>> {
        let (is_colon, first) = (self.current_key() == ":", self.index + 1);
        let is_anonymous = self.token_at(self.index - 1).key == "(";
        let head = self.consume_tokens(1);
        let name_start = self.current_offset();
        let outer = std::mem::take(&mut self.stops_at_pipe);
        let label = if is_node { self.parse_colon_labels()? } else { self.parse_label_disjunction(true)? };
        self.stops_at_pipe = outer;
        let span = self.span_since(head.start);
        if !is_colon {
            let is_unsupported = is_node || !self.engine.supports(&feature::IS_LABEL);
            self.replace_if_unsupported(
                if is_unsupported { &feature::IS_LABEL } else { &feature::IS_TYPE },
                head.start..name_start,
                ":",
            );
        }
        if !is_colon
            && is_anonymous
            && self.report_if_unsupported(&feature::ANONYMOUS_IS, &(head.start..head.start))
            && !self.has_star_projection()
        {
            self.add_edit(head.start..head.start, &format!("_{} ", head.start));
        }
        if self.index == first + 1 && !matches!(label, Label::Any) {
            return Ok(label);
        }
        let has = |key| (first..self.index).any(|index| self.token_at(index).key == key);
        let (has_colon, has_bar) = (has(":"), has("|"));
        let has_algebra = ["&", "!", "%", "("].into_iter().any(has);
        if !is_node {
            let _ = has_algebra && self.report_if_unsupported(&feature::TYPE_ALGEBRA, &span);
        } else if has_algebra && self.report_if_unsupported(&feature::LABEL_ALGEBRA, &span) {
            if label.flatten_names(false).is_some()
                && self.engine.supports(&feature::SEVERAL_LABELS)
                && !self.get_source_text(&span).contains('`')
            {
                self.add_edit(span.clone(), &self.get_source_text(&span).replace('&', ":"));
            }
        } else if has_bar && self.report_if_unsupported(&feature::LABEL_CHOICE, &span) {
        } else if (has_algebra || has_bar)
            && is_colon
            && self.report_if_unsupported(&feature::COLON_ALGEBRA, &span)
            && !has_colon
            && !(is_anonymous && self.has_star_projection())
        {
            let name = format!("_{}", head.start);
            self.add_edit(head, &[if is_anonymous { &name } else { "" }, " IS "].concat());
        }
        Ok(match label {
            Label::And(labels) if !self.engine.supports(&feature::SEVERAL_LABELS) => Label::Or(labels),
            label => label,
        })
    }

    /// Whether a later `*` would make a column or a grouping key of a variable that a fix adds.
    fn has_star_projection(&self) -> bool {
        // Each call scans the remaining tokens, so their number is bounded.
        let mut keys =
            (self.index..self.tokens.len()).map(|index| (self.token_at(index).key, self.token_at(index + 1).key));
        self.diagnostics.len() > 64 || keys.any(|pair| matches!(pair, ("RETURN" | "DISTINCT", "*")))
    }

    /// Validates an IS label on the parsed `node` that starts a path at token index `open`.
    pub(crate) fn check_leading_is(&mut self, node: &ElementPattern, open: usize) {
        let is = self.token_at(open + 2);
        let Some((name, label)) = node.variable.as_ref().zip(node.label.as_ref()).filter(|_| is.key == "IS") else {
            return;
        };
        if !(self.starts_relationship(false) || self.current_key() == "(")
            || !self.report_if_unsupported(&feature::LEADING_IS, &node.span)
        {
            return;
        }
        if let Label::Name(only) = label {
            self.add_edit(name.span.end..only.span.start, ":");
        } else if let Some(tests) =
            self.format_label_tests(&name.span, label).filter(|_| node.properties.is_none() && node.filter.is_none())
        {
            self.add_edit(is.start..node.span.end - 1, &format!("WHERE {tests}"));
        }
    }

    /// `n:A OR n:B` for the `label` of the `subject`, where it is flat.
    fn format_label_tests(&self, subject: &Span, label: &Label) -> Option<String> {
        let (names, joiner) = label
            .flatten_names(true)
            .map(|names| (names, " OR "))
            .or(label.flatten_names(false).map(|names| (names, " AND ")))?;
        let tests =
            names.iter().map(|name| format!("{}:{}", self.get_source_text(subject), self.get_source_text(&name.span)));
        (subject.len() < 64).then(|| tests.collect::<Vec<_>>().join(joiner))
    }

    /// `n:Label` as a condition.
    pub(crate) fn parse_label_test(&mut self, subject: Expr<'a>) -> Result<ExprKind<'a>> {
        let (start, first) = (subject.span.start, self.index + 1);
        self.index += 1;
        let label = self.parse_colon_labels()?;
        let span = self.span_since(start);
        let is_plain =
            (first..self.index).all(|index| !matches!(self.token_at(index).key, "|" | "&" | "!" | "%" | "("));
        if !is_plain
            && self.report_if_unsupported(&feature::LABEL_TEST_ALGEBRA, &span)
            && let Some(tests) = self.format_label_tests(&subject.span, &label)
        {
            self.add_edit(span, &format!("({tests})"));
        }
        Ok(ExprKind::HasLabel(subject.into(), label))
    }

    fn parse_colon_labels(&mut self) -> Result<Label<'a>> {
        let first = self.parse_label_disjunction(false)?;
        if self.current_key() != ":" {
            return Ok(first);
        }
        let start = self.current_offset();
        let mut labels = vec![first];
        while self.consume_if(":") {
            labels.push(self.parse_label_disjunction(false)?);
        }
        if labels.iter().any(|label| !matches!(label, Label::Name(_))) {
            let error = Diagnostic::error(
                DiagnosticCode::Syntax,
                self.span_since(start),
                "`:` cannot be combined with `|`, `&` or `!`",
            );
            return Err(error.help("replace the second `:` with `&`").into());
        }
        Ok(Label::And(labels))
    }

    pub(crate) fn parse_label_disjunction(&mut self, is_type: bool) -> Result<Label<'a>> {
        let mut labels = Vec::new();
        loop {
            let label = self.parse_label_conjunction()?;
            // In `[x IN list WHERE x:A|B | x.name]`, only the last bar ends the filter.
            let has_next = self.current_key() == "|" && (!self.stops_at_pipe || self.is_name(1) && self.peek(2) == "|");
            if !has_next && labels.is_empty() {
                return Ok(label);
            }
            labels.push(label);
            if !has_next {
                return Ok(Label::Or(labels));
            }
            self.index += 1;
            if self.current_key() == ":" {
                let span = self.consume_tokens(1);
                let feature = if is_type { &feature::COLON_CHOICE } else { &feature::NODE_COLON_CHOICE };
                self.replace_if_unsupported(feature, span, "");
            }
        }
    }

    fn parse_label_conjunction(&mut self) -> Result<Label<'a>> {
        let first = self.parse_label_atom()?;
        if self.current_key() != "&" {
            return Ok(first);
        }
        let mut labels = vec![first];
        while self.consume_if("&") {
            labels.push(self.parse_label_atom()?);
        }
        Ok(Label::And(labels))
    }

    fn parse_label_atom(&mut self) -> Result<Label<'a>> {
        let symbol = self.current_key();
        if symbol == "@" {
            self.require_feature(&feature::ONTOLOGY_LABEL)?;
            let start = self.consume_tokens(1).start;
            self.parse_identifier("a prefix")?;
            self.expect_token(":")?;
            let class = self.parse_identifier("a class")?;
            // Inference decides which labels a class matches.
            return Ok(Label::Dynamic(self.create_expr(start, ExprKind::String(class.text)).into()));
        }
        if symbol == "$" && (self.peek(1) == "(" || matches!(self.peek(1), "ALL" | "ANY") && self.peek(2) == "(") {
            self.require_feature(&feature::DYNAMIC_LABEL)?;
            self.index += if self.peek(1) == "(" { 2 } else { 3 };
            let names = self.parse_nested_expression(false)?;
            return self.expect_token(")").map(|_| Label::Dynamic(names.into()));
        }
        if !matches!(symbol, "%" | "!" | "(") {
            return self.parse_name("a label or type").map(Label::Name);
        }
        self.index += 1;
        let outer = self.enter_nesting()?;
        self.stops_at_pipe = false;
        let label = match symbol {
            "%" => Label::Any,
            "!" => Label::Not(self.parse_label_atom()?.into()),
            _ => self.parse_label_disjunction(false).and_then(|label| self.expect_token(")").map(|_| label))?,
        };
        self.leave_nesting(outer);
        Ok(label)
    }
}
