//! Allocating and freeing device memory in stream order.
//!
//! The driver's default pool gives its unused memory back to the system at every wait, and getting it
//! again takes over 100 µs. Other libraries share that pool, so this crate has one of its own instead.

use super::block_cache::CacheBudget;
use super::{Device, Queue, drop_later, drop_postponed};
use crate::driver::{call, query};
use crate::error::{Error, Result};
use crate::sync::lock;
use crate::{switches, sys};
use std::sync::Mutex;

/// The pool keeps unused memory up to the GPU's memory divided by this. The driver takes that memory back
/// when any allocation in this process needs it, so the bound is for other processes.
const POOL_DIVISOR: usize = 16;

/// The bounds of the streams' caches, whose memory the driver cannot take back.
const CACHE_DIVISOR: usize = 64;
const MOST_CACHED_BYTES: usize = 256 << 20;

/// Device memory that has no owner yet, or none any more.
pub(crate) struct Block {
    pub address: u64,
    pub bytes: usize,
    /// The stream that allocated it. Only there is the same size likely to be asked for again.
    pub origin: &'static Queue,
}

/// The memory of one GPU.
pub(super) struct Pool {
    most_unused_bytes: usize,
    cache_budget: CacheBudget,
    state: Mutex<PoolState>,
}

#[derive(Default)]
struct PoolState {
    /// The driver's pool, from the first allocation on.
    handle: Option<sys::Handle>,
    /// The bytes that are allocated from it, those in the streams' caches included.
    allocated_bytes: usize,
    /// The other GPUs that have been offered direct access to this memory.
    peers: Vec<Device>,
}

impl Pool {
    pub fn new(total_bytes: usize) -> Self {
        let most_cached = (total_bytes / CACHE_DIVISOR).min(MOST_CACHED_BYTES);
        Self {
            most_unused_bytes: total_bytes / POOL_DIVISOR,
            cache_budget: CacheBudget::new(if switches::no_cache() { 0 } else { most_cached }),
            state: Mutex::default(),
        }
    }

    /// The context of `device` must be current, as for the other methods.
    fn handle(&self, device: Device) -> Result<sys::Handle> {
        let mut state = lock(&self.state);
        if let Some(handle) = state.handle {
            return Ok(handle);
        }
        let properties = sys::PoolProperties {
            allocation_type: sys::MEM_ALLOCATION_TYPE_PINNED,
            handle_types: sys::MEM_HANDLE_TYPE_NONE,
            location: [sys::MEM_LOCATION_TYPE_DEVICE, device.ordinal() as u32],
            defaults: [0; 9],
        };
        // SAFETY: the call reads the properties and stores a handle.
        Ok(*state.handle.insert(unsafe { query!(cuMemPoolCreate(&properties)) }?))
    }

    /// Whether this is the first call for `peer`.
    fn is_new_peer(&self, peer: Device) -> bool {
        let peers = &mut lock(&self.state).peers;
        let is_new = !peers.contains(&peer);
        peers.extend(is_new.then_some(peer));
        is_new
    }

    /// The driver's release threshold counts memory that is in use too, so it moves with each allocation.
    fn count(&self, change: isize) {
        let mut state = lock(&self.state);
        state.allocated_bytes = state.allocated_bytes.saturating_add_signed(change);
        let mut threshold = (state.allocated_bytes + self.most_unused_bytes) as u64;
        if let Some(pool) = state.handle {
            let value = (&raw mut threshold).cast();
            // SAFETY: the pool is alive, and the call reads one integer. A failure only costs speed.
            _ = unsafe {
                call!(cuMemPoolSetAttribute(pool, sys::MEMPOOL_ATTR_RELEASE_THRESHOLD, value))
            };
        }
    }

    /// The bytes that the pool and the caches hold, and no buffer uses.
    pub fn unused_bytes(&self) -> Result<usize> {
        let state = lock(&self.state);
        let mut reserved = 0u64;
        if let Some(pool) = state.handle {
            let value = (&raw mut reserved).cast();
            // SAFETY: the pool is alive, and the call stores one integer.
            let asked = unsafe {
                call!(cuMemPoolGetAttribute(pool, sys::MEMPOOL_ATTR_RESERVED_MEM_CURRENT, value))
            };
            // CUDA 11.2 has pools, but not this attribute.
            asked.or_else(|error| if error.is_fault() { Err(error) } else { Ok(()) })?;
        }
        Ok((reserved as usize).saturating_sub(state.allocated_bytes) + self.cache_budget.used())
    }

    /// Gives the system all memory whose free has been waited for.
    pub fn trim(&self) -> Result<()> {
        // SAFETY: the pool is alive.
        lock(&self.state).handle.map_or(Ok(()), |pool| unsafe { call!(cuMemPoolTrimTo(pool, 0)) })
    }
}

