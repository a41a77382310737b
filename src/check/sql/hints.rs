//! Diagnostics for unresolved names, with an autofix where exactly one is possible.

use super::checker::{Checker, Clause, Slot};
use crate::diagnostic::{Diagnostic, DiagnosticCode};
use crate::schema::{ForeignKey, Table, VisibleSchema};
use crate::syntax::sql::tree::Path;
use crate::text::LetterCase;
use crate::text::words;

const MAX_LISTED_NAMES: usize = 15;

impl<'a> Checker<'a> {
    pub(crate) fn format_name_list(&self, names: &mut dyn Iterator<Item = &str>) -> String {
        let formatted: Vec<String> =
            names.take(MAX_LISTED_NAMES).map(|name| format!("`{}`", self.quote_identifier(name))).collect();
        formatted.join(", ") + if names.next().is_some() { " and more" } else { "" }
    }

    fn list_sources_in_scope(&self) -> Vec<usize> {
        self.iter_frames().flat_map(|frame| &frame.sources[frame.scope_range.clone()]).copied().collect()
    }

    /// The columns of `sources` whose names satisfy `predicate`.
    fn filter_slots(&self, sources: &[usize], predicate: &dyn Fn(&str) -> bool) -> Vec<Slot> {
        let mut slots = Vec::new();
        for &source in sources {
            let named = self.sources[source].column_names().enumerate().filter(|(_, name)| predicate(name));
            slots.extend(named.map(|(column, _)| Slot { source, column }));
        }
        slots
    }

    pub(crate) fn report_unknown_qualifier(&mut self, qualifier: Path) {
        let (tokens, token_index) = (self.tokens, qualifier.last());
        let (span, name) =
            (tokens.get_span(qualifier.first, token_index), tokens.get_unquoted_text(token_index).replace("\\_", "_"));
        let matches_name = |candidate: Option<usize>| {
            candidate.is_some_and(|candidate| tokens.get_unquoted_text(candidate).eq_ignore_ascii_case(&name))
        };
        let in_scope = self.list_sources_in_scope();
        let mut candidates: Vec<usize> =
            in_scope.iter().copied().filter(|&source| matches_name(self.sources[source].name)).collect();
        if candidates.is_empty() {
            candidates.extend(in_scope.iter().filter(|&&source| matches_name(self.sources[source].original_name)));
        }
        let alias = |source: &usize| self.sources[*source].name.map(|name| tokens.get_raw_text(name));
        let diagnostic = Diagnostic::error(
            DiagnosticCode::UnknownTable,
            span.clone(),
            format!("no table or alias `{name}` is in scope"),
        );
        let diagnostic = match (&candidates[..], candidates.first().and_then(alias)) {
            ([_], Some(alias)) if qualifier.len == 1 => {
                diagnostic.help(format!("use its alias `{alias}`")).edit(span, alias)
            }
            _ if !self.has_diagnostic_capacity() => diagnostic,
            ([], _) if self.frame.sources.iter().any(|&source| matches_name(self.sources[source].name)) => {
                diagnostic.help("ON can reference only tables joined before it, and a subquery in FROM needs LATERAL")
            }
            _ => {
                let table =
                    self.visible.and_then(|visible| Some((visible, *visible.find_tables_by_name(&name).first()?)));
                let aliases: Vec<&str> = if candidates.is_empty() { &in_scope } else { &candidates }
                    .iter()
                    .filter_map(alias)
                    .take(MAX_LISTED_NAMES)
                    .collect();
                match table.filter(|_| candidates.is_empty()) {
                    Some((visible, table)) => {
                        self.record_table(&visible.schema.tables[table]);
                        let join = self.find_join_path(visible, &in_scope, table);
                        diagnostic.help(join.map_or("add it to FROM".into(), |join| format!("join it with {join}")))
                    }
                    None if aliases.is_empty() => diagnostic,
                    None => diagnostic.help(format!("use `{}`", aliases.join("` or `"))),
                }
            }
        };
        self.report_diagnostic(diagnostic);
    }

