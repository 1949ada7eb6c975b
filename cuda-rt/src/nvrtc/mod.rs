//! Compiles CUDA source at run time. Nothing here calls the driver.

mod cache;
mod code;
mod compiler;
mod headers;
mod library;
mod locate;
mod lookups;
mod signatures;
mod source;

pub use cache::CacheUse;
pub(crate) use code::CompiledCode;
pub use source::CudaSource;

use crate::error::Result;
use cache::{CacheEntry, Uncacheable};
use compiler::Invocation;
use cuda_model::ComputeCapability;
use library::Nvrtc;

/// What the compiler had to say about a [`Program`](crate::Program), and what the cache did.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Compilation {
    /// The compiler's warnings, also for code from the cache. It is empty if there are none.
    pub warnings: String,
    /// Whether the code came from the cache.
    pub cache: CacheUse,
}

/// The code of `source` for `gpu`.
pub(crate) fn compile(
    source: &CudaSource,
    gpu: ComputeCapability,
) -> Result<(CompiledCode, CacheUse)> {
    let invocation = Invocation::new(Nvrtc::get()?, source, gpu)?;
    let entry = CacheEntry::of(&invocation);
    if let Some(code) = entry.as_ref().ok().and_then(CacheEntry::read) {
        return Ok((code, CacheUse::Hit));
    }
    let code = signatures::compile(&invocation)?;
    let cache = match entry.and_then(|entry| entry.write(&code)) {
        Ok(()) => CacheUse::Stored,
        Err(Uncacheable(reason)) => CacheUse::Bypassed { reason },
    };
    Ok((code, cache))
}
