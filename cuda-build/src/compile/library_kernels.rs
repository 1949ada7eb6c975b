//! The manifest's entry for the kernels of a library's file, from the very code that its object embeds.

use super::BuiltUnit;
use super::image::{self, Fatbin, FatbinEntry};
use super::library_choice::LibraryKernel;
use super::variant;
use crate::config::Unit;
use crate::config::targets::Target;
use crate::error::{Error, Result};
use crate::inspect::symbols;
use crate::scheduler::Label;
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
    let modules = code.ptx.iter().map(|text| parse(text).map(|module| (module.target, module)));
    let modules = modules.collect::<Result<BTreeMap<_, _>>>()?;
    let label = Label { file: &unit.name, ..Label::default() };
    let mut entries = Vec::new();
    for &target in targets {
        let embedded = code.entries.iter().find(|(code, _)| *code == target.code);
        let ((_, bytes), module) = embedded
            .zip(modules.get(&target.virtual_arch))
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
    describe_images(unit, one_image(code, entries), &code.ptx, host)
}

/// The kernels of `images`, which are assembled from the modules `ptx`, and those that were left out.
pub(super) fn describe_images(
    unit: &Unit,
    images: Vec<Fatbin>,
    ptx: &[Vec<u8>],
    host: &HostView,
) -> Result<BuiltUnit> {
    let mut by_identity: BTreeMap<_, _> = host
        .signatures
        .iter()
        .map(|(symbol, it)| (symbols::identity(symbol), it.clone()))
        .collect();
    for text in ptx {
        by_identity.extend(users_of_variables(text, &parse(text)?));
    }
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
    Ok(built)
}

fn parse(text: &[u8]) -> Result<ptx::Module> {
    ptx::Module::parse(text).map_err(|error| Error::toolkit("cannot read its PTX").because(error))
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
fn users_of_variables(text: &[u8], module: &ptx::Module) -> Vec<(String, Signature)> {
    let variables = module.variables.iter().map(|variable| &variable.name);
    let variables = variables.filter(|name| !FIXED_DATA.iter().any(|it| name.starts_with(it)));
    // Thrust and libcu++ define many objects that no code names, and reading all code is slow.
    let code = String::from_utf8_lossy(text);
    let variables = variables.filter(|name| code.matches(name.as_str()).nth(1).is_some());
    let inline = has_inline_variable(&code).then_some(INLINE_DEFINITION);
    let variables = variables.map(String::as_str).chain(inline);
    let variables = BTreeMap::from_iter(variables.map(|name| (symbols::identity(name), name)));
    if variables.is_empty() {
        return Vec::new();
    }
    let uses = Uses::of(text, module);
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

/// Whether an `asm` statement of `code` defines a variable, which the module's outline does not list.
fn has_inline_variable(code: &str) -> bool {
    let blocks = code.split("// begin inline asm").skip(1);
    let blocks = blocks.filter_map(|rest| rest.split("// end inline asm").next());
    let mut words = blocks.flat_map(|block| block.split([' ', '\t', '\n', '{', '}', ';', ':']));
    words.any(|word| word.starts_with(".global") || word.starts_with(".const"))
}
