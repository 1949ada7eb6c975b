//! Stores what a build script built, for `cargo kernels vendor` and `cargo kernels signatures`.

use super::cargo::PROVENANCE;
use super::folder::{MANIFEST, images, replace};
use super::prebuilt::{FORMAT, Prebuilt, PrebuiltFile, without_code};
use crate::cache::temporary;
use crate::error::{IoContext, Result};
use cuda_model::manifest::Manifest;
use std::fs;
use std::path::Path;

impl Prebuilt {
    /// Stores in the package at `root` what its build script left in `built`, the folder of its manifest.
    ///
    /// # Errors
    /// If that was not built from source, or a file cannot be read or written.
    pub fn save(self, built: &Path, root: &Path) -> Result<()> {
        let read = |name: &str| fs::read(built.join(name)).io_context("read", &built.join(name));
        let mut manifest = Manifest::from_json(&read(MANIFEST)?).io_context("read", built)?;
        let provenance = serde_json::from_slice(&read(PROVENANCE)?).io_context("read", built)?;
        let path = self.path(root);
        let old = self.open(root).ok().flatten();
        let dir = path.parent().unwrap_or(root);
        fs::create_dir_all(dir).io_context("create", dir)?;
        temporary::clear_abandoned(dir);
        if self == Self::Signatures {
            manifest.modules.iter_mut().for_each(without_code);
        }
        // Host code is never stored, and a library's kernels are of no use without it.
        for library in &mut manifest.libraries {
            library.signatures_only = true;
            library.modules.iter_mut().for_each(without_code);
        }
        for image in images(&manifest) {
            replace(&dir.join(&image.file), &read(&image.file)?)?;
        }
        let mut stored = PrebuiltFile { format: FORMAT, provenance, manifest };
        stored.provenance.values_mut().for_each(|it| it.allow_comment_edits(root));
        replace(&path, &serde_json::to_vec_pretty(&stored).io_context("write", &path)?)?;
        for image in old.iter().flat_map(|old| images(&old.manifest)) {
            if images(&stored.manifest).all(|new| new.file != image.file) {
                _ = fs::remove_file(dir.join(&image.file));
            }
        }
        Ok(())
    }
}
