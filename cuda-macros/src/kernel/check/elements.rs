//! The Rust types that are known by their names, with the ways that C++ code spells them.

use cuda_model::layout::Layout;
use cuda_model::signature::Scalar;
use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::Ident;

pub struct Element {
    pub name: &'static str,
    pub layout: Layout,
    /// What can stand for it in a kernel's name, beside `name`.
    pub spellings: &'static [&'static str],
}

const fn scalar(scalar: Scalar, spellings: &'static [&'static str]) -> Element {
    Element { name: scalar.rust_name(), layout: Layout::Scalar(scalar), spellings }
}

/// The first spelling is the C++ type's name.
const fn fp8(name: &'static str, spellings: &'static [&'static str]) -> Element {
    Element { name, layout: Layout::Named { name: spellings[0], size: 1 }, spellings }
}

/// `spellings`, of which the last is a `long` and counts only where that has this `size`.
const fn with_long(spellings: &'static [&'static str], size: usize) -> &'static [&'static str] {
    if cuda_model::vector::LONG.0.size() == size {
        spellings
    } else {
        spellings.split_at(spellings.len() - 1).0
    }
}

pub static ELEMENTS: [Element; 20] = [
    scalar(Scalar::Bool, &[]),
    scalar(Scalar::I8, &["int8_t", "signed char", "char"]),
    scalar(Scalar::U8, &["uint8_t", "unsigned char"]),
    scalar(Scalar::I16, &["int16_t", "short"]),
    scalar(Scalar::U16, &["uint16_t", "unsigned short"]),
    scalar(Scalar::I32, with_long(&["int32_t", "int", "long"], 4)),
    scalar(Scalar::U32, with_long(&["uint32_t", "unsigned int", "unsigned", "unsigned long"], 4)),
    scalar(Scalar::I64, with_long(&["int64_t", "long long", "long"], 8)),
    scalar(Scalar::U64, with_long(&["uint64_t", "unsigned long long", "unsigned long"], 8)),
    scalar(Scalar::I128, &["__int128"]),
    scalar(Scalar::U128, &["unsigned __int128"]),
    scalar(Scalar::Isize, &["ptrdiff_t"]),
    scalar(Scalar::Usize, &["size_t"]),
    scalar(Scalar::F16, &["__half", "half", "fp16"]),
    scalar(Scalar::Bf16, &["__nv_bfloat16", "nv_bfloat16", "bfloat16"]),
    scalar(Scalar::F32, &["float", "fp32"]),
    scalar(Scalar::F64, &["double", "fp64"]),
    fp8("F8E4M3", &["__nv_fp8_e4m3", "f8_e4m3", "f8e4m3", "fp8_e4m3"]),
    fp8("F8E5M2", &["__nv_fp8_e5m2", "f8_e5m2", "f8e5m2", "fp8_e5m2"]),
    fp8("F8E8M0", &["__nv_fp8_e8m0", "f8_e8m0", "f8e8m0", "fp8_e8m0"]),
];

impl Element {
    pub fn named(name: &str) -> Option<&'static Self> {
        ELEMENTS.iter().find(|element| element.name == name)
    }

    /// Its path, which nothing in the user's scope can shadow.
    pub fn path(&self) -> TokenStream {
        let ident = Ident::new(self.name, Span::call_site());
        match self.layout {
            Layout::Scalar(Scalar::F16 | Scalar::Bf16) | Layout::Named { .. } => {
                quote!(::cuda_rt::types::#ident)
            }
            _ => quote!(::core::primitive::#ident),
        }
    }
}

pub fn scalar_path(scalar: Scalar) -> TokenStream {
    Element::named(scalar.rust_name()).expect("the table has every scalar").path()
}
