//! The cached steps. Each runs one tool on bytes that its key covers.

mod arguments;
mod execute;
mod failure;
mod headers;
mod lookups;
mod preprocess;
mod script;
mod session;
mod tools;

pub(crate) use arguments::macro_definitions;
pub(crate) use preprocess::Preprocessed;
pub(crate) use script::{Files, Made};
pub(crate) use session::Session;
