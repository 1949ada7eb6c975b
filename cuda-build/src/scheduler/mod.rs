//! Runs compilers: no more than Cargo allows, no more than memory allows, longest first.

mod memory;
mod once;
mod parallel;
mod process;
mod reaper;
mod slots;
mod timings;

pub(crate) use once::OnceMap;
pub(crate) use parallel::{join, parallel_map, try_parallel_map};
pub(crate) use process::{ProcessOutput, Scheduler, Streams};
pub(crate) use slots::{JobSlot, JobSlots};
pub(crate) use timings::{LONG, Label, Observer, URGENT};
pub use timings::{Progress, Stage, Step, Timings};
