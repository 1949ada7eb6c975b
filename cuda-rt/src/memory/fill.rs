//! Setting every element to one value. The driver only repeats patterns of up to four bytes.

use super::ViewMut;
use super::transfer::transfer;
use crate::context::Stream;
use crate::driver::call;
use crate::error::Result;
use crate::repr::{DeviceRepr, freeze};
use crate::sys;
use std::mem::MaybeUninit;

/// A longer pattern is written word by word into this many bytes at most, which copies then repeat.
const MOST_SEED_BYTES: usize = 32 << 10;

impl Stream {
    /// Queues setting every element to `value`.
    pub fn fill<'a, T: DeviceRepr>(
        &self,
        memory: impl Into<ViewMut<'a, T>>,
        value: T,
    ) -> Result<()> {
        let mut value = MaybeUninit::new(value);
        // SAFETY: these are the bytes of `value`, whose padding has a fixed value after `freeze`.
        let pattern = unsafe {
            freeze(value.as_mut_ptr().cast());
            std::slice::from_raw_parts(value.as_ptr().cast::<u8>(), size_of::<T>())
        };
        let memory = self.writing(memory.into())?;
        let start = memory.span.start.as_raw();
        // SAFETY: the stream follows all other uses, and the memory is whole elements.
        transfer(self.0, memory.span, |bytes, stream| unsafe {
            repeat(pattern, start, bytes, stream)
        })
    }
}

/// # Safety
/// `stream` must be free to write the `bytes` at `start`, which are a multiple of `pattern`, and not none.
unsafe fn repeat(pattern: &[u8], start: u64, bytes: usize, stream: sys::Handle) -> Result<()> {
    let size = pattern.len();
    let is_in_units = |unit: usize| size.is_multiple_of(unit) && start.is_multiple_of(unit as u64);
    let repeats_every =
        |unit: usize| is_in_units(unit) && pattern[unit..] == pattern[..size - unit];
    let word = |at: usize| u32::from_le_bytes([0, 1, 2, 3].map(|byte| pattern[at + byte]));
    // SAFETY: each call stays within those bytes, at the alignment that it needs.
    unsafe {
        if repeats_every(4) {
            return call!(cuMemsetD32Async(start, word(0), bytes / 4, stream));
        } else if repeats_every(2) {
            let half = u16::from_le_bytes([pattern[0], pattern[1]]);
            return call!(cuMemsetD16Async(start, half, bytes / 2, stream));
        } else if repeats_every(1) {
            return call!(cuMemsetD8Async(start, pattern[0], bytes, stream));
        }
        // Each element is one row of an image, and each call sets one column.
        let rows = (bytes.min(MOST_SEED_BYTES) / size).max(1);
        for at in (0..size).step_by(if is_in_units(4) { 4 } else { 1 }) {
            let column = start + at as u64;
            match is_in_units(4) {
                true => call!(cuMemsetD2D32Async(column, size, word(at), 1, rows, stream)),
                false => call!(cuMemsetD2D8Async(column, size, pattern[at], 1, rows, stream)),
            }?;
        }
        let mut done = rows * size;
        while done < bytes {
            let more = done.min(bytes - done);
            call!(cuMemcpyDtoDAsync_v2(start + done as u64, start, more, stream))?;
            done += more;
        }
    }
    Ok(())
}
