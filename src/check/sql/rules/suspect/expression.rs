//! Expressions whose semantics probably differ from the intent.

use super::{new_retry_warning, new_warning};
use crate::check::sql::checker::Checker;
use crate::check::sql::shape::Shape;
use crate::diagnostic::DiagnosticCode;
use crate::dialect::sql::{Type, is_float};
use crate::syntax::sql::tree::{Call, Expr, Kind};
use crate::syntax::sql::{Lexeme, TokenIndex};

pub(crate) fn check_operator(checker: &mut Checker, expr: &Expr, token_index: TokenIndex, kinds: [Type; 2]) {
    let tokens = checker.tokens;
    match (tokens.get_raw_text(token_index), &expr.args[..]) {
        // Dividing a column by a constant is usually intentional bucketing.
        ("/", [_, divisor])
            if kinds == [Type::Integer; 2]
                && checker.engine.truncates_integer_division
                && !matches!(divisor.kind, Kind::Literal(_)) =>
        {
            let message = "integer division truncates the fraction".into();
            checker.report_diagnostic(
                new_retry_warning(DiagnosticCode::SuspectIntegerDivision, checker.get_span(expr), message)
                    .help("multiply by 1.0 before dividing"),
            );
        }
        ("||", _)
            if checker.engine.uses_mysql_lexer
                && !checker.has_mode("PIPES_AS_CONCAT")
                && kinds.iter().any(|kind| matches!(kind, Type::Text | Type::Literal)) =>
        {
            checker.report_diagnostic(
                new_retry_warning(
                    DiagnosticCode::SuspectOperator,
                    tokens.get_span(token_index, token_index),
                    "in MySQL `||` means OR".into(),
                )
                .help("join text with CONCAT"),
            );
        }
        _ => {}
    }
}

pub(crate) fn check_comparison(checker: &mut Checker, test: &Expr, (column, kind): (&Expr, Type), value: &Expr) {
    let (tokens, Kind::Compare(_) | Kind::In(_)) = (checker.tokens, &test.kind) else { return };
    let Kind::Literal(token_index) = value.kind else { return };
    let is_listed_null = matches!(test.kind, Kind::In(word) if !tokens.is_any_of(word, "not"));
    if tokens[token_index].is_reserved && tokens.is_any_of(token_index, "null") && !is_listed_null {
        let message = "a comparison with NULL is never true".into();
        return checker.report_diagnostic(
            new_retry_warning(DiagnosticCode::SuspectNullComparison, checker.get_span(test), message)
                .help("use IS NULL or IS NOT NULL"),
        );
    }
    let (Some(visible), Lexeme::String) = (checker.visible, tokens[token_index].lexeme) else { return };
    let Some((table, index)) = checker.get_slot(column).and_then(|slot| checker.get_origin(slot)) else { return };
    let (stored, text) = (&visible.schema.tables[table].columns[index], tokens.get_unquoted_text(token_index));
    let is_label =
        |label: &String| *label == text || (checker.engine.uses_mysql_lexer && label.eq_ignore_ascii_case(&text));
    let is_word = text.contains(char::is_alphabetic) && !is_float(&text);
    if !stored.labels.is_empty()
        && kind != Type::Array
        && !stored.data_type.starts_with("set")
        && !stored.labels.iter().any(is_label)
    {
        let labels: Vec<String> = stored.labels.iter().take(20).map(|label| format!("'{label}'")).collect();
        let warning = new_retry_warning(
            DiagnosticCode::SuspectNoSuchLabel,
            checker.get_span(value),
            format!("{} is not a label of `{}`", tokens.get_raw_text(token_index), stored.name),
        );
        checker.report_diagnostic(warning.help(format!("its labels are {}", labels.join(", "))));
    } else if kind.is_number() && is_word && !checker.engine.supports_attribute_calls {
        let message = format!(
            "`{}` holds numbers, and {} is not one",
            checker.get_text(column),
            tokens.get_raw_text(token_index)
        );
        checker.report_diagnostic(
            new_warning(DiagnosticCode::SuspectType, checker.get_span(test), message)
                .help("compare the column that holds the text, joining its table if necessary"),
        );
    }
}

/// `a = 'x' OR 'y'`
pub(crate) fn check_condition(checker: &mut Checker, expr: &Expr, kind: Type) {
    if kind == Type::Literal && !checker.engine.uses_postgres_lexer {
        let message = format!("{} alone is not a condition", checker.get_text(expr));
        checker.report_diagnostic(
            new_retry_warning(DiagnosticCode::SuspectCondition, checker.get_span(expr), message)
                .help("repeat the comparison, or use IN"),
        );
    }
}

