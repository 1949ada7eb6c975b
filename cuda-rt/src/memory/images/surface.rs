//! CUDA arrays, which kernels write as surfaces and read as textures.

use super::objects::{ArgSize, DriverObjects, HasSize, explain_size};
use super::view::Rectangle;
use super::{Sampler, SurfaceArg, Texel, TextureArg, TextureObject, View2d, ViewMut2d};
use crate::context::{Stream, StreamRef};
use crate::driver::query;
use crate::error::Result;
use crate::memory::{Address, ArgGuard, StreamTracker};
use crate::sys;
use std::fmt;
use std::sync::Arc;

/// An image in the GPU's own layout for textures (a CUDA array), from [`Stream::surface`].
///
/// A wrapper takes `&mut surface` where it declares `&mut Surface<T>`, and `&surface` where it declares
/// `&Texture<T>`. Its uses are ordered as those of a [`Buffer`](crate::Buffer) are, and it is destroyed after them.
pub struct Surface<T> {
    objects: Arc<DriverObjects>,
    texture: u64,
    surface: u64,
    rectangle: Rectangle<T>,
    tracker: StreamTracker,
}

impl Stream {
    /// An image of zeros for `surf2Dwrite` and `surf2Dread`, and with `sampler` for `tex2D`. `size` is its width
    /// and its height.
    pub fn surface<T: Texel>(&self, size: (usize, usize), sampler: Sampler) -> Result<Surface<T>> {
        let (width, height) = size;
        let sampling = sampler.describe::<T>()?;
        self.0.stream_ref().ensure_not_capturing("make a surface")?;
        let description = sys::ArrayDescription {
            // To the driver, a height of zero means one dimension.
            size: [if height == 0 { 0 } else { width }, height, 0],
            format: T::FORMAT,
            channels: T::CHANNELS,
            flags: sys::ARRAY3D_SURFACE_LDST,
        };
        let mut objects = DriverObjects::new(self.device());
        // SAFETY: each call reads its descriptions and stores a handle, which `objects` then owns.
        let create = || unsafe {
            let array: sys::Handle =
                *objects.array.insert(query!(cuArray3DCreate_v2(&description))?);
            let mut resource =
                sys::Resource { kind: sys::RESOURCE_TYPE_ARRAY, ..Default::default() };
            resource.memory.address_or_array = array.0.expose_provenance() as u64;
            let surface = *objects.surface.insert(query!(cuSurfObjectCreate(&resource))?);
            let texture = query!(cuTexObjectCreate(&resource, &sampling, std::ptr::null()))?;
            Ok((array, surface, *objects.texture.insert(texture)))
        };
        let (array, surface, texture) =
            self.device().enter(create).map_err(|error| explain_size(error, "a surface", size))?;
        let mut made = Surface {
            objects: Arc::new(objects),
            texture,
            surface,
            rectangle: Rectangle::of_array(array, size),
            tracker: StreamTracker::unused(self.0),
        };
        // The driver has no call that clears an array.
        self.copy_2d(self.zeros::<T>(width * height)?.view().pitched(size, width)?, &mut made)?;
        Ok(made)
    }
}

impl<T: Texel> Surface<T> {
    /// Its width and its height.
    pub fn size(&self) -> (usize, usize) {
        self.rectangle.size
    }

    /// Its image, to read.
    pub fn view_2d(&self) -> View2d<'_, T> {
        View2d { rectangle: self.rectangle, tracker: &self.tracker }
    }

    /// Its image, to write.
    pub fn view_mut_2d(&mut self) -> ViewMut2d<'_, T> {
        ViewMut2d { rectangle: self.rectangle, tracker: &mut self.tracker }
    }

    /// Its bare `cudaSurfaceObject_t`, for a struct or the wrapper of a `mod`. It is as unordered as
    /// [`Buffer::as_ptr`](crate::Buffer::as_ptr).
    pub fn as_raw(&self) -> u64 {
        self.tracker.expose();
        self.surface
    }

    /// The same for its texture object.
    pub fn as_raw_texture(&self) -> TextureObject {
        self.tracker.expose();
        TextureObject(self.texture)
    }
}

impl<'a, T: Texel> From<&'a Surface<T>> for View2d<'a, T> {
    fn from(surface: &'a Surface<T>) -> Self {
        surface.view_2d()
    }
}

impl<'a, T: Texel> From<&'a mut Surface<T>> for ViewMut2d<'a, T> {
    fn from(surface: &'a mut Surface<T>) -> Self {
        surface.view_mut_2d()
    }
}

macro_rules! handles {
    ($($ty:ty: $kind:ident, $handle:ident, $lend:ident;)*) => {$(
        impl<T: Texel> Address for $ty {
            #[inline]
            fn hold<'a>(&'a mut self, stream: &'a StreamRef<'a>) -> Result<ArgGuard<'a>> {
                self.objects.share_with_capture(stream)?;
                self.tracker.$lend(self.$handle, stream)
            }

            fn length(&self) -> Option<usize> {
                None
            }

            fn address(&self) -> u64 {
                self.$handle
            }
        }

        impl<T> HasSize for $ty {
            fn size(&self) -> ArgSize {
                ArgSize(self.rectangle.size)
            }
        }

        // SAFETY: its handle is an object of this kind, for `T`s.
        unsafe impl<T: Texel> $kind<T> for $ty {}
    )*};
}

handles! {
    &Surface<T>: TextureArg, texture, lend;
    &mut Surface<T>: SurfaceArg, surface, lend_mut;
}

impl<T> Drop for Surface<T> {
    fn drop(&mut self) {
        self.objects.retire(&self.tracker);
    }
}

impl<T: Texel> fmt::Debug for Surface<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Surface<{}>({:?} on {:?})", T::LAYOUT, self.size(), self.objects.device)
    }
}
