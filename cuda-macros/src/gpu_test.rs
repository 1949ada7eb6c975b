//! `#[gpu_test]`.

use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::parse::Parser;
use syn::{Attribute, Error, ItemFn, LitStr, Meta, Result};

const MODE_VAR: &str = "CUDA_GPU_TESTS";

pub fn run(options: TokenStream, item: TokenStream) -> Result<TokenStream> {
    let env = environment(options)?;
    let ItemFn { attrs, vis, sig, block, .. } = syn::parse2(item)?;
    if !sig.inputs.is_empty() || !sig.generics.params.is_empty() || sig.asyncness.is_some() {
        return Err(Error::new_spanned(sig, "a GPU test is a plain function without parameters"));
    }
    // libtest would take the panic that says there is no GPU for the expected one.
    let (should_panic, attrs): (Vec<_>, Vec<_>) =
        attrs.iter().partition(|it| it.path().is_ident("should_panic"));
    let should_panic = match should_panic.first().copied().map(expected_text).transpose()? {
        Some(text) => quote!(::core::option::Option::Some(#text)),
        None => quote!(::core::option::Option::None),
    };
    let ignore = is_ignored()? && !attrs.iter().any(|it| it.path().is_ident("ignore"));
    let ignore =
        ignore.then(|| quote!(#[ignore = "needs a GPU, and the build had CUDA_GPU_TESTS=ignore"]));
    let name = &sig.ident;
    Ok(quote! {
        #[test]
        #ignore
        #(#attrs)*
        #vis fn #name() {
            // Makes Cargo build the test again when the variable changes.
            const _: ::core::option::Option<&str> = ::core::option_env!(#MODE_VAR);
            #sig #block
            let path = ::core::concat!(::core::module_path!(), "::", ::core::stringify!(#name));
            ::cuda_rt::__private::gpu_test(path, &[#(#env),*], #should_panic, #name);
        }
    })
}

fn environment(options: TokenStream) -> Result<Vec<TokenStream>> {
    let mut env = Vec::new();
    let parser = syn::meta::parser(|option| match option.path.is_ident("env") {
        true => option.parse_nested_meta(|variable| {
            let (name, value) =
                (variable.path.require_ident()?.to_string(), variable.value()?.parse::<LitStr>()?);
            env.push(quote!((#name, #value)));
            Ok(())
        }),
        false => Err(option.error("the only option is `env(NAME = \"value\")`")),
    });
    parser.parse2(options)?;
    Ok(env)
}

fn expected_text(attribute: &Attribute) -> Result<TokenStream> {
    let value = match &attribute.meta {
        Meta::Path(_) => return Ok(quote!("")),
        Meta::NameValue(pair) => pair.value.clone(),
        Meta::List(list) => list.parse_args::<syn::MetaNameValue>()?.value,
    };
    Ok(quote!(#value))
}

fn is_ignored() -> Result<bool> {
    match std::env::var_os(MODE_VAR).unwrap_or_default() {
        mode if mode.is_empty() => Ok(false),
        mode if mode == "ignore" => Ok(true),
        mode => Err(Error::new(
            Span::call_site(),
            format!("{MODE_VAR} is {mode:?}; set it to `ignore`, or unset it"),
        )),
    }
}
