//! Loads the profiles of tables, labels and relationship types from memory, the store or a sample.

use std::rc::Rc;

use serde_json::Value;

use super::context::CallContext;
use super::schema_view::SchemaView;
use super::statement::Statement;
use super::table_profile::TableProfile;
use crate::error::{Error, ErrorCode, Result};
use crate::json::to_json;
use crate::memory::{Entry, Slot};
use crate::profile::{ColumnId, SamplePlan, Source};
use crate::schema::{Annotation, Annotations};
use crate::text::compute_digest;

const MAX_PROFILES_IN_MEMORY: usize = 4_096;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sampling {
    Never,
    /// A failed sample is not repeated on the same day, since the question may not need that table.
    ForPrompt,
    /// A timeout is an error, so that load cannot change an answer.
    ForQuery,
    /// Any failure is an error.
    Always,
}

/// The profiles under one call's database, namespace and access policy.
pub(super) struct Profiles<'a> {
    context: &'a CallContext,
    pub view: &'a SchemaView,
    key_prefix: String,
}

impl<'a> Profiles<'a> {
    /// Returns `None` without a schema.
    pub(super) fn new(context: &'a CallContext) -> Option<Self> {
        let instance = &context.instance;
        let view = instance.view.as_deref()?;
        let policy = match instance.is_restricted() {
            true => compute_digest(&[&to_json(&instance.settings.hide), &to_json(&instance.settings.scope)]),
            false => "all".to_owned(),
        };
        let database_id = context.info.database_id.as_deref().unwrap_or_default();
        Some(Self { context, view, key_prefix: ["profile/", &policy, database_id, "/"].concat() })
    }

