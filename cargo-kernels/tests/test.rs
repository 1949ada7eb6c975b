//! `cargo kernels test`, with a script in Cargo's place and the stand-in for a driver.
#![cfg(target_os = "linux")]

use harness::{Project, assert_has, capture};
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

const CARGO: &str = "#!/bin/sh\necho \"[$*] on [$CUDA_GPU_TESTS] under [$CUDA_RT_SANITIZE]\"\n[ \"$2\" != failing ]";

fn run(has_gpus: bool, args: &[&str]) -> anyhow::Result<String> {
    let project = Project::new(&[("cargo", CARGO), ("compute-sanitizer", "")]);
    std::fs::set_permissions(project.path("src/cargo"), PermissionsExt::from_mode(0o755))?;
    let mut command = Command::new(env!("CARGO_BIN_EXE_cargo-kernels"));
    command.env("CARGO", project.path("src/cargo")).env("PATH", project.path("src"));
    match has_gpus {
        true => {
            command.env("LD_PRELOAD", std::env::current_exe()?.with_file_name("libstand_in.so"))
        }
        false => command.env("CUDA_VISIBLE_DEVICES", "-1"),
    };
    capture(command.args(["kernels", "test"]).args(args))
}

/// One test, since a script cannot run while another thread's child holds it open for writing.
#[test]
fn the_tests_learn_of_the_gpus_and_the_tool() {
    let output =
        run(true, &["--sanitize", "racecheck", "-p", "mine", "--", "--exact", "a"]).unwrap();
    assert_has(&output, &["[test -p mine -- --exact a] on [90,90,75,70] under [racecheck]"]);
    assert_has(&run(false, &[]).unwrap(), &["[test] on [ignore] under []", "reported as ignored"]);
    assert_has(&run(false, &["--sanitize", "memcheck"]).unwrap_err().to_string(), &["needs a GPU"]);
    assert_has(&run(true, &["failing"]).unwrap_err().to_string(), &["the tests failed"]);
    assert_has(&run(true, &["--", "--nocapture"]).unwrap(), &["[test -- --nocapture]"]);
}
