//! The read-only guard and the semantic checks for SQL.
//!
//! `statement` extracts the single query from the input. [`Checker`] then traverses it once: it validates each call and
//! table against the allowlists, resolves each name, and runs the `rules`.

mod access_policy;
mod barrier;
mod bindings;
mod calls;
mod checker;
mod columns;
mod compared_rows;
mod comparisons;
mod definitions;
mod expr;
mod from;
mod hints;
mod json_containment;
mod leakproof;
mod pushdown;
mod query;
mod references;
mod row_policy;
mod rules;
mod scope_filter;
mod shape;
mod statement;
mod tables;
#[cfg(test)]
mod testing;
#[cfg(test)]
mod tests;
mod write;

pub(crate) use access_policy::apply_access_policy;
pub(crate) use definitions::{DefinitionOptions, add_definitions, apply_expansions};
pub(crate) use row_policy::validate_row_policies;
pub(crate) use rules::column_uses::{ColumnReference, ComparedValue, Site, UseKind, ValueSet};
pub(crate) use write::validate_write;

use super::{Analysis, Context, Limit};
use crate::diagnostic::{Diagnostic, DiagnosticCode};
use crate::dialect::sql::SqlDialectSpec;
use crate::syntax::sql::tree::{Kind, Operand, Query};
use crate::syntax::sql::{self as syntax, Lexeme, ScanResult, Tokens};
use checker::{Checker, PolicyReferences};
use statement::Statement;

pub(crate) fn analyze(context: &Context, text: &str) -> Analysis {
    let AnalyzedStatement { tokens, mut analysis, uses } = analyze_statement(context, text);
    if let Some(visible) = context.visible.filter(|visible| visible.restricted && analysis.is_ok()) {
        analysis.policy_input = Some(Box::new(access_policy::PolicyInput::new(visible, tokens, uses)));
    }
    analysis
}

/// Lists how `text`, which has passed the guard, uses stored columns.
pub(crate) fn find_value_sets(context: &Context, text: &str) -> Vec<ValueSet> {
    let tokens = tokenize_query(context, text).tokens;
    let Ok(Statement::Query { range, .. }) = statement::classify_statement(context, &tokens) else { return Vec::new() };
    let (tokens, Ok(parsed)) = syntax::parse(tokens, range) else { return Vec::new() };
    let mut checker = Checker::new(context, &tokens);
    checker.check_query(&parsed.query, None);
    rules::column_uses::collect_value_sets(&checker, &parsed.query)
}

struct AnalyzedStatement {
    tokens: Tokens,
    analysis: Analysis,
    uses: PolicyReferences,
}

fn tokenize_query(context: &Context, text: &str) -> ScanResult {
    let modes = context.visible.map_or(&[][..], |visible| &visible.schema.modes);
    let tables = context.visible.iter().flat_map(|visible| &visible.schema.tables);
    let names = tables
        .flat_map(|table| table.columns.iter().map(|column| &column.name).chain([&table.name]).chain(&table.schema));
    syntax::scan_for_check(SqlDialectSpec::for_dialect(context.dialect), modes, &mut names.map(String::as_str), text)
}

fn analyze_statement(context: &Context, text: &str) -> AnalyzedStatement {
    let ScanResult { tokens, typos, failure } = tokenize_query(context, text);
    let statement = match statement::classify_statement(context, &tokens) {
        Err(rejection) if rejection.code != DiagnosticCode::Syntax => {
            return build_rejected_analysis(context, tokens, vec![rejection]);
        }
        _ if !typos.is_empty() => {
            let typos = rules::typos::add_string_unescape_edits(&tokens, typos);
            return build_rejected_analysis(context, tokens, typos);
        }
        statement => statement,
    };
    // The parser can fail before the token at which the lexer failed. Report the earlier error.
    let is_truncated = tokens[tokens.count().wrapping_sub(1)].lexeme == Lexeme::Invalid;
    let (statement, failure) = match (statement, failure) {
        (Ok(statement @ Statement::Query { .. }), Some(failure))
            if is_truncated && failure.code == DiagnosticCode::Syntax =>
        {
            (statement, Some(failure))
        }
        (_, Some(failure)) | (Err(failure), None) => return build_rejected_analysis(context, tokens, vec![failure]),
        (Ok(statement), None) => (statement, None),
    };
    let (range, is_meta) = match statement {
        Statement::Query { range, is_meta } => (range, is_meta),
        Statement::Metadata(table) => {
            let mut checker = Checker::new(context, &tokens);
            table.into_iter().for_each(|table| _ = checker.find_table(table));
            let (analysis, uses) = checker.into_analysis();
            return AnalyzedStatement { tokens, analysis: Analysis { is_meta: true, ..analysis }, uses };
        }
    };
    let (tokens, parsed) = syntax::parse(tokens, range.clone());
    let parsed = match (parsed, failure) {
        (Err(error), Some(failure)) if error.start >= failure.start => {
            return build_rejected_analysis(context, tokens, vec![failure]);
        }
        (Err(error), _) | (Ok(_), Some(error)) => {
            let error = statement::explain_syntax_error(&tokens, error);
            return build_rejected_analysis(context, tokens, vec![error]);
        }
        (Ok(parsed), None) => parsed,
    };
    let mut checker = Checker::new(context, &tokens);
    parsed.types.iter().for_each(|&(first, last)| checker.check_type_name(first, last));
    checker.check_query(&parsed.query, None);
    rules::check_query(&mut checker, &parsed);
    if checker.restricted {
        checker.record_failure_stage(&parsed.query);
    }
    let (mut analysis, uses) = checker.into_analysis();
    rules::typos::fix_unquoted_names(context, &tokens, &mut analysis.diagnostics);
    analysis.is_meta = is_meta;
    if !is_meta {
        analysis.limit = find_limit(&tokens, &parsed.query, range.end - 1);
    }
    AnalyzedStatement { tokens, analysis, uses }
}

fn build_rejected_analysis(context: &Context, tokens: Tokens, mut diagnostics: Vec<Diagnostic>) -> AnalyzedStatement {
    if let [error] = &mut diagnostics[..]
        && error.code == DiagnosticCode::Syntax
        && error.edits.is_empty()
    {
        rules::typos::attach_syntax_fix(context, &tokens, error);
    }
    let mut analysis = Analysis { diagnostics, ..Analysis::default() };
    if let Some(visible) = context.visible {
        let mentioned = rules::typos::find_mentioned_tables(visible, &tokens);
        analysis.tables = mentioned.into_iter().map(|table| visible.schema.tables[table].name.clone()).collect();
    }
    AnalyzedStatement { tokens, analysis, uses: PolicyReferences::default() }
}

fn find_limit(tokens: &Tokens, query: &Query, last: syntax::TokenIndex) -> Limit {
    match (&query.limit, query.operands.last()) {
        _ if query.has_other_row_limit => Limit::Fixed,
        (Some(limit), _) => match (&limit.kind, tokens.get_text_between(limit.first, limit.last).parse()) {
            (Kind::Literal(_), Ok(count)) => Limit::Literal(tokens.get_span(limit.first, limit.last), count),
            _ => Limit::Fixed,
        },
        // SQLite rejects LIMIT after VALUES, and PostgreSQL after a parenthesized query that has its own.
        (None, Some(Operand::Values(_))) => Limit::Fixed,
        (None, Some(Operand::Query(_))) if query.operands.len() == 1 => Limit::Fixed,
        (None, _) if query.offset.is_some() || tokens.is_any_of(last.wrapping_sub(1), "limit") => Limit::Fixed,
        (None, _) => Limit::Absent(tokens[last].end),
    }
}
