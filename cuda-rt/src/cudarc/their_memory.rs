//! cudarc's memory as arguments of wrappers.
//!
//! Only its concrete types are trusted: anyone can implement its traits in safe code.

use crate::context::{AsStream, StreamRef};
use crate::driver;
use crate::error::Result;
use crate::launch::{ArgValue, ErasedArg, erased_pointers};
use crate::memory::{Address, ArgGuard, RecordOnDrop, never_null, pointer_arguments};
use crate::repr::DeviceRepr;
use cudarc::driver::{
    CudaSlice, CudaStream, CudaView, CudaViewMut, DevicePtr, DevicePtrMut, DeviceSlice, SyncOnDrop,
    UnifiedSlice, UnifiedView, UnifiedViewMut,
};
use std::sync::Arc;

/// When cudarc keeps an event for the last use of some kind of memory.
#[derive(PartialEq)]
enum Events {
    /// Once its context has a created stream, unless tracking is turned off.
    WhileTracking,
    /// The host waits for it before it reads.
    Always,
}

/// Holds memory that belongs to the stream `owner`. `access` is cudarc's way to use it on a stream.
#[inline(always)]
fn hold<'a>(
    owner: &'a CudaStream,
    stream: &'a StreamRef<'a>,
    events: Events,
    access: impl FnOnce(&'a CudaStream) -> (u64, SyncOnDrop<'a>),
) -> Result<ArgGuard<'a>> {
    // cudarc orders the streams of one `CudaContext` value, and knows nothing of others.
    let peer = stream.cudarc.filter(|peer| Arc::ptr_eq(peer.context(), owner.context()));
    let (address, mut guard) = access(peer.unwrap_or(owner));
    let address = never_null(address);
    let event = if let SyncOnDrop::Record(event) = &mut guard { event.take() } else { None };
    let is_tracked =
        events == Events::Always || owner.context().is_managing_stream_synchronization();
    if peer.is_some() && !is_tracked {
        stream.note_argument(true);
        return Ok(ArgGuard::bare(address));
    }
    // cudarc only notes a wait that failed. The event would record a use that follows no earlier one.
    if let Err(error) = owner.context().check_err() {
        return Err(driver::failure("cudarc's wait for a slice", error.0 as u32));
    }
    let mut held = match peer {
        Some(_) => ArgGuard::bare(address),
        None => ArgGuard::of_foreign_memory(address, owner.stream_ref()?, stream)?,
    };
    stream.note_argument(true);
    if let Some((event, on)) = event.filter(|_| is_tracked) {
        stream.has_tracked_argument.set(true);
        held.foreign_sync.get_or_insert_default().cudarc_guard = Some(RecordOnDrop(event, on));
    }
    Ok(held)
}

macro_rules! memory {
    ($access:tt, $pointer:ident, $events:ident: $($ty:ty),*) => {$(
        impl<T: DeviceRepr> Address for $ty {
            #[inline]
            fn hold<'a>(&'a mut self, stream: &'a StreamRef<'a>) -> Result<ArgGuard<'a>> {
                // SAFETY: the memory keeps its stream alive, and is borrowed for `'a`.
                let owner = unsafe { &*Arc::as_ptr(self.stream()) };
                hold(owner, stream, Events::$events, |stream| self.$pointer(stream))
            }

            fn length(&self) -> Option<usize> {
                Some(self.len())
            }

            fn address(&self) -> u64 {
                // Nothing is queued, so the guard must not record a use.
                let (address, guard) = self.device_ptr(self.stream());
                std::mem::forget(guard);
                never_null(address)
            }
        }
        pointer_arguments!($access $ty);
        erased_pointers!($access $ty);
    )*};
}

memory!(const, device_ptr, WhileTracking: &CudaSlice<T>, CudaView<'_, T>, &CudaView<'_, T>, &CudaViewMut<'_, T>);
memory!(mut, device_ptr_mut, WhileTracking: &mut CudaSlice<T>, CudaViewMut<'_, T>, &mut CudaViewMut<'_, T>);
memory!(const, device_ptr, Always: &UnifiedSlice<T>, UnifiedView<'_, T>, &UnifiedView<'_, T>, &UnifiedViewMut<'_, T>);
memory!(mut, device_ptr_mut, Always: &mut UnifiedSlice<T>, UnifiedViewMut<'_, T>, &mut UnifiedViewMut<'_, T>);
