use cuda_rt::kernel;

#[kernel("kernels/plain.cu")]
static weights: [f32; 5];

#[kernel("kernels/plain.cu")]
static weight: f32;

#[kernel("kernels/plain.cu")]
const TILE: f32;

#[kernel("kernels/plain.cu")]
const TILES: u32;

fn main() {}