    pub(super) fn get_source(&self, index: usize) -> Source<'a> {
        Source::new(&self.view.visible.schema, index)
    }

    /// The stored column that a column of one of `views` returns unchanged, or else `id`.
    pub(super) fn get_origin(&self, id: ColumnId) -> ColumnId {
        cfg_select! {
            feature = "sql" => self.view.visible.definitions.get_origin(id),
            _ => id,
        }
    }

    fn build_key(&self, index: usize) -> String {
        format!("{}{index}", self.key_prefix)
    }

    /// The profile that is in memory.
    pub(super) fn get_profile(&self, index: usize) -> Option<Rc<TableProfile>> {
        let context = self.context;
        let key =
            context.config().profile.then(|| context.get_namespace_store().qualify_key(&self.build_key(index)))?;
        let profile = context.instance.shared.profiles.borrow().get(&key).cloned();
        profile.filter(|profile| profile.fingerprint == self.view.get_fingerprint())
    }

    /// With `is_stored`, the profile is also written to the store when the call ends.
    fn set_profile(&self, index: usize, profile: TableProfile, is_stored: bool) {
        let (context, key) = (self.context, self.build_key(index));
        let mut profiles = context.instance.shared.profiles.borrow_mut();
        if profiles.len() >= MAX_PROFILES_IN_MEMORY {
            profiles.clear();
        }
        let qualified_key = context.get_namespace_store().qualify_key(&key);
        if is_stored && context.info.database_id.is_none() {
            let mut entries = context.profile_entries.borrow_mut();
            entries.retain(|entry| entry.key != key);
            entries.push(Entry::new(key, &profile));
        }
        profiles.insert(qualified_key, Rc::new(profile));
    }

    fn is_usable(&self, index: usize, sampling: Sampling) -> bool {
        self.get_profile(index).is_some_and(|profile| match sampling {
            Sampling::Never => true,
            Sampling::Always => false,
            _ if profile.day != self.context.info.today => false,
            Sampling::ForPrompt => !profile.is_empty,
            Sampling::ForQuery => !profile.is_failed,
        })
    }

    /// Brings the profiles of the sources at `indexes` into memory.
    pub(super) async fn load_profiles(&self, mut indexes: Vec<usize>, sampling: Sampling) -> Result<()> {
        let context = self.context;
        indexes.retain(|&index| context.config().profile && !self.is_usable(index, sampling));
        if indexes.is_empty() {
            return Ok(());
        }
        let keys: Vec<String> = indexes.iter().map(|&index| self.build_key(index)).collect();
        // A failing store is reported by the question's own records.
        let slots = match context.info.database_id {
            None => ignore_failure(context.get_namespace_store().get_many(&keys).await)?.unwrap_or_default(),
            Some(_) => Vec::new(),
        };
        for (position, index) in indexes.into_iter().enumerate() {
            let slot = slots.get(position);
            if let Some(profile) = slot.and_then(Slot::parse).filter(|_| !self.is_usable(index, sampling)) {
                self.set_profile(index, profile, false);
            }
            if sampling == Sampling::Never || context.host.database.is_none() || self.is_usable(index, sampling) {
                continue;
            }
            let (fingerprint, day) = (self.view.get_fingerprint().to_owned(), context.info.today.clone());
            let mut profile = TableProfile { fingerprint, day, ..TableProfile::default() };
            let source = self.get_source(index);
            // Under a scope, a look-up in the parent table might not use its index.
            let tests_keys = context.instance.settings.scope.is_empty();
            if let Some(plan) = SamplePlan::new(context.instance.dialect(), &self.view.visible, &source, tests_keys) {
                // LIMIT does not bound the work of a view, so its sample can time out where a query would not.
                let is_required = sampling == Sampling::ForQuery && !source.table.is_some_and(|table| table.view);
                match self.fetch_sample(&plan).await {
                    Ok(rows) => {
                        (profile.columns, profile.undecided) = plan.describe_rows(&self.view.visible, &rows);
                        profile.is_empty = rows.is_empty();
                    }
                    Err(error)
                        if sampling == Sampling::Always
                            || error.is_call_terminated()
                            || is_required && error.code == ErrorCode::Timeout =>
                    {
                        return Err(error);
                    }
                    Err(_) => profile.is_failed = true,
                }
            }
            let is_stored =
                !profile.is_failed && !profile.is_empty && matches!(slot, Some(Slot::Empty | Slot::Record(_)));
            self.set_profile(index, profile, is_stored);
        }
        Ok(())
    }

    async fn fetch_sample(&self, plan: &SamplePlan<'_>) -> Result<Vec<Vec<Value>>> {
        let (context, language) = (self.context, self.context.instance.dialect().language());
        let analysis = context.instance.analyze(language, &plan.query);
        let statement = Statement::build(context, language, &plan.query, &analysis, Value::Null, None)?;
        context.require_database()?.fetch_rows(&statement.text, &statement.params, SamplePlan::MAX_ROWS).await
    }

    /// Samples a column further, if its table's first rows did not decide its format.
    #[cfg(feature = "sql")]
    pub(super) async fn sample_column(&self, (index, field_index): ColumnId) -> Result<()> {
        let source = self.get_source(index);
        let field = source.fields[field_index];
        let profile = self.get_profile(index).filter(|profile| profile.undecided.iter().any(|name| name == field.name));
        let (Some(profile), Some(table)) = (profile, source.table) else { return Ok(()) };
        let mut profile = TableProfile::clone(&profile);
        // The first values that are not NULL may be ambiguous in turn.
        for is_ambiguous in [false, true] {
            if profile.columns.get(field.name).is_some_and(|sampled| !sampled.format.is_empty()) != is_ambiguous {
                continue;
            }
            let plan = SamplePlan::for_column(self.context.instance.dialect(), table, field, is_ambiguous);
            let rows = match self.fetch_sample(&plan).await {
                Err(error) if error.code == ErrorCode::Timeout => return Err(error),
                rows => ignore_failure(rows)?.unwrap_or_default(),
            };
            if rows.is_empty() {
                return Ok(());
            }
            let (mut columns, undecided) = plan.describe_rows(&self.view.visible, &rows);
            profile.columns.entry(field.name.to_owned()).or_default().format =
                columns.pop().unwrap_or_default().1.format;
            if undecided.is_empty() {
                break;
            }
        }
        profile.undecided.retain(|name| name != field.name);
        let is_stored = !profile.is_empty;
        self.set_profile(index, profile, is_stored);
        Ok(())
    }

    /// The application's annotation of a column or property.
    pub(super) fn find_annotation(&self, source: &Source, field_name: &str) -> Option<&'a Annotation> {
        let is_match = |name: &str| {
            name.rsplit_once('.').is_some_and(|(parent, member)| {
                member.eq_ignore_ascii_case(field_name)
                    && source.table.map_or(source.name.eq_ignore_ascii_case(parent), |table| table.is_named(parent))
            })
        };
        let mut annotations = self.context.instance.settings.annotate.iter();
        annotations.find(|(name, _)| is_match(name)).map(|(_, annotation)| annotation)
    }

    /// What `profile` says of a column or property and `annotate` does not.
    pub(super) fn describe_field(
        &self,
        profile: &TableProfile,
        source: &Source,
        field_name: &str,
    ) -> Option<Annotation> {
        let mut sampled = profile.columns.get(field_name)?.clone();
        if let Some(annotation) = self.find_annotation(source, field_name) {
            if !annotation.format.is_empty() {
                sampled.format.clear();
            }
            if !annotation.references.is_empty() {
                sampled.references.clear();
            }
        }
        Some(sampled)
    }

    /// The prompt's note on each field of a source, from the profile that is in memory.
    pub(super) fn list_notes(&self, index: usize) -> Vec<(&'a str, String)> {
        let (source, own_profile, mut notes) = (self.get_source(index), self.get_profile(index), Vec::new());
        for (field_index, field) in source.fields.iter().enumerate() {
            let sampled = match self.get_origin((index, field_index)) {
                (origin, _) if origin == index => {
                    own_profile.as_ref().and_then(|profile| self.describe_field(profile, &source, field.name))
                }
                (origin, origin_index) => self.get_profile(origin).and_then(|profile| {
                    let source = self.get_source(origin);
                    self.describe_field(&profile, &source, source.fields[origin_index].name)
                }),
            };
            notes.extend(
                sampled.map(|sampled| (field.name, sampled.format_note())).filter(|(_, note)| !note.is_empty()),
            );
        }
        notes
    }
}

