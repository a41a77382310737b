//! Replaces compared string literals with the stored values that they match. The model never sees those.

use serde::Serialize;
use serde_json::Value;
use tsify::Tsify;

use super::choices::{Choice, load_selection, rank_candidates, save_selection};
use super::context::CallContext;
use super::executor::QueryExecutor;
use super::literal_edits::{build_edit, describe_replacement};
use super::literal_search::{MAX_FIELDS, Member, collect_members, is_first_in_group, is_group_miss, search_members};
use super::lookup_reader::LookupReader;
use super::options::AskOptions;
use super::statement::Statement;
use super::value_lookup::{FieldLookup, push_unique};
use crate::check::{CheckedQuery, Comparison};
use crate::config::OnUnknownValue;
use crate::diagnostic::{Diagnostic, DiagnosticCode, Edit, apply_edits, to_string_indexes};
use crate::dialect::Dialect;
use crate::error::{Error, Result};
use crate::ground::similarity::{MIN_SIMILAR_SCORE, build_match_key, list_spellings};
use crate::ground::values::format_literals;
use crate::language::Language;
use crate::text::{compute_digest, truncate_text};
use crate::trace::{Refinement, StageData};

/// A literal of the model's, and the stored values that the query tests for in its place.
#[derive(Serialize, Tsify)]
pub(crate) struct ResolvedValue {
    column: String,
    literal: String,
    values: Vec<String>,
}

/// A query that may contain stored values. It has no accessor, so it can reach the caller but no prompt or store.
#[derive(Serialize)]
pub(crate) struct ResolvedQuery(String);

impl From<String> for ResolvedQuery {
    fn from(query: String) -> Self {
        Self(query)
    }
}

impl ResolvedQuery {
    /// The statement for this query after `replacements`. Returns `None` where they change nothing.
    pub(crate) fn build_variant(
        &self,
        context: &CallContext,
        language: Language,
        replacements: &[(String, String)],
    ) -> Option<Statement> {
        let query = replacements.iter().fold(self.0.clone(), |query, (from, to)| query.replace(from, to));
        let analysis = (query != self.0).then(|| context.instance.analyze(language, &query))?;
        Statement::build(context, language, &query, &analysis, Value::Null, Some(context.config().max_rows)).ok()
    }

    /// The `help` for an external agent whose `original` differs. It may see stored values, as it gets the rows.
    pub(super) fn suggest_in_place_of(&self, original: &str) -> Option<String> {
        (self.0 != original).then(|| format!("run this instead: {}", self.0))
    }

    /// Converts the byte offsets of `diagnostics` to indexes of this query as a JavaScript string.
    pub(crate) fn convert_offsets(&self, diagnostics: &mut [Diagnostic]) {
        to_string_indexes(&self.0, diagnostics);
    }
}

pub(crate) struct Resolution {
    pub query: ResolvedQuery,
    /// The statement to execute, if a literal was replaced.
    pub statement: Option<Statement>,
    /// The replaced literals, as the model wrote them.
    pub resolved_literals: Vec<String>,
    /// The query's warnings and those of the look-ups, with offsets into `query`.
    pub warnings: Vec<Diagnostic>,
    pub resolved_values: Vec<ResolvedValue>,
    /// If there are any, the query must not run.
    pub choices: Vec<Choice>,
}

impl Resolution {
    pub(crate) fn unchanged(checked: &CheckedQuery) -> Self {
        let (query, warnings) = (ResolvedQuery(checked.text.clone()), checked.analysis.diagnostics.clone());
        Self {
            query,
            statement: None,
            resolved_literals: Vec::new(),
            warnings,
            resolved_values: Vec::new(),
            choices: Vec::new(),
        }
    }

    /// An engine may name a column after its expression, stored value included.
    pub(crate) fn redact_column_names(&self, columns: &mut [String]) {
        if !self.resolved_literals.is_empty() {
            columns.iter_mut().filter(|name| name.contains(['\'', '"'])).for_each(|name| "?".clone_into(name));
        }
    }
}

/// A date with no rows is an ordinary result, not a misspelling.
pub(super) fn is_date(literal: &str) -> bool {
    literal.split(['-', '/']).take(3).filter(|part| part.starts_with(|c: char| c.is_ascii_digit())).count() == 3
}

pub(crate) struct LiteralResolver<'a> {
    pub context: &'a CallContext,
    pub executor: QueryExecutor<'a>,
    pub language: Language,
    /// The question's options, where its caller can be asked to choose.
    pub options: Option<&'a AskOptions>,
}

impl<'a> LiteralResolver<'a> {
    fn get_dialect(&self) -> Dialect {
        self.context.instance.get_check_context(self.language).dialect
    }

