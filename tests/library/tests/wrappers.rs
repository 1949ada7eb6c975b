//! Wrappers of launchers, with the real CUDA runtime.

#![allow(
    clippy::undocumented_unsafe_blocks,
    reason = "each call is within a buffer made a few lines above"
)]

use cuda_rt::{Buffer, Error, Launch, Replay, Result, Stream, gpu_test, kernel, launcher};
use cudarc::driver::sys::{CUgraphInstantiate_flags, CUstreamCaptureMode};
use cudarc::driver::{CudaContext, CudaStream};
use library_tests as _;
use std::sync::Arc;

/// About 50 ms.
const SLOW: i64 = 100_000_000;

#[launcher("legacy", unsafe(requires(count <= from.len(), count <= to.len())))]
fn legacy_add(from: &[i32], to: &mut [i32], count: i32, amount: i32, cycles: i64, stream: &Stream);

#[launcher("legacy", unsafe(requires(count <= from.len(), count <= to.len())))]
fn legacy_add_by_default(from: &[i32], to: &mut [i32], count: i32, amount: i32, cycles: i64);

#[launcher("per_thread", unsafe(requires(count <= from.len(), count <= to.len())))]
fn per_thread_add(from: &[i32], to: &mut [i32], count: i32, amount: i32, cycles: i64, on: &Stream);

#[launcher("per_thread", unsafe(requires(count <= from.len(), count <= to.len())))]
fn per_thread_add_by_default(from: &[i32], to: &mut [i32], count: i32, amount: i32, cycles: i64);

#[launcher("legacy")]
mod bare {}

#[launcher("mistralrs", name = "launch_pack_4bit_kernel", unsafe(requires(
    rows * width <= input.len(),
    rows / 2 * width <= output.len(),
)))]
fn pack_4bit(input: &[u8], output: &mut [u8], rows: usize, width: usize, stream: &Stream);

#[launcher("mistralrs")]
unsafe fn rotary_embedding(
    query: &mut [f32],
    key: &mut [f32],
    cos: &mut [f32],
    sin: &mut [f32],
    is_neox: i32,
    head_size: i32,
    tokens: i64,
    rot_dim: i32,
    heads: i32,
    kv_heads: i32,
    query_stride: i64,
    key_stride: i64,
    dtype: u32,
);

#[kernel("kernels/sum.cu")]
unsafe fn block_sum(values: &mut [i32]);

/// With or without a GPU, a block of no threads cannot be launched.
#[test]
fn a_launch_with_chevrons_is_noted_although_its_error_is_discarded() {
    unsafe extern "C" {
        fn cuda_build_1_take_failure(texts: *mut [*const std::ffi::c_char; 4]) -> u32;
    }
    let mut texts = [std::ptr::null(); 4];
    unsafe {
        bare::legacy_add(std::ptr::null(), std::ptr::null_mut(), 0, 0, 0, std::ptr::null_mut());
        assert_ne!(cuda_build_1_take_failure(&raw mut texts), 0);
        // Before CUDA 13, nvcc's stub calls this function.
        let call = std::ffi::CStr::from_ptr(texts[0]);
        assert!([c"<<<...>>>", c"cudaLaunchKernel"].contains(&call), "{call:?}");
    }
}

#[gpu_test]
fn packing_of_mistralrs_matches_the_cpu(stream: &Stream) -> Result<()> {
    let rows = 64;
    let width = 37;
    let input = Vec::from_iter((0..rows * width).map(|at| (at * 7 % 251) as u8));
    let (high, low) = input.split_at(input.len() / 2);
    let expected = Vec::from_iter(high.iter().zip(low).map(|(high, low)| high << 4 | low & 0xf));
    let input = stream.upload(&input)?;
    let mut output = stream.zeros::<u8>(expected.len())?;
    pack_4bit::launch(stream, &input, &mut output, rows, width)?;
    assert_eq!(stream.download(&output)?, expected);

    // It launches no blocks, and does not look at the result.
    let error = pack_4bit::launch(stream, &input, &mut output, 0, width).unwrap_err();
    assert!(matches!(&error, Error::Launch { kernel, .. } if kernel == "launch_pack_4bit_kernel"));
    Ok(())
}

