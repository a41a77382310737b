//! Which tables and values a question needs.

mod index;
#[cfg(feature = "sql")]
pub(crate) mod index_queries;
pub(crate) mod phrases;
mod select;
pub(crate) mod similarity;
mod synonyms;
pub(crate) mod values;

pub(crate) use index::SchemaIndex;
pub(crate) use select::{Budget, Selection};
