//! The `cargo kernels` command.

#![deny(clippy::print_stdout, clippy::print_stderr)]

mod asm;
mod build;
mod builds;
mod cache;
mod cargo;
mod check_list;
mod doctor;
mod record;
mod report;
mod store;
mod terminal;
mod test;
mod toolkit;
mod verify;

use clap::{Parser, Subcommand};

use std::process::ExitCode;

#[derive(Parser)]
#[command(name = "cargo", bin_name = "cargo")]
enum Cargo {
    /// Build CUDA kernels and look into them
    #[command(subcommand, version)]
    Kernels(Command),
}

#[derive(Subcommand)]
enum Command {
    /// Compile .cu and .ptx files into fatbins and a manifest, without a crate
    Build(build::Args),
    /// List what each kernel uses, and its occupancy
    Report(report::Args),
    /// Compare the kernels of a workspace, or of some files, with those of plain nvcc
    Verify(verify::Args),
    /// Find the lines of a kernel list that match no kernel of a workspace or its dependencies
    CheckList(check_list::Args),
    /// Show a kernel's machine code or PTX
    Asm(asm::Args),
    /// Show the toolkit, host compiler, driver and GPUs, and the remedy for each problem
    Doctor,
    /// Store the typed API in cuda-signatures.json, for docs.rs and for checks without a toolkit
    Signatures(store::Args),
    /// Store the built kernels in cuda-vendor/, so that users need only a driver
    Vendor(store::Args),
    /// Run tests on the GPUs of this machine, if asked under compute-sanitizer
    Test(test::Args),
    /// Show or clear the build cache
    Cache(cache::Args),
    /// Manage CUDA toolkits in your cache folder
    #[command(subcommand)]
    Toolkit(toolkit::ToolkitAction),
}

fn main() -> ExitCode {
    let Cargo::Kernels(command) = Cargo::parse();
    let result = match command {
        Command::Build(args) => build::run(args),
        Command::Report(args) => report::run(args),
        Command::Verify(args) => verify::run(args),
        Command::CheckList(args) => check_list::run(args),
        Command::Asm(args) => asm::run(args),
        Command::Doctor => doctor::run(),
        Command::Signatures(args) => store::run(args, cuda_build::cli::Prebuilt::Signatures),
        Command::Vendor(args) => store::run(args, cuda_build::cli::Prebuilt::Vendor),
        Command::Test(args) => test::run(args),
        Command::Cache(args) => cache::run(args),
        Command::Toolkit(command) => toolkit::run(command),
    };
    result.map_or_else(
        |error| {
            terminal::note(format_args!("error: {}", terminal::with_causes(&error)));
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
