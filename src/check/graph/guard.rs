//! The allowlist of functions and procedures. The parser has already rejected every write clause.

use super::checker::{Checker, format_name_list};
use super::value::{Kind, Value};
use crate::check::Context;
use crate::diagnostic::{Diagnostic, DiagnosticCode, Span};
use crate::dialect::graph::{FunctionSignature, GraphDialectSpec, NameTable, feature, list_alternatives};
use crate::syntax::graph::*;
use crate::text::words;

/// Whether the `allow` option or the schema's routines list `name` as read-only.
pub(super) fn is_allowlisted(context: &Context, name: &str) -> bool {
    let routines = context.visible.iter().flat_map(|visible| &visible.schema.routines);
    context.allow.iter().chain(routines).any(|allowed| allowed.eq_ignore_ascii_case(name))
}

pub(super) fn build_unknown_routine_error(
    engine: &GraphDialectSpec,
    name: &Name,
    is_procedure: bool,
    may_suggest: bool,
) -> Diagnostic {
    let (code, routine_kind) = if is_procedure {
        (DiagnosticCode::UnknownProcedure, "procedure")
    } else {
        (DiagnosticCode::UnknownFunction, "function")
    };
    let message = format!("`{}` is not a {routine_kind} of {} that is known to be read-only", name.text, engine.title);
    let error = Diagnostic::error(code, name.span.clone(), message);
    let known: &NameTable = if is_procedure { engine.procedures } else { engine.functions };
    let entries = if may_suggest { known.list_entries() } else { Vec::new() };
    let is_known = |other: &&str| engine.find_function(&other.to_ascii_uppercase()).is_some();
    let substitute = list_alternatives(&name.text, true).chain(list_alternatives(&name.text, false)).find(is_known);
    match substitute.or_else(|| words::find_nearest(&name.text, &mut entries.iter().map(|entry| entry.0.as_str()))) {
        Some(suggestion) => error.help(format!("did you mean `{suggestion}`?")),
        None => error,
    }
}

/// Some releases of Ultipa store an algorithm's result with this option, in any mode.
fn has_write_option(argument: &Expr) -> bool {
    matches!(&argument.kind, ExprKind::Map(entries) if entries.iter().any(|(key, _)| key.text.eq_ignore_ascii_case("writeProperty")))
}

impl<'a> Checker<'a> {
    /// Reports `call` unless its function is allowed, and returns the signature if known. `key` is the uppercase name.
    pub(super) fn check_function_allowed(&mut self, call: &Call, key: &str, span: &Span) -> Option<FunctionSignature> {
        let (name, count) = (&call.name, call.arguments.len() + usize::from(call.star));
        let function = self.spec.find_function(key);
        if function.is_some_and(|function| function.reads_graph) {
            self.reject_unanalyzable(&name.span, "this function");
        }
        match function {
            Some(function) if function.accepts_argument_count(count) => return Some(function),
            Some(function) => self.report_argument_count(call, function, span),
            None if is_allowlisted(self.context, key) => {
                self.reject_unanalyzable(&name.span, "this function");
                return None;
            }
            None => {
                self.analysis.read_only = false;
                self.report_diagnostic(build_unknown_routine_error(self.spec, name, false, self.may_suggest()));
            }
        }
        let accepts_arguments = |other: &&str| {
            self.spec
                .find_function(&other.to_ascii_uppercase())
                .is_some_and(|other| other.accepts_argument_count(count))
        };
        // `label` takes nodes too, so it is not always `type`.
        if let Some(synonym) = list_alternatives(key, true).find(accepts_arguments).filter(|_| key != "LABEL") {
            self.rename_function(call, synonym, span);
        }
        function
    }

    fn report_argument_count(&mut self, call: &Call, function: FunctionSignature, span: &Span) {
        let count = match (function.min_arguments, function.max_arguments) {
            (min, usize::MAX) => format!("{min} or more arguments"),
            (1, 1) => "1 argument".into(),
            (min, max) if min == max => format!("{max} arguments"),
            (min, max) => format!("{min} to {max} arguments"),
        };
        self.report_error(
            DiagnosticCode::WrongArguments,
            span,
            &format!("`{}` takes {count} on {}", call.name.text, self.spec.title),
            "",
        );
        match &call.arguments[..] {
            _ if !call.name.text.eq_ignore_ascii_case("round") => {}
            [value] => self.add_edit(value.span.end..value.span.end, ", 0"),
            [value, Expr { kind: ExprKind::Integer(digits @ 0..=9), .. }] => {
                self.add_wrapping_edits(span, &value.span, "(round((", &format!(") * 1e{digits}) / 1e{digits})"));
            }
            _ => {}
        }
    }

