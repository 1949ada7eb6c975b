//! Reads what the compilers wrote. All pure.

mod cubin;
mod debug_sections;
pub(crate) mod diagnostics;
mod dies;
mod lowered;
mod probed;
mod spills;
pub(crate) mod symbols;
mod types;

pub(crate) use cubin::Cubin;
#[cfg(fuzzing)]
pub use lowered::exercise_lowered;
pub(crate) use lowered::{Kind, Lowered};
#[cfg(fuzzing)]
pub use probed::read_damaged;
pub(crate) use probed::{ALIAS, CONSTANT, Probed};
