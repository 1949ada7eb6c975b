//! Launches inside a graph capture that another library runs.

use cuda_rt::{AsStream, Launch, RawStream, Replay, Result, Stream, gpu_test, kernel};
use cudarc::driver::sys::{CUgraphInstantiate_flags, CUstreamCaptureMode};
use cudarc::driver::{CudaContext, CudaStream};
use kernel_tests::basics::saxpy;
use std::sync::Arc;

#[kernel("kernels/counter.cu")]
mod counter {}

/// Captures `work` in the strictest mode, and runs the graph three times.
fn thrice(stream: &Arc<CudaStream>, work: impl FnOnce() -> Result<()>) -> Result<()> {
    stream.begin_capture(CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_GLOBAL).unwrap();
    work()?;
    let graph = stream
        .end_capture(CUgraphInstantiate_flags::CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH);
    let graph = graph.unwrap().unwrap();
    (0..3).for_each(|_| graph.launch().unwrap());
    stream.synchronize().unwrap();
    Ok(())
}

/// The kernels load inside the capture, and the buffers come from another stream.
fn check(home: &Stream, captured: &Arc<CudaStream>, on: &impl AsStream) -> Result<()> {
    let (x, mut y, one) = (home.upload(&[1f32])?, home.zeros::<f32>(1)?, Launch::grid(1).block(1));
    thrice(captured, || unsafe {
        saxpy::launch(on, one, 1, 2.0, &x, &mut y)?;
        counter::bump::launch(on, one)
    })?;
    assert_eq!((home.download(&y)?, counter::count::read(home)?), (vec![6.0], 3));
    Ok(())
}

fn borrow(stream: &Stream) -> Arc<CudaStream> {
    unsafe { CudaContext::new(0).unwrap().wrap_borrowed_stream(stream.as_raw().cast()) }
}

#[gpu_test]
fn on_our_stream(home: &Stream, captured: &Stream) -> Result<()> {
    check(home, &borrow(captured), captured)
}

#[gpu_test(env(CUDA_RT_SYNC = "1"))]
fn on_a_stream_of_cudarc_even_with_the_debug_switch(home: &Stream) -> Result<()> {
    let captured = CudaContext::new(0).unwrap().new_stream().unwrap();
    check(home, &captured, &captured)
}

#[gpu_test]
fn on_a_raw_stream(home: &Stream) -> Result<()> {
    let captured = CudaContext::new(0).unwrap().new_stream().unwrap();
    check(home, &captured, &unsafe { RawStream::new(home.device(), captured.cu_stream().cast()) })
}

#[gpu_test]
fn inside_a_replay(stream: &Stream) -> Result<()> {
    let (x, mut y, mut replay) = (stream.upload(&[1f32])?, stream.zeros::<f32>(1)?, Replay::new());
    let mut run = || {
        let launch = |_| unsafe { saxpy::launch(stream, Launch::threads(1), 1, 1.0, &x, &mut y) };
        replay.run(stream, || (0..4).try_for_each(launch))
    };
    run().and_then(|()| run())?;
    thrice(&borrow(stream), run)?;
    assert_eq!(stream.download(&y)?, [20.0]);
    Ok(())
}
