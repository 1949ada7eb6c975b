//! What a wrapper takes for a pointer.

use crate::{Buffer, DevicePtr, DeviceRepr, Result, Stream, View, ViewMut, Void};

/// The private side of [`Ptr`] and [`PtrMut`], which seals them.
pub trait Address {
    /// Orders `stream` behind the uses that conflict with this one, and gives the address.
    fn address(&mut self, stream: &Stream) -> Result<u64>;

    /// The number of elements. It is `None` for null, and for a bare address.
    fn length(&self) -> Option<usize>;
}

/// An argument for a `const T*`: `&buffer`, a view, a [`DevicePtr`], or `None`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed for a `const {T}*`",
    label = "expected device memory of `{T}`",
    note = "pass `&buffer` or a view; `Stream::upload` copies a host slice to the GPU",
    note = "an `Option` of a view goes in `cuda_rt::Nullable`"
)]
pub trait Ptr<T>: Address {}

/// An argument for a `T*`: `&mut buffer`, a mutable view, a [`DevicePtr`], or `None`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed for a `{T}*`",
    label = "expected writable device memory of `{T}`",
    note = "pass `&mut buffer` or a mutable view; `Stream::upload` copies a host slice to the GPU",
    note = "an `Option` of a view goes in `cuda_rt::Nullable`"
)]
pub trait PtrMut<T>: Address {}

/// A pointer argument that is not an `Option`.
#[diagnostic::on_unimplemented(
    message = "this parameter needs device memory, and may not be null",
    note = "declare it as an `Option` if the kernel takes null"
)]
pub trait Present {}

/// A pointer argument with a length, as safe wrappers need: anything but a [`DevicePtr`].
#[diagnostic::on_unimplemented(
    message = "a safe wrapper cannot take `{Self}`, whose length it cannot check",
    note = "pass a buffer or a view"
)]
pub trait Bounded {}

/// An optional pointer argument of any kind.
///
/// A bare `Option` holds a borrowed [`Buffer`] only, so that `None` needs no type annotation.
#[derive(Clone, Copy, Debug)]
pub struct Nullable<P>(pub Option<P>);

macro_rules! memory {
    ($order:ident: $($ty:ty),*) => {$(
        impl<T: DeviceRepr> Address for $ty {
            #[inline]
            fn address(&mut self, stream: &Stream) -> Result<u64> {
                self.usage.$order(&stream.0).map(|()| self.span.start.as_raw())
            }

            fn length(&self) -> Option<usize> {
                Some(self.span.len)
            }
        }
        #[diagnostic::do_not_recommend]
        impl<T: DeviceRepr> Present for $ty {}
        #[diagnostic::do_not_recommend]
        impl<T: DeviceRepr> Bounded for $ty {}
        memory!(Ptr for $ty);
    )*};
    ($kind:ident for $($ty:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: DeviceRepr> $kind<T> for $ty {}
        #[diagnostic::do_not_recommend]
        impl<T: DeviceRepr> $kind<Void> for $ty {}
    )*};
}

memory!(read: &Buffer<T>, View<'_, T>, &View<'_, T>, &ViewMut<'_, T>);
memory!(write: &mut Buffer<T>, ViewMut<'_, T>, &mut ViewMut<'_, T>);
memory!(Ptr for DevicePtr<T>);
memory!(PtrMut for &mut Buffer<T>, ViewMut<'_, T>, &mut ViewMut<'_, T>, DevicePtr<T>);

impl<T> Address for DevicePtr<T> {
    #[inline]
    fn address(&mut self, _: &Stream) -> Result<u64> {
        Ok(self.as_raw())
    }

    fn length(&self) -> Option<usize> {
        None
    }
}

#[diagnostic::do_not_recommend]
impl<T> Present for DevicePtr<T> {}
#[diagnostic::do_not_recommend]
impl Ptr<Void> for DevicePtr<Void> {}
#[diagnostic::do_not_recommend]
impl PtrMut<Void> for DevicePtr<Void> {}

impl<P: Address> Address for Option<P> {
    #[inline]
    fn address(&mut self, stream: &Stream) -> Result<u64> {
        self.as_mut().map_or(Ok(0), |pointer| pointer.address(stream))
    }

    fn length(&self) -> Option<usize> {
        self.as_ref()?.length()
    }
}

#[diagnostic::do_not_recommend]
impl<P: Bounded> Bounded for Option<P> {}
#[diagnostic::do_not_recommend]
impl<T: DeviceRepr> Ptr<T> for Option<&Buffer<T>> {}
#[diagnostic::do_not_recommend]
impl<T: DeviceRepr> PtrMut<T> for Option<&mut Buffer<T>> {}
#[diagnostic::do_not_recommend]
impl Ptr<Void> for Option<&Buffer<u8>> {}
#[diagnostic::do_not_recommend]
impl PtrMut<Void> for Option<&mut Buffer<u8>> {}

impl<P: Address> Address for Nullable<P> {
    #[inline]
    fn address(&mut self, stream: &Stream) -> Result<u64> {
        self.0.address(stream)
    }

    fn length(&self) -> Option<usize> {
        self.0.length()
    }
}

#[diagnostic::do_not_recommend]
impl<P: Bounded> Bounded for Nullable<P> {}
#[diagnostic::do_not_recommend]
impl<T, P: Ptr<T>> Ptr<T> for Nullable<P> {}
#[diagnostic::do_not_recommend]
impl<T, P: PtrMut<T>> PtrMut<T> for Nullable<P> {}

/// What the conditions of a safe wrapper see of a pointer argument.
#[derive(Clone, Copy, Debug)]
pub struct Length(Option<usize>);

impl Length {
    /// That of `pointer`.
    pub fn of(pointer: &(impl Address + Bounded)) -> Self {
        Self(pointer.length())
    }

    /// The number of elements, which is zero for null.
    pub fn len(self) -> usize {
        self.0.unwrap_or(0)
    }

    /// Whether there are no elements.
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// Whether memory was passed.
    pub fn is_some(self) -> bool {
        self.0.is_some()
    }

    /// Whether null was passed.
    pub fn is_none(self) -> bool {
        self.0.is_none()
    }
}
