//! Device memory.

mod allocation;
mod argument;
mod buffer;
mod held;
mod pinned;
mod pointer;
mod release;
mod transfer;
mod usage;
mod view;

pub(crate) use argument::Address;
#[cfg(feature = "cudarc")]
pub(crate) use argument::pointer_arguments;
pub use argument::{Bounded, Length, Nullable, Present, Ptr, PtrMut};
pub use buffer::Buffer;
pub use held::Held;
pub use pinned::Pinned;
pub use pointer::DevicePtr;
pub(crate) use release::free_behind;
pub(crate) use transfer::POISON;
pub(crate) use usage::Usage;
pub use view::{View, ViewMut};
