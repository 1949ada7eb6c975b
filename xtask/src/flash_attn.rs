//! `cargo xtask flash-attn`: builds all of candle-flash-attn with a kernel list, and its tests for a GPU.

use crate::cargo::{self, cargo, executables};
use crate::toolkit::ensure_libraries;
use crate::{bundle, sets};
use anyhow::{Context, Result};
use harness::crates::by_path;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

#[derive(clap::Args)]
pub struct Args {
    /// The kernel list; `xtask/flash-attn` has those of the two test programs
    list: PathBuf,
    /// The one target
    #[arg(long, default_value_t = 90)]
    arch: u32,
}

pub fn run(args: &Args) -> Result<()> {
    ensure_libraries("cublas,curand,nvrtc")?;
    let dir = cargo::root().join("target/flash-attn");
    lay_out(&dir)?;
    let mut build = cargo();
    build.current_dir(&dir).args(["build", "--tests"]).envs(toolkit_variables()?);
    build.env("CUDA_COMPUTE_CAP", args.arch.to_string());
    build.env("CUDAARCHS", format!("{}-real", args.arch));
    build.env("CUDA_BUILD_KERNELS", std::path::absolute(&args.list)?);
    build.env("CUTLASS_INCLUDE", corpus::cutlass()?);
    let started = Instant::now();
    let built = executables(&mut build)?;
    println!("Built in {:.0} s. On a GPU, run:", started.elapsed().as_secs_f64());
    for (artifact, program) in built.iter().filter(|(it, _)| it.target.is_test()) {
        let copy = cargo::root().join("gpu-bundle").join(&artifact.target.name);
        bundle::add(program, &copy)?;
        println!("{}", copy.display());
    }
    Ok(())
}

/// The variables with which candle's own build scripts find the toolkit and its libraries.
fn toolkit_variables() -> Result<Vec<(String, String)>> {
    let exports = harness::capture(cargo().args(["kernels", "toolkit", "env"]))?;
    let script =
        format!("{exports}\nenv | grep -E '^(CUDA_(HOME|PATH|ROOT)|NVCC|(LIBRARY_)?PATH)='");
    let printed = harness::capture(Command::new("sh").args(["-c", &script]))?;
    let pairs = printed.lines().filter_map(|line| line.split_once('='));
    Ok(pairs.map(|(name, value)| (name.to_owned(), value.to_owned())).collect())
}

/// The crate with another build script, a checked `extern` block, and one more test program.
fn lay_out(dir: &Path) -> Result<()> {
    let original = corpus::source("candle-flash-attn", "0.11.1")?;
    let overlay = cargo::root().join("xtask/flash-attn");
    if !dir.join("kernels").exists() {
        sets::copy_sources(&original.join("kernels"), &dir.join("kernels"))?;
    }
    let files = [
        (&original, "src/lib.rs"),
        (&original, "src/ffi.rs"),
        (&original, "tests/flash_attn_tests.rs"),
        (&overlay, "tests/llama.rs"),
        (&overlay, "build.rs"),
    ];
    for (from, name) in files {
        let text = fs::read_to_string(from.join(name)).context(name)?;
        let checked = "#[cuda_rt::launcher(\"flashattention\")] extern \"C\" {";
        cargo::write_if_changed(&dir.join(name), &text.replace("extern \"C\" {", checked))?;
    }
    let manifest = format!(
        "[workspace]\n[package]\nname = \"candle-flash-attn\"\nedition = \"2021\"\n\
         [build-dependencies]\ncuda-build = {{ {} }}\n\
         [dependencies]\ncuda-kernel-rt = {{ {} }}\nhalf = {{ version = \"2\", features = [\"num-traits\"] }}\n\
         candle = {{ package = \"candle-core\", version = \"=0.11.1\", features = [\"cuda\"] }}\n\
         [dev-dependencies]\nanyhow = \"1\"\ncandle-nn = {{ version = \"=0.11.1\", features = [\"cuda\"] }}\n\
         [profile.dev]\ndebug = false\n",
        by_path("cuda-build"),
        by_path("cuda-rt"),
    );
    cargo::write_if_changed(&dir.join("Cargo.toml"), &manifest)
}
