//! A GPU's context and the work that is queued in it: devices, streams, events, captures and replays.
//!
//! These refer to each other by nature. A device owns its streams and its memory pool, the pool frees in
//! stream order, and any use of a stream first submits the launches that a replay holds back on it.

mod block_cache;
mod call;
mod capture;
mod completion;
mod current;
mod device;
mod event;
mod pinned_pool;
mod pool;
mod postponed;
mod properties;
mod queue;
mod raw_stream;
mod replay;
mod stream;
mod stream_ref;
mod timeline;
mod wait;

pub(crate) use call::{LaunchCall, LaunchMode, Shape};
pub use completion::Completion;
use current::CurrentContext;
pub(crate) use current::HeldContext;
pub use device::{Device, MemoryInfo};
pub use event::Event;
pub(crate) use event::Timing;
pub(crate) use pinned_pool::PinnedBlock;
pub(crate) use pool::Block;
pub(crate) use postponed::{drop_later, drop_postponed};
pub use properties::Limits;
pub(crate) use queue::Queue;
pub use raw_stream::RawStream;
pub(crate) use replay::PendingLaunch;
pub use replay::{Replay, ReplayCounts};
pub use stream::Stream;
pub use stream_ref::{AsStream, StreamRef};
pub(crate) use timeline::{LastUse, TimelinePoint};
pub(crate) use wait::Wait;
