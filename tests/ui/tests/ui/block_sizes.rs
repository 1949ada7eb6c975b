use cuda_rt::kernel;

#[kernel("kernels/sized.cu")]
unsafe fn clear(out: &mut [f32]);

#[kernel("kernels/sized.cu", name = "clear", block = 32)]
unsafe fn fixed(out: &mut [f32]);

const BYTES: usize = clear::<100>::STATIC_SHARED_BYTES;

fn main() {}
