//! Builds the images of a file from its shards.

use super::cuda_job::{CompiledFile, CudaJob};
use super::image::{self, Fatbin, FatbinEntry, Ptx};
use crate::error::Result;
use crate::scheduler::{Label, parallel_map, try_parallel_map};
use crate::signatures::SignaturesByArch;
use crate::split::{
    FileSummary, FrontEndRun, Planner, PtxFindings, Shard, ShardCompiler, ShardPtx, Sharing,
    SplitError, UncutFile,
};
use cuda_model::Arch;
use std::cmp::Reverse;

/// The shards of one plan, compiled but perhaps not yet compared with the uncut file.
pub(super) struct CompiledPlan {
    summary: FileSummary,
    shards: Vec<Shard>,
    /// For each shard. `None` where its text was found wrong.
    compiled: Vec<Option<CompiledShard>>,
    /// About the functions that no kernel calls.
    warnings: Vec<String>,
    /// Whether each of `compiled` has been compared with the uncut file.
    is_compared: bool,
}

/// One shard for all targets.
#[derive(Default)]
struct CompiledShard {
    image: Option<Fatbin>,
    ptx: Vec<ShardPtx>,
    warnings: Vec<String>,
}

/// How much of the file a shard's text has.
#[derive(Clone, Copy, PartialEq)]
enum ShardText {
    /// What it seems to need.
    Guessed,
    /// All but the bodies of other kernels.
    Full,
}

/// Compiles the shards that `planner` gives. Their PTX can show that kernels share more than the
/// `uncut` file does, or have another alignment, and then the shards that this changes are built again.
///
/// `early` was started before the uncut file had been read. It is used only if it is the very plan
/// that would be made now, so the result never depends on it.
pub(super) fn build(
    job: &CudaJob,
    signatures: &SignaturesByArch,
    planner: &Planner,
    uncut: &UncutFile,
    first: FileSummary,
    mut early: Option<CompiledPlan>,
) -> Result<CompiledFile, SplitError> {
    let mut summary = first;
    let mut findings = PtxFindings::default();
    loop {
        let shards = planner.plan(&summary.sharing);
        uncut.check_left_out(&shards, &summary.sharing)?;
        let plan = match early.take().filter(|it| it.summary == summary && it.shards == shards) {
            Some(plan) => plan,
            None => CompiledPlan::new(job, planner, summary.clone(), Some(uncut))?,
        };
        let mut warnings = plan.warnings.clone();
        let compiled = plan.checked(job, uncut)?;
        let all_ptx = Vec::from_iter(compiled.iter().map(|it| &it.ptx[..]));
        let next = summary.with_ptx(job.unit, signatures, uncut, &all_ptx, &mut findings)?;
        if planner.plan(&next.sharing) == shards && next.aligns == summary.aligns {
            uncut.check_left_out(&shards, &next.sharing)?;
            uncut.check_each_kernel_once(job.unit, &all_ptx)?;
            UncutFile::check_each_global_once(&shards, &all_ptx)?;
            let was_merged = shards.len() == 1 && planner.plan(&Sharing::default()).len() > 1;
            warnings.extend(compiled.iter().flat_map(|it| it.warnings.clone()));
            let blocker = was_merged.then(|| next.sharing.as_blocker());
            let mut file = CompiledFile { warnings, blocker, ..CompiledFile::default() };
            for shard in compiled {
                file.images.extend(shard.image);
                file.ptx.extend(shard.ptx.into_iter().map(|it| (it.module, it.uses)));
            }
            return Ok(file);
        }
        summary = next;
    }
}

impl CompiledPlan {
    /// Compiles the shards that `summary` leads to. With `uncut`, each is compared with that before it is
    /// assembled.
    pub fn new(
        job: &CudaJob,
        planner: &Planner,
        summary: FileSummary,
        uncut: Option<&UncutFile>,
    ) -> Result<Self, SplitError> {
        let shards = planner.plan(&summary.sharing);
        let mut plan = Self {
            summary,
            shards,
            compiled: Vec::new(),
            warnings: Vec::new(),
            is_compared: uncut.is_some(),
        };
        // The task after the last shard checks the unused functions.
        let mut tasks = Vec::from_iter(0..=plan.shards.len());
        tasks.sort_by_key(|&index| plan.shards.get(index).map(|shard| Reverse(shard.weight)));
        let work = |&index: &usize| {
            let compiled = match plan.shards.get(index) {
                Some(shard) => plan.compile(job, shard, ShardText::Guessed, uncut)?,
                None => Some(plan.check_unused_functions(job)?),
            };
            Ok((index, compiled))
        };
        let mut done =
            try_parallel_map(&tasks, job.session.width(), work, SplitError::is_cancelled)?;
        done.sort_by_key(|(index, _)| *index);
        plan.compiled = done.into_iter().map(|(_, compiled)| compiled).collect();
        plan.warnings = plan.compiled.pop().flatten().unwrap_or_default().warnings;
        Ok(plan)
    }

