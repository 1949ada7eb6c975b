//! What the build script asked for, and the units of work that it comes to.

mod budget;
mod build;
mod defines;
mod file;
mod kernel_list;
mod optimization;
mod overrides;
mod resolve;
mod sources;
pub(crate) mod targets;
mod unit;
mod variants;

pub use budget::Budget;
pub use build::Build;
pub use file::File;
pub(crate) use kernel_list::KernelList;
pub(crate) use overrides::{CODE_VARS, EnvOverrides};
pub(crate) use unit::{Language, ModuleUnits, Product, Unit};
