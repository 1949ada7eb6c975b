//! Making one stream wait for work on another.

use super::event::Timing;
use super::{Event, StreamRef, TimelinePoint};
use crate::driver::call;
use crate::error::{Error, Result};

/// How one stream waits for work on another.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Wait {
    /// All its later work runs afterwards.
    Real,
    /// Both are being captured, so the wait is an edge of the graph. Work after the capture does not wait.
    Captured,
}

impl StreamRef<'_> {
    /// Makes later work wait for the work up to `point`, and for as little else as the stream's events allow.
    pub(crate) fn follow(&self, point: TimelinePoint) -> Result<Wait> {
        point.queue.device.ensure_same(self.device)?;
        self.follow_on_any_gpu(point)
    }

    /// The same, where `point` may be on another GPU.
    pub(crate) fn follow_on_any_gpu(&self, point: TimelinePoint) -> Result<Wait> {
        let is_behind =
            self.queue.is_some_and(|queue| point.is_on(queue) || queue.timeline.follows(point));
        if is_behind || point.is_finished() {
            return Ok(Wait::Real);
        }
        match point.covering_event() {
            Some(event) => self.follow_event(&event),
            None => self.follow_end(&point.queue.stream_ref()),
        }
    }

    /// Makes later work wait for all that `earlier` has got so far.
    pub(crate) fn follow_all_of(&self, earlier: &StreamRef<'_>) -> Result<Wait> {
        earlier.device.ensure_same(self.device)?;
        self.follow_end(earlier)
    }

    fn follow_end(&self, earlier: &StreamRef<'_>) -> Result<Wait> {
        if !earlier.is_capturing()? {
            self.follow_event(&earlier.record(Timing::Off)?)
        } else if self.is_capturing()? {
            self.wait(&earlier.record(Timing::Off)?).map(|()| Wait::Captured)
        } else {
            // An event would draw this stream into the capture, where its work would not run.
            Err(Error::Capturing)
        }
    }

    /// `event` was recorded outside any capture. A graph cannot wait for such an event, so the thread does.
    fn follow_event(&self, event: &Event) -> Result<Wait> {
        let waited = if self.is_capturing()? { event.synchronize() } else { self.wait(event) };
        waited.map(|()| Wait::Real)
    }

    /// Launches that a replay holds back wait too, which does no harm: the event is already recorded.
    pub(crate) fn wait(&self, event: &Event) -> Result<()> {
        // An event with no point may have been recorded in a capture, which this stream then joins.
        self.queue.filter(|_| event.point().is_none()).inspect(|queue| queue.mark_capturable());
        // SAFETY: both are alive, and the driver lets an event be destroyed while a stream waits for it.
        let wait = || unsafe { call!(cuStreamWaitEvent(self.handle, event.handle(), 0)) };
        self.device.make_current(wait)?;
        if let Some((queue, point)) = self.queue.zip(event.point())
            && !self.is_capturing()?
        {
            queue.timeline.note_followed(point);
        }
        Ok(())
    }
}
