//! The `cargo kernels` command.

mod build;
mod cache;
mod toolkit;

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
    /// Show or clear the build cache
    Cache(cache::Args),
    /// Manage CUDA toolkits in your cache folder
    #[command(subcommand)]
    Toolkit(toolkit::Command),
}

fn main() -> ExitCode {
    let Cargo::Kernels(command) = Cargo::parse();
    let result = match command {
        Command::Build(args) => build::run(args),
        Command::Cache(args) => cache::run(args),
        Command::Toolkit(command) => toolkit::run(command),
    };
    result.map_or_else(
        |error| {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
