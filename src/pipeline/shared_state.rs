//! What `open` creates and every `with` shares.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::lookup_cache::LookupCache;
use super::options::Options;
use super::schema_view::SchemaView;
use super::settings::Settings;
use crate::config::{Config, create_invalid_error};
use crate::dialect::Dialect;
use crate::error::{Error, Result};
use crate::memory::ExampleCache;
use crate::schema::Schema;
use crate::{catalog, limits};

const MAX_VIEWS: usize = 16;
const MAX_RESOLVED_LITERALS: usize = 256;

pub(crate) struct SharedState {
    pub dialect: Dialect,
    pub(super) settings: Settings,
    pub(super) config: Config,
    pub(super) example_cache: ExampleCache,
    /// By key in the store.
    pub(super) profiles: RefCell<std::collections::HashMap<String, Rc<super::table_profile::TableProfile>>>,
    pub(super) lookup_cache: LookupCache,
    /// A schema from the application may omit tables on purpose, so only `refresh` replaces it.
    pub(super) is_schema_given: bool,
    schema: RefCell<Option<Rc<Schema>>>,
    schema_version: Cell<u32>,
    /// The latest literals that were replaced with stored values, each after its namespace.
    resolved_literals: RefCell<Vec<(String, String)>>,
    views: RefCell<Vec<(Settings, Rc<SchemaView>)>>,
}

impl SharedState {
    /// `schema` is DDL, or the JSON of a [`Schema`].
    pub(crate) fn new(dialect: Dialect, options: &Options, schema: Option<&str>) -> Result<Self> {
        if dialect.language() == crate::language::Language::Sql && !cfg!(feature = "sql") {
            return Err(Error::config("\"querywright/graph\" has no SQL. Import from \"querywright\" instead."));
        }
        let mut config = Config::default();
        let settings = Settings::from_open_options(&mut config, options)?;
        let schema = schema.map(|text| parse_schema(dialect, text)).transpose()?;
        Ok(Self {
            dialect,
            settings,
            config,
            example_cache: ExampleCache::default(),
            profiles: RefCell::default(),
            lookup_cache: LookupCache::default(),
            is_schema_given: schema.is_some(),
            schema: RefCell::new(schema.map(Rc::new)),
            schema_version: Cell::new(0),
            resolved_literals: RefCell::default(),
            views: RefCell::default(),
        })
    }

    pub(crate) fn get_schema(&self) -> Option<Rc<Schema>> {
        self.schema.borrow().clone()
    }

    /// How often the schema has been replaced.
    pub(crate) fn get_schema_version(&self) -> u32 {
        self.schema_version.get()
    }

    pub(crate) fn set_schema(&self, schema: Schema) {
        self.schema.replace(Some(Rc::new(schema)));
        self.schema_version.update(|version| version + 1);
        self.views.take();
    }

    pub(super) fn add_resolved_literals(&self, namespace: &str, literals: &[String]) {
        let mut resolved = self.resolved_literals.borrow_mut();
        resolved.extend(literals.iter().map(|literal| (namespace.to_owned(), literal.clone())));
        let excess_count = resolved.len().saturating_sub(MAX_RESOLVED_LITERALS);
        resolved.drain(..excess_count);
    }

    pub(super) fn list_resolved_literals(&self, namespace: &str) -> Vec<String> {
        let resolved = self.resolved_literals.borrow();
        resolved.iter().filter(|(own, _)| own == namespace).map(|(_, literal)| literal.clone()).collect()
    }

    /// Returns `None` where there is no schema.
    pub(super) fn get_view(&self, settings: &Settings) -> Result<Option<Rc<SchemaView>>> {
        let Some(schema) = self.get_schema() else { return Ok(None) };
        let mut views = self.views.borrow_mut();
        if let Some((_, view)) = views.iter().find(|(other, _)| SchemaView::is_shared_by(settings, other)) {
            return Ok(Some(view.clone()));
        }
        let view = Rc::new(SchemaView::new(self.dialect, &schema, settings)?);
        if views.len() == MAX_VIEWS {
            views.remove(0);
        }
        views.push((settings.clone(), view.clone()));
        Ok(Some(view))
    }
}

fn parse_schema(dialect: Dialect, text: &str) -> Result<Schema> {
    limits::check_size("schema", text.len(), limits::MAX_SCHEMA_BYTES)?;
    let text = text.trim_start_matches('\u{feff}');
    if !text.trim_start().starts_with('{') {
        return catalog::parse_schema_ddl(dialect, text);
    }
    let schema: Schema = crate::json::from_json(text).map_err(|error| create_invalid_error("schema", &error))?;
    match dialect.is_sql() {
        true if !schema.nodes.is_empty() => {
            Err(Error::config("`schema` has `nodes`, but a SQL dialect needs `tables`."))
        }
        false if !schema.tables.is_empty() => {
            Err(Error::config("`schema` has `tables`, but a graph dialect needs `nodes`."))
        }
        _ => Ok(schema),
    }
}
