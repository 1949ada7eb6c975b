//! Which streams have work that uses a piece of memory, and where in each that work is.

use super::release::GraphShare;
use crate::append_only::AppendOnlyList;
use crate::context::{LastUse, Queue, TimelinePoint, Wait};
use crate::error::Result;
use std::iter::once;
use std::ptr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

/// Orders the uses of some memory across streams.
///
/// Readers only ever add themselves, so two threads cannot hide each other's work. A writer holds
/// the only reference, so all earlier work is already queued when it waits for it.
///
/// The fields that each launch reads come first.
#[repr(C)]
pub(crate) struct StreamTracker {
    /// The last write. Its stream is the memory's *home*.
    write: LastUse,
    /// The last read on that stream.
    read_at_home: LastUse,
    /// Whether its address has been given out, so that the streams may have uses that are not noted here.
    is_exposed: AtomicBool,
    /// The writes that the home stream is not behind, if there are any.
    other_writes: Option<Box<OtherWrites>>,
    /// The other streams that have read since the last write.
    readers: AppendOnlyList<Reader>,
    /// Set once a captured graph uses the memory.
    pub graph_share: OnceLock<Arc<GraphShare>>,
}

#[derive(Default)]
struct OtherWrites {
    /// The uses before the last write that the home stream follows only inside a capture.
    followed_in_capture: Vec<TimelinePoint>,
    /// The memory has been split since that write, and each part has had a tracker of its own.
    parts: Vec<StreamTracker>,
}

struct Reader {
    last_use: LastUse,
    /// How it follows the last write.
    wait: Wait,
}

impl StreamTracker {
    /// For memory that `home` may use from now on.
    pub fn new(home: &'static Queue) -> Self {
        Self::after(LastUse::now(home))
    }

    /// For memory that nothing uses.
    pub fn unused(home: &'static Queue) -> Self {
        Self::after(LastUse::none(home))
    }

    fn after(write: LastUse) -> Self {
        Self {
            read_at_home: LastUse::none(write.queue),
            write,
            is_exposed: AtomicBool::new(false),
            other_writes: None,
            readers: AppendOnlyList::new(),
            graph_share: OnceLock::new(),
        }
    }

