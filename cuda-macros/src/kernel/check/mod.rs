//! Holds an item against the manifest.

mod declaration;
mod elements;
mod idents;
mod module;
mod parameters;
mod search;
mod types;
mod values;

use super::manifest::File;
use super::parse::{Item, Options};
use super::plan::Plan;
use crate::errors::Errors;
use cuda_model::manifest::{Choice, Kernel};
use cuda_model::prototype::{Prototype, Symbol};
use cuda_model::signature::{Param, Signature};
use proc_macro2::{Literal, TokenStream};
use quote::ToTokens;
use std::borrow::Cow;
use syn::{Generics, Ident};

pub fn item<'a>(
    item: Item,
    options: &'a Options,
    file: Option<&'a File>,
    errors: &mut Errors,
) -> Plan<'a> {
    if let Some(option) = options.prototype.as_ref().or(options.source.as_ref())
        && file.is_some_and(|file| !file.is_ptx())
    {
        errors.at(option, "only PTX needs this; the compiler gives the signatures of a .cu file");
    }
    let mut plan = Plan::default();
    match (item, file) {
        (Item::Function(head, signature, params), _) => {
            plan.wrappers.push(declaration::check(head, *signature, params, options, file, errors));
        }
        (Item::Module(head, content), _) => {
            plan = file.map(module::check).unwrap_or_default();
            plan.module = Some((head, content));
        }
        (Item::Static(head, ty), Some(file)) => {
            plan.variables.extend(errors.take(values::variable(head, &ty, options, file)))
        }
        (Item::Const(head, ty), Some(file)) => {
            plan.constants.extend(errors.take(values::constant(head, &ty, options, file)))
        }
        (_, None) => {}
    }
    plan
}

/// The C++ parameters of `kernel`, or why they are not known.
fn cpp_params<'a>(
    kernel: &'a Kernel,
    prototype: Option<&str>,
    file: &File,
) -> Result<Cow<'a, [Param]>, String> {
    match &kernel.signature {
        Signature::Cpp(params) => Ok(Cow::Borrowed(params)),
        Signature::Unknown(reason) => Err(reason.clone()),
        Signature::Ptx(storage) => {
            let source = file.source.as_ref().map(|(_, text)| Prototype::Source(text));
            let missing = "PTX does not say what its pointers point to; add `prototype = \"float *, int\"` or `source = \"file.cu\"`";
            let prototype = prototype.map(Prototype::Text).or(source).ok_or(missing)?;
            Symbol::new(&kernel.name).signature(prototype, storage).map(Cow::Owned)
        }
    }
}

/// `generics`, with a const parameter in front for each macro that the variants of `file` set.
fn with_macros(generics: Generics, file: &File) -> Generics {
    let macros = file.choice().map(macro_parameters).unwrap_or_default();
    let macros =
        macros.iter().map(|name| -> syn::GenericParam { syn::parse_quote!(const #name: u32) });
    Generics { params: macros.chain(generics.params).collect(), ..generics }
}

/// The Rust name of each macro of a variant.
pub fn macro_parameters(choice: &Choice) -> Vec<Ident> {
    let mut scope = idents::Scope::default();
    choice.macros.iter().map(|(name, _)| scope.claim(name)).collect()
}

/// The value of each macro of a variant.
pub fn macro_arguments(choice: &Choice) -> impl Iterator<Item = TokenStream> {
    choice.macros.iter().map(|&(_, value)| Literal::u32_unsuffixed(value).to_token_stream())
}
