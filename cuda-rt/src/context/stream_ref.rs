//! Any kind of stream, for the length of one launch.

use super::replay::foreign_replay;
use super::{Device, Queue};
use crate::driver::{call, is_ready};
use crate::error::Result;
use crate::sys;
use std::cell::Cell;
use std::marker::PhantomData;

/// What a kernel can be launched on: a [`Stream`](crate::Stream), a [`RawStream`](crate::RawStream)
/// or, with the `cudarc` feature, a `CudaStream`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a stream",
    note = "pass a `&cuda_rt::Stream` or `&cuda_rt::RawStream`; cudarc's streams need the `cudarc` feature"
)]
pub trait AsStream {
    #[doc(hidden)]
    fn stream_ref(&self) -> Result<StreamRef<'_>>;
}

macro_rules! pointers {
    ($($ty:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<S: AsStream + ?Sized> AsStream for $ty {
            #[inline]
            fn stream_ref(&self) -> Result<StreamRef<'_>> {
                S::stream_ref(self)
            }
        }
    )*};
}

pointers!(&S, &mut S, Box<S>, std::rc::Rc<S>, std::sync::Arc<S>);

/// A stream that is alive for `'a`.
#[derive(Clone)]
pub struct StreamRef<'a> {
    pub(crate) device: Device,
    pub(crate) handle: sys::Handle,
    /// Set where this crate made it or has adopted it, so that memory can remember it.
    pub(crate) queue: Option<&'static Queue>,
    /// Where a replay would hold its launches back: `queue`, or what stands in for that during a replay.
    pub(crate) replay_queue: Option<&'static Queue>,
    /// Whether another library records an event right after the launch.
    pub(crate) has_tracked_argument: Cell<bool>,
    /// Whether an argument of the launch is memory that another library can reach.
    pub(crate) has_exposed_argument: Cell<bool>,
    pub(crate) life: PhantomData<&'a ()>,
    /// Set where cudarc did.
    #[cfg(feature = "cudarc")]
    pub(crate) cudarc: Option<&'a cudarc::driver::CudaStream>,
}

impl StreamRef<'_> {
    /// # Safety
    /// `handle` must be a stream of `device` for as long as the result lives.
    #[inline]
    pub(crate) unsafe fn foreign(device: Device, handle: sys::Handle) -> Self {
        Self {
            device,
            handle,
            queue: None,
            replay_queue: None,
            has_tracked_argument: Cell::new(false),
            has_exposed_argument: Cell::new(false),
            life: PhantomData,
            #[cfg(feature = "cudarc")]
            cudarc: None,
        }
    }

    /// As [`foreign`](Self::foreign), for a stream that the user gave. It may be adopted, or in a replay.
    ///
    /// # Safety
    /// As `foreign`.
    #[inline]
    pub(crate) unsafe fn from_user(device: Device, handle: sys::Handle) -> Self {
        let is_this = |it: &&Queue| it.handle == handle && it.device == device;
        // A run keeps its queue, also if another thread adopts the stream meanwhile.
        let stand_in = foreign_replay().filter(is_this);
        let queue = device.adopted_queue(handle).filter(|_| stand_in.is_none());
        let replay_queue = stand_in.or(queue);
        // SAFETY: the caller's duty is the same.
        Self { queue, replay_queue, ..unsafe { Self::foreign(device, handle) } }
    }

    /// Whether both are one stream to the driver.
    #[inline]
    pub(crate) fn is(&self, other: &StreamRef<'_>) -> bool {
        self.handle == other.handle && self.device == other.device
    }

    /// Hands the driver the launches that a replay holds back.
    #[inline]
    pub(crate) fn flush(&self) -> Result<()> {
        self.replay_queue.map_or(Ok(()), Queue::flush)
    }

    /// Says whether one more argument of the launch is memory that another library can reach.
    #[inline(always)]
    pub(crate) fn note_argument(&self, is_exposed: bool) {
        self.has_exposed_argument.set(self.has_exposed_argument.get() | is_exposed);
    }

    /// Runs `work` in its context, once the driver has all earlier launches.
    #[inline]
    pub(crate) fn submit(&self, work: impl FnOnce() -> Result<()>) -> Result<()> {
        self.flush()?;
        self.device.enter(work)
    }

    /// Waits for all its work. Even after an error none of it still runs, so a copy cannot outlive its borrow.
    pub(crate) fn synchronize(&self) -> Result<()> {
        let end = self.queue.map(Queue::tick);
        let flushed = self.flush();
        // SAFETY: the stream is alive.
        self.device.enter(|| unsafe {
            call!(cuStreamSynchronize(self.handle)).inspect_err(|_| {
                while is_ready(call!(cuStreamQuery(self.handle))) == Ok(false) {
                    std::thread::yield_now();
                }
            })
        })?;
        end.inspect(|end| end.note_finished());
        flushed
    }
}
