//! The driver's streams that this crate made or has adopted.

use super::block_cache::BlockCache;
use super::event::Timing;
use super::replay::ReplaySlot;
use super::timeline::Timeline;
use super::{Device, StreamRef};
use crate::driver::{call, is_ready, query};
use crate::error::Result;
use crate::sys;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU8};

/// A stream of the driver. It is never destroyed, so memory can remember it for free.
///
/// The fields that each launch reads come first, so that they share a cache line.
#[repr(C, align(128))]
pub(crate) struct Queue {
    pub device: Device,
    pub handle: sys::Handle,
    /// How many more operations start before an event is due, or zero if none is wanted.
    event_countdown: AtomicU8,
    /// Whether another library has its handle, and so may queue work on it at any time.
    is_shared: AtomicBool,
    /// Whether other code has had its handle, or it has waited for an event that may be part of a graph capture.
    /// Only then can it be captured. Unlike `is_shared`, this stays set when its `Stream` is dropped.
    can_be_captured: AtomicBool,
    pub replay: ReplaySlot,
    pub(super) timeline: Timeline,
    pub(super) cache: BlockCache,
}

impl Queue {
    pub(super) fn new(device: Device) -> Result<Self> {
        // SAFETY: the call only stores a handle.
        let create = || unsafe { query!(cuStreamCreate(sys::STREAM_NON_BLOCKING)) };
        device.enter(create).map(|handle| Self::with_handle(device, handle))
    }

    /// # Safety
    /// `handle` must be a stream of `device` whenever the result is used.
    pub(super) unsafe fn of_another_library(device: Device, handle: sys::Handle) -> Self {
        let queue = Self::with_handle(device, handle);
        queue.set_shared(true);
        // The legacy default stream cannot be captured.
        queue.can_be_captured.store(!handle.0.is_null(), Relaxed);
        queue
    }

    fn with_handle(device: Device, handle: sys::Handle) -> Self {
        Self {
            device,
            handle,
            event_countdown: AtomicU8::new(0),
            is_shared: AtomicBool::new(false),
            can_be_captured: AtomicBool::new(false),
            replay: ReplaySlot::default(),
            timeline: Timeline::new(),
            cache: BlockCache::default(),
        }
    }

    #[inline]
    pub fn stream_ref(&'static self) -> StreamRef<'static> {
        // SAFETY: the stream lives for ever.
        let plain = unsafe { StreamRef::foreign(self.device, self.handle) };
        StreamRef { queue: Some(self), replay_queue: Some(self), ..plain }
    }

    /// Hands the driver the launches that a replay holds back.
    #[inline]
    pub fn flush(&'static self) -> Result<()> {
        if self.replay.is_open() { self.replay.flush(self) } else { Ok(()) }
    }

    /// Whether a launch may go straight to the driver.
    #[inline]
    pub fn takes_plain_launches(&self) -> bool {
        self.event_countdown.load(Relaxed) == 0 && !self.replay.is_open()
    }

    /// Says that the next operation takes memory over from another stream.
    ///
    /// Such a stream is a stage of a pipeline, and what it worked on will be wanted elsewhere. So it gets
    /// an event before that operation and one after it. These only narrow later waits, so a race does no harm.
    pub fn begin_handover(&'static self) {
        // One operation can take several buffers over.
        if self.event_countdown.swap(2, Relaxed) != 2 {
            self.record_narrowing_event();
            self.prepare_event();
        }
    }

    /// Records the event that follows a handover, if it is due. Each launch or copy calls this first.
    #[inline]
    pub fn begin_operation(&'static self) {
        if let Some(left) = self.event_countdown.load(Relaxed).checked_sub(1) {
            self.event_countdown.store(left, Relaxed);
            if left == 0 {
                self.record_narrowing_event();
            }
        }
    }

    /// In a replay the event would end the graph, which costs more than it gains.
    fn record_narrowing_event(&'static self) {
        let stream = self.stream_ref();
        if self.timeline.has_uncovered_work()
            && !self.replay.is_open()
            && stream.is_capturing() == Ok(false)
        {
            // Without the event, a wait covers more work. Any real trouble shows in the operation itself.
            _ = stream.record(Timing::Off);
        }
    }

    pub fn is_shared(&self) -> bool {
        self.is_shared.load(Relaxed)
    }

    pub(super) fn set_shared(&self, is_shared: bool) {
        self.is_shared.store(is_shared, Relaxed);
    }

    #[inline]
    pub fn can_be_captured(&self) -> bool {
        self.can_be_captured.load(SeqCst)
    }

    /// Call this before giving its handle away, and before it waits for an event that may be part of a capture.
    pub fn mark_capturable(&self) {
        self.can_be_captured.store(true, SeqCst);
    }

    /// Whether it has no work left. Asking the driver that about a captured stream would spoil the capture.
    pub(super) fn is_idle(&'static self) -> bool {
        // SAFETY: the stream is alive.
        let ask = || unsafe { call!(cuStreamQuery(self.handle)) };
        !self.replay.is_open()
            && self.stream_ref().is_capturing() == Ok(false)
            && is_ready(self.device.enter(ask)) == Ok(true)
    }
}
