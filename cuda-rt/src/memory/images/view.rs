//! Rectangles of device memory.

use crate::error::{Error, Result};
use crate::memory::view::{Span, within};
use crate::memory::{StreamTracker, View, ViewMut};
use crate::repr::DeviceRepr;
use crate::sys;
use std::marker::PhantomData;
use std::ops::RangeBounds;

/// A rectangle of device memory that may be read: of a view, a [`Texture`](crate::Texture) or a
/// [`Surface`](crate::Surface).
#[derive(Clone, Copy)]
pub struct View2d<'a, T> {
    pub(super) rectangle: Rectangle<T>,
    pub(super) tracker: &'a StreamTracker,
}

/// A rectangle of device memory that may be written.
pub struct ViewMut2d<'a, T> {
    pub(super) rectangle: Rectangle<T>,
    pub(super) tracker: &'a mut StreamTracker,
}

/// One side of a copy.
#[derive(Clone, Copy)]
pub(super) struct Rectangle<T> {
    pub place: sys::CopySide,
    /// Its width in elements, and its height.
    pub size: (usize, usize),
    element: PhantomData<T>,
}

impl<T: DeviceRepr> Rectangle<T> {
    pub fn of_array(array: sys::Handle, size: (usize, usize)) -> Self {
        let place =
            sys::CopySide { memory_type: sys::MEMORYTYPE_ARRAY, array, ..Default::default() };
        Self { place, size, element: PhantomData }
    }

    pub fn on_device(span: Span<T>, size: (usize, usize), pitch: usize) -> Result<Self> {
        let device = span.start.as_raw();
        let place =
            sys::CopySide { memory_type: sys::MEMORYTYPE_DEVICE, device, ..Default::default() };
        Self::within(place, span.len, size, pitch)
    }

    pub fn on_host(
        start: *const T,
        len: usize,
        size: (usize, usize),
        pitch: usize,
    ) -> Result<Self> {
        let host = sys::Handle(start.cast_mut().cast());
        let place = sys::CopySide { memory_type: sys::MEMORYTYPE_HOST, host, ..Default::default() };
        Self::within(place, len, size, pitch)
    }

    /// Rows that are `pitch` elements apart, in the `len` elements at `place`.
    fn within(
        place: sys::CopySide,
        len: usize,
        size: (usize, usize),
        pitch: usize,
    ) -> Result<Self> {
        let (width, height) = size;
        let needed =
            height.checked_sub(1).map_or(0, |last| last as u128 * pitch as u128 + width as u128);
        if pitch < width || needed > len as u128 {
            let problem = format!(
                "{height} rows of {width} elements with a pitch of {pitch} are not within {len} elements; \
                 a pitch counts elements, and is at least the width"
            );
            return Err(Error::Memory { problem });
        }
        // A single row may have any pitch, of which the driver takes only small ones.
        let pitch_bytes = if height > 1 { pitch } else { width }.saturating_mul(size_of::<T>());
        Ok(Self { place: sys::CopySide { pitch_bytes, ..place }, size, element: PhantomData })
    }

    fn part(
        mut self,
        columns: impl RangeBounds<usize>,
        rows: impl RangeBounds<usize>,
    ) -> Result<Self> {
        let columns = within(columns, self.size.0)?;
        let rows = within(rows, self.size.1)?;
        self.place.x_bytes += columns.start * size_of::<T>();
        self.place.y += rows.start;
        Ok(Self { size: (columns.len(), rows.len()), ..self })
    }
}

impl<'a, T: DeviceRepr> View<'a, T> {
    /// Its start as an image of `size`, a width and a height, whose rows begin every `pitch` elements.
    pub fn pitched(self, size: (usize, usize), pitch: usize) -> Result<View2d<'a, T>> {
        Ok(View2d {
            rectangle: Rectangle::on_device(self.span, size, pitch)?,
            tracker: self.tracker,
        })
    }
}

impl<'a, T: DeviceRepr> ViewMut<'a, T> {
    /// As [`View::pitched`], to write.
    pub fn pitched(self, size: (usize, usize), pitch: usize) -> Result<ViewMut2d<'a, T>> {
        Ok(ViewMut2d {
            rectangle: Rectangle::on_device(self.span, size, pitch)?,
            tracker: self.tracker,
        })
    }
}

macro_rules! rectangles {
    ($($name:ident),*) => {$(
        impl<T: DeviceRepr> $name<'_, T> {
            /// Its width in elements, and its height.
            pub fn size(&self) -> (usize, usize) {
                self.rectangle.size
            }

            /// A part of it. A range that is out of bounds is an error.
            pub fn crop(self, columns: impl RangeBounds<usize>, rows: impl RangeBounds<usize>) -> Result<Self> {
                Ok(Self { rectangle: self.rectangle.part(columns, rows)?, ..self })
            }
        }

        impl<T: DeviceRepr> std::fmt::Debug for $name<'_, T> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                write!(f, "{}<{}>{:?}", stringify!($name), T::LAYOUT, self.size())
            }
        }
    )*};
}

rectangles!(View2d, ViewMut2d);
