//! Cuts preprocessed C++ into declarations, and puts together the parts that some kernels need. All pure.
//!
//! Nothing here decides what a kernel's signature or code is. A declaration that is not understood is
//! always kept, and a text that the compiler rejects is compiled again uncut.

mod asserts;
mod conditions;
mod declaration;
mod files;
mod items;
mod lexer;
mod probe;
mod reach;
mod render;
mod shards;
mod source;
mod ties;
mod words;

pub(crate) use conditions::{Conditions, Sensitivity};
pub(crate) use files::{Include, Origin};
pub(crate) use probe::Probe;
pub(crate) use render::{Cut, Lines, STUB_MARK};
pub(crate) use shards::{Group, Shard, plan};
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
