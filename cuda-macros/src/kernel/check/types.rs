//! Rust types for the C++ types of a `mod`.

use super::builtin::builtin;
use super::elements::scalar_path;
use super::existing;
use crate::kernel::idents::NameScope;
use crate::kernel::layouts::LAYOUTS;
use crate::kernel::plan::{GeneratedField, Members, TypeDefinition};
use crate::kernel::syntax::DeclaredModule;
use cuda_model::layout::Layout;
use cuda_model::manifest::Module;
use cuda_model::names;
use cuda_model::signature::{Record, Signature, Type};
use proc_macro2::{Ident, Literal, TokenStream};
use quote::{ToTokens, format_ident, quote};
use std::collections::BTreeMap;

/// The structs and enums that a `mod` needs, and the names that its items have taken.
pub struct GeneratedTypes {
    pub scope: NameScope,
    /// The pointers in their fields get types only in [`finish`](Self::finish).
    definitions: Vec<TypeDefinition>,
    /// The structs that fields point to, by name. It is `None` where the name has several layouts, as
    /// one that depends on the block size does.
    pointees: BTreeMap<String, Option<&'static Layout>>,
    /// Whether those structs get Rust types yet. They come last, so that they rename no other item.
    follows_pointers: bool,
    /// The names that the user wrote in the `mod`. No type with one of them is generated.
    existing: Vec<Ident>,
}

impl GeneratedTypes {
    pub fn new(declared: &DeclaredModule, module: &Module) -> Self {
        Self::with_pointees(
            declared,
            module.variants.iter().flat_map(|variant| {
                let params = variant.kernels.iter().flat_map(|kernel| match &kernel.signature {
                    Signature::Cpp(params) => &params[..],
                    _ => &[],
                });
                let of_globals = variant.globals.iter().flat_map(|global| &global.pointees);
                params.flat_map(|param| &param.pointees).chain(of_globals)
            }),
        )
    }

    /// For types whose fields point to these `records`.
    pub fn with_pointees<'a>(
        declared: &DeclaredModule,
        records: impl Iterator<Item = &'a Record>,
    ) -> Self {
        let mut pointees = BTreeMap::new();
        for record in records {
            let layout = Some(LAYOUTS.of(&Type::Record(record.clone())));
            let known = pointees.entry(record.name.clone()).or_insert(layout);
            if *known != layout {
                *known = None;
            }
        }
        Self {
            scope: NameScope::default(),
            definitions: Vec::new(),
            pointees,
            follows_pointers: false,
            existing: existing::names(declared),
        }
    }

    /// The Rust type for `layout`, from a module that is `depth` below the `mod`.
    pub fn rust(&mut self, layout: &'static Layout, depth: usize) -> TokenStream {
        match *layout {
            Layout::Scalar(scalar) => scalar_path(scalar),
            Layout::Pointer { to, .. } => {
                let to = self.rust(to, depth);
                quote!(::cuda_rt::DevicePtr<#to>)
            }
            Layout::Array { of, len } if self.described(of).size() != 0 => {
                let element = self.rust(of, depth);
                let len = Literal::usize_unsuffixed(len);
                quote!([#element; #len])
            }
            Layout::Record { name, .. } | Layout::Enum { name, .. } => builtin(name, Some(layout))
                .unwrap_or_else(|| {
                    let up = std::iter::repeat_n(quote!(super::), depth);
                    let ident = self.define(name, layout);
                    quote!(#(#up)* #ident)
                }),
            Layout::Opaque(name) => match self.described(layout) {
                Layout::Opaque(_) => builtin(name, None).unwrap_or(quote!(::cuda_rt::Void)),
                record => self.rust(record, depth),
            },
            _ => quote!(::cuda_rt::Void),
        }
    }

    /// Every type that [`rust`](Self::rust) named, and those that their fields point to.
    pub fn finish(mut self) -> Vec<TypeDefinition> {
        self.follows_pointers = true;
        let mut next = 0;
        while let Some(&TypeDefinition { layout, .. }) = self.definitions.get(next) {
            self.definitions[next].members = self.members(layout);
            next += 1;
        }
        let pointees = Vec::from_iter(self.pointees.into_values().flatten());
        for definition in &mut self.definitions {
            if let Some(written) = self.existing.iter().find(|it| **it == definition.ident) {
                // An error points at the user's name.
                definition.ident = written.clone();
                definition.members =
                    Members::Existing { cpp: LAYOUTS.linked(definition.layout, &pointees) };
            }
        }
        self.definitions
    }

    /// Whether a value of `layout`, which [`rust`](Self::rust) has named, is or holds an existing type.
    pub fn holds_existing(&self, layout: &Layout) -> bool {
        let is_existing =
            |it: &TypeDefinition| self.existing.contains(&it.ident) && it.layout == layout;
        !self.existing.is_empty()
            && match *layout {
                _ if self.definitions.iter().any(is_existing) => true,
                Layout::Array { of, .. } => self.holds_existing(of),
                Layout::Record { fields, .. } => {
                    fields.iter().any(|field| self.holds_existing(field.layout))
                }
                _ => false,
            }
    }

    /// Once pointers are followed, replaces an opaque pointee with the struct of that name.
    fn described(&self, layout: &'static Layout) -> &'static Layout {
        match layout {
            Layout::Opaque(name) if self.follows_pointers => {
                self.pointees.get(*name).copied().flatten().unwrap_or(layout)
            }
            _ => layout,
        }
    }

    fn define(&mut self, name: &str, layout: &'static Layout) -> TokenStream {
        if let Some(known) = self.definitions.iter().find(|known| known.layout == layout) {
            return known.ident.to_token_stream();
        }
        // The types that it holds choose their names first. Pointers could lead back here.
        let follows_pointers = std::mem::replace(&mut self.follows_pointers, false);
        let members = self.members(layout);
        self.follows_pointers = follows_pointers;
        let ident = self.scope.claim(names::without_namespaces(name));
        self.definitions.push(TypeDefinition { ident: ident.clone(), layout, members });
        ident.to_token_stream()
    }

    fn members(&mut self, layout: &'static Layout) -> Members {
        let mut scope = NameScope::default();
        match *layout {
            Layout::Enum { size, is_signed, values, .. } => Members::Enumerators {
                integer: integer(size, is_signed),
                names: values.iter().map(|(name, _)| scope.claim(name)).collect(),
            },
            Layout::Record { fields, .. } => {
                Members::Fields(Vec::from_iter(fields.iter().map(|it| GeneratedField {
                    ident: scope.claim(it.name),
                    ty: self.rust(it.layout, 0),
                    holds_existing: self.holds_existing(it.layout),
                })))
            }
            _ => Members::Fields(Vec::new()),
        }
    }
}

fn integer(size: usize, is_signed: bool) -> TokenStream {
    let ident = format_ident!("{}{}", if is_signed { 'i' } else { 'u' }, size * 8);
    quote!(::core::primitive::#ident)
}
