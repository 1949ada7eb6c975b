//! Cuts preprocessed C++ into declarations, and puts together the parts that some kernels need. All pure.
//!
//! Reading C++ by tokens is guessing, so nothing here decides what a kernel's signature or code is.
//! What the compiler makes of a cut text is held against what it makes of the uncut one.

mod asserts;
mod conditions;
mod declaration;
pub(crate) mod directives;
#[cfg(any(test, fuzzing))]
mod exercise;
mod files;
mod host_code;
mod items;
mod name_graph;
mod outline;
mod positions;
mod reach;
mod render;
mod source;

pub(crate) use conditions::{Conditions, Sensitivity};
pub(crate) use cuda_model::cpp::{find, lexer, words};
#[cfg(any(test, fuzzing))]
pub use exercise::exercise;
pub(crate) use files::{FileOrigin, Include};
pub(crate) use items::{Item, KernelDefinition};
pub(crate) use name_graph::Kept;
pub(crate) use outline::OutlineComparer;
pub(crate) use render::{Body, CutText, Lines};
pub(crate) use source::{PROBE_ONLY, Source};

#[cfg(test)]
mod tests;
