//! Other libraries on our memory, their memory in our wrappers, and replays on their streams.

use crate::race::{BATCH, duel};
use crate::rig::{CONFIG, LEN, On, Ours, Theirs, kernels::small_f32};
use anyhow::{Result, ensure};
use cuda_rt::{DevicePtr, Launch, RawStream, RawView, RawViewMut, Replay, Stream};
use cudarc::cublas::sys::cublasOperation_t::CUBLAS_OP_N;
use cudarc::cublas::{CudaBlas, Gemm, GemmConfig};
use cudarc::driver::{CudaSlice, DevicePtr as _, PushKernelArg, sys};

const ROUNDS: usize = 201;

pub fn run() -> Result<()> {
    println!(
        "\nWith other libraries: ours, cudarc's or the driver's, and ours as a multiple of that"
    );
    products(64, 20)?;
    products(2048, 2)?;
    raw_views()?;
    unified_slices()?;
    loans()?;
    split_buffers()?;
    [false, true].into_iter().try_for_each(replays)
}

fn shape() -> Launch {
    Launch::grid(1).block(LEN)
}

/// cudarc's launch of the same kernel.
fn launch(theirs: &Theirs, a: f32, x: &CudaSlice<f32>, y: &mut CudaSlice<f32>) -> Result<()> {
    let n = LEN as i32;
    let mut builder = theirs.stream.launch_builder(&theirs.function);
    unsafe { builder.arg(&n).arg(&a).arg(x).arg(y).launch(CONFIG) }?;
    Ok(())
}

fn products(n: i32, repeats: usize) -> Result<()> {
    let theirs = Theirs::new(On::CreatedStream, "small_f32")?;
    // This is cudarc at its fastest.
    unsafe { theirs.stream.context().disable_event_tracking() };
    let stream = Stream::from_cudarc(&theirs.stream)?;
    let blas = CudaBlas::new(theirs.stream.clone())?;
    let ones = vec![1f32; (n * n) as usize];
    let [a, mut b, mut c] = [(); 3].map(|()| stream.upload(&ones).unwrap());
    let [x, mut y, mut z] = [(); 3].map(|()| theirs.stream.clone_htod(&ones).unwrap());
    let (transa, transb) = (CUBLAS_OP_N, CUBLAS_OP_N);
    let square =
        GemmConfig { transa, transb, m: n, n, k: n, alpha: 1.0, lda: n, ldb: n, beta: 0.0, ldc: n };
    duel(
        &format!("{repeats} times a kernel and a cuBLAS product of {n} by {n}"),
        ROUNDS,
        |is_ours| {
            for _ in 0..repeats {
                if is_ours {
                    unsafe { small_f32::launch(&stream, shape(), LEN as i32, 1.0, &a, &mut b) }?;
                    unsafe { blas.gemm(square, &a, &b, &mut c) }?;
                } else {
                    launch(&theirs, 1.0, &x, &mut y)?;
                    unsafe { blas.gemm(square, &x, &y, &mut z) }?;
                }
            }
            Ok(theirs.stream.synchronize()?)
        },
    )?;
    ensure!(stream.download(&c)? == theirs.stream.clone_dtoh(&z)?, "the products differ");
    Ok(())
}

fn raw_views() -> Result<()> {
    let mut theirs = Theirs::new(On::DefaultStream, "small_f32")?;
    let mut output = theirs.outputs.remove(0);
    let stream = unsafe { RawStream::new(cuda_rt::Device::new(0)?, std::ptr::null_mut()) };
    let start =
        |slice: &CudaSlice<f32>| DevicePtr::<f32>::from_raw(slice.device_ptr(&theirs.stream).0);
    let x = unsafe { RawView::new(stream, start(&theirs.inputs[0]), LEN) };
    let mut y = unsafe { RawViewMut::new(stream, start(&output), LEN) };
    duel(&format!("{BATCH} launches with raw views"), ROUNDS, |is_ours| {
        (0..BATCH).try_for_each(|_| match is_ours {
            true => Ok(unsafe { small_f32::launch(&stream, shape(), LEN as i32, 1.0, x, &mut y) }?),
            false => launch(&theirs, 1.0, &theirs.inputs[0], &mut output),
        })?;
        Ok(theirs.stream.synchronize()?)
    })
}

