//! The driver's objects behind a texture or a surface, which must outlive the kernels that use them.

use crate::context::{Device, Event, StreamRef, TimelinePoint, Timing, drop_later};
use crate::driver::call;
use crate::error::{Error, Result};
use crate::memory::{Address, StreamTracker};
use crate::repr::DeviceRepr;
use crate::sys;
use cuda_model::layout::Layout;
use cuda_model::signature::Scalar;
use std::mem::take;
use std::sync::Arc;

/// `cudaTextureObject_t`: a bare handle, such as that of a [`Texture`](crate::Texture).
///
/// Any number can be put in it, so like a [`DevicePtr`](crate::DevicePtr) only unsafe wrappers take it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(transparent)]
pub struct TextureObject(pub u64);

// SAFETY: any bytes are an integer.
unsafe impl DeviceRepr for TextureObject {
    const LAYOUT: &'static Layout = &Layout::Scalar(Scalar::Handle);
}

/// An argument for a `cudaTextureObject_t` of `T`s: `&texture` or `&surface`.
///
/// # Safety
/// Only this crate implements it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a texture of `{T}`",
    note = "pass `&texture` or `&surface`, from `Stream::texture` or `Stream::surface`"
)]
pub unsafe trait TextureArg<T>: Address + HasSize {}

/// An argument for a `cudaSurfaceObject_t` of `T`s: `&mut surface`.
///
/// # Safety
/// Only this crate implements it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a writable surface of `{T}`",
    note = "pass `&mut surface`, from `Stream::surface`"
)]
pub unsafe trait SurfaceArg<T>: Address + HasSize {}

/// The private side of both.
pub trait HasSize {
    fn size(&self) -> ArgSize;
}

/// What the conditions of a safe wrapper see of an image.
pub struct ArgSize(pub(super) (usize, usize));

impl ArgSize {
    /// That of `image`.
    pub fn of(image: &impl HasSize) -> Self {
        image.size()
    }

    /// The elements in a row.
    pub fn width(&self) -> usize {
        self.0.0
    }

    /// The number of rows.
    pub fn height(&self) -> usize {
        self.0.1
    }
}

/// Dropping this destroys each object that it has.
pub(super) struct DriverObjects {
    pub device: Device,
    pub array: Option<sys::Handle>,
    pub texture: Option<u64>,
    pub surface: Option<u64>,
}

/// Objects whose owner is gone. Dropping this before their uses have ended postpones it again.
struct Retired {
    objects: Arc<DriverObjects>,
    /// The uses that have no event yet, since their streams are being captured.
    uses: Vec<TimelinePoint>,
    events: Vec<Event>,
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
        drop(Retired { objects: self.clone(), uses: tracker.uses().collect(), events: Vec::new() });
    }
}

impl Drop for Retired {
    fn drop(&mut self) {
        let Self { objects, uses, events } = self;
        // After a failure the context is lost, and nothing runs any more.
        uses.retain(|point| {
            let stream = point.queue.stream_ref();
            let is_captured = stream.is_capturing() == Ok(true);
            if !is_captured && !point.is_finished() {
                events.extend(stream.record(Timing::Off));
            }
            is_captured
        });
        events.retain(|event| event.is_done() == Ok(false));
        if !uses.is_empty() || !events.is_empty() {
            drop_later(Box::new(Self {
                objects: objects.clone(),
                uses: take(uses),
                events: take(events),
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