impl Device {
    /// Lets `peer` reach this GPU's buffers directly, if the machine allows that. Without it a copy between
    /// the two goes through the host, so a failure here only costs speed.
    pub(crate) fn offer_memory_to(self, peer: Self) {
        if !self.pool().is_new_peer(peer) {
            return;
        }
        let [own, other] = [self, peer].map(|device| device.ordinal() as i32);
        // SAFETY: the call only stores an integer.
        if unsafe { query!(cuDeviceCanAccessPeer(other, own)) } != Ok(1) {
            return;
        }
        let access = sys::PoolAccess {
            location: [sys::MEM_LOCATION_TYPE_DEVICE, other as u32],
            flags: sys::MEM_ACCESS_FLAGS_PROT_READWRITE,
        };
        // SAFETY: both contexts and the pool are alive, and the call reads one description.
        _ = unsafe {
            match self.features().memory_pools {
                true => {
                    self.enter(|| call!(cuMemPoolSetAccess(self.pool().handle(self)?, &access, 1)))
                }
                false => peer.enter(|| call!(cuCtxEnablePeerAccess(sys::Handle(self.as_raw()), 0))),
            }
        };
    }
}

impl Queue {
    /// Memory that this stream may use from now on. The stream must not be captured.
    pub fn allocate(&'static self, bytes: usize) -> Result<Block> {
        drop_postponed();
        if let Some(block) = self.cache.take(bytes, &self.device.pool().cache_budget) {
            return Ok(block);
        }
        let address = self.allocate_from_driver(bytes).or_else(|error| {
            if !error.is_out_of_memory() {
                return Err(error);
            }
            self.device.queues().try_for_each(Queue::return_unused_memory)?;
            self.allocate_from_driver(bytes)
        })?;
        Ok(Block { address, bytes, origin: self })
    }

    fn allocate_from_driver(&self, bytes: usize) -> Result<u64> {
        let pool = self.device.pool();
        // SAFETY: the stream and the pool are alive, and the calls only store an address.
        self.device.enter(|| unsafe {
            if !self.device.features().memory_pools {
                return query!(cuMemAlloc_v2(bytes));
            }
            query!(cuMemAllocFromPoolAsync(bytes, pool.handle(self.device)?, self.handle))
                .inspect(|_| pool.count(bytes as isize))
        })
    }

    /// Frees `block` after all the work of this stream so far.
    ///
    /// # Safety
    /// That work must include, or wait for, every use of the block.
    pub unsafe fn free(&'static self, block: Block) {
        // SAFETY: the caller's duty is the same, and the block comes back only if no launch is held back.
        unsafe {
            if let Some(block) = self.replay.hold_free(block) {
                self.free_now(block);
            }
        }
    }

    /// # Safety
    /// As [`free`](Self::free), and the driver must already have that work.
    pub(super) unsafe fn free_now(&'static self, block: Block) {
        // SAFETY: each block in the cache came here under the same terms.
        let evict = |block| unsafe { self.free_to_driver(block) };
        match std::ptr::eq(block.origin, self) {
            true => self.cache.put(block, &self.device.pool().cache_budget, evict),
            false => evict(block),
        }
    }

    /// Gives the driver what a replay has yet to free, and what the cache holds.
    pub(super) fn return_unused_memory(&'static self) -> Result<()> {
        self.flush()?;
        for block in self.cache.take_all(&self.device.pool().cache_budget) {
            // SAFETY: the driver has all the uses of a block in the cache.
            unsafe { self.free_to_driver(block) };
        }
        Ok(())
    }

    /// # Safety
    /// As [`free_now`](Self::free_now).
    unsafe fn free_to_driver(&'static self, block: Block) {
        // SAFETY: the caller gives the block up, and each branch frees it behind the stream's work.
        let freed = self.device.enter(|| unsafe {
            if self.stream_ref().is_capturing()? {
                Err(Error::Capturing)
            } else if self.device.features().memory_pools {
                self.device.pool().count(-(block.bytes as isize));
                call!(cuMemFreeAsync(block.address, self.handle))
            } else {
                call!(cuStreamSynchronize(self.handle))?;
                call!(cuMemFree_v2(block.address))
            }
        });
        // After any other failure the context is lost, and the memory with it.
        if freed == Err(Error::Capturing) {
            drop_later(Box::new(PostponedFree { queue: self, block: Some(block) }));
        }
    }
}

/// A free that a capture of its stream got in the way of.
struct PostponedFree {
    queue: &'static Queue,
    block: Option<Block>,
}

impl Drop for PostponedFree {
    fn drop(&mut self) {
        if let Some(block) = self.block.take() {
            // SAFETY: the block could already have been freed on this stream when it was postponed.
            unsafe { self.queue.free_to_driver(block) };
        }
    }
}
