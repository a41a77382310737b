//! The options of `open` and `with` that are data. Each `with` overrides those before it.

use std::rc::Rc;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tsify::Tsify;

use super::options::Options;
use super::user::User;
use crate::config::{Config, OptionReader, Override};
use crate::error::Result;
use crate::json::to_json;
use crate::schema::{Annotations, Scope};
use crate::trace::Example;
use crate::{limits, sort};

/// The fields are reference-counted, so that a copy for one request is cheap.
#[derive(Clone, Default, Serialize, Tsify)]
pub(crate) struct Settings {
    /// Key prefix that isolates one tenant's records in the store.
    #[tsify(type = "string")]
    pub namespace: Rc<String>,
    /// What the data is, for the model.
    #[tsify(type = "string")]
    pub notes: Rc<String>,
    /// By table, label or type, or by `table.column`.
    #[tsify(type = "Record<string, Annotation>")]
    pub annotate: Rc<Annotations>,
    /// What the application's terms mean.
    #[tsify(type = "Record<string, string>")]
    pub glossary: Rc<IndexMap<String, String>>,
    #[tsify(type = "Example[]")]
    pub examples: Rc<Vec<Example>>,
    /// Tables, columns, labels, types and properties that are never shown and never readable.
    #[tsify(type = "string[]")]
    pub hide: Rc<Vec<String>>,
    /// By table, label or `"*"`, the conditions on its rows. Tables and labels that are not listed are hidden.
    #[tsify(type = "Record<string, TableScope>")]
    pub scope: Rc<Vec<Scope>>,
    /// Further functions and procedures that the application allowlists as read-only.
    #[tsify(type = "string[]")]
    pub allow: Rc<Vec<String>>,
    /// Lets a SQL database answer Cypher; true derives the graph from foreign keys.
    #[tsify(type = "boolean | GraphView")]
    pub graph: Option<Rc<String>>,
    /// Named queries that are shown and queried as tables.
    #[cfg(feature = "sql")]
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    #[tsify(type = "Record<string, ViewDefinition>")]
    pub views: Rc<IndexMap<String, crate::schema::ViewDefinition>>,
    /// Named aggregates, written `name()` in a query.
    #[cfg(feature = "sql")]
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    #[tsify(type = "Record<string, MetricDefinition>")]
    pub metrics: Rc<IndexMap<String, crate::schema::MetricDefinition>>,
    /// Not serialized, so that its values reach no cache key.
    #[serde(skip)]
    pub(super) user: Option<Rc<User>>,
    /// How many of the scopes `namespace` was given for. The others extend the store's key prefix.
    #[serde(skip)]
    named_scope_count: usize,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct SettingsPatch {
    namespace: Override<String>,
    notes: Override<String>,
    annotate: Override<Annotations>,
    glossary: Override<IndexMap<String, String>>,
    examples: Override<Vec<Example>>,
    hide: Vec<String>,
    scope: Override<Scope>,
    allow: Override<Vec<String>>,
    graph: Override<Value>,
    #[cfg(feature = "sql")]
    views: Override<IndexMap<String, crate::schema::ViewDefinition>>,
    #[cfg(feature = "sql")]
    metrics: Override<IndexMap<String, crate::schema::MetricDefinition>>,
    user: Override<Value>,
}

impl Settings {
    /// The `namespace` of `open` identifies the application, so a scope that is added later is a new tenant.
    pub(crate) fn from_open_options(config: &mut Config, options: &Options) -> Result<Self> {
        let mut settings = Self::default();
        settings.apply(config, options)?;
        settings.named_scope_count = settings.named_scope_count.min(settings.scope.len());
        Ok(settings)
    }

    /// `hide` and `scope` are added to; every other option is replaced.
    pub(crate) fn apply(&mut self, config: &mut Config, options: &Options) -> Result<()> {
        for (name, value) in options {
            limits::check_size(&format!("option `{name}`"), count_text_bytes(value), limits::MAX_SCHEMA_BYTES)?;
        }
        let mut reader = OptionReader::new(options);
        let patch: SettingsPatch = reader.read()?;
        config.apply(reader.read()?);
        reader.reject_unknown()?;
        if patch.namespace.0.is_some() {
            self.named_scope_count = usize::MAX;
        }
        patch.namespace.apply_to(&mut self.namespace);
        patch.notes.apply_to(&mut self.notes);
        patch.annotate.apply_to(&mut self.annotate);
        patch.glossary.apply_to(&mut self.glossary);
        patch.examples.apply_to(&mut self.examples);
        patch.allow.apply_to(&mut self.allow);
        #[cfg(feature = "sql")]
        patch.views.apply_to(&mut self.views);
        #[cfg(feature = "sql")]
        patch.metrics.apply_to(&mut self.metrics);
        if !patch.hide.is_empty() {
            Rc::make_mut(&mut self.hide).extend(patch.hide);
        }
        if let Some(scope) = patch.scope.0 {
            crate::schema::scope::validate_scope(&scope)?;
            Rc::make_mut(&mut self.scope).push(scope);
        }
        if let Some(user) = patch.user.0 {
            self.user = Some(Rc::new(User::new(user)?));
        }
        if let Some(graph) = patch.graph.0 {
            self.graph = (graph != false).then(|| Rc::new(graph.to_string()));
        }
        Ok(())
    }

    /// Identifies the user within the namespace, for what the instance keeps in memory.
    pub(crate) fn get_private_namespace(&self) -> String {
        self.get_store_namespace() + "\0" + self.user.as_ref().map_or("", |user| &user.id_digest)
    }

    /// The namespace of the stored records: `namespace`, followed by each scope that came without one.
    pub(crate) fn get_store_namespace(&self) -> String {
        let mut namespace = self.namespace.to_string();
        for scope in self.scope.iter().skip(self.named_scope_count) {
            let mut filters: Vec<String> = Vec::new();
            for (table, columns) in scope {
                filters.push(to_json(table));
                filters.extend(
                    columns.iter().map(|(column, value)| to_json(&[table, column]) + &format_scope_value(value)),
                );
            }
            sort::sort_by(&mut filters, String::cmp);
            namespace.extend(["\0", &filters.join("\n")]);
        }
        namespace
    }
}

/// As JSON, with the keys of each `$or` branch sorted.
fn format_scope_value(value: &Value) -> String {
    match value {
        Value::Object(branch) => {
            let mut fields: Vec<_> =
                branch.iter().map(|(key, value)| to_json(key) + &format_scope_value(value)).collect();
            sort::sort_by(&mut fields, String::cmp);
            format!("{{{}}}", fields.join(","))
        }
        Value::Array(items) => format!("[{}]", items.iter().map(format_scope_value).collect::<Vec<_>>().join(",")),
        _ => value.to_string(),
    }
}

fn count_text_bytes(value: &Value) -> usize {
    match value {
        Value::String(text) => text.len(),
        Value::Array(items) => items.iter().map(count_text_bytes).sum(),
        Value::Object(fields) => fields.iter().map(|(name, value)| name.len() + count_text_bytes(value)).sum(),
        _ => 1,
    }
}
