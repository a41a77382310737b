//! Write clauses, for callers that allow them. They are fully parsed but produce no tree nodes.

use super::cursor::{Parser, Result};
use super::tree::*;
use crate::dialect::graph::feature;

impl<'a> Parser<'a, '_> {
    pub(crate) fn record_routine(&mut self, name: &Name<'a>, is_procedure: bool) {
        self.write_summary.iter_mut().for_each(|changes| changes.routines.push((name.clone(), is_procedure)));
    }

    /// Parses a write clause, if one is next and writes are allowed. Returns an empty LET as a placeholder.
    pub(crate) fn parse_write_clause(&mut self) -> Result<Option<ClauseKind<'a>>> {
        let word = self.current_key();
        let is_pattern = self.peek(1) == "(" || self.peek(2) == "=";
        let is_table = matches!(self.peek(1), "NODE" | "REL") && self.peek(2) == "TABLE";
        let is_change = match word {
            "CREATE" => is_pattern || is_table && self.engine.supports(&feature::TABLES),
            "INSERT" | "MERGE" => is_pattern,
            // A first SET would be a setting, and any of these needs a variable.
            "SET" | "REMOVE" | "DELETE" | "DETACH" | "NODETACH" => self.index > 0,
            _ => word == "FOREACH",
        };
        let Some(changes) = self.write_summary.as_mut().filter(|_| is_change) else { return Ok(None) };
        changes.has_writes = true;
        self.index += 1;
        match word {
            "CREATE" if is_table => self.parse_table_definition()?,
            "CREATE" | "INSERT" | "MERGE" => self.parse_created_paths()?,
            "FOREACH" => self.parse_foreach()?,
            "DETACH" | "NODETACH" => self.expect_token("DELETE").and_then(|_| self.parse_write_targets())?,
            _ => self.parse_write_targets()?,
        }
        Ok(Some(ClauseKind::Let(Vec::new())))
    }

    fn parse_created_paths(&mut self) -> Result<()> {
        while self.parse_path().map(|_| self.consume_if(","))? {}
        while self.current_key() == "ON" && matches!(self.peek(1), "CREATE" | "MATCH" | "INSERT") {
            self.index += 2;
            self.expect_token("SET")?;
            self.parse_write_targets()?;
        }
        Ok(())
    }

    /// The targets of SET, REMOVE or DELETE, each with an optional assigned value.
    fn parse_write_targets(&mut self) -> Result<()> {
        loop {
            self.parse_operand()?;
            self.index += usize::from(self.current_key() == "+" && self.peek(1) == "=");
            self.parse_expression_after("=")?;
            if !self.consume_if(",") {
                return Ok(());
            }
        }
    }

    fn parse_foreach(&mut self) -> Result<()> {
        self.expect_token("(")?;
        self.parse_variable()?;
        self.expect_token("IN")?;
        self.parse_nested_expression(true)?;
        self.expect_token("|")?;
        let outer = self.enter_nesting()?;
        self.parse_clauses()?;
        self.leave_nesting(outer);
        self.expect_token(")").map(drop)
    }

    /// `NODE TABLE name (…)`, with no options after it, for they can name a file.
    fn parse_table_definition(&mut self) -> Result<()> {
        self.index += 2;
        self.index += if self.current_key() == "IF" { 3 } else { 0 };
        self.parse_name("a name")?;
        self.expect_token("(")?;
        loop {
            if self.consume_if("PRIMARY") {
                self.expect_token("KEY")?;
                self.parse_operand()?;
            } else if self.consume_if("FROM") {
                self.parse_name("a label")?;
                self.expect_token("TO")?;
                self.parse_name("a label")?;
            } else if self.parse_name("a property").map(|_| !matches!(self.current_key(), "," | ")"))? {
                self.parse_type_name()?;
                self.parse_expression_after("DEFAULT")?;
                let _ = self.consume_if("PRIMARY") && self.consume_if("KEY");
            }
            if !self.consume_if(",") {
                break;
            }
        }
        self.expect_token(")")?;
        if matches!(self.current_key(), ";" | "") {
            Ok(())
        } else {
            Err(self.create_expected_error("the end of the statement"))
        }
    }
}
