//! Joins the symbols of a library's objects, and finds those that are defined twice. Pure.

use crate::config::Unit;
use crate::error::{Error, Result};
use crate::inspect::{Export, symbols};
use crate::signatures::HostSignatures;
use cuda_model::launcher::{Launcher, LauncherSignature};
use cuda_model::mangling;
use std::collections::BTreeMap;

/// The namespaces of the standard library and the toolkit, whose code no macro of a variant changes.
const LIBRARY_NAMESPACES: [&str; 6] =
    ["std", "thrust", "cub", "cuda", "dim3", "cooperative_groups"];

/// The launchers of all `units`, whose objects have `signatures`, sorted by name.
pub(crate) fn launchers(
    units: &[Unit],
    signatures: &[&HostSignatures],
    warnings: &mut Vec<String>,
) -> Result<Vec<Launcher>> {
    check_exports(units, signatures, warnings)?;
    let mut by_name = BTreeMap::<&String, Launcher>::new();
    for launcher in signatures.iter().flat_map(|object| &object.launchers) {
        let first = by_name.entry(&launcher.name).or_insert_with(|| launcher.clone());
        if !have_one_type(&first.signature, &launcher.signature) {
            first.signature = LauncherSignature::Unknown(format!(
                "{}:{} and {}:{} define it with different types; remove one",
                first.file, first.line, launcher.file, launcher.line
            ));
        }
    }
    Ok(by_name.into_values().collect())
}

fn have_one_type(first: &LauncherSignature, second: &LauncherSignature) -> bool {
    match (first, second) {
        (LauncherSignature::Known(a), LauncherSignature::Known(b)) => {
            a.params.iter().map(|it| &it.ty).eq(b.params.iter().map(|it| &it.ty))
                && a.result.ty == b.result.ty
                && a.is_variadic == b.is_variadic
        }
        _ => matches!(first, LauncherSignature::Unknown(_)),
    }
}

/// A linker takes from an archive only the objects that it needs, so it may not notice a second definition.
fn check_exports(
    units: &[Unit],
    signatures: &[&HostSignatures],
    warnings: &mut Vec<String>,
) -> Result<()> {
    let mut definers = BTreeMap::<&String, Vec<(&Unit, &Export)>>::new();
    for (unit, object) in units.iter().zip(signatures) {
        for export in &object.exports {
            let earlier = definers.entry(&export.symbol).or_default();
            let name = || mangling::declaration(&export.symbol).unwrap_or(export.symbol.clone());
            if let Some((sibling, _)) = earlier.iter().find(|(other, _)| other.name == unit.name)
                && !is_from_library(export)
            {
                return Err(Error::config(format!(
                    "{}: the variants {} and {} both define `{}`, and a program can have only one. \
                     Put the variant's values into each launcher's name, and all else into an anonymous namespace",
                    unit.name,
                    sibling.choice,
                    unit.choice,
                    name()
                )));
            }
            if let Some((other, _)) = earlier.iter().find(|(_, other)| !other.is_weak)
                && !export.is_weak
                && !export.symbol.contains("__device_stub_")
            {
                warnings.push(format!(
                    "{}: warning: `{}` is defined here and in {}, so the link fails or takes either; remove one",
                    unit.title(),
                    name(),
                    other.title()
                ));
            }
            earlier.push((unit, export));
        }
    }
    Ok(())
}

/// The symbols of the user's code in some libraries.
#[derive(Clone, Default)]
pub(crate) struct Definitions(BTreeMap<String, Vec<Definition>>);

#[derive(Clone)]
struct Definition {
    library: String,
    path: String,
    is_weak: bool,
}

impl Definitions {
    /// Those of the `library` whose `units` gave objects with `signatures`.
    pub fn of(library: &str, units: &[Unit], signatures: &[&HostSignatures]) -> Self {
        let mut all = Self::default();
        for (unit, object) in units.iter().zip(signatures) {
            for export in object.exports.iter().filter(|export| !is_from_library(export)) {
                all.0.entry(export.symbol.clone()).or_default().push(Definition {
                    library: library.to_owned(),
                    path: unit.path.clone(),
                    is_weak: export.is_weak,
                });
            }
        }
        all
    }

    /// Adds those of another library of the same program, in which each symbol can have only one meaning.
    ///
    /// Two files may share inline code from a header. One file in two libraries is there for its different settings.
    pub fn add(&mut self, other: &Self) -> Result<()> {
        for (symbol, added) in &other.0 {
            let known = self.0.entry(symbol.clone()).or_default();
            let mut pairs = known.iter().flat_map(|old| added.iter().map(move |new| (old, new)));
            let clash =
                pairs.find(|(old, new)| old.path == new.path || !(old.is_weak || new.is_weak));
            if let Some((old, new)) = clash {
                return Err(Error::config(format!(
                    "`{}` is defined by {} in the library `{}` and by {} in `{}`, and a program can have only one. \
                     Rename one of them, or put it into an anonymous namespace",
                    mangling::declaration(symbol).unwrap_or(symbol.clone()),
                    old.path,
                    old.library,
                    new.path,
                    new.library
                )));
            }
            known.extend_from_slice(added);
        }
        Ok(())
    }
}

/// Whether `export` is inline code of the standard library or the toolkit, or a helper of a compiler.
fn is_from_library(export: &Export) -> bool {
    let symbol = &export.symbol;
    // nvcc gives every relocatable object the same weak `hostRef` tables.
    if symbol.starts_with("__cuda") || (export.is_weak && symbol.starts_with("hostRef")) {
        return true;
    }
    // Tables of types, and static variables with their guards, have the name of their owner after these.
    let owner = ["_ZTI", "_ZTS", "_ZTV", "_ZGVZ", "_ZGV", "_ZZ"]
        .iter()
        .find_map(|start| symbol.strip_prefix(start))
        .map_or_else(|| symbol.clone(), |rest| format!("_Z{rest}"));
    // `S` starts each abbreviation for a name in `std`.
    let is_std = ["_ZS", "_ZNS", "_ZNKS", "_Znw", "_Zdl"].iter().any(|it| owner.starts_with(it));
    let outermost = symbols::path(&owner).first().copied().unwrap_or_default();
    let is_reserved = outermost.starts_with("__") || outermost.starts_with("DW.ref.");
    export.is_weak && (is_std || is_reserved || LIBRARY_NAMESPACES.contains(&outermost))
}
