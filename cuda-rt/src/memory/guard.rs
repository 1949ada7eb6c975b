//! Memory while a kernel that uses it is being queued.

use super::StreamTracker;
use crate::context::{LastUse, StreamRef, TimelinePoint};
use crate::error::{Result, cold};
use crate::repr::by_value;
use std::ffi::c_void;
use std::mem::ManuallyDrop;

/// A pointer argument. Dropping it tells the memory's owner about the launch.
pub struct ArgGuard<'a> {
    pub(crate) address: u64,
    /// Where memory of this crate notes the launch.
    pub(crate) last_use: Option<&'a LastUse>,
    /// Boxed, since its events cost far more, and each cache line of a wrapper's frame shows in a launch.
    pub(crate) foreign_sync: ManuallyDrop<Option<Box<ForeignSync<'a>>>>,
}

/// What follows a launch where another library has the stream or the memory.
#[derive(Default)]
pub(crate) struct ForeignSync<'a> {
    visit: Option<StreamUse<'a>>,
    #[cfg(feature = "cudarc")]
    pub cudarc_guard: Option<RecordOnDrop<'a>>,
}

/// Records one of cudarc's events. Its own guard does that only while it tracks slices, although unified
/// memory always waits for its event.
#[cfg(feature = "cudarc")]
pub(crate) struct RecordOnDrop<'a>(
    pub &'a cudarc::driver::CudaEvent,
    pub &'a cudarc::driver::CudaStream,
);

#[cfg(feature = "cudarc")]
impl Drop for RecordOnDrop<'_> {
    fn drop(&mut self) {
        let Self(event, stream) = self;
        stream.context().record_err(event.record(stream));
    }
}

/// A launch on `guest` with memory that the stream `home` orders.
///
/// The memory cannot remember another library's stream, since that may be destroyed or mean something else on
/// another thread. So `home` waits for the launch, which then counts as its own.
struct StreamUse<'a> {
    home: StreamRef<'a>,
    guest: StreamRef<'a>,
}

impl<'a> ArgGuard<'a> {
    /// An address that needs nothing after the launch.
    #[inline]
    pub(crate) fn bare(address: u64) -> Self {
        Self { address, last_use: None, foreign_sync: ManuallyDrop::new(None) }
    }

    /// Has `home` wait for the launch on `guest`, which already follows the memory's earlier uses.
    fn visiting(address: u64, home: StreamRef<'a>, guest: &StreamRef<'a>) -> Result<Self> {
        let mut held = Self::bare(address);
        // A captured launch runs when its graph does. Waiting for it would draw `home` into the capture.
        if !guest.is_capturing()? || home.is_capturing()? {
            held.foreign_sync.get_or_insert_default().visit =
                Some(StreamUse { home, guest: guest.clone() });
        }
        Ok(held)
    }

    /// Holds another library's memory, which that orders on the stream `home`, for a launch on `stream`.
    #[inline]
    pub(crate) fn of_foreign_memory(
        address: u64,
        home: StreamRef<'a>,
        stream: &StreamRef<'a>,
    ) -> Result<Self> {
        stream.note_argument(true);
        match stream.is(&home) {
            true => Ok(Self::bare(address)),
            false => cold(|| {
                stream.follow_all_of(&home).and_then(|_| Self::visiting(address, home, stream))
            }),
        }
    }

    /// Where the driver finds the address.
    #[inline]
    pub fn place(&self) -> *mut c_void {
        by_value(&self.address)
    }

    /// The address, as a host function takes it.
    #[inline]
    pub fn pointer(&self) -> *mut c_void {
        std::ptr::with_exposed_provenance_mut(self.address as usize)
    }
}

impl StreamTracker {
    /// Lets a kernel on any kind of stream read `address`.
    #[inline(always)]
    pub fn lend<'a>(&'a self, address: u64, stream: &StreamRef<'a>) -> Result<ArgGuard<'a>> {
        match stream.queue.and_then(|queue| self.read_at_once(queue)) {
            Some(last_use) => Ok(self.guard(address, last_use, stream)),
            None => cold(|| self.lend_after_wait(address, stream)),
        }
    }

    /// Lets a kernel on any kind of stream write `address`.
    #[inline(always)]
    pub fn lend_mut<'a>(
        &'a mut self,
        address: u64,
        stream: &StreamRef<'a>,
    ) -> Result<ArgGuard<'a>> {
        match stream.queue.is_some_and(|queue| self.can_write_at_once(queue)) {
            true => Ok(self.guard(address, self.last_write(), stream)),
            false => cold(|| self.lend_mut_after_wait(address, stream)),
        }
    }

    fn lend_after_wait<'a>(&'a self, address: u64, stream: &StreamRef<'a>) -> Result<ArgGuard<'a>> {
        let last_use = self.read(stream.queue.unwrap_or(self.home()))?;
        match stream.queue {
            Some(_) => Ok(self.guard(address, last_use, stream)),
            None => self.lend_to_guest(address, self.readable_from(), last_use, stream),
        }
    }

    fn lend_mut_after_wait<'a>(
        &'a mut self,
        address: u64,
        stream: &StreamRef<'a>,
    ) -> Result<ArgGuard<'a>> {
        self.write(stream.queue.unwrap_or(self.home()))?;
        match stream.queue {
            Some(_) => Ok(self.guard(address, self.last_write(), stream)),
            None => self.lend_to_guest(address, self.last_use_at_home(), self.last_write(), stream),
        }
    }

    #[inline(always)]
    fn guard<'a>(
        &self,
        address: u64,
        last_use: &'a LastUse,
        stream: &StreamRef<'_>,
    ) -> ArgGuard<'a> {
        stream.note_argument(self.is_exposed());
        ArgGuard { address, last_use: Some(last_use), foreign_sync: ManuallyDrop::new(None) }
    }

    fn lend_to_guest<'a>(
        &self,
        address: u64,
        after: TimelinePoint,
        last_use: &'a LastUse,
        guest: &StreamRef<'a>,
    ) -> Result<ArgGuard<'a>> {
        guest.follow(after)?;
        if guest.is_capturing()? {
            self.share_with_graph(guest);
        }
        let mut held = ArgGuard::visiting(address, self.home().stream_ref(), guest)?;
        held.last_use = Some(last_use);
        Ok(held)
    }
}

impl Drop for ArgGuard<'_> {
    /// The box is dropped by hand, behind an inlined test. The compiler's drop would be a call for each argument.
    #[inline(always)]
    fn drop(&mut self) {
        if self.foreign_sync.is_some() {
            cold(|| *self.foreign_sync = None);
        }
        if let Some(last_use) = self.last_use {
            last_use.note();
        }
    }
}

impl Drop for StreamUse<'_> {
    fn drop(&mut self) {
        // If the thread cannot wait either, the context is lost and nothing runs any more.
        _ = self.home.follow_all_of(&self.guest).map(drop).or_else(|_| self.guest.synchronize());
    }
}
