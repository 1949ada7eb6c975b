//! Where in a stream some work is, without an event after each launch.
//!
//! Each stream has a clock that ticks whenever an event is recorded on it or a thread waits for it. After
//! work is queued, the memory that it uses notes the current tick. An event or a wait takes its tick
//! before it reaches the driver, so it covers all the work that noted the same tick or an earlier one.

use super::event::RawEvent;
use super::{Event, Queue};
use crate::sync::lock;
use std::collections::VecDeque;
use std::ptr;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::{Arc, Mutex};

/// The most events that a stream keeps. Older work is waited for by the oldest that is left.
const KEPT_EVENTS: usize = 64;

/// The work that a stream had got by some tick of its clock.
#[derive(Clone, Copy)]
pub(crate) struct TimelinePoint {
    pub queue: &'static Queue,
    tick: u64,
}

/// The latest use of something on one stream.
pub(crate) struct LastUse {
    pub queue: &'static Queue,
    tick: AtomicU64,
}

/// One stream's clock, and what is known about its progress.
#[repr(C)]
pub(super) struct Timeline {
    now: AtomicU64,
    /// The work up to this tick has ended.
    finished: AtomicU64,
    /// The latest tick that any memory has noted.
    last_noted: AtomicU64,
    /// Events that were recorded on the stream outside any capture, oldest first.
    events: Mutex<VecDeque<Event>>,
    /// The next event to record, if one has been prepared.
    pub spare_event: Mutex<Option<Arc<RawEvent>>>,
    /// For each other stream, the latest point that this one waits for.
    followed: Mutex<Vec<TimelinePoint>>,
}

impl Timeline {
    /// The clock starts at one, so that tick zero stands for no work at all.
    pub fn new() -> Self {
        Self {
            now: AtomicU64::new(1),
            finished: AtomicU64::new(0),
            last_noted: AtomicU64::new(0),
            events: Mutex::new(VecDeque::with_capacity(KEPT_EVENTS)),
            spare_event: Mutex::default(),
            followed: Mutex::default(),
        }
    }

    /// Whether some memory was used since the last event or wait.
    pub fn has_uncovered_work(&self) -> bool {
        self.last_noted.load(Relaxed) == self.now.load(Relaxed)
    }

    pub fn keep(&self, event: &Event) {
        lock(&self.events).push_back(event.share());
    }

    /// Removes the oldest event, if its work has ended or there are too many.
    pub fn take_stale_event(&self) -> Option<Event> {
        let mut events = lock(&self.events);
        let is_stale = events.len() >= KEPT_EVENTS || events.front()?.point()?.is_finished();
        if is_stale { events.pop_front() } else { None }
    }

    /// Whether this stream already waits for `point` of another.
    pub fn follows(&self, point: TimelinePoint) -> bool {
        lock(&self.followed).iter().any(|known| known.covers(point))
    }

    pub fn note_followed(&self, point: TimelinePoint) {
        let mut followed = lock(&self.followed);
        match followed.iter_mut().find(|known| known.is_on(point.queue)) {
            Some(known) => *known = known.later_of(point),
            None => followed.push(point),
        }
    }
}

impl Queue {
    /// All its work so far. No event that exists covers this point.
    pub fn end(&'static self) -> TimelinePoint {
        TimelinePoint { queue: self, tick: self.timeline.now.load(SeqCst) }
    }

    /// Advances the clock. The caller then flushes the stream, and records an event or waits.
    pub(super) fn tick(&'static self) -> TimelinePoint {
        TimelinePoint { queue: self, tick: self.timeline.now.fetch_add(1, SeqCst) }
    }
}

impl TimelinePoint {
    pub fn is_on(self, queue: &Queue) -> bool {
        ptr::eq(self.queue, queue)
    }

    /// The later of two points on one stream.
    pub fn later_of(self, other: Self) -> Self {
        Self { tick: self.tick.max(other.tick), ..self }
    }

    fn covers(self, other: Self) -> bool {
        self.is_on(other.queue) && self.tick >= other.tick
    }

    /// Whether some thread has seen this work end.
    pub fn is_finished(self) -> bool {
        self.queue.timeline.finished.load(Acquire) >= self.tick
    }

    pub(super) fn note_finished(self) {
        self.queue.timeline.finished.fetch_max(self.tick, Release);
    }

    /// The earliest event that comes after this work, if there is one yet.
    pub(super) fn covering_event(self) -> Option<Event> {
        let events = lock(&self.queue.timeline.events);
        let covers = |event: &&Event| event.point().is_some_and(|point| point.covers(self));
        events.iter().find(covers).map(Event::share)
    }
}

impl LastUse {
    /// No use yet.
    pub fn none(queue: &'static Queue) -> Self {
        Self { queue, tick: AtomicU64::new(0) }
    }

    /// A use by all that `queue` has got so far.
    pub fn now(queue: &'static Queue) -> Self {
        let last_use = Self::none(queue);
        last_use.note();
        last_use
    }

    pub fn copy(&self) -> Self {
        Self { queue: self.queue, tick: AtomicU64::new(self.tick.load(Relaxed)) }
    }

    /// Notes a use by work that is already queued. Before that, another thread's event could slip in between.
    #[inline(always)]
    pub fn note(&self) {
        let now = self.queue.timeline.now.load(SeqCst);
        if self.tick.load(Relaxed) != now {
            self.advance(now);
        }
    }

    #[inline(never)]
    fn advance(&self, now: u64) {
        self.tick.fetch_max(now, Relaxed);
        self.queue.timeline.last_noted.store(now, Relaxed);
    }

    /// Where it is. The caller's borrow or lock has ordered it after the uses that it asks about.
    pub fn point(&self) -> TimelinePoint {
        TimelinePoint { queue: self.queue, tick: self.tick.load(Relaxed) }
    }
}
