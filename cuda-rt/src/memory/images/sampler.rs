//! What a texture holds, and how a kernel reads it.

use crate::error::{Error, Result};
use crate::repr::DeviceRepr;
use crate::sys;

/// An element of a texture or a surface: a number of up to 32 bits, or a vector of two or four of them.
///
/// # Safety
/// Only this crate implements it. The format and the channels must have the type's size.
#[diagnostic::on_unimplemented(
    message = "a texture cannot hold `{Self}`",
    note = "use an integer of up to 32 bits, `f16`, `f32`, or a vector of two or four such as `Uchar4`"
)]
pub unsafe trait Texel: DeviceRepr {
    #[doc(hidden)]
    const FORMAT: u32;
    #[doc(hidden)]
    const CHANNELS: u32;
}

/// What a read outside the image gives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Edge {
    /// The nearest element of the image.
    #[default]
    Clamp,
    /// Zero.
    Border,
    /// The image repeats. This needs [normalised coordinates](Sampler::normalized_coordinates).
    Wrap,
    /// The image repeats, with every other copy mirrored. This needs them too.
    Mirror,
}

/// How `tex2D` reads an image. By default it gives the element at a position in elements, as it is stored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Sampler {
    edge: Edge,
    is_linear: bool,
    has_normalized_coordinates: bool,
    has_normalized_values: bool,
}

impl Sampler {
    /// The default.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets what a read outside the image gives.
    pub fn edge(self, edge: Edge) -> Self {
        Self { edge, ..self }
    }

    /// Interpolates between the four nearest elements. Integers then need [`normalized_values`](Self::normalized_values).
    pub fn linear(self) -> Self {
        Self { is_linear: true, ..self }
    }

    /// Has positions run from 0 to 1.
    pub fn normalized_coordinates(self) -> Self {
        Self { has_normalized_coordinates: true, ..self }
    }

    /// Reads integers of 8 or 16 bits as floats from 0 to 1, or from -1 to 1 if they are signed.
    pub fn normalized_values(self) -> Self {
        Self { has_normalized_values: true, ..self }
    }

    /// The driver would silently ignore a setting that does not suit the others or `T`.
    pub(super) fn describe<T: Texel>(self) -> Result<sys::TextureDescription> {
        let is_float = matches!(T::FORMAT, sys::AD_FORMAT_HALF | sys::AD_FORMAT_FLOAT);
        let is_narrow_integer = !is_float && size_of::<T>() < 4 * T::CHANNELS as usize;
        let gives_integers = !is_float && !self.has_normalized_values;
        let problem = match self.edge {
            Edge::Wrap | Edge::Mirror if !self.has_normalized_coordinates => {
                Some("only an image with `normalized_coordinates` can repeat; add that")
            }
            _ if self.has_normalized_values && !is_narrow_integer => {
                Some("only integers of 8 or 16 bits have `normalized_values`; remove that")
            }
            _ if self.is_linear && gives_integers => {
                Some("`linear` cannot give integers; add `normalized_values`, or store floats")
            }
            _ => None,
        };
        if let Some(problem) = problem {
            return Err(Error::Memory {
                problem: format!("cannot sample `{}`: {problem}", T::LAYOUT),
            });
        }
        let address_mode = match self.edge {
            Edge::Clamp => sys::TR_ADDRESS_MODE_CLAMP,
            Edge::Border => sys::TR_ADDRESS_MODE_BORDER,
            Edge::Wrap => sys::TR_ADDRESS_MODE_WRAP,
            Edge::Mirror => sys::TR_ADDRESS_MODE_MIRROR,
        };
        let flag = |is_set: bool, flag: u32| if is_set { flag } else { 0 };
        Ok(sys::TextureDescription {
            address_modes: [address_mode; 3],
            filter_mode: if self.is_linear {
                sys::TR_FILTER_MODE_LINEAR
            } else {
                sys::TR_FILTER_MODE_POINT
            },
            flags: flag(gives_integers, sys::TRSF_READ_AS_INTEGER)
                | flag(self.has_normalized_coordinates, sys::TRSF_NORMALIZED_COORDINATES),
            ..Default::default()
        })
    }
}
