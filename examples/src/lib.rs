//! The kernels that several examples share.

pub mod tunable;

use cuda_rt::kernel;

#[kernel("kernels/family.cu")]
pub mod family {}

#[kernel("kernels/globals.cu")]
pub mod globals {}

#[kernel("kernels/names.cu")]
pub mod names {}

#[kernel("kernels/reduce.cu")]
pub mod reduce {}

#[kernel("kernels/saxpy.cu")]
pub mod saxpy {}

#[kernel("kernels/structs.cu")]
pub mod structs {}

#[kernel("kernels/templates.cu")]
pub mod templates {}

#[kernel("kernels/tensor_map.cu")]
pub mod tensor_map {}

#[kernel("kernels/types.cu")]
pub mod types {}

#[kernel("kernels/polynomial.ptx", source = "kernels/polynomial.cu")]
pub mod polynomial {}
