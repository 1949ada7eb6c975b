//! Compiles the small C files that this crate adds to a library.

use crate::cache::TempDir;
use crate::error::{IoContext, Result};
use std::fs;
use std::path::Path;

/// The object of `source`, which errors call `name`. The compiler is the C compiler for Cargo's target, which
/// rustc needs for linking anyway.
pub(super) fn compile(name: &str, source: &str) -> Result<Vec<u8>> {
    let name = Path::new(name);
    let folder =
        TempDir::new(&std::env::temp_dir(), "cuda-build-").io_context("make a folder for", name)?;
    let path = folder.path().join(name);
    let object = path.with_extension("o");
    fs::write(&path, source).io_context("write", &path)?;
    let compiler = cc::Build::new()
        .cargo_metadata(false)
        .emit_rerun_if_env_changed(false)
        .warnings(false)
        .debug(false)
        .opt_level(2)
        .pic(true)
        .try_get_compiler()
        .io_context("find a C compiler for", name)?;
    // This comes after `CFLAGS`, where distributions put `-flto`. rustc's linker cannot read such objects.
    let mut command = compiler.to_command();
    command.args(["-fno-lto", "-c"]).arg(&path).arg("-o").arg(&object);
    let output = command.output().io_context("compile", name)?;
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).into_owned())
            .io_context("compile", name);
    }
    fs::read(&object).io_context("read", &object)
}
