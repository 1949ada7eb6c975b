//! Replays on another library's stream, whose own work this crate cannot see.

use super::Replay;
use super::slot::OtherWork;
use crate::context::{AsStream, Queue, StreamRef};
use crate::error::Result;
use crate::switches;
use std::cell::Cell;

thread_local! {
    /// What stands in for the stream of this thread's run. A handle can mean another stream on each thread.
    static FOREIGN_REPLAY: Cell<Option<&'static Queue>> = const { Cell::new(None) };
}

/// Where this thread's launches on some other library's stream are held back, if anywhere.
#[inline]
pub(in crate::context) fn foreign_replay() -> Option<&'static Queue> {
    FOREIGN_REPLAY.get()
}

/// Gives the thread back the run that it was in before.
struct OuterRun(Option<&'static Queue>);

impl Drop for OuterRun {
    fn drop(&mut self) {
        FOREIGN_REPLAY.set(self.0);
    }
}

impl Replay {
    /// As [`run`](Self::run), on any stream and with any library's memory: cudarc's, candle's or PyTorch's.
    ///
    /// A launch with a slice that cudarc tracks with events is not held back, and so gains nothing. Nor is one
    /// with a [`Buffer`](crate::Buffer), unless the stream is this crate's or has been adopted.
    ///
    /// # Safety
    /// The launches of `work` reach the stream late, and another library's work does not wait for that. So
    /// between a launch and the end of the run, call [`flush`](Self::flush) before anything outside this
    /// crate does one of these:
    ///
    /// - reads or writes memory that the launch uses, unless both only read it;
    /// - frees that memory, as dropping a slice or a tensor does;
    /// - waits for the stream, or records an event on it, and relies on that to cover the launch.
    ///
    /// No other thread may use that memory before then either, nor, on the per-thread stream, the launch's
    /// device variables or its [`Program`](crate::Program). Allocating needs no flush.
    pub unsafe fn run_on<T>(
        &mut self,
        stream: &impl AsStream,
        work: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let stream = stream.stream_ref()?;
        if let Some(queue) = stream.replay_queue {
            return self.run_on_queue(queue, OtherWork::promised_by_this_thread(), work);
        }
        if switches::sync() {
            return work();
        }
        // Launches on the outer run's stream go straight to the driver until this one ends.
        foreign_replay().map_or(Ok(()), Queue::flush)?;
        let queue = self.open_stand_in(&stream);
        let _outer = OuterRun(FOREIGN_REPLAY.replace(Some(queue)));
        self.run_opened(queue, work)
    }

    /// Hands `stream` the launches that a run holds back. Without a run it does nothing.
    pub fn flush(stream: &impl AsStream) -> Result<()> {
        stream.stream_ref()?.flush()
    }

    /// Starts a run on a queue with the handle of `stream` that no other thread has.
    fn open_stand_in(&mut self, stream: &StreamRef<'_>) -> &'static Queue {
        let queues = stream.device.queues_for_foreign_replays();
        loop {
            let mut same = queues.iter().filter(|queue| queue.handle == stream.handle);
            if let Some(queue) =
                same.find(|it| it.replay.open(self, OtherWork::promised_by_this_thread()))
            {
                return queue;
            }
            // SAFETY: it is used only during runs, each of which borrows a stream with this handle.
            queues.push(unsafe { Queue::of_another_library(stream.device, stream.handle) });
        }
    }
}
