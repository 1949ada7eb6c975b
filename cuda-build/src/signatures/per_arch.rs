//! What a file defines on each architecture. This does not depend on which of them are built.

use super::dwarf::Probed;
use super::preprocessed::PreprocessedByArch;
use super::probe::{self, Answer};
use super::probe_groups::{ArchSource, probe_groups};
use super::probe_source::Extent;
use super::reference::{References, UncutReference};
use crate::config::Unit;
use crate::error::{Error, ErrorKind, Result, list};
use crate::inspect::{Lowered, UnreadableLowered, symbols};
use crate::scheduler::parallel_map;
use crate::tools::Session;
use cuda_model::Arch;
use cuda_model::names::{answers_to, unqualified};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// A file's kernels, variables and constants.
pub(crate) struct SignaturesByArch {
    /// What each preprocessed architecture has, unless the file does not compile there.
    pub by_arch: BTreeMap<Arch, Probed>,
    /// Whether the first probe was found wrong.
    pub was_corrected: bool,
    /// How the front end understood each probe that left something out.
    unconfirmed: BTreeMap<Arch, Arc<Result<Lowered, UnreadableLowered>>>,
}

impl SignaturesByArch {
    /// Probes the file, and checks the result against the uncut text of each built architecture.
    pub fn probe_and_confirm(
        session: &Session,
        unit: &Unit,
        preprocessed: &PreprocessedByArch,
        built: &BTreeSet<Arch>,
    ) -> Result<Self> {
        let guess = Self::guess(session, unit, preprocessed, built)?;
        guess.confirm(session, unit, preprocessed, built, &BTreeMap::new())?.only_wanted(unit)
    }

    /// Probes as little text as seems to be needed. Only [`confirm`](Self::confirm) makes that safe to bind.
    pub fn guess(
        session: &Session,
        unit: &Unit,
        preprocessed: &PreprocessedByArch,
        built: &BTreeSet<Arch>,
    ) -> Result<Self> {
        Self::probe(session, unit, preprocessed, built, Extent::Declarations)
    }

    /// Probes again with more of the text for as long as it differs from the uncut file on a built
    /// architecture. `known` has the references that the caller has made for the compiled texts.
    pub fn confirm(
        mut self,
        session: &Session,
        unit: &Unit,
        preprocessed: &PreprocessedByArch,
        built: &BTreeSet<Arch>,
        known: &References,
    ) -> Result<Self> {
        // The code that is embedded is the best judge, even where its list of targets is not the probe's.
        if built.iter().all(|arch| known.get(arch).is_some_and(|it| self.agrees(*arch, it))) {
            return Ok(self);
        }
        let is_known = |arch: &Arch| {
            known.contains_key(arch)
                && std::ptr::eq(preprocessed.built(*arch), &preprocessed.texts[arch])
        };
        let missing = built.iter().filter(|arch| !is_known(arch));
        let made = UncutReference::of_each(
            session,
            unit,
            missing.map(|&it| (it, &preprocessed.texts[&it].source)),
        )?;
        for extent in [Extent::AllButKernels, Extent::Everything] {
            if built
                .iter()
                .all(|&arch| self.agrees(arch, made.get(&arch).unwrap_or_else(|| &known[&arch])))
            {
                break;
            }
            self = Self::probe(session, unit, preprocessed, built, extent)?;
        }
        Ok(self)
    }

    /// What a plan needs to know, with no probe and so with no types: the kernels of `references` that
    /// are not `left_out`, and the `variables` that the host reaches.
    pub fn of_lowered(
        references: &References,
        left_out: &BTreeSet<String>,
        variables: &[&str],
    ) -> Self {
        let outline = |(&arch, reference): (&Arch, &Arc<UncutReference>)| {
            let kernels = reference.lowered.iter().flat_map(|lowered| lowered.kernels.keys());
            (arch, Probed::untyped(kernels.filter(|it| !left_out.contains(*it)), variables))
        };
        let by_arch = references.iter().map(outline).collect();
        Self { by_arch, was_corrected: false, unconfirmed: BTreeMap::new() }
    }

