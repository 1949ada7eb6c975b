//! The cached steps. Each runs one tool on bytes that its key covers.

mod headers;
mod lookups;
mod preprocess;
mod session;
mod tools;

pub(crate) use preprocess::Preprocessed;
pub(crate) use session::Session;
