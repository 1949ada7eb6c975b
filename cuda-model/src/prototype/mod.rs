//! Signatures for kernels that come compiled, from a C prototype or from their source.

mod entry;
mod parser;
mod source;
mod tokens;
mod types;

pub use entry::{Symbol, pick};

use crate::signature::Param;
use std::fmt;

/// What states a kernel's parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Prototype<'a> {
    /// A C parameter list, with or without names: `const float *, float, int`.
    Text(&'a str),
    /// The text of the `.cu` file that defines the kernel. It is read as it stands, not preprocessed.
    Source(&'a str),
}

impl<'a> From<&'a str> for Prototype<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text)
    }
}

/// Why a text gives no signature.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// The line, counted from one.
    pub line: usize,
    /// The byte in that line, counted from one.
    pub column: usize,
    /// What is wrong there.
    pub message: String,
}

/// Reads a parameter list, or a whole declaration such as `void add(float *v, int n);`.
///
/// # Errors
/// Gives the place at which the text stops being one.
pub fn parse(text: &str) -> Result<Vec<Param>, Error> {
    parser::Parser::new(text).prototype(&tokens::split(text))
}

/// Reads the parameters of each `__global__` function called `name` in `source`.
pub fn in_source(source: &str, name: &str) -> Vec<Result<Vec<Param>, Error>> {
    source::kernels(source, name)
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}, column {}: {}", self.line, self.column, self.message)
    }
}

impl std::error::Error for Error {}
