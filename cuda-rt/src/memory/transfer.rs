//! New buffers, and copies.

use super::view::Span;
use super::{Buffer, View, ViewMut};
use crate::context::{LastUse, Queue, Stream};
use crate::driver::call;
use crate::error::{Error, Result};
use crate::repr::{DeviceRepr, validate};
use crate::{switches, sys};

/// Bytes that make a float NaN and an integer -1 or its largest value.
pub(crate) const POISON: u8 = 0xff;

/// Memory that a stream is free to use. Dropping this, once the copy is queued, notes the use.
pub(super) struct Access<'a, T> {
    pub span: Span<T>,
    last_use: &'a LastUse,
}

impl<T> Drop for Access<'_, T> {
    fn drop(&mut self) {
        self.last_use.note();
    }
}

impl Stream {
    /// A buffer of `len` elements whose bytes are all zero.
    pub fn zeros<T: DeviceRepr>(&self, len: usize) -> Result<Buffer<T>> {
        Buffer::allocate(self, len, Some(0))
    }

    /// A buffer of `len` elements that nothing has written. It saves the work of [`zeros`](Self::zeros).
    ///
    /// With `CUDA_RT_POISON=1`, as in every GPU test, all its bits are set.
    ///
    /// # Safety
    /// No element may be read, by a kernel or a copy, before it is written.
    pub unsafe fn uninit<T: DeviceRepr>(&self, len: usize) -> Result<Buffer<T>> {
        Buffer::allocate(self, len, switches::poison().then_some(POISON))
    }

    /// A buffer with a copy of `data`, which may change as soon as this returns.
    pub fn upload<T: DeviceRepr>(&self, data: &[T]) -> Result<Buffer<T>> {
        self.ensure_host_copies_allowed()?;
        let buffer = Buffer::allocate(self, data.len(), None)?;
        // No other work knows the buffer, so launches that a replay holds back can stay where they are.
        self.send(data, Access { span: buffer.span, last_use: buffer.tracker.last_write() })?;
        Ok(buffer)
    }

    /// As [`upload`](Self::upload), over device memory of the same length.
    pub fn upload_into<'a, T: DeviceRepr>(
        &self,
        data: &[T],
        to: impl Into<ViewMut<'a, T>>,
    ) -> Result<()> {
        self.ensure_host_copies_allowed()?;
        self.send(data, self.writing(to.into())?)
    }

    /// Waits for the stream and gives a copy of device memory.
    ///
    /// # Errors
    /// [`Error::InvalidValue`] where the bytes are not a `T`, such as a `bool` that holds 2.
    pub fn download<'a, T: DeviceRepr>(&self, from: impl Into<View<'a, T>>) -> Result<Vec<T>> {
        let from = from.into();
        // SAFETY: the copy writes that many elements, and has ended when it returns.
        unsafe { received(from.len(), |to| self.receive(from, to)) }
    }

    /// As [`download`](Self::download), into a slice of the same length.
    pub fn download_into<'a, T: DeviceRepr>(
        &self,
        from: impl Into<View<'a, T>>,
        to: &mut [T],
    ) -> Result<()> {
        let from = from.into();
        same_length(from.len(), to.len())?;
        if T::ALWAYS_VALID {
            // SAFETY: the lengths are equal, and any bytes are a `T`.
            return unsafe { self.receive(from, to.as_mut_ptr()) };
        }
        to.copy_from_slice(&self.download(from)?);
        Ok(())
    }

    /// Queues a copy between pieces of device memory of the same length.
    ///
    /// One of them may be on another GPU than the stream. The copy is then direct where the machine allows that.
    pub fn copy<'a, T: DeviceRepr>(
        &self,
        from: impl Into<View<'a, T>>,
        to: impl Into<ViewMut<'a, T>>,
    ) -> Result<()> {
        let from = from.into();
        let to = to.into();
        same_length(from.len(), to.len())?;
        if from.device() != to.device() {
            return self.copy_between_gpus(from, to);
        }
        let from = self.reading(from)?;
        let to = self.writing(to)?;
        let [source, destination] = [from.span, to.span].map(|span| span.start.as_raw());
        // SAFETY: both sides have this length, and the borrows keep them apart.
        transfer(self.0, to.span, |bytes, stream| unsafe {
            call!(cuMemcpyDtoDAsync_v2(destination, source, bytes, stream))
        })
    }

    /// Queues setting every byte to zero.
    pub fn clear<'a, T: DeviceRepr>(&self, memory: impl Into<ViewMut<'a, T>>) -> Result<()> {
        let memory = self.writing(memory.into())?;
        // SAFETY: the stream follows all other uses.
        unsafe { set_bytes(self.0, memory.span, 0) }
    }

    /// Puts the stream behind the last write of `view`.
    pub(super) fn reading<'a, T>(&self, view: View<'a, T>) -> Result<Access<'a, T>> {
        let last_use = view.tracker.read(self.0)?;
        self.0.flush().map(|()| Access { span: view.span, last_use })
    }

    /// Puts the stream behind every use of `view`.
    pub(super) fn writing<'a, T>(&self, view: ViewMut<'a, T>) -> Result<Access<'a, T>> {
        let last_use = view.tracker.write(self.0)?;
        self.0.flush().map(|()| Access { span: view.span, last_use })
    }

    pub(super) fn ensure_host_copies_allowed(&self) -> Result<()> {
        self.0.stream_ref().ensure_not_capturing("copy from or to the host")
    }

    /// Copies `data` to the GPU, and returns once it has been read.
    fn send<T: DeviceRepr>(&self, data: &[T], to: Access<'_, T>) -> Result<()> {
        same_length(data.len(), to.span.len)?;
        let must_wait = to.span.bytes() > 0 && self.reads_in_place(data.as_ptr().addr())?;
        // SAFETY: the lengths are equal, and `data` stays borrowed until it is staged or the GPU has read it.
        unsafe { self.queue_upload(data.as_ptr(), to) }?;
        if must_wait { self.0.stream_ref().synchronize() } else { Ok(()) }
    }

    /// Copies `from` to the host, and returns once nothing writes to `to` any more.
    ///
    /// # Safety
    /// `to` must have room for it. Its bytes may be no valid `T` afterwards.
    unsafe fn receive<T: DeviceRepr>(&self, from: View<'_, T>, to: *mut T) -> Result<()> {
        self.ensure_host_copies_allowed()?;
        // SAFETY: the caller vouches for the room, and the wait keeps it borrowed.
        unsafe { self.queue_download(self.reading(from)?, to) }?;
        self.synchronize()
    }

    /// Whether the GPU may read this host memory itself, later. The driver copies any other at once.
    pub(super) fn reads_in_place(&self, address: usize) -> Result<bool> {
        let mut attribute = sys::POINTER_ATTRIBUTE_MEMORY_TYPE;
        let mut memory_type = 0u32;
        let mut answer = (&raw mut memory_type).cast();
        // SAFETY: the call stores one integer, which is zero for memory that the driver does not know.
        self.device().enter(|| unsafe {
            call!(cuPointerGetAttributes(1, &raw mut attribute, &raw mut answer, address as u64))
        })?;
        Ok(memory_type != 0 || self.device().features().host_page_tables)
    }

    /// # Safety
    /// `from` must hold as many elements as `to`, until they are read.
    pub(super) unsafe fn queue_upload<T: DeviceRepr>(
        &self,
        from: *const T,
        to: Access<'_, T>,
    ) -> Result<()> {
        // SAFETY: the caller vouches for the host's side.
        transfer(self.0, to.span, |bytes, stream| unsafe {
            call!(cuMemcpyHtoDAsync_v2(to.span.start.as_raw(), from.cast(), bytes, stream))
        })
    }

    /// # Safety
    /// `to` must have room for `from` until the copy ends. Its bytes may be no valid `T` afterwards.
    pub(super) unsafe fn queue_download<T: DeviceRepr>(
        &self,
        from: Access<'_, T>,
        to: *mut T,
    ) -> Result<()> {
        // SAFETY: the caller vouches for the host's side.
        transfer(self.0, from.span, |bytes, stream| unsafe {
            call!(cuMemcpyDtoHAsync_v2(to.cast(), from.span.start.as_raw(), bytes, stream))
        })
    }
}

