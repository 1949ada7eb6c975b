//! An object file of the host compiler: its symbols, its debug sections, and the copy that is shipped.

use object::LittleEndian as LE;
use object::elf::{self, FileHeader64, SectionHeader64, Sym64};
use object::read::elf::{FileHeader, Rela, SectionHeader, SectionTable, Sym, SymbolTable};
use object::{SectionIndex, SymbolIndex, pod};
use serde::{Deserialize, Serialize};

type Header = FileHeader64<LE>;

/// A relocatable ELF file for x86-64 or Arm64.
pub(crate) struct HostObject<'a> {
    bytes: &'a [u8],
    header: &'a Header,
    sections: SectionTable<'a, Header>,
    symbols: SymbolTable<'a, Header>,
}

/// A symbol that an object defines for other objects.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Export {
    pub symbol: String,
    pub is_function: bool,
    /// Whether it is inline or a template's instance, of which the linker keeps any one copy.
    pub is_merged: bool,
    /// Whether another object may define it too.
    pub is_weak: bool,
}

impl<'a> HostObject<'a> {
    pub fn parse(bytes: &'a [u8]) -> object::Result<Self> {
        let header = Header::parse(bytes)?;
        header.endian()?;
        let sections = header.sections(LE, bytes)?;
        let symbols = sections.symbols(LE, bytes, elf::SHT_SYMTAB)?;
        Ok(Self { bytes, header, sections, symbols })
    }

    pub fn exports(&self) -> object::Result<Vec<Export>> {
        let mut exports = Vec::new();
        for (index, symbol) in self.symbols.enumerate().filter(|(_, it)| !it.is_local()) {
            let Some(section) = self.symbols.symbol_section(LE, symbol, index)? else { continue };
            let flags = self.sections.section(section)?.sh_flags(LE);
            exports.push(Export {
                symbol: String::from_utf8_lossy(self.symbols.symbol_name(LE, symbol)?).into_owned(),
                is_function: [elf::STT_FUNC, elf::STT_GNU_IFUNC].contains(&symbol.st_type()),
                is_merged: flags.0 & elf::SHF_GROUP.0 != 0,
                is_weak: symbol.st_bind() != elf::STB_GLOBAL,
            });
        }
        Ok(exports)
    }

    /// The symbols that it needs from elsewhere. Code compares a weak one with null, so those do not count.
    pub fn undefined(&self) -> object::Result<Vec<(SymbolIndex, &'a str)>> {
        let all = self.symbols.enumerate();
        let needed = all.filter(|(_, it)| it.is_undefined(LE) && !it.is_local() && !it.is_weak());
        let named = |(index, symbol)| {
            let name = self.symbols.symbol_name(LE, symbol)?;
            Ok((index, str::from_utf8(name).unwrap_or_default()))
        };
        needed.map(named).collect()
    }

    /// This object with another name for each undefined symbol that has a `new_name`.
    pub fn with_renamed(
        &self,
        new_name: impl Fn(&str) -> Option<String>,
    ) -> object::Result<Vec<u8>> {
        let renamed = self.undefined()?.into_iter();
        self.rewritten(renamed.filter_map(|(index, name)| Some((index, new_name(name)?))), |_| {
            Ok(true)
        })
    }

    /// The section `name`, with its offsets into other sections filled in. It is empty if there is none.
    pub fn debug_section(&self, name: &str) -> object::Result<Vec<u8>> {
        let Some((index, section)) = self.sections.section_by_name(LE, name.as_bytes()) else {
            return Ok(Vec::new());
        };
        let mut contents = section.data(LE, self.bytes)?.to_vec();
        let offset_type = match self.header.e_machine(LE) {
            elf::EM_AARCH64 => elf::R_AARCH64_ABS32,
            _ => elf::R_X86_64_32,
        };
        for table in self.sections.iter().filter(|it| relocated_by(it) == Some(index)) {
            let Some((relocations, _)) = table.rela(LE, self.bytes)? else { continue };
            // The others are addresses, which no signature needs.
            for relocation in relocations.iter().filter(|it| it.r_type(LE, false) == offset_type) {
                let symbol = self.symbols.symbol(SymbolIndex(relocation.r_sym(LE, false) as _))?;
                let value = symbol.st_value(LE).wrapping_add_signed(relocation.r_addend(LE));
                let place = contents.get_mut(relocation.r_offset(LE) as usize..);
                if let Some(place) = place.and_then(<[u8]>::first_chunk_mut) {
                    *place = (value as u32).to_le_bytes();
                }
            }
        }
        Ok(contents)
    }

