//! What can go wrong.

use crate::sys;
use cuda_model::{Arch, Code, ComputeCapability, UnknownArch};
use std::fmt;

/// The result of anything in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure. Its text says what failed, with which values, and what to do.
#[derive(Clone, PartialEq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant describes its fields")]
pub enum Error {
    /// The driver's library cannot be loaded, for this `reason`.
    NoDriver { reason: String },
    /// The driver is too old to have `function`.
    OldDriver { function: &'static str },
    /// There is no GPU `ordinal` among the `count` that the driver sees.
    NoDevice { ordinal: usize, count: usize },
    /// The driver refused a call.
    Driver(DriverError),
    /// Nothing that is `embedded` for `kernel` runs on this `gpu`. The source or the build script
    /// may limit it to what it `needs`.
    NoCode { kernel: String, gpu: ComputeCapability, embedded: Vec<Code>, needs: Option<String> },
    /// The program was compiled from stored signatures, and has no code for `kernel` or any other.
    NotBuilt { kernel: String },
    /// The build left `kernel` out, since the kernel list at the path `list` does not have it. For a
    /// library, `list` can also name `only` in the build script.
    LeftOut { kernel: String, list: String },
    /// The driver refused the code of `file`. The `details` give both versions and the driver's log.
    Load { file: String, error: DriverError, details: String },
    /// The driver refused to find or launch `kernel`, or a call failed in the launcher of that name.
    Launch { kernel: String, error: DriverError },
    /// `kernel` faulted. Only with `CUDA_RT_SYNC=1` is the kernel known.
    Fault { kernel: String, error: DriverError },
    /// The grid, the block or the shared memory has a `problem` that rules out launching `kernel`.
    Shape { kernel: String, problem: String },
    /// The arguments for `kernel` have a `problem`. If it is that memory cannot be used on this stream, the
    /// `cause` is [`WrongDevice`](Self::WrongDevice), [`WrongContext`](Self::WrongContext) or
    /// [`Capturing`](Self::Capturing).
    Arguments { kernel: String, problem: String, cause: Option<Box<Error>> },
    /// A `condition` of the safe wrapper of `kernel` does not hold for these `values`.
    Condition { kernel: String, condition: &'static str, values: String },
    /// A name picks no kernel or variable, or several.
    Name { problem: String },
    /// Code or a prototype that was given at run time has a `problem`.
    Program { problem: String },
    /// Something that belongs to GPU `owner` was used with a stream of GPU `stream`.
    WrongDevice { owner: usize, stream: usize },
    /// Another library's stream or memory is not in the primary context of GPU `ordinal`.
    WrongContext { ordinal: usize },
    /// Another library's stream has a `problem` that rules out this use of it.
    Stream { problem: String },
    /// Work outside a graph capture needs memory that a stream inside it used last.
    Capturing,
    /// The stream is being captured, and a CUDA graph cannot hold this `operation`.
    NotCapturable { operation: &'static str },
    /// A capture began while a [`Replay`](crate::Replay) held launches back. Those have not run.
    CaptureInsideReplay,
    /// This release does not know the limits of the GPU.
    UnknownArch(UnknownArch),
    /// Tuning, or reading its saved result, has a `problem`.
    Tuning { problem: String },
    /// A length, range or alignment has a `problem`.
    Memory { problem: String },
    /// The element at `index` in device memory is no valid value of the type `ty`.
    InvalidValue { ty: &'static str, index: usize },
}

/// A status other than success from the driver.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DriverError {
    /// The function that returned it.
    pub call: &'static str,
    /// The `CUresult`, or the `cudaError_t` of a call that a launcher made to the CUDA runtime.
    pub code: u32,
    /// Its name, such as `CUDA_ERROR_ILLEGAL_ADDRESS`.
    pub name: &'static str,
    /// The driver's words for it.
    pub description: &'static str,
}

/// Runs `rare`, whose code then takes no room in the caches on the usual path.
#[cold]
#[inline(never)]
pub(crate) fn cold<T>(rare: impl FnOnce() -> T) -> T {
    rare()
}

impl Error {
    /// Whether this machine has no driver or no GPU at all, so that a program should use the CPU.
    pub fn is_no_gpu(&self) -> bool {
        matches!(self, Self::NoDriver { .. } | Self::NoDevice { count: 0, .. })
    }

    /// Whether the GPU's memory ran out. The device stays usable.
    pub fn is_out_of_memory(&self) -> bool {
        self.driver().is_some_and(|error| error.code == sys::ERROR_OUT_OF_MEMORY)
    }

    /// Whether a kernel faulted, after which the driver refuses all work until the process ends.
    pub fn is_fault(&self) -> bool {
        self.driver().is_some_and(DriverError::is_fault)
    }

    /// The driver's status, where that is the cause.
    pub fn driver(&self) -> Option<&DriverError> {
        match self {
            Self::Driver(error)
            | Self::Load { error, .. }
            | Self::Launch { error, .. }
            | Self::Fault { error, .. } => Some(error),
            _ => None,
        }
    }

    #[cold]
    pub(crate) fn shape(kernel: &str, problem: impl fmt::Display) -> Self {
        Self::Shape { kernel: kernel.to_owned(), problem: problem.to_string() }
    }

    /// Names the kernel that an error of a lower layer is about.
    #[cold]
    pub(crate) fn in_kernel(self, kernel: &str) -> Self {
        let kernel = kernel.to_owned();
        match self {
            Self::Driver(error) => Self::Launch { kernel, error },
            Self::WrongDevice { .. } | Self::WrongContext { .. } | Self::Capturing => {
                Self::Arguments { kernel, problem: self.to_string(), cause: Some(Box::new(self)) }
            }
            other => other,
        }
    }
}

impl DriverError {
    /// Whether `cuda.h` says of this status that the process must start again.
    fn is_fault(&self) -> bool {
        matches!(
            self.code,
            sys::ERROR_CONTAINED
                | sys::ERROR_ILLEGAL_ADDRESS
                | sys::ERROR_LAUNCH_TIMEOUT
                | sys::ERROR_ASSERT
                | sys::ERROR_HARDWARE_STACK_ERROR
                ..=sys::ERROR_LAUNCH_FAILED
                    | sys::ERROR_TENSOR_MEMORY_LEAK
                    | sys::ERROR_MPS_CLIENT_TERMINATED
                    | sys::ERROR_EXTERNAL_DEVICE
        )
    }
}

const LOST: &str = "the GPU refuses all work until this process ends";

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoDriver { reason } => {
                write!(
                    f,
                    "cannot load the CUDA driver ({reason}); install NVIDIA's driver, or give the container a GPU"
                )
            }
            Self::OldDriver { function } => {
                write!(f, "the CUDA driver has no {function}; upgrade it")?;
                sys::since(function)
                    .map_or(Ok(()), |since| write!(f, " to CUDA {since} or later"))
            }
            Self::NoDevice { ordinal, count } => {
                write!(
                    f,
                    "there is no GPU {ordinal}: the driver sees {count}; check nvidia-smi and CUDA_VISIBLE_DEVICES"
                )
            }
            Self::Driver(error) => error.fmt(f),
            Self::NoCode { kernel, gpu, embedded, needs } => {
                no_code(f, kernel, gpu.arch(), embedded, needs.as_deref())
            }
            Self::NotBuilt { kernel } => write!(
                f,
                "cannot use `{kernel}`: this program was built from signatures only, with no kernels; \
                 build it without DOCS_RS and CUDA_BUILD_SIGNATURES_ONLY"
            ),
            Self::LeftOut { kernel, list } => write!(
                f,
                "cannot use `{kernel}`: it was left out of the build, since {list} does not list it; \
                 add it there and build again"
            ),
            Self::Load { file, error, details } => {
                write!(f, "cannot load {file}: {error}; {details}")
            }
            Self::Launch { kernel, error } => write!(f, "cannot launch `{kernel}`: {error}"),
            Self::Fault { kernel, error: DriverError { name, description, .. } } => {
                write!(f, "`{kernel}` faulted with {name} ({description}); {LOST}")
            }
            Self::Shape { kernel, problem } | Self::Arguments { kernel, problem, .. } => {
                write!(f, "cannot launch `{kernel}`: {problem}")
            }
            Self::Condition { kernel, condition, values } => {
                write!(f, "cannot launch `{kernel}`: it requires `{condition}`, but {values}")
            }
            Self::UnknownArch(error) => error.fmt(f),
            Self::Tuning { problem }
            | Self::Name { problem }
            | Self::Stream { problem }
            | Self::Program { problem }
            | Self::Memory { problem } => f.write_str(problem),
            Self::WrongDevice { owner, stream } => {
                write!(
                    f,
                    "what belongs to GPU {owner} cannot be used with a stream of GPU {stream}"
                )
            }
            Self::WrongContext { ordinal } => {
                write!(
                    f,
                    "a stream or slice is not in the primary context of GPU {ordinal}; open that with `CudaContext::new`"
                )
            }
            Self::Capturing => f.write_str(
                "the memory was last used on a stream that is now being captured, and this one is not; \
                 end the capture first, or join it with `Stream::record` and `Stream::wait`",
            ),
            Self::CaptureInsideReplay => f.write_str(
                "a capture began while a `Replay` held launches back, and those have not run; \
                 call `stream.as_raw()` right before beginning the capture",
            ),
            Self::NotCapturable { operation } => write!(
                f,
                "cannot {operation} on a stream that is being captured; do that before or after the capture"
            ),
            Self::InvalidValue { ty, index } => {
                write!(
                    f,
                    "element {index} in device memory is not a valid `{ty}`; cast the buffer to integers to see it"
                )
            }
        }
    }
}

