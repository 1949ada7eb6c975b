//! Takes the type of a pointer to a function apart, so that [`host_types`](super::host_types) can
//! describe its result and each of its parameters.

use super::host_types::{Probe, Undeclared};

/// A pointer to a function with C's calling convention. One whose parameters have lifetimes is none.
pub trait HostCallback {
    /// Its result and then its parameters.
    type Types: Pairs;
}

impl<F: HostCallback> HostCallback for Option<F> {
    type Types = F::Types;
}

macro_rules! pairs {
    () => { Undeclared };
    ($first:ident $($rest:ident)*) => { ($first, pairs!($($rest)*)) };
}

macro_rules! host_callbacks {
    ($($param:ident)*) => {
        host_callbacks!(@each [$($param)*] extern "C" fn($($param),*) -> R);
        host_callbacks!(@each [$($param)*] unsafe extern "C" fn($($param),*) -> R);
        host_callbacks!(@each [$($param)*] extern "C-unwind" fn($($param),*) -> R);
        host_callbacks!(@each [$($param)*] unsafe extern "C-unwind" fn($($param),*) -> R);
        host_callbacks!(@shorter $($param)*);
    };
    (@each [$($param:ident)*] $pointer:ty) => {
        impl<R, $($param),*> HostCallback for $pointer {
            type Types = pairs!(R $($param)*);
        }
    };
    (@shorter) => {};
    (@shorter $first:ident $($rest:ident)*) => { host_callbacks!($($rest)*); };
}

host_callbacks!(A B C D E F G H I J K L);

/// Types as nested pairs. After the last there are [`Undeclared`] ones without end.
pub trait Pairs {
    /// The first type.
    type First;
    /// Those after it.
    type Rest: Pairs;
}

impl Pairs for Undeclared {
    type First = Self;
    type Rest = Self;
}

impl<First, Rest: Pairs> Pairs for (First, Rest) {
    type First = First;
    type Rest = Rest;
}

impl<T: Pairs> Probe<T> {
    /// The probe of the first type.
    pub fn first(&self) -> Probe<T::First> {
        Probe::unknown()
    }

    /// The probe of the other types.
    pub fn rest(&self) -> Probe<T::Rest> {
        Probe::unknown()
    }
}

/// Method lookup on `&&probe` picks this for a pointer to a function.
pub trait CallbackTypes {
    /// Those of `HostCallback`.
    type Types;

    /// Their probe.
    fn __callback_types(&self) -> Probe<Self::Types> {
        Probe::unknown()
    }
}

impl<F: HostCallback> CallbackTypes for &Probe<F> {
    type Types = F::Types;
}

/// It picks this for any other type.
pub trait NoCallbackTypes {
    /// The probe of no types.
    fn __callback_types(&self) -> Probe<Undeclared> {
        Probe::unknown()
    }
}

impl<T> NoCallbackTypes for Probe<T> {}
