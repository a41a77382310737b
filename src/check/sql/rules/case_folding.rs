//! SQLite's `lower`, `upper` and NOCASE change only ASCII letters, so `lower('É')` is not `'é'`.

use crate::check::sql::checker::Checker;
use crate::diagnostic::{Diagnostic, DiagnosticCode};
use crate::syntax::sql::Lexeme;
use crate::syntax::sql::tree::{Expr, Kind};

/// Each letter nests one more call of `replace`.
const MAX_LETTERS: usize = 40;

/// `subject` is compared with, or searched for, each of `patterns`.
pub(crate) fn check_case_folding(checker: &mut Checker, test: &Expr, subject: &Expr, patterns: &[Expr]) {
    let tokens = checker.tokens;
    if patterns.iter().all(|pattern| checker.get_text(pattern).is_ascii()) {
        return;
    }
    let is_call = |expr: &Expr, names| expr.as_call().is_some_and(|call| tokens.is_any_of(call.name, names));
    let has_nocase = |expr: &Expr| tokens.is_any_of(expr.last, "nocase");
    // Value resolution replaces a plain LIKE pattern itself.
    let is_computed_pattern = matches!(test.kind, Kind::Like) && patterns[0].first < patterns[0].last;
    let ignores_case = is_call(subject, "lower upper") && !matches!(test.kind, Kind::Like)
        || is_computed_pattern
        || has_nocase(subject)
        || patterns.iter().any(has_nocase);
    if !ignores_case || tokens.is_any_of(subject.first, "replace") {
        return;
    }
    let is_upper = is_call(subject, "upper");
    let to_case = |letter: char, is_upper: bool| {
        let text: String = if is_upper { letter.to_uppercase().collect() } else { letter.to_lowercase().collect() };
        Some(text).filter(|text| !letter.is_ascii() && text.chars().count() == 1).unwrap_or_else(|| letter.into())
    };
    let message = "SQLite ignores the case of ASCII letters only";
    let mut diagnostic = Diagnostic::warning(DiagnosticCode::SuspectCase, checker.get_span(test), message);
    let mut replacements: Vec<String> = Vec::new();
    for token in patterns.iter().flat_map(|pattern| pattern.first..=pattern.last) {
        let literal = tokens.get_raw_text(token);
        if tokens[token].lexeme != Lexeme::String || literal.is_ascii() {
            continue;
        }
        let folded: String = literal.chars().map(|letter| to_case(letter, is_upper)).collect();
        for letter in folded.chars() {
            let other = to_case(letter, !is_upper);
            let replacement = format!(", '{other}', '{letter}')");
            if !other.starts_with(letter) && !replacements.contains(&replacement) {
                replacements.push(replacement);
            }
        }
        diagnostic = diagnostic.edit(tokens.get_span(token, token), folded);
    }
    if (1..=MAX_LETTERS).contains(&replacements.len()) {
        let span = checker.get_span(subject);
        let diagnostic = diagnostic.edit(span.start..span.start, "replace(".repeat(replacements.len()));
        checker.report_diagnostic(
            diagnostic.edit(span.end..span.end, replacements.concat()).help("fold the other letters with replace()"),
        );
    }
}

#[cfg(test)]
mod tests {
    use crate::check::sql::testing::*;

    #[test]
    fn folds_the_letters_of_the_literal() {
        let query = |test| format!("SELECT 1 FROM customers WHERE {test}");
        assert_fixed(
            &[Sqlite],
            &query("lower(name) = lower('Émile')"),
            &query("replace(lower(name), 'É', 'é') = lower('émile')"),
        );
        assert_no_diagnostics(&[Sqlite], &query("lower(name) = '東京' OR name = 'É'"));
    }
}
