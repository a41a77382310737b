//! Validates each call against the function allowlist, and checks its arguments.

use super::checker::Checker;
use super::{rules, tables};
use crate::diagnostic::{Diagnostic, DiagnosticCode};
use crate::dialect::sql::{Function, FunctionKind, Type};
use crate::syntax::sql::TokenIndex;
use crate::syntax::sql::tree::{Call, Expr, Kind, Path};
use crate::text::words;

/// The result of resolving a function name.
pub(crate) enum FunctionResolution {
    BuiltIn(Function),
    /// Allowlisted by the application, listed as a routine by the engine, or from an extension. Its signature is unknown.
    Allowlisted,
}

impl<'a> Checker<'a> {
    /// Resolves a function name without reporting a diagnostic.
    pub(crate) fn resolve_function(&self, token_index: TokenIndex, schema: Option<Path>) -> Option<FunctionResolution> {
        let (tokens, engine) = (self.tokens, self.engine);
        let name = tokens.get_normalized_name(token_index);
        let matches_name = |allowed: &String| match (allowed.rsplit_once('.'), schema) {
            (Some((candidate, function_name)), Some(schema)) => {
                candidate.eq_ignore_ascii_case(&tokens.get_normalized_name(schema.last()))
                    && function_name.eq_ignore_ascii_case(&name)
            }
            _ => allowed.eq_ignore_ascii_case(&name),
        };
        let is_allowed = self.allowed_functions.iter().any(matches_name);
        let is_built_in_schema = schema.is_none_or(|schema| {
            schema.len == 1 && engine.function_schemas.contains(&tokens.get_normalized_name(schema.first))
        });
        // A quoted name in MySQL, or one with upper case in PostgreSQL, does not refer to the built-in.
        let is_exact = !(engine.folds_identifiers && name.bytes().any(|byte| byte.is_ascii_uppercase())
            || engine.uses_mysql_lexer && tokens.is_quoted(token_index));
        let built_in = match tables::is_read_only_pragma(engine, &name) {
            true => Some(Function::with_role(FunctionKind::CatalogTable)),
            false if self.find_metric(token_index).is_some() => Some(Function::with_role(FunctionKind::Aggregate)),
            false => engine
                .find_function(&name)
                .filter(|function| (is_built_in_schema && is_exact) || function.role == FunctionKind::Unsafe),
        };
        // A listed routine is read-only, but it can read any table.
        let routines = self.visible.filter(|_| !self.restricted).map_or(&[][..], |visible| &visible.schema.routines);
        let is_routine = || routines.iter().any(|routine| self.is_same_column_name(routine, &name));
        let is_pure =
            || self.visible.is_some_and(|visible| visible.schema.pure_functions.iter().any(|pure| *pure == name));
        match built_in {
            Some(function)
                if is_allowed
                    && matches!(
                        function.role,
                        FunctionKind::Unsafe | FunctionKind::Catalog | FunctionKind::CatalogTable
                    ) =>
            {
                Some(FunctionResolution::Allowlisted)
            }
            Some(function) if function.role == FunctionKind::Unsafe || !(is_allowed || is_routine()) => {
                Some(FunctionResolution::BuiltIn(function))
            }
            // It has user-defined overloads.
            Some(function) => Some(FunctionResolution::BuiltIn(Function::with_role(function.role))),
            None => (is_allowed || is_routine() || is_pure()).then_some(FunctionResolution::Allowlisted),
        }
    }

