//! The second stage: finds what the item names in the manifest, compares the two, and makes the plan.

mod bindings;
mod builtin;
mod cpp_params;
mod declaration;
mod elements;
mod existing;
mod module;
mod overloads;
pub mod parameters;
mod search;
mod types;
mod values;

pub use types::GeneratedTypes;

use super::kernel_file::KernelFile;
use super::parse::KernelOptions;
use super::plan::BindingPlan;
use super::syntax::{DeclaredItem, WrapperParam};
use crate::errors::Errors;

/// Plans `item`. If it is a function, `params` are its parameters.
pub fn item<'a>(
    item: DeclaredItem,
    params: Vec<WrapperParam>,
    options: &'a KernelOptions,
    file: Option<&'a KernelFile>,
    errors: &mut Errors,
) -> BindingPlan<'a> {
    if let Some(option) = options.prototype.as_ref().or(options.source.as_ref())
        && file.is_some_and(|file| !file.is_ptx())
    {
        errors.at(option, "only PTX needs this; the compiler gives the signatures of a .cu file");
    }
    let mut plan = BindingPlan::default();
    match (item, file) {
        (DeclaredItem::Function(head, signature), _) => {
            plan.wrappers.push(declaration::check(head, *signature, params, options, file, errors));
        }
        (DeclaredItem::Module(declared), _) => {
            plan = file.map(|file| module::check(&declared, file)).unwrap_or_default();
            plan.module = Some(declared);
        }
        (DeclaredItem::Static(head, ty), Some(file)) => {
            plan.variables.extend(errors.take(values::variable(head, &ty, options, file)))
        }
        (DeclaredItem::Const(head, ty), Some(file)) => {
            plan.constants.extend(errors.take(values::constant(head, &ty, options, file)))
        }
        (_, None) => {}
    }
    plan
}
