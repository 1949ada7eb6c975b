use cuda_rt::{Buffer, Launch, Stream, kernel};

#[kernel("kernels/plain.cu")]
unsafe fn saxpy(n: i32, a: f32, x: &[f32], y: &mut [f32]);

fn aliased(stream: &Stream, mut y: Buffer<f32>) {
    _ = unsafe { saxpy::launch(stream, Launch::threads(1), 1, 1.0, &y, &mut y) };
}

fn freed(stream: &Stream, x: Buffer<f32>) {
    let view = x.view();
    drop(x);
    _ = stream.download(view);
}

fn not_vouched_for(stream: &Stream, x: &Buffer<f32>, y: &mut Buffer<f32>) {
    _ = saxpy::launch(stream, Launch::threads(1), 1, 1.0, x, y);
}

fn main() {}
