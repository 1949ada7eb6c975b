use cuda_rt::kernel;

#[kernel("kernels/plain.cu")]
fn saxpy(n: i32, a: f32, x: &[f32], y: &mut [f32]) -> i32;

#[kernel("kernels/plain.cu")]
unsafe fn store(out: &mut [i32]) {}

#[kernel("kernels/plain.cu", blok = 32)]
unsafe fn a();

#[kernel("kernels/plain.cu", block = 0)]
unsafe fn b();

#[kernel("kernels/plain.cu", block = 32)]
mod c {}

#[kernel]
unsafe fn d();

#[kernel("kernels/plain.cu")]
struct E;

#[kernel("kernels/plain.cu", name = "saxpy", prototype = "int")]
unsafe fn f(n: i32, a: f32, x: &[f32], y: &mut [f32]);

fn main() {}
