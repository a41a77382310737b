//! Turns a question in plain language into one read-only SQL, Cypher or ISO GQL query.
//!
//! A module uses only those listed before it in `docs/architecture.md`, and only `bindings` and
//! `text::letter_case` call JavaScript.

// Shared types have fields and variants that only the SQL modules read. The default build reports real dead code.
#![cfg_attr(not(feature = "sql"), allow(dead_code))]

#[cfg(not(fuzzing))]
pub mod bindings;
mod catalog;
mod check;
mod config;
mod diagnostic;
mod dialect;
mod error;
#[cfg(fuzzing)]
pub mod fuzz;
mod ground;
mod host;
mod json;
mod language;
mod limits;
mod memory;
mod message;
mod model;
mod pipeline;
mod profile;
mod prompt;
mod schema;
mod sort;
mod syntax;
mod text;
mod trace;
#[cfg(feature = "sql")]
mod transpile;
