use cuda_rt::kernel;

#[kernel("kernels/plain.cu")]
unsafe fn saxpi(n: i32, a: f32, x: &[f32], y: &mut [f32]);

#[kernel("kernels/plane.cu")]
mod plane {}

#[kernel("kernels/plain.cu")]
unsafe fn store(out: &mut [u8]);

type Unknown = f32;

#[kernel("kernels/plain.cu", name = "store")]
unsafe fn ambiguous(out: &mut [Unknown]);

fn main() {}
