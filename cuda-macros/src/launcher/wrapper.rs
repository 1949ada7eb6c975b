//! The type that stands for a launcher, and its `launch`.

use super::comparison;
use super::library::BuiltLibrary;
use super::options::LauncherOptions;
use super::wrapper_params::{self, LauncherParam};
use crate::errors::Errors;
use crate::kernel::expand::{HiddenBlock, contract, declare};
use crate::kernel::parse::check_safety;
use crate::kernel::syntax::{ItemHead, WrapperParam};
use cuda_model::launcher::TAKE_FAILURE;
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::{Ident, Result, ReturnType, Signature};

pub fn expand(
    head: &ItemHead,
    signature: &Signature,
    options: &LauncherOptions,
    library: Option<&BuiltLibrary>,
    errors: &mut Errors,
) -> Result<TokenStream> {
    check_form(signature, options, errors);
    let params = wrapper_params::parse(signature, errors)?;
    let (symbol, place) = match &options.name {
        Some(name) => (name.value(), name.to_token_stream()),
        None => (head.ident.unraw().to_string(), head.ident.to_token_stream()),
    };
    let function = library.and_then(|library| errors.take(library.function(&symbol, place)));
    let wrapper = LauncherWrapper {
        signature,
        params: &params,
        options,
        library,
        symbol: &symbol,
        foreign: Ident::new("__cuda_launcher", Span::call_site()),
    };

    let mut hidden = HiddenBlock::new(None);
    let foreign = wrapper.foreign_function();
    let launch = wrapper.launch(errors);
    let ident = &head.ident;
    let checks = function.map(|function| {
        let is_safe = options.contract.is_some();
        let ident = &wrapper.foreign;
        wrapper_params::check(signature, &params, function, is_safe, ident, &mut hidden, errors)
    });
    let imports = comparison::imports();
    hidden.items.extend(quote!(#imports #foreign impl #ident { #launch } #checks));
    let start = head.start(&function.map(|it| it.doc()).unwrap_or_default(), quote!(struct));
    let hidden = hidden.into_tokens();
    Ok(quote!(#start {} #hidden))
}

fn check_form(signature: &Signature, options: &LauncherOptions, errors: &mut Errors) {
    check_safety(signature, options.contract.is_some(), "launcher", "requires(..)", errors);
    if let Some(launch) = options.contract.as_ref().and_then(|it| it.launch.as_ref()) {
        errors.at(launch, "the C++ function chooses the launch shape; remove `launch`");
    }
    let Signature { constness, asyncness, abi, generics, variadic, .. } = signature;
    let extras = quote!(#constness #asyncness #abi #generics #variadic);
    if !extras.is_empty() {
        errors.at(extras, "a launcher is declared as a plain `fn`, without generics");
    }
}

struct LauncherWrapper<'a> {
    signature: &'a Signature,
    params: &'a [LauncherParam],
    options: &'a LauncherOptions,
    library: Option<&'a BuiltLibrary>,
    symbol: &'a str,
    /// What the hidden block calls the C++ function.
    foreign: Ident,
}

impl LauncherWrapper<'_> {
    /// The declarations of the C++ function and of the library's report of failures.
    fn foreign_function(&self) -> TokenStream {
        let &Self { symbol, ref foreign, .. } = self;
        let types = self.params.iter().map(|param| match param {
            LauncherParam::Passed(WrapperParam { kind, whole, .. }) if !kind.is_held() => {
                whole.clone()
            }
            _ => quote!(*mut ::core::ffi::c_void),
        });
        let output = &self.signature.output;
        // The mark says that the symbol is exact. With it, rustc does not warn that the user's own
        // declaration of the function differs from this hidden one.
        let [symbol, take_failure] = [symbol, TAKE_FAILURE].map(|name| format!("\u{1}{name}"));
        // An exception that unwinds through "C" would be undefined behaviour.
        quote! {
            #[allow(improper_ctypes)]
            unsafe extern "C-unwind" {
                #[link_name = #symbol]
                fn #foreign(#(_: #types),*) #output;
            }
            unsafe extern "C" {
                #[link_name = #take_failure]
                fn __cuda_take_failure(_: *mut __private::Failure) -> ::core::primitive::u32;
            }
        }
    }

    fn launch(&self, errors: &mut Errors) -> TokenStream {
        // These are hygienic, since a parameter may have one of the names.
        let [stream, handle, launcher] =
            ["stream", "handle", "launcher"].map(|name| Ident::new(name, Span::mixed_site()));
        let passed = Vec::from_iter(self.params.iter().filter_map(|param| match param {
            LauncherParam::Passed(param) => Some(param.clone()),
            LauncherParam::Stream(_) => None,
        }));
        let contract = self.options.contract.as_ref();
        let declared = passed.iter().map(|param| declare(param, contract.is_some()));
        let slices = passed.iter().filter(|it| it.kind.is_held()).map(|param| &param.name);
        let checks = contract.map(|it| contract::checks(it, &passed, &launcher, errors));
        let summary = "Calls the function with the stream's GPU current, in the stream's order. \
                       It fails if a launch in the function does.";
        let (doc, safety) = match contract {
            Some(contract) => (contract::doc(summary, contract), None),
            None => {
                let duty =
                    "With these arguments it must stay within its memory and have no data race.";
                (format!("{summary}\n\n# Safety\n{duty}"), Some(quote!(unsafe)))
            }
        };
        let result = match &self.signature.output {
            ReturnType::Default => quote!(()),
            ReturnType::Type(_, ty) => ty.to_token_stream(),
        };

        let arguments = self.params.iter().map(|param| match param {
            LauncherParam::Stream(_) => quote!(#handle),
            LauncherParam::Passed(WrapperParam { name, kind, .. }) if kind.is_held() => {
                quote!(__private::ArgGuard::pointer(&#name))
            }
            LauncherParam::Passed(WrapperParam { name, .. }) => quote!(#name),
        });
        let Self { symbol, foreign, .. } = self;
        // A build from signatures has nothing to link.
        let (take_failure, call) = match self.library.is_some_and(|it| !it.signatures_only) {
            true => (quote!(Some(__cuda_take_failure)), quote!(#foreign(#(#arguments),*))),
            false => (quote!(None), quote!({ _ = (#(#arguments,)*); ::core::unreachable!() })),
        };
        let takes_stream = passed.len() < self.params.len();
        let uses_per_thread_stream = self.library.is_some_and(|it| it.uses_per_thread_stream);
        quote! {
            #[doc = #doc]
            #[inline]
            pub #safety fn launch(#stream: &impl ::cuda_rt::AsStream, #(#declared),*) -> ::cuda_rt::Result<#result> {
                let #launcher = const {
                    &__private::Launcher {
                        name: #symbol,
                        takes_stream: #takes_stream,
                        uses_per_thread_stream: #uses_per_thread_stream,
                        take_failure: #take_failure,
                    }
                };
                #checks
                let #stream = &::cuda_rt::AsStream::stream_ref(#stream)?;
                #(let mut #slices = #slices; let #slices = #launcher.hold(#stream, &mut #slices)?;)*
                unsafe { #launcher.call(#stream, |#handle| #call) }
            }
        }
    }
}
