//! `#[launcher]` without a GPU. The C++ functions really run, on stand-ins for the driver and the runtime.

#![cfg(target_os = "linux")]
#![allow(clippy::undocumented_unsafe_blocks, reason = "the stand-ins run no kernel")]

mod declarations;
#[expect(dead_code, reason = "the tests of kernels use the rest")]
#[path = "../../../kernels/tests/stand_in/driver.rs"]
mod driver;
mod failures;
mod left_out;
mod ordering;
mod runtime;
mod wrappers;

/// Checks that `result` is an error whose text has each of `parts`.
#[track_caller]
fn assert_error<T: std::fmt::Debug>(result: cuda_rt::Result<T>, parts: &[&str]) {
    let text = result.unwrap_err().to_string();
    assert!(parts.iter().all(|part| text.contains(part)), "{text}");
}
