//! Allocation and copies.

use crate::driver::call;
use crate::repr::is_valid_at;
use crate::{Buffer, DeviceRepr, Error, Result, Stream, View, ViewMut};

impl Stream {
    /// A buffer of `len` elements whose bytes are all zero.
    pub fn zeros<T: DeviceRepr>(&self, len: usize) -> Result<Buffer<T>> {
        let mut buffer = Buffer::allocate(self, len)?;
        self.clear(&mut buffer)?;
        Ok(buffer)
    }

    /// A buffer with a copy of `data`. It waits for the stream.
    pub fn upload<T: DeviceRepr>(&self, data: &[T]) -> Result<Buffer<T>> {
        let mut buffer = Buffer::allocate(self, data.len())?;
        self.upload_into(data, &mut buffer)?;
        Ok(buffer)
    }

    /// Copies `data` over device memory of the same length. It waits for the stream.
    pub fn upload_into<'a, T: DeviceRepr>(
        &self,
        data: &[T],
        to: impl Into<ViewMut<'a, T>>,
    ) -> Result<()> {
        let ViewMut { span, usage } = to.into();
        same_length(data.len(), span.len)?;
        usage.write(&self.0)?;
        self.transfer(span.bytes(), || {
            // SAFETY: both sides have this length, and the wait keeps `data` borrowed while it is read.
            unsafe {
                call!(cuMemcpyHtoDAsync_v2(
                    span.start.as_raw(),
                    data.as_ptr().cast(),
                    span.bytes(),
                    self.0.handle
                ))
            }?;
            self.synchronize()
        })
    }

    /// Waits for the stream and gives a copy of device memory.
    ///
    /// # Errors
    /// [`Error::InvalidValue`] where the bytes are not a `T`, such as a `bool` that holds 2.
    pub fn download<'a, T: DeviceRepr>(&self, from: impl Into<View<'a, T>>) -> Result<Vec<T>> {
        let from = from.into();
        let mut data = Vec::<T>::with_capacity(from.len());
        // SAFETY: the vector has room, and takes no element before it is checked.
        let bytes = unsafe {
            self.read(from, data.as_mut_ptr())?;
            std::slice::from_raw_parts(data.as_ptr().cast::<u8>(), from.span.bytes())
        };
        if !T::ALWAYS_VALID
            && let Some(index) =
                (0..from.len()).find(|index| !is_valid_at::<T>(bytes, index * size_of::<T>()))
        {
            return Err(Error::InvalidValue { ty: std::any::type_name::<T>(), index });
        }
        // SAFETY: all elements are written and valid.
        unsafe { data.set_len(from.len()) };
        Ok(data)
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
            return unsafe { self.read(from, to.as_mut_ptr()) };
        }
        to.copy_from_slice(&self.download(from)?);
        Ok(())
    }

    /// Queues a copy between pieces of device memory of the same length.
    pub fn copy<'a, T: DeviceRepr>(
        &self,
        from: impl Into<View<'a, T>>,
        to: impl Into<ViewMut<'a, T>>,
    ) -> Result<()> {
        let (from, to) = (from.into(), to.into());
        same_length(from.len(), to.len())?;
        from.usage.read(&self.0)?;
        to.usage.write(&self.0)?;
        let (source, target, bytes) =
            (from.as_ptr().as_raw(), to.as_ptr().as_raw(), to.span.bytes());
        // SAFETY: both sides have this length, and the borrows keep them apart.
        self.transfer(bytes, || unsafe {
            call!(cuMemcpyDtoDAsync_v2(target, source, bytes, self.0.handle))
        })
    }

    /// Queues setting every byte to zero.
    pub fn clear<'a, T: DeviceRepr>(&self, memory: impl Into<ViewMut<'a, T>>) -> Result<()> {
        let ViewMut { span, usage } = memory.into();
        usage.write(&self.0)?;
        // SAFETY: the view has this length.
        self.transfer(span.bytes(), || unsafe {
            call!(cuMemsetD8Async(span.start.as_raw(), 0, span.bytes(), self.0.handle))
        })
    }

    /// # Safety
    /// `to` must have room for the view, and its bytes may be no valid `T` afterwards.
    unsafe fn read<T: DeviceRepr>(
        &self,
        View { span, usage }: View<'_, T>,
        to: *mut T,
    ) -> Result<()> {
        usage.read(&self.0)?;
        // SAFETY: the caller gives the room, and the copy ends before this returns.
        self.transfer(span.bytes(), || unsafe {
            call!(cuMemcpyDtoHAsync_v2(to.cast(), span.start.as_raw(), span.bytes(), self.0.handle))
        })?;
        self.synchronize()
    }

    /// Runs `work` unless it has no bytes to move: empty memory has no address that the driver knows.
    fn transfer(&self, bytes: usize, work: impl FnOnce() -> Result<()>) -> Result<()> {
        if bytes == 0 { Ok(()) } else { self.device().enter(work) }
    }
}

fn same_length(from: usize, to: usize) -> Result<()> {
    if from == to {
        return Ok(());
    }
    let problem = format!("cannot copy {from} elements over {to}; take a slice of the longer side");
    Err(Error::Memory { problem })
}
