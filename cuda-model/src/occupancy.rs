//! How many blocks of a kernel a multiprocessor holds at once, and what keeps it from holding more.

use crate::multiprocessor::{MAX_BLOCK_THREADS, REGISTERS};
use crate::{Arch, Multiprocessor, Resources, UnknownArch, WARP_THREADS, allocated_registers};
use std::fmt;

/// How full one kernel can keep a multiprocessor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Occupancy {
    /// The blocks that it holds at once. Zero means that such a launch fails.
    pub blocks: u32,
    /// The warps of those blocks.
    pub warps: u32,
    /// The most warps that it can hold.
    pub max_warps: u32,
    /// What keeps it from holding another block. Of several, this is the first in [`Limit`]'s order.
    pub limited_by: Limit,
    /// The registers that are set aside for each thread.
    pub allocated_registers: u32,
    /// The shared memory that is set aside for each block: static, dynamic and reserved, rounded up.
    pub allocated_shared_bytes: usize,
}

/// What a multiprocessor runs out of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "snake_case")
)]
#[non_exhaustive]
pub enum Limit {
    /// Places for warps, or the block has more threads than a block may.
    Warps,
    /// Places for blocks.
    Blocks,
    /// Registers.
    Registers,
    /// Shared memory.
    SharedMemory,
    /// Named barriers.
    Barriers,
}

impl Occupancy {
    /// That of a kernel with these `resources` in blocks of `threads`. Unknown barriers count as one.
    ///
    /// # Errors
    /// If the limits of `arch` are not known.
    pub fn of(arch: Arch, resources: &Resources, threads: u32) -> Result<Self, UnknownArch> {
        let gpu = Multiprocessor::of(arch)?;
        let warps = threads.div_ceil(WARP_THREADS).max(1);
        let registers = allocated_registers(resources.registers);
        let shared = resources.shared_bytes().saturating_add(arch.reserved_shared_bytes());
        let shared = shared.checked_next_multiple_of(gpu.shared_step).unwrap_or(usize::MAX);

        let by_registers = arch.max_threads_with(resources.registers);
        let is_bounded = resources.max_threads_per_block < by_registers;
        let most = if is_bounded { resources.max_threads_per_block } else { MAX_BLOCK_THREADS };
        let by_warps = if (1..=most).contains(&threads) { gpu.warps / warps } else { 0 };
        let by_registers = match threads <= by_registers {
            true => (REGISTERS / gpu.schedulers / WARP_THREADS)
                .checked_div(registers)
                .map(|on_each| on_each * gpu.schedulers / warps),
            false => Some(0),
        };
        let by_shared = match resources.shared_bytes() <= gpu.shared_bytes_per_block {
            true => gpu.shared_bytes.checked_div(shared).map(|blocks| blocks as u32),
            false => Some(0),
        };
        let by_barriers =
            gpu.barriers.and_then(|all| all.checked_div(resources.barriers.unwrap_or(1)));

        let (blocks, limited_by) = [
            (Some(gpu.blocks), Limit::Blocks),
            (by_registers, Limit::Registers),
            (by_shared, Limit::SharedMemory),
            (by_barriers, Limit::Barriers),
        ]
        .into_iter()
        .filter_map(|(blocks, limit)| Some((blocks?, limit)))
        .fold((by_warps, Limit::Warps), Ord::min);
        Ok(Self {
            blocks,
            warps: blocks * warps,
            max_warps: gpu.warps,
            limited_by,
            allocated_registers: registers,
            allocated_shared_bytes: shared,
        })
    }

    /// The share of the multiprocessor's warps that are there, from 0 to 100.
    pub fn percent(&self) -> f64 {
        100.0 * f64::from(self.warps) / f64::from(self.max_warps)
    }
}

impl fmt::Display for Occupancy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { warps, max_warps, limited_by, .. } = self;
        write!(f, "{:.1}% ({warps} of {max_warps} warps, limited by {limited_by})", self.percent())
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Warps => "warps",
            Self::Blocks => "blocks",
            Self::Registers => "registers",
            Self::SharedMemory => "shared memory",
            Self::Barriers => "barriers",
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LIGHT: Resources =
        Resources { registers: 32, max_threads_per_block: 1024, ..Resources::NONE };

    #[test]
    fn each_limit_is_named() {
        for (resources, threads, expected) in [
            (LIGHT, 256, (8, Limit::Warps)),
            (LIGHT, 32, (32, Limit::Blocks)),
            (Resources { registers: 33, ..LIGHT }, 256, (6, Limit::Registers)),
            (Resources { registers: 65, ..LIGHT }, 1024, (0, Limit::Registers)),
            (Resources { dynamic_shared_bytes: 100_000, ..LIGHT }, 256, (2, Limit::SharedMemory)),
            (Resources { dynamic_shared_bytes: usize::MAX, ..LIGHT }, 1, (0, Limit::SharedMemory)),
            (Resources { barriers: Some(16), ..LIGHT }, 64, (4, Limit::Barriers)),
            (Resources { max_threads_per_block: 128, ..LIGHT }, 129, (0, Limit::Warps)),
            (LIGHT, 0, (0, Limit::Warps)),
            (Resources { registers: u32::MAX, ..LIGHT }, u32::MAX, (0, Limit::Warps)),
        ] {
            let found = Occupancy::of(Arch::new(90), &resources, threads).unwrap();
            assert_eq!((found.blocks, found.limited_by), expected, "{threads} of {resources:?}");
        }
    }

    #[test]
    fn an_unknown_architecture_says_so() {
        let error = Occupancy::of(Arch::new(990), &LIGHT, 256).unwrap_err();
        assert!(error.to_string().contains("does not know the limits of sm_990"));
    }
}
