//! Any other library's memory as an argument of safe wrappers.

use super::argument::{Address, pointer_arguments};
use super::buffer::never_null;
use super::view::Span;
use super::{ArgGuard, DevicePtr};
use crate::context::{AsStream, RawStream, StreamRef};
use crate::error::Result;
use crate::repr::DeviceRepr;
use std::fmt;
use std::marker::PhantomData;
use std::ops::RangeBounds;

/// Device memory of another library that may be read, such as a tensor of PyTorch. Unlike a [`DevicePtr`], it
/// has a length and a stream, so safe wrappers take it.
///
/// A launch on its own stream costs nothing more. One on another stream waits for that, and is waited for.
#[derive(Clone, Copy)]
pub struct RawView<'a, T> {
    span: Span<T>,
    stream: RawStream,
    life: PhantomData<&'a ()>,
}

/// As [`RawView`], for memory that may be written. Pass `&mut view` to use it more than once.
pub struct RawViewMut<'a, T> {
    span: Span<T>,
    stream: RawStream,
    life: PhantomData<&'a mut ()>,
}

macro_rules! raw_views {
    ($($name:ident: $duty:literal, $slice:ident;)*) => {$(
        impl<T: DeviceRepr> $name<'_, T> {
            /// The `len` elements at `start`, whose uses their owner orders on `stream`.
            ///
            /// # Safety
            /// They must be initialised, aligned and on the GPU of `stream`. While the view lives, and until its
            /// launches have ended:
            ///
            /// - all other work that uses or frees them must be in the order of `stream`;
            #[doc = $duty]
            pub unsafe fn new(stream: RawStream, start: DevicePtr<T>, len: usize) -> Self {
                let start = DevicePtr::from_raw(never_null(start.as_raw()));
                Self { span: Span { start, len }, stream, life: PhantomData }
            }

            /// The number of elements.
            pub fn len(&self) -> usize {
                self.span.len
            }

            /// Whether it has no elements.
            pub fn is_empty(&self) -> bool {
                self.span.len == 0
            }

            /// A part of it. A range that is out of bounds is an error.
            pub fn $slice(self, range: impl RangeBounds<usize>) -> Result<Self> {
                Ok(Self { span: self.span.slice(range)?, ..self })
            }
        }

        impl<T: DeviceRepr> fmt::Debug for $name<'_, T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{}<{}>({} on {:?})", stringify!($name), T::LAYOUT, self.len(), self.stream)
            }
        }
    )*};
}

raw_views! {
    RawView: "- no launch that takes the view may get the same memory for writing.", slice;
    RawViewMut: "- no launch that takes the view may get the same memory through another argument.", slice_mut;
}

impl<T: DeviceRepr> RawViewMut<'_, T> {
    /// All of it, to read.
    pub fn view(&self) -> RawView<'_, T> {
        RawView { span: self.span, stream: self.stream, life: PhantomData }
    }

    /// All of it for a shorter time, which leaves this view usable afterwards.
    pub fn view_mut(&mut self) -> RawViewMut<'_, T> {
        RawViewMut { span: self.span, stream: self.stream, life: PhantomData }
    }
}

macro_rules! memory {
    ($access:tt: $($ty:ty),*) => {$(
        impl<T: DeviceRepr> Address for $ty {
            #[inline]
            fn hold<'a>(&'a mut self, stream: &'a StreamRef<'a>) -> Result<ArgGuard<'a>> {
                ArgGuard::of_foreign_memory(self.address(), self.stream.stream_ref()?, stream)
            }

            fn length(&self) -> Option<usize> {
                Some(self.span.len)
            }

            fn address(&self) -> u64 {
                self.span.start.as_raw()
            }
        }
        pointer_arguments!($access $ty);
    )*};
}

memory!(const: RawView<'_, T>, &RawView<'_, T>, &RawViewMut<'_, T>);
memory!(mut: RawViewMut<'_, T>, &mut RawViewMut<'_, T>);
