//! One declaration for `scale_f16`, `scale_f32` and `scale_u8`, and the same by a run-time name.

use cuda_rt::types::f16;
use cuda_rt::{Built, Device, DeviceRepr, Launch, Result, Stream, args, kernel};

#[kernel("kernels/family.cu", unsafe(launch = Launch::threads(count), requires(count <= values.len())))]
fn scale<T>(values: &mut [T], by: T, count: u32);

fn scaled<T: DeviceRepr>(stream: &Stream, data: [T; 2], by: T) -> Result<Vec<T>>
where
    scale<T>: Built,
{
    let mut values = stream.upload(&data)?;
    scale::<T>::launch(stream, &mut values, by, 2)?;
    stream.download(&values)
}

fn main() -> Result<()> {
    let stream = Device::new(0)?.stream()?;
    assert_eq!(scaled(&stream, [1u8, 2], 3)?, [3, 6]);
    assert_eq!(scaled(&stream, [f16::ONE, f16::ZERO], f16::PI)?, [f16::PI, f16::ZERO]);

    let mut values = stream.upload(&[1f32, 2.0])?;
    for dtype in ["f32", "u8"] {
        let kernel = examples::family::MODULE.kernel(&format!("scale_{dtype}"))?;
        // SAFETY: there are two values.
        let result =
            unsafe { kernel.launch(&stream, Launch::threads(2), args![&mut values, 4f32, 2u32]) };
        println!("{dtype}: {result:?}");
        assert_eq!(result.is_ok(), dtype == "f32");
    }
    assert_eq!(stream.download(&values)?, [4.0, 8.0]);
    Ok(())
}
