//! Builds the object of one file of a library: from shards where that can be shown right, and otherwise
//! with nvcc's own commands.

use super::cuda_job::CompiledFile;
use super::library_choice::{self, LibraryKernel};
use super::library_split::{self, LibrarySplit};
use super::{BuiltUnit, library_kernels, library_registration};
use crate::cache::Digest;
use crate::config::targets::Target;
use crate::config::{Language, Unit};
use crate::cpp::{Body, Kept, Lines};
use crate::error::{ErrorKind, Result, unless_rejected};
use crate::inspect::{HostObject, Stub, diagnostics};
use crate::scheduler::{Label, join};
use crate::signatures::{
    DeclaredKernels, HostSignatures, PreprocessedByArch, References, UncutReference,
};
use crate::split::{Blocker, SplitError, stays_whole};
use crate::tools::{Files, NvccOutput, ObjectJob, ObjectOutput, Registration, Session};
use std::sync::Arc;

/// The object of one unit, and what it defines.
pub(crate) struct LibraryObject {
    pub output: NvccOutput,
    pub signatures: HostSignatures,
    /// Its kernels. A relocatable unit has them only after the device link.
    pub kernels: BuiltUnit,
}

/// The device code of an object, ready for the host compiler.
#[derive(Default)]
struct DeviceSide {
    registration: Option<Registration>,
    /// The symbols of the kernels that host code can launch, as nvcc's stub has them.
    symbols: Vec<String>,
    kernels: Vec<LibraryKernel>,
    /// It is `None` if nvcc's commands compiled the file.
    shards: Option<CompiledFile>,
    blocker: Option<Blocker>,
}

impl DeviceSide {
    fn of_shards(stub: &Stub, kernels: Vec<LibraryKernel>, file: CompiledFile) -> Self {
        let registration = Some(library_registration::of_images(stub, &kernels, &file.images));
        Self { registration, symbols: symbols(stub), kernels, shards: Some(file), blocker: None }
    }
}

/// Builds the object that nvcc makes of `unit` with `options`, or takes it whole from the cache.
pub(super) fn build(
    session: &Session,
    unit: &Unit,
    targets: &[Target],
    options: &[String],
) -> Result<LibraryObject> {
    // Line information and the files of launchers are relative to the root.
    let root = &session.roots().root;
    let key =
        Digest::with_crate_version((unit, targets, session.nvcc_job_key(unit, options)?, root));
    if let Some((inputs, known, mut bytes)) = session.cache.get_traced(key, &session.snapshot) {
        let (signatures, kernels, warnings, object_bytes): (_, BuiltUnit, _, usize) = known;
        let kernels = BuiltUnit { fatbins: bytes.split_off(object_bytes), ..kernels };
        return Ok(LibraryObject {
            output: NvccOutput { bytes, inputs, warnings },
            signatures,
            kernels,
        });
    }
    let mut object = compile(session, unit, targets, options)?;
    object.output.inputs.volatile |= session.snapshot.saw_an_edit();
    let LibraryObject { output, signatures, kernels } = &object;
    let known = (signatures, kernels, &output.warnings, output.bytes.len());
    session.cache.put_traced(
        key,
        &output.inputs,
        &known,
        &[&output.bytes[..], &kernels.fatbins].concat(),
    );
    Ok(object)
}

fn compile(
    session: &Session,
    unit: &Unit,
    targets: &[Target],
    options: &[String],
) -> Result<LibraryObject> {
    let priority = session.roots().absolute(&unit.path).metadata().map_or(0, |file| file.len());
    let title = unit.title();
    let label = Label { file: &title, priority, ..Label::default() };
    let mut job = ObjectJob::start(session, unit, label, options, Files::new())?;
    let mut device = DeviceSide::default();
    if unit.language == Language::Cuda && library_split::is_possible(session, unit)? {
        device = split(session, unit, targets, &mut job)?;
    }
    if device.shards.is_none() {
        device = DeviceSide { blocker: device.blocker, ..whole(unit, &mut job)? };
    }
    let object = job.finish(device.registration)?;
    let signatures = signatures(session, unit, &object, &device.symbols);
    let ObjectOutput { mut output, device_code, .. } = object;
    let mut kernels = BuiltUnit::default();
    if unit.language == Language::Cuda && !unit.relocatable {
        let host =
            library_kernels::HostView { signatures: &signatures.kernels, kernels: &device.kernels };
        let described = match device.shards {
            Some(file) => {
                output.warnings.extend(file.warnings);
                device.blocker = file.blocker;
                library_kernels::describe_images(unit, file.images, &file.ptx, &host)
            }
            None => library_kernels::describe(session, unit, targets, &device_code, &host),
        };
        kernels = or_warning(described, unit, &mut output.warnings)?;
    }
    kernels.unsplit = device.blocker.map(|blocker| blocker.to_string());
    Ok(LibraryObject { output, signatures, kernels })
}

/// Compiles the device code as one fatbin.
fn whole(unit: &Unit, job: &mut ObjectJob) -> Result<DeviceSide> {
    let text = job.compile_device_code()?;
    let Some(stub) = Stub::parse(&text) else { return Ok(DeviceSide::default()) };
    let kernels = library_choice::kernels(unit, &stub)?;
    let registration = Some(library_registration::of_whole_file(&stub, &kernels));
    Ok(DeviceSide { registration, symbols: symbols(&stub), kernels, ..DeviceSide::default() })
}

