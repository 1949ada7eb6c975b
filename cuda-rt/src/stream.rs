//! Queues of work for a GPU.

use crate::driver::{call, query, sys};
use crate::{Device, Event, Result};
use std::ffi::c_void;
use std::sync::Arc;

/// A queue of copies and launches that run in order. Any thread may add to it.
///
/// Dropping it does not wait. Its work still runs, ahead of that of a later [`Device::stream`]
/// which takes the queue over.
#[derive(Debug)]
pub struct Stream(pub(crate) Arc<Queue>);

/// The driver's stream, which is never destroyed.
#[derive(Debug)]
pub(crate) struct Queue {
    pub device: Device,
    pub handle: sys::Handle,
}

impl Stream {
    /// Its GPU.
    #[inline]
    pub fn device(&self) -> Device {
        self.0.device
    }

    /// Its `CUstream`, for other libraries. They must not destroy it.
    pub fn as_raw(&self) -> *mut c_void {
        self.0.handle.0
    }

    /// Waits for all that is queued.
    ///
    /// # Errors
    /// This is where a kernel's fault shows.
    pub fn synchronize(&self) -> Result<()> {
        // SAFETY: the stream is alive.
        self.device().enter(|| unsafe { call!(cuStreamSynchronize(self.0.handle)) })
    }

    /// Marks the end of what is queued now.
    pub fn record(&self) -> Result<Event> {
        Event::record(&self.0, sys::EVENT_DEFAULT)
    }

    /// Makes later work wait for `event`, which may be another GPU's. Buffers need none of this.
    pub fn wait(&self, event: &Event) -> Result<()> {
        self.0.wait(event)
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        self.device().idle_streams().push(self.0.clone());
    }
}

impl Queue {
    pub fn new(device: Device) -> Result<Arc<Self>> {
        // SAFETY: the call only stores a handle.
        let handle =
            device.enter(|| unsafe { query!(cuStreamCreate(sys::STREAM_NON_BLOCKING)) })?;
        Ok(Arc::new(Self { device, handle }))
    }

    /// Makes later work wait for what `earlier` holds now.
    pub fn follow(&self, earlier: &Self) -> Result<()> {
        earlier.device.expect(self.device)?;
        self.wait(&Event::record(earlier, sys::EVENT_DISABLE_TIMING)?)
    }

    fn wait(&self, event: &Event) -> Result<()> {
        // SAFETY: both are alive, and the driver lets an event be destroyed while a stream waits for it.
        self.device.enter(|| unsafe { call!(cuStreamWaitEvent(self.handle, event.handle, 0)) })
    }
}
