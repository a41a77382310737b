//! Collects the string literals that a query compares with a stored column, for value resolution.

use super::checker::{Checker, Clause, Resolution};
use crate::check::{Comparison, ComparisonForm, Elements, Expansion, Subject};
use crate::dialect::Dialect;
use crate::syntax::sql::tree::{Expr, Kind};
use crate::syntax::sql::{Lexeme, TokenIndex};
use crate::text::folding::fold_text;

const TEXT_FUNCTIONS: &str = "lower upper replace trim ltrim rtrim btrim json_extract json_unquote json_value \
    json_extract_string json_extract_path_text jsonb_extract_path_text";

impl Checker<'_> {
    /// Both operands must already be resolved.
    pub(crate) fn record_equality(&mut self, left: &Expr, right: &Expr) {
        if let (Some(left_fields), Some(right_fields)) = (self.get_row_fields(left), self.get_row_fields(right)) {
            return left_fields.iter().zip(right_fields).for_each(|(left, right)| self.record_equality(left, right));
        }
        let form = self.create_form(left);
        self.record_comparison(left, right, form.clone());
        self.record_comparison(right, left, form);
    }

    /// The form of a comparison whose alternatives share the operand `subject`.
    pub(super) fn create_form(&self, subject: &Expr) -> ComparisonForm {
        let is_required = matches!(self.frame.clause, Clause::Where | Clause::On | Clause::Having);
        ComparisonForm { group: self.get_span(subject).start, is_required, ..ComparisonForm::default() }
    }

    /// The comparisons that were recorded while `expr` was checked. Nothing may have been checked since.
    fn get_comparisons_within(&mut self, expr: &Expr) -> &mut [Comparison] {
        let (span, comparisons) = (self.get_span(expr), &mut self.analysis.comparisons);
        let count = comparisons.iter().rev().take_while(|comparison| span.contains(&comparison.span.start)).count();
        let start = comparisons.len() - count;
        &mut comparisons[start..]
    }

    /// Records a LIKE, and how the literals of a comparison, IN or IS can be expanded.
    #[inline(never)]
    pub(crate) fn record_predicate(&mut self, expr: &Expr) {
        let [subject, first, ..] = &expr.args[..] else { return };
        let operator = subject.last + 1;
        let operator_start = self.tokens.get_span(operator, operator).start;
        let has_word = |words| (operator..first.first).any(|index| self.tokens.is_any_of(index, words));
        let is_negated = has_word("not <> !=") != has_word("distinct");
        let is_bare = first.first == first.last && self.get_string_token(first).is_some();
        let expansion = match expr.kind {
            Kind::Like => {
                let is_word_pattern = |token| {
                    let pattern = self.tokens.get_unquoted_text(token);
                    pattern.contains(char::is_alphabetic) && !pattern.contains('\\')
                };
                if is_bare && expr.args.len() == 2 && has_word("like ilike") && is_word_pattern(first.first) {
                    let operator = if has_word("ilike") { "ILIKE" } else { "LIKE" };
                    let (expansion, form) =
                        (Expansion::Pattern { operator_start, operator }, self.create_form(subject));
                    let is_required = form.is_required && !is_negated;
                    self.record_comparison(
                        subject,
                        first,
                        ComparisonForm { expansion, is_negated, is_required, ..form },
                    );
                }
                return;
            }
            Kind::In(_) if self.get_string_token(subject).is_none() => Expansion::List,
            Kind::Compare(_) if is_bare => Expansion::Equality { operator_start },
            _ => Expansion::Predicate(self.get_span(expr)),
        };
        self.set_expansion(expr, &expr.args, &expansion, is_negated);
    }

    /// Sets `expansion` on the comparisons of `predicate` whose literal is one of `operands`.
    fn set_expansion(&mut self, predicate: &Expr, operands: &[Expr], expansion: &Expansion, is_negated: bool) {
        // Operands are in source order, so their offsets are sorted.
        let literals = operands.iter().filter(|operand| operand.first == operand.last);
        let offsets: Vec<usize> = literals.map(|operand| self.get_span(operand).start).collect();
        for Comparison { span, form, .. } in self.get_comparisons_within(predicate) {
            form.is_required &= !is_negated;
            if offsets.binary_search(&span.start).is_ok() {
                (form.expansion, form.is_negated) = (expansion.clone(), is_negated);
            }
        }
    }

    /// Makes the terms of an OR one group, and the comparisons under NOT optional.
    #[inline(never)]
    pub(crate) fn record_logical_operator(&mut self, expr: &Expr) {
        if matches!(expr.kind, Kind::And) || self.get_comparisons_within(expr).is_empty() {
            return;
        }
        let group = self.get_span(expr).start;
        let is_alternative = |term: &&Expr| {
            matches!(expr.kind, Kind::Or)
                && !matches!(term.kind, Kind::And | Kind::Not | Kind::Exists)
                && !term.args.iter().any(|operand| matches!(operand.kind, Kind::Query(_) | Kind::Row | Kind::And))
        };
        let spans: Vec<_> = expr.args.iter().filter(is_alternative).map(|term| self.get_span(term)).collect();
        let comparisons = self.get_comparisons_within(expr);
        let mut has_literal = vec![false; spans.len()];
        for Comparison { span, form, .. } in comparisons.iter_mut() {
            let index = spans.partition_point(|term| term.end <= span.start);
            if spans.get(index).is_some_and(|term| term.contains(&span.start)) {
                (form.group, has_literal[index]) = (group, true);
            }
        }
        if spans.len() < expr.args.len() || has_literal.contains(&false) {
            comparisons.iter_mut().for_each(|comparison| comparison.form.is_required = false);
        }
    }

    /// Handles `= ANY (…)`, `<> ALL (…)`, array containment and MySQL's `<=>`, which are not `Kind::Compare` nodes.
    #[inline(never)]
    pub(crate) fn record_uncommon_equality(&mut self, expr: &Expr) {
        self.record_json_containment(expr);
        let [left, right] = &expr.args[..] else { return };
        let list = self.unwrap_text_cast(right);
        let is_list = matches!(list.kind, Kind::Array);
        let create_element_form = |checker: &Self, subject| ComparisonForm {
            elements: Some(Elements::Array),
            ..checker.create_form(subject)
        };
        match &expr.kind {
            Kind::Operator(operator) if self.engine.uses_mysql_lexer && self.tokens.is_any_of(*operator, "<=>") => {
                self.record_equality(left, right);
                self.set_expansion(expr, &expr.args, &Expansion::Predicate(self.get_span(expr)), false);
            }
            Kind::Operator(operator) if is_list && self.tokens.is_any_of(*operator, "&& @>") => {
                let is_overlap = self.tokens.is_any_of(*operator, "&&");
                for value in &list.args {
                    self.record_comparison(
                        left,
                        value,
                        create_element_form(self, if is_overlap { left } else { value }),
                    );
                }
                let expansion = if is_overlap { Expansion::List } else { Expansion::Predicate(self.get_span(expr)) };
                self.set_expansion(expr, &list.args, &expansion, false);
            }
            Kind::Call(call) if self.tokens.is_any_of(call.name, "list_contains array_contains list_has array_has") => {
                self.record_comparison(left, right, create_element_form(self, left));
                self.set_expansion(expr, &expr.args, &Expansion::Predicate(self.get_span(expr)), false);
            }
            Kind::Quantified(operator) if self.tokens.is_any_of(*operator, "= == <> !=") => {
                let is_negated = self.tokens.is_any_of(*operator, "<> !=");
                // `= ALL` and `<> ANY` do not test for membership, so more values would change their meaning.
                let is_membership = is_negated == self.tokens.is_any_of(operator + 1, "all");
                let (operands, expansion) = if is_list {
                    list.args.iter().for_each(|value| self.record_equality(left, value));
                    (&list.args, Expansion::List)
                } else {
                    self.record_comparison(right, left, create_element_form(self, left));
                    (&expr.args, Expansion::Predicate(self.get_span(expr)))
                };
                self.set_expansion(
                    expr,
                    operands,
                    if is_membership { &expansion } else { &Expansion::None },
                    is_negated,
                );
            }
            _ => {}
        }
    }

    /// The operand of the case, trim and JSON functions and text casts around it, or else `expr`.
    pub(super) fn unwrap_text_functions<'e>(&self, mut expr: &'e Expr) -> &'e Expr {
        loop {
            let Some((operand, rest)) = expr.args.split_first() else { return expr };
            let is_constant = |argument: &Expr| matches!(argument.kind, Kind::Literal(token) if matches!(self.tokens[token].lexeme, Lexeme::String | Lexeme::Number));
            let is_wrapper = match &expr.kind {
                Kind::Call(call) => self.tokens.is_any_of(call.name, TEXT_FUNCTIONS),
                Kind::Operator(operator) => self.tokens.is_any_of(*operator, "-> ->> #> #>>"),
                Kind::Cast(..) => !std::ptr::eq(self.unwrap_text_cast(expr), expr),
                _ => self.tokens.is_any_of(expr.first, "trim") && self.tokens.is_punctuation(expr.first + 1, b'('),
            };
            if !is_wrapper || !rest.iter().all(is_constant) {
                return expr;
            }
            expr = operand;
        }
    }

    /// Whether `expr` has a JSON type, so that its values are not the text that a literal holds.
    fn returns_json(&self, expr: &Expr) -> bool {
        match &expr.kind {
            Kind::Operator(operator) => self.tokens.is_any_of(*operator, "-> #>"),
            Kind::Call(call) => {
                self.engine.dialect != Dialect::Sqlite && self.tokens.is_any_of(call.name, "json_extract")
            }
            _ => false,
        }
    }

    fn get_row_fields<'e>(&self, row: &'e Expr) -> Option<&'e [Expr]> {
        let is_row =
            matches!(row.kind, Kind::Row) || row.as_call().is_some_and(|call| self.tokens.is_any_of(call.name, "row"));
        is_row.then_some(&row.args)
    }

    /// The operand of a cast to unbounded text or to an array of it, or else `expr`.
    fn unwrap_text_cast<'e>(&self, expr: &'e Expr) -> &'e Expr {
        match (&expr.kind, &expr.args[..]) {
            (Kind::Cast(token_index, _), [inner])
                if self.tokens.is_any_of(*token_index, "text varchar")
                    && !self.tokens.is_punctuation(token_index + 1, b'(') =>
            {
                inner
            }
            _ => expr,
        }
    }

    pub(super) fn get_string_token(&self, value: &Expr) -> Option<TokenIndex> {
        let is_text = |token_index: TokenIndex| self.tokens[token_index].lexeme == Lexeme::String;
        let value = self.unwrap_text_cast(value);
        match value.kind {
            Kind::Literal(token_index) if is_text(token_index) && !is_text(token_index + 1) => Some(token_index),
            Kind::Column(path) if self.get_resolution(value) == Resolution::Text => Some(path.first),
            _ => None,
        }
    }

    fn record_comparison(&mut self, column: &Expr, value: &Expr, mut form: ComparisonForm) {
        let (Some(token_index), Some(visible)) = (self.get_string_token(value), self.visible) else { return };
        let value = self.tokens.get_unquoted_text(token_index);
        let (column, factor) =
            self.get_single_item(column).map_or((column, None), |(item, factor)| (item, Some(factor)));
        let column = match (column.as_call(), &column.args[..]) {
            (Some(call), [column, fallback]) if self.tokens.is_any_of(call.name, "coalesce ifnull") => {
                // A literal that equals the fallback selects NULLs, and one compared with two columns has no unique
                // resolution.
                let Some(fallback) = self.get_string_token(fallback) else { return };
                let fallback = self.tokens.get_unquoted_text(fallback);
                if fallback.len() <= 4 * value.len() && fold_text(&fallback) == fold_text(&value) {
                    return;
                }
                column
            }
            _ => column,
        };
        let operand = self.unwrap_text_functions(column);
        if self.returns_json(column) {
            return;
        }
        let (outer, inner) = (self.get_span(column), self.get_span(operand));
        let text = self.get_text(column);
        form.wrapper = [&text[..inner.start - outer.start], &text[inner.end - outer.start..]].map(str::to_owned);
        let is_field = outer != inner && !matches!(column.kind, Kind::Cast(..));
        let elements = factor.or_else(|| self.find_function_factor(operand)).filter(|_| form.elements.is_none());
        let origin = match self.get_resolution(operand) {
            _ if let Some((slot, elements)) =
                elements.and_then(|factor| self.describe_elements(factor, operand, is_field)) =>
            {
                form.elements = Some(elements);
                self.get_origin(slot)
            }
            Resolution::Column(slot) => {
                if factor.is_none() {
                    form.key_filters = self.list_key_filters(slot);
                }
                self.get_origin(slot)
            }
            Resolution::Output(output) if factor.is_none() => {
                self.frame.shape.outputs.get(output).and_then(|output| output.origin)
            }
            _ => None,
        };
        let Some((table, index)) = origin else { return };
        self.analysis.comparisons.push(Comparison {
            subject: Subject::Table(table),
            column: visible.schema.tables[table].columns[index].name.clone(),
            value: value.into_owned(),
            span: self.tokens.get_span(token_index, token_index),
            form,
        });
    }
}

