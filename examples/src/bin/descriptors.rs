//! A texture and a tensor map, passed to kernels.

use cuda_rt::types::TensorMap;
use cuda_rt::{Device, Launch, Texture, kernel};
use examples::tensor_map::fetch_box;

#[kernel("kernels/texture.cu")]
unsafe fn fetch_backwards(out: &mut [f32], texture: &Texture<f32>);

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> Result<()> {
    let stream = Device::new(0)?.stream()?;
    let data = stream.upload(&Vec::from_iter((0..32u8).map(f32::from)))?;
    let mut out = stream.zeros(8)?;

    let mut texture = stream.linear_texture(data.len())?;
    stream.copy(&data, texture.view_mut())?;
    // SAFETY: `out` has an element for each thread.
    unsafe { fetch_backwards::launch(&stream, Launch::grid(1).block(8), &mut out, &texture) }?;
    assert_eq!(stream.download(&out)?, [7.0, 6.0, 5.0, 4.0, 3.0, 2.0, 1.0, 0.0]);
    println!("The texture was read backwards.");

    if fetch_box::kernel().code_for(stream.device()).is_none() {
        println!("The tensor map was not tried: it needs sm_90 or later.");
        return Ok(());
    }
    // Four rows of eight, read in boxes of two rows of four.
    let map = TensorMap::tiled(&data, [8, 4], [4, 2]).build()?;
    // SAFETY: the box is within `data`, which outlives the launch, and has eight elements.
    unsafe { fetch_box::launch(&stream, Launch::grid(1).block(1), map, 4, 1, &mut out) }?;
    assert_eq!(stream.download(&out)?, [12.0, 13.0, 14.0, 15.0, 20.0, 21.0, 22.0, 23.0]);
    println!("The tensor map fetched its box.");
    Ok(())
}
