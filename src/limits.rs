//! Maximum input sizes, enforced before any work is done.

use crate::error::{Error, ErrorCode, Result};

pub(crate) const MAX_QUESTION_BYTES: usize = 32 << 10;
pub(crate) const MAX_QUERY_BYTES: usize = 256 << 10;
pub(crate) const MAX_REPLY_BYTES: usize = 4 << 20;
pub(crate) const MAX_SCHEMA_BYTES: usize = 32 << 20;
pub(crate) const MAX_ROWS: u32 = 25_000;

/// Fails with `too-large` if `bytes`, the size of `input_name`, exceeds `limit`.
pub(crate) fn check_size(input_name: &str, bytes: usize, limit: usize) -> Result<()> {
    if bytes <= limit {
        return Ok(());
    }
    let (size, limit) = (bytes.div_ceil(1024), limit / 1024);
    Err(Error::new(
        ErrorCode::TooLarge,
        format!("The {input_name} is {size} kB, and the limit is {limit} kB. Shorten it."),
    ))
}
