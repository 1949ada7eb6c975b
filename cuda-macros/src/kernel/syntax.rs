//! What the user wrote under the attribute, in the form that the later stages read.

use proc_macro2::TokenStream;
use syn::{Attribute, Expr, Ident, Signature, Type, Visibility};

pub enum DeclaredItem {
    Function(ItemHead, Box<Signature>),
    Module(DeclaredModule),
    Static(ItemHead, Type),
    Const(ItemHead, Type),
}

pub struct DeclaredModule {
    pub head: ItemHead,
    /// The items that the user wrote in it.
    pub content: TokenStream,
}

/// What stands before an item's body: its attributes, visibility and name.
pub struct ItemHead {
    pub attrs: Vec<Attribute>,
    pub vis: Visibility,
    pub ident: Ident,
    /// In a `mod`, the path of nested modules that mirrors its C++ namespaces.
    pub namespaces: Vec<Ident>,
}

/// One parameter of a wrapper's `launch`.
#[derive(Clone)]
pub struct WrapperParam {
    pub name: Ident,
    pub kind: ParamKind,
    /// The pointee, or the type of a value.
    pub element: TokenStream,
    /// The whole type, with the span that errors point at.
    pub whole: TokenStream,
}

#[derive(Clone, Copy, PartialEq)]
pub enum ParamKind {
    Value,
    Slice {
        is_mut: bool,
        is_nullable: bool,
    },
    /// A type that is called `DevicePtr`. An assertion checks that it has the layout of one.
    Address,
    /// `&Texture<T>`.
    Texture,
    /// `&mut Surface<T>`.
    Surface,
}

impl ParamKind {
    pub fn is_slice(self) -> bool {
        matches!(self, Self::Slice { .. })
    }

    /// Whether the argument is memory that the launch must order.
    pub fn is_held(self) -> bool {
        matches!(self, Self::Slice { .. } | Self::Texture | Self::Surface)
    }
}

/// What the author of a safe wrapper vouches for.
pub struct Contract {
    /// A kernel's launch shape. A launcher chooses its own.
    pub launch: Option<Expr>,
    pub conditions: Vec<Expr>,
}
