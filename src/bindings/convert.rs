//! Conversions between Rust data and JavaScript values.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_wasm_bindgen::Serializer;
use wasm_bindgen::JsValue;

use crate::config::create_invalid_error;
use crate::error::{Error, Result};
use crate::json::to_json;

const SERIALIZER: Serializer = Serializer::json_compatible();

/// `data` must hold no integer past 2^53. JSON from a model may: see [`to_js_through_json`].
pub(crate) fn to_js(data: &impl Serialize) -> JsValue {
    data.serialize(&SERIALIZER).unwrap_or_else(|_| unreachable!("every integer is safe and every key a string"))
}

/// For traces and a model's JSON. One string crosses the boundary faster than a tree, and may hold any integer.
pub(crate) fn to_js_through_json<T: Serialize + ?Sized>(data: &T) -> JsValue {
    js_sys::JSON::parse(&to_json(data)).unwrap_or_else(|_| unreachable!("serde_json writes valid JSON"))
}

/// `name` identifies the value in an error.
pub(crate) fn from_js<T: DeserializeOwned>(name: &str, value: JsValue) -> Result<T> {
    serde_wasm_bindgen::from_value(value).map_err(|error| {
        let error = js_sys::Error::from(JsValue::from(error));
        create_invalid_error(name, &String::from(error.message()))
    })
}

pub(crate) fn read_string(name: &str, value: &JsValue) -> Result<String> {
    value.as_string().ok_or_else(|| Error::config(format!("`{name}` must be a string.")))
}

/// Only `undefined` counts as absent.
pub(crate) fn read_optional_string(name: &str, value: &JsValue) -> Result<Option<String>> {
    (!value.is_undefined()).then(|| read_string(name, value)).transpose()
}

/// Thrown as an `Error` named "CoreError", so that the host can tell it from a trap.
impl From<Error> for JsValue {
    fn from(error: Error) -> Self {
        let thrown = js_sys::Error::new(&error.message);
        thrown.set_name("CoreError");
        thrown.set_cause(&to_js(&error));
        thrown.into()
    }
}
