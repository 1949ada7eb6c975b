//! Kernels and variables that are embedded in the executable, as `#[kernel]` describes them.

mod image;
mod kernel;
mod module;
mod occupancy;
mod recording;
mod resource_table;
mod variable;
mod variants;
mod verify;

pub use image::{Image, SourceFile};
pub use kernel::{Built, Kernel, KernelSpec};
pub use module::Module;
pub use resource_table::{KernelCode, ResourceTable};
pub use variable::{HoldsAddress, SafeToWrite, Variable};
pub use variants::{ChosenVariant, MacroValues, Variant, VariantSpec, Variants};
pub use verify::{Difference, Verification, verify};
