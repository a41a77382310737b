//! Statements and clauses.

use super::cursor::{Parser, Result};
use super::lexer::LexemeKind;
use super::tree::*;
use crate::diagnostic::{Diagnostic, DiagnosticCode, Span};
use crate::dialect::graph::feature;
use crate::text::WordSet;

/// Keywords that start a clause which writes, or accesses resources outside the graph.
const NON_READ_KEYWORDS: WordSet = WordSet(
    "CREATE MERGE INSERT UPSERT SET REMOVE DELETE DETACH NODETACH FOREACH LOAD COPY DROP ALTER RENAME \
    TRUNCATE UPDATE EXPORT IMPORT ATTACH INSTALL UNINSTALL FORCE USE SESSION BEGIN START STOP COMMIT ROLLBACK SAVEPOINT \
    CHECKPOINT GRANT DENY REVOKE SHOW TERMINATE KILL COMMENT ANALYZE ATOMIC BACKUP RESTORE COMPACT REBUILD ENABLE",
);

fn create_read_only_error(span: Span, message: String) -> Box<Diagnostic> {
    Diagnostic::error(DiagnosticCode::NotReadOnly, span, message)
        .help("write one query that only matches and returns")
        .into()
}

impl<'a> Parser<'a, '_> {
    pub(crate) fn parse_statement(&mut self) -> Result<Statement<'a>> {
        let mut explain = self.parse_explain();
        let (mut options, mut version) = (Vec::new(), None);
        while self.current_key() == "CYPHER" {
            let span = self.consume_tokens(1);
            self.report_if_unsupported(&feature::CYPHER_PREFIX, &span);
            version = self.parse_count().or(version);
            self.engine = self.engine.select_version(version);
            while self.is_name(0) && self.peek(1) == "=" {
                let name = self.parse_identifier("a name")?;
                self.index += 1;
                options.push((name, self.parse_option_value()?));
            }
            explain |= self.parse_explain();
        }
        let query = self.parse_query()?;
        let first = self.current_span();
        if self.consume_if(";") {
            while self.consume_if(";") {}
            if self.current_token().kind != LexemeKind::End {
                return Err(create_read_only_error(
                    self.current_offset()..self.text.len(),
                    "only one statement may run".into(),
                ));
            }
            if self.previous_end() > first.end {
                let span = first.end..self.previous_end();
                self.diagnostics.push(
                    Diagnostic::error(DiagnosticCode::Syntax, span.clone(), "unexpected repeated `;`").edit(span, ""),
                );
            }
        }
        if self.current_token().kind != LexemeKind::End {
            return Err(self.create_clause_error());
        }
        Ok(Statement { explain, version, options, query })
    }

    fn parse_explain(&mut self) -> bool {
        let explain = self.consume_if("EXPLAIN");
        self.index += usize::from(explain && self.current_key() == "LOGICAL");
        explain || self.consume_if("PROFILE")
    }

    fn parse_option_value(&mut self) -> Result<Expr<'a>> {
        if self.current_token().kind == LexemeKind::Word
            && !matches!(self.current_key(), "TRUE" | "FALSE" | "NULL")
            && self.peek(1) != "("
        {
            let Name { text, span } = self.parse_identifier("a value")?;
            return Ok(Expr { kind: ExprKind::String(text), span });
        }
        self.parse_operand()
    }

    fn create_clause_error(&self) -> Box<Diagnostic> {
        let word = self.current_key();
        if NON_READ_KEYWORDS.contains(word) {
            let name = if matches!(word, "DETACH" | "LOAD") { format!("{word} {}", self.peek(1)) } else { word.into() };
            let effect = if matches!(word, "LOAD" | "USE" | "SHOW") {
                "accesses resources outside the graph"
            } else {
                "is not read-only"
            };
            return create_read_only_error(self.current_span(), format!("{} {effect}", name.trim_end()));
        }
        self.create_expected_error("a clause such as MATCH or RETURN")
    }

    pub(crate) fn parse_query(&mut self) -> Result<Query<'a>> {
        let mut parts = Vec::with_capacity(1);
        let mut joiner = None;
        loop {
            parts.push(Part { combinator: joiner, clauses: self.parse_clauses()? });
            let start = self.current_offset();
            let kind = match self.current_key() {
                "UNION" if self.peek(1) == "ALL" => Combinator::UnionAll,
                "UNION" => Combinator::Union,
                "EXCEPT" | "INTERSECT" | "OTHERWISE" => Combinator::OtherSet,
                "NEXT" => Combinator::Next,
                _ => return Ok(Query { parts }),
            };
            self.index += 1;
            let _ = self.consume_if("ALL") || self.consume_if("DISTINCT");
            joiner = Some((kind, self.span_since(start)));
        }
    }

    /// Parses a nested query or a pattern without MATCH, and consumes `closing_key`.
    pub(crate) fn parse_subquery(&mut self, closing_key: &str) -> Result<Query<'a>> {
        let outer = self.enter_nesting()?;
        (self.stops_at_pipe, self.stops_at_in) = (false, false);
        let start = self.current_offset();
        let query = if matches!(self.current_key(), "(" | "ANY" | "ALL" | "SHORTEST" | "REPEATABLE" | "DIFFERENT")
            || self.peek(1) == "="
        {
            self.replace_if_unsupported(&feature::BARE_SUBQUERY, start..start, "MATCH ");
            let kind = self.parse_match_body(false)?;
            let clauses = vec![Clause { kind, span: self.span_since(start) }];
            Query { parts: vec![Part { combinator: None, clauses }] }
        } else {
            self.parse_query()?
        };
        self.close_subquery(closing_key)?;
        self.leave_nesting(outer);
        Ok(query)
    }

    pub(crate) fn close_subquery(&mut self, closing_key: &str) -> Result<()> {
        match self.current_token().kind {
            _ if self.consume_if(closing_key) => Ok(()),
            LexemeKind::Word => Err(self.create_clause_error()),
            _ => Err(self.create_expected_error(closing_key)),
        }
    }

    pub(crate) fn parse_clauses(&mut self) -> Result<Vec<Clause<'a>>> {
        let mut clauses = Vec::with_capacity(4);
        loop {
            let start = self.current_offset();
            match (self.current_key(), self.peek(1)) {
                ("{" | "WHEN", _) if clauses.is_empty() => return self.parse_branches(),
                ("OPTIONAL", "{" | "(") => {
                    self.parse_optional_block(&mut clauses)?;
                    continue;
                }
                _ => {}
            }
            let Some(kind) = self.parse_clause()? else { break };
            let is_last = matches!(kind, ClauseKind::Return(_) | ClauseKind::Finish);
            clauses.push(Clause { kind, span: self.span_since(start) });
            if is_last {
                break;
            }
        }
        if clauses.is_empty() { Err(self.create_clause_error()) } else { Ok(clauses) }
    }

    fn parse_clause(&mut self) -> Result<Option<ClauseKind<'a>>> {
        let (word, span) = (self.current_key(), self.current_span());
        if matches!(word, "ORDER" | "SKIP" | "OFFSET" | "LIMIT") {
            self.replace_if_unsupported(&feature::LOOSE_PAGE, span.start..span.start, "WITH * ");
            return Ok(Some(ClauseKind::Page(self.parse_paging()?)));
        }
        self.index += 1;
        Ok(Some(match word {
            "MATCH" => self.parse_match_body(false)?,
            "RETURN" => ClauseKind::Return(self.parse_projection(false)?),
            "WITH" | "YIELD" if word == "WITH" || self.check_next_yield() => {
                ClauseKind::With(self.parse_projection(true)?)
            }
            "CALL" => self.parse_call_clause(false)?,
            "OPTIONAL" if self.consume_if("CALL") => {
                self.report_if_unsupported(&feature::OPTIONAL_CALL, &span);
                self.parse_call_clause(true)?
            }
            "OPTIONAL" => self.expect_token("MATCH").and_then(|_| self.parse_match_body(true))?,
            "UNWIND" => self.parse_unwind(span)?,
            "FOR" => self.parse_for(span)?,
            "LET" => self.parse_let_clause(span)?,
            "FILTER" | "WHERE" => {
                let _ = word == "FILTER" && self.consume_if("WHERE");
                let feature = if word == "FILTER" { &feature::FILTER } else { &feature::SECOND_WHERE };
                self.replace_if_unsupported(feature, self.span_since(span.start), "WITH * WHERE");
                ClauseKind::Filter(self.parse_expression()?)
            }
            "SELECT" if self.engine.supports(&feature::SELECT) => ClauseKind::Return(self.parse_projection(false)?),
            "SELECT" => return Err(self.engine.build_unsupported_error(&feature::SELECT, span).into()),
            "FINISH" => {
                self.report_if_unsupported(&feature::FINISH, &span);
                ClauseKind::Finish
            }
            _ => {
                self.index -= 1;
                return self.parse_write_clause();
            }
        }))
    }

    pub(crate) fn parse_where(&mut self) -> Result<Option<Expr<'a>>> {
        self.parse_expression_after("WHERE")
    }

    /// The expression that follows `key`, where that comes next.
    pub(crate) fn parse_expression_after(&mut self, key: &str) -> Result<Option<Expr<'a>>> {
        if self.consume_if(key) { self.parse_expression().map(Some) } else { Ok(None) }
    }

    pub(crate) fn parse_match_body(&mut self, optional: bool) -> Result<ClauseKind<'a>> {
        let repeatable = self.current_key() == "REPEATABLE" && self.peek(1) != "=";
        if repeatable || self.current_key() == "DIFFERENT" && self.peek(1) != "=" {
            let span = self.consume_tokens(2);
            self.consume_if("BINDINGS");
            self.report_if_unsupported(&feature::MATCH_MODE, &span);
        }
        let mut paths = vec![self.parse_path()?];
        while self.consume_if(",") {
            paths.push(self.parse_path()?);
        }
        let mut hint = self.parse_index_hints()?;
        let (mut filter, mut search) = (self.parse_where()?, Default::default());
        if self.current_key() == "SEARCH" {
            hint = Some(self.current_span());
            search = self.parse_search()?;
            filter = if filter.is_some() { filter } else { self.parse_where()? };
        }
        let hint = hint.or(self.parse_join_hint()?);
        let mut yields = Vec::new();
        if self.current_key() == "YIELD" {
            let span = self.consume_tokens(1);
            self.report_if_unsupported(&feature::MATCH_YIELD, &span);
            yields = self.parse_variables()?;
        }
        Ok(ClauseKind::Match(Match { optional, repeatable, paths, filter, hint, search, yields }))
    }

    /// `USING INDEX n:Label(key)`, `USING SCAN n:Label` and `USING JOIN ON n`.
    fn parse_index_hints(&mut self) -> Result<Option<Span>> {
        let start = self.current_offset();
        while self.consume_if("USING") {
            if self.consume_if("EXPAND") {
                while let key @ ("ALL" | "INTO" | "," | "FROM" | "TO" | "VIA") = self.current_key() {
                    self.index += 1;
                    if matches!(key, "FROM" | "TO" | "VIA") {
                        self.parse_variable()?;
                    }
                }
                continue;
            }
            while matches!(self.current_key(), "RANGE" | "TEXT" | "POINT" | "INDEX" | "SEEK" | "SCAN" | "JOIN" | "ON") {
                self.index += 1;
            }
            self.parse_variables()?;
            if self.consume_if(":") && self.parse_name("a label").map(|_| self.consume_if("("))? {
                self.parse_variables()?;
                self.expect_token(")")?;
            }
        }
        Ok(self.finish_hint(&feature::USING_HINT, start))
    }

    /// `HINT a JOIN (b MULTI_JOIN c)`
    fn parse_join_hint(&mut self) -> Result<Option<Span>> {
        let start = self.current_offset();
        let mut has_next = self.consume_if("HINT");
        let mut open = 0;
        while has_next {
            while self.consume_if("(") {
                open += 1;
            }
            self.parse_variable()?;
            while open > 0 && self.consume_if(")") {
                open -= 1;
            }
            has_next = self.consume_if("JOIN") || self.consume_if("MULTI_JOIN");
        }
        Ok(self.finish_hint(&feature::JOIN_HINT, start))
    }

    fn finish_hint(&mut self, feature: &feature::Feature, start: usize) -> Option<Span> {
        let span = (self.current_offset() > start).then(|| self.span_since(start))?;
        self.replace_if_unsupported(feature, span.clone(), "");
        Some(span)
    }

    fn parse_unwind(&mut self, word: Span) -> Result<ClauseKind<'a>> {
        let list = self.parse_expression()?;
        self.expect_token("AS")?;
        let variable = self.parse_variable()?;
        if self.report_if_unsupported(&feature::UNWIND, &word) {
            self.add_edit(word, &format!("FOR {} IN", self.get_source_text(&variable.span)));
            self.add_edit(self.span_since(list.span.end), "");
        }
        Ok(ClauseKind::Unwind { list, variable, position: None })
    }

    fn parse_for(&mut self, word: Span) -> Result<ClauseKind<'a>> {
        let variable = self.parse_variable()?;
        let head = word.start..self.expect_token("IN")?.end;
        let list = self.parse_expression()?;
        let mut position = None;
        if self.current_key() == "WITH" && matches!(self.peek(1), "ORDINALITY" | "OFFSET") {
            let span = self.consume_tokens(2);
            self.report_if_unsupported(&feature::ORDINALITY, &span);
            position = Some(self.parse_variable()?);
        }
        if position.is_none() && self.report_if_unsupported(&feature::FOR, &word) {
            self.add_edit(head, "UNWIND");
            self.add_edit(
                self.previous_end()..self.previous_end(),
                &format!(" AS {}", self.get_source_text(&variable.span)),
            );
        }
        Ok(ClauseKind::Unwind { list, variable, position })
    }

    fn parse_let_clause(&mut self, word: Span) -> Result<ClauseKind<'a>> {
        let is_first = self.index == 1;
        let bindings = self.parse_bindings()?;
        if self.report_if_unsupported(&feature::LET, &word) {
            self.add_edit(word, if is_first { "WITH" } else { "WITH *," });
            for (name, value) in &bindings {
                self.add_edit(name.span.start..value.span.start, "");
                self.add_edit(value.span.end..value.span.end, &format!(" AS {}", self.get_source_text(&name.span)));
            }
        }
        Ok(ClauseKind::Let(bindings))
    }

    pub(crate) fn parse_bindings(&mut self) -> Result<Vec<(Name<'a>, Expr<'a>)>> {
        let mut bindings = Vec::new();
        while bindings.is_empty() || self.consume_if(",") {
            let name = self.parse_variable()?;
            self.expect_token("=")?;
            bindings.push((name, self.parse_expression()?));
        }
        Ok(bindings)
    }

    fn parse_call_clause(&mut self, optional: bool) -> Result<ClauseKind<'a>> {
        if !matches!(self.current_key(), "{" | "(") {
            return self.parse_procedure();
        }
        let start = self.current_offset();
        let mut imports = Imports::Implicit;
        if self.consume_if("(") {
            imports = match self.current_key() {
                ")" => Imports::Named(Vec::new()),
                _ if self.consume_if("*") => Imports::All,
                _ => Imports::Named(self.parse_variables()?),
            };
            self.expect_token(")")?;
        }
        let head = start..self.expect_token("{")?.end;
        let names =
            self.get_source_text(&head).trim_start_matches('(').trim_end_matches('{').trim_end().trim_end_matches(')');
        let query = self.parse_subquery("}")?;
        let is_explicit = !matches!(imports, Imports::Implicit);
        let is_unsupported = self.report_if_unsupported(&feature::CALL_SUBQUERY, &head);
        if !is_unsupported
            && is_explicit
            && self.report_if_unsupported(&feature::CALL_IMPORTS, &head)
            && query.parts.len() == 1
        {
            self.add_edit(head, &if names.trim().is_empty() { "{".into() } else { format!("{{ WITH {names} ") });
        }
        if self.current_key() == "IN" {
            return Err(create_read_only_error(self.current_span(), "IN TRANSACTIONS applies only to writes".into()));
        }
        Ok(ClauseKind::Subquery { optional, imports, query })
    }

    fn parse_procedure(&mut self) -> Result<ClauseKind<'a>> {
        let name = self.parse_dotted_name()?;
        if self.current_key() == "=" {
            return Err(create_read_only_error(name.span, "this CALL changes a setting".into()));
        }
        self.record_routine(&name, true);
        let call = match self.current_key() {
            "(" => self.parse_arguments(name)?,
            _ => Call { name, distinct: false, star: false, arguments: Vec::new() },
        };
        let mut yields = Vec::new();
        if self.consume_if("YIELD") && !self.consume_if("*") {
            while yields.is_empty() || self.consume_if(",") {
                yields.push((self.parse_identifier("a column")?, self.parse_alias()?));
            }
        }
        Ok(ClauseKind::Procedure(Procedure { call, yields, filter: self.parse_where()? }))
    }
}
