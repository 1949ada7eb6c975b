//! Kernels that are embedded in the executable.

use super::{Image, KernelCode, ResourceTable, SourceFile, VariantSpec, recording};
use crate::append_only::AppendOnlyList;
use crate::context::{AsStream, Device, StreamRef};
use crate::error::{Error, Result};
use crate::launch::{Arg, DeclaredBlock, Function, Launch, Parameter};
use crate::memory::{Address, ArgGuard};
use crate::number::{Number, Truth};
use cuda_model::{Arch, Code, Resources};
use std::ffi::c_void;
use std::fmt;

/// A wrapper, with its block size and element types, for which the build has a kernel.
///
/// Generic code names it: `where affine<T>: Built`.
///
/// # Safety
/// Only `#[kernel]` implements it. The kernel must have the parameters that the wrapper passes, and
/// for a safe wrapper it must be the one that its author vouched for.
#[diagnostic::on_unimplemented(
    message = "the build has no `{Self}`",
    label = "not built",
    note = "block sizes come from `block_sizes` in build.rs, and element types from the source or from `instantiate`",
    note = "in generic code, add `where {Self}: cuda_rt::Built`"
)]
pub unsafe trait Built {
    /// Its resources on each architecture.
    const FIGURES: ResourceTable;

    /// The dynamic shared memory that the build script declares for it.
    const DYNAMIC_SHARED_BYTES: usize = 0;

    /// The kernel, with its types erased.
    fn kernel() -> &'static Kernel;
}

/// What the manifest says about one kernel.
#[derive(Debug)]
pub struct KernelSpec {
    /// Its C++ name.
    pub name: &'static str,
    /// Its file.
    pub source: &'static SourceFile,
    /// Its parameters.
    pub parameters: &'static [Parameter],
    /// The block that its variant or its declaration fixes.
    pub block: Option<[u32; 3]>,
    /// Its variant, if its file has any.
    pub variant: Option<&'static VariantSpec>,
    /// What the build script declares.
    pub dynamic_shared_bytes: usize,
    /// Where the source defines it, unless that is everywhere.
    pub only_on: &'static [Arch],
    /// The image that has it.
    pub image: Option<&'static Image>,
    /// The entries of that image that have it.
    pub figures: ResourceTable,
    /// The kernel list that leaves it out.
    pub left_out_by: Option<&'static str>,
}

/// An embedded kernel with its types erased. It is loaded on a GPU at its first use there.
pub struct Kernel {
    pub(super) spec: KernelSpec,
    functions: AppendOnlyList<Function>,
}

impl Kernel {
    /// # Safety
    /// `spec` must describe a kernel of its image.
    #[doc(hidden)]
    pub const unsafe fn new(spec: KernelSpec) -> Self {
        Self { spec, functions: AppendOnlyList::new() }
    }

