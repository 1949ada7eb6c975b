//! The project's own commands: `cargo xtask --help`.

mod bench;
mod bundle;
mod cargo;
mod differential;
mod flash_attn;
mod launch_bench;
mod mistralrs;
mod same_code;
mod sets;
mod switch;
mod toolkit;

use anyhow::Result;
use cargo::{cargo, run};
use clap::{Parser, Subcommand};
use std::process::Command;
use toolkit::{ensure_libraries, ensure_toolkit};

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Build an example, print its resources and, where there is a GPU, launch and verify it
    Demo,
    /// Run all tests, the GPU ones where there is a GPU
    Test {
        /// More arguments for `cargo test`
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        args: Vec<String>,
    },
    /// Pack the GPU tests, examples and benchmarks for a machine that has no Rust
    GpuBundle(bundle::Args),
    /// Compare every kernel of a real set with plain nvcc's
    SameCode(same_code::Args),
    /// Split random C++ files, and compare their kernels with plain nvcc's
    Differential(differential::Args),
    /// Build all of candle-kernels with its own build script and with ours
    Candle(switch::Args),
    /// Build the libraries of mistral.rs, and check its own `extern` blocks against them
    Mistralrs(mistralrs::Args),
    /// Build all of candle-flash-attn with a kernel list, and its tests
    FlashAttn(flash_attn::Args),
    /// Measure against the peers
    #[command(subcommand)]
    Bench(Bench),
}

#[derive(Subcommand)]
enum Bench {
    /// Time builds
    Build(bench::Args),
    #[command(hide = true)]
    LibraryScript(bench::library_script::Args),
    /// Time launches, replays, allocations and copies on a GPU
    Launch(launch_bench::Args),
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Demo => {
            ensure_toolkit()?;
            run(cargo().args(["run", "--package", "examples", "--bin", "demo"]))
        }
        Task::Test { .. } => {
            ensure_toolkit()?;
            ensure_libraries("nvrtc")?;
            if std::env::var_os("CUBLAS_TESTS").is_some() {
                ensure_libraries("cublas")?;
            }
            let mut test = cargo();
            if !has_gpu() {
                eprintln!("There is no GPU here, so the GPU tests are reported as ignored.");
                test.env("CUDA_GPU_TESTS", "ignore");
            }
            // As they were typed, since the parser drops a leading `--`.
            let args = std::env::args_os().skip(2);
            run(test.args(["test", "--workspace", "--all-features", "--no-fail-fast"]).args(args))
        }
        Task::GpuBundle(args) => ensure_toolkit().and_then(|()| bundle::run(&args)),
        Task::Candle(args) => ensure_toolkit().and_then(|()| switch::run(&args)),
        Task::Mistralrs(args) => ensure_toolkit().and_then(|()| mistralrs::run(&args)),
        Task::FlashAttn(args) => ensure_toolkit().and_then(|()| flash_attn::run(&args)),
        Task::SameCode(args) => ensure_toolkit().and_then(|()| same_code::run(&args)),
        Task::Differential(args) => ensure_toolkit().and_then(|()| differential::run(&args)),
        Task::Bench(Bench::Build(args)) => ensure_toolkit().and_then(|()| bench::run(&args)),
        Task::Bench(Bench::LibraryScript(args)) => bench::library_script::run(&args),
        Task::Bench(Bench::Launch(args)) => launch_bench::run(&args),
    }
}

/// Whether the driver lists a GPU. A broken one counts, so that its tests fail instead of being ignored.
fn has_gpu() -> bool {
    let listed = harness::capture(Command::new("nvidia-smi").arg("-L"))
        .is_ok_and(|list| list.contains("GPU "));
    listed || std::path::Path::new("/dev/nvidiactl").exists()
}
