//! One sqlparser dialect for the four engines. It accepts a superset of each, so that the checks can fix
//! another engine's syntax, and it parses plain names and literals itself, which avoids sqlparser's trial parses.

use std::any::TypeId;
use std::cell::Cell;

use sqlparser::ast::{self, DataType, Expr, Ident, ObjectName, UnaryOperator, Value};
use sqlparser::dialect::{self, Precedence};
use sqlparser::keywords::Keyword;
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::Token;

use super::stream::{decode_token_index, encode_span};
use super::tokens::{Lexeme, TokenIndex, Tokens};

type ParseResult<T> = Result<T, ParserError>;

const NOT_PRECEDENCE: u8 = 15;
const COMPARISON_PRECEDENCE: u8 = 20;
const PATTERN_PRECEDENCE: u8 = 21;
const UNARY_PRECEDENCE: u8 = 44;

pub(crate) struct Grammar {
    pub tokens: Tokens,
    /// The last token at which an operand or an operator was expected.
    pub furthest_index: Cell<TokenIndex>,
    /// Where sqlparser is about to try a type as the start of an operand, which `parse_operand` has ruled out.
    non_type_index: Cell<TokenIndex>,
    /// The remaining operand budget, which keeps backtracking linear.
    remaining_operands: Cell<usize>,
}

impl std::fmt::Debug for Grammar {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(self.tokens.engine.display_name())
    }
}

/// How tightly the token binds as an infix or postfix operator; 0 where it is none.
pub(crate) fn get_precedence(tokens: &Tokens, index: TokenIndex) -> u8 {
    use Keyword as K;
    let mysql = tokens.engine.uses_mysql_lexer;
    if tokens[index].lexeme == Lexeme::Operator {
        return match tokens.get_raw_text(index) {
            "=>" | ":=" | "!" => 0,
            "&&" if mysql => 10,
            "||" if tokens.engine.supports_quote_fallback => 42,
            "=" | "==" | "<>" | "!=" | "<" | ">" | "<=" | ">=" | "<=>" => COMPARISON_PRECEDENCE,
            "+" | "-" => 30,
            "*" | "/" | "%" | "//" => 40,
            "^" | "**" => 42,
            "->" | "->>" if !tokens.engine.uses_postgres_lexer => 42,
            "::" => 50,
            _ => 25,
        };
    }
    match (tokens[index].keyword, tokens[index + 1].keyword) {
        (K::OR, _) => 5,
        (K::XOR, _) => 7,
        (K::AND, _) => 10,
        (K::IS | K::NOTNULL, _) | (K::NOT, K::NULL) => 17,
        (K::LIKE, _) if tokens.is_any_of(index, "div mod") => 40,
        (K::IN | K::BETWEEN | K::LIKE | K::ILIKE | K::REGEXP | K::RLIKE | K::OVERLAPS, _)
        | (K::NOT, K::IN | K::BETWEEN | K::LIKE | K::ILIKE | K::REGEXP | K::RLIKE | K::SIMILAR)
        | (K::SIMILAR, K::TO)
        | (K::MEMBER, K::OF) => PATTERN_PRECEDENCE,
        (K::COLLATE, _) | (K::AT, K::TIME) => 46,
        _ => 0,
    }
}

pub(crate) fn peek_token_index(parser: &Parser) -> TokenIndex {
    decode_token_index(parser.peek_token_ref().span.start)
}

fn new_ident(first: TokenIndex, last: TokenIndex) -> Ident {
    Ident::with_span(encode_span(first, last), "")
}

fn skip_through(parser: &mut Parser, last: TokenIndex) {
    while peek_token_index(parser) <= last && parser.peek_token_ref().token != Token::EOF {
        parser.advance_token();
    }
}

fn consume_literal(parser: &mut Parser, first: TokenIndex, last: TokenIndex) -> Expr {
    skip_through(parser, last);
    Expr::Value(Value::Null.with_span(encode_span(first, last)))
}

impl Grammar {
    pub(crate) fn new(tokens: Tokens) -> Self {
        let remaining_operands = Cell::new(tokens.count() * 8 + 1024);
        Self { tokens, furthest_index: Cell::new(0), non_type_index: Cell::new(TokenIndex::MAX), remaining_operands }
    }

    fn record_position(&self, parser: &Parser) -> TokenIndex {
        let index = peek_token_index(parser);
        self.furthest_index.set(self.furthest_index.get().max(index));
        index
    }

