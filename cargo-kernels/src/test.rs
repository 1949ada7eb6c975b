//! `cargo kernels test`.

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use cuda_rt::Device;
use std::env;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

#[derive(clap::Args)]
pub struct Args {
    /// Run each GPU test under this tool of compute-sanitizer, and fail it on a finding
    #[arg(long, value_enum, value_name = "TOOL")]
    sanitize: Option<Tool>,
    /// Run this test executable instead of `cargo test`, as on a machine without Rust
    #[arg(long, value_name = "PATH")]
    executable: Option<PathBuf>,
    /// Arguments for `cargo test`, or for the executable
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    args: Vec<OsString>,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Tool {
    /// Accesses that are out of bounds or misaligned
    Memcheck,
    /// Races in shared memory
    Racecheck,
    /// Reads of device memory that nothing wrote
    Initcheck,
    /// Wrong uses of barriers
    Synccheck,
}

pub fn run(Args { sanitize, executable, args }: Args) -> Result<()> {
    // clap drops a `--` that comes first, and Cargo needs it.
    let before_args = env::args_os().rev().nth(args.len());
    let separator = before_args.filter(|it| it == "--" && executable.is_none());
    let mut command = executable.map_or_else(|| crate::cargo("test"), Command::new);
    // libtest can only ignore a test at build time, so the build is told what is here.
    let gpus = architectures()?;
    if gpus.is_empty() {
        ensure!(sanitize.is_none(), "--sanitize needs a GPU, and the driver has none");
        eprintln!("There is no GPU here, so the GPU tests are reported as ignored.");
    }
    command.env("CUDA_GPU_TESTS", if gpus.is_empty() { "ignore" } else { &gpus });
    if let Some(tool) = sanitize {
        command.env("CUDA_RT_SANITIZE", format!("{tool:?}").to_lowercase());
        command.env("PATH", path_with_sanitizer()?);
    }
    let status = command.args(separator).args(args).status();
    let status =
        status.with_context(|| format!("cannot run {}", command.get_program().display()))?;
    ensure!(status.success(), "the tests failed");
    Ok(())
}

/// That of each GPU, as in `90,90`. A driver that is there but broken is an error.
fn architectures() -> Result<String> {
    let count =
        Device::count().or_else(|error| if error.is_no_gpu() { Ok(0) } else { Err(error) })?;
    let arch = |ordinal| Ok(Device::new(ordinal)?.compute_capability().arch().to_string());
    Ok((0..count).map(arch).collect::<Result<Vec<_>>>()?.join(","))
}

/// `PATH`, and then the toolkit's programs if compute-sanitizer is not on it.
fn path_with_sanitizer() -> Result<OsString> {
    let mut folders = Vec::from_iter(env::split_paths(&env::var_os("PATH").unwrap_or_default()));
    let has_it = |folder: &PathBuf| {
        folder.join("compute-sanitizer").with_extension(env::consts::EXE_EXTENSION).is_file()
    };
    if !folders.iter().any(has_it) {
        let toolkit = cuda_build::Build::new().out_dir("").toolkit().ok();
        let folder = toolkit.map(|it| it.location.nvcc.with_file_name("")).filter(has_it);
        folders.push(folder.context("compute-sanitizer is neither on PATH nor beside nvcc; install NVIDIA's package cuda-sanitizer-api")?);
    }
    Ok(env::join_paths(folders)?)
}
