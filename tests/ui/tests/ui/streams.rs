use cuda_rt::{Buffer, Launch, Pinned, Stream, kernel};

#[kernel("kernels/plain.cu")]
unsafe fn saxpy(n: i32, a: f32, x: &[f32], y: &mut [f32]);

fn a_bare_handle(stream: &Stream, x: &Buffer<f32>, y: &mut Buffer<f32>) {
    _ = unsafe { saxpy::launch(&stream.as_raw(), Launch::threads(1), 1, 1.0, x, y) };
}

fn host_memory(stream: &Stream, host: &Pinned<f32>, y: &mut Buffer<f32>) {
    _ = unsafe { saxpy::launch(stream, Launch::threads(1), 1, 1.0, host, y) };
}

fn main() {}
