//! Kernels: what is embedded, how it is loaded, and how it is launched.

mod arguments;
mod container;
mod embedded;
mod figures;
mod function;
mod image;
mod loaded;
mod module;
mod program;
mod variable;

pub use arguments::{Arg, Parameter, by_value};
pub use embedded::{Built, Kernel, Spec};
pub use figures::{Build, Figures};
pub use function::Function;
pub use image::{Image, Source};
pub use module::Module;
pub use program::{Program, ProgramKernel};
pub use variable::Variable;
