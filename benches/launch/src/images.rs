//! Textures, copies of rectangles and fills, beside the driver's own calls on the same memory.

use crate::race::duel;
use crate::rig::{On, Theirs};
use anyhow::{Result, ensure};
use cuda_rt::{Device, Launch, Sampler, Stream, Surface, Texture, kernel};
use cudarc::driver::{LaunchConfig, PushKernelArg, sys};

#[kernel("kernels/bench.cu")]
unsafe fn filter(from: &Texture<f32>, to: &mut Surface<f32>);

const ROUNDS: usize = 201;
const REPEATS: usize = 20;

pub fn run() -> Result<()> {
    println!("\nImages and fills: ours, cudarc's or the driver's, and ours as a multiple of that");
    [64, 4096].into_iter().try_for_each(|side| filters(side).and_then(|()| copies_and_fills(side)))
}

fn filters(side: usize) -> Result<()> {
    let Theirs { stream: theirs, function, .. } = Theirs::new(On::CreatedStream, "filter")?;
    let stream = Stream::from_cudarc(&theirs)?;
    let mut from = stream.texture::<f32>((side, side), Sampler::new())?;
    let mut to = stream.surface::<f32>((side, side), Sampler::new())?;
    stream.fill(from.view_mut(), 1.0)?;
    let handles = [from.as_raw().0, to.as_raw()];
    let blocks = side as u32 / 16;
    let config =
        LaunchConfig { grid_dim: (blocks, blocks, 1), block_dim: (16, 16, 1), shared_mem_bytes: 0 };
    duel(&format!("{REPEATS} filters of {side} by {side}"), ROUNDS, |is_ours| {
        for _ in 0..REPEATS {
            match is_ours {
                true => unsafe {
                    filter::launch(&stream, Launch::threads((side, side)), &from, &mut to)
                }?,
                false => {
                    _ = unsafe {
                        theirs
                            .launch_builder(&function)
                            .arg(&handles[0])
                            .arg(&handles[1])
                            .launch(config)
                    }?
                }
            }
        }
        Ok(theirs.synchronize()?)
    })?;
    ensure!(stream.download_2d(&to)?.iter().all(|&it| it == 2.0), "the filter is wrong");
    Ok(())
}

fn copies_and_fills(side: usize) -> Result<()> {
    let stream = Device::new(0)?.stream()?;
    let handle = stream.as_raw().cast();
    let pitch = side + 32;
    let host = vec![1f32; side * side];
    let mut x = stream.zeros::<f32>(pitch * side)?;
    let address = x.as_ptr().as_raw();
    let wait = || unsafe { sys::cuStreamSynchronize(handle).result() };
    let copy = sys::CUDA_MEMCPY2D {
        srcXInBytes: 0,
        srcY: 0,
        srcMemoryType: sys::CUmemorytype::CU_MEMORYTYPE_HOST,
        srcHost: host.as_ptr().cast(),
        srcDevice: 0,
        srcArray: std::ptr::null_mut(),
        srcPitch: 4 * side,
        dstXInBytes: 0,
        dstY: 0,
        dstMemoryType: sys::CUmemorytype::CU_MEMORYTYPE_DEVICE,
        dstHost: std::ptr::null_mut(),
        dstDevice: address,
        dstArray: std::ptr::null_mut(),
        dstPitch: 4 * pitch,
        WidthInBytes: 4 * side,
        Height: side,
    };
    duel(
        &format!("a pitched upload of {side} by {side}"),
        if side > 64 { 21 } else { 1001 },
        |is_ours| {
            match is_ours {
                true => {
                    stream.upload_2d(&host, side, x.view_mut().pitched((side, side), pitch)?)?
                }
                false => unsafe { sys::cuMemcpy2DAsync_v2(&copy, handle).result() }?,
            }
            Ok(wait()?)
        },
    )?;
    let len = x.len();
    let driver_fill =
        || unsafe { sys::cuMemsetD32Async(address, 1.5f32.to_bits(), len, handle).result() };
    duel(&format!("a fill of {len} floats"), 1001, |is_ours| {
        if is_ours {
            stream.fill(&mut x, 1.5)?
        } else {
            driver_fill()?
        }
        Ok(wait()?)
    })?;
    duel("the same bytes as doubles, for which the driver has no call", ROUNDS, |is_ours| {
        if is_ours {
            stream.fill(x.view_mut().cast::<f64>()?, 0.1)?
        } else {
            driver_fill()?
        }
        Ok(wait()?)
    })
}