    #[inline]
    pub fn home(&self) -> &'static Queue {
        self.write.queue
    }

    /// Whether `queue` wrote last, behind all uses before that.
    #[inline]
    fn is_at(&self, queue: &'static Queue) -> bool {
        ptr::eq(self.home(), queue) && self.other_writes.is_none()
    }

    /// Where `queue` notes a read, if it is the home stream and need wait for nothing.
    #[inline(always)]
    pub fn read_at_once(&self, queue: &'static Queue) -> Option<&LastUse> {
        self.is_at(queue).then_some(&self.read_at_home)
    }

    /// Whether `queue` is the home stream, and need wait for nothing before it writes.
    #[inline(always)]
    pub fn can_write_at_once(&self, queue: &'static Queue) -> bool {
        self.is_at(queue) && self.readers.is_empty()
    }

    /// Puts `queue` behind the last write. Queue the work and note it in the result before this borrow ends.
    #[inline]
    pub fn read(&self, queue: &'static Queue) -> Result<&LastUse> {
        self.read_at_once(queue).map_or_else(|| self.read_elsewhere(queue), Ok)
    }

    #[inline(never)]
    fn read_elsewhere(&self, queue: &'static Queue) -> Result<&LastUse> {
        let find = |wait| {
            let is_this = |it: &&Reader| ptr::eq(it.last_use.queue, queue) && it.wait == wait;
            self.readers.iter().find(is_this)
        };
        if let Some(reader) = find(Wait::Real) {
            return Ok(&reader.last_use);
        }
        let is_behind = take_over(queue, self.writes())?.is_empty();
        let wait = if is_behind { Wait::Real } else { Wait::Captured };
        let add = || self.readers.push(Reader { last_use: LastUse::none(queue), wait });
        Ok(&find(wait).unwrap_or_else(add).last_use)
    }

    /// Puts `queue` behind every use so far. Queue the work and note it in the result before this borrow ends.
    #[inline]
    pub fn write(&mut self, queue: &'static Queue) -> Result<&LastUse> {
        if !self.can_write_at_once(queue) {
            self.move_to(queue)?;
        }
        Ok(&self.write)
    }

    #[cold]
    fn move_to(&mut self, queue: &'static Queue) -> Result<()> {
        let followed_in_capture = take_over(queue, self.uses())?;
        let has_exposed_part = self.parts().any(Self::is_exposed);
        *self.is_exposed.get_mut() |= has_exposed_part;
        self.other_writes = OtherWrites::of(followed_in_capture);
        self.write = LastUse::now(queue);
        self.read_at_home = LastUse::none(queue);
        self.readers = AppendOnlyList::new();
        Ok(())
    }

    /// A tracker for each of `count` parts of the memory, which any streams may then write side by side.
    pub fn split(&mut self, count: usize) -> Result<&mut [Self]> {
        self.write(self.home())?;
        let share = self.graph_share.get_or_init(Default::default);
        let part = |_| Self {
            read_at_home: self.read_at_home.copy(),
            is_exposed: self.is_exposed().into(),
            other_writes: OtherWrites::of(self.followed_in_capture().collect()),
            graph_share: share.clone().into(),
            ..Self::after(self.write.copy())
        };
        let parts = (0..count).map(part).collect();
        let other_writes = self.other_writes.get_or_insert_default();
        other_writes.parts = parts;
        Ok(&mut other_writes.parts)
    }

    /// The trackers of its parts, and of theirs.
    fn parts(&self) -> impl Iterator<Item = &Self> {
        let mut siblings = self.own_parts().iter();
        let mut pending = Vec::new();
        std::iter::from_fn(move || {
            if siblings.len() == 0 {
                siblings = pending.pop()?;
            }
            let part = siblings.next()?;
            pending.extend(Some(part.own_parts().iter()).filter(|it| it.len() > 0));
            Some(part)
        })
    }

    fn own_parts(&self) -> &[Self] {
        self.other_writes.as_ref().map_or(&[], |it| &it.parts)
    }

    fn followed_in_capture(&self) -> impl Iterator<Item = TimelinePoint> {
        self.other_writes.iter().flat_map(|it| &it.followed_in_capture).copied()
    }

    /// Gives up its share in what captured graphs keep, and those of its parts.
    pub fn take_graph_share(&mut self) -> Option<Arc<GraphShare>> {
        for part in self.other_writes.iter_mut().flat_map(|it| &mut it.parts) {
            part.take_graph_share();
        }
        self.graph_share.take()
    }

    /// The last write, as the home stream notes it.
    pub fn last_write(&self) -> &LastUse {
        &self.write
    }

    /// The point on the home stream that a read elsewhere must follow, once that stream has read it too.
    pub fn readable_from(&self) -> TimelinePoint {
        if self.other_writes.is_none() { self.point_of(&self.write) } else { self.home().end() }
    }

    /// The last use on the home stream.
    pub fn last_use_at_home(&self) -> TimelinePoint {
        self.point_of(&self.write).later_of(self.read_at_home.point())
    }

    /// What a read must follow.
    fn writes(&self) -> impl Iterator<Item = TimelinePoint> {
        once(self)
            .chain(self.parts())
            .flat_map(|it| once(it.point_of(&it.write)).chain(it.followed_in_capture()))
    }

    /// What a write or a free must follow.
    pub fn uses(&self) -> impl Iterator<Item = TimelinePoint> {
        once(self).chain(self.parts()).flat_map(|it| {
            once(it.last_use_at_home()).chain(it.followed_in_capture()).chain(it.reads_elsewhere())
        })
    }

    fn reads_elsewhere(&self) -> impl Iterator<Item = TimelinePoint> {
        self.readers.iter().map(|reader| self.point_of(&reader.last_use))
    }

    fn point_of(&self, last_use: &LastUse) -> TimelinePoint {
        if self.is_exposed() { last_use.queue.end() } else { last_use.point() }
    }

    /// The stream on which a free holds the least other work up.
    ///
    /// A reader already follows the write. Freeing at home would make the producer wait for the consumer.
    pub fn stream_to_free_on(&self) -> &'static Queue {
        let is_needed_at_home = self.is_exposed() || !self.read_at_home.point().is_finished();
        let reader = self.reads_elsewhere().filter(|read| !read.is_finished()).last();
        reader.filter(|_| !is_needed_at_home).map_or(self.home(), |read| read.queue)
    }

    #[inline]
    pub fn is_exposed(&self) -> bool {
        self.is_exposed.load(Ordering::Relaxed)
    }

    /// Says that anyone may use the memory by its address from now on, on a stream that has used it.
    #[inline]
    pub fn expose(&self) {
        if !self.is_exposed() {
            self.is_exposed.store(true, Ordering::Relaxed);
            // Another library's work would overtake launches that a replay holds back. The replay reports a failure.
            self.uses().filter(|it| it.queue.is_shared()).for_each(|it| _ = it.queue.flush());
        }
    }
}

impl OtherWrites {
    fn of(followed_in_capture: Vec<TimelinePoint>) -> Option<Box<Self>> {
        let is_needed = !followed_in_capture.is_empty();
        is_needed.then(|| Box::new(Self { followed_in_capture, parts: Vec::new() }))
    }
}

/// Puts `queue` behind `uses`, and gives those that it follows only inside a capture.
fn take_over(
    queue: &'static Queue,
    uses: impl Iterator<Item = TimelinePoint>,
) -> Result<Vec<TimelinePoint>> {
    let mut elsewhere = uses.filter(|point| !point.is_on(queue)).peekable();
    if elsewhere.peek().is_some() {
        queue.begin_handover();
    }
    let mut captured: Vec<TimelinePoint> = Vec::new();
    for point in elsewhere {
        if queue.stream_ref().follow(point)? == Wait::Captured {
            // Only the latest point of each stream matters, which bounds the list.
            match captured.iter_mut().find(|known| known.is_on(point.queue)) {
                Some(known) => *known = known.later_of(point),
                None => captured.push(point),
            }
        }
    }
    Ok(captured)
}
