//! Each kernel's figures and parameter table, from the machine code that is embedded.

use cuda_model::Resources;
use object::LittleEndian as LE;
use object::elf::{FileHeader64, SHT_SYMTAB};
use object::read::elf::{FileHeader, SectionHeader, Sym};
use std::collections::{BTreeMap, HashMap};

// The attributes of `.nv.info`, as `cuobjdump -elf` names them.
const FRAME_SIZE: u8 = 0x11;
const MIN_STACK_SIZE: u8 = 0x12;
const KPARAM_INFO: u8 = 0x17;
const REGCOUNT: u8 = 0x2f;
const KPARAM_INFO_V2: u8 = 0x45;

/// The shared memory that the system keeps in each block from sm_80 on.
const RESERVED_SHARED_BYTES: usize = 1024;

pub(crate) struct Cubin<'a> {
    /// Each section's size and bytes.
    sections: HashMap<&'a [u8], (usize, &'a [u8])>,
    /// The attributes of `.nv.info` that give a number for a function.
    figures: HashMap<(&'a [u8], u8), u32>,
    /// Whether the sizes of its shared sections include what the system reserves.
    counts_reserved: bool,
}

impl<'a> Cubin<'a> {
    pub fn parse(bytes: &'a [u8]) -> object::Result<Self> {
        let table = FileHeader64::<LE>::parse(bytes)?.sections(LE, bytes)?;
        let symbols = table.symbols(LE, bytes, SHT_SYMTAB)?;
        let mut sections = HashMap::new();
        for section in table.iter() {
            let contents = section.data(LE, bytes).unwrap_or_default();
            sections
                .insert(table.section_name(LE, section)?, (section.sh_size(LE) as usize, contents));
        }
        let mut figures = HashMap::new();
        for (attribute, value) in attributes(sections.get(&b".nv.info"[..]).map_or(&[], |s| s.1)) {
            if let (FRAME_SIZE | MIN_STACK_SIZE | REGCOUNT, Some(symbol), Some(figure)) =
                (attribute, word(value, 0), word(value, 1))
            {
                let name = symbols
                    .symbol(object::SymbolIndex(symbol as usize))?
                    .name(LE, symbols.strings())?;
                figures.insert((name, attribute), figure);
            }
        }
        let names = symbols.iter().flat_map(|symbol| symbol.name(LE, symbols.strings()));
        let counts_reserved = { names }.any(|name| name.starts_with(b".nv.reservedSmem."));
        Ok(Self { sections, figures, counts_reserved })
    }

    pub fn resources(&self, kernel: &str) -> Option<Resources> {
        let figure = |attribute| self.figures.get(&(kernel.as_bytes(), attribute)).copied();
        let reserved = if self.counts_reserved { RESERVED_SHARED_BYTES } else { 0 };
        // Recursion leaves the stack's size unknown.
        let stack =
            figure(MIN_STACK_SIZE).filter(|&bytes| bytes != u32::MAX).or(figure(FRAME_SIZE));
        Some(Resources {
            registers: figure(REGCOUNT)?,
            static_shared_bytes: self.section("shared", kernel).0.saturating_sub(reserved),
            local_bytes: stack.unwrap_or(0) as usize + self.section("local", kernel).0,
        })
    }

    /// The offset and size of each parameter.
    pub fn params(&self, kernel: &str) -> Vec<(usize, usize)> {
        let mut params = BTreeMap::new();
        for (attribute, value) in attributes(self.section("info", kernel).1) {
            let size = match (attribute, word(value, 2)) {
                (KPARAM_INFO, Some(packed)) => packed >> 18,
                (KPARAM_INFO_V2, Some(packed)) => packed & 0xffff,
                _ => continue,
            };
            let place = word(value, 1).unwrap_or(0);
            params.insert(place & 0xffff, ((place >> 16) as usize, size as usize));
        }
        params.into_values().collect()
    }

    fn section(&self, kind: &str, kernel: &str) -> (usize, &'a [u8]) {
        self.sections.get(format!(".nv.{kind}.{kernel}").as_bytes()).copied().unwrap_or_default()
    }
}

/// Each record is a format, an attribute and two bytes: the value, or in format 4 its length.
fn attributes(mut bytes: &[u8]) -> impl Iterator<Item = (u8, &[u8])> {
    std::iter::from_fn(move || {
        let (head @ &[format, attribute, low, high], rest) = bytes.split_first_chunk()?;
        let length = if format == 4 { u16::from_le_bytes([low, high]).into() } else { 0 };
        let (value, rest) = rest.split_at_checked(length)?;
        bytes = rest;
        Some((attribute, if format == 4 { value } else { &head[2..] }))
    })
}

fn word(bytes: &[u8], index: usize) -> Option<u32> {
    bytes.get(index * 4..)?.first_chunk().copied().map(u32::from_le_bytes)
}
