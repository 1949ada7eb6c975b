//! Reads what the compilers wrote. All pure.

mod cubin;
pub(crate) mod diagnostics;
mod host_object;
mod lowered;
mod spills;
mod stub;
pub(crate) mod symbols;

pub(crate) use cubin::Cubin;
#[cfg(fuzzing)]
pub use cubin::exercise_cubin;
pub(crate) use host_object::{Export, HostObject};
#[cfg(fuzzing)]
pub use lowered::exercise_lowered;
pub(crate) use lowered::{Asserts, Divergence, EntityKind, Lowered, UnreadableLowered};
pub(crate) use stub::{Stub, StubKernel};
