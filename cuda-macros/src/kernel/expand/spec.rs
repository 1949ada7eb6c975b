//! The expressions that describe a kernel, its variant and its variables to the runtime.

use super::hidden_block::{HiddenBlock, SharedKey};
use super::literals::{self, option};
use crate::kernel::plan::KernelInstance;
use cuda_model::manifest::{Global, Kernel, Variant};
use cuda_model::prototype::Symbol;
use cuda_model::signature::Param;
use proc_macro2::TokenStream;
use quote::quote;

impl HiddenBlock<'_> {
    /// A `Variable` expression.
    pub fn variable(&mut self, variant: &Variant, global: &Global) -> TokenStream {
        let name = &global.name;
        let image = self.image(variant, Some(global.image));
        let symbols = global.symbols.iter().map(|(code, symbol)| {
            let code = self.code(*code);
            let symbol = literals::c_string(symbol);
            quote!((#code, #symbol))
        });
        quote!(__private::Variable { name: #name, source: &__CUDA_SOURCE, image: #image, symbols: &[#(#symbols),*] })
    }

    /// An `Option` of the `VariantSpec` for the kernels of `variant` in the image at `index`.
    fn variant(&mut self, variant: &Variant, index: Option<usize>) -> TokenStream {
        if variant.choice.macros.is_empty() {
            return quote!(None);
        }
        let name = self.share(SharedKey::Variant(variant, index), |hidden, ident| {
            let macros = variant.choice.macros.iter().map(|(name, value)| quote!((#name, #value)));
            let hash = index.and_then(|index| variant.images.get(index)).map_or("", |it| &it.symbol);
            let writable = variant.globals.iter().filter(|global| !global.is_constant_memory);
            let variables = writable.map(|global| hidden.variable(variant, global));
            quote!(static #ident: __private::VariantSpec = __private::VariantSpec { macros: &[#(#macros),*], hash: #hash, variables: &[#(#variables),*] };)
        });
        quote!(Some(&#name))
    }

    /// The `ResourceTable` of `kernel`.
    pub fn figures(&mut self, kernel: &Kernel) -> TokenStream {
        let builds = kernel.builds.iter().map(|build| {
            literals::build(
                build,
                self.code(build.code),
                build.resources.map(|it| self.resources(it)),
            )
        });
        let builds = Vec::from_iter(builds);
        let largest = kernel.largest().map(|largest| self.resources(largest));
        let largest = option(largest.map(|name| quote!(&#name)));
        quote!(__rt::ResourceTable::new(&[#(#builds),*], #largest))
    }

    /// A `Kernel` expression, with the expression `figures` for its resources.
    pub fn kernel(
        &mut self,
        variant: &Variant,
        kernel: &Kernel,
        params: &[Param],
        block: Option<[u32; 3]>,
        figures: TokenStream,
    ) -> TokenStream {
        let name = Symbol::new(&kernel.name).name;
        let parameters = self.parameters(params);
        let image = self.image(variant, kernel.image);
        let variant = self.variant(variant, kernel.image);
        let only_on = kernel.only_on.iter().copied().map(literals::arch);
        let dynamic = kernel.dynamic_shared_bytes;
        let block = option(block.map(|shape| quote!([#(#shape),*])));
        let left_out_by = option(kernel.left_out_by.as_ref().map(|list| quote!(#list)));
        let spec = quote!(__private::KernelSpec {
            name: #name,
            source: &__CUDA_SOURCE,
            parameters: #parameters,
            block: #block,
            variant: #variant,
            dynamic_shared_bytes: #dynamic,
            only_on: &[#(#only_on),*],
            image: #image,
            figures: #figures,
            left_out_by: #left_out_by,
        });
        // The manifest describes the image, so the safety condition of `new` holds.
        quote!(unsafe { __rt::Kernel::new(#spec) })
    }

    /// The body of an `impl Built`.
    pub fn built(
        &mut self,
        KernelInstance { variant, kernel, params, block, .. }: &KernelInstance<'_>,
    ) -> TokenStream {
        let figures = self.figures(kernel);
        let own = quote!(<__This as __rt::Built>::FIGURES);
        let dynamic = Some(kernel.dynamic_shared_bytes).filter(|&bytes| bytes > 0).into_iter();
        let kernel = self.kernel(variant, kernel, params, *block, own);
        quote! {
            const FIGURES: __rt::ResourceTable = #figures;
            #(const DYNAMIC_SHARED_BYTES: usize = #dynamic;)*

            #[inline]
            fn kernel() -> &'static __rt::Kernel {
                static KERNEL: __rt::Kernel = #kernel;
                &KERNEL
            }
        }
    }
}
