//! Finds a CUDA toolkit and learns how it compiles.

mod argument_files;
mod check;
mod driver;
mod dryrun;
mod environment;
mod flags;
mod identity;
mod locate;
mod machine;
mod nvcc;
mod recipe;
mod remedy;
mod script;
mod setting;
mod tool;
mod wrapper;

pub(crate) use dryrun::SCRATCH;
pub(crate) use flags::{Flag, TOOL_FLAG_VARS, VariableFlags};
pub use locate::{Installs, Location};
pub(crate) use nvcc::{Nvcc, RELOCATABLE};
pub use nvcc::{Toolkit, Version};
pub(crate) use recipe::{Mode, Recipe};
pub(crate) use remedy::explain;
pub(crate) use script::Script;
pub(crate) use setting::Setting;
pub(crate) use tool::Tool;
