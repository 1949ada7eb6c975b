//! Copies between two GPUs.
//!
//! Memory remembers only streams of its own GPU. So its home stream waits for the copy, which then counts as that
//! stream's own work.

use super::transfer::transfer;
use super::{View, ViewMut};
use crate::context::Stream;
use crate::driver::call;
use crate::error::Result;
use crate::repr::DeviceRepr;
use crate::sys::Handle;

impl Stream {
    /// The two have the same length, and are on different GPUs.
    pub(super) fn copy_between_gpus<T: DeviceRepr>(
        &self,
        from: View<'_, T>,
        to: ViewMut<'_, T>,
    ) -> Result<()> {
        let stream = self.0.stream_ref();
        let is_pulling = to.device() == self.device();
        let far_home = if is_pulling { from.tracker.home() } else { to.tracker.home() };
        for each in [&stream, &far_home.stream_ref()] {
            each.ensure_not_capturing("copy between GPUs")?;
        }
        let [source, destination] = [from.span, to.span].map(|span| span.start.as_raw());
        let [source_context, destination_context] =
            [from.device(), to.device()].map(|device| Handle(device.as_raw()));
        let (near, far_use, far_ready) = if is_pulling {
            (self.writing(to)?, from.tracker.read(far_home)?, from.tracker.readable_from())
        } else {
            to.tracker.write(far_home)?;
            (self.reading(from)?, to.tracker.last_write(), to.tracker.last_use_at_home())
        };
        far_home.device.offer_memory_to(self.device());
        stream.follow_on_any_gpu(far_ready)?;
        // SAFETY: both sides have this length, and the stream follows the uses that conflict with the copy.
        transfer(self.0, near.span, |bytes, stream| unsafe {
            call!(cuMemcpyPeerAsync(
                destination,
                destination_context,
                source,
                source_context,
                bytes,
                stream
            ))
        })?;
        drop(near);
        let followed = far_home.stream_ref().follow_on_any_gpu(self.0.end());
        far_use.note();
        followed.map(drop).or_else(|_| stream.synchronize())
    }
}
