//! What a wrapper takes for a pointer.

use super::{ArgGuard, Buffer, DevicePtr, View, ViewMut};
use crate::context::StreamRef;
use crate::error::Result;
use crate::repr::{DeviceRepr, Void};

/// The private side of [`Ptr`] and [`PtrMut`], which seals them.
pub trait Address {
    /// Orders `stream` behind the uses that conflict with this one. Launch before the result is dropped.
    fn hold<'a>(&'a mut self, stream: &'a StreamRef<'a>) -> Result<ArgGuard<'a>>;

    /// The number of elements. It is `None` for null, and for a bare address.
    fn length(&self) -> Option<usize>;

    /// The address of the first element, only to be looked at.
    fn address(&self) -> u64;
}

/// An argument for a `const T*`: `&buffer`, a view, a [`DevicePtr`], or `None`.
///
/// # Safety
/// Only this crate implements it. The memory must hold `T`s.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed for a `const {T}*`",
    label = "expected device memory of `{T}`",
    note = "pass `&buffer` or a view; `Stream::upload` copies a host slice to the GPU",
    note = "an `Option` of a view goes in `cuda_rt::Nullable`"
)]
pub unsafe trait Ptr<T>: Address {}

/// An argument for a `T*`: `&mut buffer`, a mutable view, a [`DevicePtr`], or `None`.
///
/// # Safety
/// Only this crate implements it. The memory must hold `T`s, and be borrowed mutably.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed for a `{T}*`",
    label = "expected writable device memory of `{T}`",
    note = "pass `&mut buffer` or a mutable view; `Stream::upload` copies a host slice to the GPU",
    note = "an `Option` of a view goes in `cuda_rt::Nullable`"
)]
pub unsafe trait PtrMut<T>: Address {}

/// A pointer argument that is not an `Option`.
#[diagnostic::on_unimplemented(
    message = "this parameter needs device memory, and may not be null",
    note = "declare it as an `Option` if the kernel takes null"
)]
pub trait NonNullArg {}

/// A pointer argument with a length, as safe wrappers need: anything but a [`DevicePtr`].
#[diagnostic::on_unimplemented(
    message = "a safe wrapper cannot take `{Self}`, whose length it cannot check",
    note = "pass a buffer or a view"
)]
pub trait HasLen {}

/// An optional pointer argument of any kind.
///
/// A bare `Option` holds a borrowed [`Buffer`] only, so that `None` needs no type annotation.
#[derive(Clone, Copy, Debug)]
pub struct Nullable<P>(pub Option<P>);

/// Makes arguments of types that are an [`Address`] of `T`s with a length.
macro_rules! pointer_arguments {
    (const $($ty:ty),*) => {$(pointer_arguments!(@any $ty);)*};
    (mut $($ty:ty),*) => {$(
        pointer_arguments!(@any $ty);
        pointer_arguments!(@is PtrMut: $ty);
    )*};
    (@any $ty:ty) => {
        #[diagnostic::do_not_recommend]
        impl<T: DeviceRepr> $crate::NonNullArg for $ty {}
        #[diagnostic::do_not_recommend]
        impl<T: DeviceRepr> $crate::HasLen for $ty {}
        pointer_arguments!(@is Ptr: $ty);
    };
    (@is $kind:ident: $ty:ty) => {
        // SAFETY: the memory has that type or `void` is asked for, and only writable memory is a `PtrMut`.
        #[diagnostic::do_not_recommend]
        unsafe impl<T: DeviceRepr> $crate::$kind<T> for $ty {}
        // SAFETY: as above.
        #[diagnostic::do_not_recommend]
        unsafe impl<T: DeviceRepr> $crate::$kind<$crate::Void> for $ty {}
    };
}

pub(crate) use pointer_arguments;

