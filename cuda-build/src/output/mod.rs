//! Writes what a build produced, and tells Cargo about it.

mod archive;
mod cargo;
mod cuda_libraries;
pub(crate) mod editor;
pub(crate) mod failure_hooks;
mod folder;
pub(crate) mod prebuilt;
mod provenance;
pub(crate) mod record;
#[cfg(feature = "cli")]
mod save;
mod support_code;
mod watch;
mod without_comments;

pub(crate) use cargo::CargoOutput;
#[cfg(feature = "verify")]
pub(crate) use folder::MANIFEST;
pub(crate) use folder::{OutputLibrary, OutputModule, earlier, modules, write_standalone};
pub(crate) use provenance::{Provenance, Tolerance};
