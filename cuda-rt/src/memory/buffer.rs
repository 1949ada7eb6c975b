//! Owned device memory.

use super::Usage;
use super::view::Span;
use crate::driver::{call, query};
use crate::{DevicePtr, DeviceRepr, Error, Result, Stream, View, ViewMut};
use std::ops::RangeBounds;

/// An array in device memory, from [`Stream::upload`] or [`Stream::zeros`].
///
/// Any stream of its GPU may use it, from any thread: each use waits for those that it conflicts
/// with. Dropping it does not block; the memory is freed after the work that uses it.
pub struct Buffer<T> {
    pub(super) span: Span<T>,
    pub(super) usage: Usage,
}

impl<T: DeviceRepr> Buffer<T> {
    /// Memory with whatever it held before. The caller fills it.
    pub(super) fn allocate(stream: &Stream, len: usize) -> Result<Self> {
        const { assert!(align_of::<T>() <= 256, "device memory is aligned to 256 bytes at most") };
        let bytes = len.checked_mul(size_of::<T>()).filter(|&bytes| bytes <= isize::MAX as usize);
        let address = match bytes {
            Some(0) => 0,
            Some(bytes) => stream.device().enter(|| {
                // SAFETY: the stream is alive, and the call only stores an address.
                unsafe { query!(cuMemAllocAsync(bytes, stream.0.handle)) }
            })?,
            None => {
                let problem =
                    format!("{len} elements of `{}` are more than any GPU holds", T::LAYOUT);
                return Err(Error::Memory { problem });
            }
        };
        Ok(Self {
            span: Span { start: DevicePtr::from_raw(address), len },
            usage: Usage::new(&stream.0),
        })
    }

    /// All of it, to read.
    pub fn view(&self) -> View<'_, T> {
        View { span: self.span, usage: &self.usage }
    }

    /// All of it, to write.
    pub fn view_mut(&mut self) -> ViewMut<'_, T> {
        ViewMut { span: self.span, usage: &mut self.usage }
    }

    /// A part, to read. A range that is out of bounds is an error.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<View<'_, T>> {
        self.view().slice(range)
    }

    /// A part, to write. A range that is out of bounds is an error.
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> Result<ViewMut<'_, T>> {
        self.view_mut().slice_mut(range)
    }
}

impl<T> Drop for Buffer<T> {
    fn drop(&mut self) {
        let home = self.usage.home().clone();
        // Where the readers cannot be waited for, the memory leaks rather than being freed under them.
        if !self.span.start.is_null() && self.usage.write(&home).is_ok() {
            // SAFETY: this is the only owner, and `home` now follows every use.
            _ = home
                .device
                .enter(|| unsafe { call!(cuMemFreeAsync(self.span.start.as_raw(), home.handle)) });
        }
    }
}
