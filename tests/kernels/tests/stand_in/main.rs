//! The runtime's logic, against a stand-in that records what the driver is asked.

#![cfg(target_os = "linux")]
#![allow(clippy::undocumented_unsafe_blocks, reason = "the stand-in runs no kernel")]

mod allocations;
mod awaiting;
mod capture;
mod contracts;
mod driver;
mod existing_types;
mod foreign;
mod foreign_replay;
mod handovers;
mod images;
mod launches;
mod loans;
mod memory;
mod modern;
mod nvrtc;
mod packages;
mod parts;
mod peers;
mod pinned;
mod pool;
mod programs;
mod replay;
mod shapes;
mod tuning;

#[cuda_rt::kernel("fixed/basics")]
mod basics {}

/// Checks that `result` is an error whose text has each of `parts`.
#[track_caller]
fn assert_error<T: std::fmt::Debug>(result: cuda_rt::Result<T>, parts: &[&str]) {
    let text = result.unwrap_err().to_string();
    assert!(parts.iter().all(|part| text.contains(part)), "{text}");
}
