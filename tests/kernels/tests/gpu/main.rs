//! Tests on a real GPU.

#![allow(
    clippy::undocumented_unsafe_blocks,
    reason = "each launch is within buffers made a few lines above"
)]

mod awaiting;
mod awkward;
mod capture;
mod edges;
mod foreign;
mod images;
mod launches;
mod memory;
mod modern;
mod packages;
mod parts;
mod pointees;
mod programs;
mod replay;
mod streams;
mod tuning;
mod waits;

fn stream() -> cuda_rt::Stream {
    cuda_rt::Device::new(0).and_then(|device| device.stream()).unwrap()
}

fn random(len: usize, seed: u64) -> Vec<f32> {
    let mut rng = fastrand::Rng::with_seed(seed);
    (0..len).map(|_| rng.f32() * 2.0 - 1.0).collect()
}
