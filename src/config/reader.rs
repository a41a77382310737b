//! Reads one object of options into several derived structs, and names any option that is invalid or unknown.

use std::cell::Cell;

use serde::de::value::MapDeserializer;
use serde::de::{self, Deserializer, Visitor};
use serde::{Deserialize, forward_to_deserialize_any};
use serde_json::{Map, Value};

use crate::error::{Error, Result};
use crate::text::{truncate_text, words};

/// Options whose values are JavaScript objects. The host consumes them, so they appear here only as suggestions.
/// The host needs its own list before the wasm is loaded, so a test compares the two.
const HOST_OPTIONS: [&str; 14] = [
    "onTrace",
    "metadata",
    "database",
    "dialect",
    "schema",
    "model",
    "store",
    "waitUntil",
    "embed",
    "now",
    "timeZone",
    "wasm",
    "signal",
    "onStage",
];

pub(crate) struct OptionReader<'a> {
    options: &'a Map<String, Value>,
    known_names: Vec<&'static [&'static str]>,
    current_name: Cell<&'a str>,
}

impl<'a> OptionReader<'a> {
    pub(crate) fn new(options: &'a Map<String, Value>) -> Self {
        Self { options, known_names: Vec::new(), current_name: Cell::new("") }
    }

    /// Reads the options that are fields of `T`.
    pub(crate) fn read<T: Deserialize<'a>>(&mut self) -> Result<T> {
        T::deserialize(&mut *self).map_err(|error| create_invalid_error(self.current_name.get(), &error))
    }

    /// Fails if an option was a field of none of the structs read.
    pub(crate) fn reject_unknown(self) -> Result<()> {
        let known_names = || self.known_names.iter().flat_map(|names| names.iter().copied());
        let Some(name) = self.options.keys().find(|name| !known_names().any(|known| known == *name)) else {
            return Ok(());
        };
        let suggestion =
            words::find_nearest(name, &mut known_names().chain(HOST_OPTIONS)).filter(|nearest| nearest != name);
        let help = suggestion.map(|suggestion| format!(" Did you mean `{suggestion}`?")).unwrap_or_default();
        Err(Error::config(format!("`{name}` is not an option here.{help}")))
    }
}

impl<'a> Deserializer<'a> for &mut OptionReader<'a> {
    type Error = serde_json::Error;

    fn deserialize_struct<V: Visitor<'a>>(
        self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> serde_json::Result<V::Value> {
        self.known_names.push(fields);
        let entries = self.options.iter().map(|(name, value)| (name.as_str(), value));
        let mut entries =
            entries.filter(|(name, _)| fields.contains(name)).inspect(|(name, _)| self.current_name.set(name));
        visitor.visit_map(MapDeserializer::new(&mut entries as &mut dyn Iterator<Item = (&'a str, &'a Value)>))
    }

    fn deserialize_any<V: Visitor<'a>>(self, _: V) -> serde_json::Result<V::Value> {
        unreachable!("options are read into structs")
    }

    forward_to_deserialize_any! {
        <W: Visitor<'a>>
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit unit_struct
        newtype_struct seq tuple tuple_struct map enum identifier ignored_any
    }
}

pub(crate) fn create_invalid_error(name: &str, reason: &dyn std::fmt::Display) -> Error {
    // A line and column would refer to JSON that the caller never wrote.
    let reason = reason.to_string();
    let reason = reason.rsplit_once(" at line ").map_or(reason.as_str(), |(reason, _)| reason);
    Error::config(format!("Invalid option `{name}`: {}.", truncate_text(reason, 300)))
}

/// An option that may be absent. Unlike `Option`, it does not read `null` as absent.
pub(crate) struct Override<T>(pub Option<T>);

impl<T> Default for Override<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Override<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        T::deserialize(deserializer).map(|value| Self(Some(value)))
    }
}

impl<T> Override<T> {
    pub(crate) fn apply_to<Field: From<T>>(self, field: &mut Field) {
        if let Some(value) = self.0 {
            *field = value.into();
        }
    }
}

impl<T> Override<Option<T>> {
    pub(crate) fn apply_to_optional<Field: From<T>>(self, field: &mut Option<Field>) {
        if let Some(value) = self.0 {
            *field = value.map(Field::from);
        }
    }
}

/// An integer from `MIN` to `MAX`.
pub(crate) struct Integer<const MIN: u32, const MAX: u32 = { u32::MAX }>(u32);

impl<const MIN: u32, const MAX: u32> From<Integer<MIN, MAX>> for u32 {
    fn from(integer: Integer<MIN, MAX>) -> Self {
        integer.0
    }
}

impl<'de, const MIN: u32, const MAX: u32> Deserialize<'de> for Integer<MIN, MAX> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        parse_integer(&Value::deserialize(deserializer)?, MIN, MAX).map(Self).map_err(de::Error::custom)
    }
}

fn parse_integer(value: &Value, min: u32, max: u32) -> Result<u32, String> {
    let integer = value.as_u64().and_then(|integer| u32::try_from(integer).ok());
    integer.filter(|integer| (min..=max).contains(integer)).ok_or_else(|| match max {
        u32::MAX => format!("expected an integer of at least {min}, received {value}"),
        _ => format!("expected an integer from {min} to {max}, received {value}"),
    })
}

#[cfg(test)]
mod tests {
    use super::HOST_OPTIONS;

    #[test]
    fn host_options_include_every_dependency_of_the_host() {
        let source = include_str!("../../pkg-template/host/session.ts");
        let list = source.split_once("const DEPENDENCY_NAMES = [").and_then(|(_, rest)| rest.split_once(']'));
        for name in list.expect("session.ts declares DEPENDENCY_NAMES").0.split('"').skip(1).step_by(2) {
            assert!(HOST_OPTIONS.contains(&name), "`{name}` is missing from HOST_OPTIONS");
        }
    }
}
