//! Another engine's functions: the exact equivalent where there is one, and help where there is not.

use super::dates;
use super::inference::infer_type;
use super::usage::ExprIndex;
use crate::check::sql::checker::Checker;
use crate::diagnostic::{Diagnostic, Edit};
use crate::dialect::sql::{FUNCTION_EQUIVALENTS, FUNCTION_HELP, Type};
use crate::syntax::sql::tree::{Expr, Kind};
use crate::syntax::sql::{Lexeme, TokenIndex};
use crate::text::WordSet;

/// Adds help to the diagnostic of a rejected call, and queues the call for [`attach_fixes`].
pub(crate) fn add_call_help(checker: &mut Checker, expr: &Expr, mut diagnostic: Diagnostic) -> Diagnostic {
    let Some(call) = expr.as_call().filter(|call| call.first == call.name && !call.method) else { return diagnostic };
    let help = FUNCTION_HELP.iter().find(|(names, engines, _)| matches_entry(checker, call.name, names, engines));
    diagnostic.help = help.map(|(.., help)| (*help).into());
    if !call.distinct && !call.over && call.argument_count == expr.args.len() {
        checker.rejected_calls.push((call.name, diagnostic.clone()));
    }
    diagnostic
}

fn matches_entry(checker: &Checker, name: TokenIndex, names: &str, engines: &'static str) -> bool {
    checker.tokens.is_any_of(name, names)
        && (engines.is_empty() || WordSet(engines).contains(checker.engine.display_name()))
}

/// Replaces the diagnostic of each rejected call that has an exact equivalent with one that has the autofix.
pub(crate) fn attach_fixes(checker: &mut Checker, index: &ExprIndex) {
    let mut fixable = Vec::new();
    for (name, diagnostic) in std::mem::take(&mut checker.rejected_calls) {
        if let Some(edits) = fix_call(checker, index, name) {
            fixable.push(Diagnostic { help: Some(format!("write `{}`", edits[0].text)), edits, ..diagnostic });
        }
    }
    checker.analysis.diagnostics.retain(|reported| {
        let is_same = |fixed: &Diagnostic| fixed.start == reported.start && fixed.message == reported.message;
        !reported.edits.is_empty() || !fixable.iter().any(is_same)
    });
    checker.analysis.diagnostics.append(&mut fixable);
}

fn fix_call(checker: &Checker, index: &ExprIndex, name: TokenIndex) -> Option<Vec<Edit>> {
    let (tokens, engine) = (checker.tokens, checker.engine);
    let node = index.find_node(name)?;
    let (expr, span) = (node.expr, tokens.get_span(name, tokens[name + 1].close));
    let equivalent = FUNCTION_EQUIVALENTS
        .iter()
        .find(|(names, count, engines, _)| *count == expr.args.len() && matches_entry(checker, name, names, engines));
    let usage = index.trace_usage(checker, node)?;
    let is_number = || tokens.is_any_of(name, "subtract multiply charindex") || infer_type(checker, expr).is_number();
    let template = match equivalent {
        None => dates::translate_date_call(checker, expr, tokens.get_raw_text(name), &usage)?,
        Some(&(.., template)) if tokens.is_any_of(name, "now getdate curdate today") && !engine.uses_postgres_lexer => {
            if engine.date_syntax().stores_dates_as_text {
                return dates::fix_date_value(checker, index, node, span, template, infer_type(checker, expr));
            }
            // MySQL computes with the digits of a date.
            let adds_interval = tokens.is_any_of(expr.last + 1, "+ -") && tokens.is_any_of(expr.last + 2, "interval");
            (!usage.compared_with_number && (adds_interval || !usage.in_arithmetic)).then(|| template.to_owned())?
        }
        Some(_) if !has_exact_arguments(checker, expr, name, index.get_parent(node)) => return None,
        // SQLite orders every number before any text, and the other engines convert the text.
        Some(_) if usage.compared_with_text && is_number() => return None,
        // `len(x) / 2` truncates in SQL Server but not in DuckDB.
        Some(_) if usage.in_division && engine.truncates_integer_division && tokens.is_any_of(name, "len") => {
            return None;
        }
        // No engine that has one of these functions truncates a division.
        Some(&(.., template))
            if usage.in_division
                && engine.truncates_integer_division
                && tokens.is_any_of(name, "if subtract multiply locate") =>
        {
            (!usage.in_string).then(|| format!("(1.0 * {template})"))?
        }
        Some(&(.., template)) => template.to_owned(),
    };
    if !template.contains(['$', '(']) && !expr.args.is_empty() {
        return Some(vec![Edit::new(tokens.get_span(name, name), template)]);
    }
    let mut chunks = template.split('$');
    let mut text = chunks.next().unwrap_or_default().to_owned();
    for chunk in chunks {
        text += checker.get_text(&expr.args[usize::from(chunk.as_bytes()[0] - b'1')]);
        text += &chunk[1..];
    }
    Some(vec![Edit::new(span, text)])
}

