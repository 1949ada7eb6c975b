//! Running the same launches again as graphs.
//!
//! Other work on the stream, or a limit on its length, ends a *segment* of launches. Those are held
//! back for as long as they are the kernels that it had last time, and reach the driver when it ends.

mod foreign;
mod graph;
mod node;
mod segment;
mod slot;

pub(super) use foreign::foreign_replay;
pub(crate) use node::PendingLaunch;
pub(crate) use slot::ReplaySlot;

use super::{Queue, Stream};
use crate::error::Result;
use crate::switches;
use segment::Segment;
use slot::OtherWork;
use std::fmt;

/// Remembers the launches of a closure, so that later runs cost a fraction of theirs.
///
/// ```no_run
/// # let stream = cuda_rt::Device::new(0)?.stream()?;
/// # let step = |_: &cuda_rt::Stream, _: usize| Ok(());
/// let mut replay = cuda_rt::Replay::new();
/// for position in 0..1000 {
///     replay.run(&stream, || step(&stream, position))?;
/// }
/// # Ok::<(), cuda_rt::Error>(())
/// ```
///
/// The closure runs every time, and the result is that of its plain launches. Arguments, buffers and
/// shapes may change for free; a different sequence of kernels is launched plainly and recorded anew.
#[derive(Default)]
pub struct Replay {
    segments: Vec<Segment>,
    counts: ReplayCounts,
    /// Whether a capture has begun between two of its launches. They are then all plain.
    holds_nothing_back: bool,
}

/// How the launches of a run reached the driver.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ReplayCounts {
    /// The graphs that were submitted.
    pub graphs: usize,
    /// The launches in them.
    pub replayed: usize,
}

impl Replay {
    /// One that remembers nothing yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Runs `work`. When this returns or unwinds, all its launches are queued on `stream`.
    ///
    /// If another run is under way on that stream, they join it instead.
    ///
    /// # Errors
    /// That of `work`, or of a launch that was held back and then refused by the driver.
    pub fn run<T>(&mut self, stream: &Stream, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.run_on_queue(stream.0, OtherWork::IsUnknown, work)
    }

    fn run_on_queue<T>(
        &mut self,
        queue: &'static Queue,
        other_work: OtherWork,
        work: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        self.counts = ReplayCounts::default();
        queue.begin_operation();
        if switches::sync() || !queue.replay.open(self, other_work) {
            return work();
        }
        self.run_opened(queue, work)
    }

    /// Runs `work`, and closes the slot of `queue` that was opened for it.
    fn run_opened<T>(
        &mut self,
        queue: &'static Queue,
        work: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let mut open = ActiveReplay { replay: Some(self), queue };
        let result = work();
        open.close().and(result)
    }

    /// What the last run did.
    pub fn counts(&self) -> ReplayCounts {
        self.counts
    }
}

/// Ends a run, also when its closure panics.
struct ActiveReplay<'a> {
    replay: Option<&'a mut Replay>,
    queue: &'static Queue,
}

impl ActiveReplay<'_> {
    fn close(&mut self) -> Result<()> {
        self.replay.take().map_or(Ok(()), |replay| self.queue.replay.close(self.queue, replay))
    }
}

impl Drop for ActiveReplay<'_> {
    fn drop(&mut self) {
        _ = self.close();
    }
}

impl fmt::Debug for Replay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Replay({:?})", self.counts)
    }
}
