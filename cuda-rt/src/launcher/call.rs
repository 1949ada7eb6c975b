//! The way from a launcher's wrapper to its C++ function.

use super::failure::{self, TakeFailure};
use crate::context::{StreamRef, Timing};
use crate::error::{Error, Result};
use crate::launch::launch_alone;
use crate::memory::{Address, ArgGuard};
use crate::number::{Number, Truth};
use crate::{switches, sys};
use std::ffi::c_void;

/// `CU_STREAM_LEGACY`: the default stream that all threads share.
const LEGACY_STREAM: usize = 1;

/// A C++ function of a library.
#[derive(Clone, Copy)]
pub struct Launcher {
    /// Its symbol.
    pub name: &'static str,
    /// Whether it has a parameter for the stream.
    pub takes_stream: bool,
    /// Whether a null stream means the thread's own default stream in its library.
    pub uses_per_thread_stream: bool,
    /// It is `None` in a build from signatures only.
    pub take_failure: Option<TakeFailure>,
}

impl Launcher {
    /// Orders `stream` behind the uses of `pointer` that conflict with the call.
    #[inline(always)]
    pub fn hold<'a>(
        &self,
        stream: &'a StreamRef<'a>,
        pointer: &'a mut impl Address,
    ) -> Result<ArgGuard<'a>> {
        pointer.hold(stream).map_err(|error| error.in_kernel(self.name))
    }

    /// Fails unless the `condition` of a safe wrapper holds.
    #[inline]
    pub fn require<const N: usize>(
        &self,
        condition: &'static str,
        holds: Truth,
        values: impl FnOnce() -> [(&'static str, Number); N],
    ) -> Result<()> {
        holds.require(self.name, condition, values)
    }

    /// Runs `function` in the context of `stream`, with the handle to pass for it, and in its order.
    ///
    /// As for a kernel, the usual call is made from the caller's own frame.
    ///
    /// # Safety
    /// `take_failure` must be that of the library which `function` calls.
    #[inline(always)]
    pub unsafe fn call<R>(
        &self,
        stream: &StreamRef<'_>,
        function: impl FnOnce(*mut c_void) -> R,
    ) -> Result<R> {
        let Some(take_failure) = self.take_failure else {
            return Err(Error::NotBuilt { kernel: self.name.to_owned() });
        };
        let handle = self.handle_for(stream);
        let mut result = None;
        // SAFETY: the caller vouches for `take_failure`.
        let status = unsafe {
            if self.is_ready(stream) {
                watched(take_failure, || result = Some(function(handle)))
            } else {
                let mut function = Some(function);
                let mut call =
                    || watched(take_failure, || result = function.take().map(|it| it(handle)));
                self.call_slow(stream, &mut call)
            }
        };
        status.map_err(|error| error.in_kernel(self.name))?;
        Ok(result.expect("each way that succeeds makes the call"))
    }

    /// The handle by which its library knows `stream`. To Rust, null is always the legacy default stream.
    #[inline(always)]
    fn handle_for(&self, stream: &StreamRef<'_>) -> *mut c_void {
        match self.uses_per_thread_stream && stream.handle.0.is_null() {
            true => std::ptr::without_provenance_mut(LEGACY_STREAM),
            false => stream.handle.0,
        }
    }

    /// The stream on which it runs if it takes none.
    #[inline(always)]
    fn default_stream(&self) -> usize {
        if self.uses_per_thread_stream { sys::PER_THREAD_STREAM } else { LEGACY_STREAM }
    }

    /// Whether the function queues its work on `stream` itself.
    #[inline(always)]
    fn runs_on(&self, stream: &StreamRef<'_>) -> bool {
        self.takes_stream || stream.handle.0.addr().max(LEGACY_STREAM) == self.default_stream()
    }

    /// Whether the function can be called with nothing before or after it.
    #[inline(always)]
    fn is_ready(&self, stream: &StreamRef<'_>) -> bool {
        self.runs_on(stream)
            && stream
                .replay_queue
                .is_none_or(|queue| queue.takes_plain_launches() && queue.can_be_captured())
            && !switches::sync()
            && stream.device.is_current()
    }

    /// Makes the `call` from any context, behind the launches that a replay holds back.
    #[cold]
    #[inline(never)]
    fn call_slow(
        &self,
        stream: &StreamRef<'_>,
        call: &mut dyn FnMut() -> Result<()>,
    ) -> Result<()> {
        if let Some(queue) = stream.queue {
            // The function gets the handle, with which it can begin or join a capture.
            queue.mark_capturable();
            queue.begin_operation();
        }
        stream.flush()?;
        let mut in_order = || {
            stream.device.make_current(|| match self.runs_on(stream) {
                true => call(),
                false => self.call_on_default_stream(stream, call),
            })
        };
        if switches::sync() { launch_alone(self.name, stream, &mut in_order) } else { in_order() }
    }

    /// Puts the work that `call` queues on the default stream into the order of `stream`.
    fn call_on_default_stream(
        &self,
        stream: &StreamRef<'_>,
        call: &mut dyn FnMut() -> Result<()>,
    ) -> Result<()> {
        let handle = sys::Handle(std::ptr::without_provenance_mut(self.default_stream()));
        // SAFETY: each context has both default streams.
        let default = unsafe { StreamRef::foreign(stream.device, handle) };
        if !self.uses_per_thread_stream {
            stream.ensure_not_capturing("call a launcher that takes no stream")?;
        }
        // If `stream` is being captured, this draws the thread's default stream into the capture.
        default.wait(&stream.record(Timing::Off)?)?;
        // A call that fails can still have queued some work.
        let called = call();
        let followed = stream.follow_all_of(&default).map(drop).or_else(|_| default.synchronize());
        called.and(followed)
    }
}

/// Makes the `call`, and fails if something failed in it. What failed before it is not its fault.
///
/// # Safety
/// `take_failure` must do what [`TakeFailure`] says.
#[inline(always)]
unsafe fn watched(take_failure: TakeFailure, call: impl FnOnce()) -> Result<()> {
    // SAFETY: the caller's duty is the same.
    unsafe {
        take_failure(std::ptr::null_mut());
        call();
        failure::check(take_failure)
    }
}
