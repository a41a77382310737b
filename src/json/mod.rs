//! JSON for the crate's own data. Serialization cannot fail, because every map has string keys.

mod reader;

pub(crate) use reader::from_json;
use serde::Serialize;
use serde_json::Value;
use serde_json::value::RawValue;

pub(crate) fn to_json<T: Serialize + ?Sized>(data: &T) -> String {
    serde_json::to_string(data).unwrap_or_else(|_| unreachable!())
}

pub(crate) fn to_value<T: Serialize + ?Sized>(data: &T) -> Value {
    serde_json::to_value(data).unwrap_or_else(|_| unreachable!())
}

pub(crate) fn to_raw_json<T: Serialize + ?Sized>(data: &T) -> Box<RawValue> {
    serde_json::value::to_raw_value(data).unwrap_or_else(|_| unreachable!())
}
