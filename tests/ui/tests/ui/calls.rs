use cuda_rt::{Buffer, Launch, Stream, kernel};

#[kernel("kernels/plain.cu")]
unsafe fn saxpy(n: i32, a: f32, x: &[f32], y: &mut [f32]);

unsafe fn wrong(stream: &Stream, launch: Launch, x: &Buffer<f32>, y: &mut Buffer<f32>, bytes: &Buffer<u8>) {
    unsafe {
        _ = saxpy::launch(stream, launch, 1, 1.0, &[1.0f32][..], &mut *y);
        _ = saxpy::launch(stream, launch, 1, 1.0, bytes, &mut *y);
        _ = saxpy::launch(stream, launch, 1, 1.0, x, x);
        _ = saxpy::launch(stream, launch, 1, 1.0, None, &mut *y);
    }
}

fn main() {}
