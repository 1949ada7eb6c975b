//! Guesses from the text at how long kernels and their headers take to compile.

use crate::cpp::{Kept, Source};

/// The weight that one shard may have. Each shard costs a start of cicc and ptxas for every target.
pub(super) const SHARD_WEIGHT: u64 = 32_000;
/// With this many tokens of library code to parse again, a shard must weigh as much more to pay.
const LIBRARY_TOKENS: u64 = 1 << 16;
/// What each kernel weighs besides its tokens.
const KERNEL_WEIGHT: u64 = 150;
/// The same for a kernel of CUB or Thrust, whose code is not counted.
const LIBRARY_KERNEL_WEIGHT: u64 = 2 * SHARD_WEIGHT;
/// Unrolling doubles a kernel's weight where its tokens times its `#pragma unroll`s come to this.
const UNROLL_SCALE: u64 = 16_000;

/// One kernel with the user's declarations that it needs.
pub(super) struct OwnCode {
    pub tokens: u64,
    unrolls: u64,
    is_library: bool,
}

impl OwnCode {
    /// That of the item `kernel`.
    pub fn of(source: &Source, kernel: usize) -> Self {
        let code = source.own_code(kernel);
        Self {
            tokens: code.iter().map(|&index| source.items[index].tokens as u64).sum(),
            unrolls: code.iter().map(|&index| source.unrolls(index) as u64).sum(),
            is_library: source.items[kernel].is_library,
        }
    }

    /// A guess at the time that it takes to compile.
    pub fn weight(&self) -> u64 {
        // Unrolled loops multiply each other, and the more so the more code is in them.
        let tenths = (10 * self.unrolls * self.tokens / UNROLL_SCALE).min(20);
        let base = if self.is_library { LIBRARY_KERNEL_WEIGHT } else { KERNEL_WEIGHT };
        base + self.tokens + self.tokens * tenths.pow(3) / 1000
    }
}

/// How many tokens a shard with all the kernels of a file has.
#[derive(Default)]
pub(super) struct ParsedTokens {
    pub all: u64,
    library: u64,
}

impl ParsedTokens {
    pub fn of(source: &Source) -> Self {
        let kernels = Vec::from_iter(source.kernels().map(|(index, _)| index));
        let kept = source.select(source.instantiators(&kernels), |_| true);
        let mut parsed = Self::default();
        for (item, _) in source.items.iter().zip(kept).filter(|(_, kept)| *kept == Kept::Defined) {
            parsed.all += item.tokens as u64;
            parsed.library += if item.is_library { item.tokens as u64 } else { 0 };
        }
        parsed
    }

    /// How many times the usual weight a shard needs, to pay for the library code that it parses. It is a
    /// power of two, so that edits seldom change it.
    pub fn scale(&self) -> u64 {
        (self.library / LIBRARY_TOKENS + 1).next_power_of_two()
    }
}
