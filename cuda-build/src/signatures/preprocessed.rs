//! A file's text on every architecture that it allows, whichever of them are built.

use crate::cache::Inputs;
use crate::config::Unit;
use crate::cpp::{Conditions, FileOrigin, Sensitivity, Source};
use crate::error::Result;
use crate::scheduler::parallel_map;

use crate::tools::{self, Preprocessed, Session};
use cuda_model::{Arch, Suffix};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

pub(crate) struct PreprocessedByArch {
    /// The texts that decide the API: those of the built architectures, and one for each other text.
    pub texts: BTreeMap<Arch, Preprocessed>,
    /// The texts that are compiled, where those are others.
    compiled: BTreeMap<Arch, Preprocessed>,
    /// For every allowed architecture, the one in `texts` that sees the same.
    pub representatives: BTreeMap<Arch, Arch>,
}

impl PreprocessedByArch {
    pub fn preprocess_all(session: &Session, unit: &Unit, built: &BTreeSet<Arch>) -> Result<Self> {
        let allowed = unit.limits.virtual_archs(&session.nvcc.toolkit.archs);

        let preprocess = |unit: &Unit, archs: Vec<Arch>| {
            parallel_map(&archs, session.width(), |&arch| {
                let text = session.preprocess(unit, arch)?;
                text.error.clone().filter(|_| built.contains(&arch)).map_or(Ok((arch, text)), Err)
            })
        };
        let mut texts = BTreeMap::new();
        let mut compiled = BTreeMap::new();
        let mut pinned = None;
        let defined = command_line_macros(session, unit)?;
        let mut wanted = Vec::from_iter(built.iter().copied());
        // A header that only some architectures include can bring conditions of its own.
        loop {
            texts.extend(preprocess(pinned.as_ref().unwrap_or(unit), wanted)?);
            let sensitivity = sensitivity(session, &defined, &texts);
            if sensitivity.uses_list && pinned.is_none() {
                // The list of targets is a setting of the build, which the API must not depend on.
                let list = format!(
                    "-Xcompiler=-U__CUDA_ARCH_LIST__,-D__CUDA_ARCH_LIST__={}0",
                    session.nvcc.toolkit.newest_arch().number
                );
                pinned = Some(Unit { flags: [&unit.flags[..], &[list]].concat(), ..unit.clone() });
                compiled = std::mem::take(&mut texts);
            }
            let mut archs = allowed.clone();
            if sensitivity.suffixes
                && unit.limits.supported.is_none()
                && unit.limits.virtual_arch.is_none()
            {
                archs.extend(
                    allowed
                        .iter()
                        .filter(|arch| arch.number >= 90)
                        .map(|a| a.with_suffix(Suffix::Specific)),
                );
            }
            // What C++ derives from the value shows as a difference between the two ends.
            let is_end = |arch: &Arch| {
                sensitivity.uses_value && [allowed.first(), allowed.last()].contains(&Some(arch))
            };
            let class = |arch| {
                (sensitivity.class(arch), unit.defines_on(Some(arch)), Some(arch).filter(is_end))
            };
            let mut classes: BTreeMap<_, _> =
                texts.keys().chain(built).map(|&arch| (class(arch), arch)).collect();
            let mut representative = |arch| *classes.entry(class(arch)).or_insert(arch);
            let representatives: BTreeMap<_, _> =
                archs.into_iter().map(|arch| (arch, representative(arch))).collect();
            let needed = classes.into_values().chain(built.iter().copied());
            wanted = Vec::from_iter(BTreeSet::from_iter(
                needed.filter(|arch| !texts.contains_key(arch)),
            ));
            if wanted.is_empty() {
                return Ok(Self { texts, compiled, representatives });
            }
        }
    }

    /// The `texts` of the built architectures alone, which is all that a library describes.
    pub fn of_built(texts: BTreeMap<Arch, Preprocessed>) -> Self {
        let representatives = texts.keys().map(|&arch| (arch, arch)).collect();
        Self { texts, compiled: BTreeMap::new(), representatives }
    }

    /// The texts that preprocessed without error.
    pub fn sources(&self) -> impl DoubleEndedIterator<Item = (Arch, &Source)> {
        self.texts
            .iter()
            .filter(|(_, text)| text.error.is_none())
            .map(|(&arch, text)| (arch, &text.source))
    }

    /// What is compiled for a built architecture.
    pub fn built(&self, arch: Arch) -> &Preprocessed {
        self.compiled.get(&arch).unwrap_or(&self.texts[&arch])
    }

    pub fn inputs(&self) -> Inputs {
        Inputs::union(self.texts.values().chain(self.compiled.values()).map(|text| &text.inputs))
    }
}

/// What the macros that the build script, the flags and the environment define say about architectures.
fn command_line_macros(session: &Session, unit: &Unit) -> Result<Arc<Conditions>> {
    let plan = session.nvcc.any_plan(&unit.flags)?;
    let definitions = tools::macro_definitions(unit, &plan.preprocess.args);
    Ok(Arc::new(Conditions::scan(definitions.as_bytes())))
}

fn sensitivity(
    session: &Session,
    command_line: &Arc<Conditions>,
    texts: &BTreeMap<Arch, Preprocessed>,
) -> Sensitivity {
    let files: BTreeMap<_, _> = texts.values().flat_map(|text| &text.source.files).collect();
    let scan = |origin| -> Vec<_> {
        files
            .iter()
            .filter(|file| **file.1 == origin)
            .map(|(path, _)| session.conditions(path))
            .collect()
    };
    let mut user = scan(FileOrigin::User);
    let toolkit = scan(FileOrigin::Toolkit);
    user.push(command_line.clone());
    Sensitivity::of(
        &Vec::from_iter(user.iter().map(Arc::as_ref)),
        &Vec::from_iter(toolkit.iter().map(Arc::as_ref)),
    )
}
