//! Borrowed device memory.

use super::{Buffer, DevicePtr, StreamTracker};
use crate::context::Device;
use crate::error::{Error, Result};
use crate::repr::DeviceRepr;
use std::fmt;
use std::ops::{Bound, Range, RangeBounds};

/// A part of a [`Buffer`] that may be read.
#[derive(Clone, Copy)]
pub struct View<'a, T> {
    pub(super) span: Span<T>,
    pub(super) tracker: &'a StreamTracker,
}

/// A part of a [`Buffer`] that may be written. Pass `&mut view` to use it more than once.
pub struct ViewMut<'a, T> {
    pub(super) span: Span<T>,
    pub(super) tracker: &'a mut StreamTracker,
}

#[derive(Clone, Copy)]
pub(super) struct Span<T> {
    pub start: DevicePtr<T>,
    pub len: usize,
}

impl<T: DeviceRepr> Span<T> {
    pub fn bytes(self) -> usize {
        self.len * size_of::<T>()
    }

    pub fn slice(self, range: impl RangeBounds<usize>) -> Result<Self> {
        let range = within(range, self.len)?;
        Ok(Self { start: self.start.wrapping_add(range.start), len: range.len() })
    }

    fn chunks(self, len: usize) -> Result<impl ExactSizeIterator<Item = Self>> {
        if len == 0 {
            return Err(Error::Memory { problem: "a chunk needs at least one element".to_owned() });
        }
        let chunk =
            move |at| Self { start: self.start.wrapping_add(at), len: len.min(self.len - at) };
        Ok((0..self.len).step_by(len).map(chunk))
    }

    fn cast<U: DeviceRepr>(self) -> Result<Span<U>> {
        let bytes = self.bytes();
        let size = size_of::<U>();
        let align = align_of::<U>();
        if bytes.checked_rem(size) != Some(0) || !self.start.as_raw().is_multiple_of(align as u64) {
            let problem = format!(
                "cannot view {bytes} bytes at {:#x} as `{}`, which has size {size} and alignment {align}",
                self.start.as_raw(),
                U::LAYOUT
            );
            return Err(Error::Memory { problem });
        }
        Ok(Span { start: self.start.cast(), len: bytes / size })
    }
}

/// `range` as a part of `len` elements.
pub(super) fn within(range: impl RangeBounds<usize>, len: usize) -> Result<Range<usize>> {
    let start = match range.start_bound() {
        Bound::Included(&start) => start as u128,
        Bound::Excluded(&before) => before as u128 + 1,
        Bound::Unbounded => 0,
    };
    let end = match range.end_bound() {
        Bound::Included(&last) => last as u128 + 1,
        Bound::Excluded(&end) => end as u128,
        Bound::Unbounded => len as u128,
    };
    if start > end || end > len as u128 {
        let problem = format!("the range {start}..{end} is not within {len} elements");
        return Err(Error::Memory { problem });
    }
    Ok(start as usize..end as usize)
}

impl<'a, T: DeviceRepr> View<'a, T> {
    /// A part of it. A range that is out of bounds is an error.
    pub fn slice(self, range: impl RangeBounds<usize>) -> Result<Self> {
        Ok(Self { span: self.span.slice(range)?, ..self })
    }

    /// Its parts of `len` elements each, of which the last may be shorter.
    pub fn chunks(self, len: usize) -> Result<impl ExactSizeIterator<Item = Self>> {
        Ok(self.span.chunks(len)?.map(move |span| Self { span, ..self }))
    }

    /// The same bytes as another type. Their number and address must suit it.
    pub fn cast<U: DeviceRepr>(self) -> Result<View<'a, U>> {
        Ok(View { span: self.span.cast()?, tracker: self.tracker })
    }
}

