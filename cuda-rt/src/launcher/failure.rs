//! What went wrong inside a launcher. `cuda-build` adds the C++ side to each library (`failure_hooks/hooks.c`).

use crate::driver;
use crate::error::{DriverError, Error, Result};
use std::ffi::{CStr, c_char};
use std::mem::MaybeUninit;

/// A call of CUDA that failed. Its texts live for ever.
#[repr(C)]
pub struct Failure {
    call: *const c_char,
    /// The runtime's name for the status. It is null if the call was one of the driver.
    name: *const c_char,
    description: *const c_char,
    /// Unless it is null, this list leaves out the kernel `name`, and there is no description.
    left_out_by: *const c_char,
}

/// Gives the status of this thread's first failed launch, or else the CUDA runtime's last error, and
/// clears both. If that is not zero, it fills in the [`Failure`].
///
/// A wrapper calls it with null before the launcher, which only clears both, and with a `Failure` after it.
/// Between the two, a kernel that was left out is an error for the wrapper, and does not end the process.
pub type TakeFailure = unsafe extern "C" fn(*mut Failure) -> u32;

/// Fails if anything in a library has failed on this thread since the last call.
///
/// # Safety
/// `take_failure` must do what [`TakeFailure`] says.
#[inline(always)]
pub(super) unsafe fn check(take_failure: TakeFailure) -> Result<()> {
    let mut failure = MaybeUninit::uninit();
    // SAFETY: the caller vouches for the function, which fills in `failure` with any other status.
    unsafe {
        match take_failure(failure.as_mut_ptr()) {
            0 => Ok(()),
            code => Err(failure.assume_init().into_error(code)),
        }
    }
}

impl Failure {
    /// # Safety
    /// Its texts must be C strings that live for ever, where [`Failure`] does not say otherwise.
    #[cold]
    unsafe fn into_error(self, code: u32) -> Error {
        // SAFETY: the caller vouches for each text that is read.
        let text = |text| unsafe { CStr::from_ptr(text) }.to_str().unwrap_or_default();
        if !self.left_out_by.is_null() {
            let kernel = text(self.name).to_owned();
            return Error::LeftOut { kernel, list: text(self.left_out_by).to_owned() };
        }
        let call = text(self.call);
        if self.name.is_null() {
            return driver::failure(call, code);
        }
        let description = text(self.description);
        Error::Driver(DriverError { call, code, name: text(self.name), description })
    }
}
