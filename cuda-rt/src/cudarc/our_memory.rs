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
use cudarc::driver::{CudaContext, CudaStream, DevicePtr, DevicePtrMut, DeviceSlice, SyncOnDrop};
use std::sync::{Arc, Mutex};

/// The streams that [`default_stream`] has given out.
static DEFAULT_STREAMS: AppendOnlyList<Arc<CudaStream>> = AppendOnlyList::new();

/// A stream on `device`. cudarc asks memory for one to learn its context.
fn default_stream(device: Device) -> &'static Arc<CudaStream> {
    static OPENING: Mutex<()> = Mutex::new(());
    let _alone = lock(&OPENING);
    let open = || {
        let context = CudaContext::new(device.ordinal()).expect("this context is open already");
        DEFAULT_STREAMS.push(context.default_stream())
    };
    let is_wanted = |it: &&Arc<CudaStream>| it.context().ordinal() == device.ordinal();
    DEFAULT_STREAMS.iter().find(is_wanted).unwrap_or_else(open)
}

/// Puts `stream` behind the uses that conflict with one of `memory`, and says whether the thread must wait for it.
fn order(mut memory: impl Address, stream: &StreamRef<'_>) -> Result<bool> {
    drop(memory.hold(stream)?);
    stream.flush()?;
    Ok(stream.queue.is_none() && !stream.is_capturing()?)
}

/// The guard for a use of `memory` on `stream`, unless that cannot be ordered.
fn lend(memory: impl Address, stream: &CudaStream) -> Option<SyncOnDrop<'_>> {
    // cudarc names such a stream in a copy between GPUs, which it then queues on another.
    if DEFAULT_STREAMS.iter().any(|it| std::ptr::eq(&**it, stream)) {
        return None;
    }
    let must_wait = order(memory, &stream.stream_ref().ok()?).ok()?;
    Some(SyncOnDrop::Sync(must_wait.then_some(stream)))
}

/// cudarc's traits cannot return an error, and it makes its call in any case. With this address, that fails.
const REFUSED: (u64, SyncOnDrop<'static>) = (0, SyncOnDrop::Sync(None));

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
                const { assert!(T::ALWAYS_VALID, "cudarc would read these without checking them; `cast` the view to integers") };
                // After `as_ptr`, a wait for the memory covers all the work of that stream.
                lend(self, stream).map_or(REFUSED, |guard| (self.as_ptr().as_raw(), guard))
            }
        }
    )*};
    (mut $($ty:ty),*) => {$(
        impl<T: DeviceRepr> DevicePtrMut<T> for $ty {
            fn device_ptr_mut<'a>(&'a mut self, stream: &'a CudaStream) -> (u64, SyncOnDrop<'a>) {
                lend(&mut *self, stream).map_or(REFUSED, |guard| (self.as_ptr().as_raw(), guard))
            }
        }
    )*};
}

slices!(const Buffer<T>, View<'_, T>, ViewMut<'_, T>);
slices!(mut Buffer<T>, ViewMut<'_, T>);
