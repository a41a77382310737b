//! Autofixes for `::` and for cast types that MySQL lacks. Each keeps PostgreSQL's rounding and formatting.

use super::inference::infer_type;
use super::usage::ExprIndex;
use crate::check::sql::checker::Checker;
use crate::diagnostic::Edit;
use crate::dialect::sql::Type;
use crate::syntax::sql::TokenIndex;
use crate::syntax::sql::tree::Kind;

/// `type_token` is the first token of the cast's type.
pub(crate) fn fix_cast(checker: &Checker, index: &ExprIndex, type_token: TokenIndex) -> Option<Vec<Edit>> {
    let (tokens, is_mysql) = (checker.tokens, checker.engine.uses_mysql_lexer);
    let node = index.find_node(type_token)?;
    let (&Kind::Cast(first, last), [operand]) = (&node.expr.kind, &node.expr.args[..]) else { return None };
    let is_postfix = tokens.is_any_of(first - 1, "::");
    let source = infer_type(checker, operand);
    let is_text = matches!(source, Type::Text | Type::Literal);
    let parameters = if tokens.is_punctuation(last, b')') {
        tokens.get_text_between(tokens.get_enclosing_brackets(last - 1).0, last)
    } else {
        ""
    };
    let (kind, usage) = (Type::from_name(tokens.get_text_between(first, last)), index.trace_usage(checker, node)?);
    // PostgreSQL's sum of `bigint` is `numeric`, which `/` does not truncate.
    let divides_numeric_sum = usage.in_sum && usage.in_division && tokens.is_any_of(first, "bigint int8 hugeint");
    if !is_mysql && kind.is_number() && (usage.indirectly_compared_with_text || divides_numeric_sum) {
        return None;
    }
    let mut needs_rounding = false;
    let target = match kind {
        Type::Integer => {
            let is_rounded = operand.as_call().is_some_and(|call| {
                call.argument_count == 1 && tokens.is_any_of(call.name, "round floor ceil ceiling trunc")
            });
            let is_integral = is_text || is_rounded || matches!(source, Type::Integer | Type::Boolean);
            if is_mysql {
                // CAST(x AS integer) rounds in PostgreSQL and truncates in SQLite. MySQL's `/` never truncates.
                let is_exact = is_integral || is_postfix && source.is_number();
                (is_exact && !usage.in_division).then_some("SIGNED".to_owned())?
            } else {
                // A float's halves round to even, and SQLite has no function for that.
                needs_rounding = !is_integral;
                (is_integral || source == Type::Decimal).then_some("INTEGER".to_owned())?
            }
        }
        Type::Float if !source.is_temporal() && parameters.is_empty() => {
            if is_mysql { "DOUBLE" } else { "REAL" }.into()
        }
        Type::Text => {
            // Floats, booleans and timestamps are formatted differently by each engine. CHAR pads and truncates.
            let has_same_format =
                is_text || matches!(source, Type::Integer | Type::Date) || is_mysql && source == Type::Decimal;
            let is_varying =
                !tokens.is_any_of(first, "char character bpchar nchar") || tokens.is_any_of(first + 1, "varying");
            (has_same_format && is_varying && (is_mysql || parameters.is_empty())).then_some(())?;
            if is_mysql { format!("CHAR{parameters}") } else { "TEXT".into() }
        }
        // Without parameters, MySQL's DECIMAL has no fraction.
        Type::Decimal if is_mysql && !parameters.is_empty() => format!("DECIMAL{parameters}"),
        Type::Date if is_mysql && !source.is_number() => "DATE".into(),
        Type::Timestamp
            if is_mysql && first == last && !tokens.is_any_of(first, "timestamptz") && !source.is_number() =>
        {
            "DATETIME(6)".into()
        }
        _ => return None,
    };
    if !is_postfix {
        return Some(vec![Edit::new(tokens.get_span(first, last), target)]);
    }
    let (start, (opening, closing)) =
        (tokens[operand.first].start, if needs_rounding { ("CAST(round(", ")") } else { ("CAST(", "") });
    Some(vec![
        Edit::new(start..start, opening),
        Edit::new(tokens.get_span(first - 1, last), format!("{closing} AS {target})")),
    ])
}
