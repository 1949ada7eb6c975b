//! The driver's objects behind a texture or a surface, which must outlive the kernels that use them.

use crate::context::{Device, Event, StreamRef, Timing, drop_later};
use crate::driver::call;
use crate::error::{Error, Result};
use crate::memory::release::stream_behind_all_uses;
use crate::memory::{Address, StreamTracker};
use crate::sys;
use std::sync::Arc;

/// An argument for a `cudaTextureObject_t` of `T`s: `&texture` or `&surface`.
///
/// # Safety
/// Only this crate implements it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a texture of `{T}`",
    note = "pass `&texture` or `&surface`, from `Stream::texture` or `Stream::surface`"
)]
pub unsafe trait TextureArg<T>: Address {}

/// An argument for a `cudaSurfaceObject_t` of `T`s: `&mut surface`.
///
/// # Safety
/// Only this crate implements it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a writable surface of `{T}`",
    note = "pass `&mut surface`, from `Stream::surface`"
)]
pub unsafe trait SurfaceArg<T>: Address {}

/// Dropping this destroys each object that it has.
pub(super) struct DriverObjects {
    pub device: Device,
    pub array: Option<sys::Handle>,
    pub texture: Option<u64>,
    pub surface: Option<u64>,
}

/// Objects whose owner is gone. Dropping this before `last_use` has ended postpones it again.
struct Retired {
    objects: Arc<DriverObjects>,
    last_use: Event,
}

impl DriverObjects {
    pub fn new(device: Device) -> Self {
        Self { device, array: None, texture: None, surface: None }
    }

    /// Lets a graph that is being captured from `stream` keep them.
    #[inline]
    pub fn share_with_capture(self: &Arc<Self>, stream: &StreamRef<'_>) -> Result<()> {
        if stream.is_capturing()? {
            stream.keep_for_graph(Box::new(self.clone()));
        }
        Ok(())
    }

    /// Keeps them until the uses that `tracker` knows have ended. It does not wait for those.
    pub fn retire(self: &Arc<Self>, tracker: &StreamTracker) {
        if tracker.uses().all(|point| point.is_finished()) {
            return;
        }
        match stream_behind_all_uses(tracker).and_then(|it| it.stream_ref().record(Timing::Off)) {
            Ok(last_use) => drop_later(Box::new(Retired { objects: self.clone(), last_use })),
            // A capture is in the way, so the end of the uses cannot be learnt.
            Err(_) => std::mem::forget(self.clone()),
        }
    }
}

impl Drop for Retired {
    fn drop(&mut self) {
        if self.last_use.is_done() == Ok(false) {
            drop_later(Box::new(Self {
                objects: self.objects.clone(),
                last_use: self.last_use.share(),
            }));
        }
    }
}

impl Drop for DriverObjects {
    fn drop(&mut self) {
        // SAFETY: no work uses them any more. A call fails only where the context is lost, and they with it.
        _ = self.device.enter(|| unsafe {
            self.texture.map_or(Ok(()), |texture| call!(cuTexObjectDestroy(texture)))?;
            self.surface.map_or(Ok(()), |surface| call!(cuSurfObjectDestroy(surface)))?;
            self.array.map_or(Ok(()), |array| call!(cuArrayDestroy(array)))
        });
    }
}

/// Names the likely cause of the driver's refusal to make `what` with this `size`.
pub(super) fn explain_size(error: Error, what: &str, size: (usize, usize)) -> Error {
    match error.driver() {
        Some(cause) if cause.code == sys::ERROR_INVALID_VALUE => Error::Memory {
            problem: format!(
                "cannot make {what} of {size:?} elements: it is empty, or larger than the GPU allows ({cause})"
            ),
        },
        _ => error,
    }
}
