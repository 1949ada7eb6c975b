//! Memory in rows: two-dimensional views and copies, textures and surfaces.

mod copies;
mod objects;
mod sampler;
mod surface;
mod texture;
mod view;

pub use objects::{ArgSize, SurfaceArg, TextureArg, TextureObject};
pub use sampler::{Edge, Sampler, Texel};
pub use surface::Surface;
pub use texture::Texture;
pub use view::{View2d, ViewMut2d};
