//! Compiles the device code of a library's file in shards, as for any other file.
//!
//! Two things differ. The texts are those that nvcc preprocesses for the object, so that host and device
//! code see one list of targets. And no probe runs: the front end's check of the uncut file lists the
//! kernels, and the host compiler gives their signatures.

use super::cuda_job::{CompiledFile, CudaJob};
use super::library_choice::LibraryKernel;
use super::library_images::Placement;
use super::{kernel_choice, library_instances, sharded};
use crate::config::Unit;
use crate::config::targets::Target;
use crate::cpp::words::word;
use crate::error::{Error, Result};
use crate::inspect::{Lowered, Stub, symbols};
use crate::scheduler::parallel_map;
use crate::signatures::{PreprocessedByArch, References, SignaturesByArch, UncutReference};
use crate::split::{self, Blocker, FileSummary, Planner, SplitError, UncutFile};
use crate::tools::{ObjectJob, Session};
use std::collections::BTreeSet;

/// One file of a library, after the front end has checked it.
pub(super) struct LibrarySplit<'a> {
    pub session: &'a Session<'a>,
    pub unit: &'a Unit,
    pub targets: &'a [Target],
    pub object: &'a ObjectJob<'a>,
    pub preprocessed: &'a PreprocessedByArch,
    pub references: &'a References,
    pub stub: &'a Stub<'a>,
    /// Those of `stub`.
    pub kernels: &'a [LibraryKernel],
}

/// What becomes of the instantiations of templates, by identity.
#[derive(Default)]
struct Instances {
    /// The text does not make these.
    left_out: BTreeSet<String>,
    /// Each of these gets a shard of its own.
    apart: BTreeSet<String>,
}

/// Whether it is worth checking the uncut file of `unit`, which only shards need.
pub(super) fn is_possible(session: &Session, unit: &Unit) -> Result<bool> {
    let plan = session.nvcc.any_plan(&unit.flags)?;
    let is_asked = unit.split || unit.only.is_some() || unit.list.is_some();
    let is_ruled_out = unit.relocatable || plan.is_debug();
    Ok(is_asked && !is_ruled_out && UncutReference::is_cheap(session))
}

/// The symbols of the variables that host code may pass to the runtime. Constants without fields do
/// not count, of which libcu++, Thrust and CuTe have many.
pub(super) fn variables_of_host_code<'a>(
    stub: &Stub<'a>,
    object: &ObjectJob,
    lowered: &[&Lowered],
) -> Vec<&'a str> {
    if stub.variables.is_empty() {
        return Vec::new();
    }
    let words = object.host_source().map(|source| source.words_of_host_code());
    let entities = lowered.iter().flat_map(|it| &it.entities);
    let tags = entities.filter(|it| it.is_empty_constant());
    let tags = BTreeSet::from_iter(tags.map(|it| &it.symbol));
    let is_named = |symbol: &str| {
        let name = word(symbols::unqualified(symbol).as_bytes());
        words.as_ref().is_none_or(|words| words.contains(&name))
    };
    let variables = stub.variables.iter();
    let variables =
        variables.filter(|it| !(it.is_one_byte && tags.contains(&symbols::identity(it.symbol))));
    variables.map(|it| it.symbol).filter(|symbol| is_named(symbol)).collect()
}