    /// Handles the group of `members[first]`, of which nothing matches: applies the user's selection, or returns the
    /// choice to offer.
    async fn clarify_group(
        &self,
        members: &mut [Member<'_>],
        first: usize,
        lookups: &mut [FieldLookup<'_>],
    ) -> Result<Option<Choice>> {
        let form = &members[first].comparison.form;
        let (mut best, mut best_score) = (None, 0);
        for (lookup_index, lookup) in lookups.iter_mut().enumerate() {
            let is_included = |member: &Member| {
                member.comparison.form.group == form.group && member.lookup_index == Some(lookup_index)
            };
            let indexes: Vec<usize> = (first..members.len()).filter(|&index| is_included(&members[index])).collect();
            let literals: Vec<&str> = indexes.iter().map(|&index| members[index].comparison.value.as_str()).collect();
            if literals.iter().all(|literal| is_date(literal)) {
                continue;
            }
            let Some(candidates) = lookup.list_candidates(&literals).await? else { continue };
            let build_id =
                |literal| compute_digest(&[&lookup.field.get_key(), &build_match_key(literal)])[..16].to_owned();
            for (&index, &literal) in indexes.iter().zip(&literals).take(MAX_FIELDS) {
                let id = build_id(literal);
                let selection = match self.options.and_then(|options| options.get_selection(&id)) {
                    Some(values) if values.iter().any(|value| !candidates.contains(value)) => {
                        return Err(Error::config(format!(
                            "Invalid option `choose`: expected `values` of the choice `{id}`, received another value."
                        )));
                    }
                    Some(values) => {
                        let values: Vec<String> =
                            candidates.iter().filter(|value| values.contains(value)).cloned().collect();
                        save_selection(self.context, &id, &values).await?;
                        Some(values)
                    }
                    None if self.options.is_some_and(|options| options.fresh) => None,
                    None => load_selection(self.context, &id, &candidates).await?,
                };
                if selection.is_some() {
                    members[index].matches = selection;
                    return Ok(None);
                }
            }
            let (values, score) = rank_candidates(&literals, &candidates);
            if best.is_none() || score > best_score {
                let (id, column) = (build_id(literals[0]), lookup.field.name.clone());
                (best, best_score) = (Some(Choice { id, column, literal: literals[0].to_owned(), values }), score);
            }
        }
        // Outside a required filter, an absent value is suspect only if a similar one is stored.
        Ok(best.filter(|_| self.options.is_some() && (form.is_required || best_score >= MIN_SIMILAR_SCORE)))
    }

    pub(crate) async fn resolve_literals(&self, checked: &CheckedQuery, max_rows: u32) -> Result<Resolution> {
        let mut resolution = Resolution::unchanged(checked);
        let (comparisons, check_context) =
            (&checked.analysis.comparisons, self.context.instance.get_check_context(self.language));
        let mut reads_cache = !self.options.is_some_and(|options| options.fresh);
        while !comparisons.is_empty() {
            let reader = LookupReader::new(self.context, self.executor, self.language, reads_cache);
            let (mut members, mut lookups) = collect_members(&reader, &check_context, comparisons);
            Box::pin(search_members(&reader, &checked.text, &mut members, &mut lookups)).await?;
            for index in 0..members.len() {
                if self.context.config().on_unknown_value == OnUnknownValue::Clarify
                    && is_first_in_group(&members, index)
                    && is_group_miss(&members, index)
                    && let Some(choice) = Box::pin(self.clarify_group(&mut members, index, &mut lookups)).await?
                    && resolution.choices.iter().all(|other| other.id != choice.id)
                {
                    resolution.choices.push(choice);
                }
            }
            // A cached scan does not justify an empty result, since a value may have been inserted since.
            let is_empty_filter =
                |index: usize| members[index].comparison.form.is_required && is_group_miss(&members, index);
            if reader.has_cache_hit.get() && (0..members.len()).any(is_empty_filter) {
                resolution.choices.clear();
                reads_cache = false;
                continue;
            }
            if resolution.choices.is_empty() {
                self.apply_matches(checked, &members, max_rows, &mut resolution)?;
            }
            break;
        }
        Ok(resolution)
    }

    fn apply_matches(
        &self,
        checked: &CheckedQuery,
        members: &[Member],
        max_rows: u32,
        resolution: &mut Resolution,
    ) -> Result<()> {
        let (instance, dialect) = (&self.context.instance, self.get_dialect());
        let (mut edits, mut descriptions) = (Vec::<Edit>::new(), Vec::new());
        for (index, Member { comparison, column, matches, is_partial, .. }) in members.iter().enumerate() {
            let Comparison { value, span, form, .. } = comparison;
            let literal = dialect.format_string_literal(&truncate_text(value, 80));
            let warnings = &mut resolution.warnings;
            let mut warn = |code, message: String, help: &str| {
                if code != DiagnosticCode::UncheckedValue || warnings.iter().all(|warning| warning.code != code) {
                    warnings.push(Diagnostic::warning(code, span.clone(), message).help(help));
                }
            };
            // A literal that is compared with several columns tests each for the matches of all.
            let mut values: Vec<String> = Vec::new();
            for other in members.iter().filter(|other| other.comparison.span == *span) {
                other.matches.iter().flatten().for_each(|value| push_unique(&mut values, value));
            }
            let is_verbatim = values.iter().all(|stored| stored == value);
            #[cfg(feature = "sql")]
            if is_verbatim {
                edits.extend(super::literal_edits::build_glob_edit(dialect, comparison));
            }
            let no_match_message = format!("no stored `{column}` is {literal}");
            let Some(matches) = matches else {
                let message =
                    format!("{literal} could not be looked up, so it matches only if `{column}` stores it verbatim");
                warn(DiagnosticCode::UncheckedValue, message, "check its spelling");
                continue;
            };
            let is_disjoint = |edit: &Edit| {
                edits.iter().all(|other| other.span.end <= edit.span.start || edit.span.end <= other.span.start)
            };
            // The query itself tests the rows that the search did not read, for the common spellings.
            let mut extended_edit = None;
            if *is_partial && form.get_pattern_operator().is_none() && !values.contains(value) {
                let mut extended = values.clone();
                list_spellings(value).iter().for_each(|spelling| push_unique(&mut extended, spelling));
                extended_edit = build_edit(dialect, &checked.text, comparison, &extended);
            }
            if matches.is_empty() {
                if values.is_empty()
                    && let Some(edit) = extended_edit.filter(is_disjoint)
                {
                    edits.push(edit);
                }
                if is_first_in_group(members, index) && is_group_miss(members, index) {
                    let help = "check its spelling, and that this is the right column";
                    warn(DiagnosticCode::SuspectNoSuchValue, no_match_message, help);
                }
                continue;
            }
            let is_edited = members[..index]
                .iter()
                .any(|other| other.comparison.span == *span && other.matches.is_some() && !other.is_miss());
            if !is_verbatim && !is_edited {
                let edit = extended_edit.or_else(|| build_edit(dialect, &checked.text, comparison, &values));
                let Some(edit) = edit.filter(is_disjoint) else {
                    let help = "it stands for several stored values; test for them with IN";
                    warn(DiagnosticCode::SuspectNoSuchValue, no_match_message, help);
                    continue;
                };
                edits.push(edit);
                descriptions.push(format!("{} for {literal}", format_literals(dialect, &values)));
                let describe =
                    |stored: &String| describe_replacement(&form.encode_value(value), &form.encode_value(stored));
                resolution.resolved_literals.extend(values.iter().map(describe));
            }
            let has_alternatives = members.iter().filter(|other| other.comparison.form.group == form.group).count() > 1;
            if !is_verbatim || has_alternatives && form.get_pattern_operator().is_none() {
                let resolved =
                    ResolvedValue { column: column.clone(), literal: value.clone(), values: matches.clone() };
                resolution.resolved_values.push(resolved);
            }
        }
        if edits.is_empty() {
            return Ok(());
        }

        let query = apply_edits(&checked.text, edits.iter().collect());
        let analysis = instance.analyze(self.language, &query);
        // The original error would quote a stored value.
        let statement = Statement::build(self.context, self.language, &query, &analysis, Value::Null, Some(max_rows))
            .map_err(|error| {
            Error::new(error.code, "The query is invalid with the stored values of its literals.")
        })?;
        if !descriptions.is_empty() {
            let namespace = instance.settings.get_private_namespace();
            instance.shared.add_resolved_literals(&namespace, &resolution.resolved_literals);
            let data = StageData::Refinement { kind: Refinement::Spelling, query: &query, diagnostics: &[] };
            self.context.trace.record(&format!("Used the stored spelling {}", descriptions.join(", ")), data);
        }
        let shift_offset = |offset: usize| {
            let containing = edits.iter().find(|edit| edit.span.start < offset && offset < edit.span.end);
            let offset = containing.map_or(offset, |edit| edit.span.start);
            let preceding = edits.iter().filter(|edit| edit.span.end <= offset);
            preceding.fold(offset, |offset, edit| (offset + edit.text.len()).saturating_sub(edit.span.len()))
        };
        for warning in &mut resolution.warnings {
            (warning.start, warning.end) = (shift_offset(warning.start), shift_offset(warning.end));
        }
        (resolution.query, resolution.statement) = (ResolvedQuery(query), Some(statement));
        Ok(())
    }
}
