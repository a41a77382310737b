//! The type of each operation, and the type mismatches that PostgreSQL and DuckDB reject.

use crate::check::sql::checker::Checker;
use crate::diagnostic::{Diagnostic, DiagnosticCode};
use crate::dialect::sql::{Function, Type, TypeStrictness, is_float};
use crate::syntax::sql::TokenIndex;
use crate::syntax::sql::tree::{Call, Expr, Kind};
use crate::text::WordSet;

fn new_type_mismatch(checker: &Checker, expr: &Expr, message: String) -> Diagnostic {
    Diagnostic::error(DiagnosticCode::TypeMismatch, checker.get_span(expr), message)
}

fn describe_expr(checker: &Checker, expr: &Expr, kind: Type) -> String {
    let text: String = checker.get_text(expr).chars().take(60).collect();
    format!("`{text}` ({})", kind.display_name())
}

fn add_cast_edits(checker: &Checker, diagnostic: Diagnostic, expr: &Expr, target_type: &str) -> Diagnostic {
    let span = checker.get_span(expr);
    diagnostic.edit(span.start..span.start, "CAST(").edit(span.end..span.end, format!(" AS {target_type})"))
}

/// Whether a float in `expr` may be a `real`.
fn has_single_precision(checker: &Checker, expr: &Expr) -> bool {
    let is_real_column = |slot| match checker.visible.zip(checker.get_origin(slot)) {
        Some((visible, (table, column))) => {
            WordSet("real float4").contains(&visible.schema.tables[table].columns[column].data_type)
        }
        None => checker.get_slot_type(slot) == Type::Float,
    };
    (expr.first..=expr.last).any(|token| {
        checker.tokens.is_any_of(token, "real float4") || checker.resolutions[token].slot().is_some_and(is_real_column)
    })
}

fn are_incompatible(one: Type, other: Type) -> bool {
    one.is_known() && other.is_known() && !one.widens_to(other) && !other.widens_to(one)
}

pub(crate) fn check_condition(checker: &mut Checker, expr: &Expr, kind: Type) {
    if checker.engine.type_strictness == TypeStrictness::Strict && are_incompatible(kind, Type::Boolean) {
        let message = format!("{} is not a condition", describe_expr(checker, expr, kind));
        checker.report_diagnostic(new_type_mismatch(checker, expr, message).help("compare it with a value"));
    }
}

pub(crate) fn check_comparison(checker: &mut Checker, test: &Expr, left: (&Expr, Type), right: (&Expr, Type)) {
    let is_strict = checker.engine.type_strictness == TypeStrictness::Strict;
    let is_ordering = match test.kind {
        // MySQL converts every value except an invalid date.
        Kind::Compare(_) | Kind::Between(_) if checker.engine.uses_mysql_lexer => false,
        _ if checker.engine.type_strictness == TypeStrictness::Loose => return,
        Kind::Like => return check_pattern_operand(checker, left),
        Kind::Compare(token_index) => matches!(checker.tokens.get_raw_text(token_index), "<" | "<=" | ">" | ">="),
        Kind::Between(_) => true,
        _ => matches!(right.0.kind, Kind::Query(_)),
    };
    let converts = [left.1, right.1].iter().any(|kind| matches!(kind, Type::Json | Type::Boolean));
    if are_incompatible(left.1, right.1) && (is_strict || (is_ordering && !converts)) {
        let message = format!(
            "{} cannot be compared with {}",
            describe_expr(checker, left.0, left.1),
            describe_expr(checker, right.0, right.1)
        );
        let diagnostic =
            new_type_mismatch(checker, test, message).help("cast one side, or write the value in the column's type");
        // SQLite compares a table's text column with the number's digits. Only equality is exact, as the orders differ.
        let is_table_column = checker.get_slot(left.0).is_some_and(|slot| checker.get_origin(slot).is_some());
        let digits = Some(checker.get_text(right.0)).filter(|text| text.bytes().all(|byte| byte.is_ascii_digit()));
        checker.report_diagnostic(
            match digits.filter(|digits| {
                left.1 == Type::Text && is_table_column && !is_ordering && (*digits == "0" || !digits.starts_with('0'))
            }) {
                Some(digits) => diagnostic.edit(checker.get_span(right.0), format!("'{digits}'")),
                None => diagnostic,
            },
        );
    } else if let (Kind::Literal(token_index), Type::Literal) = (&right.0.kind, right.1) {
        let value = checker.tokens.get_unquoted_text(*token_index);
        let digits = value.bytes().filter(u8::is_ascii_digit).count();
        let is_invalid = match left.1 {
            Type::Integer if is_strict => !value.contains(['x', '_']) && value.trim().parse::<i128>().is_err(),
            kind if kind.is_number() => is_strict && !is_float(value.trim()),
            // A year or a month alone, or a LIKE pattern.
            Type::Date | Type::Timestamp => {
                value.contains('%')
                    || value.len() == digits && digits < 6
                    || value.len() == 7 && digits == 6 && value.find('-') == Some(4)
            }
            _ => false,
        };
        if is_invalid {
            let message = format!(
                "{} is not a valid value for {}",
                checker.get_text(right.0),
                describe_expr(checker, left.0, left.1)
            );
            let diagnostic = new_type_mismatch(checker, right.0, message);
            checker.report_diagnostic(if left.1.is_number() {
                diagnostic
            } else {
                diagnostic.help("compare with complete dates, such as '2024-01-31'")
            });
        }
    }
}

