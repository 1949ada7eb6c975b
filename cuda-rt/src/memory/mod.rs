//! Device memory.

mod argument;
mod buffer;
mod pointer;
mod transfer;
mod usage;
mod view;

pub(crate) use argument::Address;
pub use argument::{Bounded, Length, Nullable, Present, Ptr, PtrMut};
pub use buffer::Buffer;
pub use pointer::DevicePtr;
pub(crate) use usage::Usage;
pub use view::{View, ViewMut};
