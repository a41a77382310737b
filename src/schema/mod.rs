//! Tables and graphs as data, and their rendering for a prompt.

mod data;
#[cfg(feature = "sql")]
mod definitions;
pub(crate) mod graph_scope;
#[cfg(not(feature = "sql"))]
mod no_tables;
mod prose;
mod rendered;
pub(crate) mod scope;
#[cfg(feature = "sql")]
pub(crate) mod table_scope;
mod visible;

pub(crate) use data::*;
#[cfg(feature = "sql")]
pub(crate) use definitions::*;
pub(crate) use rendered::{Annotation, Annotations, Entity, RenderedSchema, estimate_tokens};
pub(crate) use scope::Scope;
pub(crate) use visible::{HiddenNames, VisibleSchema};
