//! Guesses from the text at how long kernels and their headers take to compile.

use crate::config::Unit;
use crate::cpp::{Kept, Source};
use crate::signatures::PreprocessedByArch;

/// The weight that one shard may have. Each shard costs a start of cicc and ptxas for every target.
pub(super) const SHARD_WEIGHT: u64 = 32_000;
/// With this many tokens of library code to parse again, a shard must weigh as much more to pay.
const LIBRARY_TOKENS: u64 = 1 << 16;
/// A shard with this many tokens in all takes the front end about as long as its kernels take to compile.
/// Thrust, CUB's sorts and CUTLASS have more, and cuBLAS's headers or one block-wide
/// algorithm of CUB fewer.
const SLOW_TO_PARSE_TOKENS: u64 = 1 << 19;
/// Each part of a template instantiates its helpers again. For each this many tokens of those, a part
/// needs one more instantiation to pay.
pub(super) const TOKENS_PER_INSTANTIATION: u64 = 1 << 17;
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

    /// What a shard parses for it, in a `file` that has these tokens. A library's kernel needs much of that library.
    pub fn tokens_to_parse(&self, file: &ParsedTokens) -> u64 {
        self.tokens + if self.is_library { file.library / 2 } else { 0 }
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
    all: u64,
    library: u64,
}

impl ParsedTokens {
    pub fn of_file(preprocessed: &PreprocessedByArch) -> Self {
        let Some(source) = weighed_text(preprocessed) else { return Self::default() };
        let kernels = Vec::from_iter(source.kernels().map(|(index, _)| index));
        let kept = source.select(source.instantiators(&kernels), |_| true);
        let mut parsed = Self::default();
        for (item, _) in source.items.iter().zip(kept).filter(|(_, kept)| *kept == Kept::Defined) {
            parsed.all += item.tokens as u64;
            parsed.library += if item.is_library { item.tokens as u64 } else { 0 };
        }
        parsed
    }

    /// Whether the front end takes seconds for them.
    pub fn are_slow(&self) -> bool {
        self.all >= SLOW_TO_PARSE_TOKENS
    }

    /// How many times the usual weight a shard needs, to pay for the library code that it parses. It is a
    /// power of two, so that edits seldom change it.
    pub fn scale(&self) -> u64 {
        (self.library / LIBRARY_TOKENS + 1).next_power_of_two()
    }
}

/// Whether shards would only cost time. Those of a file that is slow to parse pay on cores that would be
/// idle, of which a build with many files has none, and after an edit to a kernel that needs little of the text.
pub(crate) fn stays_whole(unit: &Unit, preprocessed: &PreprocessedByArch) -> bool {
    let has_light_kernel = |source: &Source| {
        let mut own = source.kernels().filter(|&(index, _)| !source.items[index].is_library);
        own.any(|(index, _)| OwnCode::of(source, index).tokens < TOKENS_PER_INSTANTIATION)
    };
    unit.is_one_of_many
        && unit.kernels_per_shard.is_none()
        && !weighed_text(preprocessed).is_some_and(has_light_kernel)
        && ParsedTokens::of_file(preprocessed).are_slow()
}

/// The highest architecture's text stands for all, so that weights do not depend on the targets.
fn weighed_text(preprocessed: &PreprocessedByArch) -> Option<&Source> {
    preprocessed.sources().next_back().map(|(_, source)| source)
}