    /// This object with empty debug sections, and with `source` as the file that a linker's messages
    /// name.
    pub fn without_debug_info(&self, source: &str) -> object::Result<Vec<u8>> {
        let files = self.symbols.enumerate().filter(|(_, it)| it.st_type() == elf::STT_FILE);
        let renamed = files.map(|(index, _)| (index, source.to_owned()));
        self.rewritten(renamed, |index| Ok(!self.is_debug(index)?))
    }

    /// A copy with `renamed` symbols, in which only the sections that it `keeps` have contents. Every section
    /// and symbol keeps its number, so no relocation of the code changes.
    fn rewritten(
        &self,
        renamed: impl Iterator<Item = (SymbolIndex, String)>,
        keeps: impl Fn(SectionIndex) -> object::Result<bool>,
    ) -> object::Result<Vec<u8>> {
        let table = self.sections.section(self.symbols.string_section())?;
        let mut names = table.data(LE, self.bytes)?.to_vec();
        let mut symbols: Vec<Sym64<LE>> = self.symbols.symbols().to_vec();
        for (index, name) in renamed {
            symbols[index.0].st_name.set(LE, names.len() as u32);
            names.extend(name.bytes().chain([0]));
        }

        let mut output = pod::bytes_of(self.header).to_vec();
        let mut headers = Vec::from_iter(self.sections.iter().copied());
        // The first header is no section.
        for (index, header) in headers.iter_mut().enumerate().skip(1) {
            let index = SectionIndex(index);
            let contents = match index {
                _ if !keeps(relocated_by(header).unwrap_or(index))? => &[],
                _ if index == self.symbols.section() => pod::bytes_of_slice(&symbols),
                _ if index == self.symbols.string_section() => &names,
                _ => header.data(LE, self.bytes)?,
            };
            let align = header.sh_addralign(LE).max(1) as usize;
            output.resize(output.len().next_multiple_of(align), 0);
            header.sh_offset.set(LE, output.len() as u64);
            if header.sh_type(LE) != elf::SHT_NOBITS {
                header.sh_size.set(LE, contents.len() as u64);
            }
            output.extend_from_slice(contents);
        }
        output.resize(output.len().next_multiple_of(8), 0);
        let mut header = *self.header;
        header.e_shoff.set(LE, output.len() as u64);
        output[..size_of::<Header>()].copy_from_slice(pod::bytes_of(&header));
        output.extend_from_slice(pod::bytes_of_slice(&headers));
        Ok(output)
    }

    fn is_debug(&self, index: SectionIndex) -> object::Result<bool> {
        let section = self.sections.section(index)?;
        let is_loaded = section.sh_flags(LE).0 & elf::SHF_ALLOC.0 != 0;
        Ok(!is_loaded && self.sections.section_name(LE, section)?.starts_with(b".debug_"))
    }
}

/// The section that `table` has the relocations of, if it is such a table.
fn relocated_by(table: &SectionHeader64<LE>) -> Option<SectionIndex> {
    (table.sh_type(LE) == elf::SHT_RELA).then(|| table.info_link(LE))
}

#[cfg(test)]
mod tests {
    use super::*;
    use object::write::{Object, Symbol, SymbolSection};
    use object::{Architecture, BinaryFormat, Endianness, SymbolFlags, SymbolKind, SymbolScope};

    fn object_that_needs(names: &[&str]) -> Vec<u8> {
        let mut object = Object::new(BinaryFormat::Elf, Architecture::X86_64, Endianness::Little);
        for name in names {
            object.add_symbol(Symbol {
                name: name.as_bytes().to_vec(),
                value: 0,
                size: 0,
                kind: SymbolKind::Text,
                scope: SymbolScope::Dynamic,
                weak: name.starts_with("weak"),
                section: SymbolSection::Undefined,
                flags: SymbolFlags::None,
            });
        }
        object.write().unwrap()
    }

    #[test]
    fn a_name_that_shares_its_bytes_with_a_renamed_one_stays() {
        let object = object_that_needs(&["my_launch", "launch", "aunch", "weak_launch"]);
        let rename = |name: &str| (name == "launch").then(|| "a_longer_hook".to_owned());
        let renamed = HostObject::parse(&object).unwrap().with_renamed(rename).unwrap();
        let undefined = HostObject::parse(&renamed).unwrap().undefined().unwrap();
        assert_eq!(
            Vec::from_iter(undefined.iter().map(|(_, name)| *name)),
            ["my_launch", "a_longer_hook", "aunch"]
        );
    }

    #[test]
    fn a_damaged_object_has_no_symbols() {
        let object = object_that_needs(&["launch"]);
        assert!((0..object.len()).all(|len| HostObject::parse(&object[..len]).is_err()));
    }
}
