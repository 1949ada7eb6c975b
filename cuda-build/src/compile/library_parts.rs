//! Compiles the host code and the device code of a library's file: side by side and in shards where that
//! can be shown right, and otherwise with nvcc's own commands.

use super::cuda_job::CompiledFile;
use super::library_check::{self, CheckedFile};
use super::library_choice::{self, LibraryKernel};
use super::library_images::{self, Home, Placement};
use super::library_registration;
use super::library_split::{self, LibrarySplit};
use crate::cache::Digest;
use crate::config::targets::Target;
use crate::config::{Language, Unit};
use crate::error::Result;
use crate::inspect::{Stub, diagnostics};
use crate::scheduler::join;
use crate::signatures::PreprocessedByArch;
use crate::split::{Blocker, SplitError, stays_whole};
use crate::tools::{HostCode, HostFrontEnd, ObjectJob, Session};
use std::sync::OnceLock;

/// The compiled parts of one file.
pub(super) struct LibraryParts {
    pub host: HostCode,
    /// The symbols of the kernels that host code can launch, as nvcc's stub has them.
    pub symbols: Vec<String>,
    pub kernels: Vec<LibraryKernel>,
    pub device: DeviceSide,
    /// The object with the device code. It is empty if the host's object has that.
    pub images: Vec<u8>,
}

/// Where the device code comes from.
pub(super) enum DeviceSide {
    Shards(CompiledFile),
    /// From nvcc's own commands, with the reason if shards were tried.
    Whole(Option<Blocker>),
}

impl DeviceSide {
    /// Shards count only if they have each of `kernels` that is not left out. Those are the kernels of `stub`,
    /// which can be another than the shards were planned from.
    fn with_each_launchable(self, stub: &Stub, kernels: &[LibraryKernel]) -> Self {
        let Self::Shards(file) = &self else { return self };
        let placement = Placement::of(&file.images);
        let mut launchable =
            stub.kernels.iter().zip(kernels).filter(|(_, it)| it.left_out_by.is_none());
        match launchable.find(|(it, _)| placement.home(it.symbol).is_none()) {
            Some((lost, _)) => Self::Whole(Some(Blocker::NeededByHost(lost.symbol.to_owned()))),
            None => self,
        }
    }
}

/// Host code that registers the images of a table.
struct HostSide {
    code: HostCode,
    stub: Vec<u8>,
    /// The start of the table's symbols.
    table: String,
}

pub(super) fn compile(
    session: &Session,
    unit: &Unit,
    targets: &[Target],
    job: &mut ObjectJob,
) -> Result<LibraryParts> {
    if unit.language == Language::Cuda && library_split::is_possible(session, unit)? {
        let preprocessed = &PreprocessedByArch::of_built(job.take_device_texts());
        // The check of a file that stays whole takes over half as long as compiling it.
        if unit.list.is_some() || unit.only.is_some() || !stays_whole(unit, preprocessed) {
            return side_by_side(session, unit, targets, job, preprocessed);
        }
    }
    job.add(job.run_host_front_end()?);
    in_one_object(unit, job, None)
}

/// Does as nvcc does, after the front end for host code.
fn in_one_object(
    unit: &Unit,
    job: &mut ObjectJob,
    blocker: Option<Blocker>,
) -> Result<LibraryParts> {
    let text = job.compile_device_code()?;
    let stub = Stub::parse(&text);
    let kernels = stub.as_ref().map(|it| library_choice::kernels(unit, it)).transpose()?;
    let kernels = kernels.unwrap_or_default();
    let registration = stub.as_ref().map(|it| library_registration::of_whole_file(it, &kernels));
    Ok(LibraryParts {
        host: job.compile_host_code(None, registration)?,
        symbols: stub.as_ref().map(symbols).unwrap_or_default(),
        kernels,
        device: DeviceSide::Whole(blocker),
        images: Vec::new(),
    })
}

