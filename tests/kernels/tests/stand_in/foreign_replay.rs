use crate::basics::saxpy;
use crate::driver::{log, stream};
use cuda_rt::{Device, Launch, Replay, Result, Stream};
use cudarc::driver::{CudaContext, CudaSlice, CudaStream};

fn launch(stream: &CudaStream, y: &mut CudaSlice<f32>) -> Result<()> {
    (1..4).try_for_each(|n| unsafe {
        saxpy::launch(stream, Launch::threads(n), n, 0.0, None, &mut *y)
    })
}

/// The first word of each thing that the driver was asked to queue.
fn work() -> Vec<String> {
    let words = log(&[])
        .into_iter()
        .filter_map(|line| Some(line.split_once(": ")?.1.split(' ').next()?.to_owned()));
    words.filter(|word| word != "wait").collect()
}

#[test]
fn cudarcs_slices_are_replayed_on_the_callers_word() -> Result<()> {
    let _turn = stream(0);
    let theirs = CudaContext::new(0).unwrap().per_thread_stream();
    let mut y = theirs.alloc_zeros::<f32>(3).unwrap();
    let mut replay = Replay::new();
    let mut run = |after: &dyn Fn(&mut CudaSlice<f32>) -> Result<()>| {
        work();
        unsafe { replay.run_on(&theirs, || launch(&theirs, &mut y).and_then(|()| after(&mut y))) }
            .map(|()| work())
    };
    assert_eq!(run(&|_| Ok(()))?, ["launch"; 3]);
    assert_eq!(run(&|_| Ok(()))?, ["graph"]);
    let flush_and_clear =
        |y: &mut _| Replay::flush(&theirs).map(|()| theirs.memset_zeros(y).unwrap());
    assert_eq!(run(&flush_and_clear)?, ["graph", "clear"]);
    let wait = |_: &mut _| Device::new(0)?.synchronize().map(|()| assert_eq!(work(), ["graph"]));
    run(&wait)?;
    // On another thread the handle means another stream.
    let elsewhere = |y: &mut _| {
        let other = || launch(&theirs, y).map(|()| assert_eq!(work(), ["launch"; 3]));
        std::thread::scope(|scope| scope.spawn(other).join().unwrap())
    };
    assert_eq!(run(&elsewhere)?, ["graph"]);
    launch(&theirs, &mut y)?;
    assert_eq!(work(), ["launch"; 3]);
    Ok(())
}

#[test]
fn nothing_is_held_back_that_cudarc_could_overtake() -> Result<()> {
    let _turn = stream(0);
    let theirs = CudaContext::new(0).unwrap().new_stream().unwrap();
    let mut y = theirs.alloc_zeros::<f32>(3).unwrap();
    let mut replay = Replay::new();
    for _ in 0..2 {
        unsafe { replay.run_on(&theirs, || launch(&theirs, &mut y)) }?;
        assert_eq!(replay.counts().replayed, 0, "its slices have events");
    }
    unsafe { theirs.context().disable_event_tracking() };
    let adopted = Stream::from_cudarc(&theirs)?;
    for _ in 0..2 {
        replay.run(&adopted, || launch(&theirs, &mut y))?;
        assert_eq!(replay.counts().replayed, 0, "the caller has promised nothing");
    }
    for _ in 0..3 {
        unsafe { replay.run_on(&theirs, || launch(&theirs, &mut y)) }?;
    }
    assert_eq!(replay.counts().replayed, 3);
    let other_thread = || launch(&theirs, &mut y).map(|()| work());
    let beside = || std::thread::scope(|scope| scope.spawn(other_thread).join().unwrap());
    assert_eq!(
        unsafe { replay.run_on(&theirs, beside) }?,
        ["launch"; 3],
        "it has promised nothing"
    );
    Ok(())
}
