//! Cuts preprocessed C++ into declarations, and puts together the parts that some kernels need. All pure.
//!
//! Reading C++ by tokens is guessing, so nothing here decides what a kernel's signature or code is.
//! What the compiler makes of a cut text is held against what it makes of the uncut one.

mod asserts;
mod conditions;
mod declaration;
#[cfg(any(test, fuzzing))]
mod exercise;
mod files;
mod items;
pub(crate) mod lexer;
mod reach;
mod render;
mod source;
pub(crate) mod words;

pub(crate) use conditions::{Conditions, Sensitivity};
#[cfg(any(test, fuzzing))]
pub use exercise::exercise;
pub(crate) use files::{Include, Origin};
pub(crate) use items::{Item, Kernel};
pub(crate) use reach::Kept;
pub(crate) use render::{Body, CutText, Lines};
pub(crate) use source::{PROBE_ONLY, Source};

/// Where `needle` first occurs. A plain loop, since build scripts are not optimised.
pub(crate) fn find(text: &[u8], needle: &[u8]) -> Option<usize> {
    let (first, end) = (*needle.first()?, text.len().checked_sub(needle.len())?);
    let mut at = 0;
    while at <= end {
        if text[at] == first && text[at..].starts_with(needle) {
            return Some(at);
        }
        at += 1;
    }
    None
}

#[cfg(test)]
mod tests;
