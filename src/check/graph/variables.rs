//! Resolves and declares variables.

use super::checker::{Checker, format_name_list};
use super::value::Value;
use crate::diagnostic::DiagnosticCode;
use crate::dialect::graph::feature;
use crate::syntax::graph::Name;
use crate::text::{WordSet, words};

impl<'a> Checker<'a> {
    pub(super) fn resolve_variable(&mut self, name: &Name) -> Value {
        match self.scope.find_variable(&name.text) {
            Some(index) if !self.scope.is_dropped(index) => {
                let value = self.scope.entries[index].value;
                self.origins.used_origins |= value.origin;
                self.position.record_use(index, &name.span);
                return value;
            }
            Some(_) => {
                let message = format!("`{}` is out of scope after this WITH or RETURN", name.text);
                let help =
                    "after an aggregate or DISTINCT, and in a WITH's WHERE, use only what it lists; add this to it";
                self.report_error(DiagnosticCode::UnknownVariable, &name.span, &message, help);
            }
            None if self.scope.frame.has_unknown_columns => {}
            None if self.spec.supports(&feature::INFINITY) && WordSet("inf infinity nan").contains(&name.text) => {}
            None => self.report_unknown_variable(name),
        }
        Value::default()
    }

    fn report_unknown_variable(&mut self, name: &Name) {
        let message = format!("`{}` is not defined here", name.text);
        if !self.may_suggest() {
            return self.report_error(DiagnosticCode::UnknownVariable, &name.span, &message, "");
        }
        let variables = self.scope.list_variables(self.scope.frame.floor);
        let names = || variables.iter().map(|variable| variable.0);
        // A variable that a WITH has dropped is not a typo for another.
        let words = self.text[..name.span.start].split(|c: char| !c.is_alphanumeric() && !matches!(c, '_' | ':'));
        let occurs_earlier = words.map(|word| word.split(':').next()).any(|word| word == Some(&name.text));
        let help = match words::find_nearest(&name.text, &mut names()) {
            _ if self.scope.find_variable_from(&name.text, 0).is_some() => "import it: `CALL { WITH x … }`".into(),
            Some(suggestion) if !occurs_earlier => format!("did you mean `{suggestion}`?"),
            _ => format!("in scope: {}. A WITH keeps only what it lists", format_name_list(&mut names())),
        };
        self.report_error(DiagnosticCode::UnknownVariable, &name.span, &message, &help);
        let key = name.text.to_ascii_uppercase();
        let mut candidates = names().filter(|other| other.eq_ignore_ascii_case(&name.text));
        if let (Some(unique), None) = (candidates.next(), candidates.next()) {
            if !occurs_earlier {
                self.add_edit(name.span.clone(), &self.spec.quote_identifier(unique));
            }
        } else if matches!(key.as_str(), "CURRENT_DATE" | "CURRENT_TIMESTAMP") {
            self.add_edit(name.span.end..name.span.end, "()");
        }
    }

    /// Declares a variable that may shadow another.
    pub(super) fn shadow_variable(&mut self, name: &'a Name<'a>, value: Value) {
        self.check_hidden_shadowing(name);
        self.scope.push(&name.text, value, None);
    }

    /// Declares a variable, and reports a redeclaration if the engine forbids it.
    pub(super) fn declare_variable(&mut self, name: &'a Name<'a>, value: Value) {
        if !self.spec.supports(&feature::REBINDING) && self.scope.find_variable(&name.text).is_some() {
            self.report_redeclaration(name);
        }
        self.shadow_variable(name, value);
    }

    pub(super) fn report_redeclaration(&mut self, name: &Name) {
        self.report_error(
            DiagnosticCode::VariableConflict,
            &name.span,
            &format!("`{}` is already defined", name.text),
            "use another name",
        );
    }
}

#[cfg(test)]
mod tests {
    use crate::check::graph::testing::*;

    #[test]
    fn variables_are_in_scope_until_a_with_drops_them() {
        assert_outcomes(
            Neo4j,
            &[
                ("MATCH (p:Person)-->(c) WITH p RETURN c", "unknown-variable"),
                ("MATCH (p:Person)-->(c) WITH p ORDER BY c.name WHERE c.name = 'a' RETURN p", "ok"),
                ("MATCH (p:Person) WHERE EXISTS { (p)-->(c) } RETURN c", "unknown-variable"),
                ("MATCH (p:Person) CALL { RETURN p.name AS n } RETURN n", "unknown-variable"),
                ("MATCH (p:Person) CALL (p) { WITH 1 AS x RETURN p.name AS n } RETURN n", "ok"),
                ("RETURN [x IN [1] | x], x", "unknown-variable"),
                ("MATCH (p:Person) UNWIND [1] AS p RETURN p", "variable-conflict"),
                ("MATCH (person:Person) RETURN Person.name", "MATCH (person:Person) RETURN person.name"),
            ],
        );
        assert_outcomes(Ladybug, &[("MATCH (p:Person) RETURN P.name", "ok")]);
    }
}