/// Whether the entry in [`FUNCTION_EQUIVALENTS`] returns the same value for these arguments.
fn has_exact_arguments(checker: &Checker, expr: &Expr, name: TokenIndex, parent: Option<&Expr>) -> bool {
    let tokens = checker.tokens;
    match (tokens.get_raw_text(name).to_ascii_lowercase().as_str(), &expr.args[..]) {
        // These ignore case by default, and their equivalents do not.
        ("locate" | "charindex", [needle, _]) => {
            matches!(needle.kind, Kind::Literal(token) if tokens[token].lexeme == Lexeme::String)
                && !checker.get_text(needle).contains(char::is_alphabetic)
        }
        // Only `position(needle IN haystack)` has one argument order.
        ("position", [haystack, needle]) => needle.first < haystack.first,
        ("subtract", args) if !checker.engine.uses_postgres_lexer => {
            !args.iter().map(|arg| infer_type(checker, arg)).any(|kind| kind.is_temporal() || kind == Type::Text)
        }
        ("group_concat", [value]) => infer_type(checker, value) != Type::Boolean,
        // These suggest SQLite's random(), which is a 64-bit integer.
        ("random", _) => !parent.is_some_and(|parent| match &parent.kind {
            Kind::Operator(operator) => tokens.is_any_of(*operator, "% / &"),
            Kind::Call(call) => tokens.is_any_of(call.name, "abs mod"),
            _ => false,
        }),
        _ => true,
    }
}

#[cfg(test)]
mod tests {
    use crate::check::sql::testing::*;

    #[test]
    fn replaces_a_call_with_its_exact_equivalent() {
        for (dialect, input, expected) in [
            (Postgres, "ifnull(total, 0)", "COALESCE(total, 0)"),
            (
                Postgres,
                "iif(total > 1, year(placed), 0)",
                "CASE WHEN total > 1 THEN EXTRACT(YEAR FROM placed) ELSE 0 END",
            ),
            (Postgres, "strftime('%Y-%m', placed)", "to_char(placed, 'YYYY-MM')"),
            (Sqlite, "EXTRACT(month FROM placed)", "CAST(strftime('%m', placed) AS INTEGER)"),
            (Sqlite, "now()", "CURRENT_TIMESTAMP"),
            (Sqlite, "position('a' IN status)", "INSTR(status, 'a')"),
            (Mysql, "strftime('%H:%M', placed)", "DATE_FORMAT(placed, '%H:%i')"),
            (Duckdb, "to_char(placed, 'YYYY')", "strftime(placed, '%Y')"),
        ] {
            assert_fixed(&[dialect], &format!("SELECT {input} FROM orders"), &format!("SELECT {expected} FROM orders"));
        }
    }

    #[test]
    fn an_inexact_equivalent_has_help_and_no_autofix() {
        let help = assert_diagnostic(&[Sqlite], "SELECT datediff(placed, placed) FROM orders", "unknown-function")
            .help
            .unwrap();
        assert!(help.contains("julianday"));
        assert_diagnostic(&[Postgres], "SELECT strftime('%W', placed) FROM orders", "unknown-function");
        for sum in ["now() - placed", "curdate() - 30", "EXTRACT(day FROM placed - placed)"] {
            assert_diagnostic(&[Sqlite], &format!("SELECT {sum} FROM orders"), "unknown-function");
        }
        assert_diagnostic(&[Mysql], "SELECT date_part('day', now() - placed) FROM orders", "unknown-function");
        assert_fixed(&[Sqlite], "SELECT julianday(now()) - 1", "SELECT julianday(CURRENT_TIMESTAMP) - 1");
        assert_diagnostic(&[Postgres], "SELECT divide(total, 2) FROM orders", "unknown-function");
    }
}
