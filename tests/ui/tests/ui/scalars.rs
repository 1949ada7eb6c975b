use cuda_rt::kernel;

#[kernel("kernels/plain.cu", name = "saxpy")]
unsafe fn width_and_kind(n: i64, a: i32, x: &[f32], y: &mut [f32]);

#[kernel("kernels/plain.cu", name = "saxpy")]
unsafe fn sign(n: u32, a: f32, x: &[f32], y: &mut [f32]);

type Real = f64;

#[kernel("kernels/plain.cu", name = "saxpy")]
unsafe fn through_an_alias(n: i32, a: Real, x: &[f32], y: &mut [f32]);

fn main() {}
