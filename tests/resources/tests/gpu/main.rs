//! Tests on a real GPU.

#![allow(
    clippy::undocumented_unsafe_blocks,
    reason = "each launch is within buffers made a few lines above"
)]

mod occupancy;
mod records;
mod shared;
mod variants;