    /// Reports a disallowed function. Returns the function if it is an allowed built-in.
    pub(crate) fn validate_function(
        &mut self,
        token_index: TokenIndex,
        schema: Option<Path>,
        expr: &Expr,
    ) -> Option<Function> {
        let first = schema.map_or(token_index, |schema| schema.first);
        let (span, name) = (self.tokens.get_span(first, token_index), self.tokens.get_text_between(first, token_index));
        match self.resolve_function(token_index, schema) {
            Some(FunctionResolution::Allowlisted) => {}
            Some(FunctionResolution::BuiltIn(function)) if function.role == FunctionKind::Unsafe => {
                let message = format!("`{name}` can modify state, block, or access external resources");
                self.report_not_read_only(
                    Diagnostic::error(DiagnosticCode::NotReadOnly, span, message)
                        .help("query only the tables in the schema"),
                );
            }
            Some(FunctionResolution::BuiltIn(function))
                if self.restricted && matches!(function.role, FunctionKind::Catalog | FunctionKind::CatalogTable) =>
            {
                self.report_diagnostic(Diagnostic::error(
                    DiagnosticCode::NotAllowed,
                    span,
                    format!("`{name}` is not allowed by the access policy"),
                ));
            }
            Some(FunctionResolution::BuiltIn(function)) => return Some(function),
            None => {
                let message = format!("`{name}` is not a known read-only {} function", self.engine.display_name());
                let mut diagnostic = rules::equivalents::add_call_help(
                    self,
                    expr,
                    Diagnostic::error(DiagnosticCode::UnknownFunction, span, message),
                );
                if diagnostic.help.is_none() && self.has_diagnostic_capacity() {
                    let is_usable = |name: &&str| {
                        self.engine.find_function(name).is_some_and(|function| function.role != FunctionKind::Unsafe)
                    };
                    let nearest = words::find_nearest(name, &mut self.engine.function_names().filter(is_usable));
                    diagnostic.help = nearest.map(|nearest| format!("did you mean `{nearest}`?"));
                }
                self.report_not_read_only(diagnostic);
            }
        }
        None
    }

    pub(crate) fn check_call(&mut self, expr: &'a Expr, call: &Call, in_from: bool) -> Type {
        let tokens = self.tokens;
        let qualifier = Path { first: call.first, len: (call.name - call.first) / 2 + 1 }.qualifier();
        let is_method = |value: &Path| {
            self.engine.supports_duckdb_extensions
                && !in_from
                && !tokens.is_any_of(value.last(), self.engine.function_schemas.0)
                && self.is_value(*value)
        };
        let receiver = qualifier.filter(is_method);
        let function = match in_from && self.is_full_text_table(call) {
            true => None,
            false => self.validate_function(call.name, qualifier.filter(|_| receiver.is_none()), expr),
        };
        let function =
            function.filter(|function| self.check_call_syntax(expr, call, function, in_from, receiver.is_some()));
        let role = function.map(|function| function.role);

        self.check_metric_call(expr, call);
        let entered = rules::aggregates::enter_call(self, expr, call, role);
        let mut argument_types = [Type::Unknown; 8];
        for (index, argument) in expr.args.iter().enumerate() {
            if index == call.window_args_start {
                self.frame.inside_window = true;
            }
            let is_keyword = match role {
                Some(FunctionKind::TakesKeyword) => index == 0,
                None => {
                    index == 0 && tokens.is_any_of(argument.first, "year month day hour minute second week quarter")
                }
                _ => index == 1 && tokens.is_any_of(call.name, "normalize"),
            };
            if !(is_keyword && matches!(argument.kind, Kind::Column(Path { len: 1, .. }))) {
                let may_be_text = index > 0
                    || tokens.is_any_of(call.name, "concat concat_ws")
                    || tokens.is_quoted(argument.first)
                        && rules::quotes::looks_like_value(&tokens.get_unquoted_text(argument.first));
                let kind = self.check_operand(argument, may_be_text);
                argument_types.get_mut(index).into_iter().for_each(|slot| *slot = kind);
            }
        }
        rules::aggregates::leave_call(self, expr, call, entered);
        rules::suspect::expression::check_call(self, expr, call);
        // Signatures are positional, and none covers `unnest` with several arrays in FROM.
        let is_named = |argument: &Expr| tokens.is_any_of(argument.first.wrapping_sub(1), "=> :=");
        let is_positional = receiver.is_none() && !expr.args.iter().any(is_named);
        match (function, argument_types.get(..call.argument_count)) {
            (Some(function), Some(argument_types))
                if is_positional && argument_types.len() <= function.max_arguments =>
            {
                rules::types::check_call(self, expr, call, &function, argument_types)
            }
            _ => Type::Unknown,
        }
    }

