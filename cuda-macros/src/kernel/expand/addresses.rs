//! Keeps addresses and handles out of the parameters of safe wrappers.

use crate::kernel::plan::KernelInstance;
use crate::kernel::syntax::{ParamKind, WrapperParam};
use cuda_model::signature::{self, HANDLE_TYPEDEFS, Signature, Type};
use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;

/// A compile-time assertion for each of `params` that it holds no address.
pub fn assertions(params: &[WrapperParam], instance: &KernelInstance<'_>) -> TokenStream {
    let is_ptx = matches!(instance.kernel.signature, Signature::Ptx(_));
    let pairs = params.iter().zip(&*instance.params);
    pairs.map(|(param, cpp)| no_address(param, passes_address(cpp, is_ptx))).collect()
}

/// Whether the C++ type shows that the argument, or the memory that it points to, holds an address.
pub fn passes_address(cpp: &signature::Param, is_ptx: bool) -> bool {
    // Older stored signatures have a handle as a plain integer, with the typedef only in its spelling.
    let mut words = cpp.spelling.split([' ', '*', '&', '[']);
    words.any(|word| HANDLE_TYPEDEFS.contains(&word))
        || match &cpp.ty {
            // A prototype gives only the name of a struct, so there the Rust type is all that is known.
            Type::Pointer { to, .. } if is_ptx && matches!(**to, Type::Opaque(_)) => false,
            Type::Pointer { to, .. } => to.may_hold_address(),
            value => value.may_hold_address(),
        }
}

/// A constant that fails to evaluate if a safe wrapper's parameter has an address in C++ or in Rust.
/// Safe code can make up any address or handle, and no condition can show that one is valid.
pub fn no_address(param: &WrapperParam, in_cpp: bool) -> TokenStream {
    if matches!(param.kind, ParamKind::Texture | ParamKind::Surface) {
        return TokenStream::new();
    }
    let is_known = in_cpp || param.kind == ParamKind::Address;
    let element = &param.element;
    refuse_if(
        param,
        quote!(#is_known || __private::pointee_layout::<#element>().may_hold_address()),
    )
}

/// A constant that fails to evaluate if the expression `has_address` is true of a parameter.
pub fn refuse_if(
    WrapperParam { name, whole, .. }: &WrapperParam,
    has_address: TokenStream,
) -> TokenStream {
    let message = format!(
        "a safe wrapper cannot check the addresses, handles or untyped memory in `{name}`; declare it `unsafe fn`, or use typed slices"
    );
    let fail = quote_spanned!(whole.span()=> ::core::panic!(#message));
    quote!(const _: () = if #has_address { #fail };)
}
