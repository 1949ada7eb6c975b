//! The attribute's options.

use crate::errors::Errors;
use crate::kernel::parse::{contract, value};
use crate::kernel::syntax::Contract;
use proc_macro2::Span;
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::{Error, Ident, LitStr, Result, Token};

pub struct LauncherOptions {
    pub library: LitStr,
    pub name: Option<LitStr>,
    pub contract: Option<Contract>,
    /// `unsafe(same_fields)`, with which a block's author vouches for types that have no `DeviceRepr`.
    pub same_fields: Option<Ident>,
    /// The name of each other option that was given.
    keys: Vec<Ident>,
}

impl LauncherOptions {
    /// Reports each option, since none applies to `what`.
    pub fn refuse_all(&self, what: &str, errors: &mut Errors) {
        for key in &self.keys {
            errors.at(key, format!("`{key}` does not apply to {what}"));
        }
    }
}

impl Default for LauncherOptions {
    fn default() -> Self {
        let library = LitStr::new("", Span::call_site());
        Self { library, name: None, contract: None, same_fields: None, keys: Vec::new() }
    }
}

impl Parse for LauncherOptions {
    fn parse(input: ParseStream) -> Result<Self> {
        let library = input.parse().map_err(|error| {
            let message = "name the library, as `compile_library` does: `#[launcher(\"ops\")]`";
            Error::new(error.span(), message)
        })?;
        let mut options = Self { library, ..Self::default() };
        while !input.is_empty() {
            input.parse::<Token![,]>()?;
            if input.is_empty() {
                break;
            }
            let key = Ident::parse_any(input)?;
            match &*key.to_string() {
                _ if options.keys.contains(&key) => {
                    return Err(Error::new(key.span(), format!("`{key}` is given twice")));
                }
                "name" => options.name = Some(value(input)?),
                "unsafe" if same_fields(&input.fork()).is_ok() => {
                    options.same_fields = Some(same_fields(input)?);
                    continue;
                }
                "unsafe" => options.contract = Some(contract(input)?),
                _ => {
                    let message =
                        format!("there is no option `{key}`; there are `name` and `unsafe(..)`");
                    return Err(Error::new(key.span(), message));
                }
            }
            options.keys.push(key);
        }
        Ok(options)
    }
}

/// Parses `(same_fields)`.
fn same_fields(input: ParseStream) -> Result<Ident> {
    let content;
    syn::parenthesized!(content in input);
    let word: Ident = content.parse()?;
    match word == "same_fields" && content.is_empty() {
        true => Ok(word),
        false => Err(Error::new(word.span(), "expected `same_fields`")),
    }
}
