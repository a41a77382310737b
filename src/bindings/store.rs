//! [`KeyValueStore`] on a JavaScript `Store`.

use js_sys::{Array, Function, JsString, Promise};
use wasm_bindgen::prelude::wasm_bindgen;
use wasm_bindgen::{JsCast, JsValue};

use super::host::{CallHost, JsHost, Operation};
use crate::error::{Error, ErrorCode, Result};
use crate::host::{BoxFuture, KeyValueStore};

const STORE_TIMEOUT_MS: u32 = 10_000;

#[wasm_bindgen]
extern "C" {
    type Store;

    #[wasm_bindgen(method, getter)]
    fn store(this: &CallHost) -> Store;
    #[wasm_bindgen(method, js_name = joinSuffixes)]
    fn join_suffixes(this: &CallHost, keys: &Array, prefix: &str) -> String;
    #[wasm_bindgen(method, catch)]
    fn get(this: &Store, key: &str) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(method, catch)]
    fn put(this: &Store, key: &str, value: &str) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(method, catch)]
    fn delete(this: &Store, key: &str) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(method, catch)]
    fn list(this: &Store, prefix: &str) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(method, getter, js_name = invalidatePrefix)]
    fn invalidate_prefix_method(this: &Store) -> Option<Function>;

    /// An element of the result of `Promise.allSettled`.
    type Settlement;

    #[wasm_bindgen(method, getter)]
    fn status(this: &Settlement) -> JsValue;
    #[wasm_bindgen(method, getter)]
    fn value(this: &Settlement) -> JsValue;
    #[wasm_bindgen(method, getter)]
    fn reason(this: &Settlement) -> JsValue;
}

type StoreRequest<'a> = &'a dyn Fn(&Store, usize) -> Result<JsValue, JsValue>;

impl JsHost {
    /// Starts `count` requests and awaits them all, so that none is still running when a Worker's request ends.
    async fn perform_store_requests(
        &self,
        name: &'static str,
        count: usize,
        request: StoreRequest<'_>,
    ) -> Result<Vec<JsValue>> {
        let operation = Operation { name, timeout_ms: STORE_TIMEOUT_MS };
        let store = self.object.store();
        if count == 1 {
            return Ok(vec![self.perform(operation, &|| request(&store, 0)).await?]);
        }
        let start = || {
            let requests =
                (0..count).map(|index| request(&store, index).unwrap_or_else(|error| Promise::reject(&error).into()));
            Ok(Promise::all_settled(&requests.collect::<Array>()).into())
        };
        let settlements: Array = self.perform(operation, &start).await?.unchecked_into();
        let fulfilled = JsValue::from_str("fulfilled");
        let read = |settlement: Settlement| match settlement.status() == fulfilled {
            true => Ok(settlement.value()),
            false => Err(self.to_error(operation, settlement.reason())),
        };
        settlements.iter().map(|settlement| read(settlement.unchecked_into())).collect()
    }
}

impl KeyValueStore for JsHost {
    fn get_many<'a>(
        &'a self,
        keys: &'a [String],
        max_length: Option<u32>,
    ) -> BoxFuture<'a, Result<Vec<Option<String>>>> {
        Box::pin(async move {
            let values =
                self.perform_store_requests("store.get", keys.len(), &|store, index| store.get(&keys[index])).await?;
            let read = |value: &JsValue| match max_length {
                Some(length) => value.dyn_ref::<JsString>()?.slice(0, length).as_string(),
                None => value.as_string(),
            };
            Ok(values.iter().map(read).collect())
        })
    }

    fn list_suffixes<'a>(&'a self, prefix: &'a str) -> BoxFuture<'a, Result<Vec<String>>> {
        Box::pin(async move {
            let results = self.perform_store_requests("store.list", 1, &|store, _| store.list(prefix)).await?;
            let Some(keys) = results[0].dyn_ref::<Array>() else {
                return Err(Error::new(ErrorCode::Storage, "`store.list` must return an array of keys."));
            };
            // One string crosses the boundary faster than many.
            let lines = self.object.join_suffixes(keys, prefix);
            Ok(lines.lines().map(str::to_owned).collect())
        })
    }

    fn put_many<'a>(&'a self, entries: &'a [(String, String)]) -> BoxFuture<'a, Result<()>> {
        Box::pin(async move {
            let put = |store: &Store, index: usize| store.put(&entries[index].0, &entries[index].1);
            self.perform_store_requests("store.put", entries.len(), &put).await.map(drop)
        })
    }

    fn invalidate_prefix<'a>(&'a self, prefix: &'a str) -> BoxFuture<'a, Result<()>> {
        Box::pin(async move {
            let Some(method) = self.object.store().invalidate_prefix_method() else { return Ok(()) };
            self.perform_store_requests("store.delete", 1, &|store, _| method.call1(store, &prefix.into()))
                .await
                .map(drop)
        })
    }

    fn delete_many<'a>(&'a self, keys: &'a [String]) -> BoxFuture<'a, Result<()>> {
        Box::pin(async move {
            self.perform_store_requests("store.delete", keys.len(), &|store, index| store.delete(&keys[index]))
                .await
                .map(drop)
        })
    }
}
