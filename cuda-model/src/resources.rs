//! What one kernel uses on one architecture.

/// The record of one kernel, in one variant, on one architecture.
///
/// It is read from the embedded machine code, and the driver reports the same. The driver does not
/// report the three optional figures, so code that it compiled from PTX lacks them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Resources {
    /// Registers that each thread uses. A GPU allocates them in steps of eight.
    pub registers: u32,
    /// Bytes of `__shared__` variables in each block, without what the system reserves.
    pub static_shared_bytes: usize,
    /// Bytes of `extern __shared__` memory that the build script declares for each block.
    pub dynamic_shared_bytes: usize,
    /// Bytes of shared memory that the system keeps in each block.
    pub reserved_shared_bytes: usize,
    /// Bytes of local memory for each thread, its stack included.
    pub local_bytes: usize,
    /// Bytes of stack for each thread, spills included. Recursive calls take more, and in a debug build
    /// make it unknown, so that neither this nor `local_bytes` counts it.
    pub stack_bytes: Option<usize>,
    /// What its code moves to and from the stack for want of registers.
    pub spills: Option<Spills>,
    /// Bytes of `__constant__` variables in its image.
    pub constant_bytes: usize,
    /// The named barriers that each block holds. `__syncthreads` takes one.
    pub barriers: Option<u32>,
    /// The most threads in a block that its registers and launch bounds allow.
    pub max_threads_per_block: u32,
}

/// The bytes that a kernel's spill instructions move, each instruction counted once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Spills {
    /// From registers to the stack.
    pub store_bytes: usize,
    /// From the stack to registers.
    pub load_bytes: usize,
}

/// What a kernel's source says about its block size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "snake_case")
)]
pub enum BlockLimit {
    /// `__launch_bounds__` or `.maxntid`: at most this many threads.
    AtMost(u32),
    /// `__block_size__` or `.reqntid`: exactly this shape.
    Exactly([u32; 3]),
}

impl Resources {
    /// No use of anything, and no threads allowed.
    pub const NONE: Self = Self {
        registers: 0,
        static_shared_bytes: 0,
        dynamic_shared_bytes: 0,
        reserved_shared_bytes: 0,
        local_bytes: 0,
        stack_bytes: None,
        spills: None,
        constant_bytes: 0,
        barriers: None,
        max_threads_per_block: 0,
    };

    /// The shared memory that the kernel asks for: static and dynamic together.
    pub const fn shared_bytes(&self) -> usize {
        self.static_shared_bytes.saturating_add(self.dynamic_shared_bytes)
    }

    /// The larger of each figure, and the lesser of the most threads.
    pub fn worst(self, other: Self) -> Self {
        Self {
            registers: self.registers.max(other.registers),
            static_shared_bytes: self.static_shared_bytes.max(other.static_shared_bytes),
            dynamic_shared_bytes: self.dynamic_shared_bytes.max(other.dynamic_shared_bytes),
            reserved_shared_bytes: self.reserved_shared_bytes.max(other.reserved_shared_bytes),
            local_bytes: self.local_bytes.max(other.local_bytes),
            stack_bytes: self.stack_bytes.zip(other.stack_bytes).map(|(a, b)| a.max(b)),
            spills: self.spills.zip(other.spills).map(|(a, b)| Spills {
                store_bytes: a.store_bytes.max(b.store_bytes),
                load_bytes: a.load_bytes.max(b.load_bytes),
            }),
            constant_bytes: self.constant_bytes.max(other.constant_bytes),
            barriers: self.barriers.zip(other.barriers).map(|(a, b)| a.max(b)),
            max_threads_per_block: self.max_threads_per_block.min(other.max_threads_per_block),
        }
    }

    /// Each figure with its name.
    pub fn named(&self) -> [(&'static str, Option<usize>); 11] {
        [
            ("registers", Some(self.registers as usize)),
            ("static shared bytes", Some(self.static_shared_bytes)),
            ("dynamic shared bytes", Some(self.dynamic_shared_bytes)),
            ("reserved shared bytes", Some(self.reserved_shared_bytes)),
            ("local bytes", Some(self.local_bytes)),
            ("stack bytes", self.stack_bytes),
            ("spill store bytes", self.spills.map(|spills| spills.store_bytes)),
            ("spill load bytes", self.spills.map(|spills| spills.load_bytes)),
            ("constant bytes", Some(self.constant_bytes)),
            ("barriers", self.barriers.map(|barriers| barriers as usize)),
            ("most threads per block", Some(self.max_threads_per_block as usize)),
        ]
    }

    /// The threads in a block of a one-dimensional launch that names no block: those of the
    /// variant's `block`, or of the launch `bounds`, or 256 where the registers allow that.
    pub fn usual_threads(&self, block: Option<[u32; 3]>, bounds: Option<BlockLimit>) -> u32 {
        match (block, bounds) {
            (Some(shape), _) => BlockLimit::Exactly(shape).threads(),
            (None, Some(_)) => self.max_threads_per_block,
            (None, None) => self.max_threads_per_block.min(256),
        }
    }
}

impl BlockLimit {
    /// The most threads that it allows.
    pub const fn threads(self) -> u32 {
        match self {
            Self::AtMost(threads) => threads,
            Self::Exactly([x, y, z]) => x.saturating_mul(y).saturating_mul(z),
        }
    }
}
