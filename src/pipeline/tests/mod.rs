//! The pipeline on in-memory hosts.

#[expect(clippy::unwrap_used, reason = "test support")]
mod memory_host;
mod parameters;
mod records;
mod repair_loop;
