//! A kernel that faults fails one test. The ignored tests here are specimens that others run.

use cuda_rt::{Device, DevicePtr, Launch, Result, gpu_test};
use kernel_tests::basics::saxpy;

fn run_saxpy(
    y: impl Fn(&cuda_rt::Buffer<f32>) -> DevicePtr<f32>,
) -> Result<(cuda_rt::Stream, cuda_rt::Buffer<f32>)> {
    let stream = Device::new(0)?.stream()?;
    let x = stream.upload(&[1.0f32])?;
    // SAFETY: `y` is `x`, or an address that only ends this process's use of the GPU.
    unsafe { saxpy::launch(&stream, Launch::threads(1), 1, 2.0, &x, y(&x)) }?;
    Ok((stream, x))
}

fn healthy() -> Result<()> {
    let (stream, x) = run_saxpy(|x| x.as_ptr())?;
    assert_eq!(stream.download(&x)?, [3.0]);
    Ok(())
}

#[gpu_test]
#[ignore = "a specimen"]
fn specimen_1_before() -> Result<()> {
    healthy()
}

/// It does not wait for its kernel, so only the harness can notice.
#[gpu_test]
#[ignore = "a specimen"]
fn specimen_2_faults() -> Result<()> {
    run_saxpy(|_| DevicePtr::null()).map(drop)
}

#[gpu_test]
#[ignore = "a specimen"]
fn specimen_3_after() -> Result<()> {
    healthy()
}

#[gpu_test]
fn a_fault_fails_exactly_one_test() {
    for threads in ["--test-threads=1", "--test-threads=3"] {
        let mut command = std::process::Command::new(std::env::current_exe().unwrap());
        let output = command.args(["specimen", "--ignored", threads]).output().unwrap();
        let output = String::from_utf8_lossy(&output.stdout);
        let summary = output.lines().rfind(|line| line.starts_with("test result")).unwrap();
        assert!(summary.contains("2 passed; 1 failed"), "{output}");
        assert!(
            output.contains("specimen_2_faults ... FAILED") && output.contains("ILLEGAL_ADDRESS"),
            "{output}"
        );
    }
}
