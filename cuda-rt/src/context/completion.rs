//! Awaiting an event. The driver calls back when the GPU gets there, so no thread waits or polls.

use super::{Event, Queue};
use crate::driver::call;
use crate::error::Result;
use crate::sync::lock;
use crate::sys;
use std::ffi::c_void;
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker};

/// The future of an [`Event`], which works under any executor. Dropping it does not affect the GPU's work.
///
/// ```no_run
/// # async fn example(stream: &cuda_rt::Stream) -> cuda_rt::Result<()> {
/// stream.record()?.await?;
/// # Ok(()) }
/// ```
///
/// The task is woken from a thread of the driver, which may not call CUDA. So an executor must not run the
/// task inside `wake`; the usual ones only queue it.
#[must_use = "it does nothing unless it is awaited"]
#[derive(Debug)]
pub struct Completion {
    /// With none, there is nothing to wait for.
    event: Option<Event>,
    /// Set once the driver has been asked to call back.
    signal: Option<Arc<Mutex<Signal>>>,
}

#[derive(Debug)]
enum Signal {
    Waiting(Waker),
    Reached,
    /// The context is lost, or the future has been dropped.
    Ended,
}

/// What the driver hands back to [`wake`].
struct Callback {
    signal: Arc<Mutex<Signal>>,
    stream: &'static Queue,
}

impl Completion {
    pub(crate) fn of(event: Option<Event>) -> Self {
        Self { event, signal: None }
    }
}

impl Future for Completion {
    type Output = Result<()>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<()>> {
        let Self { event: Some(event), signal } = &mut *self else { return Poll::Ready(Ok(())) };
        let Some(signal) = signal else {
            if event.is_done()? {
                return Poll::Ready(Ok(()));
            }
            let new = Arc::new(Mutex::new(Signal::Waiting(context.waker().clone())));
            call_back_after(event, new.clone())?;
            *signal = Some(new);
            return Poll::Pending;
        };
        match &mut *lock(signal) {
            Signal::Waiting(waker) => {
                waker.clone_from(context.waker());
                Poll::Pending
            }
            Signal::Reached => {
                event.point().inspect(|point| point.note_finished());
                Poll::Ready(Ok(()))
            }
            // This returns at once, with the fault.
            Signal::Ended => Poll::Ready(event.synchronize()),
        }
    }
}

/// A callback holds up its stream and waits for all work before it. So each has a stream to itself.
fn call_back_after(event: &Event, signal: Arc<Mutex<Signal>>) -> Result<()> {
    let device = event.device();
    let idle = lock(device.idle_wakers()).pop();
    let stream = idle.map_or_else(|| Queue::new(device).map(|it| &*Box::leak(Box::new(it))), Ok)?;
    let callback = Box::into_raw(Box::new(Callback { signal, stream }));
    // `cuLaunchHostFunc` would never call back after a fault.
    // SAFETY: the stream and the event are alive, and the driver calls `wake` once, unless the call fails.
    let added = device.enter(|| unsafe {
        call!(cuStreamWaitEvent(stream.handle, event.handle(), 0))?;
        call!(cuStreamAddCallback(stream.handle, wake, callback.cast(), 0))
            .inspect_err(|_| drop(Box::from_raw(callback)))
    });
    added.inspect_err(|_| lock(device.idle_wakers()).push(stream))
}

/// # Safety
/// `callback` must be the box that [`call_back_after`] made, and not be used again.
unsafe extern "system" fn wake(_: sys::Handle, status: sys::Status, callback: *mut c_void) {
    // SAFETY: the caller vouches for it.
    let Callback { signal, stream } = *unsafe { Box::from_raw(callback.cast()) };
    lock(stream.device.idle_wakers()).push(stream);
    let after = if status == 0 { Signal::Reached } else { Signal::Ended };
    let before = std::mem::replace(&mut *lock(&signal), after);
    if let Signal::Waiting(waker) = before {
        waker.wake();
    }
}

impl Drop for Completion {
    /// A waker can own its task, which must not be dropped on the driver's thread.
    fn drop(&mut self) {
        let signal = self.signal.as_ref();
        drop(signal.map(|signal| std::mem::replace(&mut *lock(signal), Signal::Ended)));
    }
}

impl IntoFuture for Event {
    type Output = Result<()>;
    type IntoFuture = Completion;

    fn into_future(self) -> Completion {
        Completion::of(Some(self))
    }
}

impl IntoFuture for &Event {
    type Output = Result<()>;
    type IntoFuture = Completion;

    fn into_future(self) -> Completion {
        self.share().into_future()
    }
}
