//! The types that a texture can hold.

use super::f16;
use super::vectors::*;
use crate::memory::Texel;
use crate::sys;

macro_rules! texels {
    ($($format:ident: $($ty:ty = $channels:literal),*;)*) => {$($(
        // SAFETY: it is that many numbers of this format.
        unsafe impl Texel for $ty {
            const FORMAT: u32 = sys::$format;
            const CHANNELS: u32 = $channels;
        }
    )*)*};
}

texels! {
    AD_FORMAT_UNSIGNED_INT8: u8 = 1, Uchar2 = 2, Uchar4 = 4;
    AD_FORMAT_UNSIGNED_INT16: u16 = 1, Ushort2 = 2, Ushort4 = 4;
    AD_FORMAT_UNSIGNED_INT32: u32 = 1, Uint2 = 2, Uint4 = 4;
    AD_FORMAT_SIGNED_INT8: i8 = 1, Char2 = 2, Char4 = 4;
    AD_FORMAT_SIGNED_INT16: i16 = 1, Short2 = 2, Short4 = 4;
    AD_FORMAT_SIGNED_INT32: i32 = 1, Int2 = 2, Int4 = 4;
    AD_FORMAT_HALF: f16 = 1, Half2 = 2;
    AD_FORMAT_FLOAT: f32 = 1, Float2 = 2, Float4 = 4;
}
