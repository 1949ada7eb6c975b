//! Calls to Cargo.

use anyhow::{Context, Result, ensure};
use cargo_metadata::{Artifact, Message};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// The workspace's root.
pub fn root() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))
}

/// Cargo, in the workspace, without the variables that `cargo run` set for this package: build scripts
/// that watch them would run again.
pub fn cargo() -> Command {
    let mut command = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    let is_ours =
        |name: &str| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_");
    for (name, _) in std::env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_ours)) {
        command.env_remove(name);
    }
    command.current_dir(root());
    command
}

/// This program, with the variables that Cargo gives a build script of the package in `dir`.
pub fn as_build_script(dir: &Path, out_dir: &Path) -> Result<Command> {
    let triple = format!("{}-unknown-linux-gnu", std::env::consts::ARCH);
    let mut script = Command::new(std::env::current_exe()?);
    script.current_dir(dir).envs([("CARGO_MANIFEST_DIR", dir), ("OUT_DIR", out_dir)]);
    script.envs([
        ("TARGET", &*triple),
        ("HOST", &triple),
        ("PROFILE", "release"),
        ("OPT_LEVEL", "3"),
    ]);
    Ok(script)
}

/// Leaves an unchanged file alone, so that Cargo does not build it again.
pub fn write_if_changed(path: &Path, text: &str) -> Result<()> {
    if !fs::read_to_string(path).is_ok_and(|old| old == text) {
        fs::create_dir_all(path.with_file_name(""))?;
        fs::write(path, text)?;
    }
    Ok(())
}

pub fn run(command: &mut Command) -> Result<()> {
    let status =
        command.status().with_context(|| format!("cannot run {:?}", command.get_program()))?;
    ensure!(
        status.success(),
        "{:?} {:?} failed",
        command.get_program(),
        Vec::from_iter(command.get_args())
    );
    Ok(())
}

/// Runs a Cargo command that builds, and returns its executables.
pub fn executables(command: &mut Command) -> Result<Vec<(Artifact, PathBuf)>> {
    let output = command
        .arg("--message-format=json-render-diagnostics")
        .stderr(Stdio::inherit())
        .output()?;
    ensure!(output.status.success(), "the build failed");
    let executable = |message| match message {
        Message::CompilerArtifact(artifact) => {
            artifact.executable.clone().map(|path| (artifact, path.into()))
        }
        _ => None,
    };
    Ok(Message::parse_stream(&output.stdout[..]).flatten().filter_map(executable).collect())
}

/// The program `name`: beside this one in a GPU bundle, and otherwise built from the package in `dir`.
pub fn program(name: &str, dir: &str) -> Result<PathBuf> {
    if std::env::var_os("CARGO").is_none() {
        return Ok(std::env::current_exe()?.with_file_name(name));
    }
    let mut build = cargo();
    build.args([
        "build",
        "--quiet",
        "--release",
        "--target-dir",
        "target",
        "--manifest-path",
        &format!("{dir}/Cargo.toml"),
    ]);
    Ok(executables(&mut build)?.pop().with_context(|| format!("{dir} has no program"))?.1)
}
