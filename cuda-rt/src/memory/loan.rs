//! This crate's memory in the hands of any other library.

use super::{ArgGuard, Buffer, DevicePtr, View, ViewMut};
use crate::context::{AsStream, HeldContext, StreamRef};
use crate::error::Result;
use crate::repr::DeviceRepr;
use std::marker::PhantomData;

/// Device memory that another library may use on one stream, while this lives.
///
/// The stream is behind the memory's earlier uses, and its GPU is the thread's current one. When this is dropped,
/// all that has been queued on the stream counts as a use: later ones wait for it, and so does freeing the memory.
///
/// ```no_run
/// # unsafe fn their_scale(x: *const f32, y: *mut f32, stream: *mut std::ffi::c_void) {}
/// # let stream = cuda_rt::Device::new(0)?.stream()?;
/// # let (x, mut y) = (stream.zeros::<f32>(8)?, stream.zeros::<f32>(8)?);
/// unsafe { their_scale(x.lend(&stream)?.as_ptr(), y.lend_mut(&stream)?.as_mut_ptr(), stream.as_raw()) };
/// # Ok::<(), cuda_rt::Error>(())
/// ```
#[must_use = "the memory may be used only while this lives"]
pub struct Loan<'a, T> {
    guard: ArgGuard<'a>,
    _context: HeldContext,
    element: PhantomData<T>,
}

/// As [`Loan`], for memory that the other library may write.
#[must_use = "the memory may be used only while this lives"]
pub struct LoanMut<'a, T>(Loan<'a, T>);

impl<'a, T> Loan<'a, T> {
    fn new(guard: ArgGuard<'a>, stream: &StreamRef<'_>) -> Result<Self> {
        stream.queue.inspect(|queue| queue.begin_operation());
        stream.flush()?;
        Ok(Self { guard, _context: HeldContext::of(stream.device)?, element: PhantomData })
    }

    /// The address of the first element, as C functions take it. It points to device memory.
    pub fn as_ptr(&self) -> *const T {
        self.guard.pointer().cast()
    }

    /// The same address, as the driver takes it.
    pub fn as_device_ptr(&self) -> DevicePtr<T> {
        DevicePtr::from_raw(self.guard.address)
    }
}

impl<T> LoanMut<'_, T> {
    /// The address of the first element, as C functions take it. It points to device memory.
    pub fn as_mut_ptr(&self) -> *mut T {
        self.0.as_ptr().cast_mut()
    }

    /// The same address, as the driver takes it.
    pub fn as_device_ptr(&self) -> DevicePtr<T> {
        self.0.as_device_ptr()
    }
}

macro_rules! lend {
    (const $($ty:ty),*) => {$(
        impl<T: DeviceRepr> $ty {
            /// Lets another library read it on `stream`.
            pub fn lend<'a>(&'a self, stream: &'a impl AsStream) -> Result<Loan<'a, T>> {
                let stream = &stream.stream_ref()?;
                Loan::new(self.tracker.lend(self.span.start.as_raw(), stream)?, stream)
            }
        }
    )*};
    (mut $($ty:ty),*) => {$(
        impl<T: DeviceRepr> $ty {
            /// Lets another library read and write it on `stream`.
            pub fn lend_mut<'a>(&'a mut self, stream: &'a impl AsStream) -> Result<LoanMut<'a, T>> {
                let stream = &stream.stream_ref()?;
                Loan::new(self.tracker.lend_mut(self.span.start.as_raw(), stream)?, stream).map(LoanMut)
            }
        }
    )*};
}

lend!(const Buffer<T>, View<'_, T>, ViewMut<'_, T>);
lend!(mut Buffer<T>, ViewMut<'_, T>);
