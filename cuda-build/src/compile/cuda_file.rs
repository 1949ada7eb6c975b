//! Builds a `.cu` file: in shards where that pays and can be shown right, and otherwise uncut.

use super::cuda_job::{CompiledFile, CudaJob};
use super::image::FatbinEntry;
use super::kernel_choice::KernelChoice;
use super::sharded::{self, CompiledPlan};
use super::{BuiltUnit, uncut, variant};
use crate::cache::Digest;
use crate::config::Unit;
use crate::config::targets::Target;
use crate::error::{ErrorKind, Result, list, unless_unmeasurable};
use crate::inspect::diagnostics;
use crate::scheduler::{join, parallel_map};
use crate::signatures::{PreprocessedByArch, SignaturesByArch, UncutReference};
use crate::split::{self, Blocker, FileSummary, Planner, Sharing, SplitError, UncutFile};
use crate::tools::Session;
use cuda_model::manifest::Variant;
use cuda_model::{Arch, Code};
use std::collections::BTreeSet;

/// What an attempt to compile a file in shards comes to.
enum Split {
    Done(CompiledFile),
    /// The file must be compiled uncut.
    Blocked(Blocker),
}

/// Preprocesses the file, compiles it, and describes the result.
pub(super) fn build(session: &Session, unit: &Unit, targets: &[Target]) -> Result<BuiltUnit> {
    let virtual_archs: BTreeSet<_> = targets.iter().map(|target| target.virtual_arch).collect();
    let preprocessed = &PreprocessedByArch::preprocess_all(session, unit, &virtual_archs)?;
    let choice = KernelChoice::of(session, unit, preprocessed, &virtual_archs)?;
    let declared = &choice.as_ref().map_or(unit, |choice| &choice.declared).clone();
    let unit = &choice.as_ref().map_or(unit, |choice| &choice.compiled).clone();
    let job = CudaJob { session, unit, title: unit.title(), targets, virtual_archs, preprocessed };
    let (signatures, file, unbuilt) = match choice {
        Some(choice) if choice.is_empty() => {
            (choice.signatures, CompiledFile::default(), Vec::new())
        }
        _ => job.compile_and_measure()?,
    };
    let signatures = signatures.only_wanted(declared)?;

    let mut builder = variant::from_source(unit, preprocessed, &signatures)?;
    builder.measure(&unbuilt);
    let (variant, fatbins) = builder.finish(unit, file.images);

    let mut warnings = Vec::new();
    for &arch in &job.virtual_archs {
        warnings.extend(session.plan(unit, arch)?.tool_env.warnings.clone());
        warnings.extend(diagnostics::messages(&preprocessed.built(arch).log));
    }
    warnings.extend(file.warnings);
    warnings.extend(job.lack_of_code(&signatures, &variant));
    Ok(BuiltUnit {
        variant,
        inputs: preprocessed.inputs(),
        warnings: diagnostics::distinct(warnings),
        unsplit: file.blocker.map(|blocker| blocker.to_string()),
        fatbins,
    })
}

