//! Finds the layouts of a foreign function's types in a constant, and compares them with C++.
//!
//! A macro sees only how a type is spelled, and an `extern` block can use any type, with or without
//! [`DeviceRepr`]. So generated code has a closure that is never run. It passes a [`Probe`]'s value for each
//! parameter, which makes rustc infer the probe's type. Method lookup on `&&&&&probe` then picks the first
//! of the `Describe` traits below that fits this type, and the closure's return type carries the answer.

use crate::repr::DeviceRepr;
use cuda_model::layout::{ConstText, Layout, Strictness};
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

/// The result of a function that stands in for a launcher which the `extern` block does not declare.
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
    const LAYOUT: &'static Layout = &Layout::undescribed(size_of::<T>(), align_of::<T>());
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
    layout: &'static Layout,
    is_shared_reference: bool,
    next: Option<&'static HostType>,
}

/// A list of types: `()`, or a pair of a description and a list.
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

impl<Rest> TypeList for (Undeclared, Rest) {
    const FIRST: Option<&'static HostType> = None;
}

impl<L: KnownLayout, Rest: TypeList> TypeList for (ValueOf<L>, Rest) {
    const FIRST: Option<&'static HostType> =
        Some(&HostType { layout: L::LAYOUT, is_shared_reference: false, next: Rest::FIRST });
}

impl<P: HostPointer, L: KnownLayout, Rest: TypeList> TypeList for (PointerTo<P, L>, Rest) {
    const FIRST: Option<&'static HostType> = Some(&HostType {
        layout: &Layout::Pointer { to: L::LAYOUT, to_const: P::IS_CONST },
        is_shared_reference: P::IS_SHARED_REFERENCE,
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
    DescribeUndeclared: impl[] &&&&Probe<Undeclared> => Undeclared;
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

/// What C++ has for one parameter or the result.
pub struct Expected {
    /// It is zero for the result, and parameters count from one.
    pub position: usize,
    /// The C++ type.
    pub cpp: &'static Layout,
    /// The error's text before the difference.
    pub before: &'static str,
}

const fn at(
    mut first: Option<&'static HostType>,
    mut position: usize,
) -> Option<&'static HostType> {
    while position > 0
        && let Some(skipped) = first
    {
        first = skipped.next;
        position -= 1;
    }
    first
}

/// Says how `types` differ from each of `expected`, if they do. The text ends with `declaration`.
pub const fn differences(
    types: Option<&'static HostType>,
    mut expected: &[Expected],
    strictness: Strictness,
    declaration: &str,
) -> Option<ConstText> {
    let mut text = ConstText::new("");
    while let [Expected { position, cpp, before }, rest @ ..] = expected
        && let Some(rust) = at(types, *position)
    {
        let is_result = *position == 0;
        if rust.is_shared_reference
            && !is_result
            && matches!(cpp, Layout::Pointer { to_const: false, .. })
        {
            text.push(before).push("C++ may write to it; use `&mut` or a raw pointer\n");
        } else if is_result
            && matches!(strictness, Strictness::SameTypes)
            && matches!(rust.layout, Layout::Pointer { to_const: false, .. })
            && matches!(cpp, Layout::Pointer { to_const: true, .. })
        {
            text.push(before).push("C++ returns a pointer to `const`; use `*const`\n");
        } else if let Err(mismatch) = rust.layout.fits_host_value(
            cpp,
            // A result may always become `*const`.
            match rust.layout {
                Layout::Pointer { to_const: true, .. } if is_result => Strictness::SameCall,
                _ => strictness,
            },
        ) {
            text.push(mismatch.describe(before, "\n").as_str());
        }
        expected = rest;
    }
    if text.as_str().is_empty() {
        return None;
    }
    text.push(declaration);
    Some(text)
}

/// Whether safe code could make up an address in the parameter at `position`.
pub const fn may_hold_address(types: Option<&'static HostType>, position: usize) -> bool {
    matches!(at(types, position), Some(it) if it.layout.is_undescribed() || it.layout.may_hold_address())
}
