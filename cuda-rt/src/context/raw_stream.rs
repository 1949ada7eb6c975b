//! Streams of other libraries.

use super::{AsStream, Device, StreamRef};
use crate::error::Result;
use crate::sys;
use std::ffi::c_void;

/// Another library's `CUstream` or `cudaStream_t`, to launch on.
///
/// ```no_run
/// # use cuda_rt::{Device, RawStream};
/// // SAFETY: null is the default stream, which always exists.
/// let stream = unsafe { RawStream::new(Device::new(0)?, std::ptr::null_mut()) };
/// # Ok::<(), cuda_rt::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct RawStream {
    device: Device,
    handle: sys::Handle,
}

impl RawStream {
    /// The stream with this handle. Nothing refers to it after a launch has returned.
    ///
    /// # Safety
    /// `handle` must be a stream of the primary context of `device`, whenever the result is used.
    pub unsafe fn new(device: Device, handle: *mut c_void) -> Self {
        Self { device, handle: sys::Handle(handle) }
    }
}

impl AsStream for RawStream {
    #[inline]
    fn stream_ref(&self) -> Result<StreamRef<'_>> {
        // SAFETY: the caller of `new` vouched for it.
        Ok(unsafe { StreamRef::from_user(self.device, self.handle) })
    }
}
