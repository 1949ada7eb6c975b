//! Builds the images of a file from its shards.

use super::cuda_file::{Code, Job};
use super::image::{self, Entry, Image, Ptx};
use crate::error::Result;
use crate::exec::{Label, parallel_map, try_parallel_map};
use crate::inspect::{Lowered, symbols};
use crate::signatures::{Api, Reference};
use crate::split::{Failure, Findings, Planner, Run, Shard, ShardCompiler, ShardPtx, Sharing};
use cuda_model::Arch;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// A call through a pointer can reach any function, and one address that is taken makes ptxas give
/// more registers to every kernel of the module.
const FUNCTION_POINTERS: &str = "it has pointers to functions or kernels";

/// One try at a file, with what is known about it so far.
struct Attempt<'a> {
    job: &'a Job<'a>,
    compiler: ShardCompiler<'a>,
    uncut: &'a BTreeMap<Arch, &'a Lowered>,
    /// The alignment of the whole file's dynamic shared memory.
    aligns: &'a BTreeMap<Arch, Option<usize>>,
}

/// What one task made.
#[derive(Default)]
struct Compiled {
    image: Option<Image>,
    /// Each PTX with the architectures that it serves.
    ptx: Vec<(Vec<Arch>, ShardPtx)>,
    warnings: Vec<String>,
}

/// Compiles the shards that `planner` gives. Their PTX can show that kernels share more than the
/// `references` do, or have another alignment, and then the shards that this changes are built again.
pub(super) fn build(
    job: &Job,
    api: &Api,
    planner: &Planner,
    references: &BTreeMap<Arch, Arc<Reference>>,
) -> Result<Code, Failure> {
    let mut uncut = BTreeMap::new();
    for (&arch, reference) in references {
        let unreadable =
            |why| Failure::Whole(format!("the front end's output cannot be read: {why}"));
        uncut.insert(arch, reference.lowered.as_ref().map_err(unreadable)?);
    }
    let mut aligns = BTreeMap::new();
    for (&arch, lowered) in &uncut {
        if lowered.has_function_pointers() {
            return Err(Failure::Whole(FUNCTION_POINTERS.to_owned()));
        }
        aligns.insert(arch, one_alignment(lowered.dynamic_shared_aligns())?);
    }
    let mut findings = Findings::default();
    let mut sharing = Sharing::of(job.unit, api, uncut.values().copied(), &findings);
    let mut shards = planner.plan(&sharing);
    loop {
        let Job { session, unit, survey, .. } = *job;
        let compiler = ShardCompiler { session, unit, survey, is_alone: shards.len() == 1 };
        let compiled =
            Attempt { job, compiler, uncut: &uncut, aligns: &aligns }.compile(&shards)?;
        let all_ptx = || compiled.iter().flat_map(|it| &it.ptx);
        all_ptx().for_each(|(_, ptx)| findings.add(ptx));
        sharing = Sharing::of(unit, api, uncut.values().copied(), &findings);
        let next_shards = planner.plan(&sharing);
        let mut next_aligns = BTreeMap::new();
        for (&arch, &guess) in &aligns {
            let served = all_ptx().filter(|(archs, _)| archs.contains(&arch));
            let found = served.flat_map(|(_, ptx)| &ptx.module.dynamic_shared_aligns).copied();
            // The guess stands for the kernels that `only` leaves out.
            let left_out = guess.filter(|_| unit.only.is_some());
            next_aligns.insert(arch, one_alignment(found.collect())?.or(left_out));
        }
        if next_shards == shards && next_aligns == aligns {
            check_each_kernel_once(job, &uncut, &compiled)?;
            let is_tied = shards.len() == 1 && planner.plan(&Sharing::default()).len() > 1;
            let warnings = references
                .values()
                .map(|it| &it.warnings)
                .chain(compiled.iter().map(|it| &it.warnings));
            return Ok(Code {
                warnings: warnings.flatten().cloned().collect(),
                images: compiled.into_iter().filter_map(|it| it.image).collect(),
                unsplit: is_tied.then(|| sharing.describe()),
            });
        }
        shards = next_shards;
        aligns = next_aligns;
    }
}

/// The alignment of a file's arrays of dynamic shared memory. Where they differ, ptxas gives each the
/// largest of those before it, in an order that only the uncut file shows.
fn one_alignment(aligns: BTreeSet<usize>) -> Result<Option<usize>, Failure> {
    match aligns.len() {
        0 | 1 => Ok(aligns.first().copied()),
        _ => Err(Failure::Whole(
            "its arrays of dynamic shared memory differ in alignment".to_owned(),
        )),
    }
}

