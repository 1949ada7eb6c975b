//! Kernels: what is embedded, how it is loaded, and how it is launched.

mod arguments;
mod call;
mod container;
mod embedded;
mod extended;
mod figures;
mod function;
mod image;
mod loaded;
mod module;
mod program;
mod record;
mod route;
mod users;
mod variable;
mod variants;
mod verify;

pub use arguments::{Arg, Parameter, by_value};
pub(crate) use arguments::{Erased, Place, erased_pointers};
pub(crate) use call::Call;
pub use embedded::{Built, Kernel, Spec};
pub use figures::{Build, Figures};
pub use function::Function;
pub use image::{Image, Source};
pub use module::Module;
pub use program::{Program, ProgramKernel};
pub use variable::Variable;
pub use variants::{Chosen, MacroValues, Variant, VariantSpec, Variants};
pub use verify::{Difference, Verification, verify};
