//! A `mod` for each file of the candle set.

use cuda_rt::{Module, kernel};

#[kernel("affine.cu")]
pub mod affine {}

#[kernel("binary.cu")]
pub mod binary {}

#[kernel("cast.cu")]
pub mod cast {}

#[kernel("conv.cu")]
pub mod conv {}

#[kernel("fill.cu")]
pub mod fill {}

#[kernel("indexing.cu")]
pub mod indexing {}

#[kernel("quantized.cu")]
pub mod quantized {}

#[kernel("reduce.cu")]
pub mod reduce {}

#[kernel("sort.cu")]
pub mod sort {}

#[kernel("ternary.cu")]
pub mod ternary {}

#[kernel("unary.cu")]
pub mod unary {}

/// All of them.
pub static MODULES: [&Module; 11] = [
    &affine::MODULE,
    &binary::MODULE,
    &cast::MODULE,
    &conv::MODULE,
    &fill::MODULE,
    &indexing::MODULE,
    &quantized::MODULE,
    &reduce::MODULE,
    &sort::MODULE,
    &ternary::MODULE,
    &unary::MODULE,
];
