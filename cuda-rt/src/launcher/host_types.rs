//! Finds the layouts of a foreign function's types in a constant.
//!
//! A macro sees only how a type is spelled, and an `extern` block can use any type, with or without
//! [`DeviceRepr`]. So generated code has a closure that is never run. It passes a [`Probe`]'s value for each
//! parameter, which makes rustc infer the probe's type. Method lookup on `&&&&&&probe` then picks the first
//! of the `Describe` traits below that fits this type, and the closure's return type carries the answer.

pub use super::callback_types::{CallbackTypes, NoCallbackTypes};
pub use super::differences::{Expected, differences, may_hold_address};

use super::callback_types::HostCallback;
use crate::repr::DeviceRepr;
use cuda_model::layout::Layout;
use std::ffi::c_void;
use std::marker::PhantomData;
use std::ptr::NonNull;

/// Stands for the type of one parameter or result.
pub struct Probe<T>(PhantomData<T>);

impl<T> Probe<T> {
    /// One whose type is still to be inferred.
    pub fn unknown() -> Self {
        Self(PhantomData)
    }

    /// An argument of this type.
    pub fn argument(&self) -> T {
        unreachable!("the closure is never run")
    }

    /// Takes a result of this type.
    pub fn result(&self, _: T) {}
}

/// No type: it ends a list, and is the result of a function that stands in for an undeclared launcher.
pub enum Undeclared {}

/// A type whose whole layout is known.
pub trait KnownLayout {
    /// That layout.
    const LAYOUT: &'static Layout;
}

impl<T: DeviceRepr> KnownLayout for T {
    const LAYOUT: &'static Layout = T::LAYOUT;
}

impl KnownLayout for c_void {
    const LAYOUT: &'static Layout = &Layout::Void;
}

impl<T: KnownLayout> KnownLayout for *const T {
    const LAYOUT: &'static Layout = &Layout::Pointer { to: T::LAYOUT, to_const: true };
}

impl<T: KnownLayout> KnownLayout for *mut T {
    const LAYOUT: &'static Layout = &Layout::Pointer { to: T::LAYOUT, to_const: false };
}

/// Has the size and the alignment of `T`, and no known fields.
pub struct Undescribed<T>(PhantomData<T>);

impl<T> KnownLayout for Undescribed<T> {
    const LAYOUT: &'static Layout = &Layout::undescribed::<T>();
}

/// Stands for any pointer to a function.
pub struct FunctionPointer;

impl KnownLayout for FunctionPointer {
    const LAYOUT: &'static Layout =
        &Layout::Pointer { to: &Layout::Named { name: "fn", size: 0 }, to_const: false };
}

/// A type that is passed as a C pointer.
pub trait HostPointer {
    /// What it points to.
    type Pointee;
    /// Whether it says that the pointee is only read.
    const IS_CONST: bool;
    /// Whether Rust relies on that.
    const IS_SHARED_REFERENCE: bool;
}

macro_rules! host_pointers {
    ($($ty:ty: $is_const:literal, $is_shared_reference:literal;)*) => {$(
        impl<T> HostPointer for $ty {
            type Pointee = T;
            const IS_CONST: bool = $is_const;
            const IS_SHARED_REFERENCE: bool = $is_shared_reference;
        }
    )*};
}

host_pointers! {
    *const T: true, false;
    *mut T: false, false;
    NonNull<T>: false, false;
    Option<NonNull<T>>: false, false;
    &T: true, true;
    Option<&T>: true, true;
    &mut T: false, false;
    Option<&mut T>: false, false;
}

/// What is known of one Rust type, with the types that follow it in its function.
#[derive(Clone, Copy)]
pub struct HostType {
    pub(super) layout: &'static Layout,
    pub(super) is_shared_reference: bool,
    /// The result and the parameters of the function that it points to.
    pub(super) callback: Option<&'static HostType>,
    pub(super) next: Option<&'static HostType>,
}

/// A list of types: `()`, or a description, the list of its callback and the rest of the list.
pub trait TypeList {
    /// Its first type.
    const FIRST: Option<&'static HostType>;
}

/// Describes a value with the layout of `L`.
pub struct ValueOf<L>(PhantomData<L>);

/// Describes the pointer `P`, whose pointee has the layout of `L`.
pub struct PointerTo<P, L>(PhantomData<(P, L)>);

impl TypeList for () {
    const FIRST: Option<&'static HostType> = None;
}

impl<Callback, Rest> TypeList for (Undeclared, Callback, Rest) {
    const FIRST: Option<&'static HostType> = None;
}

impl<L: KnownLayout, Callback: TypeList, Rest: TypeList> TypeList for (ValueOf<L>, Callback, Rest) {
    const FIRST: Option<&'static HostType> = Some(&HostType {
        layout: L::LAYOUT,
        is_shared_reference: false,
        callback: Callback::FIRST,
        next: Rest::FIRST,
    });
}

impl<P: HostPointer, L: KnownLayout, Callback, Rest: TypeList> TypeList
    for (PointerTo<P, L>, Callback, Rest)
{
    const FIRST: Option<&'static HostType> = Some(&HostType {
        layout: &Layout::Pointer { to: L::LAYOUT, to_const: P::IS_CONST },
        is_shared_reference: P::IS_SHARED_REFERENCE,
        callback: None,
        next: Rest::FIRST,
    });
}

macro_rules! describe {
    ($($name:ident: impl[$($generics:tt)*] $receiver:ty => $description:ty;)*) => {$(
        /// One step of the method lookup.
        pub trait $name {
            /// What it says of the probe's type.
            type Description;

            /// Only the type of the result matters.
            fn __describe(&self) -> Self::Description {
                unreachable!("the closure is never run")
            }
        }

        impl<$($generics)*> $name for $receiver {
            type Description = $description;
        }
    )*};
}

describe! {
    DescribeUndeclared: impl[] &&&&&Probe<Undeclared> => Undeclared;
    DescribeCallback: impl[F: HostCallback] &&&&Probe<F> => ValueOf<FunctionPointer>;
    DescribeKnownPointer: impl[P: HostPointer<Pointee: KnownLayout>] &&&Probe<P> => PointerTo<P, P::Pointee>;
    DescribeKnown: impl[T: KnownLayout] &&Probe<T> => ValueOf<T>;
    DescribePointer: impl[P: HostPointer] &Probe<P> => PointerTo<P, Undescribed<P::Pointee>>;
    DescribeAny: impl[T] Probe<T> => ValueOf<Undescribed<T>>;
}

/// The types that `closure` describes: the result, and then each parameter. There are none for a function
/// that is not declared.
pub const fn types_of<L: TypeList>(_closure: &impl Fn() -> L) -> Option<&'static HostType> {
    L::FIRST
}
