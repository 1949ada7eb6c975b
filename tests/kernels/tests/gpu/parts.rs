//! Parts of buffers, fills and timing.

use crate::stream;
use crate::streams::{CYCLES, one_thread};
use cuda_rt::types::{Float3, Uchar3};
use cuda_rt::{DeviceRepr, Result, Stream, gpu_test};
use kernel_tests::basics::slow_copy;
use std::fmt::Debug;

#[gpu_test]
fn the_whole_waits_for_parts_that_other_streams_write(a: &Stream) -> Result<()> {
    let mut x = a.upload(&[7, 0, 0, 0])?;
    let (seed, rest) = x.split_at_mut(1)?;
    for (cycles, chunk) in (1..).zip(rest.chunks_mut(1)?) {
        unsafe { slow_copy::launch(&stream(), one_thread(), &seed, chunk, CYCLES / cycles) }?;
    }
    assert_eq!(a.download(&x)?, [7; 4]);
    Ok(())
}

fn assert_fills<T: DeviceRepr + PartialEq + Debug>(stream: &Stream, value: T) -> Result<()> {
    for len in [0, 1, 5, 1_500_001] {
        let mut x = stream.zeros::<T>(len + 2)?;
        let zero = stream.download(x.slice(..1)?)?[0];
        stream.fill(x.slice_mut(1..=len)?, value)?;
        let expected = [vec![zero], vec![value; len], vec![zero]].concat();
        assert!(stream.download(&x)? == expected, "{len} of {value:?}");
    }
    Ok(())
}

#[gpu_test]
fn any_value_fills_a_view_and_nothing_beside_it(a: &Stream) -> Result<()> {
    assert_fills(a, 7u8)?;
    assert_fills(a, 0x0102u16)?;
    assert_fills(a, 1.5f32)?;
    assert_fills(a, -1i64)?;
    assert_fills(a, std::f64::consts::PI)?;
    assert_fills(a, Uchar3 { x: 1, y: 2, z: 3 })?;
    assert_fills(a, Float3 { x: 1.0, y: 2.0, z: 3.0 })
}

#[gpu_test]
fn the_time_of_a_closure_grows_with_its_repeats(a: &Stream) -> Result<()> {
    let from = a.upload(&[7])?;
    let mut to = a.zeros::<i32>(1)?;
    let mut launch = || unsafe { slow_copy::launch(a, one_thread(), &from, &mut to, CYCLES) };
    launch()?;
    let once = a.time(1, &mut launch)?;
    assert!(once.as_millis() > 10 && a.time(4, &mut launch)? > 2 * once, "{once:?}");
    Ok(())
}
