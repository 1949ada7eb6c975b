//! Arguments whose types are checked at the launch.

use super::{Function, Launch};
use crate::context::{LastUse, StreamRef};
use crate::error::{Error, Result};
use crate::memory::{
    Address, ArgGuard, Buffer, RawView, RawViewMut, Surface, Texel, Texture, View, ViewMut,
};
use crate::repr::{DeviceRepr, by_value};
use cuda_model::layout::{Layout, Mismatch};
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
pub trait Arg: ErasedArg {}

impl<T: ErasedArg> Arg for T {}

/// The private side of [`Arg`], which seals it.
pub trait ErasedArg {
    fn layout(&self) -> &'static Layout;

    fn place<'a>(&'a mut self, stream: &'a StreamRef<'a>) -> Result<ArgValue<'a>>;
}

/// Where the driver finds an argument.
pub enum ArgValue<'a> {
    Value(*mut c_void),
    Pointer(ArgGuard<'a>),
}

/// The arguments for a kernel that is chosen at run time: `args![n, 2.0f32, &x, &mut y]`.
#[macro_export]
macro_rules! args {
    ($($argument:expr),* $(,)?) => {
        &mut [$(&mut ::core::convert::identity($argument) as &mut dyn $crate::Arg),*]
    };
}

impl<T: DeviceRepr> ErasedArg for T {
    fn layout(&self) -> &'static Layout {
        T::LAYOUT
    }

    fn place<'a>(&'a mut self, stream: &'a StreamRef<'a>) -> Result<ArgValue<'a>> {
        stream.note_argument(matches!(T::LAYOUT, Layout::Pointer { .. }));
        Ok(ArgValue::Value(by_value(self)))
    }
}

/// Makes an [`Arg`] of each of these kinds of memory, and of an `Option` of it.
macro_rules! erased_pointers {
    (const $($ty:ty),*) => {$(erased_pointers!(@each true: $ty, Option<$ty>, $crate::Nullable<$ty>);)*};
    (mut $($ty:ty),*) => {$(erased_pointers!(@each false: $ty, Option<$ty>, $crate::Nullable<$ty>);)*};
    (@each $to_const:literal: $($ty:ty),*) => {$(
        impl<T: DeviceRepr> ErasedArg for $ty {
            fn layout(&self) -> &'static $crate::Layout {
                const { &$crate::Layout::Pointer { to: T::LAYOUT, to_const: $to_const } }
            }

            fn place<'a>(&'a mut self, stream: &'a StreamRef<'a>) -> Result<ArgValue<'a>> {
                self.hold(stream).map(ArgValue::Pointer)
            }
        }
    )*};
}

#[cfg(feature = "cudarc")]
pub(crate) use erased_pointers;

erased_pointers!(const &Buffer<T>, View<'_, T>, &View<'_, T>, &ViewMut<'_, T>);
erased_pointers!(mut &mut Buffer<T>, ViewMut<'_, T>, &mut ViewMut<'_, T>);
erased_pointers!(const RawView<'_, T>, &RawView<'_, T>, &RawViewMut<'_, T>);
erased_pointers!(mut RawViewMut<'_, T>, &mut RawViewMut<'_, T>);

/// A shared surface stands for its texture object, and a mutable one for its surface object.
macro_rules! erased_handles {
    ($($ty:ty),*) => {$(
        impl<T: Texel> ErasedArg for $ty {
            fn layout(&self) -> &'static Layout {
                &Layout::Scalar(cuda_model::signature::Scalar::Handle)
            }

            fn place<'a>(&'a mut self, stream: &'a StreamRef<'a>) -> Result<ArgValue<'a>> {
                self.hold(stream).map(ArgValue::Pointer)
            }
        }
    )*};
}

erased_handles!(&Texture<T>, &Surface<T>, &mut Surface<T>);

/// The most arguments for which a launch allocates nothing.
const ARGUMENTS_ON_THE_STACK: usize = 32;

/// A pointer argument for the length of a launch.
#[derive(Clone, Copy, Default)]
struct BoundPointer<'a> {
    address: u64,
    last_use: Option<&'a LastUse>,
}

