use cuda_rt::{Buffer, DevicePtr, Launch, Stream, kernel};

#[kernel("kernels/plain.cu", name = "saxpy", unsafe(requires(n <= x.len())))]
fn no_shape(n: i32, a: f32, x: &[f32], y: &mut [f32]);

#[kernel("kernels/plain.cu", name = "saxpy", unsafe(launch = Launch::threads(n as u8), requires(n << 2 <= x.len())))]
fn wrapping(n: i32, a: f32, x: &[f32], y: &mut [f32]);

#[kernel("kernels/plain.cu", name = "saxpy", unsafe(launch = Launch::threads(n)))]
fn address(n: i32, a: f32, x: DevicePtr<f32>, y: &mut [f32]);

#[kernel("kernels/plain.cu", name = "saxpy", unsafe(launch = Launch::threads(n)))]
fn saxpy(n: i32, a: f32, x: &[f32], y: &mut [f32]);

fn bare(stream: &Stream, y: &mut Buffer<f32>) {
    _ = saxpy::launch(stream, 1, 1.0, DevicePtr::<f32>::null(), y);
}

fn main() {}
