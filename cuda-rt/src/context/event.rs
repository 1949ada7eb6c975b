//! Points in a stream.

use super::{Device, Queue, StreamRef, TimelinePoint};
use crate::driver::{call, is_ready, query};
use crate::error::Result;
use crate::sync::lock;
use crate::sys;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

/// A point in a stream, from [`Stream::record`](crate::Stream::record). Async code can `.await` it.
pub struct Event {
    raw: Arc<RawEvent>,
    /// The work that it covers, if it was recorded on a stream of this crate and outside any capture.
    point: Option<TimelinePoint>,
}

/// An event of the driver.
pub(super) struct RawEvent {
    device: Device,
    handle: sys::Handle,
    timing: Timing,
}

/// Whether an event takes the time, which makes it slower.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Timing {
    On,
    Off,
}

impl StreamRef<'_> {
    /// Records an event at the end of the stream. Buffers then wait for it in place of any later work.
    pub(crate) fn record(&self, timing: Timing) -> Result<Event> {
        let queue = match self.queue {
            Some(queue) if !self.is_capturing()? => Some(queue),
            _ => None,
        };
        let raw = match queue {
            Some(queue) => queue.unused_event(timing)?,
            None => Arc::new(RawEvent::new(self.device, timing)?),
        };
        let event = Event { raw, point: queue.map(Queue::tick) };
        self.flush()?;
        // SAFETY: the event and the stream are alive.
        let record = || unsafe { call!(cuEventRecord(event.handle(), self.handle)) };
        self.device.make_current(record)?;
        queue.inspect(|queue| queue.timeline.keep(&event));
        Ok(event)
    }
}

impl Queue {
    /// An event that no one refers to. One that the stream has recorded before is used again, if there is one.
    fn unused_event(&self, timing: Timing) -> Result<Arc<RawEvent>> {
        let spare = lock(&self.timeline.spare_event).take_if(|raw| raw.timing == timing);
        let stale = || self.timeline.take_stale_event().map(|event| event.raw);
        match spare.or_else(stale).filter(|raw| Arc::strong_count(raw) == 1 && raw.timing == timing)
        {
            Some(unused) => Ok(unused),
            None => RawEvent::new(self.device, timing).map(Arc::new),
        }
    }

    /// Has an event ready, so that the launch which records it allocates nothing.
    pub(super) fn prepare_event(&self) {
        let unused = self.unused_event(Timing::Off).ok();
        *lock(&self.timeline.spare_event) = unused;
    }
}

impl Event {
    /// Waits until the stream gets here.
    pub fn synchronize(&self) -> Result<()> {
        // SAFETY: the event is alive.
        self.raw.device.enter(|| unsafe { call!(cuEventSynchronize(self.handle())) })?;
        self.point.inspect(|point| point.note_finished());
        Ok(())
    }

    /// Whether the stream has got here.
    pub fn is_done(&self) -> Result<bool> {
        // SAFETY: the event is alive.
        let status = self.raw.device.enter(|| unsafe { call!(cuEventQuery(self.handle())) });
        let is_done = is_ready(status)?;
        self.point.filter(|_| is_done).inspect(|point| point.note_finished());
        Ok(is_done)
    }

    /// Waits for both events and gives the GPU's time from `start` to this one, or zero if this came first.
    pub fn since(&self, start: &Self) -> Result<Duration> {
        let device = self.raw.device;
        start.raw.device.ensure_same(device)?;
        start.synchronize()?;
        self.synchronize()?;
        // SAFETY: both events are alive.
        let elapsed = || unsafe { query!(cuEventElapsedTime(start.handle(), self.handle())) };
        let milliseconds: f32 = device.enter(elapsed)?;
        Ok(Duration::try_from_secs_f32(milliseconds / 1e3).unwrap_or_default())
    }

    pub(super) fn device(&self) -> Device {
        self.raw.device
    }

    pub(super) fn handle(&self) -> sys::Handle {
        self.raw.handle
    }

    pub(crate) fn point(&self) -> Option<TimelinePoint> {
        self.point
    }

    /// Another owner of the same event.
    pub(crate) fn share(&self) -> Self {
        Self { raw: self.raw.clone(), point: self.point }
    }
}

impl RawEvent {
    fn new(device: Device, timing: Timing) -> Result<Self> {
        let flags = match timing {
            Timing::On => sys::EVENT_DEFAULT,
            Timing::Off => sys::EVENT_DISABLE_TIMING,
        };
        // SAFETY: the call only stores a handle.
        let handle = device.enter(|| unsafe { query!(cuEventCreate(flags)) })?;
        Ok(Self { device, handle, timing })
    }
}

impl Drop for RawEvent {
    fn drop(&mut self) {
        // SAFETY: this is the only owner. It fails only where the context is lost, and the event with it.
        _ = self.device.enter(|| unsafe { call!(cuEventDestroy_v2(self.handle)) });
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Event({:?} on {:?})", self.handle().0, self.raw.device)
    }
}
