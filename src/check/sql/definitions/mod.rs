//! Views and metrics: compiling them into a schema, and expanding them in a query.

mod compile;
mod expand;
mod grain;

pub(crate) use compile::{DefinitionOptions, add_definitions};
pub(crate) use expand::apply_expansions;