/// The `len` elements that `receive` writes, if they are valid.
///
/// # Safety
/// It must write all their bytes unless it fails, and nothing after it returns.
pub(super) unsafe fn received<T: DeviceRepr>(
    len: usize,
    receive: impl FnOnce(*mut T) -> Result<()>,
) -> Result<Vec<T>> {
    let bytes = len * size_of::<T>();
    let mut data = Vec::<T>::new();
    data.try_reserve_exact(len).map_err(|_| Error::Memory {
        problem: format!("the host has no room for {bytes} bytes; download a slice"),
    })?;
    receive(data.as_mut_ptr())?;
    // SAFETY: the vector has room, and takes no element before it is written and checked.
    unsafe {
        validate::<T>(std::slice::from_raw_parts(data.as_ptr().cast(), bytes), len)?;
        data.set_len(len);
    }
    Ok(data)
}

/// Queues setting every byte of `memory`.
///
/// # Safety
/// The stream must be free to write it.
pub(super) unsafe fn set_bytes<T: DeviceRepr>(
    queue: &'static Queue,
    memory: Span<T>,
    byte: u8,
) -> Result<()> {
    // SAFETY: the span has this length.
    transfer(queue, memory, |bytes, stream| unsafe {
        call!(cuMemsetD8Async(memory.start.as_raw(), byte, bytes, stream))
    })
}

/// Runs `work` unless it has no bytes to move: empty memory has no address that the driver knows.
pub(super) fn transfer<T: DeviceRepr>(
    queue: &'static Queue,
    memory: Span<T>,
    work: impl FnOnce(usize, sys::Handle) -> Result<()>,
) -> Result<()> {
    queue.begin_operation();
    match memory.bytes() {
        0 => Ok(()),
        bytes => queue.device.enter(|| work(bytes, queue.handle)),
    }
}

pub(super) fn same_length(from: usize, to: usize) -> Result<()> {
    if from == to {
        return Ok(());
    }
    let problem = format!("cannot copy {from} elements over {to}; take a slice of the longer side");
    Err(Error::Memory { problem })
}
