//! A wrapper's resource constants, which do not compile where the build has no figures for the kernel.

use super::head::allow;
use super::hidden_block::HiddenBlock;
use super::wrapper;
use crate::kernel::kernel_file::KernelFile;
use crate::kernel::plan::{KernelInstance, Wrapper};
use cuda_model::manifest::Kernel;
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

/// The `impl` with `REGISTERS` and the other resource constants.
///
/// If some instances have no figures, the `impl` requires a trait that only the others implement. A panic
/// in the constant would also stop the build, but `cargo check` would not see it.
pub fn constants(
    wrapper: &Wrapper<'_>,
    file: Option<&KernelFile>,
    hidden: &mut HiddenBlock<'_>,
) -> TokenStream {
    let head = &wrapper.head;
    let mut generics = wrapper::built_generics(wrapper);
    let (known, unknown): (Vec<_>, Vec<_>) =
        wrapper.instances.iter().partition(|instance| instance.kernel.largest().is_some());
    let gate = unknown.first().zip(file).map(|(instance, file)| {
        let name = format_ident!("Measured_{}", head.ident);
        generics.make_where_clause().predicates.push(syn::parse_quote!(for<'a> Self: #name));
        let path = head.path();
        let namespaces = &head.namespaces;
        hidden.items.extend(known.iter().map(|KernelInstance { arguments, .. }| {
            quote!(impl #(#namespaces::)* #name for #path<#(#arguments),*> {})
        }));
        let (cause, fix) = why_unknown(instance.kernel, file);
        let message = format!("the resource figures of `{{Self}}` are not known: {cause}");
        let allow = allow();
        quote! {
            #[doc(hidden)]
            #allow
            #[diagnostic::on_unimplemented(message = #message, label = "not known", note = #fix)]
            pub trait #name {}
        }
    });
    let (params, arguments, clause) = generics.split_for_impl();
    let ident = &head.ident;
    let allow = allow();
    quote! {
        #gate
        #allow
        impl #params #ident #arguments #clause {
            ::cuda_rt::__figure_items!();
        }
    }
}

/// Why `kernel` has no figures, and what gives it some.
fn why_unknown(kernel: &Kernel, file: &KernelFile) -> (&'static str, &'static str) {
    if file.ptx.is_some() {
        ("PTX in an attribute is not assembled", "move it to a .ptx file that build.rs builds")
    } else if file.module().signatures_only {
        (
            "the stored signatures do not have them",
            "run `cargo kernels signatures` again, with an `--arch` for which the kernel compiles",
        )
    } else if kernel.left_out_by.is_some() && kernel.builds.is_empty() {
        (
            "it was left out of the build",
            "add it to the list that CUDA_BUILD_KERNELS names, or to `only`",
        )
    } else if kernel.builds.is_empty() {
        (
            "this build has no code for it",
            "add a target that has the kernel to CUDAARCHS; if the kernels are vendored, run `cargo kernels vendor` again",
        )
    } else {
        (
            "it has PTX that the build did not assemble",
            "build machine code for that target too; if the kernels are vendored, run `cargo kernels vendor` again",
        )
    }
}