fn check_pattern_operand(checker: &mut Checker, (expr, kind): (&Expr, Type)) {
    if are_incompatible(kind, Type::Text) && !(kind == Type::Json && checker.engine.supports_duckdb_extensions) {
        let diagnostic = new_type_mismatch(
            checker,
            expr,
            format!("a pattern needs text, not {}", describe_expr(checker, expr, kind)),
        )
        .help("cast it to text");
        // These are the types whose text is the same in the engines that cast it implicitly.
        checker.report_diagnostic(if matches!(kind, Type::Date | Type::Integer) {
            add_cast_edits(checker, diagnostic, expr, "text")
        } else {
            diagnostic
        });
    }
}

/// A prefix operator's operand is the second of `kinds`.
pub(crate) fn check_operator(checker: &mut Checker, expr: &Expr, token_index: TokenIndex, kinds: [Type; 2]) -> Type {
    let [left, right] = kinds;
    let symbol = checker.tokens.get_raw_text(token_index);
    if matches!(symbol, "->>" | "#>>")
        || (symbol == "||"
            && kinds.contains(&Type::Text)
            && kinds.iter().all(|&kind| matches!(kind, Type::Text | Type::Literal)))
    {
        return Type::Text;
    }
    if !matches!(symbol, "+" | "-" | "*" | "/" | "%") {
        return Type::Unknown;
    }
    let has_opaque_operand =
        kinds.iter().any(|kind| matches!(kind, Type::Unknown | Type::Other | Type::Json | Type::Array));
    let is_invalid_operand =
        |kind: Type| matches!(kind, Type::Text | Type::Boolean) && (symbol != "%" || kind != Type::Text);
    let shifts_timestamp = matches!(kinds, [Type::Timestamp, Type::Integer]);
    if checker.engine.type_strictness > TypeStrictness::Loose
        && !has_opaque_operand
        && (kinds.into_iter().any(is_invalid_operand) || shifts_timestamp)
    {
        let message = format!("`{symbol}` cannot take {} and {}", left.display_name(), right.display_name());
        let help =
            if shifts_timestamp { "use an interval, such as INTERVAL '7 days'" } else { "cast to a number first" };
        checker.report_diagnostic(new_type_mismatch(checker, expr, message).help(help));
    }
    match (left, right) {
        (Type::Integer, Type::Integer) if symbol == "/" && !checker.engine.truncates_integer_division => Type::Decimal,
        _ if left.is_number() && right.is_number() => left.max(right),
        (Type::Date, Type::Date) if symbol == "-" => Type::Integer,
        (Type::Date, Type::Integer) if checker.engine.uses_postgres_lexer => Type::Date,
        (Type::Date | Type::Timestamp, Type::Date | Type::Timestamp) if checker.engine.uses_postgres_lexer => {
            Type::Interval
        }
        (Type::Date | Type::Timestamp, Type::Interval) => Type::Timestamp,
        _ => Type::Unknown,
    }
}

/// The type of a CASE, a COALESCE or a UNION, once `expr` is among its values.
pub(crate) fn unify_branch_type(checker: &mut Checker, expr: &Expr, unified: Type, kind: Type) -> Type {
    if checker.engine.type_strictness == TypeStrictness::Strict && are_incompatible(unified, kind) {
        let message = format!(
            "{} is incompatible with the preceding {} values",
            describe_expr(checker, expr, kind),
            unified.display_name()
        );
        checker.report_diagnostic(new_type_mismatch(checker, expr, message).help("cast them to one type"));
    }
    if checker.tokens.is_any_of(expr.first, "null") && expr.first == expr.last {
        unified
    } else {
        unified.unify_with(kind)
    }
}

