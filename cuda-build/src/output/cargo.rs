//! The build script's side: `OUT_DIR` and the lines that Cargo reads.

use super::folder::{self, MANIFEST, OutputLibrary, OutputModule};
use super::watch::Watchlist;
use super::{Provenance, archive};
use crate::cache::Inputs;
use crate::compile::library_symbols::Definitions;
use crate::error::{Error, IoContext, Result};
use crate::roots::Roots;
use cuda_model::manifest::{HASH_VAR, Manifest, PATH_VAR};
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

/// What this process's earlier builds made, which share one manifest. `None` before the first.
static EARLIER: Mutex<Option<ScriptOutput>> = Mutex::new(None);

#[derive(Clone, Default)]
struct ScriptOutput {
    manifest: Manifest,
    /// By the name of a module, or by [`Provenance::key_in_library`].
    provenance: BTreeMap<String, Provenance>,
    definitions: Definitions,
}

/// The file beside the manifest that says what each module was built from.
pub(crate) const PROVENANCE: &str = "provenance.json";

/// The running build script.
pub(crate) struct CargoOutput {
    /// Our folder in `OUT_DIR`.
    pub dir: PathBuf,
    triple: String,
    roots: Roots,
}

impl CargoOutput {
    /// The first build of a run clears what the last run left.
    pub fn start(out_dir: &Path, triple: String, roots: Roots) -> Result<Self> {
        let dir = out_dir.join("cuda-build");
        let mut modules = EARLIER.lock().unwrap();
        if modules.is_none() && dir.exists() {
            fs::remove_dir_all(&dir).io_context("clear", &dir)?;
        }
        modules.get_or_insert_default();
        fs::create_dir_all(&dir).io_context("create", &dir)?;
        Ok(Self { dir, triple, roots })
    }

    /// Adds the files of one `compile` to the manifest, and returns all of that.
    pub fn write(&self, new: &[OutputModule]) -> Result<Manifest> {
        self.extend_manifest(new, |all| {
            for OutputModule { module, provenance, .. } in new {
                let name = &module.name;
                if all.provenance.insert(name.clone(), provenance.clone()).is_some() {
                    let fix = "give one of them a `name` with `file_with`";
                    return Err(Error::config(format!(
                        "{name} is in two builds of this script; {fix}"
                    )));
                }
                all.manifest.modules.push(module.clone());
            }
            Ok(())
        })
    }

    /// Adds a library to the manifest, and returns all of that.
    pub fn write_library(&self, new: &OutputLibrary) -> Result<Manifest> {
        self.extend_manifest(&new.modules, |all| {
            let name = &new.library.name;
            if all.manifest.library(name).is_some() {
                return Err(Error::config(format!(
                    "this script builds two libraries called `{name}`; give each its own name"
                )));
            }
            all.definitions.add(&new.definitions)?;
            all.manifest.libraries.push(new.library.clone());
            all.manifest.libraries.sort_by(|a, b| a.name.cmp(&b.name));
            for (file, provenance) in &new.provenance {
                all.provenance.insert(Provenance::key_in_library(name, file), provenance.clone());
            }
            Ok(())
        })
    }

    /// Writes the images of `new`, and the manifest of the earlier builds after `extend` has added to it.
    fn extend_manifest(
        &self,
        new: &[OutputModule],
        extend: impl FnOnce(&mut ScriptOutput) -> Result<()>,
    ) -> Result<Manifest> {
        let mut earlier = EARLIER.lock().unwrap();
        let mut all = earlier.clone().unwrap_or_default();
        extend(&mut all)?;
        for finished in new.iter().filter(|finished| finished.images().next().is_some()) {
            let name = &finished.module.library;
            let (file, bytes) = archive::library(name, &self.triple, finished.images())?;
            folder::replace(&self.dir.join(file), &bytes)?;
        }
        // Stored modules come with no inputs, so only this shows where a new header would outdate one.
        let mut list = Watchlist::new(&self.roots, &self.dir);
        let is_new = |name: &String| earlier.iter().all(|it| !it.provenance.contains_key(name));
        let added = all.provenance.iter().filter(|(name, _)| is_new(name));
        let absent = added.flat_map(|(_, provenance)| provenance.absent());
        for path in absent.map(|path| self.roots.absolute(path)) {
            // A folder that has appeared since, and holds no header so far, can still get one.
            if path.is_dir() { list.add(path) } else { list.add_missing(path) }
        }
        self.tell_paths(list)?;
        let hash = folder::write(&self.dir, &all.manifest, new)?;
        let path = self.dir.join(PROVENANCE);
        folder::replace(&path, &serde_json::to_vec(&all.provenance).io_context("write", &path)?)?;
        let manifest = earlier.insert(all).manifest.clone();
        tell("rustc-link-search", &format!("native={}", line(&self.dir)?));
        tell("rustc-env", &format!("{PATH_VAR}={}", line(&self.dir.join(MANIFEST))?));
        tell("rustc-env", &format!("{HASH_VAR}={hash}"));
        Ok(manifest)
    }

    /// Has Cargo run the script again when any of these changes.
    pub fn watch(
        &self,
        roots: &Roots,
        inputs: &Inputs,
        others: Vec<PathBuf>,
        vars: &[&str],
    ) -> Result<()> {
        let mut list = Watchlist::new(roots, &self.dir);
        list.add_inputs(inputs);
        others.into_iter().for_each(|path| list.add(path));
        self.tell_paths(list)?;
        vars.iter().for_each(|var| tell("rerun-if-env-changed", var));
        Ok(())
    }

    fn tell_paths(&self, list: Watchlist) -> Result<()> {
        for path in list.finish() {
            let inside = path
                .strip_prefix(&self.roots.root)
                .ok()
                .filter(|rest| !rest.as_os_str().is_empty());
            tell("rerun-if-changed", line(inside.unwrap_or(&path))?);
        }
        Ok(())
    }

    /// Has Cargo link the CUDA runtime, which is in one of `dirs`. The static one lets a program start
    /// where there is no CUDA.
    pub fn link_runtime(
        &self,
        dirs: &[PathBuf],
        is_relocatable: bool,
        is_shared: bool,
    ) -> Result<()> {
        for dir in dirs {
            tell("rustc-link-search", &format!("native={}", line(dir)?));
        }
        let device = is_relocatable.then_some("static=cudadevrt");
        let host: &[_] = if is_shared {
            &["dylib=cudart"]
        } else {
            &["static=cudart_static", "dl", "rt", "pthread"]
        };
        device.iter().chain(host).for_each(|library| tell("rustc-link-lib", library));
        Ok(())
    }

    pub fn warn(&self, message: &str) {
        // Each line gets its own prefix, so that no text can pass for an instruction.
        message.split(['\n', '\r']).for_each(|line| tell("warning", line));
    }
}

pub(super) fn tell(key: &str, value: &str) {
    println!("cargo::{key}={value}");
}

pub(super) fn line(path: &Path) -> Result<&str> {
    path.to_str().filter(|text| !text.contains(['\n', '\r'])).ok_or_else(|| {
        Error::config(format!(
            "Cargo cannot be told about {path:?}, which has a line break or is not UTF-8; rename it"
        ))
    })
}
