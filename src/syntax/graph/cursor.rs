//! The parser's token cursor, limits and errors.

use std::borrow::Cow;

use super::lexer::{LexemeKind, Token};
use super::{MAX_HEIGHT, Name, WriteSummary, literal};
use crate::diagnostic::{Diagnostic, DiagnosticCode, Edit, Span};
use crate::dialect::graph::feature::Feature;
use crate::dialect::graph::{GraphDialectSpec, quote_with_backticks};

pub(super) type Result<T> = std::result::Result<T, Box<Diagnostic>>;

/// A recursive-descent parser without backtracking, so it runs in linear time.
pub(super) struct Parser<'a, 't> {
    pub engine: &'static GraphDialectSpec,
    pub text: &'a str,
    pub tokens: &'t [Token<'t>],
    pub index: usize,
    /// Diagnostics for syntax that the engine does not support.
    pub diagnostics: Vec<Diagnostic>,
    pub depth: usize,
    /// The maximum height of the subexpressions parsed so far in the current expression.
    pub height: usize,
    /// Whether a `|` here ends the expression, as in a comprehension's filter.
    pub stops_at_pipe: bool,
    /// Whether an IN here ends the expression, as in `LET x = 1 IN`.
    pub stops_at_in: bool,
    /// The nesting at which a `:` ends the expression, as in a slice.
    pub stops_at_colon_depth: Option<usize>,
    /// `Some` if write clauses are allowed.
    pub write_summary: Option<WriteSummary<'a>>,
}

pub(super) fn create_size_error(span: Span, description: &str) -> Box<Diagnostic> {
    Diagnostic::error(DiagnosticCode::TooLarge, span, description)
        .help("simplify the query; many values fit in `IN [a, b, …]`")
        .into()
}