    /// Parses the operand at `index`. Returns `None` to defer to sqlparser's rule.
    fn parse_operand(&self, parser: &mut Parser, index: TokenIndex) -> Option<ParseResult<Expr>> {
        let tokens = &self.tokens;
        let is_string = |index: TokenIndex| matches!(tokens[index].lexeme, Lexeme::String | Lexeme::EncodedString);
        Some(Ok(match &parser.peek_token_ref().token {
            Token::Word(word) if word.keyword == Keyword::LAMBDA => return None,
            Token::Word(_) => return self.parse_word(parser, index),
            Token::Number(..) | Token::Placeholder(_) => consume_literal(parser, index, index),
            // Only MySQL concatenates adjacent strings unconditionally. PostgreSQL would carry E'' escapes into the next one.
            Token::SingleQuotedString(_) => {
                let joined =
                    (index + 1..).take_while(|&next| tokens.engine.uses_mysql_lexer && is_string(next)).count();
                consume_literal(parser, index, index + joined)
            }
            Token::Colon
                if tokens[index + 1].lexeme == Lexeme::Word && tokens[index + 1].start == tokens[index].end =>
            {
                consume_literal(parser, index, index + 1)
            }
            // sqlparser misparses `((…) UNION (…))` as a parenthesized value.
            Token::LParen
                if tokens.is_punctuation(index + 1, b'(')
                    && tokens.is_any_of(tokens.get_next_sibling(index + 1), "union except intersect") =>
            {
                return Some(parser.parse_parenthesized(|parser| parser.parse_query()).map(Expr::Subquery));
            }
            Token::LBracket => return self.parse_comprehension(parser, index),
            Token::Tilde if !tokens.is_any_of(index, "~ ! @ |/ ||/ # !! @@ @-@") => {
                return Some(new_operand_error(parser));
            }
            Token::Colon => return Some(new_operand_error(parser)),
            _ => return None,
        }))
    }

    fn parse_word(&self, parser: &mut Parser, index: TokenIndex) -> Option<ParseResult<Expr>> {
        use Keyword as K;
        let tokens = &self.tokens;
        let (token, next) = (&tokens[index], tokens[index + 1].lexeme);
        let is_call = next == Lexeme::Punctuation(b'(');
        let is_string = matches!(next, Lexeme::String | Lexeme::EncodedString);
        match token.keyword {
            K::CASE | K::NOT => return None,
            K::CAST | K::TRY_CAST | K::CONVERT | K::EXISTS | K::EXTRACT | K::OVERLAY | K::POSITION if is_call => {
                return None;
            }
            K::SUBSTR | K::SUBSTRING | K::TRIM if is_call => return None,
            K::MATCH if is_call && tokens.engine.uses_mysql_lexer => return None,
            K::ARRAY if is_call || next == Lexeme::Punctuation(b'[') => return None,
            K::MAP if next == Lexeme::Punctuation(b'{') => return None,
            K::NULL | K::TRUE | K::FALSE => return Some(Ok(consume_literal(parser, index, index))),
            K::INTERVAL if self.starts_interval(index) => return Some(self.parse_interval(parser)),
            K::SELECT | K::FROM | K::WHERE | K::AND | K::OR | K::ON | K::IN | K::AS | K::WHEN | K::THEN | K::ELSE => {
                return Some(new_operand_error(parser));
            }
            _ => {}
        }
        let is_mysql_prefix = tokens.engine.uses_mysql_lexer
            && token.lexeme == Lexeme::Word
            && ((token.is_reserved && tokens.is_any_of(index, "binary"))
                || (is_string && tokens.get_raw_text(index).starts_with('_')));
        if is_mysql_prefix {
            parser.advance_token();
            let operand = parser.parse_subexpr(UNARY_PRECEDENCE).map(Box::new);
            return Some(operand.map(|expr| Expr::UnaryOp { op: UnaryOperator::Plus, expr }));
        }
        if let Some(last) = self.find_typed_literal_end(index) {
            return Some(Ok(consume_literal(parser, index, last)));
        }
        if token.is_reserved && !is_call && !tokens.is_any_of(index, tokens.engine.niladic_functions) {
            return Some(new_operand_error(parser));
        }
        parser.advance_token();
        Some(match is_call {
            true => parser.parse_function(ObjectName::from(vec![new_ident(index, index)])),
            false => Ok(Expr::Identifier(new_ident(index, index))),
        })
    }

    /// The string that ends a literal such as `DATE '2024-01-31'`.
    fn find_typed_literal_end(&self, index: TokenIndex) -> Option<TokenIndex> {
        let tokens = &self.tokens;
        let string = if tokens[index + 2].keyword == Keyword::TIME && tokens.is_any_of(index + 1, "with without") {
            index + 4
        } else {
            index + 1
        };
        let is_type = || match tokens.engine.uses_postgres_lexer {
            true => tokens[index].lexeme == Lexeme::Word && !tokens[index].is_reserved,
            false => tokens.is_any_of(index, "date time timestamp"),
        };
        (matches!(tokens[string].lexeme, Lexeme::String | Lexeme::EncodedString) && is_type()).then_some(string)
    }

