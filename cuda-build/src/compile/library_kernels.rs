//! The manifest's entry for the kernels of a library's file, from the very code that its object embeds.

use super::BuiltUnit;
use super::image::{self, Fatbin, FatbinEntry};
use super::library_choice::LibraryKernel;
use super::variant;
use crate::config::Unit;
use crate::config::targets::Target;
use crate::error::{Error, Result};
use crate::inspect::symbols;
use crate::scheduler::{Label, parallel_map};
use crate::split::{INLINE_DEFINITION, Uses};
use crate::tools::{DeviceCode, Session};
use cuda_model::signature::Signature;
use cuda_model::{Code, ptx};
use std::collections::{BTreeMap, BTreeSet};

/// The variables that start so are string literals and the maths library's tables, which never change.
const FIXED_DATA: [&str; 3] = ["$str", "__unnamed_", "__cudart_"];

/// What host code knows about the kernels of a file.
pub(super) struct HostView<'a> {
    /// By symbol.
    pub signatures: &'a BTreeMap<String, Signature>,
    pub kernels: &'a [LibraryKernel],
}

/// The kernels of `code`, which nvcc's own commands made.
pub(super) fn describe(
    session: &Session,
    unit: &Unit,
    targets: &[Target],
    code: &DeviceCode,
    host: &HostView,
) -> Result<BuiltUnit> {
    let read = |text: &Vec<u8>| {
        let module = ptx::Module::parse(text);
        let module = module.map_err(|it| Error::toolkit("cannot read its PTX").because(it))?;
        let uses = session.cached(("uses", text), || Uses::of(text, &module));
        Ok((module, uses))
    };
    let modules = parallel_map(&code.ptx, session.width(), read)?;
    let label = Label { file: &unit.name, ..Label::default() };
    let mut entries = Vec::new();
    for &target in targets {
        let embedded = code.entries.iter().find(|(code, _)| *code == target.code);
        let ((_, bytes), (module, _)) = embedded
            .zip(modules.iter().find(|(it, _)| it.target == target.virtual_arch))
            .ok_or_else(|| Error::toolkit(format!("cannot find its {} code", target.code)))?;
        entries.push(image::describe(
            session,
            unit,
            label,
            module,
            targets,
            target,
            bytes.clone(),
        )?);
    }
    Ok(describe_images(unit, one_image(code, entries), &modules, host))
}

/// The kernels of `images`, which are assembled from the modules `ptx`, and those that were left out.
pub(super) fn describe_images(
    unit: &Unit,
    images: Vec<Fatbin>,
    ptx: &[(ptx::Module, Uses)],
    host: &HostView,
) -> BuiltUnit {
    let mut by_identity: BTreeMap<_, _> = host
        .signatures
        .iter()
        .map(|(symbol, it)| (symbols::identity(symbol), it.clone()))
        .collect();
    by_identity.extend(ptx.iter().flat_map(|(module, uses)| users_of_variables(module, uses)));
    let mut built = finish(unit, images, host.kernels, |kernel| {
        let why = "host code cannot launch it, so a library cannot bind it; build its file with `compile`";
        by_identity.get(kernel).cloned().unwrap_or_else(|| Signature::Unknown(why.to_owned()))
    });
    let lists = BTreeMap::from_iter(host.kernels.iter().map(|it| (&it.name, &it.left_out_by)));
    for kernel in &mut built.variant.kernels {
        kernel.left_out_by = match lists.get(&kernel.name) {
            Some(&list) => list.clone(),
            None => unit.list_without(&kernel.name),
        };
    }
    built
}

