//! The front end's check of a library's file. It lists the kernels for host code, and judges the shards.

use super::{library_choice, library_split};
use crate::config::Unit;
use crate::cpp::{Body, Kept, Lines};
use crate::error::{Result, unless_rejected};
use crate::inspect::Stub;
use crate::scheduler::join;
use crate::signatures::{PreprocessedByArch, References, UncutReference};
use crate::tools::{ObjectJob, Session};
use std::sync::Arc;

/// A file that the front end has checked.
pub(super) struct CheckedFile {
    /// The host code that launches and registers its kernels.
    pub stub: Vec<u8>,
    /// The part of its symbols that differs between the files of one link.
    pub module_id: Vec<u8>,
    /// The uncut file on each architecture. It is `None` if the file needs no device code.
    pub references: Option<References>,
}

pub(super) fn check(
    session: &Session,
    unit: &Unit,
    job: &ObjectJob,
    preprocessed: &PreprocessedByArch,
) -> Result<CheckedFile> {
    if unit.list.as_ref().is_some_and(|list| !list.needs_figures)
        && let Some(checked) = all_left_out(session, unit, job, preprocessed)?
    {
        return Ok(checked);
    }
    // The run that writes the stub serves all architectures that have its text.
    let stub_text = &preprocessed.built(job.stub_arch()?).source.text;
    let (same, others): (Vec<_>, Vec<_>) =
        preprocessed.sources().partition(|(_, source)| source.text == *stub_text);
    let check_others = || UncutReference::of_each(session, unit, others.clone());
    let (checked, references) = join(|| job.check_device_code(None, None), || Some(check_others()));
    let (output, module_id) = checked?;
    let mut references = references.unwrap_or_else(check_others)?;
    let reference = Arc::new(UncutReference::new(session.lowered(&output), &output.log));
    references.extend(same.into_iter().map(|(arch, _)| (arch, reference.clone())));
    Ok(CheckedFile { stub: output.stub_file, module_id, references: Some(references) })
}

/// A file without device code, if the list has none of its kernels and host code needs no variable. Most of
/// the front end's time goes into the bodies of kernels, so this looks at a text without them.
fn all_left_out(
    session: &Session,
    unit: &Unit,
    job: &ObjectJob,
    preprocessed: &PreprocessedByArch,
) -> Result<Option<CheckedFile>> {
    let source = &preprocessed.built(job.stub_arch()?).source;
    let kept = vec![Kept::Defined; source.compiled_items];
    let text = source.cut("", &kept, Lines::Kept, |_, _| Body::Other(String::new())).bytes;
    let checked = unless_rejected(job.check_device_code(Some(text), None))?;
    let Some((output, module_id)) = checked else { return Ok(None) };
    let Some(stub) = &Stub::parse(&output.stub_file) else { return Ok(None) };
    let kernels = library_choice::kernels(unit, stub)?;
    let has_no_variable = |it| library_split::variables_of_host_code(stub, job, &[&it]).is_empty();
    let needs_nothing = kernels.iter().all(|kernel| !kernel.is_wanted)
        && !stub.has_other_registrations
        && session.lowered(&output).is_ok_and(has_no_variable);
    Ok(needs_nothing.then_some(CheckedFile { stub: output.stub_file, module_id, references: None }))
}
