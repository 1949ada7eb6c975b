//! Fork and join. Threads only wait for compilers; [`Slots`](super::Slots) limits the real work.

use crate::error::{ErrorKind, Result};
use std::sync::Mutex;
use std::thread;

/// Applies `work` to the items in order, `width` at a time, and starts no more after a failure.
pub(crate) fn parallel_map<T: Sync, R: Send>(
    items: &[T],
    width: usize,
    work: impl Fn(&T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let queue = Mutex::new(0..items.len());
    let results = Mutex::new(Vec::with_capacity(items.len()));
    let next = || queue.lock().unwrap().next();
    let worker = || {
        while let Some(index) = next() {
            let result = work(&items[index]);
            if result.is_err() {
                *queue.lock().unwrap() = 0..0;
            }
            results.lock().unwrap().push((index, result));
        }
    };
    thread::scope(|scope| {
        for _ in 1..width.min(items.len()) {
            // Where the system allows no more threads, those that exist do all the work.
            _ = thread::Builder::new().spawn_scoped(scope, worker);
        }
        worker();
    });
    let mut results = results.into_inner().unwrap();
    // The error to report is one that caused the cancellations.
    let cancelled = |r: &Result<R>| r.as_ref().is_err_and(|e| e.kind() == ErrorKind::Cancelled);
    results.sort_by_key(|(index, result)| (cancelled(result), *index));
    results.into_iter().map(|(_, result)| result).collect()
}
