//! Random C++ files, split and held against plain nvcc.
//!
//! [`Case::draw`] composes the pieces of C++ in `features/`, whose format `feature.rs` describes.
//! Each piece uses the functions, constants and types of earlier ones, so that what a kernel computes
//! depends on declarations that it never names.

mod case;
mod check;
mod feature;
mod program;

pub use case::Case;
pub use check::{Outcome, check};
