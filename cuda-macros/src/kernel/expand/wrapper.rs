//! The type that stands for a kernel, and its `launch`.

use super::head::allow;
use super::hidden_block::HiddenBlock;
use super::{addresses, contract};
use crate::errors::Errors;
use crate::kernel::plan::{KernelInstance, Wrapper};
use crate::kernel::syntax::{ParamKind, WrapperParam};
use cuda_model::names;
use cuda_model::prototype::Symbol;
use cuda_model::signature;
use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{GenericParam, Generics, Ident};

pub fn item(wrapper: &Wrapper<'_>, errors: &mut Errors) -> TokenStream {
    let start = wrapper.head.start(&doc(wrapper), quote!(struct));
    let ident = &wrapper.head.ident;
    let generics = built_generics(wrapper);
    let (params, arguments, clause) = generics.split_for_impl();
    let types = generics.type_params().map(|param| &param.ident);
    let plain = &wrapper.generics;
    let allow = allow();
    let launch = launch(wrapper, quote!(), quote!(<Self as ::cuda_rt::Built>::kernel()), errors);
    quote! {
        #start #plain { _types: ::core::marker::PhantomData<(#(#types,)*)> }

        #allow
        impl #params #ident #arguments #clause {
            ::cuda_rt::__wrapper_items!();
            #launch
        }
    }
}

/// The generics of an `impl` for those instances of `wrapper` that the build has.
pub fn built_generics(wrapper: &Wrapper<'_>) -> Generics {
    let mut generics = bounded(&wrapper.generics);
    if !generics.params.is_empty() {
        generics.make_where_clause().predicates.push(syn::parse_quote!(Self: ::cuda_rt::Built));
    }
    generics
}

/// `generics`, with `DeviceRepr` as a bound on each type.
pub fn bounded(generics: &Generics) -> Generics {
    let mut generics = generics.clone();
    generics
        .type_params_mut()
        .for_each(|param| param.bounds.push(syn::parse_quote!(::cuda_rt::DeviceRepr)));
    generics
}

fn doc(wrapper: &Wrapper<'_>) -> String {
    let Some(first) = wrapper.instances.first() else { return String::new() };
    let declare = |it: &KernelInstance<'_>| {
        signature::declaration(&Symbol::new(&it.kernel.name).name, &it.params)
    };
    let of_first_variant =
        wrapper.instances.iter().filter(|it| std::ptr::eq(it.variant, first.variant));
    let declarations: String =
        of_first_variant.map(|it| format!("__global__ void {};\n", declare(it))).collect();
    let mut doc = format!(
        "The kernel `{}`.\n\n```cpp\n{declarations}```\n",
        names::without_arguments(&first.kernel.name)
    );
    let mut sizes: Vec<_> = wrapper
        .instances
        .iter()
        .map(|it| &it.variant.choice)
        .filter(|it| !it.macros.is_empty())
        .collect();
    sizes.dedup();
    if !sizes.is_empty() {
        doc += &format!("\nIts variants are {}.\n", names::list(sizes));
    }
    if !first.kernel.only_on.is_empty() {
        doc += &format!(
            "\nThe source has it only for {}.\n",
            names::list(first.kernel.only_on.iter().map(|arch| format!("sm_{arch}")))
        );
    }
    doc
}

