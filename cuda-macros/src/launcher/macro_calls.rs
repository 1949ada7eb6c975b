//! Checks the functions that macros declare in an `extern` block.
//!
//! An attribute sees the calls of macros, and not what they expand to. So they are expanded again in an inner
//! scope, and each function of the library is checked there. The outer scope has a stand-in for each, which is
//! what its name means if the macros do not declare it.

use super::comparison::TypeComparison;
use super::library::{BuiltLibrary, CppFunction};
use crate::kernel::expand::HiddenBlock;
use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Attribute, ForeignItemMacro, Ident, ItemForeignMod};

/// The items that check `macros`, which are those of `block`.
pub fn checks(
    block: &ItemForeignMod,
    macros: &[&ForeignItemMacro],
    library: &BuiltLibrary,
    strictness: &TokenStream,
    hidden: &mut HiddenBlock<'_>,
) -> TokenStream {
    let place = &macros[0].mac.path;
    let mut stand_ins = TokenStream::new();
    let mut checks = TokenStream::new();
    let mut functions = Vec::new();
    for launcher in &library.launchers {
        let Ok(mut ident) = syn::parse_str::<Ident>(&format!("r#{}", launcher.name)) else {
            continue;
        };
        ident.set_span(place.span());
        functions.push(ident.clone());
        match CppFunction::of(launcher) {
            Ok(function) => {
                let params = function.ty.params.iter().map(|_| quote!(_: __types::Undeclared));
                stand_ins
                    .extend(quote!(fn #ident(#(#params),*) -> __types::Undeclared { loop {} }));
                let comparison = TypeComparison { function, strictness: strictness.clone() };
                let types = comparison.types(&ident, None);
                let assertion = comparison.all(place, hidden);
                checks.extend(quote!(const _: () = { #types #assertion };));
            }
            Err(reason) => {
                // A function has no bytes, and this stand-in has one.
                stand_ins.extend(quote!(const #ident: u8 = 0;));
                let reason = reason.to_string();
                checks.extend(quote_spanned! {place.span()=>
                    const _: () = ::core::assert!(::core::mem::size_of_val(&#ident) == 1, "{}", #reason);
                });
            }
        }
    }
    let again = expanded_again(block, macros);
    let each_declares_one = each_declares_one(block, macros, &functions, library);
    quote! {
        const _: () = {
            #stand_ins
            const _: () = { #again #checks };
        };
        #each_declares_one
    }
}

/// Checks that each of `macros` declares a function under the name of one of `functions`. A macro that
/// declares others, or gives them a `link_name`, would otherwise pass with nothing compared.
fn each_declares_one(
    block: &ItemForeignMod,
    macros: &[&ForeignItemMacro],
    functions: &[Ident],
    library: &BuiltLibrary,
) -> TokenStream {
    let message = format!(
        "this declares no function with a name from the library `{}`; write its functions out, or move it to another block",
        library.name
    );
    let check = |call: &&ForeignItemMacro| {
        let cfgs = cfgs(&call.attrs);
        let again = expanded_again(block, &[call]);
        // A function has no bytes, and each stand-in has one.
        let is_declared = quote!(false #(|| ::core::mem::size_of_val(&#functions) == 0)*);
        let assertion =
            quote_spanned!(call.mac.path.span()=> ::core::assert!(#is_declared, #message));
        quote!(#(#cfgs)* const _: () = { #again #assertion };)
    };
    let checks = macros.iter().map(check);
    quote!(const _: () = { #(const #functions: u8 = 0;)* #(#checks)* };)
}

/// A copy of `block` with only `macros` in it. With the user's own tokens, it follows the rules of the user's edition.
fn expanded_again(block: &ItemForeignMod, macros: &[&ForeignItemMacro]) -> TokenStream {
    let ItemForeignMod { unsafety, abi, brace_token, .. } = block;
    let mut again = quote!(#[allow(improper_ctypes)] #unsafety #abi);
    brace_token.surround(&mut again, |tokens| tokens.extend(quote!(#(#macros)*)));
    again
}

/// Those of `attributes` that can remove their item.
pub fn cfgs(attributes: &[Attribute]) -> Vec<&Attribute> {
    attributes.iter().filter(|it| it.path().is_ident("cfg")).collect()
}
