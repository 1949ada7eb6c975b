//! What the stages of one `.cu` file share.

use super::image::Fatbin;
use crate::config::Unit;
use crate::config::targets::Target;
use crate::cpp::Source;
use crate::signatures::PreprocessedByArch;
use crate::split::{Blocker, Uses};
use crate::tools::Session;
use cuda_model::{Arch, ptx};
use std::collections::BTreeSet;

/// One preprocessed file and its targets.
pub(super) struct CudaJob<'a> {
    pub session: &'a Session<'a>,
    pub unit: &'a Unit,
    pub title: String,
    pub targets: &'a [Target],
    /// The architectures that the targets are compiled from.
    pub virtual_archs: BTreeSet<Arch>,
    pub preprocessed: &'a PreprocessedByArch,
}

/// The code of a file.
#[derive(Default)]
pub(super) struct CompiledFile {
    pub images: Vec<Fatbin>,
    /// The outline of each shard's PTX, and what its code uses.
    pub ptx: Vec<(ptx::Module, Uses)>,
    pub warnings: Vec<String>,
    /// Why it is in one image, though it is large.
    pub blocker: Option<Blocker>,
}

impl CudaJob<'_> {
    /// The text that is compiled for each architecture.
    pub fn sources(&self) -> impl Iterator<Item = (Arch, &Source)> {
        self.virtual_archs.iter().map(|&arch| (arch, &self.preprocessed.built(arch).source))
    }

    /// The targets that are assembled from the PTX for `virtual_arch`.
    pub fn targets_from(&self, virtual_arch: Arch) -> Vec<Target> {
        self.targets.iter().copied().filter(|target| target.virtual_arch == virtual_arch).collect()
    }
}