impl<'a, 't> Parser<'a, 't> {
    pub(crate) fn new(engine: &'static GraphDialectSpec, text: &'a str, tokens: &'t [Token<'t>]) -> Self {
        let (diagnostics, depth, height, stops_at_pipe, stops_at_in, stops_at_colon_depth, write_summary) =
            Default::default();
        Self {
            engine,
            text,
            tokens,
            index: 0,
            diagnostics,
            depth,
            height,
            stops_at_pipe,
            stops_at_in,
            stops_at_colon_depth,
            write_summary,
        }
    }

    pub(crate) fn token_at(&self, index: usize) -> &'t Token<'t> {
        &self.tokens[index.min(self.tokens.len() - 1)]
    }

    pub(crate) fn current_token(&self) -> &'t Token<'t> {
        self.token_at(self.index)
    }

    pub(crate) fn current_key(&self) -> &'t str {
        self.current_token().key
    }

    pub(crate) fn peek(&self, lookahead: usize) -> &'t str {
        self.token_at(self.index + lookahead).key
    }

    pub(crate) fn is_name(&self, lookahead: usize) -> bool {
        matches!(self.token_at(self.index + lookahead).kind, LexemeKind::Word | LexemeKind::QuotedName)
    }

    pub(crate) fn current_offset(&self) -> usize {
        self.current_token().start
    }

    pub(crate) fn current_span(&self) -> Span {
        self.current_token().start..self.current_token().end
    }

    /// The end offset of the last consumed token.
    pub(crate) fn previous_end(&self) -> usize {
        self.token_at(self.index.saturating_sub(1)).end
    }

    pub(crate) fn span_since(&self, start: usize) -> Span {
        start..self.previous_end().max(start)
    }

    pub(crate) fn get_source_text(&self, span: &Span) -> &'a str {
        &self.text[span.clone()]
    }

    /// Consumes `count` tokens, and returns their span.
    pub(crate) fn consume_tokens(&mut self, count: usize) -> Span {
        let start = self.current_offset();
        self.index += count;
        self.span_since(start)
    }

    pub(crate) fn consume_if(&mut self, key: &str) -> bool {
        let is_match = self.current_key() == key;
        self.index += usize::from(is_match);
        is_match
    }

    pub(crate) fn expect_token(&mut self, key: &str) -> Result<Span> {
        if self.current_key() == key {
            Ok(self.consume_tokens(1))
        } else {
            Err(self.create_expected_error(&format!("`{key}`")))
        }
    }

    pub(crate) fn create_expected_error(&self, description: &str) -> Box<Diagnostic> {
        let message = match self.current_token().kind {
            LexemeKind::End => format!("expected {description}, but the query ends"),
            _ => format!(
                "expected {description}, found `{}`",
                self.get_source_text(&self.current_span()).chars().take(40).collect::<String>()
            ),
        };
        Diagnostic::error(DiagnosticCode::Syntax, self.current_span(), message).into()
    }

    pub(crate) fn fail_expected<T>(&self, description: &str, help: &str) -> Result<T> {
        Err(self.create_expected_error(description).help(help).into())
    }

    /// Reports a diagnostic and returns true if the engine does not support `feature`.
    pub(crate) fn report_if_unsupported(&mut self, feature: &Feature, span: &Span) -> bool {
        let lacks = !self.engine.supports(feature);
        if lacks {
            self.diagnostics.push(self.engine.build_unsupported_error(feature, span.clone()));
        }
        lacks
    }

    /// Adds an edit to the fix of the last diagnostic.
    pub(crate) fn add_edit(&mut self, span: Span, text: &str) {
        if let Some(last) = self.diagnostics.last_mut() {
            last.edits.push(Edit::new(span, text));
        }
    }

    pub(crate) fn set_help(&mut self, help: &str) {
        if let Some(last) = self.diagnostics.last_mut() {
            last.help = Some(help.into());
        }
    }

    /// If the engine does not support `feature`, reports it with a fix that replaces `span` with `text`.
    pub(crate) fn replace_if_unsupported(&mut self, feature: &Feature, span: Span, text: &str) {
        if self.report_if_unsupported(feature, &span) {
            self.add_edit(span, text);
        }
    }

    /// Increments the nesting depth. Pass the returned state to `leave_nesting`.
    pub(crate) fn enter_nesting(&mut self) -> Result<(bool, bool)> {
        self.depth += 1;
        if self.depth > self.engine.max_nesting_depth {
            return Err(create_size_error(self.current_span(), "the query is nested too deeply"));
        }
        Ok((self.stops_at_pipe, self.stops_at_in))
    }

    pub(crate) fn leave_nesting(&mut self, outer: (bool, bool)) {
        self.depth -= 1;
        (self.stops_at_pipe, self.stops_at_in) = outer;
    }

    pub(crate) fn increment_height(&mut self) -> Result<()> {
        self.height += 1;
        if self.height > MAX_HEIGHT {
            Err(create_size_error(self.current_span(), "this chain of operators is too long"))
        } else {
            Ok(())
        }
    }

    /// Parses an identifier without checking for reserved words.
    pub(crate) fn parse_identifier(&mut self, description: &str) -> Result<Name<'a>> {
        let source_text = self.get_source_text(&self.current_span());
        let text = match self.current_token().kind {
            LexemeKind::Word => Cow::Borrowed(source_text),
            LexemeKind::QuotedName => literal::unquote_name(source_text),
            _ => return Err(self.create_expected_error(description)),
        };
        Ok(Name { text, span: self.consume_tokens(1) })
    }

    /// A label, type or property.
    pub(crate) fn parse_name(&mut self, description: &str) -> Result<Name<'a>> {
        self.parse_validated_name(description, false)
    }

    pub(crate) fn parse_variable(&mut self) -> Result<Name<'a>> {
        self.parse_validated_name("a name", true)
    }

    fn parse_validated_name(&mut self, description: &str, as_variable: bool) -> Result<Name<'a>> {
        let token = self.current_token();
        let name = match token.kind {
            LexemeKind::String => Name {
                text: literal::unescape_string(self.get_source_text(&self.current_span())),
                span: self.consume_tokens(1),
            },
            _ => self.parse_identifier(description)?,
        };
        if token.kind == LexemeKind::String
            || token.kind == LexemeKind::Word && self.engine.is_reserved(token.key, as_variable)
        {
            self.report_missing_backticks(&name);
        }
        Ok(name)
    }

    pub(crate) fn report_missing_backticks(&mut self, name: &Name) {
        let error = Diagnostic::error(
            DiagnosticCode::Syntax,
            name.span.clone(),
            format!("`{}` needs backticks as a name", name.text),
        );
        self.diagnostics.push(error.edit(name.span.clone(), quote_with_backticks(&name.text)));
    }

    pub(crate) fn parse_variables(&mut self) -> Result<Vec<Name<'a>>> {
        let mut names = vec![self.parse_variable()?];
        while self.consume_if(",") {
            names.push(self.parse_variable()?);
        }
        Ok(names)
    }

    /// A count of hops or paths.
    pub(crate) fn parse_count(&mut self) -> Option<u32> {
        let count = self.get_source_text(&self.current_span()).parse().ok()?;
        self.index += 1;
        Some(count)
    }
}
