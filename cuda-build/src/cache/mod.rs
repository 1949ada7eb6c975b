//! The content-addressed cache of build steps.

mod inputs;
mod key;
mod store;
mod traced;
mod trim;

pub(crate) use inputs::{Disk, Inputs, Presence, Stamp};
pub(crate) use key::Key;
pub use store::Cache;
pub use trim::Usage;
