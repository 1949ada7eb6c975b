//! Starts the object files that hold device code as data, which need no compiler.

use crate::error::{Error, Result};
use object::write::{Object, Symbol, SymbolId, SymbolSection};
use object::{
    Architecture, BinaryFormat, Endianness, SectionKind, SymbolFlags, SymbolKind, SymbolScope,
};

/// An object without data, for the Rust target `triple`.
pub(crate) fn empty_object(triple: &str) -> Result<Object<'static>> {
    let unsupported = || {
        Error::config(format!(
            "CUDA does not run on {triple}; build kernels for Linux or Windows on x86-64 or Arm64 only"
        ))
    };
    let architecture = match triple.split('-').next() {
        Some("x86_64") => Architecture::X86_64,
        Some("aarch64") => Architecture::Aarch64,
        _ => return Err(unsupported()),
    };
    let format = match triple {
        _ if triple.contains("windows") => BinaryFormat::Coff,
        _ if triple.contains("apple") => return Err(unsupported()),
        _ => BinaryFormat::Elf,
    };
    let mut object = Object::new(format, architecture, Endianness::Little);
    if format == BinaryFormat::Elf {
        // Without this, the linker makes the stack executable.
        object.add_section(Vec::new(), b".note.GNU-stack".into(), SectionKind::Other);
    }
    Ok(object)
}

/// Adds the symbol `name` to `object`. It has no data yet.
pub(crate) fn add_data_symbol(object: &mut Object, name: &str, scope: SymbolScope) -> SymbolId {
    object.add_symbol(Symbol {
        name: name.into(),
        value: 0,
        size: 0,
        kind: SymbolKind::Data,
        scope,
        weak: false,
        section: SymbolSection::Undefined,
        flags: SymbolFlags::None,
    })
}