    /// The shards, each the same as in the uncut file. Where the guess at a text was wrong, the shard is
    /// compiled again from the full one.
    fn checked(
        mut self,
        job: &CudaJob,
        uncut: &UncutFile,
    ) -> Result<Vec<CompiledShard>, SplitError> {
        let check = |shard, compiled: &CompiledShard| {
            compiled.ptx.iter().try_for_each(|ptx| uncut.check(shard, ptx))
        };
        let mut all = std::mem::take(&mut self.compiled);
        let is_wrong = |&index: &usize| {
            all[index]
                .as_ref()
                .is_none_or(|it| !self.is_compared && check(&self.shards[index], it).is_err())
        };
        let wrong = Vec::from_iter((0..all.len()).filter(is_wrong));
        let again = |&index: &usize| {
            Ok((index, self.compile(job, &self.shards[index], ShardText::Full, Some(uncut))?))
        };
        for (index, compiled) in
            try_parallel_map(&wrong, job.session.width(), again, SplitError::is_cancelled)?
        {
            all[index] = compiled;
        }
        Ok(all.into_iter().flatten().collect())
    }

    fn compiler<'a>(&self, job: &CudaJob<'a>) -> ShardCompiler<'a> {
        let CudaJob { session, unit, preprocessed, .. } = *job;
        // The first kernel of a list must keep its text when a second one joins it.
        let is_listed = unit.list.is_some() && unit.kernels_per_shard == Some(1);
        ShardCompiler {
            session,
            unit,
            preprocessed,
            is_alone: self.shards.len() == 1 && !is_listed,
        }
    }

    /// nvcc generates code for functions that no kernel calls too, and can warn about them or fail.
    fn check_unused_functions(&self, job: &CudaJob) -> Result<CompiledShard> {
        let archs = self.summary.with_unused_functions.iter().filter(|_| self.shards.len() > 1);
        let label = Label { file: &job.title, ..Label::default() };
        let warnings = self.compiler(job).check_helpers(archs.copied(), label)?;
        Ok(CompiledShard { warnings, ..CompiledShard::default() })
    }

    /// Gives `None` if a guessed text is rejected, or differs from `uncut`.
    fn compile(
        &self,
        job: &CudaJob,
        shard: &Shard,
        text: ShardText,
        uncut: Option<&UncutFile>,
    ) -> Result<Option<CompiledShard>, SplitError> {
        let compiler = self.compiler(job);
        let kernels = if compiler.is_alone { &[][..] } else { &shard.kernels };
        let label = Label { file: &job.title, arch: None, kernels, priority: shard.weight };
        let runs = match text {
            ShardText::Guessed => compiler.runs(shard, &job.virtual_archs)?,
            ShardText::Full => {
                job.virtual_archs.iter().map(|&arch| compiler.full_run(shard, arch)).collect()
            }
        };
        let work = |run: &FrontEndRun| {
            let ptx = compiler.compile(shard, run, label)?;
            uncut.map_or(Ok(()), |uncut| uncut.check(shard, &ptx))?;
            Ok((self.assemble(job, shard, &ptx, label)?, ptx))
        };
        let results =
            match try_parallel_map(&runs, job.session.width(), work, SplitError::is_cancelled) {
                Err(SplitError::Blocked(_)) if text == ShardText::Guessed => return Ok(None),
                results => results?,
            };
        let mut compiled = CompiledShard::default();
        let mut all_entries = Vec::new();
        for (entries, ptx) in results {
            let warnings = ptx.warnings.iter().chain(entries.iter().flat_map(|it| &it.warnings));
            compiled.warnings.extend(warnings.cloned());
            compiled.ptx.push(ptx);
            all_entries.extend(entries);
        }
        compiled.image = image::pack(job.session, job.unit, label, all_entries)?;
        Ok(Some(compiled))
    }

    /// Makes the entries for all the targets that `ptx` serves.
    fn assemble(
        &self,
        job: &CudaJob,
        shard: &Shard,
        ptx: &ShardPtx,
        label: Label,
    ) -> Result<Vec<FatbinEntry>> {
        let is_empty = ptx.kernels.is_empty() && shard.globals.is_empty();
        let entries = parallel_map(&ptx.archs, job.session.width(), |arch: &Arch| {
            let targets = if is_empty { Vec::new() } else { job.targets_from(*arch) };
            let text = ptx.text_with(self.summary.aligns.get(arch).copied());
            let own = Ptx { text, module: ptx.module.clone() };
            image::entries(job.session, job.unit, label, &own, &targets)
        })?;
        Ok(entries.into_iter().flatten().collect())
    }
}
