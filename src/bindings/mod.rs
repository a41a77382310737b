//! The boundary with JavaScript: one export for each operation, and the host traits on JavaScript objects.

mod call;
mod convert;
mod database;
mod exports;
mod host;
mod store;
mod timer;
mod transport;

pub use call::CallHandle;
pub use exports::Core;
