//! The shared state under one set of options: all that is needed to check a query.

use std::rc::Rc;

use super::options::Options;
use super::schema_view::{LanguageSchema, SchemaView};
use super::settings::Settings;
use super::shared_state::SharedState;
use crate::check::{self, Analysis, CheckedQuery, Context};
use crate::config::Config;
#[cfg(feature = "sql")]
use crate::diagnostic::{Diagnostic, DiagnosticCode};
use crate::dialect::Dialect;
use crate::error::{Error, Result};
use crate::language::Language;
use crate::prompt;

#[derive(Clone)]
pub(crate) struct Instance {
    pub(super) shared: Rc<SharedState>,
    pub(super) settings: Settings,
    pub config: Config,
    /// Absent where there is no schema.
    pub(super) view: Option<Rc<SchemaView>>,
}

impl Instance {
    /// `overrides` are the options of each `with` and `configure`, in order.
    pub(crate) fn new(shared: Rc<SharedState>, overrides: &[Options]) -> Result<Self> {
        let (mut settings, mut config) = (shared.settings.clone(), shared.config.clone());
        overrides.iter().try_for_each(|options| settings.apply(&mut config, options))?;
        let instance = Self { shared, settings, config, view: None };
        instance.validate_options()?;
        instance.with_current_schema()
    }

    pub(super) fn with_current_schema(self) -> Result<Self> {
        let Some(view) = self.shared.get_view(&self.settings)? else { return Ok(self) };
        Ok(Self { view: Some(view), ..self })
    }

    pub(super) fn validate_options(&self) -> Result<()> {
        let (dialect, title) = (self.dialect(), self.dialect().display_name());
        let message = if !dialect.is_sql() && self.settings.graph.is_some() {
            format!("`graph` is for a SQL database, and {title} is a graph already.")
        } else if self.config.max_rows_scanned.is_some_and(|row_count| row_count < 1.0) {
            "Invalid option `maxRowsScanned`: expected a number of at least 1.".to_owned()
        } else if self.config.max_rows_scanned.is_some() && !dialect.supports_row_estimates() {
            format!("`maxRowsScanned` needs the engine's estimate, and {title} has none. Use `queryTimeoutMs`.")
        } else {
            return Ok(());
        };
        Err(Error::config(message))
    }

    /// Fails where an option cannot be enforced without a schema, and there is none.
    pub(crate) fn require_policy_schema(&self) -> Result<()> {
        #[cfg(feature = "sql")]
        if self.view.is_none() && !(self.settings.views.is_empty() && self.settings.metrics.is_empty()) {
            return Err(Error::config("`views` and `metrics` need a schema. Pass `schema` or `database`."));
        }
        if self.view.is_none() && (self.is_restricted() || self.settings.graph.is_some()) {
            return Err(Error::config("`hide`, `scope` and `graph` need a schema. Pass `schema` or `database`."));
        }
        Ok(())
    }

    pub(crate) fn is_restricted(&self) -> bool {
        !self.settings.hide.is_empty() || !self.settings.scope.is_empty()
    }

    pub(crate) fn dialect(&self) -> Dialect {
        self.shared.dialect
    }

    pub(crate) fn list_languages(&self) -> Vec<Language> {
        let cypher = self.settings.graph.as_ref().map(|_| Language::Cypher);
        [self.dialect().language()].into_iter().chain(cypher).collect()
    }

    /// Whether a query in `language` must be transpiled to SQL.
    pub(super) fn is_transpiled(&self, language: Language) -> bool {
        language != self.dialect().language()
    }

    pub(super) fn get_language_schema(&self, language: Language) -> Option<LanguageSchema<'_>> {
        self.view.as_ref().map(|view| view.get_language_schema(self.is_transpiled(language)))
    }

    pub(super) fn mentions_hidden(&self, text: &str) -> bool {
        self.view.as_ref().is_some_and(|view| view.visible.mentions_hidden(text))
    }

    pub(super) fn get_check_context(&self, language: Language) -> Context<'_> {
        let schema = self.get_language_schema(language);
        Context {
            dialect: schema.map_or(self.dialect(), LanguageSchema::dialect),
            visible: schema.map(|schema| schema.visible),
            allow: &self.settings.allow,
        }
    }

    pub(super) fn detect_language(&self, query: &str) -> Language {
        let is_cypher = self.settings.graph.is_some() && prompt::looks_like_cypher(query);
        if is_cypher { Language::Cypher } else { self.dialect().language() }
    }

    pub(super) fn depends_on_today(&self, question: &str, query: &str) -> bool {
        check::depends_on_today(self.get_check_context(self.detect_language(query)).dialect, question, query)
    }

    /// Checks `query` as it is.
    pub(super) fn analyze(&self, language: Language, query: &str) -> Analysis {
        #[cfg_attr(not(feature = "sql"), expect(unused_mut))]
        let mut analysis = self.get_check_context(language).analyze(query);
        #[cfg(feature = "sql")]
        if self.is_transpiled(language) && analysis.is_ok() {
            analysis.diagnostics.extend(self.transpile(query, &serde_json::Value::Null).err().into_iter().flatten());
        }
        analysis
    }

    /// Checks `query` and applies its autofixes.
    pub(crate) fn check(&self, query: &str) -> (Language, CheckedQuery) {
        let language = self.detect_language(query);
        (language, check::check_and_fix(query, &|query| self.analyze(language, query)))
    }

    /// Cypher as SQL that has itself passed the guard.
    #[cfg(feature = "sql")]
    pub(super) fn transpile(
        &self,
        cypher: &str,
        params: &serde_json::Value,
    ) -> Result<(crate::transpile::Sql, Analysis), Vec<Diagnostic>> {
        let (mapping, _) =
            self.view.as_ref().and_then(|view| view.graph.as_ref()).expect("only `graph` adds a language");
        let sql = mapping.to_sql(self.dialect(), cypher, params)?;
        let analysis = self.get_check_context(Language::Sql).analyze(&sql.text);
        if let Some(error) = analysis.diagnostics.iter().find(|diagnostic| diagnostic.is_error()) {
            let message = format!("this cannot be run as SQL ({})", error.message);
            let diagnostic = Diagnostic::error(DiagnosticCode::NotTranslatable, 0..cypher.len(), message);
            return Err(vec![diagnostic.help("write the query in SQL")]);
        }
        Ok((sql, analysis))
    }
}
