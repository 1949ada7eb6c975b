//! Copies of rectangles.

use super::view::Rectangle;
use super::{View2d, ViewMut2d};
use crate::context::{LastUse, Stream};
use crate::driver::call;
use crate::error::{Error, Result};
use crate::memory::transfer::received;
use crate::repr::DeviceRepr;
use crate::sys;

impl Stream {
    /// Copies an image over `to`. Its rows begin every `pitch` elements of `data`, which may change as soon as
    /// this returns.
    pub fn upload_2d<'a, T: DeviceRepr>(
        &self,
        data: &[T],
        pitch: usize,
        to: impl Into<ViewMut2d<'a, T>>,
    ) -> Result<()> {
        let to = to.into();
        let from = Rectangle::on_host(data.as_ptr(), data.len(), to.size(), pitch)?;
        self.ensure_host_copies_allowed()?;
        let must_wait = !data.is_empty() && self.reads_in_place(data.as_ptr().addr())?;
        // SAFETY: `data` has the rectangle, and stays borrowed until it is staged or the GPU has read it.
        unsafe { self.copy_rectangle(from, to.rectangle, &[to.tracker.write(self.0)?]) }?;
        if must_wait { self.0.stream_ref().synchronize() } else { Ok(()) }
    }

    /// Waits for the stream and gives the rows of `from`, with no gaps between them.
    pub fn download_2d<'a, T: DeviceRepr>(&self, from: impl Into<View2d<'a, T>>) -> Result<Vec<T>> {
        let View2d { rectangle: from, tracker } = from.into();
        let (width, height) = from.size;
        self.ensure_host_copies_allowed()?;
        let receive = |start: *mut T| {
            let to = Rectangle::on_host(start, width * height, from.size, width)?;
            // SAFETY: the vector has room, and the wait keeps it borrowed.
            unsafe { self.copy_rectangle(from, to, &[tracker.read(self.0)?]) }?;
            self.synchronize()
        };
        // SAFETY: the rows have no gaps, so the copy writes every element.
        unsafe { received(width * height, receive) }
    }

    /// Queues a copy between rectangles of the same size.
    pub fn copy_2d<'a, T: DeviceRepr>(
        &self,
        from: impl Into<View2d<'a, T>>,
        to: impl Into<ViewMut2d<'a, T>>,
    ) -> Result<()> {
        let from = from.into();
        let to = to.into();
        if from.size() != to.size() {
            let problem = format!(
                "cannot copy an image of {:?} over one of {:?}; `crop` the larger",
                from.size(),
                to.size()
            );
            return Err(Error::Memory { problem });
        }
        let uses = [from.tracker.read(self.0)?, to.tracker.write(self.0)?];
        // SAFETY: both have this size, and the borrows keep them apart.
        unsafe { self.copy_rectangle(from.rectangle, to.rectangle, &uses) }
    }

    /// Queues the copy, and notes it in `uses`.
    ///
    /// # Safety
    /// The two must have one size, and the stream must be free to use them until the copy ends.
    unsafe fn copy_rectangle<T: DeviceRepr>(
        &self,
        from: Rectangle<T>,
        to: Rectangle<T>,
        uses: &[&LastUse],
    ) -> Result<()> {
        let (width, height) = from.size;
        let width_bytes = width * size_of::<T>();
        if width_bytes == 0 || height == 0 {
            return Ok(());
        }
        let copy = sys::Copy2d { from: from.place, to: to.place, width_bytes, height };
        self.0.flush()?;
        self.0.begin_operation();
        // SAFETY: the caller vouches for both sides.
        let queued =
            self.device().enter(|| unsafe { call!(cuMemcpy2DAsync_v2(&copy, self.0.handle)) });
        uses.iter().for_each(|last_use| last_use.note());
        queued
    }
}
