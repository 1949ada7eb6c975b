//! The output folder: `manifest.json` and the fatbins that it names.

use super::Provenance;
use crate::cache::{Digest, Inputs, temporary};
use crate::compile::BuiltUnit;
use crate::compile::library_symbols::Definitions;
use crate::config::{ModuleUnits, Unit};
use crate::error::{IoContext, Result};
use crate::roots::Roots;
use crate::toolkit::Version;
use cuda_model::launcher::Launcher;
use cuda_model::manifest::{Image, Library, Manifest, Module};
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

pub(crate) const MANIFEST: &str = "manifest.json";

/// A module, with the bytes of its variants.
pub(crate) struct OutputModule {
    pub module: Module,
    pub built: Vec<BuiltUnit>,
    pub provenance: Provenance,
}

impl OutputModule {
    pub(super) fn images(&self) -> impl Iterator<Item = (&Image, &[u8])> {
        self.built.iter().flat_map(BuiltUnit::images)
    }
}

/// A library, with the bytes of its kernels.
pub(crate) struct OutputLibrary {
    pub library: Library,
    /// The modules of `library` that have images.
    pub modules: Vec<OutputModule>,
    /// What each of its files was built from, by the file's name.
    pub provenance: BTreeMap<String, Provenance>,
    /// The symbols that it defines, if it was built.
    pub definitions: Definitions,
}

impl OutputLibrary {
    /// The library `name`. `files` has a module for each of its files, with or without kernels.
    pub fn new(name: &str, launchers: Vec<Launcher>, mut files: Vec<OutputModule>) -> Self {
        let provenance = files.iter().map(|it| (it.module.name.clone(), it.provenance.clone()));
        let provenance = provenance.collect();
        files.retain(|file| file.module.variants.iter().any(|it| !it.kernels.is_empty()));
        let modules = files.iter().map(|file| file.module.clone()).collect();
        let library = Library { name: name.to_owned(), launchers, modules, ..Library::default() };
        Self { library, modules: files, provenance, definitions: Definitions::default() }
    }
}

/// Groups the `built` variants of `units` by module. `units` are without the flags of the environment.
pub(crate) fn modules(
    units: &[Unit],
    built: Vec<BuiltUnit>,
    toolkit: Version,
    roots: &Roots,
) -> Vec<OutputModule> {
    let mut built = built.into_iter();
    let group = |units: ModuleUnits| {
        let built = Vec::from_iter(built.by_ref().take(units.variants.len()));
        let inputs = Inputs::union(built.iter().map(|built| &built.inputs));
        let provenance = Provenance::of(units, &inputs, roots);
        OutputModule { module: module(units.common, &built, toolkit), built, provenance }
    };
    ModuleUnits::each(units).map(group).collect()
}

/// The manifest's entry for the variants of one name.
fn module(unit: &Unit, built: &[BuiltUnit], toolkit: Version) -> Module {
    let symbols: String =
        built.iter().flat_map(BuiltUnit::images).map(|(image, _)| &image.symbol[..]).collect();
    Module {
        name: unit.name.clone(),
        toolkit: toolkit.to_string(),
        // Named by content, since the libraries of all crates meet on one link line.
        library: format!("cuda_images_{}", Digest::of_bytes(symbols.as_bytes()).short()),
        requirement: unit.limits.describe(),
        signatures_only: false,
        variants: built.iter().map(|built| built.variant.clone()).collect(),
    }
}

/// Writes the images of `new`, and then `manifest`, which lists them. Returns the hash of that.
pub(super) fn write(dir: &Path, manifest: &Manifest, new: &[OutputModule]) -> Result<Digest> {
    for (image, bytes) in new.iter().flat_map(OutputModule::images) {
        replace(&dir.join(&image.file), bytes)?;
    }
    let path = dir.join(MANIFEST);
    let json = serde_json::to_vec(manifest).io_context("write", &path)?;
    replace(&path, &json)?;
    Ok(Digest::of_bytes(&json))
}

/// Every image that `manifest` lists outside its libraries.
pub(crate) fn images(manifest: &Manifest) -> impl Iterator<Item = &Image> {
    manifest.modules.iter().flat_map(|module| &module.variants).flat_map(|variant| &variant.images)
}

/// The manifest of the last build into `dir`. Another file of that name is not overwritten.
pub(crate) fn earlier(dir: &Path) -> Result<Option<Manifest>> {
    let path = dir.join(MANIFEST);
    let old = fs::read(&path).ok().map(|json| Manifest::from_json(&json)).transpose();
    old.map_err(
        |_| "it is not a manifest that this release reads; remove it, or choose another folder",
    )
    .io_context("replace", &path)
}

/// Writes into a folder of the user's. Of what is there, only the fatbins of the last build are removed.
pub(crate) fn write_standalone(dir: &Path, modules: &[OutputModule]) -> Result<Manifest> {
    let files = |manifest: &Manifest| -> BTreeSet<String> {
        images(manifest)
            .filter(|image| image.is_well_named())
            .map(|image| image.file.clone())
            .collect()
    };
    temporary::clear_abandoned(dir);
    let old = earlier(dir)?;
    let listed = modules.iter().map(|it| it.module.clone()).collect();
    let manifest = Manifest { modules: listed, ..Manifest::default() };
    write(dir, &manifest, modules)?;
    for stale in old.map(|old| &files(&old) - &files(&manifest)).unwrap_or_default() {
        _ = fs::remove_file(dir.join(stale));
    }
    Ok(manifest)
}

/// A build that is killed leaves the old file or the new one, never half of one.
pub(crate) fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    temporary::write(path.parent().unwrap_or(path), path, bytes).io_context("write", path)
}
