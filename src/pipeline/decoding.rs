//! Converts the encoded columns and properties that a model's query uses as dates or numbers.

use indexmap::IndexMap;

use super::attempt_error::AttemptError;
use super::candidate::CandidateQuery;
use super::context::CallContext;
use super::profiles::{Profiles, Sampling};
use crate::check::Analysis;
use crate::diagnostic::{Diagnostic, DiagnosticCode, apply_edits};
use crate::dialect::Dialect;
use crate::error::{ErrorCode, Result};
use crate::profile::{self, ColumnId, DecodingPlan, Encoding, Source, is_sampled};
use crate::text::LetterCase;
use crate::trace::{Refinement, StageData};

/// An edit that overlaps another waits for the next pass. The last pass only lists the conversions.
const MAX_PASSES: usize = 4;
const MAX_GRAPH_SOURCES: usize = 16;

/// The conversions in a query, for finding the values that do not fit them without a scan of their own.
#[derive(Default)]
pub(super) struct MisfitCheck {
    /// Each conversion, and its variant that fails on such a value.
    pub replacements: Vec<(String, String)>,
    /// For when only the query with those variants fails.
    pub warning: Option<Diagnostic>,
}

/// A column or property whose name occurs in the query.
struct MentionedField<'a> {
    id: ColumnId,
    source_name: &'a str,
    name: &'a str,
    is_text: bool,
    /// Empty for plain values, and `None` where no profile or annotation decides it.
    format: Option<String>,
    encoding: Option<Encoding>,
    /// Its sample failed, or further rows may decide its format.
    is_unsettled: bool,
}

impl MentionedField<'_> {
    fn format_name(&self) -> String {
        [self.source_name, ".", self.name].concat()
    }
}

struct Decoder<'a> {
    context: &'a CallContext,
    profiles: Profiles<'a>,
    dialect: Dialect,
    /// The fields that the query may read.
    field_ids: Vec<ColumnId>,
}

impl<'a> Decoder<'a> {
    fn new(context: &'a CallContext, query: &str, analysis: &Analysis) -> Option<Self> {
        let profiles = Profiles::new(context)?;
        let (visible, dialect) = (&profiles.view.visible, context.instance.dialect());
        // Another engine's date function may have an autofix once its argument is converted.
        let has_unknown_function =
            analysis.diagnostics.iter().any(|error| error.code == DiagnosticCode::UnknownFunction);
        let query = (analysis.read_only || has_unknown_function).then(|| query.to_lower_case())?;
        let mut indexes: Vec<usize> = Vec::new();
        if dialect.is_sql() {
            indexes.extend(analysis.tables.iter().flat_map(|name| visible.find_tables_by_name(name)));
        } else {
            let (nodes, relationships) = (visible.schema.nodes.iter(), visible.schema.relationships.iter());
            let names = nodes.map(|node| &node.label).chain(relationships.map(|kind| &kind.name));
            let mut seen = Vec::new();
            for (index, name) in names.enumerate().filter(|(_, name)| query.contains(&name.to_lower_case())) {
                if !seen.contains(&name) && indexes.len() < MAX_GRAPH_SOURCES {
                    seen.push(name);
                    indexes.push(index);
                }
            }
        }
        // `SELECT * … ORDER BY 2` names no column.
        let has_position = query.contains('*')
            && query.split("order by ").skip(1).any(|terms| terms.contains(|c: char| c.is_ascii_digit()));
        let mut field_ids = Vec::new();
        for index in indexes {
            let fields = profiles.get_source(index).fields.into_iter().enumerate();
            let mentioned = fields.filter(|(_, field)| has_position || query.contains(&field.name.to_lower_case()));
            field_ids.extend(mentioned.map(|(field_index, _)| (index, field_index)));
        }
        Some(Self { context, profiles, dialect, field_ids })
    }

    async fn load_profiles(&self, executes: bool) -> Result<()> {
        let mut indexes = Vec::new();
        for (index, field_index) in self.field_ids.iter().map(|&id| self.profiles.get_origin(id)) {
            if !indexes.contains(&index) && is_sampled(self.dialect, &self.profiles.get_source(index), field_index) {
                indexes.push(index);
            }
        }
        self.profiles.load_profiles(indexes, if executes { Sampling::ForQuery } else { Sampling::Never }).await
    }

