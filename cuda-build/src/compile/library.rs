//! Builds host objects: kernels together with the C++ functions that launch them.

use super::library_object::{self, LibraryObject, or_warning};
use super::linked::{link_options, machine_targets, name_parts};
use super::targets::{self, gencode};
use super::{kernel_choice, library_kernels};
use crate::config::targets::{Request, Target};
use crate::config::{Language, Unit};
use crate::error::{Error, Result};
use crate::scheduler::Label;
use crate::tools::{NvccOutput, ObjectJob, Session};
use cuda_model::Code;

/// The targets of a file in a library. One that has none still gets its lowest, so that its functions
/// exist; their launches then fail on other GPUs.
pub(crate) fn select_targets(
    session: &Session,
    unit: &Unit,
    request: &Request,
    warnings: &mut Vec<String>,
) -> Result<Vec<Target>> {
    let is_plain = unit.linked.is_empty() && unit.expressions().next().is_none();
    if unit.language == Language::Ptx || !is_plain {
        let what = "a library takes no PTX, `constant`, `dynamic_shared_bytes` or `link_with`";
        return Err(Error::config(format!("{}: {what}; build this one with `compile`", unit.name)));
    }
    match targets::select(session, unit, request)? {
        none if none.is_empty() => {
            warnings.extend((!unit.language.is_host()).then(|| targets::no_code_warning(unit)));
            targets::select(session, unit, &Request::lowest())
        }
        targets => Ok(targets),
    }
}

pub(crate) fn compile(session: &Session, unit: &Unit, targets: &[Target]) -> Result<LibraryObject> {
    if unit.relocatable {
        // A target that the link cannot give fails before anything is compiled.
        machine_targets(unit, targets)?;
    }
    let mut targets = targets.to_vec();
    // nvcc takes the launch stubs from the architecture that it hears of last, which must be the highest.
    targets.sort_by_key(|target| target.virtual_arch);
    let mut options = host_options(session, unit)?;
    options.push(if unit.relocatable { "-dc" } else { "-c" }.to_owned());
    // Relocatable code keeps its PTX too. On a later GPU the driver compiles that of each object, and links again.
    let is_lto = |target: Target| unit.lto && matches!(target.code, Code::Machine(_));
    options.extend(targets.iter().map(|&target| gencode(target, is_lto(target))));
    options.dedup();
    match unit.language {
        Language::Cpp => options.push("-x=c++".to_owned()),
        Language::C => options.push("-x=c".to_owned()),
        Language::Cuda | Language::Ptx => {}
    }
    // Host code must see the kernels of those stubs.
    let highest = targets
        .iter()
        .map(|target| target.virtual_arch)
        .max_by_key(|virtual_arch| virtual_arch.number);
    library_object::build(session, &unit.with_host_defines_of(highest), &targets, &options)
}

/// The object that holds the linked device code of the relocatable ones of `units`, if there are any.
/// `targets` and `objects` have those of each unit, and the latter get their kernels here.
pub(crate) fn link(
    session: &Session,
    name: &str,
    units: &[Unit],
    targets: &[Vec<Target>],
    objects: &mut [LibraryObject],
) -> Result<Option<NvccOutput>> {
    let all = units.iter().zip(targets).zip(objects);
    let all = all.map(|((unit, targets), object)| (unit, targets, object));
    let objects = Vec::from_iter(all.filter(|(unit, ..)| unit.relocatable));
    let Some(&(first, ..)) = objects.first() else { return Ok(None) };
    let unit = Unit {
        name: name.to_owned(),
        lto: objects.iter().any(|(unit, ..)| unit.lto),
        ..first.clone()
    };
    let mut targets: Vec<_> =
        objects.iter().flat_map(|(_, targets, _)| targets.iter().copied()).collect();
    targets.sort();
    targets.dedup_by_key(|target| target.code);
    let targets = machine_targets(&unit, &targets)?;
    let options = [host_options(session, &unit)?, link_options(session, &unit, &targets)?].concat();
    let files = objects
        .iter()
        .zip(0..)
        .map(|((.., made), n)| (format!("part{n}.o"), made.output.bytes.clone()))
        .collect();
    let members = Vec::from_iter(objects.iter().map(|(unit, ..)| (*unit).clone()));
    let run = || {
        let mut job = ObjectJob::start(session, &unit, Label::urgent(name), &options, files)?;
        job.compile_device_code()?;
        let host = job.compile_host_code(None, None)?;
        job.finish(host)
    };
    let linked = run().map_err(|error| name_parts(error, &members))?;
    for (member, _, object) in objects {
        let own = object.signatures.kernels.keys().collect();
        let code = &linked.device_code;
        let kernels = library_kernels::describe_linked(session, member, name, &targets, code, &own);
        object.kernels = or_warning(kernels, member, &mut object.output.warnings)?;
        kernel_choice::mark_left_out(member, &mut object.kernels.variant);
    }
    Ok(Some(linked.output))
}

/// Host code is optimised in every profile, so that all profiles share the cache.
fn host_options(session: &Session, unit: &Unit) -> Result<Vec<String>> {
    // A level from any source, in any spelling, reaches the host compiler in this form.
    let plan = session.nvcc.any_plan(&unit.flags)?;
    let is_clang = plan.has_clang();
    let has_level = plan.preprocess.args.iter().any(|arg| arg.starts_with("-O"));
    let options = ["-Xcompiler=-fPIC", "-Xfatbin=-compress-all"]
        .into_iter()
        .chain((!has_level).then_some("-O2"))
        // A host source is compiled from preprocessed text, with the preprocessor's options still there.
        .chain((is_clang && unit.language.is_host()).then_some("-Xcompiler=-Qunused-arguments"));
    Ok(options.map(str::to_owned).collect())
}
