//! Freeing a buffer's memory after the work, and the captured graphs, that use it.

use super::StreamTracker;
use crate::context::{Block, Queue, StreamRef, drop_later};
use crate::error::Result;
use crate::sync::lock;
use std::sync::Mutex;

/// The memory of a dropped buffer, which could not be freed then. Dropping this tries again.
struct DroppedBuffer(Option<(StreamTracker, Block)>);

/// What a buffer and each graph that uses it own together. The dropped buffer leaves its memory in here.
#[derive(Default)]
pub(crate) struct GraphShare(Mutex<Option<DroppedBuffer>>);

/// Frees `block` after every use.
///
/// # Safety
/// It must have no uses but those that `tracker` knows.
pub unsafe fn release(mut tracker: StreamTracker, block: Block) {
    let dropped = |tracker, block| DroppedBuffer(Some((tracker, block)));
    let shared = share_with_captures(&tracker);
    if let Some(share) = tracker.take_graph_share() {
        *lock(&share.0) = Some(dropped(tracker, block));
        return;
    }
    match shared.and_then(|()| stream_behind_all_uses(&tracker)) {
        // SAFETY: the stream follows every use.
        Ok(queue) => unsafe { queue.free(block) },
        // The context is lost, and the memory with it.
        Err(error) if error.is_fault() => {}
        Err(_) => drop_later(Box::new(dropped(tracker, block))),
    }
}

/// Gives a share of the memory to each graph that is being captured from a stream that has used it.
fn share_with_captures(tracker: &StreamTracker) -> Result<()> {
    for point in tracker.uses().filter(|point| !point.is_finished()) {
        let stream = point.queue.stream_ref();
        if stream.is_capturing()? {
            tracker.share_with_graph(&stream);
        }
    }
    Ok(())
}

/// Chooses the stream to free on, and puts it behind every use of the memory.
fn stream_behind_all_uses(tracker: &StreamTracker) -> Result<&'static Queue> {
    let mut queue = tracker.stream_to_free_on();
    if queue.stream_ref().is_capturing()? {
        queue = queue.device.private_queue()?;
    }
    for point in tracker.uses().filter(|point| !point.is_finished()) {
        queue.stream_ref().follow(point)?;
    }
    Ok(queue)
}

impl StreamTracker {
    /// Keeps the memory for as long as the graph that is being captured from `stream`.
    pub(super) fn share_with_graph(&self, stream: &StreamRef<'_>) {
        stream.keep_for_graph(Box::new(self.graph_share.get_or_init(Default::default).clone()));
    }
}

impl Drop for DroppedBuffer {
    fn drop(&mut self) {
        if let Some((tracker, block)) = self.0.take() {
            // SAFETY: its buffer gave it up with this tracker.
            unsafe { release(tracker, block) };
        }
    }
}
