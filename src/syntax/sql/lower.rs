//! From sqlparser's tree to ours. Every struct is destructured exhaustively, so that a clause which a new version
//! adds fails to compile here instead of going unchecked, and every unlisted node is rejected.

use sqlparser::ast;

use super::stream::decode_token_index;
use super::tokens::{Lexeme, TokenIndex, Tokens};
use super::tree::*;
use crate::diagnostic::{Diagnostic, DiagnosticCode};

pub(crate) type LowerResult<T> = Result<T, Diagnostic>;

pub(crate) struct Lowering<'a> {
    pub tokens: &'a Tokens,
    pub other_dialect_syntax: Vec<OtherDialectSyntax>,
    /// The first and last tokens of each type that is named.
    pub types: Vec<(TokenIndex, TokenIndex)>,
    pub depth: usize,
    /// A token near the current node, for a node that has none of its own.
    pub nearest_token: TokenIndex,
}

pub(crate) fn get_ident_index(ident: &ast::Ident) -> TokenIndex {
    decode_token_index(ident.span.start)
}

impl Lowering<'_> {
    pub(crate) fn new_unsupported_error(&self) -> Diagnostic {
        let span = self.tokens.get_span(self.nearest_token, self.nearest_token);
        Diagnostic::error(DiagnosticCode::Syntax, span, "unsupported syntax near this token")
    }

    pub(crate) fn require_supported(&self, is_supported: bool) -> LowerResult<()> {
        if is_supported { Ok(()) } else { Err(self.new_unsupported_error()) }
    }

    pub(crate) fn record_dialect_syntax(
        &mut self,
        syntax: &'static str,
        first: TokenIndex,
        token_index: TokenIndex,
        last: TokenIndex,
    ) {
        if self.tokens.engine.is_unsupported(syntax) {
            self.other_dialect_syntax.push(OtherDialectSyntax { syntax, first, marker_token: token_index, last });
        }
    }

    /// Checks that a token which sqlparser parsed as an identifier is valid as one in the engine.
    pub(crate) fn validate_name(&mut self, token_index: TokenIndex) -> LowerResult<TokenIndex> {
        let (tokens, engine) = (self.tokens, self.tokens.engine);
        match tokens[token_index].lexeme {
            Lexeme::Word if tokens[token_index].is_reserved => {
                Err(super::new_unexpected_token_error(tokens, token_index, "a name"))
            }
            Lexeme::Word | Lexeme::QuotedName => Ok(token_index),
            Lexeme::String => {
                if !engine.supports_quote_fallback && !engine.supports_duckdb_extensions {
                    self.other_dialect_syntax.push(OtherDialectSyntax {
                        syntax: "string-name",
                        first: token_index,
                        marker_token: token_index,
                        last: token_index,
                    });
                }
                Ok(token_index)
            }
            _ => Err(self.new_unsupported_error()),
        }
    }

    pub(crate) fn lower_path(&mut self, first: TokenIndex, len: usize) -> LowerResult<Path> {
        let path = Path { first, len };
        for index in 0..len {
            // MySQL takes any word before a dot as a name.
            let allows_reserved_word =
                self.tokens.engine.uses_mysql_lexer && index + 1 < len && self.tokens.is_name(path.get_part(index));
            if !allows_reserved_word {
                self.validate_name(path.get_part(index))?;
            }
            self.require_supported(index == 0 || self.tokens.is_punctuation(path.get_part(index) - 1, b'.'))?;
        }
        Ok(path)
    }

    pub(crate) fn get_object_start(&self, name: &ast::ObjectName) -> LowerResult<TokenIndex> {
        name.0
            .first()
            .and_then(ast::ObjectNamePart::as_ident)
            .map(get_ident_index)
            .ok_or_else(|| self.new_unsupported_error())
    }

    pub(crate) fn lower_object_name(&mut self, name: &ast::ObjectName) -> LowerResult<Path> {
        self.lower_path(self.get_object_start(name)?, name.0.len())
    }

    pub(crate) fn lower_optional_expr(&mut self, expr: Option<&ast::Expr>) -> LowerResult<Option<Expr>> {
        expr.map(|expr| self.lower_expr(expr)).transpose()
    }

    pub(crate) fn lower_query(&mut self, query: &ast::Query) -> LowerResult<Box<Query>> {
        let ast::Query {
            with,
            body,
            order_by,
            limit_clause,
            fetch,
            locks,
            for_clause,
            settings,
            format_clause,
            pipe_operators,
        } = query;
        self.require_supported(for_clause.is_none() && settings.is_none() && format_clause.is_none())?;
        self.require_supported(locks.is_empty() && pipe_operators.is_empty())?;
        let mut lowered = Box::<Query>::default();
        if let Some(ast::With { with_token: _, recursive, cte_tables }) = with {
            lowered.recursive = *recursive;
            for ast::Cte { alias, query, from, materialized: _, closing_paren_token: _ } in cte_tables {
                self.require_supported(from.is_none())?;
                lowered.ctes.push(Cte { alias: self.lower_table_alias(alias)?, query: *self.lower_query(query)? });
            }
        }
        self.lower_set_operands(body, &mut lowered)?;
        if let Some(ast::OrderBy { kind, interpolate }) = order_by {
            self.require_supported(interpolate.is_none())?;
            if let ast::OrderByKind::Expressions(terms) = kind {
                self.lower_order_by(terms, &mut lowered.order)?;
            }
        }
        self.lower_limits(limit_clause.as_ref(), fetch.as_ref(), &mut lowered)?;
        Ok(lowered)
    }

    pub(crate) fn lower_order_by(&mut self, terms: &[ast::OrderByExpr], output: &mut Vec<Expr>) -> LowerResult<()> {
        for ast::OrderByExpr { expr, options, with_fill } in terms {
            self.require_supported(with_fill.is_none() && !matches!(options.sort, Some(ast::OrderBySort::Using(_))))?;
            let term = self.lower_expr(expr)?;
            if options.nulls_first.is_some() {
                let nulls = term.last + 1 + usize::from(options.sort.is_some());
                self.record_dialect_syntax("nulls-order", term.first, nulls, nulls + 1);
            }
            output.push(term);
        }
        Ok(())
    }

    fn lower_limits(
        &mut self,
        clause: Option<&ast::LimitClause>,
        fetch: Option<&ast::Fetch>,
        query: &mut Query,
    ) -> LowerResult<()> {
        match clause {
            Some(ast::LimitClause::LimitOffset { limit, offset, limit_by }) => {
                self.require_supported(limit_by.is_empty())?;
                query.limit = self.lower_optional_expr(limit.as_ref())?;
                query.offset = self.lower_optional_expr(offset.as_ref().map(|offset| &offset.value))?;
                if let (None, None, Some(offset)) = (limit, fetch, &query.offset) {
                    self.record_dialect_syntax("bare-offset", offset.first - 1, offset.first - 1, offset.last);
                }
            }
            Some(ast::LimitClause::OffsetCommaLimit { offset, limit }) => {
                let (offset, limit) = (self.lower_expr(offset)?, self.lower_expr(limit)?);
                self.record_dialect_syntax("limit-comma", offset.first, offset.last + 1, limit.last);
                (query.limit, query.offset) = (Some(limit), Some(offset));
            }
            None => {}
        }
        if fetch.is_some() {
            query.has_other_row_limit = true;
            let tokens = self.tokens;
            let last =
                tokens[query.anchor].parent.map_or(super::find_statement_end(tokens), |open| tokens[open].close - 1);
            let keyword = (0..last).rev().find(|&token_index| tokens.is_any_of(token_index, "fetch")).unwrap_or(last);
            let first = query.offset.as_ref().map_or(keyword, |offset| keyword.min(offset.first - 1));
            self.record_dialect_syntax("fetch", first, keyword, last);
        }
        Ok(())
    }

    /// Walks a chain of set operations without recursion, as it may be long.
    fn lower_set_operands(&mut self, body: &ast::SetExpr, query: &mut Query) -> LowerResult<()> {
        let (mut next, mut pending) = (Some(body), Vec::new());
        let is_compound = matches!(body, ast::SetExpr::SetOperation { .. });
        while let Some(operand) = next.take().or_else(|| pending.pop()) {
            let operand = match operand {
                ast::SetExpr::SetOperation { left, op: _, set_quantifier, right } => {
                    use ast::SetQuantifier::{AllByName, ByName, DistinctByName};
                    query.by_name |= matches!(set_quantifier, ByName | AllByName | DistinctByName);
                    next = Some(left);
                    pending.push(right);
                    continue;
                }
                ast::SetExpr::Select(select) => {
                    query.anchor = decode_token_index(select.select_token.0.span.start);
                    if select.top.is_some() {
                        query.has_other_row_limit = true;
                        let syntax = if is_compound { "top-in-compound" } else { "top" };
                        let token_index = query.anchor + 1 + usize::from(select.distinct.is_some());
                        self.other_dialect_syntax.push(OtherDialectSyntax {
                            syntax,
                            first: token_index,
                            marker_token: token_index,
                            last: self.tokens.get_next_sibling(token_index + 1) - 1,
                        });
                    }
                    Operand::Select(self.lower_select(select)?)
                }
                ast::SetExpr::Query(inner) => {
                    let inner = self.lower_query(inner)?;
                    let (open, close) = self.tokens.get_enclosing_brackets(inner.anchor);
                    if is_compound || open == 0 {
                        self.record_dialect_syntax("operand-parentheses", open, open, close);
                    }
                    query.anchor = open;
                    Operand::Query(inner)
                }
                ast::SetExpr::Values(ast::Values { explicit_row: _, value_keyword: _, rows }) => {
                    let mut lowered = Vec::with_capacity(rows.len());
                    for ast::Parens { opening_token, content, closing_token } in rows {
                        let (first, last) = (
                            decode_token_index(opening_token.0.span.start),
                            decode_token_index(closing_token.0.span.start),
                        );
                        query.anchor = first;
                        lowered.push(Expr { kind: Kind::Row, args: self.lower_exprs(content)?, first, last });
                    }
                    Operand::Values(lowered)
                }
                ast::SetExpr::Table(table) => {
                    let ast::Table { table_name, schema_name } = &**table;
                    query.anchor = schema_name
                        .as_ref()
                        .or(table_name.as_ref())
                        .map(get_ident_index)
                        .ok_or_else(|| self.new_unsupported_error())?;
                    let path = self.lower_path(query.anchor, 1 + usize::from(schema_name.is_some()))?;
                    new_select_all(Relation::Table(path, TableSyntax::Statement), path.first)
                }
                _ => return Err(self.new_unsupported_error()),
            };
            query.operands.push(operand);
        }
        Ok(())
    }

    fn lower_select(&mut self, select: &ast::Select) -> LowerResult<Box<Select>> {
        #[rustfmt::skip]
        let ast::Select {
            select_token, distinct, projection, from, selection, group_by, having, named_window, qualify,
            optimizer_hints, select_modifiers, exclude, into, lateral_views, prewhere, connect_by, cluster_by,
            distribute_by, sort_by, value_table_mode, top: _, top_before_distinct: _, window_before_qualify: _, flavor: _,
        } = select;
        self.nearest_token = decode_token_index(select_token.0.span.start);
        self.require_supported(
            optimizer_hints.is_empty() && select_modifiers.is_none() && exclude.is_none() && into.is_none(),
        )?;
        self.require_supported(lateral_views.is_empty() && prewhere.is_none() && connect_by.is_empty())?;
        self.require_supported(
            cluster_by.is_empty() && distribute_by.is_empty() && sort_by.is_empty() && value_table_mode.is_none(),
        )?;

        let mut lowered = Box::new(Select { select_token: self.nearest_token, ..Select::default() });
        lowered.distinct = matches!(distinct, Some(ast::Distinct::Distinct));
        if let Some(ast::Distinct::On(terms)) = distinct {
            self.record_dialect_syntax(
                "distinct-on",
                lowered.select_token + 1,
                lowered.select_token + 2,
                lowered.select_token + 2,
            );
            lowered.distinct_on = self.lower_exprs(terms)?;
        }
        self.require_supported(!projection.is_empty())?;
        lowered.items.reserve_exact(projection.len());
        for item in projection {
            lowered.items.push(self.lower_select_item(item)?);
        }
        for joined in from {
            lowered.from.push(self.lower_join_tree(joined)?);
        }
        lowered.filter = self.lower_optional_expr(selection.as_ref())?;
        self.lower_group_by(group_by, &mut lowered)?;
        lowered.having = self.lower_optional_expr(having.as_ref())?;
        lowered.qualify = self.lower_optional_expr(qualify.as_ref())?;
        for ast::NamedWindowDefinition(name, window) in named_window {
            let mut exprs = Vec::new();
            if let ast::NamedWindowExpr::WindowSpec(window) = window {
                self.lower_window(window, &mut exprs)?;
            }
            lowered.windows.push((get_ident_index(name), exprs));
        }
        Ok(lowered)
    }

    fn lower_group_by(&mut self, group_by: &ast::GroupByExpr, select: &mut Select) -> LowerResult<()> {
        let modifiers = match group_by {
            ast::GroupByExpr::All(modifiers) => {
                self.require_supported(self.tokens.engine.uses_postgres_lexer)?;
                select.group_all = true;
                modifiers
            }
            ast::GroupByExpr::Expressions(terms, modifiers) => {
                select.group = self.lower_exprs(terms)?;
                modifiers
            }
        };
        if let ([ast::GroupByWithModifier::Rollup], [first, ..], [.., last]) =
            (&modifiers[..], &select.group[..], &select.group[..])
        {
            self.record_dialect_syntax("with-rollup", first.first, last.last + 1, last.last + 2);
            return Ok(());
        }
        self.require_supported(modifiers.is_empty())
    }

    fn lower_select_item(&mut self, item: &ast::SelectItem) -> LowerResult<SelectItem> {
        use ast::SelectItemQualifiedWildcardKind as WildcardKind;
        let (expr, alias) = match item {
            ast::SelectItem::UnnamedExpr(expr) => (self.lower_expr(expr)?, None),
            ast::SelectItem::ExprWithAlias { expr, alias } => {
                let expr = self.lower_expr(expr)?;
                let alias = self.lower_column_alias(get_ident_index(alias), expr.last)?;
                (expr, Some(alias))
            }
            ast::SelectItem::Wildcard(options) => return self.lower_wildcard(None, None, options),
            ast::SelectItem::QualifiedWildcard(WildcardKind::ObjectName(name), options) => {
                return self.lower_wildcard(Some(name), None, options);
            }
            ast::SelectItem::QualifiedWildcard(WildcardKind::Expr(value), options) => {
                return self.lower_wildcard(None, Some(value), options);
            }
            ast::SelectItem::ExprWithAliases { .. } => return Err(self.new_unsupported_error()),
        };
        Ok(SelectItem { expr, alias, excluded: Vec::new(), has_unknown_columns: false })
    }

    fn lower_column_alias(&mut self, alias: TokenIndex, expr_end: TokenIndex) -> LowerResult<TokenIndex> {
        let (tokens, engine) = (self.tokens, self.tokens.engine);
        // sqlparser records no span for a string that is an alias without AS.
        let alias = if alias < tokens.count() { alias } else { expr_end + 1 };
        match tokens[alias].lexeme {
            Lexeme::Word if engine.uses_postgres_lexer => Ok(alias),
            Lexeme::String if !engine.supports_attribute_calls => Ok(alias),
            _ => self.validate_name(alias),
        }
    }

    pub(crate) fn lower_wildcard(
        &mut self,
        qualifier: Option<&ast::ObjectName>,
        value: Option<&ast::Expr>,
        options: &ast::WildcardAdditionalOptions,
    ) -> LowerResult<SelectItem> {
        let ast::WildcardAdditionalOptions {
            wildcard_token,
            opt_ilike,
            opt_exclude,
            opt_except,
            opt_replace,
            opt_rename,
            opt_alias,
        } = options;
        self.require_supported(opt_ilike.is_none() && opt_except.is_none() && opt_alias.is_none())?;
        let last = decode_token_index(wildcard_token.0.span.start);
        let path = qualifier.map_or(Ok(Path { first: last, len: 0 }), |name| self.lower_object_name(name))?;
        let mut args = Vec::from_iter(self.lower_optional_expr(value)?);
        for element in opt_replace.iter().flat_map(|replace| &replace.items) {
            args.push(self.lower_expr(&element.expr)?);
        }
        let mut excluded = Vec::new();
        let names = match opt_exclude {
            Some(ast::ExcludeSelectItem::Single(name)) => std::slice::from_ref(name),
            Some(ast::ExcludeSelectItem::Multiple(names)) => names,
            None => &[],
        };
        for name in names {
            excluded.push(self.lower_object_name(name)?);
        }
        let expr = Expr { kind: Kind::Star(path), args, first: path.first, last };
        Ok(SelectItem { expr, alias: None, excluded, has_unknown_columns: opt_rename.is_some() || value.is_some() })
    }

    pub(crate) fn lower_table_alias(&mut self, alias: &ast::TableAlias) -> LowerResult<Alias> {
        let ast::TableAlias { explicit: _, name, columns, at: index } = alias;
        self.require_supported(index.is_none())?;
        let mut lowered = Alias { name: self.validate_name(get_ident_index(name))?, columns: Vec::new() };
        for ast::TableAliasColumnDef { name, data_type } in columns {
            if let Some(data_type) = data_type {
                self.lower_data_type(data_type)?;
            }
            lowered.columns.push(self.validate_name(get_ident_index(name))?);
        }
        Ok(lowered)
    }
}

/// `SELECT * FROM relation`
pub(crate) fn new_select_all(relation: Relation, token_index: TokenIndex) -> Operand {
    let star = Expr {
        kind: Kind::Star(Path { first: token_index, len: 0 }),
        args: Vec::new(),
        first: token_index,
        last: token_index,
    };
    let items = vec![SelectItem { expr: star, alias: None, excluded: Vec::new(), has_unknown_columns: false }];
    let from = vec![JoinTree {
        first: Factor { relation, alias: None, exprs: Vec::new(), first_token: token_index },
        joins: Vec::new(),
    }];
    Operand::Select(Box::new(Select { select_token: token_index, items, from, ..Select::default() }))
}
