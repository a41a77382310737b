//! Turns the recorded patterns into edits. `build_element_predicates` and `build_scope_predicates` decide what an element must satisfy.

use crate::check::graph::checker::Checker;
use crate::check::graph::direction::find_schema_matches;
use crate::check::graph::label_sets::extend_unique;
use crate::check::graph::pattern_sites::{
    ElementSite, MAX_ADDED_BYTES, PathSite, PatternForm, PatternSite, RewriteInput, has_inner_nodes,
};
use crate::check::graph::policy::AccessPolicy;
use crate::check::graph::value::Kind;
use crate::diagnostic::{Diagnostic, DiagnosticCode, Edit, Span};
use crate::dialect::graph::{feature, supports_shortest_path_predicates};
use crate::sort;
use crate::syntax::graph::{Direction, Expr, Label};

const SHORTEST_PATH_HELP: &str =
    "match `p = (a)-[:T*1..5]->(b)` with no shortest-path form, then ORDER BY its length and LIMIT";

struct Rewriter<'c, 'a> {
    checker: &'c Checker<'a>,
    rewrite_input: &'c RewriteInput<'a>,
    policy: AccessPolicy<'a>,
    /// Starts every generated variable, and occurs nowhere in the query.
    prefix: String,
    variable_count: usize,
    added_bytes: usize,
    edits: Vec<Edit>,
    /// Insertions that end a construct, outermost first.
    closers: Vec<Edit>,
}

impl Checker<'_> {
    /// The edits that enforce `hide` and `scope`. Reports a pattern that cannot take its predicates.
    pub(in crate::check::graph) fn build_access_policy_edits(&mut self) -> Vec<Edit> {
        let (Some(confinement), Some(policy)) = (self.rewrite_input.take(), self.policy) else { return Vec::new() };
        let used: std::collections::HashSet<&str> =
            self.text.split("_qw").filter_map(|rest| Some(rest.split_once('_')?.0)).collect();
        let index = (0..=used.len()).find(|index| !used.contains(index.to_string().as_str())).unwrap_or_default();
        let rewriter = Rewriter {
            checker: self,
            rewrite_input: &confinement,
            policy,
            prefix: format!("_qw{index}_"),
            variable_count: 0,
            added_bytes: confinement.added_bytes,
            edits: Vec::new(),
            closers: Vec::new(),
        };
        rewriter.rewrite_query().unwrap_or_else(|error| {
            self.report_diagnostic(*error);
            Vec::new()
        })
    }
}

type RewriteResult<T> = Result<T, Box<Diagnostic>>;

fn reject_pattern<T>(span: &Span, help: &str) -> RewriteResult<T> {
    Err(Diagnostic::error(DiagnosticCode::Hidden, span.clone(), "this could match an element that is not available")
        .help(help)
        .into())
}

impl Rewriter<'_, '_> {
    /// The predicates for the element `variable`. `exposed` has the bits of the hidden properties that the query could
    /// read from it. `is_new` is false where an earlier pattern has already filtered the element.
    fn build_element_predicates(&self, kind: Kind, variable: &str, exposed: u64, is_new: bool) -> Vec<String> {
        let labels = self.policy.list_excluded_labels(kind, exposed, is_new);
        labels.iter().map(|label| self.checker.build_label_exclusion(kind, variable, label)).collect()
    }

    /// The edit that names the anonymous element at `span`.
    fn build_variable_edit(&self, kind: Kind, span: &Span, variable: &str) -> RewriteResult<Edit> {
        let source = self.checker.get_source(span);
        let after_arrow = source.trim_start_matches(['<', '-', '>', ' ']);
        let insert = |offset: usize| Edit::new(offset..offset, format!("{variable} "));
        Ok(match kind {
            // Ultipa lets a path omit a node, whose span is then empty.
            Kind::Node if span.is_empty() => Edit::new(span.clone(), format!("({variable})")),
            Kind::Node => insert(span.start + 1),
            _ if after_arrow.starts_with('[') => insert(span.end - after_arrow.len() + 1),
            _ if after_arrow.is_empty() => {
                let get_head = |head: &'static str| if source.contains(head) { head } else { "" };
                Edit::new(span.clone(), format!("{}-[{variable}]-{}", get_head("<"), get_head(">")))
            }
            _ => return reject_pattern(span, "add a type"),
        })
    }

    fn rewrite_query(mut self) -> RewriteResult<Vec<Edit>> {
        let confinement = self.rewrite_input;
        confinement.patterns.iter().try_for_each(|pattern| self.rewrite_pattern(pattern))?;
        self.edits.extend(confinement.masked_reads.iter().cloned());
        let mut starts: Vec<usize> = self.edits.iter().map(|edit| edit.span.start).collect();
        sort::sort_ascending(&mut starts);
        self.edits.extend(self.closers.drain(..).rev());
        if self.variable_count > 0 {
            self.edits.extend(confinement.stars.iter().map(|(span, names)| Edit::new(span.clone(), names)));
        }
        // A column that is named after its text keeps that name, which must not show a hidden label.
        for span in &confinement.unaliased_columns {
            if starts.get(starts.partition_point(|&start| start < span.start)).is_some_and(|&start| start < span.end) {
                let name = self.checker.get_source(span).replace(['`', '\\'], "");
                self.edits.push(Edit::new(span.end..span.end, format!(" AS `{name}` ")));
            }
        }
        Ok(self.edits)
    }

