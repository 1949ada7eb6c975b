//! cudarc's streams and slices. A slow kernel makes each missing wait show.

use crate::streams::{CYCLES, one_thread};
use cuda_rt::{
    Error, Launch, Nullable, RawStream, RawView, Replay, Result, Stream, args, gpu_test, kernel,
};
use cudarc::driver::CudaContext;
use kernel_tests::basics::{self, slow_copy};

#[kernel("kernels/basics.cu", unsafe(launch = Launch::threads(n), requires(n <= x.len(), n <= y.len())))]
fn saxpy(n: i32, a: f32, x: &[f32], y: &mut [f32]);

#[gpu_test]
fn slices_and_views_go_into_each_kind_of_wrapper() -> Result<()> {
    let context = CudaContext::new(0).unwrap();
    for stream in
        [context.default_stream(), context.per_thread_stream(), context.new_stream().unwrap()]
    {
        let x = stream.clone_htod(&[1f32, 2.0]).unwrap();
        let mut y = stream.alloc_zeros::<f32>(3).unwrap();
        saxpy::launch(&stream, 2, 1.0, &x, &mut y)?;
        saxpy::launch(&*stream, 1, 10.0, x.slice(1..), y.slice_mut(2..))?;
        let too_long = saxpy::launch(&stream, 2, 1.0, &x, y.slice_mut(2..));
        assert!(matches!(too_long, Err(Error::Condition { .. })));
        unsafe {
            basics::add_bias::launch(&stream, one_thread(), &mut y, Nullable(Some(&x)), 1, 1)?;
            saxpy::kernel().launch(&stream, one_thread(), args![1, 100f32, &x, &mut y])?;
        }
        assert_eq!(stream.clone_dtoh(&y).unwrap(), [102.0, 2.0, 20.0]);
    }
    Ok(())
}

#[gpu_test]
fn cudarc_orders_its_own_work_around_our_launches(ours: &Stream) -> Result<()> {
    let context = CudaContext::new(0).unwrap();
    let [a, b] = [(); 2].map(|()| context.new_stream().unwrap());
    let stranger = CudaContext::new(0).unwrap().new_stream().unwrap();
    for on in 0..3 {
        let mut from = a.clone_htod(&[7]).unwrap();
        let mut to = a.alloc_zeros::<i32>(1).unwrap();
        match on {
            0 => unsafe { slow_copy::launch(&b, one_thread(), &from, &mut to, CYCLES) },
            1 => unsafe { slow_copy::launch(&stranger, one_thread(), &from, &mut to, CYCLES) },
            _ => unsafe { slow_copy::launch(ours, one_thread(), &from, &mut to, CYCLES) },
        }?;
        a.memset_zeros(&mut from).unwrap();
        assert_eq!(a.clone_dtoh(&to).unwrap(), [7], "on stream {on}");
    }
    Ok(())
}

#[gpu_test]
fn our_buffers_stay_ordered_on_a_stream_that_is_then_destroyed(ours: &Stream) -> Result<()> {
    let theirs = CudaContext::new(0).unwrap().new_stream().unwrap();
    let seed = ours.upload(&[7])?;
    let mut middle = ours.zeros::<i32>(1)?;
    let mut to = ours.zeros::<i32>(1)?;
    unsafe {
        slow_copy::launch(ours, one_thread(), &seed, &mut middle, 2 * CYCLES)?;
        slow_copy::launch(&theirs, one_thread(), &middle, &mut to, CYCLES)?;
    }
    drop(theirs);
    ours.clear(&mut middle)?;
    assert_eq!(ours.download(&to)?, [7]);
    Ok(())
}

#[gpu_test]
fn the_host_reads_unified_memory_after_the_kernel() -> Result<()> {
    let context = CudaContext::new(0).unwrap();
    let stream = context.default_stream();
    let [mut from, mut to] =
        [(); 2].map(|()| unsafe { context.alloc_unified::<i32>(1, true) }.unwrap());
    from.as_mut_slice().unwrap()[0] = 7;
    unsafe { slow_copy::launch(&stream, one_thread(), &from, &mut to, CYCLES) }?;
    assert_eq!(to.as_slice().unwrap(), [7]);
    Ok(())
}

#[gpu_test]
fn cudarcs_own_calls_take_our_buffers_in_order(ours: &Stream) -> Result<()> {
    let context = CudaContext::new(0).unwrap();
    let adopted = context.new_stream().unwrap();
    Stream::from_cudarc(&adopted)?;
    let seed = ours.upload(&[7])?;
    for theirs in [context.per_thread_stream(), context.new_stream().unwrap(), adopted] {
        let [mut middle, mut to] = [ours.zeros::<i32>(1)?, ours.zeros(1)?];
        let mut unrelated = theirs.alloc_zeros::<i32>(1).unwrap();
        unsafe {
            slow_copy::launch(ours, one_thread(), &seed, &mut middle, 2 * CYCLES)?;
            slow_copy::launch(&theirs, one_thread(), seed.as_ptr(), &mut unrelated, CYCLES)?;
        }
        theirs.memcpy_dtod(&middle, &mut to).unwrap();
        ours.clear(&mut middle)?;
        assert_eq!(ours.download(&to)?, [7]);
    }
    Ok(())
}

#[gpu_test]
fn a_raw_view_goes_into_a_safe_wrapper(ours: &Stream) -> Result<()> {
    let theirs = ours.device().stream()?;
    let tensor = theirs.upload(&[1f32, 2.0])?;
    let x = unsafe {
        RawView::new(RawStream::new(theirs.device(), theirs.as_raw()), tensor.as_ptr(), 2)
    };
    let mut y = ours.zeros::<f32>(3)?;
    saxpy::launch(ours, 2, 10.0, x, &mut y)?;
    assert!(matches!(saxpy::launch(ours, 3, 1.0, x, &mut y), Err(Error::Condition { .. })));
    assert_eq!(ours.download(&y)?, [10.0, 20.0, 0.0]);
    Ok(())
}

#[gpu_test]
fn a_replay_on_cudarcs_streams_equals_plain_launches() -> Result<()> {
    let context = CudaContext::new(0).unwrap();
    unsafe { context.disable_event_tracking() };
    for stream in
        [context.default_stream(), context.per_thread_stream(), context.new_stream().unwrap()]
    {
        let x = stream.clone_htod(&[1f32]).unwrap();
        let mut y = stream.alloc_zeros::<f32>(1).unwrap();
        let mut replay = Replay::new();
        for round in 1..4 {
            let work = || {
                let mut sum = stream.alloc_zeros::<f32>(1).unwrap();
                (0..5).try_for_each(|_| saxpy::launch(&stream, 1, round as f32, &x, &mut sum))?;
                Replay::flush(&stream)?;
                stream.memcpy_dtod(&sum, &mut y).unwrap();
                drop(sum);
                (0..5).try_for_each(|_| saxpy::launch(&stream, 1, 1.0, &x, &mut y))
            };
            unsafe { replay.run_on(&stream, work) }?;
            assert_eq!(stream.clone_dtoh(&y).unwrap(), [5.0 * round as f32 + 5.0]);
        }
        assert_eq!(replay.counts().replayed, 10);
    }
    Ok(())
}
