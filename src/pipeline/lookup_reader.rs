//! Runs the statements that look for stored values, and caches those that scan a large table.

use std::cell::Cell;

use serde_json::Value;

use super::context::CallContext;
use super::executor::QueryExecutor;
use crate::error::Result;
use crate::ground::values::MAX_DISTINCT_VALUES;
use crate::language::Language;
use crate::text::compute_digest;

/// Stored values, or `None` where the look-up failed or exceeded a limit.
pub(super) type Values = Option<Vec<String>>;

pub(super) struct LookupReader<'a> {
    pub context: &'a CallContext,
    executor: QueryExecutor<'a>,
    language: Language,
    /// If false, results are still written to the cache.
    reads_cache: bool,
    pub has_cache_hit: Cell<bool>,
}

impl<'a> LookupReader<'a> {
    pub(super) fn new(
        context: &'a CallContext,
        executor: QueryExecutor<'a>,
        language: Language,
        reads_cache: bool,
    ) -> Self {
        Self { context, executor, language, reads_cache, has_cache_hit: Cell::new(false) }
    }

    /// The key covers the database and the text that it runs, which includes the scope.
    fn build_cache_key(&self, text: &str, params: &Value) -> String {
        let instance = &self.context.instance;
        let version = format!("{} {}", self.context.info.database_epoch, instance.shared.get_schema_version());
        compute_digest(&[&version, &instance.settings.get_store_namespace(), text, &params.to_string()])
    }

    /// The non-null cells of the result, each as text, and its row count.
    pub(super) async fn fetch_cells(&self, query: &str) -> Result<Option<(Vec<String>, usize)>> {
        let Some(statement) = self.executor.build_lookup(self.language, query) else { return Ok(None) };
        let rows = self.executor.fetch_lookup_rows(&statement, MAX_DISTINCT_VALUES).await?;
        Ok(rows.map(|rows| (format_cells(&rows), rows.len())))
    }

    pub(super) async fn fetch_values(&self, query: &str, is_cacheable: bool) -> Result<Values> {
        let statement = is_cacheable.then(|| self.executor.build_lookup(self.language, query)).flatten();
        let key = statement.map(|statement| self.build_cache_key(&statement.text, &statement.params));
        let cache = &self.context.instance.shared.lookup_cache;
        if let Some(values) = key.as_ref().filter(|_| self.reads_cache).and_then(|key| cache.get(key)) {
            self.has_cache_hit.set(true);
            return Ok(Some(values));
        }
        let values = Box::pin(self.fetch_cells(query)).await?.map(|(values, _)| values);
        if let (Some(key), Some(values)) = (key, &values) {
            cache.insert(key, values.clone());
        }
        Ok(values)
    }

    /// The columns of `table` that lead an ordered index. Only the cost of a look-up depends on them.
    #[cfg(feature = "sql")]
    pub(super) async fn list_indexed_columns(&self, table: &crate::schema::Table) -> Result<Vec<String>> {
        let instance = &self.context.instance;
        let Some(query) = crate::ground::index_queries::build_catalog_query(instance.dialect(), table) else {
            return Ok(Vec::new());
        };
        let (cache, key) = (&instance.shared.lookup_cache, self.build_cache_key(&query, &Value::Null));
        if let Some(columns) = cache.get(&key) {
            return Ok(columns);
        }
        let rows = self.context.require_database()?.fetch_rows(&query, &Value::Null, MAX_DISTINCT_VALUES).await;
        let columns = format_cells(&super::executor::classify_lookup_result(rows)?.unwrap_or_default());
        cache.insert(key, columns.clone());
        Ok(columns)
    }
}

/// A value that is not a string is returned as its JSON.
fn format_cells(rows: &[Vec<Value>]) -> Vec<String> {
    let format_cell = |cell: &Value| cell.as_str().map_or_else(|| cell.to_string(), str::to_owned);
    rows.iter().flatten().filter(|cell| !cell.is_null()).map(format_cell).collect()
}