/// Compiles the device code in shards. The result has none if that cannot be shown right.
fn split(
    session: &Session,
    unit: &Unit,
    targets: &[Target],
    job: &mut ObjectJob,
) -> Result<DeviceSide> {
    let preprocessed = &PreprocessedByArch::of_built(job.take_device_texts());
    if unit.list.as_ref().is_some_and(|list| !list.needs_figures)
        && let Some(device) = all_left_out(session, unit, job, preprocessed)?
    {
        return Ok(device);
    }
    // The check of such a file takes over half as long as compiling it.
    if unit.list.is_none() && unit.only.is_none() && stays_whole(unit, preprocessed) {
        return Ok(DeviceSide::default());
    }
    let (references, text) = check_uncut(session, unit, job, preprocessed)?;
    let Some(stub) = &Stub::parse(&text) else { return Ok(DeviceSide::default()) };
    let kernels = library_choice::kernels(unit, stub)?;
    let split = LibrarySplit {
        session,
        unit,
        targets,
        object: job,
        preprocessed,
        references: &references,
        stub,
        kernels: &kernels,
    };
    let mut file = match split.build() {
        Ok(file) => file,
        Err(SplitError::Blocked(blocker)) => {
            return Ok(DeviceSide { blocker: Some(blocker), ..DeviceSide::default() });
        }
        Err(SplitError::Fatal(error)) => return Err(error),
    };
    file.warnings.splice(0..0, references.values().flat_map(|it| it.warnings.clone()));
    file.warnings = diagnostics::distinct(file.warnings);
    Ok(DeviceSide::of_shards(stub, kernels, file))
}

/// No device code, if the list has none of the file's kernels and host code needs no variable. Most of the
/// front end's time goes into the bodies of kernels, so this looks at a text without them.
fn all_left_out(
    session: &Session,
    unit: &Unit,
    job: &mut ObjectJob,
    preprocessed: &PreprocessedByArch,
) -> Result<Option<DeviceSide>> {
    let source = &preprocessed.built(job.stub_arch()?).source;
    let kept = vec![Kept::Defined; source.compiled_items];
    let text = source.cut("", &kept, Lines::Kept, |_, _| Body::Other(String::new())).bytes;
    let Some(output) = unless_rejected(job.check_other_text(text))? else { return Ok(None) };
    let Some(stub) = &Stub::parse(&output.stub_file) else { return Ok(None) };
    let kernels = library_choice::kernels(unit, stub)?;
    let has_no_variable = |it| library_split::variables_of_host_code(stub, job, &[&it]).is_empty();
    let needs_nothing = kernels.iter().all(|kernel| !kernel.is_wanted)
        && !stub.has_other_registrations
        && session.lowered(&output).is_ok_and(has_no_variable);
    Ok(needs_nothing.then(|| DeviceSide::of_shards(stub, kernels, CompiledFile::default())))
}

/// What the front end makes of the uncut file on each architecture, and the stub. The run that writes
/// the stub serves all architectures that have its text.
fn check_uncut(
    session: &Session,
    unit: &Unit,
    job: &ObjectJob,
    preprocessed: &PreprocessedByArch,
) -> Result<(References, Vec<u8>)> {
    let stub_arch = job.stub_arch()?;
    let stub_text = &preprocessed.built(stub_arch).source.text;
    let (same, others): (Vec<_>, Vec<_>) =
        preprocessed.sources().partition(|(_, source)| source.text == *stub_text);
    let check_others = || UncutReference::of_each(session, unit, others.clone());
    let (output, references) = join(|| job.check_device_code(), || Some(check_others()));
    let output = output?;
    let mut references = references.unwrap_or_else(check_others)?;
    let reference = Arc::new(UncutReference::new(session.lowered(&output), &output.log));
    references.extend(same.into_iter().map(|(arch, _)| (arch, reference.clone())));
    Ok((references, output.stub_file))
}

fn symbols(stub: &Stub) -> Vec<String> {
    stub.kernels.iter().map(|kernel| kernel.symbol.to_owned()).collect()
}

fn signatures(
    session: &Session,
    unit: &Unit,
    object: &ObjectOutput,
    kernels: &[String],
) -> HostSignatures {
    let bytes = object.described.as_ref().unwrap_or(&object.output.bytes);
    let declared = object.host_source.as_ref().map(DeclaredKernels::of).unwrap_or_default();
    let roots = session.roots();
    session.cached(("host signatures", bytes, &unit.path, &roots.root, kernels, &declared), || {
        let read = |object| HostSignatures::read(&object, unit, roots, kernels, &declared);
        // An object that is no ELF file still links, and no declaration of its functions is accepted.
        HostObject::parse(bytes).and_then(read).unwrap_or_default()
    })
}

/// Code that nvcc compiles must build even if its figures cannot be read, unless a budget needs them.
pub(super) fn or_warning(
    kernels: Result<BuiltUnit>,
    unit: &Unit,
    warnings: &mut Vec<String>,
) -> Result<BuiltUnit> {
    match kernels {
        Err(error) if error.kind() == ErrorKind::Toolkit && !unit.has_budgets() => {
            let title = unit.title();
            warnings
                .push(format!("{title}: warning: its kernels get no figures or wrappers: {error}"));
            Ok(BuiltUnit::default())
        }
        result => result.map_err(|error| error.about(unit.title())),
    }
}
