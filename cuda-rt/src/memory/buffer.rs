//! Owned device memory.

use super::release::release;
use super::transfer::set_bytes;
use super::view::Span;
use super::{DevicePtr, StreamTracker, View, ViewMut};
use crate::context::{Block, Queue, Stream};
use crate::error::{Error, Result};
use crate::repr::DeviceRepr;
use std::ops::RangeBounds;

/// Where memory with no bytes is. A kernel can tell it from null, and it has every alignment that others have.
const EMPTY_ADDRESS: u64 = 256;

/// An empty slice of another library has the address zero, which a kernel would take for `None`.
#[inline(always)]
pub(crate) fn never_null(address: u64) -> u64 {
    if address == 0 { EMPTY_ADDRESS } else { address }
}

/// An array in device memory, from [`Stream::upload`] or [`Stream::zeros`].
///
/// Any stream of its GPU may use it, from any thread: each use waits for those that it conflicts
/// with. Dropping it does not block; the memory is freed after the work that uses it.
#[repr(C)]
pub struct Buffer<T> {
    pub(super) span: Span<T>,
    pub(super) tracker: StreamTracker,
    /// The stream that allocated it.
    origin: &'static Queue,
}

/// The size of `len` elements.
pub(super) fn size_in_bytes<T: DeviceRepr>(len: usize) -> Result<usize> {
    const { assert!(align_of::<T>() <= 256, "the driver aligns memory to 256 bytes at most") };
    let bytes = len.checked_mul(size_of::<T>()).filter(|&bytes| bytes <= isize::MAX as usize);
    bytes.ok_or_else(|| Error::Memory {
        problem: format!("{len} elements of `{}` are more than any GPU holds", T::LAYOUT),
    })
}

impl<T: DeviceRepr> Buffer<T> {
    /// Memory in which every byte is `initial`, or whatever it was before.
    ///
    /// Launches that a replay holds back cannot know a new buffer, so they stay where they are.
    pub(crate) fn allocate(stream: &Stream, len: usize, initial: Option<u8>) -> Result<Self> {
        let bytes = size_in_bytes::<T>(len)?;
        let queue = stream.0;
        let buffer = if bytes == 0 {
            Self::at(Block { address: EMPTY_ADDRESS, bytes, origin: queue }, len)
        } else if queue.stream_ref().is_capturing()? {
            Self::allocate_beside_capture(queue, len, initial)?
        } else {
            Self::at(queue.allocate(bytes)?, len)
        };
        buffer.initialize(initial).map(|()| buffer)
    }

    /// Memory that a graph allocates exists only while that graph runs. So this is ordinary memory from
    /// another stream, which the graph keeps alive.
    #[cold]
    fn allocate_beside_capture(
        captured: &'static Queue,
        len: usize,
        initial: Option<u8>,
    ) -> Result<Self> {
        let private = captured.device.private_queue()?;
        let mut buffer = Self::at(private.allocate(size_in_bytes::<T>(len)?)?, len);
        buffer.initialize(initial)?;
        private.stream_ref().synchronize()?;
        buffer.tracker = StreamTracker::new(captured);
        buffer.tracker.share_with_graph(&captured.stream_ref());
        Ok(buffer)
    }

    fn at(Block { address, origin, .. }: Block, len: usize) -> Self {
        let span = Span { start: DevicePtr::from_raw(address), len };
        Self { span, tracker: StreamTracker::new(origin), origin }
    }

    fn initialize(&self, initial: Option<u8>) -> Result<()> {
        let Some(byte) = initial else { return Ok(()) };
        // SAFETY: no other work knows the buffer.
        let filled = unsafe { set_bytes(self.tracker.home(), self.span, byte) };
        self.tracker.last_write().note();
        filled
    }

    /// All of it, to read.
    pub fn view(&self) -> View<'_, T> {
        View { span: self.span, tracker: &self.tracker }
    }

    /// All of it, to write.
    pub fn view_mut(&mut self) -> ViewMut<'_, T> {
        ViewMut { span: self.span, tracker: &mut self.tracker }
    }

    /// A part, to read. A range that is out of bounds is an error.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<View<'_, T>> {
        self.view().slice(range)
    }

    /// A part, to write. A range that is out of bounds is an error.
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> Result<ViewMut<'_, T>> {
        self.view_mut().slice_mut(range)
    }

    /// As [`ViewMut::split_at_mut`].
    pub fn split_at_mut(&mut self, middle: usize) -> Result<(ViewMut<'_, T>, ViewMut<'_, T>)> {
        self.view_mut().split_at_mut(middle)
    }

    /// As [`View::chunks`].
    pub fn chunks(&self, len: usize) -> Result<impl ExactSizeIterator<Item = View<'_, T>>> {
        self.view().chunks(len)
    }

    /// As [`ViewMut::chunks_mut`].
    pub fn chunks_mut(
        &mut self,
        len: usize,
    ) -> Result<impl ExactSizeIterator<Item = ViewMut<'_, T>>> {
        self.view_mut().chunks_mut(len)
    }
}

impl<T> Drop for Buffer<T> {
    fn drop(&mut self) {
        let bytes = self.span.len * size_of::<T>();
        if bytes > 0 {
            let block = Block { address: self.span.start.as_raw(), bytes, origin: self.origin };
            let tracker = std::mem::replace(&mut self.tracker, StreamTracker::unused(self.origin));
            // SAFETY: this is the only owner.
            unsafe { release(tracker, block) };
        }
    }
}
