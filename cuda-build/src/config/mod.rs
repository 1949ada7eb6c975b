//! What the build script asked for, and the units of work that it comes to.

mod build;
mod file;
mod flags;
mod units;

pub use build::Build;
pub use file::File;
pub(crate) use units::{Language, Unit};
