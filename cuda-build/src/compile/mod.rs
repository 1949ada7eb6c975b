//! From one unit to its fatbins and its entry in the manifest, or to an object of a library.
//!
//! [`unit`](mod@unit) chooses by the kind of file among [`cuda_file`], [`ptx_file`] and [`linked`]. Each of those
//! ends in [`image`], which assembles and packs, and in [`variant`], which describes the result.

mod built;
mod cuda_file;
mod cuda_job;
mod image;
mod kernel_choice;
pub(crate) mod library;
mod library_check;
mod library_choice;
mod library_images;
mod library_instances;
mod library_kernels;
mod library_object;
mod library_parts;
mod library_registration;
mod library_split;
pub(crate) mod library_symbols;
mod limits;
mod linked;
mod linked_ptx;
mod parameter_table;
mod ptx_file;
mod sharded;
mod targets;
mod unbuilt;
mod uncut;
mod unit;
mod variant;

pub(crate) use built::BuiltUnit;
pub(crate) use library_object::LibraryObject;
pub(crate) use limits::{check_budgets, check_limits};
pub(crate) use targets::select as select_targets;
pub(crate) use unit::build;