fn unified_slices() -> Result<()> {
    let Theirs { stream, function, .. } = Theirs::new(On::DefaultStream, "small_f32")?;
    let [x, mut y] =
        [(); 2].map(|()| unsafe { stream.context().alloc_unified::<f32>(LEN, true) }.unwrap());
    let n = LEN as i32;
    duel(&format!("{BATCH} launches with unified slices"), ROUNDS, |is_ours| {
        for _ in 0..BATCH {
            match is_ours {
                true => unsafe { small_f32::launch(&stream, shape(), n, 1.0, &x, &mut y) }?,
                false => {
                    _ = unsafe {
                        stream
                            .launch_builder(&function)
                            .arg(&n)
                            .arg(&1f32)
                            .arg(&x)
                            .arg(&mut y)
                            .launch(CONFIG)
                    }?
                }
            }
        }
        Ok(stream.synchronize()?)
    })
}

fn loans() -> Result<()> {
    let Ours { stream, mut outputs, .. } = Ours::new()?;
    let handle = stream.as_raw().cast();
    let bare = outputs[1].as_ptr();
    let clear =
        |at: DevicePtr<f32>| unsafe { sys::cuMemsetD32Async(at.as_raw(), 0, LEN, handle).result() };
    duel(&format!("{BATCH} calls of the driver under a loan"), ROUNDS, |is_ours| {
        for _ in 0..BATCH {
            if is_ours {
                clear(outputs[0].lend_mut(&stream)?.as_device_ptr())
            } else {
                clear(bare)
            }?;
        }
        Ok(stream.synchronize()?)
    })
}

fn split_buffers() -> Result<()> {
    let Theirs { stream: theirs, function, .. } = Theirs::new(On::DefaultStream, "small_f32")?;
    let stream = Stream::from_cudarc(&theirs)?;
    let mut buffer = stream.zeros::<f32>(2 * LEN)?;
    let mut slice = theirs.alloc_zeros::<f32>(2 * LEN)?;
    let n = LEN as i32;
    duel(&format!("{BATCH} times a split and a launch with both halves"), ROUNDS, |is_ours| {
        for _ in 0..BATCH {
            if is_ours {
                let (x, y) = buffer.split_at_mut(LEN)?;
                unsafe { small_f32::launch(&stream, shape(), n, 1.0, x, y) }?;
            } else {
                let (x, mut y) = slice.split_at_mut(LEN);
                let x = x.as_view();
                unsafe {
                    theirs
                        .launch_builder(&function)
                        .arg(&n)
                        .arg(&1f32)
                        .arg(&x)
                        .arg(&mut y)
                        .launch(CONFIG)
                }?;
            }
        }
        Ok(theirs.synchronize()?)
    })
}

/// Every argument differs from the time before. candle's own stream is the per-thread one.
fn replays(is_per_thread: bool) -> Result<()> {
    let mut theirs = Theirs::new(On::DefaultStream, "small_f32")?;
    let context = theirs.stream.context().clone();
    context.synchronize()?;
    unsafe { context.disable_event_tracking() };
    theirs.stream =
        if is_per_thread { context.per_thread_stream() } else { context.new_stream()? };
    let mut outputs = std::mem::take(&mut theirs.outputs);
    let mut replay = Replay::new();
    let mut turns = [0, 0];
    let mut expected = 0.0;
    let kind = if is_per_thread { "per-thread" } else { "created" };
    duel(
        &format!("a replay of {BATCH} launches with cudarc's slices and {kind} stream"),
        ROUNDS,
        |is_ours| {
            let turn = &mut turns[usize::from(is_ours)];
            *turn ^= 1;
            let a = (1 + *turn) as f32;
            let x = &theirs.inputs[*turn];
            let y = &mut outputs[*turn];
            expected += a * BATCH as f32;
            if is_ours {
                let one = |_| unsafe {
                    small_f32::launch(&theirs.stream, shape(), LEN as i32, a, x, &mut *y)
                };
                unsafe { replay.run_on(&theirs.stream, || (0..BATCH).try_for_each(one)) }?;
            } else {
                (0..BATCH).try_for_each(|_| launch(&theirs, a, x, y))?;
            }
            Ok(theirs.stream.synchronize()?)
        },
    )?;
    theirs.outputs = outputs;
    ensure!(
        theirs.total()? == expected && replay.counts().replayed == BATCH,
        "the replay is wrong"
    );
    Ok(())
}
