//! `cargo xtask mistralrs`: builds mistralrs-quant and mistralrs-paged-attn as libraries, and holds their own
//! `extern` blocks against them.

mod blocks;
#[expect(dead_code, reason = "it is the build script of another crate, and is here to be checked")]
mod libraries;

use crate::cargo;
use anyhow::{Result, ensure};
use harness::capture;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

/// What the blocks have wrong, one to a line.
const KNOWN_MISMATCHES: &str = include_str!("mismatches.txt");

#[derive(clap::Args)]
pub struct Args {
    /// The targets, as in CUDAARCHS [default: those of a release build]
    #[arg(long)]
    arch: Option<String>,
}

pub fn run(args: &Args) -> Result<()> {
    let archs = args.arch.as_deref();
    let scratch = tempfile::tempdir()?;
    let started = Instant::now();
    let link_paths = check_blocks(archs)?;
    link_and_start(&link_paths, scratch.path())?;
    let seconds = started.elapsed().as_secs();
    let archs = archs.unwrap_or("the release targets");
    println!("Both libraries build for {archs}, link whole and start ({seconds} s).");
    Ok(())
}

/// Prints each mismatch, and fails unless they are the known ones. It returns the folders to link from.
fn check_blocks(archs: Option<&str>) -> Result<Vec<PathBuf>> {
    let dir = cargo::root().join("target/mistralrs");
    blocks::lay_out(&dir)?;
    let checked = blocks::check(&dir, archs)?;
    checked.mismatches.iter().for_each(|mismatch| println!("{mismatch}"));
    let is_known = checked.mismatches.iter().eq(KNOWN_MISMATCHES.lines());
    ensure!(is_known, "these are not the mismatches in xtask/src/mistralrs/mismatches.txt");
    Ok(checked.link_paths)
}

/// Links every object of both libraries into one program, and runs that, which registers their kernels.
fn link_and_start(link_paths: &[PathBuf], dir: &Path) -> Result<()> {
    std::fs::write(dir.join("main.cpp"), "int main() {}")?;
    let mut link = Command::new("c++");
    link.current_dir(dir).args(["main.cpp", "-o", "main"]);
    link.args(link_paths.iter().map(|path| format!("-L{}", path.display())));
    link.args(["-Wl,--whole-archive", "-lquant", "-lpaged_attn", "-Wl,--no-whole-archive"]);
    capture(link.args(["-lcudart_static", "-ldl", "-lrt", "-lpthread"]))?;
    capture(&mut Command::new(dir.join("main"))).map(drop)
}
