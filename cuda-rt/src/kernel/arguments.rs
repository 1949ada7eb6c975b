//! Arguments whose types are checked at the launch.

use crate::memory::Address;
use crate::{
    Buffer, DeviceRepr, Error, Function, Launch, Layout, Nullable, Result, Stream, View, ViewMut,
};
use std::borrow::Cow;
use std::ffi::c_void;

/// One parameter of a kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parameter {
    /// As C++ declares it: `const float* x`.
    pub declaration: Cow<'static, str>,
    /// Its type.
    pub layout: &'static Layout,
}

impl Parameter {
    /// Whether it points to memory that the kernel may write.
    pub fn is_output(&self) -> bool {
        matches!(self.layout, Layout::Pointer { to_const: false, .. })
    }
}

/// An argument of a kernel that is chosen at run time: a [`DeviceRepr`] value, a borrowed buffer,
/// a view, or an `Option` of those last two. [`args!`](crate::args) makes a list of them.
pub trait Arg: Erased {}

impl<T: Erased> Arg for T {}

/// The private side of [`Arg`], which seals it.
pub trait Erased {
    fn layout(&self) -> &'static Layout;

    /// Where the driver finds the value. A pointer is stored in `slot`.
    fn place(&mut self, stream: &Stream, slot: &mut u64) -> Result<*mut c_void>;
}

/// The arguments for a kernel that is chosen at run time: `args![n, 2.0f32, &x, &mut y]`.
#[macro_export]
macro_rules! args {
    ($($argument:expr),* $(,)?) => {
        &mut [$(&mut ::core::convert::identity($argument) as &mut dyn $crate::Arg),*]
    };
}

/// Where the driver finds `value`.
#[inline]
pub fn by_value<T: DeviceRepr>(value: &T) -> *mut c_void {
    // The driver reads one byte for an empty struct.
    let place = if size_of::<T>() == 0 {
        std::ptr::from_ref(&0u8)
    } else {
        std::ptr::from_ref(value).cast()
    };
    place.cast_mut().cast()
}

impl<T: DeviceRepr> Erased for T {
    fn layout(&self) -> &'static Layout {
        T::LAYOUT
    }

    fn place(&mut self, _: &Stream, _: &mut u64) -> Result<*mut c_void> {
        Ok(by_value(self))
    }
}

macro_rules! pointers {
    ($to_const:literal: $($ty:ty),*) => {
        $(pointers!(@each $to_const: $ty, Option<$ty>, Nullable<$ty>);)*
    };
    (@each $to_const:literal: $($ty:ty),*) => {$(
        impl<T: DeviceRepr> Erased for $ty {
            fn layout(&self) -> &'static Layout {
                const { &Layout::Pointer { to: T::LAYOUT, to_const: $to_const } }
            }

            fn place(&mut self, stream: &Stream, slot: &mut u64) -> Result<*mut c_void> {
                *slot = self.address(stream)?;
                Ok(by_value(slot))
            }
        }
    )*};
}

pointers!(true: &Buffer<T>, View<'_, T>, &View<'_, T>, &ViewMut<'_, T>);
pointers!(false: &mut Buffer<T>, ViewMut<'_, T>, &mut ViewMut<'_, T>);

impl Function {
    /// Holds `args` against `parameters`, and launches.
    ///
    /// # Safety
    /// `stream` must be on its GPU, `parameters` must be its own, and it must be sound to run with `args`.
    pub(crate) unsafe fn launch_checked(
        &self,
        name: &str,
        parameters: &[Parameter],
        stream: &Stream,
        launch: &Launch,
        args: &mut [&mut dyn Arg],
    ) -> Result<()> {
        if let Err(problem) = check(parameters, args) {
            let declarations: Vec<_> = parameters.iter().map(|it| &*it.declaration).collect();
            let problem = format!("{problem}; its parameters are ({})", declarations.join(", "));
            return Err(Error::Arguments { kernel: name.to_owned(), problem });
        }
        let (mut slots, mut places) = (vec![0; args.len()], Vec::with_capacity(args.len()));
        for (arg, slot) in args.iter_mut().zip(&mut slots) {
            places.push(arg.place(stream, slot).map_err(|error| error.in_kernel(name))?);
        }
        // SAFETY: each place holds a value of its parameter's type; the caller vouches for the rest.
        unsafe { self.launch(name, stream, launch, &mut places) }
    }
}

fn check(parameters: &[Parameter], args: &[&mut dyn Arg]) -> Result<(), String> {
    if parameters.len() != args.len() {
        return Err(format!("it takes {} arguments, not {}", parameters.len(), args.len()));
    }
    (1..).zip(parameters).zip(args).try_for_each(|((number, parameter), arg)| {
        let fit = arg.layout().fits_parameter(parameter.layout);
        fit.map_err(|mismatch| {
            format!("argument {number} does not match `{}`: {mismatch}", parameter.declaration)
        })
    })
}