/// It takes no stream.
#[gpu_test]
fn rotary_embedding_of_mistralrs_matches_the_cpu(stream: &Stream) -> Result<()> {
    const TOKENS: usize = 5;
    const HEADS: usize = 3;
    const HALF: usize = 8;
    let values = Vec::from_iter((0..TOKENS * HEADS * 2 * HALF).map(|at| (at % 17) as f32 - 8.0));
    let cosines = Vec::from_iter((0..TOKENS * HALF).map(|at| (at as f32 * 0.3).cos()));
    let sines = Vec::from_iter((0..TOKENS * HALF).map(|at| (at as f32 * 0.3).sin()));
    let mut expected = values.clone();
    for (index, head) in expected.chunks_mut(2 * HALF).enumerate() {
        for at in 0..HALF {
            let angle = index / HEADS * HALF + at;
            let x = head[at];
            let y = head[HALF + at];
            head[at] = x * cosines[angle] - y * sines[angle];
            head[HALF + at] = y * cosines[angle] + x * sines[angle];
        }
    }
    let mut query = stream.upload(&values)?;
    let mut key = stream.upload(&values)?;
    let mut cos = stream.upload(&cosines)?;
    let mut sin = stream.upload(&sines)?;
    let heads = HEADS as i32;
    let half = HALF as i32;
    let stride = i64::from(heads * 2 * half);
    unsafe {
        rotary_embedding::launch(
            stream,
            &mut query,
            &mut key,
            &mut cos,
            &mut sin,
            1,
            2 * half,
            TOKENS as i64,
            half,
            heads,
            heads,
            stride,
            stride,
            2,
        )
    }?;
    for rotated in [stream.download(&query)?, stream.download(&key)?] {
        assert!(rotated.iter().zip(&expected).all(|(a, b)| (a - b).abs() < 1e-5), "{rotated:?}");
    }
    Ok(())
}

#[gpu_test]
fn a_failed_launch_is_an_error_of_its_own_launcher_alone(stream: &Stream) -> Result<()> {
    let from = stream.upload(&[1; 2000])?;
    let mut to = stream.zeros::<i32>(2000)?;
    // No block can have 2,000 threads. The first two discard the error, and the others ignore it.
    let errors = [
        legacy_add::launch(stream, &from, &mut to, 2000, 0, 0),
        per_thread_add::launch(stream, &from, &mut to, 2000, 0, 0),
        legacy_add_by_default::launch(stream, &from, &mut to, 2000, 0, 0),
        per_thread_add_by_default::launch(stream, &from, &mut to, 2000, 0, 0),
    ];
    for error in errors.map(Result::unwrap_err) {
        println!("{error}");
        assert!(error.driver().is_some_and(|it| it.name.starts_with("cudaErrorInvalid")));
    }
    unsafe { bare::legacy_add_by_default(std::ptr::null(), std::ptr::null_mut(), 2000, 0, 0) };
    legacy_add::launch(stream, &from, &mut to, 1, 4, 0)?;
    assert_eq!(stream.download(&to)?[..2], [5, 0]);
    Ok(())
}

#[gpu_test]
fn buffers_are_ordered_across_streams_and_threads(a: &Stream, b: &Stream) -> Result<()> {
    let b = &if a.device() == b.device() { a.device().stream()? } else { on_other_gpu(a, b)? };
    let mut x = a.upload(&[1])?;
    let mut y = a.zeros::<i32>(1)?;
    // The runtime loads each kernel at its first launch, which can wait for the GPU and hide a race.
    legacy_add::launch(a, &y, &mut x, 1, 0, 0)?;
    per_thread_add::launch(a, &y, &mut x, 1, 0, 0)?;
    legacy_add::launch(a, &x, &mut y, 1, 10, SLOW)?;
    let work = || per_thread_add::launch(b, &y, &mut x, 1, 100, 0);
    std::thread::scope(|scope| scope.spawn(work).join().unwrap())?;
    assert_eq!(a.download(&x)?, [112]);
    Ok(())
}

/// Checks a call on the GPU of `other`, and returns a second stream for the GPU of `first`.
fn on_other_gpu(first: &Stream, other: &Stream) -> Result<Stream> {
    let mut to = other.zeros::<i32>(1)?;
    let from = other.upload(&[2])?;
    first.synchronize()?;
    legacy_add_by_default::launch(other, &from, &mut to, 1, 3, 0)?;
    assert_eq!(other.download(&to)?, [5]);
    first.device().stream()
}

