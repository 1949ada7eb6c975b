//! What one kernel uses on one architecture.

/// Figures read from the machine code of one kernel. The driver reports the same.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Resources {
    /// Registers that each thread uses.
    pub registers: u32,
    /// Bytes of `__shared__` variables in each block, without what the system reserves.
    pub static_shared_bytes: usize,
    /// Bytes of local memory (stack and spills) for each thread.
    pub local_bytes: usize,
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