fn no_code(
    f: &mut fmt::Formatter<'_>,
    kernel: &str,
    gpu: Arch,
    embedded: &[Code],
    needs: Option<&str>,
) -> fmt::Result {
    write!(f, "`{kernel}` has no code for this GPU (sm_{gpu}); ")?;
    match embedded {
        [] => write!(f, "none is embedded; ")?,
        _ => write!(f, "it is embedded for {}; ", cuda_model::names::list(embedded))?,
    }
    if let Some(needs) = needs {
        write!(f, "it needs {needs}; if this GPU is one of those, ")?;
    }
    write!(f, "add {gpu} to CUDAARCHS (or to `archs` in build.rs) and build again")
}

/// The same as `Display`, since this is what `main` and `unwrap` print.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Display for DriverError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} returned {} ({})", self.call, self.name, self.description)?;
        if self.is_fault() {
            write!(
                f,
                "; an earlier kernel faulted, and {LOST}; run with CUDA_RT_SYNC=1 to learn which"
            )?;
        }
        Ok(())
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        match self {
            Self::Arguments { cause: Some(cause), .. } => Some(&**cause),
            Self::Load { error, .. } | Self::Launch { error, .. } | Self::Fault { error, .. } => {
                Some(error)
            }
            _ => None,
        }
    }
}

impl std::error::Error for DriverError {}
