//! The conditions and the launch shape of a safe wrapper.
//!
//! The author writes ordinary Rust, such as `rows * columns <= y.len()`. Its operators could wrap, so
//! each operand is converted to the runtime's `Number`, whose arithmetic cannot.

use super::source_text::text;
use crate::errors::Errors;
use crate::kernel::syntax::{Contract, WrapperParam};
use cuda_model::names;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{BinOp, Expr, Ident, UnOp};

const LAUNCH_METHODS: [&str; 5] =
    ["block", "dynamic_shared_bytes", "cluster", "cooperative", "programmatic"];

/// The documentation of a safe `launch`, which starts with `summary`.
pub fn doc(summary: &str, contract: &Contract) -> String {
    let mut doc = summary.to_owned();
    if let Some(launch) = &contract.launch {
        doc += &format!(" with `{}`.", text(launch));
    }
    if !contract.conditions.is_empty() {
        doc += &format!(
            "\n\n# Errors\nIt requires {}.",
            names::list(contract.conditions.iter().map(text))
        );
    }
    doc
}

/// A block that returns an error if a condition fails, and otherwise evaluates to the `Launch`, if any.
pub fn checks(
    contract: &Contract,
    params: &[WrapperParam],
    kernel: &Ident,
    errors: &mut Errors,
) -> TokenStream {
    let slices = params.iter().filter(|it| it.kind.is_slice()).map(|param| &param.name);
    let images = params.iter().filter(|it| it.kind.is_held() && !it.kind.is_slice());
    let images = images.map(|param| &param.name);
    let mut rewriter = Rewriter { operands: Vec::new(), errors };
    let launch = contract.launch.as_ref().map(|launch| rewriter.launch(launch));
    let conditions = contract.conditions.iter().map(|condition| {
        rewriter.operands.clear();
        let quoted = text(condition);
        let holds = rewriter.truth(condition);
        let values = rewriter.operands.iter().map(|(name, value)| quote!((#name, #value)));
        quote!(#kernel.require(#quoted, #holds, || [#(#values),*])?;)
    });
    quote!({
        #(#[allow(unused_variables)] let #slices = ::cuda_rt::__private::ArgLen::of(&#slices);)*
        #(#[allow(unused_variables)] let #images = ::cuda_rt::__private::ArgSize::of(&#images);)*
        #(#conditions)*
        #launch
    })
}

/// Turns an expression into one over `Number` and `Truth`.
struct Rewriter<'a> {
    /// The text and value of each operand of the current condition, which its error lists.
    operands: Vec<(String, TokenStream)>,
    errors: &'a mut Errors,
}

impl Rewriter<'_> {
    /// Rewrites the numbers among the arguments of a `Launch` expression.
    fn launch(&mut self, expr: &Expr) -> TokenStream {
        let mut all = |list: &syn::punctuated::Punctuated<Expr, _>| {
            list.iter().map(|it| self.launch(it)).collect::<Vec<_>>()
        };
        match bare(expr) {
            Expr::Call(call) => {
                let function = &call.func;
                let arguments = all(&call.args);
                quote!(#function(#(#arguments),*))
            }
            Expr::MethodCall(call) if LAUNCH_METHODS.iter().any(|it| call.method == it) => {
                let arguments = all(&call.args);
                let method = &call.method;
                let receiver = self.launch(&call.receiver);
                quote!(#receiver.#method(#(#arguments),*))
            }
            Expr::Tuple(syn::ExprTuple { elems, .. })
            | Expr::Array(syn::ExprArray { elems, .. }) => {
                let sides = all(elems);
                quote!((#(#sides),*))
            }
            plain @ (Expr::Path(_) | Expr::Lit(_)) => plain.to_token_stream(),
            other => self.number(other),
        }
    }

    /// Rewrites a condition into a `Truth`.
    fn truth(&mut self, expr: &Expr) -> TokenStream {
        match bare(expr) {
            Expr::Unary(unary) if matches!(unary.op, UnOp::Not(_)) => {
                let inner = self.truth(&unary.expr);
                quote!(#inner.negated())
            }
            Expr::Binary(binary) if matches!(binary.op, BinOp::And(_) | BinOp::Or(_)) => {
                let method =
                    if matches!(binary.op, BinOp::And(_)) { quote!(and) } else { quote!(or) };
                let left = self.truth(&binary.left);
                let right = self.truth(&binary.right);
                quote!(#left.#method(|| #right))
            }
            Expr::Binary(binary) if ordering_test(binary.op).is_some() => {
                let left = self.number(&binary.left);
                let right = self.number(&binary.right);
                let accepts = ordering_test(binary.op);
                quote!(#left.compare(#right, ::core::cmp::Ordering::#accepts))
            }
            other => {
                self.operand(other);
                quote!(::cuda_rt::__private::Truth(::core::option::Option::Some(#other)))
            }
        }
    }

    /// Rewrites arithmetic into a `Number`.
    fn number(&mut self, expr: &Expr) -> TokenStream {
        match bare(expr) {
            Expr::Binary(syn::ExprBinary {
                left,
                op:
                    op @ (BinOp::Add(_) | BinOp::Sub(_) | BinOp::Mul(_) | BinOp::Div(_) | BinOp::Rem(_)),
                right,
                ..
            }) => {
                let left = self.number(left);
                let right = self.number(right);
                quote!((#left #op #right))
            }
            Expr::Unary(unary) if matches!(unary.op, UnOp::Neg(_)) => {
                let inner = self.number(&unary.expr);
                quote!((::cuda_rt::__private::Number::Int(0) - #inner))
            }
            Expr::MethodCall(call)
                if ["min", "max", "div_ceil"].iter().any(|it| call.method == it)
                    && call.args.len() == 1 =>
            {
                let receiver = self.number(&call.receiver);
                let method = &call.method;
                let argument = self.number(&call.args[0]);
                quote!(#receiver.#method(#argument))
            }
            Expr::Lit(syn::ExprLit { lit: syn::Lit::Int(int), .. }) if int.suffix().is_empty() => {
                quote!(::cuda_rt::__private::Number::Int(#int))
            }
            other => self.operand(other),
        }
    }

    /// Converts `expr` to a `Number` without rewriting it, so it must have no arithmetic of its own.
    fn operand(&mut self, expr: &Expr) -> TokenStream {
        if let Some(part) = wrapping_part(expr) {
            let allowed = "`+ - * / %`, `min`, `max` and `div_ceil` are exact here and mix any number types, so no cast is needed";
            self.errors.at(part, format!("this could wrap or panic; {allowed}"));
        }
        let name = text(expr);
        let value = quote!(::cuda_rt::__private::Number::from(#expr));
        if !matches!(expr, Expr::Lit(_)) && !self.operands.iter().any(|(known, _)| *known == name) {
            self.operands.push((name, value.clone()));
        }
        value
    }
}

fn ordering_test(op: BinOp) -> Option<TokenStream> {
    Some(match op {
        BinOp::Eq(_) => quote!(is_eq),
        BinOp::Ne(_) => quote!(is_ne),
        BinOp::Lt(_) => quote!(is_lt),
        BinOp::Le(_) => quote!(is_le),
        BinOp::Gt(_) => quote!(is_gt),
        BinOp::Ge(_) => quote!(is_ge),
        _ => return None,
    })
}

/// The first part of `expr` that is not a name, a literal, a field, an element, a call or a length.
fn wrapping_part(expr: &Expr) -> Option<&Expr> {
    match bare(expr) {
        Expr::Path(_) | Expr::Lit(_) => None,
        Expr::Field(field) => wrapping_part(&field.base),
        // An index that is not a literal could be out of bounds.
        Expr::Index(index) if matches!(*index.index, Expr::Lit(_)) => wrapping_part(&index.expr),
        Expr::Call(call) => call.args.iter().find_map(wrapping_part),
        Expr::MethodCall(call)
            if ["len", "width", "height"].iter().any(|it| call.method == it)
                || call.method.to_string().starts_with("is_") =>
        {
            wrapping_part(&call.receiver).or(call.args.iter().find_map(wrapping_part))
        }
        other => Some(other),
    }
}

fn bare(expr: &Expr) -> &Expr {
    match expr {
        Expr::Group(group) => bare(&group.expr),
        Expr::Paren(paren) => bare(&paren.expr),
        _ => expr,
    }
}
