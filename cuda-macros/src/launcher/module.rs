//! A `mod` with the declaration of every `extern "C"` function of a library.

use super::comparison::{self, TypeComparison};
use super::library::{BuiltLibrary, CppFunction};
use crate::kernel::check::GeneratedTypes;
use crate::kernel::expand::{HiddenBlock, allow, definition};
use crate::kernel::idents::NameScope;
use crate::kernel::layouts::LAYOUTS;
use crate::kernel::syntax::{DeclaredModule, ItemHead};
use cuda_model::layout::Layout;
use cuda_model::signature::{Scalar, Type};
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

pub fn expand(declared: &DeclaredModule, library: Option<&BuiltLibrary>) -> TokenStream {
    let DeclaredModule { head: ItemHead { attrs, vis, ident, .. }, content } = declared;
    let name = library.map_or("", |library| &library.name);
    let doc = format!("The `extern \"C\"` functions of the library `{name}`.");
    let items = library.map(|library| items(declared, library));
    let allow = allow();
    quote! {
        #(#attrs)*
        #[doc = ""]
        #[doc = #doc]
        #allow
        #vis mod #ident { #content #items }
    }
}

fn items(declared: &DeclaredModule, library: &BuiltLibrary) -> TokenStream {
    let functions = Vec::from_iter(library.launchers.iter().map(CppFunction::of));
    let pointees = functions.iter().flatten().flat_map(|function| {
        let of_params = function.ty.params.iter().flat_map(|param| &param.pointees);
        of_params.chain(&function.ty.result.pointees)
    });
    let mut types = GeneratedTypes::with_pointees(declared, pointees);
    // Functions choose their names first, so that a new type cannot rename one.
    let idents = Vec::from_iter(library.launchers.iter().map(|it| types.scope.claim(&it.name)));
    let mut declarations = TokenStream::new();
    let mut items = TokenStream::new();
    let mut hidden = HiddenBlock::new(None);
    for (ident, function) in idents.iter().zip(&functions) {
        match function {
            Ok(function) => {
                declarations.extend(declaration(ident, *function, &mut types));
                check_call(ident, *function, &types, &mut hidden);
            }
            Err(reason) => items.extend(uncallable(ident, &reason.to_string())),
        }
    }
    for generated in types.finish() {
        items.extend(definition::item(&generated, &mut hidden));
    }
    let hidden = hidden.into_tokens();
    quote! {
        #[allow(improper_ctypes, clashing_extern_declarations)]
        unsafe extern "C" { #declarations }
        #items
        #hidden
    }
}

fn declaration(
    ident: &Ident,
    function: CppFunction<'_>,
    types: &mut GeneratedTypes,
) -> TokenStream {
    let mut names = NameScope::default();
    let params = function.ty.params.iter().enumerate().map(|(index, param)| {
        let name = names.claim(&param.name.clone().unwrap_or_else(|| format!("arg{index}")));
        let ty = host_type(LAYOUTS.of(&param.ty), types);
        quote!(#name: #ty)
    });
    let params = Vec::from_iter(params.chain(function.ty.is_variadic.then(|| quote!(...))));
    let result = &function.ty.result.ty;
    let result = (*result != Type::Void).then(|| host_type(LAYOUTS.of(result), types)).into_iter();
    let doc = function.doc();
    let symbol = &function.launcher.name;
    quote! {
        #[doc = #doc]
        #[link_name = #symbol]
        pub fn #ident(#(#params),*) #(-> #result)*;
    }
}

/// Checks `function` as in an `extern` block if it has an existing type by value. The same bytes are not
/// enough there, since the types of the fields pick the registers.
fn check_call(
    ident: &Ident,
    function: CppFunction<'_>,
    types: &GeneratedTypes,
    hidden: &mut HiddenBlock<'_>,
) {
    let params = function.ty.params.iter().map(|param| &param.ty);
    if params.chain([&function.ty.result.ty]).any(|ty| types.holds_existing(LAYOUTS.of(ty))) {
        let comparison = TypeComparison { function, strictness: quote!(SameCall) };
        let imports = comparison::imports();
        let found = comparison.types(ident, None);
        let assertion = comparison.all(ident, hidden);
        hidden.items.extend(quote!(const _: () = { #imports #found #assertion };));
    }
}

/// The Rust type for `layout`. Its pointers are raw ones, since a launcher takes host memory too.
fn host_type(layout: &'static Layout, types: &mut GeneratedTypes) -> TokenStream {
    match *layout {
        Layout::Void | Layout::Opaque(_) => quote!(::core::ffi::c_void),
        Layout::Scalar(Scalar::Char) => quote!(::core::ffi::c_char),
        Layout::Pointer { to, to_const } => {
            let to = host_type(to, types);
            if to_const { quote!(*const #to) } else { quote!(*mut #to) }
        }
        _ => types.rust(layout, 0),
    }
}

/// A function whose use is a compile error that gives the `reason`.
fn uncallable(ident: &Ident, reason: &str) -> TokenStream {
    let bound = format_ident!("Bound_{ident}");
    let never_met = definition::unmet_bound(&bound, reason);
    quote! {
        #never_met
        #[doc = #reason]
        pub unsafe fn #ident() where for<'a> (): #bound {}
    }
}
