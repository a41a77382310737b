//! One namespace's versioned records in the host's key-value store.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::error::{Error, ErrorCode, Result};
use crate::host::KeyValueStore;
use crate::json::{from_json, to_json};
use crate::text::compute_digest;

/// The format that this release writes. A record with a higher version is never read, replaced or deleted.
const VERSION: u32 = 1;
/// Workers KV allows a request 1,000 operations.
const MAX_DELETE_BATCH: usize = 200;
/// Every version's records start with this and then their version, which is all that must be read before a deletion.
const RECORD_START: &str = r#"{"version":"#;

#[derive(Serialize, Deserialize)]
struct Envelope<T> {
    version: u32,
    data: T,
}

/// What is under one key.
pub(crate) enum Slot {
    Empty,
    Record(String),
    NewerVersion,
}

impl Slot {
    fn new(value: Option<String>) -> Self {
        let version = value
            .as_deref()
            .and_then(|value| value.strip_prefix(RECORD_START)?.split([',', '}']).next()?.parse::<u32>().ok());
        match (version, value) {
            (Some(..=VERSION), Some(value)) => Self::Record(value),
            (Some(_), _) => Self::NewerVersion,
            _ => Self::Empty,
        }
    }

    /// Returns `None` for a damaged record too.
    pub(crate) fn parse<T: DeserializeOwned>(&self) -> Option<T> {
        let Self::Record(json) = self else { return None };
        from_json(from_json::<Envelope<&RawValue>>(json).ok()?.data.get()).ok()
    }
}

/// A record to write, under a key without its namespace.
pub(crate) struct Entry {
    pub key: String,
    pub json: String,
}

impl Entry {
    pub(crate) fn new(key: String, data: &impl Serialize) -> Self {
        Self { key, json: to_json(&Envelope { version: VERSION, data }) }
    }

    /// An entry that makes `put` delete the record under `key`.
    pub(crate) fn new_deletion(key: String) -> Self {
        Self { key, json: String::new() }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct RecordStore<'a> {
    store: &'a dyn KeyValueStore,
    namespace_prefix: &'a str,
}

impl<'a> RecordStore<'a> {
    /// The namespace is hashed, so that none is a prefix of another and no key exceeds a store's limit.
    pub(crate) fn build_namespace_prefix(namespace: &str) -> String {
        format!("querywright/{}/", compute_digest(&[namespace]))
    }

    pub(crate) fn new(store: &'a dyn KeyValueStore, namespace_prefix: &'a str) -> Self {
        Self { store, namespace_prefix }
    }

    pub(crate) fn qualify_key(self, key: &str) -> String {
        [self.namespace_prefix, key].concat()
    }

    async fn get_slots(self, keys: &[String], max_length: Option<u32>) -> Result<Vec<Slot>> {
        if keys.is_empty() {
            return Ok(Vec::new());
        }
        let keys: Vec<String> = keys.iter().map(|key| self.qualify_key(key)).collect();
        Ok(self.store.get_many(&keys, max_length).await?.into_iter().map(Slot::new).collect())
    }

    pub(crate) async fn get_many(self, keys: &[String]) -> Result<Vec<Slot>> {
        self.get_slots(keys, None).await
    }

    pub(crate) async fn get(self, key: String) -> Result<Slot> {
        Ok(self.get_many(&[key]).await?.pop().unwrap_or(Slot::Empty))
    }

    /// The keys that start with `prefix`, in order.
    pub(crate) async fn list_keys(self, prefix: &str) -> Result<Vec<String>> {
        let mut keys = self.store.list_suffixes(&self.qualify_key(prefix)).await?;
        keys.iter_mut().for_each(|suffix| suffix.insert_str(0, prefix));
        Ok(keys)
    }

    pub(crate) async fn put(self, entries: Vec<Entry>) -> Result<()> {
        let (mut records, mut deleted_keys) = (Vec::new(), Vec::new());
        for Entry { key, json } in entries {
            if json.is_empty() { deleted_keys.push(key) } else { records.push((self.qualify_key(&key), json)) }
        }
        if !records.is_empty() {
            self.store.put_many(&records).await?;
        }
        if deleted_keys.is_empty() { Ok(()) } else { Box::pin(self.delete(&deleted_keys)).await }
    }

    /// Like `put`, for keys that may be in use. Writes nothing if any holds a record of a newer version.
    pub(crate) async fn replace(self, entries: Vec<Entry>) -> Result<()> {
        let keys: Vec<String> = entries.iter().map(|entry| entry.key.clone()).collect();
        if self.get_many(&keys).await?.iter().any(|slot| matches!(slot, Slot::NewerVersion)) {
            let message = "A newer version of Querywright stored that record. Upgrade to change it.";
            return Err(Error::new(ErrorCode::Storage, message));
        }
        self.put(entries).await
    }

    async fn delete_slots(self, keys: &[String], slots: &[Slot], condition: &dyn Fn(&Slot) -> bool) -> Result<usize> {
        let matching =
            keys.iter().zip(slots).filter(|(_, slot)| !matches!(slot, Slot::NewerVersion) && condition(slot));
        let keys: Vec<String> = matching.map(|(key, _)| self.qualify_key(key)).collect();
        if !keys.is_empty() {
            self.store.delete_many(&keys).await?;
        }
        Ok(keys.len())
    }

    /// Deletes those of `keys` for which `condition` holds, and returns their count.
    pub(crate) async fn delete_if(self, keys: &[String], condition: &dyn Fn(&Slot) -> bool) -> Result<usize> {
        self.delete_slots(keys, &self.get_many(keys).await?, condition).await
    }

    pub(crate) async fn delete(self, keys: &[String]) -> Result<()> {
        for keys in keys.chunks(MAX_DELETE_BATCH) {
            let slots = self.get_slots(keys, Some(RECORD_START.len() as u32 + 12)).await?;
            self.delete_slots(keys, &slots, &|_| true).await?;
        }
        Ok(())
    }

    pub(crate) async fn clear(self) -> Result<()> {
        self.delete(&self.list_keys("").await?).await?;
        self.store.invalidate_prefix(self.namespace_prefix).await
    }

    /// Leaves `max_count` keys under `prefix`. Deletion starts after `start_key`, and wraps around.
    pub(crate) async fn trim(self, prefix: &str, max_count: usize, start_key: &str) -> Result<()> {
        let mut keys = self.list_keys(prefix).await?;
        let excess_count = keys.len().saturating_sub(max_count).min(MAX_DELETE_BATCH);
        let start_index = keys.partition_point(|key| key.as_str() <= start_key);
        keys.rotate_left(start_index);
        self.delete(&keys[..excess_count]).await
    }
}
