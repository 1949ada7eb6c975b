//! Templates that `build.rs` instantiates, with the block size as an argument.

use cuda_rt::{Device, Launch, Result, kernel};
use examples::templates;

#[kernel("kernels/templates.cu")]
unsafe fn reverse<T>(values: &mut [T]);

#[kernel("kernels/templates.cu", name = "power<{N}>")]
unsafe fn power<const N: i32>(values: &mut [i32]);

const _: () = assert!(
    reverse::<128, f32>::STATIC_SHARED_BYTES == 512 && templates::kWarps::<128>::VALUE == 4
);

fn main() -> Result<()> {
    let stream = Device::new(0)?.stream()?;
    let mut values = stream.upload(&Vec::from_iter(0..128))?;
    // SAFETY: there is a value for each thread.
    unsafe {
        reverse::<32, i32>::launch(&stream, Launch::threads(128), &mut values)?;
        templates::reverse_int::<128>::launch(&stream, Launch::threads(128), &mut values)?;
        power::<128, 3>::launch(&stream, Launch::grid(1), &mut values)?;
    }
    let expected =
        (0..4).rev().flat_map(|block| block * 32..block * 32 + 32).map(|x: i32| x.pow(3));
    assert!(stream.download(&values)?.into_iter().eq(expected));
    println!("Each instantiation ran with its own block size.");
    Ok(())
}
