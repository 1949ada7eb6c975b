use cuda_rt::kernel;

#[kernel("kernels/plain.cu", name = "saxpy")]
unsafe fn too_few(n: i32, a: f32, x: &[f32]);

#[kernel("kernels/plain.cu", name = "saxpy")]
unsafe fn too_many(n: i32, a: f32, x: &[f32], y: &mut [f32], extra: u8);

fn main() {}
