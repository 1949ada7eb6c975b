//! Device memory and pinned host memory, their copies, and the order of their uses across streams.

mod argument;
mod buffer;
mod download;
mod fill;
mod guard;
mod images;
mod loan;
mod peer;
mod pinned;
mod pointer;
mod raw_view;
mod release;
mod tracker;
mod transfer;
mod view;

pub(crate) use argument::Address;
pub use argument::{ArgLen, HasLen, NonNullArg, Nullable, Ptr, PtrMut};
pub use buffer::Buffer;
pub use download::Download;
pub use guard::ArgGuard;
pub use images::{
    ArgSize, Edge, Sampler, Surface, SurfaceArg, Texel, Texture, TextureArg, TextureObject, View2d,
    ViewMut2d,
};
pub use loan::{Loan, LoanMut};
pub use pinned::Pinned;
pub use pointer::DevicePtr;
pub use raw_view::{RawView, RawViewMut};
pub(crate) use tracker::StreamTracker;
pub(crate) use transfer::POISON;
pub use view::{View, ViewMut};
#[cfg(feature = "cudarc")]
pub(crate) use {argument::pointer_arguments, buffer::never_null, guard::RecordOnDrop};
