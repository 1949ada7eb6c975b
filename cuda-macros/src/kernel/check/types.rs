//! Rust types for the C++ types of a `mod`.

use super::elements::{ELEMENTS, scalar_path};
use super::idents::Scope;
use crate::kernel::plan::Definition;
use cuda_model::layout::Layout;
use cuda_model::signature::{Scalar, Type};
use cuda_model::{names, vector};
use proc_macro2::{Literal, TokenStream};
use quote::{ToTokens, format_ident, quote};

/// The structs and enums that a `mod` needs, and the names that its items have taken.
#[derive(Default)]
pub struct Types {
    pub definitions: Vec<Definition>,
    pub scope: Scope,
}

impl Types {
    /// The Rust type for `layout`, from a module that is `depth` below the `mod`.
    pub fn rust(&mut self, layout: &'static Layout, depth: usize) -> TokenStream {
        match *layout {
            Layout::Scalar(scalar) => scalar_path(scalar),
            Layout::Pointer { to, .. } => {
                let to = self.rust(to, depth);
                quote!(::cuda_rt::DevicePtr<#to>)
            }
            Layout::Array { of, len } if of.size() != 0 => {
                let (of, len) = (self.rust(of, depth), Literal::usize_unsuffixed(len));
                quote!([#of; #len])
            }
            Layout::Record { name, .. } | Layout::Enum { name, .. } => builtin(name, Some(layout))
                .unwrap_or_else(|| {
                    let (up, ident) =
                        (std::iter::repeat_n(quote!(super::), depth), self.define(name, layout));
                    quote!(#(#up)* #ident)
                }),
            Layout::Opaque(name) => builtin(name, None).unwrap_or(quote!(::cuda_rt::Void)),
            _ => quote!(::cuda_rt::Void),
        }
    }

    fn define(&mut self, name: &str, layout: &'static Layout) -> TokenStream {
        if let Some(known) = self.definitions.iter().find(|known| known.layout == layout) {
            return known.ident.to_token_stream();
        }
        let mut scope = Scope::default();
        let members = match *layout {
            Layout::Record { fields, .. } => {
                fields.iter().map(|it| (scope.claim(it.name), self.rust(it.layout, 0))).collect()
            }
            Layout::Enum { size, is_signed, values, .. } => {
                let integer = integer(size, is_signed);
                // The first member is the integer itself, since an enum may have no enumerators.
                [""].iter()
                    .chain(values.iter().map(|(name, _)| name))
                    .map(|name| (scope.claim(name), integer.clone()))
                    .collect()
            }
            _ => Vec::new(),
        };
        let ident = self.scope.claim(names::without_namespaces(name));
        self.definitions.push(Definition { ident: ident.clone(), layout, members });
        ident.to_token_stream()
    }
}

fn integer(size: usize, is_signed: bool) -> TokenStream {
    let ident = format_ident!("{}{}", if is_signed { 'i' } else { 'u' }, size * 8);
    quote!(::core::primitive::#ident)
}

/// The type of `cuda_rt::types` for the C++ type `name`, unless its `layout` shows it to be a namesake.
fn builtin(name: &str, layout: Option<&'static Layout>) -> Option<TokenStream> {
    if let Some(fp8) = ELEMENTS
        .iter()
        .find(|it| matches!(it.layout, Layout::Named { name: cpp, .. } if cpp == name))
    {
        return Some(fp8.path());
    }
    let is_pair_of = |bytes| matches!(layout, Some(&Layout::Record { size, align, fields: [_, _], .. }) if size == bytes && align == bytes);
    let rust = match names::without_namespaces(name) {
        "CUtensorMap_st" => "TensorMap".to_owned(),
        "complex<float>" if is_pair_of(8) => "Complex32".to_owned(),
        "complex<double>" if is_pair_of(16) => "Complex64".to_owned(),
        _ => {
            let record = vector::named(name)?;
            let (lanes, lane) = (record.fields.len(), record.fields[0].ty.clone());
            if layout.is_some_and(|layout| Layout::of(&Type::Record(record)).fits(layout).is_err())
            {
                return None;
            }
            match (vector::FAMILIES.iter().find(|(_, it)| Type::Scalar(*it) == lane), lane) {
                (Some((stem, _)), _) => {
                    format!("{}{}{lanes}", stem[..1].to_uppercase(), &stem[1..])
                }
                (None, Type::Scalar(Scalar::F16)) => "Half2".to_owned(),
                (None, _) => "Bfloat162".to_owned(),
            }
        }
    };
    let ident = format_ident!("{rust}");
    Some(quote!(::cuda_rt::types::#ident))
}
