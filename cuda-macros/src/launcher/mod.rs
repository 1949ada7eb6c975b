//! `#[launcher]`, which binds the `extern "C"` functions of a library.
//!
//! `block`, `wrapper` and `module` are its three forms. They take their parameters, contracts and generated
//! types from `#[kernel]`.

mod block;
mod by_value;
mod comparison;
mod library;
mod macro_calls;
mod module;
mod options;
mod wrapper;
mod wrapper_params;

use crate::errors::Errors;
use crate::kernel::syntax::DeclaredItem;
use library::BuiltLibrary;
use options::LauncherOptions;
use proc_macro2::TokenStream;
use syn::parse::{ParseStream, Parser};

const PLACES: &str = "`#[launcher]` goes on an `extern \"C\"` block, a `fn` or a `mod`";

pub fn run(options: TokenStream, item: TokenStream) -> syn::Result<TokenStream> {
    let mut errors = Errors::default();
    let options = errors.take(syn::parse2::<LauncherOptions>(options));
    let library = options.as_ref().and_then(|it| errors.take(BuiltLibrary::open(&it.library)));
    let options = options.unwrap_or_default();
    // An item with errors is expanded too. Otherwise each of its uses would be another error.
    let mut tokens = match syn::parse2::<syn::ItemForeignMod>(item.clone()) {
        Ok(block) => {
            options.refuse_all("an `extern` block", &mut errors);
            let is_trusted = options.same_fields.is_some();
            let checks =
                library.as_ref().map(|it| block::checks(&block, it, is_trusted, &mut errors));
            quote::quote!(#item #checks)
        }
        Err(_) => {
            if let Some(word) = &options.same_fields {
                errors.at(word, "`same_fields` applies to an `extern` block only");
            }
            let parser = |input: ParseStream| crate::kernel::parse::bare_item(input, PLACES);
            match parser.parse2(item.clone())? {
                DeclaredItem::Function(head, signature) => {
                    wrapper::expand(&head, &signature, &options, library.as_ref(), &mut errors)?
                }
                DeclaredItem::Module(declared) => {
                    options.refuse_all("a `mod`", &mut errors);
                    module::expand(&declared, library.as_ref())
                }
                _ => return Err(syn::Error::new_spanned(item, PLACES)),
            }
        }
    };
    tokens.extend(library.map(|_| crate::kernel::manifest::dependency()));
    tokens.extend(errors.into_tokens());
    Ok(tokens)
}