    /// SQLite searches a full-text table with `FROM docs('words')`.
    fn is_full_text_table(&self, call: &Call) -> bool {
        let Some(visible) = self.visible.filter(|_| self.engine.supports_quote_fallback && !self.restricted) else {
            return false;
        };
        let candidates = visible.find_tables_by_name(&self.tokens.get_unquoted_text(call.name));
        candidates.iter().any(|&table| visible.schema.tables[table].columns.iter().any(|column| column.invisible))
    }

    /// Whether the call's position and argument count are valid for `function`.
    fn check_call_syntax(
        &mut self,
        expr: &Expr,
        call: &Call,
        function: &Function,
        in_from: bool,
        has_receiver: bool,
    ) -> bool {
        let (tokens, engine) = (self.tokens, self.engine);
        let (name, span) = (tokens.get_raw_text(call.name), tokens.get_span(call.name, call.name));
        let returns_rows =
            matches!(function.role, FunctionKind::Table | FunctionKind::CatalogTable | FunctionKind::SetReturning);
        if in_from && !returns_rows && !engine.supports_attribute_calls {
            // DuckDB has table functions that share a scalar's name and read any table or file.
            let message = format!("`{name}` is not a known read-only table function");
            self.report_not_read_only(Diagnostic::error(DiagnosticCode::UnknownFunction, span, message));
            return false;
        }
        let gap = span.end..tokens[call.name + 1].start;
        let has_parentheses = tokens.is_punctuation(call.name + 1, b'(');
        if has_parentheses
            && !gap.is_empty()
            && engine.space_sensitive_functions.contains(name)
            && !self.has_mode("IGNORE_SPACE")
        {
            let message = format!("with a space before `(`, MySQL may resolve `{name}` to a stored function");
            self.report_not_read_only(
                Diagnostic::error(DiagnosticCode::UnknownFunction, span.clone(), message).edit(gap, ""),
            );
        }
        if has_parentheses
            && call.argument_count == 0
            && !engine.uses_mysql_lexer
            && !engine.supports_duckdb_extensions
            && tokens.is_any_of(call.name, "current_date current_time current_timestamp")
        {
            let parentheses = tokens.get_span(call.name + 1, call.name + 2);
            self.report_diagnostic(
                Diagnostic::error(
                    DiagnosticCode::WrongArguments,
                    span.clone(),
                    format!("`{name}` takes no parentheses"),
                )
                .edit(parentheses, ""),
            );
        }
        let is_star = |argument: &Expr| matches!(argument.kind, Kind::Star(path) if path.len == 0 || !engine.supports_whole_row_references);
        let star_count =
            usize::from(!engine.supports_duckdb_extensions && expr.args[..call.argument_count].iter().any(is_star));
        let is_count = tokens.is_any_of(call.name, "count");
        let count = call.argument_count + usize::from(has_receiver);
        let max = if is_count && !call.distinct { 1 } else { function.max_arguments };
        let message = match count {
            _ if in_from
                && (engine.supports_duckdb_extensions || count > 1 && tokens.is_any_of(call.name, "unnest")) =>
            {
                return true;
            }
            _ if star_count > 0 && (!is_count || call.distinct || expr.args[0].first != expr.args[0].last) => {
                format!("`{name}` does not accept the argument `{}`", self.get_text(&expr.args[0]))
            }
            _ if (function.min_arguments..=max).contains(&count) => return true,
            _ => {
                let expected = match (function.min_arguments, max) {
                    (min, usize::MAX) => format!("at least {min}"),
                    (min, max) if min == max => max.to_string(),
                    (min, max) => format!("{min} to {max}"),
                };
                format!("`{name}` takes {expected} argument{}, not {count}", if expected == "1" { "" } else { "s" })
            }
        };
        let diagnostic = rules::equivalents::add_call_help(
            self,
            expr,
            Diagnostic::error(DiagnosticCode::WrongArguments, self.get_span(expr), message),
        );
        self.report_diagnostic(diagnostic);
        false
    }
}
