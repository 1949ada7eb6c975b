//! What one multiprocessor of each architecture has to give to blocks.

use crate::Arch;
use std::fmt;

/// The threads in a warp.
pub const WARP_THREADS: u32 = 32;

/// The most threads in a block, on every architecture.
pub const MAX_BLOCK_THREADS: u32 = 1024;

/// The registers of a multiprocessor, on every architecture.
pub(crate) const REGISTERS: u32 = 64 * 1024;

/// The limits of one multiprocessor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Multiprocessor {
    /// The most warps at once.
    pub warps: u32,
    /// The most blocks at once.
    pub blocks: u32,
    /// The most registers for one block.
    pub registers_per_block: u32,
    /// Its shared memory.
    pub shared_bytes: usize,
    /// The most shared memory for one block, static and dynamic together.
    pub shared_bytes_per_block: usize,
    /// The steps in which it allocates shared memory.
    pub(crate) shared_step: usize,
    /// Among how many schedulers its registers are divided.
    pub(crate) schedulers: u32,
    /// The barriers that its blocks share, where those can run out.
    pub(crate) barriers: Option<u32>,
}

/// An architecture whose limits this release does not know.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct UnknownArch(pub Arch);

impl Multiprocessor {
    /// That of `arch`.
    ///
    /// # Errors
    /// If `arch` is later than this release, or earlier than sm_50.
    pub const fn of(arch: Arch) -> Result<Self, UnknownArch> {
        let number = arch.number;
        let (warps, blocks, shared_kib, barriers) = match number {
            50 | 53 | 60 | 62 => (64, 32, 64, None),
            52 | 61 | 70 | 72 => (64, 32, 96, None),
            75 => (32, 16, 64, None),
            80 => (64, 32, 164, None),
            86 | 88 => (48, 16, 100, None),
            87 => (48, 16, 164, None),
            89 => (48, 24, 100, None),
            90 | 100 | 103 => (64, 32, 228, Some(64)),
            101 | 110 => (48, 24, 228, Some(24)),
            107 => (32, 16, 228, Some(16)),
            120 | 121 => (48, 24, 100, Some(24)),
            _ => return Err(UnknownArch(arch)),
        };
        let shared_bytes = shared_kib * 1024;
        Ok(Self {
            warps,
            blocks,
            registers_per_block: if matches!(number, 53 | 62) { REGISTERS / 2 } else { REGISTERS },
            shared_bytes,
            shared_bytes_per_block: match number {
                ..70 => 48 * 1024,
                _ => shared_bytes - arch.reserved_shared_bytes(),
            },
            shared_step: if number < 80 { 256 } else { 128 },
            schedulers: if number == 60 { 2 } else { 4 },
            barriers,
        })
    }
}

impl Arch {
    /// The shared memory that the system keeps in each block.
    pub const fn reserved_shared_bytes(self) -> usize {
        if self.number < 80 { 0 } else { 1024 }
    }

    /// The most threads in a block of a kernel that uses `registers` in each.
    pub fn max_threads_with(self, registers: u32) -> u32 {
        let available = Multiprocessor::of(self).map_or(REGISTERS, |it| it.registers_per_block);
        let warps = available / allocated_registers(registers.max(1)).saturating_mul(WARP_THREADS);
        // A block is admitted as if it had the same number of warps on each of four schedulers.
        (warps / 4 * 4 * WARP_THREADS).min(MAX_BLOCK_THREADS)
    }
}

/// The registers that a GPU sets aside for a thread that uses `registers`.
pub const fn allocated_registers(registers: u32) -> u32 {
    registers.div_ceil(8).saturating_mul(8)
}

impl fmt::Display for UnknownArch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "this release does not know the limits of sm_{}; upgrade it", self.0)
    }
}

impl std::error::Error for UnknownArch {}
