//! The build script with which the benchmark makes a library.

use anyhow::Result;
use cuda_build::Build;

#[derive(clap::Args)]
pub struct Args {
    #[arg(long)]
    arch: String,
    files: Vec<String>,
    #[arg(last = true)]
    flags: Vec<String>,
}

/// Builds the library, and ends with its timing report.
pub fn run(args: &Args) -> Result<()> {
    let mut build = Build::new();
    args.files.iter().for_each(|file| _ = build.file(file));
    let output = build.archs(&args.arch).flags(&args.flags).try_compile_library("bench")?;
    println!("{}", output.timings);
    Ok(())
}
