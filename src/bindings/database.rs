//! [`Database`] on a JavaScript adapter.

use serde_json::Value;
use wasm_bindgen::JsValue;
use wasm_bindgen::prelude::wasm_bindgen;

use super::convert::{from_js, to_js};
use super::host::{CallHost, JsHost, Operation};
use crate::error::Result;
use crate::host::{BoxFuture, Database, Query, ResultOptions, ResultSummary};

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(method, js_name = fetchRows)]
    fn fetch_rows(this: &CallHost, query: JsValue) -> JsValue;
    #[wasm_bindgen(method, js_name = runQuery)]
    fn run_query(this: &CallHost, query: JsValue, options: JsValue) -> JsValue;
}

fn to_operation(query: Query) -> Operation {
    Operation { name: "query", timeout_ms: query.timeout_ms }
}

impl Database for JsHost {
    fn fetch_rows<'a>(&'a self, query: Query<'a>) -> BoxFuture<'a, Result<Vec<Vec<Value>>>> {
        Box::pin(async move {
            from_js("database", self.perform(to_operation(query), &|| Ok(self.object.fetch_rows(to_js(&query)))).await?)
        })
    }

    fn run_query<'a>(&'a self, query: Query<'a>, options: ResultOptions<'a>) -> BoxFuture<'a, Result<ResultSummary>> {
        Box::pin(async move {
            let start = || Ok(self.object.run_query(to_js(&query), to_js(&options)));
            from_js("database", self.perform(to_operation(query), &start).await?)
        })
    }
}