impl Function {
    /// Holds `args` against `parameters`, and launches.
    ///
    /// # Safety
    /// `stream` must be on its GPU, `parameters` must be its own, and it must be sound to run with `args`.
    #[inline(always)]
    pub(crate) unsafe fn launch_checked(
        &self,
        name: &str,
        parameters: &[Parameter],
        stream: &StreamRef<'_>,
        launch: &Launch,
        args: &mut [&mut dyn Arg],
    ) -> Result<()> {
        let mut places = Scratch::new(std::ptr::null_mut());
        let mut pointers = Scratch::new(BoundPointer::default());
        let places = places.first(args.len());
        let pointers = pointers.first(args.len());
        let _guards = bind(name, parameters, stream, args, places, pointers)?;
        // SAFETY: each place holds a value of its parameter's type; the caller vouches for the rest.
        let launched = unsafe { self.launch(name, parameters, stream, launch, places) };
        pointers.iter().filter_map(|pointer| pointer.last_use).for_each(LastUse::note);
        launched
    }
}

/// Room for a value for each argument.
struct Scratch<T> {
    few: [T; ARGUMENTS_ON_THE_STACK],
    many: Vec<T>,
}

impl<T: Copy> Scratch<T> {
    #[inline(always)]
    fn new(value: T) -> Self {
        Self { few: [value; ARGUMENTS_ON_THE_STACK], many: Vec::new() }
    }

    #[inline(always)]
    fn first(&mut self, count: usize) -> &mut [T] {
        if count <= ARGUMENTS_ON_THE_STACK {
            return &mut self.few[..count];
        }
        self.many.resize(count, self.few[0]);
        &mut self.many
    }
}

/// Checks `args` and points `places` at them, or for pointers into `pointers`.
///
/// It returns the guards that have more to do than to note the launch. Launch before they are dropped.
fn bind<'a>(
    name: &str,
    parameters: &[Parameter],
    stream: &'a StreamRef<'a>,
    args: &'a mut [&mut dyn Arg],
    places: &mut [*mut c_void],
    pointers: &mut [BoundPointer<'a>],
) -> Result<Vec<ArgGuard<'a>>> {
    check(parameters, args).map_err(|mismatch| mismatch.into_error(name, parameters))?;
    let mut guards = Vec::new();
    for ((arg, place), pointer) in args.iter_mut().zip(places).zip(pointers) {
        *place = match arg.place(stream).map_err(|error| error.in_kernel(name))? {
            ArgValue::Value(value) => value,
            ArgValue::Pointer(mut guard) => {
                pointer.address = guard.address;
                match guard.foreign_sync.is_some() {
                    true => guards.push(guard),
                    false => pointer.last_use = guard.last_use.take(),
                }
                by_value(&pointer.address)
            }
        };
    }
    Ok(guards)
}

/// How some arguments differ from a kernel's parameters.
enum ArgumentMismatch {
    Count(usize),
    Type { index: usize, mismatch: Mismatch },
}

fn check(parameters: &[Parameter], args: &[&mut dyn Arg]) -> Result<(), ArgumentMismatch> {
    if parameters.len() != args.len() {
        return Err(ArgumentMismatch::Count(args.len()));
    }
    parameters.iter().zip(args).enumerate().try_for_each(|(index, (parameter, arg))| {
        let fit = arg.layout().fits_parameter(parameter.layout);
        fit.map_err(|mismatch| ArgumentMismatch::Type { index, mismatch })
    })
}

impl ArgumentMismatch {
    #[cold]
    fn into_error(self, kernel: &str, parameters: &[Parameter]) -> Error {
        let declarations = Vec::from_iter(parameters.iter().map(|it| &*it.declaration));
        let problem = match self {
            Self::Count(given) => format!("it takes {} arguments, not {given}", parameters.len()),
            Self::Type { index, mismatch } => {
                format!(
                    "argument {} does not match `{}`: {mismatch}",
                    index + 1,
                    declarations[index]
                )
            }
        };
        let problem = format!("{problem}; its parameters are ({})", declarations.join(", "));
        Error::Arguments { kernel: kernel.to_owned(), problem, cause: None }
    }
}
