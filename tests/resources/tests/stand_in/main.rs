//! Variants and the tuner, against the stand-in driver. There a launch takes as long as its block is
//! far from 128 threads, and a block can have 100,000 bytes of shared memory.

#![cfg(target_os = "linux")]
#![allow(clippy::undocumented_unsafe_blocks, reason = "the stand-in runs no kernel")]

#[path = "../../../kernels/tests/stand_in/driver.rs"]
#[allow(dead_code, reason = "other tests use the rest")]
mod driver;
mod tuning;
mod variants;

#[cuda_rt::kernel("fixed")]
unsafe fn add<T>(data: &mut [T], by: T, n: i32);

/// The launches that this thread has asked for since the last call, without their streams and names.
fn launches() -> Vec<String> {
    let shape = |line: &String| Some(line.split_once(": launch ")?.1.split_once(' ')?.1.to_owned());
    driver::log(&[]).iter().filter_map(shape).collect()
}