    fn starts_interval(&self, index: TokenIndex) -> bool {
        let tokens = &self.tokens;
        match tokens[index + 1].lexeme {
            Lexeme::String | Lexeme::Number | Lexeme::Parameter => true,
            // MySQL also has a function of this name.
            Lexeme::Punctuation(b'(') => {
                get_precedence(tokens, tokens.get_next_sibling(index + 1)) > 0
                    || tokens.is_name(tokens.get_next_sibling(index + 1))
                        && !tokens.is_any_of(tokens.get_next_sibling(index + 1), "as from")
            }
            _ => tokens[index].is_reserved,
        }
    }

    fn parse_interval(&self, parser: &mut Parser) -> ParseResult<Expr> {
        parser.advance_token();
        let value = Box::new(parser.parse_subexpr(if self.tokens.engine.uses_mysql_lexer { 0 } else { u8::MAX })?);
        skip_through(
            parser,
            self.tokens.find_interval_unit_end(decode_token_index(parser.get_current_token().span.start)),
        );
        Ok(Expr::Interval(ast::Interval {
            value,
            leading_field: None,
            leading_precision: None,
            last_field: None,
            fractional_seconds_precision: None,
        }))
    }

    /// DuckDB's `[element FOR name IN list IF condition]`, as an array of the list and a lambda.
    fn parse_comprehension(&self, parser: &mut Parser, open: TokenIndex) -> Option<ParseResult<Expr>> {
        let tokens = &self.tokens;
        let mut inside = std::iter::successors(Some(open + 1), |&index| Some(tokens.get_next_sibling(index)));
        let for_index = inside.find(|&index| index >= tokens[open].close || tokens[index].keyword == Keyword::FOR)?;
        (tokens.engine.supports_duckdb_extensions && for_index < tokens[open].close).then(|| {
            parser.advance_token();
            let mut body = vec![parser.parse_expr()?];
            parser.expect_keyword_is(Keyword::FOR)?;
            let mut names = vec![ast::LambdaFunctionParameter { name: parser.parse_identifier()?, data_type: None }];
            if parser.consume_token(&Token::Comma) {
                names.push(ast::LambdaFunctionParameter { name: parser.parse_identifier()?, data_type: None });
            }
            parser.expect_keyword_is(Keyword::IN)?;
            let list = parser.parse_expr()?;
            if tokens.is_any_of(peek_token_index(parser), "if") {
                parser.advance_token();
                body.push(parser.parse_expr()?);
            }
            parser.expect_token(&Token::RBracket)?;
            let lambda = Expr::Lambda(ast::LambdaFunction {
                params: ast::OneOrManyWithParens::Many(names),
                body: Box::new(Expr::Tuple(body)),
                syntax: ast::LambdaSyntax::Arrow,
            });
            Ok(Expr::Array(ast::Array { elem: vec![list, lambda], named: false }))
        })
    }

    /// Whether the word just read can be an alias without AS.
    fn is_implicit_alias(&self, parser: &Parser, is_table_alias: bool) -> bool {
        use Keyword as K;
        let index = decode_token_index(parser.get_current_token().span.start);
        let (token, next) = (&self.tokens[index], &self.tokens[index + 1]);
        let starts_clause = match token.keyword {
            K::LEFT | K::RIGHT | K::INNER | K::CROSS | K::FULL | K::NATURAL | K::OUTER | K::INDEXED => true,
            K::OFFSET => matches!(next.lexeme, Lexeme::Number | Lexeme::Parameter),
            K::FETCH => matches!(next.keyword, K::FIRST | K::NEXT),
            K::WINDOW => self.tokens[index + 2].keyword == K::AS,
            K::TABLESAMPLE | K::FOR => true,
            _ => false,
        };
        !(starts_clause || token.is_reserved || (!is_table_alias && next.lexeme == Lexeme::Punctuation(b'(')))
    }
}

fn new_operand_error(parser: &Parser) -> ParseResult<Expr> {
    parser.expected_ref("an expression", parser.peek_token_ref())
}

macro_rules! capabilities {
    ($this:ident; $($($capability:ident)+ => $value:expr;)+) => {
        $($(fn $capability(&$this) -> bool { $value })+)+
    };
}

