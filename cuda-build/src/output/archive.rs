//! A static library with one member for each image.
//!
//! The linker then keeps one copy of each image that is used, and none passes through rustc.

use crate::error::{Error, Result};
use crate::tools::{add_data_symbol, empty_object};
use cuda_model::manifest::Image;
use object::write::{Object, StandardSection};
use object::{BinaryFormat, SymbolScope};
use std::collections::BTreeMap;

/// The name and bytes of the library `name` for the Rust target `triple`.
pub(super) fn library<'a>(
    name: &str,
    triple: &str,
    images: impl Iterator<Item = (&'a Image, &'a [u8])>,
) -> Result<(String, Vec<u8>)> {
    let mut members = BTreeMap::new();
    for (image, bytes) in images {
        let object = member(empty_object(triple)?, &image.symbol, bytes);
        members.insert(
            &image.symbol[..],
            object
                .map_err(|error| Error::config(format!("cannot embed {}: {error}", image.file)))?,
        );
    }
    let file =
        if triple.ends_with("msvc") { format!("{name}.lib") } else { format!("lib{name}.a") };
    Ok((file, archive(&members)?))
}

fn member(mut object: Object, symbol: &str, bytes: &[u8]) -> object::write::Result<Vec<u8>> {
    let is_elf = object.format() == BinaryFormat::Elf;
    let section = object.add_subsection(StandardSection::ReadOnlyData, symbol.as_bytes());
    let scope = if is_elf { SymbolScope::Dynamic } else { SymbolScope::Linkage };
    let symbol = add_data_symbol(&mut object, symbol, scope);
    object.add_symbol_data(symbol, section, bytes, 16);
    object.write()
}

/// The `ar` format with a System V index. Each member defines the symbol that is its key.
///
/// The crate `ar_archive_writer` could do this, but it brings a second copy of `object` with the readers of
/// all formats. That costs every user over 4 s of compile time. The crate `ar` writes no index.
fn archive(members: &BTreeMap<&str, Vec<u8>>) -> Result<Vec<u8>> {
    const MAGIC: &[u8] = b"!<arch>\n";
    let entry = |name: &str, bytes: &[u8]| {
        let header = format!("{name:<16}{:<12}{:<6}{:<6}{:<8}{:<10}`\n", 0, 0, 0, 644, bytes.len());
        [header.as_bytes(), bytes, &b"\n"[..bytes.len() % 2]].concat()
    };
    let too_large =
        |_| Error::config("one file's kernels exceed 4 GiB; divide it, or build fewer targets");
    let number = |value: usize| u32::try_from(value).map(u32::to_be_bytes).map_err(too_large);
    let names: Vec<u8> = members.keys().flat_map(|symbol| symbol.bytes().chain([0])).collect();
    let start = MAGIC.len() + entry("/", &vec![0; 4 + 4 * members.len() + names.len()]).len();
    let mut index = number(members.len())?.to_vec();
    let mut body = Vec::new();
    for (symbol, object) in members {
        index.extend(number(start + body.len())?);
        body.extend_from_slice(&entry(
            &format!("{}.o/", &symbol[symbol.len().saturating_sub(13)..]),
            object,
        ));
    }
    Ok([MAGIC, &entry("/", &[index, names].concat()), &body].concat())
}
