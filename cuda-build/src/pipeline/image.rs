//! From PTX to one fatbin, with the facts about each of its entries.

use crate::config::Unit;
use crate::error::{Error, Result};
use crate::exec::{Label, parallel_map};
use crate::inspect::{Cubin, diagnostics, symbols};
use crate::steps::Session;
use crate::targets::Target;
use crate::toolkit::{Mode, Version};
use cuda_model::manifest::KernelBuild;
use cuda_model::{Code, ptx};

/// The first toolkit whose ptxas is known to mark spills in the cubin.
const MARKS_SPILLS: Version = Version(12, 8, 0);

/// A module of PTX and its outline.
pub(super) struct Ptx {
    pub text: Vec<u8>,
    pub module: ptx::Module,
}

/// One entry of a fatbin.
pub(super) struct Entry {
    pub target: Target,
    pub kernels: Vec<Compiled>,
    /// The symbols of its variables.
    pub variables: Vec<String>,
    bytes: Vec<u8>,
    pub warnings: Vec<String>,
}

/// One kernel of an [`Entry`].
pub(super) struct Compiled {
    /// See [`symbols::identity`].
    pub identity: String,
    pub build: KernelBuild,
    /// The offset and size of each parameter. PTX has no offsets yet.
    pub params: Vec<(Option<usize>, usize)>,
}

pub(super) struct Image {
    pub entries: Vec<Entry>,
    pub fatbin: Vec<u8>,
}

/// Makes the entries for `targets` from `ptx`. Where that serves several front ends, each gets a copy
/// that names its own architecture.
pub(super) fn entries(
    session: &Session,
    unit: &Unit,
    label: Label,
    ptx: &Ptx,
    targets: &[Target],
) -> Result<Vec<Entry>> {
    parallel_map(targets, session.width(), |&target| {
        let (label, mut text) = (label.on(target.code.arch()), ptx.text.clone());
        if target.front != ptx.module.target {
            text.splice(
                ptx.module.target_span.clone(),
                format!("sm_{}", target.front).into_bytes(),
            );
        }
        let is_assembled =
            |other: &Target| other.front == target.front && matches!(other.code, Code::Machine(_));
        let (mut cubin, mut warnings) = (None, Vec::new());
        if is_assembled(&target) || !targets.iter().any(is_assembled) {
            let archs = &session.nvcc.toolkit.archs;
            // A hand-written file can be for an architecture older than any that the toolkit builds.
            let arch = target.code.arch().max(archs[0]);
            let code = if is_assembled(&target) { target.code } else { Code::Ptx(arch) };
            let product = session.assemble(
                label,
                &*session.nvcc.recipe(&unit.flags, arch, Mode::Build)?,
                code,
                &text,
            )?;
            warnings = diagnostics::messages(&product.log);
            cubin = is_assembled(&target).then_some(product.bytes);
        }
        let marks_spills = session.nvcc.toolkit.version >= MARKS_SPILLS;
        let kernels =
            describe(&ptx.module, target.code, cubin.as_deref(), marks_spills).map_err(|why| {
                Error::toolkit(format!(
                    "cannot read the {} code of {}: {why}",
                    target.code, label.file
                ))
            })?;
        let variables = ptx.module.variables.iter().map(|variable| variable.name.clone()).collect();
        Ok(Entry { target, kernels, variables, bytes: cubin.unwrap_or(text), warnings })
    })
}

/// Packs the entries, if there are any.
pub(super) fn pack(
    session: &Session,
    unit: &Unit,
    label: Label,
    mut entries: Vec<Entry>,
) -> Result<Option<Image>> {
    entries.sort_by_key(|entry| entry.target);
    let Some(last) = entries.last() else { return Ok(None) };
    let arch = last.target.code.arch().max(session.nvcc.toolkit.archs[0]);
    let recipe = session.nvcc.recipe(&unit.flags, arch, Mode::Build)?;
    let contents: Vec<_> = entries
        .iter_mut()
        .map(|entry| (entry.target.code, std::mem::take(&mut entry.bytes)))
        .collect();
    let contents: Vec<_> = contents.iter().map(|(code, bytes)| (*code, &bytes[..])).collect();
    let fatbin = session.pack(Label { priority: u64::MAX, ..label }, &recipe, &contents)?;
    Ok(Some(Image { entries, fatbin }))
}

fn describe(
    module: &ptx::Module,
    code: Code,
    cubin: Option<&[u8]>,
    marks_spills: bool,
) -> Result<Vec<Compiled>, String> {
    let cubin = cubin.map(Cubin::parse).transpose().map_err(|error| error.to_string())?;
    let kernel = |entry: &ptx::Entry| {
        let (symbol, block) = (entry.name.clone(), entry.block);
        let (resources, params) = match &cubin {
            Some(cubin) => {
                let resources = cubin
                    .resources(&symbol, code.arch(), marks_spills)
                    .ok_or_else(|| format!("it has no figures for {symbol}"))?;
                (
                    Some(resources),
                    cubin.params(&symbol).into_iter().map(|(at, size)| (Some(at), size)).collect(),
                )
            }
            None => (None, entry.params.iter().map(|param| (None, param.size)).collect()),
        };
        Ok(Compiled {
            identity: symbols::identity(&symbol),
            build: KernelBuild { code, symbol, block, resources },
            params,
        })
    };
    module.entries.iter().map(kernel).collect()
}
