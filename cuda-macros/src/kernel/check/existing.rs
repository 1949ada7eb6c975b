//! The names that the body of a `mod` gives to types. Each takes the place of the generated type of that name.

use crate::kernel::syntax::DeclaredModule;
use syn::{Ident, Item, UseTree};

/// What the body of `module` imports by name, or defines as a type. A glob has no names that a macro can see.
pub fn names(module: &DeclaredModule) -> Vec<Ident> {
    // rustc reports a body that is no Rust.
    let items = syn::parse2::<syn::File>(module.content.clone()).map(|body| body.items);
    let names = items.into_iter().flatten().flat_map(|item| match item {
        Item::Use(import) => imported(import.tree),
        Item::Type(alias) => vec![alias.ident],
        Item::Struct(definition) => vec![definition.ident],
        Item::Enum(definition) => vec![definition.ident],
        _ => Vec::new(),
    });
    names.collect()
}

fn imported(tree: UseTree) -> Vec<Ident> {
    match tree {
        UseTree::Path(path) => imported(*path.tree),
        UseTree::Name(name) => vec![name.ident],
        UseTree::Rename(renamed) => vec![renamed.rename],
        UseTree::Group(group) => group.items.into_iter().flat_map(imported).collect(),
        UseTree::Glob(_) => Vec::new(),
    }
}
