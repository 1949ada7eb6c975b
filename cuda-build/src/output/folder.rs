//! The output folder: `manifest.json` and the fatbins that it names.

use crate::cache::Key;
use crate::config::Unit;
use crate::error::{IoContext, Result};
use crate::pipeline::Built;
use crate::toolkit::Version;
use cuda_model::manifest::{FORMAT, Manifest, Module};
use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

pub(super) const MANIFEST: &str = "manifest.json";

/// Gathers the variants of each name. `built` is in the order of `units`.
pub(crate) fn modules<'a>(
    units: &[Unit],
    built: &'a [Built],
    toolkit: Version,
) -> Vec<(Module, &'a [Built])> {
    let mut rest = built;
    let module = |units: &[Unit]| {
        let own = rest.split_off(..units.len()).unwrap_or_default();
        let symbols: String =
            own.iter().flat_map(Built::images).map(|(image, _)| &image.symbol[..]).collect();
        let module = Module {
            name: units[0].name.clone(),
            toolkit: toolkit.to_string(),
            // Named by content, since the libraries of all crates meet on one link line.
            library: format!("cuda_images_{}", Key::of_bytes(symbols.as_bytes()).short()),
            requirement: units[0].limits.describe(),
            variants: own.iter().map(|built| built.variant.clone()).collect(),
        };
        (module, own)
    };
    units.chunk_by(|a, b| a.name == b.name).map(module).collect()
}

/// Writes the images of `built`, and then a manifest of `modules`. Returns that and its hash.
pub(super) fn write(dir: &Path, modules: Vec<Module>, built: &[Built]) -> Result<(Manifest, Key)> {
    for (image, bytes) in built.iter().flat_map(Built::images) {
        replace(&dir.join(&image.file), bytes)?;
    }
    let (manifest, path) = (Manifest { format: FORMAT, modules }, dir.join(MANIFEST));
    let json = serde_json::to_vec(&manifest).doing("write", &path)?;
    replace(&path, &json)?;
    Ok((manifest, Key::of_bytes(&json)))
}

/// Writes into a folder of the user's. Of what is there, only the fatbins of the last build are removed.
pub(crate) fn write_standalone(
    dir: &Path,
    modules: Vec<Module>,
    built: &[Built],
) -> Result<Manifest> {
    let files = |manifest: &Manifest| -> BTreeSet<String> {
        let variants = manifest.modules.iter().flat_map(|module| &module.variants);
        variants.flat_map(|variant| &variant.images).map(|image| image.file.clone()).collect()
    };
    let old = fs::read(dir.join(MANIFEST)).ok().map(|json| Manifest::from_json(&json)).transpose();
    let old = old
        .map_err(|why| format!("{why}, or choose another folder"))
        .doing("replace", &dir.join(MANIFEST))?;
    let (manifest, _) = write(dir, modules, built)?;
    for stale in old.map(|old| &files(&old) - &files(&manifest)).unwrap_or_default() {
        if stale.ends_with(".fatbin") && Path::new(&stale).file_name() == Some(stale.as_ref()) {
            _ = fs::remove_file(dir.join(stale));
        }
    }
    Ok(manifest)
}

/// A build that is killed leaves the old file or the new one, never half of one.
pub(super) fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    let partial = path.with_extension(format!("{}.partial", std::process::id()));
    let written = fs::write(&partial, bytes).and_then(|()| fs::rename(&partial, path));
    written.inspect_err(|_| _ = fs::remove_file(&partial)).doing("write", path)
}