impl<'a, T: DeviceRepr> ViewMut<'a, T> {
    /// All of it, to read.
    pub fn view(&self) -> View<'_, T> {
        View { span: self.span, tracker: self.tracker }
    }

    /// All of it for a shorter time, which leaves this view usable afterwards.
    pub fn view_mut(&mut self) -> ViewMut<'_, T> {
        ViewMut { span: self.span, tracker: self.tracker }
    }

    /// A part of it. A range that is out of bounds is an error.
    pub fn slice_mut(self, range: impl RangeBounds<usize>) -> Result<Self> {
        Ok(Self { span: self.span.slice(range)?, ..self })
    }

    /// The elements before `middle`, and the rest. One launch can take both, and two streams do not wait for
    /// each other to write one each.
    pub fn split_at_mut(self, middle: usize) -> Result<(Self, Self)> {
        let first = self.span.slice(..middle)?;
        let second = self.span.slice(middle..)?;
        let (of_first, of_second) = self.tracker.split(2)?.split_at_mut(1);
        Ok((
            Self { span: first, tracker: &mut of_first[0] },
            Self { span: second, tracker: &mut of_second[0] },
        ))
    }

    /// Its parts of `len` elements each, of which the last may be shorter. They are as independent as those of
    /// [`split_at_mut`](Self::split_at_mut).
    pub fn chunks_mut(self, len: usize) -> Result<impl ExactSizeIterator<Item = Self>> {
        let spans = self.span.chunks(len)?;
        let trackers = self.tracker.split(spans.len())?;
        Ok(spans.zip(trackers).map(|(span, tracker)| Self { span, tracker }))
    }

    /// The same bytes as another type. Their number and address must suit it.
    pub fn cast<U: DeviceRepr>(self) -> Result<ViewMut<'a, U>> {
        Ok(ViewMut { span: self.span.cast()?, tracker: self.tracker })
    }

    /// # Safety
    /// `tracker` must order all uses of these `len` elements, which must outlive the view.
    pub(crate) unsafe fn from_parts(
        start: DevicePtr<T>,
        len: usize,
        tracker: &'a mut StreamTracker,
    ) -> Self {
        Self { span: Span { start, len }, tracker }
    }
}

macro_rules! accessors {
    ($($name:ident<$($life:lifetime,)? T>),*) => {$(
        impl<T: DeviceRepr> $name<$($life,)? T> {
            /// The number of elements.
            pub fn len(&self) -> usize {
                self.span.len
            }

            /// Whether it has no elements.
            pub fn is_empty(&self) -> bool {
                self.span.len == 0
            }

            /// The address of its first element, which is never null.
            ///
            /// Uses through it cannot be seen. So from now on, when a stream waits for another's use of this
            /// memory, it waits for all the work of that stream. [`DevicePtr`] says what is left to the caller.
            #[inline]
            pub fn as_ptr(&self) -> DevicePtr<T> {
                self.tracker.expose();
                self.span.start
            }

            /// The GPU that holds it.
            pub fn device(&self) -> Device {
                self.tracker.home().device
            }
        }

        impl<T: DeviceRepr> fmt::Debug for $name<$($life,)? T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{}<{}>({} on {:?})", stringify!($name), T::LAYOUT, self.len(), self.device())
            }
        }

        impl<'a, T: DeviceRepr> From<&'a $name<$($life,)? T>> for View<'a, T> {
            fn from(memory: &'a $name<$($life,)? T>) -> Self {
                Self { span: memory.span, tracker: &memory.tracker }
            }
        }
    )*};
}

accessors!(Buffer<T>, View<'_, T>, ViewMut<'_, T>);

impl<'a, T: DeviceRepr> From<&'a mut Buffer<T>> for ViewMut<'a, T> {
    fn from(buffer: &'a mut Buffer<T>) -> Self {
        buffer.view_mut()
    }
}

impl<'a, T: DeviceRepr> From<&'a mut ViewMut<'_, T>> for ViewMut<'a, T> {
    fn from(view: &'a mut ViewMut<'_, T>) -> Self {
        view.view_mut()
    }
}
