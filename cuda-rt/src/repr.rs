//! Types that can live on a GPU.

use crate::{Error, Layout, Result, Scalar};

/// A type that can be copied to a GPU and passed to a kernel. Derive it for your own.
///
/// # Safety
/// [`LAYOUT`](Self::LAYOUT) must describe the type, and all bytes that
/// [`is_valid`](Self::is_valid) accepts must be a value of it. If
/// [`ALWAYS_VALID`](Self::ALWAYS_VALID) is set, any bytes must be.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be copied to a GPU",
    note = "for a struct or enum of your own, add `#[derive(Clone, Copy, cuda_rt::DeviceRepr)]` and a `#[repr]`"
)]
pub unsafe trait DeviceRepr: Copy + Send + Sync + 'static {
    /// What is held against the C++ type.
    const LAYOUT: &'static Layout;

    /// What a [`DevicePtr`](crate::DevicePtr) says of it. A struct gives only its name, since it may point to itself.
    const OUTLINE: &'static Layout = Self::LAYOUT;

    /// Whether any bytes are a value, so that downloads need no check.
    const ALWAYS_VALID: bool = true;

    /// Whether `bytes`, which have the type's size, are a value.
    fn is_valid(bytes: &[u8]) -> bool {
        _ = bytes;
        Self::ALWAYS_VALID
    }
}

/// C++'s `void`. A `void*` parameter takes a buffer of any type.
#[derive(Clone, Copy, Debug)]
pub enum Void {}

/// What a pointer can point to: any [`DeviceRepr`] type, or [`Void`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be copied to a GPU",
    note = "derive `cuda_rt::DeviceRepr` for it; for `void`, write `cuda_rt::Void`"
)]
pub trait Pointee: 'static {
    /// [`DeviceRepr::LAYOUT`].
    const POINTEE: &'static Layout;
    /// [`DeviceRepr::OUTLINE`].
    const POINTEE_OUTLINE: &'static Layout;
}

#[diagnostic::do_not_recommend]
impl<T: DeviceRepr> Pointee for T {
    const POINTEE: &'static Layout = T::LAYOUT;
    const POINTEE_OUTLINE: &'static Layout = T::OUTLINE;
}

impl Pointee for Void {
    const POINTEE: &'static Layout = &Layout::Void;
    const POINTEE_OUTLINE: &'static Layout = &Layout::Void;
}

macro_rules! numbers {
    ($($ty:ty: $scalar:ident),*) => {$(
        // SAFETY: any bytes are a number.
        unsafe impl DeviceRepr for $ty {
            const LAYOUT: &'static Layout = &Layout::Scalar(Scalar::$scalar);
        }
    )*};
}

numbers!(i8: I8, i16: I16, i32: I32, i64: I64, i128: I128, isize: Isize);
numbers!(u8: U8, u16: U16, u32: U32, u64: U64, u128: U128, usize: Usize);
numbers!(crate::types::f16: F16, crate::types::bf16: Bf16, f32: F32, f64: F64);

// SAFETY: only 0 and 1 are accepted.
unsafe impl DeviceRepr for bool {
    const LAYOUT: &'static Layout = &Layout::Scalar(Scalar::Bool);
    const ALWAYS_VALID: bool = false;

    fn is_valid(bytes: &[u8]) -> bool {
        matches!(bytes, [0 | 1])
    }
}

// SAFETY: an array is its elements, and each is checked.
unsafe impl<T: DeviceRepr, const N: usize> DeviceRepr for [T; N] {
    const LAYOUT: &'static Layout = &Layout::Array { of: T::LAYOUT, len: N };
    const OUTLINE: &'static Layout = &Layout::Array { of: T::OUTLINE, len: N };
    const ALWAYS_VALID: bool = T::ALWAYS_VALID;

    fn is_valid(bytes: &[u8]) -> bool {
        (0..N).all(|index| is_valid_at::<T>(bytes, index * size_of::<T>()))
    }
}

// SAFETY: it has no bytes.
unsafe impl<T: ?Sized + Send + Sync + 'static> DeviceRepr for std::marker::PhantomData<T> {
    const LAYOUT: &'static Layout =
        &Layout::Record { name: "PhantomData", size: 0, align: 1, fields: &[] };
}

/// Whether `bytes` hold a valid `T` at `offset`.
pub fn is_valid_at<T: DeviceRepr>(bytes: &[u8], offset: usize) -> bool {
    T::ALWAYS_VALID || T::is_valid(&bytes[offset..][..size_of::<T>()])
}

/// Checks that `bytes` are `len` valid elements.
pub(crate) fn validate<T: DeviceRepr>(bytes: &[u8], len: usize) -> Result<()> {
    let is_invalid = |index: &usize| !is_valid_at::<T>(bytes, index * size_of::<T>());
    match (0..if T::ALWAYS_VALID { 0 } else { len }).find(is_invalid) {
        Some(index) => Err(Error::InvalidValue { ty: std::any::type_name::<T>(), index }),
        None => Ok(()),
    }
}

/// Gives padding at `start` some fixed value, so that it may be read as bytes.
///
/// # Safety
/// `start` must be writable for as far as it is read afterwards.
#[inline]
pub(crate) unsafe fn freeze(start: *mut u8) {
    // SAFETY: the compiler must take it that this stores to each byte, and it stores what is there.
    unsafe { std::arch::asm!("/* {} */", in(reg) start, options(nostack, preserves_flags)) };
}
