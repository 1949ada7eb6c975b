//! An image filter that reads a texture and writes a surface, through a safe wrapper.

use cuda_rt::testing::assert_close;
use cuda_rt::{Device, Launch, Sampler, Surface, Texture, kernel};

// The hardware clamps reads outside the texture. A write outside the surface would be a fault.
#[kernel("kernels/texture.cu", unsafe(
    launch = Launch::threads((width, height)),
    requires(width <= blurred.width(), height <= blurred.height()),
))]
fn blur(image: &Texture<u8>, blurred: &mut Surface<f32>, width: u32, height: u32);

const WIDTH: usize = 101;
const HEIGHT: usize = 67;

fn main() -> cuda_rt::Result<()> {
    let stream = Device::new(0)?.stream()?;
    let pixels = Vec::from_iter((0..WIDTH * HEIGHT).map(|at| (at * at % 251) as u8));
    let mut image = stream.texture((WIDTH, HEIGHT), Sampler::new().normalized_values())?;
    let mut blurred = stream.surface((WIDTH, HEIGHT), Sampler::new())?;
    stream.upload_2d(&pixels, WIDTH, &mut image)?;
    blur::launch(&stream, &image, &mut blurred, WIDTH as u32, HEIGHT as u32)?;

    let around = |at: usize, len: usize| [at.saturating_sub(1), at, (at + 1).min(len - 1)];
    let mean = |at: usize| {
        let rows = around(at / WIDTH, HEIGHT).into_iter();
        let near = rows.flat_map(|y| around(at % WIDTH, WIDTH).map(|x| pixels[y * WIDTH + x]));
        near.map(f32::from).sum::<f32>() / 9.0 / 255.0
    };
    assert_close(
        &stream.download_2d(&blurred)?,
        &Vec::from_iter((0..pixels.len()).map(mean)),
        1e-5,
    );
    println!("The blur equals the CPU's.");
    Ok(())
}
