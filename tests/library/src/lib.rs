//! The C++ launchers of `kernels/`. Each returns a `cudaError_t`.

use std::ffi::c_void;

#[expect(missing_docs, reason = "they are defined in C++")]
unsafe extern "C" {
    pub safe fn lowest_target() -> i32;
    pub fn add_and_reverse(values: u64, count: i32, amount: i32, stream: *mut c_void) -> i32;
    pub fn launch_linked(values: u64, count: i32, stream: *mut c_void) -> i32;
    pub fn launch_optimised(values: u64, count: i32, stream: *mut c_void) -> i32;
}

/// What a launch of no threads gives, as an export of the shared library.
#[unsafe(no_mangle)]
pub extern "C" fn empty_launch() -> i32 {
    // SAFETY: no thread runs, so nothing is read or written.
    unsafe { launch_linked(0, 0, std::ptr::null_mut()) }
}
