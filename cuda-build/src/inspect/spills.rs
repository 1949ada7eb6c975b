//! The bytes that a kernel spills, from the instructions that ptxas marks as spills and refills.

use cuda_model::Spills;

/// The kind of annotation that marks such an instruction.
const SPILL_OR_REFILL: u32 = 1;

// From sm_70 on an instruction has 128 bits, of which the lowest nine name the operation.
const STORE_LOCAL: u128 = 0x187;
const LOAD_LOCAL: u128 = 0x183;

/// The bytes of an access, by bits 73 to 75.
const WIDTHS: [usize; 7] = [1, 1, 2, 2, 4, 8, 16];

/// Adds up the instructions of `text` that `annotations`, pairs of a kind and an offset, point to.
/// It is `None` if one of them is not understood.
pub(super) fn count(annotations: &[u32], text: &[u8]) -> Option<Spills> {
    let mut spills = Spills::default();
    for annotation in annotations.chunks(2) {
        let &[SPILL_OR_REFILL, offset] = annotation else { return None };
        let instruction = u128::from_le_bytes(*text.get(offset as usize..)?.first_chunk()?);
        let bytes = WIDTHS.get((instruction >> 73 & 7) as usize)?;
        match instruction & 0x1ff {
            STORE_LOCAL => spills.store_bytes += bytes,
            LOAD_LOCAL => spills.load_bytes += bytes,
            _ => return None,
        }
    }
    Some(spills)
}