macro_rules! memory {
    ($access:tt, $lend:ident: $($ty:ty),*) => {$(
        impl<T: DeviceRepr> Address for $ty {
            #[inline(always)]
            fn hold<'a>(&'a mut self, stream: &'a StreamRef<'a>) -> Result<ArgGuard<'a>> {
                self.tracker.$lend(self.span.start.as_raw(), stream)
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

memory!(const, lend: &Buffer<T>, View<'_, T>, &View<'_, T>, &ViewMut<'_, T>);
memory!(mut, lend_mut: &mut Buffer<T>, ViewMut<'_, T>, &mut ViewMut<'_, T>);
pointer_arguments!(@is Ptr: DevicePtr<T>);
pointer_arguments!(@is PtrMut: DevicePtr<T>);

impl<T> Address for DevicePtr<T> {
    #[inline]
    fn hold<'a>(&'a mut self, stream: &'a StreamRef<'a>) -> Result<ArgGuard<'a>> {
        stream.note_argument(!self.is_null());
        Ok(ArgGuard::bare(self.as_raw()))
    }

    fn length(&self) -> Option<usize> {
        None
    }

    fn address(&self) -> u64 {
        self.as_raw()
    }
}

#[diagnostic::do_not_recommend]
impl<T> NonNullArg for DevicePtr<T> {}
// SAFETY: as above.
#[diagnostic::do_not_recommend]
unsafe impl Ptr<Void> for DevicePtr<Void> {}
// SAFETY: as above.
#[diagnostic::do_not_recommend]
unsafe impl PtrMut<Void> for DevicePtr<Void> {}

impl<P: Address> Address for Option<P> {
    #[inline]
    fn hold<'a>(&'a mut self, stream: &'a StreamRef<'a>) -> Result<ArgGuard<'a>> {
        self.as_mut().map_or(Ok(ArgGuard::bare(0)), |pointer| pointer.hold(stream))
    }

    fn length(&self) -> Option<usize> {
        self.as_ref()?.length()
    }

    fn address(&self) -> u64 {
        self.as_ref().map_or(0, P::address)
    }
}

#[diagnostic::do_not_recommend]
impl<P: HasLen> HasLen for Option<P> {}
// SAFETY: as above.
#[diagnostic::do_not_recommend]
unsafe impl<T: DeviceRepr> Ptr<T> for Option<&Buffer<T>> {}
// SAFETY: as above.
#[diagnostic::do_not_recommend]
unsafe impl<T: DeviceRepr> PtrMut<T> for Option<&mut Buffer<T>> {}
// SAFETY: as above.
#[diagnostic::do_not_recommend]
unsafe impl Ptr<Void> for Option<&Buffer<u8>> {}
// SAFETY: as above.
#[diagnostic::do_not_recommend]
unsafe impl PtrMut<Void> for Option<&mut Buffer<u8>> {}

impl<P: Address> Address for Nullable<P> {
    #[inline]
    fn hold<'a>(&'a mut self, stream: &'a StreamRef<'a>) -> Result<ArgGuard<'a>> {
        self.0.hold(stream)
    }

    fn length(&self) -> Option<usize> {
        self.0.length()
    }

    fn address(&self) -> u64 {
        self.0.address()
    }
}

#[diagnostic::do_not_recommend]
impl<P: HasLen> HasLen for Nullable<P> {}
// SAFETY: as above.
#[diagnostic::do_not_recommend]
unsafe impl<T, P: Ptr<T>> Ptr<T> for Nullable<P> {}
// SAFETY: as above.
#[diagnostic::do_not_recommend]
unsafe impl<T, P: PtrMut<T>> PtrMut<T> for Nullable<P> {}

/// What the conditions of a safe wrapper see of a pointer argument.
pub struct ArgLen<'a, P>(&'a P);

impl<'a, P: Address + HasLen> ArgLen<'a, P> {
    /// That of `pointer`.
    pub fn of(pointer: &'a P) -> Self {
        Self(pointer)
    }

    /// The number of elements, which is zero for null.
    pub fn len(&self) -> usize {
        self.0.length().unwrap_or(0)
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether memory was passed. The kernel then gets an address that is not null, even for no elements.
    pub fn is_some(&self) -> bool {
        self.0.length().is_some()
    }

    /// Whether null was passed.
    pub fn is_none(&self) -> bool {
        !self.is_some()
    }

    /// Whether the address is a multiple of `bytes`. Null is.
    pub fn is_aligned_to(&self, bytes: usize) -> bool {
        self.0.address().checked_rem(bytes as u64) == Some(0)
    }
}
