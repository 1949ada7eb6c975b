//! A declared function's parameters.

use crate::errors::Errors;
use crate::kernel::syntax::{DeclaredItem, ParamKind, WrapperParam};
use quote::ToTokens;
use syn::{Error, FnArg, GenericArgument, Pat, PathArguments, Result, Type};

/// The parameters of `item`, if it is a function.
pub fn params(item: &DeclaredItem, errors: &mut Errors) -> Result<Vec<WrapperParam>> {
    let DeclaredItem::Function(_, signature) = item else { return Ok(Vec::new()) };
    signature.inputs.iter().map(|input| param(input, errors)).collect()
}

pub fn param(input: &FnArg, errors: &mut Errors) -> Result<WrapperParam> {
    let FnArg::Typed(typed) = input else {
        return Err(Error::new_spanned(input, "a kernel has no `self`"));
    };
    let Pat::Ident(name) = &*typed.pat else {
        return Err(Error::new_spanned(&typed.pat, "give this parameter a plain name"));
    };
    let optional = argument_of(&typed.ty, "Option");
    let (kind, element) = match bare(optional.unwrap_or(&typed.ty)) {
        Type::Reference(reference) if optional.is_none() && image(reference).is_some() => {
            let (kind, element) = image(reference).expect("the guard has found it");
            if (kind == ParamKind::Surface) != reference.mutability.is_some() {
                errors.at(
                    reference,
                    "write `&Texture<T>` to read an image, and `&mut Surface<T>` to write one",
                );
            }
            (kind, element)
        }
        Type::Reference(reference) => {
            let kind = ParamKind::Slice {
                is_mut: reference.mutability.is_some(),
                is_nullable: optional.is_some(),
            };
            let Type::Slice(slice) = bare(&reference.elem) else {
                errors.at(reference, "a pointer is declared as a slice: `&[T]` or `&mut [T]`");
                return Ok(WrapperParam {
                    name: name.ident.clone(),
                    kind,
                    element: reference.elem.to_token_stream(),
                    whole: typed.ty.to_token_stream(),
                });
            };
            (kind, &*slice.elem)
        }
        Type::Ptr(pointer) => {
            errors.at(
                pointer,
                "a raw pointer is a host address; write `&[T]`, `&mut [T]` or `DevicePtr<T>`",
            );
            let element = pointer.elem.to_token_stream();
            let whole = quote::quote!(::cuda_rt::DevicePtr<#element>);
            return Ok(WrapperParam {
                name: name.ident.clone(),
                kind: ParamKind::Address,
                element,
                whole,
            });
        }
        _ => argument_of(&typed.ty, "DevicePtr")
            .map_or((ParamKind::Value, &*typed.ty), |pointee| (ParamKind::Address, pointee)),
    };
    Ok(WrapperParam {
        name: name.ident.clone(),
        kind,
        element: bare(element).to_token_stream(),
        whole: typed.ty.to_token_stream(),
    })
}

/// The kind and the element type, if `reference` is to a texture or a surface.
fn image(reference: &syn::TypeReference) -> Option<(ParamKind, &Type)> {
    let of = |kind, name| Some((kind, argument_of(&reference.elem, name)?));
    of(ParamKind::Texture, "Texture").or_else(|| of(ParamKind::Surface, "Surface"))
}

/// `ty` without parentheses, and without the invisible ones that `macro_rules!` puts around a `$ty`.
pub fn bare(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => bare(&group.elem),
        Type::Paren(paren) => bare(&paren.elem),
        _ => ty,
    }
}

/// `T`, if `ty` is `wrapper<T>`.
fn argument_of<'a>(ty: &'a Type, wrapper: &str) -> Option<&'a Type> {
    let Type::Path(path) = bare(ty) else { return None };
    let last = path.path.segments.last().filter(|last| last.ident == wrapper)?;
    let PathArguments::AngleBracketed(arguments) = &last.arguments else { return None };
    if let GenericArgument::Type(argument) = arguments.args.first()? {
        Some(argument)
    } else {
        None
    }
}
