//! The way from a wrapper to the driver.

use super::{Function, Launch, Parameter};
use crate::context::{LaunchCall, PendingLaunch, Queue, StreamRef};
use crate::error::{Error, Result, cold};
use crate::switches;
use crate::sync::lock;
use cuda_model::layout::Layout;
use std::ffi::c_void;
use std::sync::Mutex;

impl Function {
    /// Every launch passes through here.
    ///
    /// The driver is called from the caller's own frame. Its calls nest so deep that the processor
    /// forgets where ours return to, so each frame in between would cost about 1% of a launch.
    ///
    /// # Safety
    /// `stream` must be on its GPU, `params` must point to values of its `parameters`, and it must
    /// be sound to run with them.
    #[inline(always)]
    pub(crate) unsafe fn launch(
        &self,
        name: &str,
        parameters: &[Parameter],
        stream: &StreamRef<'_>,
        launch: &Launch,
        params: &mut [*mut c_void],
    ) -> Result<()> {
        match self.try_fast_path(stream, launch) {
            // SAFETY: the caller's duty is the same, the call is plain, and its context is current.
            Some(call) => unsafe { call.submit_plain(stream.handle, params.as_mut_ptr()) }
                .map_err(|error| error.in_kernel(name)),
            // SAFETY: the caller's duty is the same.
            None => cold(|| unsafe { self.launch_slow(name, parameters, stream, launch, params) }),
        }
    }

    /// Returns the call if the shape is ordinary and a plain `cuLaunchKernel` is enough.
    #[inline(always)]
    fn try_fast_path(&self, stream: &StreamRef<'_>, launch: &Launch) -> Option<LaunchCall> {
        if !stream.replay_queue.is_none_or(Queue::takes_plain_launches)
            || !self.device().is_current()
        {
            return None;
        }
        let shape = self.ordinary_shape(launch)?;
        Some(LaunchCall { id: self.id, function: self.raw.handle, shape })
    }

    /// Launches any shape in any mode, from any context, into a replay, and in order with copies of variables.
    ///
    /// # Safety
    /// As [`launch`](Self::launch).
    #[inline(never)]
    unsafe fn launch_slow(
        &self,
        name: &str,
        parameters: &[Parameter],
        stream: &StreamRef<'_>,
        launch: &Launch,
        params: &mut [*mut c_void],
    ) -> Result<()> {
        let Some(shape) = self.prepare(name, launch)? else { return Ok(()) };
        let mut call = LaunchCall { id: self.id, function: self.raw.handle, shape };
        if !call.shape.mode.is_plain() {
            call.shape = self.resolve_mode(name, call.shape).map_err(|it| it.in_kernel(name))?;
        }
        stream.queue.inspect(|queue| queue.begin_operation());
        // SAFETY: the caller's duty is the same.
        let mut submit = || unsafe {
            match stream.replay_queue {
                Some(queue) if queue.replay.is_open() => {
                    let size_of_param = &|index: usize| parameters[index].layout.size();
                    let is_exposed = queue.is_shared()
                        && (stream.has_exposed_argument.get()
                            || parameters.iter().any(hides_address));
                    let is_tracked = stream.has_tracked_argument.get();
                    let launch = PendingLaunch {
                        call: &call,
                        name,
                        params,
                        size_of_param,
                        is_exposed,
                        is_tracked,
                    };
                    queue.replay.add(queue, launch)
                }
                _ => self.device().make_current(|| call.submit(stream.handle, params.as_mut_ptr())),
            }
        };
        let result = self.module.ordered(stream, || match switches::sync() {
            true => launch_alone(name, stream, &mut submit),
            false => submit(),
        });
        result.map_err(|error| error.in_kernel(name))
    }
}

/// Whether the kernel can reach memory through `parameter` that the argument's own type does not order.
fn hides_address(parameter: &Parameter) -> bool {
    match parameter.layout {
        Layout::Pointer { to: Layout::Void, .. } => false,
        Layout::Pointer { to, .. } => to.may_hold_address(),
        value => value.may_hold_address(),
    }
}

/// Runs the kernel `name` by itself, so that a fault can only be its own.
#[cold]
pub(crate) fn launch_alone(
    name: &str,
    stream: &StreamRef<'_>,
    launch: &mut dyn FnMut() -> Result<()>,
) -> Result<()> {
    static WATCHING: Mutex<()> = Mutex::new(());
    if stream.is_capturing()? {
        return launch();
    }
    let _alone = lock(&WATCHING);
    stream.synchronize()?;
    launch().and_then(|()| stream.synchronize()).map_err(|error| match error.driver() {
        Some(&cause) if error.is_fault() => Error::Fault { kernel: name.to_owned(), error: cause },
        _ => error,
    })
}
