//! `cargo xtask gpu-bundle`.

use crate::cargo::{self, cargo, executables};
use crate::sets;
use crate::toolkit::ensure_libraries;
use anyhow::{Context, Result};
use harness::capture;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

#[derive(clap::Args)]
pub struct Args {
    /// The targets, for the crates that do not fix their own
    #[arg(long, default_value = "90")]
    arch: String,
    /// Also pack the build benchmark with these sets of kernels, and the sccache on PATH
    #[arg(long, value_delimiter = ',', value_name = "SET")]
    build_bench: Vec<sets::Name>,
    /// Leave out the tests and examples
    #[arg(long)]
    no_tests: bool,
}

pub fn run(args: &Args) -> Result<()> {
    let stage = tempfile::tempdir()?;
    add(&std::env::current_exe()?, &stage.path().join("bin/xtask"))?;
    add_program(stage.path(), "cargo-kernels", "cargo-kernels")?;
    if !args.no_tests {
        // cuBLAS is too large to pack, so the GPU machine needs its own.
        ensure_libraries("cublas")?;
        add_tests(stage.path(), &args.arch)?;
    }
    if !args.build_bench.is_empty() {
        add_build_bench(stage.path(), &args.build_bench)?;
    }
    let dir = cargo::root().join("gpu-bundle");
    fs::create_dir_all(&dir)?;
    fs::write(dir.join("run.sh"), include_str!("run.sh"))?;
    let archive = dir.join("bundle.tar.xz");
    capture(
        Command::new("tar")
            .env("XZ_OPT", "-1 -T0")
            .arg("-cJf")
            .arg(&archive)
            .arg("-C")
            .arg(stage.path())
            .arg("."),
    )?;
    println!(
        "gpu-bundle/ has {} MiB. On the GPU machine: bash gpu-bundle/run.sh",
        archive.metadata()?.len() >> 20
    );
    Ok(())
}

/// The tests of packages with a `[package.metadata.gpu-bundle]` table, less those in its `skip`, and
/// the programs of those packages and of `examples`. Programs named `bench-*` are benchmarks.
fn add_tests(stage: &Path, arch: &str) -> Result<()> {
    let metadata =
        cargo_metadata::MetadataCommand::new().current_dir(cargo::root()).no_deps().exec()?;
    let is_wanted = |package: &&cargo_metadata::Package| {
        package.name == "examples" || !package.metadata["gpu-bundle"].is_null()
    };
    let packages: Vec<_> = metadata.packages.iter().filter(is_wanted).collect();
    let mut build = cargo();
    build.args(["build", "--release", "--all-features", "--bins", "--tests"]);
    build.args(packages.iter().map(|package| format!("--package={}", package.name)));
    build.env("CUBLAS_TESTS", "1");
    for (artifact, path) in executables(build.env("CUDAARCHS", arch).env_remove("CUDA_GPU_TESTS"))?
    {
        let package = packages
            .iter()
            .find(|package| package.id == artifact.package_id)
            .context("another package")?;
        let name = &artifact.target.name;
        let skipped = package.metadata["gpu-bundle"]["skip"].as_array();
        let place = match artifact.profile.test {
            true if artifact.target.is_bin()
                || skipped.is_some_and(|list| list.iter().any(|s| s == name)) =>
            {
                continue;
            }
            true => format!("tests/{}-{name}", package.name),
            false if name.starts_with("bench-") => format!("bin/{name}"),
            false => format!("examples/{name}"),
        };
        add(&path, &stage.join(place))?;
    }
    Ok(())
}

fn add_build_bench(stage: &Path, sets: &[sets::Name]) -> Result<()> {
    add_program(stage, "cudaforge-peer", "xtask/cudaforge-peer")?;
    let sccache = capture(Command::new("sh").args(["-c", "command -v sccache"]))
        .context("sccache is not on PATH")?;
    add(&PathBuf::from(sccache.trim()), &stage.join("bin/sccache"))?;
    add_sources(stage, sets)
}

fn add_sources(stage: &Path, sets: &[sets::Name]) -> Result<()> {
    for (name, version, folder) in sets.iter().filter_map(|set| set.origin()) {
        let to = stage.join(format!("corpus/{name}-{version}/{folder}"));
        sets::copy_sources(&corpus::source(name, version)?.join(folder), &to)?;
    }
    if sets.iter().any(|set| set.needs_cutlass()) {
        sets::copy_sources(
            &corpus::cutlass()?,
            &stage.join("corpus").join(corpus::CUTLASS_FOLDER),
        )?;
    }
    Ok(())
}

fn add_program(stage: &Path, name: &str, dir: &str) -> Result<()> {
    add(&cargo::program(name, dir)?, &stage.join("bin").join(name))
}

/// Copies `program` without its symbols.
pub fn add(program: &Path, to: &Path) -> Result<()> {
    fs::create_dir_all(to.with_file_name(""))?;
    capture(Command::new("strip").arg(program).arg("-o").arg(to)).map(drop)
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;
    use harness::{Project, assert_has};

    /// What `run.sh` says of a bundle with these shell scripts for programs.
    fn run_bundle(programs: &[(&str, &str)]) -> Result<String> {
        let project = Project::new(&[("run.sh", include_str!("run.sh"))]);
        let tools = [("bin/cargo-kernels", r#"exec "$4""#), ("bin/nvidia-smi", "")];
        for (name, body) in tools.iter().chain(programs) {
            project.write(format!("stage/{name}"), format!("#!/bin/sh\n{body}"));
        }
        let script = "chmod -R +x stage && tar -cf bundle.tar.xz -C stage . && bash run.sh";
        capture(Command::new("sh").args(["-c", script]).current_dir(project.path("src")))
    }

    #[test]
    fn only_what_ran_counts_as_passed() {
        let good = ("tests/good", "echo 'test result: ok. 10 passed'");
        let empty = ("tests/empty", "echo 'test result: ok. 0 passed; 3 ignored'");
        let skipped = ("examples/skipped", "echo 'Clusters were not tried.'");
        assert_has(
            &run_bundle(&[good, empty, skipped]).unwrap(),
            &["1 programs passed", "2 not tried in full tests/empty examples/skipped", "0 failed"],
        );
        let error = |programs: &[_]| run_bundle(programs).unwrap_err().to_string();
        assert_has(&error(&[empty, skipped]), &["0 programs passed"]);
        assert_has(&error(&[good, ("tests/broken", "exit 1")]), &["1 failed tests/broken"]);
    }
}
