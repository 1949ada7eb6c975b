//! The content-addressed cache of build steps.

mod inputs;
mod key;
#[cfg(feature = "cli")]
mod manage;
mod routes;
mod snapshot;
mod store;
mod temp_dir;
pub(crate) mod temporary;
mod traced;
mod trim;

pub(crate) use inputs::{Inputs, Presence, Stamp};
pub(crate) use key::Digest;
#[cfg(feature = "cli")]
pub use manage::CacheUsage;
pub(crate) use routes::Routes;
pub(crate) use snapshot::{FsSnapshot, Recheck};
pub use store::Cache;
pub(crate) use temp_dir::TempDir;
