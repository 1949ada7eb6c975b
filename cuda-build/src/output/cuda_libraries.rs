//! Has Cargo link CUDA's libraries, in such a way that the program finds them when Cargo runs it.
//!
//! Cargo puts a folder that a build script names on the loader's path only if it is inside `target/`. It does
//! that for all dependents too, which a linker flag such as `-rpath` would not reach. So the libraries get
//! symbolic links in `OUT_DIR`. Those also supply the name `libcublas.so`, which NVIDIA's wheels lack.

use super::cargo::{CargoOutput, line, tell};
use super::support_code;
use crate::error::{IoContext, Result};
use crate::toolkit::{CudaLibraries, LibraryFile, driver_functions};
use std::fs;
#[cfg(unix)]
use std::os::unix::fs::symlink;
#[cfg(windows)]
use std::os::windows::fs::symlink_file as symlink;
use std::path::{Path, PathBuf};

impl CargoOutput {
    /// Links `libraries` after all that this script has built so far.
    pub fn link_libraries(&self, libraries: &CudaLibraries) -> Result<()> {
        if libraries.linked.is_empty() {
            return Ok(());
        }
        let dir = self.libraries_dir()?;
        tell("rustc-link-search", &format!("native={}", line(&dir)?));
        for LibraryFile { name, path, is_static, .. } in &libraries.linked {
            // A static library of CUDA can have a gigabyte, which must not be copied into the crate.
            let (kind, extension) =
                if *is_static { ("static:-bundle", "a") } else { ("dylib", "so") };
            link_once(path, &dir.join(format!("lib{name}.{extension}")))?;
            tell("rustc-link-lib", &format!("{kind}={name}"));
        }
        for LibraryFile { path, .. } in &libraries.loadable {
            link_once(path, &dir.join(path.file_name().unwrap_or_default()))?;
        }
        Ok(())
    }

    /// Links the driver's functions, as the headers in `include_dir` declare them. See `driver_loader.c`.
    pub fn link_driver(&self, include_dir: &Path) -> Result<()> {
        let mut text = "#define FUNCTIONS(X)".to_owned();
        for (number, symbol) in driver_functions(include_dir)?.iter().enumerate() {
            text += &format!(" \\\n  X({number}, {symbol})");
        }
        let dir = self.libraries_dir()?;
        let source = text + "\n\n" + include_str!("driver_loader.c");
        let object = dir.join("driver_loader.o");
        fs::write(&object, support_code::compile("driver_loader.c", &source)?)
            .io_context("write", &object)?;
        let mut archive = cc::Build::new();
        archive.object(&object).out_dir(&dir);
        archive.try_compile("cuda_build_driver").io_context("make a library of", &object)?;
        tell("rustc-link-lib", "dl");
        Ok(())
    }

    fn libraries_dir(&self) -> Result<PathBuf> {
        let dir = self.dir.join("libraries");
        fs::create_dir_all(&dir).io_context("create", &dir)?;
        Ok(dir)
    }
}

/// An earlier library of this script may have made the link.
fn link_once(file: &Path, link: &Path) -> Result<()> {
    if link.is_symlink() { Ok(()) } else { symlink(file, link).io_context("create", link) }
}
