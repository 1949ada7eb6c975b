//! What the check stage hands to the expand stage.

use super::syntax::{Contract, DeclaredModule, ItemHead, WrapperParam};
use cuda_model::layout::Layout;
use cuda_model::manifest::{Constant, Global, Kernel, Variant};
use cuda_model::signature;
use proc_macro2::TokenStream;
use std::borrow::Cow;
use syn::{Generics, Ident};

/// Everything that one attribute generates.
#[derive(Default)]
pub struct BindingPlan<'a> {
    /// The `mod` that holds the rest, if the attribute is on one.
    pub module: Option<DeclaredModule>,
    pub wrappers: Vec<Wrapper<'a>>,
    pub variables: Vec<PerVariant<'a, Global>>,
    pub constants: Vec<PerVariant<'a, Constant>>,
    pub types: Vec<TypeDefinition>,
    pub unbound: Vec<UnboundKernel>,
}

/// The type that stands for a kernel, or for a generic family of them, and has its `launch`.
pub struct Wrapper<'a> {
    pub head: ItemHead,
    /// The name of the type for a variant that is chosen at run time.
    pub handle: Ident,
    /// A const parameter for each macro of the file's variants, and then the declared generic parameters.
    pub generics: Generics,
    pub params: Vec<WrapperParam>,
    /// Whether the user wrote the parameters' types. In a `mod` they are generated.
    pub is_declared: bool,
    pub contract: Option<&'a Contract>,
    /// It is empty if no kernel was found, which is reported as an error.
    pub instances: Vec<KernelInstance<'a>>,
}

/// The kernel behind a wrapper for one choice of its generic arguments.
pub struct KernelInstance<'a> {
    /// One for each of the wrapper's generic parameters.
    pub arguments: Vec<TokenStream>,
    pub variant: &'a Variant,
    pub kernel: &'a Kernel,
    pub params: Cow<'a, [signature::Param]>,
    pub block: Option<[u32; 3]>,
    pub assertions: Vec<LayoutAssertion>,
}

/// A comparison of layouts that is left to constant evaluation, since a macro sees only a type's name.
pub struct LayoutAssertion {
    pub rule: FitRule,
    pub rust: TokenStream,
    pub cpp: &'static Layout,
    /// The error's text before the difference.
    pub before: String,
    /// Its text after the difference.
    pub after: String,
}

/// Which of the `fits` methods of [`Layout`] applies.
#[derive(Clone, Copy)]
pub enum FitRule {
    /// A value that is passed to a kernel.
    Parameter,
    /// The element type of a slice.
    Element,
    /// A value in memory.
    Exact,
    /// Only the sizes must be equal.
    Size,
}

/// A variable or constant, with its Rust type in each variant.
pub struct PerVariant<'a, T> {
    pub head: ItemHead,
    pub variants: Vec<InVariant<'a, T>>,
    pub assertions: Vec<LayoutAssertion>,
}

/// A variable or constant as one variant has it.
pub struct InVariant<'a, T> {
    pub variant: &'a Variant,
    pub item: &'a T,
    pub rust_type: TokenStream,
}

/// A struct or enum of a `mod`.
pub struct TypeDefinition {
    pub ident: Ident,
    pub layout: &'static Layout,
    pub members: Members,
}

/// The Rust side of a generated type's members, in the order of its layout.
pub enum Members {
    Fields(Vec<GeneratedField>),
    Enumerators {
        integer: TokenStream,
        names: Vec<Ident>,
    },
    /// The body of the `mod` names a type for it, which must fit `cpp`: its layout, with what its pointers lead to.
    Existing {
        cpp: &'static Layout,
    },
}

pub struct GeneratedField {
    pub ident: Ident,
    pub ty: TokenStream,
    /// Whether it holds an existing type, of which zero may be no value.
    pub holds_existing: bool,
}

/// A kernel of a `mod` that gets no wrapper.
pub struct UnboundKernel {
    pub head: ItemHead,
    pub name: String,
    pub reason: String,
}