    /// `source` is the one that the path's qualifier names.
    pub(crate) fn report_unknown_column(&mut self, path: Path, source: Option<usize>) {
        if let (Some(qualifier), None) = (path.qualifier(), source) {
            return self.report_unknown_qualifier(qualifier);
        }
        let (tokens, token_index) = (self.tokens, path.last());
        let (name, span) = (tokens.get_unquoted_text(token_index), tokens.get_span(token_index, token_index));
        let in_scope = self.list_sources_in_scope();
        let searched = source.as_ref().map_or(&in_scope[..], std::slice::from_ref);
        let table_name =
            if let &[only] = searched { self.sources[only].original_name.or(self.sources[only].name) } else { None };
        let message = match table_name {
            Some(table_name) => format!("`{}` has no column `{name}`", tokens.get_unquoted_text(table_name)),
            None if searched.is_empty() => format!("unknown column `{name}`: no table is in scope"),
            None => format!("no table in FROM has a column `{name}`"),
        };
        let diagnostic =
            Diagnostic::error(DiagnosticCode::UnknownColumn, tokens.get_span(path.first, token_index), message);
        let diagnostic = match self.find_corrected_name(&name, searched, path.len == 1) {
            Some(formatted) => diagnostic.help(format!("write `{formatted}`")).edit(span, formatted),
            None if !self.has_diagnostic_capacity() => diagnostic,
            None => {
                Diagnostic { help: self.build_column_help(&name, searched, &in_scope, path.len == 1), ..diagnostic }
            }
        };
        self.report_diagnostic(diagnostic);
    }

    /// The unique name that differs from `name` only in case, in Markdown escapes, in quotes that also enclose its
    /// table, or in the characters substituted for its spaces.
    fn find_corrected_name(&self, name: &str, searched: &[usize], is_unqualified: bool) -> Option<String> {
        let normalized = name.replace("\\_", "_").to_lower_case();
        let is_match = |candidate: &str| candidate != name && candidate.to_lower_case() == normalized;
        let mut names: Vec<&str> = searched
            .iter()
            .flat_map(|&source| self.sources[source].column_names())
            .filter(|candidate| is_match(candidate))
            .collect();
        if is_unqualified && names.is_empty() && matches!(self.frame.clause, Clause::Group | Clause::Order) {
            names.extend(
                self.frame.shape.outputs.iter().map(|output| &*output.name).filter(|candidate| is_match(candidate)),
            );
        }
        // If any table has a column with exactly this name, the query may mean that table.
        let exists =
            |visible: &VisibleSchema| visible.schema.tables.iter().any(|table| table.find_column(name).is_some());
        if names.is_empty() && self.has_diagnostic_capacity() && !self.visible.is_none_or(exists) {
            let remove_separators = |name: &str| name.to_lower_case().replace([' ', '_', '-', '(', ')'], "");
            let normalized = remove_separators(&normalized);
            let columns = searched.iter().flat_map(|&source| self.sources[source].column_names());
            names.extend(columns.filter(|candidate| {
                candidate.len() >= normalized.len()
                    && candidate.contains([' ', '-'])
                    && remove_separators(candidate) == normalized
            }));
        }
        names.dedup();
        if let [only] = names[..] {
            return Some(self.quote_identifier(only))
                .filter(|formatted| self.engine.folds_identifiers || !formatted.eq_ignore_ascii_case(name));
        }
        let (table, column) = name.split_once('.').filter(|_| is_unqualified)?;
        let is_table = |&source: &usize| {
            self.sources[source]
                .name
                .is_some_and(|candidate| self.tokens.get_unquoted_text(candidate).eq_ignore_ascii_case(table))
        };
        Some(self.format_slot(self.find_slot(searched.iter().copied().find(is_table)?, column)?))
    }

    fn build_column_help(
        &mut self,
        name: &str,
        searched: &[usize],
        in_scope: &[usize],
        is_unqualified: bool,
    ) -> Option<String> {
        if is_unqualified
            && self.frame.shape.outputs.iter().any(|output| output.aliased && output.name.eq_ignore_ascii_case(name))
        {
            return Some(
                "that alias is not in scope in this clause; repeat its expression, or compute it in a subquery".into(),
            );
        }
        let normalized = words::normalize_identifier(name);
        let is_similar = |candidate: &str| {
            candidate.len() >= normalized.len()
                && candidate.len() <= 2 * name.len() + 4
                && words::normalize_identifier(candidate) == normalized
        };
        let similar = [searched, in_scope].map(|sources| self.filter_slots(sources, &is_similar));
        if let Some(slots) = similar.iter().find(|slots| !slots.is_empty()) {
            let formatted: Vec<String> = slots.iter().take(3).map(|&slot| self.format_slot(slot)).collect();
            return Some(format!("did you mean `{}`?", formatted.join("` or `")));
        }
        if let Some(visible) = self.visible
            && let Some(help) = self.suggest_other_table(visible, name, in_scope)
        {
            return Some(help);
        }
        let names = || {
            searched
                .iter()
                .flat_map(|&source| self.sources[source].column_names())
                .filter(|candidate| !candidate.is_empty())
        };
        let nearest = words::find_nearest(name, &mut names());
        let slots = self.filter_slots(searched, &|candidate| Some(candidate) == nearest);
        match slots.first() {
            Some(&slot) => Some(format!("did you mean `{}`?", self.format_slot(slot))),
            None if searched.len() == 1 => Some(format!("its columns are {}", self.format_name_list(&mut names()))),
            None => None,
        }
    }

