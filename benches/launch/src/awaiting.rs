//! Awaiting and timing, beside the same by hand.

use crate::race::duel;
use crate::rig::{Ours, kernels::stage};
use anyhow::{Result, ensure};
use cuda_rt::Launch;
use cudarc::driver::{CudaContext, sys};
use std::ffi::c_void;
use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};
use std::thread::{self, Thread};

struct Unpark(Thread);

impl Wake for Unpark {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}

fn block_on<T>(future: impl IntoFuture<Output = T>) -> T {
    let waker = Waker::from(Arc::new(Unpark(thread::current())));
    let mut future = pin!(future.into_future());
    loop {
        match future.as_mut().poll(&mut Context::from_waker(&waker)) {
            Poll::Ready(result) => return result,
            Poll::Pending => thread::park(),
        }
    }
}

/// Sleeps until the driver calls back from `stream`.
fn sleep_until_done(stream: sys::CUstream) -> Result<()> {
    type Sender = std::sync::mpsc::Sender<()>;
    unsafe extern "C" fn send(sender: *mut c_void) {
        _ = unsafe { Box::from_raw(sender.cast::<Sender>()) }.send(());
    }
    let (sender, done) = std::sync::mpsc::channel::<()>();
    unsafe {
        sys::cuLaunchHostFunc(stream, Some(send), Box::into_raw(Box::new(sender)).cast()).result()
    }?;
    Ok(done.recv()?)
}

pub fn run() -> Result<()> {
    println!("\nAwaiting and timing: ours, by hand, and ours as a multiple of that");
    let Ours { stream, inputs, mut outputs } = Ours::new()?;
    let handle = stream.as_raw().cast();
    let mut launch = |micros| unsafe {
        stage::launch(&stream, Launch::grid(1).block(1), micros, &inputs[0], &mut outputs[0])
    };
    let context = CudaContext::new(0)?;
    let timed = Some(sys::CUevent_flags::CU_EVENT_DEFAULT);
    let [start, end] = [context.new_event(timed)?, context.new_event(timed)?];
    for micros in [20, 2000] {
        duel(&format!("a kernel of {micros} µs, awaited"), 301, |is_ours| {
            launch(micros)?;
            if is_ours { Ok(block_on(stream.record()?)?) } else { sleep_until_done(handle) }
        })?;
        duel(&format!("ten kernels of {micros} µs, timed"), 31, |is_ours| {
            if is_ours {
                return Ok(stream.time(10, || launch(micros)).map(drop)?);
            }
            unsafe { sys::cuEventRecord(start.cu_event(), handle).result() }?;
            (0..10).try_for_each(|_| launch(micros))?;
            unsafe { sys::cuEventRecord(end.cu_event(), handle).result() }?;
            Ok(start.elapsed_ms(&end).map(drop)?)
        })?;
    }
    for bytes in [4 << 10, 32 << 20] {
        let x = stream.upload(&vec![1u8; bytes])?;
        let mut pinned = stream.device().pinned::<u8>(bytes)?;
        let host = pinned.as_mut_slice()?;
        duel(
            &format!("a download of {} KiB, awaited", bytes >> 10),
            if bytes > 1 << 20 { 31 } else { 301 },
            |is_ours| {
                let data = if is_ours {
                    block_on(stream.download_async(&x))?
                } else {
                    unsafe {
                        sys::cuMemcpyDtoHAsync_v2(
                            host.as_mut_ptr().cast(),
                            x.as_ptr().as_raw(),
                            bytes,
                            handle,
                        )
                        .result()
                    }?;
                    sleep_until_done(handle)?;
                    host.to_vec()
                };
                ensure!(data[bytes - 1] == 1, "the download did not arrive");
                Ok(())
            },
        )?;
    }
    Ok(())
}