impl dialect::Dialect for Grammar {
    fn dialect(&self) -> TypeId {
        match self.tokens.engine.uses_mysql_lexer {
            true => TypeId::of::<dialect::MySqlDialect>(),
            false => TypeId::of::<Self>(),
        }
    }

    fn is_identifier_start(&self, _: char) -> bool {
        false
    }

    fn is_identifier_part(&self, _: char) -> bool {
        false
    }

    fn parse_prefix(&self, parser: &mut Parser) -> Option<ParseResult<Expr>> {
        let Some(fuel) = self.remaining_operands.get().checked_sub(1) else {
            return Some(Err(ParserError::RecursionLimitExceeded));
        };
        self.remaining_operands.set(fuel);
        let index = self.record_position(parser);
        let operand = self.parse_operand(parser, index);
        self.non_type_index.set(index);
        operand
    }

    fn parse_data_type(&self, parser: &mut Parser) -> Option<ParseResult<DataType>> {
        let first = peek_token_index(parser);
        if self.non_type_index.replace(TokenIndex::MAX) == first {
            return Some(Err(ParserError::ParserError(String::new())));
        }
        let Some(last) = self.tokens.find_type_end(first) else {
            return Some(parser.expected_ref("a type", parser.peek_token_ref()));
        };
        skip_through(parser, last);
        Some(Ok(DataType::Custom(ObjectName::from(vec![new_ident(first, last)]), Vec::new())))
    }

    fn get_next_precedence(&self, parser: &Parser) -> Option<ParseResult<u8>> {
        let index = self.record_position(parser);
        // The comma may replace a pivot's IN.
        let is_comma = matches!(parser.peek_token_ref().token, Token::Comma);
        Some(Ok(if is_comma { 0 } else { get_precedence(&self.tokens, index) }))
    }

    fn prec_value(&self, precedence: Precedence) -> u8 {
        match precedence {
            Precedence::UnaryNot => NOT_PRECEDENCE,
            Precedence::Eq => COMPARISON_PRECEDENCE,
            Precedence::Between | Precedence::Like => PATTERN_PRECEDENCE,
            Precedence::MulDivModOp | Precedence::PlusMinus => UNARY_PRECEDENCE,
            _ => u8::MAX,
        }
    }

    fn is_reserved_for_identifier(&self, _: Keyword) -> bool {
        true
    }

    fn is_column_alias(&self, _: &Keyword, parser: &mut Parser) -> bool {
        self.is_implicit_alias(parser, false)
    }

    fn is_table_factor_alias(&self, explicit: bool, _: &Keyword, parser: &mut Parser) -> bool {
        let index = decode_token_index(parser.get_current_token().span.start);
        let is_alias = explicit || self.is_implicit_alias(parser, true);
        self.furthest_index.set(self.furthest_index.get().max(index + usize::from(is_alias)));
        is_alias
    }

    fn is_table_factor(&self, _: &Keyword, parser: &mut Parser) -> bool {
        let index = decode_token_index(parser.get_current_token().span.start);
        !self.tokens[index].is_reserved || self.tokens.is_any_of(index, "dual") || self.tokens.is_any_of(index, "glob")
    }

    fn supports_string_literal_column_alias(&self, _explicit: bool) -> bool {
        !self.tokens.engine.uses_postgres_lexer
    }

    fn supports_string_literal_table_alias(&self, _explicit: bool) -> bool {
        false
    }

    capabilities! { self;
        supports_filter_during_aggregation supports_group_by_expr supports_group_by_with_modifier
        supports_limit_comma supports_in_empty_list supports_cte_materialization supports_comma_separated_trim
        supports_notnull_operator supports_parens_around_table_factor supports_window_clause_named_window_reference
        allow_extract_custom allow_extract_single_quotes => true;
        supports_is_operator supports_indexed_by supports_in_table_expression supports_comma_join_constraint
        supports_left_associative_joins_without_parens => self.tokens.engine.supports_quote_fallback;
        supports_cross_join_constraint => !self.tokens.engine.uses_postgres_lexer;
        supports_match_against supports_table_hints supports_table_partitions => self.tokens.engine.uses_mysql_lexer;
        supports_named_fn_args_with_assignment_operator supports_select_expr_star => self.tokens.engine.uses_postgres_lexer;
        supports_table_inheritance_markers => self.tokens.engine.supports_attribute_calls;
        supports_dictionary_syntax support_map_literal_syntax supports_from_first_select
        supports_lambda_keyword_syntax supports_order_by_all supports_select_wildcard_exclude
        supports_select_wildcard_replace supports_select_wildcard_rename supports_window_function_null_treatment_arg
        supports_aggregate_order_by_with_empty_args => self.tokens.engine.supports_duckdb_extensions;
    }
}