    /// Whether the host can reach the variable `symbol`.
    pub fn has_global(&self, symbol: &str) -> bool {
        let name = symbols::path(symbol).join("::");
        self.by_arch.values().flat_map(|probed| &probed.globals).any(|global| global.name == name)
    }

    fn agrees(&self, arch: Arch, reference: &UncutReference) -> bool {
        let Some(probe) = self.unconfirmed.get(&arch) else { return true };
        let (Ok(uncut), Ok(probe)) = (&reference.lowered, &**probe) else { return false };
        uncut.kernels.keys().eq(self.by_arch[&arch].kernels.keys())
            && uncut.same_declarations(probe).is_ok()
    }

    fn probe(
        session: &Session,
        unit: &Unit,
        preprocessed: &PreprocessedByArch,
        built: &BTreeSet<Arch>,
        extent: Extent,
    ) -> Result<Self> {
        let mut signatures = Self {
            by_arch: BTreeMap::new(),
            was_corrected: extent > Extent::Declarations,
            unconfirmed: BTreeMap::new(),
        };
        let mut pending: Vec<_> = preprocessed
            .sources()
            .rev()
            .map(|(arch, source)| ArchSource { arch, source, names: source.kernel_names() })
            .collect();
        pending.sort_by_key(|text| Reverse(text.names.len()));
        let mut first_error = None;
        while !pending.is_empty() {
            let groups = probe_groups(std::mem::take(&mut pending), extent);
            let results = parallel_map(&groups, session.width(), |(representative, _)| {
                match probe::run(session, unit, representative.arch, representative.source, extent)
                {
                    Err(error)
                        if built.contains(&representative.arch)
                            || error.kind() != ErrorKind::Compile =>
                    {
                        Err(error)
                    }
                    result => Ok(result),
                }
            })?;
            for ((representative, covered), result) in groups.into_iter().zip(results) {
                match result {
                    // A probe that had all of the text cannot be checked for another architecture.
                    Ok(answer) if answer.lowered.is_none() => {
                        signatures.add(&representative, &representative, &answer);
                        pending.extend(covered);
                    }
                    Ok(answer) => covered
                        .iter()
                        .chain([&representative])
                        .for_each(|it| signatures.add(it, &representative, &answer)),
                    Err(error) => {
                        first_error.get_or_insert(error);
                        pending.extend(covered);
                    }
                }
            }
        }
        // A file that compiles nowhere is broken, also when this build has no target for it.
        let broken =
            first_error.or_else(|| preprocessed.texts.values().find_map(|text| text.error.clone()));
        broken.filter(|_| signatures.by_arch.is_empty()).map_or(Ok(signatures), Err)
    }

    /// Takes the kernels that `text` has from the answer for `representative`, which may have more.
    fn add(&mut self, text: &ArchSource, representative: &ArchSource, answer: &Answer) {
        let mut own = answer.probed.clone();
        own.kernels.retain(|_, it| {
            text.names.contains(&*it.base) || !representative.names.contains(&*it.base)
        });
        self.by_arch.insert(text.arch, own);
        self.unconfirmed.extend(answer.lowered.clone().map(|lowered| (text.arch, lowered)));
    }

    /// Drops the kernels that `only` leaves out.
    pub fn only_wanted(mut self, unit: &Unit) -> Result<Self> {
        let kernels = self.by_arch.values().flat_map(|probed| probed.kernels.values());
        let names = BTreeSet::from_iter(kernels.clone().map(|kernel| &kernel.base));
        let is_known = |name: &String| {
            names.contains(name)
                || kernels
                    .clone()
                    .any(|it| it.base == unqualified(name) && answers_to(&it.name, name))
        };
        if let Some(unknown) = unit.only.iter().flatten().find(|name| !is_known(name)) {
            return Err(Error::config(format!(
                "{}: `only` names `{unknown}`, but its kernels are: {}",
                unit.name,
                list(names)
            )));
        }
        for probed in self.by_arch.values_mut() {
            probed.kernels.retain(|_, kernel| unit.wants(&kernel.base));
        }
        Ok(self)
    }
}
