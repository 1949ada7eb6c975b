//! Build results that are committed with a crate: its signatures, or its fatbins too.

mod store;

pub use store::Store;
pub(crate) use store::{load, without_code};
