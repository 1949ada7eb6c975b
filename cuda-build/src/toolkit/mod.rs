//! Finds a CUDA toolkit and learns how it compiles.

mod dryrun;
mod locate;
mod nvcc;
mod recipe;
mod remedy;
mod script;

pub(crate) use dryrun::SCRATCH;
pub use locate::{Installs, Location};
pub(crate) use nvcc::Nvcc;
pub use nvcc::{Toolkit, Version};
pub(crate) use recipe::{Mode, Recipe, Setting, Tool};
pub(crate) use remedy::explain;
pub(crate) use script::Script;
