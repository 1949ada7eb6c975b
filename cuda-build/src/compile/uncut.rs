//! Compiles a `.cu` file from the very text that nvcc would compile.

use super::cuda_job::{CompiledFile, CudaJob};
use super::image::{self, Ptx};
use crate::error::{Error, Result};
use crate::scheduler::{Label, Stage, parallel_map};
use crate::signatures::{References, UncutReference};
use cuda_model::ptx;
use std::sync::Arc;

/// The file as one image. Each run of the front end is also a reference for the probe, unless the probe has
/// more text than the file.
pub(super) fn build(job: &CudaJob, priority: u64) -> Result<(CompiledFile, References)> {
    let CudaJob { session, unit, .. } = *job;
    let label = Label { file: &job.title, priority, ..Label::default() };
    let runs = parallel_map(&Vec::from_iter(job.sources()), session.width(), |&(arch, source)| {
        let plan = session.plan(unit, arch)?;
        let output = session.compile(Stage::Compile, label.on(arch), &plan, source.uncut())?;
        let reference = UncutReference::new(session.declarations(&output), &output.log);
        let module = ptx::Module::parse(&output.ptx).map_err(|error| {
            Error::toolkit(format!("cannot read the PTX of {}", job.title)).because(error)
        })?;
        let targets = if module.entries.is_empty() { Vec::new() } else { job.targets_from(arch) };
        let ptx = Ptx { text: output.ptx, module };
        Ok((reference, image::entries(session, unit, label, &ptx, &targets)?))
    })?;
    let mut file = CompiledFile::default();
    let mut references = References::new();
    let mut all_entries = Vec::new();
    for ((arch, source), (reference, entries)) in job.sources().zip(runs) {
        let warnings = reference.warnings.iter().chain(entries.iter().flat_map(|it| &it.warnings));
        file.warnings.extend(warnings.cloned());
        all_entries.extend(entries);
        if !source.has_probe_only_text() {
            references.insert(arch, Arc::new(reference));
        }
    }
    file.images.extend(image::pack(session, unit, label, all_entries)?);
    Ok((file, references))
}
