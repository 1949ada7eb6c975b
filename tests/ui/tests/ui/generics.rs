use cuda_rt::kernel;

#[kernel("kernels/plain.cu")]
unsafe fn fill<T>(out: &mut [T], value: T);

#[kernel("kernels/plain.cu")]
unsafe fn tagged<T>(out: &mut [T]);

#[kernel("kernels/plain.cu", name = "fill")]
unsafe fn read_only<T>(out: &[T], value: T);

fn main() {
    fill::<f32>::kernel();
    fill::<f64>::kernel();
}
