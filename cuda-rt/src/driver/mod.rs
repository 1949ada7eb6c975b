//! Loading the driver, and calls whose status becomes a `Result`.

#[macro_use]
mod declare;
pub(crate) mod sys;

use crate::types::TensorMap;
use crate::{DriverError, Error, Result};
use std::ffi::{CStr, c_char};
use std::sync::LazyLock;

const LIBRARY: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };

static FUNCTIONS: LazyLock<Result<sys::Functions>> = LazyLock::new(|| {
    // SAFETY: the library of this name is the CUDA driver, which any thread may load.
    let library = unsafe { libloading::Library::new(LIBRARY) }.map_err(|error| {
        let cause = std::error::Error::source(&error).unwrap_or(&error);
        Error::NoDriver { reason: cause.to_string() }
    })?;
    // SAFETY: as above. The library is never unloaded.
    Ok(unsafe { sys::Functions::find(Box::leak(Box::new(library))) })
});

#[inline]
pub(crate) fn functions() -> Option<&'static sys::Functions> {
    FUNCTIONS.as_ref().ok()
}

/// Why there is no `function` to call.
#[cold]
pub(crate) fn absence(function: &'static str) -> Error {
    FUNCTIONS.as_ref().map_or_else(Clone::clone, |_| Error::OldDriver { function })
}

/// Calls a driver function, which is unsafe, and gives a `Result<()>`.
macro_rules! call {
    ($name:ident($($argument:expr),* $(,)?)) => {
        match $crate::driver::functions().and_then(|functions| functions.$name) {
            Some(function) => match function($($argument),*) {
                0 => Ok(()),
                status => Err($crate::driver::failure(stringify!($name), status)),
            },
            None => Err($crate::driver::absence(stringify!($name))),
        }
    };
}

/// Calls a driver function whose first parameter receives its result, and gives that result.
macro_rules! query {
    ($name:ident($($argument:expr),* $(,)?)) => {{
        let mut result = Default::default();
        $crate::driver::call!($name(&raw mut result $(, $argument)*)).map(|()| result)
    }};
}

pub(crate) use {call, query};

#[cold]
pub(crate) fn failure(call: &'static str, code: sys::Status) -> Error {
    let text = |function: Option<unsafe extern "system" fn(_, *mut *const c_char) -> _>| {
        let mut text = std::ptr::null();
        // SAFETY: on success both functions store the address of a static C string.
        unsafe {
            (function?(code, &raw mut text) == 0).then(|| CStr::from_ptr(text).to_str().ok())?
        }
    };
    let functions = functions();
    Error::Driver(DriverError {
        call,
        code,
        name: text(functions.and_then(|it| it.cuGetErrorName)).unwrap_or("an unknown error"),
        description: text(functions.and_then(|it| it.cuGetErrorString)).unwrap_or("no description"),
    })
}

/// The newest CUDA version that the driver supports, such as `13.0`.
pub(crate) fn version() -> Result<String> {
    // SAFETY: the call only stores an integer.
    unsafe { query!(cuDriverGetVersion()) }.map(release)
}

/// The CUDA version that brought `function`.
pub(crate) fn since(function: &str) -> Option<String> {
    let &(_, version) = sys::SINCE.iter().find(|(name, _)| *name == function)?;
    // The calls for clusters bear the numbers 11.6 and 11.7, but came out with Hopper.
    Some(release(if (11060..11080).contains(&version) { 11080 } else { version }))
}

fn release(version: i32) -> String {
    format!("{}.{}", version / 1000, version % 1000 / 10)
}

/// The text before the first NUL of a buffer that the driver filled.
pub(crate) fn text(buffer: &[u8]) -> String {
    let text = buffer.split(|&byte| byte == 0).next().unwrap_or_default();
    String::from_utf8_lossy(text).trim().to_owned()
}
