//! Lowers calls, including those with keyword syntax.

use sqlparser::ast::{self, Expr as E, FunctionArg, FunctionArgExpr, FunctionArgumentClause as Clause};

use super::lower::{LowerResult, Lowering, get_ident_index};
use super::tree::*;

impl Lowering<'_> {
    pub(crate) fn lower_arguments(
        &mut self,
        name: &ast::ObjectName,
        arguments: &[FunctionArg],
    ) -> LowerResult<(Box<Call>, Vec<Expr>)> {
        let first = self.get_object_start(name)?;
        let path = Path { first, len: name.0.len() };
        if let Some(qualifier) = path.qualifier() {
            self.lower_path(first, qualifier.len)?;
        }
        self.nearest_token = path.last();
        self.require_supported(
            self.tokens.is_name(self.nearest_token) && self.tokens.is_punctuation(self.nearest_token + 1, b'('),
        )?;
        let mut args = Vec::with_capacity(arguments.len());
        for argument in arguments {
            let (FunctionArg::Unnamed(value) | FunctionArg::Named { arg: value, .. }) = argument else {
                return Err(self.new_unsupported_error());
            };
            let star = |path: Path| Expr {
                kind: Kind::Star(path),
                args: Vec::new(),
                first: path.first,
                last: path.get_part(path.len),
            };
            args.push(match value {
                FunctionArgExpr::Expr(expr) => self.lower_expr(expr)?,
                FunctionArgExpr::Wildcard => star(Path { first: path.last() + 2, len: 0 }),
                FunctionArgExpr::QualifiedWildcard(name) => star(self.lower_object_name(name)?),
                FunctionArgExpr::WildcardWithOptions(options) => self.lower_wildcard(None, None, options)?.expr,
            });
        }
        let call = Call {
            first,
            name: path.last(),
            argument_count: args.len(),
            window_args_start: args.len(),
            ..Call::default()
        };
        Ok((Box::new(call), args))
    }

    pub(crate) fn lower_function(&mut self, function: &ast::Function) -> LowerResult<Expr> {
        let ast::Function { name, uses_odbc_syntax, parameters, args, within_group, filter, null_treatment, over } =
            function;
        self.require_supported(!uses_odbc_syntax && matches!(parameters, ast::FunctionArguments::None))?;
        let ast::FunctionArgumentList { duplicate_treatment, args, clauses } = match args {
            ast::FunctionArguments::List(list) => list,
            ast::FunctionArguments::Subquery(query) => {
                let query = self.lower_subquery(query)?;
                let (first, last) = (query.first.saturating_sub(1), query.last);
                self.record_dialect_syntax("array", first, first, last);
                return Ok(Expr { kind: Kind::Array, args: vec![query], first, last });
            }
            ast::FunctionArguments::None => return Err(self.new_unsupported_error()),
        };
        let (mut call, mut args) = self.lower_arguments(name, args)?;
        call.distinct = matches!(duplicate_treatment, Some(ast::DuplicateTreatment::Distinct));
        for clause in clauses {
            match clause {
                Clause::OrderBy(terms) => self.lower_order_by(terms, &mut args)?,
                Clause::IgnoreOrRespectNulls(_) | Clause::Separator(_) => {}
                Clause::Where(condition) => {
                    let keyword = self.lower_expr(condition)?.first.saturating_sub(1);
                    let gap = self.tokens[keyword.saturating_sub(1)].end..self.tokens[keyword].start;
                    let error = super::new_unexpected_token_error(self.tokens, keyword, "")
                        .help("aggregate `CASE WHEN condition THEN value END`");
                    return Err(if self.tokens.engine.is_unsupported("filter") {
                        error
                    } else {
                        error.edit(gap, ") FILTER (")
                    });
                }
                _ => return Err(self.new_unsupported_error()),
            }
        }
        let (tokens, first) = (self.tokens, call.first);
        let mut last = tokens[call.name + 1].close;
        if !within_group.is_empty() {
            self.lower_order_by(within_group, &mut args)?;
            self.record_dialect_syntax("within-group", last + 1, last + 1, last + 2);
            (call.within_group, last) = (true, tokens[last + 3].close);
        }
        if let Some(filter) = filter {
            args.push(self.lower_expr(filter)?);
            self.record_dialect_syntax("filter", first, last + 1, tokens[last + 2].close);
            last = tokens[last + 2].close;
        }
        last += 2 * usize::from(null_treatment.is_some());
        call.window_args_start = args.len();
        if let Some(over) = over {
            (call.over, last) = (true, tokens.get_next_sibling(last + 2) - 1);
            call.window = match over {
                ast::WindowType::NamedWindow(name) => Some(get_ident_index(name)),
                ast::WindowType::WindowSpec(window) => {
                    self.lower_window(window, &mut args)?;
                    window.window_name.as_ref().map(get_ident_index)
                }
            };
        }
        Ok(Expr { kind: Kind::Call(call), args, first, last: last.max(first) })
    }

    pub(crate) fn lower_window(&mut self, window: &ast::WindowSpec, output: &mut Vec<Expr>) -> LowerResult<()> {
        let ast::WindowSpec { window_name: _, partition_by, order_by, window_frame } = window;
        output.append(&mut self.lower_exprs(partition_by)?);
        self.lower_order_by(order_by, output)?;
        let Some(ast::WindowFrame { units: _, start_bound, end_bound }) = window_frame else { return Ok(()) };
        for bound in end_bound.iter().chain([start_bound]) {
            if let ast::WindowFrameBound::Preceding(Some(size)) | ast::WindowFrameBound::Following(Some(size)) = bound {
                output.push(self.lower_expr(size)?);
            }
        }
        Ok(())
    }

    /// EXTRACT, POSITION, SUBSTRING, TRIM and OVERLAY, with their arguments in the order of the plain call.
    pub(crate) fn lower_keyword_call(&mut self, expr: &E) -> LowerResult<Expr> {
        let (parts, has_keywords): (Vec<Option<&E>>, _) = match expr {
            E::Extract { field: _, syntax: _, expr } => (vec![Some(expr)], true),
            E::Position { expr, r#in } => (vec![Some(r#in), Some(expr)], true),
            E::Substring { expr, substring_from, substring_for, special, shorthand: _ } => (
                vec![Some(expr), substring_from.as_deref(), substring_for.as_deref()],
                !special && substring_from.is_some(),
            ),
            E::Trim { trim_where, trim_what, expr, trim_characters } => {
                let mut parts = vec![Some(&**expr), trim_what.as_deref()];
                parts.extend(trim_characters.iter().flatten().map(Some));
                (parts, trim_where.is_some() || trim_what.is_some())
            }
            E::Overlay { expr, overlay_what, overlay_from, overlay_for } => {
                (vec![Some(expr), Some(overlay_what), Some(overlay_from), overlay_for.as_deref()], true)
            }
            _ => return Err(self.new_unsupported_error()),
        };
        let args = self.lower_children(&parts)?;
        let mut call = self.new_enclosed_expr(Kind::Other, args, 1);
        let name = call.first;
        if matches!(expr, E::Extract { .. }) {
            let field = Expr { kind: Kind::Keyword(name + 2), args: Vec::new(), first: name + 2, last: name + 2 };
            call.args.insert(0, field);
        } else if has_keywords && self.tokens.is_any_of(name, "substring substr trim") {
            self.record_dialect_syntax("keyword-arguments", name, name, call.last);
        }
        let count = call.args.len();
        call.kind = Kind::Call(Box::new(Call {
            first: name,
            name,
            argument_count: count,
            window_args_start: count,
            ..Call::default()
        }));
        Ok(call)
    }
}