impl Attempt<'_> {
    /// Returns the results in the order of `shards`.
    fn compile(&self, shards: &[Shard]) -> Result<Vec<Compiled>, Failure> {
        let mut tasks = Vec::from_iter(0..=shards.len());
        tasks.sort_by_key(|&index| shards.get(index).map(|shard| Reverse(shard.weight)));
        let work = |&index: &usize| match shards.get(index) {
            Some(shard) => Ok((index, self.shard(shard)?)),
            None => Ok((index, self.unused_functions()?)),
        };
        let mut compiled =
            try_parallel_map(&tasks, self.job.session.width(), work, Failure::is_cancelled)?;
        compiled.sort_by_key(|(index, _)| *index);
        Ok(compiled.into_iter().map(|(_, compiled)| compiled).collect())
    }

    /// nvcc generates code for functions that no kernel calls too, and can warn about them or fail.
    fn unused_functions(&self) -> Result<Compiled> {
        let archs =
            self.uncut.iter().filter(|(_, it)| !self.compiler.is_alone && it.has_unused_function());
        let label = Label { file: &self.job.title, ..Label::default() };
        let warnings = self.compiler.check_helpers(archs.map(|(&arch, _)| arch), label)?;
        Ok(Compiled { warnings, ..Compiled::default() })
    }

    fn shard(&self, shard: &Shard) -> Result<Compiled, Failure> {
        let Job { session, unit, .. } = *self.job;
        let kernels = if self.compiler.is_alone { &[][..] } else { &shard.kernels };
        let label = Label { file: &self.job.title, arch: None, kernels, priority: shard.weight };
        let runs = self.compiler.runs(shard, &self.job.fronts)?;
        let compile = |run: &Run| {
            let ptx = self.compiler.compile(shard, run, label)?;
            run.archs.iter().try_for_each(|arch| ptx.check(shard, self.uncut[arch]))?;
            Ok(ptx)
        };
        let work = |run: &Run| match compile(run) {
            Ok(ptx) => Ok(vec![self.assemble(shard, &run.archs, ptx, label)?]),
            // The guess at what the shard needs was wrong.
            Err(Failure::Whole(_)) => {
                let again = |&arch| {
                    self.assemble(
                        shard,
                        &[arch],
                        compile(&self.compiler.full_run(shard, arch))?,
                        label,
                    )
                };
                run.archs.iter().map(again).collect()
            }
            Err(fatal) => Err(fatal),
        };
        let mut compiled = Compiled::default();
        let mut all_entries = Vec::new();
        for (archs, ptx, entries) in
            try_parallel_map(&runs, session.width(), work, Failure::is_cancelled)?
                .into_iter()
                .flatten()
        {
            compiled.warnings.extend(
                ptx.warnings.iter().chain(entries.iter().flat_map(|it| &it.warnings)).cloned(),
            );
            compiled.ptx.push((archs, ptx));
            all_entries.extend(entries);
        }
        compiled.image = image::pack(session, unit, label, all_entries)?;
        Ok(compiled)
    }

    /// Makes the entries for all the targets of `archs`.
    fn assemble(
        &self,
        shard: &Shard,
        archs: &[Arch],
        ptx: ShardPtx,
        label: Label,
    ) -> Result<(Vec<Arch>, ShardPtx, Vec<Entry>), Failure> {
        let Job { session, unit, targets, .. } = *self.job;
        if ptx.has_function_pointers() {
            return Err(Failure::Whole(FUNCTION_POINTERS.to_owned()));
        }
        let is_empty = ptx.kernels.is_empty() && shard.globals.is_empty();
        let entries = parallel_map(archs, session.width(), |arch| {
            let served = targets.iter().filter(|target| target.front == *arch && !is_empty);
            let own = Ptx { text: ptx.text_with(self.aligns[arch]), module: ptx.module.clone() };
            image::entries(session, unit, label, &own, &Vec::from_iter(served.copied()))
        })?;
        Ok((archs.to_vec(), ptx, entries.into_iter().flatten().collect()))
    }
}

/// Checks that each kernel of the uncut file was compiled for each architecture, and is in one image only.
fn check_each_kernel_once(
    job: &Job,
    uncut: &BTreeMap<Arch, &Lowered>,
    compiled: &[Compiled],
) -> Result<(), Failure> {
    let fail =
        |kernel: &str, what| Err(Failure::Whole(format!("the kernel {kernel} would be {what}")));
    let mut homes = BTreeMap::<&String, (usize, Vec<Arch>)>::new();
    for (index, shard) in compiled.iter().enumerate() {
        for (archs, ptx) in &shard.ptx {
            for kernel in &ptx.kernels {
                let (home, built) = homes.entry(kernel).or_insert((index, Vec::new()));
                if *home != index {
                    return fail(kernel, "in two shards");
                }
                built.extend(archs);
            }
        }
    }
    for (arch, lowered) in uncut {
        let mut wanted =
            lowered.kernels.keys().filter(|it| job.unit.wants(symbols::unqualified(it)));
        if let Some(lost) =
            wanted.find(|it| homes.get(it).is_none_or(|(_, built)| !built.contains(arch)))
        {
            return fail(lost, "lost");
        }
    }
    Ok(())
}