/// The kernels with the symbols `own` in `code`, which is the device link of the library `name`.
pub(super) fn describe_linked(
    session: &Session,
    unit: &Unit,
    name: &str,
    targets: &[Target],
    code: &DeviceCode,
    own: &BTreeSet<&String>,
) -> Result<BuiltUnit> {
    let identities = BTreeSet::from_iter(own.iter().map(|symbol| symbols::identity(symbol)));
    let mut entries = Vec::new();
    for &target in targets.iter().filter(|target| matches!(target.code, Code::Machine(_))) {
        let Some((_, cubin)) = code.entries.iter().find(|(code, _)| *code == target.code) else {
            continue;
        };
        let is_own = |identity: &str| identities.contains(identity);
        let mut entry = FatbinEntry::linked(session, target, cubin.clone(), is_own)?;
        // Another file can have a private kernel of the same name.
        entry.kernels.retain(|kernel| own.contains(&kernel.build.symbol));
        entries.push(entry);
    }
    let why = "its device code is linked with the library's, and a wrapper would load a second copy of \
               all its variables; call a launcher, or build its file with `link_with` and `compile`";
    // The image is named after the library, so that all its files share one.
    let unit = Unit { name: name.to_owned(), ..unit.clone() };
    Ok(finish(&unit, one_image(code, entries), &[], |_| Signature::Unknown(why.to_owned())))
}

/// The image of `code`, if its `entries` have kernels.
fn one_image(code: &DeviceCode, mut entries: Vec<FatbinEntry>) -> Vec<Fatbin> {
    entries.sort_by_key(|entry| entry.target);
    let has_kernels = entries.iter().any(|entry| !entry.kernels.is_empty());
    Vec::from_iter(has_kernels.then(|| Fatbin { entries, fatbin: code.fatbin.clone() }))
}

/// `signature` gives that of the kernel with an identity. Those of `kernels` that were left out are
/// described even without code.
fn finish(
    unit: &Unit,
    images: Vec<Fatbin>,
    kernels: &[LibraryKernel],
    signature: impl Fn(&str) -> Signature,
) -> BuiltUnit {
    let entries = Vec::from_iter(images.iter().flat_map(|image| &image.entries));
    let mut builder = variant::from_entries(&entries, &signature);
    for kernel in kernels.iter().filter(|kernel| kernel.left_out_by.is_some()) {
        builder.declare(&kernel.identity, &kernel.name, signature(&kernel.identity));
    }
    let (variant, fatbins) = builder.finish(&Unit { only: None, ..unit.clone() }, images);
    BuiltUnit { variant, fatbins, ..BuiltUnit::default() }
}

/// The refusal for each kernel of `module` that reaches a device variable, by the kernel's identity.
///
/// The CUDA runtime loads the image for launchers, and a wrapper loads it again. Each load has its own
/// variables.
fn users_of_variables(module: &ptx::Module, uses: &Uses) -> Vec<(String, Signature)> {
    let variables = module.variables.iter().map(|variable| &variable.name);
    let variables = variables.filter(|name| !FIXED_DATA.iter().any(|it| name.starts_with(it)));
    let inline = uses.has_inline_variable.then_some(INLINE_DEFINITION);
    let variables = variables.map(String::as_str).chain(inline);
    let mut variables = BTreeMap::from_iter(variables.map(|name| (symbols::identity(name), name)));
    // Thrust and libcu++ define many objects that no code names.
    variables.retain(|identity, _| uses.is_named(identity));
    let refusal = |entry: &ptx::Entry| {
        let identity = symbols::identity(&entry.name);
        let reached = uses.reach([&identity]).into_iter().find_map(|it| variables.get(it));
        // A call through a pointer can lead anywhere.
        let variable =
            reached.or(variables.values().next().filter(|_| uses.has_function_pointers))?;
        let why = format!(
            "it can reach the device variable `{}`, of which a wrapper and the library's launchers would \
             each have a copy; call a launcher, or build its file with `compile`",
            cuda_model::mangling::name(variable).unwrap_or_else(|| (*variable).to_owned())
        );
        Some((identity.clone(), Signature::Unknown(why)))
    };
    module.entries.iter().filter_map(refusal).collect()
}
