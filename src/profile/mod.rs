//! Describes how a column's values are encoded, in a closed vocabulary that holds no stored text.

#[cfg(feature = "sql")]
mod actions;
#[cfg(feature = "sql")]
mod conversion;
mod detect;
mod format;
mod graph_rewrite;
#[cfg(feature = "sql")]
mod json_shape;
mod plan;
#[cfg(feature = "sql")]
mod rewrite;
mod sample;
mod source;
#[cfg(feature = "sql")]
mod sql_sample;

pub(crate) use format::Encoding;
pub(crate) use graph_rewrite::plan_graph_decoding;
pub(crate) use plan::{ColumnId, DecodingPlan};
#[cfg(feature = "sql")]
pub(crate) use rewrite::{list_typed_columns, plan_decoding};
pub(crate) use sample::{SamplePlan, is_sampled};
pub(crate) use source::Source;