fn side_by_side(
    session: &Session,
    unit: &Unit,
    targets: &[Target],
    job: &mut ObjectJob,
    preprocessed: &PreprocessedByArch,
) -> Result<LibraryParts> {
    // Both sides need the check, and whichever comes first runs it.
    let shared = OnceLock::new();
    let checked = || {
        let check = || library_check::check(session, unit, job, preprocessed);
        shared.get_or_init(check).as_ref().map_err(Clone::clone)
    };
    let compile_host = || {
        let front_end = job.run_host_front_end()?;
        let host = host_side(unit, job, &front_end, checked()?)?;
        Ok((front_end, host))
    };
    let (device, host) = join(
        || device_side(session, unit, targets, job, preprocessed, checked()?),
        || Some(compile_host()),
    );
    let host: Result<_> = host.unwrap_or_else(compile_host);
    let (front_end, host) = host?;
    let device = device?;
    job.add(front_end);
    let Some(HostSide { code, stub, table }) = host else {
        let blocker = if let DeviceSide::Whole(blocker) = device { blocker } else { None };
        return in_one_object(unit, job, blocker);
    };
    let stub = &Stub::parse(&stub).expect("the host side has read it");
    let triple = session.env.unwatched("TARGET").unwrap_or_default().to_string_lossy();
    let object = |fatbins: &[&[u8]], homes: Vec<Option<Home>>| {
        library_images::object(&triple, &table, fatbins, &homes)
    };
    let kernels = library_choice::kernels(unit, stub)?;
    let device = device.with_each_launchable(stub, &kernels);
    let images = match &device {
        DeviceSide::Shards(file) => {
            let placement = Placement::of(&file.images);
            let fatbins = Vec::from_iter(file.images.iter().map(|image| &image.fatbin[..]));
            object(&fatbins, stub.registered().map(|(it, _)| placement.home(it)).collect())
        }
        DeviceSide::Whole(_) => {
            job.compile_device_code()?;
            object(&[job.fatbin()], stub.registered().map(|(it, _)| Some((0, it))).collect())
        }
    }?;
    Ok(LibraryParts { host: code, symbols: symbols(stub), kernels, device, images })
}

/// It is `None` if a table cannot have all that the stub registers.
fn host_side(
    unit: &Unit,
    job: &ObjectJob,
    front_end: &HostFrontEnd,
    checked: &CheckedFile,
) -> Result<Option<HostSide>> {
    // The IDs differ if a file's first definition is for the host alone, or for the device alone.
    let text = match checked.module_id == front_end.module_id {
        true => checked.stub.clone(),
        false => job.check_device_code(None, Some(front_end))?.0.stub_file,
    };
    let Some(stub) = &Stub::parse(&text).filter(|it| !it.has_other_registrations) else {
        return Ok(None);
    };
    // Two objects with one table would define the same symbols, and the linker takes only one of them.
    let table = format!("cuda_build_{}", Digest::of((front_end.digest(), &text)).short());
    let kernels = library_choice::kernels(unit, stub)?;
    let registration = library_registration::of_table(stub, &kernels, &table);
    let code = job.compile_host_code(Some(front_end), Some(registration))?;
    Ok(Some(HostSide { code, stub: text, table }))
}

fn device_side(
    session: &Session,
    unit: &Unit,
    targets: &[Target],
    job: &ObjectJob,
    preprocessed: &PreprocessedByArch,
    checked: &CheckedFile,
) -> Result<DeviceSide> {
    let Some(references) = &checked.references else {
        return Ok(DeviceSide::Shards(CompiledFile::default()));
    };
    let Some(stub) = &Stub::parse(&checked.stub) else { return Ok(DeviceSide::Whole(None)) };
    let kernels = &library_choice::kernels(unit, stub)?;
    let split = LibrarySplit {
        session,
        unit,
        targets,
        object: job,
        preprocessed,
        references,
        stub,
        kernels,
    };
    match split.build() {
        Ok(mut file) => {
            file.warnings.splice(0..0, references.values().flat_map(|it| it.warnings.clone()));
            file.warnings = diagnostics::distinct(file.warnings);
            Ok(DeviceSide::Shards(file))
        }
        Err(SplitError::Blocked(blocker)) => Ok(DeviceSide::Whole(Some(blocker))),
        Err(SplitError::Fatal(error)) => Err(error),
    }
}

fn symbols(stub: &Stub) -> Vec<String> {
    stub.kernels.iter().map(|kernel| kernel.symbol.to_owned()).collect()
}
