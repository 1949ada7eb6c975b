//! Compares a foreign function with C++. rustc finds its types, by the closure that `host_types` in
//! `cuda-rt` describes, and constant evaluation compares them.

use super::library::CppFunction;
use crate::kernel::expand::HiddenBlock;
use crate::kernel::layouts::LAYOUTS;
use cuda_model::launcher::FunctionType;
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{Ident, ReturnType, Signature, Type};

/// The imports that the items of a [`TypeComparison`] need, beside those of a hidden block.
pub fn imports() -> TokenStream {
    quote! {
        use ::cuda_rt::__private::host_types::{
            self as __types, CallbackTypes as _, NoCallbackTypes as _, DescribeAny as _, DescribeCallback as _, DescribeKnown as _, DescribeKnownPointer as _,
            DescribePointer as _, DescribeUndeclared as _,
        };
    }
}

/// Writes the comparison of one function. Positions count as in `Expected`: zero is the result.
pub struct TypeComparison<'a> {
    pub function: CppFunction<'a>,
    /// A variant of `Strictness`.
    pub strictness: TokenStream,
}

impl TypeComparison<'_> {
    /// The constant `__TYPES`, with the types of the foreign function `ident`.
    pub fn types(&self, ident: &Ident, output: Option<&ReturnType>) -> TokenStream {
        let probe = |position| format_ident!("probe{position}", span = Span::mixed_site());
        let probes = Vec::from_iter((0..=self.function.ty.params.len()).map(probe));
        let (result, params) = probes.split_first().expect("there is a result");
        // rustc reports a wrong number of arguments at the name.
        let arguments = quote!(#(#params.argument()),*);
        let call = quote_spanned!(ident.span()=> #ident(#arguments));
        let call = match output {
            // `!` would turn into any type. It stands for `void`.
            Some(ReturnType::Type(_, ty)) if matches!(**ty, Type::Never(_)) => {
                quote!({ _ = || unsafe { #call }; })
            }
            _ => quote!(unsafe { #call }),
        };
        let list = described(self.function.ty, probes.iter().map(Ident::to_token_stream).collect());
        quote! {
            #[allow(deprecated, unused_unsafe)]
            const __TYPES: ::core::option::Option<&__types::HostType> = __types::types_of(&|| {
                #(let #probes = __types::Probe::unknown();)*
                #result.result(#call);
                #list
            });
        }
    }

    /// An assertion for the result of `signature`.
    pub fn result(&self, signature: &Signature, hidden: &mut HiddenBlock<'_>) -> TokenStream {
        let place = match &signature.output {
            ReturnType::Type(_, ty) => ty.to_token_stream(),
            ReturnType::Default => signature.ident.to_token_stream(),
        };
        let expected = expected(self.function.ty, 0, "the result", hidden);
        self.assertion(&[expected], place)
    }

    /// An assertion for the parameter at `index`, which is declared as `name` with the type `ty`.
    pub fn param(
        &self,
        index: usize,
        name: impl ToTokens,
        ty: impl ToTokens,
        hidden: &mut HiddenBlock<'_>,
    ) -> TokenStream {
        let title = format!("parameter `{}`", name.to_token_stream());
        let expected = expected(self.function.ty, index + 1, &title, hidden);
        self.assertion(&[expected], ty.to_token_stream())
    }

    /// One assertion for the whole function, whose parameters have no tokens to point at.
    pub fn all(&self, place: impl ToTokens, hidden: &mut HiddenBlock<'_>) -> TokenStream {
        let name = format!("`{}`", self.function.launcher.name);
        self.assertion(&all_expected(self.function.ty, &name, hidden), place.to_token_stream())
    }

    fn assertion(&self, expected: &[TokenStream], place: TokenStream) -> TokenStream {
        let strictness = &self.strictness;
        let declaration = self.function.quoted();
        let text = Ident::new("text", Span::mixed_site());
        // An error covers the tokens from the first of the macro's name to its parentheses.
        let spans = Vec::from_iter(place.into_iter().map(|token| token.span()));
        let first = spans.first().copied().unwrap_or(Span::call_site());
        let last = spans.last().copied().unwrap_or(first);
        let panic = quote_spanned!(first=> ::core::panic!);
        let message = quote_spanned!(last=> ("{}", #text.as_str()));
        quote! {
            const _: () = if let Some(#text) =
                __types::differences(__TYPES, &[#(#expected),*], __rt::layout::Strictness::#strictness, #declaration)
            {
                #panic #message
            };
        }
    }
}

/// The list that describes the types of `probes`, which stand for the result and the parameters of `function`.
fn described(function: &FunctionType, probes: Vec<TokenStream>) -> TokenStream {
    probes.iter().enumerate().rfold(quote!(()), |rest, (position, probe)| {
        let callback = function.callback(position).map_or(quote!(()), |callback| {
            let nth = |position| {
                let skips = std::iter::repeat_n(quote!(.rest()), position);
                quote!((&&#probe).__callback_types() #(#skips)* .first())
            };
            // The last one shows whether Rust has more parameters.
            described(callback, (0..callback.params.len() + 2).map(nth).collect())
        });
        quote!(((&&&&&&#probe).__describe(), #callback, #rest))
    })
}

/// An `Expected` for the result and for each parameter of `function`, which errors call `name`.
fn all_expected(
    function: &FunctionType,
    name: &str,
    hidden: &mut HiddenBlock<'_>,
) -> Vec<TokenStream> {
    let params = (1..=function.params.len()).map(|at| format!("parameter {at}"));
    let titles = ["the result".to_owned()].into_iter().chain(params).enumerate();
    titles
        .map(|(at, title)| expected(function, at, &format!("{title} of {name}"), hidden))
        .collect()
}

fn expected(
    function: &FunctionType,
    position: usize,
    title: &str,
    hidden: &mut HiddenBlock<'_>,
) -> TokenStream {
    let result = &function.result;
    let (spelling, layout) = match position.checked_sub(1) {
        None => (&result.spelling, LAYOUTS.with_pointees(&result.ty, &result.pointees)),
        Some(index) => {
            let param = &function.params[index];
            (&param.spelling, LAYOUTS.with_pointees(&param.ty, &param.pointees))
        }
    };
    let cpp = hidden.layout(layout);
    let callback = function.callback(position);
    let spelling = callback.map_or(spelling.clone(), |it| it.declaration("(*)"));
    let callback = callback.map(|it| all_expected(it, &format!("the function in {title}"), hidden));
    let callback = callback.unwrap_or_default();
    let before = format!("{title} does not match `{spelling}`: ");
    quote!(__types::Expected { position: #position, cpp: #cpp, callback: &[#(#callback),*], before: #before })
}
