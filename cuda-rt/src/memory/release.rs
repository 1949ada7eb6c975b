//! Returning device memory behind the work that uses it.

use super::Usage;
use crate::device::lock;
use crate::driver::call;
use crate::stream::Queue;
use crate::{Error, Result};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

/// Memory that was given up while someone captured one of its streams.
static POSTPONED: Mutex<Vec<(Usage, u64)>> = Mutex::new(Vec::new());
/// Spares allocations the lock.
static HAS_POSTPONED: AtomicBool = AtomicBool::new(false);

/// Frees `address` after every use. Where those cannot be waited for, it leaks instead.
///
/// # Safety
/// It must come from [`allocate`](super::allocation::allocate), and have no uses but those of `usage`.
pub unsafe fn release(mut usage: Usage, address: u64) {
    let home = usage.home();
    // SAFETY: the caller gives it up, and `home` then follows every use.
    unsafe {
        match usage.write(home) {
            Ok(()) if home.replay.is_open() && home.replay.free_later(address) => {}
            Ok(()) => free_behind(home, address),
            Err(Error::Capturing) => postpone(usage, address),
            Err(_) => {}
        }
    }
}

/// Frees `address` after all that the driver has for `queue`.
///
/// # Safety
/// It must come from [`allocate`](super::allocation::allocate), and have no later use.
pub unsafe fn free_behind(queue: &'static Queue, address: u64) {
    let (device, target) = (queue.device, queue.target());
    // SAFETY: the caller gives it up, and each branch frees it behind the stream's work.
    let freed: Result<()> = device.enter(|| unsafe {
        if device.abilities().memory_pools {
            call!(cuMemFreeAsync(address, queue.handle))
        } else if target.is_capturing()? {
            Err(Error::Capturing)
        } else {
            call!(cuStreamSynchronize(queue.handle))?;
            call!(cuMemFree_v2(address))
        }
    });
    // A graph can free only what a graph allocated.
    if freed.is_err() && target.is_capturing() == Ok(true) {
        postpone(Usage::new(queue), address);
    }
}

fn postpone(usage: Usage, address: u64) {
    lock(&POSTPONED).push((usage, address));
    HAS_POSTPONED.store(true, Ordering::Release);
}

/// Frees what waited for captures that have ended since.
#[inline]
pub fn release_postponed() {
    if HAS_POSTPONED.load(Ordering::Relaxed) && HAS_POSTPONED.swap(false, Ordering::Acquire) {
        let postponed = std::mem::take(&mut *lock(&POSTPONED));
        // SAFETY: each was given up with this usage, and has left the list.
        postponed.into_iter().for_each(|(usage, address)| unsafe { release(usage, address) });
    }
}