pub(crate) fn check_call(checker: &mut Checker, expr: &Expr, call: &Call) {
    let is_predicate = |argument: &Expr| {
        matches!(argument.kind, Kind::Compare(_) | Kind::Like | Kind::In(_) | Kind::Is | Kind::Between(_) | Kind::And)
    };
    let has_else = |argument: &Expr| {
        matches!(argument.kind, Kind::Case { .. })
            && checker.tokens.is_any_of(argument.last.wrapping_sub(2), "else")
            && checker.tokens.get_raw_text(argument.last - 1) == "0"
    };
    if call.argument_count == 1
        && !call.distinct
        && (is_predicate(&expr.args[0]) || has_else(&expr.args[0]))
        && checker.tokens.is_any_of(call.name, "count")
    {
        let message = "count counts every value but NULL, so also the rows that fail this test".into();
        checker.report_diagnostic(
            new_retry_warning(DiagnosticCode::SuspectCount, checker.get_span(expr), message)
                .help("write `count(CASE WHEN condition THEN 1 END)`"),
        );
    }
}

pub(crate) fn check_cast(checker: &mut Checker, expr: &Expr, kind: Type) {
    if checker.engine.supports_quote_fallback
        && kind.is_temporal()
        && !expr.args.is_empty()
        && checker.tokens.is_punctuation(expr.last, b')')
    {
        let message = "SQLite has no such type, and this cast returns a number such as the year".into();
        checker.report_diagnostic(
            new_retry_warning(DiagnosticCode::SuspectCast, checker.get_span(expr), message)
                .help("use date(x) or datetime(x)"),
        );
    }
}

/// `x IN (SELECT y FROM t)`, where `t` has no `y` and the outer query has.
pub(crate) fn check_subquery(checker: &mut Checker, shape: &Shape) {
    let [output] = &shape.outputs[..] else { return };
    let (Some(slot), Some(expr)) = (output.slot, output.expr) else { return };
    if matches!(expr.kind, Kind::Column(path) if path.len == 1)
        && checker.iter_frames().any(|frame| frame.sources.contains(&slot.source))
    {
        let message = format!(
            "the subquery's tables have no `{}`, so it returns the outer query's `{}`",
            checker.get_text(expr),
            checker.format_slot(slot)
        );
        checker.report_diagnostic(
            new_retry_warning(DiagnosticCode::SuspectOuterColumn, checker.get_span(expr), message)
                .help("select a column of the subquery's own table"),
        );
    }
}

#[cfg(test)]
mod tests {
    use crate::check::sql::testing::*;
    use crate::schema::VisibleSchema;

    #[test]
    fn warns_of_integer_division() {
        let share = "SELECT sum(CASE WHEN quantity > 1 THEN 1 ELSE 0 END) * 100 / count(*) FROM items";
        assert_diagnostic(&[Sqlite, Postgres], share, "suspect-integer-division");
        assert_no_diagnostics(&[Mysql, Duckdb], share);
        assert_no_diagnostics(ALL_DIALECTS, "SELECT sum(quantity) * 1.0 / count(*), max(quantity) / 10 FROM items");
    }

    #[test]
    fn reports_each_suspect_expression() {
        assert_diagnostic(ALL_DIALECTS, "SELECT 1 FROM orders WHERE status <> NULL", "suspect-null-comparison");
        assert_diagnostic(ALL_DIALECTS, "SELECT count(total > 1) FROM orders", "suspect-count");
        assert_diagnostic(
            ALL_DIALECTS,
            "SELECT 1 FROM customers WHERE id IN (SELECT id FROM orders)",
            "suspect-outer-column",
        );
        assert_diagnostic(&[Sqlite, Mysql], "SELECT 1 FROM orders WHERE status = 'a' OR 'b'", "suspect-condition");
        assert_diagnostic(&[Sqlite, Mysql], "SELECT 1 FROM orders WHERE customer_id = 'Ann'", "suspect-type");
        assert_diagnostic(&[Sqlite], "SELECT CAST(placed AS date) FROM orders", "suspect-cast");
        assert_diagnostic(&[Mysql], "SELECT name || ' ' FROM customers", "suspect-operator");
    }

    #[test]
    fn an_unknown_enum_label_lists_the_valid_labels() {
        let mut schema = create_shop_schema();
        schema.tables[2].columns[3].labels = vec!["open".into(), "paid".into()];
        let verdict = check_with_schema(
            Postgres,
            &VisibleSchema::unrestricted(schema),
            "SELECT 1 FROM orders WHERE status IN ('open', 'Paid')",
        );
        assert_eq!(
            verdict.diagnostics[0].to_string(),
            "suspect-no-such-label: 'Paid' is not a label of `status`\nhelp: its labels are 'open', 'paid'"
        );
    }
}
