//! A split file and the same file whole give equal results, bit for bit.

#![allow(
    clippy::undocumented_unsafe_blocks,
    reason = "each launch is within buffers made a few lines above"
)]

use cuda_rt::{
    Device, DevicePtr, DeviceRepr, Launch, Module, Result, Stream, args, gpu_test, kernel,
};

/// Runs `body` with `$file` as each build of a file, and gives the result that both must have.
macro_rules! both {
    ($split:literal, $whole:literal, |$stream:ident, $file:ident| $body:block) => {{
        let $stream = Device::new(0)?.stream()?;
        let split = {
            #[kernel($split)]
            mod $file {}
            $body
        };
        let whole = {
            #[kernel($whole)]
            mod $file {}
            $body
        };
        assert_eq!(split, whole);
        split
    }};
}

fn one() -> Launch {
    Launch::grid(1).block(1)
}

fn random(len: usize) -> Vec<f32> {
    let mut rng = fastrand::Rng::with_seed(7);
    (0..len).map(|_| rng.f32() * 4.0 + 0.01).collect()
}

#[gpu_test]
fn kernels_that_share_a_variable() -> Result<()> {
    macro_rules! set_then_get {
        ($split:literal, $whole:literal) => {
            both!($split, $whole, |stream, file| {
                let mut out = stream.zeros::<i32>(1)?;
                unsafe {
                    file::set::launch(&stream, one(), 42).and(file::get::launch(
                        &stream,
                        one(),
                        &mut out,
                    ))
                }?;
                stream.download(&out)?
            })
        };
    }
    assert_eq!(set_then_get!("split/state_device", "whole/state_device"), [42]);
    assert_eq!(set_then_get!("split/state_static", "whole/state_static"), [42]);
    Ok(())
}

#[gpu_test]
fn kernels_that_share_constant_memory() -> Result<()> {
    let results = both!("split/state_const", "whole/state_const", |stream, file| {
        let (mut a, mut b) = (stream.zeros::<f32>(1)?, stream.zeros::<f32>(1)?);
        file::scale::write(&stream, &[10.0, 20.0, 30.0, 40.0])?;
        unsafe {
            file::a::launch(&stream, one(), &mut a, 2).and(file::b::launch(
                &stream,
                one(),
                &mut b,
                2,
            ))
        }?;
        [stream.download(&a)?[0], stream.download(&b)?[0]]
    });
    assert_eq!(results, [34.0, 80.0]);
    Ok(())
}

#[gpu_test]
fn kernels_that_share_a_function_pointer() -> Result<()> {
    let result = both!("split/fn_pointer", "whole/fn_pointer", |stream, file| {
        let (slot, mut value) = (stream.zeros::<u64>(1)?, stream.upload(&[2.0f32])?);
        let pointer = slot.as_ptr().cast();
        unsafe {
            file::make::launch(&stream, one(), pointer).and(file::use_::launch(
                &stream,
                one(),
                pointer,
                &mut value,
            ))
        }?;
        stream.download(&value)?[0]
    });
    assert!((result - (4.0 + 2f32.sin())).abs() < 1e-5);
    Ok(())
}

#[gpu_test]
fn kernels_that_share_helpers_or_shared_memory() -> Result<()> {
    let powers = both!("split/libdevice_helper", "whole/libdevice_helper", |stream, file| {
        let mut results = Vec::new();
        for (kernel, input) in
            file::MODULE.kernels().flat_map(|kernel| [1.5, 1e9].map(|x| (kernel, x)))
        {
            let mut values = stream.upload(&[0.0f64, 0.7, input, 3.25])?;
            unsafe { kernel.launch(&stream, one(), args![&mut values]) }?;
            results.push(stream.download(&values)?[0]);
        }
        results
    });
    assert_eq!(powers[4], 3.25 * 3.25);
    let (data, block) = (random(64), || Launch::grid(1).block(64));
    let sum = both!("split/noinline_helper", "whole/noinline_helper", |stream, file| {
        let mut values = stream.upload(&data)?;
        unsafe { file::b::launch(&stream, block(), &mut values, 64) }?;
        stream.download(&values)?[0]
    });
    assert!((sum - data.iter().map(|x| x * x).sum::<f32>()).abs() < 1e-2);
    let value = both!("split/shared_file_scope", "whole/shared_file_scope", |stream, file| {
        let mut values = stream.upload(&data)?;
        unsafe { file::b::launch(&stream, block(), &mut values) }?;
        stream.download(&values)?[0]
    });
    assert_eq!(value, data[0]);
    Ok(())
}

/// The output of each kernel of candle's `unary.cu` that has the plain signature and this element type.
fn unary<T: DeviceRepr + From<f32> + Into<f64>>(
    stream: &Stream,
    module: &Module,
    suffix: &str,
) -> Result<Vec<Vec<u64>>> {
    let input = stream.upload(&Vec::from_iter(random(4096).into_iter().map(T::from)))?;
    let run = |kernel: &cuda_rt::Kernel| {
        let mut out = stream.zeros::<T>(4096)?;
        let args = args![4096usize, 0usize, DevicePtr::<usize>::null(), &input, &mut out];
        unsafe { kernel.launch(stream, Launch::threads(4096).block(256), args) }?;
        Ok(stream.download(&out)?.into_iter().map(|value| value.into().to_bits()).collect())
    };
    module
        .kernels()
        .filter(|kernel| kernel.name().ends_with(suffix) && kernel.parameters().len() == 5)
        .map(run)
        .collect()
}

#[gpu_test]
fn candles_unary_kernels() -> Result<()> {
    let outputs = both!("split/unary", "whole/unary", |stream, file| {
        [
            unary::<f32>(&stream, &file::MODULE, "_f32")?,
            unary::<f64>(&stream, &file::MODULE, "_f64")?,
        ]
        .concat()
    });
    assert!(
        outputs.len() > 30 && outputs.iter().all(|output| output.iter().any(|&bits| bits != 0))
    );
    Ok(())
}
