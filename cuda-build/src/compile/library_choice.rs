//! Which kernels of a library's file `only` and the kernel list leave out. Pure.

use super::kernel_choice;
use crate::config::Unit;
use crate::error::{Error, Result, list};
use crate::inspect::{Stub, symbols};
use cuda_model::kernel_list::Pattern;

/// What errors call `only` in place of the path of a list.
const ONLY: &str = "`only` in build.rs";

/// A kernel that host code can launch.
pub(super) struct LibraryKernel {
    /// See [`symbols::identity`].
    pub identity: String,
    /// Its C++ name.
    pub name: String,
    /// What leaves it out, for the error of a launch.
    pub left_out_by: Option<String>,
    /// Whether it needs code, which one that is left out can need for its figures.
    pub is_wanted: bool,
}

/// The kernels of `stub`, in its order.
pub(super) fn kernels(unit: &Unit, stub: &Stub) -> Result<Vec<LibraryKernel>> {
    let only = unit.only.as_ref().map(|it| Vec::from_iter(it.iter().map(|it| Pattern::new(it))));
    let describe = |symbol: &str| {
        let name = symbols::kernel_name(symbol);
        let is_in_only = only.as_ref().is_none_or(|only| Pattern::any_matches(only, &name));
        LibraryKernel {
            identity: symbols::identity(symbol),
            left_out_by: if is_in_only { unit.list_without(&name) } else { Some(ONLY.to_owned()) },
            is_wanted: is_in_only && kernel_choice::is_compiled(unit, &name),
            name,
        }
    };
    let kernels = Vec::from_iter(stub.kernels.iter().map(|kernel| describe(kernel.symbol)));
    let names = || kernels.iter().map(|kernel| &kernel.name);
    match only.iter().flatten().find(|pattern| !names().any(|name| pattern.matches(name))) {
        Some(unknown) => Err(Error::config(format!(
            "{}: `only` names `{}`, but its kernels are: {}",
            unit.name,
            unknown.as_str(),
            list(names())
        ))),
        None => Ok(kernels),
    }
}