    /// Help that names a table outside the query that has the column, and its join condition.
    fn suggest_other_table(&mut self, visible: &'a VisibleSchema, name: &str, in_scope: &[usize]) -> Option<String> {
        let tables = &visible.schema.tables;
        let is_read = |index: usize| {
            in_scope.iter().any(|&source| self.sources[source].table.is_some_and(|(candidate, _)| candidate == index))
        };
        let candidates: Vec<usize> = (0..tables.len())
            .filter(|&index| tables[index].find_column(name).is_some() && !is_read(index))
            .take(8)
            .collect();
        let join_paths =
            candidates.iter().filter_map(|&index| Some((index, self.find_join_path(visible, in_scope, index)?)));
        let nearest = join_paths.min_by_key(|(_, join_path)| join_path.matches('=').count());
        let table = &tables[nearest.as_ref().map(|(index, _)| *index).or(candidates.first().copied())?];
        self.record_table(table);
        let exists = format!(
            "`{}.{}` exists",
            self.quote_identifier(&table.name),
            self.quote_identifier(&table.find_column(name)?.name)
        );
        Some(nearest.map_or(exists.clone(), |(_, join_path)| format!("{exists}; join it with {join_path}")))
    }

    /// The conditions that join one of `sources` to `target`, directly or through one other table.
    pub(crate) fn find_join_path(&self, visible: &VisibleSchema, sources: &[usize], target: usize) -> Option<String> {
        let tables = &visible.schema.tables;
        let starts = || {
            sources.iter().filter_map(|&source| {
                Some((self.sources[source].table?.0, self.tokens.get_raw_text(self.sources[source].name?)))
            })
        };
        let formatted = |index: usize| self.quote_identifier(&tables[index].name);
        let direct = starts().find_map(|(start, alias)| {
            self.format_join_condition(visible, (start, alias), (target, &formatted(target)))
        });
        direct.or_else(|| {
            let references =
                |from: &Table, to: &Table| from.foreign_keys.iter().any(|key| key.table.eq_ignore_ascii_case(&to.name));
            let is_adjacent = |&index: &usize| {
                references(&tables[index], &tables[target]) || references(&tables[target], &tables[index])
            };
            (0..tables.len()).filter(is_adjacent).take(64).find_map(|middle| {
                let first = starts()
                    .find_map(|start| self.format_join_condition(visible, start, (middle, &formatted(middle))))?;
                Some(format!(
                    "{first} and {}",
                    self.format_join_condition(visible, (middle, &formatted(middle)), (target, &formatted(target)))?
                ))
            })
        })
    }

    /// Formats the foreign key between two `(table index, alias)` pairs as a condition in backticks.
    pub(crate) fn format_join_condition(
        &self,
        visible: &VisibleSchema,
        left: (usize, &str),
        right: (usize, &str),
    ) -> Option<String> {
        let text = |from: &str, key: &ForeignKey, to: &str| {
            let pair = |(candidate, referenced): (&String, &String)| {
                format!("{from}.{} = {to}.{}", self.quote_identifier(candidate), self.quote_identifier(referenced))
            };
            format!("`{}`", key.columns.iter().zip(&key.references).map(pair).collect::<Vec<_>>().join(" AND "))
        };
        [(left, right), (right, left)].into_iter().find_map(|((from, from_name), (to, to_name))| {
            let key =
                visible.schema.tables[from].foreign_keys.iter().find(|key| visible.find_key_target(key) == Some(to))?;
            Some(text(from_name, key, to_name))
        })
    }
}