    pub(super) fn check_procedure(&mut self, procedure: &'a Procedure<'a>, span: &Span) {
        let name = &procedure.call.name;
        let columns = self.spec.find_procedure_columns(&name.text.to_ascii_uppercase());
        if columns.is_none() && !is_allowlisted(self.context, &name.text) {
            self.analysis.read_only = false;
            self.report_diagnostic(build_unknown_routine_error(self.spec, name, true, self.may_suggest()));
        } else if procedure.call.arguments.iter().any(has_write_option) {
            self.analysis.read_only = false;
            self.report_error(DiagnosticCode::NotReadOnly, span, "`writeProperty` is not read-only", "remove it");
        } else {
            self.reject_unanalyzable(span, "a procedure");
        }
        self.check_exposed_operands(&mut procedure.call.arguments.iter(), Kind::Unknown);
        self.origins.components.clear();
        let columns = columns.unwrap_or_default();
        for (column, alias) in &procedure.yields {
            if !columns.is_empty() && !columns.split(',').any(|known| known == column.text) {
                let message = format!("`{}` yields no `{}`", name.text, column.text);
                self.report_error(
                    DiagnosticCode::UnknownVariable,
                    &column.span,
                    &message,
                    &format!("it yields {}", format_name_list(&mut columns.split(','))),
                );
            }
            let is_node = !columns.is_empty() && column.text == "node";
            self.declare_variable(
                alias.as_ref().unwrap_or(column),
                if is_node { Kind::Node.into() } else { Value::default() },
            );
        }
        let yields_all = self.get_source(span).ends_with('*') || self.spec.supports(&feature::IMPLICIT_YIELD);
        self.scope.frame.has_unknown_columns |= procedure.yields.is_empty() && yields_all;
        procedure.filter.iter().for_each(|filter| self.check_filter(filter));
    }
}

#[cfg(test)]
mod tests {
    use crate::check::Context;
    use crate::check::graph::testing::*;

    #[test]
    fn an_unknown_function_is_reported_in_every_position() {
        for template in [
            "RETURN [@], {a: 1}",
            "RETURN {a: @}",
            "RETURN @.a",
            "RETURN [1][@]",
            "RETURN @[1]",
            "RETURN [1][@..]",
            "RETURN [1][..@]",
            "RETURN @[1..]",
            "RETURN NOT @",
            "RETURN -@",
            "RETURN 1 < 2 < @",
            "RETURN @ IS NULL",
            "RETURN @:Person",
            "RETURN @ IS :: INT",
            "RETURN size(@)",
            "RETURN count(@)",
            "RETURN nope(@)",
            "RETURN exists(@)",
            "RETURN CAST(@ AS INT)",
            "RETURN CASE @ WHEN 1 THEN 1 END",
            "RETURN CASE WHEN @ THEN 1 END",
            "RETURN CASE 1 WHEN 1 THEN @ END",
            "RETURN CASE WHEN true THEN 1 ELSE @ END",
            "RETURN [x IN @ | 1]",
            "RETURN [x IN [] WHERE @]",
            "RETURN [x IN [] | @]",
            "RETURN any(x IN [] WHERE @)",
            "RETURN LET x = @ IN x END",
            "RETURN reduce(a = @, x IN [] | 1)",
            "RETURN reduce(a = 1, x IN [] | @)",
            "RETURN list_filter([1], x -> @)",
            "MATCH (n) RETURN n {a: @}",
            "RETURN @.*",
            "RETURN [()-[]->() WHERE @ | 1]",
            "RETURN [()-[]->() | @]",
            "RETURN size([({a: @})-[]->() | @])",
            "RETURN size(({a: @})-[]->())",
            "RETURN EXISTS { MATCH (n) WHERE @ }",
            "MATCH ({a: @}) RETURN 1",
            "MATCH (n WHERE @) RETURN 1",
            "MATCH ()-[{a: @}]-() RETURN 1",
            "MATCH (()-[]->() WHERE @)+ RETURN 1",
            "MATCH ()-[*1..2 (r, n | WHERE @)]-() RETURN 1",
            "MATCH ()-[e COST @]-() RETURN 1",
            "UNWIND @ AS x RETURN x",
            "LET x = @ RETURN x",
            "FILTER @ RETURN 1",
            "WITH 1 AS a WHERE @ RETURN a",
            "RETURN 1 ORDER BY @",
            "RETURN 1 SKIP @",
            "RETURN 1 LIMIT @",
            "RETURN count(*) GROUP BY @",
            "RETURN count(*) HAVING @",
            "ORDER BY @ RETURN 1",
            "CALL db.labels(@)",
            "CALL db.labels() YIELD label WHERE @ RETURN 1",
            "CALL { RETURN @ AS a } RETURN a",
            "RETURN 1 AS a UNION RETURN @ AS a",
            "CYPHER a=@ RETURN 1",
            "RETURN 1 BETWEEN 0 AND @",
            "RETURN coalesce(1, @)",
            "RETURN ALL count(ALL @)",
            "RETURN CASE 1 WHEN STARTS WITH @ THEN 1 END",
            "RETURN allReduce(a = 1, x IN [] | 1, @)",
            "RETURN normalize('a', @)",
            "RETURN normalize('a', list < @ > list)",
            "RETURN [x IN [] WHERE x IS :: INT | list[@]]",
        ] {
            for dialect in DIALECTS {
                let result = analyze_fixture_query(dialect, &template.replace('@', "evil()"));
                let is_named =
                    result.diagnostics.iter().any(|error| error.message.starts_with("`evil` is not a function"));
                assert!(is_named && !result.read_only, "{template}");
            }
        }
    }

