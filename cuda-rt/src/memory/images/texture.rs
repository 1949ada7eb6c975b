//! Textures over ordinary device memory.

use super::objects::{ArgSize, DriverObjects, HasSize, explain_size};
use super::view::Rectangle;
use super::{Sampler, Texel, TextureArg, TextureObject, View2d, ViewMut2d};
use crate::context::{Stream, StreamRef};
use crate::driver::query;
use crate::error::Result;
use crate::memory::view::Span;
use crate::memory::{Address, ArgGuard, Buffer, View, ViewMut};
use crate::sys;
use std::fmt;
use std::sync::Arc;

/// Device memory together with a texture object that reads it, from [`Stream::texture`].
///
/// A wrapper that declares `&Texture<T>` takes it. It is ordered and freed as a [`Buffer`] is, and its
/// [view](Self::view_mut) goes wherever a buffer's does.
pub struct Texture<T> {
    objects: Arc<DriverObjects>,
    handle: u64,
    memory: Buffer<T>,
    /// The part of `memory` that is aligned for a texture.
    span: Span<T>,
    rectangle: Rectangle<T>,
    pitch: usize,
}

impl Stream {
    /// An image of zeros for `tex2D`. `size` is its width and its height.
    pub fn texture<T: Texel>(&self, size: (usize, usize), sampler: Sampler) -> Result<Texture<T>> {
        let (width, height) = size;
        let unit = self.device().features().pitch_alignment.div_ceil(size_of::<T>());
        let pitch = width.div_ceil(unit).saturating_mul(unit);
        let sizes = [width, height, pitch.saturating_mul(size_of::<T>())];
        Texture::new(self, size, pitch, sampler, sys::RESOURCE_TYPE_PITCH2D, sizes)
    }

    /// `len` zeros for `tex1Dfetch`.
    pub fn linear_texture<T: Texel>(&self, len: usize) -> Result<Texture<T>> {
        let sizes = [len.saturating_mul(size_of::<T>()), 0, 0];
        Texture::new(self, (len, 1), len, Sampler::new(), sys::RESOURCE_TYPE_LINEAR, sizes)
    }
}

impl<T: Texel> Texture<T> {
    /// `kind` and `sizes` are those of the driver's description.
    fn new(
        stream: &Stream,
        size: (usize, usize),
        pitch: usize,
        sampler: Sampler,
        kind: u32,
        sizes: [usize; 3],
    ) -> Result<Self> {
        let description = sampler.describe::<T>()?;
        let device = stream.device();
        let alignment = device.features().texture_alignment;
        let len = pitch.saturating_mul(size.1);
        let memory = stream.zeros::<T>(len.saturating_add(alignment / size_of::<T>()))?;
        let address = memory.span.start.as_raw();
        let skipped =
            (address.next_multiple_of(alignment as u64) - address) as usize / size_of::<T>();
        let span = memory.span.slice(skipped..skipped + len)?;
        let described = sys::MemoryDescription {
            address_or_array: span.start.as_raw(),
            format: T::FORMAT,
            channels: T::CHANNELS,
            sizes,
            ..Default::default()
        };
        let resource = sys::Resource { kind, memory: described, flags: 0 };
        // SAFETY: the call reads the two descriptions, whose memory exists, and stores a handle.
        let create =
            || unsafe { query!(cuTexObjectCreate(&resource, &description, std::ptr::null())) };
        let handle =
            device.enter(create).map_err(|error| explain_size(error, "a texture", size))?;
        let mut objects = DriverObjects::new(device);
        objects.texture = Some(handle);
        let rectangle = Rectangle::on_device(span, size, pitch)?;
        Ok(Self { objects: Arc::new(objects), handle, memory, span, rectangle, pitch })
    }

    /// Its width and its height.
    pub fn size(&self) -> (usize, usize) {
        self.rectangle.size
    }

    /// The number of elements from the start of one row to that of the next.
    pub fn pitch(&self) -> usize {
        self.pitch
    }

    /// Its rows with the gaps after them, to read.
    pub fn view(&self) -> View<'_, T> {
        View { span: self.span, tracker: &self.memory.tracker }
    }

    /// The same, to write.
    pub fn view_mut(&mut self) -> ViewMut<'_, T> {
        ViewMut { span: self.span, tracker: &mut self.memory.tracker }
    }

    /// Its image, to read.
    pub fn view_2d(&self) -> View2d<'_, T> {
        View2d { rectangle: self.rectangle, tracker: &self.memory.tracker }
    }

    /// Its image, to write.
    pub fn view_mut_2d(&mut self) -> ViewMut2d<'_, T> {
        ViewMut2d { rectangle: self.rectangle, tracker: &mut self.memory.tracker }
    }

    /// Its bare handle, for a struct or the wrapper of a `mod`. It is as unordered as [`Buffer::as_ptr`].
    pub fn as_raw(&self) -> TextureObject {
        self.memory.tracker.expose();
        TextureObject(self.handle)
    }
}

impl<'a, T: Texel> From<&'a Texture<T>> for View2d<'a, T> {
    fn from(texture: &'a Texture<T>) -> Self {
        texture.view_2d()
    }
}

impl<'a, T: Texel> From<&'a mut Texture<T>> for ViewMut2d<'a, T> {
    fn from(texture: &'a mut Texture<T>) -> Self {
        texture.view_mut_2d()
    }
}

impl<T: Texel> Address for &Texture<T> {
    #[inline]
    fn hold<'a>(&'a mut self, stream: &'a StreamRef<'a>) -> Result<ArgGuard<'a>> {
        self.objects.share_with_capture(stream)?;
        self.memory.tracker.lend(self.handle, stream)
    }

    fn length(&self) -> Option<usize> {
        None
    }

    fn address(&self) -> u64 {
        self.handle
    }
}

impl<T> HasSize for &Texture<T> {
    fn size(&self) -> ArgSize {
        ArgSize(self.rectangle.size)
    }
}

// SAFETY: its handle is a texture object of `T`s.
unsafe impl<T: Texel> TextureArg<T> for &Texture<T> {}

impl<T> Drop for Texture<T> {
    fn drop(&mut self) {
        self.objects.retire(&self.memory.tracker);
    }
}

impl<T: Texel> fmt::Debug for Texture<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Texture<{}>({:?} on {:?})", T::LAYOUT, self.size(), self.objects.device)
    }
}
