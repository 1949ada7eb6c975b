//! Compiles a file's kernels apart from each other, without changing them.
//!
//! A shard is some kernels of a file, which are compiled, cached and loaded together. Its text is a
//! guess, so each is held against the front end's view of the uncut file, and compiled again with more
//! of the text if it differs. What kernels share is read from the compiler's output too.

mod blockers;
mod hidden_effects;
mod messages;
mod plan;
mod ptx_reuse;
mod ptx_uses;
mod shard;
mod sharing;
mod summary;
mod uncut;
mod weight;

pub(crate) use blockers::{Blocker, SplitError};
pub(crate) use hidden_effects::hidden_effect;
pub(crate) use plan::{Planner, Shard};
pub(crate) use ptx_uses::{INLINE_DEFINITION, Uses};
pub(crate) use shard::{FrontEndRun, ShardCompiler, ShardPtx, instance_function};
pub(crate) use sharing::{PtxFindings, Sharing, alignment_kernels};
pub(crate) use summary::FileSummary;
pub(crate) use uncut::UncutFile;
pub(crate) use weight::stays_whole;
