//! Why a file is not split. That is an ordinary outcome: the file is then compiled as nvcc would.

use crate::error::{Error, ErrorKind};
use crate::inspect::{Divergence, UnreadableLowered, symbols};
use cuda_model::ptx;
use std::fmt;

/// What keeps the kernels of a file in one image. It prints as the reason in the build's timings.
pub(crate) enum Blocker {
    /// Debug information refers to every kernel of the file.
    Debugger,
    /// The toolkit cannot check the uncut file without compiling it.
    OldToolkit,
    /// With this option of cicc, the code of one kernel depends on the others.
    WholeModuleOption(&'static str),
    /// Lowered code does not show the argument of this attribute.
    ComputedAttribute(String),
    /// A call through a pointer can reach any function, and one address that is taken makes ptxas give
    /// more registers to every kernel of the module.
    FunctionPointers,
    /// PTX has a function that no kernel of its shard calls.
    KeptFunction,
    /// The `__constant__` variables of all shards may not fit into one module.
    FullConstantBank,
    /// ptxas gives each array of dynamic shared memory the largest alignment of those before it, in an
    /// order that only the uncut file's PTX shows.
    MixedSharedAlignments,
    /// Each kernel shares something with another. `variable` is the symbol of an example.
    SharedState {
        variable: Option<String>,
    },
    UnreadableLowered(UnreadableLowered),
    UnreadablePtx(ptx::Error),
    /// A compiler rejected a cut text. That says nothing about the file, so it never fails the build.
    Rejected(Error),
    /// A shard does not mean what the uncut file means.
    Diverges(Divergence),
    /// No shard has the kernel with this symbol.
    Lost(String),
    /// Two shards have the kernel or variable with this symbol.
    Duplicated(String),
    /// A kernel shares something with this instantiation, which the text does not make.
    TiedToLeftOut(String),
    /// A library's host code reaches managed variables through one fatbin only.
    ManagedVariable,
    /// A library's host code needs the kernel or variable with this symbol in one image, under one symbol.
    NeededByHost(String),
}

/// What ends an attempt to compile shards.
pub(crate) enum SplitError {
    /// The file must be compiled uncut.
    Blocked(Blocker),
    /// The build cannot go on.
    Fatal(Error),
}

impl SplitError {
    pub fn is_cancelled(&self) -> bool {
        matches!(self, Self::Fatal(error) if error.kind() == ErrorKind::Cancelled)
    }
}

impl From<Blocker> for SplitError {
    fn from(blocker: Blocker) -> Self {
        Self::Blocked(blocker)
    }
}

impl From<Error> for SplitError {
    fn from(error: Error) -> Self {
        match error.kind() {
            ErrorKind::Compile => Self::Blocked(Blocker::Rejected(error)),
            _ => Self::Fatal(error),
        }
    }
}

impl fmt::Display for Blocker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = |symbol: &str| symbols::path(symbol).join("::");
        match self {
            Self::Debugger => f.write_str("it is built for a debugger"),
            Self::OldToolkit => f.write_str("that needs toolkit 12.8"),
            Self::WholeModuleOption(option) => write!(f, "`{option}` acts on the file as a whole"),
            Self::ComputedAttribute(name) => write!(
                f,
                "a kernel has the attribute `{name}` with an argument that is not a number"
            ),
            Self::FunctionPointers => f.write_str("it has pointers to functions or kernels"),
            Self::KeptFunction => {
                f.write_str("it keeps a function that not every kernel calls, as `used` does")
            }
            Self::FullConstantBank => f.write_str("its `__constant__` variables fill their bank"),
            Self::MixedSharedAlignments => {
                f.write_str("its arrays of dynamic shared memory differ in alignment")
            }
            Self::SharedState { variable } => {
                f.write_str("its kernels share variables")?;
                variable
                    .iter()
                    .try_for_each(|symbol| write!(f, ", such as `{}`,", name(symbol)))?;
                f.write_str(" or functions that are not inlined")
            }
            Self::UnreadableLowered(why) => {
                write!(f, "the front end's output cannot be read: {why}")
            }
            Self::UnreadablePtx(error) => write!(f, "its PTX cannot be read: {error}"),
            Self::Rejected(error) => error.fmt(f),
            Self::Diverges(Divergence::Entity(symbol)) => {
                write!(f, "`{}` would differ", name(symbol))
            }
            Self::Diverges(Divergence::SharedMemoryOrder) => {
                f.write_str("the order of its `__shared__` variables would differ")
            }
            Self::TiedToLeftOut(symbol) => write!(f, "all of `{}` is needed", name(symbol)),
            Self::ManagedVariable => f.write_str("it has a `__managed__` variable"),
            Self::NeededByHost(symbol) => {
                write!(f, "host code needs `{}` in exactly one image", name(symbol))
            }
            Self::Lost(symbol) => write!(f, "`{}` would be lost", name(symbol)),
            Self::Duplicated(symbol) => write!(f, "`{}` would be in two shards", name(symbol)),
        }
    }
}