    /// Its C++ name.
    #[inline]
    pub fn name(&self) -> &'static str {
        self.spec.name
    }

    /// Its file, as `#[kernel]` names it.
    pub fn file(&self) -> &'static str {
        self.spec.source.name
    }

    /// Its parameters.
    #[inline]
    pub fn parameters(&self) -> &'static [Parameter] {
        self.spec.parameters
    }

    /// The block that its variant or its declaration fixes.
    pub fn block(&self) -> Option<[u32; 3]> {
        self.spec.block
    }

    /// Its resources on each architecture, from the build.
    pub fn figures(&self) -> ResourceTable {
        self.spec.figures
    }

    /// The code that `device` would run, or `None` if a launch there would be [`Error::NoCode`] or
    /// [`Error::LeftOut`].
    pub fn code_for(&self, device: Device) -> Option<Code> {
        self.build_for(device).map(|(_, build)| build.code)
    }

    /// Loads it on `device`, unless that is done already.
    #[inline]
    pub fn load(&self, device: Device) -> Result<&Function> {
        match self.functions.find(move |function| function.device() == device) {
            Some(function) => Ok(function),
            None => self.load_first(device),
        }
    }

    /// Checks the number and types of `args`, and queues the kernel.
    ///
    /// # Safety
    /// With this shape and these arguments the kernel must stay within its memory and have no data race.
    #[inline]
    pub unsafe fn launch(
        &self,
        stream: &impl AsStream,
        launch: Launch,
        args: &mut [&mut dyn Arg],
    ) -> Result<()> {
        let stream = &stream.stream_ref()?;
        let function = self.load(stream.device)?;
        // SAFETY: the function is on the stream's GPU, and the caller vouches for the rest.
        unsafe { function.launch_checked(self.name(), self.parameters(), stream, &launch, args) }
    }

    /// # Safety
    /// As [`launch`](Self::launch), and `params` must point to values of the parameters' types.
    #[doc(hidden)]
    #[inline(always)]
    pub unsafe fn launch_unchecked(
        &self,
        stream: &StreamRef<'_>,
        launch: Launch,
        params: &mut [*mut c_void],
    ) -> Result<()> {
        let function = self.load(stream.device)?;
        // SAFETY: the function is on the stream's GPU, and the caller vouches for the rest.
        unsafe { function.launch(self.name(), self.parameters(), stream, &launch, params) }
    }

    #[doc(hidden)]
    #[inline(always)]
    pub fn hold<'a>(
        &self,
        stream: &'a StreamRef<'a>,
        pointer: &'a mut impl Address,
    ) -> Result<ArgGuard<'a>> {
        pointer.hold(stream).map_err(|error| error.in_kernel(self.name()))
    }

    /// Fails unless the `condition` of a safe wrapper holds.
    #[doc(hidden)]
    #[inline]
    pub fn require<const N: usize>(
        &self,
        condition: &'static str,
        holds: Truth,
        values: impl FnOnce() -> [(&'static str, Number); N],
    ) -> Result<()> {
        holds.require(self.name(), condition, values)
    }

    pub(super) fn build_for(&self, device: Device) -> Option<(&Image, &KernelCode)> {
        let image = self.spec.image.filter(|_| self.spec.left_out_by.is_none())?;
        let code = image.code_for(device)?;
        Some((image, self.spec.figures.codes.iter().find(|it| it.code == code)?))
    }

    #[cold]
    fn load_first(&self, device: Device) -> Result<&Function> {
        let KernelSpec { name, source, block, only_on, figures, dynamic_shared_bytes, .. } =
            self.spec;
        recording::record(name);
        if let Some(list) = self.spec.left_out_by {
            return Err(Error::LeftOut { kernel: name.to_owned(), list: list.to_owned() });
        }
        let Some((image, &KernelCode { symbol, block: bounds, resources: built, .. })) =
            self.build_for(device)
        else {
            return Err(source.no_code(
                name,
                device,
                figures.codes.iter().map(|it| it.code).collect(),
                only_on,
            ));
        };
        let built = built.unwrap_or(Resources { dynamic_shared_bytes, ..Resources::NONE });
        let block = DeclaredBlock::Known { limit: bounds, declared: block };
        let function = image
            .load(device, source)
            .and_then(|module| Function::new(module, name, symbol, block, built));
        let function = function.map_err(|error| match error {
            Error::Load { file, error, details } => {
                Error::Load { file: format!("`{name}` of {file}"), error, details }
            }
            other => other.in_kernel(name),
        });
        Ok(self.functions.push(function?))
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Kernel({} of {}{})", self.name(), self.file(), self.with_variant())
    }
}

/// The items that every wrapper has beside `launch`.
#[doc(hidden)]
#[macro_export]
macro_rules! __wrapper_items {
    () => {
        /// Its resources on each architecture that has machine code for it.
        pub const RESOURCES: $crate::ResourceTable = <Self as $crate::Built>::FIGURES;
        /// Bytes of `extern __shared__` memory that build.rs declares, and that each launch has.
        pub const DYNAMIC_SHARED_BYTES: usize = <Self as $crate::Built>::DYNAMIC_SHARED_BYTES;

        /// The kernel, with its types erased.
        #[inline]
        pub fn kernel() -> &'static $crate::Kernel {
            <Self as $crate::Built>::kernel()
        }
    };
}

/// The constants of a wrapper whose kernel has figures.
#[doc(hidden)]
#[macro_export]
macro_rules! __figure_items {
    () => {
        /// Bytes of `__shared__` variables in each block: the most on any architecture.
        pub const STATIC_SHARED_BYTES: usize = Self::LARGEST.static_shared_bytes;
        /// Registers for each thread: the most on any architecture.
        pub const REGISTERS: u32 = Self::LARGEST.registers;
        /// Bytes of local memory for each thread: the most on any architecture.
        pub const LOCAL_BYTES: usize = Self::LARGEST.local_bytes;

        // A bound on the `impl` keeps programs from the second arm, which rustdoc still evaluates.
        const LARGEST: $crate::Resources = match Self::RESOURCES.largest() {
            ::core::option::Option::Some(largest) => largest,
            ::core::option::Option::None => $crate::Resources::NONE,
        };
    };
}
