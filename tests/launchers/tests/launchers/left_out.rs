//! A kernel that the build left out is never used silently, and each kernel that a run asks for is recorded.

use crate::assert_error;
use crate::driver::stream;
use cuda_rt::{Error, Launch, Result, Stream, kernel, launcher};
use std::process::{Command, Output};

#[launcher("listed", unsafe())]
fn launch_kept(stream: &Stream);

#[launcher("listed", unsafe())]
fn launch_dropped(stream: &Stream);

#[launcher("listed", unsafe())]
fn configure_dropped(stream: &Stream);

#[launcher("listed")]
mod bare {}

#[kernel("launchers/listed.cu")]
unsafe fn dropped(n: i32);

const MESSAGE: &str = "cannot use `dropped<3>`: it was left out of the build, since `only` in build.rs does not list it; add it there and build again";

/// Tells the test that is run again what to do.
const ROLE: &str = "LEFT_OUT_ROLE";

#[test]
fn a_wrapper_returns_an_error_that_names_the_kernel() -> Result<()> {
    let a = stream(0);
    assert_error(launch_dropped::launch(&a), &[MESSAGE]);
    launch_kept::launch(&a)?;
    assert_error(launch_dropped::launch(&a), &[MESSAGE]);
    assert_error(configure_dropped::launch(&a), &[MESSAGE]);
    let error = unsafe { dropped::launch(&a, Launch::threads(1), 0) }.unwrap_err();
    assert!(matches!(&error, Error::LeftOut { kernel, .. } if kernel == "dropped<3>"), "{error}");
    Ok(())
}

#[test]
fn a_bare_call_ends_the_process_and_each_way_is_recorded() -> Result<()> {
    if let Ok(role) = std::env::var(ROLE) {
        let a = stream(0);
        launch_kept::launch(&a)?;
        match &role[..] {
            "bare" => unsafe { bare::launch_dropped(a.as_raw()) },
            "launcher" => assert_error(launch_dropped::launch(&a), &[MESSAGE]),
            _ => assert_error(unsafe { dropped::launch(&a, Launch::threads(1), 0) }, &[MESSAGE]),
        }
        return Ok(());
    }
    let list = std::env::temp_dir().join(format!("recorded-kernels-{}", std::process::id()));
    let run = |role: &str| -> Output {
        let mut test = Command::new(std::env::current_exe().unwrap());
        test.args(["--exact", std::thread::current().name().unwrap(), "--nocapture"]);
        test.env(ROLE, role).env("CUDA_RT_RECORD", &list).output().unwrap()
    };
    for role in ["bare", "launcher", "kernel"] {
        // The second run adds nothing.
        let [_, output] = [run(role), run(role)];
        let printed = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.success(), role != "bare", "{role}: {printed}");
        assert_eq!(printed.contains(MESSAGE), role == "bare", "{role}: {printed}");
        assert_eq!(std::fs::read_to_string(&list).unwrap(), "kept\ndropped<3>\n", "{role}");
        std::fs::remove_file(&list).unwrap();
    }
    Ok(())
}
