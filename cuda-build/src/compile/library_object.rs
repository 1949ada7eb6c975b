//! Builds the object of one file of a library, and describes what it defines.

use super::library_parts::{self, DeviceSide, LibraryParts};
use super::{BuiltUnit, library_kernels};
use crate::cache::Digest;
use crate::config::targets::Target;
use crate::config::{Language, Unit};
use crate::error::{ErrorKind, Result};
use crate::inspect::HostObject;
use crate::scheduler::Label;
use crate::signatures::{DeclaredKernels, HostSignatures};
use crate::tools::{Files, NvccOutput, ObjectJob, ObjectOutput, Session};

/// The object of one unit, and what it defines.
pub(crate) struct LibraryObject {
    pub output: NvccOutput,
    /// A second object with its device code. It is empty if the first has that.
    pub images: Vec<u8>,
    pub signatures: HostSignatures,
    /// Its kernels. A relocatable unit has them only after the device link.
    pub kernels: BuiltUnit,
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
        let (signatures, kernels, warnings, [images_at, fatbins_at]): (
            _,
            BuiltUnit,
            _,
            [usize; 2],
        ) = known;
        let kernels = BuiltUnit { fatbins: bytes.split_off(fatbins_at), ..kernels };
        return Ok(LibraryObject {
            images: bytes.split_off(images_at),
            output: NvccOutput { bytes, inputs, warnings },
            signatures,
            kernels,
        });
    }
    let mut object = compile(session, unit, targets, options)?;
    object.output.inputs.volatile |= session.snapshot.saw_an_edit();
    let LibraryObject { output, images, signatures, kernels } = &object;
    let starts = [output.bytes.len(), output.bytes.len() + images.len()];
    let known = (signatures, kernels, &output.warnings, starts);
    session.cache.put_traced(
        key,
        &output.inputs,
        &known,
        &[&output.bytes[..], images, &kernels.fatbins].concat(),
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
    let LibraryParts { host, symbols, kernels, device, images } =
        library_parts::compile(session, unit, targets, &mut job)?;
    let object = job.finish(host)?;
    let signatures = signatures(session, unit, &object, &symbols);
    let ObjectOutput { mut output, device_code, .. } = object;
    let host = library_kernels::HostView { signatures: &signatures.kernels, kernels: &kernels };
    let (described, blocker) = match device {
        _ if unit.language != Language::Cuda || unit.relocatable => {
            (Ok(BuiltUnit::default()), None)
        }
        DeviceSide::Shards(file) => {
            output.warnings.extend(file.warnings);
            (
                Ok(library_kernels::describe_images(unit, file.images, &file.ptx, &host)),
                file.blocker,
            )
        }
        DeviceSide::Whole(blocker) => {
            (library_kernels::describe(session, unit, targets, &device_code, &host), blocker)
        }
    };
    let mut kernels = or_warning(described, unit, &mut output.warnings)?;
    kernels.unsplit = blocker.map(|blocker| blocker.to_string());
    Ok(LibraryObject { output, images, signatures, kernels })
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
