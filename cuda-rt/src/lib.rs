//! Typed launches of CUDA kernels, checked against their C++ signatures.
//!
//! `cuda-build` compiles the kernels in `build.rs`, [`#[kernel]`](macro@kernel) binds them, and this
//! crate runs them. It links no CUDA library: the driver is loaded at the first [`Device::new`].
//!
//! ```no_run
//! let stream = cuda_rt::Device::new(0)?.stream()?;
//! let x = stream.upload(&[1.0f32, 2.0, 3.0])?;
//! assert_eq!(stream.download(x.slice(1..)?)?, [2.0, 3.0]);
//! # Ok::<(), cuda_rt::Error>(())
//! ```

#[cfg(not(target_pointer_width = "64"))]
compile_error!("CUDA needs a 64-bit target");

mod append_only;
mod context;
#[cfg(feature = "cudarc")]
mod cudarc;
mod driver;
mod embedded;
mod error;
mod launch;
mod launcher;
mod memory;
mod number;
#[cfg(feature = "nvrtc")]
mod nvrtc;
mod program;
mod repr;
mod switches;
mod sync;
mod sys;
pub mod testing;
mod tune;
pub mod types;

pub use context::{
    AsStream, Completion, Device, Event, Limits, MemoryInfo, RawStream, Replay, ReplayCounts,
    Stream,
};
pub use cuda_macros::{DeviceRepr, gpu_test, kernel, launcher, verify};
pub use cuda_model::layout::{self, Layout};
pub use cuda_model::prototype::Prototype;
pub use cuda_model::signature::Scalar;
pub use cuda_model::{Arch, BlockLimit, Code, ComputeCapability, Resources, Suffix};
pub use cuda_model::{Limit, Multiprocessor, Occupancy, Spills, UnknownArch};
pub use embedded::{
    Built, Difference, Kernel, MacroValues, Module, ResourceTable, Variant, Variants, Verification,
    verify,
};
pub use error::{DriverError, Error, Result};
pub use launch::{Arg, Dim, Function, Launch, Parameter};
pub use memory::{
    Buffer, DevicePtr, Download, Edge, HasLen, Loan, LoanMut, NonNullArg, Nullable, Pinned, Ptr,
    PtrMut, RawView, RawViewMut, Sampler, Surface, SurfaceArg, Texel, Texture, TextureArg, View,
    View2d, ViewMut, ViewMut2d,
};
pub use number::Integer;
#[cfg(feature = "nvrtc")]
pub use nvrtc::{CacheUse, Compilation, CudaSource};
pub use program::{Program, ProgramKernel};
pub use repr::{DeviceRepr, Pointee, Void};
pub use tune::{Outputs, Tuner};

/// What generated code uses. It can change in any release.
#[doc(hidden)]
pub mod __private {
    pub use crate::context::StreamRef;
    pub use crate::embedded::{
        ChosenVariant, HoldsAddress, Image, KernelCode, KernelSpec, SafeToWrite, SourceFile,
        Variable, VariantSpec,
    };
    pub use crate::launcher::{Failure, Launcher, TakeFailure, host_types};
    pub use crate::memory::{ArgGuard, ArgLen, ArgSize};
    pub use crate::number::{Number, Truth};
    pub use crate::repr::{by_value, is_valid_at, pointee_layout};
    pub use crate::testing::process::GpuTest;
}
