//! The shape of a SQL database.
//!
//! DDL is scanned as tokens, not parsed in full: dumps contain much unsupported syntax that is irrelevant to the schema.

mod check_list;
mod cursor;
mod ddl;
mod dependencies;
mod engine;
mod keys;
mod tokens;
mod types;

pub(crate) use ddl::parse_schema_ddl;
pub(crate) use engine::{estimate_rows_scanned, introspect_schema};