    fn rewrite_pattern(&mut self, pattern: &PatternSite) -> RewriteResult<()> {
        let (Some(first), Some(last)) = (pattern.paths.first(), pattern.paths.last()) else { return Ok(()) };
        let span = first.path.span.start..last.path.span.end;
        let first_edit = self.edits.len();
        let (mut predicates, mut path_variable) = (Vec::new(), None);
        for site in &pattern.paths {
            path_variable = self.rewrite_path(site, &mut predicates)?;
        }
        if predicates.is_empty() {
            return Ok(());
        }
        let condition = predicates.join(" AND ");
        let (opener, closer) = match (&pattern.form, pattern.filter) {
            (PatternForm::Filterable, Some(Expr { span, .. })) => {
                (Edit::new(span.start..span.start, format!(" {condition} AND (")), Edit::new(span.end..span.end, ")"))
            }
            (PatternForm::Filterable, None) => {
                (Edit::new(span.start..span.start, ""), Edit::new(span.end..span.end, format!(" WHERE {condition} ")))
            }
            (PatternForm::Predicate(outer), _) if self.checker.spec.supports(&feature::SUBQUERY_EXPRESSION) => (
                Edit::new(outer.start..span.start, " EXISTS { MATCH "),
                Edit::new(span.end..outer.end, format!(" WHERE {condition} }}")),
            ),
            (PatternForm::Predicate(_), _) => return reject_pattern(&span, feature::PATTERN_OUTSIDE_ITEM.help),
            (PatternForm::Value, _) if first.path.selector.is_some() => {
                return reject_pattern(&span, "match the path in a MATCH");
            }
            (PatternForm::Value, _) => {
                let variable = path_variable.unwrap_or_else(|| self.ensure_path_variable(first));
                (
                    Edit::new(span.start..span.start, "["),
                    Edit::new(span.end..span.end, format!(" WHERE {condition} | {variable}]")),
                )
            }
        };
        self.edits.insert(first_edit, opener);
        self.closers.push(closer);
        Ok(())
    }

    /// Adds to `predicates` those for the elements of `site`. Returns the path's variable if they use it.
    fn rewrite_path(&mut self, site: &PathSite, predicates: &mut Vec<String>) -> RewriteResult<Option<String>> {
        let confinement = self.rewrite_input;
        let get_exposed = |entity| confinement.exposed.get(&entity).copied().unwrap_or(0);
        let mut inner_exposed = get_exposed(None) & !site.hidden_property_mask;
        let has_tables = !self.checker.spec.supports(&feature::SEVERAL_LABELS);
        let mut has_scoped_hops = false;
        for (index, element) in site.elements.iter().enumerate() {
            let exposed = (get_exposed(None) | get_exposed(Some(element.entity))) & !element.hidden_property_mask;
            let (span, explicit_variable) = (&element.element_pattern.span, element.element_pattern.variable.as_ref());
            if element.is_repeated && element.kind == Kind::Node {
                // One predicate covers the whole path, so it cannot exclude a label that another of its nodes has.
                if !self.policy.list_excluded_labels(Kind::Node, exposed & site.hidden_property_mask, false).is_empty()
                {
                    return reject_pattern(span, "write out each hop");
                }
                inner_exposed |= exposed;
                continue;
            }
            // These are empty for a relationship that repeats, which `hide` assumes can have any type.
            let variable = explicit_variable
                .map_or_else(|| self.peek_variable(), |name| self.checker.get_source(&name.span).into());
            let mut added = Vec::new();
            if element.relationship.is_some_and(|hop| hop.repeat.is_some()) && has_tables {
                self.add_recursive_filter(element)?;
            } else if element.is_repeated || element.relationship.is_some_and(|hop| hop.repeat.is_some()) {
                has_scoped_hops |= !self.build_scope_predicates(element, "").is_empty();
            } else if !element.is_bound {
                added = self.build_scope_predicates(element, &variable);
            }
            // A WHERE applies after a selector has chosen its paths, so it can test only their ends.
            if !added.is_empty() && site.path.selector.is_some() && (1..site.elements.len() - 1).contains(&index) {
                return reject_pattern(span, SHORTEST_PATH_HELP);
            }
            if element.may_have_other_label {
                added.extend(self.build_element_predicates(element.kind, &variable, exposed, !element.is_bound));
            }
            if added.is_empty() {
                continue;
            }
            // A WHERE applies after a selector has chosen its paths.
            if element.kind == Kind::Relationship && site.path.selector.is_some() {
                return reject_pattern(span, "add a type");
            }
            if explicit_variable.is_none() {
                self.variable_count += 1;
                self.edits.push(self.build_variable_edit(element.kind, span, &variable)?);
            }
            self.add_predicates(predicates, added, span)?;
        }
        let item = format!("{}node", self.prefix);
        let mut inner = Vec::new();
        if has_inner_nodes(site.path) {
            inner = self.build_element_predicates(Kind::Node, &item, inner_exposed, true);
            if !has_tables {
                inner.extend(self.checker.build_scope_predicates(Kind::Node, &item, &[], false));
            }
        }
        if inner.is_empty() && !has_scoped_hops {
            return Ok(None);
        }
        // Grafeo would read each relationship of the path as the node with the same id.
        if has_scoped_hops && self.checker.requires_id_checks() {
            return reject_pattern(&site.path.span, "write out each hop");
        }
        // A WHERE applies after a selector has chosen its paths, so it would drop a path where a longer one is correct.
        let is_function = self.checker.get_source(&site.path.span).to_ascii_uppercase().contains("SHORTESTPATH");
        if site.path.selector.is_some()
            && !(is_function && supports_shortest_path_predicates(self.checker.context.dialect))
        {
            return reject_pattern(&site.path.span, SHORTEST_PATH_HELP);
        }
        let variable = self.ensure_path_variable(site);
        let hops = self.checker.build_scope_predicates(Kind::Relationship, &item, &[], false);
        for (function, conditions) in
            [("nodes", inner), ("relationships", if has_scoped_hops { hops } else { Vec::new() })]
        {
            if !conditions.is_empty() {
                let predicate = format!("all({item} IN {function}({variable}) WHERE {})", conditions.join(" AND "));
                self.add_predicates(predicates, vec![predicate], &site.path.span)?;
            }
        }
        Ok(Some(variable))
    }

