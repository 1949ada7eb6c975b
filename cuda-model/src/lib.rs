//! Plain data and pure rules shared by `cuda-build`, `cuda-macros` and `cuda-kernel-rt`.
//!
//! Nothing here runs a process or calls the driver, and only the module `files` touches the disk.

mod arch;
mod code;
#[doc(hidden)]
pub mod cpp;
#[doc(hidden)]
pub mod files;
pub mod format;
pub mod kernel_list;
pub mod launcher;
pub mod layout;
#[cfg(feature = "mangling")]
#[doc(hidden)]
pub mod mangling;
pub mod manifest;
mod multiprocessor;
pub mod names;
mod occupancy;
#[cfg(feature = "binding")]
pub mod prototype;
pub mod ptx;
mod resources;
mod scalar_names;
pub mod signature;
pub mod vector;

pub use arch::{Arch, ParseArchError, Suffix};
pub use code::{Code, ComputeCapability};
pub use multiprocessor::{
    MAX_BLOCK_THREADS, Multiprocessor, UnknownArch, WARP_THREADS, allocated_registers,
};
pub use occupancy::{Limit, Occupancy};
pub use resources::{BlockLimit, Figure, Resources, Spills};
