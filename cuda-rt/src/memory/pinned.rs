//! Host memory that the GPU copies from and to while the thread goes on.

use super::buffer::size_in_bytes;
use super::transfer::same_length;
use super::view::within;
use super::{View, ViewMut};
use crate::context::{Completion, Device, Event, PinnedBlock, Stream, Timing};
use crate::error::Result;
use crate::repr::{DeviceRepr, freeze, validate};
use crate::sync::lock;
use std::fmt;
use std::mem::MaybeUninit;
use std::ops::RangeBounds;
use std::sync::Mutex;

/// An array in page-locked host memory, from [`Device::pinned`].
///
/// Its copies do not block. Looking at it waits for those that are in the way, and dropping it for none.
///
/// ```no_run
/// let stream = cuda_rt::Device::new(0)?.stream()?;
/// let mut host = stream.device().pinned::<f32>(1000)?;
/// let mut x = stream.zeros(1000)?;
/// host.as_mut_slice()?.fill(1.0);
/// stream.upload_pinned(&host, .., &mut x)?;
/// stream.download_pinned(&x, &mut host, ..)?;
/// assert_eq!(host.as_slice()?[0], 1.0);
/// # Ok::<(), cuda_rt::Error>(())
/// ```
pub struct Pinned<T> {
    start: *mut T,
    len: usize,
    device: Device,
    /// Its memory, until it is dropped.
    block: Option<PinnedBlock>,
    state: Mutex<CopyState>,
}

#[derive(Default)]
struct CopyState {
    /// The end of its last copy, if that may still run. Each copy follows the one before, so this stands for all.
    last_copy: Option<Event>,
    /// Whether no copy has written it since its elements were last found valid.
    is_valid: bool,
}

impl CopyState {
    fn wait(&mut self) -> Result<()> {
        self.last_copy.as_ref().map_or(Ok(()), Event::synchronize)?;
        self.last_copy = None;
        Ok(())
    }
}

// SAFETY: it owns its elements, like a `Vec`.
unsafe impl<T: Send> Send for Pinned<T> {}
// SAFETY: as above, and a shared reference only lets them be read.
unsafe impl<T: Sync> Sync for Pinned<T> {}

impl Device {
    /// Page-locked host memory for `len` elements, whose bytes are all zero.
    ///
    /// Where zero is no `T`, as in some enums, start with [`Pinned::fill`] or [`Pinned::copy_from_slice`].
    pub fn pinned<T: DeviceRepr>(self, len: usize) -> Result<Pinned<T>> {
        // SAFETY: the array has room for them, no copy uses it, and nothing reads it before this.
        unsafe { self.unwritten_pinned::<T>(len, true).inspect(|it| it.start.write_bytes(0, len)) }
    }

    /// # Safety
    /// No element may be read before it is written.
    pub(super) unsafe fn unwritten_pinned<T: DeviceRepr>(
        self,
        len: usize,
        may_block: bool,
    ) -> Result<Pinned<T>> {
        let block = self.allocate_pinned(size_in_bytes::<T>(len)?, may_block)?;
        let start = block.start.0.cast::<T>();
        Ok(Pinned { start, len, device: self, block: Some(block), state: Mutex::default() })
    }
}

impl<T: DeviceRepr> Pinned<T> {
    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// A future for the end of its copies so far. After that, looking at it does not block.
    pub fn copies_done(&self) -> Completion {
        Completion::of(lock(&self.state).last_copy.as_ref().map(Event::share))
    }

    /// Spares the next look a call of the driver, if some thread has seen the last copy end.
    pub(super) fn forget_finished_copy(&self) {
        lock(&self.state).last_copy.take_if(|copy| copy.point().is_some_and(|it| it.is_finished()));
    }

    /// Its elements, once the downloads into it have ended.
    ///
    /// # Errors
    /// [`Error::InvalidValue`](crate::Error::InvalidValue) where the bytes are not a `T`.
    pub fn as_slice(&self) -> Result<&[T]> {
        let start = self.start;
        let mut state = lock(&self.state);
        if !state.is_valid {
            state.wait()?;
            // SAFETY: no copy runs, and no slice was given out since the last download.
            let bytes = unsafe {
                freeze(start.cast());
                std::slice::from_raw_parts(start.cast(), self.len * size_of::<T>())
            };
            validate::<T>(bytes, self.len)?;
            state.is_valid = true;
        }
        // SAFETY: the elements are valid, and a download needs `&mut self`.
        Ok(unsafe { std::slice::from_raw_parts(start, self.len) })
    }

