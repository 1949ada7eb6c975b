//! Page-locked host memory that has been dropped, kept for the next allocation.
//!
//! `cuMemFreeHost` waits for the whole GPU and stops every thread's launches meanwhile. So memory is freed
//! only when too much is kept, and if possible while the GPU has nothing to do.

use super::{Device, Event, Queue};
use crate::driver::{call, query};
use crate::error::Result;
use crate::sync::lock;
use crate::sys;
use std::collections::VecDeque;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// The most memory that one GPU keeps, once there has been a chance to free the rest.
const MOST_KEPT_BYTES: usize = 256 << 20;

/// Sizes are rounded up to whole pages, which also bounds the number of blocks that are kept.
const PAGE_BYTES: usize = 4096;

/// Page-locked memory, with the end of the last copy that may still use it.
pub(crate) struct PinnedBlock {
    pub start: sys::Handle,
    bytes: usize,
    pub last_copy: Option<Event>,
}

#[derive(Default)]
pub(super) struct PinnedPool {
    /// Oldest first.
    blocks: Mutex<VecDeque<PinnedBlock>>,
    /// Their total size. It changes only under their lock.
    bytes: AtomicUsize,
}

impl PinnedPool {
    /// A block that no copy uses any more, and that is less than twice as large as needed.
    fn take_fitting(&self, bytes: usize) -> Option<PinnedBlock> {
        let fits = |block: &PinnedBlock| {
            (bytes..bytes.saturating_mul(2)).contains(&block.bytes)
                && block.last_copy.as_ref().is_none_or(|copy| copy.is_done() == Ok(true))
        };
        self.take(|blocks| blocks.iter().position(fits))
    }

    fn take(
        &self,
        choose: impl FnOnce(&VecDeque<PinnedBlock>) -> Option<usize>,
    ) -> Option<PinnedBlock> {
        let mut blocks = lock(&self.blocks);
        let index = choose(&blocks)?;
        blocks.remove(index).inspect(|block| _ = self.bytes.fetch_sub(block.bytes, Relaxed))
    }

    fn holds_more_than(&self, bytes: usize) -> bool {
        self.bytes.load(Relaxed) > bytes
    }
}

impl Device {
    /// At least `bytes` of page-locked memory, with any contents. Freeing some to make room waits for the
    /// whole GPU, so without `may_block` that is only done while this crate's streams are idle.
    pub(crate) fn allocate_pinned(self, bytes: usize, may_block: bool) -> Result<PinnedBlock> {
        let bytes = bytes.max(1).next_multiple_of(PAGE_BYTES);
        if let Some(block) = self.pinned_pool().take_fitting(bytes) {
            return Ok(PinnedBlock { last_copy: None, ..block });
        }
        match may_block {
            true => self.free_pinned_down_to(MOST_KEPT_BYTES)?,
            false => self.free_excess_pinned_if_idle(),
        }
        // SAFETY: the call only stores an address.
        let allocate = || self.enter(|| unsafe { query!(cuMemHostAlloc(bytes, 0)) });
        let start = allocate().or_else(|error| {
            match error.is_out_of_memory() && self.pinned_pool().holds_more_than(0) {
                true => self.free_pinned_down_to(0).and_then(|()| allocate()),
                false => Err(error),
            }
        })?;
        Ok(PinnedBlock { start: sys::Handle(start), bytes, last_copy: None })
    }

    /// Takes `block` back. It frees nothing, since that would wait for the work of other libraries too.
    pub(crate) fn release_pinned(self, block: PinnedBlock) {
        let pool = self.pinned_pool();
        let mut blocks = lock(&pool.blocks);
        pool.bytes.fetch_add(block.bytes, Relaxed);
        blocks.push_back(block);
    }

    pub(super) fn free_excess_pinned_if_idle(self) {
        if self.pinned_pool().holds_more_than(MOST_KEPT_BYTES) && self.queues().all(Queue::is_idle)
        {
            // A failure means that the context is lost, which the next call reports.
            _ = self.free_pinned_down_to(MOST_KEPT_BYTES);
        }
    }

    /// Where a copy cannot be waited for, its memory leaks rather than being freed under it.
    pub(super) fn free_pinned_down_to(self, bytes: usize) -> Result<()> {
        let pool = self.pinned_pool();
        while let Some(block) = pool.take(|_| pool.holds_more_than(bytes).then_some(0)) {
            block.last_copy.as_ref().map_or(Ok(()), Event::synchronize)?;
            // SAFETY: the block has no owner, and no copy uses it.
            self.enter(|| unsafe { call!(cuMemFreeHost(block.start.0)) })?;
        }
        Ok(())
    }
}
