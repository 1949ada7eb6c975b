//! Compares declared parameters with those of C++.

use super::bindings::{Bindings, GenericValue};
use super::elements::Element;
use crate::errors::Errors;
use crate::kernel::layouts::LAYOUTS;
use crate::kernel::plan::{FitRule, LayoutAssertion};
use crate::kernel::syntax::{ParamKind, WrapperParam};
use cuda_model::layout::{Layout, Mismatch};
use cuda_model::signature::{self, Scalar, Type};
use proc_macro2::TokenTree;
use std::fmt;
use syn::Signature;

/// The last word of a type that is a plain path.
pub fn type_name(param: &WrapperParam) -> Option<String> {
    match param.element.clone().into_iter().last()? {
        TokenTree::Ident(ident) => Some(ident.to_string()),
        _ => None,
    }
}

/// A difference between a declared parameter and its C++ one that shows without knowing the Rust type.
pub enum ParamMismatch {
    NeedsMut,
    NeedlessMut,
    PointerForValue,
    /// C++ has something else than this typedef.
    NotA(&'static str),
    Layout(Mismatch),
}

/// The comparison that constant evaluation must still make for a parameter.
pub struct PendingFit {
    rule: FitRule,
    cpp: &'static Layout,
}

/// Compares a parameter as far as a macro can: the kind of pointer, and types that are known by name.
///
/// A name can only refuse a parameter here. Whatever passes is compared again by its real type.
pub fn compare(
    param: &WrapperParam,
    cpp: &signature::Param,
    bindings: &Bindings,
) -> Result<PendingFit, ParamMismatch> {
    if let Some(typedefs) = handle_typedefs(param.kind) {
        let is_handle = matches!(cpp.ty, Type::Scalar(Scalar::Handle | Scalar::U64));
        let mut words = cpp.spelling.split(' ');
        return match is_handle && words.any(|word| typedefs.contains(&word)) {
            true => Ok(PendingFit { rule: FitRule::Parameter, cpp: &Layout::Scalar(Scalar::U64) }),
            false => Err(ParamMismatch::NotA(typedefs[0])),
        };
    }
    let name = type_name(param).unwrap_or_default();
    let (rule, theirs) = match (param.kind, LAYOUTS.with_pointees(&cpp.ty, &cpp.pointees)) {
        (ParamKind::Value, theirs) => (FitRule::Parameter, theirs),
        (ParamKind::Slice { is_mut: false, .. }, Layout::Pointer { to_const: false, .. }) => {
            return Err(ParamMismatch::NeedsMut);
        }
        (ParamKind::Slice { is_mut: true, .. }, Layout::Pointer { to_const: true, .. }) => {
            return Err(ParamMismatch::NeedlessMut);
        }
        (ParamKind::Slice { .. }, Layout::Pointer { to, .. }) => (FitRule::Element, *to),
        // The wrapper passes the value as it is, so the whole type must fit, whatever it is called.
        (ParamKind::Address, pointer @ Layout::Pointer { .. }) => (FitRule::Parameter, pointer),
        _ => return Err(ParamMismatch::PointerForValue),
    };
    let element = match bindings.get(&name) {
        Some(GenericValue::Type(element)) => Some(*element),
        _ => Element::named(&name),
    };
    let ours = element.map(|it| &it.layout).or((name == "Void").then_some(&Layout::Void));
    let fit = ours.map_or(Ok(()), |ours| match (param.kind, theirs) {
        (ParamKind::Slice { .. }, _) => ours.fits_element(theirs),
        (ParamKind::Address, Layout::Pointer { to, .. }) => ours.fits_pointee(to),
        _ => ours.fits_parameter(theirs),
    });
    fit.map(|()| PendingFit { rule, cpp: theirs }).map_err(ParamMismatch::Layout)
}

/// The names of the C++ type that a texture or a surface stands for.
fn handle_typedefs(kind: ParamKind) -> Option<[&'static str; 2]> {
    match kind {
        ParamKind::Texture => Some(["cudaTextureObject_t", "CUtexObject"]),
        ParamKind::Surface => Some(["cudaSurfaceObject_t", "CUsurfObject"]),
        _ => None,
    }
}

/// Whether nothing shows that `params` differ from `cpp`.
pub fn may_fit(params: &[WrapperParam], cpp: &[signature::Param], bindings: &Bindings) -> bool {
    params.len() == cpp.len()
        && params.iter().zip(cpp).all(|(param, cpp)| compare(param, cpp, bindings).is_ok())
}

/// Reports the differences that the macro can see, and returns assertions for the other parameters.
pub fn check(
    declared: &Signature,
    params: &[WrapperParam],
    kernel: &str,
    cpp: &[signature::Param],
    bindings: &Bindings,
    errors: &mut Errors,
) -> Vec<LayoutAssertion> {
    let after = format!("\nC++ has `{}`", signature::declaration(kernel, cpp));
    if !has_same_count(declared, kernel, cpp.len(), &after, errors) {
        return Vec::new();
    }
    let pairs = params.iter().zip(cpp);
    pairs.filter_map(|(param, cpp)| assertion(param, cpp, bindings, &after, errors)).collect()
}

/// Whether `declared` has the `count` of parameters that `name` has in C++. An error ends with `after`.
pub fn has_same_count(
    declared: &Signature,
    name: &str,
    count: usize,
    after: &str,
    errors: &mut Errors,
) -> bool {
    let given = declared.inputs.len();
    if given != count {
        let message = format!("`{name}` has {count} parameters, not {given}{after}");
        match declared.inputs.iter().nth(count) {
            Some(extra) => errors.at(extra, message),
            None => errors.push(syn::Error::new(declared.paren_token.span.close(), message)),
        }
    }
    given == count
}

/// The assertion for one parameter, unless the macro can see a difference. An error ends with `after`.
pub fn assertion(
    param: &WrapperParam,
    cpp: &signature::Param,
    bindings: &Bindings,
    after: &str,
    errors: &mut Errors,
) -> Option<LayoutAssertion> {
    let before = format!("parameter `{}` does not match `{}`: ", param.name, cpp.spelling);
    match compare(param, cpp, bindings) {
        Ok(PendingFit { rule, cpp }) => {
            let rust = match param.kind {
                ParamKind::Address => param.whole.clone(),
                ParamKind::Texture | ParamKind::Surface => quote::quote!(::core::primitive::u64),
                _ => param.element.clone(),
            };
            Some(LayoutAssertion { rule, rust, cpp, before, after: after.to_owned() })
        }
        Err(problem) => {
            errors.at(&param.whole, format!("{before}{problem}{after}"));
            None
        }
    }
}

impl fmt::Display for ParamMismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NeedsMut => f.write_str("the kernel may write to it; declare it `&mut`"),
            Self::NeedlessMut => f.write_str("the kernel only reads it; remove `mut`"),
            Self::PointerForValue => f.write_str("it is a pointer where C++ has a value"),
            Self::NotA(typedef) => {
                write!(f, "it stands for a parameter that is spelled `{typedef}`")
            }
            Self::Layout(mismatch) => mismatch.fmt(f),
        }
    }
}
