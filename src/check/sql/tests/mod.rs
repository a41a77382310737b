//! Tests of the complete checker. Each rule's unit tests are in its module.

mod diagnostics;
mod guard;
mod limits;
mod names;
mod policy;
