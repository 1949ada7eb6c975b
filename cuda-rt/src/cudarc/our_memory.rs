//! Buffers and views as arguments of cuBLAS, cuRAND and cudarc's other libraries.
//!
//! cudarc does not tell the memory when a call has been queued. On an [adopted](crate::Stream::from_cudarc)
//! stream that does not matter, since a later use elsewhere can wait for all of that stream. Any other stream may
//! be gone by then, so the thread waits for it after the call.

use crate::append_only::AppendOnlyList;
use crate::context::{AsStream, Device, StreamRef};
use crate::error::Result;
use crate::memory::{Address, Buffer, View, ViewMut};
use crate::repr::DeviceRepr;
use crate::sync::lock;
use cudarc::driver::sys::CUresult;
use cudarc::driver::{
    CudaContext, CudaStream, DevicePtr, DevicePtrMut, DeviceSlice, DriverError, SyncOnDrop,
};
use std::sync::{Arc, Mutex};

/// A stream on `device`. cudarc asks memory for one to learn its context.
fn default_stream(device: Device) -> &'static Arc<CudaStream> {
    static STREAMS: AppendOnlyList<Arc<CudaStream>> = AppendOnlyList::new();
    static OPENING: Mutex<()> = Mutex::new(());
    let _alone = lock(&OPENING);
    let open = || {
        let context = CudaContext::new(device.ordinal()).expect("this context is open already");
        STREAMS.push(context.default_stream())
    };
    STREAMS.iter().find(|it| it.context().ordinal() == device.ordinal()).unwrap_or_else(open)
}

/// Puts `stream` behind the uses that conflict with one of `memory`, and says whether the thread must wait for it.
fn order(mut memory: impl Address, stream: &StreamRef<'_>) -> Result<bool> {
    drop(memory.hold(stream)?);
    stream.flush()?;
    Ok(stream.queue.is_none() && !stream.is_capturing()?)
}

/// The guard for a use of `memory` on `stream`. The caller takes its address with `as_ptr`, after which
/// a wait for the memory covers all the work of that stream.
fn lend(memory: impl Address, stream: &CudaStream) -> SyncOnDrop<'_> {
    let must_wait = stream.stream_ref().and_then(|it| order(memory, &it)).unwrap_or_else(|_| {
        // As with a failed wait for one of its own slices, cudarc's next call returns this.
        stream.context().record_err::<()>(Err(DriverError(CUresult::CUDA_ERROR_ILLEGAL_STATE)));
        true
    });
    SyncOnDrop::Sync(must_wait.then_some(stream))
}

macro_rules! slices {
    (const $($ty:ty),*) => {$(
        impl<T: DeviceRepr> DeviceSlice<T> for $ty {
            fn len(&self) -> usize {
                Self::len(self)
            }

            fn stream(&self) -> &Arc<CudaStream> {
                default_stream(self.device())
            }
        }

        impl<T: DeviceRepr> DevicePtr<T> for $ty {
            fn device_ptr<'a>(&'a self, stream: &'a CudaStream) -> (u64, SyncOnDrop<'a>) {
                let guard = lend(self, stream);
                (self.as_ptr().as_raw(), guard)
            }
        }
    )*};
    (mut $($ty:ty),*) => {$(
        impl<T: DeviceRepr> DevicePtrMut<T> for $ty {
            fn device_ptr_mut<'a>(&'a mut self, stream: &'a CudaStream) -> (u64, SyncOnDrop<'a>) {
                let guard = lend(&mut *self, stream);
                (self.as_ptr().as_raw(), guard)
            }
        }
    )*};
}

slices!(const Buffer<T>, View<'_, T>, ViewMut<'_, T>);
slices!(mut Buffer<T>, ViewMut<'_, T>);
