//! The run that is under way on a stream.

use super::segment::Segment;
use super::{PendingLaunch, Replay};
use crate::context::{Block, Queue};
use crate::error::{Error, Result};
use crate::sync::lock;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::ThreadId;

/// The most launches in a segment that follows `streak` others with no other work in between.
///
/// A short first one starts the GPU early. It then runs one graph while the thread patches the next,
/// and runs dry if they grow faster: patching a kernel can take two thirds of the time to run it.
fn segment_limit(streak: usize) -> usize {
    (streak / 2).max(16)
}

/// It lives in the stream, since any thread that needs the stream's work must be able to flush it.
#[derive(Default)]
pub(crate) struct ReplaySlot {
    /// Spares plain launches the lock. It is cleared only after the last flush. It shares one order with
    /// the stream's clock, so that an event which covers a held-back launch also sees that it must flush.
    is_open: AtomicBool,
    /// Boxed, to leave room for the stream's clock in the cache line that each launch reads.
    run: Box<Mutex<Option<ReplayRun>>>,
}

/// What a run knows about the work that other libraries queue on its stream.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum OtherWork {
    #[default]
    IsUnknown,
    /// This thread has promised to flush before any that depends on its own launches.
    FollowsAFlush(ThreadId),
}

impl OtherWork {
    pub fn promised_by_this_thread() -> Self {
        thread_local!(static THREAD: ThreadId = std::thread::current().id());
        Self::FollowsAFlush(THREAD.with(|id| *id))
    }
}

#[derive(Default)]
struct ReplayRun {
    replay: Replay,
    other_work: OtherWork,
    /// The segment that takes launches now.
    current: usize,
    /// The launches in the segments since the last other work.
    streak: usize,
    /// Memory that the launches which are held back may use.
    frees: Vec<Block>,
    /// The first failure of a flush, whose caller may be a destructor or another thread.
    failure: Option<Error>,
}

impl ReplaySlot {
    #[inline]
    pub fn is_open(&self) -> bool {
        self.is_open.load(Ordering::SeqCst)
    }

    /// Starts a run with what `replay` remembers, unless one is under way.
    pub(super) fn open(&self, replay: &mut Replay, other_work: OtherWork) -> bool {
        let mut run = lock(&self.run);
        let is_free = run.is_none();
        if is_free {
            let replay = Replay { counts: Default::default(), ..std::mem::take(replay) };
            *run = Some(ReplayRun { replay, other_work, ..ReplayRun::default() });
            self.is_open.store(true, Ordering::SeqCst);
        }
        is_free
    }

    /// Ends the run, and gives `replay` what it has learnt.
    pub(super) fn close(&self, queue: &'static Queue, replay: &mut Replay) -> Result<()> {
        let mut slot = lock(&self.run);
        let Some(mut run) = slot.take() else { return Ok(()) };
        _ = run.flush(queue);
        self.is_open.store(false, Ordering::SeqCst);
        *replay = run.replay;
        run.failure.map_or(Ok(()), Err)
    }

    /// Queues a launch, or holds it back.
    ///
    /// # Safety
    /// As [`Function::launch`](crate::Function::launch) on `queue`.
    pub unsafe fn add(&self, queue: &'static Queue, mut launch: PendingLaunch<'_>) -> Result<()> {
        let plainly = |PendingLaunch { call, params, .. }: &mut PendingLaunch<'_>| {
            // SAFETY: the caller's duty is the same.
            queue.device.make_current(|| unsafe { call.submit(queue.handle, params.as_mut_ptr()) })
        };
        let mut slot = lock(&self.run);
        let Some(run) = &mut *slot else { return plainly(&mut launch) };
        if queue.stream_ref().is_capturing()? {
            // `as_raw` would have ended the segment, so this capture was begun with a handle from earlier. In
            // a later run that could happen while launches are held back.
            run.replay.holds_nothing_back |= run.segment().has_begun();
            return run.flush(queue).and_then(|()| plainly(&mut launch));
        }
        if run.replay.holds_nothing_back {
            return plainly(&mut launch);
        }
        // SAFETY: the caller vouches for the arguments and their sizes.
        unsafe {
            if !run.segment().hold(launch.call, launch.params) {
                run.submit(queue, Segment::diverge)?;
                plainly(&mut launch)?;
                run.segment().record(&launch);
            }
        }
        let may_be_overtaken =
            launch.is_exposed && run.other_work != OtherWork::promised_by_this_thread();
        match launch.is_tracked
            || may_be_overtaken
            || run.segment().len() >= segment_limit(run.streak)
        {
            true => run.flush(queue),
            false => Ok(()),
        }
    }

    /// Frees `block` after the launches that are held back, or returns it if there are none.
    ///
    /// # Safety
    /// Nothing may use the block after the stream's work so far.
    pub unsafe fn hold_free(&self, block: Block) -> Option<Block> {
        if !self.is_open() {
            return Some(block);
        }
        match &mut *lock(&self.run) {
            Some(run) if run.replay.segments.get(run.current).is_some_and(Segment::is_holding) => {
                run.frees.push(block);
                None
            }
            _ => Some(block),
        }
    }

    pub fn flush(&self, queue: &'static Queue) -> Result<()> {
        lock(&self.run).as_mut().map_or(Ok(()), |run| {
            let result = run.flush(queue);
            run.streak = 0;
            result
        })
    }
}

impl ReplayRun {
    fn segment(&mut self) -> &mut Segment {
        if self.current == self.replay.segments.len() {
            self.replay.segments.push(Segment::default());
        }
        &mut self.replay.segments[self.current]
    }

    fn flush(&mut self, queue: &'static Queue) -> Result<()> {
        if !self.segment().has_begun() {
            return Ok(());
        }
        self.streak += self.segment().len();
        let replayed = self.submit(queue, Segment::end);
        self.current += 1;
        replayed.map(|replayed| {
            self.replay.counts.graphs += usize::from(replayed > 0);
            self.replay.counts.replayed += replayed;
        })
    }

    /// Has `step` hand the driver the launches that are held back, and frees what waited for them.
    fn submit<T>(
        &mut self,
        queue: &'static Queue,
        step: fn(&mut Segment, &'static Queue) -> Result<T>,
    ) -> Result<T> {
        let result = if self.segment().is_holding() && queue.stream_ref().is_capturing() == Ok(true)
        {
            *self.segment() = Segment::default();
            Err(Error::CaptureInsideReplay)
        } else {
            step(self.segment(), queue)
        };
        for block in self.frees.drain(..) {
            // SAFETY: its owner gave it up, and each launch that uses it is now queued or abandoned.
            unsafe { queue.free_now(block) };
        }
        result.inspect_err(|error| _ = self.failure.get_or_insert_with(|| error.clone()))
    }
}
