//! Futures under the simplest executor.

use crate::stream;
use crate::streams::{CYCLES, one_thread};
use cuda_rt::{Result, gpu_test};
use kernel_tests::basics::slow_copy;
use std::pin::pin;
use std::sync::{Arc, mpsc};
use std::task::{Context, Poll, Wake, Waker};

struct Task(mpsc::Sender<()>);

impl Wake for Task {
    fn wake(self: Arc<Self>) {
        _ = self.0.send(());
    }
}

/// The result of `future`, which must be pending at first and ready when it is woken.
fn await_once<T>(future: impl IntoFuture<Output = T>) -> T {
    let (sender, woken) = mpsc::channel();
    let waker = Waker::from(Arc::new(Task(sender)));
    let mut future = pin!(future.into_future());
    let mut poll = || future.as_mut().poll(&mut Context::from_waker(&waker));
    assert!(poll().is_pending());
    woken.recv_timeout(std::time::Duration::from_secs(60)).unwrap();
    let Poll::Ready(result) = poll() else { panic!("it was woken early") };
    result
}

#[gpu_test]
fn a_download_arrives_and_a_cancelled_one_does_no_harm() -> Result<()> {
    let a = stream();
    let from = a.upload(&[7])?;
    let mut to = a.zeros::<i32>(1)?;
    a.device().pinned::<i32>(1)?;
    unsafe { slow_copy::launch(&a, one_thread(), &from, &mut to, 4 * CYCLES) }?;
    assert_eq!(await_once(a.download_async(&to))?, [7]);

    unsafe { slow_copy::launch(&a, one_thread(), &from, &mut to, CYCLES) }?;
    let mut cancelled = Box::pin(a.download_async(&to));
    assert!(cancelled.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending());
    drop((cancelled, to));
    let next = a.device().pinned::<i32>(1)?;
    a.synchronize()?;
    assert_eq!(next.as_slice()?, [0]);
    Ok(())
}

#[gpu_test]
fn an_event_does_not_wait_for_later_work() -> Result<()> {
    let a = stream();
    let from = a.upload(&[7])?;
    let mut to = a.zeros::<i32>(1)?;
    unsafe { slow_copy::launch(&a, one_thread(), &from, &mut to, CYCLES) }?;
    let first = a.record()?;
    unsafe { slow_copy::launch(&a, one_thread(), &from, &mut to, 20 * CYCLES) }?;
    let second = a.record()?;
    await_once(&first)?;
    assert!(first.is_done()? && !second.is_done()?);
    Ok(())
}
