//! cudarc's streams, to launch on and to adopt.

use crate::context::{AsStream, Device, Stream, StreamRef};
use crate::error::{Error, Result};
use crate::sys::{Handle, PER_THREAD_STREAM};
use cudarc::driver::CudaStream;
use std::sync::Arc;

impl AsStream for CudaStream {
    #[inline]
    fn stream_ref(&self) -> Result<StreamRef<'_>> {
        let ordinal = self.context().ordinal();
        let device = Device::new(ordinal)?;
        if device.as_raw() != self.context().cu_ctx().cast() {
            return Err(Error::WrongContext { ordinal });
        }
        // SAFETY: the stream is in this context, and stays borrowed.
        let plain = unsafe { StreamRef::from_user(device, Handle(self.cu_stream().cast())) };
        Ok(StreamRef { cudarc: Some(self), ..plain })
    }
}

impl Stream {
    /// The same stream as cudarc's `stream`. Buffers that are used on it then go into cuBLAS and cudarc's other
    /// libraries with no event and no wait.
    ///
    /// Buffers remember it, so like this crate's own streams it stays until the process ends.
    ///
    /// # Errors
    /// For the per-thread stream, which is another one on each thread.
    pub fn from_cudarc(stream: &Arc<CudaStream>) -> Result<Self> {
        let StreamRef { device, handle, .. } = stream.stream_ref()?;
        if handle.0.addr() == PER_THREAD_STREAM {
            let problem = "buffers cannot remember the per-thread stream, which is another one on each thread; \
                           use `new_stream` or `default_stream`";
            return Err(Error::Stream { problem: problem.to_owned() });
        }
        // SAFETY: cudarc destroys a stream only when its last owner is dropped.
        unsafe { device.adopt(handle, stream.clone()) }
    }
}
