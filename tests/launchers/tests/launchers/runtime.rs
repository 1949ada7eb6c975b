//! Stands in for the CUDA runtime. Since the program defines these functions, the linker needs none of NVIDIA's.

use crate::driver;
use std::cell::Cell;
use std::ffi::{c_char, c_void};

const LEGACY_STREAM: usize = 1;
const PER_THREAD_STREAM: usize = 2;
const INVALID_VALUE: u32 = 1;
pub const INVALID_CONFIGURATION: u32 = 9;

thread_local! {
    pub static LAST_ERROR: Cell<u32> = const { Cell::new(0) };
}

#[repr(C)]
struct Dim([u32; 3]);

fn status(code: u32) -> u32 {
    if code != 0 {
        LAST_ERROR.set(code);
    }
    code
}

/// Logs a launch on `stream`, for which null means `default`.
fn launch(Dim([blocks, ..]): Dim, stream: usize, default: usize) -> u32 {
    let stream = if stream == 0 { default } else { stream };
    status(if blocks == 0 {
        INVALID_CONFIGURATION
    } else {
        driver::call("stand_in_runtime_launch", stream, 0)
    })
}

#[no_mangle]
extern "C" fn cudaLaunchKernel(_: usize, grid: Dim, _: Dim, _: usize, _: usize, on: usize) -> u32 {
    launch(grid, on, LEGACY_STREAM)
}

#[no_mangle]
extern "C" fn cudaLaunchKernel_ptsz(
    _: usize,
    grid: Dim,
    _: Dim,
    _: usize,
    _: usize,
    on: usize,
) -> u32 {
    launch(grid, on, PER_THREAD_STREAM)
}

#[no_mangle]
extern "C" fn cudaMemsetAsync(address: *mut c_void, _: i32, _: usize, _: usize) -> u32 {
    status(if address.is_null() { INVALID_VALUE } else { 0 })
}

#[no_mangle]
extern "C" fn cudaGetLastError() -> u32 {
    LAST_ERROR.take()
}

#[no_mangle]
extern "C" fn cudaGetErrorName(code: u32) -> *const c_char {
    match code {
        INVALID_VALUE => c"cudaErrorInvalidValue".as_ptr(),
        INVALID_CONFIGURATION => c"cudaErrorInvalidConfiguration".as_ptr(),
        _ => c"another error".as_ptr(),
    }
}

#[no_mangle]
extern "C" fn cudaGetErrorString(_: u32) -> *const c_char {
    c"planted".as_ptr()
}

/// Defines the functions that only have to succeed. Each ignores its arguments.
macro_rules! succeeding {
    ($($name:ident)*) => {$(
        #[no_mangle]
        extern "C" fn $name() -> usize {
            0
        }
    )*};
}

succeeding! {
    __cudaRegisterFatBinary __cudaRegisterFatBinaryEnd __cudaUnregisterFatBinary __cudaRegisterFunction
    __cudaInitModule __cudaPushCallConfiguration __cudaPopCallConfiguration __cudaGetKernel __cudaLaunchKernel
    cudaFuncSetCacheConfig
}