    /// As [`as_slice`](Self::as_slice), once the uploads from it have ended too.
    pub fn as_mut_slice(&mut self) -> Result<&mut [T]> {
        lock(&self.state).wait()?;
        self.as_slice()?;
        // SAFETY: the elements are valid, no copy runs, and none can start during this borrow.
        Ok(unsafe { std::slice::from_raw_parts_mut(self.start, self.len) })
    }

    /// Sets every element to `value` once its copies have ended, whatever its bytes were.
    pub fn fill(&mut self, value: T) -> Result<()> {
        self.overwrite(|elements| elements.fill(MaybeUninit::new(value)))
    }

    /// Sets its elements to those of `data` once its copies have ended, whatever its bytes were.
    ///
    /// # Errors
    /// If the lengths differ.
    pub fn copy_from_slice(&mut self, data: &[T]) -> Result<()> {
        same_length(data.len(), self.len)?;
        self.overwrite(|elements| {
            elements.iter_mut().zip(data).for_each(|(element, &value)| _ = element.write(value));
        })
    }

    /// `write` must set every element.
    fn overwrite(&mut self, write: impl FnOnce(&mut [MaybeUninit<T>])) -> Result<()> {
        let mut state = lock(&self.state);
        state.wait()?;
        // SAFETY: no copy runs, none can start during this borrow, and any bytes are a `MaybeUninit`.
        write(unsafe { std::slice::from_raw_parts_mut(self.start.cast(), self.len) });
        state.is_valid = true;
        Ok(())
    }

    /// Has `queue_copy` put a copy of the `len` elements in `range` on `stream`, behind the last copy.
    fn copy(
        &self,
        stream: &Stream,
        range: impl RangeBounds<usize>,
        len: usize,
        queue_copy: impl FnOnce(*mut T) -> Result<()>,
    ) -> Result<()> {
        let range = within(range, self.len)?;
        same_length(range.len(), len)?;
        self.device.ensure_same(stream.device())?;
        stream.ensure_host_copies_allowed()?;
        let stream_ref = stream.0.stream_ref();
        let mut state = lock(&self.state);
        let is_elsewhere = |copy: &&Event| copy.point().is_none_or(|end| !end.is_on(stream.0));
        if let Some(last_copy) = state.last_copy.as_ref().filter(is_elsewhere) {
            stream_ref.wait(last_copy)?;
        }
        queue_copy(self.start.wrapping_add(range.start))?;
        state.last_copy = stream_ref.record(Timing::Off).ok();
        if state.last_copy.is_none() { stream_ref.synchronize() } else { Ok(()) }
    }
}

impl Stream {
    /// Queues a copy of `range` of `from` over device memory of that length.
    pub fn upload_pinned<'a, T: DeviceRepr>(
        &self,
        from: &Pinned<T>,
        range: impl RangeBounds<usize>,
        to: impl Into<ViewMut<'a, T>>,
    ) -> Result<()> {
        let to = to.into();
        // SAFETY: the lengths are equal, and `from` waits for the copy before it is changed or freed.
        from.copy(self, range, to.len(), |host| unsafe {
            self.queue_upload(host, self.writing(to)?)
        })
    }

    /// Queues a copy of device memory over `range` of `to`, which has that length.
    pub fn download_pinned<'a, T: DeviceRepr>(
        &self,
        from: impl Into<View<'a, T>>,
        to: &mut Pinned<T>,
        range: impl RangeBounds<usize>,
    ) -> Result<()> {
        let from = from.into();
        lock(&to.state).is_valid = false;
        // SAFETY: the lengths are equal, and `to` waits for the copy and checks it before any use.
        to.copy(self, range, from.len(), |host| unsafe {
            self.queue_download(self.reading(from)?, host)
        })
    }
}

impl<T> Drop for Pinned<T> {
    fn drop(&mut self) {
        if let Some(mut block) = self.block.take() {
            block.last_copy = lock(&self.state).last_copy.take();
            self.device.release_pinned(block);
        }
    }
}

impl<T: DeviceRepr> fmt::Debug for Pinned<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Pinned<{}>({} for {:?})", T::LAYOUT, self.len, self.device)
    }
}
