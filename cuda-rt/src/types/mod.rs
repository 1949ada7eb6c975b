//! Rust's side of the types in CUDA's headers.

mod tensor_map;
mod texels;
mod vectors;

pub use crate::memory::TextureObject;
pub use tensor_map::{TensorMap, TiledMap};
pub use vectors::*;

#[cfg(feature = "half")]
pub use half::{bf16, f16};

use crate::repr::{DeviceRepr, numbers};
use cuda_model::layout::Layout;
use cuda_model::signature::Scalar;

macro_rules! bits {
    ($(#[$attribute:meta])* $name:ident($bits:ty)) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug, Default, PartialEq)]
        #[repr(transparent)]
        pub struct $name($bits);

        impl $name {
            /// The value with these bits.
            pub const fn from_bits(bits: $bits) -> Self {
                Self(bits)
            }

            /// Its bits.
            pub const fn to_bits(self) -> $bits {
                self.0
            }
        }
    };
}

#[cfg(not(feature = "half"))]
bits!(
    #[doc = "`__half`."]
    #[expect(non_camel_case_types, reason = "it stands in for `half::f16`")]
    f16(u16)
);
#[cfg(not(feature = "half"))]
bits!(
    #[doc = "`__nv_bfloat16`."]
    #[expect(non_camel_case_types, reason = "it stands in for `half::bf16`")]
    bf16(u16)
);

numbers!(f16: F16, bf16: Bf16);

macro_rules! eight_bit_floats {
    ($($name:ident: $cpp:literal),*) => {$(
        bits!(#[doc = concat!("`", $cpp, "`.")] $name(u8));

        // SAFETY: any byte is a value.
        unsafe impl DeviceRepr for $name {
            const LAYOUT: &'static Layout = &Layout::Named { name: $cpp, size: 1 };
        }
    )*};
}

eight_bit_floats!(F8E4M3: "__nv_fp8_e4m3", F8E5M2: "__nv_fp8_e5m2", F8E8M0: "__nv_fp8_e8m0");
