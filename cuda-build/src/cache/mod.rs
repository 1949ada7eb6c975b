//! The content-addressed cache of build steps.

mod disk;
mod inputs;
mod key;
mod routes;
mod store;
pub(crate) mod temporary;
mod traced;
mod trim;

pub(crate) use disk::{Audit, Disk};
pub(crate) use inputs::{Inputs, Presence, Stamp};
pub(crate) use key::Key;
pub(crate) use routes::Routes;
pub use store::Cache;
pub use trim::Usage;
