//! The structs and enums of a `mod`.

use super::hidden_block::HiddenBlock;
use crate::kernel::plan::{FitRule, GeneratedField, LayoutAssertion, Members, TypeDefinition};
use cuda_model::layout::{FieldLayout, Layout};
use proc_macro2::{Ident, Literal, TokenStream};
use quote::{ToTokens, format_ident, quote};

pub fn item(definition: &TypeDefinition, hidden: &mut HiddenBlock<'_>) -> TokenStream {
    let TypeDefinition { ident, layout, members } = definition;
    let (cpp, before) = match members {
        Members::Existing { cpp } => {
            (cpp, format!("`{ident}` does not match the C++ type `{layout}`: "))
        }
        _ => (layout, format!("the Rust type for `{layout}` is laid out wrongly: ")),
    };
    let assertion = hidden.assertion(&LayoutAssertion {
        rule: FitRule::Exact,
        rust: ident.to_token_stream(),
        cpp,
        before,
        after: String::new(),
    });
    hidden.items.extend(assertion);
    match (layout, members) {
        (Layout::Record { fields, .. }, Members::Fields(generated)) => {
            record(definition, fields, generated)
        }
        (Layout::Enum { values, .. }, Members::Enumerators { integer, names }) => {
            enumeration(definition, values, integer, names)
        }
        _ => TokenStream::new(),
    }
}

/// A trait that nothing implements, so that the use of an item with this `bound` fails with `message`.
pub fn unmet_bound(bound: &Ident, message: &str) -> TokenStream {
    let message = message.replace('{', "{{").replace('}', "}}");
    quote! {
        #[doc(hidden)]
        #[diagnostic::on_unimplemented(message = #message)]
        pub trait #bound {}
    }
}

fn record(
    TypeDefinition { ident, layout, .. }: &TypeDefinition,
    fields: &[FieldLayout],
    generated: &[GeneratedField],
) -> TokenStream {
    let mut body = TokenStream::new();
    let mut end = 0usize;
    // Only bytes that `repr(C)` would not leave free by itself need a field.
    let padding = |end: usize, next: usize, align: usize| {
        let name = format_ident!("_padding_at_{end}");
        let bytes = next - end;
        (end.next_multiple_of(align) != next)
            .then(|| quote!(#[doc = "Unused bytes."] pub #name: [::core::primitive::u8; #bytes],))
    };
    for (&FieldLayout { name, offset, layout: own }, GeneratedField { ident, ty, .. }) in
        fields.iter().zip(generated)
    {
        let padding = padding(end, offset, own.align().min(layout.align()));
        let doc = format!("`{name}`, at byte {offset}.");
        body.extend(quote!(#padding #[doc = #doc] #[device(name = #name)] pub #ident: #ty,));
        end = offset + own.size();
    }
    body.extend(padding(end, layout.size(), layout.align()));
    let align = Literal::usize_unsuffixed(layout.align());
    let doc = format!("The C++ type `{layout}`.");
    let is_packed = fields.iter().any(|field| field.layout.align() > layout.align());
    let repr = if is_packed { quote!(packed(#align)) } else { quote!(align(#align)) };
    let default = default(ident, generated);
    quote! {
        #[doc = #doc]
        #[derive(Clone, Copy, Debug, PartialEq, ::cuda_rt::DeviceRepr)]
        #[repr(C, #repr)]
        pub struct #ident { #body }
        #default
    }
}

/// All zeros, but for the fields that hold an existing type. If one of those has no default, the struct has none.
fn default(ident: &Ident, fields: &[GeneratedField]) -> TokenStream {
    let existing = fields.iter().filter(|field| field.holds_existing);
    let types = existing.clone().map(|field| &field.ty);
    let names = existing.map(|field| &field.ident);
    quote! {
        impl ::core::default::Default for #ident where #(for<'a> #types: ::core::default::Default),* {
            fn default() -> Self {
                let __value = &mut ::core::mem::MaybeUninit::<Self>::zeroed();
                // Zero is a value of every other type that a generated struct can hold.
                unsafe {
                    #((&raw mut (*__value.as_mut_ptr()).#names).write_unaligned(::core::default::Default::default());)*
                    __value.assume_init()
                }
            }
        }
    }
}

/// A newtype with constants. A C++ enum can hold any value of its integer, which a Rust enum cannot.
fn enumeration(
    TypeDefinition { ident, layout, .. }: &TypeDefinition,
    values: &[(&str, i128)],
    integer: &TokenStream,
    names: &[Ident],
) -> TokenStream {
    let doc = format!("The C++ enum `{layout}`.");
    let constants = names.iter().zip(values).map(|(ident, &(name, value))| {
        let doc = format!("`{name}`.");
        let value = Literal::i128_unsuffixed(value);
        quote!(#[doc = #doc] pub const #ident: Self = Self(#value);)
    });
    quote! {
        #[doc = #doc]
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, ::cuda_rt::DeviceRepr)]
        #[repr(transparent)]
        pub struct #ident(pub #integer);

        impl #ident { #(#constants)* }
    }
}
