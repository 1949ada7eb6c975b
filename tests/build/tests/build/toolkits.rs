//! Finding a toolkit and a host compiler.

use crate::trivial;
use cuda_build::Build;
use harness::{assert_has, error, tool};
use std::os::unix::fs::symlink;

/// No setting names a toolkit, and `PATH` starts with `first`.
fn searching(build: &mut Build, first: &[std::path::PathBuf]) {
    ["CUDACXX", "NVCC", "CUDA_HOME", "CUDA_PATH"].iter().for_each(|name| _ = build.env(name, ""));
    let path = std::env::var_os("PATH").unwrap();
    build.env(
        "PATH",
        std::env::join_paths(first.iter().cloned().chain(std::env::split_paths(&path))).unwrap(),
    );
}

#[test]
fn an_explicit_setting_wins_or_fails() {
    assert_has(&error(trivial().1.env("CUDACXX", "/no/nvcc")), &["CUDACXX is set", "/no/nvcc"]);
    assert_has(&error(trivial().1.env("CUDAHOSTCXX", "g++-0")), &["CUDAHOSTCXX", "g++-0"]);
    assert_has(&error(trivial().1.env("CUDACXX", "/bin/true")), &["does not tell its version"]);
}

#[test]
fn a_partial_toolkit_loses_to_a_whole_one() {
    let (project, mut build) = trivial();
    project.write("../part/bin/nvcc.profile", "");
    project.script("part/bin/nvcc", "exit 1");
    let whole = tool("nvcc").unwrap();
    searching(&mut build, &[project.path("part/bin"), whole.with_file_name("")]);
    assert_eq!(build.toolkit().unwrap().location.nvcc, whole);
}

#[test]
fn a_wheel_in_a_virtual_environment_is_found() {
    let (project, mut build) = trivial();
    let bin = "venv/lib/python3.12/site-packages/nvidia/cu13/bin";
    project.write(format!("../{bin}/other"), "");
    let nvcc = project.script(
        &format!("{bin}/nvcc"),
        &format!("exec '{}' \"$@\"", tool("nvcc").unwrap().display()),
    );
    searching(&mut build, &[]);
    build
        .env("PATH", project.path("none"))
        .env("CONDA_PREFIX", "")
        .env("VIRTUAL_ENV", project.path("venv"));
    assert_eq!(build.toolkit().unwrap().location.nvcc, nvcc);
}

#[test]
fn another_spelling_of_its_path_compiles_nothing() {
    let (project, mut build) = trivial();
    build.try_compile().unwrap();
    symlink(tool("..").unwrap(), project.path("kit")).unwrap();
    symlink(tool("nvcc").unwrap(), project.path("nvcc")).unwrap();
    for nvcc in ["kit/bin/nvcc", "nvcc"] {
        assert_eq!(
            build.env("CUDACXX", project.path(nvcc)).try_compile().unwrap().timings.steps.len(),
            0
        );
    }
}

#[test]
fn a_future_release_works() {
    let (project, mut build) = trivial();
    let output = build
        .env("CUDACXX", project.nvcc_through("s/release .*/release 99.9, V99.9.1/"))
        .try_compile()
        .unwrap();
    assert_eq!(output.manifest.modules[0].toolkit, "99.9.1");
}

#[test]
fn too_new_a_host_compiler_gets_its_remedy() {
    let (project, mut build) = trivial();
    build.env("CUDAHOSTCXX", project.script("g++", "exec g++ -w -U__GNUC__ -D__GNUC__=99 \"$@\""));
    let message = error(&build);
    assert_has(
        &Vec::from_iter(message.lines().rev().take(20)).join("\n"),
        &["unsupported GNU version", "CUDAHOSTCXX=g++"],
    );
}

#[test]
fn a_cross_build_uses_the_targets_compiler() {
    let project =
        harness::Project::new(&[("k.cu", "static_assert(CROSS); __global__ void k() {}")]);
    let mut build = project.build().file("k.cu").target("riscv64gc-unknown-linux-gnu").clone();
    assert_has(&error(&build), &["riscv64-linux-gnu-g++", "CUDAHOSTCXX"]);
    project.script("riscv64-linux-gnu-g++", "exec g++ -DCROSS=1 \"$@\"");
    searching(&mut build, &[project.path(""), tool("").unwrap()]);
    assert_eq!(harness::kernel_names(&build.try_compile().unwrap()), ["k"]);
}
