//! Checks an existing `extern "C"` block, which itself stays as it is.

use super::comparison::{self, TypeComparison};
use super::library::BuiltLibrary;
use super::macro_calls::{self, cfgs};
use crate::errors::Errors;
use crate::kernel::check::parameters::has_same_count;
use crate::kernel::expand::HiddenBlock;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::punctuated::Punctuated;
use syn::{FnArg, ForeignItem, ForeignItemFn, ItemForeignMod, Meta, Token};

/// The calling conventions that are C's on each platform that has CUDA.
const C_ABIS: [&str; 3] = ["C", "system", "cdecl"];

/// The items that check `block`. With `is_trusted`, a type without `DeviceRepr` needs only the right size.
pub fn checks(
    block: &ItemForeignMod,
    library: &BuiltLibrary,
    is_trusted: bool,
    errors: &mut Errors,
) -> TokenStream {
    let strictness = &if is_trusted { quote!(SameCallOnTrust) } else { quote!(SameCall) };
    if let Some(abi) = &block.abi.name
        && !C_ABIS.contains(&abi.value().trim_end_matches("-unwind"))
    {
        errors.at(abi, "a launcher has C's calling convention; write `\"C\"`");
    }
    let mut hidden = HiddenBlock::new(None);
    hidden.items.extend(comparison::imports());
    let mut macros = Vec::new();
    for item in &block.items {
        match item {
            ForeignItem::Fn(function) => {
                for symbol in symbols(function, errors) {
                    let checks =
                        check_function(function, &symbol, library, strictness, &mut hidden);
                    let conditions = &symbol.conditions;
                    hidden.items.extend(quote!(#(#[cfg(#conditions)])* const _: () = { #checks };));
                }
            }
            ForeignItem::Static(variable) => {
                let message = "`#[launcher]` checks functions only; declare this in another block";
                let error = syn::Error::new_spanned(&variable.ident, message).into_compile_error();
                let cfgs = cfgs(&variable.attrs);
                hidden.items.extend(quote!(#(#cfgs)* const _: () = { #error };));
            }
            ForeignItem::Macro(call) => macros.push(call),
            _ => {}
        }
    }
    if !macros.is_empty() {
        let checks = macro_calls::checks(block, &macros, library, strictness, &mut hidden);
        hidden.items.extend(checks);
    }
    hidden.into_tokens()
}

/// The symbol that a declaration has under some configuration.
struct LinkName {
    name: String,
    /// The tokens that give it.
    place: TokenStream,
    /// The `cfg` predicates that must all hold.
    conditions: Vec<TokenStream>,
}

/// The symbols of `function`. There are several only if a `cfg_attr` sets its `link_name`.
fn symbols(function: &ForeignItemFn, errors: &mut Errors) -> Vec<LinkName> {
    let mut attributes = Vec::new();
    function.attrs.iter().for_each(|it| flatten(it.meta.clone(), quote!(all()), &mut attributes));
    let cfgs = attributes.iter().filter_map(|ActiveAttribute { meta, when }| match meta {
        Meta::List(list) if list.path.is_ident("cfg") => {
            let predicate = &list.tokens;
            Some(quote!(any(not(#when), #predicate)))
        }
        _ => None,
    });
    let mut conditions = Vec::from_iter(cfgs);
    let mut symbols = Vec::new();
    for ActiveAttribute { meta, when } in &attributes {
        let Meta::NameValue(pair) = meta else { continue };
        if !pair.path.is_ident("link_name") {
            continue;
        }
        let place = pair.value.to_token_stream();
        match syn::parse2::<syn::LitStr>(place.clone()) {
            Ok(name) => {
                let conditions = [&conditions[..], std::slice::from_ref(when)].concat();
                symbols.push(LinkName { name: name.value(), place, conditions });
            }
            Err(_) => {
                errors.at(place, "`#[launcher]` cannot read this name; write it as a literal")
            }
        }
        conditions.push(quote!(not(#when)));
    }
    let ident = &function.sig.ident;
    let name = ident.unraw().to_string();
    symbols.push(LinkName { name, place: ident.to_token_stream(), conditions });
    symbols
}

/// An attribute that applies `when` a `cfg` predicate holds.
struct ActiveAttribute {
    meta: Meta,
    when: TokenStream,
}

/// Adds `meta` to `attributes`, or for a `cfg_attr` the attributes in it.
fn flatten(meta: Meta, when: TokenStream, attributes: &mut Vec<ActiveAttribute>) {
    let parts = match &meta {
        Meta::List(list) if list.path.is_ident("cfg_attr") => {
            list.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated)
        }
        _ => return attributes.push(ActiveAttribute { meta, when }),
    };
    let mut parts = parts.into_iter().flatten();
    let predicate = parts.next();
    parts.for_each(|inner| flatten(inner, quote!(all(#when, #predicate)), attributes));
}

/// The checks of one declaration. Its errors are among them, so that a `cfg` removes them too.
fn check_function(
    declared: &ForeignItemFn,
    symbol: &LinkName,
    library: &BuiltLibrary,
    strictness: &TokenStream,
    hidden: &mut HiddenBlock<'_>,
) -> TokenStream {
    let function = match library.function(&symbol.name, &symbol.place) {
        Ok(function) => function,
        Err(error) => return error.into_compile_error(),
    };
    let signature = &declared.sig;
    let comparison = TypeComparison { function, strictness: strictness.clone() };
    let after = format!("\n{}", function.quoted());
    let mut errors = Errors::default();
    match (&signature.variadic, function.ty.is_variadic) {
        (Some(dots), false) => errors.at(dots, format!("this is not variadic in C++{after}")),
        (None, true) => errors.at(&signature.ident, format!("this needs `...` at its end{after}")),
        _ => {}
    }
    let params = Vec::from_iter(signature.inputs.iter().filter_map(|input| match input {
        FnArg::Typed(param) => Some(param),
        FnArg::Receiver(_) => None,
    }));
    let mut checks = comparison.types(&signature.ident, Some(&signature.output));
    let mut attributes = params.iter().flat_map(|param| &param.attrs);
    if attributes.any(|it| it.path().is_ident("cfg") || it.path().is_ident("cfg_attr")) {
        // Only rustc knows which of the parameters exist.
        checks.extend(comparison.all(&signature.ident, hidden));
    } else if has_same_count(signature, &symbol.name, function.ty.params.len(), &after, &mut errors)
    {
        for (index, param) in params.iter().enumerate() {
            checks.extend(comparison.param(index, &param.pat, &param.ty, hidden));
        }
        checks.extend(comparison.result(signature, hidden));
    } else {
        checks = TokenStream::new();
    }
    checks.extend(errors.into_tokens());
    checks
}
