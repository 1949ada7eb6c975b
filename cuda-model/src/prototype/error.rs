//! The errors of reading a prototype or a source, of holding it against code, and of picking a kernel.

use crate::names;
use std::fmt;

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

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}, column {}: {}", self.line, self.column, self.message)
    }
}

impl std::error::Error for Error {}

/// Which kind of [`Prototype`](super::Prototype) an error is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PrototypeKind {
    /// A C parameter list.
    Text,
    /// The text of a `.cu` file.
    Source,
}

impl fmt::Display for PrototypeKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Text => "the prototype",
            Self::Source => "the source",
        })
    }
}

/// Why a prototype gives a compiled kernel no signature.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SignatureError {
    /// The text cannot be read.
    Unreadable(PrototypeKind, Error),
    /// The text does not match the kernel with this name.
    Disagrees(PrototypeKind, String, Disagreement),
    /// The source has several kernels of this name that fit the code.
    Ambiguous(String),
    /// The source has no kernel of this name.
    NotInSource(String),
    /// The compiler does not tell the parameters of the kernel with this name, or of the one with this type.
    NotInferred(String, Option<String>),
}

impl fmt::Display for SignatureError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unreadable(kind, error) => write!(f, "cannot read {kind}: {error}"),
            Self::Disagrees(kind, kernel, how) => {
                write!(f, "{kind} does not match `{kernel}`: {how}")
            }
            Self::Ambiguous(name) => {
                write!(f, "the source has several `{name}` that fit its code; give a prototype")
            }
            Self::NotInSource(name) => write!(
                f,
                "the source has no `__global__` function `{name}`; if a macro makes it, give a prototype"
            ),
            Self::NotInferred(name, None) => {
                write!(f, "the parameters of `{name}` are not known; give a prototype")
            }
            Self::NotInferred(name, Some(ty)) => write!(
                f,
                "`{name}` takes a `{ty}`, whose layout is not known; for an enum or a typedef \
                 give a prototype, and pass a struct by pointer"
            ),
        }
    }
}

impl std::error::Error for SignatureError {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        match self {
            Self::Unreadable(_, error) => Some(error),
            Self::Disagrees(_, _, how) => Some(how),
            Self::Ambiguous(_) | Self::NotInSource(_) | Self::NotInferred(..) => None,
        }
    }
}

/// The first difference between a prototype and a compiled kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Disagreement {
    /// The number of parameters differs.
    Count {
        /// The number in the prototype.
        stated: usize,
        /// The number in the code.
        compiled: usize,
    },
    /// The type of a parameter differs.
    Type {
        /// Its position, counted from zero.
        index: usize,
        /// Its type in the prototype.
        stated: String,
        /// What the code or its mangled name has there, in words.
        found: String,
    },
}

impl fmt::Display for Disagreement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Count { stated, compiled } => {
                write!(f, "it has {stated} parameters, and the code has {compiled}")
            }
            Self::Type { index, stated, found } => {
                write!(f, "parameter {} is `{stated}`, but {found}", index + 1)
            }
        }
    }
}

impl std::error::Error for Disagreement {}

/// A name picks no kernel, or several.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PickError {
    /// The name that was asked for, if any.
    pub name: Option<String>,
    /// The kernels that it fits, each with its parameter list.
    pub fitting: Vec<String>,
    /// The names of all kernels.
    pub all: Vec<String>,
}

impl fmt::Display for PickError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let fitting = names::list(&self.fitting);
        match (self.fitting.is_empty(), &self.name) {
            (true, None) => f.write_str("the code has no kernel"),
            (true, Some(name)) => {
                let suggestion = names::suggestion(name, self.all.iter().map(String::as_str));
                write!(f, "there is no kernel `{name}`; {suggestion}")
            }
            (false, None) => write!(f, "there are several kernels; name one of {fitting}"),
            (false, Some(name)) => {
                write!(f, "`{name}` fits several kernels; name one of {fitting}")
            }
        }
    }
}

impl std::error::Error for PickError {}