    fn build_scope_predicates(&self, element: &ElementSite, variable: &str) -> Vec<String> {
        let labels = &self.checker.entities[element.entity].labels;
        match &element.element_pattern.label {
            Some(Label::Name(name)) => {
                let label = labels.iter().find(|label| self.checker.scope.is_same_name(label, &name.text));
                self.checker.build_scope_predicates(element.kind, variable, &[label.unwrap_or(&&*name.text)], true)
            }
            _ => self.checker.build_scope_predicates(element.kind, variable, labels, false),
        }
    }

    /// Puts the predicates of `scope` in Ladybug's filter on a repeated relationship, which applies during the search.
    fn add_recursive_filter(&mut self, element: &ElementSite) -> RewriteResult<()> {
        let Some((hop, repeat)) = element.relationship.and_then(|hop| Some((hop, hop.repeat.as_ref()?))) else {
            return Ok(());
        };
        let entity = &self.checker.entities[element.entity];
        let types = if entity.is_explicit { &entity.labels[..] } else { &[] };
        let mut labels = Vec::new();
        for (_, ends) in find_schema_matches(&self.policy.hidden.graph, types, [&[], &[]], Direction::Right) {
            extend_unique(&mut labels, ends);
        }
        let [relationship, node] = ["hop", "step"].map(|name| format!("{}{name}", self.prefix));
        let mut added = self.checker.build_scope_predicates(Kind::Node, &node, &labels, false);
        added.extend(self.checker.build_scope_predicates(Kind::Relationship, &relationship, types, false));
        if added.is_empty() {
            return Ok(());
        }
        if hop.search.as_ref().is_some_and(|search| search.variables.is_some()) {
            return reject_pattern(&hop.element.span, "remove the filter after `*`, and test the path in WHERE");
        }
        let mut predicates = Vec::new();
        self.add_predicates(&mut predicates, added, &repeat.span)?;
        let filter = format!(" ({relationship}, {node} | WHERE {}) ", predicates.join(" AND "));
        self.edits.push(Edit::new(repeat.span.end..repeat.span.end, filter));
        Ok(())
    }

    fn add_predicates(&mut self, predicates: &mut Vec<String>, added: Vec<String>, span: &Span) -> RewriteResult<()> {
        self.added_bytes += added.iter().map(String::len).sum::<usize>();
        if self.added_bytes > MAX_ADDED_BYTES {
            return Err(Diagnostic::error(
                DiagnosticCode::TooLarge,
                span.clone(),
                "this query has too many node patterns",
            )
            .into());
        }
        predicates.extend(added);
        Ok(())
    }

    /// The name of the next generated variable.
    fn peek_variable(&self) -> String {
        format!("{}{}", self.prefix, self.variable_count)
    }

    /// The variable of the path, which is generated where it has none.
    fn ensure_path_variable(&mut self, site: &PathSite) -> String {
        if let Some(name) = &site.path.variable {
            return self.checker.get_source(&name.span).into();
        }
        let (variable, start) = (self.peek_variable(), site.path.span.start);
        self.variable_count += 1;
        // Grafeo accepts a path variable in a subquery only after MATCH.
        let keyword = if self.checker.text[..start].trim_end().ends_with('{') { "MATCH" } else { "" };
        self.edits.push(Edit::new(start..start, format!("{keyword} {variable} = ")));
        variable
    }
}
