//! What `#[gpu_test]` runs.
//!
//! After a fault only a new process can use the GPU, so the test executable runs itself once for each test.

use crate::Device;
use std::any::Any;
use std::panic;
use std::process::{Command, ExitCode, Termination};

/// Holds the name of the test that a child process is there for.
const CHILD_VAR: &str = "CUDA_RT_GPU_TEST";

/// The child's proof that it ran the test: libtest also succeeds when its filter matches nothing.
const FINISHED: &str = "[the GPU test ran to its end]\n";

/// Runs the test at `path` with `env` set. It must panic with the text `should_panic`, if there is one.
pub fn run<R: Termination>(
    path: &str,
    env: &[(&str, &str)],
    should_panic: Option<&str>,
    body: fn() -> R,
) {
    let name = path.split_once("::").map_or(path, |(_crate, name)| name);
    if std::env::var_os(CHILD_VAR).is_some_and(|wanted| wanted == name) {
        child(should_panic, body);
        print!("{FINISHED}");
    } else {
        parent(name, env);
    }
}

fn parent(name: &str, env: &[(&str, &str)]) {
    let output = std::env::current_exe().and_then(|executable| {
        Command::new(executable)
            .args([name, "--exact", "--include-ignored", "--nocapture", "--quiet"])
            .env(CHILD_VAR, name)
            .envs(env.iter().copied())
            .output()
    });
    let output =
        output.unwrap_or_else(|error| panic!("cannot start a process for the test: {error}"));
    let stdout = String::from_utf8_lossy(&output.stdout);
    // The child's own summary would be taken for that of this run.
    let own = stdout.split_once("running 1 test\n").map_or(&*stdout, |(_, rest)| rest);
    let end = own.rfind(FINISHED).or_else(|| own.rfind(&format!("{name} --- FAILED")));
    print!("{}", &own[..end.unwrap_or(own.len())]);
    eprint!("{}", String::from_utf8_lossy(&output.stderr));
    assert!(output.status.success(), "the test's process failed ({})", output.status);
    assert!(own.contains(FINISHED), "the test's process did not run `{name}` to its end");
}

fn child<R: Termination>(should_panic: Option<&str>, body: fn() -> R) {
    if let Err(error) = Device::new(0) {
        panic!(
            "this test needs a GPU: {error}\nBuild with CUDA_GPU_TESTS=ignore to report it as ignored."
        );
    }
    match (panic::catch_unwind(|| body().report()), should_panic) {
        (Ok(code), None) => assert!(code == ExitCode::SUCCESS, "the test returned an error"),
        (Ok(_), Some(_)) => panic!("the test did not panic"),
        (Err(payload), None) => panic::resume_unwind(payload),
        (Err(payload), Some(expected)) => {
            return assert!(
                message(&*payload).contains(expected),
                "the panic does not say {expected:?}"
            );
        }
    }
    for device in Device::open() {
        if let Err(error) = device.synchronize() {
            panic!("a kernel of this test faulted on {device:?}: {error}");
        }
    }
}

fn message(payload: &dyn Any) -> &str {
    let owned = payload.downcast_ref::<String>().map(String::as_str);
    owned.or(payload.downcast_ref::<&str>().copied()).unwrap_or_default()
}
