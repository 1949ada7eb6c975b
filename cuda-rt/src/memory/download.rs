//! A download that is awaited.

use super::{Pinned, View};
use crate::context::{Completion, Stream};
use crate::error::Result;
use crate::repr::DeviceRepr;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

/// The future of [`Stream::download_async`].
///
/// The copy goes to memory that this owns, and which is used again only after the copy has ended. So it may be
/// dropped or leaked at any time.
#[must_use = "the data is lost unless this is awaited"]
#[derive(Debug)]
pub struct Download<T: DeviceRepr>(Result<(Pinned<T>, Completion)>);

impl Stream {
    /// As [`download`](Self::download), but it blocks no thread. The copy is queued at once, so the device memory
    /// may be changed or dropped before the result is awaited.
    ///
    /// The data passes through page-locked memory. To avoid copying it again, use
    /// [`download_pinned`](Self::download_pinned) and await [`Pinned::copies_done`].
    pub fn download_async<'a, T: DeviceRepr>(&self, from: impl Into<View<'a, T>>) -> Download<T> {
        let from = from.into();
        let start = || {
            // SAFETY: the download writes all of it, and it is dropped if that fails.
            let mut staged = unsafe { self.device().unwritten_pinned(from.len(), false) }?;
            self.download_pinned(from, &mut staged, ..)?;
            let done = staged.copies_done();
            Ok((staged, done))
        };
        Download(start())
    }
}

impl<T: DeviceRepr> Future for Download<T> {
    type Output = Result<Vec<T>>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        let (staged, done) = self.get_mut().0.as_mut().map_err(|error| error.clone())?;
        ready!(Pin::new(done).poll(context))?;
        staged.forget_finished_copy();
        Poll::Ready(staged.as_slice().map(<[T]>::to_vec))
    }
}
