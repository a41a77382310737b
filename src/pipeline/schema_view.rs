//! The schema as one access policy sees it, with what is compiled from it.

use std::cell::OnceCell;
use std::rc::Rc;

use super::settings::Settings;
use crate::dialect::Dialect;
use crate::error::Result;
use crate::ground::SchemaIndex;
use crate::json::to_json;
use crate::prompt;
use crate::schema::{Annotations, RenderedSchema, Schema, VisibleSchema};
use crate::text::compute_digest;

pub(crate) struct SchemaView {
    pub visible: VisibleSchema,
    index_cache: SchemaIndexCache,
    /// The same tables as a graph.
    #[cfg(feature = "sql")]
    pub graph: Option<(crate::transpile::Mapping, SchemaIndexCache)>,
    fingerprint: OnceCell<String>,
}

/// A schema's rendering and search index, each built on first use.
pub(crate) struct SchemaIndexCache {
    dialect: Dialect,
    annotations: Rc<Annotations>,
    rendered: OnceCell<RenderedSchema>,
    index: OnceCell<SchemaIndex>,
}

/// The part of a view that one language queries.
#[derive(Clone, Copy)]
pub(crate) struct LanguageSchema<'a> {
    pub visible: &'a VisibleSchema,
    cache: &'a SchemaIndexCache,
}

impl<'a> LanguageSchema<'a> {
    pub(crate) fn dialect(self) -> Dialect {
        self.cache.dialect
    }

    pub(crate) fn get_rendered(self) -> &'a RenderedSchema {
        self.cache
            .rendered
            .get_or_init(|| RenderedSchema::new(self.cache.dialect, self.visible, &self.cache.annotations))
    }

    pub(crate) fn get_index(self) -> &'a SchemaIndex {
        self.cache.index.get_or_init(|| SchemaIndex::new(self.get_rendered()))
    }
}

impl SchemaView {
    pub(crate) fn new(dialect: Dialect, schema: &Schema, settings: &Settings) -> Result<Self> {
        let visible = VisibleSchema::new(schema.clone(), &settings.hide, &settings.scope)?;
        let create_cache = |dialect| SchemaIndexCache {
            dialect,
            annotations: settings.annotate.clone(),
            rendered: OnceCell::new(),
            index: OnceCell::new(),
        };
        #[cfg_attr(not(feature = "sql"), expect(unused_mut))]
        let mut view = Self {
            #[cfg(feature = "sql")]
            graph: match settings.graph.as_deref() {
                Some(json) => {
                    let graph_view = (json != "true").then(|| crate::json::from_json(json)).transpose();
                    let graph_view =
                        graph_view.map_err(|error| crate::config::create_invalid_error("graph", &error))?;
                    Some((crate::transpile::Mapping::new(&visible, graph_view.as_ref())?, create_cache(Dialect::Neo4j)))
                }
                None => None,
            },
            visible,
            index_cache: create_cache(dialect),
            fingerprint: OnceCell::new(),
        };
        #[cfg(feature = "sql")]
        {
            let Settings { allow, views, metrics, .. } = settings;
            let options = crate::check::sql::DefinitionOptions { dialect, allow, views, metrics };
            crate::check::sql::add_definitions(&mut view.visible, schema, &options)?;
        }
        Ok(view)
    }

    /// Whether two settings give the same view. Tenants differ in their scope's values, which a view does not hold.
    pub(crate) fn is_shared_by(first: &Settings, second: &Settings) -> bool {
        #[cfg(feature = "sql")]
        if (&first.views, &first.metrics) != (&second.views, &second.metrics)
            || first.allow != second.allow && !(first.views.is_empty() && first.metrics.is_empty())
        {
            return false;
        }
        if !first.scope.iter().zip(&*second.scope).all(|(a, b)| crate::schema::scope::has_same_structure(a, b)) {
            return false;
        }
        (&first.hide, &first.annotate, &first.graph) == (&second.hide, &second.annotate, &second.graph)
            && first.scope.len() == second.scope.len()
    }

    /// The engine's own schema, or with `as_graph` the graph that its tables are mapped to.
    pub(crate) fn get_language_schema(&self, as_graph: bool) -> LanguageSchema<'_> {
        #[cfg(feature = "sql")]
        if let Some((mapping, cache)) = self.graph.as_ref().filter(|_| as_graph) {
            return LanguageSchema { visible: &mapping.graph, cache };
        }
        let _ = as_graph;
        LanguageSchema { visible: &self.visible, cache: &self.index_cache }
    }

    /// A digest of the schema and of the prompt texts.
    pub(crate) fn get_fingerprint(&self) -> &str {
        self.fingerprint.get_or_init(|| {
            #[cfg_attr(not(feature = "sql"), expect(unused_mut))]
            let mut schema = to_json(&self.visible.schema);
            // A view's profile depends on its body.
            #[cfg(feature = "sql")]
            schema.extend(
                (0..self.visible.schema.tables.len())
                    .filter_map(|index| Some(self.visible.definitions.views.get(&index)?.body.as_str())),
            );
            compute_digest(&[self.index_cache.dialect.display_name(), &schema, &prompt::CACHE_KEY_TEMPLATES.concat()])
        })
    }
}
