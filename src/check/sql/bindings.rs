//! Accumulates a rewritten query within size limits. The caller's parameters and the scope's values are renumbered, so
//! that no placeholder can refer to a scope value.

use std::collections::HashMap;

use serde_json::Value;

use crate::diagnostic::Span;
use crate::dialect::sql::SqlDialectSpec;
use crate::error::{Error, ErrorCode, Result};

/// Limit on the combined size of the rewritten text and the values that the rewrite adds.
const MAX_REWRITTEN_BYTES: usize = 4 << 20;

pub(crate) struct Bindings<'a> {
    engine: &'static SqlDialectSpec,
    params: &'a Value,
    pub max_parameters: usize,
    pub text: String,
    pub values: Vec<Value>,
    /// The size of the scope's values, and of each further copy of a caller's value.
    value_bytes: usize,
    /// For each of the caller's placeholders, by its offset in the query, its position among the caller's values.
    positions: HashMap<usize, usize>,
    /// The new number of each placeholder that is already bound.
    numbers: HashMap<String, usize>,
}

impl<'a> Bindings<'a> {
    /// `max_parameters` is the driver's limit, where it is below the engine's.
    pub(crate) fn new(engine: &'static SqlDialectSpec, params: &'a Value, max_parameters: Option<usize>) -> Self {
        Self {
            engine,
            params,
            max_parameters: max_parameters.unwrap_or(engine.max_parameters),
            text: String::new(),
            values: Vec::new(),
            value_bytes: 0,
            positions: HashMap::new(),
            numbers: HashMap::new(),
        }
    }

    pub(crate) fn push_text(&mut self, text: &str) -> Result<()> {
        if self.text.len() + text.len() + self.value_bytes > MAX_REWRITTEN_BYTES {
            return Err(create_limit_error(MAX_REWRITTEN_BYTES >> 20, "MB"));
        }
        self.text += text;
        Ok(())
    }

    /// Binds a scope value.
    pub(crate) fn push_value(&mut self, value: &Value) -> Result<()> {
        self.value_bytes += measure_value(value);
        self.bind_value(value)
    }

    fn bind_value(&mut self, value: &Value) -> Result<()> {
        if self.values.len() == self.max_parameters {
            return Err(create_limit_error(self.max_parameters, "parameters"));
        }
        self.push_placeholder(self.values.len() + 1)?;
        self.values.push(value.clone());
        Ok(())
    }

    fn push_placeholder(&mut self, number: usize) -> Result<()> {
        self.push_text(&if self.engine.uses_numbered_parameters { format!(" ${number} ") } else { " ? ".into() })
    }

    /// Assigns the caller's placeholders their positions. `spans` are in the order of `query`, whereas the rewrite may
    /// repeat a placeholder earlier.
    pub(crate) fn declare_parameters(&mut self, query: &str, spans: &[Span]) {
        let (mut max_position, mut named_positions) = (0_usize, HashMap::new());
        for span in spans {
            let placeholder = &query[span.clone()];
            let next = placeholder[1..].parse().unwrap_or(max_position.saturating_add(1));
            let position =
                if placeholder.len() == 1 { next } else { *named_positions.entry(placeholder).or_insert(next) };
            max_position = max_position.max(position);
            self.positions.insert(span.start, position);
        }
    }

    /// Binds the caller's value for the declared placeholder at `span` of `query`.
    pub(crate) fn push_parameter(&mut self, query: &str, span: Span) -> Result<()> {
        let (position, placeholder) = (self.positions[&span.start], &query[span]);
        let name = &placeholder[1..];
        let number = self.numbers.get(placeholder).copied().filter(|_| !name.is_empty());
        // PostgreSQL treats two uses of a value as the same expression only if they have the same number.
        if let Some(number) = number.filter(|_| self.engine.uses_numbered_parameters) {
            return self.push_placeholder(number);
        }
        let value = match self.params {
            Value::Object(named) if name.is_empty() => named.get(&position.to_string()),
            Value::Object(named) => named.get(name).or_else(|| named.get(placeholder)),
            params => params.get(position.wrapping_sub(1)),
        };
        let create_missing_error = || {
            Error::new(
                ErrorCode::InvalidQuery,
                format!("The query's parameter {placeholder} has no value in `params`."),
            )
        };
        let value = value.ok_or_else(create_missing_error)?;
        if number.is_some() { self.push_value(value) } else { self.bind_value(value) }?;
        self.numbers.insert(placeholder.into(), self.values.len());
        Ok(())
    }
}

fn measure_value(value: &Value) -> usize {
    value.as_str().map_or_else(|| value.to_string().len(), str::len)
}

fn create_limit_error(limit: usize, unit: &str) -> Error {
    let message = format!(
        "With `hide` and `scope` applied, the query exceeds {limit} {unit}. Reference each table fewer times, for \
         example through a CTE."
    );
    Error::new(ErrorCode::TooLarge, message)
}
