//! What a file defines on each architecture, whichever of them are built: kernels, variables and constants.

mod per_arch;
mod probe;
mod probe_source;
mod reference;
mod survey;

pub(crate) use per_arch::Api;
pub(crate) use reference::Reference;
pub(crate) use survey::Survey;