fn ignore_failure<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.is_call_terminated() => Err(error),
        result => Ok(result.ok()),
    }
}

/// Writes the profiles that a call has sampled. They can be sampled again, so a failure is not reported.
pub(super) async fn store_profiles(context: &CallContext) -> Result<()> {
    ignore_failure(context.get_namespace_store().put(context.profile_entries.take()).await).map(drop)
}

/// Samples every visible table, label and relationship type, and returns what it finds by `table.column`.
pub(crate) async fn profile_tables(context: &CallContext) -> Result<Annotations> {
    context.require_database()?;
    let mut context = context.ensure_schema().await?;
    context.instance.config.profile = true;
    let profiles = Profiles::new(&context).ok_or_else(|| Error::config("`profile` needs a schema."))?;
    let (visible, mut annotations) = (&profiles.view.visible, Annotations::default());
    for index in 0..Source::count(&visible.schema) {
        let source = profiles.get_source(index);
        let is_repeated =
            source.is_relationship && Source::find_relationship(&visible.schema, source.name) != Some(index);
        if is_repeated || source.table.is_some_and(|table| table.view || table.partition) {
            continue;
        }
        profiles.load_profiles(vec![index], Sampling::Always).await?;
        #[cfg(feature = "sql")]
        for field_index in 0..source.fields.len() {
            profiles.sample_column((index, field_index)).await?;
        }
        let schema = source.table.and_then(|table| table.schema.as_ref());
        let schema = schema.filter(|_| visible.find_tables_by_name(source.name).len() > 1);
        let prefix = schema.map(|schema| format!("{schema}.")).unwrap_or_default();
        for (column, annotation) in profiles.get_profile(index).iter().flat_map(|profile| &profile.columns) {
            if *annotation != Annotation::default() {
                annotations.insert(format!("{prefix}{}.{column}", source.name), annotation.clone());
            }
        }
    }
    store_profiles(&context).await?;
    Ok(annotations)
}