pub(crate) fn check_call(checker: &mut Checker, expr: &Expr, call: &Call, function: &Function, kinds: &[Type]) -> Type {
    let tokens = checker.tokens;
    if tokens.is_any_of(call.name, "coalesce ifnull nullif greatest least") {
        let values =
            expr.args.iter().zip(kinds).take(if tokens.is_any_of(call.name, "nullif") { 1 } else { kinds.len() });
        return values.fold(Type::Literal, |unified, (value, &kind)| unify_branch_type(checker, value, unified, kind));
    }
    // DuckDB's JSON is an alias of text.
    if checker.engine.supports_duckdb_extensions && kinds.contains(&Type::Json) {
        return Type::Unknown;
    }
    if let Some(result) = function.infer_return_type(kinds) {
        return result;
    }
    if checker.engine.type_strictness > TypeStrictness::Loose {
        let name = tokens.get_raw_text(call.name);
        let argument_types: Vec<&str> = kinds.iter().map(|kind| kind.display_name()).collect();
        let mut diagnostic =
            new_type_mismatch(checker, expr, format!("`{name}` cannot take ({})", argument_types.join(", ")));
        diagnostic.help = Some(function.format_signatures())
            .filter(|signatures| !signatures.is_empty())
            .map(|signatures| format!("expected {signatures}"));
        checker.report_diagnostic(match (kinds, expr.args.first()) {
            ([Type::Float, Type::Integer], Some(value)) if tokens.is_any_of(call.name, "round trunc") => {
                // A direct cast from `real` to `numeric` keeps only 6 digits.
                let diagnostic = match has_single_precision(checker, value) {
                    true => add_cast_edits(checker, diagnostic, value, "double precision"),
                    false => diagnostic,
                };
                add_cast_edits(checker, diagnostic, value, "numeric")
            }
            ([Type::Boolean], Some(value)) if tokens.is_any_of(call.name, "sum avg") => {
                add_cast_edits(checker, diagnostic, value, "integer")
            }
            ([Type::Date, Type::Integer, ..], Some(value)) if tokens.is_any_of(call.name, "substr substring left") => {
                add_cast_edits(checker, diagnostic, value, "text")
            }
            _ => diagnostic,
        });
    }
    Type::Unknown
}

#[cfg(test)]
mod tests {
    use crate::check::sql::testing::*;

    #[test]
    fn postgres_rejects_type_mismatches() {
        for query in [
            "SELECT 1 FROM customers WHERE name = id",
            "SELECT 1 FROM customers WHERE id = 'seven'",
            "SELECT 1 FROM orders WHERE placed >= '2024'",
            "SELECT 1 FROM orders WHERE total",
            "SELECT sum(name) FROM customers",
            "SELECT name + 1 FROM customers",
            "SELECT coalesce(name, 0) FROM customers",
            "SELECT id FROM customers UNION SELECT name FROM products",
        ] {
            assert_diagnostic(&[Postgres], query, "type-mismatch");
            assert!(check_query(Sqlite, query).ok, "{query}");
        }
        assert_no_diagnostics(
            &[Postgres],
            "SELECT placed + 1, now() - placed, round(total, 2) FROM orders WHERE order_id = '7' AND placed < now()",
        );
    }

    #[test]
    fn makes_other_engines_implicit_casts_explicit() {
        assert_fixed(
            &[Postgres],
            "SELECT round(price, 2) FROM products",
            "SELECT round(CAST(CAST(price AS double precision) AS numeric), 2) FROM products",
        );
        assert_fixed(&[Postgres], "SELECT name = 54 FROM products", "SELECT name = '54' FROM products");
        assert_diagnostic(&[Postgres], "SELECT name > 54 FROM products", "type-mismatch");
        assert_fixed(
            &[Postgres],
            "SELECT sum(id > 1) FROM products",
            "SELECT sum(CAST(id > 1 AS integer)) FROM products",
        );
        assert_fixed(
            &[Postgres, Duckdb],
            "SELECT 1 FROM orders WHERE placed LIKE '2024%'",
            "SELECT 1 FROM orders WHERE CAST(placed AS text) LIKE '2024%'",
        );
    }
}
