//! Splits a script into statements, as the engine's own command-line client would.

use super::super::cursor::{Cursor, get_depth_change};
use super::super::tokens::{DdlTokenKind, DdlTokenReader, Token};
use crate::dialect::Dialect;
use crate::error::{Error, Result};

/// Row data does not affect the schema, so only the first tokens of an INSERT are kept.
const MAX_INSERT_TOKENS: usize = 32;
/// Keywords that may appear between CREATE and the object kind.
const MODIFIERS: &str = "OR REPLACE TEMP TEMPORARY GLOBAL LOCAL UNLOGGED FOREIGN VIRTUAL MATERIALIZED RECURSIVE \
    UNIQUE FULLTEXT SPATIAL CONSTRAINT ONLINE IGNORE SQL SECURITY INVOKER";

/// Consumes and returns the tokens between CREATE or ALTER and the object kind.
pub(crate) fn consume_modifiers<'a>(statement: &mut Cursor<'a>) -> Cursor<'a> {
    let start = statement.rest;
    loop {
        if statement.consume_sequence("ALGORITHM =") {
            statement.next_token();
        } else if statement.consume_sequence("DEFINER") {
            statement.consume_until("SQL VIEW TRIGGER FUNCTION PROCEDURE EVENT AGGREGATE");
        } else if !statement.consume_any(MODIFIERS) {
            return statement.with_tokens(&start[..start.len() - statement.rest.len()]);
        }
    }
}

pub(super) fn new_line_error(line: usize, problem: &str) -> Error {
    Error::config(format!("The schema cannot be read at line {line}: {problem}."))
}

pub(crate) struct StatementSplitter<'a> {
    dialect: Dialect,
    lexer: DdlTokenReader<'a>,
    /// The first token of the next statement, where the last one lacked its semicolon.
    pending_token: Option<Token<'a>>,
}

impl<'a> StatementSplitter<'a> {
    pub(crate) fn new(dialect: Dialect, text: &'a str, line: usize) -> Self {
        Self { dialect, lexer: DdlTokenReader::new(dialect, text, line), pending_token: None }
    }

    pub(crate) fn next_statement(&mut self) -> Result<Option<Vec<Token<'a>>>> {
        let mut tokens: Vec<Token> = Vec::new();
        let mut body = RoutineBodyTracker::default();
        let mut nesting_depth = 0;
        while let Some(token) = self.pending_token.take().or_else(|| self.lexer.next()) {
            if token.kind == DdlTokenKind::Unterminated {
                return Err(new_line_error(token.line, "a quote or comment that opens here is never closed"));
            }
            if self.is_client_command(&token, tokens.is_empty()) {
                continue;
            }
            if !body.is_classified && (token.is_any_of("; ( AS ON BEGIN") || token.starts_line) && !tokens.is_empty() {
                body.classify_statement(Cursor { dialect: self.dialect, rest: &tokens });
            }
            body.track_token(self.dialect, &tokens, &token);
            let in_body = body.is_routine && (body.depth > 0 || !self.lexer.delimiter.is_empty());
            if token.kind == DdlTokenKind::Delimiter || (token.is(";") && !in_body) {
                self.skip_copied_rows(&tokens);
                return Ok(Some(tokens));
            }
            // Handwritten DDL often omits the semicolon between two tables.
            let after_parenthesis = || tokens.last().is_some_and(|last| last.is(")"));
            let starts_statement = (token.is("CREATE") && (token.starts_line || after_parenthesis()))
                || (token.starts_line
                    && after_parenthesis()
                    && tokens[0].is("CREATE")
                    && token.is_any_of("ALTER DROP INSERT"));
            if starts_statement && nesting_depth == 0 && !in_body && !tokens.is_empty() {
                self.pending_token = Some(token);
                return Ok(Some(tokens));
            }
            nesting_depth += get_depth_change(&token);
            if tokens.len() < MAX_INSERT_TOKENS || !tokens[0].is("INSERT") {
                tokens.push(token);
            }
        }
        match tokens.first() {
            Some(first) if body.depth > 0 => Err(new_line_error(first.line, "this statement has a BEGIN with no END")),
            first => Ok(first.is_some().then_some(tokens)),
        }
    }

    /// Consumes the line if it is a psql, sqlite3 or mysql client command.
    fn is_client_command(&mut self, token: &Token, is_first: bool) -> bool {
        if is_first && self.dialect.get_ddl_spec().supports_delimiter_command && token.is("DELIMITER") {
            let delimiter = self.lexer.consume_line().and_then(|line| line.split_whitespace().next());
            self.lexer.delimiter = delimiter.filter(|&delimiter| delimiter != ";").unwrap_or_default();
            return true;
        }
        let is_command = token.starts_line && (token.is("\\") || (is_first && token.is(".")));
        if is_command {
            self.lexer.consume_line();
        }
        is_command
    }

    fn skip_copied_rows(&mut self, tokens: &[Token]) {
        let mut statement = Cursor { dialect: self.dialect, rest: tokens };
        if statement.consume_sequence("COPY")
            && !statement.consume_until("FROM").is_empty()
            && statement.consume_sequence("FROM stdin")
        {
            while self.lexer.consume_line().is_some_and(|line| line != "\\.") {}
        }
    }
}

/// Tracks the BEGIN and END of a trigger or routine, between which a semicolon does not end the statement.
#[derive(Default)]
struct RoutineBodyTracker {
    is_classified: bool,
    is_routine: bool,
    depth: usize,
}

impl RoutineBodyTracker {
    /// The object kind always appears within this many tokens.
    const MAX_HEADER_TOKENS: usize = 24;

    fn classify_statement(&mut self, mut head: Cursor) {
        let is_long = head.rest.len() > Self::MAX_HEADER_TOKENS;
        let creates = head.consume_sequence("CREATE");
        consume_modifiers(&mut head);
        self.is_routine = creates && head.is_at("TRIGGER FUNCTION PROCEDURE EVENT");
        self.is_classified = is_long || !head.is_empty();
    }

    fn track_token(&mut self, dialect: Dialect, before: &[Token], token: &Token) {
        let (true, [.., earlier, last]) = (self.is_routine, before) else { return };
        let spec = dialect.get_ddl_spec();
        let opens = if spec.requires_begin_atomic {
            last.is("BEGIN") && token.is("ATOMIC")
        } else {
            token.is("BEGIN") && !last.is(".") && (spec.supports_nested_blocks || self.depth == 0)
        };
        if opens {
            self.depth += 1;
        } else if token.is("END") && last.is_any_of("; BEGIN ATOMIC") {
            self.depth = self.depth.saturating_sub(1);
        } else if last.is("END") && earlier.is(";") && token.is_any_of("IF LOOP WHILE REPEAT CASE") {
            self.depth += 1;
        }
    }
}