    fn describe_field(&self, id: ColumnId) -> MentionedField<'a> {
        let (profiles, origin) = (&self.profiles, self.profiles.get_origin(id));
        let (source, origin_source) = (profiles.get_source(id.0), profiles.get_source(origin.0));
        let (field, origin_name) = (source.fields[id.1], origin_source.fields[origin.1].name);
        let find_format = |source: &Source, name| {
            profiles
                .find_annotation(source, name)
                .map(|annotation| annotation.format.clone())
                .filter(|format| !format.is_empty())
        };
        let mut format = find_format(&source, field.name).or_else(|| find_format(&origin_source, origin_name));
        let mut is_unsettled = false;
        if format.is_none()
            && is_sampled(self.dialect, &origin_source, origin.1)
            && let Some(profile) = profiles.get_profile(origin.0)
        {
            is_unsettled = profile.is_failed || profile.undecided.iter().any(|name| name == origin_name);
            let sampled = profiles.describe_field(&profile, &origin_source, origin_name).unwrap_or_default().format;
            format = Some(sampled).filter(|format| !is_unsettled || !format.is_empty());
        }
        let has_native_dates = self.dialect.is_sql() && self.dialect != Dialect::Sqlite;
        let encoding = match format.as_deref().map(|format| Encoding::parse(format, field.is_text())) {
            _ if has_native_dates && field.has_type(&["timestamp", "datetime"]) => {
                Some(Encoding::Timestamp { separator: ' ' })
            }
            Some(None) if self.dialect == Dialect::Sqlite && field.is_text() => Some(Encoding::Text),
            encoding => encoding.flatten(),
        };
        MentionedField {
            id,
            source_name: source.name,
            name: field.name,
            is_text: field.is_text(),
            format,
            encoding,
            is_unsettled,
        }
    }

    fn list_fields(&self) -> Vec<MentionedField<'a>> {
        self.field_ids.iter().map(|&id| self.describe_field(id)).collect()
    }

    #[cfg(feature = "sql")]
    async fn plan_sql(&self, query: &str, executes: bool) -> Result<DecodingPlan> {
        let mut fields = self.list_fields();
        let has_ordering = query.contains(['<', '>']) || query.to_ascii_lowercase().contains("between");
        let is_relevant = |field: &MentionedField| {
            field.is_unsettled || field.encoding.is_some_and(|encoding| encoding != Encoding::Text || has_ordering)
        };
        if !fields.iter().any(is_relevant) {
            return Ok(DecodingPlan::default());
        }
        let check_context = self.context.instance.get_check_context(crate::language::Language::Sql);
        let sets = crate::check::sql::find_value_sets(&check_context, query);
        let typed_columns = profile::list_typed_columns(&sets);
        let unsettled = fields.iter().filter(|field| field.is_unsettled && typed_columns.contains(&field.id));
        let unsettled: Vec<ColumnId> = unsettled.map(|field| field.id).collect();
        if executes && !unsettled.is_empty() {
            for &id in &unsettled {
                self.profiles.sample_column(self.profiles.get_origin(id)).await?;
            }
            fields = self.list_fields();
        }
        let get_encoding = |id| fields.iter().find(|field| field.id == id)?.encoding;
        let mut plan = profile::plan_decoding(self.dialect, query, &sets, &get_encoding);
        for id in unsettled.into_iter().filter(|id| {
            self.profiles.get_profile(self.profiles.get_origin(*id).0).is_some_and(|profile| profile.is_failed)
        }) {
            plan.add_problem(id, "could not be sampled, so it is read as it is stored");
        }
        Ok(plan)
    }

    async fn plan_decoding(&self, query: &str, executes: bool) -> Result<DecodingPlan> {
        #[cfg(feature = "sql")]
        if self.dialect.is_sql() {
            return self.plan_sql(query, executes).await;
        }
        let (fields, _) = (self.list_fields(), executes);
        if fields.iter().all(|field| field.encoding.is_none()) {
            return Ok(DecodingPlan::default());
        }
        let find_encoding = |label: &str, property: &str| {
            let is_match = |field: &&MentionedField| {
                field.name.eq_ignore_ascii_case(property)
                    && (label.is_empty() || field.source_name.eq_ignore_ascii_case(label))
            };
            let encoded = fields.iter().filter(is_match).find(|field| field.encoding.is_some())?;
            // A variable with no label may be of several labels, whose formats differ.
            let is_uniform = fields.iter().filter(is_match).all(|field| field.encoding == encoded.encoding);
            Some((encoded.id, if is_uniform { encoded.encoding? } else { Encoding::OtherDate }))
        };
        Ok(profile::plan_graph_decoding(self.dialect, query, &find_encoding))
    }

    fn format_name(&self, (index, field_index): ColumnId) -> String {
        let source = self.profiles.get_source(index);
        format!("`{}.{}`", source.name, source.fields[field_index].name)
    }
}

