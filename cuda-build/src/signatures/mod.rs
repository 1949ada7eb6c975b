//! What a file defines on each architecture, whichever of them are built: kernels, variables and constants.

mod dwarf;
mod host;
mod parameter_list;
mod per_arch;
mod preprocessed;
mod probe;
mod probe_groups;
mod probe_source;
mod reference;

#[cfg(fuzzing)]
pub use dwarf::read_damaged;
pub(crate) use host::{DeclaredKernels, HostSignatures};
pub(crate) use per_arch::SignaturesByArch;
pub(crate) use preprocessed::PreprocessedByArch;
pub(crate) use reference::{References, UncutReference};