impl LibrarySplit<'_> {
    /// The images, in which host code can find each kernel and variable that it needs.
    pub fn build(&self) -> Result<CompiledFile, SplitError> {
        if self.stub.has_other_registrations {
            return Err(Blocker::ManagedVariable.into());
        }
        let lowered = UncutFile::new(self.references)?.lowered();
        let variables = variables_of_host_code(self.stub, self.object, &lowered);
        let wanted = self.wanted(&lowered, !variables.is_empty());
        let file = match wanted.is_empty() {
            true => CompiledFile::default(),
            false => self.compile(&wanted, &variables)?,
        };
        let placement = Placement::of(&file.images);
        let registered = self.stub.kernels.iter().zip(self.kernels);
        let needed = registered.filter(|(_, it)| it.is_wanted).map(|(it, _)| it.symbol);
        // A shard drops a constant on the targets where its kernels do not read it.
        let is_on_all_targets = |symbol: &str| {
            let entries = file.images.iter().flat_map(|image| &image.entries);
            let symbols = entries.flat_map(|entry| &entry.variables);
            let own = placement.home(symbol).map(|(_, own)| own);
            symbols.filter(|it| Some(it.as_str()) == own).count() == self.targets.len()
        };
        let mut missing = needed.filter(|symbol| placement.home(symbol).is_none());
        match missing.next().or(variables.into_iter().find(|it| !is_on_all_targets(it))) {
            Some(symbol) => Err(Blocker::NeededByHost(symbol.to_owned()).into()),
            None => Ok(file),
        }
    }

    /// The identities of the kernels to compile. With `needs_image` there is one, if the file has any.
    fn wanted(&self, lowered: &[&Lowered], needs_image: bool) -> BTreeSet<String> {
        let all = BTreeSet::from_iter(lowered.iter().flat_map(|it| it.kernels.keys()));
        if self.kernels.iter().all(|kernel| kernel.is_wanted) {
            return all.into_iter().cloned().collect();
        }
        let asked = self.kernels.iter().filter(|kernel| kernel.is_wanted);
        let mut wanted = BTreeSet::from_iter(asked.map(|kernel| kernel.identity.clone()));
        if wanted.is_empty() && needs_image {
            wanted.extend(all.first().map(|&identity| identity.clone()));
        }
        if !wanted.is_empty() {
            for lowered in lowered {
                let more = split::alignment_kernels(lowered, |it| wanted.contains(it));
                let more = Vec::from_iter(more.map(str::to_owned));
                wanted.extend(more);
            }
        }
        wanted
    }

    /// Tries the texts from which the most is left out first. Each is held against the same uncut file.
    fn compile(
        &self,
        wanted: &BTreeSet<String>,
        variables: &[&str],
    ) -> Result<CompiledFile, SplitError> {
        let sources = || self.preprocessed.sources().map(|(_, source)| source);
        let plan = self.session.nvcc.any_plan(&self.unit.flags)?;
        if let Some(blocker) = split::hidden_effect(&plan, sources()) {
            return Err(blocker.into());
        }
        let unit = &self.narrowed(wanted);
        let attempt = |preprocessed: &PreprocessedByArch, instances: Instances| {
            self.compile_from(unit, preprocessed, instances, variables)
        };
        if library_instances::can_spell_all(self.stub) {
            let instances = self.instances(unit, wanted);
            let is_plain = instances.left_out.is_empty() && instances.apart.is_empty();
            let mut result = attempt(&self.without_launchers(&instances.left_out)?, instances);
            // Code other than host functions can instantiate a kernel too, and then every shard has it.
            if let Err(SplitError::Blocked(Blocker::TiedToLeftOut(_) | Blocker::Duplicated(_))) =
                result
                && !is_plain
            {
                result = attempt(&self.without_launchers(&BTreeSet::new())?, Instances::default());
            }
            // Only host code can name a private or local type, for example.
            let Err(SplitError::Blocked(
                Blocker::Rejected(_) | Blocker::Diverges(_) | Blocker::Lost(_),
            )) = result
            else {
                return result;
            };
        }
        attempt(self.preprocessed, Instances::default())
    }

    fn instances(&self, unit: &Unit, wanted: &BTreeSet<String>) -> Instances {
        let registered = self.stub.kernels.iter().zip(self.kernels);
        let all = registered.filter(|(it, _)| library_instances::is_instance(it));
        let (mut apart, left_out): (BTreeSet<_>, _) =
            all.map(|(_, it)| it.identity.clone()).partition(|it| wanted.contains(it));
        apart.retain(|_| unit.list.is_some() && unit.split && unit.kernels_per_shard == Some(1));
        Instances { left_out, apart }
    }

    /// The unit whose `only` has the kernels with the `wanted` identities.
    fn narrowed(&self, wanted: &BTreeSet<String>) -> Unit {
        let kernels = self.kernels.iter().filter(|kernel| wanted.contains(&kernel.identity));
        let names = Vec::from_iter(kernels.map(|kernel| &kernel.name[..]));
        let unit = Unit { only: None, ..self.unit.clone() };
        let mut unit = kernel_choice::narrowed(&unit, &names, self.kernels.len());
        // Host code does not know the kernels that only the lower targets have.
        let all_names = wanted.iter().map(|identity| symbols::unqualified(identity).to_owned());
        if let Some(only) = &mut unit.only {
            only.extend(all_names);
        }
        unit
    }

    /// The texts in which host functions have given way to the instantiations that they make, apart
    /// from those that are `left_out`.
    fn without_launchers(&self, left_out: &BTreeSet<String>) -> Result<PreprocessedByArch, Error> {
        let sources = Vec::from_iter(self.preprocessed.sources());
        let texts = parallel_map(&sources, self.session.width(), |&(arch, source)| {
            let lowered = self.references[&arch].lowered.as_ref();
            let instances = lowered.map(|it| library_instances::text(self.stub, it, left_out));
            let text =
                [source.without_host_functions(), instances.unwrap_or_default().into_bytes()]
                    .concat();
            Ok((arch, self.session.edited_text(self.unit, arch, text)?))
        })?;
        Ok(PreprocessedByArch::of_built(texts.into_iter().collect()))
    }

    fn compile_from(
        &self,
        unit: &Unit,
        preprocessed: &PreprocessedByArch,
        Instances { left_out, apart }: Instances,
        variables: &[&str],
    ) -> Result<CompiledFile, SplitError> {
        let Self { session, targets, references, .. } = *self;
        let virtual_archs = references.keys().copied().collect();
        let job =
            CudaJob { session, unit, title: unit.title(), targets, virtual_archs, preprocessed };
        let signatures = SignaturesByArch::of_lowered(references, &left_out, variables);
        let uncut = UncutFile::new(references)?.without(left_out);
        let planner =
            Planner::new(unit, preprocessed, &signatures).splitting(unit.split).with_apart(apart);
        let summary = FileSummary::of(unit, &signatures, &uncut)?;
        sharded::build(&job, &signatures, &planner, &uncut, summary, None)
    }
}