/// Adds to `candidate` its conversions, and a warning for each use that they do not cover.
pub(super) async fn decode_columns(
    context: &CallContext,
    executes: bool,
    candidate: &mut CandidateQuery,
) -> Result<MisfitCheck> {
    let instance = &context.instance;
    // The SQL of a Cypher query cannot be edited, so what it needs converted is only reported.
    #[cfg_attr(not(feature = "sql"), expect(unused_mut))]
    let mut transpiled: Option<(String, Analysis)> = None;
    #[cfg(feature = "sql")]
    if instance.is_transpiled(candidate.language) {
        let Ok((sql, analysis)) = instance.transpile(&candidate.checked.text, &serde_json::Value::Null) else {
            return Ok(MisfitCheck::default());
        };
        transpiled = Some((sql.text, analysis));
    }
    let checked = &mut candidate.checked;
    let (query, analysis) =
        transpiled.as_ref().map_or((&checked.text, &checked.analysis), |(text, analysis)| (text, analysis));
    let Some(decoder) = Decoder::new(context, query, analysis) else { return Ok(MisfitCheck::default()) };
    decoder.load_profiles(executes).await?;
    let mut plan = decoder.plan_decoding(query, executes).await?;
    let mut is_fixed = false;
    for _ in 1..MAX_PASSES {
        if plan.edits.is_empty() || transpiled.is_some() {
            break;
        }
        let (_, decoded) = instance.check(&apply_edits(&checked.text, plan.edits.iter().collect()));
        if !decoded.analysis.is_ok() {
            break;
        }
        (checked.text, checked.analysis, is_fixed) = (decoded.text, decoded.analysis, true);
        let previous = std::mem::replace(&mut plan, decoder.plan_decoding(&checked.text, executes).await?);
        previous.problems.into_iter().for_each(|(id, problem)| plan.add_problem(id, problem));
    }
    if is_fixed {
        let data = StageData::Refinement { kind: Refinement::Fix, query: &checked.text, diagnostics: &[] };
        context.trace.record("Fixed: dates and numbers are read in their stored formats", data);
    }
    std::mem::take(&mut plan.converted).into_iter().for_each(|id| plan.add_problem(id, "could not be converted"));
    let create_warning =
        |names: &str, problem| Diagnostic::warning(DiagnosticCode::SuspectFormat, 0..0, format!("{names} {problem}"));
    let warnings = plan.problems.into_iter().map(|(id, problem)| create_warning(&decoder.format_name(id), problem));
    checked.analysis.diagnostics.extend(warnings);

    let (mut check, mut names) = (MisfitCheck::default(), Vec::new());
    for conversion in plan.conversions {
        let name = decoder.format_name(conversion.column);
        names.extend((!names.contains(&name)).then_some(name));
        check.replacements.push((conversion.text, conversion.strict_text));
    }
    let problem = "holds values that do not fit its format, and they are read as NULL";
    check.warning = (!names.is_empty()).then(|| create_warning(&names.join(" or "), problem));
    Ok(check)
}

/// The formats that `candidate` was written for, by `table.column`, where they need a conversion.
pub(super) fn list_formats(context: &CallContext, candidate: &CandidateQuery) -> IndexMap<String, String> {
    let decoder = Decoder::new(context, &candidate.checked.text, &candidate.checked.analysis);
    let fields = decoder.map(|decoder| decoder.list_fields()).unwrap_or_default().into_iter();
    let converted = fields.filter(|field| field.encoding.is_some_and(Encoding::requires_conversion));
    converted.map(|field| (field.format_name(), field.format.unwrap_or_default())).collect()
}

/// Fails where a cached query was written for `formats` that its columns no longer have.
pub(super) async fn verify_formats(
    context: &CallContext,
    executes: bool,
    candidate: &CandidateQuery,
    formats: &IndexMap<String, String>,
) -> Result<(), AttemptError> {
    let checked = &candidate.checked;
    let decoder = (!formats.is_empty()).then(|| Decoder::new(context, &checked.text, &checked.analysis));
    let Some(decoder) = decoder.flatten() else { return Ok(()) };
    decoder.load_profiles(executes).await?;
    let has_changed = |field: &MentionedField| {
        let cached = formats.get(&field.format_name()).map(|format| Encoding::parse(format, field.is_text));
        !field.is_unsettled && field.format.is_some() && cached.is_some_and(|encoding| encoding != field.encoding)
    };
    match decoder.list_fields().into_iter().find(has_changed) {
        Some(field) => Err(AttemptError::new(
            ErrorCode::InvalidQuery,
            format!("The stored format of `{}` has changed.", field.format_name()),
        )),
        None => Ok(()),
    }
}
