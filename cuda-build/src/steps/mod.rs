//! The cached steps. Each runs one tool on bytes that its key covers.

mod arguments;
mod asm;
mod directives;
mod execute;
mod failure;
mod has_include;
mod headers;
mod lookups;
mod preprocess;
mod script;
mod search_path;
mod session;
mod tools;
mod volatile;

pub(crate) use arguments::macro_definitions;
pub(crate) use preprocess::Preprocessed;
pub(crate) use script::{Files, Made};
pub(crate) use session::Session;
