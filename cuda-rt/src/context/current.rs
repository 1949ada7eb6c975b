//! The thread's current context.

use super::Device;
use crate::driver::{call, query};
use crate::error::Result;
use crate::sys;
use std::ffi::c_void;

/// Keeps a GPU's context current on this thread. A thread that had another context gets that back.
pub(crate) struct CurrentContext {
    /// It is null if there is nothing to give back.
    previous: *mut c_void,
}

impl CurrentContext {
    #[inline]
    pub fn of(device: Device) -> Result<Self> {
        // SAFETY: the call only stores a handle.
        let sys::Handle(previous) = unsafe { query!(cuCtxGetCurrent()) }?;
        if previous == device.as_raw() {
            return Ok(Self { previous: std::ptr::null_mut() });
        }
        // SAFETY: the context is never released.
        unsafe { call!(cuCtxSetCurrent(sys::Handle(device.as_raw()))) }?;
        Ok(Self { previous })
    }
}

impl Drop for CurrentContext {
    #[inline]
    fn drop(&mut self) {
        if !self.previous.is_null() {
            // SAFETY: this context was current on this thread. The call fails only if it is gone.
            _ = unsafe { call!(cuCtxSetCurrent(sys::Handle(self.previous))) };
        }
    }
}
