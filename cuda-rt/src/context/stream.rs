//! Queues of work for a GPU.

use super::{AsStream, Device, Event, Queue, StreamRef, Timing};
use crate::error::Result;
use std::ffi::c_void;
use std::fmt;
use std::time::Duration;

/// A queue of copies and launches that run in order. Any thread may add to it.
///
/// Dropping it does not wait, and its work still runs.
pub struct Stream(pub(crate) &'static Queue);

impl Stream {
    /// Its GPU.
    #[inline]
    pub fn device(&self) -> Device {
        self.0.device
    }

    /// Its `CUstream`, for other libraries. They must not destroy it.
    ///
    /// From now on a [`Replay`](crate::Replay) holds back no launch whose memory another library can reach.
    pub fn as_raw(&self) -> *mut c_void {
        self.0.set_shared(true);
        self.0.mark_capturable();
        // The replay reports a failure when it ends.
        _ = self.0.flush();
        self.0.handle.0
    }

    /// Waits for all that is queued.
    ///
    /// # Errors
    /// This is where a kernel's fault shows.
    pub fn synchronize(&self) -> Result<()> {
        self.0.stream_ref().synchronize()?;
        self.device().release_after_wait();
        Ok(())
    }

    /// Marks the end of what is queued now.
    ///
    /// Another stream that needs a buffer from before this point then waits only for the work up to here.
    pub fn record(&self) -> Result<Event> {
        self.0.stream_ref().record(Timing::On)
    }

    /// Calls `work` `repeats` times, waits, and gives the GPU's time from the first of its work on this stream
    /// to the end of the last. That is what criterion's `iter_custom` asks for.
    ///
    /// Where the thread queues work more slowly than the GPU runs it, the time includes the gaps.
    pub fn time(&self, repeats: u64, mut work: impl FnMut() -> Result<()>) -> Result<Duration> {
        self.0.stream_ref().ensure_not_capturing("take the time")?;
        let start = self.record()?;
        (0..repeats).try_for_each(|_| work())?;
        self.record()?.since(&start)
    }

    /// Makes later work wait for `event`, which may be another GPU's. Buffers need none of this.
    pub fn wait(&self, event: &Event) -> Result<()> {
        self.0.begin_operation();
        self.0.flush()?;
        self.0.stream_ref().wait(event)
    }
}

impl AsStream for Stream {
    #[inline]
    fn stream_ref(&self) -> Result<StreamRef<'_>> {
        Ok(self.0.stream_ref())
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        if self.device().adopted_queue(self.0.handle).is_none() {
            self.0.set_shared(false);
            self.device().take_back(self.0);
        }
    }
}

impl fmt::Debug for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Stream({:?} on {:?})", self.0.handle.0, self.device())
    }
}
