//! Writes what a build produced, and tells Cargo about it.

mod archive;
mod cargo;
mod folder;

pub(crate) use cargo::Script;
pub(crate) use folder::{modules, write_standalone};