#[cfg(test)]
mod tests {
    use crate::check::Context;
    use crate::check::sql::testing::*;
    use crate::dialect::Dialect;
    use crate::schema::VisibleSchema;

    #[track_caller]
    fn assert_comparisons(dialects: &[Dialect], query: &str, expected: &str) {
        let visible = VisibleSchema::unrestricted(create_shop_schema());
        for &dialect in dialects {
            let analysis = Context { dialect, visible: Some(&visible), allow: &[] }.analyze(query);
            assert!(analysis.is_ok(), "{dialect:?}: {query}\n{analysis:?}");
            let actual: Vec<_> =
                analysis.comparisons.iter().map(|c| format!("{}={}", c.column, &query[c.span.clone()])).collect();
            assert_eq!(actual.join(" "), expected, "{dialect:?}: {query}");
        }
    }

    #[test]
    fn collects_every_form_of_equality() {
        for (dialects, test, expected) in [
            (
                ALL_DIALECTS,
                "CASE country WHEN 'a' THEN 'x' WHEN 'b' THEN 'y' ELSE 'z' END > 'c'",
                "country='a' country='b'",
            ),
            (ALL_DIALECTS, "coalesce(country, '') = 'a' OR 'b' <> coalesce(name, '-')", "country='a' name='b'"),
            (&[Sqlite, Mysql, Duckdb], "ifnull(country, 'none') IN ('a', 'None')", "country='a'"),
            (&[Sqlite], "country IS 'a' OR name IS NOT 'b' OR name IS NULL", "country='a' name='b'"),
            (&[Sqlite, Postgres, Duckdb], "country IS NOT DISTINCT FROM 'a'", "country='a'"),
            (&[Sqlite, Postgres, Duckdb], "'a' IS DISTINCT FROM country", "country='a'"),
            (
                ALL_DIALECTS,
                "lower(trim(country)) = 'a' OR name NOT LIKE '%b%' OR name LIKE '1%'",
                "country='a' name='%b%'",
            ),
            (&[Mysql], "country <=> 'a'", "country='a'"),
            (ALL_DIALECTS, "(country, 'b') = ('a', name)", "country='a' name='b'"),
            (ALL_DIALECTS, "(country, id) IN (('a', 1), ('b', 2))", "country='a' country='b'"),
            (&[Postgres], "ROW(country, id) = ROW('a', 1)", "country='a'"),
            (&[Postgres, Duckdb], "country = ANY(ARRAY['a', 'b'])", "country='a' country='b'"),
            (&[Postgres, Duckdb], "country <> ALL(ARRAY['a']::text[])", "country='a'"),
            (&[Postgres, Duckdb], "country::text = 'a'::text", "country='a'"),
            (&[Duckdb], "country NOT IN ['a', 'b']", "country='a' country='b'"),
            (
                ALL_DIALECTS,
                "coalesce(country, name) = 'a' OR substr(country, 2) = 'a' OR (country, name) > ('a', 'b')",
                "",
            ),
            (&[Postgres], "country > ANY(ARRAY['a']) OR country LIKE ANY(ARRAY['a']) OR name::varchar(1) = 'a'", ""),
        ] {
            assert_comparisons(dialects, &format!("SELECT 1 FROM customers WHERE {test}"), expected);
        }
    }

    #[test]
    fn traces_unmodified_columns_through_subqueries() {
        let inner = "WITH a(land) AS (SELECT country FROM customers), b AS (SELECT * FROM a)";
        assert_comparisons(
            ALL_DIALECTS,
            &format!("{inner} SELECT 1 FROM (SELECT land AS l FROM b) t WHERE t.l = 'a'"),
            "country='a'",
        );
        assert_comparisons(&[Sqlite, Duckdb], "SELECT country AS land FROM customers WHERE land = 'a'", "country='a'");
        assert_comparisons(
            &[Mysql],
            "SELECT country AS land FROM customers GROUP BY land HAVING land = 'a'",
            "country='a'",
        );
        assert_comparisons(
            ALL_DIALECTS,
            "SELECT 1 FROM (SELECT upper(country) AS l FROM customers) t WHERE l = 'a'",
            "",
        );
        assert_comparisons(
            ALL_DIALECTS,
            "SELECT 1 FROM (SELECT name FROM customers UNION SELECT name FROM products) t WHERE name = 'a'",
            "",
        );
    }
}