/// The function `launch`. `receiver` is empty or `&self,`, and the expression `find` gives the `Kernel`.
pub fn launch(
    wrapper: &Wrapper<'_>,
    receiver: TokenStream,
    find: TokenStream,
    errors: &mut Errors,
) -> TokenStream {
    // These are hygienic, since a kernel's parameter may have one of the names.
    let [stream, launch, kernel] =
        ["stream", "launch", "kernel"].map(|name| Ident::new(name, Span::mixed_site()));
    let params = wrapper.params.iter().map(|param| declare(param, wrapper.contract.is_some()));
    let places =
        wrapper.params.iter().map(|WrapperParam { name, kind, .. }| match kind.is_held() {
            true => quote!(::cuda_rt::__private::ArgGuard::place(&#name)),
            false => quote!(::cuda_rt::__private::by_value(&#name)),
        });
    let slices = wrapper.params.iter().filter(|it| it.kind.is_held()).map(|param| &param.name);
    let signature = match wrapper.contract {
        Some(contract) => {
            let doc = contract::doc("Queues the kernel", contract);
            quote!(#[doc = #doc] pub fn launch(#receiver #stream: &impl ::cuda_rt::AsStream, #(#params),*))
        }
        None => {
            let doc = "Queues the kernel.\n\n# Safety\nWith this shape and these arguments it must stay within its memory and have no data race.";
            quote!(#[doc = #doc] pub unsafe fn launch(#receiver #stream: &impl ::cuda_rt::AsStream, #launch: ::cuda_rt::Launch, #(#params),*))
        }
    };
    let checks = wrapper.contract.map(|contract| {
        let checks = contract::checks(contract, &wrapper.params, &kernel, errors);
        quote!(let #launch = #checks;)
    });
    quote! {
        #[inline]
        #signature -> ::cuda_rt::Result<()> {
            let #kernel = #find;
            #checks
            let #stream = &::cuda_rt::AsStream::stream_ref(#stream)?;
            #(let mut #slices = #slices; let #slices = #kernel.hold(#stream, &mut #slices)?;)*
            unsafe { #kernel.launch_unchecked(#stream, #launch, &mut [#(#places),*]) }
        }
    }
}

/// One parameter as `launch` declares it.
pub fn declare(
    WrapperParam { name, kind, element, whole }: &WrapperParam,
    is_safe: bool,
) -> TokenStream {
    match *kind {
        ParamKind::Value => quote!(#name: #element),
        ParamKind::Address => quote!(#name: #whole),
        ParamKind::Texture => quote!(#name: impl ::cuda_rt::TextureArg<#element>),
        ParamKind::Surface => quote!(#name: impl ::cuda_rt::SurfaceArg<#element>),
        ParamKind::Slice { is_mut, is_nullable } => {
            let pointer = if is_mut { quote!(PtrMut) } else { quote!(Ptr) };
            let present = (!is_nullable).then(|| quote!(+ ::cuda_rt::NonNullArg));
            let bounded = is_safe.then(|| quote!(+ ::cuda_rt::HasLen));
            quote!(#name: impl ::cuda_rt::#pointer<#element> #present #bounded)
        }
    }
}

/// Adds an `impl Built` and the assertions for each instance to the hidden block.
pub fn implementations(wrapper: &Wrapper<'_>, hidden: &mut HiddenBlock<'_>) {
    let path = wrapper.head.path();
    if wrapper.instances.is_empty() {
        let (params, arguments, clause) = wrapper.generics.split_for_impl();
        hidden.items.extend(quote! {
            unsafe impl #params __rt::Built for #path #arguments #clause {
                const FIGURES: __rt::ResourceTable = __rt::ResourceTable::new(&[], None);
                fn kernel() -> &'static __rt::Kernel {
                    ::core::unreachable!("the declaration has a compile error")
                }
            }
        });
    }
    for instance in &wrapper.instances {
        let arguments = &instance.arguments;
        // The declared types can name the generic parameters, so the assertions see these in their place.
        let bindings =
            wrapper.generics.params.iter().zip(arguments).map(|(param, argument)| match param {
                GenericParam::Const(syn::ConstParam { ident, ty, .. }) => {
                    quote!(const #ident: #ty = #argument;)
                }
                GenericParam::Type(syn::TypeParam { ident, .. }) => {
                    quote!(type #ident = #argument;)
                }
                GenericParam::Lifetime(_) => quote!(),
            });
        let assertions: Vec<_> =
            instance.assertions.iter().map(|it| hidden.assertion(it)).collect();
        let built = hidden.built(instance);
        let no_addresses =
            wrapper.contract.map(|_| addresses::assertions(&wrapper.params, instance));
        let options =
            wrapper.params.iter().filter(|_| wrapper.is_declared).filter_map(is_real_option);
        hidden.items.extend(quote! {
            const _: () = {
                type __This = #path<#(#arguments),*>;
                unsafe impl __rt::Built for __This { #built }
                const _: () = { #(#bindings)* #(#assertions)* #no_addresses #(#options)* };
            };
        });
    }
}

/// A constant that compiles only if the `Option` in a nullable parameter's type is Rust's own. It also uses the
/// name of a texture or a surface, whose import would otherwise get a warning.
pub fn is_real_option(WrapperParam { kind, whole, .. }: &WrapperParam) -> Option<TokenStream> {
    let ty = match kind {
        ParamKind::Slice { is_nullable: true, .. } => whole.clone(),
        ParamKind::Texture | ParamKind::Surface => quote!(::core::option::Option<#whole>),
        _ => return None,
    };
    Some(quote_spanned!(whole.span()=> const _: #ty = ::core::option::Option::None;))
}
