//! Plain data of the manifest as Rust expressions, for the hidden block, where `__rt` is `cuda_rt`.

use cuda_model::manifest::KernelBuild;
use cuda_model::{Arch, BlockLimit, Code, Resources};
use proc_macro2::{Literal, TokenStream};
use quote::{ToTokens, format_ident, quote};
use std::ffi::CString;

pub fn option(value: Option<impl ToTokens>) -> TokenStream {
    value.map_or_else(|| quote!(None), |value| quote!(Some(#value)))
}

pub fn arch(Arch { number, suffix }: Arch) -> TokenStream {
    let suffix = format_ident!("{}", format!("{suffix:?}"));
    quote!(__rt::Arch { number: #number, suffix: __rt::Suffix::#suffix })
}

pub fn code(code: Code) -> TokenStream {
    let arch = arch(code.arch());
    match code {
        Code::Machine(_) => quote!(__rt::Code::Machine(#arch)),
        Code::Ptx(_) => quote!(__rt::Code::Ptx(#arch)),
    }
}

/// `text` up to its first NUL, which is all that the driver would read.
pub fn c_string(text: &str) -> Literal {
    Literal::c_string(
        &CString::new(text.split('\0').next().unwrap_or_default()).unwrap_or_default(),
    )
}

/// `build`, whose code is the constant `code`.
pub fn build(build: &KernelBuild, code: impl ToTokens) -> TokenStream {
    let symbol = c_string(&build.symbol);
    let block = option(build.block.map(|limit| match limit {
        BlockLimit::AtMost(threads) => quote!(__rt::BlockLimit::AtMost(#threads)),
        BlockLimit::Exactly(shape) => quote!(__rt::BlockLimit::Exactly([#(#shape),*])),
    }));
    let resources = option(build.resources.map(|Resources { registers, static_shared_bytes, local_bytes }| {
        quote!(__rt::Resources { registers: #registers, static_shared_bytes: #static_shared_bytes, local_bytes: #local_bytes })
    }));
    quote!(__private::Build(#code, #symbol, #block, #resources))
}
