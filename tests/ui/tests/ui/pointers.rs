use cuda_rt::{DevicePtr, Void, kernel};

#[kernel("kernels/plain.cu", name = "saxpy")]
unsafe fn pointee(n: i32, a: f32, x: &[f64], y: &mut [f32]);

#[kernel("kernels/plain.cu", name = "saxpy")]
unsafe fn constness(n: i32, a: f32, x: &mut [f32], y: &[f32]);

#[kernel("kernels/plain.cu", name = "saxpy")]
unsafe fn value_and_pointer(n: &[i32], a: f32, x: u64, y: DevicePtr<u8>);

#[kernel("kernels/plain.cu", name = "saxpy")]
unsafe fn host_forms(n: i32, a: f32, x: *const f32, y: &mut f32);

#[kernel("kernels/plain.cu", name = "saxpy")]
unsafe fn untyped(n: i32, a: f32, x: &[Void], y: &mut [f32]);

fn main() {}