#[gpu_test]
fn the_default_stream_keeps_the_order_of_the_given_one(stream: &Stream) -> Result<()> {
    type Add = fn(&Stream, &Buffer<i32>, &mut Buffer<i32>, i64) -> Result<()>;
    let legacy: Add =
        |on, from, to, cycles| legacy_add_by_default::launch(on, from, to, 1, 10, cycles);
    let per_thread: Add =
        |on, from, to, cycles| per_thread_add_by_default::launch(on, from, to, 1, 10, cycles);
    // The first round loads the kernels.
    for add_by_default in [legacy, per_thread, legacy, per_thread] {
        let mut x = stream.upload(&[1])?;
        let mut y = stream.zeros::<i32>(1)?;
        legacy_add::launch(stream, &x, &mut y, 1, 0, SLOW)?;
        add_by_default(stream, &y, &mut x, 0)?;
        add_by_default(stream, &x, &mut y, SLOW)?;
        legacy_add::launch(stream, &y, &mut x, 1, 0, 0)?;
        assert_eq!(stream.download(&x)?, [12 + 23]);
    }
    Ok(())
}

#[gpu_test]
fn cudarcs_streams_and_slices_go_into_wrappers() -> Result<()> {
    let context = CudaContext::new(0).unwrap();
    for stream in [context.default_stream(), context.new_stream().unwrap()] {
        let mut x = stream.clone_htod(&[1, 2]).unwrap();
        let mut y = stream.alloc_zeros::<i32>(1).unwrap();
        per_thread_add::launch(&stream, x.slice(1..), &mut y, 1, 10, SLOW)?;
        legacy_add_by_default::launch(&stream, &y, &mut x, 1, 0, SLOW)?;
        per_thread_add_by_default::launch(&stream, &x, &mut y, 1, 0, SLOW)?;
        legacy_add::launch(&stream, &y, x.slice_mut(1..), 1, 0, 0)?;
        assert_eq!(stream.clone_dtoh(&x).unwrap(), [13, 27]);
    }
    Ok(())
}

/// Captures `work` in the strictest mode, and runs the graph three times.
fn thrice(stream: &Arc<CudaStream>, work: impl FnOnce() -> Result<()>) -> Result<()> {
    stream.begin_capture(CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_GLOBAL).unwrap();
    let result = work();
    let graph = stream
        .end_capture(CUgraphInstantiate_flags::CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH);
    result?;
    let graph = graph.unwrap().unwrap();
    (0..3).for_each(|_| graph.launch().unwrap());
    stream.synchronize().unwrap();
    Ok(())
}

#[gpu_test]
fn a_capture_holds_the_launches_of_a_wrapper(home: &Stream) -> Result<()> {
    let captured = CudaContext::new(home.device().ordinal()).unwrap().new_stream().unwrap();
    let x = home.upload(&[1])?;
    let mut y = home.zeros::<i32>(1)?;
    thrice(&captured, || {
        legacy_add::launch(&captured, &x, &mut y, 1, 0, 0)?;
        let refused = legacy_add_by_default::launch(&captured, &x, &mut y, 1, 1000, 0);
        assert!(matches!(refused, Err(Error::NotCapturable { .. })), "{refused:?}");
        per_thread_add_by_default::launch(&captured, &x, &mut y, 1, 9, 0)?;
        per_thread_add::launch(&captured, &x, &mut y, 1, 99, 0)
    })?;
    assert_eq!(home.download(&y)?, [333]);
    Ok(())
}

#[gpu_test]
fn a_replay_gives_the_result_of_plain_launches(stream: &Stream) -> Result<()> {
    let ones = stream.upload(&[1; 128])?;
    // A sum and an addition give another result in another order.
    let step = |values: &mut Buffer<i32>, amount: i32| {
        let sums = |values: &mut Buffer<i32>| {
            (0..4).try_for_each(|_| unsafe {
                block_sum::launch(stream, Launch::threads(128), &mut *values)
            })
        };
        sums(values)?;
        legacy_add::launch(stream, &ones, &mut *values, 128, amount, 0)?;
        sums(values)?;
        legacy_add_by_default::launch(stream, &ones, &mut *values, 128, amount, 0)?;
        sums(values)
    };
    let mut plain = stream.zeros::<i32>(128)?;
    let mut replayed = stream.zeros::<i32>(128)?;
    let mut replay = Replay::new();
    for amount in 0..6 {
        step(&mut plain, amount)?;
        replay.run(stream, || step(&mut replayed, amount))?;
    }
    assert_eq!(replay.counts().replayed, 12);
    assert_eq!(stream.download(&replayed)?, stream.download(&plain)?);
    Ok(())
}