    #[test]
    fn an_unknown_function_is_reported_in_syntax_of_one_engine() {
        for (dialect, template) in [
            (Neo4j, "WHEN @ THEN RETURN 1 AS a"),
            (Neo4j, "WHEN true THEN RETURN 1 AS a ELSE { RETURN @ AS a }"),
            (Neo4j, "MATCH (n:Person&!$(@)) RETURN n"),
            (Neo4j, "MATCH ()-[:$any(@)]->() RETURN 1"),
            (Neo4j, "RETURN $n:$(@)"),
            (Neo4j, "MATCH (n) SEARCH n IN (VECTOR INDEX i FOR @ LIMIT 1) RETURN n"),
            (Neo4j, "MATCH (n) SEARCH n IN (VECTOR INDEX i FOR [1] WHERE @ LIMIT 1) RETURN n"),
            (Ultipa, "OPTIONAL { MATCH (n) MATCH (m WHERE @) } RETURN n"),
            (Ultipa, "RETURN 1 AS a NEXT YIELD @ AS b RETURN b"),
        ] {
            let result = analyze_fixture_query(dialect, &template.replace('@', "evil()"));
            assert!(result.diagnostics[0].message.starts_with("`evil` is not") && !result.read_only, "{template}");
        }
    }

    #[test]
    fn only_read_only_procedure_modes_are_allowed() {
        assert_outcomes(
            Neo4j,
            &[
                ("CALL gds.pageRank.stream('g') YIELD nodeId RETURN gds.util.asNode(nodeId)", "ok"),
                ("CALL gds.pageRank.write('g')", "unknown-procedure"),
                ("CALL gds.graph.project('g', '*', '*')", "unknown-procedure"),
                ("CALL apoc.cypher.run('RETURN 1', {})", "unknown-procedure"),
                ("CALL db.labels() YIELD name RETURN name", "unknown-variable"),
            ],
        );
        assert_outcomes(
            Ultipa,
            &[
                ("CALL algo.ktruss.stats({k: 3})", "ok"),
                ("CALL algo.ktruss.write({k: 3}, {db: {property: 'k'}})", "unknown-procedure"),
                ("CALL algo.pagerank({writeProperty: 'rank'})", "not-read-only"),
                ("RETURN to_integer('1'), list_sort([2, 1]), ai.cosine($a, $b)", "ok"),
                ("MATCH (p@ex:Person)-[@ex:knows]->() RETURN [n IN [1] FILTER n > 0], CURRENT_USER.username", "ok"),
                ("RETURN db.reload_stats()", "unknown-function"),
                ("RETURN ai.embed('a')", "unknown-function"),
                ("MATCH (p) OPTIONAL { MATCH (p)->(q) MATCH (q)->(r) } RETURN p, r NEXT YIELD r AS s RETURN s", "ok"),
                ("MATCH (p) OPTIONAL { MATCH (p)->(q) DELETE q } RETURN p", "not-read-only"),
            ],
        );
        assert_outcomes(
            Ladybug,
            &[("RETURN nextval('s')", "unknown-function"), ("CALL read_parquet('f') RETURN *", "unknown-procedure")],
        );
    }

    #[test]
    fn options_and_schema_routines_extend_the_allowlist() {
        let visible = VisibleSchema::unrestricted(Schema { routines: vec!["my.rank".into()], ..create_schema() });
        let context = Context { dialect: Neo4j, visible: Some(&visible), allow: &["my.Slug".into()] };
        assert!(context.analyze("CALL my.rank() YIELD x RETURN my.slug(x)").is_ok());
        assert!(!context.analyze("RETURN my.other(1)").read_only);
    }

    #[test]
    fn function_names_and_arguments_are_fixed_for_the_engine() {
        assert_outcomes(
            Falkordb,
            &[
                ("RETURN lower('A'), round(1.25, 1)", "RETURN toLower('A'), (round((1.25) * 1e1) / 1e1)"),
                ("RETURN left('a')", "wrong-arguments"),
            ],
        );
        assert_outcomes(
            Ladybug,
            &[("RETURN toString(1), date(), round(1.5)", "RETURN to_string(1), current_date(), round(1.5, 0)")],
        );
    }
}
