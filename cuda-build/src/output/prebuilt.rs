//! Build results that are committed with a crate: its signatures, or its fatbins too.

use super::folder::{OutputLibrary, images};
use super::provenance::{Outdated, Provenance, Tolerance};
use crate::cache::Digest;
use crate::compile::BuiltUnit;
use crate::config::{ModuleUnits, Unit};
use crate::error::{Error, IoContext, Result};
use crate::roots::Roots;
use cuda_model::format::{self, LaterFormat, ReadError};
use cuda_model::manifest::{self, Image, Library, Manifest, Module};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fmt::Display;
use std::fs;
use std::path::{Path, PathBuf};

/// The version of the format that this release writes.
pub(super) const FORMAT: u32 = 1;

/// A kind of result that a crate commits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Prebuilt {
    /// `cuda-signatures.json`, from which documentation and checks get the typed API.
    Signatures,
    /// `cuda-vendor/`, with which users need only a driver.
    Vendor,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct PrebuiltFile {
    pub(super) format: u32,
    pub(super) provenance: BTreeMap<String, Provenance>,
    pub(super) manifest: Manifest,
}

impl Prebuilt {
    /// Its JSON file in the package at `root`.
    pub fn path(self, root: &Path) -> PathBuf {
        root.join(match self {
            Self::Signatures => "cuda-signatures.json",
            Self::Vendor => "cuda-vendor/kernels.json",
        })
    }

    pub(crate) fn command(self) -> &'static str {
        match self {
            Self::Signatures => "`cargo kernels signatures`",
            Self::Vendor => "`cargo kernels vendor`",
        }
    }

    /// What the package at `root` has of this kind.
    pub(crate) fn open(self, root: &Path) -> Result<Option<PrebuiltFile>> {
        let path = self.path(root);
        if !path.exists() {
            return Ok(None);
        }
        let json = fs::read(&path).io_context("read", &path)?;
        self.parse(&path, &json, FORMAT).map(Some)
    }

    /// Reads the `json` of the file `path`, as a release does that writes the format `current`.
    fn parse(self, path: &Path, json: &[u8], current: u32) -> Result<PrebuiltFile> {
        let path = path.display();
        let damaged = |why: &dyn Display| {
            Error::config(format!("{path} is damaged ({why}); run {}", self.command()))
        };
        let later = |later: LaterFormat| {
            Error::config(format!("{path} has {later}; upgrade cuda-build")).caused_by(later)
        };
        let stored = match format::read_json(json, current, |stored: &PrebuiltFile| stored.format) {
            Ok(stored) => stored,
            Err(ReadError::Later(format)) => return Err(later(format)),
            Err(ReadError::Damaged(error)) => return Err(damaged(&error).caused_by(error)),
        };
        format::check(stored.manifest.format, manifest::FORMAT).map_err(later)?;
        if let Some(image) = images(&stored.manifest).find(|image| !image.is_well_named()) {
            return Err(damaged(&format!("no image can be called {:?}", image.file)));
        }
        Ok(stored)
    }
}

impl PrebuiltFile {
    /// The stored modules for `units`, or what has changed since they were stored.
    pub fn modules(
        &self,
        units: &[Unit],
        roots: &Roots,
        tolerance: Tolerance,
    ) -> Result<Vec<(&Module, &Provenance)>, Outdated> {
        let find = |units: ModuleUnits| {
            let name = &units.common.name;
            let module = self.manifest.modules.iter().find(|module| module.name == *name);
            let (module, provenance) = module
                .zip(self.provenance.get(name))
                .ok_or_else(|| Outdated::NewModule(name.clone()))?;
            provenance.change(units, roots, tolerance).map_or(Ok((module, provenance)), Err)
        };
        ModuleUnits::each(units).map(find).collect()
    }

    pub fn library(&self, name: &str) -> Option<&Library> {
        self.manifest.library(name)
    }

    /// Its `library`, or what has changed about the `units` of that since it was stored.
    pub fn up_to_date(
        &self,
        library: &Library,
        units: &[Unit],
        roots: &Roots,
        tolerance: Tolerance,
    ) -> Result<OutputLibrary, Outdated> {
        let start = Provenance::key_in_library(&library.name, "");
        let own = |(key, provenance): (&String, &Provenance)| {
            Some((key.strip_prefix(&start)?.to_owned(), provenance.clone()))
        };
        let provenance = BTreeMap::from_iter(self.provenance.iter().filter_map(own));
        let changed = ModuleUnits::each(units).find_map(|units| {
            let name = &units.common.name;
            match provenance.get(name) {
                Some(provenance) => provenance.change(units, roots, tolerance),
                None => Some(Outdated::NewModule(name.clone())),
            }
        });
        let removed = provenance.keys().find(|name| units.iter().all(|unit| unit.name != **name));
        match changed.or(removed.cloned().map(Outdated::RemovedModule)) {
            Some(change) => Err(change),
            None => Ok(OutputLibrary {
                library: library.clone(),
                modules: Vec::new(),
                provenance,
                definitions: Default::default(),
            }),
        }
    }
}

/// Each variant of `module` with its vendored fatbins.
pub(crate) fn load(module: &Module, root: &Path) -> Result<Vec<BuiltUnit>> {
    let fatbin = |image: &Image| {
        let path = Prebuilt::Vendor.path(root).with_file_name(&image.file);
        let bytes = fs::read(&path).io_context("read", &path)?;
        if bytes.len() != image.bytes || !image.symbol.ends_with(&Digest::of_bytes(&bytes).short())
        {
            return Err(Error::config(format!(
                "{} is damaged; restore it, or run {}",
                path.display(),
                Prebuilt::Vendor.command()
            )));
        }
        Ok(bytes)
    };
    let built = module.variants.iter().map(|variant| {
        let fatbins = variant.images.iter().map(fatbin).collect::<Result<Vec<_>>>()?.concat();
        Ok(BuiltUnit { variant: variant.clone(), fatbins, ..BuiltUnit::default() })
    });
    built.collect()
}

/// Keeps the signatures and figures of `module`.
pub(crate) fn without_code(module: &mut Module) {
    module.signatures_only = true;
    for variant in &mut module.variants {
        variant.images.clear();
        variant.kernels.iter_mut().for_each(|kernel| kernel.image = None);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_next_release_opens_todays_files_and_todays_refuses_its() {
        let parse = |own: u32, of_manifest: u32, current| {
            let manifest = format!(r#"{{"format":{of_manifest},"modules":[]}}"#);
            let json = format!(r#"{{"format":{own},"provenance":{{}},"manifest":{manifest}}}"#);
            Prebuilt::Vendor.parse(Path::new("kernels.json"), json.as_bytes(), current).map(drop)
        };
        parse(FORMAT, manifest::FORMAT, FORMAT + 1).unwrap();
        for later in [
            parse(FORMAT + 1, manifest::FORMAT, FORMAT),
            parse(FORMAT, manifest::FORMAT + 1, FORMAT),
        ] {
            assert!(later.unwrap_err().to_string().ends_with("upgrade cuda-build"));
        }
    }
}
