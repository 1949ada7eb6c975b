//! Installs what the tasks need of CUDA.

use crate::cargo::{cargo, run};
use anyhow::Result;

/// Installs the default toolkit if the machine has none.
pub fn ensure_toolkit() -> Result<()> {
    let find = || cuda_build::Toolkit::find();
    if !find().is_ok_and(|toolkit| toolkit.location.missing.is_none()) {
        run(cargo().args(["kernels", "toolkit", "install"]))?;
    }
    let toolkit = find()?;
    eprintln!("CUDA {} at {}", toolkit.version, toolkit.location.nvcc.display());
    Ok(())
}

/// Adds the libraries `names`, such as `cublas,curand`, to the toolkit, if `cargo kernels` installed that.
pub fn ensure_libraries(names: &str) -> Result<()> {
    let nvcc = cuda_build::Toolkit::find()?.location.nvcc;
    match cuda_build::cli::ManagedToolkits::from_env()?.version_of(&nvcc) {
        Some(version) => {
            run(cargo().args(["kernels", "toolkit", "install", &version, "--with", names]))
        }
        None => Ok(()),
    }
}
