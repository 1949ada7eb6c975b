//! What a kernel may use.

/// Limits that fail the build when a kernel exceeds them on any target. They need no GPU.
///
/// A file's limit replaces the same limit of the build, and a kernel's that of its file.
///
/// ```
/// cuda_build::Budget::new().registers(64).no_spills().occupancy_percent(50);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[must_use]
pub struct Budget {
    pub(crate) registers: Option<u32>,
    pub(crate) shared_bytes: Option<usize>,
    pub(crate) local_bytes: Option<usize>,
    pub(crate) spill_bytes: Option<usize>,
    pub(crate) occupancy_percent: Option<u32>,
}

impl Budget {
    /// A budget with no limits.
    pub fn new() -> Self {
        Self::default()
    }

    /// The most registers for each thread. This only checks; `max_registers` makes the compiler comply.
    pub fn registers(self, most: u32) -> Self {
        Self { registers: Some(most), ..self }
    }

    /// The most shared memory for each block, static and dynamic together.
    pub fn shared_bytes(self, most: usize) -> Self {
        Self { shared_bytes: Some(most), ..self }
    }

    /// The most local memory for each thread.
    pub fn local_bytes(self, most: usize) -> Self {
        Self { local_bytes: Some(most), ..self }
    }

    /// The most bytes of spill stores.
    pub fn spill_bytes(self, most: usize) -> Self {
        Self { spill_bytes: Some(most), ..self }
    }

    /// Allows no register to be spilled.
    pub fn no_spills(self) -> Self {
        self.spill_bytes(0)
    }

    /// The least occupancy, with the block of the variant or of the launch bounds, or else 256 threads.
    pub fn occupancy_percent(self, least: u32) -> Self {
        Self { occupancy_percent: Some(least), ..self }
    }

    /// Its limits, and those of `wider` where it has none.
    pub(crate) fn or(self, wider: Self) -> Self {
        Self {
            registers: self.registers.or(wider.registers),
            shared_bytes: self.shared_bytes.or(wider.shared_bytes),
            local_bytes: self.local_bytes.or(wider.local_bytes),
            spill_bytes: self.spill_bytes.or(wider.spill_bytes),
            occupancy_percent: self.occupancy_percent.or(wider.occupancy_percent),
        }
    }
}