impl CudaJob<'_> {
    /// As [`compile`](Self::compile), with the code of the kernels that no target has. That is compiled
    /// beside the rest, and again if the probe was wrong about which kernels those are.
    fn compile_and_measure(&self) -> Result<(SignaturesByArch, CompiledFile, Vec<FatbinEntry>)> {
        let guess = self.guess_signatures()?;
        let guessed = self.unbuilt_kernels(&guess);
        let (compiled, early) = match guessed.is_empty() {
            true => (self.compile(guess), None),
            false => join(|| self.compile(guess), || Some(self.compile_unbuilt(&guessed))),
        };
        let (signatures, file) = compiled?;
        let unbuilt = self.unbuilt_kernels(&signatures);
        let early = early.filter(|_| unbuilt == guessed);
        Ok((signatures, file, early.unwrap_or_else(|| self.compile_unbuilt(&unbuilt))?))
    }

    /// The file's code, and its signatures with those of the kernels that `only` leaves out.
    fn compile(&self, guess: SignaturesByArch) -> Result<(SignaturesByArch, CompiledFile)> {
        let Self { session, unit, preprocessed, ref virtual_archs, .. } = *self;
        let Some(&lowest) = virtual_archs.first() else {
            return Ok((guess, CompiledFile::default()));
        };
        let plan = session.plan(unit, lowest)?;
        let planner = Planner::new(unit, preprocessed, &guess);
        let shards = planner.plan(&Sharing::default());
        let weight = shards.iter().map(|shard| shard.weight).sum();

        // The first rules out any cut. The second still allows one shard, for `only`.
        let against_any_cut = split::hidden_effect(&plan, self.sources().map(|(_, source)| source));
        let against_several_shards = if plan.is_debug() {
            Some(Blocker::Debugger)
        } else {
            (!UncutReference::is_cheap(session)).then_some(Blocker::OldToolkit)
        };
        let may_split = unit.split && against_several_shards.is_none();
        let cut_pays =
            unit.only.is_some() || (may_split && planner.cut_pays(&shards, virtual_archs.len()));
        let (signatures, mut file) = if against_any_cut.is_some() || !cut_pays {
            let (file, references) = uncut::build(self, weight)?;
            (guess.confirm(session, unit, preprocessed, virtual_archs, &references)?, file)
        } else {
            match self.split(guess, planner.splitting(may_split), may_split)? {
                (signatures, Split::Done(file)) => (signatures, file),
                (signatures, Split::Blocked(blocker)) => {
                    let (file, _) = uncut::build(self, weight)?;
                    (signatures, CompiledFile { blocker: Some(blocker), ..file })
                }
            }
        };
        let is_worth_splitting = unit.split && shards.len() > 1;
        file.blocker = against_several_shards
            .or(against_any_cut)
            .or(file.blocker)
            .filter(|_| is_worth_splitting);
        Ok((signatures, file))
    }

    fn guess_signatures(&self) -> Result<SignaturesByArch> {
        let Self { session, unit, preprocessed, ref virtual_archs, .. } = *self;
        let guess = SignaturesByArch::guess(session, unit, preprocessed, virtual_archs);
        // The probe has no warnings, so its errors lack those that `-Werror` makes. The uncut file has all.
        if guess.as_ref().is_err_and(|error| error.kind() == ErrorKind::Compile) {
            UncutReference::of_each(session, unit, self.sources())?;
        }
        guess
    }

    /// Checks the uncut file, confirms the probe's `guess` with it, and builds the shards.
    fn split(
        &self,
        guess: SignaturesByArch,
        mut planner: Planner,
        may_split: bool,
    ) -> Result<(SignaturesByArch, Split)> {
        let Self { session, unit, preprocessed, ref virtual_archs, .. } = *self;
        // After an edit the shards need not wait for the uncut file: its last summary mostly still holds.
        let summary_key = Digest::with_crate_version(("summary", unit, virtual_archs));
        let last_summary = match session.cache.get::<Option<FileSummary>>(summary_key) {
            Some((summary, _)) => summary,
            None => self.starts_early(&planner).then(FileSummary::default),
        };
        let (references, early) = join(
            || UncutReference::of_each(session, unit, self.sources()),
            || CompiledPlan::new(self, &planner, last_summary.clone()?, None).ok(),
        );
        let references = references?;
        let signatures = guess.confirm(session, unit, preprocessed, virtual_archs, &references)?;
        if signatures.was_corrected {
            planner = Planner::new(unit, preprocessed, &signatures).splitting(may_split);
        }
        let build_shards = || {
            let uncut = UncutFile::new(&references)?;
            let summary = FileSummary::of(unit, &signatures, &uncut)?;
            session.cache.put(summary_key, &summary, &[]);
            sharded::build(self, &signatures, &planner, &uncut, summary, early)
        };
        let split = match build_shards() {
            Ok(mut file) => {
                file.warnings.splice(0..0, references.values().flat_map(|it| it.warnings.clone()));
                Split::Done(file)
            }
            Err(SplitError::Blocked(blocker)) => {
                session.cache.put(summary_key, &None::<FileSummary>, &[]);
                Split::Blocked(blocker)
            }
            Err(SplitError::Fatal(error)) => return Err(error),
        };
        Ok((signatures, split))
    }

    /// Whether a first build starts the shards beside a slow check, on a guess that the kernels share nothing.
    /// That takes idle cores, and the cache, from which the true plan gets the shards that it has too.
    fn starts_early(&self, planner: &Planner) -> bool {
        let runs = || (planner.plan(&Sharing::default()).len() + 1) * self.virtual_archs.len();
        planner.is_slow_to_parse()
            && !self.unit.is_one_of_many
            && self.session.cache.dir().is_some()
            && runs() < self.session.width()
    }

    /// The unqualified names of the kernels that no target has, each under the lowest architecture that has it.
    fn unbuilt_kernels(&self, signatures: &SignaturesByArch) -> Vec<(Arch, BTreeSet<String>)> {
        let built =
            self.virtual_archs.iter().flat_map(|arch| signatures.by_arch[arch].kernels.keys());
        let mut seen = BTreeSet::from_iter(built);
        let mut missing = Vec::new();
        for (&arch, probed) in &signatures.by_arch {
            let kernels = probed.kernels.iter().filter(|(identity, _)| seen.insert(identity));
            let names = kernels.map(|(_, kernel)| kernel.base.clone());
            let names = BTreeSet::from_iter(names.filter(|name| self.unit.wants(name)));
            missing.extend((!names.is_empty()).then_some((arch, names)));
        }
        missing
    }

    /// Compiles the `unbuilt` kernels, so that their constants exist in every build. One that does not
    /// compile just has no figures.
    fn compile_unbuilt(&self, unbuilt: &[(Arch, BTreeSet<String>)]) -> Result<Vec<FatbinEntry>> {
        let images = parallel_map(unbuilt, self.session.width(), |(arch, names)| {
            let job = CudaJob {
                unit: &Unit { only: Some(names.clone()), ..self.unit.clone() },
                title: self.title.clone(),
                targets: &[Target { code: Code::Machine(*arch), virtual_arch: *arch }],
                virtual_archs: BTreeSet::from([*arch]),
                ..*self
            };
            let compiled = job.guess_signatures().and_then(|guess| job.compile(guess));
            Ok(unless_unmeasurable(compiled)?.map(|(_, file)| file.images))
        })?;
        Ok(images.into_iter().flatten().flatten().flat_map(|image| image.entries).collect())
    }

    /// The warning for a file that has no kernels, or none for the targets that it allows.
    fn lack_of_code(&self, signatures: &SignaturesByArch, variant: &Variant) -> Option<String> {
        let name = &self.unit.name;
        match variant.kernels.iter().find(|it| self.unit.list_without(&it.name).is_none()) {
            None if variant.kernels.is_empty() && !signatures.by_arch.is_empty() => Some(format!(
                "{name}: warning: it has no kernels; `instantiate` its templates, or `exclude` it"
            )),
            Some(kernel) if variant.images.is_empty() && !self.targets.is_empty() => Some(format!(
                "{name}: warning: it gets no code for any target of this build, since its source has kernels for other \
                 architectures only, such as `{}` for {}; add one of them to CUDAARCHS",
                kernel.name,
                list(&kernel.only_on)
            )),
            _ => None,
        }
    }
}
