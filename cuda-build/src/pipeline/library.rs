//! A build whose result is a static library with host code.

use super::context::BuildContext;
use super::session::{Feedback, each_unit, or_exit};
use crate::cache::Inputs;
use crate::compile::{self, BuiltUnit, LibraryObject, library, library_symbols};
use crate::config::{Build, Product};
use crate::error::{Error, IoContext, Result};
use crate::output::record::BuildRecord;
use crate::output::{self, CargoOutput, OutputLibrary, failure_hooks};
use crate::scheduler::Timings;
use crate::tools::{NvccOutput, Session};
use cuda_model::manifest::Manifest;
use std::fs;

/// What the build of a library has to say.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct LibraryOutput {
    /// The manifest, which has the library's launchers and kernels, and all that the script built before.
    pub manifest: Manifest,
    /// Each warning once. A build script has passed them to Cargo already.
    pub warnings: Vec<String>,
    /// Where the time went.
    pub timings: Timings,
}

impl Build {
    /// Builds the files, host code included, into the static library `name`, and has Cargo link it and
    /// the CUDA runtime. On an error it prints that and ends the process.
    pub fn compile_library(&self, name: &str) -> LibraryOutput {
        or_exit(self.try_compile_library(name))
    }

    /// As [`compile_library`](Self::compile_library).
    ///
    /// # Errors
    /// As [`try_compile`](Self::try_compile), and outside a build script.
    pub fn try_compile_library(&self, name: &str) -> Result<LibraryOutput> {
        let context = BuildContext::new(self)?;
        let cargo = context
            .cargo
            .as_ref()
            .ok_or_else(|| Error::config("a library can be built from a build script only"))?;
        if name.is_empty()
            || !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-')
        {
            return Err(Error::config(format!(
                "{name:?} is no library name; use letters, digits, `_` and `-`"
            )));
        }
        let mut feedback = Feedback::default();
        // Nothing is linked in a check or in documentation, and a real build fails for lack of the symbols.
        let manifest = match context.prebuilt_library(cargo, name, &mut feedback.warnings)? {
            Some(manifest) => manifest,
            None => context.with_feedback(&mut feedback, |session, feedback| {
                run_stages(&context, session, cargo, name, feedback)
            })?,
        };
        Ok(LibraryOutput { manifest, warnings: feedback.warnings, timings: feedback.timings })
    }
}

/// Builds the library `name`.
fn run_stages(
    context: &BuildContext,
    session: &Session,
    cargo: &CargoOutput,
    name: &str,
    Feedback { warnings, timings }: &mut Feedback,
) -> Result<Manifest> {
    // 1. Decide what is built, and for which targets.
    let mut units = context.units(Product::Library)?;
    let cuda_libraries = context.find_libraries(session, &mut units)?;
    let request = context.request(session)?;
    let select = |unit| library::select_targets(session, unit, &request, warnings);
    let targets = units.iter().map(select).collect::<Result<Vec<_>>>()?;

    // 2. Compile each unit to a host object, and read what that defines.
    let mut objects = each_unit(session, &units, |index| {
        library::compile(session, &units[index], &targets[index])
    })?;

    // 3. Link the device code of the relocatable ones into one more object.
    let linked = library::link(session, name, &units, &targets, &mut objects)?;
    let is_relocatable = linked.is_some();

    // 4. Check the symbols, and every kernel against the limits of its targets and its budget.
    let signatures = Vec::from_iter(objects.iter().map(|object| &object.signatures));
    let launchers = library_symbols::launchers(&units, &signatures, warnings)?;
    let definitions = library_symbols::Definitions::of(name, &units, &signatures);
    let mut members = Vec::new();
    let mut built = Vec::new();
    for (unit, LibraryObject { output, images, kernels, .. }) in units.iter().zip(objects) {
        timings.unsplit.extend(kernels.unsplit.clone().map(|why| (unit.title(), why)));
        built.push(BuiltUnit { inputs: output.inputs.clone(), ..kernels });
        members.push((unit.path.as_str(), output));
        if !images.is_empty() {
            members.push((&unit.path, NvccOutput { bytes: images, ..NvccOutput::default() }));
        }
    }
    members.extend(linked.map(|output| ("device-link", output)));
    warnings.extend(members.iter().flat_map(|(_, output)| output.warnings.clone()));
    warnings.extend(compile::check_limits(session, &units, &built)?);

    // 5. Put the objects into an archive, with the hooks that note failed launches.
    let hooks = failure_hooks::install(members.iter_mut().map(|(_, it)| &mut it.bytes).collect())?;
    members.push(("failure-hooks", NvccOutput { bytes: hooks.object, ..NvccOutput::default() }));
    write_archive(cargo, name, &members)?;

    // 6. Tell Cargo what to link, and what the library depends on.
    context.link_libraries(cargo, &cuda_libraries)?;
    let library_dirs = units.first().map(|unit| session.library_dirs(unit)).transpose()?;
    cargo.link_runtime(
        &library_dirs.unwrap_or_default(),
        is_relocatable,
        context.build.shared_cudart,
    )?;
    let inputs = Inputs::union(members.iter().map(|(_, output)| &output.inputs));
    context.watch(session, cargo, &units, &inputs)?;

    // 7. Add it to the manifest, and record the settings for `cargo kernels verify`.
    let declared = context.declared_units(Product::Library)?;
    let files = output::modules(&declared, built, session.nvcc.toolkit.version, &context.roots);
    let mut output = OutputLibrary::new(name, launchers, files);
    output.library.uses_per_thread_stream = hooks.uses_per_thread_stream;
    output.definitions = definitions;
    let manifest = cargo.write_library(&output)?;
    BuildRecord::new(context.build, session, &units, &targets, Some(name)).append_to(&cargo.dir)?;
    Ok(manifest)
}

/// Each of `members` is the path of a source with its object. A linker's messages name the member, so
/// that is called after the source.
fn write_archive(cargo: &CargoOutput, name: &str, members: &[(&str, NvccOutput)]) -> Result<()> {
    let mut archive = cc::Build::new();
    for (number, (source, object)) in members.iter().enumerate() {
        let source = source.rsplit('/').next().unwrap_or(source);
        let source = source.replace(|c: char| !c.is_alphanumeric() && !".-".contains(c), "_");
        let path = cargo.dir.join(format!("{name}-{number}-{source}.o"));
        fs::write(&path, &object.bytes).io_context("write", &path)?;
        archive.object(path);
    }
    archive
        .cpp(true)
        .out_dir(&cargo.dir)
        .try_compile(name)
        .io_context("make the library", name.as_ref())
}
