//! Normalizes keys: matches the case of column names, removes duplicates and drops dangling references.

use std::collections::HashMap;

use super::dependencies::sort_and_dedup;
use crate::schema::{ForeignKey, Table};

pub(crate) fn normalize_keys(tables: &mut [Table]) {
    for table in &mut *tables {
        table.primary_key = resolve_column_names(table, &table.primary_key).unwrap_or_default();
        let unique = std::mem::take(&mut table.unique).into_iter().filter_map(|key| resolve_column_names(table, &key));
        let unique = unique.filter(|key| *key != table.primary_key).map(|key| key.join("\0")).collect();
        table.unique = sort_and_dedup(unique).iter().map(|key| key.split('\0').map(str::to_owned).collect()).collect();
    }
    let qualify_name =
        |schema: &Option<String>, name: &str| format!("{}\0{name}", schema.as_deref().unwrap_or_default());
    let by_name: HashMap<String, usize> = tables
        .iter()
        .enumerate()
        .map(|(table_index, table)| (qualify_name(&table.schema, &table.name), table_index))
        .collect();
    for table_index in 0..tables.len() {
        let mut keys = HashMap::new();
        for key in std::mem::take(&mut tables[table_index].foreign_keys) {
            let target = by_name.get(&qualify_name(&key.schema, &key.table)).map(|&target| &tables[target]);
            if let Some(key) = target.and_then(|target| resolve_foreign_key(&tables[table_index], key, target)) {
                let parts = [key.columns.join("\0"), qualify_name(&key.schema, &key.table), key.references.join("\0")];
                keys.insert(parts.join("\0"), key);
            }
        }
        let order = sort_and_dedup(keys.keys().cloned().collect());
        tables[table_index].foreign_keys = order.iter().filter_map(|name| keys.remove(name)).collect();
    }
}

/// Resolves `names` to the column names of `table`. Returns `None` if `names` is empty or a column is missing.
fn resolve_column_names(table: &Table, names: &[String]) -> Option<Vec<String>> {
    let spelt: Option<Vec<_>> = names.iter().map(|name| Some(table.find_column(name)?.name.clone())).collect();
    spelt.filter(|names| !names.is_empty())
}

fn resolve_foreign_key(table: &Table, key: ForeignKey, target: &Table) -> Option<ForeignKey> {
    let columns = resolve_column_names(table, &key.columns)?;
    let references =
        resolve_column_names(target, if key.references.is_empty() { &target.primary_key } else { &key.references })?;
    (columns.len() == references.len()).then_some(ForeignKey { columns, references, ..key })
}
