//! Owned device memory.

use super::release::release;
use super::view::Span;
use super::{Usage, allocation};
use crate::{DevicePtr, DeviceRepr, Result, Stream, View, ViewMut};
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
        let address = allocation::allocate(stream.0, allocation::bytes::<T>(len)?)?;
        Ok(Self {
            span: Span { start: DevicePtr::from_raw(address), len },
            usage: Usage::new(stream.0),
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
        if !self.span.start.is_null() {
            let unused = Usage::new(self.usage.home());
            // SAFETY: this is the only owner.
            unsafe {
                release(std::mem::replace(&mut self.usage, unused), self.span.start.as_raw())
            };
        }
    }
}
