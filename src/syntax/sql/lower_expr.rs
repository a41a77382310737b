//! Lowers expressions. sqlparser has spans only for names and literals, so other spans are computed from children.

use sqlparser::ast::{self, BinaryOperator as Op, Expr as E};

use super::lower::{LowerResult, Lowering, get_ident_index, new_select_all};
use super::stream::decode_token_index;
use super::tokens::{Lexeme, TokenIndex};
use super::tree::*;
use super::{MAX_DEPTH, new_nesting_error};

fn new_leaf(kind: Kind, first: TokenIndex, last: TokenIndex) -> Expr {
    Expr { kind, args: Vec::new(), first, last }
}

impl Lowering<'_> {
    pub(crate) fn increase_depth(&mut self, levels: usize) -> LowerResult<()> {
        self.depth += levels;
        if self.depth > MAX_DEPTH {
            Err(new_nesting_error(self.tokens.get_span(self.nearest_token, self.nearest_token)))
        } else {
            Ok(())
        }
    }

    pub(crate) fn lower_exprs(&mut self, exprs: &[E]) -> LowerResult<Vec<Expr>> {
        let mut lowered = Vec::with_capacity(exprs.len());
        for expr in exprs {
            lowered.push(self.lower_expr(expr)?);
        }
        Ok(lowered)
    }

    /// Kept small, to limit stack usage, because a chain of operators recurses through here.
    pub(crate) fn lower_expr(&mut self, expr: &E) -> LowerResult<Expr> {
        self.increase_depth(1)?;
        let lowered = match expr {
            E::Identifier(name) => Ok(self.lower_column(get_ident_index(name))),
            E::CompoundIdentifier(names) => self.lower_compound_identifier(names),
            E::Value(value) => self.lower_literal(value),
            E::BinaryOp { op: Op::And | Op::Or, .. } => self.lower_logical_chain(expr),
            E::BinaryOp { left, op, right } => self.lower_binary(left, op, right),
            E::Function(function) => self.lower_function(function),
            _ => self.lower_uncommon_expr(expr),
        };
        self.depth -= 1;
        lowered
    }

    fn lower_column(&mut self, index: TokenIndex) -> Expr {
        self.nearest_token = index;
        let (tokens, engine) = (self.tokens, self.tokens.engine);
        match (tokens[index].is_reserved || tokens.get_raw_text(index).len() >= "current_date".len())
            && tokens.is_any_of(index, engine.niladic_functions)
        {
            true => new_leaf(Kind::Call(Box::new(Call { first: index, name: index, ..Call::default() })), index, index),
            false => new_leaf(Kind::Column(Path { first: index, len: 1 }), index, index),
        }
    }

    fn lower_compound_identifier(&mut self, names: &[ast::Ident]) -> LowerResult<Expr> {
        let path = self.lower_path(names.first().map_or(TokenIndex::MAX / 2, get_ident_index), names.len())?;
        self.nearest_token = path.first;
        Ok(new_leaf(Kind::Column(path), path.first, path.last()))
    }

    pub(crate) fn lower_literal(&mut self, value: &ast::ValueWithSpan) -> LowerResult<Expr> {
        let (first, last) = (decode_token_index(value.span.start), decode_token_index(value.span.end));
        self.require_supported(last < self.tokens.count())?;
        self.nearest_token = first;
        if first < last && self.tokens[first].lexeme == Lexeme::Word {
            self.record_dialect_syntax("typed-literal", first, last, last);
            return Ok(new_leaf(Kind::Cast(first, last - 1), first, last));
        }
        Ok(new_leaf(Kind::Literal(first), first, last))
    }

    /// A node that spans from its first child to its last.
    pub(crate) fn new_spanning_expr(&self, kind: Kind, args: Vec<Expr>) -> Expr {
        let first = args.first().map_or(self.nearest_token, |first| first.first);
        Expr { kind, first, last: args.last().map_or(first, |last| last.last), args }
    }

    /// A node whose children are in one pair of brackets, after `keyword_count` keywords.
    pub(crate) fn new_enclosed_expr(&self, kind: Kind, args: Vec<Expr>, keyword_count: usize) -> Expr {
        let (open, last) =
            self.tokens.get_enclosing_brackets(args.first().map_or(self.nearest_token, |first| first.first));
        Expr { kind, args, first: open.saturating_sub(keyword_count), last }
    }

    pub(crate) fn lower_children(&mut self, parts: &[Option<&E>]) -> LowerResult<Vec<Expr>> {
        let mut lowered = Vec::with_capacity(parts.len());
        for part in parts.iter().flatten() {
            lowered.push(self.lower_expr(part)?);
        }
        Ok(lowered)
    }

    /// A chain of AND or of OR as one node, so that its length costs no stack.
    fn lower_logical_chain(&mut self, expr: &E) -> LowerResult<Expr> {
        let is_and = matches!(expr, E::BinaryOp { op: Op::And, .. });
        let continues = |op: &Op| if is_and { matches!(op, Op::And) } else { matches!(op, Op::Or) };
        let (mut terms, mut pending) = (Vec::new(), vec![expr]);
        while let Some(term) = pending.pop() {
            match term {
                E::BinaryOp { left, op, right } if continues(op) => pending.extend([&**right, &**left]),
                _ => terms.push(self.lower_expr(term)?),
            }
        }
        Ok(self.new_spanning_expr(if is_and { Kind::And } else { Kind::Or }, terms))
    }

    fn lower_binary(&mut self, left: &E, op: &Op, right: &E) -> LowerResult<Expr> {
        let args = vec![self.lower_expr(left)?, self.lower_expr(right)?];
        let index = args[0].last + 1;
        let kind = match op {
            Op::Eq | Op::NotEq | Op::Lt | Op::LtEq | Op::Gt | Op::GtEq => Kind::Compare(index),
            Op::Is | Op::IsNot => Kind::Is,
            Op::Plus | Op::Minus | Op::Multiply | Op::Divide | Op::Modulo => Kind::Operator(index),
            Op::PGRegexMatch | Op::Xor | Op::Overlaps => Kind::Operator(index),
            _ => return Err(self.new_unsupported_error()),
        };
        Ok(self.new_spanning_expr(kind, args))
    }

    /// An operator of one or more words after the first part.
    fn lower_infix(
        &mut self,
        kind: fn(TokenIndex) -> Kind,
        syntax: &'static str,
        parts: &[Option<&E>],
    ) -> LowerResult<Expr> {
        let args = self.lower_children(parts)?;
        let index = args[0].last + 1;
        let expr = self.new_spanning_expr(kind(index), args);
        if !syntax.is_empty() {
            self.record_dialect_syntax(syntax, expr.first, index, expr.last);
        }
        Ok(expr)
    }

    fn lower_postfix(&mut self, operand: &E) -> LowerResult<Expr> {
        let mut expr = self.lower_infix(|_| Kind::Is, "", &[Some(operand)])?;
        expr.last += 1;
        while self.tokens.is_any_of(expr.last, "is not") {
            expr.last += 1;
        }
        Ok(expr)
    }

    #[inline(never)]
    fn lower_uncommon_expr(&mut self, expr: &E) -> LowerResult<Expr> {
        match expr {
            E::Nested(inner) => self.lower_expr(inner).map(|inner| {
                let (first, last) = self.tokens.get_enclosing_brackets(inner.first);
                Expr { first, last, ..inner }
            }),
            E::IsNull(operand)
            | E::IsNotNull(operand)
            | E::IsTrue(operand)
            | E::IsNotTrue(operand)
            | E::IsFalse(operand) => self.lower_postfix(operand),
            E::IsNotFalse(operand) | E::IsUnknown(operand) | E::IsNotUnknown(operand) => self.lower_postfix(operand),
            E::IsJson { expr, .. } | E::IsNormalized { expr, .. } => self.lower_postfix(expr),
            E::IsDistinctFrom(left, right) | E::IsNotDistinctFrom(left, right) => {
                self.lower_infix(|_| Kind::Is, "", &[Some(left), Some(right)])
            }
            E::Between { expr, negated: _, low, high } => {
                self.lower_infix(Kind::Between, "", &[Some(expr), Some(low), Some(high)])
            }
            E::Like { negated: _, any: false, expr, pattern, escape_char } => {
                self.lower_infix(|_| Kind::Like, "", &[Some(expr), Some(pattern), escape_char.as_deref()])
            }
            E::ILike { negated: _, any: false, expr, pattern, escape_char } => {
                self.lower_infix(|_| Kind::Like, "ilike", &[Some(expr), Some(pattern), escape_char.as_deref()])
            }
            E::SimilarTo { negated: _, expr, pattern, escape_char } => {
                self.lower_infix(|_| Kind::Like, "similar", &[Some(expr), Some(pattern), escape_char.as_deref()])
            }
            E::RLike { negated: _, expr, pattern, regexp: _ } => {
                self.lower_infix(|_| Kind::Like, "", &[Some(expr), Some(pattern)])
            }
            E::Like { expr, pattern, escape_char: None, .. } | E::ILike { expr, pattern, escape_char: None, .. } => {
                self.lower_infix(Kind::Quantified, "array", &[Some(expr), Some(pattern)])
            }
            E::AtTimeZone { timestamp, time_zone } => {
                self.lower_infix(|_| Kind::Other, "at-time-zone", &[Some(timestamp), Some(time_zone)])
            }
            E::AnyOp { left, right, .. } | E::AllOp { left, right, .. } => self.lower_quantified(left, right),
            E::MemberOf(ast::MemberOf { value, array }) => self.lower_quantified(value, array),
            E::In { expr, target, negated: _, global: false } => self.lower_in_predicate(expr, target),
            E::UnaryOp { op, expr } => self.lower_prefix(matches!(op, ast::UnaryOperator::Not), expr),
            E::Cast { kind, expr, data_type, format: None } => {
                self.lower_cast(matches!(kind, ast::CastKind::DoubleColon), expr, data_type)
            }
            E::Convert { expr, data_type: Some(data_type), styles, .. } if styles.is_empty() => {
                self.lower_cast(false, expr, data_type)
            }
            E::Case { case_token, end_token, operand, conditions, else_result } => {
                let mut parts = vec![operand.as_deref()];
                parts.extend(conditions.iter().flat_map(|when| [Some(&when.condition), Some(&when.result)]));
                parts.push(else_result.as_deref());
                let (first, last) =
                    (decode_token_index(case_token.0.span.start), decode_token_index(end_token.0.span.start));
                self.lower_children(&parts).map(|args| Expr {
                    kind: Kind::Case { has_operand: operand.is_some() },
                    args,
                    first,
                    last,
                })
            }
            E::Subquery(query) => self.lower_subquery(query),
            E::Exists { subquery, negated } => self.lower_exists(subquery, *negated),
            E::CompoundFieldAccess { root, access_chain } => self.lower_access_chain(root, access_chain),
            _ => self.lower_composite_expr(expr),
        }
    }

    #[inline(never)]
    fn lower_composite_expr(&mut self, expr: &E) -> LowerResult<Expr> {
        let mut parts: Vec<Option<&E>> = Vec::new();
        let (kind, keyword_count) = match expr {
            E::Tuple(items) => {
                parts.extend(items.iter().map(Some));
                (Kind::Row, 0)
            }
            E::Array(ast::Array { elem, named }) => {
                parts.extend(elem.iter().map(Some));
                (Kind::Array, usize::from(*named))
            }
            E::Dictionary(fields) => {
                parts.extend(fields.iter().map(|field| Some(&*field.value)));
                (Kind::Other, 0)
            }
            E::Map(map) => {
                parts.extend(map.entries.iter().flat_map(|entry| [Some(&*entry.key), Some(&*entry.value)]));
                (Kind::Other, 1)
            }
            E::GroupingSets(sets) | E::Cube(sets) | E::Rollup(sets) => {
                parts.extend(sets.iter().flatten().map(Some));
                (Kind::GroupingSets, 1)
            }
            E::Convert { expr, data_type: None, styles, .. } if styles.is_empty() => {
                parts.push(Some(expr));
                (Kind::Other, 1)
            }
            E::Collate { expr, collation } => {
                let last = self.get_object_start(collation)? + 2 * (collation.0.len() - 1);
                return self.lower_infix(|_| Kind::Other, "", &[Some(expr)]).map(|expr| Expr { last, ..expr });
            }
            E::Interval(interval) => {
                let value = self.lower_expr(&interval.value)?;
                let (first, last) = (value.first.saturating_sub(1), self.tokens.find_interval_unit_end(value.last));
                self.record_dialect_syntax("interval", first, first, last);
                return Ok(Expr { kind: Kind::Interval, args: vec![value], first, last });
            }
            E::Lambda(ast::LambdaFunction { params, body, syntax: _ }) => {
                let names: Vec<TokenIndex> = params.iter().map(|parameter| get_ident_index(&parameter.name)).collect();
                return self
                    .lower_children(&[Some(body)])
                    .map(|body| self.new_spanning_expr(Kind::Lambda(names), body));
            }
            E::MatchAgainst { columns, match_value, opt_search_modifier: _ } => {
                let mut args = Vec::new();
                for column in columns {
                    let path = self.lower_object_name(column)?;
                    args.push(new_leaf(Kind::Column(path), path.first, path.last()));
                }
                args.push(self.lower_literal(match_value)?);
                let expr = self.new_enclosed_expr(Kind::Other, args, 1);
                return Ok(Expr { last: self.tokens[expr.last + 2].close, ..expr });
            }
            _ => return self.lower_keyword_call(expr),
        };
        let args = self.lower_children(&parts)?;
        let expr = if args.is_empty() {
            self.lower_empty_brackets(kind)
        } else {
            self.new_enclosed_expr(kind, args, keyword_count)
        };
        match expr.kind {
            Kind::Array => self.record_dialect_syntax("array", expr.first, expr.first, expr.last),
            Kind::GroupingSets => self.record_dialect_syntax("rollup", expr.first, expr.first, expr.last),
            _ => {}
        }
        Ok(expr)
    }

    /// `[]`, `{}` or `()`, which have no child to derive a span from: the next such pair that is not a call's.
    fn lower_empty_brackets(&mut self, kind: Kind) -> Expr {
        let tokens = self.tokens;
        let is_empty = |&index: &TokenIndex| {
            tokens[index].close == index + 1
                && tokens.is_punctuation(index, b'(') == matches!(kind, Kind::Row | Kind::GroupingSets)
        };
        let open = (self.nearest_token..tokens.count()).find(is_empty).unwrap_or(self.nearest_token);
        self.nearest_token = open + 1;
        new_leaf(kind, open - usize::from(tokens.is_any_of(open.wrapping_sub(1), "array map")), open + 1)
    }

    fn lower_prefix(&mut self, is_not: bool, operand: &E) -> LowerResult<Expr> {
        let operand = self.lower_expr(operand)?;
        let (first, last) = (operand.first.saturating_sub(1), operand.last);
        Ok(Expr { kind: if is_not { Kind::Not } else { Kind::Operator(first) }, args: vec![operand], first, last })
    }

    fn lower_quantified(&mut self, left: &E, right: &E) -> LowerResult<Expr> {
        let args = self.lower_children(&[Some(left), Some(right)])?;
        let (first, index) = (args[0].first, args[0].last + 1);
        let last = self.tokens[index + 2].close;
        self.record_dialect_syntax("quantifier", first, index, last);
        Ok(Expr { kind: Kind::Quantified(index), args, first, last })
    }

    fn lower_in_predicate(&mut self, operand: &E, target: &ast::InTarget) -> LowerResult<Expr> {
        let mut args = vec![self.lower_expr(operand)?];
        let (first, index) = (args[0].first, args[0].last + 1);
        let open = index + 1 + usize::from(self.tokens.is_any_of(index, "not"));
        let mut last = self.tokens[open].close;
        match target {
            ast::InTarget::List(items) if items.is_empty() => self.record_dialect_syntax("empty-in", first, open, last),
            ast::InTarget::List(items) => args.append(&mut self.lower_exprs(items)?),
            ast::InTarget::Subquery(query) => {
                args.push(self.lower_subquery(query)?);
                if query.limit_clause.is_some() {
                    self.record_dialect_syntax("limit-in-subquery", open, open, last);
                }
            }
            ast::InTarget::Table { name, args: arguments } => {
                let relation = match arguments {
                    Some(arguments) => self.lower_table_function(name, arguments, false)?,
                    None => Relation::Table(self.lower_object_name(name)?, TableSyntax::Operand),
                };
                last = open + 2 * (name.0.len() - 1);
                last = if arguments.is_some() { self.tokens[last + 1].close } else { last };
                let query = Query { operands: vec![new_select_all(relation, open)], anchor: open, ..Query::default() };
                args.push(new_leaf(Kind::Query(Box::new(query)), open, last));
            }
            ast::InTarget::Unnest(_) => return Err(self.new_unsupported_error()),
        }
        Ok(Expr { kind: Kind::In(index), args, first, last })
    }

    /// The first and last tokens of a type, which only the grammar's own rule can have read.
    pub(crate) fn lower_data_type(&mut self, data_type: &ast::DataType) -> LowerResult<(TokenIndex, TokenIndex)> {
        let ast::DataType::Custom(name, _) = data_type else { return Err(self.new_unsupported_error()) };
        let span =
            name.0.first().and_then(ast::ObjectNamePart::as_ident).ok_or_else(|| self.new_unsupported_error())?.span;
        let (first, last) = (decode_token_index(span.start), decode_token_index(span.end));
        self.types.push((first, last));
        Ok((first, last))
    }

    fn lower_cast(&mut self, is_postfix: bool, operand: &E, data_type: &ast::DataType) -> LowerResult<Expr> {
        let args = vec![self.lower_expr(operand)?];
        let (index, last) = self.lower_data_type(data_type)?;
        self.nearest_token = last;
        if is_postfix {
            self.record_dialect_syntax("::", args[0].first, index - 1, last);
            return Ok(Expr { last, ..self.new_spanning_expr(Kind::Cast(index, last), args) });
        }
        self.record_dialect_syntax("any-cast", index, index, last);
        Ok(self.new_enclosed_expr(Kind::Cast(index, last), args, 1))
    }

    pub(crate) fn lower_subquery(&mut self, query: &ast::Query) -> LowerResult<Expr> {
        self.increase_depth(3)?;
        let query = self.lower_query(query)?;
        self.depth -= 3;
        let (first, last) = self.tokens.get_enclosing_brackets(query.anchor);
        Ok(new_leaf(Kind::Query(query), first, last))
    }

    fn lower_exists(&mut self, query: &ast::Query, negated: bool) -> LowerResult<Expr> {
        let query = self.lower_subquery(query)?;
        let (first, last) = (query.first.saturating_sub(1 + usize::from(negated)), query.last);
        Ok(Expr { kind: Kind::Exists, args: vec![query], first, last })
    }

    fn lower_access_chain(&mut self, root: &E, chain: &[ast::AccessExpr]) -> LowerResult<Expr> {
        self.increase_depth(chain.len())?;
        let mut value = self.lower_expr(root)?;
        for access in chain {
            let (first, next) = (value.first, value.last + 1);
            value = match (access, &value.kind) {
                (ast::AccessExpr::Dot(E::Identifier(_)), &Kind::Column(path)) if path.last() == value.last => {
                    new_leaf(Kind::Column(self.lower_path(path.first, path.len + 1)?), first, next + 1)
                }
                (ast::AccessExpr::Dot(E::Identifier(name)), _) => Expr {
                    kind: Kind::Field(self.validate_name(get_ident_index(name))?),
                    args: vec![value],
                    first,
                    last: get_ident_index(name),
                },
                (ast::AccessExpr::Dot(E::Function(function)), _) if self.tokens.engine.supports_duckdb_extensions => {
                    let mut method = self.lower_function(function)?;
                    if let Kind::Call(call) = &mut method.kind {
                        (call.method, call.argument_count, call.window_args_start) =
                            (true, call.argument_count + 1, call.window_args_start + 1);
                    }
                    method.args.insert(0, value);
                    Expr { first, ..method }
                }
                (ast::AccessExpr::Dot(_), _) => return Err(self.new_unsupported_error()),
                (ast::AccessExpr::Subscript(subscript), _) => {
                    let mut args = self.lower_children(&match subscript {
                        ast::Subscript::Index { index } => [Some(index), None, None],
                        ast::Subscript::Slice { lower_bound, upper_bound, stride } => {
                            [lower_bound, upper_bound, stride].map(Option::as_ref)
                        }
                    })?;
                    args.insert(0, value);
                    Expr { kind: Kind::Other, args, first, last: self.tokens[next].close }
                }
            };
        }
        self.depth -= chain.len();
        Ok(value)
    }
}
