//! The object that holds the device code of a library's file, with a table of where each kernel and
//! variable is. Host code [reads that](super::library_registration) when the program starts. So it is
//! compiled beside the device code, and need not be compiled again when only that changes.

use super::image::Fatbin;
use crate::error::{Error, Result};
use crate::inspect::symbols;
use crate::tools::{add_data_symbol, empty_object};
use object::write::{Object, Relocation, SectionId, StandardSection};
use object::{RelocationEncoding, RelocationFlags, RelocationKind, SectionKind, SymbolScope};
use std::collections::{BTreeMap, BTreeSet};

/// The start of a `__fatBinC_Wrapper_t` in `fatbinary_section.h`: its magic number and its version.
const WRAPPER_START: u64 = 0x4662_43b1 | 1 << 32;

/// The bytes of a row in either table, which has two pointers.
const ROW_BYTES: usize = 16;

/// The number of an image, and the symbol that a kernel or a variable has there.
pub(super) type Home<'a> = (usize, &'a str);

/// Where the kernels and variables of a split file are.
pub(super) struct Placement<'a> {
    /// For each identity, its symbols in each image that has it.
    symbols: BTreeMap<String, BTreeMap<usize, BTreeSet<&'a str>>>,
}

impl<'a> Placement<'a> {
    pub fn of(images: &'a [Fatbin]) -> Self {
        let mut symbols = BTreeMap::<_, BTreeMap<_, BTreeSet<_>>>::new();
        for (index, image) in images.iter().enumerate() {
            for entry in &image.entries {
                let kernels = entry.kernels.iter().map(|kernel| &kernel.build.symbol);
                for symbol in kernels.chain(&entry.variables) {
                    let images = symbols.entry(symbols::identity(symbol)).or_default();
                    images.entry(index).or_default().insert(&symbol[..]);
                }
            }
        }
        Self { symbols }
    }

    /// The one image that has what the stub calls `symbol`, with the one symbol that it has on all targets.
    pub fn home(&self, symbol: &str) -> Option<Home<'a>> {
        let images = self.symbols.get(&symbols::identity(symbol)).filter(|it| it.len() == 1)?;
        let (&image, symbols) = images.first_key_value().filter(|(_, it)| it.len() == 1)?;
        Some((image, symbols.first()?))
    }
}

/// A place in a section.
type Address = (SectionId, u64);

/// The object for the Rust target `triple` that has `fatbins`, and defines the symbols that start with `table`.
/// `homes` follow the stub's registrations, and what has none is not registered.
pub(super) fn object(
    triple: &str,
    table: &str,
    fatbins: &[&[u8]],
    homes: &[Option<Home>],
) -> Result<Vec<u8>> {
    let mut object = empty_object(triple)?;
    // Tools such as cuobjdump find device code by these two sections.
    let code = object.add_section(Vec::new(), b".nv_fatbin".into(), SectionKind::ReadOnlyData);
    let wrappers = object.add_section(Vec::new(), b".nvFatBinSegment".into(), SectionKind::Data);
    let strings = object.section_id(StandardSection::ReadOnlyData);
    let data = object.section_id(StandardSection::Data);
    let mut add_rows = |name: &str, rows: usize| {
        let symbol = add_data_symbol(&mut object, &format!("{table}_{name}"), SymbolScope::Linkage);
        // An empty row ends the table.
        let start = object.add_symbol_data(symbol, data, &vec![0; (rows + 1) * ROW_BYTES], 8);
        move |row: usize, column: u64| (data, start + (row * ROW_BYTES) as u64 + 8 * column)
    };
    let image_cell = add_rows("images", fatbins.len());
    let home_cell = add_rows("homes", homes.len());

    let mut pointers = Vec::<(Address, Address)>::new();
    for (row, fatbin) in fatbins.iter().enumerate() {
        let start = object.append_section_data(code, fatbin, 8);
        let wrapper = [WRAPPER_START, 0, 0].map(u64::to_le_bytes);
        let wrapper = object.append_section_data(wrappers, wrapper.as_flattened(), 8);
        pointers.push(((wrappers, wrapper + 8), (code, start)));
        pointers.push((image_cell(row, 0), (wrappers, wrapper)));
    }
    for (row, home) in homes.iter().enumerate() {
        let Some((image, symbol)) = *home else { continue };
        let name = object.append_section_data(strings, &[symbol.as_bytes(), &[0]].concat(), 1);
        pointers.push((home_cell(row, 0), image_cell(image, 0)));
        pointers.push((home_cell(row, 1), (strings, name)));
    }
    let written = pointers.into_iter().try_for_each(|(at, to)| add_pointer(&mut object, at, to));
    let written = written.and_then(|()| object.write());
    written.map_err(|error| Error::toolkit("cannot embed its device code").because(error))
}

fn add_pointer(object: &mut Object, at: Address, to: Address) -> object::write::Result<()> {
    let flags = RelocationFlags::Generic {
        kind: RelocationKind::Absolute,
        encoding: RelocationEncoding::Generic,
        size: 64,
    };
    let symbol = object.section_symbol(to.0);
    object.add_relocation(at.0, Relocation { offset: at.1, symbol, addend: to.1 as i64, flags })
}
