//! The type of an expression whose names are resolved. Unlike the checker's traversal, it covers other engines' functions.

use crate::check::sql::checker::Checker;
use crate::dialect::sql::Type;
use crate::syntax::sql::Lexeme;
use crate::syntax::sql::tree::{Expr, Kind, Operand};

/// Functions whose result has the type of an argument.
pub(crate) const TYPE_PRESERVING_FUNCTIONS: &str =
    "min max coalesce ifnull nvl nullif greatest least lag lead first_value last_value if iif";

/// Function names and their result type.
const RESULT_TYPES: [(&str, Type); 5] = [
    (
        "count length char_length len instr strpos position locate year month day dayofmonth hour minute unixepoch \
         row_number rank dense_rank",
        Type::Integer,
    ),
    ("julianday random rand", Type::Float),
    ("strftime date_format to_char substr substring lower upper trim replace concat", Type::Text),
    ("date curdate today current_date", Type::Date),
    ("datetime now getdate current_timestamp", Type::Timestamp),
];

pub(crate) fn infer_type(checker: &Checker, expr: &Expr) -> Type {
    let tokens = checker.tokens;
    let unify_types = |exprs: &mut dyn Iterator<Item = &Expr>| {
        exprs.fold(Type::Literal, |unified, expr| unified.unify_with(infer_type(checker, expr)))
    };
    let find_result_type = |name| {
        RESULT_TYPES.iter().find(|(names, _)| tokens.is_any_of(name, names)).map_or(Type::Unknown, |(_, kind)| *kind)
    };
    let keep_number = |kind: Type| if kind.is_number() { kind } else { Type::Unknown };
    match &expr.kind {
        Kind::Column(path) => checker.get_slot(expr).map_or_else(
            || if tokens[path.first].is_reserved { find_result_type(path.first) } else { Type::Unknown },
            |slot| checker.get_slot_type(slot),
        ),
        Kind::Literal(token) => match tokens[*token].lexeme {
            Lexeme::Number if tokens.get_raw_text(*token).bytes().all(|byte| byte.is_ascii_digit()) => Type::Integer,
            Lexeme::Number => Type::Decimal,
            Lexeme::String => Type::Literal,
            _ if tokens.is_any_of(*token, "null") => Type::Literal,
            _ if tokens.is_any_of(*token, "true false") => Type::Boolean,
            _ => find_result_type(*token),
        },
        Kind::Cast(first, _) if tokens.is_any_of(*first, "signed unsigned") => Type::Integer,
        Kind::Cast(first, last) => Type::from_name(tokens.get_text_between(*first, *last)),
        Kind::Operator(operator) if tokens.is_any_of(*operator, "||") => Type::Text,
        Kind::Operator(operator) if tokens.is_any_of(*operator, "+ - * / %") => {
            match keep_number(unify_types(&mut expr.args.iter())) {
                Type::Integer if tokens.is_any_of(*operator, "/") && !checker.engine.truncates_integer_division => {
                    Type::Unknown
                }
                // An operand such as EXTRACT may be promoted to a float by its own autofix.
                Type::Integer if tokens.is_any_of(*operator, "/") && expr.args.iter().any(has_call) => Type::Unknown,
                kind => kind,
            }
        }
        Kind::Case { has_operand } => {
            let branches = expr.args.get(usize::from(*has_operand)..).unwrap_or_default();
            unify_types(&mut branches.chunks(2).filter_map(<[Expr]>::last))
        }
        Kind::Query(query) => match &query.operands[..] {
            [Operand::Select(select)] => unify_types(&mut select.items.iter().map(|item| &item.expr)),
            _ => Type::Unknown,
        },
        Kind::Call(call) => {
            let mut args =
                expr.args.iter().take(call.argument_count).skip(usize::from(tokens.is_any_of(call.name, "if iif")));
            match () {
                () if tokens.is_any_of(call.name, TYPE_PRESERVING_FUNCTIONS) => unify_types(&mut args),
                () if tokens.is_any_of(call.name, "sum abs round floor ceil ceiling") => {
                    keep_number(unify_types(&mut args))
                }
                () if tokens.is_any_of(call.name, "avg") => {
                    keep_number(unify_types(&mut args).unify_with(Type::Decimal))
                }
                () if tokens.is_any_of(call.name, "extract date_part") => match expr.args.first() {
                    Some(field) if tokens.get_unquoted_text(field.first).to_ascii_lowercase().contains("second") => {
                        Type::Decimal
                    }
                    Some(field) if tokens.get_unquoted_text(field.first).eq_ignore_ascii_case("epoch") => Type::Decimal,
                    _ => Type::Integer,
                },
                () => find_result_type(call.name),
            }
        }
        Kind::Compare(_) | Kind::Like | Kind::Is | Kind::In(_) | Kind::Between(_) => Type::Boolean,
        Kind::And | Kind::Or | Kind::Not | Kind::Exists => Type::Boolean,
        _ => Type::Unknown,
    }
}

fn has_call(expr: &Expr) -> bool {
    expr.as_call().is_some() || expr.args.iter().any(has_call)
}
